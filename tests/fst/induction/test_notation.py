import random

import pytest
from fuzz import check_rule
from hypothesis import given, settings
from hypothesis import strategies as st

from morphlattice.formats.recipe import read_recipe
from morphlattice.fst.alphabet.symbols import Alphabet
from morphlattice.fst.compilation.overrides import OverrideGrammar, Overrides
from morphlattice.fst.compilation.rewrite_transducers import Rewriter
from morphlattice.fst.errors import DataError, LimitError
from morphlattice.fst.induction.notation import (
    ANY,
    CONSONANT,
    EDGE,
    VOWEL,
    Copy,
    Part,
    classify_rule,
    format_rule,
    parse_rule,
)

CLASSES = {"Front": list("eiöü"), "Voiced": list("bdg"), "Hard": list("ptk"), "S": ["s", "sh", "ch"]}
SEEDED = settings(max_examples=150, derandomize=True, deadline=None, database=None)


def compile_rule(text):
    return OverrideGrammar(Overrides(CLASSES), Alphabet([])).get_rewriter(text)


@pytest.mark.parametrize(
    "rule, lemma, form",
    [
        ("-ed", "walk", "walked"),
        ("-y -> -ied / C_", "try", "tried"),
        ("-y -> -ied / C_", "play", None),
        ("ge- ... -en > -t", "machen", "gemacht"),
        ("ge- … i → u / _ngen# … -∅", "singen", "gesungen"),
        ("a → ä … -er", "Altar", "Altärer"),
        ("a → e", "mär", None),
        ("0 → ◌̈ / V_C*#", "Hut", "Hüt"),
        ("◌́ → ∅ … -es", "canción", "canciones"),
        ("∅ → um / #C_", "sulat", "sumulat"),
        ("<first 2>-", "sulat", "susulat"),
        ("-\\-<lemma>", "orang", "orang-orang"),
        ("-C → -CCed / V_", "stop", "stopped"),
        ("Voiced → Hard / _#", "hand", "hant"),
        ("-es / S_, [xz]_", "wish", "wishes"),
        ("-ler / Front C*_", "kent", "kentler"),
        ("-ler / Front C*_", "elmas", None),
        ("ya- … a → ∅ / #C_ … a → u / _Ca# … -a → -u", "kataba", "yaktubu"),
        ("auf- → ∅ … -en → -t␣auf", "aufhören", "hört auf"),
        ("-다 → -ᆫ다", "가다", "간다"),
        ("-‹ä› → -‹u›", "ሰበረ", "ሰበሩ"),
        ("-ים", "ספר", "ספרים"),
        ("-a → -∅", "a", None),
    ],
)
def test_rule_derives_textbook_form(rule, lemma, form):
    assert compile_rule(rule).rewrite_word(lemma) == form


def test_stem_change_applies_at_last_site_and_ban_at_all_sites():
    assert compile_rule("a → o").rewrite_word("banana") == "banano"
    assert compile_rule("a → o / _n").list_outputs("banana") == {"bonana", "banona"}


def test_many_changes_in_repetitive_word_are_bounded():
    rule = compile_rule(" … ".join(["a → b / X*a_aX*"] * 8))
    assert rule.rewrite_word("a" * 60) == "a" * 51 + "b" * 8 + "a"
    with pytest.raises(LimitError, match="give it a context"):
        rule.list_outputs("a" * 24)


@pytest.mark.parametrize(
    "rule, cause",
    [
        ("ed", "needs a hyphen"),
        ("-um-", "infix"),
        ("i → u / ng", "needs one _"),
        ("-e →", "empty side"),
        ("-s / Nasal_", "names no class"),
        ("-s / Vowel_", "names no class"),
        ("-s / _a", "outside the word"),
        ("-a … -b", "more than one suffix"),
        ("Front → Hard", "equally many"),
        ("-(e)s", "stray ("),
        ("-<middle>", "unknown copy"),
    ],
)
def test_malformed_rule_error_names_the_cause(rule, cause):
    with pytest.raises(DataError) as caught:
        parse_rule(rule, CLASSES)
    assert cause in str(caught.value)


def test_rules_are_classified_by_morphological_type():
    rules = ["un-", "-s", "ge- … -t", "i → u", "∅ → um / #C_", "-∅"]
    kinds = ["prefix", "suffix", "circumfix", "stem change", "infix", "no change"]
    assert [classify_rule(parse_rule(rule)) for rule in rules] == kinds


LETTERS = st.sampled_from([*"aV0-_#:.,/*>→…∅␣ '\"\\<[]{&!%@`|?◌\u0301\u200c\u2028ש", "‹ä›"])


@st.composite
def draw_part(draw, site):
    context = st.lists(LETTERS | st.sampled_from([VOWEL, CONSONANT, ANY._replace(repeats=True)]), max_size=3)
    copies = st.sampled_from([Copy(0, None), Copy(1, None), Copy(0, 2), Copy(-1, None), Copy(1, 2)])
    environments = []
    for _ in range(draw(st.integers(0, 2))):
        left = (*draw(st.sampled_from([(), (EDGE,)])), *draw(context)) if site != "prefix" else ()
        right = (*draw(context), *draw(st.sampled_from([(), (EDGE,)]))) if site != "suffix" else ()
        environments += [(left, right)] * bool(left or right)
    old, new = draw(st.lists(LETTERS, max_size=2)), draw(st.lists(LETTERS | copies, max_size=2))
    return Part(site, tuple(old), tuple(new), tuple(environments))


@SEEDED
@given(
    st.tuples(draw_part("prefix"), draw_part("stem"), draw_part("suffix")),
    st.integers(0, 2),
    st.integers(1, 3),
)
def test_formatted_rule_round_trips_through_recipe(tmp_path_factory, whole, start, length):
    rule, path = whole[start : start + length], tmp_path_factory.getbasetemp() / "pasted.yaml"
    path.write_text(f"rules:\n  V:\n    - {format_rule(rule)}\n", encoding="utf-8")
    assert [parse_rule(said.text) for said in read_recipe(path).overrides.rules] == [rule]


def test_any_text_round_trips_or_raises_data_error():
    chance = random.Random(0)
    pieces = [*"ab-_#/,*∅ \\[]<>‹›:CV\n", " → ", " … ", " / ", "Front", "<last>", "[a b]", "-a", "a_"]
    for _ in range(5000):
        check_rule("".join(chance.choices(pieces, k=chance.randint(0, 7))))


def test_rule_with_too_many_symbols_is_rejected():
    classes = {f"K{i}": [chr(0x4E00 + 1000 * i + j) for j in range(1000)] for i in range(11)}
    with pytest.raises(LimitError, match="different symbols"):
        Rewriter(parse_rule("-a / " + " ".join(classes) + "_", classes), lambda symbol: ANY)
