"""The mixture: one lattice from the hypothesis lists of a query.

The lattice is the weighted union of the lists, summed in the log semiring and raised to a power, and then
composed with the form models. A share of the probability is left for forms outside it. There is a set of
weights for a single confident list, and one each for frequent, scarce and rare tags.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import exp, log, log1p, sqrt
from operator import mul
from typing import NamedTuple

from morphlattice.fst.automata.lattice import (
    Ranking,
    find_shortest_paths,
    normalize_costs,
    rescore_lattice,
    sum_paths,
)
from morphlattice.fst.compilation.form_models import FormModels
from morphlattice.fst.generation.derivations import WIDE_BEAM
from morphlattice.fst.generation.search_options import DEFAULT_OPTIONS, SearchOptions
from morphlattice.fst.generation.sources import SOURCES, HypothesisList, SourceFeatures
from morphlattice.fst.limits import MAX_NBEST

MAX_FORMS = 50
_BEAM, _UNLISTED_PROBABILITY = 16.0, 0.002
_BEAM_MARGIN = _BEAM - WIDE_BEAM.width
PATH_TERMS = ("known-cell support", "syncretism")
"""Terms from particular lists: a form's probability given known cells, and its being a neighbour's form."""
OUTSIDE_TERMS = ("bias", "sources' odds", "total weight", "best fraction")


class MixtureType(NamedTuple):
    name: str
    sources: tuple[str, ...]
    path_terms: tuple[str, ...]
    form_models: tuple[str, ...]


SINGLE = MixtureType("single", (), (), ())
FREQUENT = MixtureType("frequent", SOURCES[:3], PATH_TERMS[:1], ("forms", "skeleton", "length"))
SCARCE = MixtureType("scarce", SOURCES, PATH_TERMS, ("exponents", "harmony", "skeleton", "length"))
RARE = SCARCE._replace(name="rare")
MIXTURE_TYPES = (SINGLE, FREQUENT, SCARCE, RARE)


class Mixture:
    def __init__(
        self, mixture_type: MixtureType, weights: Mapping[str, float], form_models: FormModels
    ) -> None:
        self.type, self._form_models = mixture_type, form_models
        name = mixture_type.name
        self.score_names = [
            f"{name} | {term}" for term in ("power", *mixture_type.path_terms, *mixture_type.form_models)
        ]
        self.source_names = [
            f"{name} | {s} | {feature}" for s in mixture_type.sources for feature in SourceFeatures._fields
        ]
        self.outside_names = [f"{name} | outside | {term}" for term in OUTSIDE_TERMS]
        self.power, *rates = (weights.get(key, 0.0) for key in self.score_names)
        self.rates = dict(zip((*mixture_type.path_terms, *mixture_type.form_models), rates))
        self._model_weights = tuple(
            (model, self.rates[model]) for model in mixture_type.form_models if self.rates[model]
        )
        self._source_weights = {
            source: [weights.get(f"{name} | {source} | {feature}", 0.0) for feature in SourceFeatures._fields]
            for source in mixture_type.sources
        }
        self._outside_weights = [weights.get(key, 0.0) for key in self.outside_names]

    def weigh_list(self, hypotheses: HypothesisList) -> float:
        """Return the log of a list's unnormalized weight in the union."""
        return sum(map(mul, self._source_weights.get(hypotheses.source, ()), hypotheses.features))

    def sum_votes(self, lists: Sequence[HypothesisList]) -> dict[str, float]:
        """Return each form's probability summed over `lists`, each at its weight."""
        totals: dict[str, float] = defaultdict(float)
        for hypotheses in lists:
            log_weight = self.weigh_list(hypotheses)
            for form, cost in hypotheses.ranking:
                totals[form] += exp(log_weight - cost)
        return totals

    def rank_forms(
        self, key: str, lists: Sequence[HypothesisList], options: SearchOptions = DEFAULT_OPTIONS
    ) -> Ranking:
        """Return the best forms of the lattice of `lists`, with their negative log-probabilities.

        Under a constraint, the probabilities are conditional on it, and the result may be empty.
        """
        beam, form_count = (
            (_BEAM, MAX_FORMS) if options.beam is None else (options.beam + _BEAM_MARGIN, MAX_NBEST)
        )
        rankings = [item.ranking for item in lists]
        if options.constraint:
            totals = self.sum_votes(lists)
            minimum = max(totals.values()) * exp(-options.constraint.max_extra_cost)
            accepted = {form for form in totals if totals[form] >= minimum and options.accepts_form(form)}
            if not accepted:
                return []
            rankings = [[path for path in paths if path[0] in accepted] for paths in rankings]
        remaining: Ranking = []
        if self.type is SINGLE:  # The union of one deterministic acceptor is that acceptor.
            ranking = [(form, self.power * cost) for form, cost in rankings[0]]
        else:
            path_costs: dict[str, float] = defaultdict(float)
            for term, costs in self.compute_path_terms(lists).items():
                for form, cost in costs.items():
                    path_costs[form] += self.rates[term] * cost / self.power
            log_weights = map(self.weigh_list, lists)
            paths = [
                (f, cost - w + path_costs[f])
                for source_paths, w in zip(rankings, log_weights)
                for f, cost in source_paths
            ]
            limit = min(cost for _, cost in paths) + beam / self.power
            paths = [path for path in paths if path[1] < limit]
            acceptors = self._form_models.get_acceptors(key, self._model_weights)
            lattice = rescore_lattice(sum_paths(paths, self.power), self._form_models.classes, acceptors)
            ranking = find_shortest_paths(
                lattice,
                form_count,
                beam,
            )
            if options.is_complete and len(ranking) == form_count:
                listed = dict(ranking)
                remaining = [
                    (form, cost - ranking[0][1])
                    for form, cost in find_shortest_paths(lattice, MAX_NBEST, beam)
                    if form not in listed
                ]
        ranking = normalize_costs(ranking)
        outside_log_odds = sum(map(mul, self._outside_weights, self.describe_outside(lists, ranking)))
        inside_cost = log1p(exp(min(outside_log_odds, 30)))
        ranking += [(form, cost + ranking[0][1]) for form, cost in remaining]
        return [(form, cost + inside_cost) for form, cost in ranking]

    def compute_path_terms(self, lists: Sequence[HypothesisList]) -> dict[str, dict[str, float]]:
        """Return the unweighted nonzero costs of this mixture's `path_terms`, by term and by form."""
        cells = [hypotheses for hypotheses in lists if hypotheses.source == "cell"]
        support: dict[str, float] = defaultdict(float)
        for form, cost in (path for hypotheses in cells for path in hypotheses.ranking):
            support[form] -= log1p(exp(-cost) / _UNLISTED_PROBABILITY) / sqrt(len(cells))
        neighbours = {
            hypotheses.ranking[0][0]: 1.0 for hypotheses in lists if hypotheses.source == "neighbour"
        }
        return dict(zip(self.type.path_terms, (support, neighbours)))

    def describe_outside(self, lists: Sequence[HypothesisList], ranking: Ranking) -> tuple[float, ...]:
        """Return the values of `OUTSIDE_TERMS`, given the normalized ranking of `lists`."""
        if self.type is SINGLE:
            return 1.0, lists[0].features.outside, 0.0, 0.0
        weights = [exp(self.weigh_list(hypotheses)) for hypotheses in lists]
        odds = sum(weight * hypotheses.features.outside for weight, hypotheses in zip(weights, lists)) / sum(
            weights
        )
        return 1.0, odds, log(sum(weights)), ranking[0][1]
