"""The `build` command."""

from pathlib import Path
from typing import Annotated

import typer

from morphlattice.commands.console import Force, print_message, show_progress
from morphlattice.commands.options import Columns, Encoding, Seed
from morphlattice.commands.rerank_options import (
    Device,
    Effort,
    Hallucinate,
    NeuralOnly,
    Rerank,
    make_training_settings,
)

_MAX_LISTED_TAG_COUNT = 8  # The list shows whether the tag column was detected correctly.


def build(
    train: Annotated[
        list[str], typer.Argument(metavar="TRAIN...", help="Data files, a YAML recipe, or unimorph:CODE.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    dev: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Rows to fit the mixing weights on.")
    ] = None,
    frequencies: Annotated[
        Path | None, typer.Option(metavar="WORDLIST", help="Word counts that order a cell's variants.")
    ] = None,
    keep_going: Annotated[
        bool, typer.Option("--keep-going", help="Skip invalid rows, with a warning.")
    ] = False,
    force: Force = False,
    columns: Columns = None,
    encoding: Encoding = None,
    rerank: Rerank = False,
    neural_only: NeuralOnly = False,
    effort: Effort = 1.0,
    seed: Seed = 0,
    device: Device = "cpu",
    hallucinate: Hallucinate = True,
) -> None:
    """Learn a model from (lemma, form, tag) rows."""
    from morphlattice.formats.container import check_container_output
    from morphlattice.models import building, storage

    training = make_training_settings(rerank, neural_only, effort, seed, device, hallucinate)
    recipes = [building.resolve_recipe(source) for source in train]
    inputs = [
        *map(building.resolve_example, train),
        dev,
        frequencies,
        *(path for r in recipes for path in (r.dev, *r.data)),
    ]
    check_container_output(output, storage.KIND, sources=inputs, force=force)
    with show_progress() as progress:
        model = building.build(
            *train,
            dev=dev,
            frequencies=frequencies,
            keep_going=keep_going,
            columns=columns,
            encoding=encoding,
            progress=progress,
            rerank=training,
        )
    model.save(output, force=force)
    tags = sorted(model.learnt.tags_by_key.values())
    tag_list = f" ({', '.join(tags)})" if 0 < len(tags) <= _MAX_LISTED_TAG_COUNT else ""
    summaries = [f"learnt {len(model.rows):,} rows with {len(tags):,} tag{'s' * (len(tags) != 1)}{tag_list}"]
    if model.overrides:
        overrides = model.overrides.overrides
        override_summary = f"written rules {len(overrides.rules)}, exceptions {len(overrides.exceptions)}"
        override_summary += f", bans {len(overrides.bans)}"
        summaries = [*(summaries if model.rows else ()), override_summary]
    print_message(f"{output}: {'; '.join(summaries)}")
