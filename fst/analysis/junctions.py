"""Sound rules at the end of a stem, pooled over the tags of a word class and applied in reverse.

A tag whose rows show no *p → b* still yields *kitap* for *kitabımız*, if other tags show it before a vowel.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from math import log

from morphlattice.fst.induction.lexicon import Entry

_MIN_LEMMA_COUNT = 2


class Junctions:
    """How the last consonant of a lemma surfaces before a suffix's vowel, and before its consonant."""

    def __init__(self, entries: Iterable[Entry], vowels: frozenset[str]) -> None:
        self._vowels = vowels
        lemmas: dict[tuple[str, str, bool], set[str]] = defaultdict(set)
        for lemma, form, _, _ in entries:
            if junction := self._get_junction(lemma, form):
                lemmas[junction].add(lemma)
        totals: Counter[tuple[str, bool]] = Counter()
        for (old, _, is_before_vowel), members in lemmas.items():
            totals[old, is_before_vowel] += len(members)
        self._attested_changes = {junction[:2] for junction in lemmas}
        self._sources: dict[tuple[str, bool], list[tuple[str, float]]] = defaultdict(list)
        for (old, new, is_before_vowel), members in sorted(lemmas.items()):
            if old != new and len(members) >= _MIN_LEMMA_COUNT:
                self._sources[new, is_before_vowel].append(
                    (old, log(totals[old, is_before_vowel] / len(members)))
                )

    def _get_junction(self, lemma: str, form: str) -> tuple[str, str, bool] | None:
        """Return the lemma's last consonant, the consonant for it in `form`, and whether a vowel follows."""
        if len(form) <= len(lemma) or not form.startswith(lemma[:-1]):
            return None
        old, new = lemma[-1], form[len(lemma) - 1]
        return (
            None
            if old in self._vowels or new in self._vowels
            else (old, new, form[len(lemma)] in self._vowels)
        )

    def has_unattested_change(self, lemma: str, form: str) -> bool:
        """Return whether `form` replaces the last consonant of `lemma` as no training row does."""
        junction = self._get_junction(lemma, form)
        return (
            junction is not None and junction[0] != junction[1] and junction[:2] not in self._attested_changes
        )

    def generate_lemmas(self, stem: str, form: str) -> Iterator[tuple[str, float]]:
        """Yield each lemma that a sound rule changes to `stem`, a prefix of `form`, with the rule's cost."""
        if (junction := self._get_junction(stem, form)) and junction[0] == junction[1]:
            yield from ((stem[:-1] + old, cost) for old, cost in self._sources.get(junction[1:], ()))
