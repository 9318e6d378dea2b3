"""Induction ignores the order of the training rows, and duplicates."""

import random

import pytest

from morphlattice import Triple, read_triples
from morphlattice.fst.induction.folds import generate_folds
from morphlattice.fst.induction.lexicon import Lexicon, learn_entries


def summarize_induction(rows):
    alphabet, entries = learn_entries(rows)
    lexicon = Lexicon(entries)
    return alphabet.get_settings(), lexicon.by_tag, lexicon.forms_by_tag, list(generate_folds(entries, 100))


@pytest.mark.parametrize("language", ["english", "german", "tagalog"])
def test_shuffled_and_duplicated_rows_give_equal_results(language):
    rows = read_triples(f"example:{language}.tsv")
    shuffled = rows + rows[:40] * 3
    random.Random(0).shuffle(shuffled)
    assert summarize_induction(shuffled) == summarize_induction(rows)


@pytest.mark.parametrize("forms", [("dreamt", "dreamed", "dreamt"), ("dreamed", "dreamt", "dreamt")])
def test_row_order_ranks_the_variants_of_a_cell(forms):
    alphabet, entries = learn_entries([Triple("dream", form, "V;PST") for form in forms])
    lexicon, lemma = Lexicon(entries), alphabet.encode_word("dream")
    assert tuple(alphabet.decode_word(entry.form) for entry in lexicon.get_entries(lemma)) == forms[:2]
    assert alphabet.decode_word(lexicon.get_paradigm(lemma)[0]) == forms[0]
