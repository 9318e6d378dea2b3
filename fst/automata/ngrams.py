"""Witten-Bell n-gram models of forms, as deterministic acceptors that read a form backwards.

Every state has an arc for every symbol, so composition meets no back-off arcs. To bound their size, the
acceptors tell only the commonest symbols apart, and keep only the commonest histories.
"""

from collections.abc import Sequence

import numpy as np
import pynini

from morphlattice.fst.alphabet.symbols import BOUNDARY, FIRST_SYMBOL_LABEL, Alphabet
from morphlattice.fst.automata.binary_format import from_table
from morphlattice.fst.smoothing import interpolate

_MAX_CLASSES = 72
_MAX_VOWELS = 16


def get_rare_label(alphabet: Alphabet) -> int:
    """Return the label shared by all rare and unseen symbols. Each lower label stands for itself."""
    return FIRST_SYMBOL_LABEL + min(alphabet.common, _MAX_CLASSES)


def get_class_labels(alphabet: Alphabet) -> np.ndarray:
    """Return the arc labels of classes 1 and up. Class 0 is the word boundary."""
    return np.arange(FIRST_SYMBOL_LABEL, get_rare_label(alphabet) + 1)


def build_form_model(
    forms: Sequence[str], alphabet: Alphabet, weight: float, *, order: int, histories: int, length: float = 0
) -> pynini.Fst:
    """Return an acceptor whose paths cost `weight` times −log P(form), plus `length` for each symbol."""
    labels = get_class_labels(alphabet)
    table = NgramTable(encode_classes(forms, labels), len(labels) + 1, order, histories)
    costs = weight * table.compute_costs()
    return from_table(labels, costs[:, 1:] + length, table.targets[:, 1:], costs[:, 0], start=1)


def build_harmony_model(
    forms: Sequence[str], alphabet: Alphabet, weight: float, length: float = 0
) -> pynini.Fst:
    """Return an acceptor that scores each vowel given the next two, ignoring consonants."""
    labels = get_class_labels(alphabet)
    vowels = np.array(sorted(v for v in map(ord, alphabet.vowels) if v < labels[-1])[:_MAX_VOWELS], int)
    tier = np.zeros(len(labels) + 1, int)
    tier[vowels - FIRST_SYMBOL_LABEL + 1] = np.arange(1, len(vowels) + 1)
    classes = encode_classes(forms, labels)
    table = NgramTable(tier[classes[(tier[classes] > 0) | (classes == 0)]], len(vowels) + 1, 3, 300)
    costs = weight * table.compute_costs()
    is_vowel, stay = tier[1:] > 0, np.arange(len(costs))[:, None]
    targets = np.where(is_vowel, table.targets[:, tier[1:]], stay)
    return from_table(
        labels, np.where(is_vowel, costs[:, tier[1:]], 0) + length, targets, costs[:, 0], start=1
    )


def encode_classes(forms: Sequence[str], labels: np.ndarray) -> np.ndarray:
    """Return the classes of each form's symbols, backwards, with a 0 around each form."""
    text = (BOUNDARY + BOUNDARY.join(reversed(forms)) + BOUNDARY)[::-1]
    codes = np.frombuffer(text.encode("utf-32-le"), np.int32).astype(np.int64)
    classes = np.where((codes < labels[0]) | (codes > labels[-1]), labels[-1], codes) - labels[0] + 1
    return np.where(codes == ord(BOUNDARY), 0, classes)


class NgramTable:
    """The commonest histories of each length in a text of classes, as the states of an automaton.

    State 0 is the empty history and state 1 the start of a word. Event i is the prediction of `text[i + 1]`.
    """

    def __init__(self, text: np.ndarray, size: int, order: int, limit: int) -> None:
        self.levels: list[slice] = []
        """The states of each length."""
        self.states = np.zeros(len(text) - 1, np.int64)
        """The longest history of each event."""
        positions, parents = np.arange(len(text) - 1), np.zeros(1, np.int64)
        targets, first = np.zeros((1, size), np.int64), 0
        all_counts, all_targets, all_parents = [], [], []
        for length in range(order):
            level = slice(first, first := first + len(parents))
            events = (self.states[positions] - level.start) * size + text[positions + 1]
            counts = np.bincount(events, minlength=len(parents) * size).reshape(-1, size)
            targets = targets[parents - self.levels[-1].start] if length else targets
            self.levels.append(level)
            all_counts.append(counts)
            all_targets.append(targets)
            all_parents.append(parents)
            # A history grows by its next symbol, unless that ends the word.
            growth = (counts * (np.arange(size) > 0 if length else 1)).ravel()
            floor = np.partition(growth, -limit - 1)[-limit - 1] if len(growth) > limit else 0
            extended = np.flatnonzero((growth > floor) & (targets.ravel() >= level.start))
            if length == order - 1 or not len(extended):
                break
            parents = targets.ravel()[extended]
            targets.ravel()[extended] = first + np.arange(len(extended))
            grown = targets.ravel()[events]
            continues = (grown >= first) & (positions + 2 < len(text))
            positions = positions[continues] + 1
            self.states[positions] = grown[continues]
            if not length:  # the very first boundary follows no event
                positions, self.states[0] = np.append(0, positions), 1
        self.counts, self.targets = np.concatenate(all_counts), np.concatenate(all_targets)
        self.parents = np.concatenate(all_parents)

    def compute_costs(self) -> np.ndarray:
        """Return −log P(class | state), by Witten-Bell interpolation."""
        type_counts = np.count_nonzero(self.counts, axis=1)[:, None]
        totals = self.counts.sum(axis=1)[:, None]
        probabilities = np.full(self.counts.shape, 1 / self.counts.shape[1])
        for level in self.levels:
            probabilities[level] = interpolate(
                self.counts[level], totals[level], type_counts[level], probabilities[self.parents[level]]
            )
        return -np.log(probabilities)
