"""The second layer of `Model`: ranked forms from the grammar and the reranker, before overrides and gaps."""

from collections.abc import Iterable, Sequence
from functools import cache, partial
from math import exp, inf
from typing import TYPE_CHECKING

from morphlattice.fst.errors import ModelError
from morphlattice.fst.generation.search_options import DEFAULT_OPTIONS, SearchOptions
from morphlattice.models.casing import LoweredWord
from morphlattice.models.codec import Codec
from morphlattice.models.constraints import Constraint
from morphlattice.models.paradigms import Cell
from morphlattice.models.records import Candidate, EncodedQuery, SourcedCandidate

if TYPE_CHECKING:
    from morphlattice.rerank.reranker import Hypothesis, Reranker


class Predictor(Codec):
    """Predicts the forms of (lemma, tag) pairs, in batches."""

    reranker: Reranker | None = None
    constraint: Constraint | None = None
    search_options = DEFAULT_OPTIONS

    def predict_forms(self, pairs: Iterable[tuple[str, str]]) -> list[str]:
        """Return each pair's best form. It ignores `constraint` and `search_options`."""
        queries = self.encode_queries(pairs)
        cell_queries = [query.cell_query for query in queries]
        encoded_forms = (
            self.reranker.find_best_forms(self.grammar, cell_queries)
            if self.reranker
            else self.grammar.find_best_forms(cell_queries)
        )
        return list(map(self.spell_form, encoded_forms, queries))

    def predict_candidates(self, pairs: Iterable[tuple[str, str]], n: int) -> list[list[Candidate]]:
        """Return each pair's `n` best forms."""
        if self.reranker:
            return [
                [Candidate(candidate.form, candidate.score) for candidate in candidates]
                for candidates in self.predict_origins(pairs, n)
            ]
        queries = self.encode_queries(pairs)
        rankings = self.grammar.rank_forms(
            [query.cell_query for query in queries], self._list_options(queries)
        )
        return [self.decode_ranking(ranking, query)[:n] for ranking, query in zip(rankings, queries)]

    def predict_origins(self, pairs: Iterable[tuple[str, str]], n: int) -> list[list[SourcedCandidate]]:
        """Return `predict_candidates` with origins. Raise ModelError if the model has no reranker."""
        if not self.reranker:
            raise ModelError("the model has no reranker; build it with rerank=True")
        queries = self.encode_queries(pairs)
        rankings = self.reranker.rank_forms(
            self.grammar, [query.cell_query for query in queries], self._list_options(queries)
        )
        return [self._add_origins(hypotheses, query, n) for hypotheses, query in zip(rankings, queries)]

    def _list_options(self, queries: Sequence[EncodedQuery]) -> list[SearchOptions]:
        """Return the options of each query, or none if all have the defaults."""
        if not self.constraint:
            return [] if self.search_options == DEFAULT_OPTIONS else [self.search_options] * len(queries)
        encode_constraint = cache(partial(self.constraint.encode_constraint, self.grammar.alphabet))
        return [
            self.search_options._replace(
                constraint=encode_constraint(tuple(query.oov_symbols), query.lowered or LoweredWord("", ""))
            )
            for query in queries
        ]

    def list_paradigm_tags(self, lemma: str, pos: str | None) -> list[str]:
        """Return the training tags of the lemma's part of speech, which is inferred if `pos` is None."""
        encoded_lemma = self.encode_lemma(lemma)
        known_keys = list(self.group_known_forms(lemma, encoded_lemma))
        return self.word_classes.list_tags(encoded_lemma, known_keys, pos)

    def predict_paradigm(self, lemma: str, pos: str | None) -> list[Cell]:
        """Return a cell for each of `list_paradigm_tags`."""
        pairs = [(lemma, tag) for tag in self.list_paradigm_tags(lemma, pos)]
        queries, rankings = self.encode_queries(pairs), self.predict_candidates(pairs, 1)
        return [
            Cell(tag, best.form, exp(best.score), bool(self.grammar.get_attested_forms(*query.cell_query)))
            for (_, tag), query, (best,) in zip(pairs, queries, rankings)
        ]

    def _add_origins(
        self, hypotheses: Sequence[Hypothesis], query: EncodedQuery, n: int
    ) -> list[SourcedCandidate]:
        if len(query.supplied) > 1:
            ranking = [(hypothesis.encoded_form, -hypothesis.score) for hypothesis in hypotheses]
            return [
                SourcedCandidate(
                    form, score, "attested" if form in query.supplied else "lattice", score, None
                )
                for form, score in self.decode_ranking(ranking, query)[:n]
            ]
        attested_forms = self.grammar.get_attested_forms(*query.cell_query)
        by_form: dict[str, SourcedCandidate] = {}
        for encoded_form, score, lattice_score, network_score in hypotheses:
            source = "lattice" if lattice_score > -inf else "network"
            origin = "attested" if encoded_form in attested_forms else source
            form = self.spell_form(encoded_form, query)
            # Adding 0.0 turns −0.0 into 0.0.
            by_form.setdefault(
                form, SourcedCandidate(form, score + 0.0, origin, lattice_score + 0.0, network_score)
            )
            if len(by_form) == n:
                break
        return list(by_form.values())
