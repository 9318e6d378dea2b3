"""Forms for any tag, composed from morphs: a candidate source for tags that training lacks.

Each tag gets an acceptor of affix patterns. A state is the last morph, the class of the last symbol and the
set of features expressed so far. An arc spells one allomorph, weighted by a bigram model of morph order and
by the allomorph's context. The best patterns are then spelled out around the stem by the sound rules.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import lru_cache
from math import inf, log

import pynini

from morphlattice.fst.automata.fst_builder import START, FstBuilder
from morphlattice.fst.automata.lattice import Ranking, find_shortest_paths, normalize_costs
from morphlattice.fst.limits import MAX_TAGS
from morphlattice.fst.morphs.gloss_features import Features
from morphlattice.fst.morphs.morphology import Morphology
from morphlattice.fst.morphs.stem_changes import DOUBLING
from morphlattice.fst.morphs.stems import Word, strip_ending
from morphlattice.fst.morphs.units import STEM
from morphlattice.fst.smoothing import interpolate

_MAX_SUFFIX_COUNT, _MAX_STATE_COUNT, _MAX_PATTERN_COUNT, _MAX_CHANGE_COUNT, _BEAM = 7, 30, 30, 3, 12.0
_ORDER_WEIGHT, _ZERO_WEIGHT, _COOCCURRENCE_WEIGHT, _COVERAGE_BONUS = 0.5, 1.5, 0.15, 2.0
_BASE_PROBABILITY = 0.003

type _State = tuple[Features, bool, frozenset[str]]


class MorphGenerator:
    def __init__(self, morphology: Morphology) -> None:
        self._morphology, self._vowels = morphology, morphology.alphabet.vowels
        self._rules = {symbol: rule for rule in morphology.alternations for symbol in rule.symbols}
        self._counts: dict[Hashable, Counter] = defaultdict(Counter)
        self._suffixes: dict[str, dict[tuple[str, Features], Counter[str]]] = defaultdict(dict)
        """By word class, the features that occur with each (text, features), and under "" its row count."""
        for word in morphology.words:
            self._count_word(word)
        self._rank_patterns = lru_cache(2 * MAX_TAGS)(self._search_patterns)

    def _count_word(self, word: Word) -> None:
        name, form, counts = word.word_class, word.head.form, self._counts
        prefix_features = frozenset(f for a in word.affixes if a.unit.is_prefix for f in a.core_features)
        counts["prefix", name][
            self._morphology.collapse_symbols(form[: word.span.start]), prefix_features
        ] += 1
        previous, end, last_symbol = tuple[str, ...](), word.span.end, word.stem[-1]
        for affix in word.affixes:
            if not affix.unit.is_prefix:
                text, features = form[end : affix.start] + affix.unit.text, affix.core_features
                self._suffixes[name].setdefault((text, features), Counter()).update(("", *word.features))
                for context in _list_allomorph_contexts(
                    name, features, last_symbol in self._vowels, previous
                ):
                    counts[context][text] += 1
                for context in _list_order_contexts(name, previous):
                    counts[context][features] += 1
                previous, end, last_symbol = features, affix.end, text[-1]
        for context in _list_order_contexts(name, previous):
            counts[context][()] += 1
        for feature in word.features:
            counts["zero", name, feature][all(feature not in a.core_features for a in word.affixes)] += 1
        change = self._morphology.find_stem_change(word)
        if not change or change.is_final:
            for context in self._list_change_contexts(name, word.stem, word.next_symbol):
                counts[context][change] += 1

    def _list_change_contexts(self, name: str, stem: str, next_symbol: str) -> list[Hashable]:
        return [("change", name, stem[-n:], next_symbol and next_symbol in self._vowels) for n in (1, 2, 3)]

    def _compute_cost(
        self, contexts: Iterable[Hashable], outcome: Hashable, probability: float = _BASE_PROBABILITY
    ) -> float:
        """Return the cost of `outcome`, interpolated from `probability` through ever narrower `contexts`."""
        for context in contexts:
            if counts := self._counts.get(context):
                probability = interpolate(counts[outcome], counts.total(), len(counts), probability)
        return -log(probability)

    def rank_forms(self, lemma: str, tag: str, count: int = 20) -> Ranking:
        """Return up to `count` forms of the encoded `lemma`, with costs that are normalized over them."""
        name, features = self._morphology.split_tag(tag)
        stem, costs = strip_ending(lemma, self._morphology.endings.get(name, ())), dict[str, float]()
        for pattern, pattern_cost in self._rank_patterns(name, frozenset(features), stem[-1] in self._vowels):
            prefix, _, suffix = pattern.partition(STEM)
            for surface_stem, cost in self._generate_stems(name, stem, suffix[:1]):
                form = prefix + surface_stem + suffix
                for offset in (*range(len(form) - len(suffix), len(form)), *reversed(range(len(prefix)))):
                    if rule := self._rules.get(form[offset]):
                        form = form[:offset] + rule.select_symbol(form, offset) + form[offset + 1 :]
                costs[form] = min(pattern_cost + cost, costs.get(form, inf))
        return normalize_costs(sorted(costs.items(), key=lambda item: item[::-1])[:count])

    def _generate_stems(self, name: str, stem: str, next_symbol: str) -> Iterator[tuple[str, float]]:
        """Yield each likely surface of `stem` before `next_symbol`, with its cost."""
        contexts = self._list_change_contexts(name, stem, next_symbol)
        yield stem, self._compute_cost(contexts, None, 1.0)
        for change, _ in self._counts.get(contexts[0], Counter()).most_common(_MAX_CHANGE_COUNT):
            if change and stem.endswith(change.old) and stem != change.old:
                new = stem[-1] if change == DOUBLING else change.new
                yield stem.removesuffix(change.old) + new, self._compute_cost(contexts, change)

    def _search_patterns(self, name: str, features: frozenset[str], ends_in_vowel: bool) -> Ranking:
        """Return the best patterns of the acceptor for one tag and one class of stem."""
        suffixes = [
            (
                *unit,
                -_COOCCURRENCE_WEIGHT
                * sum(log((counts[f] + 0.5) / (counts[""] + 1)) for f in sorted(features)),
            )
            for unit, counts in self._suffixes.get(name, {}).items()
            if features.issuperset(unit[1])
        ]
        zero_costs = {
            f: _ZERO_WEIGHT * self._compute_cost([("zero", name, f)], True, 0.1) for f in sorted(features)
        }
        builder, layer = FstBuilder(), dict[_State, float]()
        final = builder.new_state()

        def add_arc(origin: int, text: str, cost: float, state: _State, path_cost: float, depth: int) -> None:
            labels = list(map(ord, text))
            builder.add_path(origin, labels, labels, builder.get_state((depth, state)), cost)
            layer[state] = min(path_cost + cost, layer.get(state, inf))

        for prefix, covered in self._counts.get(("prefix", name), ()):
            if covered <= features:
                cost = self._compute_cost([("prefix", name)], (prefix, covered))
                add_arc(START, prefix + STEM, cost, ((), ends_in_vowel, covered), 0.0, 0)
        for depth in range(_MAX_SUFFIX_COUNT + 1):
            states = sorted(layer.items(), key=lambda item: item[1] - _COVERAGE_BONUS * len(item[0][2]))
            layer.clear()
            for state, path_cost in states[:_MAX_STATE_COUNT]:
                (previous, is_after_vowel, covered), origin = state, builder.get_state((depth, state))
                order_contexts = _list_order_contexts(name, previous)
                zero_cost = sum(cost for feature, cost in zero_costs.items() if feature not in covered)
                builder.add_path(origin, (), (), final, self._compute_cost(order_contexts, ()) + zero_cost)
                for text, morph, cost in suffixes:
                    if covered.isdisjoint(morph):
                        cost += _ORDER_WEIGHT * self._compute_cost(order_contexts, morph)
                        cost += self._compute_cost(
                            _list_allomorph_contexts(name, morph, is_after_vowel, previous), text
                        )
                        target = morph, text[-1] in self._vowels, covered.union(morph)
                        add_arc(origin, text, cost, target, path_cost, depth + 1)
        if not builder.arcs:
            return []
        # `find_shortest_paths` reads its acceptor's strings backwards.
        acceptor = pynini.reverse(builder.build_fst([final]).connect()).rmepsilon()
        return find_shortest_paths(acceptor, _MAX_PATTERN_COUNT, _BEAM)


def _list_order_contexts(name: str, previous: Features) -> list[Hashable]:
    return [("order", name), ("order", name, previous)]


def _list_allomorph_contexts(
    name: str, morph: Features, is_after_vowel: bool, previous: Features
) -> list[Hashable]:
    return [("text", name, morph, is_after_vowel, previous)[:length] for length in (3, 4, 5)]
