"""Command output: results on stdout, messages and progress on stderr, and the `--force` option."""

import io
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from morphlattice.formats.writing import format_tsv
from morphlattice.fst.progress import Progress

_MAX_DEFERRED_BYTES = 2**20

Force = Annotated[
    bool, typer.Option("--force", help="Replace an existing file that is not an earlier output of this kind.")
]


def print_rows(rows: Iterable[Iterable[object]]) -> None:
    print_text(format_tsv(rows))


def print_text(text: str) -> None:
    """Print in UTF-8 whatever the locale, and flush it, so that a pipe receives it immediately."""
    sys.stdout.flush()
    unwritten = memoryview(text.encode("utf-8", "surrogateescape"))
    while unwritten:  # An unbuffered stdout may accept only a prefix.
        unwritten = unwritten[sys.stdout.buffer.write(unwritten) :]
    sys.stdout.buffer.flush()


@contextmanager
def defer_output(input_path: Path | None, *, is_enabled: bool = True) -> Iterator[None]:
    """Print the block's output only if it succeeds, unless the input is a pipe or a terminal.

    An `input_path` of None is standard input. Large output waits in a temporary file.
    """
    if not (is_enabled and os.path.isfile(input_path or 0)):
        yield
        return
    from tempfile import SpooledTemporaryFile

    with io.TextIOWrapper(
        SpooledTemporaryFile(_MAX_DEFERRED_BYTES), "utf-8", "surrogateescape", ""
    ) as stream:
        with redirect_stdout(stream):
            yield
        stream.seek(0)
        while text := stream.read(_MAX_DEFERRED_BYTES):
            print_text(text)


def _replace_parameters_with_options(text: str) -> str:
    """Return a library message with the options that correspond to the parameters it names."""
    text = re.sub(r'\b(columns|encoding|rating|score)="([^"]*)"', r"--\1=\2", text)
    text = text.replace("rerank=False", "--no-rerank")
    parameters = "force|guess|keep_going|neural_only|rerank"
    return re.sub(rf"\b({parameters})=True\b", lambda match: "--" + match[1].replace("_", "-"), text)


def print_message(message: object) -> None:
    """Print one line on stderr, with parameters worded as options and control characters escaped."""
    text = "".join(
        repr(character)[1:-1] if character < " " or "\x7f" <= character < "\xa0" else character
        for character in _replace_parameters_with_options(str(message))
    )
    print(text, file=sys.stderr, flush=True)


@contextmanager
def show_progress() -> Iterator[Progress]:
    """Draw progress on stderr when it is a terminal."""
    if not sys.stderr.isatty():
        yield lambda stage, done, total: None
        return
    from rich import console, markup, progress

    with progress.Progress(
        console=console.Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=markup.escape(stage), completed=done, total=total or None
        )
