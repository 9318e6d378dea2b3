"""Composing the forms of unseen tags from morphs."""

from cli_helpers import ROOT

from morphlattice import build, read_triples
from morphlattice.fst.morphs.generator import MorphGenerator
from morphlattice.models.glossing import get_morphology


def test_unseen_tag_is_composed_with_harmony():
    model = build([row for row in read_triples(ROOT / "grammars" / "turkish.tsv") if row.tag != "N;ABL;PL"])
    generator, alphabet = MorphGenerator(get_morphology(model)), model.grammar.alphabet
    for lemma, expected in ("gemi", "gemilerden"), ("tavuk", "tavuklardan"):
        ranking = generator.rank_forms(alphabet.encode_word(lemma), "N;ABL;PL")
        assert alphabet.decode_word(ranking[0][0]) == expected
