"""Symbols, tags, alignment and rules."""

import unicodedata
from functools import cache
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from morphlattice.fst.alphabet.symbols import Alphabet
from morphlattice.fst.alphabet.tags import make_tag_key
from morphlattice.fst.alphabet.tagset import TagSet
from morphlattice.fst.errors import DataError, LimitError
from morphlattice.fst.generation.analogy import solve_analogies
from morphlattice.fst.induction.align import align_pairs
from morphlattice.fst.induction.reduplication import expand_copies, find_copies
from morphlattice.fst.induction.rules import Rule, induce_rules

fast_settings = settings(derandomize=True, max_examples=150, deadline=None, database=None)
words = st.text("ab", min_size=1, max_size=7)


def apply_example(example, space=" "):
    source, (prefix, changes, suffix), sites, particle = example
    edits = [(0, prefix), *zip(sites, changes), (len(source) - len(suffix[0]), suffix)]
    form = source
    for source_index, (old, new) in reversed(edits):
        assert source[source_index : source_index + len(old)] == old
        form = form[:source_index] + expand_copies(new, source) + form[source_index + len(old) :]
    return form + (space + particle if particle else "")


def score_alignment(source, target, matches):
    steps = [(i - h - 1, j - k - 1) for (h, k), (i, j) in zip(matches, matches[1:])]
    edges = ((0, 0) in matches) + ((len(source) - 1, len(target) - 1) in matches)
    return 100 * len(matches) - sum(46 + 9 * (a + b) for a, b in steps if a + b) + edges


@cache
def list_index_subsets(length, size):
    return list(combinations(range(length), size))


@fast_settings
@given(st.lists(st.tuples(words, words), min_size=1, max_size=4))
def test_alignment_has_maximum_score(pairs):
    for (source, target), blocks in zip(pairs, align_pairs(pairs)):
        matches = [
            (source_index + k, target_index + k)
            for source_index, target_index, length in blocks
            for k in range(length)
        ]
        assert all(source[i] == target[j] for i, j in matches)
        alternatives = [
            list(zip(left, right))
            for size in range(min(len(source), len(target)) + 1)
            for left in list_index_subsets(len(source), size)
            for right in list_index_subsets(len(target), size)
            if all(source[i] == target[j] for i, j in zip(left, right))
        ]
        assert score_alignment(source, target, matches) == max(
            score_alignment(source, target, alternative) for alternative in alternatives
        )


@fast_settings
@given(st.lists(st.tuples(words, words), min_size=2, max_size=6))
def test_alignment_is_independent_of_batch(pairs):
    assert align_pairs(pairs) == [align_pairs([pair])[0] for pair in pairs]


@fast_settings
@given(st.lists(st.tuples(words, st.text("ab ", min_size=1, max_size=9)), min_size=1, max_size=12))
def test_induced_rule_maps_lemma_to_form(pairs):
    assert [apply_example(example) for example in find_copies(induce_rules(pairs, " "))] == [
        form for _, form in pairs
    ]


@pytest.mark.parametrize(
    ("lemma", "form", "rule"),
    [
        ("walk", "walked", Rule(suffix=("", "ed"))),
        ("soma", "ninasoma", Rule(prefix=("", "nina"))),
        ("machen", "gemacht", Rule(prefix=("", "ge"), suffix=("en", "t"))),
        ("sing", "sung", Rule(changes=(("i", "u"),))),
        ("kataba", "kutiba", Rule(changes=(("a", "u"), ("a", "i")))),
        ("go", "went", Rule(suffix=("go", "went"))),
    ],
)
def test_each_kind_of_rule_is_induced(lemma, form, rule):
    assert induce_rules([(lemma, form)])[0].rule == rule


def test_a_shared_ending_belongs_to_the_suffix():
    pairs = [(stem + "en", stem + "ten") for stem in ("lach", "sag", "hol", "kauf", "spiel")]
    assert {example.rule for example in induce_rules(pairs)} == {Rule(suffix=("en", "ten"))}


@pytest.mark.parametrize(
    ("c", "b", "a", "x"),
    [("geldi", "geldim", "gelmedi", "gelmedim"), ("nasoma", "nalisoma", "wasoma", "walisoma")],
)
def test_analogy_applies_both_changes(c, b, a, x):
    assert solve_analogies([(c, b, a)]) == [[x]]


@fast_settings
@given(st.lists(st.text("a[]0\\\0\x01\x02 é가한ሰላም😀", min_size=1, max_size=8), min_size=1, max_size=5))
def test_no_character_is_reserved(texts):
    alphabet = Alphabet.from_pairs([("ab", texts[0] + "b")])
    for text in texts:
        oov_symbols = []
        assert alphabet.decode_word(alphabet.encode_word(text, oov_symbols), oov_symbols) == text


def test_long_oov_word_round_trips():
    alphabet, oov_symbols, word = (
        Alphabet.from_pairs([("a", "ab")]),
        [],
        "".join(map(chr, range(0x4E00, 0x4E40))),
    )
    assert alphabet.decode_word(alphabet.encode_word(word, oov_symbols), oov_symbols) == word
    with pytest.raises(LimitError, match="unseen symbols"):
        alphabet.encode_word("a".join(word))


def test_arabic_marks_keep_the_order_of_the_data():
    doubled = "\u0628\u0651\u064e"  # shadda before fatha, which NFC would swap
    alphabet = Alphabet.from_pairs([("\u062f", doubled)])
    other = doubled.replace("\u0628", "\u062f")
    assert alphabet.decode_word(alphabet.encode_word(unicodedata.normalize("NFC", other))) == other


def test_tags_are_unordered_trees_with_repeats():
    assert make_tag_key("V;PST;3") == make_tag_key("3;V;PST;") == make_tag_key(" 3 ; v;pst")
    assert make_tag_key("NOM(1,SG);ACC(2,SG)") != make_tag_key("NOM(2,SG);ACC(1,SG)")
    assert make_tag_key("N;NOM(SG;PSS(2,SG))") == make_tag_key("NOM(PSS(SG,2),SG);N")
    assert make_tag_key("PRF;PRF") != make_tag_key("PRF")
    assert make_tag_key("1sg.PST") == make_tag_key("PST;SG;1")


@pytest.mark.parametrize("tag", ["NOM(1", "NOM)1", "(1)", ";"])
def test_malformed_tag_error_names_the_tag(tag):
    with pytest.raises(DataError) as error_info:
        make_tag_key(tag)
    assert repr(tag) in str(error_info.value)


def test_tags_with_equal_feature_differences_are_paired():
    tags = TagSet([make_tag_key(tag) for tag in ("N;GEN(SG)", "N;DAT(SG)", "N;DAT(PL)")])
    firsts, seconds = tags.find_pairs(tags.hash_features(make_tag_key("N;GEN(PL)")) - tags.feature_hashes[0])
    assert (firsts.tolist(), seconds.tolist()) == ([1], [2])
