"""Reading CoNLL-U."""

import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from morphlattice import DataError, Token, read_treebank, read_triples
from morphlattice.formats.sheets import read_lines
from morphlattice.formats.treebanks import parse_sentences, replace_lemmas
from morphlattice.formats.triples import read_dataset


def format_line(number, form, lemma="_", upos="_", feats="_"):
    return f"{number}\t{form}\t{lemma}\t{upos}\t_\t{feats}\t_\t_\t_\t_\n"


FIRST = (
    "# sent_id = 1\n"
    + format_line("1-2", "del")
    + format_line(1, "de", "de")
    + format_line(2, "_")
    + format_line("2.1", "x")
)
SECOND = format_line(1, "Cats", "cat", "NOUN", "Number=Plur") + format_line(2, "ible")
CLEAN = FIRST + "\n" + SECOND + "\n"
TOKENS = [[Token("de", "de"), Token("_", "_")], [Token("Cats", "cat", "NOUN", "Number=Plur"), Token("ible")]]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\t\n").encode(),
        CLEAN.replace("\t", " \t").encode(),
        (FIRST + SECOND).rstrip().encode(),
        (FIRST + "\n\n\ufeff" + SECOND).encode(),
    ],
    ids=["clean", "utf-16", "windows", "trailing tabs", "padded", "no blank lines", "joined files"],
)
def test_treebank_reads_same_however_it_was_saved(data, tmp_path):
    (tmp_path / "a.conllu").write_bytes(data)
    assert read_treebank(tmp_path / "a.conllu") == TOKENS


@pytest.mark.parametrize(
    ("bad", "cause"),
    [("3 a a\n", "10 columns"), (format_line("x", "a"), "ID 'x'"), (format_line(3, ""), "FORM is empty")],
)
def test_invalid_line_is_named_with_its_cause(bad, cause, tmp_path):
    (tmp_path / "a.conllu").write_text(CLEAN + bad)
    with pytest.raises(DataError, match=f"a.conllu:10: .*{cause}"):
        read_treebank(tmp_path / "a.conllu")


def test_words_become_rows_once_each_and_in_their_lemmas_case(tmp_path):
    words = [
        ("Who", "who", "PRON", "PronType=Int,Rel"),
        ("Cats", "cat", "NOUN", "Number=Plur"),
        ("cats", "cat", "NOUN", "Number=Plur"),
        ("catz", "cat", "NOUN", "Number=Plur|Typo=Yes"),
        ("ROME", "Rome", "PROPN"),
        (".", ".", "PUNCT"),
        ("_", "dog", "NOUN", "Number=Plur"),
        ("İşler", "iş", "NOUN"),
        ("Irmaklar", "ırmak", "NOUN"),
        ("nGaeilge", "Gaeilge", "PROPN"),
        ("New Yorks", "New York", "PROPN"),
    ]
    text = "".join(format_line(i, *word) for i, word in enumerate(words, 1))
    (tmp_path / "a.conllu.gz").write_bytes(gzip.compress(text.encode()))
    assert read_triples(tmp_path / "a.conllu.gz") == [
        ("cat", "cats", "NOUN;Number=Plur"),
        ("who", "who", "PRON;PronType=Int;PronType=Rel"),
        ("Rome", "Rome", "PROPN"),
        ("iş", "işler", "NOUN"),
        ("ırmak", "ırmaklar", "NOUN"),
        ("Gaeilge", "nGaeilge", "PROPN"),
        ("New York", "New Yorks", "PROPN"),
    ]


def test_form_may_hold_hash_space_or_unicode_line_break(tmp_path):
    forms = ["#", "# a", "10 000", "a\u2028b", "a\x85b", '"', "1-2"]
    text = format_line("0.1", "x") + "".join(format_line(i, form, form) for i, form in enumerate(forms, 1))
    (tmp_path / "a.conllu").write_text("# text = a\tb\n" + text, encoding="utf-8")
    assert read_treebank(tmp_path / "a.conllu") == [[Token(form, form) for form in forms]]


def test_treebank_without_upos_is_no_inflection_data(tmp_path):
    (tmp_path / "a.conllu").write_text(FIRST)
    with pytest.raises(DataError, match="UPOS"):
        read_triples(tmp_path / "a.conllu")


PIECES = [
    format_line(1, "a", "b"),
    format_line(2, "é", "b")[:-1],
    format_line("1-2", "c"),
    "#",
    "\n",
    "\r\n",
    "\r",
    "\t",
    "\ufeff",
]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_is_rejected_with_its_line_or_written_back_unchanged(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.conllu"
    path.write_bytes(text.encode())
    try:
        batches = list(parse_sentences(read_lines(path, verbatim=True), "any"))
    except DataError as error:
        assert str(error).split(":")[1].isdigit()
    else:
        written = "".join(replace_lemmas(s, ["b"] * len(s.tokens)) for batch in batches for s in batch)
        assert written == text or text == "\ufeff"


def test_dataset_counts_tokens_and_excludes_split_words_and_abbreviations(tmp_path):
    text = (
        format_line(1, "Cats", "cat", "NOUN")
        + format_line(2, "cats", "cat", "NOUN")
        + format_line(3, "ppl", "people", "NOUN", "Abbr=Yes")
    )
    text += format_line(4, "any", "anyone", "PRON") + "5\tone\t_\tX\t_\t_\t4\tgoeswith\t_\t_\n"
    (path := tmp_path / "a.conllu").write_text(text)
    dataset = read_dataset(path)
    assert (dataset.rows, dataset.counts) == ([("cat", "cats", "NOUN")], [2])
    assert [token.lemma for token in read_treebank(path)[0]][3:] == ["", ""]
    ((sentence,),) = parse_sentences(read_lines(path, verbatim=True), "a")
    assert [row.split("\t")[2] for row in replace_lemmas(sentence, "abcde").splitlines()] == [*"abcd_"]


def test_conllu_plus_columns_are_read_and_written(tmp_path):
    text = "# global.columns = ID FORM UPOS LEMMA\n1\tcats\tNOUN\tcat\n"
    (path := tmp_path / "a.conllup").write_text(text)
    assert read_triples(path) == [("cat", "cats", "NOUN")]
    ((sentence,),) = parse_sentences(read_lines(path, verbatim=True), "a")
    assert replace_lemmas(sentence, ["dog"]) == text.replace("\tcat\n", "\tdog\n")


def test_capital_i_is_dotless_in_treebank_with_dotless_i(tmp_path):
    words = [("KİTAPLARI", "kitap"), ("OKULLARI", "okul"), ("Internet", "internet"), ("kapı", "kapı")]
    (path := tmp_path / "a.conllu").write_text("".join(format_line(1, *word, "NOUN") for word in words))
    assert [row.form for row in read_triples(path)] == ["kitapları", "okulları", "internet", "kapı"]
