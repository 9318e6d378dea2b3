"""The container format of every kind of model file.

It holds a signature, a SHA-256 of all that follows, a line of JSON (the kind, the format version and each
part's size) and the parts, concatenated and compressed with zlib. Loading verifies the checksum first.
"""

import hashlib
import json
import zlib
from contextlib import suppress
from pathlib import Path

from morphlattice.formats.output_guard import Sources, check_output
from morphlattice.formats.writing import atomic_write
from morphlattice.fst.errors import LimitError, ModelError
from morphlattice.fst.limits import MAX_MODEL_BYTES

_SIGNATURE = b"\x89morphlattice\r\n\x1a"
_DIGEST_BYTES = hashlib.sha256().digest_size
_TOO_LARGE = f"a model past the limit of {MAX_MODEL_BYTES >> 20} MiB"


def check_container_output(
    path: str | Path, kind: str, *, sources: Sources = (), force: bool = False
) -> None:
    """Raise DataError unless a model of `kind` may be written to `path`. A model's header gives its kind."""
    check_output(path, kind, sources=sources, force=force or read_kind(path) == kind)


def write_container(
    path: str | Path,
    kind: str,
    version: int,
    parts: dict[str, bytes],
    *,
    sources: Sources = (),
    force: bool = False,
) -> None:
    """Write a model file through `atomic_write`. Equal `parts` always give equal bytes."""
    sizes = {name: len(parts[name]) for name in sorted(parts)}
    if sum(sizes.values()) > MAX_MODEL_BYTES:
        raise LimitError(f"{path}: {_TOO_LARGE}")
    header = json.dumps({"kind": kind, "version": version, "parts": sizes}).encode()
    body = header + b"\n" + zlib.compress(b"".join(parts[name] for name in sizes), 1)
    force = force or read_kind(path) == kind
    with atomic_write(path, "wb", kind=kind, sources=sources, force=force) as stream:
        stream.writelines([_SIGNATURE, hashlib.sha256(body).digest(), body])


def read_container(path: str | Path, kind: str, max_version: int | None) -> tuple[int, dict[str, bytes]]:
    """Return the format version and the parts. Raise ModelError unless `path` is a valid model of `kind`."""
    line, _, compressed = _read_verified_body(path).partition(b"\n")
    damaged = ModelError(f"{path}: the model's contents do not match its header; build it again")
    try:
        header = json.loads(line)
        stored_kind, version = header["kind"], header["version"]
        if stored_kind != kind:
            raise ModelError(f"{path}: a model of the kind {stored_kind!r}, but this needs the kind {kind!r}")
        if max_version is not None and version > max_version:
            raise ModelError(
                f"{path}: format version {version} is newer than this release reads ({max_version}); "
                "upgrade morphlattice"
            )
        sizes = dict(header["parts"])
        if not all(isinstance(size, int) and size >= 0 for size in (version, *sizes.values())):
            raise damaged
        total = sum(sizes.values())
        if total > MAX_MODEL_BYTES:
            raise ModelError(f"{path}: {_TOO_LARGE}")
        decompressor = zlib.decompressobj()
        payload = decompressor.decompress(compressed, total + 1)
    except ValueError, KeyError, TypeError, RecursionError, zlib.error:
        raise damaged from None
    if len(payload) != total or not decompressor.eof:
        raise damaged
    parts, start = {}, 0
    for name, size in sizes.items():
        parts[name] = payload[start : start + size]
        start += size
    return version, parts


def read_kind(path: str | Path) -> str | None:
    """Return the kind in the header of `path`, or None if it is not a model file."""
    with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
        if Path(path).is_file():
            with open(path, "rb") as stream:
                if stream.read(len(_SIGNATURE) + _DIGEST_BYTES).startswith(_SIGNATURE):
                    return str(json.loads(stream.readline(2**20))["kind"])
    return None


def _read_verified_body(path: str | Path) -> bytes:
    try:
        with open(path, "rb") as stream:
            if stream.read(len(_SIGNATURE)) != _SIGNATURE:
                raise ModelError(
                    f"{path}: not a morphlattice model, or one damaged at its start; `build` one first"
                )
            if Path(path).stat().st_size > MAX_MODEL_BYTES:
                raise ModelError(f"{path}: {_TOO_LARGE}")
            digest, body = stream.read(_DIGEST_BYTES), stream.read()
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from None
    if hashlib.sha256(body).digest() != digest:
        raise ModelError(
            f"{path}: the model is damaged or cut short (wrong checksum); copy or build it again"
        )
    return body
