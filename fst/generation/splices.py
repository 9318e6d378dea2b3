"""Splices: forms recombined from the affixes of related forms of the same lemma.

From *ev-ler-in* and *ev-den* come *ev-ler-den* and many worse strings, which the models of exponents and of
forms then prune. This finds the forms of tags for which no exact analogy exists.
"""

from collections.abc import Sequence

import numpy as np
import pynini

from morphlattice.fst.automata.binary_format import from_arcs
from morphlattice.fst.induction.align import align_pairs

_SWITCH_COST = 1.0


def build_splice_lattice(lemma: str, forms: Sequence[tuple[str, float]]) -> pynini.Fst:
    """Return the lattice of the weighted `forms` of `lemma` and of their splices.

    Reading backwards, a path may change from one form to another inside their suffixes, where the suffixes
    meet the stem, and where the stem meets the prefixes.
    """
    arcs: list[tuple[int, int, float, int]] = []  # origin, label, weight, target
    in_suffix, before_stem, after_stem, in_prefix, final = range(1, 6)
    state_count = final + 1

    def add_path(origin: int, text: str) -> list[int]:
        nonlocal state_count
        path = [origin, *range(state_count, state_count := state_count + len(text))]
        arcs.extend(
            (state, ord(symbol), 0, target) for state, symbol, target in zip(path, text[::-1], path[1:])
        )
        return path

    pieces: list[dict[str, float]] = [{}, {}, {}]
    for (form, cost), blocks in zip(forms, align_pairs([(lemma, form) for form, _ in forms])):
        start, end = (blocks[0][1], blocks[-1][1] + blocks[-1][2]) if blocks else (0, len(form))
        for costs, piece in zip(pieces, (form[:start], form[start:end], form[end:])):
            costs[piece] = min(cost, costs.get(piece, cost))
    prefixes, stems, suffixes = pieces
    for stem, cost in stems.items():
        path = add_path(before_stem, stem)
        arcs += [(path[-1], 0, cost, after_stem)]
    for affixes, entry, switch_state, exit_state in (
        (suffixes, 0, in_suffix, before_stem),
        (prefixes, after_stem, in_prefix, final),
    ):
        for affix, cost in affixes.items():
            state_count += 1
            inner, outer = add_path(state_count - 1, affix), add_path(entry, affix)
            arcs += [(outer[-1], 0, cost, exit_state), (inner[-1], 0, cost / 2, exit_state)]
            arcs += [(state, 0, cost / 2 + _SWITCH_COST, switch_state) for state in outer[1:]]
            arcs += [(switch_state, 0, 0, state) for state in inner[:-1]]
    finals = np.full(state_count, np.inf)
    finals[final] = 0
    origins, labels, weights, targets = zip(*arcs)
    return from_arcs(origins, labels, labels, weights, targets, finals).rmepsilon()
