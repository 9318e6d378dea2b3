"""Symbols that alternate in affixes according to their context: vowel harmony and assimilation."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

type Site = tuple[str, int]
"""A form and an offset in it."""

_MAX_AFFIXES, _MAX_ROWS_PER_AFFIX, _MAX_SITES = 8, 12, 1500
_MIN_PAIR_FRACTION, _MIN_SITE_COUNT, _MIN_AFFIX_COUNT = 0.05, 6, 2
_MAX_ERROR, _MAX_RELATIVE_ERROR, _MIN_TRIGGER_PURITY = 0.15, 0.35, 0.85


class Alternation(NamedTuple):
    """A set of `symbols`, of which the nearest trigger on one side selects one."""

    symbols: str
    """By descending frequency."""
    is_progressive: bool
    """Whether the trigger precedes the symbol."""
    triggers: frozenset[str] | None
    """The vowels that trigger harmony, or None if the adjacent symbol is the trigger."""
    outputs: dict[str, str]
    """The symbol that each trigger selects. The trigger "" is the edge of the word."""

    def find_trigger(self, form: str, offset: int) -> str:
        """Return the trigger of `form[offset]`."""
        symbols = form[:offset][::-1] if self.is_progressive else form[offset + 1 :]
        return next((s for s in symbols if self.triggers is None or s in self.triggers), "")

    def select_symbol(self, form: str, offset: int) -> str:
        """Return the symbol that the context of `form[offset]` selects."""
        return self.outputs.get(self.find_trigger(form, offset), self.symbols[0])


def find_alternations(
    groups: Iterable[Sequence[tuple[str, int, int]]], vowels: frozenset[str]
) -> list[Alternation]:
    """Return the alternations in `groups`, each the (form, start, end) of one tag's prefixes or suffixes."""
    sites: dict[frozenset[str], set[Site]] = defaultdict(set)
    frames: dict[frozenset[str], set[tuple[str, str]]] = defaultdict(set)
    pair_counts: Counter[frozenset[str]] = Counter()
    for group in groups:
        uses: dict[str, list[Site]] = defaultdict(list)
        for form, start, end in group:
            uses[form[start:end]].append((form, start))
        affixes = sorted(uses, key=lambda affix: (-len(uses[affix]), affix))[:_MAX_AFFIXES]
        for first, second in combinations(affixes, 2):
            for offset in _list_differences(first, second, vowels):
                pair = frozenset((first[offset], second[offset]))
                pair_counts[pair] += min(len(uses[first]), len(uses[second]))
                frames[pair].add((min(first, second), max(first, second)))
                for affix in first, second:
                    sites[pair].update((f, start + offset) for f, start in uses[affix][:_MAX_ROWS_PER_AFFIX])
    max_counts: dict[str, int] = {}
    classes: dict[frozenset[str], tuple[set[Site], Alternation]] = {}
    for pair, count in sorted(pair_counts.items(), key=lambda item: (-item[1], sorted(item[0]))):
        max_count = max(max_counts.setdefault(symbol, count) for symbol in pair)
        if count < _MIN_PAIR_FRACTION * max_count or len(frames[pair]) < _MIN_AFFIX_COUNT:
            continue
        overlapping = [members for members in classes if members & pair]
        merged_sites = sites[pair].union(*(classes[members][0] for members in overlapping))
        if (
            not any(pair <= members for members in overlapping)
            and _fit_alternation(sites[pair], vowels)
            and (alternation := _fit_alternation(merged_sites, vowels))
        ):
            classes = {members: value for members, value in classes.items() if members not in overlapping}
            classes[pair.union(*overlapping)] = merged_sites, alternation
    return [classes[members][1] for members in sorted(classes, key=min)]


def _list_differences(first: str, second: str, vowels: frozenset[str]) -> list[int]:
    """Return the offsets at which two affixes differ, if they differ only in vowels and in one consonant."""
    if len(first) != len(second):
        return []
    offsets = [i for i in range(len(first)) if first[i] != second[i]]
    consonant_count = sum(first[i] not in vowels for i in offsets)
    is_parallel = all((first[i] in vowels) == (second[i] in vowels) for i in offsets)
    return offsets if is_parallel and consonant_count <= (len(offsets) < len(first)) else []


def _fit_alternation(sites: set[Site], vowels: frozenset[str]) -> Alternation | None:
    """Return the alternation that best predicts the symbols at `sites`, or None if none predicts them."""
    if len(sites) < _MIN_SITE_COUNT:
        return None
    sample = sorted(sites)[:: len(sites) // _MAX_SITES + 1]
    totals = Counter(form[offset] for form, offset in sample)
    symbols = "".join(symbol for symbol, _ in totals.most_common())
    min_error = min(_MAX_ERROR * len(sample), _MAX_RELATIVE_ERROR * (len(sample) - totals[symbols[0]]))
    best = None
    candidates = [
        Alternation(symbols, side, vowels if symbols[0] in vowels else None, {}) for side in (True, False)
    ]
    for candidate in candidates:
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for form, offset in sample:
            counts[candidate.find_trigger(form, offset)][form[offset]] += 1
        outputs = {trigger: counter.most_common(1)[0][0] for trigger, counter in counts.items()}
        hit_count = sum(counts[trigger][symbol] for trigger, symbol in outputs.items())
        error = len(sample) - hit_count + 0.25 * sum(symbol != symbols[0] for symbol in outputs.values())
        if error < min_error and set(outputs.values()) == set(symbols):
            best, min_error = candidate._replace(outputs=outputs), error
        if candidate.triggers == vowels:  # A vowel that predicts nothing may be transparent to harmony.
            neutral = {
                t for t, s in outputs.items() if counts[t][s] < _MIN_TRIGGER_PURITY * counts[t].total()
            }
            candidates += [candidate._replace(triggers=vowels - neutral)] * bool(neutral & vowels)
    return best
