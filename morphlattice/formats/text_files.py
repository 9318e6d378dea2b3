"""Text files, read with their encoding and line endings so that they can be written back byte for byte."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import webencodings

from morphlattice.formats.sheets import find_codec, get_source_name, make_decoding_error
from morphlattice.fst.errors import DataError, LimitError
from morphlattice.fst.limits import MAX_UNPACKED_BYTES


@dataclass(frozen=True)
class TextFile:
    """A decoded file."""

    name: str
    lines: list[str]
    """The lines, with their line endings."""
    encoding: str
    byte_order_mark: bytes
    """The byte-order mark, if there was one."""

    def encode(self, lines: list[str]) -> bytes:
        """Return `lines` in this file's encoding, with its byte-order mark."""
        try:
            return self.byte_order_mark + "".join(lines).encode(self.encoding)
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            raise DataError(
                f"{self.name}: {self.encoding} has no {character!r}; save the file as UTF-8"
            ) from None


def read_text(path: str | Path | None, encoding: str | None = None) -> TextFile:
    """Return a decoded file. None is standard input. A byte-order mark overrides `encoding`."""
    name, data = get_source_name(path), read_document(path)
    try:
        text, codec = webencodings.decode(data, find_codec(encoding or "utf-8"), errors="strict")
    except UnicodeDecodeError as error:
        raise make_decoding_error(name, error.object[: error.start].count(b"\n"), encoding) from None
    if "\0" in text:
        raise DataError(f'{name}: a NUL character; if this is UTF-16, pass encoding="utf-16-le"')
    codec_name = codec.codec_info.name.removesuffix("-sig")
    return TextFile(
        name,
        list(io.StringIO(text, newline="")),
        codec_name,
        data[: len(data) - len(text.encode(codec_name))],
    )


def read_document(path: str | Path | None) -> bytes:
    """Return the bytes of a file or of standard input, up to `MAX_UNPACKED_BYTES`."""
    try:
        with open(sys.stdin.fileno() if path is None else path, "rb", closefd=path is not None) as stream:
            data = stream.read(MAX_UNPACKED_BYTES + 1)
    except OSError as error:
        raise DataError(f"{get_source_name(path)}: {error.strerror}") from None
    if len(data) > MAX_UNPACKED_BYTES:
        raise LimitError(f"{get_source_name(path)}: past the limit of {MAX_UNPACKED_BYTES >> 20} MiB")
    return data


@contextmanager
def locate_errors(name: object, line_number: int) -> Iterator[None]:
    """Prefix the message of a `DataError` in the block with `name:line_number`."""
    try:
        yield
    except DataError as error:
        raise type(error)(f"{name}:{line_number}: {error}") from None
