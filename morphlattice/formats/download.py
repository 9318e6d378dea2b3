"""Downloading a shared task's data or a UniMorph language from its public repository."""

import bz2
import codecs
import filecmp
import gzip
import http.client
import lzma
import os
import re
import shutil
import tempfile
import urllib.error
import urllib.request
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from morphlattice.formats.output_guard import get_cache_directory
from morphlattice.formats.writing import atomic_write
from morphlattice.fst.errors import DataError, LimitError
from morphlattice.fst.limits import MAX_DOWNLOAD_BYTES
from morphlattice.fst.progress import Progress

_GITHUB_URL = "https://github.com"
_TIMEOUT_SECONDS = 60
_CREDIT_PATTERN = r"(?P<credit>(?:README|LICEN[CS]E)[\w.-]*)"
# Each year's repository, and the pattern of its data files. A match's last group is the name in the cache.
_SHARED_TASKS = {
    "2021": ("2021Task0", r"part1/\w+_languages/([\w.]+)|part1/(ground-truth/[\w.]+)|(part2/[\w.]+)"),
    "2022": ("2022InflectionST", r"part1/\w+_languages/([\w.]+)"),
    "2023": ("2023InflectionST", r"part1/data/([\w.]+)"),
}
_LANGUAGE_CODE = re.compile("[a-z]{3,4}")
_COMMITS = {
    "sigmorphon/2021Task0": "a8b31713b838bdb32a9bd84a866ee7d330a0badb",
    "sigmorphon/2022InflectionST": "e96ceb622317930741913ecf3c31604a00aa44a6",
    "sigmorphon/2023InflectionST": "e7f1b325b76b41e9ead998e449b17ec1cf536a9c",
}
# UniMorph files that hold something other than inflection triples, or repeat the rows with more columns.
_AUXILIARY_FILE = re.compile(
    r"[._-](derivations?|segmentations?|args|gloss(es)?|noun_class|md|py|sh|pdf|json|ya?ml|bib|log)([._-]|$)"
)


def fetch(
    name: str,
    *,
    cache: str | Path | None = None,
    base_url: str | None = None,
    progress: Progress | None = None,
) -> Path:
    """Return the directory of a shared task (`sigmorphon2021`) or the file of a language (`unimorph-deu`).

    The data is downloaded once. A language that is published in several files is concatenated into one.
    """
    year = name.removeprefix("sigmorphon")
    if year in _SHARED_TASKS:
        repository, pattern = _SHARED_TASKS[year]
        directory = Path(cache or get_cache_directory("data")) / f"sigmorphon{year}"
        _download_repository(f"sigmorphon/{repository}", pattern, directory, base_url, progress)
        return directory
    language = re.sub("^unimorph[-:]", "", name)
    if not _LANGUAGE_CODE.fullmatch(language):
        names = ", ".join(f"sigmorphon{year}" for year in _SHARED_TASKS)
        raise DataError(f"{name}: unknown data set; there are {names}, and unimorph-CODE, as in unimorph-deu")
    paths = fetch_unimorph(language, cache=cache, base_url=base_url, progress=progress)
    return paths[0] if len(paths) == 1 else _concatenate_files(paths, paths[0].parent / "all" / language)


def fetch_unimorph(
    language: str,
    *,
    cache: str | Path | None = None,
    base_url: str | None = None,
    progress: Progress | None = None,
) -> list[Path]:
    """Return every inflection file of the UniMorph `language`, decompressed, with parts in numeric order."""
    if not _LANGUAGE_CODE.fullmatch(language):
        raise DataError(f"unimorph:{language}: not a language code; expected ISO 639-3, as in unimorph:deu")
    directory = Path(cache or get_cache_directory("data")) / f"unimorph-{language}"
    pattern = rf"(?!.*{_AUXILIARY_FILE.pattern.replace('(', '(?:')})({language}[\w.-]*)"
    _download_repository(f"unimorph/{language}", pattern, directory, base_url, progress)
    _decompress_files(directory, str(directory))  # An earlier release cached the files as published.
    paths = [path for path in directory.iterdir() if re.fullmatch(pattern, path.name) and path.is_file()]
    if not paths:
        raise DataError(f"{directory}: has no data file; delete the directory to download it again")
    return sorted(paths, key=lambda path: _pad_numbers(path.name))


def _download_repository(
    repository: str, pattern: str, directory: Path, base_url: str | None, progress: Progress | None
) -> None:
    """Extract the files that match `pattern` into `directory`, which appears complete or not at all."""
    if directory.is_dir():
        return
    mirror_url = base_url or os.environ.get("MORPHLATTICE_BASE_URL")
    revision = "HEAD" if mirror_url else _COMMITS.get(repository, "HEAD")  # A mirror holds one snapshot.
    url = f"{(mirror_url or _GITHUB_URL).rstrip('/')}/{repository}/archive/{revision}.zip"
    directory.parent.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryFile(dir=directory.parent) as archive,
        tempfile.TemporaryDirectory(prefix=".part", dir=directory.parent) as temporary_directory,
    ):
        staging_directory = Path(temporary_directory, directory.name)
        _download_file(url, archive, progress)
        _extract_archive(archive, pattern, staging_directory, url)
        _decompress_files(staging_directory, url)
        if not directory.is_dir():  # Another process may have finished first.
            os.rename(staging_directory, directory)


def _download_file(url: str, stream: IO[bytes], progress: Progress | None) -> None:
    try:
        with urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            expected_size = int(response.headers.get("Content-Length", 0))
            while chunk := response.read(2**18):
                stream.write(chunk)
                _check_size(max(expected_size, stream.tell()), url)
                if progress:
                    progress("Downloading", stream.tell(), expected_size)
            if stream.tell() < expected_size:
                raise http.client.IncompleteRead(b"")
    except urllib.error.HTTPError as error:
        advice = "; check the name or language code" if error.code == 404 else ""
        raise DataError(f"{url}: the server answered {error.code} {error.reason}{advice}") from None
    except http.client.IncompleteRead, ConnectionError, TimeoutError:
        raise DataError(f"{url}: the download was interrupted and nothing was kept; try again") from None
    except (urllib.error.URLError, http.client.HTTPException, ValueError) as error:
        raise DataError(f"{url}: cannot be reached ({getattr(error, 'reason', error)})") from None


def _extract_archive(archive: IO[bytes], pattern: str, directory: Path, url: str) -> None:
    member_pattern = re.compile(f"[^/]+/(?:{pattern}|{_CREDIT_PATTERN})")
    try:
        with zipfile.ZipFile(archive) as members:
            matches = [
                (member, match)
                for member in members.infolist()
                if (match := member_pattern.fullmatch(member.filename))
            ]
            if all(match["credit"] for _, match in matches):
                raise DataError(f"{url}: the archive holds none of the expected data files")
            _check_size(sum(member.file_size for member, _ in matches), url)
            for member, match in matches:
                target = directory / match[match.lastindex or 0]
                target.parent.mkdir(parents=True, exist_ok=True)
                with members.open(member) as source, open(target, "wb") as stream:
                    shutil.copyfileobj(source, stream)
    except zipfile.BadZipFile, zlib.error, EOFError:
        raise DataError(f"{url}: the download is corrupt or truncated and nothing was kept") from None


def _decompress_files(directory: Path, origin: str) -> None:
    """Replace each compressed file in `directory` by its content. Errors name `origin`."""

    openers: dict[str, Callable[[Path], Any]] = {".xz": lzma.open, ".gz": gzip.open, ".bz2": bz2.open}
    size = 0

    def copy_stream(source: IO[bytes], target: IO[bytes]) -> None:
        nonlocal size
        while chunk := source.read(2**20):
            size += target.write(chunk)
            _check_size(size, origin)

    for path in sorted(directory.iterdir()):
        if path.suffix not in (*openers, ".zip"):
            continue
        # A repository may hold both `deu` and `deu.xz`, with the same rows or with different ones.
        target_path = path.with_name(f"{path.name}.tsv")
        try:
            with atomic_write(target_path, "wb", kind=None) as target:
                if path.suffix == ".zip":
                    with zipfile.ZipFile(path) as members:
                        for name in sorted(filter(_is_data_member, members.namelist()), key=_pad_numbers):
                            with members.open(name) as source:
                                copy_stream(source, target)
                            target.write(b"\n")  # A member may lack its final line break.
                else:
                    with openers[path.suffix](path) as source:
                        copy_stream(source, target)
        except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError) as error:
            raise DataError(f"{origin}: cannot decompress {path.name} ({error})") from None
        path.unlink()
        plain_path = path.with_suffix("")
        if plain_path.is_file() and filecmp.cmp(plain_path, target_path, shallow=False):
            target_path.unlink()


def _is_data_member(name: str) -> bool:
    file_name = name.rpartition("/")[2]
    return not (re.match(rf"\.|$|{_CREDIT_PATTERN}", file_name) or _AUXILIARY_FILE.search(file_name))


def _pad_numbers(name: str) -> str:
    """Return a sort key that puts `deu.2` before `deu.10`."""
    return re.sub(r"\d+", lambda number: number[0].zfill(9), name)


def _concatenate_files(paths: list[Path], target: Path) -> Path:
    if not target.exists():
        target.parent.mkdir(exist_ok=True)
        with atomic_write(target, "wb", kind=None) as stream:
            for path in paths:
                content = path.read_bytes().removeprefix(codecs.BOM_UTF8)
                stream.write(content if content.endswith(b"\n") else content + b"\n")
    return target


def _check_size(size: int, url: str) -> None:
    if size > MAX_DOWNLOAD_BYTES:
        raise LimitError(f"{url}: past the limit of {MAX_DOWNLOAD_BYTES >> 20} MiB")
