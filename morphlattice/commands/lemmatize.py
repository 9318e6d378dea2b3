"""`build-lemmatizer`, `lemmatize`, and what `evaluate` prints for CoNLL-U."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import morphlattice
from morphlattice.commands.console import Force, print_message, print_rows, print_text, show_progress
from morphlattice.commands.options import Encoding, QueryFile, Seed
from morphlattice.commands.rerank_options import Device, Effort, Rerank, UseReranker, make_training_settings
from morphlattice.formats.container import check_container_output


def build_lemmatizer(
    train: Annotated[Path, typer.Argument(metavar="TRAIN", help="A CoNLL-U treebank with FORM and LEMMA.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    dev: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A further treebank to fit the weights on.")
    ] = None,
    unimorph: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Rows of lemma, form and tag to learn from too.")
    ] = None,
    encoding: Encoding = None,
    rerank: Rerank = False,
    effort: Effort = 1.0,
    seed: Seed = 0,
    device: Device = "cpu",
    force: Force = False,
) -> None:
    """Learn a lemmatiser from a treebank."""
    from morphlattice.lemmatizer.lemmatizer import KIND

    training = make_training_settings(rerank, False, effort, seed, device, True)
    check_container_output(output, KIND, sources=(train, dev, unimorph), force=force)
    with show_progress() as progress:
        lemmatizer = morphlattice.build_lemmatizer(
            train, dev=dev, unimorph=unimorph or (), encoding=encoding, progress=progress, rerank=training
        )
    lemmatizer.save(output, force=force)
    data = lemmatizer.training_data
    print_message(
        f"{output}: learnt {sum(data.tokens.values()):,} tokens with {len(data.marked_lemmas):,} lemmas"
    )


def lemmatize(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A model that `build-lemmatizer` wrote.")],
    file: QueryFile = None,
    format: Annotated[
        Literal["conllu", "text"] | None,
        typer.Option(help="Input format. Default: detected from the file extension or first token line."),
    ] = None,
    encoding: Encoding = None,
    rerank: UseReranker = None,
) -> None:
    """Fill the LEMMA column of CoNLL-U, or lemmatise tokenised text."""
    lemmatizer = morphlattice.load_lemmatizer(model, rerank=rerank)
    for text in morphlattice.lemmatize_file(lemmatizer, file, format=format, encoding=encoding):
        print_text(text)


def print_lemma_scores(ref: Path, hyp: Path, train: Path | None, encoding: str | None) -> None:
    scores = morphlattice.evaluate_lemmas(ref, hyp, train=train, encoding=encoding)
    header = ["words", "tokens", "accuracy", "identity", *(["most common"] if train else [])]
    rows = [
        [name, token_count, *(f"{accuracy:.2f}" for accuracy in accuracies if accuracy is not None)]
        for name, (token_count, *accuracies) in scores.items()
    ]
    print_rows([header, *rows])
