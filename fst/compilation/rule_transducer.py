"""The two transducers whose composition derives a word's forms. Both read a word from its end.

The *rule transducer* of a tag reads a suffix change, a rule, the stem with its changes and a prefix change,
and writes the form. It has a branch for each attested rule, and free branches that recombine any suffix
change, up to two stem changes and any prefix change.

The *query transducer* of a word has a path for each way of placing changes in it. The arc of a choice reads
the choice's number, writes its label, and weighs what the rules that match there give it.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pynini

from morphlattice.fst.alphabet.symbols import FIRST_OOV_LABEL, Alphabet
from morphlattice.fst.automata.binary_format import from_arc_batches
from morphlattice.fst.automata.fst_builder import FIRST_AUXILIARY_LABEL, START, FstBuilder
from morphlattice.fst.induction.contexts import WordBatch, hash_value
from morphlattice.fst.induction.observations import GEMINATE, Kind
from morphlattice.fst.induction.rules import Change, Rule

_ANY: Change = ("\x0e", "\x0e")
FREE_RULES = tuple(Rule(_ANY, (_ANY,) * change_count, _ANY) for change_count in range(3))
"""The choices that enter the free branches, by their number of stem changes."""

# The query transducer's states at each offset. After a change, one symbol is copied before the next change.
_AFTER_SUFFIX, _AFTER_CHANGE, _AFTER_SYMBOL, _BEFORE_REPETITION = range(4)
_FINAL, _FIRST_OFFSET_STATE, _STATES_PER_OFFSET = 1, 2, 4


@lru_cache(maxsize=200_000)
def get_label(kind: Kind, choice: Hashable) -> int:
    """Return the label of a choice, above those of all symbols."""
    return FIRST_AUXILIARY_LABEL + hash_value(int(kind), choice) % (2**31 - FIRST_AUXILIARY_LABEL - 1)


def compile_rules(
    rules: Sequence[Rule],
    allomorphs: Iterable[Change],
    borrowed_changes: Iterable[Change],
    alphabet: Alphabet,
) -> pynini.Fst:
    """Return the rule transducer of `rules`. Its free branches also take `allomorphs` as suffix changes,
    and `borrowed_changes` in the stem."""
    builder, symbols = FstBuilder(), np.arange(FIRST_OOV_LABEL, alphabet.label_count)
    final = builder.new_state()

    def add_change(origin: int, kind: Kind, change: Change, target: int) -> None:
        builder.add_path(
            origin, [get_label(kind, change)], map(ord, change[1][::-1].replace(GEMINATE, "")), target
        )

    def get_loop(changes: tuple[Change, ...], prefix: Change) -> int:
        """Return the state that copies the stem while `changes`, the last one first, are still to come."""
        if (changes, prefix) not in builder.states:
            state = builder.get_state((changes, prefix))
            builder.add_identity_arcs(state, symbols, state)
            if changes:
                add_change(state, Kind.STEM, changes[-1], get_loop(changes[:-1], prefix))
            else:
                add_change(state, Kind.PREFIX, prefix, final)
        return builder.states[changes, prefix]

    free_states = [builder.new_state() for _ in FREE_RULES]
    for suffix in dict.fromkeys([*(rule.suffix for rule in rules), *allomorphs]):
        add_change(START, Kind.SUFFIX, suffix, builder.get_state(suffix))
        for rule, state in zip(FREE_RULES, free_states):
            builder.arcs += (builder.get_state(suffix), get_label(Kind.RULE, rule), 0, 0, state)
    for rule in rules:
        builder.arcs += (
            builder.get_state(rule.suffix),
            get_label(Kind.RULE, rule),
            0,
            0,
            get_loop(rule.changes, rule.prefix),
        )
    for state in free_states:
        builder.add_identity_arcs(state, symbols, state)
    for change in dict.fromkeys([*(change for rule in rules for change in rule.changes), *borrowed_changes]):
        for target, origin in zip(free_states, free_states[1:]):
            add_change(origin, Kind.STEM, change, target)
    for prefix in dict.fromkeys(rule.prefix for rule in rules):
        add_change(free_states[0], Kind.PREFIX, prefix, final)
    return builder.build_fst([final])


class ChoiceArcs(NamedTuple):
    """Weighted choices of one kind, as parallel arrays. A rule's span is that of its suffix change."""

    word_indices: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    numbers: np.ndarray
    labels: np.ndarray
    costs: np.ndarray
    repeats_symbol: np.ndarray


def build_queries(batch: WordBatch, choices: dict[Kind, ChoiceArcs]) -> Iterator[pynini.Fst]:
    """Yield the query transducer of each word in `batch`."""

    def get_state(offsets: np.ndarray, phase: int | np.ndarray) -> np.ndarray:
        return _FIRST_OFFSET_STATE + _STATES_PER_OFFSET * offsets + phase

    blocks: list[tuple] = []
    for kind, (word_indices, starts, ends, numbers, labels, costs, repeats_symbol) in choices.items():
        origins: np.ndarray | int = get_state(ends, _AFTER_SYMBOL)
        targets: np.ndarray | int = _FINAL
        if kind == Kind.SUFFIX:
            origins, targets = START, get_state(starts, _AFTER_SUFFIX)
        elif kind == Kind.RULE:  # A suppletive rule leaves no stem to copy.
            origins = get_state(starts, _AFTER_SUFFIX)
            targets = get_state(starts, np.where(starts > 0, _AFTER_CHANGE, _AFTER_SYMBOL))
        elif kind == Kind.STEM:
            targets = get_state(starts, np.where(repeats_symbol, _BEFORE_REPETITION, _AFTER_CHANGE))
            words, offsets = np.unique(np.array([word_indices, starts])[:, repeats_symbol], axis=1)
            repeated = batch.text[batch.offsets[words] + offsets - 1]
            blocks.append(
                (
                    words,
                    get_state(offsets, _BEFORE_REPETITION),
                    0,
                    repeated,
                    0,
                    get_state(offsets, _AFTER_CHANGE),
                )
            )
        blocks.append((word_indices, origins, numbers, labels, costs, targets))
    words, symbols = batch.symbol_words, batch.text[batch.symbol_offsets]
    offsets = batch.symbol_offsets - batch.offsets[words]
    for phase in _AFTER_CHANGE, _AFTER_SYMBOL:
        blocks.append(
            (words, get_state(offsets + 1, phase), 0, symbols, 0, get_state(offsets, _AFTER_SYMBOL))
        )
    arcs, start = np.empty((6, sum(len(block[0]) for block in blocks))), 0
    for block in blocks:
        span = slice(start, start := start + len(block[0]))
        for row, values in zip(arcs, block):
            row[span] = values
    return from_arc_batches(*arcs, state_counts=get_state(batch.lengths + 1, 0), final_state=_FINAL)
