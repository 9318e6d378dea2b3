"""Listing and weighing the choices that a batch of words allows."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from morphlattice.fst.compilation.rule_transducer import FREE_RULES
from morphlattice.fst.generation.rule_sets import RuleSet, RuleSets
from morphlattice.fst.induction.contexts import Sites, WordBatch
from morphlattice.fst.induction.features import Counts, FeatureGroup, SiteChoices, sum_rows
from morphlattice.fst.induction.inventory import Inventory, find_stem_sites
from morphlattice.fst.induction.observations import GEMINATE, Kind
from morphlattice.fst.induction.respelling import find_last_vowel
from morphlattice.fst.induction.rules import NO_CHANGE
from morphlattice.fst.induction.statistics import BETWEEN_CELLS, IN_TAG, SHARED, STATISTICS

PlacedChoice = tuple[int, int, int, Any]
"""The index of a word in its batch, the start and end of a site, and the change or rule chosen there."""


_SCARCE_GAIN, _SCARCE_SIZE = 1.5, 25
_BIASES = {
    Kind.SUFFIX: ("new allomorph",),
    Kind.STEM: ("stem change", "borrowed stem change"),
    Kind.RULE: tuple(f"new rule with {count} stem changes" for count in range(len(FREE_RULES))),
    Kind.FRAME: ("new particle",),
}


def list_choices(
    words: Sequence[str], rule_sets: Sequence[RuleSet], inventory: Inventory
) -> dict[Kind, list[PlacedChoice]]:
    """Return the affix changes, stem changes and rules that each word matches in its rule set."""
    suffixes, prefixes, stems, rules = (list[PlacedChoice]() for _ in range(4))
    for index, (word, rule_set) in enumerate(zip(words, rule_sets)):
        length, needed = len(word), {}
        free_rules = FREE_RULES if rule_set.from_lemma or rule_set.has_stem_changes else FREE_RULES[:1]
        for start in [length - size for size in rule_set.ending_lengths if size <= length]:
            changes = rule_set.suffixes_by_ending.get(ending := word[start:], [])
            if ending in rule_set.respelled_endings:
                changes = changes + rule_set.allomorphs.get(
                    (ending, find_last_vowel(word[:start], inventory.vowels)), []
                )
            if changes:
                suffixes += [(index, start, length, change) for change in changes]
                rules += [(index, start, length, rule) for rule in free_rules] if start else ()
                for rule in rule_set.rules_by_ending.get(ending, ()):
                    if word.startswith(rule.prefix[0]) and (
                        not rule.changes or all(old in word or old == GEMINATE for old, _ in rule.changes)
                    ):
                        rules.append((index, start, length, rule))
                        needed.update(dict.fromkeys(rule.changes))
        for end in rule_set.start_lengths:
            if end < length:
                prefixes += [
                    (index, 0, end, change)
                    for change in rule_set.prefixes_by_start.get(word[:end], ())
                    if word.startswith(rule_set.required_starts.get(change, ""))
                ]
        spans = {old: find_stem_sites(word, old) for old in {old for old, _ in needed}}
        sites = [(*span, change) for change in needed for span in spans[change[0]]]
        if rule_set.from_lemma:
            sites = list(dict.fromkeys(sites + inventory.find_borrowed_changes(word)))
        stems += [(index, *site) for site in sites]
    if marks := inventory.marks:
        suffixes, stems = (
            [
                (index, start, end, change)
                for index, start, end, change in choices
                if marks.isdisjoint((change[0][:1], change[1][:1]))
                or inventory.allows_marks(words[index], start, change)
            ]
            for choices in (suffixes, stems)
        )
    return {Kind.SUFFIX: suffixes, Kind.PREFIX: prefixes, Kind.STEM: stems, Kind.RULE: rules}


class WeighedChoices(NamedTuple):
    """Choices of one kind with their weights, as parallel arrays."""

    items: SiteChoices
    weights: np.ndarray
    is_supported: np.ndarray
    """Whether some other word shows the choice."""
    blocks: list[tuple[int, np.ndarray]]
    """Matrices with a row per feature and a column per choice, each with the index of its first feature."""
    counts: list[tuple[FeatureGroup, Counts]]


class ChoiceModel:
    """The log-linear model of choices, either from the lemma or between two cells."""

    def __init__(self, rule_sets: RuleSets, weights: Mapping[str, float], *, from_lemma: bool) -> None:
        self._rule_sets, self._named_weights, self._from_lemma = rule_sets, weights, from_lemma
        prefix = "" if from_lemma else "cell "
        self.names = [f"{prefix}no candidate", f"{prefix}no candidate | log size"]
        """The names of the features. The first two are those of a form that no derivation gives."""
        self._groups: dict[Kind, list[tuple[int, FeatureGroup, bool]]] = {kind: [] for kind in Kind}
        self._bias_offsets = {}
        for kind in Kind:
            for level in (IN_TAG, SHARED) if from_lemma else (BETWEEN_CELLS,):
                if STATISTICS[kind][level]:
                    group = FeatureGroup(kind, STATISTICS[kind][level], rule_sets.alphabet.vowels)
                    self._groups[kind].append((len(self.names), group, level == SHARED))
                    self.names += group.names
            self._bias_offsets[kind] = len(self.names)
            self.names += [f"{prefix}{name} | bias" for name in _BIASES.get(kind, ())]

    @cached_property
    def weights(self) -> np.ndarray:
        return np.array([self._named_weights.get(name, 0.0) for name in self.names], np.float32)

    def weigh_choices(
        self,
        kind: Kind,
        placed: Sequence[PlacedChoice],
        batch: WordBatch,
        rule_sets: Sequence[RuleSet],
        heads: Any = 0,
    ) -> WeighedChoices:
        """Return the weights of `placed`, which are sorted by word. `rule_sets` has an item per word."""
        word_indices, starts, ends, choices = zip(*placed)
        sites = Sites(np.array(word_indices), np.array(starts), np.array(ends), heads)
        items = SiteChoices(
            sites._replace(starts=0 * sites.starts, ends=0 * sites.ends) if kind == Kind.RULE else sites,
            choices,
        )
        choice_counts = iter(np.bincount(sites.word_indices, minlength=len(rule_sets)).tolist())
        runs = [(rule_set, sum(next(choice_counts) for _ in run)) for rule_set, run in groupby(rule_sets)]
        blocks, counts = [], []
        for offset, group, is_shared in self._groups[kind]:
            sources = (
                [(self._rule_sets.shared_counts, len(placed))]
                if is_shared
                else [(r.counts, n) for r, n in runs if n]
            )
            counts.append(
                (
                    group,
                    group.look_up_counts(
                        batch, items, [(source.get_table(group), n) for source, n in sources]
                    ),
                )
            )
            blocks.append((offset, group.compute_features(counts[-1][1])))
            if is_shared:  # The less a tag shows, the more the other tags' evidence counts.
                sizes = np.repeat([rule_set.size for rule_set, _ in runs], [count for _, count in runs])
                gains = (1 + _SCARCE_GAIN * _SCARCE_SIZE / (_SCARCE_SIZE + sizes)).astype(np.float32)
                blocks[-1][1].reshape(-1, len(group.contexts), len(placed))[:, len(group.statistics) :] *= (
                    gains
                )
        is_supported, is_shown = (counts[index][1].hits[0] > 0 for index in (0, -1))
        blocks[0][1][np.ix_(counts[0][0].get_rows(0), ~is_supported)] = 0
        biases: Any = np.zeros((0, len(placed)))
        if kind == Kind.SUFFIX:  # The group's last statistic counts the suffixes of the same shape.
            group, (hits, *_) = counts[0]
            biases, is_supported = [~is_supported], hits[len(group.statistics) - 1] > 0
        elif kind == Kind.STEM:
            biases, is_supported = [np.ones(len(placed)), ~is_supported], is_supported | is_shown
        elif kind == Kind.RULE:
            change_counts = np.array(
                [len(rule.changes) if rule.suffix is FREE_RULES[0].suffix else -1 for rule in choices]
            )
            biases, is_supported = (
                change_counts == np.arange(len(FREE_RULES))[:, None],
                is_supported | (change_counts >= 0),
            )
        elif kind == Kind.FRAME:
            biases, is_supported = (
                [~is_shown],
                is_supported | np.array([frame == NO_CHANGE for frame in choices]),
            )
        blocks.append((self._bias_offsets[kind], np.array(biases, np.float32)))
        # Unlike a matrix product, this sums in the same order whatever the size of the batch.
        weights = sum(
            sum_rows(self.weights[offset : offset + len(block), None] * block) for offset, block in blocks
        )
        return WeighedChoices(SiteChoices(sites, choices), np.asarray(weights), is_supported, blocks, counts)
