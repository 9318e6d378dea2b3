"""`build-regender`, `regender` and `counterfactuals`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import morphlattice
from morphlattice.commands.console import Force, print_message, print_rows, show_progress
from morphlattice.commands.options import Encoding, QueryFile
from morphlattice.formats.container import check_container_output
from morphlattice.formats.examples import resolve_example
from morphlattice.fst.errors import DataError
from morphlattice.fst.limits import MAX_NBEST

GenderModel = Annotated[Path, typer.Argument(metavar="MODEL", help="A model that `build-regender` wrote.")]


def build_regender(
    masculine: Annotated[Path, typer.Option(metavar="FILE", help="A sentence a line, tagged or plain.")],
    feminine: Annotated[Path, typer.Option(metavar="FILE", help="The same sentences in the feminine.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    pairs: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Rows of a masculine and a feminine word.")
    ] = None,
    encoding: Encoding = None,
    force: Force = False,
) -> None:
    """Learn to change grammatical gender from parallel sentences."""
    from morphlattice.gender.regenderer import KIND

    sources = resolve_example(masculine), resolve_example(feminine)
    check_container_output(output, KIND, sources=(*sources, pairs), force=force)
    with show_progress() as progress:
        model = morphlattice.build_regenderer(
            *sources, pairs=pairs or (), encoding=encoding, progress=progress
        )
    model.save(output, force=force)
    print_message(
        f"{output}: learnt {len({pair[:2] for pair in model.parallel_counts.pairs}):,} pairs of words"
    )


def regender(
    model: GenderModel,
    file: QueryFile = None,
    nbest: Annotated[
        int | None, typer.Option(min=1, max=MAX_NBEST, help="List line, rank, score and sentence.")
    ] = None,
    lm: Annotated[
        str | None, typer.Option(metavar="NAME", help="Rank by a Hugging Face causal language model.")
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Rewrite each span tagged <M>, <F> or <N> into that gender, and drop the tags."""
    from morphlattice.formats.text_files import locate_errors, read_text

    regenderer, text = morphlattice.load_regenderer(model), read_text(file, encoding)
    scorer = morphlattice.LanguageModel(lm) if lm else None
    lines, rows = [], []
    for number, line in enumerate(text.lines, 1):
        with locate_errors(text.name, number):
            if not nbest:
                lines.append(regenderer.regender(line, scorer))
            elif line.strip():
                ranked = enumerate(regenderer.nbest(line.rstrip("\r\n"), nbest, scorer), 1)
                rows += [(number, rank, f"{score:.4f}", sentence) for rank, (sentence, score) in ranked]
    if nbest:
        print_rows(rows)
    else:
        typer.echo(text.encode(lines), nl=False)


def counterfactuals(
    model: GenderModel,
    file: QueryFile = None,
    notation: Annotated[
        Literal["spans", "after"], typer.Option(help="<F>la pintora</F>, or la pintora <F>.")
    ] = "spans",
    neutral: Annotated[bool, typer.Option("--neutral", help="Write the neutral placeholders too.")] = False,
    encoding: Encoding = None,
) -> None:
    """Write each tagged sentence in every gender: line, genders, tagged sentence and plain sentence."""
    from morphlattice.formats.text_files import locate_errors, read_text

    regenderer, text = morphlattice.load_regenderer(model), read_text(file, encoding)
    rows, untagged = [], []
    for number, line in enumerate(map(str.strip, text.lines), 1):
        with locate_errors(text.name, number):
            if "\t" in line:
                raise DataError("a tab, which would shift the output's columns; give only the sentence")
            results = regenderer.counterfactuals(line, "MFN" if neutral else "MF", notation)
        rows += [(number, *counterfactual) for counterfactual in results]
        untagged += [number] if line and not results else []
    if not rows:
        raise DataError(f"{text.name}: no sentence has a tag; mark the person, as in <M>el pintor</M>")
    if untagged:
        print_message(
            f"warning: {text.name}:{untagged[0]}: no tag, so left out ({len(untagged):,} such in all)"
        )
    print_rows(rows)
