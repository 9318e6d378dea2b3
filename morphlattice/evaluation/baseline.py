"""Training and predicting every language of a shared-task directory."""

import hashlib
import json
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any

import morphlattice
from morphlattice.evaluation.scoring import Answer, read_query_rows, score_answers
from morphlattice.evaluation.workers import describe_failure, run_tasks
from morphlattice.formats.output_guard import get_cache_directory
from morphlattice.formats.shared_task import Language, Split, find_languages, get_training_size
from morphlattice.formats.triples import Query, parse_reference_forms, read_triples, stream_queries
from morphlattice.formats.writing import OutputFile, atomic_write, format_score, format_tsv, write_files
from morphlattice.fst.alphabet.triples import Triple
from morphlattice.fst.errors import DataError, MorphlatticeError
from morphlattice.models.records import check_list_length

ScoredForms = list[list[tuple[str, float]]]
"""Each query's forms, the best first. Scores are 0 except in n-best lists."""


@dataclass(frozen=True)
class LanguageResult:
    """`accuracy` is a fraction, and `None` where the language failed or has no answers."""

    language: str
    accuracy: float | None = None
    output: Path | None = None
    error: str | None = None
    resumed: bool = False


def run_baseline(
    folder: str | Path,
    *,
    split: Split = "dev",
    gold: str | Path | None = None,
    write: bool = False,
    output: str | Path | None = None,
    nbest: int | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    columns: str | None = None,
    encoding: str | None = None,
    multilingual: bool = False,
    force: bool = False,
    **settings: Any,
) -> Iterator[LanguageResult]:
    """Yield each language's result, sorted by name. `settings` are passed to `build`.

    Predictions are written to `LANG-out` in `output`, or in `folder` if `write` is true or a language has no
    answers. They replace only predictions for the same `split`, unless `force` is true. They are also cached
    until a run ends with no failure, so that a repeated run resumes.
    A `multilingual` run trains one transformer on all the languages, in this process, and does not resume.
    """
    if nbest is not None:
        check_list_length(nbest)
    languages = find_languages(Path(folder), split, None if gold is None else Path(gold))
    if output is not None:
        Path(output).mkdir(parents=True, exist_ok=True)
    run = _Run(
        split,
        Path(output or folder),
        write or output is not None or nbest is not None,
        nbest,
        gold is not None,
        columns,
        encoding,
        settings,
        force,
    )
    pending_names = [language.name for language in languages]

    def pop_ready_results() -> Iterator[LanguageResult]:
        while pending_names and pending_names[0] in run.results:
            yield run.results[pending_names.pop(0)]

    tasks = run.generate_tasks(languages, resume=not multilingual)
    answers = (
        _predict_together(list(tasks))
        if multilingual
        else run_tasks(train_and_predict, tasks, jobs=jobs, scheduler=scheduler)
    )
    for job, forms in answers:
        run.record_result(job, forms)
        yield from pop_ready_results()
    yield from pop_ready_results()
    if not any(result.error for result in run.results.values()):
        for path in run.cache_paths:
            path.unlink(missing_ok=True)


def train_and_predict(
    train: list[Triple],
    dev: list[Triple] | None,
    pairs: list[tuple[str, str]],
    nbest: int | None,
    settings: dict[str, Any],
) -> ScoredForms:
    """Train a model on `train` and return its predictions for `pairs`.

    The arguments are rows, not paths, so workers need no shared file system.
    """
    return _predict_forms(morphlattice.build(train, dev=dev, **settings), pairs, nbest)


def _predict_together(tasks: list[tuple[_Job, tuple[Any, ...]]]) -> Iterator[tuple[_Job, ScoredForms]]:
    if not tasks:
        return
    jobs, arguments = zip(*tasks)
    trains, devs, queries, depths, settings = zip(*arguments)
    names = [job.name for job in jobs]
    models = morphlattice.build_together(dict(zip(names, trains)), dev=dict(zip(names, devs)), **settings[0])
    for job, pairs in zip(jobs, queries):
        yield job, _predict_forms(models.pop(job.name), pairs, depths[0])


def _predict_forms(model: morphlattice.Model, pairs: list[tuple[str, str]], nbest: int | None) -> ScoredForms:
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        if nbest is None:
            return [[(form, 0.0)] for form in model.inflect_batch(pairs, guess=True)]
        return [
            [(candidate.form, float(candidate.score)) for candidate in candidates]
            for candidates in model.nbest_batch(pairs, nbest, guess=True)
        ]


@dataclass(frozen=True)
class _Job:
    name: str
    queries: list[Query]
    gold: list[Query] | None
    cache_path: Path | None
    tag_second: bool
    sources: list[Path]


class _Run:
    """The state of one run: it reads the inputs of the workers, and scores and writes their results."""

    def __init__(
        self,
        split: Split,
        output: Path,
        write: bool,
        nbest: int | None,
        need_gold: bool,
        columns: str | None,
        encoding: str | None,
        settings: dict[str, Any],
        force: bool,
    ) -> None:
        self._split, self._output, self._write, self._need_gold = split, output, write, need_gold
        self._read_options: dict[str, Any] = {"columns": columns, "encoding": encoding}
        self._nbest, self._settings, self._force = nbest, settings, force
        self.results: dict[str, LanguageResult] = {}
        self.cache_paths: list[Path] = []

    def generate_tasks(
        self, languages: list[Language], resume: bool
    ) -> Iterator[tuple[_Job, tuple[Any, ...]]]:
        """Yield the languages that need a worker, and record the results of the others."""
        for language in languages:
            try:
                job = (
                    self._create_job(language)
                    if resume
                    else replace(self._create_job(language), cache_path=None)
                )
                if job.cache_path and (forms := _read_cached_forms(job.cache_path)) is not None:
                    self.record_result(job, forms, resumed=True)
                    continue
                train = read_triples(language.train, literal=True, **self._read_options)
                dev = read_triples(language.dev, literal=True, **self._read_options) if language.dev else None
            except (MorphlatticeError, OSError) as error:
                self.results[language.name] = LanguageResult(language.name, error=describe_failure(error))
                continue
            yield (
                job,
                (train, dev, [(row.lemma, row.tag) for row in job.queries], self._nbest, self._settings),
            )

    def _create_job(self, language: Language) -> _Job:
        if language.queries is None:
            raise DataError(f"{language.train}: has no {self._split} file beside it")
        training_paths = [path for path in (language.train, language.dev) if path]
        if any(path.samefile(language.queries) for path in training_paths):
            raise DataError(f"{language.queries}: is also a training file")
        queries = gold = read_query_rows(language.queries, **self._read_options)
        if language.gold not in (None, language.queries):
            gold = read_query_rows(str(language.gold), **self._read_options)
        has_answers = language.gold is not None and any(map(parse_reference_forms, gold))
        if self._need_gold and not has_answers:
            raise DataError(f"the gold directory holds no answers for {language.name}")
        cache_key = hashlib.sha256(
            repr(
                (
                    compute_code_digest(),
                    language.name,
                    self._read_options,
                    self._nbest,
                    sorted(self._settings.items()),
                )
            ).encode()
        )
        for path in *training_paths, language.queries:
            cache_key.update(hashlib.sha256(path.read_bytes()).digest())
        cache_path = get_cache_directory("baseline") / cache_key.hexdigest()
        self.cache_paths.append(cache_path)
        first_row = next(chain.from_iterable(stream_queries(language.train, **self._read_options)), None)
        tag_second = first_row is not None and list(first_row.cells) == [
            *first_row.raw_row[::2],
            first_row.raw_row.form,
        ]
        sources = [*training_paths, language.queries, *filter(None, [language.gold])]
        return _Job(language.name, queries, gold if has_answers else None, cache_path, tag_second, sources)

    def record_result(self, job: _Job, forms: ScoredForms | BaseException, resumed: bool = False) -> None:
        if isinstance(forms, BaseException):
            self.results[job.name] = LanguageResult(job.name, error=describe_failure(forms))
            return
        if job.cache_path and not resumed:
            _write_cached_forms(job.cache_path, forms)
        path = self._output / f"{job.name}-out" if self._write or job.gold is None else None
        best = [candidates[0][0] for candidates in forms]
        try:
            if path:
                self._write_files(job, path, forms)
        except (DataError, OSError) as error:
            message = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) else str(error)
            self.results[job.name] = LanguageResult(job.name, error=message)
            return
        accuracy = None if job.gold is None else _compute_accuracy(job.gold, job.queries, best)
        self.results[job.name] = LanguageResult(job.name, accuracy, path, resumed=resumed)

    def _write_files(self, job: _Job, path: Path, forms: ScoredForms) -> None:
        rows = [
            query.raw_row._replace(form=candidates[0][0]) for query, candidates in zip(job.queries, forms)
        ]
        texts = {path.name: format_tsv(rows)}
        if job.tag_second:
            texts[f"{job.name}.out"] = format_tsv((lemma, tag, form) for lemma, form, tag in rows)
        if get_training_size(job.name) in ("small", "large"):
            # The 2022 scorer takes names that contain the split. LANG.dev itself would be read as data.
            texts[f"{job.name}.{self._split}.pred"] = texts[path.name]
        if self._nbest:
            texts[f"{job.name}-nbest"] = format_tsv(
                (row.lemma, form, row.tag, format_score(score))
                for row, candidates in zip(rows, forms)
                for form, score in candidates
            )
        kind = f"{self._split} predictions"
        files = [OutputFile(self._output / name, kind, text.encode()) for name, text in texts.items()]
        write_files(files, sources=job.sources, force=self._force)


def _compute_accuracy(gold: list[Query], queries: list[Query], forms: list[str]) -> float:
    """Return the fraction of correct lines. Rows that do not line up are paired by lemma and tag."""
    if [(row.lemma, row.tag) for row in gold] != [(row.lemma, row.tag) for row in queries]:
        answers = [Answer(row, [form]) for row, form in zip(queries, forms)]
        return score_answers(gold, answers, literal=True).accuracy / 100
    return fmean(row.form == form for row, form in zip(gold, forms) if parse_reference_forms(row))


@cache
def compute_code_digest() -> str:
    """Return a SHA-256 of the package's source, so that predictions cached by other code are not resumed."""
    files = sorted(Path(morphlattice.__file__).parent.rglob("*.py", recurse_symlinks=True))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def _read_cached_forms(path: Path) -> ScoredForms | None:
    try:
        return list(json.loads(path.read_bytes()))
    except OSError, ValueError:
        return None


def _write_cached_forms(path: Path, forms: ScoredForms) -> None:
    with suppress(OSError):  # Without a writable cache, the run cannot be resumed but still succeeds.
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with atomic_write(path, kind=None) as stream:
            json.dump(forms, stream)
