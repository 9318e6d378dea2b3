"""The transducers that complete and score the stems that `inversion` finds.

An *analysis* is a tag's label, then a lemma backwards. An unknown lemma has the cost of its word class's
n-gram model. A suffix corrects that cost for the stem's last symbols, by Witten-Bell interpolation of its own
stems, those of similar suffixes, and the n-gram model.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from math import exp, log

import numpy as np
import pynini

from morphlattice.fst.alphabet.symbols import FIRST_OOV_LABEL, FIRST_SYMBOL_LABEL, Alphabet
from morphlattice.fst.analysis.inversion import ALTERNATION_WEIGHT, LOOKAHEAD_COST, TaggedSuffix
from morphlattice.fst.automata.binary_format import from_paths, from_table
from morphlattice.fst.automata.fst_builder import FIRST_AUXILIARY_LABEL, START, FstBuilder, reverse_labels
from morphlattice.fst.automata.lattice import build_class_transducer
from morphlattice.fst.automata.ngrams import NgramTable, encode_classes, get_class_labels
from morphlattice.fst.induction.allomorphs import Variants
from morphlattice.fst.induction.rules import Example
from morphlattice.fst.smoothing import compute_backoff_weight, interpolate

_ORDER, _HISTORIES = 4, 1000
_DEPTH = 3
_SMOOTHING = 2.0


class LemmaModel:
    """The n-gram model of one word class's lemmas."""

    def __init__(self, lemmas: Sequence[str], alphabet: Alphabet) -> None:
        self.lemmas, labels = lemmas, get_class_labels(alphabet)
        histories = NgramTable(encode_classes(lemmas, labels), len(labels) + 1, _ORDER, _HISTORIES)
        self._costs, self._targets, self._rare = histories.compute_costs(), histories.targets, len(labels)
        self.fst = from_table(
            labels, self._costs[:, 1:], histories.targets[:, 1:], self._costs[:, 0], start=1
        )

    def read_labels(self, labels: Iterable[int], state: int = 1) -> tuple[float, int]:
        """Return the cost of `labels` from `state`, and the state after them."""
        cost = 0.0
        for label in labels:
            column = (
                min(label - FIRST_SYMBOL_LABEL + 1, self._rare) if label >= FIRST_SYMBOL_LABEL else self._rare
            )
            cost, state = cost + self._costs.item(state, column), self._targets.item(state, column)
        return cost, state

    def compute_cost(self, lemma: str) -> float:
        """Return the negative log-probability of an encoded `lemma`."""
        cost, state = self.read_labels(reverse_labels(lemma))
        return cost + self._costs.item(state, 0)


def build_suffix_restorer(
    endings: Mapping[TaggedSuffix, Sequence[Example]],
    lemma_models: Sequence[LemmaModel],
    variants: Sequence[Variants],
    alphabet: Alphabet,
) -> pynini.Fst:
    """Return the transducer from a tagged suffix's label and a stem to an analysis. Sequences are by tag."""
    builder = FstBuilder()
    rest = builder.new_state()
    builder.add_identity_arcs(rest, np.arange(FIRST_OOV_LABEL, alphabet.label_count), rest)
    stems = {
        ending: dict.fromkeys(e.source[: len(e.source) - len(ending.suffix[0])] for e in examples)
        for ending, examples in endings.items()
    }
    similar_stems: dict[tuple[LemmaModel, str, str], dict[str, None]] = defaultdict(dict)
    for (tag, (old, new)), suffix_stems in stems.items():
        similar_stems[lemma_models[tag], old, new[:1]].update(suffix_stems)
    probabilities: dict[tuple[int, int], float] = {}  # of each symbol at each state of a trie

    def add_trie(
        name: Hashable, words: Iterable[str], lemma_model: LemmaModel, history: int, backoff_name: Hashable
    ) -> int:
        nodes: dict[str, Counter[str]] = defaultdict(Counter)
        for word in words:
            word = word[: -_DEPTH - 1 : -1]
            for depth, symbol in enumerate(word):
                nodes[word[:depth]][symbol] += 1
        histories = {"": history}
        for path, counts in nodes.items():
            state, backoff_state = (
                builder.get_state((name, path)),
                builder.states.get((backoff_name, path), rest),
            )
            type_count = _SMOOTHING * len(counts)
            total = counts.total()
            builder.arcs += (state, 0, 0, -log(compute_backoff_weight(total, type_count)), backoff_state)
            for symbol, n in counts.items():
                label = ord(symbol)
                cost, histories[path + symbol] = lemma_model.read_labels([label], histories[path])
                probability = probabilities[state, label] = interpolate(
                    n, total, type_count, probabilities.get((backoff_state, label), exp(-cost))
                )
                target = builder.get_state((name, path + symbol)) if path + symbol in nodes else rest
                builder.arcs += (state, label, label, -log(probability) - cost, target)
        return builder.states.get((name, ""), rest)

    for name, words in similar_stems.items():
        add_trie(name, words, name[0], name[0].read_labels(reverse_labels(name[1]))[1], None)
    for label, (ending, words) in enumerate(stems.items(), FIRST_AUXILIARY_LABEL):
        tag, (old, new) = ending
        cost, history = lemma_models[tag].read_labels(reverse_labels(old))
        state = add_trie(ending, words, lemma_models[tag], history, (lemma_models[tag], old, new[:1]))
        for symbol in map(ord, old):
            origin = builder.new_state()
            for other, variant_cost in [(symbol, 0), *variants[tag].get(symbol, ())]:
                builder.arcs += (origin, 0, other, ALTERNATION_WEIGHT * variant_cost, state)
            state = origin
        builder.arcs += (START, label, FIRST_AUXILIARY_LABEL + tag, -cost, state)
    return builder.build_fst([rest], reading=-LOOKAHEAD_COST)


def build_unknown_lemma_model(
    lemma_models: Sequence[LemmaModel], alphabet: Alphabet
) -> tuple[pynini.Fst, pynini.Fst]:
    """Return the symbol class transducer and the n-gram acceptor of analyses, for `lattice.rescore`."""
    tags = from_paths((chr(FIRST_AUXILIARY_LABEL + tag), 0) for tag in range(len(lemma_models)))
    classes = pynini.concat(tags.minimize(), build_class_transducer(alphabet)).arcsort("ilabel")
    return classes, _join_class_acceptors(
        lemma_models, {lemma_model: lemma_model.fst for lemma_model in lemma_models}
    )


def build_known_lemma_acceptor(lemma_models: Sequence[LemmaModel], cost: float) -> pynini.Fst:
    """Return the acceptor of the analyses whose lemma is known in the tag's word class."""
    tries = {
        lemma_model: pynini.determinize(from_paths((lemma[::-1], cost) for lemma in lemma_model.lemmas))
        for lemma_model in set(lemma_models)
    }
    return _join_class_acceptors(lemma_models, tries)


def _join_class_acceptors(
    lemma_models: Sequence[LemmaModel], acceptors: Mapping[LemmaModel, pynini.Fst]
) -> pynini.Fst:
    """Return the union of each word class's tag labels followed by its acceptor."""
    joined = pynini.Fst()
    for lemma_model in dict.fromkeys(lemma_models):
        tags = from_paths(
            (chr(FIRST_AUXILIARY_LABEL + tag), 0)
            for tag, tag_model in enumerate(lemma_models)
            if tag_model is lemma_model
        )
        joined.union(tags.minimize().concat(acceptors[lemma_model]))
    return joined.rmepsilon(connect=False).arcsort("ilabel")
