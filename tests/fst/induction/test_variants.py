"""Ordering a cell's variants by corpus counts."""

import pytest

from morphlattice import Triple
from morphlattice.fst.induction.variants import sort_variants

SETTED, SET = Triple("set", "setted", "V;PST"), Triple("set", "set", "V;PST")
OTHER_ROWS = [Triple("cut", "cut", "V;PST"), Triple("walk", "walked", "V;PST")]


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({}, [SETTED, SET]),
        ({SET: 2, SETTED: 1}, [SET, SETTED]),
        ({SETTED: 1, Triple("set", "set", "V;NFIN"): 50}, [SETTED, SET]),
        ({Triple("set", "setted", "V;V.PTCP;PST"): 1}, [SETTED, SET]),
        ({OTHER_ROWS[1]: 1}, [SET, SETTED]),
    ],
    ids=["no counts", "cell count", "cell count before form count", "form count", "suffix change"],
)
def test_variants_are_sorted_by_counts(counts, expected):
    assert sort_variants([SETTED, SET, *OTHER_ROWS], counts) == expected + OTHER_ROWS
