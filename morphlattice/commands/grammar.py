"""The commands that show a model's grammar: `rules`, `explain`, `lattice` and `report`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

import morphlattice
from morphlattice.commands.console import Force, print_message, print_rows, print_text
from morphlattice.commands.options import BeamWidth, Columns, Encoding, Guess, ModelFile
from morphlattice.commands.query import KnownFile, format_score, open_model
from morphlattice.commands.rerank_options import UseReranker
from morphlattice.fst.limits import MAX_NBEST

Lemma = Annotated[str, typer.Option("--lemma", help="The lemma to inflect.")]
Tag = Annotated[str, typer.Option("--tag", help="Its tag.")]


def rules(
    model_file: ModelFile,
    tag: Annotated[str | None, typer.Option(help="List this tag alone.")] = None,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many induced rules a tag shows.")] = 20,
    list_all: Annotated[bool, typer.Option("--all", help="List the rarest rules too.")] = False,
    morphs: Annotated[
        bool, typer.Option("--morphs", help="Print the slots, morphs and sound rules instead.")
    ] = False,
) -> None:
    """List each tag's rules with their contexts, coverage and examples, the general ones first."""
    from morphlattice.reports.rule_lists import ListedRule, list_rules

    model = open_model(model_file, rerank=False)
    if morphs:
        print_rows([line] for line in str(morphlattice.sketch_grammar(model)).splitlines())
        return
    listing, omitted_count = list_rules(model, tag, top=None if list_all else top), 0
    print_rows([ListedRule._fields])
    for tag_rules in listing:
        omitted_count += tag_rules.rarer
        rows = (
            (*rule[:-2], ", ".join(map(" → ".join, rule.examples)), rule.weight) for rule in tag_rules.rules
        )
        print_rows(["" if cell is None else cell for cell in row] for row in rows)
    if omitted_count:
        print_message(f"rarer rules left out: {omitted_count:,}; --all lists them")


def explain(
    model_file: ModelFile,
    lemma: Lemma,
    tag: Tag,
    nbest: Annotated[int, typer.Option(min=1, max=MAX_NBEST, metavar="N", help="How many forms.")] = 3,
    guess: Guess = False,
    known: KnownFile = None,
    rerank: UseReranker = None,
    encoding: Encoding = None,
) -> None:
    """Show the rules and known cells behind each form, and the weights that add up to its score."""
    from morphlattice.reports import explaining

    model = open_model(model_file, known, encoding, rerank)
    for form, score, reasons, weights in explaining.explain(model, lemma, tag, nbest, guess=guess):
        print_rows([(form, "score", "", format_score(score))])
        print_rows(
            (form, kind, text, "" if probability is None else f"{probability:.0%}")
            for kind, text, probability in reasons
        )
        print_rows((form, "weight", name, format_score(weight)) for name, weight in weights.items())


def lattice(
    model_file: ModelFile,
    lemma: Lemma,
    tag: Tag,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: standard output.")
    ] = None,
    format: Annotated[
        Literal["fst", "att", "dot", "svg"] | None, typer.Option(help="Default: FILE's suffix, or att.")
    ] = None,
    nbest: Annotated[
        int | None,
        typer.Option(
            min=1, max=MAX_NBEST, metavar="N", help="Keep N forms. Default: all, or 6 in a drawing."
        ),
    ] = None,
    symbols: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the symbol table too.")] = None,
    dialect: Annotated[
        Literal["openfst", "hfst", "foma"], typer.Option(help="Spell a space in AT&T text as this tool does.")
    ] = "openfst",
    beam: BeamWidth = None,
    guess: Guess = False,
    known: KnownFile = None,
    rerank: UseReranker = None,
    encoding: Encoding = None,
    force: Force = False,
) -> None:
    """Write a query's pruned lattice as OpenFst binary, AT&T text, DOT or SVG."""
    from morphlattice.formats.lattices import DRAWN_FORMS, OUTPUT_KIND, detect_format
    from morphlattice.formats.writing import OutputFile, write_files

    output_format = format or (detect_format(output) if output else "att")
    if output and symbols and output.resolve() == symbols.resolve():
        raise typer.BadParameter("--output and --symbols name the same file")
    if output_format == "fst" and not output and sys.stdout.isatty():
        raise typer.BadParameter("binary output needs -o FILE or a pipe")
    n = nbest or (DRAWN_FORMS if output_format in ("dot", "svg") else MAX_NBEST)
    result = open_model(model_file, known, encoding, rerank).lattice(lemma, tag, n, guess=guess, beam=beam)
    content = result.to_bytes(output_format, dialect)
    files = [OutputFile(output, OUTPUT_KIND, content)] if output else []
    if symbols:
        files.append(OutputFile(symbols, "symbol table", result.symbol_table(dialect).encode()))
    write_files(files, sources=[model_file, known], force=force)
    if not output:
        print_text(content.decode(errors="surrogateescape"))


def report(
    model_file: ModelFile,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The HTML page to write.")],
    ref: Annotated[
        str | None, typer.Option(metavar="GOLD", help="Rows with answers, for accuracy and errors.")
    ] = None,
    cross_validate: Annotated[
        bool, typer.Option("--cross-validate", help="Instead of --ref, hold out each training cell in turn.")
    ] = False,
    lemma: Annotated[
        list[str] | None, typer.Option(help="Show this lemma's paradigm. May be repeated.")
    ] = None,
    rerank: UseReranker = None,
    columns: Columns = None,
    encoding: Encoding = None,
    force: Force = False,
) -> None:
    """Write one self-contained page: rules, paradigms, accuracy, errors and lattices."""
    from morphlattice.reports.report import write_report

    model = open_model(model_file, rerank=rerank)
    write_report(
        model,
        output,
        ref=ref,
        cross_validate=cross_validate,
        lemmas=lemma or (),
        title=model_file.stem,
        columns=columns,
        encoding=encoding,
        sources=[model_file],
        force=force,
    )
    print_message(f"{output}: written")
