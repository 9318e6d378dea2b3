"""Learning a regenderer from parallel sentences and word pairs."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any

from morphlattice.formats.sheets import read_lines, read_rows
from morphlattice.formats.text_files import locate_errors
from morphlattice.fst.errors import DataError
from morphlattice.fst.progress import Progress
from morphlattice.gender.markup import parse_tags
from morphlattice.gender.parallel_counts import ParallelCounts, Tagged
from morphlattice.gender.regenderer import Regenderer
from morphlattice.gender.word_candidates import make_grammar_rows
from morphlattice.models.building import build

Sentences = str | Path | Iterable[str]
"""A file with a sentence a line, or the sentences."""


def build_regenderer(
    masculine: Sentences,
    feminine: Sentences,
    *,
    pairs: str | Path | Iterable[Any] = (),
    encoding: str | None = None,
    progress: Progress | None = None,
) -> Regenderer:
    """Return a regenderer trained on parallel sentences and on (masculine, feminine) word `pairs`."""
    (masculine_name, masculine_sentences), (feminine_name, feminine_sentences) = (
        _read_sentences(masculine, "masculine", encoding),
        _read_sentences(feminine, "feminine", encoding),
    )
    if len(masculine_sentences) != len(feminine_sentences):
        raise DataError(
            f"{masculine_name} has {len(masculine_sentences)} sentences but "
            f"{feminine_name} has {len(feminine_sentences)}; they must be parallel"
        )
    tags = [span.gender for _, spans in masculine_sentences for span in spans]
    if tags.count("F") > tags.count("M"):
        raise DataError(
            f"{masculine_name}: most of its tags are <F>; are the masculine and feminine files swapped?"
        )
    parallel_counts = ParallelCounts()
    similarities = [
        parallel_counts.add_sentences(*pair) for pair in zip(masculine_sentences, feminine_sentences)
    ]
    long_similarities = [
        similarity for similarity, (text, _) in zip(similarities, masculine_sentences) if text.count(" ") > 6
    ]
    for start in range(len(long_similarities) - 9):
        if fmean(long_similarities[start : start + 10]) < 0.3:
            raise DataError(
                f"{masculine_name} and {feminine_name} are not parallel: "
                "ten sentences in a row have little in common"
            )
    for pair in _read_pairs(pairs, encoding) if isinstance(pairs, str | Path) else _coerce_pairs(pairs):
        parallel_counts.add_words(*pair)
    parallel_counts.sort_tables()
    if not (rows := make_grammar_rows(parallel_counts)):
        raise DataError(
            f"{masculine_name} and {feminine_name} differ in no word, so there is nothing to learn"
        )
    regenderer = Regenderer(parallel_counts, build(rows, progress=progress))
    sources = (masculine, feminine, pairs)
    regenderer.source_paths = tuple(Path(path).absolute() for path in sources if isinstance(path, str | Path))
    return regenderer


def _read_sentences(source: Sentences, name: str, encoding: str | None) -> tuple[str, list[Tagged]]:
    """Return the name of `source` for error messages, and its non-blank sentences with their tags parsed."""
    if isinstance(source, str | Path):
        name, source = str(source), chain.from_iterable(read_lines(source, encoding))
    elif not isinstance(source, Iterable) or hasattr(source, "columns"):
        raise DataError(f"{name} must be a path or an iterable of sentences, not {type(source).__name__}")
    sentences = []
    for number, line in enumerate(source, 1):
        with locate_errors(name, number):
            sentences += [parse_tags(line)] if not isinstance(line, str) or line.strip() else []
    return name, sentences


def _coerce_pairs(pairs: Any) -> Iterator[tuple[str, str]]:
    """Yield the word pairs of tuples, a mapping, dictionaries or a data frame."""
    if hasattr(pairs, "columns"):
        names = list(pairs.columns)
        pairs = [dict(zip(names, row)) for row in zip(*(pairs[name] for name in names))]
    elif not isinstance(pairs, Iterable):
        raise DataError(f"pairs must be a path or an iterable of word pairs, not {type(pairs).__name__}")
    for number, pair in enumerate(pairs.items() if isinstance(pairs, Mapping) else pairs, 1):
        match {str(key).lower(): word for key, word in pair.items()} if isinstance(pair, Mapping) else pair:
            case {"masculine": str(masculine), "feminine": str(feminine)} | [str(masculine), str(feminine)]:
                yield masculine, feminine
            case _:
                raise DataError(f"pairs:{number}: expected a masculine and a feminine word, not {pair!r:.80}")


def _read_pairs(path: str | Path, encoding: str | None) -> Iterator[tuple[str, str]]:
    """Yield the words of the first two columns, or of those headed `masculine` and `feminine`."""
    batches = read_rows(path, encoding)
    rows = [
        (n, [c.strip() for c in cells]) for batch in batches for n, cells in batch if "".join(cells).strip()
    ]
    columns, header_names = [0, 1], ("masculine", "feminine")
    for index, (_, cells) in enumerate(rows[:20]):
        if set(header_names) <= set(names := [cell.lower() for cell in cells]):
            columns, rows = [names.index(header_name) for header_name in header_names], rows[index + 1 :]
            break
    if not rows:
        raise DataError(f"{path}: no pairs of words")
    for number, cells in rows:
        if len(cells) <= max(columns) or not all(cells[i] for i in columns):
            raise DataError(f"{path}:{number}: expected a masculine and a feminine word, in two columns")
        yield cells[columns[0]], cells[columns[1]]
