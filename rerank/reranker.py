"""The reranker: a grammar's best forms and the networks' own, under one mixed probability.

Attested cells bypass the networks. Unambiguous forms bypass them unless held-out rows show a loss, and other
high-confidence forms only if held-out rows show none.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from math import inf
from typing import NamedTuple

import numpy as np

from morphlattice.fst.automata.lattice import Ranking
from morphlattice.fst.generation.grammar import Grammar, Known
from morphlattice.fst.generation.search_options import SearchOptions
from morphlattice.rerank.encoding import NetworkInput
from morphlattice.rerank.ensemble import Ensemble
from morphlattice.rerank.legacy_features import map_legacy_features
from morphlattice.rerank.mixing import DEFAULT_WEIGHTS, QueryFeatures, compute_log_probabilities, fit_mix
from morphlattice.rerank.rescoring import ScoredCandidates, score_nbest_lists

Query = tuple[str, str, Known | None]
"""An encoded lemma, a tag key and the caller's known forms."""

_MAX_CANDIDATES, _CANDIDATE_BEAM = 10, 7.0
_RARE_SUPPORT = 10
_CONFIDENT_COST, _UNAMBIGUOUS_COST = 0.04, 0.005  # negative log-probabilities of the lattice's best form
_MAX_SKIP_ERROR_RATE, _MAX_SKIP_LOSS = 0.02, 0.003  # fractions of the high-confidence forms


class Hypothesis(NamedTuple):
    """An encoded form and its log-probabilities: mixed, in the lattice, and by the networks if scored."""

    encoded_form: str
    score: float
    lattice_score: float
    network_score: float | None


@dataclass(frozen=True)
class Reranker:
    """An ensemble with its mix. The field names are keys of the model file."""

    ensemble: Ensemble
    context: tuple[str, ...] = ()
    """Features added to every tag: the language and its family, for networks that know several."""
    weights: tuple[tuple[float, ...], ...] = tuple(map(tuple, DEFAULT_WEIGHTS.tolist()))
    skips_sure: tuple[bool, ...] = (False, False)
    """Whether high-confidence forms bypass the networks: for new lemmas, and for known ones."""
    skips_unanimous: bool = True
    neural_only: bool = False
    legacy_features: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Further features by tag key, for networks whose tags were tokenized differently."""

    def is_bypassed(self, grammar: Grammar, query: Query, ranking: Ranking) -> bool:
        """Return whether the lattice's `ranking` answers `query` without the networks."""
        if grammar.get_attested_forms(*query):
            return True
        if self.neural_only or ranking[0][1] > _CONFIDENT_COST:
            return False
        if ranking[0][1] < _UNAMBIGUOUS_COST:
            return self.skips_unanimous
        return self.skips_sure[_is_known_lemma(grammar, query[0], query[2])]

    def find_best_forms(self, grammar: Grammar, queries: Sequence[Query]) -> list[str]:
        """Return each query's best encoded form, which is the first of its list from `rank_forms`."""
        attested = [grammar.get_attested_forms(*query) for query in queries]
        ranked = iter(
            self.rank_forms(grammar, [query for query, forms in zip(queries, attested) if not forms])
        )
        return [forms[0] if forms else next(ranked)[0].encoded_form for forms in attested]

    def rank_forms(
        self, grammar: Grammar, queries: Sequence[Query], options: Sequence[SearchOptions] = ()
    ) -> list[list[Hypothesis]]:
        """Return each query's hypotheses, the most probable first. `options` apply to the grammar alone."""
        rankings = grammar.rank_forms(queries, options)
        indices = [i for i, query in enumerate(queries) if not self.is_bypassed(grammar, query, rankings[i])]
        reranked = dict(
            zip(
                indices,
                self._rerank_queries(grammar, [queries[i] for i in indices], [rankings[i] for i in indices]),
            )
        )
        return [
            reranked.get(index)
            or [Hypothesis(encoded_form, -cost, -cost, None) for encoded_form, cost in ranking]
            for index, ranking in enumerate(rankings)
        ]

    def _rerank_queries(
        self, grammar: Grammar, queries: Sequence[Query], rankings: Sequence[Ranking]
    ) -> list[list[Hypothesis]]:
        """Return each query's hypotheses as scored with the networks, the most probable first."""
        if self.neural_only:
            form_scores = self.ensemble.score_forms(
                grammar.alphabet, self._make_inputs(grammar, queries), [()] * len(queries)
            )
            lists = [
                [
                    Hypothesis(encoded_form, _compute_mean(scores), -inf, _compute_mean(scores))
                    for encoded_form, scores in forms.items()
                ]
                for forms in form_scores
            ]
        else:
            weights = np.array(self.weights)
            lists = [
                _build_hypotheses(scored, _extract_query_features(grammar, *query), weights)
                for query, scored in zip(queries, self._score_candidates(grammar, queries, rankings))
            ]
        return [
            sorted(hypotheses, key=lambda hypothesis: (-hypothesis.score, hypothesis.encoded_form))
            or [Hypothesis(lemma, 0.0, -inf, None)]
            for hypotheses, (lemma, _, _) in zip(lists, queries)
        ]

    def _make_inputs(self, grammar: Grammar, queries: Sequence[Query]) -> list[NetworkInput]:
        """Return the networks' input for each query."""
        inputs = []
        for lemma, tag_key, _ in queries:
            features = grammar.lexicon.tags.get_features(tag_key)
            if tag_key in self.legacy_features:
                features = tuple(sorted({*features, *self.legacy_features[tag_key]}))
            inputs.append(NetworkInput(lemma, features + self.context))
        return inputs

    def score_with_networks(
        self, grammar: Grammar, queries: Sequence[Query], encoded_forms: Sequence[str]
    ) -> list[float]:
        """Return the networks' mean log-probability of one form for each query, in the lattice or not."""
        score_lists = self.ensemble.score_forms(
            grammar.alphabet,
            self._make_inputs(grammar, queries),
            [[encoded_form] for encoded_form in encoded_forms],
        )
        return [
            _compute_mean(form_scores[encoded_form])
            for form_scores, encoded_form in zip(score_lists, encoded_forms)
        ]

    def _score_candidates(
        self, grammar: Grammar, queries: Sequence[Query], rankings: Sequence[Ranking]
    ) -> list[ScoredCandidates]:
        """Return each query's scored candidates, which do not depend on the requested list length."""
        inputs = self._make_inputs(grammar, queries)
        return score_nbest_lists(
            self.ensemble, grammar.alphabet, inputs, rankings, limit=_MAX_CANDIDATES, beam=_CANDIDATE_BEAM
        )

    def fit_mix(self, grammar: Grammar, rows: Sequence[tuple[str, str, str]]) -> Reranker:
        """Return a copy with its mix fitted on (lemma, form, tag key) `rows` held out from both models."""
        rows = [row for row in rows if not grammar.get_attested_forms(row[0], row[2])]
        queries = [(lemma, tag_key, None) for lemma, _, tag_key in rows]
        rankings = grammar.rank_forms(queries)
        instances = [
            scored.make_instance(_extract_query_features(grammar, *query), form)
            for scored, query, (_, form, _) in zip(
                self._score_candidates(grammar, queries, rankings), queries, rows
            )
        ]
        weights = fit_mix(instances)
        new, known, unambiguous = (list[tuple[bool, bool]]() for _ in range(3))
        for instance, ((confident_form, cost), *_), (_, form, _) in zip(instances, rankings, rows):
            if cost <= _CONFIDENT_COST:
                is_unambiguous = cost < _UNAMBIGUOUS_COST
                mixed = compute_log_probabilities(instance.features, instance.query_features, weights)[
                    :-1
                ].argmax()
                outcomes = (
                    unambiguous if is_unambiguous else known if instance.query_features.known_lemma else new
                )
                outcomes.append((confident_form == form, mixed == instance.gold_row))
        return replace(
            self,
            weights=tuple(map(tuple, weights.tolist())),
            skips_sure=(_is_safe_to_skip(new, error_offset=1), _is_safe_to_skip(known, error_offset=1)),
            skips_unanimous=_is_safe_to_skip(unambiguous, error_offset=-1),
        )

    def dump_parts(self) -> dict[str, bytes]:
        """Return the reranker's parts of a model file."""
        settings = {name: value for name, value in vars(self).items() if name != "ensemble"}
        return {"reranker.json": json.dumps(settings).encode(), **self.ensemble.dump_parts()}

    @classmethod
    def parse_parts(cls, parts: dict[str, bytes], tags: Iterable[str] = ()) -> Reranker:
        """Return the reranker that `dump` stored. `tags` are the training tags as the data spelled them.

        Malformed parts raise `KeyError`, `TypeError` or `ValueError`.
        """
        ensemble, settings = Ensemble.parse_parts(parts), json.loads(parts["reranker.json"])
        if "legacy_features" not in settings:
            settings["legacy_features"] = map_legacy_features(ensemble.vocabulary.features, tags)
        stored = cls(ensemble, **settings)
        weights = np.array(stored.weights, float).reshape(DEFAULT_WEIGHTS.shape)
        new, known = stored.skips_sure
        rows = tuple(map(tuple, weights.tolist()))
        return replace(stored, context=tuple(stored.context), weights=rows, skips_sure=(new, known))


def _compute_mean(scores: Sequence[float]) -> float:
    return sum(scores) / len(scores)


def _is_safe_to_skip(outcomes: list[tuple[bool, bool]], error_offset: int) -> bool:
    """Return whether high-confidence forms were nearly always correct and the mix was no better.

    `outcomes` are (lattice correct, mix correct). `error_offset` is added to the error count, so that a few
    rows decide nothing.
    """
    lattice_correct, mix_correct = (
        sum(is_correct for is_correct, _ in outcomes),
        sum(is_correct for _, is_correct in outcomes),
    )
    errors = len(outcomes) - lattice_correct + error_offset
    return bool(
        errors <= _MAX_SKIP_ERROR_RATE * len(outcomes)
        and mix_correct - lattice_correct <= _MAX_SKIP_LOSS * len(outcomes)
    )


def _is_known_lemma(grammar: Grammar, lemma: str, known: Known | None) -> bool:
    return bool(known or grammar.lexicon.get_entries(lemma))


def _extract_query_features(grammar: Grammar, lemma: str, tag_key: str, known: Known | None) -> QueryFeatures:
    tag_index = grammar.lexicon.tags.index.get(tag_key)
    support = 0 if tag_index is None else len(grammar.lexicon.by_tag[tag_index])
    rarity = _RARE_SUPPORT / (_RARE_SUPPORT + support)
    return QueryFeatures(1, tag_index is None, rarity, _is_known_lemma(grammar, lemma, known))


def _build_hypotheses(
    scored: ScoredCandidates, query_features: QueryFeatures, weights: np.ndarray
) -> list[Hypothesis]:
    """Return the rescored candidates, then the lattice's other forms, which share the "none" outcome."""
    *scores, none_score = compute_log_probabilities(scored.features, query_features, weights).tolist()
    costs, remainder_score = scored.lattice_costs, min(none_score, *scores)
    rescored = [
        Hypothesis(
            encoded_form,
            score,
            -costs.get(encoded_form, inf),
            _compute_mean(scored.network_scores[encoded_form]),
        )
        for encoded_form, score in zip(scored.network_scores, scores)
    ]
    return rescored + [
        Hypothesis(encoded_form, remainder_score - cost, -cost, None)
        for encoded_form, cost in costs.items()
        if encoded_form not in scored.network_scores
    ]
