"""`evaluate` and `split`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import morphlattice
from morphlattice.commands.console import Force, print_message, print_rows, show_progress
from morphlattice.commands.lemmatize import print_lemma_scores
from morphlattice.commands.options import Columns, Encoding, Seed

if TYPE_CHECKING:
    from morphlattice.evaluation.scoring import Scores

By = Annotated[Literal["lemma", "cell"], typer.Option(help="Hold out whole lemmas, or single cells.")]


def evaluate(
    ref: Annotated[
        Path | None, typer.Option(help="The answers: a file, or a directory of languages.")
    ] = None,
    hyp: Annotated[
        Path | None, typer.Option(help="The predictions or n-best lists: a file or a directory.")
    ] = None,
    train: Annotated[
        Path | None, typer.Option(help="The training data, to split by seen lemma and tag.")
    ] = None,
    rules: Annotated[
        Literal["2021", "2022"], typer.Option(help="2021: by lemma and tag, raw. 2022: by line, in NFC.")
    ] = "2021",
    recall_at: Annotated[
        list[int] | None, typer.Option(min=1, metavar="K", help="Give recall at K. May be repeated.")
    ] = None,
    cross_validate: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Instead, estimate the accuracy of a model of FILE.")
    ] = None,
    folds: Annotated[int, typer.Option(min=2, help="The folds of cross-validation.")] = 10,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write the out-of-fold 20-best lists."),
    ] = None,
    by: By = "lemma",
    seed: Seed = 0,
    columns: Columns = None,
    encoding: Encoding = None,
    force: Force = False,
) -> None:
    """Score predictions as the shared tasks do, or CoNLL-U lemmas, or cross-validate a training file."""
    from morphlattice.formats.treebanks import is_treebank

    read_options: dict[str, Any] = {"columns": columns, "encoding": encoding}
    if output and not cross_validate:
        raise typer.BadParameter("--output requires --cross-validate")
    if cross_validate and not (ref or hyp or train):
        with show_progress() as progress:
            result = morphlattice.cross_validate(
                cross_validate,
                by=by,
                folds=folds,
                seed=seed,
                progress=progress,
                output=output,
                force=force,
                **read_options,
            )
        lines = {"accuracy": f"{result.accuracy:.2f}", "95% interval": f"{result.low:.2f}\t{result.high:.2f}"}
        lines |= {f"recall@{k}": f"{result.recall[k]:.2f}" for k in (5, 20)}
        lines |= {"cells": str(result.cells), "lemmas": str(result.lemmas), "folds": str(result.folds)}
        print_rows((f"{name}:", value) for name, value in lines.items())
        return
    if cross_validate or not (ref and hyp):
        raise typer.BadParameter("give --ref and --hyp, or else --cross-validate")
    if is_treebank(ref) or is_treebank(hyp):
        print_lemma_scores(ref, hyp, train, encoding)
        return
    score_options = {
        "train": train,
        "rules": rules,
        "recall_at": sorted(set(recall_at or ())),
        **read_options,
    }
    if not hyp.is_dir():
        metrics = _format_scores(morphlattice.evaluate(ref, hyp, **score_options))
        print_rows((f"{name}:", value) for name, value in metrics.items())
        return
    results = morphlattice.evaluate_folders(ref, hyp, **score_options)
    results |= morphlattice.average_scores(results, pooled=rules == "2022")
    table = {name: {"items": str(scores.items), **_format_scores(scores)} for name, scores in results.items()}
    headers = list(table["mean"])
    print_rows(
        [
            ["language", *headers],
            *([name, *(row.get(header, "") for header in headers)] for name, row in table.items()),
        ]
    )


def _format_scores(scores: Scores) -> dict[str, str]:
    metrics = {"accuracy": f"{scores.accuracy:.2f}", "levenshtein": f"{scores.levenshtein:.2f}"}
    metrics |= {f"recall@{k}": f"{value:.2f}" for k, value in scores.recall.items()}
    for name, part in scores.parts.items():
        metrics |= {f"accuracy ({name})": f"{part.accuracy:.2f}", f"items ({name})": str(part.items)}
    return metrics


def split(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A UniMorph file, or any training file.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="PREFIX", help="Writes PREFIX.train, .dev and .test.")
    ],
    by: By = "lemma",
    dev: Annotated[float, typer.Option(help="The dev file's fraction of the rows.")] = 0.1,
    test: Annotated[float, typer.Option(help="The test file's fraction of the rows.")] = 0.1,
    seed: Seed = 0,
    columns: Columns = None,
    encoding: Encoding = None,
    force: Force = False,
) -> None:
    """Make train, dev and test files, and print their names and sizes."""
    from morphlattice.models.building import read_recipe_rows, resolve_recipe

    recipe = resolve_recipe(file)
    if recipe.overrides:
        print_message(f"warning: {file}: only its data is split, and none of its rules, exceptions or bans")
    rows, sources = read_recipe_rows(recipe, columns, encoding), recipe.data
    parts = morphlattice.split(rows, by=by, dev=dev, test=test, seed=seed)
    prefix = output / sources[0].name.partition(".")[0] if output.is_dir() else output
    print_rows(zip(morphlattice.write_split(parts, prefix, *sources, force=force), map(len, parts.values())))
