"""Merging and splitting units in all analyses at once, which reanalysing one pattern at a time cannot do."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import product

from morphlattice.fst.morphs.gloss_features import Features
from morphlattice.fst.morphs.units import Analysis, Problem, Unit, list_offsets

type Replacements = dict[tuple[Unit, ...], tuple[Unit, ...]]

_MIN_BOUND_FRACTION, _MIN_BOUND_WEIGHT = 0.8, 3.0


def _sum_weights(
    analyses: Mapping[Problem, Analysis], weights: Mapping[Problem, float]
) -> tuple[dict[Unit, float], dict[str, float]]:
    """Return the total weight of each unit, and of each feature where it is unexpressed."""
    unit_weights: dict[Unit, float] = defaultdict(float)
    zero_weights: dict[str, float] = defaultdict(float)
    for problem, analysis in analyses.items():
        for unit in analysis.units:
            unit_weights[unit] += weights[problem]
        for feature in analysis.unexpressed:
            zero_weights[feature] += weights[problem]
    return unit_weights, zero_weights


def _list_junctions(problem: Problem, analysis: Analysis) -> list[int]:
    """Return the index of each unit that the next unit follows with no separator."""
    offsets = list_offsets(problem.patterns[analysis.pattern_index][0], analysis.units)
    return [i for i, unit in enumerate(analysis.units[:-1]) if offsets[i] + len(unit.text) == offsets[i + 1]]


def find_merges(analyses: Mapping[Problem, Analysis], weights: Mapping[Problem, float]) -> Replacements:
    """Return a merged unit for each pair of adjacent units of which one seldom occurs without the other.

    One symbol with features that are usually unexpressed (the *y* of *oda-y-a*) is no morph, and joins the
    next unit without them.
    """
    unit_weights, zero_weights = _sum_weights(analyses, weights)
    pair_weights: dict[tuple[Unit, ...], float] = defaultdict(float)
    for problem, analysis in analyses.items():
        for index in _list_junctions(problem, analysis):
            pair_weights[analysis.units[index : index + 2]] += weights[problem]
    # The rarer allomorphs of a morph have restricted contexts, which is no evidence that they are bound.
    max_weights: dict[tuple[bool, Features], float] = defaultdict(float)
    for (is_prefix, _, features), weight in unit_weights.items():
        max_weights[is_prefix, features] = max(max_weights[is_prefix, features], weight)
    merges: Replacements = {}
    for (left, right), weight in pair_weights.items():
        min_weight = min(max_weights[unit.is_prefix, unit.features] for unit in (left, right))
        has_zero_features = all(zero_weights[f] > 2 * unit_weights[left] for f in left.features)
        if len(left.text) == 1 and not left.is_prefix and has_zero_features:
            merges[left, right] = (right._replace(text=left.text + right.text),)
        elif weight >= max(_MIN_BOUND_WEIGHT, _MIN_BOUND_FRACTION * min_weight):
            features = tuple(sorted({*left.features, *right.features}))
            merges[left, right] = (Unit(left.is_prefix, left.text + right.text, features),)
    return merges


def find_splits(analyses: Mapping[Problem, Analysis], weights: Mapping[Problem, float]) -> Replacements:
    """Return the two parts of each unit that two more frequent units spell."""
    unit_weights, zero_weights = _sum_weights(analyses, weights)
    units_by_text: dict[tuple[bool, str], list[Unit]] = defaultdict(list)
    for unit in unit_weights:
        units_by_text[unit.is_prefix, unit.text].append(unit)
    splits: Replacements = {}
    for unit, weight in unit_weights.items():
        is_prefix, text, features = unit
        required_features = {feature for feature in features if zero_weights[feature] <= 2 * weight}
        for offset in range(1, len(text)):
            for left, right in product(
                *(units_by_text[is_prefix, t] for t in (text[:offset], text[offset:]))
            ):
                part_weight = min(unit_weights[left], unit_weights[right])
                if (
                    part_weight > weight
                    and required_features <= {*left.features, *right.features} <= set(features)
                    and set(left.features).isdisjoint(right.features)
                ):
                    weight, splits[unit,] = part_weight, (left, right)
    return splits


def apply_replacements(problem: Problem, analysis: Analysis, replacements: Replacements) -> tuple[Unit, ...]:
    """Return the units of `analysis` after `replacements`. Only adjacent units are replaced as a pair."""
    units = analysis.units
    for index in reversed(_list_junctions(problem, analysis)):
        pair = units[index : index + 2]
        units = units[:index] + replacements.get(pair, pair) + units[index + 2 :]
    return tuple(part for unit in units for part in replacements.get((unit,), (unit,)))
