"""The `export` command, and the commands that `bin/build_fst` runs."""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

import morphlattice
from morphlattice.commands.console import Force, print_message, show_progress
from morphlattice.commands.options import ModelFile
from morphlattice.fst.export import EXPORT_SUFFIXES


def export(
    model_file: ModelFile,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A .att, .fst, .far or .lexc file to write.")
    ],
    tag: Annotated[list[str] | None, typer.Option(help="Export only this tag. May be repeated.")] = None,
    guesser: Annotated[bool, typer.Option(help="Include the guesser for new lemmas.")] = True,
    exact: Annotated[
        bool, typer.Option("--exact", help="Decode every cell of a large table in full.")
    ] = False,
    force: Force = False,
) -> None:
    """Write the model as a transducer for HFST, foma or OpenFst."""
    model = morphlattice.load(model_file, rerank=False)
    with show_progress() as progress:
        report = morphlattice.export(
            model, output, tags=tag or None, guesser=guesser, exact=exact, force=force, progress=progress
        )
    print_message(f"{output}: tags: {report.tag_count:,}; cells of known lemmas: {report.cell_count:,}")
    if report.estimated_count:
        print_message(
            f"{report.estimated_count:,} unattested cells are estimates; --exact decodes them in full"
        )
    for name, (equal_count, checked_count) in ("known", report.known), ("new", report.guessed):
        if checked_count:
            counts = f"{equal_count / checked_count:.1%} ({equal_count:,} of {checked_count:,} cells checked)"
            print_message(f"agreement with inflect on {name} lemmas: {counts}")
    for omission in report.omissions:
        print_message(f"left out: {omission}")


@contextmanager
def plan_build_commands(arguments: list[str]) -> Iterator[list[list[str]]]:
    """Yield the `build` command for `arguments`, followed by `export` if they name a transducer as output."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("-o", "--output", nargs="?", const="", default="")
    for flag in "--no-guesser", "--exact", "--force":
        parser.add_argument(flag, dest="flags", action="append_const", const=flag, default=[])
    options, build_arguments = parser.parse_known_args(arguments)
    if Path(options.output).suffix.lower() not in EXPORT_SUFFIXES or {"-h", "--help"} & set(arguments):
        yield [["build", *arguments]]
        return
    with tempfile.TemporaryDirectory() as directory:
        model_path = str(Path(directory, "temporary.model"))
        # An output that is also an input is never forced, so the export rejects it.
        is_input = Path(options.output).resolve() in (
            Path(argument).resolve() for argument in build_arguments
        )
        flags = [flag for flag in options.flags if not (is_input and flag == "--force")]
        yield [
            ["build", "-o", model_path, *build_arguments],
            ["export", model_path, "-o", options.output, *flags],
        ]
