import csv
import io
import re
import warnings

import pytest
from fuzz import check_table, check_tag
from hypothesis import given, settings
from hypothesis import strategies as st

from morphlattice import read_triples
from morphlattice.formats import sheets

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=150, report_multiple_bugs=False
)
words = st.text("abé中\"' ,;#=", min_size=1, max_size=6).map(str.strip).filter(bool)
words = words.filter(
    lambda word: not re.match("#+ |###|'+=", word) and not re.search("[,;].*[ab]|[ab].*[,;]", word)
)
tags = st.sampled_from(["V;PST", "N;NOM(1,SG)", "1sg.PST", "PL"])
pieces = [
    "lemma",
    "form",
    "tag",
    "gender",
    "V;PST",
    "PL",
    "a",
    "b",
    "m",
    "-",
    "/",
    *'\t\t\t\n\n\r,;" ()\ufeff',
]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "rows"


@pytest.mark.filterwarnings("ignore:.*taken as typed")
@seeded
@given(
    st.lists(st.tuples(words, words, tags), min_size=1, max_size=5),
    st.permutations(range(3)),
    st.sampled_from("\t,;"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([1, 7, 2**16]),
)
def test_rows_round_trip_in_any_format_and_chunk_size(path, rows, order, separator, encoding, end, chunk):
    grid = [[row[index] for index in order] for row in [("lemma", "form", "tag"), *rows]]
    text = io.StringIO()
    quoting = {"quoting": csv.QUOTE_NONE, "quotechar": None} if separator == "\t" else {}
    csv.writer(text, delimiter=separator, lineterminator=end, **quoting).writerows(grid)
    path.write_bytes(text.getvalue().encode(encoding))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sheets, "_CHUNK_BYTES", chunk)
        assert read_triples(path) == rows


@seeded
@given(st.lists(st.sampled_from(pieces), max_size=30).map("".join))
def test_any_file_gives_valid_rows_or_error_with_location(path, text):
    with warnings.catch_warnings(action="ignore"):
        check_table(text.encode(), path)


@seeded
@given(st.text("aB1sgß;,.() \u0301\u200e", max_size=12))
def test_any_tag_is_rejected_or_equals_its_own_key(text):
    check_tag(text)
