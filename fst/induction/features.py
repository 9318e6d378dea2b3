"""The grammar's features: functions of a choice's hits and scope in each of its contexts.

A choice in a context is a rule. All the rules of one statistic and template share that template's weights, so
a rule weighs what its evidence is worth. A word's own rows are always subtracted from the counts, so a
training word is scored as a new one would be.
"""

from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from morphlattice.fst.induction.contexts import TEMPLATES, ContextExtractor, Sites, WordBatch, hash_value
from morphlattice.fst.induction.count_table import CountTable
from morphlattice.fst.induction.observations import Kind
from morphlattice.fst.induction.statistics import Statistic

FUNCTIONS = ("log ratio", "confidence", "no exception", "no hit", "best context")
_SMOOTHING, _SHARP_SMOOTHING, _DISCOUNT = 2.0, 0.4, 0.5
_RELEVANCE_SHARPNESS, _RELEVANCE_PRIOR, _RELEVANCE_SAMPLE = 6.0, 5.0, 400
_SPECIFIC_STEP = 3  # From its third symbol on, a context is specific enough to extend an exception.


class SiteChoices(NamedTuple):
    """A choice at each of some sites."""

    sites: Sites
    choices: Sequence[Hashable]
    weights: np.ndarray | None = None


class Counts(NamedTuple):
    """Arrays with a row for each of a group's `contexts` and a column per site."""

    hits: np.ndarray
    scopes: np.ndarray
    relevance: np.ndarray
    """How well the context's template predicts the choice in training. A statistic's best has 1."""


class GroupTable(NamedTuple):
    """What a `FeatureGroup` has counted in one set of observations."""

    counts: CountTable
    outcomes: np.ndarray
    """The sorted keys of the outcomes that have a column of `relevance`. The last one serves all others."""
    relevance: np.ndarray


class FeatureGroup:
    """Statistics of one kind of choice that are counted over the same observations.

    The first statistic distinguishes the choices themselves, so row 0 of their hits is their support.
    """

    def __init__(self, kind: Kind, statistics: Sequence[Statistic], vowels: frozenset[str]) -> None:
        self.kind, self.statistics, self._vowels = kind, statistics, vowels
        depths = [_parse_templates(statistic.templates) for statistic in statistics]
        self._extractor = ContextExtractor(
            {name: max(other.get(name, 0) for other in depths) for own in depths for name in own},
            from_word_end=kind not in (Kind.SUFFIX, Kind.STEM),
            from_word_start=kind in (Kind.SUFFIX, Kind.RULE),
        )
        steps = [(i, name, step) for i, own in enumerate(depths) for name in own for step in range(own[name])]
        self.contexts = [(i, "", -1) for i in range(len(depths))] + sorted(steps, key=lambda item: item[2])
        """Each context's statistic index, template and step. The empty ones come first, then step by step."""
        self.names = [
            f"{statistics[index].name} | {f'{template} {step + 1}' if template else 'anywhere'} | {function}"
            for function in FUNCTIONS
            for index, template, step in self.contexts
        ]
        """The name of each feature, in the order of `compute_features`."""
        rows = {context: row for row, context in enumerate(self.contexts)}
        self._parents = np.array([rows.get((i, name, step - 1), i) for i, name, step in self.contexts])
        bounds = np.cumsum(np.bincount([step + 1 for *_, step in self.contexts])).tolist()
        self._levels = list(map(slice, bounds, bounds[1:]))
        self._owners = np.array([index for index, *_ in self.contexts])
        self._is_owner = self._owners == np.arange(len(statistics))[:, None]
        self._is_general = np.array([[_is_general_context(name, step)] for _, name, step in self.contexts])
        # Keys have one more row for each statistic, which identifies the site itself.
        self._key_owners = np.append(self._owners, np.arange(len(statistics)))
        extractor_rows = [self._extractor.rows.get((name, step), 0) for _, name, step in self.contexts]
        self._key_rows = np.array(extractor_rows + [-1] * len(statistics))
        self._get_hashes = lru_cache(maxsize=50_000)(self._hash_choice)

    def count_choices(self, batch: WordBatch, chosen: SiteChoices, possible: SiteChoices) -> GroupTable:
        """Return the hits of the `chosen` choices and the scopes of the `possible` ones."""
        assert chosen.weights is not None and possible.weights is not None
        keys = self.compute_keys(batch, chosen)
        chosen_scopes = keys[1], chosen.weights
        possible_scopes = (
            chosen_scopes
            if self.kind == Kind.RULE
            else (self.compute_keys(batch, possible)[1], possible.weights)
        )
        blocks = []
        for index, statistic in enumerate(self.statistics):
            scopes = chosen_scopes if statistic.is_conditional else possible_scopes
            for all_keys, weights in (keys[0], chosen.weights), scopes:
                own_keys = all_keys[self._key_owners == index]
                distinct_sites = np.unique(own_keys[-1], return_index=True)[1]
                blocks.append((own_keys[:, distinct_sites], weights[distinct_sites]))
        table, sample = CountTable(blocks), slice(None, None, len(chosen.choices) // _RELEVANCE_SAMPLE + 1)
        if len(chosen.choices) < 4:  # Too few to tell templates apart.
            return GroupTable(table, np.array([~np.uint64(0)]), np.ones((len(self.contexts), 1), np.float32))
        return GroupTable(table, *self._measure_relevance(table, keys[..., sample], chosen.weights[sample]))

    def look_up_counts(
        self, batch: WordBatch, items: SiteChoices, tables: Sequence[tuple[GroupTable, int]]
    ) -> Counts:
        """Return the counts of `items`, less their own words'. Each table serves its number of items."""
        keys = self.compute_keys(batch, items)
        counts, start = np.empty(keys.shape, np.float32), 0
        relevance = np.empty((len(self.contexts), keys.shape[-1]), np.float32)
        for table, item_count in tables:
            span = slice(start, start := start + item_count)
            counts[..., span] = table.counts.look_up(keys[..., span])
            outcomes = keys[0, : len(self.statistics), span]
            columns = table.outcomes.searchsorted(outcomes)
            columns[table.outcomes[columns] != outcomes] = len(table.outcomes) - 1
            row_offsets = np.arange(0, table.relevance.size, len(table.outcomes))[:, None]
            relevance[:, span] = table.relevance.take(row_offsets + columns[self._owners])
        return Counts(*self._subtract_own_site(counts), relevance)

    def compute_features(self, counts: Counts) -> np.ndarray:
        """Return the features, with a row for each of `names` and a column per site.

        | Function | Value |
        |---|---|
        | log ratio | the choice's log-probability in the context, less that in the next more general one |
        | confidence | hits over scope, discounted so that a single word counts for little |
        | no exception | grows with the hits, where they are all of the scope |
        | no hit | falls with the expected hits, where there are none |
        | best context | a barely smoothed log ratio, where the template is among the most relevant |

        The first four are scaled down where a template is less relevant than another.
        """
        (hits, scopes, relevance), roots = counts, slice(len(self.statistics))
        # A choice that one word alone shows is an exception, and supports no general rule.
        exceptions = hits * (self._is_general & (hits[roots] <= 1)[self._owners])
        hits, scopes = hits - exceptions, scopes - exceptions
        features = np.empty((len(FUNCTIONS), *hits.shape), np.float32)
        log_ratio, confidence, no_exception, no_hit, best_context = features
        probabilities = self._smooth_counts(hits, scopes)
        general_probabilities = probabilities[self._parents]
        np.log(probabilities, out=log_ratio)
        shares = relevance * (np.float32(0.1) + np.float32(0.9) * (scopes > 0))
        shares *= (3 / np.array([sum_rows(shares[rows]) for rows in self._is_owner]))[self._owners]
        sharp = (hits + _SHARP_SMOOTHING * general_probabilities) / (scopes + _SHARP_SMOOTHING)
        np.multiply(np.log(sharp) - log_ratio[self._owners], shares, out=best_context)
        log_ratio[roots.stop :] -= log_ratio[self._parents[roots.stop :]]
        discounted, expected = np.maximum(hits - _DISCOUNT, 0), scopes * general_probabilities
        np.divide(2 * discounted, scopes + 1, out=confidence)
        np.multiply(discounted / (discounted + 2), hits == scopes, out=no_exception)
        np.multiply(expected / (-1 - expected), hits == 0, out=no_hit)
        features[:-1, roots.stop :] *= np.sqrt(relevance[roots.stop :])
        # In the empty context these two measure the choice's support instead.
        no_exception[roots], no_hit[roots] = np.log1p(hits[roots]) / 3, -np.exp(-(hits[roots] ** 2) / 2)
        return features.reshape(len(self.names), -1)

    def get_rows(self, statistic_index: int) -> np.ndarray:
        """Return a mask of one statistic's features."""
        return np.tile(self._is_owner[statistic_index], len(FUNCTIONS))

    def _hash_choice(self, choice: Hashable) -> bytes:
        """Return the hash of the choice's site class in each statistic, followed by those of its outcomes."""
        hashes = [hash_value(s.name, s.get_site_class(choice, self._vowels)) for s in self.statistics]
        hashes += [hash_value(s.get_outcome(choice, self._vowels)) for s in self.statistics]
        return np.array(hashes, np.uint64).tobytes()

    def compute_keys(self, batch: WordBatch, items: SiteChoices) -> np.ndarray:
        """Return a matrix of keys for the hits and one for the scopes, each with a column per item."""
        hashes = np.frombuffer(b"".join(map(self._get_hashes, items.choices)), np.uint64)
        site_classes, outcomes = hashes.reshape(-1, 2, len(self.statistics)).transpose(1, 2, 0).copy()
        keys = np.empty((2, len(self._key_rows), len(items.choices)), np.uint64)
        contexts = self._extractor.extract_contexts(batch, items.sites)
        np.add(contexts[self._key_rows], site_classes[self._key_owners], out=keys[1])
        np.add(keys[1], outcomes[self._key_owners], out=keys[0])
        return keys

    def _subtract_own_site(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the hits and the scopes of some keys, less those of each site itself."""
        size = len(self.contexts)
        hits, scopes = counts[:, :size] - counts[:, size + self._owners]
        np.maximum(hits, 0, out=hits)
        return hits, np.maximum(scopes, hits)

    def _smooth_counts(self, hits: np.ndarray, scopes: np.ndarray) -> np.ndarray:
        """Return the probability in each context, interpolated with that in the next more general one."""
        roots, totals = slice(len(self.statistics)), scopes + _SMOOTHING
        probabilities = hits / totals
        probabilities[roots] = (hits[roots] + 0.1) / (scopes[roots] + 1)
        for level in self._levels:
            probabilities[level] += _SMOOTHING * probabilities[self._parents[level]] / totals[level]
        return probabilities

    def _measure_relevance(
        self, table: CountTable, keys: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the sorted outcomes among `keys`, and a column for each with every context's relevance.

        Relevance grows with the mean held-out log-probability of the outcome's hits. That mean is shrunk
        toward the mean over all outcomes, which fills one more column.
        """
        hits, scopes = self._subtract_own_site(table.look_up(keys))
        extra = np.minimum(hits, 1)  # A mere pair of similar words must not make their template relevant.
        log_probabilities = np.log(self._smooth_counts(hits - extra, scopes - extra)) * weights
        outcomes, columns = np.unique(keys[0, : len(self.statistics)], return_inverse=True)
        shape = len(self.contexts), len(outcomes) + 1
        cells = (np.arange(shape[0])[:, None] * shape[1] + columns[self._owners]).ravel()
        sums = np.bincount(cells, log_probabilities.ravel(), shape[0] * shape[1]).reshape(shape)
        totals = np.bincount(columns.ravel(), np.tile(weights, len(columns)), shape[1])
        overall = log_probabilities.sum(axis=1, keepdims=True) / (weights.sum() + _RELEVANCE_PRIOR)
        means = (sums + _RELEVANCE_PRIOR * overall) / (totals + _RELEVANCE_PRIOR)
        best = np.array([means[rows].max(axis=0) for rows in self._is_owner])
        relevance = np.exp(_RELEVANCE_SHARPNESS * (means - best[self._owners]))
        return np.append(outcomes, ~np.uint64(0)), relevance.astype(np.float32)


def sum_rows(matrix: np.ndarray) -> np.ndarray:
    """Return the sum of the rows, added in order. NumPy would sum a single column pairwise."""
    return np.cumsum(matrix, axis=0)[-1] if matrix.shape[1] == 1 and len(matrix) else matrix.sum(axis=0)


def _is_general_context(template: str, step: int) -> bool:
    """Return whether a nonempty context is one that unrelated words often share."""
    is_specific = template == "head word" or template.endswith("symbols") and step >= _SPECIFIC_STEP
    return bool(template) and not is_specific


def _parse_templates(text: str) -> dict[str, int]:
    """Return the depth of each template in a `Statistic.templates` value."""
    items = [(item[:-2], int(item[-1])) if item[-1].isdigit() else (item, 0) for item in text.split(", ")]
    return {name: depth or len(TEMPLATES[name]) for name, depth in items}
