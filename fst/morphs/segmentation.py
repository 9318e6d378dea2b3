"""Cutting affixes into morphs, and assigning a tag's features to them.

Units are drawn from a Chinese restaurant process, so a unit costs less the more other patterns use it, and a
new unit pays for its symbols and for features that its string does not predict.
A feature may also be unexpressed, or expressed twice (a circumfix), at a cost.

Training visits the distinct patterns, the simplest first, and keeps the best analysis of each. The search
extends known units from both edges of a pattern and allows one new span between them, so it is polynomial.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import exp, inf, log, log1p

from morphlattice.fst.morphs.gloss_features import Features
from morphlattice.fst.morphs.restructuring import apply_replacements, find_merges, find_splits
from morphlattice.fst.morphs.units import STEM, Analysis, Problem, Unit, list_offsets

_PASS_COUNT = 5
_FIRST_MERGE_PASS = 2
_BEAM_WIDTH = 4
_MAX_UNIT_LENGTH = 12
_CONCENTRATION = 20.0
_SYMBOL_COST = 3.0
_FEATURE_COST = 1.0
_REPEAT_COST = 6.0
_WEIGHT_EXPONENT = 0.5
_ZERO_PRIOR_WEIGHT = 5.0
_RECALL_EXPONENT = 0.5
_EXPRESSION_WEIGHT = 2.0
_MARKEDNESS_SCALE = 5.0
_POSITION_WEIGHT = 0.5


type _Path = tuple[float, int, tuple[Unit, ...]]
"""A cost, the bit mask of the expressed features, and the units."""


class Segmenter:
    def __init__(
        self,
        row_counts: Mapping[Problem, int],
        space: str | None,
        bound_symbols: frozenset[str],
        zero_rate: float,
    ) -> None:
        """No unit starts with one of `bound_symbols`. `zero_rate` is the prior of an unexpressed feature."""
        self._separators = {STEM, space or STEM}
        self._bound_symbols, self._zero_rate = bound_symbols, zero_rate
        self._counts: dict[tuple[bool, str], dict[Features, float]] = {}
        self._total = 0.0
        self._position_counts: dict[tuple[Features, bool], list[float]] = defaultdict(lambda: [0.0] * 4)
        self._zero_counts: dict[str, float] = defaultdict(float)
        self._feature_counts: dict[str, float] = defaultdict(float)
        problems = sorted(
            row_counts, key=lambda p: (len(p.patterns) > 1, len(p.features), len(p.patterns[0][0]), p)
        )
        self._count_substrings(problems)
        # A frequent feature is the unmarked value of its category, which is the likeliest to be unexpressed.
        self._zero_priors = {
            feature: zero_rate * min(1, _MARKEDNESS_SCALE * bits.bit_count() / len(problems)) ** 2
            for feature, bits in self._feature_sets.items()
        }
        self.analyses: dict[Problem, Analysis] = {}
        weights = {problem: row_counts[problem] ** _WEIGHT_EXPONENT for problem in problems}
        for pass_index in range(_PASS_COUNT):
            if pass_index >= _FIRST_MERGE_PASS:
                for find_replacements in find_merges, find_splits:
                    replacements = find_replacements(self.analyses, weights)
                    for problem, analysis in self.analyses.items():
                        self._replace_units(
                            problem, apply_replacements(problem, analysis, replacements), weights[problem]
                        )
            for problem, weight in weights.items():
                if problem in self.analyses:
                    self._update_counts(problem, self.analyses[problem], -weight)
                self.analyses[problem] = self._find_best_analysis(problem)
                self._update_counts(problem, self.analyses[problem], weight)

    def _replace_units(self, problem: Problem, units: tuple[Unit, ...], weight: float) -> None:
        if units != (analysis := self.analyses[problem]).units:
            unexpressed = tuple(f for f in problem.features if all(f not in unit.features for unit in units))
            self._update_counts(problem, analysis, -weight)
            self.analyses[problem] = Analysis(analysis.pattern_index, units, unexpressed)
            self._update_counts(problem, self.analyses[problem], weight)

    def _compute_zero_cost(self, feature: str) -> float:
        zero_count = max(self._zero_counts.get(feature, 0), 0) + _ZERO_PRIOR_WEIGHT * self._zero_priors.get(
            feature, self._zero_rate
        )
        return -log(zero_count / (self._feature_counts.get(feature, 0) + _ZERO_PRIOR_WEIGHT))

    def get_analysis(self, problem: Problem) -> Analysis:
        """Return the analysis of a training `problem`, or search for that of a new one."""
        return self.analyses.get(problem) or self._find_best_analysis(problem)

    def _count_substrings(self, problems: Sequence[Problem]) -> None:
        """Index the problems by substring and by feature, as bit sets, for `_compute_feature_cost`."""
        self._substring_sets: dict[tuple[bool, str], int] = defaultdict(int)
        self._feature_sets: dict[str, int] = defaultdict(int)
        for index, (features, patterns) in enumerate(problems):
            pattern, bit = patterns[0][0], 1 << index
            for key in {key for spans in self._list_spans(pattern) for _, key in spans}:
                self._substring_sets[key] |= bit
            for feature in features:
                self._feature_sets[feature] |= bit
        self._feature_costs: dict[tuple[tuple[bool, str], str], float] = {}

    def _compute_feature_cost(self, key: tuple[bool, str], feature: str) -> float:
        """Return the cost of `feature` in a new unit: less where the string and the feature co-occur."""
        if (cost := self._feature_costs.get((key, feature))) is None:
            with_string, with_feature = self._substring_sets.get(key, 0), self._feature_sets.get(feature, 0)
            both = (with_string & with_feature).bit_count() + 0.5
            precision, recall = both / (with_string.bit_count() + 1), both / (with_feature.bit_count() + 1)
            cost = _FEATURE_COST - log(precision) - _RECALL_EXPONENT * log(recall)
            if with_string and with_feature:
                self._feature_costs[key, feature] = cost
        return cost

    def _update_counts(self, problem: Problem, analysis: Analysis, weight: float) -> None:
        pattern = problem.patterns[analysis.pattern_index][0]
        for unit, start in zip(analysis.units, list_offsets(pattern, analysis.units)):
            for index in _classify_position(pattern, start, start + len(unit.text)):
                self._position_counts[unit.features, unit.is_prefix][index] += weight
            counts = self._counts.setdefault(unit[:2], {})
            counts[unit.features] = counts.get(unit.features, 0.0) + weight
            if counts[unit.features] < 1e-6:
                del counts[unit.features]
            self._total += weight
        for feature in problem.features:
            self._feature_counts[feature] += weight
        for feature in analysis.unexpressed:
            self._zero_counts[feature] += weight

    def _list_spans(self, pattern: str) -> Iterator[list[tuple[int, tuple[bool, str]]]]:
        """Yield, by offset in `pattern`, the (end, (is_prefix, text)) of each unit that may start there."""
        stem_offset = pattern.index(STEM)
        for start in range(len(pattern)):
            spans = []
            for end in range(start + 1, min(start + _MAX_UNIT_LENGTH, len(pattern)) + 1):
                if pattern[end - 1] in self._separators:
                    break
                if pattern[end : end + 1] not in self._bound_symbols:
                    spans.append((end, (start < stem_offset, pattern[start:end])))
            yield spans

    def _find_best_analysis(self, problem: Problem) -> Analysis:
        features = problem.features
        zero_costs = list(map(self._compute_zero_cost, features))
        min_cost, best = inf, Analysis(0, (), features)
        for index, (pattern, pattern_cost) in enumerate(problem.patterns):
            if pattern_cost < min_cost and (
                path := self._search_pattern(pattern, features, zero_costs, min_cost - pattern_cost)
            ):
                cost, mask, units = path
                min_cost = cost + pattern_cost
                best = Analysis(index, units, tuple(f for i, f in enumerate(features) if not mask >> i & 1))
        return best

    def _search_pattern(
        self, pattern: str, features: Features, zero_costs: Sequence[float], max_cost: float
    ) -> _Path | None:
        """Return the best analysis of `pattern` if it costs less than `max_cost`."""
        log_total = log(self._total + _CONCENTRATION)
        arcs = list(self._generate_arcs(pattern, features, log_total))
        forward = _extend_paths(arcs, 0)
        backward = _extend_paths([(end, start, *arc) for start, end, *arc in reversed(arcs)], len(pattern))
        best = None
        for cost, mask, units in forward.get(len(pattern), ()):
            cost += sum(zero_cost for i, zero_cost in enumerate(zero_costs) if not mask >> i & 1)
            if cost < max_cost:
                max_cost, best = cost, (cost, mask, units)
        new_unit_cost = log_total - log(_CONCENTRATION)
        spans = sorted(
            (left[0][0] + right[0][0] + _SYMBOL_COST * (end - start), start, end)
            for start, left in forward.items()
            if pattern[start : start + 1] not in self._separators
            for end, right in backward.items()
            if start < end and pattern[end - 1] not in self._separators
        )
        for _, start, end in spans:
            min_cost = forward[start][0][0] + backward[end][0][0] + new_unit_cost
            if min_cost + _SYMBOL_COST * (end - start) / 2 >= max_cost:
                continue
            keys = self._split_span(pattern, start, end)
            span_cost = sum(new_unit_cost + _SYMBOL_COST * len(text) for _, text in keys)
            if min_cost - new_unit_cost + span_cost >= max_cost:
                continue
            costs = [
                [
                    self._compute_feature_cost(key, feature) - _EXPRESSION_WEIGHT * log1p(-exp(-zero_cost))
                    for feature, zero_cost in zip(features, zero_costs)
                ]
                for key in keys
            ]
            for left_cost, left_mask, left_units in forward[start]:
                for right_cost, right_mask, right_units in backward[end]:
                    cost = (
                        left_cost
                        + right_cost
                        + span_cost
                        + _REPEAT_COST * (left_mask & right_mask).bit_count()
                    )
                    if cost >= max_cost:
                        continue
                    feature_cost, masks = _assign_features(costs, zero_costs, mask := left_mask | right_mask)
                    if (cost := cost + feature_cost) < max_cost:
                        new_units = []
                        for key, new_mask in zip(keys, masks):
                            mask |= new_mask
                            new_units.append(
                                Unit(*key, tuple(f for i, f in enumerate(features) if new_mask >> i & 1))
                            )
                        max_cost, best = cost, (cost, mask, (*left_units, *new_units, *right_units[::-1]))
        return best

    def _generate_arcs(
        self, pattern: str, features: Features, log_total: float
    ) -> Iterator[tuple[int, int, float, int, tuple[Unit, ...]]]:
        """Yield (start, end, cost, feature mask, units) for each separator and known unit, by `start`."""
        for start, spans in enumerate(self._list_spans(pattern)):
            if pattern[start] in self._separators:
                yield start, start + 1, 0.0, 0, ()
            for end, key in spans:
                if counts := self._counts.get(key):
                    for unit_features, count in counts.items():
                        for mask in _list_masks(unit_features, features):
                            positions = self._position_counts[unit_features, key[0]]
                            cost = log_total - log(count)
                            for i in _classify_position(pattern, start, end):
                                cost -= _POSITION_WEIGHT * log(
                                    (positions[i] + 0.5) / (max(positions[i], positions[i ^ 1]) + 0.5)
                                )
                            yield start, end, cost, mask, (Unit(*key, unit_features),)

    def _split_span(self, pattern: str, start: int, end: int) -> list[tuple[bool, str]]:
        """Return the (is_prefix, text) of each part of `pattern[start:end]` between separators."""
        stem_offset, keys = pattern.index(STEM), []
        for offset in range(start, end + 1):
            if offset == end or pattern[offset] in self._separators:
                if start < offset:
                    keys.append((start < stem_offset, pattern[start:offset]))
                start = offset + 1
        return keys


def _classify_position(pattern: str, start: int, end: int) -> tuple[int, int]:
    """Return 1 if the span is at an edge of `pattern` (else 0), and 3 if it adjoins the stem (else 2)."""
    return int(start == 0 or end == len(pattern)), 2 + (
        STEM in (pattern[start - 1 : start], pattern[end : end + 1])
    )


def _list_masks(subset: Features, features: Features) -> list[int]:
    """Return the bit masks of `subset` in `features`. There are several if a feature repeats."""
    masks = [0]
    for feature in subset:
        if feature not in features:
            return []
        bits = [1 << i for i, other in enumerate(features) if other == feature]
        masks = [mask | bit for mask in masks for bit in bits if bit > mask][:_BEAM_WIDTH]
    return masks


def _extend_paths(arcs: Sequence[tuple], origin: int) -> dict[int, list[_Path]]:
    """Return the best paths from `origin` to each offset. An arc must follow those that enter its source."""
    pending: dict[int, dict[int, _Path]] = defaultdict(dict, {origin: {0: (0.0, 0, ())}})
    beams: dict[int, list[_Path]] = {}
    for source, target, arc_cost, arc_mask, arc_units in sorted(arcs, key=lambda arc: abs(arc[0] - origin)):
        if source not in pending:
            continue
        if source not in beams:
            beams[source] = sorted(pending[source].values())[:_BEAM_WIDTH]
        paths = pending[target]
        for cost, mask, units in beams[source]:
            cost += arc_cost + _REPEAT_COST * (mask & arc_mask).bit_count()
            mask |= arc_mask
            if mask not in paths or cost < paths[mask][0]:
                paths[mask] = cost, mask, units + arc_units
    return {
        offset: beams.get(offset) or sorted(paths.values())[: 2 * _BEAM_WIDTH]
        for offset, paths in pending.items()
    }


def _assign_features(
    costs: Sequence[Sequence[float]], zero_costs: Sequence[float], expressed_mask: int
) -> tuple[float, list[int]]:
    """Return the cost and the feature masks of new units, given each unit's cost for each feature.

    Each unit takes at least one feature. A feature outside `expressed_mask` goes where it costs least.
    """
    total, masks = 0.0, []
    fallback_costs = list(zero_costs)
    for row in costs[1:]:
        fallback_costs = list(map(min, fallback_costs, row))
    for row in costs:
        _, index = min(
            (
                cost
                + (_REPEAT_COST if expressed_mask >> i & 1 else -min(cost, fallback_costs[i]))
                + 0.01 * cost,
                i,
            )
            for i, cost in enumerate(row)
        )
        total += row[index] + _REPEAT_COST * (expressed_mask >> index & 1)
        expressed_mask |= 1 << index
        masks.append(1 << index)
    for index, zero_cost in enumerate(zero_costs):
        if not expressed_mask >> index & 1:
            cost, unit_index = min((row[index], i) for i, row in enumerate(costs))
            total += min(cost, zero_cost)
            masks[unit_index] |= (cost < zero_cost) << index
    return total, masks
