"""Leave-one-out predictions of attested cells."""

from collections.abc import Sequence
from math import inf

from morphlattice.models.codec import Codec
from morphlattice.models.records import Candidate


def predict_held_out_forms(model: Codec, pairs: Sequence[tuple[str, str]]) -> list[Candidate]:
    """Return the grammar's best form for each (lemma, tag) without the cell's own forms, or an empty form."""
    queries, candidates = model.encode_queries(pairs), [Candidate("", -inf)] * len(pairs)
    for index, decoding in model.grammar.decode_queries([query.cell_query for query in queries]):
        for encoded_form, cost in decoding.rank_forms()[:1]:
            candidates[index] = Candidate(model.decode_form(encoded_form, queries[index]), -cost)
    return candidates
