"""Completing the features of units: portmanteaus, and the two halves of a circumfix.

The segmenter gives a unit the fewest features that identify it, so English *-s* may have only `3`.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from morphlattice.fst.morphs.gloss_features import Features
from morphlattice.fst.morphs.units import Analysis, Problem, Unit

_MIN_IMPLIED_FRACTION, _MIN_CIRCUMFIX_ROW_COUNT = 0.95, 3


class Fusion:
    def __init__(self, analyses: Mapping[Problem, Analysis], row_counts: Mapping[Problem, int]) -> None:
        self._totals: Counter[Unit] = Counter()
        feature_counts: dict[Unit, Counter[str]] = defaultdict(Counter)
        stacking_counts: dict[tuple[bool, Features], Counter[bool]] = defaultdict(Counter)
        for problem, (_, units, _) in analyses.items():
            for unit in units:
                self._totals[unit] += row_counts[problem]
                feature_counts[unit].update(dict.fromkeys(problem.features, row_counts[problem]))
                is_stacked = sum(other.is_prefix == unit.is_prefix for other in units) > 1
                stacking_counts[unit.is_prefix, unit.features][is_stacked] += row_counts[problem]
        self._implied_features = {
            unit: {f for f, count in counts.items() if count >= _MIN_IMPLIED_FRACTION * self._totals[unit]}
            for unit, counts in feature_counts.items()
        }
        self._portmanteaus = {
            key
            for key, counts in stacking_counts.items()
            if counts[False] >= _MIN_IMPLIED_FRACTION * counts.total()
        }
        # A feature that mostly has no unit to imply it is a zero morph, even where an allomorph implies it.
        balances: Counter[str] = Counter()
        for problem, (_, units, unexpressed) in analyses.items():
            for feature in unexpressed:
                is_implied = any(feature in self._implied_features[unit] for unit in units)
                balances[feature] += -row_counts[problem] if is_implied else row_counts[problem]
        self._zero_features = set(+balances)

    def fuse_features(
        self, units: Sequence[Unit], unexpressed: Features
    ) -> tuple[tuple[Unit, ...], Features]:
        """Return `units` with their complete features, and the features that remain unexpressed.

        A unit takes the unexpressed features that it implies. A morph that never stacks with others on its
        side of the stem takes all of them. A prefix and a suffix that imply each other share their features.
        """
        features = [unit.features for unit in units]
        for index, unit in reversed(list(enumerate(units))):
            implied = self._implied_features.get(unit, set()) - self._zero_features
            is_portmanteau = (unit.is_prefix, unit.features) in self._portmanteaus
            features[index] += tuple(f for f in unexpressed if is_portmanteau or f in implied)
            unexpressed = tuple(f for f in unexpressed if f not in features[index])
        if len(units) == 2 and self._is_circumfix(*units):
            features = [tuple({*features[0], *features[1]})] * 2
        return tuple(u._replace(features=tuple(sorted(f))) for u, f in zip(units, features)), unexpressed

    def _is_circumfix(self, first: Unit, second: Unit) -> bool:
        return first.is_prefix != second.is_prefix and all(
            self._totals[unit] >= _MIN_CIRCUMFIX_ROW_COUNT
            and self._implied_features[unit] >= set(other.features)
            for unit, other in ((first, second), (second, first))
        )
