"""The `analyze` command."""

from collections.abc import Sequence
from itertools import repeat
from typing import TYPE_CHECKING, Annotated

import typer

import morphlattice
from morphlattice.commands.options import Encoding, KeepGoing, ModelFile, QueryFile
from morphlattice.commands.query import KnownFile, Lines, answer_all, format_score, open_model
from morphlattice.fst.limits import MAX_NBEST

if TYPE_CHECKING:
    from morphlattice.formats.triples import Query


def analyze(
    model_file: ModelFile,
    file: QueryFile = None,
    nbest: Annotated[
        int | None,
        typer.Option(
            min=1, max=MAX_NBEST, metavar="N", help="Print up to N readings. Default: the plausible."
        ),
    ] = None,
    gloss: Annotated[bool, typer.Option("--gloss", help="Add each reading's morphs and gloss.")] = False,
    known: KnownFile = None,
    encoding: Encoding = None,
    keep_going: KeepGoing = False,
) -> None:
    """Read forms, one a line, and print lemma, form, tag and score for each reading."""
    from morphlattice.formats.forms import read_forms

    model = open_model(model_file, known, encoding, rerank=False)
    blanks = ("", "") if gloss else ()

    def analyze_queries(queries: Sequence[Query]) -> list[Lines]:
        lists = morphlattice.analyze_batch(model, [query.form for query in queries], nbest)
        rows = [(r.lemma, query.form, r.tag) for query, readings in zip(queries, lists) for r in readings]
        glosses = (s[3:] for s in morphlattice.segment_rows(model, rows)) if gloss else repeat(())
        return [
            [(r.lemma, query.form, r.tag, format_score(r.score), *next(glosses)) for r in readings]
            or [("", query.form, "", "-inf", *blanks)]
            for query, readings in zip(queries, lists)
        ]

    batches = read_forms(file, encoding=encoding, keep_going=keep_going)
    answer_all(batches, analyze_queries, lambda row: (*row, "", *blanks), keep_going)
