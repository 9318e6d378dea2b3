"""Training: maximum a posteriori weights, with the defaults as the mean of the prior.

Counts leave a word's own rows out, so decoding a training row shows how a new word would fare. The weights of
the choices are fitted on the derivations that the decoder finds in that way. The rows of other lemmas then
calibrate the mixtures. With dev rows, all the mixtures' weights are fitted on those instead.
"""

from collections.abc import Mapping, Sequence
from math import exp
from typing import NamedTuple

import numpy as np

from morphlattice.fst.automata.lattice import normalize_costs
from morphlattice.fst.generation.decoder import Decoder, Decoding
from morphlattice.fst.generation.derivations import OUTSIDE_BIAS, Beam, Search
from morphlattice.fst.generation.mixture import Mixture
from morphlattice.fst.generation.sources import SourceFeatures
from morphlattice.fst.loglinear import fit_softmax

_CHOICE_PRECISION, _SCALE_PRECISION = 120.0, 2.0
_SCORE_PRECISION, _SOURCE_PRECISION, _OUTSIDE_PRECISION = 25.0, 3.0, 3.0
_CANDIDATE_COUNT, TRAINING_BEAM = 12, Beam(30, 14.0)
_MIN_POWER, _OUTLIER_PROBABILITY = 0.05, 0.02


class ChoiceInstances(NamedTuple):
    """Candidate lists end to end, with a row of features per candidate. A list's last is "no candidate"."""

    features: np.ndarray
    list_sizes: np.ndarray
    gold_ranks: np.ndarray


def collect_choice_instances(
    decoder: Decoder, forms: Mapping[Search, str], from_lemma: bool
) -> ChoiceInstances:
    """Return a training instance for each search that finds any form, given the right form of each."""
    from scipy.sparse import csr_array  # Slow to import, and only training needs it.

    feature_count = len(decoder.deriver.models[from_lemma].names)
    blocks, list_sizes, gold_ranks = [], [], []
    batches: dict[int, list] = {}
    for search, result in decoder.deriver.run_searches(list(forms), trace=True):
        if batches and id(result.choices) not in batches:
            blocks.append(_sum_features(batches.popitem()[1], feature_count, csr_array))
        kept = [
            d
            for rank, d in enumerate(result.derivations)
            if rank < _CANDIDATE_COUNT or d.form == forms[search]
        ]
        batches.setdefault(id(result.choices), []).append((search, result, kept))
        list_sizes.append(len(kept) + 1)
        gold_ranks.append([*(derivation.form for derivation in kept), forms[search]].index(forms[search]))
    blocks += [_sum_features(batch, feature_count, csr_array) for batch in batches.values()]
    features = np.concatenate([np.zeros((0, feature_count), np.float32), *blocks])
    return ChoiceInstances(features, np.array(list_sizes, int), np.array(gold_ranks, int))


def _sum_features(batch: list, feature_count: int, csr_array: type) -> np.ndarray:
    """Return the features of each derivation in one batch of searches, as the sum over its choices."""
    paths = [choices for *_, kept in batch for choices in (*(derivation.choices for derivation in kept), ())]
    features = np.zeros((len(paths), feature_count), np.float32)
    for kind, weighed in batch[0][1].choices.items():
        cells = np.array(
            [(row, i) for row, path in enumerate(paths) for k, i in path if k == kind], int
        ).reshape(-1, 2)
        incidence = csr_array(
            (np.ones(len(cells), np.float32), cells.T), shape=(len(paths), len(weighed.weights))
        )
        for offset, block in weighed.blocks:
            features[:, offset : offset + len(block)] = incidence @ block.T
    outside_rows = np.cumsum([len(kept) + 1 for *_, kept in batch]) - 1
    features[outside_rows, 0] = OUTSIDE_BIAS
    features[outside_rows, 1] = np.log1p([search.rule_set.size for search, *_ in batch])
    return features


def fit_choices(instances: ChoiceInstances, prior: np.ndarray) -> np.ndarray:
    """Return the weights of a choice model that best explain `instances`, pulled toward `prior`."""
    features, list_sizes, gold_ranks = instances
    if not len(list_sizes):
        return prior
    starts = np.cumsum(list_sizes) - list_sizes
    return fit_softmax(
        features,
        starts,
        starts + gold_ranks,
        prior_mean=prior,
        prior_precision=_CHOICE_PRECISION,
        solver_options={"maxiter": 25},
    )


class MixtureInstance(NamedTuple):
    """One query's candidates, in the terms of `Mixture`'s weights."""

    mixture: Mixture
    costs: np.ndarray
    """A row per candidate, and a column for each path term and form model."""
    list_features: np.ndarray
    """A row per hypothesis list, and a column for each feature of each source."""
    probabilities: np.ndarray
    """Each list's probability of each candidate."""
    gold_index: int


def describe_decoding(decoder: Decoder, decoding: Decoding, gold_form: str) -> MixtureInstance | None:
    """Return the training instance of a decoding, or None if its lists lack `gold_form`."""
    query, mixture, lists = decoding
    columns = {
        form: index for index, form in enumerate({form: None for item in lists for form, _ in item.ranking})
    }
    if gold_form not in columns:
        return None
    sources = mixture.type.sources
    list_features = np.zeros((len(lists), len(sources), len(SourceFeatures._fields)))
    probabilities = np.zeros((len(lists), len(columns)))
    for row, hypotheses in enumerate(lists):
        if sources:
            list_features[row, sources.index(hypotheses.source)] = hypotheses.features
        for form, cost in hypotheses.ranking:
            probabilities[row, columns[form]] = exp(-cost)
    costs = [[term.get(form, 0.0) for form in columns] for term in mixture.compute_path_terms(lists).values()]
    if mixture.type.form_models:
        costs += decoder.form_models.compute_costs(query.tag_key, mixture.type.form_models, list(columns))
    matrix = np.array(costs).reshape(-1, len(columns)).T
    return MixtureInstance(
        mixture, matrix, list_features.reshape(len(lists), -1), probabilities, columns[gold_form]
    )


def fit_mixture(instances: Sequence[MixtureInstance], weights: Mapping[str, float]) -> dict[str, float]:
    """Return the fitted weights of the one mixture that all `instances` use, pulled toward `weights`."""
    from scipy.optimize import minimize
    from scipy.sparse import block_diag, csr_array

    mixture = instances[0].mixture
    names, split = mixture.score_names + mixture.source_names, len(mixture.score_names)
    prior = np.array([weights.get(name, 0.0) for name in names])
    precision = np.where(np.arange(len(names)) < split, _SCORE_PRECISION, _SOURCE_PRECISION)
    sizes = np.array([len(instance.costs) for instance in instances])
    starts = np.cumsum(sizes) - sizes
    gold_rows = starts + [instance.gold_index for instance in instances]
    costs = np.concatenate([instance.costs for instance in instances])
    list_features = np.concatenate([instance.list_features for instance in instances])
    by_list = block_diag([csr_array(instance.probabilities) for instance in instances], format="csr")
    by_candidate = by_list.T.tocsr()

    def compute_loss_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
        power, list_weights = values[0], np.exp(np.clip(list_features @ values[split:], -50, 50))
        totals = by_candidate @ list_weights
        scores = power * np.log(totals) - costs @ values[1:split]
        gradient = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes))
        gradient /= np.repeat(np.add.reduceat(gradient, starts), sizes)
        gold = gradient[gold_rows]
        gradient[gold_rows] -= 1
        gradient *= np.repeat(gold / (gold + _OUTLIER_PROBABILITY), sizes)  # Noisy rows must not dominate.
        by_feature = (power * list_weights * (by_list @ (gradient / totals))) @ list_features
        shift = values - prior
        loss = precision @ shift**2 / 2 - np.log(gold + _OUTLIER_PROBABILITY).sum()
        return loss, np.concatenate(
            [[gradient @ np.log(totals)], -gradient @ costs, by_feature]
        ) + precision * shift

    bounds = [(_MIN_POWER, None)] + [(None, None)] * (len(names) - 1)
    result = minimize(
        compute_loss_and_gradient, prior, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-6}
    )
    return dict(zip(names, result.x.tolist()))


class Outcome(NamedTuple):
    """How one held-out query fared, in the terms that calibration needs."""

    mixture: Mixture
    outside_features: tuple[float, ...]
    costs: list[float]
    """The normalized costs of the lattice's forms."""
    gold_rank: int | None


def describe_outcome(decoding: Decoding, gold_form: str) -> Outcome | None:
    """Return the outcome of a decoding, or None if it has no forms."""
    if not (ranking := normalize_costs(decoding.rank_forms())):
        return None
    forms, costs = zip(*ranking)
    features = decoding.mixture.describe_outside(decoding.lists, ranking)
    return Outcome(
        decoding.mixture, features, list(costs), forms.index(gold_form) if gold_form in forms else None
    )


def fit_calibration(
    outcomes: Sequence[Outcome], weights: Mapping[str, float], max_scale: float
) -> dict[str, float]:
    """Return one mixture's weights with a fitted temperature and a fitted probability of forms outside it."""
    mixture, scale = outcomes[0].mixture, 1.0
    if inside := [outcome for outcome in outcomes if outcome.gold_rank is not None]:
        sizes = np.array([len(outcome.costs) for outcome in inside])
        starts, scores = (
            np.cumsum(sizes) - sizes,
            -np.concatenate([outcome.costs for outcome in inside])[:, None],
        )
        gold_rows = starts + [outcome.gold_rank for outcome in inside]
        (scale,) = fit_softmax(
            scores,
            starts,
            gold_rows,
            prior_mean=np.ones(1),
            prior_precision=_SCALE_PRECISION,
            bounds=(0.1, max_scale),
        )
    features = np.zeros((2 * len(outcomes), len(mixture.outside_names)))
    features[1::2] = [outcome.outside_features for outcome in outcomes]
    starts = np.arange(0, len(features), 2)
    outside = fit_softmax(
        features,
        starts,
        starts + [outcome.gold_rank is None for outcome in outcomes],
        prior_mean=np.array([weights.get(name, 0.0) for name in mixture.outside_names]),
        prior_precision=np.array([1, 10, 10, 10]) * _OUTSIDE_PRECISION / 3,
    )
    scaled = {name: float(scale) * weights.get(name, 0.0) for name in mixture.score_names}
    return scaled | dict(zip(mixture.outside_names, outside.tolist()))
