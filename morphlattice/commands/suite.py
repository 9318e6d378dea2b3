"""`suite run` and `suite generate`."""

from pathlib import Path
from typing import Annotated

import typer

import morphlattice
from morphlattice.commands.console import Force, print_message, print_rows, show_progress
from morphlattice.commands.options import ModelFile, Seed
from morphlattice.formats.examples import resolve_example
from morphlattice.formats.output_guard import check_output
from morphlattice.formats.writing import OutputFile, format_tsv, get_plot_format, write_files
from morphlattice.fst.errors import DataError

suite = typer.Typer(
    help="Run or write minimal-pair test suites.", no_args_is_help=True, rich_markup_mode=None
)


@suite.command()
def run(
    files: Annotated[list[Path], typer.Argument(metavar="SUITE.json...", help="In the SyntaxGym format.")],
    lm: Annotated[str, typer.Option(metavar="NAME", help="A Hugging Face causal model, or its directory.")],
    items: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each prediction's result.")
    ] = None,
    regions: Annotated[Path | None, typer.Option(metavar="FILE", help="Write each region's bits.")] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw a .png, .svg or .pdf.")] = None,
    start_token: Annotated[
        bool | None, typer.Option(help="Begin with the start-of-text token. Default: as the tokenizer does.")
    ] = None,
    force: Force = False,
) -> None:
    """Print a language model's accuracy on each suite and circuit, and the SG score."""
    from morphlattice.minimal_pairs.suite_scores import Accuracy

    suites = [morphlattice.read_suite(file) for file in files]
    kinds = {"suite item table": items, "suite region table": regions, "plot": plot}
    outputs = {kind: path for kind, path in kinds.items() if path}
    for kind, path in outputs.items():
        check_output(path, kind, sources=files, force=force)
        if (
            not path.parent.is_dir()
            or sum(path.resolve() == other.resolve() for other in outputs.values()) > 1
        ):
            raise DataError(f"{path}: each output needs a distinct path in an existing directory")
    if plot:
        get_plot_format(plot)
    with show_progress() as progress:
        scorer = morphlattice.LanguageModel(lm)
        results = morphlattice.run_suites(suites, scorer, start_token=start_token, progress=progress)
    contents = {
        "suite item table": format_tsv(results.tabulate_items()).encode(),
        "suite region table": format_tsv(results.tabulate_regions()).encode(),
        "plot": results.render_plot(get_plot_format(plot)) if plot else b"",
    }
    write_files(
        [OutputFile(path, kind, contents[kind]) for kind, path in outputs.items()], sources=files, force=force
    )
    print_rows(
        [Accuracy._fields, *((*row[:3], *(f"{x:.3f}" for x in row[3:])) for row in results.accuracies())]
    )


@suite.command()
def generate(
    model: ModelFile,
    template: Annotated[str, typer.Argument(metavar="TEMPLATE.yaml", help="Regions, words and conditions.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: standard output.")
    ] = None,
    items: Annotated[int, typer.Option(min=1, help="Maximum number of items.")] = 100,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Write an agreement suite, with the model supplying each condition's forms."""
    from morphlattice.minimal_pairs.suites import KIND

    sources = model, resolve_example(template)
    if output:
        check_output(output, KIND, sources=sources, force=force)
    generated = morphlattice.generate_suite(morphlattice.load(model), template, items=items, seed=seed)
    if output:
        generated.save(output, sources=sources, force=force)
        print_message(f"{output}: {len(generated.items):,} items")
    else:
        print_rows([[generated.to_json()]])
