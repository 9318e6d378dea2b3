"""Acceptors that weigh a form by what the language's forms look like, whichever source proposed it.

| Model | Scores |
|---|---|
| forms | each symbol, given three others |
| skeleton | the vowels and the positions of consonants, given five symbols |
| harmony | each vowel, given two other vowels |
| exponents | each symbol, given two others and the tag's features |
| length | the number of symbols |
"""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
import pynini

from morphlattice.fst.alphabet.symbols import FIRST_SYMBOL_LABEL, Alphabet
from morphlattice.fst.automata.binary_format import from_table
from morphlattice.fst.automata.lattice import build_class_transducer, compute_ngram_costs
from morphlattice.fst.automata.ngrams import (
    NgramTable,
    build_form_model,
    build_harmony_model,
    encode_classes,
    get_class_labels,
)
from morphlattice.fst.compilation.exponents import Exponents
from morphlattice.fst.induction.lexicon import Lexicon

_SAMPLE_SIZE, _HALF_WEIGHT_FORM_COUNT = 20_000, 400

ModelWeights = tuple[tuple[str, float], ...]
"""Names of models, each with its weight."""


class FormModels:
    def __init__(self, alphabet: Alphabet, lexicon: Lexicon) -> None:
        self._alphabet, self._lexicon = alphabet, lexicon
        self._get_acceptor = lru_cache(maxsize=1000)(self._compile_acceptor)

    @cached_property
    def classes(self) -> pynini.Fst:
        """The transducer from symbols to the labels that the acceptors read."""
        return build_class_transducer(self._alphabet)

    @cached_property
    def _forms(self) -> list[str]:
        return list(dict.fromkeys(entry.form for entry in self._lexicon.distinct_entries[:_SAMPLE_SIZE]))

    @cached_property
    def _exponents(self) -> Exponents:
        return Exponents(self._alphabet, self._lexicon)

    def get_acceptors(self, key: str, weights: ModelWeights) -> list[pynini.Fst]:
        """Return the acceptor of each weighted model for the tag `key`."""
        return [
            self._get_acceptor(name, weight, key if name == "exponents" else "") for name, weight in weights
        ]

    def compute_costs(self, key: str, names: Sequence[str], forms: Sequence[str]) -> list[list[float]]:
        """Return each named model's unweighted cost of each of the distinct `forms`."""
        return compute_ngram_costs(
            forms, self.classes, self.get_acceptors(key, tuple((name, 1.0) for name in names))
        )

    def _compile_acceptor(self, name: str, weight: float, key: str) -> pynini.Fst:
        # The n-grams of a few forms describe those words rather than the language.
        weight *= len(self._forms) / (len(self._forms) + _HALF_WEIGHT_FORM_COUNT)
        match name:
            case "forms":
                return build_form_model(self._forms, self._alphabet, weight, order=4, histories=3000)
            case "harmony":
                return build_harmony_model(self._forms, self._alphabet, weight)
            case "exponents":
                return self._exponents.build_acceptor(key, weight)
            case "skeleton":
                return self._compile_skeleton(weight)
        labels = get_class_labels(self._alphabet)
        zeros = np.zeros((1, len(labels)), int)
        return from_table(labels, zeros + weight, zeros, np.zeros(1), start=0)

    def _compile_skeleton(self, weight: float) -> pynini.Fst:
        alphabet, labels = self._alphabet, get_class_labels(self._alphabet)
        is_kept = [
            chr(label) in alphabet.vowels or not alphabet.symbols[label - FIRST_SYMBOL_LABEL][0].isalpha()
            for label in labels[:-1].tolist()
        ]
        # Class 0 is the word boundary, and class 1 any consonant.
        tier = np.array([0, *np.where(is_kept, np.cumsum(is_kept) + 1, 1), 1], int)
        table = NgramTable(tier[encode_classes(self._forms, labels)], tier.max() + 1, 6, 600)
        costs = weight * table.compute_costs()
        return from_table(labels, costs[:, tier[1:]], table.targets[:, tier[1:]], costs[:, 0], start=1)
