"""The SIGMORPHON shared tasks' file names, and how the 2021 task groups its languages."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from morphlattice.fst.errors import DataError

Split = Literal["dev", "test"]

TRAIN = (".train", ".trn", "-train")
DEV = (".dev", "-dev")
TEST = (".test", ".tst", ".covered.tst", ".covered.test", "-covered-test", "-test-covered", "-test")
ANSWERS = (".gold", "-uncovered-test", "-test", *TEST)

_COMPRESSION_SUFFIXES = ("", ".gz", ".xz", ".bz2")
_COVERED_MARKER = re.compile(r"[.-](un)?covered(?=$|[.-])")
# The 2017 to 2019 tasks put the size last: `english-train-low` is the training file of `english-low`.
_SIZED_TRAINING_FILE = re.compile(r"-train(-(?:low|medium|high))$")
_SIZE = re.compile(r"[_-](small|large|low|medium|high|\d+)$")
_FAMILIES_2021 = {
    "Afro-Asiatic": "afb amh ara arz heb syc",
    "Arawakan": "ame cni",
    "Arnhem": "gup",
    "Austronesian": "ind kod",
    "Aymaran": "aym",
    "Chukotko-Kamchatkan": "ckt itl",
    "Indo-European": "bra bul ces ckb deu kmr mag nld pol por rus spa",
    "Iroquoian": "see",
    "Trans-New Guinea": "ail",
    "Tungusic": "evn sjo",
    "Turkic": "sah tur tyv",
    "Uralic": "krl lud olo vep vro",
}
FAMILY_2021 = {code: family for family, codes in _FAMILIES_2021.items() for code in codes.split()}
# The task's third group, surprise languages of unseen families, stayed empty.
GROUP_2021 = dict.fromkeys(FAMILY_2021, "development") | dict.fromkeys(
    ["sjo", "tur", "vro"], "related surprise"
)


@dataclass(frozen=True)
class Language:
    """The files of one language. `dev` may be used in training, so it is never the `queries` file."""

    name: str
    train: Path
    dev: Path | None
    queries: Path | None
    gold: Path | None


def find_file(directory: Path, name: str, suffixes: tuple[str, ...]) -> Path | None:
    """Return the language's file with the first matching suffix. `tur_large` falls back to `tur`."""
    language = _SIZE.sub("", name)
    file_names = [
        *(name + suffix for suffix in suffixes),
        *(language + suffix + name.removeprefix(language) for suffix in suffixes if suffix == "-train"),
        *(language + suffix for suffix in suffixes),
    ]
    paths = (directory / (file_name + suffix) for file_name in file_names for suffix in _COMPRESSION_SUFFIXES)
    return next(filter(Path.is_file, paths), None)


def get_training_size(name: str) -> str | None:
    """Return the training size in a name such as `tur_large`, or None."""
    return match[1] if (match := _SIZE.search(name)) else None


def list_languages(directory: Path, suffixes: tuple[str, ...]) -> list[str]:
    """Return the sorted names of the languages that have a file with one of `suffixes`."""
    names = set()
    for path in directory.glob("[!.]*"):
        file_name = path.stem if path.suffix in _COMPRESSION_SUFFIXES else path.name
        file_name = _SIZED_TRAINING_FILE.sub(r"\1-train", _COVERED_MARKER.sub("", file_name))
        names |= {file_name.removesuffix(suffix) for suffix in suffixes if file_name.endswith(suffix)}
    return sorted(names)


def find_language(train: Path, name: str, split: Split, gold: Path | None = None) -> Language:
    """Return the files that belong to `train`: those in its directory, and its answers in `gold`."""
    dev = find_file(train.parent, name, DEV)
    if split == "dev":
        return Language(name, train, None, dev, dev)
    test = find_file(train.parent, name, TEST)
    return Language(name, train, dev, test, find_file(gold or train.parent, name, ANSWERS))


def find_languages(directory: Path, split: Split, gold: Path | None = None) -> list[Language]:
    """Return every language with a training file in `directory`, sorted by name."""
    if gold is not None and split == "dev":
        raise DataError(f"{gold}: a gold directory holds test answers, but the split is dev")
    for path in filter(None, (gold, directory)):
        if not path.is_dir():
            raise DataError(f"{path}: not a directory; expected a directory of shared-task files")
    # In a 2019 directory named SOURCE--TARGET, the source language has no dev or test file.
    source_language, separator, _ = directory.resolve().name.partition("--")
    languages = [
        find_language(train, name, split, gold)
        for name in list_languages(directory, TRAIN)
        if (train := find_file(directory, name, TRAIN))
    ]
    languages = [
        language
        for language in languages
        if language.queries or not (separator and language.name == f"{source_language}-high")
    ]
    if not languages:
        patterns = ("*/" * depth + f"*{suffix}*" for suffix in TRAIN for depth in (1, 2))
        subdirectories = sorted(
            {str(path.parent) for pattern in patterns for path in directory.glob(pattern)}
        )
        hint = f"; try {' or '.join(subdirectories[:4])}" if subdirectories else ""
        raise DataError(f"{directory}: holds no LANG.train, LANG.trn or LANG-train-SIZE file{hint}")
    return languages
