"""The `segment` command."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import morphlattice
from morphlattice.commands.options import Columns, Encoding, Guess, KeepGoing, ModelFile, QueryFile
from morphlattice.commands.query import KnownFile, Lines, answer_all, open_model

if TYPE_CHECKING:
    from morphlattice.formats.triples import Query


def segment(
    model_file: ModelFile,
    file: QueryFile = None,
    known: KnownFile = None,
    columns: Columns = None,
    encoding: Encoding = None,
    keep_going: KeepGoing = False,
    guess: Guess = False,
) -> None:
    """Print each row of lemma, form and tag with its morphs and gloss. A missing form is predicted."""
    from morphlattice.formats.triples import read_queries

    model = open_model(model_file, known, encoding)

    def segment_queries(queries: Sequence[Query]) -> list[Lines]:
        results = morphlattice.segment_rows(model, [(q.lemma, q.form, q.tag) for q in queries], guess=guess)
        return [
            [(query.raw_row.lemma, result.form, query.raw_row.tag, result.morphs, result.gloss)]
            for query, result in zip(queries, results)
        ]

    batches = read_queries(
        file, columns=columns, encoding=encoding, is_tag=model.knows_tag, keep_going=keep_going
    )
    answer_all(batches, segment_queries, lambda row: (*row, "", ""), keep_going)
