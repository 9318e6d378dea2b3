"""Changes of the stem: sound rules where the next sound conditions them, and exponents otherwise."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from os.path import commonprefix
from typing import NamedTuple

from morphlattice.fst.morphs.gloss_features import Features
from morphlattice.fst.morphs.stems import Word

_MIN_LEMMA_COUNT, _MIN_SHARED_FRACTION, _MIN_CONDITIONED_FRACTION = 2, 0.9, 0.75


class StemChange(NamedTuple):
    """The substring `old` becomes `new`. A final change with both empty doubles the last symbol."""

    old: str
    new: str
    is_final: bool


DOUBLING = StemChange("", "", True)


class Sandhi(NamedTuple):
    """The conditions of a final stem change that is a sound rule."""

    triggers: frozenset[str]
    """The symbols that followed it."""
    is_before_vowel: bool
    hit_count: int
    scope_count: int
    """The number of rows whose stem ends in the change's `old`, before one of `triggers`."""


def find_stem_change(word: Word, bound_symbols: frozenset[str]) -> StemChange | None:
    """Return the shortest change from the stem of `word` to its surface, or None if they are equal."""
    stem, surface = word.stem, word.surface_stem
    if stem == surface:
        return None
    if surface == stem + stem[-1]:
        return DOUBLING
    start = len(commonprefix([stem, surface]))
    tail_length = len(commonprefix([stem[start:][::-1], surface[start:][::-1]]))
    while start and not bound_symbols.isdisjoint(stem[start : start + 1] + surface[start : start + 1]):
        start -= 1
    old, new = (text[start : len(text) - tail_length] for text in (stem, surface))
    return StemChange(old, new, not tail_length)


def classify_stem_changes(
    words: Sequence[Word], vowels: frozenset[str], bound_symbols: frozenset[str]
) -> tuple[dict[StemChange, Sandhi], dict[StemChange, Features]]:
    """Return the changes that several lemmas have: the sound rules, and the exponents with their features."""
    words_by_change: dict[StemChange, list[Word]] = defaultdict(list)
    for word in words:
        if change := find_stem_change(word, bound_symbols):
            words_by_change[change].append(word)
    junction_counts = Counter((word.stem[-1], word.next_symbol) for word in words)
    sandhi, exponents = {}, {}
    for change, group in sorted(words_by_change.items()):
        if len({word.stem for word in group}) < _MIN_LEMMA_COUNT:
            continue
        min_count = _MIN_SHARED_FRACTION * len(group)
        feature_counts = Counter(feature for word in group for feature in set(word.features))
        shared_features = tuple(sorted(f for f, count in feature_counts.items() if count >= min_count))
        followers = [word.next_symbol for word in group if word.next_symbol]
        is_before_vowel = 2 * sum(symbol in vowels for symbol in followers) > len(followers)
        hits = [symbol for symbol in followers if (symbol in vowels) == is_before_vowel]
        if change.is_final and len(change.old) <= 1 and len(hits) >= _MIN_CONDITIONED_FRACTION * len(group):
            scope_count = sum(
                count
                for (last, symbol), count in junction_counts.items()
                if last.endswith(change.old) and symbol in hits
            )
            sandhi[change] = Sandhi(frozenset(hits), is_before_vowel, len(hits), scope_count)
        elif shared_features:
            exponents[change] = shared_features
    return sandhi, exponents
