"""A grammar: the ranked forms of any lemma and tag, as label strings. Code outside `fst` starts here."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import batched
from math import log

from morphlattice.fst.alphabet.symbols import Alphabet
from morphlattice.fst.automata.lattice import Ranking
from morphlattice.fst.compilation.form_models import FormModels
from morphlattice.fst.generation.decoder import Decoder, Decoding
from morphlattice.fst.generation.rule_sets import RuleSets
from morphlattice.fst.generation.search_options import SearchOptions
from morphlattice.fst.generation.sources import Query
from morphlattice.fst.induction.lexicon import Entry, Lexicon

Known = Mapping[str, str]
"""Forms of the queried lemma that the caller knows, by tag key."""
CellQuery = tuple[str, str, Known | None]
"""A lemma, a tag key, and any known forms."""

UNATTESTED_COST = 7.0
"""What an unattested form pays in a cell that has attested ones."""
_VARIANT_COST = 0.001  # Keeps a cell's attested variants in their order.
_COPY_COST = 5.0  # The cost of the lemma itself, where no source gives a form.
_BATCH_SIZE = 2000


class Grammar:
    """A lexicon with its weights. Transducers are compiled from them on first use."""

    def __init__(
        self, alphabet: Alphabet, entries: Iterable[Entry] | Lexicon, weights: Mapping[str, float]
    ) -> None:
        self.alphabet, self.weights = alphabet, weights
        self.lexicon = entries if isinstance(entries, Lexicon) else Lexicon(entries)

    def __reduce__(self) -> tuple[type, tuple]:
        return Grammar, (self.alphabet, self.lexicon.entries, self.weights)

    @cached_property
    def decoder(self) -> Decoder:
        return Decoder(
            RuleSets(self.alphabet, self.lexicon), FormModels(self.alphabet, self.lexicon), self.weights
        )

    def get_attested_forms(self, lemma: str, key: str, known: Known | None = None) -> Sequence[str]:
        """Return the cell's form in `known`, or else its forms in the training rows, in their order."""
        if known and key in known:
            return [known[key]]
        tag_index = self.lexicon.tags.index.get(key)
        if tag_index is None or lemma not in self.lexicon.forms_by_tag[tag_index]:
            return ()
        return [entry.form for entry in self.lexicon.get_entries(lemma) if entry.tag_key == key]

    def rank_forms(
        self, queries: Sequence[CellQuery], options: Sequence[SearchOptions] = ()
    ) -> list[Ranking]:
        """Return each query's forms with their negative log-probabilities, the best first.

        The probabilities sum to less than one: the rest is for forms outside the lattice.
        `options` is empty or has an item per query. A query whose constraint accepts no form is decoded
        without it, and attested forms are listed whether or not it accepts them.
        """
        rankings: list[Ranking] = [[]] * len(queries)
        unsatisfied = []
        for index, decoding in self.decode_queries(queries, options):
            ranking = decoding.rank_forms()
            if not ranking and decoding.query.options.constraint:
                unsatisfied.append(index)
            ranking = ranking or [(decoding.query.lemma, _COPY_COST)]
            rankings[index] = _add_attested_forms(ranking, self.get_attested_forms(*queries[index]))
        if unsatisfied:
            free_options = [options[index]._replace(constraint=None) for index in unsatisfied]
            for index, ranking in zip(
                unsatisfied, self.rank_forms([queries[i] for i in unsatisfied], free_options)
            ):
                rankings[index] = ranking
        return rankings

    def find_best_forms(self, queries: Sequence[CellQuery]) -> list[str]:
        """Return the first form of each of `rank_forms`. An attested cell needs no search."""
        attested = [self.get_attested_forms(*query) for query in queries]
        rankings = iter(self.rank_forms([query for query, forms in zip(queries, attested) if not forms]))
        return [forms[0] if forms else next(rankings)[0][0] for forms in attested]

    def decode_queries(
        self, queries: Sequence[CellQuery], options: Sequence[SearchOptions] = ()
    ) -> Iterator[tuple[int, Decoding]]:
        """Yield each query's index and decoding, tag by tag. None uses the cell's own attested forms."""
        order = sorted(range(len(queries)), key=lambda index: queries[index][1])
        for indices in batched(order, _BATCH_SIZE, strict=False):
            batch = self._add_paradigms([queries[i] for i in indices])
            if options:
                batch = [query._replace(options=options[i]) for query, i in zip(batch, indices)]
            yield from zip(indices, self.decoder.decode_queries(batch))

    def _add_paradigms(self, queries: Sequence[CellQuery]) -> list[Query]:
        """Return `queries` with their lemmas' known cells. Queries of one lemma share one dictionary."""
        tag_indices, paradigms, result = self.lexicon.tags.index, {}, []
        for lemma, key, known in queries:
            if (identity := (lemma, id(known or None))) not in paradigms:
                supplied = {
                    tag_indices[cell]: form for cell, form in (known or {}).items() if cell in tag_indices
                }
                paradigms[identity] = self.lexicon.get_paradigm(lemma) | supplied
            result.append(Query(lemma, key, paradigms[identity]))
        return result


def _add_attested_forms(ranking: Ranking, attested: Sequence[str]) -> Ranking:
    """Return the union of `ranking` with the `attested` forms, which share nearly all of the probability."""
    if not attested:
        return ranking
    cost = log(len(attested)) + _VARIANT_COST
    others = [(form, other + cost + UNATTESTED_COST) for form, other in ranking if form not in attested]
    return [(form, cost + index * _VARIANT_COST) for index, form in enumerate(attested)] + others
