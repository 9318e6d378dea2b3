"""Lattice operations. A lattice is an acyclic weighted acceptor of reversed label strings."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import exp, log

import numpy as np
import pynini
from pywrapfst import SymbolTable, Weight

from morphlattice.fst.alphabet.symbols import FIRST_OOV_LABEL, FIRST_SYMBOL_LABEL, Alphabet
from morphlattice.fst.automata.binary_format import from_arcs, from_paths
from morphlattice.fst.automata.ngrams import get_rare_label

Ranking = list[tuple[str, float]]
"""Distinct label strings with their costs, by ascending cost."""

_NO_PATH = Weight.zero("tropical")


def project_forms(derivations: pynini.Fst) -> pynini.Fst:
    """Return the epsilon-free lattice of the non-empty outputs of `derivations`, which is mutated."""
    forms = derivations.project("output").rmepsilon()
    return forms.set_final(forms.start(), _NO_PATH) if forms.num_states() else forms


def build_class_transducer(alphabet: Alphabet) -> pynini.Fst:
    """Return the transducer from symbol labels to the labels of the n-gram acceptors."""
    labels, rare = np.arange(FIRST_OOV_LABEL, alphabet.label_count), get_rare_label(alphabet)
    zeros = np.zeros(len(labels), int)
    return from_arcs(
        zeros,
        labels,
        np.where((labels < FIRST_SYMBOL_LABEL) | (labels > rare), rare, labels),
        zeros,
        zeros,
        [0],
    )


def rescore_lattice(lattice: pynini.Fst, classes: pynini.Fst, models: Iterable[pynini.Fst]) -> pynini.Fst:
    """Return the epsilon-free `lattice` with the weights of the n-gram acceptors `models` added."""
    for model in (classes, *models):
        lattice = pynini.compose(lattice, model, connect=False)
    return lattice.project("input")


def sum_paths(paths: Sequence[tuple[str, float]], power: float) -> pynini.Fst:
    """The lattice in which a form's probability is the sum over its (code, cost) paths, raised to `power`."""
    summed = pynini.determinize(
        from_paths(((code[::-1], cost) for code, cost in paths), arc_type=b"log"), delta=1e-6
    )
    return pynini.arcmap(pynini.arcmap(summed, map_type="to_std"), map_type="power", power=power)


def find_shortest_paths(lattice: pynini.Fst, n: int, beam: float) -> Ranking:
    """Return the `n` best non-empty forms of an epsilon-free `lattice`, within `beam` of the best."""
    paths = pynini.shortestpath(lattice, nshortest=n, unique=True, weight=beam, delta=1e-6)
    return read_paths(paths)


def read_paths(lattice: pynini.Fst) -> Ranking:
    """Return the paths of an unambiguous `lattice`, by ascending cost and then by label string."""
    ranking = []
    paths = lattice.paths(output_token_type="utf8")
    while not paths.done():
        if code := paths.ostring():
            ranking.append((round(float(paths.weight()), 4), code[::-1]))
        paths.next()
    return [(code, cost) for cost, code in sorted(ranking)]


def normalize_costs(ranking: Ranking) -> Ranking:
    """Return `ranking` with its costs shifted to the negative logs of probabilities that sum to one."""
    if not ranking:
        return ranking
    best = ranking[0][1]
    total = log(sum(exp(best - cost) for _, cost in ranking))
    return [(code, cost - best + total) for code, cost in ranking]


def compute_ngram_costs(
    codes: Sequence[str], classes: pynini.Fst, models: Iterable[pynini.Fst]
) -> list[list[float]]:
    """Return, for each n-gram acceptor in `models`, the cost of each of the distinct `codes`."""
    forms = from_paths((code[::-1], 0) for code in codes)
    costs_by_model = (dict(read_paths(rescore_lattice(forms, classes, [model]))) for model in models)
    return [[costs[code] for code in codes] for costs in costs_by_model]


def build_character_lattice(forms: Sequence[tuple[str, float]]) -> pynini.Fst:
    """Return the minimal left-to-right acceptor of (text, cost) pairs, with code points as labels."""
    return pynini.determinize(from_paths(forms), delta=1e-6).minimize(delta=1e-6).topsort()


@lru_cache(maxsize=32)
def build_character_table(characters: frozenset[str]) -> SymbolTable:
    """Return the table that labels each of `characters` with its code point. It must not be mutated."""
    symbols = SymbolTable("characters")
    symbols.add_symbol("<eps>", 0)
    for character in sorted(characters):
        visible = character.isprintable() and not character.isspace()
        symbols.add_symbol(character if visible else f"<U+{ord(character):04X}>", ord(character))
    return symbols
