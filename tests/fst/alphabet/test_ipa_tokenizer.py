"""Transcriptions: recognised with no option, and read into the model's own segments."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transcriptions import PAST, verbs

from morphlattice import build, load
from morphlattice.fst.alphabet.symbols import Alphabet

PAIRS = [row[:2] for row in verbs()]
ALPHABET = Alphabet.from_pairs(PAIRS)


@pytest.mark.parametrize(
    "pairs",
    [
        [("give up", "gave up"), ("go on", "went on"), ("be a fan", "was a fan")],
        [("ir a", "va a"), ("dar a luz", "dio a luz"), ("a pie", "a pie")],
        [("ăn cơm", "đã ăn cơm"), ("đi ra", "đã đi ra"), ("ở lì", "đã ở lì")],
        [("我 们", "我 们 的"), ("你 们", "你 们 的")],
        [("가 다", "갔 다"), ("오 다", "왔 다")],
        [("va", "y a va"), ("a", "y a")],
    ],
)
def test_orthographic_phrases_are_not_detected_as_segments(pairs):
    assert " " in Alphabet.from_pairs(pairs).symbols


def test_a_long_vowel_a_diphthong_and_an_affricate_are_one_symbol_each():
    assert {"uː", "aɪ", "ts"} <= set(ALPHABET.symbols)
    assert len(ALPHABET.encode_word("ts aɪ uː")) == 3


@pytest.mark.parametrize("query", ["g uː ts aɪ", "ɡ u: t s a ɪ", "guːtsaɪ", "ˈɡuː.t͡saɪ̯", "g  uːʦ\xa0aɪ"])
def test_queries_are_tokenized_into_training_segments(query):
    assert ALPHABET.decode_word(ALPHABET.encode_word(query)) == "g uː ts aɪ"


def test_training_word_keeps_split_pair_that_others_join():
    alphabet = Alphabet.from_pairs([*PAIRS, ("ɛ n t s a", "ɛ n t s a d")])
    assert alphabet.normalize_segmentation("ɛ n t s a") == "ɛ n t s a"
    assert alphabet.normalize_segmentation("t s a") == "ts a"


def test_pair_stays_split_after_frequent_left_context():
    alphabet = Alphabet.from_pairs([*PAIRS, *((f"ɛ n t s {v}", f"ɛ n t s {v} d") for v in "aɔɛ")])
    assert alphabet.normalize_segmentation("ɛ n t s uː t s") == "ɛ n t s uː ts"


def test_a_saved_model_inflects_in_segments_and_keeps_an_unseen_one(tmp_path):
    build(verbs()).save(tmp_path / "model")
    model = load(tmp_path / "model")
    assert model.inflect("ʃʷɡaɪp", PAST) == "ʃʷ g aɪ p t"
    assert model.score("l aɪ p", "laɪpt", PAST) == model.nbest("l aɪ p", PAST)[0].score


def test_plus_separates_words_for_particle_movement():
    rows = [(f"a f {lemma}", f"{form} + a f", tag) for lemma, form, tag in verbs()[::5]] + verbs()[1::5]
    assert build(rows).inflect("a f l ɔ m", PAST) == "l ɔ m d + a f"


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(["t", "s", "ts", "a", "ɪ", "aɪ", "ɡ", "g", "ˈ", "i̯"]), min_size=1)))
def test_training_words_keep_their_segmentation(extra):
    words = [" ".join(word[:20]) for word in extra[:8]]
    alphabet = Alphabet.from_pairs([*PAIRS[::9], *zip(words, words)])
    assert [alphabet.encode_word(word) for word in words] == alphabet.encode_words(words)
    assert [alphabet.decode_word(alphabet.encode_word(word)) for word in words] == words
