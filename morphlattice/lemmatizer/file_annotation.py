"""Lemmatising a file or a pipe: CoNLL-U, or tokenised text with a sentence on each line."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from morphlattice.formats.sheets import get_source_name, read_lines
from morphlattice.formats.treebanks import detect_treebank, is_treebank, parse_sentences, replace_lemmas
from morphlattice.fst.errors import DataError
from morphlattice.lemmatizer.lemmatizer import Lemmatizer

Format = Literal["conllu", "text"]

_WORD = re.compile(r"([^\s\ufeff]+)")


def lemmatize_file(
    lemmatizer: Lemmatizer,
    path: str | Path | None,
    *,
    format: Format | None = None,
    encoding: str | None = None,
) -> Iterator[str]:
    """Yield the file's text with its lemmas, in chunks as input arrives. `path=None` is standard input.

    A regular file is validated first, so that a malformed line leaves no partial output.
    """
    if format not in (None, "conllu", "text"):
        raise DataError(f"format must be 'conllu', 'text' or None, not {format!r}")
    name, batches = get_source_name(path), read_lines(path, encoding, verbatim=True)
    if format is None:
        has_token_line, batches = detect_treebank(batches)
        format = "conllu" if has_token_line or is_treebank(name) else "text"
    if path is not None and Path(path).is_file():
        validation_batches = read_lines(path, encoding)
        for _ in parse_sentences(validation_batches, name) if format == "conllu" else validation_batches:
            pass
    if format == "text":
        yield from (_lemmatize_lines(lemmatizer, lines) for lines in batches)
        return
    for sentences in parse_sentences(batches, name):
        lemmas = lemmatizer.lemmatize_batch(sentence.tokens for sentence in sentences)
        yield "".join(map(replace_lemmas, sentences, lemmas))


def _lemmatize_lines(lemmatizer: Lemmatizer, lines: Iterable[str]) -> str:
    """Return `lines` with each word replaced by its lemma. A space inside a lemma becomes an underscore."""
    split_lines = [_WORD.split(line) for line in lines]
    for line, lemmas in zip(split_lines, lemmatizer.lemmatize_batch(line[1::2] for line in split_lines)):
        line[1::2] = [lemma.replace(" ", "_") for lemma in lemmas]
    return "".join(map("".join, split_lines))
