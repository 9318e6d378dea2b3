"""The commands that improve the data: `audit` and `suggest`."""

from pathlib import Path
from typing import Annotated

import typer

import morphlattice
from morphlattice.commands.console import print_message, print_rows, show_progress
from morphlattice.commands.options import Columns, Encoding, ModelFile, Seed
from morphlattice.commands.query import open_model
from morphlattice.fst.limits import MAX_SUGGESTIONS


def audit(
    train: Annotated[Path, typer.Argument(metavar="TRAIN", help="Training rows, a table or a recipe.")],
    top: Annotated[int | None, typer.Option(min=1, metavar="N", help="Print only the first N rows.")] = None,
    columns: Columns = None,
    encoding: Encoding = None,
) -> None:
    """List likely typos and wrong tags: lemma, form, tag, expected form, score, and a tag that fits."""
    with show_progress() as progress:
        suspects = morphlattice.audit(train, columns=columns, encoding=encoding, progress=progress)
    print_rows((*row[:4], f"{round(row.score, 2) + 0.0:.2f}", row.fits or "") for row in suspects[:top])
    positive_count = sum(row.score > 0 for row in suspects)
    print_message(
        f"{train}: rows with an unexpected form: {len(suspects)}; with a score above zero: {positive_count}"
    )


def suggest(
    model_file: ModelFile,
    top: Annotated[int, typer.Option(min=1, max=MAX_SUGGESTIONS, metavar="N", help="How many cells.")] = 20,
    among: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Choose among these rows of lemma and tag.")
    ] = None,
    columns: Columns = None,
    encoding: Encoding = None,
    seed: Seed = 0,
) -> None:
    """List the empty cells most worth filling in: lemma, present guess, tag and confidence."""
    model, pairs = open_model(model_file, rerank=False), None
    if among:
        batches = morphlattice.read_queries(among, columns=columns, encoding=encoding, is_tag=model.knows_tag)
        pairs = [(query.lemma, query.tag) for batch in batches for query in batch]
    with show_progress() as progress:
        cells = morphlattice.suggest(model, top, among=pairs, seed=seed, progress=progress)
    print_rows((*cell[:3], f"{cell.confidence:.3f}") for cell in cells)
    if not cells:
        print_message(f"{among or model_file}: no cell is empty; name new lemmas and their tags with --among")
