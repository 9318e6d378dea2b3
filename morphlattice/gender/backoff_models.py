"""Estimates that back off from a word to its ending, since most words of a sentence are new."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from functools import lru_cache
from math import log

from morphlattice.fst.smoothing import interpolate

Word = tuple[str, bool]
"""A key, and whether it has a capital."""

_MIN_COMMON_COUNT = 5
_WORD_COUNT_WEIGHT = 4  # A word seen once outweighs what its ending suggests.
_PRIOR_COUNT = 1.5


class LabelModel:
    """P(label | word), with Witten-Bell back-off from the word's token counts to its endings' type counts."""

    def __init__(
        self,
        labels: Iterable[Hashable],
        counts: Iterable[tuple[Word, Hashable, float]],
    ) -> None:
        self._labels = list(labels)
        self._counts: dict[Hashable, dict[Hashable, float]] = defaultdict(lambda: defaultdict(float))
        for word, label, count in counts:
            for ending in self._list_endings(word):
                self._counts[ending][label] += min(count, 1)
            self._counts[word[0]][label] += count * _WORD_COUNT_WEIGHT

    @staticmethod
    def _list_endings(word: Word) -> list[Hashable]:
        """Return the back-off contexts of `word`, from the shortest to the longest."""
        key, capital = word
        return [(), (key[-1:],), (key[-2:],), *((key[-n:], capital) for n in range(2, min(len(key), 6)))]

    def estimate_probabilities(self, word: Word) -> dict[Hashable, float]:
        """Return the probability of each label for `word`."""
        probabilities = dict.fromkeys(self._labels, 1 / len(self._labels))
        for context in (*self._list_endings(word), word[0]):
            if counts := self._counts.get(context):
                total = sum(counts.values())
                probabilities = {
                    label: interpolate(counts.get(label, 0), total, len(counts), p)
                    for label, p in probabilities.items()
                }
        return probabilities


class BigramModel:
    """Bigrams of words, backing off to classes: a common short word, or else a gender, case and ending."""

    def __init__(self, counts: Mapping[tuple[str, bool, str, bool], int], genders: LabelModel) -> None:
        self._genders, self._classes = genders, lru_cache(maxsize=100_000)(self._list_classes)
        self.words: Counter[str] = Counter()
        for (key, *_), count in counts.items():
            self.words[key] += count
        self._total = self.words.total()
        self.frequent_words = {
            key for key, n in self.words.items() if n > max(2 * _MIN_COMMON_COUNT, self._total / 1000)
        }
        self._pairs: Counter[tuple[Hashable, Hashable]] = Counter()
        for (a, a_capital, b, b_capital), count in counts.items():
            for pair in zip(self._classes((a, a_capital)), self._classes((b, b_capital))):
                self._pairs[pair] += count
        self._class_counts: Counter[Hashable] = Counter()
        for (first, _), count in self._pairs.items():
            self._class_counts[first] += count

    def _list_classes(self, word: Word) -> list[Hashable]:
        """Return the classes of `word`, from the coarsest to the finest."""
        key, capital = word
        if len(key) < 6 and self.words[key] >= _MIN_COMMON_COUNT:
            return [(n, key) for n in range(4)]
        probabilities = self._genders.estimate_probabilities(word)
        gender = max(probabilities, key=probabilities.__getitem__)
        return [*((n, key[-n:] if n else "", capital, gender) for n in range(3)), (3, key)]

    def compute_cost(self, previous: Word, word: Word) -> float:
        """Return −log(P(word | previous) / P(word)). The ratio does not penalise an unseen word."""
        ratio = 1.0
        for a, b in zip(self._classes(previous), self._classes(word)):
            if self._class_counts[a] and self._class_counts[b]:
                expected = self._class_counts[a] * self._class_counts[b] / self._total
                ratio = (self._pairs[a, b] + _PRIOR_COUNT) / (expected + _PRIOR_COUNT / ratio)
        return -log(ratio)
