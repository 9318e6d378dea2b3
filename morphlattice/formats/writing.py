"""Atomic, guarded writes: a kill, a full disk or a mistyped output path loses no data."""

import filecmp
import os
import secrets
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, Literal, NamedTuple

from morphlattice.formats.output_guard import (
    Sources,
    check_output,
    record_output,
    restrict_mode,
)
from morphlattice.fst.errors import DataError, OutputExistsError


class OutputFile(NamedTuple):
    path: str | Path
    kind: str
    content: bytes


@contextmanager
def atomic_write(
    path: str | Path,
    mode: Literal["w", "wb"] = "w",
    *,
    kind: str | None,
    sources: Sources = (),
    force: bool = False,
) -> Iterator[IO[Any]]:
    """Yield a stream to a temporary file that replaces `path` once it is complete. Text is UTF-8.

    `check_output` decides whether `path` may be replaced, but identical content is always accepted.
    The file is no more readable than any of `sources`. A pipe or a device is written directly.
    `kind=None` is for files in the cache, which are always replaced.
    """
    text_options: dict[str, Any] = {} if mode == "wb" else {"encoding": "utf-8", "newline": ""}
    if os.path.exists(path) and not os.path.isfile(path):
        with open(path, mode, **text_options) as stream:
            yield stream
        return
    sources = list(sources)
    if kind:
        check_output(path, kind, sources=sources, force=True)
    target = Path(os.path.realpath(path))
    temporary_path = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.part")
    try:
        with open(temporary_path, mode.replace("w", "x"), **text_options) as stream:
            status = os.fstat(stream.fileno())
            permissions = stat.S_IMODE((target.stat() if target.exists() else status).st_mode)
            os.fchmod(stream.fileno(), restrict_mode(permissions, status.st_gid, sources))
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        try:
            if kind:
                check_output(path, kind, force=force)
        except OutputExistsError:
            if not filecmp.cmp(temporary_path, target, shallow=False):
                raise
        temporary_path.replace(target)
        if kind:
            record_output(target, kind)
    except OSError as error:
        if error.errno and error.filename in (None, str(temporary_path)):
            raise type(error)(error.errno, error.strerror, str(path)) from None
        raise
    finally:
        if os.path.lexists(temporary_path):
            temporary_path.unlink()


def write_files(files: Sequence[OutputFile], *, sources: Sources = (), force: bool = False) -> None:
    """Write `files` as `atomic_write` does. If one is rejected or cannot be written, none is replaced."""
    sources = list(sources)
    for path, kind, content in files:
        try:
            check_output(path, kind, sources=sources, force=force)
        except OutputExistsError:
            if os.path.getsize(path) != len(content) or Path(path).read_bytes() != content:
                raise
    with ExitStack() as stack:
        for path, kind, content in files:
            stream = stack.enter_context(atomic_write(path, "wb", kind=kind, sources=sources, force=True))
            stream.write(content)
            stream.flush()


def format_score(value: float) -> str:
    return f"{round(value, 4) + 0.0:.4f}"


def format_tsv(rows: Iterable[Iterable[object]]) -> str:
    return "".join(["\t".join(map(str, row)) + "\n" for row in rows])


def write_tsv(
    path: str | Path,
    rows: Iterable[Iterable[object]],
    *,
    kind: str | None,
    sources: Sources = (),
    force: bool = False,
) -> None:
    """Write `rows` as TSV through `atomic_write`."""
    with atomic_write(path, kind=kind, sources=sources, force=force) as stream:
        stream.write(format_tsv(rows))


def get_plot_format(path: str | Path) -> str:
    """Return the image format for the suffix of `path`. Raise if it is unknown or matplotlib is missing."""
    import matplotlib  # noqa: F401

    if (image_format := Path(path).suffix.lower()[1:]) not in ("png", "svg", "pdf"):
        raise DataError(f"{path}: a plot's file name must end in .png, .svg or .pdf")
    return image_format
