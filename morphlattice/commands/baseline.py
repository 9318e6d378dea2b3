"""`baseline`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import morphlattice
from morphlattice.commands.console import Force, print_message, print_rows
from morphlattice.commands.options import Columns, Encoding, Jobs, Seed
from morphlattice.commands.rerank_options import (
    Device,
    Effort,
    Hallucinate,
    NeuralOnly,
    Rerank,
    make_training_settings,
)
from morphlattice.fst.limits import MAX_NBEST


def baseline(
    path: Annotated[
        Path,
        typer.Option("--path", "-p", metavar="DIR", help="The directory of LANG.train and LANG.dev files."),
    ] = Path("part1/development_languages"),
    write: Annotated[bool, typer.Option("--output", "-o", help="Write predictions to LANG-out.")] = False,
    output_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write predictions to this directory.")
    ] = None,
    split: Annotated[Literal["dev", "test"], typer.Option(help="The files to predict.")] = "dev",
    test: Annotated[bool, typer.Option("--test", "-t", help="The same as --split test.")] = False,
    gold: Annotated[Path | None, typer.Option(metavar="DIR", help="The directory of test answers.")] = None,
    nbest: Annotated[
        int | None,
        typer.Option(
            min=1, max=MAX_NBEST, metavar="N", help="Also write up to N scored forms to LANG-nbest."
        ),
    ] = None,
    jobs: Jobs = 1,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on a Dask cluster.")] = None,
    columns: Columns = None,
    encoding: Encoding = None,
    rerank: Rerank = False,
    neural_only: NeuralOnly = False,
    effort: Effort = 1.0,
    seed: Seed = 0,
    device: Device = "cpu",
    hallucinate: Hallucinate = True,
    multilingual: Annotated[
        bool, typer.Option("--multilingual", help="Train one transformer on all the languages.")
    ] = False,
    force: Force = False,
) -> None:
    """Train and score every language in a directory, in place of the shared task's baseline.py."""
    if gold and split == "dev" and not test:
        raise typer.BadParameter("--gold gives the answers to the test files; add --split test")
    training = make_training_settings(rerank or multilingual, neural_only, effort, seed, device, hallucinate)
    settings: dict[str, Any] = {"rerank": training} if training else {}
    accuracies, failed_languages = [], []
    for result in morphlattice.run_baseline(
        path,
        split="test" if test else split,
        gold=gold,
        write=write,
        output=output_dir,
        nbest=nbest,
        jobs=jobs,
        scheduler=scheduler,
        columns=columns,
        encoding=encoding,
        multilingual=multilingual,
        force=force,
        **settings,
    ):
        if result.resumed:
            print_message(f"{result.language}: resumed from an unfinished run")
        if result.error:
            print_message(f"{result.language} failed: {result.error}")
            failed_languages.append(result.language)
        elif result.accuracy is None:
            print_message(f"{result.language}: no answers to score; wrote {result.output}")
        else:
            print_rows([[f"{result.language}: {str(result.accuracy)[:7]}"]])
            accuracies.append(result.accuracy)
    if accuracies:
        print_rows([[f"Average accuracy {sum(accuracies) / len(accuracies)}"]])
    if failed_languages:
        print_message(f"failed, and excluded from the average: {', '.join(failed_languages)}")
        raise typer.Exit(1)
