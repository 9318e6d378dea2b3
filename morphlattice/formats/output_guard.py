"""Deciding whether an output may replace an existing file, and which permissions it gets.

A TSV of predictions looks like a user's data, so content cannot tell the two apart. Each write therefore
records the output's kind and SHA-256 in the cache, under its path. A file is an earlier output only while it
matches that record: an output that the user has edited is the user's data.
"""

import hashlib
import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from morphlattice.fst.errors import DataError, OutputExistsError

type Sources = Iterable[str | Path | None]
"""The input files of an output. Entries that are None or not regular files are ignored."""


def get_cache_directory(name: str) -> Path:
    """Return the subdirectory `name` of $MORPHLATTICE_CACHE or of the platform's cache. It is not created."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("MORPHLATTICE_CACHE") or user_cache_path("morphlattice")) / name


def check_output(path: str | Path, kind: str, *, sources: Sources = (), force: bool = False) -> None:
    """Raise DataError unless an output of `kind` may be written to `path`.

    A file may be replaced if it is empty or an unmodified output of `kind`, or if `force` is true.
    A read-only file, or one of `sources`, is never replaced.
    """
    if not os.path.isfile(path):
        return
    for source in _filter_regular_files(sources):
        if os.path.samefile(path, source):
            raise DataError(f"{path}: this is the input {source}; choose another output")
    if not (os.stat(path).st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise DataError(f"{path}: the file is read-only; choose another output")
    if force or not os.path.getsize(path):
        return
    recorded_kind = read_output_kind(path)
    if recorded_kind is None:
        raise OutputExistsError(f"{path}: the file exists and is not an unmodified earlier output ({kind})")
    if recorded_kind != kind:
        raise OutputExistsError(f"{path}: the file is another kind of output ({recorded_kind}, not {kind})")


def record_output(path: str | Path, kind: str) -> None:
    """Record that the current content of `path` is an output of `kind`."""
    with suppress(OSError):  # Without a record, the file is protected like any other.
        record_path = _get_record_path(path)
        record_path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        record_path.write_text(f"{_hash_file(path)} {kind}", encoding="utf-8")


def read_output_kind(path: str | Path) -> str | None:
    """Return the recorded kind of `path`, or None if it has no record or was modified after it."""
    try:
        digest, _, kind = _get_record_path(path).read_text(encoding="utf-8").partition(" ")
        return kind if digest == _hash_file(path) else None
    except OSError:
        return None


def restrict_mode(mode: int, group_id: int, sources: Sources) -> int:
    """Return `mode` without the group's or others' permissions where they cannot read every source.

    `group_id` is the group of the output file.
    """
    for status in map(os.stat, _filter_regular_files(sources)):
        if not status.st_mode & stat.S_IROTH:
            mode &= ~stat.S_IRWXO
        if not status.st_mode & (stat.S_IRGRP if status.st_gid == group_id else stat.S_IROTH):
            mode &= ~stat.S_IRWXG
    return mode


def _filter_regular_files(sources: Sources) -> list[str | Path]:
    return [source for source in sources if source is not None and os.path.isfile(source)]


def _get_record_path(path: str | Path) -> Path:
    return get_cache_directory("outputs") / hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()


def _hash_file(path: str | Path) -> str:
    with open(path, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
