"""From a form to its lemmas, with no tags: form-to-lemma rules, then an n-gram acceptor of lemmas."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import inf

import pynini

from morphlattice.fst.alphabet.symbols import Alphabet
from morphlattice.fst.analysis.rule_costs import (
    BackoffModel,
    SiteModel,
    list_prefix_contexts,
    list_suffix_contexts,
)
from morphlattice.fst.automata import lattice
from morphlattice.fst.automata.binary_format import from_paths
from morphlattice.fst.automata.lattice import Ranking
from morphlattice.fst.automata.ngrams import build_form_model
from morphlattice.fst.induction.rules import NO_CHANGE, Change, Example, Rule

_SUFFIX_WEIGHT, _RULE_WEIGHT, _PREFIX_WEIGHT = 0.7, 0.3, 0.7
_WINDOW_WEIGHT, _POSITION_WEIGHT = 0.7, 0.5
_LEMMA_WEIGHT, _LENGTH_WEIGHT = 0.5, -0.8
_MAX_LEMMAS, _RULE_BEAM = 6, 7.0
_MAX_PARTIAL_DERIVATIONS = 50


class UntaggedSearch:
    """Ranks the lemmas of an encoded form. The rules of `examples` derive lemmas from forms."""

    def __init__(self, alphabet: Alphabet, examples: Sequence[Example], lemmas: Sequence[str]) -> None:
        rules = [example.rule for example in examples]
        self._rules_by_suffix: dict[Change, list[Rule]] = defaultdict(list)
        for rule in dict.fromkeys(rules):
            self._rules_by_suffix[rule.suffix].append(rule)
        contexts = [list_suffix_contexts(example.source) for example in examples]
        suffixes = [rule.suffix for rule in rules]
        self._suffix_model = BackoffModel(contexts, suffixes, [len(old) for old, _ in suffixes])
        self._is_suffixing = all(rule.prefix == NO_CHANGE and not rule.changes for rule in rules)
        if not self._is_suffixing:
            self._rule_model = BackoffModel(contexts, rules)
            self._prefix_model = BackoffModel(
                [list_prefix_contexts(example.source) for example in examples],
                [rule.prefix for rule in rules],
            )
            self._site_model = SiteModel(examples, alphabet.vowels.__contains__)
        ngrams = build_form_model(
            lemmas, alphabet, _LEMMA_WEIGHT, order=4, histories=1000, length=_LENGTH_WEIGHT
        )
        self._lemma_model = (
            pynini.compose(lattice.build_class_transducer(alphabet), ngrams).project("input").arcsort()
        )

    def rank_lemmas(self, form: str) -> Ranking:
        """Return the best lemmas of `form` with normalized costs, or an empty list if no rule applies."""
        costs: dict[str, float] = {}
        for lemma, cost in self._apply_rules(form):
            if lemma and cost < costs.get(lemma, inf):
                costs[lemma] = cost
        if not costs:
            return []
        max_cost = min(costs.values()) + _RULE_BEAM
        acceptor = from_paths((lemma[::-1], cost) for lemma, cost in costs.items() if cost <= max_cost)
        ranking = lattice.read_paths(pynini.compose(acceptor, self._lemma_model))
        return lattice.normalize_costs(ranking[:_MAX_LEMMAS])

    def _apply_rules(self, form: str) -> Iterator[tuple[str, float]]:
        """Yield (lemma, cost) for each derivation of `form`."""
        contexts = list_suffix_contexts(form)
        suffix_costs = self._suffix_model.compute_costs(contexts)
        suffixes = [suffix for suffix in suffix_costs if form.endswith(suffix[0])]
        if self._is_suffixing:
            yield from ((form.removesuffix(old) + new, suffix_costs[old, new]) for old, new in suffixes)
            return
        rule_costs = self._rule_model.compute_costs(contexts)
        prefix_costs = self._prefix_model.compute_costs(list_prefix_contexts(form))
        for suffix in suffixes:
            for rule in self._rules_by_suffix[suffix]:
                if form.startswith(rule.prefix[0]):
                    rule_cost = (
                        _SUFFIX_WEIGHT * suffix_costs[suffix]
                        + _RULE_WEIGHT * rule_costs[rule]
                        + _PREFIX_WEIGHT * prefix_costs[rule.prefix]
                    )
                    yield from ((lemma, rule_cost + cost) for lemma, cost in self._apply_rule(form, rule))

    def _apply_rule(self, form: str, rule: Rule) -> list[tuple[str, float]]:
        """Return (lemma, cost of the stem changes) for each choice of non-adjacent sites for `rule`."""
        stem_start, stem_end = len(rule.prefix[0]), len(form) - len(rule.suffix[0])
        # A derivation has its cost, the offset from which `form` is rewritten, and the rewritten text.
        derivations = [(0.0, stem_end, rule.suffix[1])]
        for index, (old, new) in enumerate(reversed(rule.changes)):
            derivations = sorted(
                (
                    cost + _WINDOW_WEIGHT * window_cost + _POSITION_WEIGHT * position_cost,
                    start,
                    new + form[start + len(old) : offset] + text,
                )
                for start, window_cost, position_cost in self._site_model.find_sites(form, (old, new))
                for cost, offset, text in derivations
                if start + len(old) + (index > 0) <= offset
            )[:_MAX_PARTIAL_DERIVATIONS]
        return [
            (rule.prefix[1] + form[stem_start:offset] + text, cost)
            for cost, offset, text in derivations
            if offset >= stem_start
        ]
