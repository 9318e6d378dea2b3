"""Allomorphs that a tag has not shown: its suffixes, respelled by the alternations of all the tags.

Two suffixes of one tag that differ only in their vowels and first consonant (*-dan*, *-ten*) are allomorphs.
Such pairs show which vowel replaces which after a given vowel, and which initial consonants alternate.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import product

from morphlattice.fst.induction.observations import Observation
from morphlattice.fst.induction.reduplication import COPIES
from morphlattice.fst.induction.rules import Change

_MAX_SUFFIXES_PER_TAG, _MIN_PAIR_COUNT, _MIN_ONSET_FRACTION = 12, 2, 0.1


def get_suffix_shape(text: str, vowels: frozenset[str]) -> str:
    """Return `text` without the identity of its vowels and of its first symbol."""
    return "".join("V" if symbol in vowels else symbol if index else "C" for index, symbol in enumerate(text))


def find_last_vowel(text: str, vowels: frozenset[str]) -> str:
    """Return the last vowel of `text`, or "" if it has none."""
    return next(filter(vowels.__contains__, reversed(text)), "")


class Respeller:
    def __init__(self, observations_by_tag: Iterable[Sequence[Observation]], vowels: frozenset[str]) -> None:
        self._vowels = vowels
        replacements: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        onsets: dict[str, Counter[str]] = defaultdict(Counter)
        for observations in observations_by_tag:
            uses = Counter(
                (o.rule.suffix, find_last_vowel(o.source.removesuffix(o.rule.suffix[0]), vowels))
                for o in observations
            )
            by_shape = defaultdict(list)
            for (suffix, last_vowel), _ in uses.most_common(_MAX_SUFFIXES_PER_TAG):
                by_shape[tuple(get_suffix_shape(side, vowels) for side in suffix)].append(
                    (suffix, last_vowel)
                )
            for group in by_shape.values():
                for (source, source_vowel), (target, last_vowel) in product(group, group):
                    if source_vowel != last_vowel or source != target:
                        self._count_pair(source, target, last_vowel, replacements, onsets)
        best = {key: counts.most_common(1)[0] for key, counts in replacements.items()}
        self._replacements = {
            key: vowel for key, (vowel, count) in best.items() if vowel != key[0] and count >= _MIN_PAIR_COUNT
        }
        self._onsets = {
            onset: [
                other
                for other, count in counts.most_common(3)
                if other != onset and count >= max(_MIN_PAIR_COUNT, _MIN_ONSET_FRACTION * counts.total())
            ]
            for onset, counts in onsets.items()
        }
        self._triggers = sorted({previous for _, previous in self._replacements})

    def _count_pair(
        self,
        source: Change,
        target: Change,
        last_vowel: str,
        replacements: dict[tuple[str, str], Counter[str]],
        onsets: dict[str, Counter[str]],
    ) -> None:
        """Count how the symbols of `source` are spelled in `target`, whose stem has `last_vowel`."""
        for source_side, target_side in zip(source, target):
            previous = last_vowel
            for symbol, replacement in zip(source_side, target_side):
                if symbol in self._vowels:
                    replacements[symbol, previous][replacement] += 1
                    previous = replacement
        if source[1] and source[1][0] not in self._vowels and target[1][0] not in COPIES:
            onsets[source[1][0]][target[1][0]] += 1

    def respell_suffixes(self, suffixes: Sequence[Change]) -> dict[tuple[str, str], list[Change]]:
        """Return the allomorphs that `suffixes` lack, by their deleted ending and the stem's last vowel."""
        allomorphs: dict[tuple[str, str], dict[Change, None]] = defaultdict(dict)
        for (old, new), last_vowel in product(suffixes, self._triggers):
            old, new = self._respell_vowels(old, last_vowel), self._respell_vowels(new, last_vowel)
            for text in (new, *(onset + new[1:] for onset in self._onsets.get(new[:1], ()))):
                if (old, text) not in suffixes:
                    allomorphs[old, last_vowel][old, text] = None
        return {key: list(changes) for key, changes in allomorphs.items()}

    def _respell_vowels(self, text: str, previous: str) -> str:
        symbols = list(text)
        for index, symbol in enumerate(text):
            if symbol in self._vowels:
                previous = symbols[index] = self._replacements.get((symbol, previous), symbol)
        return "".join(symbols)
