"""The `fill` command."""

from pathlib import Path
from typing import Annotated

import typer

import morphlattice
from morphlattice.commands.console import Force, print_message, show_progress
from morphlattice.commands.options import Columns, Encoding


def fill(
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="A lemma per row and a tag per column.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The completed table: .tsv, .csv or .xlsx.")],
    model: Annotated[
        Path | None, typer.Option(help="The model to use. Default: one trained on the table.")
    ] = None,
    marks: Annotated[bool, typer.Option(help="Write each guess with its confidence: walked (?97%).")] = True,
    columns: Columns = None,
    encoding: Encoding = None,
    force: Force = False,
) -> None:
    """Fill the empty cells of a paradigm table. Other cells are unchanged."""
    loaded_model = morphlattice.load(model) if model else None
    with show_progress() as progress:
        guesses = morphlattice.fill(
            table,
            output,
            model=loaded_model,
            marks=marks,
            columns=columns,
            encoding=encoding,
            force=force,
            progress=progress,
        )
    print_message(f"{output}: cells filled: {len(guesses)}")
    maximum = 1.0
    for band in guesses.bands if guesses else ():
        accuracy = (
            f"{band.correct_count / band.tested_count:.0%} "
            f"({band.correct_count} of {band.tested_count} held-out forms)"
            if band.tested_count
            else "not measured"
        )
        interval = f"{100 * band.minimum:.0f}-{maximum:.0%}"
        print_message(f"confidence {interval}: cells: {band.guess_count}; accuracy: {accuracy}")
        maximum = band.minimum
