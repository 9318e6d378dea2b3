"""Phonotactics: a trigram acceptor of lemmas, which scores stems and samples new ones."""

from collections.abc import Sequence
from math import exp

import numpy as np

from morphlattice.fst.alphabet.symbols import Alphabet
from morphlattice.fst.automata.lattice import build_class_transducer, compute_ngram_costs
from morphlattice.fst.automata.ngrams import NgramTable, build_form_model, encode_classes, get_class_labels

_ORDER, _MAX_HISTORIES = 3, 3000


class Phonotactics:
    """The model of `lemmas`, which are label strings."""

    def __init__(self, lemmas: Sequence[str], alphabet: Alphabet) -> None:
        self._labels, self._classes = get_class_labels(alphabet), build_class_transducer(alphabet)
        self._acceptor = build_form_model(lemmas, alphabet, 1, order=_ORDER, histories=_MAX_HISTORIES)
        self._lemmas = lemmas

    def compute_wordlikeness(self, stems: Sequence[str]) -> list[float]:
        """Return the geometric mean of the probabilities of each stem's symbols and of its boundary."""
        if not (distinct := list(dict.fromkeys(stems))):
            return []
        costs = dict(zip(distinct, compute_ngram_costs(distinct, self._classes, [self._acceptor])[0]))
        return [exp(-costs[stem] / (len(stem) + 1)) for stem in stems]

    def sample_stems(self, path_count: int, max_length: int, generator: np.random.Generator) -> list[str]:
        """Return the distinct stems of `path_count` random paths that follow attested transitions only.

        Paths longer than `max_length`, or with the label that rare symbols share, are dropped.
        """
        labels = self._labels
        table = NgramTable(encode_classes(self._lemmas, labels), len(labels) + 1, _ORDER, _MAX_HISTORIES)
        cumulative_counts, states = table.counts.cumsum(axis=1), np.ones(path_count, int)
        paths = np.empty((max_length + 1, path_count), int)
        for classes in paths:
            counts = cumulative_counts[states]
            classes[:] = (counts <= generator.random((path_count, 1)) * counts[:, -1:]).sum(
                axis=1
            ) % counts.shape[1]
            states = table.targets[states, classes]
        # Class 0 is the boundary, and the acceptor reads backwards.
        words = (path[: path.index(0)][::-1] for path in paths.T.tolist() if 0 in path)
        symbols = ["", *map(chr, labels)]
        return list(
            dict.fromkeys(
                "".join(symbols[c] for c in word) for word in words if word and len(labels) not in word
            )
        )
