"""The commands that query a model: `inflect`, `score` and `paradigm`."""

import gc
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import morphlattice
from morphlattice.commands.console import defer_output, print_message, print_rows
from morphlattice.commands.options import BeamWidth, Columns, Encoding, Guess, KeepGoing, ModelFile, QueryFile
from morphlattice.commands.rerank_options import NeuralOnly, UseReranker
from morphlattice.formats.writing import format_score
from morphlattice.fst.errors import DataError
from morphlattice.fst.limits import MAX_NBEST

if TYPE_CHECKING:
    from morphlattice.formats.triples import Query
    from morphlattice.models.model import Model
    from morphlattice.models.records import SourcedCandidate

KnownFile = Annotated[
    Path | None,
    typer.Option("--known", metavar="FILE", help="Rows of lemma, form and tag to use as principal parts."),
]
Lines = list[tuple[str, ...]]


def inflect(
    model_file: ModelFile,
    file: QueryFile = None,
    nbest: Annotated[
        int | None, typer.Option(min=1, max=MAX_NBEST, metavar="N", help="Print up to N forms, with scores.")
    ] = None,
    lemma: Annotated[str | None, typer.Option(help="A single lemma to inflect. Requires --tag.")] = None,
    tag: Annotated[str | None, typer.Option(help="The tag for --lemma, or for each lemma in FILE.")] = None,
    origins: Annotated[
        bool, typer.Option("--origins", help="Add each form's origin, lattice score and network score.")
    ] = False,
    lexicon: Annotated[
        Path | None, typer.Option(metavar="WORDLIST", help="Prefer the forms in this list, one on each line.")
    ] = None,
    beam: BeamWidth = None,
    known: KnownFile = None,
    rerank: UseReranker = None,
    neural_only: NeuralOnly = False,
    columns: Columns = None,
    encoding: Encoding = None,
    keep_going: KeepGoing = False,
    guess: Guess = False,
) -> None:
    """Print lemma, form and tag for each row of lemma and tag."""
    from morphlattice.formats.frequencies import read_frequencies
    from morphlattice.formats.triples import Query, Triple, check_text, stream_queries

    if lemma is not None and (tag is None or file):
        raise typer.BadParameter("give either FILE, or both --lemma and --tag")
    model = open_model(model_file, known, encoding, rerank, neural_only)
    words = None if lexicon is None else read_frequencies(lexicon, encoding=encoding)
    model = model.with_search(lexicon=words, beam=beam)
    if origins and not model.reranker:
        raise typer.BadParameter(
            "--origins requires a model built with --rerank, and conflicts with --no-rerank"
        )

    def answer_queries(queries: Sequence[Query]) -> list[Lines]:
        pairs, raw_rows = [(q.lemma, q.tag) for q in queries], [q.raw_row for q in queries]
        if origins:
            rankings = model.nbest_origins(pairs, nbest or 1, guess=guess)
            return [
                [(row.lemma, c.form, row.tag, *_format_origin(c)) for c in candidates]
                or [(row.lemma, "", row.tag, "", "", "", "")]
                for row, candidates in zip(raw_rows, rankings)
            ]
        if not nbest:
            return [
                [(row.lemma, form, row.tag)]
                for row, form in zip(raw_rows, model.inflect_batch(pairs, guess=guess))
            ]
        candidate_lists = model.nbest_batch(pairs, nbest, guess=guess)
        return [
            [(row.lemma, c.form, row.tag, format_score(c.score)) for c in candidates]
            or [(row.lemma, "", row.tag, "")]
            for row, candidates in zip(raw_rows, candidate_lists)
        ]

    if lemma is not None and tag is not None:
        check_text(lemma, tag=tag)
        print_rows(answer_queries([Query(lemma, "", tag, Triple(lemma, "", tag), "")])[0])
    else:
        batches = (
            stream_queries(
                file, columns=columns, encoding=encoding, is_tag=model.knows_tag, keep_going=keep_going
            )
            if tag is None
            else _stream_tagged_lemmas(file, tag, encoding)
        )
        blanks = [""] * (4 if origins else 1 if nbest else 0)
        with defer_output(file, is_enabled=not keep_going):
            answer_all(batches, answer_queries, lambda row: (row.lemma, "", row.tag, *blanks), keep_going)


def _stream_tagged_lemmas(path: Path | None, tag: str, encoding: str | None) -> Iterator[list[Query]]:
    """Yield batches of queries for `tag`, from a list of lemmas."""
    from morphlattice.formats.lemma_lists import stream_lemmas
    from morphlattice.formats.triples import Query, Triple, check_text

    check_text("", tag=tag)
    for batch in stream_lemmas(path, encoding=encoding):
        yield [Query(lemma, "", tag, Triple(lemma, "", tag), location) for lemma, _, location in batch]


def score(
    model_file: ModelFile,
    file: QueryFile = None,
    beam: BeamWidth = None,
    known: KnownFile = None,
    rerank: UseReranker = None,
    neural_only: NeuralOnly = False,
    columns: Columns = None,
    encoding: Encoding = None,
    keep_going: KeepGoing = False,
    guess: Guess = False,
) -> None:
    """Print each row of lemma, form and tag with the form's log-probability."""
    from morphlattice.formats.triples import stream_queries

    model = open_model(model_file, known, encoding, rerank, neural_only).with_search(beam=beam)

    def answer_queries(queries: Sequence[Query]) -> list[Lines]:
        scores = model.score_batch([(q.lemma, q.form, q.tag) for q in queries], guess=guess)
        return [[(*query.raw_row, format_score(value))] for query, value in zip(queries, scores)]

    batches = stream_queries(
        file,
        need_form=True,
        columns=columns,
        encoding=encoding,
        is_tag=model.knows_tag,
        keep_going=keep_going,
    )
    with defer_output(file, is_enabled=not keep_going):
        answer_all(batches, answer_queries, lambda row: (*row, ""), keep_going)


def paradigm(
    model_file: ModelFile,
    lemma: Annotated[str, typer.Argument(metavar="LEMMA")],
    pos: Annotated[str | None, typer.Option(help="The part of speech, such as V. Default: inferred.")] = None,
    known: KnownFile = None,
    rerank: UseReranker = None,
    neural_only: NeuralOnly = False,
    encoding: Encoding = None,
    gloss: Annotated[bool, typer.Option("--gloss", help="Add each form's morphs and gloss.")] = False,
) -> None:
    """Print a lemma's paradigm: lemma, form, tag, confidence, and `attested` or `predicted`."""
    from morphlattice.formats.triples import check_text

    check_text(lemma)
    model = open_model(model_file, known, encoding, rerank, neural_only)
    cells = next(morphlattice.expand_lemmas(model, [(lemma, pos)]))
    rows = [(lemma, cell.form, cell.tag) for cell in cells]
    glosses = [result[3:] for result in morphlattice.segment_rows(model, rows)] if gloss else [()] * len(rows)
    print_rows(
        (*row, f"{cell.probability:.3f}", "attested" if cell.attested else "predicted", *gloss_columns)
        for row, cell, gloss_columns in zip(rows, cells, glosses)
    )


def open_model(
    path: Path,
    known: Path | None = None,
    encoding: str | None = None,
    rerank: bool | None = None,
    neural_only: bool = False,
) -> Model:
    """Return the model at `path`, with the rows of the file `known` as principal parts."""
    from morphlattice.formats.triples import read_triples
    from morphlattice.models.loading import load

    model = load(path, rerank=rerank, neural_only=neural_only)
    gc.freeze()  # The model lives as long as the process, so the collector need never search it.
    return model.with_known(read_triples(known, encoding=encoding)) if known else model


def _format_origin(candidate: SourcedCandidate) -> tuple[str, ...]:
    network_score = "" if candidate.network_score is None else format_score(candidate.network_score)
    return (
        format_score(candidate.score),
        candidate.origin,
        format_score(candidate.lattice_score),
        network_score,
    )


def answer_all(
    batches: Iterable[Sequence[Query]],
    answer: Callable[[Sequence[Query]], list[Lines]],
    format_unanswered: Callable[..., tuple[str, ...]],
    keep_going: bool,
) -> None:
    """Print each query's lines. With `keep_going`, an invalid row gets an empty line and the status is 1."""
    has_failed = False
    for batch in batches:
        errors = [query.error for query in batch]
        try:
            answers = answer([query for query in batch if not query.error])
        except DataError:  # Repeat the queries one at a time, to locate the invalid rows.
            answers = []
            for index, query in enumerate(batch):
                try:
                    answers += [] if query.error else answer([query])
                except DataError as error:
                    if not keep_going:
                        raise type(error)(f"{query.location}: {error}") from None
                    errors[index] = f"{query.location}: {error}"
        remaining_answers = iter(answers)
        print_rows(
            line
            for query, error in zip(batch, errors)
            for line in ([format_unanswered(query.raw_row)] if error else next(remaining_answers))
        )
        for message in filter(None, errors):
            print_message(message)
            has_failed = True
    if has_failed:
        raise typer.Exit(1)
