import gzip
import zipfile

import openpyxl
import pytest

from morphlattice import read_queries, read_triples
from morphlattice.fst.alphabet.tags import make_tag_key
from morphlattice.fst.errors import DataError, LimitError, SkippedDataWarning
from morphlattice.fst.limits import MAX_COLUMNS, MAX_LINE_LENGTH, MAX_UNPACKED_BYTES, MAX_WORD_LENGTH

pytestmark = pytest.mark.filterwarnings("ignore:.*taken as typed.*'c#'")

ROWS = [("Bär", "Bären", "N;PL"), ("null", "nan", "N;NOM(1,SG)"), ("a[1]", "c#", "N;GEN;SG")]
CLEAN = "".join("\t".join(row) + "\n" for row in ROWS)


def join_lines(template, header=""):
    return header + "".join(template.format(*row) + "\n" for row in ROWS)


@pytest.fixture
def save_file(tmp_path):
    def save(content, name="rows.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def list_queries(path, **options):
    return [query for batch in read_queries(path, **options) for query in batch]


SAVED_FORMS = {
    "clean": CLEAN,
    "no final newline": CLEAN.rstrip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "Unicode text": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "commas": join_lines('{},{},"{}"'),
    "commas and spaces": join_lines('{}, {}, "{}"'),
    "semicolons": join_lines('{};{};"{}"'),
    "separator hint": join_lines('"{}";"{}";"{}"', "sep=;\n"),
    "every cell quoted": join_lines('"{}"\t"{}"\t"{}"'),
    "tags quoted by Excel": join_lines('{}\t{}\t"{}"'),
    "tag in the middle": join_lines("{0}\t{2}\t{1}"),
    "header": join_lines("{}\t{}\t{}", "lemma\tform\ttag\n"),
    "header in another order": join_lines("{2}\t{1}\t{0}", "MSD\t Inflected form \tLEMMA\n"),
    "titles": join_lines('{},{},"{}"', 'Nouns; a list\n"collected, 2020",by us\n\nLemma,Form,Features\n'),
    "empty rows": join_lines("\n\t\t\n{}\t{}\t{}"),
    "trailing tabs": join_lines("{}\t{}\t{}\t\t"),
    "empty first column": join_lines("\t{}\t{}\t{}"),
    "extra columns": join_lines("{}\t{}\t{}\t4,5\tsome note"),
    "named extra columns": join_lines("7\t{}\t{}\tM\t{}", "id\tlemma\tform\tspeaker\ttag\n"),
    "padding": join_lines(" {} \t{}\xa0\t {} "),
    "repeated header": "".join(f"lemma\tform\ttag\n{line}\n" for line in CLEAN.splitlines()),
}


@pytest.mark.parametrize("content", SAVED_FORMS.values(), ids=SAVED_FORMS)
def test_file_format_variants_give_equal_rows(save_file, content):
    assert read_triples(save_file(content)) == ROWS
    assert [query[:3] for query in list_queries(save_file(content))] == ROWS


def test_gzip_and_code_pages_read_as_clean_file(save_file):
    assert read_triples(save_file(gzip.compress(CLEAN.encode()), "rows.tsv.gz")) == ROWS
    assert read_triples(save_file(CLEAN.encode("cp850")), encoding="cp850") == ROWS


def test_workbook_gives_its_first_filled_sheet_and_names_others(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Nouns")
    for row in [["My nouns"], [], ["Lemma", "Form", "Tag"], *ROWS, [True, "truer", "ADJ;CMPR"]]:
        sheet.append(row)
    book.create_sheet("Verbs").append(["go", "went", "V;PST"])
    book.save(tmp_path / "rows.xlsx")
    with pytest.warns(SkippedDataWarning, match="'Nouns', not 'Verbs'"):
        assert read_triples(tmp_path / "rows.xlsx") == [*ROWS, ("true", "truer", "ADJ;CMPR")]


@pytest.mark.parametrize(
    "row",
    [
        ('"a', 'b"', "N;PL"),
        ("#a", "a\u2028b", "N;PL"),
        ("e\u0301\u200f", "a\xa0b\ufeff", "N;PL;"),
        ("word", "words", "N;PL"),
        ("lemma", "lemmas", "N;PL"),
        ("w a g", "w a g z", "3sg.PRS"),
        ("WALK", "WALKED", "V;PST"),
    ],
)
def test_words_keep_their_spelling_and_none_is_special(save_file, row):
    assert read_triples(save_file("\t".join(row) + "\n" + CLEAN)) == [row, *ROWS]


def test_word_like_tags_are_detected_by_repetition(save_file):
    text = "".join(f"{stem}\tmeervoud\t{stem}en\n" for stem in ("boek", "hond", "stoel"))
    assert read_triples(save_file(text))[0] == ("boek", "boeken", "meervoud")


def test_model_tags_disambiguate_single_query(save_file):
    (query,) = list_queries(
        save_file("boek\tmeervoud\tboeken\n"), is_tag=lambda text: make_tag_key(text) == "MEERVOUD"
    )
    assert query[:3] == ("boek", "boeken", "meervoud")


def test_columns_are_selected_by_position_or_header(save_file):
    assert read_triples(save_file(join_lines("x\t{2}\t{0}\t{1}")), columns="-,tag,lemma,form") == ROWS
    path = save_file(join_lines("{2}\t{0}\t{1}", "Merkmale\tWort\tFlexion\n"))
    assert read_triples(path, columns="lemma=wort,form=Flexion,tag=Merkmale") == ROWS


@pytest.mark.parametrize("header", ["", "lemma\tform\ttag\tGender\n"])
def test_gender_distinguishes_homographs(save_file, header):
    path = save_file(header + "Band\tBände\tN;PL;\tm\nBand\tBänder\tN;PL\tn\n")
    assert (
        [row.tag for row in read_triples(path)] == [q.tag for q in list_queries(path)] == ["N;PL;m", "N;PL;n"]
    )


def test_query_may_give_its_gender_where_form_would_be(save_file):
    assert [query[:3] for query in list_queries(save_file("Band\tN;PL\tm\n"))] == [("Band", "", "N;PL;m")]


def test_table_may_have_plain_headings_and_columns_that_are_not_cells(save_file):
    text = "Noun,Gloss,POS,Gender,Plural\nBand,ribbon,N,NEUT,Bänder\nBand,volume,N,MASC,Bände\n"
    assert read_triples(save_file(text)) == [
        ("Band", "Bänder", "Plural;NEUT"),
        ("Band", "Bände", "Plural;MASC"),
    ]


def test_class_number_is_not_parsed_as_person(save_file):
    first, second = read_triples(save_file("lemma\tform\ttag\tclass\na\tab\tV;1\t2\na\tac\tV;2\t1\n"))
    assert make_tag_key(first.tag) != make_tag_key(second.tag)


@pytest.mark.parametrize("corner", ["Lemma", "", "Infinitiv"])
def test_table_gives_each_form_of_each_cell(save_file, corner):
    text = f"Verbs\tdraft\n{corner}\tV;PST\t3sg.PRS\tNotes\ndream\tdreamed / dreamt\t\tcheck\n"
    text += "must\t—\tmust\nwit\tN/A\t?\n"
    with pytest.warns(SkippedDataWarning, match=r":3: left out 2 empty cells"):
        rows = read_triples(save_file(text))
    assert rows == [("dream", "dreamed", "V;PST"), ("dream", "dreamt", "V;PST"), ("must", "must", "3sg.PRS")]


def test_rows_with_no_form_are_counted(save_file):
    with pytest.warns(SkippedDataWarning, match=r"rows.txt:4: left out 2 rows"):
        assert read_triples(save_file(CLEAN + "a\t\tN;PL\nb\t \tN;PL\n")) == ROWS


def test_queries_may_mix_layouts_and_are_echoed_as_typed(save_file):
    result = list_queries(save_file("word\tN;PL\nb \t\t pl;n\nc\tcs\tN;PL\nd\tN;PL\tds\n"))
    assert [(query.lemma, query.tag) for query in result] == [
        ("word", "N;PL"),
        ("b", "pl;n"),
        ("c", "N;PL"),
        ("d", "N;PL"),
    ]
    assert result[1].raw_row == ("b ", "", " pl;n")


REFUSED = [
    ("", "no row has"),
    (CLEAN + "a\tb\n", ":4: 2 columns, expected lemma, form and tag"),
    ("walk walked V;PST\n", ":1: 1 column"),
    (CLEAN + "\tb\tN;PL\n", ":4: the lemma is empty"),
    (CLEAN + "a\tb\t\n", ":4: the tag is empty"),
    (CLEAN + "a\tb\tN;X(1\n", ":4: .* leaves a bracket open"),
    (CLEAN + "a\tN;PL\tb\n", ":4: 'N;PL' looks like a tag"),
    (CLEAN + f"a\t{'a' * (MAX_WORD_LENGTH + 1)}\tN;PL\n", ":4: .* past the limit"),
    (b"a\tb\tN;PL\n" + CLEAN.encode("cp1252"), ":2: not UTF-8 .* encoding="),
    (CLEAN.replace("ä", "a").encode("utf-16-le"), ":1: a NUL .* encoding="),
    ("a\tb\tN;PL" + "\tx" * MAX_COLUMNS, ":1: .* columns are past the limit"),
    ("boek\tboeken\tmeervoud\n", "cannot tell which column .* columns="),
    (join_lines("{2}\t{0}\t{1}"), "column 1; .* columns="),
    (join_lines("7\t{}\t{}\t{}"), "column 4; .* columns="),
    (join_lines("{}\t{}\t{}\tWEAK"), "column 4 may hold .* columns="),
    ("Wort\tFlexion\tMerkmale\n" + CLEAN, "'Merkmale' may be a header"),
    ("lemma\tform\nwalk\twalked\n", ":1: the header names no tag"),
    ("lemma\tform\tform\ttag\na\tb\tc\tN;PL\n", ":1: two columns are headed form"),
    ("lemma;form;tag\nwalk;walked;V;PST\n", ":2: more cells than the header"),
    ('a,b,N;PL\nc,"d,N;PL\ne,f,N;PL\n', ":2: broken CSV quoting"),
    ('a,b,N;PL\nc,"d\ne",N;PL\n', ":2: .* line break"),
]


@pytest.mark.parametrize(("content", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_invalid_or_ambiguous_input_names_its_line_and_cause(save_file, content, message):
    with pytest.raises(DataError, match=message):
        read_triples(save_file(content))


@pytest.mark.parametrize("name", ["rows.gz", "rows.xlsx"])
def test_damaged_archive_is_rejected(save_file, name):
    with pytest.raises(DataError, match=name):
        read_triples(save_file(gzip.compress(CLEAN.encode())[:-9], name))


def test_invalid_options_are_named(save_file):
    for options in {"columns": "lemma,form"}, {"encoding": "base64"}:
        with pytest.raises(DataError, match=f"{next(iter(options))}="):
            read_triples(save_file(CLEAN), **options)


def test_decompression_bombs_and_oversized_lines_are_rejected(save_file):
    megabyte = gzip.compress(b"\n" * 2**20)
    workbook = save_file(b"", "bomb.xlsx")
    with zipfile.ZipFile(workbook, "w") as archive:
        archive.writestr("xl/sharedStrings.xml", "")
        archive.infolist()[0].file_size = MAX_UNPACKED_BYTES + 1
    packed = save_file(megabyte * ((MAX_UNPACKED_BYTES >> 20) + 1), "bomb.gz")
    for path in workbook, packed, save_file("a" * (2 * MAX_LINE_LENGTH)):
        with pytest.raises(LimitError, match="past the limit"):
            read_triples(path)


def test_late_invalid_row_stops_file_before_its_first_batch(save_file):
    path = save_file("a\tN;PL\n" * 20_000 + "b\n")
    with pytest.raises(DataError, match=":20001: 1 column"):
        next(read_queries(path))
    result = list_queries(path, keep_going=True)
    assert [index for index, query in enumerate(result) if query.error] == [20_000]
