"""Counting a set of observations: the choices that they show, and the sites where each was possible."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from morphlattice.fst.alphabet.symbols import BOUNDARY
from morphlattice.fst.induction.contexts import Sites, WordBatch
from morphlattice.fst.induction.features import FeatureGroup, GroupTable, SiteChoices
from morphlattice.fst.induction.inventory import Inventory
from morphlattice.fst.induction.observations import (
    GEMINATE,
    Choice,
    Kind,
    Observation,
    get_frame_end,
    list_choices,
)

_MAX_UNCHANGED_WORDS = 1500


class ObservationCounts:
    """The count tables of some observations, each built on first use."""

    def __init__(self, observations: Sequence[Observation], inventory: Inventory, tiers: np.ndarray) -> None:
        self._observations, self._inventory = observations, inventory
        self._weights = {word: o.weight for o in reversed(observations) for word in (o.word, o.source)}
        self._word_indices = {word: index for index, word in enumerate(self._weights)}
        self._batch = WordBatch(list(self._weights), tiers, inventory.hash_head)
        self._tables: dict[FeatureGroup, GroupTable] = {}

    def get_table(self, group: FeatureGroup) -> GroupTable:
        """Return the hits and scopes of `group`'s statistics."""
        if group not in self._tables:
            chosen = list_choices(self._observations, group.kind)
            if group.kind == Kind.STEM:
                possible = self._find_stem_sites(chosen)
            else:
                possible = self._pack_choices(group.kind, self._find_edge_sites(group.kind, chosen))
            self._tables[group] = group.count_choices(
                self._batch, self._pack_choices(group.kind, chosen), possible
            )
        return self._tables[group]

    def _pack_choices(self, kind: Kind, weights: Mapping[Choice, float]) -> SiteChoices:
        words, starts, ends, choices = zip(*weights) if weights else ((),) * 4
        heads = np.array([*map(self._inventory.is_before_head, words, ends)]) if kind == Kind.FRAME else 0
        word_indices = np.array([*map(self._word_indices.__getitem__, words)], int)
        sites = Sites(word_indices, np.array(starts, int), np.array(ends, int), heads)
        return SiteChoices(sites, choices, np.fromiter(weights.values(), float, len(weights)))

    def _find_edge_sites(self, kind: Kind, chosen: Mapping[Choice, float]) -> Mapping[Choice, float]:
        """Return, with its word's weight, each site of a choice other than a stem change."""
        if kind == Kind.RULE:
            return chosen
        weights = {word: self._weights[word] for word, *_ in chosen}
        if kind == Kind.FRAME:
            frames, observed = self._inventory.list_frames, {o.frame for o in self._observations}
            return {
                (w, 0, get_frame_end(frame), frame): weights[w]
                for w in weights
                for frame in frames(w, observed)
            }
        deleted = {change[0] for *_, change in chosen}
        possible: dict[Choice, float] = {}
        for length in sorted({len(old) for old in deleted}):
            for word, weight in weights.items():
                start = len(word) - length if kind == Kind.SUFFIX else 0
                if len(word) >= length and (old := word[start : start + length]) in deleted:
                    possible[word, start, start + length, (old, "")] = weight
        return possible

    def _find_stem_sites(self, chosen: Iterable[Choice]) -> SiteChoices:
        """Return each match of a deleted string. Words with no stem change are sampled if many."""
        batch, weights = self._batch, np.zeros(len(self._weights))
        for observation in self._observations:
            weights[self._word_indices[observation.source]] = self._weights[observation.source]
        unchanged = np.setdiff1d(np.flatnonzero(weights), [self._word_indices[word] for word, *_ in chosen])
        step = len(unchanged) // _MAX_UNCHANGED_WORDS + 1
        weights[unchanged] *= step * (np.arange(len(unchanged)) % step == 0)
        text = batch.text
        is_inner = (weights[batch.symbol_words] > 0) & (text[batch.symbol_offsets - 1] != ord(BOUNDARY))
        offsets, word_indices = batch.symbol_offsets[is_inner], batch.symbol_words[is_inner]
        symbols = text[offsets]
        blocks: list[Any] = [np.zeros((2, 0), np.int64)]
        choices: list[Hashable] = []
        for old in dict.fromkeys(str(change[0]) for *_, change in chosen):
            first = text[offsets - 1] if old == GEMINATE else ord(old[0]) if old else symbols
            matches = np.flatnonzero(symbols == first)
            for position, symbol in enumerate(old[1:], 1):
                matches = matches[text[offsets[matches] + position] == ord(symbol)]
            matches = matches[text[offsets[matches] + len(old)] != ord(BOUNDARY)]
            blocks.append([matches, np.full(len(matches), len(old))])
            choices += [(old, "")] * len(matches)
        matches, lengths = np.concatenate(blocks, axis=1)
        word_indices = word_indices[matches]
        starts = offsets[matches] - batch.offsets[word_indices]
        return SiteChoices(Sites(word_indices, starts, starts + lengths), choices, weights[word_indices])
