"""The wug test: a model's scores for the forms of nonce lemmas."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from itertools import batched
from math import exp
from typing import NamedTuple

from morphlattice.formats.python_rows import RowSource, coerce_pairs, coerce_triples
from morphlattice.formats.triples import normalize_word
from morphlattice.fst.alphabet.tags import strip_word
from morphlattice.fst.errors import DataError, ModelError, UnknownFeatureWarning
from morphlattice.fst.generation.plausibility import (
    DerivedForm,
    Evidence,
    Weights,
    derive_forms,
    find_hit_words,
    find_source,
)
from morphlattice.fst.generation.rule_sets import RuleSet
from morphlattice.fst.generation.sources import Query
from morphlattice.fst.limits import MAX_NBEST
from morphlattice.models.model import Model
from morphlattice.models.overriding import OverrideResult
from morphlattice.models.records import EncodedQuery, check_list_length
from morphlattice.nonce_words.notation import RuleFormatter

BATCH_SIZE = 128
"""The number of lemmas whose derivations are searched together and cached."""
_NEIGHBOUR_COUNT = 5
_MAX_OOV_WARNINGS = 5
_OVERRULED_FACTOR = 0.001


class Proposal(NamedTuple):
    form: str
    plausibility: float


class Support(NamedTuple):
    """The rule that gives a form, with the figures of its least confident change."""

    rule: str
    hits: int
    scope: int
    reliability: float
    confidence: float
    neighbours: list[str]
    """The training lemmas among the hits that are nearest to the lemma."""
    gives: str
    """The form itself or, if no rule gives it, the derived form whose edits give its plausibility."""


class WugCell(NamedTuple):
    """A lemma and tag with all that scoring its forms needs."""

    query: EncodedQuery
    rule_set: RuleSet
    derived: dict[str, DerivedForm]
    overrides: OverrideResult
    attested: Sequence[str]


class WugTest:
    """Scores forms of nonce lemmas. With `unseen`, a training lemma's own rows are ignored.

    With `guess`, a tag's unknown features are ignored. Without it they raise DataError, as gaps do.
    """

    def __init__(
        self, model: Model, *, unseen: bool = False, guess: bool = False, weights: Weights | None = None
    ) -> None:
        if not model.rows:
            raise ModelError("the model has only written rules, and plausibility is learnt from data")
        self.model, self.unseen, self.guess, self.weights = model, unseen, guess, weights or Weights()
        self._grammar = model.grammar
        self._oov_symbols: set[str] = set()
        self._derived: dict[tuple[str, RuleSet], dict[str, DerivedForm]] = {}

    def plausibility(self, lemma: str, form: str, tag: str) -> float:
        """Return a number above 0 and at most 1, for any form. Compare it only within one model."""
        return self.score_batch([(lemma, form, tag)])[0]

    def propose(self, lemma: str, tag: str, n: int = 5) -> list[Proposal]:
        """Return up to `n` forms that rules give, by descending plausibility."""
        return self.propose_batch([(lemma, tag)], n)[0]

    def explain(self, lemma: str, form: str, tag: str) -> Support:
        """Return the rule that gives `form`. If none does, the rule is `no rule` and its figures are 0."""
        return self.explain_batch([(lemma, form, tag)])[0]

    def production(self, lemma: str, form: str, tag: str) -> float:
        """Return the probability that the model, with no reranker, gives `form`."""
        return self.compute_productions([(lemma, form, tag)])[0]

    def score_batch(self, triples: RowSource) -> list[float]:
        """Return `plausibility` for each (lemma, form, tag)."""
        return self._map_forms(triples, self._score_form)

    def explain_batch(self, triples: RowSource) -> list[Support]:
        """Return `explain` for each (lemma, form, tag)."""
        return self._map_forms(triples, self._explain_form)

    def collect_evidence(self, triples: RowSource) -> list[Evidence]:
        """Return, for each (lemma, form, tag), the costs that `Weights` combines."""
        return self._map_forms(triples, lambda cell, form: find_source(form, cell.derived, self.weights)[1])

    def propose_batch(self, pairs: RowSource, n: int = 5) -> list[list[Proposal]]:
        """Return `propose` for each (lemma, tag)."""
        check_list_length(n)
        batches = batched(coerce_pairs(pairs), BATCH_SIZE, strict=False)
        return [self.rank_forms(cell, n) for batch in batches for cell in self.load_cells(batch)]

    def compute_productions(self, triples: RowSource) -> list[float]:
        """Return `production` for each (lemma, form, tag)."""
        rows, model = coerce_triples(triples), self.model.with_reranker(None)
        pairs = list(dict.fromkeys((row.lemma, row.tag) for row in rows))
        queries = dict(zip(pairs, self._encode_queries(pairs)))
        held_out = [
            pair
            for pair in pairs
            if self._is_held_out(queries[pair]) and not model.find_overrides(*pair).forms
        ]
        candidates = dict(zip(pairs, model.nbest_batch(pairs, MAX_NBEST, guess=self.guess)))
        decodings = self._grammar.decoder.decode_queries(
            [Query(queries[pair].lemma, queries[pair].tag_key, {}) for pair in held_out]
        )
        for pair, decoding in zip(held_out, decodings):
            banned = model.find_overrides(*pair).banned
            candidates[pair] = [
                candidate
                for candidate in model.decode_ranking(decoding.rank_forms(), queries[pair])
                if normalize_word(candidate.form) not in banned
            ]
        probabilities = {
            (*pair, self._normalize_form(form)): exp(score)
            for pair in pairs
            for form, score in reversed(candidates[pair])
        }
        return [probabilities.get((row.lemma, row.tag, self._normalize_form(row.form)), 0.0) for row in rows]

    def network_scores(self, triples: RowSource) -> list[float]:
        """Return the reranking transformer's own log-probability of each (lemma, form, tag)."""
        if self.model.reranker is None:
            raise ModelError("the model has no transformer; build it with rerank=True")
        rows = coerce_triples(triples)
        queries = self._encode_queries([(row.lemma, row.tag) for row in rows])
        if any(map(self._is_held_out, queries)):
            raise DataError(
                "the transformer cannot unlearn a training lemma, so it conflicts with unseen=True"
            )
        forms = [self._encode_form(row.lemma, row.form, query) for row, query in zip(rows, queries)]
        return self.model.reranker.score_with_networks(
            self._grammar, [(query.lemma, query.tag_key, query.known_forms) for query in queries], forms
        )

    def is_answerable(self, lemma: str, tag: str) -> bool:
        """Return False for a gap and, with a warning, for a tag with an unknown feature and no `guess`."""
        if self.model.knows_tag(tag):
            return not self.model.is_gap(lemma, tag)
        return self.model.answer_pairs([(lemma, tag)], self.guess, lambda pairs: [True] * len(pairs), bool)[0]

    def find_tag_rules(self, tag: str) -> RuleSet:
        """Return the rules that score a nonce lemma's forms for `tag`."""
        nonce_lemma = "?"
        return self._find_rule_set(self._encode_queries([(nonce_lemma, tag)])[0].tag_key)

    def _map_forms[T](self, triples: RowSource, function: Callable[[WugCell, str], T]) -> list[T]:
        """Return `function` of each row's cell and encoded form."""
        return [
            function(cell, self._encode_form(row.lemma, row.form, cell.query))
            for rows in batched(coerce_triples(triples), BATCH_SIZE, strict=False)
            for row, cell in zip(rows, self.load_cells([(row.lemma, row.tag) for row in rows]))
        ]

    def load_cells(self, pairs: Sequence[tuple[str, str]]) -> list[WugCell]:
        """Return the cell of each (lemma, tag). Pass at most `BATCH_SIZE` pairs, to bound memory."""
        queries = self._encode_queries(pairs)
        for (lemma, _), query in zip(pairs, queries):
            self._warn_of_oov_symbols(query.oov_symbols, lemma)
        keys = [(query.lemma, self._find_rule_set(query.tag_key)) for query in queries]
        cache = self._derived
        derived = {key: cache[key] for key in keys if key in cache}
        derived |= derive_forms(self._grammar, [key for key in keys if key not in derived])
        self._derived = derived | (cache if len(cache) < 2 * BATCH_SIZE else {})
        return [
            WugCell(
                query,
                key[1],
                derived[key],
                self.model.find_overrides(*pair),
                ()
                if self.unseen
                else self._grammar.get_attested_forms(query.lemma, query.tag_key, query.known_forms),
            )
            for pair, query, key in zip(pairs, queries, keys)
        ]

    def _find_rule_set(self, tag_key: str) -> RuleSet:
        """Return the rules of `tag_key` if it is a training tag, or else those of the nearest one."""
        rule_sets, tags = self._grammar.decoder.rule_sets, self._grammar.lexicon.tags
        if tag_key not in tags.index:
            nearest_key = tags.keys[rule_sets.pairs.find_nearest_tags(tag_key, 1)[0]]
            nearest = self.model.tags_by_key[nearest_key]
            message = f"no training row has the tag {tag_key}, so its plausibilities are those of {nearest}"
            warnings.warn(message, UnknownFeatureWarning, stacklevel=2)
            tag_key = nearest_key
        rule_set = rule_sets.get_tag_rules(tag_key)
        assert rule_set, "a training tag has rules"
        return rule_set

    def _score_form(self, cell: WugCell, encoded_form: str) -> float:
        is_overruled = False
        if cell.overrides.forms or cell.overrides.banned:
            form = self._normalize_form(self.model.decode_form(encoded_form, cell.query))
            if form in map(self._normalize_form, cell.overrides.forms):
                return 1.0
            is_overruled = bool(cell.overrides.forms) or form in map(
                self._normalize_form, cell.overrides.banned
            )
        if encoded_form in cell.attested and not is_overruled:
            return 1.0
        plausibility = self.weights.compute_plausibility(
            find_source(encoded_form, cell.derived, self.weights)[1]
        )
        return plausibility * _OVERRULED_FACTOR if is_overruled else plausibility

    def rank_forms(self, cell: WugCell, count: int) -> list[Proposal]:
        """Return up to `count` forms of `cell` that the overrides allow, by descending plausibility."""
        if cell.overrides.forms:
            return [Proposal(form, 1.0) for form in cell.overrides.forms][:count]
        scores = {
            form: self.weights.compute_plausibility(item.evidence) for form, item in cell.derived.items()
        }
        scores |= dict.fromkeys(cell.attested, 1.0)
        proposals: dict[str, float] = {}
        for encoded_form in sorted(scores, key=lambda form: -scores[form]):
            form = self.model.spell_form(encoded_form, cell.query)
            if normalize_word(form) not in cell.overrides.banned and len(proposals) < count:
                proposals.setdefault(form, scores[encoded_form])
        return [Proposal(*item) for item in proposals.items()]

    def _explain_form(self, cell: WugCell, encoded_form: str) -> Support:
        form = self.model.decode_form(encoded_form, cell.query)
        for written_form, entry in (cell.overrides.forms | cell.overrides.banned).items():
            if self._normalize_form(written_form) == self._normalize_form(form):
                label = "written" if cell.overrides.forms else "banned"
                return Support(f"{label} at line {entry.line}", 0, 0, 0.0, 0.0, [], form)
        source = find_source(encoded_form, cell.derived, self.weights)[0]
        if source != encoded_form or not (islands := cell.derived[source].islands):
            if encoded_form in cell.attested:
                return Support("attested", 0, 0, 0.0, 0.0, [], form)
            return Support("no rule", 0, 0, 0.0, 0.0, [], self.model.decode_form(source, cell.query))
        rule_sets, island = self._grammar.decoder.rule_sets, min(islands, key=lambda item: item.confidence)
        words = find_hit_words(island, cell.rule_set, rule_sets)[:_NEIGHBOUR_COUNT]
        return Support(
            RuleFormatter(rule_sets, cell.query.oov_symbols).format_islands(islands),
            round(island.hits),
            round(island.scope),
            island.hits / island.scope if island.scope else 0.0,
            island.confidence,
            [self._grammar.alphabet.decode_word(word) for word in words],
            form,
        )

    def _encode_queries(self, pairs: Sequence[tuple[str, str]]) -> list[EncodedQuery]:
        for lemma, tag in pairs:
            self.model.check_query(lemma, tag, self.guess)
        return [self.model.encode_queries([pair])[0] for pair in pairs]

    def _encode_form(self, lemma: str, form: str, query: EncodedQuery) -> str:
        encoded_form = self.model.encode_word(strip_word(form), query.oov_symbols, lower=bool(query.lowered))
        if not encoded_form:
            raise DataError(f"the form of {lemma!r} is empty")
        self._warn_of_oov_symbols(query.oov_symbols, f"{lemma} → {form}")
        return encoded_form

    def _normalize_form(self, form: str) -> str:
        return normalize_word(self._grammar.alphabet.normalize_segmentation(form))

    def _warn_of_oov_symbols(self, oov_symbols: Iterable[str], item: str) -> None:
        """Warn once of each symbol, since it suggests that `item` and the lexicon differ in transcription."""
        new = [s for s in oov_symbols if s and s not in self._oov_symbols and not s.isupper()]
        if new and len(self._oov_symbols) < _MAX_OOV_WARNINGS:
            self._oov_symbols.update(new)
            message = (
                f"no training word has {' or '.join(map(repr, new))} (in {item}), so no rule knows it; "
                "check that the items are written as the lexicon is"
            )
            warnings.warn(message, stacklevel=3)

    def _is_held_out(self, query: EncodedQuery) -> bool:
        return self.unseen and bool(self._grammar.lexicon.get_entries(query.lemma))
