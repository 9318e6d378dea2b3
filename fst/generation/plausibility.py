"""Plausibility: a read-out of the grammar's weights that predicts speakers' ratings of a form.

A wide-beam search of the tag's rules gives the lemma's derivations. Plausibility is a logistic function of a
weighted sum of the costs in `Evidence`, which come from a derivation's probability and from the hits and
scopes on its path. A form with no derivation takes the costs of a similar one, plus that of the edits.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from math import exp, expm1, inf, log, sqrt, sumprod
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from morphlattice.fst.generation.choices import WeighedChoices
from morphlattice.fst.generation.derivations import Beam, Search, SearchResult
from morphlattice.fst.generation.grammar import Grammar
from morphlattice.fst.generation.rule_sets import RuleSet, RuleSets
from morphlattice.fst.induction.contexts import Sites
from morphlattice.fst.induction.features import FeatureGroup, SiteChoices
from morphlattice.fst.induction.observations import WHOLE_WORD, Kind, apply_frame, list_choices
from morphlattice.fst.induction.rules import NO_CHANGE

_BEAM = Beam(300, inf)
_SCOPE_PRIOR, _HITS_PRIOR = 2.0, 0.2
_AVERAGED_CONTEXT_COUNT = 5
_MIN_CONFIDENCE = 0.002
_CONFLICT_RATIO, _CONFLICT_PRIOR = 4.5, 5.0
_CONFLICT_COST, _EDIT_COST = 1.1, 2.5  # Ratings include too few ill-formed items to fit these.
_MAX_COST = 600.0  # Keeps a plausibility positive.
_MIN_REGULAR_FRACTION = 0.1
_MIN_ALLOMORPH_HITS, _MIN_ALLOMORPH_FRACTION = 10, 0.02
_MIN_AFFIX_RELIABILITY, _MIN_STEM_CHANGE_RELIABILITY = 0.5, 0.9


class Evidence(NamedTuple):
    """The costs that a plausibility combines."""

    probability: float
    """√(−log p), where p is the derivation's probability among the others and the forms outside them."""
    confidence: float
    """The negative log-confidence of the least confident choice, averaged over its best contexts."""
    generality: float
    """The negative log-confidence of the whole rule, averaged over all its contexts."""
    conflicts: float
    """1 − p if no word takes the whole rule, plus 1 − p if a context has far fewer hits than expected."""
    edit_count: int = 0
    """The edit distance from the derivation's form."""


class Weights(NamedTuple):
    """The weights of the first three costs in `Evidence`. `benchmarks/nonce_words.py` fits them."""

    probability: float = 0.22
    confidence: float = 0.93
    generality: float = 0.24

    def compute_cost(self, evidence: Evidence) -> float:
        return sumprod((*self, _CONFLICT_COST, _EDIT_COST), evidence)

    def compute_plausibility(self, evidence: Evidence) -> float:
        return 2 / (1 + exp(min(self.compute_cost(evidence), _MAX_COST)))


class Island(NamedTuple):
    """An island of reliability: a choice at the site `start:end` of `word`, in its most confident context."""

    group: FeatureGroup
    context_index: int
    """An index in `group.contexts`."""
    word: str
    start: int
    end: int
    choice: Any
    hits: float
    scope: float

    @property
    def confidence(self) -> float:
        return self.hits / (self.scope + _SCOPE_PRIOR)


class DerivedForm(NamedTuple):
    evidence: Evidence
    islands: list[Island]
    """One for each change. A form with no change has that of the null suffix."""
    is_regular: bool
    """Whether the whole rule is frequent in the tag or reliable in a frequent context, or else, in a
    derivation with a suffix, each change is."""


def derive_forms(
    grammar: Grammar, queries: Iterable[tuple[str, RuleSet]]
) -> dict[tuple[str, RuleSet], dict[str, DerivedForm]]:
    """Return the forms of each (lemma, rule set), the most probable first. There is at least one."""
    searches = [Search(rule_set, lemma, _BEAM) for lemma, rule_set in dict.fromkeys(queries)]
    return {
        (search.word, search.rule_set): _read_derivations(search, result, grammar.alphabet.space)
        for search, result in grammar.decoder.deriver.run_searches(searches, trace=True)
    }


class _ChoiceSummary(NamedTuple):
    island: Island
    cost: float
    """`Evidence.generality` for a whole rule, and else `Evidence.confidence`."""
    is_conflict: bool
    is_regular: bool


def _summarize_choice(weighed: WeighedChoices, index: int, word: str, word_count: float) -> _ChoiceSummary:
    (group, counts), items = weighed.counts[0], weighed.items
    # Only the first statistic distinguishes the choices themselves. Its row 0 is the empty context.
    rows = np.flatnonzero(group.get_rows(0)[: len(group.contexts)])
    hits, scopes = counts.hits[rows, index], counts.scopes[rows, index]
    confidences = hits / (scopes + _SCOPE_PRIOR)
    best, span = confidences.argmax(), (int(items.sites.starts[index]), int(items.sites.ends[index]))
    island = Island(
        group, int(rows[best]), word, *span, items.choices[index], float(hits[best]), float(scopes[best])
    )
    changes_stem = group.kind == Kind.STEM or (group.kind == Kind.RULE and island.choice.changes)
    reliability = _MIN_STEM_CHANGE_RELIABILITY if changes_stem else _MIN_AFFIX_RELIABILITY
    min_hits = max(_MIN_ALLOMORPH_HITS, _MIN_ALLOMORPH_FRACTION * word_count)
    is_allomorph = ((hits >= min_hits) & (hits >= reliability * scopes)).any()
    is_regular = bool(is_allomorph or hits[0] > _MIN_REGULAR_FRACTION * word_count)
    if group.kind == Kind.RULE:
        cost = -np.log((hits + _HITS_PRIOR) / (scopes + _SCOPE_PRIOR)).mean()
        return _ChoiceSummary(island, float(cost), bool(hits[0] == 0), is_regular)
    cost = -log(max(np.sort(confidences)[-_AVERAGED_CONTEXT_COUNT:].mean(), _MIN_CONFIDENCE))
    ratios = (scopes * confidences[0] + _CONFLICT_PRIOR) / (hits + _CONFLICT_PRIOR)
    return _ChoiceSummary(island, cost, bool(ratios.max() > _CONFLICT_RATIO), is_regular)


def _read_derivations(search: Search, result: SearchResult, space: str | None) -> dict[str, DerivedForm]:
    lemma, word_count = search.word, search.rule_set.size

    @cache
    def summarize_choice(kind: Kind, index: int, source: str) -> _ChoiceSummary:
        return _summarize_choice(
            result.choices[kind], index, lemma if kind == Kind.FRAME else source, word_count
        )

    path_costs = [result.outside_cost, *(derivation.cost for derivation in result.derivations)]
    total_cost, forms = -float(np.logaddexp.reduce(np.negative(path_costs))), {}
    for path_cost, form, path in result.derivations:
        frames: Iterator[Any] = (
            result.choices[kind].items.choices[index] for kind, index in path if kind == Kind.FRAME
        )
        source, cost = apply_frame(lemma, next(frames, WHOLE_WORD), space)[0], max(path_cost - total_cost, 0)
        (rule,) = (summarize_choice(kind, index, source) for kind, index in path if kind == Kind.RULE)
        parts = [summarize_choice(kind, index, source) for kind, index in path if kind != Kind.RULE]
        conflict_count = rule.is_conflict + any(part.is_conflict for part in parts)
        evidence = Evidence(
            sqrt(cost), max(part.cost for part in parts), rule.cost, conflict_count * -expm1(-cost)
        )
        changes = [part for part in parts if part.island.choice != NO_CHANGE]
        (suffix,) = (part.island for part in parts if part.island.group.kind == Kind.SUFFIX)
        is_regular = rule.is_regular or (
            suffix.choice != NO_CHANGE and all(part.is_regular for part in changes)
        )
        forms[form] = DerivedForm(evidence, [part.island for part in changes] or [suffix], is_regular)
    return forms or {lemma: DerivedForm(Evidence(0.0, -log(_MIN_CONFIDENCE), 0.0, 0.0), [], False)}


def find_source(form: str, derived: Mapping[str, DerivedForm], weights: Weights) -> tuple[str, Evidence]:
    """Return `form` if it is in `derived`, or else the cheapest one after edits, with its evidence."""
    if form in derived:
        return form, derived[form].evidence
    edited = (
        (source, item.evidence._replace(edit_count=Levenshtein.distance(form, source)))
        for source, item in derived.items()
    )
    return min(edited, key=lambda pair: weights.compute_cost(pair[1]))


def find_hit_words(island: Island, rule_set: RuleSet, rule_sets: RuleSets) -> list[str]:
    """Return the other words of `rule_set` that are hits of `island`, the nearest first."""
    kind = island.group.kind
    observed = list_choices(rule_set.observations, kind)
    sites = [(island.word, island.start, island.end)]
    sites += [site[:3] for site in observed if site[3] == island.choice and site[0] != island.word]
    words, starts, ends = zip(*sites)
    heads = np.array([*map(rule_sets.inventory.is_before_head, words, ends)]) if kind == Kind.FRAME else 0
    items = SiteChoices(
        Sites(np.arange(len(words)), np.array(starts), np.array(ends), heads), [island.choice] * len(words)
    )
    own_key, *keys = island.group.compute_keys(rule_sets.batch_words(words), items)[0][island.context_index]
    hit_words = {word for word, key in zip(words[1:], keys) if key == own_key}
    return sorted(hit_words, key=lambda word: (Levenshtein.distance(word, island.word), word))
