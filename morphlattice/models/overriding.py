"""Predictions under a recipe's overrides.

Exceptions and rules take precedence. The grammar predicts the other cells, and banned forms are removed from
its candidates, whichever source proposed them.
"""

import unicodedata
from collections.abc import Callable, Sequence
from math import exp, inf, log
from typing import NamedTuple

from morphlattice.formats.triples import normalize_word
from morphlattice.fst.alphabet.tag_schemes import get_part_of_speech
from morphlattice.fst.alphabet.tags import make_tag_key, strip_word
from morphlattice.fst.compilation.overrides import OverrideEntry
from morphlattice.fst.errors import DataError
from morphlattice.fst.generation.search_options import SearchOptions
from morphlattice.fst.limits import MAX_NBEST
from morphlattice.models.lexical_features import has_features
from morphlattice.models.paradigms import Cell
from morphlattice.models.prediction import Predictor
from morphlattice.models.records import Candidate, SourcedCandidate

_LEMMA_COPY_SCORE = -5.0  # The score of the lemma itself, if every derived form is banned.

type EntriesByForm = dict[str, OverrideEntry]


class OverrideResult(NamedTuple):
    """The forms that the overrides prescribe for one cell or, if there are none, those that they ban."""

    forms: EntriesByForm
    banned: EntriesByForm


class OverridePredictor:
    """Wraps a `Predictor` that has overrides, and has the same prediction methods."""

    def __init__(self, predictor: Predictor) -> None:
        assert predictor.overrides
        self._predictor, self._overrides, self._grammar = predictor, predictor.overrides, predictor.grammar

    def find_overrides(self, lemma: str, tag: str) -> OverrideResult:
        """Return the first that applies: known forms, exceptions, `keep_rows`, rules, bans."""
        predictor, overrides = self._predictor, self._overrides
        lemma, key = strip_word(lemma), make_tag_key(tag)
        if not (encoded_lemma := predictor.encode_lemma(lemma)):
            raise DataError(f"the lemma for {tag!r} is empty")
        if predictor.rows and key not in overrides.tags:
            key = predictor.encode_queries([(lemma, tag)])[0].tag_key
        if known_forms := predictor.get_known_forms(lemma, key):
            return OverrideResult({form: OverrideEntry(tag, form, 0, lemma) for form in known_forms}, {})
        if exceptions := overrides.find_exceptions(lemma, key) or self._find_for_lowered_lemma(
            overrides.find_exceptions, lemma, key
        ):
            return OverrideResult(exceptions, {})
        if overrides.overrides.keep_rows and self._grammar.get_attested_forms(encoded_lemma, key):
            return OverrideResult({}, {})
        if derived := overrides.apply_rules(lemma, key):
            if self._grammar.alphabet.decomposed:
                derived = {unicodedata.normalize("NFD", form): rule for form, rule in derived.items()}
            return OverrideResult(derived, {})
        banned = self._find_for_lowered_lemma(overrides.find_banned_forms, lemma, key)
        return OverrideResult({}, banned | overrides.find_banned_forms(lemma, key))

    def _find_for_lowered_lemma(
        self, find_entries: Callable[[str, str], EntriesByForm], lemma: str, key: str
    ) -> EntriesByForm:
        """Return `find_entries` for `lemma` with its rare capitals lowered, and restore them in the forms."""
        if not (lowered := self._predictor.lower_lemma(lemma)):
            return {}
        return {
            lowered.restore(form): entry for form, entry in find_entries(lowered.text, key).items() if form
        }

    def _predict_remaining[T](
        self, pairs: Sequence[tuple[str, str]], predict: Callable[[list[tuple[str, str]]], list[T]]
    ) -> list[tuple[OverrideResult, T | None]]:
        """Return each pair's overrides, with the result of `predict` if they prescribe no form."""
        results = [self.find_overrides(*pair) for pair in pairs]
        remaining = [pair for pair, result in zip(pairs, results) if not result.forms]
        if remaining and not self._predictor.rows:
            lemma, tag = remaining[0]
            raise DataError(f"no written rule for {tag} fits {lemma!r}, and the model has no data")
        predictions = iter(predict(remaining))
        return [(result, None if result.forms else next(predictions)) for result in results]

    def predict_forms(self, pairs: Sequence[tuple[str, str]]) -> list[str]:
        results = self._predict_remaining(pairs, self._predictor.predict_forms)
        forms = [next(iter(result.forms)) if form is None else form for result, form in results]
        banned_indices = [i for i, form in enumerate(forms) if normalize_word(form) in results[i][0].banned]
        for i, (best,) in zip(banned_indices, self.predict_candidates([pairs[i] for i in banned_indices], 1)):
            forms[i] = best.form
        return forms

    def predict_candidates(self, pairs: Sequence[tuple[str, str]], n: int) -> list[list[Candidate]]:
        results = self._predict_remaining(pairs, lambda x: self._predictor.predict_candidates(x, MAX_NBEST))
        return [
            self._apply_overrides(candidates or [], result, *pair)[:n]
            for pair, (result, candidates) in zip(pairs, results)
        ]

    def predict_origins(self, pairs: Sequence[tuple[str, str]], n: int) -> list[list[SourcedCandidate]]:
        """Return `predict_candidates` with origins. That of a prescribed form is `written`."""
        results = self._predict_remaining(pairs, lambda x: self._predictor.predict_origins(x, MAX_NBEST))
        rankings = []
        for pair, (result, sourced) in zip(pairs, results):
            by_form = {candidate.form: candidate for candidate in sourced or ()}
            default = SourcedCandidate("", 0, "written" if result.forms else "lattice", -inf, None)
            candidates = [Candidate(form, candidate.score) for form, candidate in by_form.items()]
            rankings.append(
                [
                    by_form.get(form, default)._replace(form=form, score=score)
                    for form, score in self._apply_overrides(candidates, result, *pair)[:n]
                ]
            )
        return rankings

    def _apply_overrides(
        self, candidates: list[Candidate], result: OverrideResult, lemma: str, tag: str
    ) -> list[Candidate]:
        """Return the prescribed forms with equal probabilities, or else `candidates` without banned forms."""
        if result.forms:
            return [Candidate(form, 0.0 - log(len(result.forms))) for form in result.forms]
        allowed = (
            _remove_banned(candidates, result.banned)
            or _remove_banned(self._rank_unpruned(lemma, tag), result.banned)
            or _remove_banned([Candidate(strip_word(lemma), _LEMMA_COPY_SCORE)], result.banned)
        )
        if not allowed:
            raise DataError(f"the bans leave {lemma!r} no form for {tag}; write a rule or exception for it")
        return allowed

    def _rank_unpruned(self, lemma: str, tag: str) -> list[Candidate]:
        """Return the forms of every source, however far behind the best they are."""
        (query,) = self._predictor.encode_queries([(lemma, tag)])
        (ranking,) = self._grammar.rank_forms([query.cell_query], [SearchOptions(beam=inf)])
        return self._predictor.decode_ranking(ranking, query)

    def predict_paradigm(self, lemma: str, pos: str | None) -> list[Cell]:
        """Return the cells of `Predictor.predict_paradigm`, and those of the override tags."""
        results = {tag: self.find_overrides(lemma, tag) for tag in self._list_paradigm_tags(lemma, pos)}
        if not (tags := [tag for tag, result in results.items() if self._predictor.rows or result.forms]):
            raise DataError(f"no written rule{f' for {pos}' if pos else ''} fits {lemma!r}")
        cells = []
        for tag, (best,) in zip(tags, self.predict_candidates([(lemma, tag) for tag in tags], 1)):
            entry = results[tag].forms.get(best.form)
            is_attested = bool(entry and entry.lemma) or self._is_training_form(lemma, best.form, tag)
            cells.append(Cell(tag, best.form, exp(best.score), is_attested))
        return cells

    def _is_training_form(self, lemma: str, form: str, tag: str) -> bool:
        predictor = self._predictor
        encoded_form = predictor.encode_word(form, [], lower=bool(predictor.lower_lemma(lemma)))
        return encoded_form in self._grammar.get_attested_forms(
            predictor.encode_lemma(lemma), make_tag_key(tag)
        )

    def _list_paradigm_tags(self, lemma: str, pos: str | None) -> list[str]:
        """Return the lemma's training tags, and the override tags of the same parts of speech."""
        predictor, overrides = self._predictor, self._overrides
        override_tags = {key: tag for key, tag in overrides.tags.items() if not pos or has_features(key, pos)}
        training_tags: list[str] = []
        try:
            training_tags = predictor.list_paradigm_tags(lemma, pos) if predictor.rows else []
        except DataError:
            if not override_tags:
                raise
        exception_keys = [key for word, key in overrides.exceptions if word == normalize_word(lemma)]
        parts_of_speech = set(map(get_part_of_speech, [*exception_keys, *training_tags]))
        tags = {
            key: tag
            for key, tag in override_tags.items()
            if pos or not parts_of_speech or get_part_of_speech(key) in parts_of_speech
        }
        return sorted((tags | {make_tag_key(tag): tag for tag in training_tags}).values())


def _remove_banned(candidates: list[Candidate], banned: EntriesByForm) -> list[Candidate]:
    """Return `candidates` conditioned on no form being `banned`, with probability left for other forms."""
    if not banned:
        return candidates
    allowed = [candidate for candidate in candidates if normalize_word(candidate.form) not in banned]
    if len(allowed) in (0, len(candidates)):
        return allowed
    outside_probability = max(1 - sum(exp(score) for _, score in candidates), 0)
    normalizer = log(outside_probability + sum(exp(score) for _, score in allowed))
    return [Candidate(form, min(score - normalizer, 0.0)) for form, score in allowed]
