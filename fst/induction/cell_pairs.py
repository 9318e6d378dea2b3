"""Pairs of paradigm cells: the evidence for how the forms of one tag follow from those of another.

Where few lemmas have both cells, other pairs of tags that differ in the same features (SG to PL, in any case)
add their lemmas, so the target tag need not occur in training.
"""

from collections import Counter
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Postfix, Prefix

from morphlattice.fst.induction.lexicon import Lexicon

_MIN_DIRECT_PAIRS, _MAX_TAG_PAIRS = 10, 40
SAMPLE_SIZE = 40


class CellPair(NamedTuple):
    lemma: str
    source_index: int
    target_index: int


class PairStatistics(NamedTuple):
    """A summary of up to `SAMPLE_SIZE` pairs."""

    direct_count: int
    """How many pairs have the two tags themselves."""
    pair_count: int
    agreement: float
    """The smoothed probability that two pairs differ in the same way."""


class CellPairs:
    """Finds the pairs from a source tag index to a target tag key."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._rarity = np.array([0.9 / len(entries) for entries in lexicon.by_tag])
        self.get_distances = lru_cache(maxsize=500)(lexicon.tags.compute_distances)
        self.get_statistics = lru_cache(maxsize=200_000)(self._compute_statistics)
        self._match_tags = lru_cache(maxsize=2_000)(lexicon.tags.find_pairs)

    def find_nearest_tags(self, key: str, count: int) -> list[int]:
        """Return the `count` other tags nearest to `key`, the more frequent first among equals."""
        order = np.argsort(self.get_distances(key) + self._rarity, kind="stable")[: count + 1].tolist()
        return [index for index in order if self._lexicon.tags.keys[index] != key][:count]

    def find_pairs(self, source_index: int, key: str, limit: int) -> tuple[int, list[CellPair]]:
        """Return the number of direct pairs, at most `limit`, and those pairs with any borrowed ones."""
        tags = self._lexicon.tags
        pairs = self._list_shared(source_index, tags.index[key], limit) if key in tags.index else []
        direct_count = len(pairs)
        if direct_count < _MIN_DIRECT_PAIRS:
            firsts, seconds = self._match_tags(
                tags.hash_features(key) - int(tags.feature_hashes[source_index])
            )
            order = np.argsort(self.get_distances(key)[seconds], kind="stable")[:_MAX_TAG_PAIRS]
            for first, second in zip(firsts[order].tolist(), seconds[order].tolist()):
                if first not in (source_index, second) and len(pairs) < SAMPLE_SIZE:
                    pairs += self._list_shared(first, second, SAMPLE_SIZE)
        return direct_count, pairs

    def get_forms(self, pairs: list[CellPair]) -> list[tuple[str, str]]:
        """Return the source and target form of each pair."""
        columns = self._lexicon.forms_by_tag
        return [(columns[source][lemma], columns[target][lemma]) for lemma, source, target in pairs]

    def _list_shared(self, source_index: int, target_index: int, limit: int) -> list[CellPair]:
        smaller, larger = self._lexicon.forms_by_tag[target_index], self._lexicon.forms_by_tag[source_index]
        if len(smaller) > len(larger):
            smaller, larger = larger, smaller
        lemmas = islice(filter(larger.__contains__, smaller), limit)
        return [CellPair(lemma, source_index, target_index) for lemma in lemmas]

    def _compute_statistics(self, source_index: int, key: str) -> PairStatistics:
        direct_count, pairs = self.find_pairs(source_index, key, SAMPLE_SIZE)
        return PairStatistics(direct_count, len(pairs), measure_agreement(self.get_forms(pairs)))


def measure_agreement(pairs: list[tuple[str, str]]) -> float:
    """Return the smoothed probability that two (source, target) pairs differ in the same way."""
    agreeing_count = sum(count * (count - 1) for count in Counter(map(get_difference, pairs)).values())
    return (agreeing_count + 0.5) / (len(pairs) * (len(pairs) - 1) + 4)


def get_difference(pair: tuple[str, str]) -> tuple[str, str]:
    """Return what is left of a (source, target) pair without their common start and end."""
    source, target = pair
    start = Prefix.similarity(source, target)
    source, target = source[start:], target[start:]
    end = Postfix.similarity(source, target)
    return source[: len(source) - end], target[: len(target) - end]
