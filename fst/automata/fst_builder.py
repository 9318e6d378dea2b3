"""Incremental construction of transducers."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import count, zip_longest

import numpy as np
import pynini

from morphlattice.fst.alphabet.symbols import FIRST_OOV_LABEL
from morphlattice.fst.automata.binary_format import from_arcs

START = 0
FIRST_AUXILIARY_LABEL = 0x10000
"""The first auxiliary label, which is above the labels of every alphabet."""


class FstBuilder:
    """Collects arcs, and builds an FST from them. States may be looked up by any hashable name."""

    def __init__(self) -> None:
        self.arcs: list[float] = []
        """Five numbers per arc: origin, input, output, weight, target."""
        self.states: dict[Hashable, int] = {}
        self.new_state = count(START + 1).__next__
        self._blocks: list[np.ndarray] = []

    def get_state(self, name: Hashable) -> int:
        """Return the state called `name`, creating it on first use."""
        if name not in self.states:
            self.states[name] = self.new_state()
        return self.states[name]

    def add_path(
        self,
        origin: int,
        input_labels: Iterable[int],
        output_labels: Iterable[int],
        target: int,
        weight: float = 0,
    ) -> None:
        """Add a path from `origin` to `target` that maps `input_labels` to `output_labels`."""
        *steps, last = list(zip_longest(input_labels, output_labels, fillvalue=0)) or [(0, 0)]
        for step in steps:
            self.arcs += (origin, *step, 0, origin := self.new_state())
        self.arcs += (origin, *last, weight, target)

    def add_identity_arcs(
        self, origin: int, labels: Sequence[int] | np.ndarray, target: int, weight: float = 0
    ) -> None:
        """Add an identity arc from `origin` to `target` for each of `labels`."""
        block = np.empty((len(labels), 5))
        block[:] = origin, 0, 0, weight, target
        block[:, 1] = block[:, 2] = labels
        self._blocks.append(block)

    def build_fst(self, finals: Iterable[int], reading: float = 0, writing: float = 0) -> pynini.Fst:
        """Return the FST, with the costs `reading` and `writing` added per input and output symbol."""
        weights = np.full(self.new_state(), np.inf)
        weights[list(finals)] = 0
        arcs = np.concatenate([np.array(self.arcs).reshape(-1, 5), *self._blocks])
        origins, inputs, outputs, costs, targets = arcs.T
        for labels, symbol_cost in ((inputs, reading), (outputs, writing)):
            costs += symbol_cost * ((labels >= FIRST_OOV_LABEL) & (labels < FIRST_AUXILIARY_LABEL))
        return from_arcs(origins, inputs, outputs, costs, targets, weights)


def reverse_labels(encoded_word: str) -> Iterable[int]:
    """Return the labels of `encoded_word` in reverse order."""
    return map(ord, reversed(encoded_word))
