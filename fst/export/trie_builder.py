"""Building transducers whose paths share their prefixes and their final outputs."""

from collections.abc import Iterable
from itertools import zip_longest

import pynini
import pywrapfst

from morphlattice.fst.automata.fst_builder import FstBuilder


class TrieBuilder(FstBuilder):
    def __init__(self) -> None:
        super().__init__()
        self.final_state = self.new_state()

    def extend_path(self, state: int, inputs: str, outputs: str) -> int:
        """Return the state after mapping `inputs` to `outputs` from `state`, adding the missing arcs."""
        for pair in zip_longest(map(ord, inputs), map(ord, outputs), fillvalue=0):
            if (target := self.states.get((state, pair))) is None:
                target = self.get_state((state, pair))
                self.arcs += (state, *pair, 0, target)
            state = target
        return state

    def copy_symbol(self, state: int, labels: Iterable[str], name: str) -> int:
        """Return the state after copying any one of `labels`, a set called `name`, from `state`."""
        if (state, name) not in self.states:
            self.add_identity_arcs(state, [*map(ord, labels)], self.get_state((state, name)))
        return self.states[state, name]

    def get_suffix_state(self, suffix: str) -> int:
        """Return the state that outputs `suffix` and then reaches `final_state`."""
        if suffix and suffix not in self.states:
            self.arcs += (self.get_state(suffix), 0, ord(suffix[0]), 0, self.get_suffix_state(suffix[1:]))
        return self.states[suffix] if suffix else self.final_state

    def finish_path(self, state: int, inputs: str, outputs: str, weight: float) -> None:
        """Add a path that reads all of `inputs`, which must not be empty, before it writes `outputs`."""
        state = self.extend_path(state, inputs[:-1], "")
        first_output = ord(outputs[0]) if outputs else 0
        self.arcs += (state, ord(inputs[-1]), first_output, weight, self.get_suffix_state(outputs[1:]))


def merge_states(fst: pynini.Fst) -> pynini.Fst:
    """Merge the equivalent states of `fst` in place, without determinizing it or moving its weights."""
    mapper = pywrapfst.EncodeMapper(fst.arc_type(), encode_labels=True, encode_weights=True)
    return fst.connect().encode(mapper).minimize(allow_nondet=True).decode(mapper)
