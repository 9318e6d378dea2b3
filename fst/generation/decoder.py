"""The decoder: which sources join a query's lattice, and the batching of their searches.

Sources join in order of cost until the query is no longer in doubt. That depends on the query alone, so the
best form, the n-best list and every score come from the same lattice.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from morphlattice.fst.automata.lattice import Ranking
from morphlattice.fst.compilation.form_models import FormModels
from morphlattice.fst.generation.derivations import Deriver, Search, SearchResult
from morphlattice.fst.generation.mixture import FREQUENT, MIXTURE_TYPES, RARE, SCARCE, SINGLE, Mixture
from morphlattice.fst.generation.rule_sets import RuleSets
from morphlattice.fst.generation.sources import RARE_TAG_SIZE, HypothesisList, Plan, Query, Sources

_SINGLE_CONFIDENCE, _MIN_SINGLE_SUPPORT = 0.97, 2.0
_CONSENSUS = 0.9
_MIN_SCARCE_ROWS = 6
_CACHED_SEARCHES = 30_000


class Decoding(NamedTuple):
    """The lists that make up one query's lattice, and the mixture that joins them."""

    query: Query
    mixture: Mixture
    lists: list[HypothesisList]

    def rank_forms(self) -> Ranking:
        """Return the lattice's forms with their negative log-probabilities, the best first."""
        return (
            self.mixture.rank_forms(self.query.tag_key, self.lists, self.query.options) if self.lists else []
        )


class Decoder:
    def __init__(self, rule_sets: RuleSets, form_models: FormModels, weights: Mapping[str, float]) -> None:
        self.rule_sets, self.form_models, self.weights = rule_sets, form_models, weights
        self.deriver, self._sources = Deriver(rule_sets, weights), Sources(rule_sets, form_models)
        self._mixtures = {kind: Mixture(kind, weights, form_models) for kind in MIXTURE_TYPES}
        self._results: dict[Search, SearchResult] = {}

    def decode_queries(self, queries: Sequence[Query]) -> list[Decoding]:
        """Return the decoding of each query. Each round runs the pending searches of all of them."""
        plans = dict(enumerate(map(self._plan_query, queries)))
        pending = {index: next(plan) for index, plan in plans.items()}
        decodings = {}
        while pending:
            results = self._run_searches([search for searches in pending.values() for search in searches])
            for index, searches in list(pending.items()):
                try:
                    pending[index] = plans[index].send([results[search] for search in searches])
                except StopIteration as stop:
                    decodings[index] = stop.value
                    del pending[index]
        return [decodings[index] for index in plans]

    def remix_decodings(self, decodings: Sequence[Decoding]) -> list[Decoding]:
        """Return another decoder's `decodings` with this one's mixtures."""
        return [decoding._replace(mixture=self._mixtures[decoding.mixture.type]) for decoding in decodings]

    def _run_searches(self, searches: list[Search]) -> dict[Search, SearchResult]:
        cache = self._results
        results = {search: cache[search] for search in searches if search in cache}
        results.update(
            self.deriver.run_searches([search for search in dict.fromkeys(searches) if search not in results])
        )
        # Other threads may be reading the cache, so a full one is replaced and not cleared.
        self._results = cache if len(cache) < _CACHED_SEARCHES else {}
        self._results.update(results)
        return results

    def _plan_query(self, query: Query) -> Plan[Decoding]:
        sources = self._sources
        yield []
        lists = yield from sources.list_first(query)
        if (
            lists
            and lists[0].confidence >= _SINGLE_CONFIDENCE
            and lists[0].features.direct >= _MIN_SINGLE_SUPPORT
            and query.options.allows_early_exit(lists[0].ranking[0][0])
        ):
            return Decoding(query, self._mixtures[SINGLE], lists)
        row_count = sources.count_rows(query.tag_key)
        mixture = self._mixtures[
            RARE if row_count < _MIN_SCARCE_ROWS else SCARCE if row_count < RARE_TAG_SIZE else FREQUENT
        ]
        lists = (yield from sources.list_cells(query)) if query.known else []
        if not self._has_consensus(query, mixture, lists) or len(lists) < 2:
            lists += yield from sources.list_lemma(query)
        if not self._has_consensus(query, mixture, lists):
            lists += yield from sources.list_pivots(query)
        if mixture.type is not FREQUENT and not self._has_consensus(query, mixture, lists):
            lists += yield from sources.list_rare(query)
        return Decoding(query, mixture, lists)

    @staticmethod
    def _has_consensus(query: Query, mixture: Mixture, lists: list[HypothesisList]) -> bool:
        """Return whether one form has nearly all the weight of `lists`, and one of them is confident."""
        if not any(item.confidence >= _CONSENSUS and item.features.direct > 1 for item in lists):
            return False
        totals = mixture.sum_votes(lists)
        best_form = max(totals, key=totals.__getitem__)
        return totals[best_form] > _CONSENSUS * sum(totals.values()) and query.options.allows_early_exit(
            best_form
        )
