"""The `expand` command."""

import re
from enum import StrEnum
from itertools import chain
from typing import Annotated

import typer

import morphlattice
from morphlattice.commands.console import defer_output, print_rows
from morphlattice.commands.options import Encoding, ModelFile, QueryFile
from morphlattice.commands.query import KnownFile, open_model
from morphlattice.commands.rerank_options import UseReranker


class ExpansionFormat(StrEnum):
    TSV = "tsv"
    WORDS = "words"
    SOLR = "solr"


def expand(
    model_file: ModelFile,
    file: QueryFile = None,
    min_probability: Annotated[
        float, typer.Option(min=0, max=1, metavar="P", help="Omit predicted forms below this probability.")
    ] = 0,
    output_format: Annotated[
        ExpansionFormat, typer.Option("--format", help="Rows, a word list, or Solr synonyms.")
    ] = ExpansionFormat.TSV,
    known: KnownFile = None,
    rerank: UseReranker = None,
    encoding: Encoding = None,
) -> None:
    """Print every form of each lemma: lemma, form, tag, probability, and that of the part of speech."""
    from morphlattice.formats.lemma_lists import stream_lemmas

    model = open_model(model_file, known, encoding, rerank)
    lemmas = chain.from_iterable(stream_lemmas(file, encoding=encoding))
    with defer_output(file):
        for forms in filter(None, morphlattice.expand_lemmas(model, lemmas, min_probability=min_probability)):
            words = dict.fromkeys([forms[0].lemma, *(row.form for row in forms)])
            if output_format == ExpansionFormat.TSV:
                print_rows(
                    (*row[:3], f"{row.probability:.3f}", f"{row.pos_probability:.3f}") for row in forms
                )
            elif output_format == ExpansionFormat.WORDS:
                print_rows([word] for word in words)
            else:
                print_rows([[", ".join(re.sub(r"[\\,=#]", r"\\\g<0>", word) for word in words)]])
