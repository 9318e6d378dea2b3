"""Explaining a query's ranking: the choices, sources and weights behind each form."""

from collections.abc import Iterator
from math import exp
from typing import Any, NamedTuple

import numpy as np

from morphlattice.formats.triples import normalize_word
from morphlattice.fst.generation.choices import WeighedChoices
from morphlattice.fst.generation.derivations import Derivation, SearchResult
from morphlattice.fst.generation.grammar import UNATTESTED_COST
from morphlattice.fst.generation.sources import HypothesisList
from morphlattice.fst.induction.choice_notation import ChoiceFormatter, format_changes
from morphlattice.fst.induction.observations import WHOLE_WORD, Kind, apply_frame
from morphlattice.fst.induction.rules import NO_CHANGE
from morphlattice.fst.limits import MAX_NBEST
from morphlattice.models.model import Model

_SOURCE_NAMES = {
    "lemma": "the tag's rules",
    "cell": "known cell",
    "pivot": "predicted cell",
    "neighbour": "neighbouring cell",
}
_KIND_NAMES = {
    Kind.FRAME: "frame",
    Kind.PREFIX: "prefix",
    Kind.STEM: "stem change",
    Kind.SUFFIX: "suffix",
    Kind.RULE: "whole rule",
}
_MIN_SHARE, _MAX_SHOWN_CELLS, _MIN_WEIGHT = 0.02, 4, 1e-4


class Reason(NamedTuple):
    kind: str
    """Such as `rule`, `known cell`, `analogy`, `written rule` or `exception`."""
    text: str
    share: float | None = None
    """For a source, its fraction of the form's probability summed over all sources."""


class Explanation(NamedTuple):
    form: str
    score: float
    reasons: list[Reason]
    weights: dict[str, float]
    """Named terms that add up to the score. A higher one favours the form."""


def explain(model: Model, lemma: str, tag: str, n: int = 5, *, guess: bool = False) -> list[Explanation]:
    """Return the forms of `model.nbest`, each with its rules, sources and weights."""
    candidates = model.nbest(lemma, tag, n, guess=guess)
    prescribed, banned = model.find_overrides(lemma, tag) if model.overrides else ({}, {})
    explanations = []
    if prescribed:
        for form, score in candidates:
            _, text, line, listed = prescribed[form]
            kind, text = ("exception", f"{listed}: {text}") if listed else ("written rule", text)
            reason = Reason(kind, f"{text} (line {line})") if line else Reason("known cell", text)
            explanations.append(Explanation(form, score, [reason], {"written": score}))
        return explanations
    if not candidates:
        return []
    explainer = _Explainer(model, lemma, tag)
    bans = [
        Reason("ban", f"{ban.text} (line {ban.line}) strikes {form}")
        for form in explainer.lattice_scores
        if (ban := banned.get(normalize_word(form)))
    ]
    residual_name = " and ".join(["transformer"] * bool(model.reranker) + ["bans"] * bool(bans))
    for form, score in candidates:
        reasons, weights = explainer.explain_form(form)
        if abs(residual := score - sum(weights.values())) > _MIN_WEIGHT:
            weights[residual_name or "other"] = residual
        explanations.append(Explanation(form, score, reasons + ([] if explanations else bans[:n]), weights))
    return explanations


class _Explainer:
    """The decoding of one query, with a traced search for each of its hypothesis lists."""

    def __init__(self, model: Model, lemma: str, tag: str) -> None:
        self._model, grammar = model, model.grammar
        (query,) = model.encode_queries([(lemma, tag)])
        ((_, self._decoding),) = grammar.decode_queries([query.cell_query])
        (ranking,) = grammar.rank_forms([query.cell_query])
        self._query, self._attested_forms = query, grammar.get_attested_forms(*query.cell_query)
        self._encoded_forms = {model.spell_form(form, query): form for form, _ in reversed(ranking)}
        self.lattice_scores = dict(model.decode_ranking(ranking, query)[:MAX_NBEST])
        searches = [item.search for item in self._decoding.lists if item.search]
        self._results = dict(grammar.decoder.deriver.run_searches(searches, trace=True))
        self._formatter = ChoiceFormatter(
            grammar.alphabet, grammar.decoder.rule_sets.tiers, query.oov_symbols
        )

    def explain_form(self, form: str) -> tuple[list[Reason], dict[str, float]]:
        """Return the reasons for `form`, and terms that add up to its score in the lattice."""
        encoded_form, reranker = self._encoded_forms.get(form, ""), self._model.reranker
        is_attested = encoded_form in self._attested_forms
        if reranker and not is_attested and (reranker.neural_only or not encoded_form):
            return [Reason("transformer", "proposed this form")], {}
        mixture, score = self._decoding.mixture, self.lattice_scores.get(form, 0.0)
        votes = [
            (exp(mixture.weigh_list(item) - cost), item)
            for item in self._decoding.lists
            for other, cost in item.ranking
            if other == encoded_form
        ]
        votes.sort(key=lambda vote: -vote[0])
        total = sum(vote for vote, _ in votes)
        reasons: list[Reason] = []
        traced: Any = next((item for _, item in votes if item.search), None)
        if traced:
            result = self._results[traced.search]
            derivation = next(item for item in result.derivations if item.form == encoded_form)
            reasons += self._describe_path(traced, result, derivation)
        reasons += [
            self._describe_source(item, form, vote / total)
            for vote, item in votes
            if vote >= _MIN_SHARE * total and (len(self._decoding.lists) > 1 or item.cells)
        ]
        if is_attested:
            origin = "supplied" if self._query.tag_key in self._query.known_forms else "in the data"
            return [Reason("attested", origin), *reasons], {"attested": score}
        terms: dict[str, float] = {}
        if traced:
            for kind, name in _KIND_NAMES.items():
                indices = [index for other, index in derivation.choices if other == kind]
                if indices:
                    terms[name] = mixture.power * float(result.choices[kind].weights[indices].sum())
        if len(self._decoding.lists) > 1 and votes:
            own_vote = next((vote for vote, item in votes if item is traced), 1.0)
            terms["other sources" if traced else "sources"] = mixture.power * float(np.log(total / own_vote))
            for name, costs in mixture.compute_path_terms(self._decoding.lists).items():
                terms[name] = -mixture.rates[name] * costs.get(encoded_form, 0.0)
        if self._attested_forms:
            terms["unattested"] = -UNATTESTED_COST
        terms = {name: weight for name, weight in terms.items() if abs(weight) > _MIN_WEIGHT}
        name = "form models and normalisation" if mixture.type.form_models else "normalisation"
        terms[name] = score - sum(terms.values())
        return reasons or [
            Reason("new rule", format_changes([(self._decode_word(self._query.lemma), form)])[0])
        ], terms

    def _describe_path(
        self, hypotheses: HypothesisList, result: SearchResult, derivation: Derivation
    ) -> Iterator[Reason]:
        """Yield each change of `derivation` in word order, or its null suffix if it changes nothing."""
        assert hypotheses.search
        path = [
            (kind, index, result.choices[kind].items.choices[index])
            for next_kind in _KIND_NAMES
            for kind, index in derivation.choices[::-1]
            if kind == next_kind != Kind.RULE
        ]
        frame: Any = next((choice for kind, _, choice in path if kind == Kind.FRAME), WHOLE_WORD)
        word, _ = apply_frame(hypotheses.search.word, frame, self._model.grammar.alphabet.space)
        origin = f", from {self._format_cell(hypotheses.cells[0])}" if hypotheses.cells else ""
        changes: list[Any] = [step for step in path if step[2] != NO_CHANGE] or path[-1:]
        for kind, index, choice in changes:
            weighed = result.choices[kind]
            template, step, hits, scope = self._find_heaviest_context(weighed, index, hypotheses)
            span = int(weighed.items.sites.starts[index]), int(weighed.items.sites.ends[index])
            text = self._formatter.format_choice(kind, choice, word, span, template, step)
            support = f"{round(hits, 1):g} of {round(scope, 1):g} words" if hits else "from other tags"
            yield Reason("rule", f"{text} ({support}{origin})")

    def _find_heaviest_context(
        self, weighed: WeighedChoices, index: int, hypotheses: HypothesisList
    ) -> tuple[str, int, float, float]:
        """Return (template, step, hits, scope) of the attested context that adds most to the weight."""
        assert hypotheses.search
        weights = self._model.grammar.decoder.deriver.models[hypotheses.search.rule_set.from_lemma].weights
        (group, counts), (offset, block) = weighed.counts[0], weighed.blocks[0]
        terms = (weights[offset : offset + len(block)] * block[:, index]).reshape(-1, len(group.contexts))
        hits, scopes = counts.hits[:, index], counts.scopes[:, index]
        # Only the first statistic distinguishes the choices themselves.
        is_eligible = group.get_rows(0)[: len(group.contexts)] & (hits > 0)
        row = int(np.where(is_eligible, terms.sum(axis=0), -np.inf).argmax())
        _, template, step = group.contexts[row]
        return template, step, float(hits[row]), float(scopes[row])

    def _describe_source(self, hypotheses: HypothesisList, form: str, share: float) -> Reason:
        text = ", ".join(map(self._format_cell, hypotheses.cells[:_MAX_SHOWN_CELLS])) or "from the lemma"
        if hypotheses.search and hypotheses.cells:
            text += f" by {format_changes([(self._decode_word(hypotheses.search.word), form)])[0]}"
        return Reason(_SOURCE_NAMES.get(hypotheses.source, hypotheses.source), text, share)

    def _format_cell(self, cell: tuple[int, str]) -> str:
        key = self._model.grammar.lexicon.tags.keys[cell[0]]
        return f"{self._decode_word(cell[1])} ({self._model.tags_by_key[key]})"

    def _decode_word(self, labels: str) -> str:
        return self._model.spell_form(labels, self._query)
