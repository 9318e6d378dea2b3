"""Which symbols express which features, learnt from all tags together.

A log-linear n-gram model of forms: a symbol's score after a history is a sum of terms, one for each feature
of the tag. PL learns *-ler-* from every plural tag and ABL learns *-den* from every ablative, so any set of
features, seen or not, compiles into an acceptor that prefers its terms affixes.
"""

import numpy as np
import pynini

from morphlattice.fst.alphabet.symbols import Alphabet
from morphlattice.fst.automata.binary_format import from_table
from morphlattice.fst.automata.ngrams import NgramTable, encode_classes, get_class_labels
from morphlattice.fst.induction.lexicon import Lexicon

_MAX_ROWS, _ORDER, _HISTORIES = 4000, 3, 250
_STEM_WEIGHT = 0.3
_STEP_COUNT, _LEARNING_RATE, _L2_PENALTY = 20, 0.3, 1.5


class Exponents:
    def __init__(self, alphabet: Alphabet, lexicon: Lexicon) -> None:
        from scipy.sparse import csr_array  # slow to import, and only rare tags need it

        self._tags, self._labels = lexicon.tags, get_class_labels(alphabet)
        ranked = sorted(
            (rank, tag) for tag, rows in enumerate(lexicon.by_tag) for rank in range(min(len(rows), 200))
        )
        sample = [(tag, lexicon.by_tag[tag][rank]) for rank, tag in ranked[:_MAX_ROWS]]
        text, size = encode_classes([entry.form for _, entry in sample], self._labels), len(self._labels) + 1
        self._histories = histories = NgramTable(text, size, _ORDER, _HISTORIES)
        state_count = len(histories.parents)

        # Stems say little about features, so their symbols count for less than affixes and their edges.
        weights = []
        for _, entry in sample:
            rule, length = entry.example.rule, len(entry.form) + 1
            end, start = min(len(rule.suffix[1]) + 1, length), len(rule.prefix[1]) + 1
            weights += ([1.0] * end + [_STEM_WEIGHT] * (length - end - start) + [1.0] * start)[:length]
        tags = np.repeat([tag for tag, _ in sample], [len(entry.form) + 1 for _, entry in sample])
        groups, members = np.unique(tags * state_count + histories.states, return_inverse=True)
        counts = np.bincount(members * size + text[1:], weights, len(groups) * size).reshape(-1, size)

        # A term is a feature with a history. Feature 0 is on every tag.
        self._feature_indices = {name: i for i, name in enumerate(sorted(self._tags.known_features), 1)}
        indices_by_tag = [self._get_feature_indices(key) for key in self._tags.keys]
        table = np.full((len(indices_by_tag), max(map(len, indices_by_tag))), -1)
        for row, indices in zip(table, indices_by_tag):
            row[: len(indices)] = indices
        chain = [groups % state_count]
        for _ in range(_ORDER - 1):
            chain.append(np.where(chain[-1] > 0, histories.parents[chain[-1]], -1))
        features, contexts = table[groups // state_count][:, :, None], np.stack(chain, axis=1)[:, None, :]
        present = (features >= 0) & (contexts >= 0)
        terms, columns = np.unique((features * state_count + contexts)[present], return_inverse=True)
        design = csr_array((np.ones(len(columns), np.float32), (np.nonzero(present)[0], columns)))
        self._scores = _fit_scores(design, counts.astype(np.float32))
        self._term_states = terms % state_count
        self._bounds = np.searchsorted(terms // state_count, np.arange(len(self._feature_indices) + 2))

    def _get_feature_indices(self, key: str) -> list[int]:
        return [
            0,
            *(
                self._feature_indices[name]
                for name in self._tags.get_features(key)
                if name in self._feature_indices
            ),
        ]

    def build_acceptor(self, key: str, weight: float) -> pynini.Fst:
        """Return the acceptor whose paths cost `weight` times −log P(form | the tag's features)."""
        histories = self._histories
        scores = np.zeros(histories.counts.shape, np.float32)
        for feature in self._get_feature_indices(key):
            terms = slice(*self._bounds[feature : feature + 2])
            scores[self._term_states[terms]] += self._scores[terms]
        for level in histories.levels[1:]:
            scores[level] += scores[histories.parents[level]]
        costs = -weight * np.log(_compute_softmax(scores) + 1e-6)
        return from_table(self._labels, costs[:, 1:], histories.targets[:, 1:], costs[:, 0], start=1)


def _compute_softmax(scores: np.ndarray) -> np.ndarray:
    exponentials = np.exp(scores - scores.max(axis=1, keepdims=True))
    return exponentials / exponentials.sum(axis=1, keepdims=True)


def _fit_scores(design: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return each term's scores, fitted by AdaGrad with momentum."""
    totals, transposed = counts.sum(axis=1, keepdims=True), design.T
    scores = np.zeros((design.shape[1], counts.shape[1]), np.float32)
    velocity, squares = np.zeros_like(scores), np.ones_like(scores)
    for _ in range(_STEP_COUNT):
        gradient = transposed @ (totals * _compute_softmax(design @ scores) - counts) + _L2_PENALTY * scores
        squares += gradient**2
        velocity = 0.5 * velocity + _LEARNING_RATE * gradient / np.sqrt(squares)
        scores -= velocity
    return scores
