"""Column completion: a tag borrows observations from the lemmas that have only neighbouring cells.

If the inessive regularly differs from the elative by *-ssa* for *-sta*, each elative also shows an inessive.
So stem changes and allomorphs that were seen under one tag become candidates, with evidence, elsewhere.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz.distance import Postfix, Prefix

from morphlattice.fst.induction.cell_pairs import SAMPLE_SIZE, CellPairs
from morphlattice.fst.induction.observations import Observation
from morphlattice.fst.induction.rules import Rule

TARGET_COLUMN_SIZE = 250
_DONOR_COUNT, _EDITS_PER_DONOR = 20, 8
_MAX_TAG_PAIRS = 8000  # Bounds the work for a language with thousands of tags.
_MIN_RELIABILITY, _BORROWED_WEIGHT = 0.7, 0.6

Column = Mapping[str, Observation]
"""One tag's observation of each lemma."""


class AffixEdit(NamedTuple):
    """A replacement at both edges of a form."""

    old_start: str
    new_start: str
    old_end: str
    new_end: str


class ColumnCompleter:
    def __init__(
        self, pairs: CellPairs, get_column: Callable[[int], Column], vowels: frozenset[str], tag_count: int
    ) -> None:
        self._donor_count = min(_DONOR_COUNT, max(_MAX_TAG_PAIRS // max(tag_count, 1), 2))
        self._pairs, self._get_column, self._vowels = pairs, get_column, vowels
        self._list_contexts = lru_cache(maxsize=100_000)(self._compute_contexts)
        self._get_forms = lru_cache(maxsize=2_000)(self._spell_column)

    def borrow_observations(self, key: str, column: Column) -> list[Observation]:
        """Return weighted observations for lemmas that `column`, the column of tag `key`, lacks."""
        if (missing_count := TARGET_COLUMN_SIZE - len(column)) <= 0:
            return []
        best: dict[str, tuple[float, Observation, AffixEdit]] = {}
        for donor_index in self._pairs.find_nearest_tags(key, self._donor_count):
            edits, predict = self._learn_edits(donor_index, key)
            forms = self._get_forms(donor_index) if edits else {}
            for lemma, form in forms.items():
                threshold = best[lemma][0] if lemma in best else _MIN_RELIABILITY
                if threshold < 0.9 and lemma not in column:
                    for edit in edits:
                        if _is_applicable(edit, form) and (reliability := predict(edit, form)) > threshold:
                            threshold = reliability
                            best[lemma] = reliability, self._get_column(donor_index)[lemma], edit
        return [
            observation._replace(rule=rule, weight=_BORROWED_WEIGHT * reliability)
            for reliability, observation, edit in sorted(best.values(), key=lambda item: -item[0])[
                :missing_count
            ]
            if (rule := _apply_edit(edit, observation))
        ]

    def _spell_column(self, tag_index: int) -> dict[str, str]:
        """Return the forms of a sample of one column."""
        observations = list(self._get_column(tag_index).items())[: 2 * TARGET_COLUMN_SIZE]
        return {lemma: _spell_affixes(observation) for lemma, observation in observations}

    def _learn_edits(
        self, donor_index: int, key: str
    ) -> tuple[list[AffixEdit], Callable[[AffixEdit, str], float]]:
        """Return the recurring edits from a donor tag, and a function for an edit's reliability on a form."""
        direct_count, pairs = self._pairs.find_pairs(donor_index, key, SAMPLE_SIZE)
        instances = []
        for lemma, source_index, target_index in pairs:
            source, target = self._get_column(source_index)[lemma], self._get_column(target_index)[lemma]
            edit = _find_edit(source.rule, target.rule) if source.frame == target.frame else None
            instances.append((_spell_affixes(source), edit))
        counts = Counter(edit for _, edit in instances if edit).most_common(_EDITS_PER_DONOR)
        edits = [edit for edit, count in counts if count > 1]
        hits: dict[AffixEdit, Counter[str]] = {edit: Counter() for edit in edits}
        scopes: dict[AffixEdit, Counter[str]] = {edit: Counter() for edit in edits}
        for edit in edits:
            applicable = [(form, shown) for form, shown in instances if _is_applicable(edit, form)]
            contexts = [self._list_contexts(form, len(edit.old_end)) for form, _ in applicable]
            scopes[edit].update([context for chain in contexts for context in chain])
            hits[edit].update(
                [c for chain, (_, shown) in zip(contexts, applicable) if shown == edit for c in chain]
            )
        discount = 1.0 if direct_count >= 3 else 0.9

        def predict_reliability(edit: AffixEdit, form: str) -> float:
            hit_count, scope = hits[edit].get, scopes[edit].get
            prior = hit_count("", 0) / (scope("", 0) + 1.5)
            chain = self._list_contexts(form, len(edit.old_end))[1:]
            estimates = [(hit_count(context, 0) + prior) / (scope(context, 0) + 1) for context in chain]
            return discount * (max(estimates) + min(estimates)) / 2

        return edits, predict_reliability

    def _compute_contexts(self, form: str, end_length: int) -> tuple[str, ...]:
        """Return the contexts before the last `end_length` symbols: none, symbols, and the last vowel."""
        stem = form[: len(form) - end_length]
        vowel = next((symbol for symbol in reversed(stem) if symbol in self._vowels), "")
        return "", "1" + stem[-1:], "2" + stem[-2:], "3" + vowel, "45"[stem[-1:] == vowel] + vowel


def _spell_affixes(observation: Observation) -> str:
    """Return the observation's form without its stem changes."""
    source, (prefix, _, suffix) = observation.source, observation.rule
    return prefix[1] + source[len(prefix[0]) : len(source) - len(suffix[0])] + suffix[1]


def _is_applicable(edit: AffixEdit, form: str) -> bool:
    return form.endswith(edit.old_end) and form.startswith(edit.old_start)


@lru_cache(maxsize=100_000)
def _find_edit(source: Rule, target: Rule) -> AffixEdit | None:
    """Return the edit between the forms that two rules give one lemma, or None if their stems differ."""
    if source.changes != target.changes:
        return None
    head, tail = (
        max(source.prefix[0], target.prefix[0], key=len),
        max(source.suffix[0], target.suffix[0], key=len),
    )
    old_start, new_start = (rule.prefix[1] + head[len(rule.prefix[0]) :] for rule in (source, target))
    old_end, new_end = (tail[: len(tail) - len(rule.suffix[0])] + rule.suffix[1] for rule in (source, target))
    cut, start = -Postfix.similarity(old_start, new_start) or None, Prefix.similarity(old_end, new_end)
    return AffixEdit(old_start[:cut], new_start[:cut], old_end[start:], new_end[start:])


def _apply_edit(edit: AffixEdit, observation: Observation) -> Rule | None:
    """Return the rule for the edited form, or None if the edit reaches a stem change."""
    source, (prefix, changes, suffix), sites = observation.source, observation.rule, observation.sites
    stem_start, stem_end = len(prefix[0]), len(source) - len(suffix[0])
    start = stem_start + max(len(edit.old_start) - len(prefix[1]), 0)
    end = stem_end - max(len(edit.old_end) - len(suffix[1]), 0)
    if start >= end or changes and not (start < sites[0] and sites[-1] + len(changes[-1][0]) < end):
        return None
    new_prefix = edit.new_start + (prefix[1] + source[stem_start:start]).removeprefix(edit.old_start)
    new_suffix = (source[end:stem_end] + suffix[1]).removesuffix(edit.old_end) + edit.new_end
    cut, kept = (
        -Postfix.similarity(source[:start], new_prefix) or None,
        Prefix.similarity(source[end:], new_suffix),
    )
    return Rule((source[:start][:cut], new_prefix[:cut]), changes, (source[end + kept :], new_suffix[kept:]))
