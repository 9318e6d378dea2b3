"""The costs (negative log-probabilities) of form-to-lemma changes in their contexts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import chain, count
from math import inf, log
from typing import NamedTuple

import numpy as np

from morphlattice.fst.alphabet.symbols import BOUNDARY
from morphlattice.fst.induction.rules import Change, Example
from morphlattice.fst.smoothing import compute_backoff_weight

Contexts = Sequence[str | None]
"""A word's contexts from the empty one to the longest, with None for those longer than the word."""

_SMOOTHING = 3.0
_DECISIVE_MARGIN = 2.5
_MAX_WINDOWS = 120
_MIN_SITE_RATE = 0.004
_FREQUENT_CHANGE_FRACTION = 0.05


def list_suffix_contexts(word: str) -> Contexts:
    """Return the last 0 to 7 symbols of `word`, counting its boundary as a symbol."""
    padded = BOUNDARY + word
    return ["", *(padded[-length:] if length <= len(padded) else None for length in range(1, 8))]


def list_prefix_contexts(word: str) -> Contexts:
    """Return the first 0 to 5 symbols of `word`, counting its boundary as a symbol."""
    padded = word + BOUNDARY
    return [padded[:length] if length <= len(padded) else None for length in range(6)]


class BackoffModel[Outcome: Hashable]:
    """The costs of outcomes given nested contexts, up to a constant for each word.

    A context costs its Witten-Bell estimate plus the back-off weights of the contexts inside it, and an
    outcome takes its cheapest context. Longer contexts are dropped once one outcome leads decisively.
    """

    def __init__(
        self,
        contexts: Sequence[Contexts],
        outcomes: Sequence[Outcome],
        min_context_lengths: Sequence[int] | int = 0,
    ) -> None:
        """Each argument has an item per example. An outcome has no cost in contexts below the minimum."""
        outcome_ids = {outcome: index for index, outcome in enumerate(dict.fromkeys(outcomes))}
        flat_contexts = [*chain.from_iterable(contexts)]
        context_ids: dict[str | None, int] = {}
        # Each array has a row per context length and a column per example.
        flat_groups = np.fromiter(map(context_ids.setdefault, flat_contexts, count()), np.int64)
        groups = flat_groups.reshape(len(contexts), -1).T.copy()
        pairs, pair_indices, pair_counts = np.unique(
            groups * len(outcome_ids) + np.array([outcome_ids[outcome] for outcome in outcomes]),
            return_inverse=True,
            return_counts=True,
        )
        hits, scope = pair_counts[pair_indices].reshape(groups.shape), np.bincount(groups.ravel())[groups]
        type_counts = _SMOOTHING * np.bincount(pairs // len(outcome_ids))[groups]
        is_usable = groups != context_ids.get(None, -1)
        # A length is smoothed less if leave-one-out finds fewer novel outcomes there than predicted.
        is_shared = is_usable & (scope > 1)
        observed = (is_shared & (hits == 1)).sum(axis=1)
        predicted = (is_shared * compute_backoff_weight(scope - 1, type_counts)).sum(axis=1)
        type_counts[1:] *= np.maximum((observed + 3) / (predicted + 3), 0.15)[1:, None]
        log_backoff = np.log(compute_backoff_weight(scope, type_counts))
        offsets = log_backoff.cumsum(axis=0) - log_backoff + np.log(type_counts)
        costs, alternative_costs = offsets - np.log(hits), offsets - np.log(scope - hits + 1e-9)
        lengths = np.arange(len(groups))[:, None]
        is_usable &= lengths >= np.minimum(min_context_lengths, is_usable.sum(axis=0) - 1)
        best = np.minimum.accumulate(np.where(is_usable, costs, inf))
        is_decided = (hits == scope) & (best < np.minimum.accumulate(alternative_costs) - _DECISIVE_MARGIN)
        is_usable[1:] &= (best[1:] < best[:-1]) & ~np.logical_or.accumulate(is_decided)[:-1]
        pair_costs = np.full(len(pairs), inf)
        pair_costs[pair_indices.ravel()[is_usable.ravel()]] = costs[is_usable]

        self._costs: dict[str | None, dict[Outcome, float]] = {}
        distinct_outcomes, is_finite = list(outcome_ids), pair_costs < inf
        for pair, cost in zip(pairs[is_finite].tolist(), pair_costs[is_finite].tolist()):
            context_id, outcome_id = divmod(pair, len(outcome_ids))
            self._costs.setdefault(flat_contexts[context_id], {})[distinct_outcomes[outcome_id]] = cost

    def compute_costs(self, contexts: Contexts) -> dict[Outcome, float]:
        """Return the cost of each outcome that has one in any of a word's `contexts`."""
        costs: dict[Outcome, float] = {}
        for context_costs in filter(None, map(self._costs.get, contexts)):
            costs |= (
                {outcome: cost for outcome, cost in context_costs.items() if cost < costs.get(outcome, inf)}
                if costs
                else context_costs
            )
        return costs


class _SiteCosts(NamedTuple):
    """One stem change's cost in each window and at each position, and in those that training lacks."""

    windows: dict[tuple[str, str], float]
    default_window: float
    positions: dict[tuple[int, int], float]
    default_position: float


class SiteModel:
    """The costs of stem changes given the symbols around them and their distance from the word's edges."""

    def __init__(self, examples: Sequence[Example], is_vowel: Callable[[str], bool]) -> None:
        self._is_vowel = is_vowel
        sites: dict[Change, set[tuple[str, int]]] = defaultdict(set)
        for example in examples:
            for change, start in zip(example.rule.changes, example.sites):
                sites[change].add((example.source, start))
        text = BOUNDARY + (2 * BOUNDARY).join({example.source: None for example in examples}) + BOUNDARY
        self._costs = {
            change: self._estimate_costs(change[0], sorted(sites[change]), text) for change in sites
        }
        self._unrestricted = {
            old for old, new in sites if len(sites[old, new]) > _FREQUENT_CHANGE_FRACTION * len(examples)
        }
        self._known_windows = {
            (old, window) for (old, _), costs in self._costs.items() for window in costs.windows
        }

    def _estimate_costs(self, old: str, sites: Sequence[tuple[str, int]], text: str) -> _SiteCosts:
        """Return the costs of a change of `old`, from its (word, start) `sites` in all words' `text`."""
        spans = [(word, start, start + len(old)) for word, start in sites]
        windows = Counter(window for span in spans for window in dict.fromkeys(_list_windows(*span)))
        positions = Counter(position for span in spans for position in self._list_positions(*span))
        rate = min(len(sites) / text.count(old), 1)
        neighbor_count = sum(len(left + right) == 1 for left, right in windows) / 2
        default_cost = -log(compute_backoff_weight(len(sites), neighbor_count))
        window_costs = {
            (left, right): -log((hits + 3 * rate) / (max(text.count(left + old + right), hits) + 3) / rate)
            for (left, right), hits in windows.most_common(_MAX_WINDOWS)
        }
        max_cost = min(default_cost, log(rate / _MIN_SITE_RATE))
        return _SiteCosts(
            {window: cost for window, cost in window_costs.items() if cost < max_cost},
            default_cost,
            {position: -log((hits + 0.5) / (len(sites) + 1)) for position, hits in positions.items()},
            log(2 * len(sites) + 2),
        )

    def find_sites(self, word: str, change: Change) -> Iterator[tuple[int, float, float]]:
        """Yield (start, window cost, position cost) for each offset above 0 where `change` may apply."""
        old, costs = change[0], self._costs[change]
        start = 0
        while (start := word.find(old, start + 1)) > 0:
            windows = _list_windows(word, start, start + len(old))
            if old in self._unrestricted or any((old, window) in self._known_windows for window in windows):
                positions = self._list_positions(word, start, start + len(old))
                yield (
                    start,
                    min(costs.windows.get(window, costs.default_window) for window in windows),
                    min(costs.positions.get(position, costs.default_position) for position in positions),
                )

    def _list_positions(self, word: str, start: int, end: int) -> list[tuple[int, int]]:
        """Return the numbers of symbols and of vowels before and after a span, each with its index."""
        before, after = word[:start], word[end:]
        vowel_counts = sum(map(self._is_vowel, before)), sum(map(self._is_vowel, after))
        return list(enumerate((len(before), len(after), *vowel_counts)))


def _list_windows(word: str, start: int, end: int) -> tuple[tuple[str, str], ...]:
    """Return the (left, right) contexts of `word[start:end]`, of up to three symbols each."""
    left, right = (BOUNDARY + word[:start])[-3:], (word[end:] + BOUNDARY)[:3]
    return (
        *((left[-1], ""), ("", right[0]), (left[-1], right[0])),
        *((left[-2:], ""), ("", right[:2]), (left, ""), ("", right), (left[-2:], right[:2])),
    )
