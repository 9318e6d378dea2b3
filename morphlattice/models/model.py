"""`Model`, the public interface: it validates queries, applies gaps and overrides, and saves itself.

A query passes down through `overriding` (if there is a recipe), `prediction` and `codec` to the grammar.
"""

import copy
from collections.abc import Callable, Sequence
from itertools import compress
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

import pynini

from morphlattice.formats.garbage_collection import pause_garbage_collector
from morphlattice.formats.lattices import Lattice
from morphlattice.formats.python_rows import RowSource, coerce_pairs, coerce_triples
from morphlattice.formats.triples import normalize_word
from morphlattice.fst.alphabet.tags import strip_word
from morphlattice.fst.alphabet.triples import Triple
from morphlattice.fst.compilation.overrides import OverrideGrammar, Overrides
from morphlattice.fst.errors import DataError, UnknownFeatureWarning
from morphlattice.fst.generation.grammar import Grammar
from morphlattice.fst.limits import MAX_NBEST
from morphlattice.models import storage
from morphlattice.models.constraints import Constraint, LexiconConstraint, TokenType, WordList
from morphlattice.models.outside_forms import score_outside_form
from morphlattice.models.overriding import OverridePredictor, OverrideResult
from morphlattice.models.paradigms import Table
from morphlattice.models.prediction import Predictor
from morphlattice.models.records import Candidate, SourcedCandidate, check_list_length

if TYPE_CHECKING:
    from morphlattice.rerank.reranker import Reranker


class SearchArguments(TypedDict, total=False):
    """The parameters of `Model.with_search`."""

    lexicon: WordList | None
    constraint: pynini.Fst | None
    token_type: TokenType
    beam: float | None


def _require_forms[T](forms: T, lemma: str, tag: str) -> T:
    """Return `forms`. Raise DataError if a constraint has left it empty."""
    if not forms:
        raise DataError(
            f"the constraint accepts no form of {lemma!r} for {tag}; "
            "if its labels are bytes and not code points, give token_type='byte'"
        )
    return forms


class Model(Predictor):
    """A language's inflection. It is immutable, so threads and forked workers can share it."""

    def __init__(self, rows: Sequence[Triple], grammar: Grammar) -> None:
        super().__init__(rows, grammar)
        self._data_grammar = grammar  # The grammar of `rows` alone, with no exceptions.
        self.gaps: frozenset[tuple[str, str]] = frozenset()  # (normalized lemma, tag key) of each gap
        self.counts: dict[Triple, float] = {}
        self.loaded_path: Path | None = None
        self.source_paths: tuple[Path, ...] = ()

    def __copy__(self) -> Model:
        model = object.__new__(type(self))
        model.__dict__.update(self.__dict__)
        return model

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"overrides": self.overrides and self.overrides.overrides}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if state["overrides"] is not None:
            self.overrides = OverrideGrammar(state["overrides"], self.grammar.alphabet)

    @property
    def learnt(self) -> Model:
        """The model of the data alone, without its recipe's rules, exceptions and bans."""
        return self.with_overrides(None) if self.overrides else self

    def with_overrides(
        self, overrides: Overrides | None, lexicon: tuple[Sequence[Triple], Grammar] | None = None
    ) -> Model:
        """Return a copy with `overrides`. `lexicon` is the rows and grammar that include their exceptions."""
        model = copy.copy(self)
        model.lexicon_rows, model.grammar = lexicon or (self.rows, self._data_grammar)
        model.overrides = overrides and OverrideGrammar(overrides, model.grammar.alphabet)
        if model.grammar is not self.grammar:
            model.clear_caches()
        return model

    def with_reranker(self, reranker: Reranker | None) -> Model:
        """Return a copy that ranks forms with `reranker`."""
        model = copy.copy(self)
        model.reranker = reranker
        return model

    def with_known(self, rows: RowSource) -> Model:
        """Return a copy that uses (lemma, form, tag) `rows` as principal parts, with no retraining."""
        model = copy.copy(self)
        model._known_rows = {lemma: list(lemma_rows) for lemma, lemma_rows in self._known_rows.items()}
        for row in coerce_triples(rows):
            model._known_rows.setdefault(normalize_word(row.lemma), []).append(row)
        return model

    def with_search(
        self,
        *,
        lexicon: WordList | None = None,
        constraint: pynini.Fst | None = None,
        token_type: TokenType = "utf8",
        beam: float | None = None,
    ) -> Model:
        """Return a copy with other search settings. They are not saved with the model.

        `lexicon` is words to prefer, or the path of their list. `constraint` is an acceptor that every form
        must match, with labels of `token_type`; its weights are ignored. `beam` is how far behind the best
        derivation, in nats, the search still keeps one; with it, every source joins the lattice.
        """
        if lexicon is not None and constraint is not None:
            raise DataError("give either lexicon or constraint, not both")
        model = copy.copy(self)
        if lexicon is not None:
            model.constraint = LexiconConstraint(lexicon, self.grammar.alphabet)
        elif constraint is not None:
            model.constraint = Constraint(constraint, token_type)
        if beam is not None:
            if not beam > 0:
                raise DataError(f"beam={beam}: expected a number above 0")
            model.search_options = self.search_options._replace(beam=beam)
        return model

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write the model to `path`. Only `force` replaces a file that is not a model."""
        parts = storage.dump_annotations(self.gaps, self.counts)
        if self.reranker:
            parts |= self.reranker.dump_parts()
        if self.overrides:
            parts |= storage.dump_overrides(self.overrides.overrides)
        if self.grammar is not self._data_grammar:
            parts[storage.RECIPE_GRAMMAR] = storage.dump_grammar(self.lexicon_rows, self.grammar)
        # A loaded model may replace the file that it was loaded from.
        sources = [
            source
            for source in self.source_paths
            if source != self.loaded_path or source != Path(path).absolute()
        ]
        storage.write_model(path, self.rows, self._data_grammar, parts, sources=sources, force=force)

    def inflect(self, lemma: str, tag: str, *, guess: bool = False, **search: Unpack[SearchArguments]) -> str:
        """Return the best form. `search` is as in `with_search`, here and in the other query methods.

        Raise DataError for a gap, an unsatisfied constraint or, without `guess`, an unknown feature.
        """
        self.check_query(lemma, tag, guess)
        return _require_forms(self.inflect_batch([(lemma, tag)], guess=guess, **search)[0], lemma, tag)

    def nbest(
        self, lemma: str, tag: str, n: int = 5, *, guess: bool = False, **search: Unpack[SearchArguments]
    ) -> list[Candidate]:
        """Return up to `n` distinct forms by descending probability. Raise DataError as `inflect` does."""
        self.check_query(lemma, tag, guess)
        return _require_forms(self.nbest_batch([(lemma, tag)], n, guess=guess, **search)[0], lemma, tag)

    def score(
        self, lemma: str, form: str, tag: str, *, guess: bool = False, **search: Unpack[SearchArguments]
    ) -> float:
        """Return the form's log-probability as in `nbest`. It is finite outside the lattice too."""
        self.check_query(lemma, tag, guess)
        return self.score_batch([(lemma, form, tag)], guess=guess, **search)[0]

    @pause_garbage_collector()
    def inflect_batch(
        self, pairs: RowSource, *, guess: bool = False, **search: Unpack[SearchArguments]
    ) -> list[str]:
        """Return the form of each (lemma, tag), or "" where `inflect` raises DataError."""
        if search or self.constraint or self.search_options.beam:
            rankings = self.nbest_batch(pairs, 1, guess=guess, **search)
            return [candidates[0].form if candidates else "" for candidates in rankings]
        return self.answer_pairs(pairs, guess, self._predictor.predict_forms, str)

    @pause_garbage_collector()
    def nbest_batch(
        self, pairs: RowSource, n: int = 5, *, guess: bool = False, **search: Unpack[SearchArguments]
    ) -> list[list[Candidate]]:
        """Return `nbest` for each (lemma, tag), or an empty list where it raises DataError."""
        model = self.with_search(**search) if search else self
        return model._list_candidates(pairs, n, guess, model._predictor.predict_candidates)

    @pause_garbage_collector()
    def nbest_origins(
        self, pairs: RowSource, n: int = 5, *, guess: bool = False
    ) -> list[list[SourcedCandidate]]:
        """Return `nbest_batch` with each form's origin, lattice score and network score."""
        return self._list_candidates(pairs, n, guess, self._predictor.predict_origins)

    def _list_candidates[T: (Candidate, SourcedCandidate)](
        self,
        rows: RowSource,
        n: int,
        guess: bool,
        predict: Callable[[list[tuple[str, str]], int], list[list[T]]],
    ) -> list[list[T]]:
        """Return the `n` best results of `predict` that satisfy the constraint, for each pair in `rows`."""
        check_list_length(n)

        def predict_accepted(pairs: list[tuple[str, str]]) -> list[list[T]]:
            if not (constraint := self.constraint):
                return predict(pairs, n)
            # Overrides, attested forms and the networks add forms that the constrained search has not seen.
            rankings = []
            for pair, candidates in zip(pairs, predict(pairs, MAX_NBEST)):
                accepted = [candidate for candidate in candidates if constraint.accepts_text(candidate.form)]
                is_waived = isinstance(constraint, LexiconConstraint) and (
                    not accepted
                    or (
                        self.rows
                        and self.grammar.get_attested_forms(*self.encode_queries([pair])[0].cell_query)
                    )
                )
                rankings.append((candidates if is_waived else accepted)[:n])
            return rankings

        return self.answer_pairs(rows, guess, predict_accepted, list)

    def score_batch(
        self, triples: RowSource, *, guess: bool = False, **search: Unpack[SearchArguments]
    ) -> list[float]:
        """Return `score` for each (lemma, form, tag), or −inf for a gap or an unknown feature."""
        rows = coerce_triples(triples)
        pairs = [(row.lemma, row.tag) for row in rows]
        rankings = self._with_complete_lattices().nbest_batch(pairs, MAX_NBEST, guess=guess, **search)
        return list(map(self._score_row, rows, rankings))

    def _score_row(self, row: Triple, candidates: Sequence[Candidate]) -> float:
        if not candidates:
            return -inf
        normalize = self.grammar.alphabet.normalize_segmentation
        form, normalized = normalize_word(normalize(row.form)), []
        for candidate in candidates:
            normalized.append(candidate._replace(form=normalize_word(normalize(candidate.form))))
            if normalized[-1].form == form:
                return candidate.score
        is_banned = form in self.find_overrides(row.lemma, row.tag).banned
        return score_outside_form(form, normalized, self.characters, is_banned=is_banned)

    def lattice(
        self,
        lemma: str,
        tag: str,
        n: int = MAX_NBEST,
        *,
        guess: bool = False,
        **search: Unpack[SearchArguments],
    ) -> Lattice:
        """Return the search's forms, at most `n`, as an acceptor of code points with negated scores."""
        forms = self._with_complete_lattices().nbest(lemma, tag, n, guess=guess, **search)
        return Lattice.from_forms(lemma, tag, forms, self.source_paths, self.characters)

    def _with_complete_lattices(self) -> Model:
        """Return a copy whose n-best lists have every form of the lattice."""
        model = copy.copy(self)
        model.search_options = self.search_options._replace(is_complete=True)
        return model

    def paradigm(self, lemma: str, pos: str | None = None) -> Table:
        """Return the cells, except gaps, of the lemma's part of speech, inferred if `pos` is None."""
        self._warn_of_unknown_segments(lemma)
        cells = self._predictor.predict_paradigm(lemma, pos)
        return Table(lemma, [cell for cell in cells if not self.is_gap(lemma, cell.tag)])

    def find_overrides(self, lemma: str, tag: str) -> OverrideResult:
        """Return the forms that the overrides prescribe or ban for a cell."""
        return (
            OverridePredictor(self).find_overrides(lemma, tag) if self.overrides else OverrideResult({}, {})
        )

    def is_gap(self, lemma: str, tag: str) -> bool:
        """Return whether the data marks the cell as having no form, with no known row or exception."""
        if not self.gaps:
            return False
        key = self.resolve_tag(tag)
        return (normalize_word(self.lower_lemma(lemma).text), key) in self.gaps and not (
            self.get_known_forms(lemma, key) or self.grammar.get_attested_forms(self.encode_lemma(lemma), key)
        )

    @property
    def _predictor(self) -> Predictor | OverridePredictor:
        return OverridePredictor(self) if self.overrides else self

    def check_query(self, lemma: str, tag: str, guess: bool) -> None:
        """Raise DataError if the cell is a gap or, without `guess`, has an unknown feature."""
        ((lemma, tag),) = coerce_pairs([(lemma, tag)])
        if self.is_gap(lemma, tag):
            raise DataError(f"the training data marks {lemma!r} as having no form for {tag}")
        if not guess and self._is_new_tag(lemma, tag):
            for feature in self.grammar.lexicon.tags.find_unknown_features(self.resolve_tag(tag)):
                raise DataError(
                    f"the feature {feature} (in {tag}) is in no training tag; guess=True ignores it"
                )

    def answer_pairs[T](
        self,
        rows: RowSource,
        guess: bool,
        predict: Callable[[list[tuple[str, str]]], list[T]],
        create_empty: Callable[[], T],
    ) -> list[T]:
        """Return each pair's result from `predict`, or `create_empty()` for a gap or an unknown feature."""
        pairs, is_answerable = coerce_pairs(rows), []
        for lemma, tag in pairs:
            self._warn_of_unknown_segments(lemma)
            has_known_features = guess or not self._is_new_tag(lemma, tag) or self._check_features(tag)
            is_answerable.append(has_known_features and not self.is_gap(lemma, tag))
        results = iter(predict(list(compress(pairs, is_answerable))))
        return [next(results) if answerable else create_empty() for answerable in is_answerable]

    def _is_new_tag(self, lemma: str, tag: str) -> bool:
        """Return whether no training row, override or known row of `lemma` has `tag`."""
        return bool(self.rows) and not (
            self.knows_tag(tag) or self.get_known_forms(lemma, self.resolve_tag(tag))
        )

    def _check_features(self, tag: str) -> bool:
        """Return whether every feature of `tag` is known. Warn of any that its part of speech never has."""
        key = self.resolve_tag(tag)
        unknown_features = self.grammar.lexicon.tags.find_unknown_features(key)
        for feature in unknown_features:
            message = (
                f"the feature {feature} (in {tag}) is in no training tag, so no form is given; "
                "guess=True ignores it"
            )
            self.warn_once(f"unknown {feature}", message, UnknownFeatureWarning)
        for pos, feature in () if unknown_features else self.word_classes.find_foreign_features(key):
            message = f"no training tag has both {pos} and {feature}, so the forms for {tag} are unreliable"
            self.warn_once(f"foreign {pos} {feature}", message, UnknownFeatureWarning)
        return not unknown_features

    def _warn_of_unknown_segments(self, lemma: str) -> None:
        """Warn if the model is of IPA segments and `lemma` has others, as ordinary spelling does."""
        alphabet = self.grammar.alphabet
        if not alphabet.segmenter:
            return
        oov_symbols: list[str] = []
        alphabet.encode_word(strip_word(lemma), oov_symbols)
        if segments := " or ".join(repr(symbol) for symbol in oov_symbols if symbol):
            message = (
                f"no training word has the segment {segments} (in {lemma}); "
                f"the model expects transcriptions such as {self.rows[0].lemma!r}"
            )
            self.warn_once("unknown segment", message, UserWarning)
