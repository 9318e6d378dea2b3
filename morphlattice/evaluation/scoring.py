"""Scoring predictions as the SIGMORPHON shared tasks do.

The 2021 rules key each row on its lemma and tag and compare raw strings: the last duplicate wins, and a
missing answer is wrong. The 2022 rules pair the files line by line and compare forms in NFC.
"""

import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Literal, NamedTuple

from rapidfuzz.distance import Levenshtein

from morphlattice.formats import shared_task
from morphlattice.formats.python_rows import RowSource, coerce_triples
from morphlattice.formats.triples import (
    Query,
    normalize_word,
    parse_reference_forms,
    read_dataset,
    stream_queries,
)
from morphlattice.fst.alphabet.tags import make_tag_key
from morphlattice.fst.alphabet.triples import Triple
from morphlattice.fst.errors import DataError, SkippedDataWarning

Rules = Literal["2021", "2022"]

_RECALL_AT = (1, 5, 20)


@dataclass(frozen=True)
class Scores:
    """Accuracy and recall are percentages. `parts` splits the items by seen lemma and seen tag."""

    items: int
    accuracy: float
    levenshtein: float
    recall: dict[int, float] = field(default_factory=dict)
    parts: dict[str, Scores] = field(default_factory=dict)


class Answer(NamedTuple):
    """A row of a gold or prediction file, with its forms, the best first."""

    row: Query
    forms: list[str]


def evaluate(
    ref: str | Path | RowSource,
    hyp: str | Path | RowSource,
    *,
    train: str | Path | RowSource | None = None,
    rules: Rules = "2021",
    recall_at: Sequence[int] = (),
    columns: str | None = None,
    encoding: str | None = None,
) -> Scores:
    """Score the predictions in `hyp` against `ref`. `columns` and `encoding` describe `ref` and `train`.

    Each is a path or rows. `hyp` holds n-best lists if it has a score column, or if `recall_at` is given.
    """
    if rules not in ("2021", "2022"):
        raise DataError(f"rules={rules!r}: expected '2021' or '2022'")
    gold, rows = _load_rows(ref, "ref", columns, encoding), _load_rows(hyp, "hyp")
    if isinstance(ref, str | Path) and {".csv", ".xlsx", ".xlsm"} & set(Path(str(ref).lower()).suffixes):
        # The official scripts read no spreadsheets, so their raw comparison does not apply to one.
        gold, rows = list(map(_normalize_row, gold)), list(map(_normalize_row, rows))
    if not recall_at and _has_scores(rows):
        recall_at = _RECALL_AT
    guesses = _group_nbest_lists(rows) if recall_at else [Answer(row, [row.raw_row.form]) for row in rows]
    train_rows = None if train is None else read_dataset(train, columns=columns, encoding=encoding).rows
    return score_answers(gold, guesses, rules=rules, recall_at=recall_at, train=train_rows)


def _normalize_row(row: Query) -> Query:
    """Return `row` with its raw text replaced by the keys under which `build` compares words and tags."""
    keys = Triple(normalize_word(row.lemma), normalize_word(row.form), make_tag_key(row.tag))
    return row._replace(form=keys.form, raw_row=keys)


def _load_rows(
    source: str | Path | RowSource, name: str, columns: str | None = None, encoding: str | None = None
) -> list[Query]:
    """Return the rows of a file, or rows from Python with `name` and their index as the location."""
    if isinstance(source, str | Path):
        return read_query_rows(source, columns=columns, encoding=encoding)
    if not (triples := coerce_triples(source, allow_empty_form=True)):
        raise DataError(f"{name}: has no rows")
    return [Query(*row, row, f"{name}:{index}") for index, row in enumerate(triples, 1)]


def read_query_rows(
    path: str | Path, *, columns: str | None = None, encoding: str | None = None
) -> list[Query]:
    rows = [row for batch in stream_queries(path, columns=columns, encoding=encoding) for row in batch]
    if not rows:
        raise DataError(f"{path}: has no rows")
    return rows


def score_answers(
    gold: Sequence[Query],
    guesses: Sequence[Answer],
    *,
    rules: Rules = "2021",
    recall_at: Sequence[int] = (),
    train: Iterable[Triple] | None = None,
    literal: bool = False,
) -> Scores:
    """Return the scores of `guesses` against `gold`, as `evaluate` does for rows that are already parsed."""
    if not any(row.form for row in gold):
        raise DataError(f"{gold[0].location}: the file holds no answers")
    references = parse_references(gold, literal=literal)
    items = _pair_by_key(references, guesses) if rules == "2021" else _pair_by_line(references, guesses)
    _warn_about_items([item for item in items if not item.gold], "have no form, and are left out")
    if not (items := [item for item in items if item.gold]):
        raise DataError(f"{gold[0].location}: the file holds no answers")
    if train is None:
        return _compute_scores(items, recall_at)
    rows = list(train)
    lemmas, tags = (
        set(map(normalize_word, {row.lemma for row in rows})),
        {make_tag_key(row.tag) for row in rows},
    )
    parts = defaultdict(list)
    for item in items:
        lemma = "seen" if normalize_word(item.row.lemma) in lemmas else "unseen"
        tag = "seen" if make_tag_key(item.row.tag) in tags else "unseen"
        parts[f"{lemma} lemma, {tag} tag"].append(item)
    return replace(
        _compute_scores(items, recall_at),
        parts={name: _compute_scores(parts[name], recall_at) for name in sorted(parts)},
    )


def parse_references(rows: Sequence[Query], *, literal: bool = False) -> list[Answer]:
    """Return each reference cell with its correct forms: its raw text and its variants. A gap has none.

    `literal` accepts only the raw text, as the shared tasks' scorers do.
    A paradigm table yields one row per variant, and those rows are merged.
    """
    references: list[Answer] = []
    for row in rows:
        forms = parse_reference_forms(row)
        if forms:
            forms = [row.raw_row.form, *(form for form in forms if form != row.form and not literal)]
        if (
            references
            and references[-1].row.location == row.location
            and _get_cell_key(references[-1].row) == _get_cell_key(row)
        ):
            references[-1].forms.extend(forms)
        else:
            references.append(Answer(row, forms))
    return references


class _Item(NamedTuple):
    row: Query
    gold: list[str]
    guesses: list[str]


def _get_cell_key(row: Query) -> tuple[str, str]:
    """Return the lemma and tag as the official script reads them: it strips the line, not the cells."""
    return row.raw_row.lemma.lstrip(), row.raw_row.tag.rstrip()


def _pair_by_key(references: Sequence[Answer], guesses: Sequence[Answer]) -> list[_Item]:
    forms_by_key = {_get_cell_key(guess.row): guess.forms for guess in guesses}
    references_by_key = {_get_cell_key(reference.row): reference for reference in references}
    items = [_Item(row, forms, forms_by_key.get(key, [])) for key, (row, forms) in references_by_key.items()]
    unanswered = [item for item in items if item.gold and not item.guesses]
    _warn_about_items(unanswered, "have no prediction with their lemma and tag as typed")
    incorrect = (item for item in items if item.guesses and item.guesses[0] not in item.gold)
    equivalent = [
        item for item in incorrect if _normalize_form(item.guesses[0]) in map(_normalize_form, item.gold)
    ]
    _warn_about_items(equivalent, "are wrong only in padding or Unicode form, which the 2022 rules ignore")
    return items


def _pair_by_line(references: Sequence[Answer], guesses: Sequence[Answer]) -> list[_Item]:
    if len(references) != len(guesses):
        raise DataError(
            f"{guesses[0].row.location}: {len(guesses)} answers for the {len(references)} rows from "
            f"{references[0].row.location}; the 2022 rules pair them by line"
        )
    items = [
        _Item(row, list(map(_normalize_form, forms)), list(map(_normalize_form, guess.forms)))
        for (row, forms), guess in zip(references, guesses)
    ]
    misaligned = [
        item
        for item, guess in zip(items, guesses)
        if normalize_word(item.row.lemma) != normalize_word(guess.row.lemma)
    ]
    _warn_about_items(misaligned, "line up with a prediction for another lemma")
    return items


def _normalize_form(form: str) -> str:
    return unicodedata.normalize("NFC", form.strip())


def _warn_about_items(items: list[_Item], description: str) -> None:
    if items:
        message = f"{items[0].row.location}: {len(items)} of the rows from here on {description}"
        warnings.warn(message, SkippedDataWarning, stacklevel=2)


def _compute_scores(items: list[_Item], recall_at: Sequence[int]) -> Scores:
    def compute_recall(k: int) -> float:
        return sum(not set(item.gold).isdisjoint(item.guesses[:k]) for item in items) / len(items) * 100

    distance = fmean(
        min(Levenshtein.distance(form, (item.guesses or [""])[0]) for form in item.gold) for item in items
    )
    return Scores(len(items), compute_recall(1), distance, {k: compute_recall(k) for k in recall_at})


def _has_scores(rows: list[Query]) -> bool:
    """Return whether the fourth column holds probabilities or their logarithms."""
    try:
        return max(float(row.cells[3]) for row in rows if row.form) <= 1
    except IndexError, ValueError:
        return False


def _group_nbest_lists(rows: list[Query]) -> list[Answer]:
    """Group adjacent rows of one cell into n-best lists. A repeat of the best form starts a new list."""
    lists: list[Answer] = []
    for row in rows:
        if (
            lists
            and _get_cell_key(lists[-1].row) == _get_cell_key(row)
            and row.raw_row.form != lists[-1].forms[0]
        ):
            lists[-1].forms.append(row.raw_row.form)
        else:
            lists.append(Answer(row, [row.raw_row.form]))
    return lists


def evaluate_folders(
    ref: str | Path,
    hyp: str | Path,
    *,
    train: str | Path | None = None,
    rules: Rules = "2021",
    recall_at: Sequence[int] = (),
    columns: str | None = None,
    encoding: str | None = None,
) -> dict[str, Scores]:
    """Return each language's scores, for predictions in the directory `hyp` and answers in `ref`."""
    results = {}
    for name, predictions in _find_prediction_files(Path(hyp), bool(recall_at)).items():
        rows = None if train is None else shared_task.find_file(Path(train), name, shared_task.TRAIN)
        if train is not None and rows is None:
            raise DataError(f"{train}: holds no training file for {name}")
        answers = _find_answer_file(Path(ref), name, predictions, columns, encoding)
        results[name] = evaluate(
            answers,
            predictions,
            train=rows,
            rules=rules,
            recall_at=recall_at,
            columns=columns,
            encoding=encoding,
        )
    names = shared_task.list_languages(Path(ref), (".gold", ".test", *shared_task.DEV))
    if missing_names := [
        name for name in names if not any(scored_name.startswith(name) for scored_name in results)
    ]:
        message = f"{hyp}: no predictions for {', '.join(missing_names)}, so the averages leave them out"
        warnings.warn(message, SkippedDataWarning, stacklevel=2)
    return results


def _find_prediction_files(directory: Path, prefer_nbest: bool) -> dict[str, Path]:
    files = sorted(path for path in directory.iterdir() if path.is_file() and not path.name.startswith("."))
    paths_by_language: dict[str, Path] = {}
    suffixes = ("-nbest", "-out", ".out") if prefer_nbest else ("-out", ".out", "-nbest")
    kinds = ([path for path in files if path.name.endswith(suffix)] for suffix in suffixes)
    for path in next(filter(None, kinds), files):
        name = path.name.removesuffix("-out").removesuffix("-nbest").partition(".")[0]
        if paths_by_language.setdefault(name, path) != path:
            raise DataError(f"{directory}: both {paths_by_language[name].name} and {path.name} match {name}")
    if not paths_by_language:
        raise DataError(f"{directory}: holds no prediction files")
    return paths_by_language


def _find_answer_file(
    directory: Path, name: str, predictions: Path, columns: str | None, encoding: str | None
) -> Path:
    """Return the language's answer file; of several, the one that covers most of `predictions`."""
    suffixes = (*shared_task.ANSWERS, *shared_task.DEV, ".tsv", ".csv", ".xlsx", "")
    candidates = (shared_task.find_file(directory, name, (suffix,)) for suffix in suffixes)
    paths = [path for path in dict.fromkeys(candidates) if path and not path.samefile(predictions)]
    if not paths:
        raise DataError(f"{directory}: holds no answers for {name}, such as {name}.gold or {name}.dev")
    if len(paths) == 1:
        return paths[0]
    predicted_cells = set(map(_get_cell_key, read_query_rows(predictions)))

    def measure_coverage(path: Path) -> tuple[int, bool]:
        rows = [row for batch in stream_queries(path, columns=columns, encoding=encoding) for row in batch]
        return round(
            10 * len(predicted_cells.intersection(map(_get_cell_key, rows))) / len(predicted_cells)
        ), any(row.form for row in rows)

    return max(paths, key=measure_coverage)


def average_scores(results: dict[str, Scores], *, pooled: bool = False) -> dict[str, Scores]:
    """Return means over languages: overall, by training size, and by the 2021 task's groups and families.

    `pooled` adds the 2022 task's totals, overall and by size, in which each item has the same weight.
    """
    scores_by_group = defaultdict(list)
    if results.keys() <= shared_task.FAMILY_2021.keys():
        for kind, table in ("group", shared_task.GROUP_2021), ("family", shared_task.FAMILY_2021):
            for name in sorted(results, key=table.__getitem__):
                scores_by_group[f"{kind}: {table[name]}"].append(results[name])
    sizes = {name: size for name in results if (size := shared_task.get_training_size(name))}
    if len(set(sizes.values())) > 1:
        for name, size in sizes.items():
            scores_by_group[f"size: {size}"].append(results[name])
    scores_by_group["mean"] = list(results.values())
    averages = {name: _average_languages(scores, pooled=False) for name, scores in scores_by_group.items()}
    if pooled:
        for name, scores in scores_by_group.items():
            if name == "mean" or name.startswith("size"):
                averages["total" if name == "mean" else f"total, {name}"] = _average_languages(
                    scores, pooled=True
                )
    return averages


def _average_languages(scores: list[Scores], *, pooled: bool) -> Scores:
    weights = [entry.items if pooled else 1 for entry in scores]
    depths = [k for k in scores[0].recall if all(k in entry.recall for entry in scores)]
    parts = sorted({part for entry in scores for part in entry.parts})
    return Scores(
        sum(entry.items for entry in scores),
        fmean([entry.accuracy for entry in scores], weights),
        fmean([entry.levenshtein for entry in scores], weights),
        {k: fmean([entry.recall[k] for entry in scores], weights) for k in depths},
        {
            part: _average_languages(
                [entry.parts[part] for entry in scores if part in entry.parts], pooled=pooled
            )
            for part in parts
        },
    )
