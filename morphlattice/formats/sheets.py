"""Reading TSV, CSV, compressed files and Excel workbooks as rows of cells, without interpreting columns.

Each batch is the input that is available, so a pipe is processed line by line and memory use is constant.
"""

import codecs
import csv
import importlib
import io
import lzma
import re
import sys
import zlib
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import chain
from pathlib import Path
from typing import cast

import webencodings

from morphlattice.formats.examples import resolve_example
from morphlattice.formats.rows import Row, check_unpacked_size
from morphlattice.fst.errors import DataError, LimitError
from morphlattice.fst.limits import MAX_LINE_LENGTH

COMPRESSION_MODULES = {".gz": "gzip", ".xz": "lzma", ".bz2": "bz2"}

_CHUNK_BYTES = 2**16
_LEADING_TAG = re.compile(r"[A-Z0-9.]+(?:;[A-Z0-9.+/]+)+,")
_QUOTED = re.compile(r'"[^"]*"')
_SEPARATOR = re.compile("[,;]")
_SPACE_BEFORE_TAG = re.compile(r"(?:[^,;]*[^,;\s](?: +|\\t))?(?:[NV]|V\.[A-Z]+|AD[JV]|[1-3](?:SG|PL))[;(]")
_ALL_QUOTED = re.compile(r'"[^"\t]*"(?:\t"[^"\t]*")+')
_EXCEL_HINT = re.compile("sep=[,;\t]")


def get_source_name(path: str | Path | None) -> str:
    """Return the name of `path` for messages. None is standard input."""
    return "<stdin>" if path is None else str(path)


def is_workbook(path: str | Path | None) -> bool:
    """Return whether `path` has the suffix of an Excel workbook."""
    return get_source_name(path).lower().endswith((".xlsx", ".xlsm"))


def read_rows(
    path: str | Path | None, encoding: str | None = None, errors: str = "strict"
) -> Iterator[list[Row]]:
    """Yield batches of rows, blank ones included. `None` is standard input."""
    if str(path).startswith("example:"):
        path = resolve_example(str(path))
    if str(path).lower().endswith((".yaml", ".yml")):
        raise DataError(f"{path}: a recipe, where rows are expected; give its data file, or `build` it first")
    if path is not None and is_workbook(path):
        from morphlattice.formats.workbooks import read_workbook_rows

        return read_workbook_rows(Path(path))
    return split_lines(read_lines(path, encoding, errors), get_source_name(path))


def read_lines(
    path: str | Path | None, encoding: str | None = None, errors: str = "strict", *, verbatim: bool = False
) -> Iterator[list[str]]:
    """Yield batches of lines without their endings. A byte-order mark overrides `encoding`.

    With `verbatim`, lines keep their endings, and the first its UTF-8 byte-order mark.
    """
    name = get_source_name(path)
    decoder = webencodings.IncrementalDecoder(find_codec(encoding or "utf-8"), errors=errors)
    newlines = io.IncrementalNewlineDecoder(None, translate=not verbatim)
    line_count, partial_line, has_bom = 0, "", False
    with _open_stream(path) as stream:
        while True:
            chunk = stream.read1(_CHUNK_BYTES)
            has_bom |= not (line_count or partial_line) and chunk.startswith(codecs.BOM_UTF8)
            try:
                text = partial_line + newlines.decode(decoder.decode(chunk, final=not chunk), final=not chunk)
            except UnicodeError as error:
                valid_prefix = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
                raise make_decoding_error(name, line_count + valid_prefix.count(b"\n"), encoding) from None
            if "\0" in text:
                line_number = line_count + text.count("\n", 0, text.index("\0")) + 1
                raise DataError(
                    f'{name}:{line_number}: a NUL character; if this is UTF-16, pass encoding="utf-16-le"'
                )
            lines = text.split("\n")
            if len(lines[0]) > MAX_LINE_LENGTH:
                raise LimitError(
                    f"{name}:{line_count + 1}: a line past the limit of {MAX_LINE_LENGTH} characters"
                )
            partial_line = lines.pop() if chunk or not lines[-1] else ""
            if verbatim:
                prefix = "\ufeff" * (not line_count and bool(lines) and has_bom)
                lines = io.StringIO(prefix + text.removesuffix(partial_line), newline="").readlines()
            line_count += len(lines)
            if lines:
                yield lines
            if not chunk:
                return


def split_lines(batches: Iterable[list[str]], name: str) -> Iterator[list[Row]]:
    """Yield batches of numbered rows. In TSV, a quote is literal unless every cell is quoted."""
    batches = iter(batches)
    line_number = 1
    for first_batch in batches:
        if any(line.strip() for line in first_batch):
            break
        line_number += len(first_batch)
    else:
        return
    if _EXCEL_HINT.fullmatch(first_batch[0]):
        first_batch = ["", *first_batch[1:]]
    separator = find_separator(first_batch)
    if separator != "\t" or _ALL_QUOTED.fullmatch(first_batch[0]):
        yield from _split_csv(chain([first_batch], batches), separator, name, line_number)
        return
    for lines in chain([first_batch], batches):
        yield list(enumerate([line.split("\t") for line in lines], line_number))
        line_number += len(lines)


def find_separator(lines: list[str]) -> str:
    """Return the separator that most lines have. Tags contain `,` and `;`, so a tie goes to the earlier."""
    line_counts: Counter[str] = Counter()
    first_counts: Counter[str] = Counter()
    for line in lines[:200]:
        if line.startswith("# ") and len(lines) > 1:
            continue
        if match := _LEADING_TAG.match(line):
            line = line[match.end() - 1 :]
        is_tsv = "\t" in line or _SPACE_BEFORE_TAG.match(line)
        separators = ["\t"] if is_tsv else _SEPARATOR.findall(_QUOTED.sub("", line))
        line_counts.update(set(separators))
        first_counts.update(separators[:1])
    return max("\t,;", key=lambda separator: (line_counts[separator], first_counts[separator]))


def _split_csv(
    batches: Iterable[list[str]], separator: str, name: str, first_line: int
) -> Iterator[list[Row]]:
    pending_lines: deque[str] = deque()
    space_before_quote = re.compile(f'(?:^|(?<={separator})) +(?="[^"])')

    def iterate_lines() -> Iterator[str]:
        for batch in batches:
            pending_lines.extend(batch)
            while pending_lines:
                yield space_before_quote.sub("", pending_lines.popleft()) + "\n"

    reader = csv.reader(iterate_lines(), delimiter=separator, strict=True)
    line_number = first_line
    rows: list[Row] = []
    try:
        for cells in reader:
            rows.append((line_number, cells))
            line_number = first_line + reader.line_num
            if not pending_lines:
                yield rows
                rows = []
    except csv.Error as error:
        raise DataError(f"{name}:{line_number}: broken CSV quoting ({error})") from None


def find_codec(encoding: str) -> webencodings.Encoding:
    """Return the codec for `encoding`. Raise `DataError` if it is not a text encoding."""
    try:
        "a".encode(encoding)
    except LookupError, ValueError:
        raise DataError(f'encoding="{encoding}" is not an encoding; try cp1252 or utf-16-le') from None
    return webencodings.Encoding(encoding, codecs.lookup(encoding))


def make_decoding_error(name: str, preceding_line_count: int, encoding: str | None) -> DataError:
    """Return the error for bytes that are invalid in `encoding`."""
    return DataError(
        f"{name}:{preceding_line_count + 1}: not {encoding or 'UTF-8'} text; "
        'save it as UTF-8 or .xlsx, or name its code page, as in encoding="cp1252"'
    )


def _open_stream(path: str | Path | None) -> AbstractContextManager[io.BufferedIOBase]:
    if path is None:
        return nullcontext(cast(io.BufferedIOBase, sys.stdin.buffer))
    try:
        if module_name := COMPRESSION_MODULES.get(Path(path).suffix.lower()):
            return _open_compressed(path, importlib.import_module(module_name).open)
        return open(path, "rb")
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        cause = getattr(error, "strerror", None) or f"a damaged compressed file ({error})"
        raise DataError(f"{path}: {cause}") from None


def _open_compressed(path: str | Path, open_stream: Callable[..., io.BufferedIOBase]) -> io.BufferedIOBase:
    """Return a decompressing stream, after one pass that rejects a damaged or oversized file."""
    size = 0
    with open_stream(path) as stream:
        while chunk := stream.read(2**20):
            size += len(chunk)
            check_unpacked_size(path, size)
    return open_stream(path)
