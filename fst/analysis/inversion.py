"""The rules of all tags, inverted and joined into one transducer from forms to stems.

The query is an initial change's label, the rest of the form backwards, `BOUNDARY_LABEL` and the lemma's start
backwards. The output is a tagged suffix's label and the lemma without that suffix, backwards.

An `InitialChange` is a prefix change, with or without a moved particle; the query has a branch for each that
fits. A `TaggedSuffix` is a tag with one of its suffix changes. Suffixes share a trie, so the work for a form
does not grow with the number of tags.

Where a suffix ends, the query offers `TRIGGER_MARKER` and then the label of each *trigger* in the rest of the
form: a substring that some stem change writes. A stem change is tried only after its trigger.

A path costs −log P(tag, rule), less the log-odds of the symbols beside each change. `lemma_model` adds the
cost of the lemma, which makes the total a joint probability.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import product
from math import log
from statistics import fmean
from typing import NamedTuple

import numpy as np

from morphlattice.fst.alphabet.symbols import BOUNDARY, FIRST_OOV_LABEL, Alphabet
from morphlattice.fst.automata.fst_builder import FIRST_AUXILIARY_LABEL, START, FstBuilder, reverse_labels
from morphlattice.fst.induction.allomorphs import MIN_COMPLETE_TAG_SIZE, Variants
from morphlattice.fst.induction.rules import NO_CHANGE, Change, Example
from morphlattice.fst.smoothing import compute_backoff_weight, interpolate

BOUNDARY_LABEL = ord(BOUNDARY)
TRIGGER_MARKER = FIRST_AUXILIARY_LABEL

LOOKAHEAD_COST = 2.3
"""An estimate of a lemma symbol's cost, added here for pruning and subtracted by `lemma_model`."""

ALTERNATION_WEIGHT = 0.5
"""The weight of reading one sound of an affix for another that it alternates with."""

_RECOMBINED_PREFIXES, _RECOMBINED_SUFFIXES = 4, 12
_MAX_FREE_CHANGES = 12
_MIN_PROBABILITY = 0.003
_MIN_PRODUCTIVE_TYPES = 3
_MAX_DISTANCE, _SMALL_ALPHABET = 7, 200


class InitialChange(NamedTuple):
    prefix: Change
    moved: bool


class TaggedSuffix(NamedTuple):
    tag: int
    suffix: Change


class _Site(NamedTuple):
    """Where a stem change fires: the costs of the symbols on each side, with 0 for any other."""

    left: dict[int, float]
    right: dict[int, float]
    widespread: bool
    from_start: bool
    """Whether it keeps nearer to the start of the stem than to the end."""
    step: float
    """The cost of each symbol between it and that edge."""
    max_distance: int
    """How many symbols at most were seen between it and the end of the stem, and one more."""


class Inversion:
    def __init__(
        self,
        alphabet: Alphabet,
        by_tag: Sequence[Sequence[Example]],
        classes: Sequence[str],
        variants: Variants,
    ) -> None:
        """`classes` names each tag's word class. Tags of one class share their stem changes."""
        self.initial_labels: dict[tuple[InitialChange, str], int] = {}
        """The label of an initial change before a stem's first symbol, and before any symbol ("")."""
        self.endings: dict[TaggedSuffix, list[Example]] = defaultdict(list)
        """In the order of their labels."""
        self.trigger_labels = {"": TRIGGER_MARKER + 1}
        """The label of each substring that stem changes write."""
        self._builder, self._variants = FstBuilder(), variants
        self._symbols = np.arange(FIRST_OOV_LABEL, alphabet.label_count)
        self._all_examples = [example for examples in by_tag for example in examples]
        self._sites = _estimate_sites(self._all_examples)
        self._end = self._builder.new_state()
        self._builder.add_identity_arcs(self._end, self._symbols, self._end)

        examples_by_class: dict[str, list[Example]] = defaultdict(list)
        for tag_index, examples in enumerate(by_tag):
            examples_by_class[classes[tag_index]] += examples
            for example in examples:
                self.endings[TaggedSuffix(tag_index, example.rule.suffix)].append(example)
        free = {name: self._add_free_stem_choice(examples) for name, examples in examples_by_class.items()}
        changed = [(sum(bool(e.sites) for e in examples) + 0.1) / (len(examples) + 2) for examples in by_tag]
        self._entries = {
            ending: (label, self._add_stem_choice(examples, free[classes[ending.tag]], changed[ending.tag]))
            for label, (ending, examples) in enumerate(self.endings.items(), FIRST_AUXILIARY_LABEL)
        }
        for tag_index, examples in enumerate(by_tag):
            for initial_change, suffix, count in _estimate_affix_counts(examples):
                label, stem = self._entries[TaggedSuffix(tag_index, suffix)]
                node = self._add_suffix_path(initial_change, len(examples) < MIN_COMPLETE_TAG_SIZE, suffix[1])
                self._builder.arcs += (
                    node,
                    TRIGGER_MARKER,
                    label,
                    -log(count / len(self._all_examples)),
                    stem,
                )
        self._label_initial_changes()
        self.fst = self._builder.build_fst([self._end], writing=LOOKAHEAD_COST)
        del self._builder, self._entries

    def _add_suffix_path(self, initial_change: InitialChange, varies: bool, text: str) -> int:
        """Return the trie state after reading the suffix `text` backwards, adding any missing states."""
        builder = self._builder
        if not text:
            self.initial_labels[initial_change, ""] = 0
            return builder.get_state(initial_change)
        if (state := builder.states.get((initial_change, varies, text))) is None:
            origin, label = self._add_suffix_path(initial_change, varies, text[1:]), ord(text[0])
            state = builder.get_state((initial_change, varies, text))
            builder.arcs += (origin, label, 0, 0, state)
            for other, cost in self._variants.get(label, ()) if varies else ():
                builder.arcs += (origin, other, 0, ALTERNATION_WEIGHT * cost, state)
        return state

    def _label_initial_changes(self) -> None:
        """Add an arc into each initial change's trie, weighted by the odds of the lemma's first symbol."""
        sources = sorted(example.source for example in self._all_examples)

        def estimate_start_probability(start: str) -> float:
            n = bisect_left(sources, start + chr(FIRST_AUXILIARY_LABEL)) - bisect_left(sources, start)
            return max(n, 0.5) / len(sources)

        firsts: dict[Change, Counter[str]] = defaultdict(Counter)
        for source, prefix in dict.fromkeys((e.source, e.rule.prefix) for e in self._all_examples):
            firsts[prefix][source[len(prefix[0]) :][:1]] += 1
        initial_changes, self.initial_labels = (
            [initial_change for initial_change, _ in self.initial_labels],
            {},
        )
        for initial_change in initial_changes:
            old, counts = initial_change.prefix[0], firsts[initial_change.prefix]
            other = compute_backoff_weight(counts.total(), len(counts)) / estimate_start_probability(old)
            odds = {
                first: interpolate(
                    n / estimate_start_probability(old + first),
                    counts.total(),
                    len(counts),
                    1 / estimate_start_probability(old),
                )
                for first, n in counts.items()
            }
            if (
                len(counts) >= _MIN_PRODUCTIVE_TYPES
                or initial_change.prefix == NO_CHANGE
                or initial_change.prefix[1]
                and not old
            ):
                odds[""] = other
            for first, ratio in odds.items():
                label = self.initial_labels[initial_change, first] = FIRST_AUXILIARY_LABEL + len(
                    self.initial_labels
                )
                self._builder.arcs += (START, label, 0, -log(ratio), self._builder.get_state(initial_change))

    def _add_stem_choice(self, examples: Sequence[Example], free: int, changed: float) -> int:
        """Return a state that chooses a suffix's stem changes: attested ones, none, or via `free`."""
        counts = Counter(example.rule.changes for example in examples)
        type_count, state = len(counts), self._builder.new_state()
        if (
            free_probability := compute_backoff_weight(len(examples), type_count) * changed
        ) > _MIN_PROBABILITY:
            self._builder.arcs += (state, 0, 0, -log(free_probability), free)
        for changes in counts | {(): 0}:
            probability = interpolate(
                counts[changes], len(examples), type_count, 0 if changes else 1 - changed
            )
            self._builder.arcs += (
                state,
                self._get_trigger_label(changes),
                0,
                -log(probability),
                self._add_copy_loop(changes),
            )
        return state

    def _add_free_stem_choice(self, examples: Sequence[Example]) -> int:
        """Return a state that chooses among a word class's most common stem changes."""
        counts = Counter(
            changes for _, changes in dict.fromkeys((e.source, e.rule.changes) for e in examples)
        )
        del counts[()]
        state = self._builder.new_state()
        for changes, n in counts.most_common(_MAX_FREE_CHANGES):
            self._builder.arcs += (
                state,
                self._get_trigger_label(changes),
                0,
                -log(n / counts.total()),
                self._add_copy_loop(changes),
            )
        return state

    def _get_trigger_label(self, changes: tuple[Change, ...]) -> int:
        """Return the label of the most selective substring that `changes` write: the longest, then the
        rarest.
        """
        trigger = max((new for _, new in changes), key=lambda new: (len(new), new), default="")
        return self.trigger_labels.setdefault(trigger, TRIGGER_MARKER + 1 + len(self.trigger_labels))

    def _add_copy_loop(self, changes: tuple[Change, ...], step: float = 0) -> int:
        """Return the state that copies the stem while `changes` remain to be undone, the last one first."""
        builder = self._builder
        name: Hashable = ("loop", changes, step)
        if name in builder.states:
            return builder.states[name]
        state = builder.get_state(name)
        if not changes:
            builder.add_identity_arcs(state, self._symbols, state, step)
            builder.arcs += (state, BOUNDARY_LABEL, 0, 0, self._end)
            return state
        (old, new), site = changes[-1], self._sites[changes[-1]]
        # A change that keeps near the end is not looked for further in, which avoids most dead-end paths.
        bounded = (
            not site.from_start
            and site.max_distance <= _MAX_DISTANCE
            and len(self._symbols) <= _SMALL_ALPHABET
        )
        states = [state, *(builder.new_state() for _ in range(site.max_distance * bounded))]
        for origin, following in zip(states, states[1:] if bounded else states):
            builder.add_identity_arcs(
                origin, self._symbols, following, step + site.step * (not site.from_start)
            )
        target = self._add_copy_loop(changes[:-1], round(site.step * site.from_start, 1))
        # A change is not undone between two symbols that it was never seen beside, unless it is widespread.
        before, after, last = (builder.new_state() for _ in range(3))
        for origin, (label, cost) in product(states, site.right.items()):
            if label:
                builder.arcs += (origin, label, label, cost, before)
            elif new:
                builder.add_path(origin, reverse_labels(new), reverse_labels(old), last, cost)
        builder.add_path(before, reverse_labels(new), reverse_labels(old), after)
        builder.arcs += (after, 0, 0, 0, last)
        for label, cost in site.left.items():
            builder.arcs += (last if label or site.widespread else after, label, label, cost, target)
        return state


def _estimate_affix_counts(examples: Sequence[Example]) -> Iterator[tuple[InitialChange, Change, float]]:
    """Yield a tag's attested and recombined pairs of initial and suffix change, with smoothed counts."""
    pairs = Counter((example.rule.prefix, example.rule.suffix) for example in examples)
    prefixes = Counter(example.rule.prefix for example in examples)
    suffixes = Counter(example.rule.suffix for example in examples)
    n, moved = len(examples), sum(bool(example.particle) for example in examples)
    commonest = product(
        (prefix for prefix, _ in prefixes.most_common(_RECOMBINED_PREFIXES)),
        (suffix for suffix, _ in suffixes.most_common(_RECOMBINED_SUFFIXES)),
    )
    for prefix, suffix in dict.fromkeys([*pairs, *commonest]):
        count = n * interpolate(
            pairs[prefix, suffix], n, len(pairs), prefixes[prefix] * suffixes[suffix] / n**2
        )
        yield InitialChange(prefix, False), suffix, count * (1 - moved / (n + 1))
        if moved:
            yield InitialChange(prefix, True), suffix, count * moved / (n + 1)


def _estimate_sites(examples: Sequence[Example]) -> dict[Change, _Site]:
    """Return the context costs of each stem change in `examples`."""
    distances_by_site: dict[Change, dict[tuple[str, int], tuple[int, int]]] = defaultdict(dict)
    for source, (prefix, changes, suffix), offsets, _ in examples:
        for change, offset in zip(changes, offsets):
            distances_by_site[change][source, offset] = (
                offset - len(prefix[0]),
                len(source) - len(suffix[0]) - offset - len(change[0]),
            )
    text = BOUNDARY.join(dict.fromkeys(example.source for example in examples))
    frequencies: dict[str, float] = {}

    def count_occurrences(part: str) -> float:
        if part not in frequencies:
            frequencies[part] = text.count(part) + 0.5
        return frequencies[part]

    def compute_neighbor_costs(
        neighbours: Counter[str], old: str, cost: float, *, before: bool
    ) -> dict[int, float]:
        total, type_count = neighbours.total(), len(neighbours)
        return {0: cost - log(compute_backoff_weight(total, type_count))} | {
            ord(x): cost
            - log(
                interpolate(
                    n * count_occurrences(old) / count_occurrences(x + old if before else old + x),
                    total,
                    type_count,
                    1,
                )
            )
            for x, n in neighbours.items()
            if x
        }

    sites = {}
    for change, distances_at in distances_by_site.items():
        old = change[0]
        before, after = (fmean([*distances, 2]) for distances in zip(*distances_at.values()))
        mean = max(min(before, after), 1)
        left = Counter(source[offset - 1 : offset] for source, offset in distances_at)
        right = Counter(source[offset + len(old) :][:1] for source, offset in distances_at)
        # The lemma model charges for `old`, which this change is sure to find.
        cost = log(mean) + log(count_occurrences(old) / count_occurrences(""))
        sites[change] = _Site(
            left=compute_neighbor_costs(left, old, cost, before=True),
            right=compute_neighbor_costs(right, old, 0, before=False),
            widespread=bool(change[1]) and min(len(left), len(right)) >= _MIN_PRODUCTIVE_TYPES,
            from_start=before < after,
            step=log(1 + 1 / mean),
            max_distance=max(distance for _, distance in distances_at.values()) + 1,
        )
    return sites
