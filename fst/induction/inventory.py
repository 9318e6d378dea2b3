"""What a whole language contributes to each tag's candidates: frames, stem changes and accents."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence, Set
from functools import lru_cache
from heapq import nlargest
from math import sqrt

from morphlattice.fst.alphabet.symbols import Alphabet
from morphlattice.fst.induction.contexts import hash_value
from morphlattice.fst.induction.observations import (
    FIRST_WORD,
    GEMINATE,
    MOVED,
    WHOLE_WORD,
    Kind,
    Observation,
    list_choices,
)
from morphlattice.fst.induction.rules import Change

_MAX_SHARED_CHANGES, _MAX_BORROWED_SITES, _MIN_HEAD_LENGTH = 150, 10, 4
# How far each of `_describe_site`'s environments recommends a change that was seen in it.
_ENVIRONMENT_WEIGHTS, _MIN_RECOMMENDATION = (1, 1, 1, 0.05), 0.1


class Inventory:
    def __init__(
        self, alphabet: Alphabet, observations: Sequence[Observation], is_lemma: Callable[[str], object]
    ) -> None:
        self._is_lemma, self.hash_head = is_lemma, lru_cache(maxsize=100_000)(self._hash_head)
        self.vowels, self._space = alphabet.vowels, alphabet.space
        self._frames = {observation.frame for observation in observations}
        self._words_by_source: dict[str, set[str]] = defaultdict(set)
        for observation in observations:
            self._words_by_source[observation.source].add(observation.word)
        stem_choices = list_choices(observations, Kind.STEM)
        counts = Counter(change for *_, change in stem_choices)
        self.stem_changes: list[Change] = [change for change, _ in counts.most_common(_MAX_SHARED_CHANGES)]
        """The stem changes that any tag may borrow."""
        borrowable = set(self.stem_changes)
        self._deleted = list(dict.fromkeys(old for old, _ in self.stem_changes))
        self._stem_choices = stem_choices
        self._changes_by_environment: dict[Hashable, Counter] = defaultdict(Counter)
        for word, start, end, change in stem_choices:
            for environment in (
                self._describe_site(word, start, end, change[0]) if change in borrowable else ()
            ):
                self._changes_by_environment[environment][change] += 1
        self.find_borrowed_changes = lru_cache(maxsize=10_000)(self._find_borrowed_changes)
        self.marks = frozenset(
            alphabet.encode_word(mark)[:1] for mark in alphabet.split_marks if mark in alphabet.symbols
        )
        """The accents that are symbols of their own."""
        self._mark_uses = {
            use
            for kind in ((Kind.SUFFIX, Kind.STEM) if self.marks else ())
            for word, start, _, change in list_choices(observations, kind)
            for use in self._list_mark_uses(word, start, change)
        }

    def list_frames(self, word: str, observed: Set[Change]) -> list[Change]:
        """Return the frames that `word` may take, given a rule set's `observed` frames.

        A particle is one that moves in any tag, or any string before a known word.
        """
        frames = [WHOLE_WORD]
        if self._space and self._space in word[1:] and FIRST_WORD in observed:
            frames.append(FIRST_WORD)
        for end in range(2, len(word) - 1) if any(kind == MOVED for _, kind in observed) else ():
            if (
                (word[:end], MOVED) in self._frames
                or (word[:end], MOVED) in observed
                or self.is_before_head(word, end)
            ):
                frames.append((word[:end], MOVED))
        return frames

    def is_before_head(self, word: str, offset: int) -> bool:
        """Return whether the rest of `word` from `offset` inflects in another word."""
        others = self._words_by_source.get(word[offset:], ())
        return (
            offset > 0 and len(word) - offset >= _MIN_HEAD_LENGTH and any(other != word for other in others)
        )

    def _hash_head(self, word: str) -> int:
        """Return a hash of the longest other lemma that `word` ends with, or else of `word`."""
        endings = (word[start:] for start in range(2, len(word) - _MIN_HEAD_LENGTH + 1))
        return hash_value(next(filter(self._is_lemma, endings), word))

    def allows_marks(self, word: str, start: int, change: Change) -> bool:
        """Return whether `change` adds or removes accents only on letters where training does so."""
        return self._mark_uses.issuperset(self._list_mark_uses(word, start, change))

    def _list_mark_uses(self, word: str, start: int, change: Sequence) -> list[Hashable]:
        bearer = word[start - 1 : start]
        bearer = "vowel" if bearer in self.vowels or bearer in self.marks else bearer
        return [(bearer, side, text[0]) for side, text in enumerate(change) if text[:1] in self.marks]

    def _describe_site(self, word: str, start: int, end: int, old: Hashable) -> tuple[Hashable, ...]:
        vowels, rest = self.vowels, word[end:]
        shape = word[start - 1] in vowels, rest[0] in vowels, sum(map(vowels.__contains__, rest))
        left = word[max(start - 2, 0) : start]
        return (old, left[-1], rest[0]), (old, rest[:2], len(rest)), (old, left), (old, shape)

    def _find_borrowed_changes(self, word: str) -> list[tuple[int, int, Change]]:
        """Return the (start, end, change) in `word` whose environments other words show most often."""
        scores: dict[tuple[int, int, Change], float] = defaultdict(float)
        for old in self._deleted:
            for start, end in find_stem_sites(word, old):
                for environment, weight in zip(
                    self._describe_site(word, start, end, old), _ENVIRONMENT_WEIGHTS
                ):
                    for change, count in self._changes_by_environment.get(environment, {}).items():
                        scores[start, end, change] += weight * sqrt(
                            count - ((word, start, end, change) in self._stem_choices)
                        )
        return [
            site
            for site in nlargest(_MAX_BORROWED_SITES, scores, key=scores.__getitem__)
            if scores[site] > _MIN_RECOMMENDATION
        ]


def find_stem_sites(word: str, old: str) -> list[tuple[int, int]]:
    """Return the spans of `word` that match `old`, with a symbol on each side."""
    if old == GEMINATE:
        return [(start, start + 1) for start in range(1, len(word) - 1) if word[start] == word[start - 1]]
    spans, start = [], word.find(old, 1, -1)
    while start > 0:
        spans.append((start, start + len(old)))
        start = word.find(old, start + 1, -1)
    return spans
