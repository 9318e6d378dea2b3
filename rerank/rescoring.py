"""Scoring a lattice's n-best lists with the networks, which gives the input of the mix."""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from morphlattice.fst.alphabet.symbols import Alphabet
from morphlattice.fst.automata.lattice import Ranking
from morphlattice.rerank.encoding import NetworkInput
from morphlattice.rerank.ensemble import Ensemble, NetworkScores
from morphlattice.rerank.mixing import MixInstance, QueryFeatures, build_features


class ScoredCandidates(NamedTuple):
    """The candidates of one query. `features` has a row for each, in the order of `network_scores`."""

    lattice_costs: dict[str, float]
    network_scores: NetworkScores
    features: np.ndarray

    def make_instance(self, query_features: QueryFeatures, gold_form: str) -> MixInstance:
        """Return the training instance of the mix in which `gold_form` is correct."""
        return MixInstance(self.features, query_features, [*self.network_scores, gold_form].index(gold_form))


def score_nbest_lists(
    ensemble: Ensemble,
    alphabet: Alphabet,
    inputs: Sequence[NetworkInput],
    rankings: Sequence[Ranking],
    *,
    limit: int | None = None,
    beam: float = inf,
) -> list[ScoredCandidates]:
    """Score each ranking's first `limit` forms within `beam` of its best, and the networks' own forms."""
    lattice_forms = [
        [form for form, cost in ranking[:limit] if cost < ranking[0][1] + beam] for ranking in rankings
    ]
    results = []
    for ranking, network_scores in zip(rankings, ensemble.score_forms(alphabet, inputs, lattice_forms)):
        costs = dict(ranking)
        lattice_scores = np.array([-costs.get(form, inf) for form in network_scores])
        features = build_features(lattice_scores, np.array([*network_scores.values()]))
        results.append(ScoredCandidates(costs, network_scores, features))
    return results
