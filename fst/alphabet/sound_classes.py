"""Natural classes of symbols, as tiers: each tier maps every label to the class that a context sees.

A segment of a transcription is classified by its phonological features, and a letter by the sound that its
Unicode name spells. Symbols with neither are clustered by their distribution.
"""

import unicodedata
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from morphlattice.fst.alphabet.symbols import (
    BOUNDARY,
    FIRST_OOV_LABEL,
    FIRST_OOV_VOWEL_LABEL,
    FIRST_SYMBOL_LABEL,
    Alphabet,
)


class Sound(NamedTuple):
    """The class of one symbol on each tier. A vowel's `place` is its backness and its `voice` its height."""

    symbol: Hashable
    cv: Hashable
    skeleton: Hashable
    """The symbol itself, unless it is a consonant."""
    manner: Hashable
    place: Hashable
    voice: Hashable
    back: Hashable = None
    round: Hashable = None
    height: Hashable = None


TIERS = Sound._fields
VOWEL_CLASS = 2
"""The value of vowels on the tier `cv`."""

_MANNERS = {
    "stop": "pbtdkgqʔ",
    "sibilant": "szcxʃʒßšžçş",
    "fricative": "fvθðþhɣχħʕ",
    "nasal": "mnŋɲ",
    "liquid": "lrł",
    "glide": "jw",
}
_PLACES = {
    "labial": "pbfvmw",
    "alveolar": "tdθðþnlrłszß",
    "palatal": "cjʃʒɲšžçş",
    "dorsal": "kgqxɣχŋ",
    "glottal": "hʔħʕ",
}
_VOICELESS = "ptkqʔscxʃßšçşfθþhχħ"
_FRONT, _ROUND, _HIGH, _LOW = "eiyæøœɛɪʏäöü", "ouyøœɔʊʏɒʉöü", "iuyɪʊʏɨʉɯıü", "aæɑɒɐä"
_DISTINCT_ACCENTED = "äöüšžçş"
_DIGRAPHS = {
    "sh": "ʃ",
    "ch": "ʃ",
    "zh": "ʒ",
    "ts": "s",
    "dz": "z",
    "kh": "χ",
    "gh": "ɣ",
    "ng": "ŋ",
    "ny": "ɲ",
}
_MAX_CLUSTERED_SYMBOLS, _MAX_CLUSTERED_WORDS = 60, 5000


def build_tiers(alphabet: Alphabet, words: Sequence[str]) -> np.ndarray:
    """Return an array of class numbers with a row per tier and a column per label.

    `words` are label strings, from which the distribution of unclassified symbols is taken.
    """
    sounds: dict[int, Sound] = {ord(BOUNDARY): Sound(*["boundary"] * len(TIERS))}
    for label in range(FIRST_OOV_LABEL, FIRST_SYMBOL_LABEL):
        is_vowel = label >= FIRST_OOV_VOWEL_LABEL
        sounds[label] = (
            Sound(label, "V", label, "V", label, label)
            if is_vowel
            else Sound(label, "C", "C", label, label, label)
        )
    classify = _classify_segment if alphabet.segmenter else _classify_letter
    unclassified = []
    for label, symbol in enumerate(alphabet.symbols, FIRST_SYMBOL_LABEL):
        is_vowel = chr(label) in alphabet.vowels
        shape = "V" if is_vowel else "C" if symbol[0].isalpha() else label
        sound = Sound(label, shape, label if is_vowel else shape, *[label] * 6)
        classes = classify(symbol, is_vowel) if shape != label else {}
        sounds[label] = sound._replace(**classes)
        unclassified += [label] * (shape != label and not classes)
    for label, (coarse, fine) in _cluster_symbols(unclassified[:_MAX_CLUSTERED_SYMBOLS], words).items():
        sounds[label] = sounds[label]._replace(
            manner=fine, place=coarse, voice=coarse, back=coarse, round=fine
        )
    numbers: dict[Hashable, int] = {None: 0, "boundary": 1, "V": VOWEL_CLASS}
    tiers = np.zeros((len(TIERS), alphabet.label_count), np.uint64)
    for label, sound in sounds.items():
        tiers[:, label] = [numbers.setdefault(value, len(numbers)) for value in sound]
    return tiers


def _describe_vowel(is_front: bool, is_round: bool, is_high: bool, is_low: bool) -> dict[str, Hashable]:
    back, height = "front" if is_front else "back", "high" if is_high else "low" if is_low else "mid"
    classes = {"back": back, "round": "round" if is_round else "unround", "height": height}
    return {"manner": "V", "place": back, "voice": "high" if is_high else "nonhigh", **classes}


def _classify_segment(segment: str, is_vowel: bool) -> dict[str, Hashable]:
    from morphlattice.fst.alphabet.natural_classes import get_segment_features

    features = get_segment_features(segment)
    if len(features) < 2:
        return {}
    if is_vowel:
        return _describe_vowel(*(name in features for name in ("+front", "+round", "+hi", "+lo")))
    is_sibilant = {"+strid", "+cor"} <= features
    return {
        "manner": "sibilant" if is_sibilant else features & {"+son", "+cont", "+nas", "+cons"},
        "place": features & {"+lab", "+cor", "+ant", "+dorsal"},
        "voice": "voiced" if "+voi" in features else "voiceless",
    }


def _classify_letter(letter: str, is_vowel: bool) -> dict[str, Hashable]:
    if not (sound := _guess_sound(letter, is_vowel)):
        return {}
    if is_vowel:
        return _describe_vowel(*(sound in members for members in (_FRONT, _ROUND, _HIGH, _LOW)))
    return {
        "manner": _find_class(sound, _MANNERS),
        "place": _find_class(sound, _PLACES),
        "voice": "voiceless" if sound in _VOICELESS else "voiced",
    }


def _find_class(sound: str, classes: Mapping[str, str]) -> str:
    return next((name for name, members in classes.items() if sound in members), sound)


def _guess_sound(symbol: str, is_vowel: bool) -> str:
    """Return a Latin or IPA letter for `symbol` from its Unicode name (SHA gives ʃ), or ""."""
    letter = (symbol.lstrip("‹") or symbol)[0].lower()[0]
    name = unicodedata.name(letter, "")
    if name.startswith("LATIN"):
        return letter if letter in _DISTINCT_ACCENTED else unicodedata.normalize("NFD", letter)[0]
    spelling = name.partition(" WITH ")[0].lower().replace("-", " ").rpartition(" ")[2]
    if not spelling.isalpha() or "IDEOGRAPH" in name:
        return ""
    if is_vowel:
        return next((vowel for vowel in spelling if vowel in "aeiou"), "")
    onset = spelling.lstrip("aeiou").replace("y", "j", spelling.startswith("y")) or "j"
    return _DIGRAPHS.get(onset[:2], onset[0])


def _cluster_symbols(labels: Sequence[int], words: Sequence[str]) -> dict[int, tuple[Hashable, Hashable]]:
    """Return a coarse and a fine cluster for each label, by Ward's method on its neighbouring symbols."""
    if len(labels) < 8:
        return {}
    from scipy.cluster.hierarchy import fcluster, linkage

    text = BOUNDARY.join(["", *words[:_MAX_CLUSTERED_WORDS], ""])
    symbols = np.frombuffer(text.encode("utf-32-le"), np.int32)
    neighbours = np.minimum(symbols, FIRST_SYMBOL_LABEL + _MAX_CLUSTERED_SYMBOLS)
    profiles = []
    for label in labels:
        positions = np.flatnonzero(symbols == label)
        counts = [
            np.bincount(neighbours[positions + step], minlength=neighbours.max() + 1) for step in (-1, 1)
        ]
        profiles.append(np.sqrt(np.concatenate(counts) / max(len(positions), 1)))
    tree = linkage(profiles, "ward")
    coarse, fine = (fcluster(tree, count, "maxclust").tolist() for count in (3, 7))
    return {label: (("coarse", a), ("fine", b)) for label, a, b in zip(labels, coarse, fine)}
