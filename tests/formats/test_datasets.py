"""Counts, gaps, placeholders and distinct cells in training data. The words are model-written."""

import bz2
import lzma
from math import nan

import openpyxl
import pytest
from cli_helpers import write_rows

from morphlattice import DataError, SkippedDataWarning, read_queries, read_triples
from morphlattice.formats.frequencies import read_frequencies
from morphlattice.formats.python_rows import coerce_pairs
from morphlattice.formats.triples import parse_reference_forms, read_dataset

VERBS = ["walk", "talk", "jump", "kick", "play", "call", "hunt", "melt", "rest", "look"]
ROWS = [(verb, verb + "ed", "V;PST") for verb in VERBS]
HEADER = ("lemma", "form", "tag")
TEXT = "".join("\t".join(row) + "\n" for row in ROWS)


@pytest.fixture
def save_rows(tmp_path):
    return lambda rows: write_rows(tmp_path / "rows.tsv", rows)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [(["2", "90,000"], [2, 90_000]), (["2.5", "1.250"], [2.5, 1.25]), (["", "1 200"], [0, 1200])],
)
def test_frequency_column_gives_counts(save_rows, texts, expected):
    rows = [(*row, text) for row, text in zip(ROWS, texts)]
    assert read_dataset(save_rows([(*HEADER, "Frequency"), *rows])).counts == expected
    assert read_dataset(save_rows(rows), columns="lemma,form,tag,count").counts == expected


def test_negative_count_is_rejected_with_its_line(save_rows):
    with pytest.raises(DataError, match=":3: the count '-1'"):
        read_dataset(save_rows([(*HEADER, "count"), (*ROWS[0], "1"), (*ROWS[1], "-1")]))


@pytest.mark.parametrize(
    "text",
    [
        "left\t900\nleaved\t2\n",
        "    900 left\n      2 leaved\n",
        "# A corpus\nleft 900\nleaved 2\n",
        "rank,word,freq\n1,left,899\n2,leaved,2\n3,left,1\n",
    ],
)
def test_frequency_list_formats_give_same_counts(tmp_path, text):
    (path := tmp_path / "words.txt").write_text(text)
    assert read_frequencies(path) == {"left": 900, "leaved": 2}


def test_word_list_without_counts_is_ranked_by_order(save_rows):
    counts = read_frequencies(save_rows([["left"], ["leaved"]]))
    assert counts["left"] > counts["leaved"] > 0


@pytest.mark.parametrize("header", [[], [HEADER]])
@pytest.mark.parametrize("marker", ["—", "--", "n/a", "#DEF#", "∅"])
def test_gap_marker_is_stored_as_gap(save_rows, header, marker):
    path = save_rows([*header, *ROWS, ("must", marker, "V;PST")])
    dataset = read_dataset(path)
    assert (dataset.rows, dataset.gaps) == (ROWS, [("must", "V;PST")])
    assert parse_reference_forms(next(read_queries(path))[-1]) == []


@pytest.mark.parametrize(
    "text", ["#REF!", "#N/A", "#DIV/0!", "#WERT!", "Err:502", "#MISSING#", "?", "a (?97%)"]
)
def test_placeholder_is_neither_form_nor_gap(save_rows, text):
    with pytest.warns(SkippedDataWarning, match=":11: left out 1 row"):
        dataset = read_dataset(save_rows([*ROWS, ("must", text, "V;PST")]))
    assert (dataset.rows, dataset.gaps) == (ROWS, [])


@pytest.mark.parametrize("row", [("#REF!", "went", "V;PST"), ("go", "went", "#NAME?")])
def test_error_value_as_lemma_or_tag_is_rejected(save_rows, row):
    with pytest.raises(DataError, match=":11: .* error value"):
        read_dataset(save_rows([*ROWS, row]))


def test_keep_going_skips_and_counts_invalid_rows(save_rows):
    with pytest.warns(SkippedDataWarning, match="skipped 2 invalid rows, from .*:2: 2 columns"):
        dataset = read_dataset(save_rows([ROWS[0], ("a", "b"), *ROWS[1:], ("a", "b", "V(")]), keep_going=True)
    assert (dataset.rows, dataset.skipped_row_count) == (ROWS, 2)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("rows.xz", lzma.compress(TEXT.encode())),
        ("rows.tsv.bz2", bz2.compress(TEXT.encode())),
        ("rows.tsv", f"# Verbs, regular\n{TEXT}# walk\twalkt\tV;PST\n#end\n".encode()),
        ("rows.csv", "".join(f"{t},{a},{b}\n" for a, b, t in [HEADER, *ROWS]).encode()),
    ],
    ids=["xz", "bz2", "comments", "tag first"],
)
def test_ordinary_file_is_read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_triples(tmp_path / name) == ROWS


def test_title_above_headerless_list_is_skipped_with_warning(save_rows):
    with pytest.warns(SkippedDataWarning, match=":1: .*Regular verbs"):
        assert read_triples(save_rows([["Regular verbs"], [], *ROWS])) == ROWS


def test_directory_of_parts_is_one_dataset(tmp_path):
    for name, rows in ("abc.1", ROWS[:4]), ("abc.2", ROWS[4:]), ("README.md", [["Verbs"]]):
        write_rows(tmp_path / name, rows)
    assert read_triples(tmp_path) == ROWS


def test_paralex_table_gives_orthographic_forms(save_rows):
    rows = [(f"f{i}", lemma, tag, " ".join(form), form) for i, (lemma, form, tag) in enumerate(ROWS)]
    assert read_triples(save_rows([("form_id", "lexeme", "cell", "phon_form", "orth_form"), *rows])) == ROWS


@pytest.mark.parametrize(
    "header",
    [
        [["", "Present", "", "Past", ""], ["lemma", "1SG", "3SG", "1SG", "3SG"]],
        [["lemma", "Present", "Present", "Past", "Past"], ["", "1SG", "3SG", "1SG", "3SG"]],
        [["My verbs"], ["", "Present", "", "Past"], ["", "1SG", "3SG", "1SG", "3SG"]],
    ],
)
def test_two_row_header_gives_distinct_tags(save_rows, header):
    rows = [[verb, *(verb + suffix for suffix in ("o", "a", "aba", "ó"))] for verb in VERBS]
    triples = read_triples(save_rows([*header, *rows]))
    assert [row.tag for row in triples] == ["Present;1SG", "Present;3SG", "Past;1SG", "Past;3SG"] * len(VERBS)


def test_person_column_beside_tag_is_part_of_it(save_rows):
    rows = [(verb, verb + suffix, "V;PRS", person) for verb in VERBS for person, suffix in ("1o", "3a")]
    assert [row.tag for row in read_triples(save_rows([(*HEADER, "person"), *rows]))[:2]] == [
        "V;PRS;1",
        "V;PRS;3",
    ]
    assert read_triples(save_rows([(*HEADER, "tense"), *((*row, "past") for row in ROWS)])) == ROWS


def test_pos_column_with_forms_is_paradigm_cell(save_rows):
    path = save_rows([("lemma", "POS", "NEG"), *((verb, verb + "a", "ha" + verb) for verb in VERBS)])
    assert read_triples(path)[:2] == [("walk", "walka", "POS"), ("walk", "hawalk", "NEG")]


AMBIGUOUS_FILES = {
    r"columns 2 \(V;PST\) and 3 \(PST;V\)": [("lemma", "V;PST", "PST;V"), ("walk", "walked", "walkt")],
    "column 3 has forms but no heading": [("lemma", "V;PST", ""), *((v, v + "ed", v + "s") for v in VERBS)],
    "'lie' has different forms on line 2": [
        ("lemma", "V;PST", "V.PTCP"),
        ("lie", "lay", "lain"),
        ("lie", "lied"),
    ],
    "differ under 'evidential'": [
        (*HEADER, "evidential"),
        *((v, v + e, "V;PST", kind) for v in VERBS for e, kind in (("di", "seen"), ("mis", "heard"))),
    ],
    "seem to be identifiers": [HEADER, *((f"lex{i}", *row[1:]) for i, row in enumerate(ROWS))],
    "'kenmerk' may be a header": [("woord", "vorm", "kenmerk"), *ROWS],
    "roles of the header's columns are unclear": [
        ("infinitive", "in_english", "mood", "tense", "form_1s", "form_2s"),
        *(
            (v, "to do; to act", "Indicativo", t, v + "o", v + "as")
            for v in VERBS
            for t in ("Presente", "Futuro")
        ),
    ],
}


@pytest.mark.parametrize("message", AMBIGUOUS_FILES)
def test_ambiguous_file_is_rejected(save_rows, message):
    with pytest.raises(DataError, match=message):
        read_triples(save_rows(AMBIGUOUS_FILES[message]))


def test_workbook_merged_cells_and_escapes_are_decoded(tmp_path):
    workbook = openpyxl.Workbook()
    for row in ["Verbs"], HEADER, ["dream", "dreamed_x000D_\ndreamt", "V;PST"], [None, "dreams", "V;PRS"]:
        workbook.active.append(row)
    workbook.active.merge_cells("A1:C1")
    workbook.active.merge_cells("A3:A4")
    workbook.save(tmp_path / "rows.xlsx")
    expected = [("dream", "dreamed"), ("dream", "dreamt"), ("dream", "dreams")]
    assert [row[:2] for row in read_triples(tmp_path / "rows.xlsx")] == expected


def test_dictionaries_are_read_by_key():
    records = [{"Tag": tag, "lemma": lemma, "form": form, "count": 3} for lemma, form, tag in ROWS]
    for source in records, {key: [record[key] for record in records] for key in records[0]}:
        dataset = read_dataset(source)
        assert (dataset.rows, dataset.counts) == (ROWS, [3] * len(ROWS))
        assert coerce_pairs(source) == [(lemma, tag) for lemma, _, tag in ROWS]


@pytest.mark.parametrize("rows", [[(nan, "V")], ["ab"], [{"a": "b", "c": "d"}], [None], None, {"a": "b"}])
def test_invalid_python_pairs_raise_data_error(rows):
    with pytest.raises(DataError):
        coerce_pairs(rows)
