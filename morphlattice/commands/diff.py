"""The `diff` command."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

import morphlattice
from morphlattice.commands.console import print_message, print_rows
from morphlattice.commands.options import Columns, Encoding
from morphlattice.commands.query import open_model


def diff(
    old_file: Annotated[Path, typer.Argument(metavar="OLD", help="The model before the change.")],
    new_file: Annotated[Path, typer.Argument(metavar="NEW", help="The model after the change.")],
    queries: Annotated[
        Path | None,
        typer.Argument(metavar="[QUERIES]", help="Rows of lemma and tag. Default: the training lemmas."),
    ] = None,
    ref: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Correct rows, to count fixed and broken cells.")
    ] = None,
    columns: Columns = None,
    encoding: Encoding = None,
) -> None:
    """List what differs between two models: kind, lemma, tag, old, new, and `fixed` or `broken`."""
    old, new, pairs = open_model(old_file), open_model(new_file), None
    if queries:
        batches = morphlattice.read_queries(queries, columns=columns, encoding=encoding, is_tag=new.knows_tag)
        pairs = [(query.lemma, query.tag) for batch in batches for query in batch]
    reference = morphlattice.read_triples(ref, encoding=encoding) if ref else None
    differences = morphlattice.diff_models(old, new, pairs, reference=reference)
    print_rows(differences)
    counts = Counter(difference.outcome for difference in differences)
    outcomes = f"; fixed: {counts['fixed']}; broken: {counts['broken']}" if ref else ""
    print_message(f"differences: {len(differences)}{outcomes}")
