"""Accuracy, recall, CPU time and peak memory for each language of a shared-task folder.

    python benchmarks/run.py DATA/sigmorphon2023 --reference REFERENCE --results RESULTS

`cpu_s` covers reading, building and the 1-best predictions. The n-best pass for recall is timed apart.
With `--rerank`, `network_alone` is the accuracy of the same transformer without the lattice.
"""

import csv
import hashlib
import json
import os
import random
import re
import resource
import shlex
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import exp
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any, Literal

import typer

import morphlattice
from morphlattice.commands.console import print_message, print_rows
from morphlattice.commands.options import Jobs, Seed
from morphlattice.commands.rerank_options import (
    Device,
    Effort,
    Hallucinate,
    NeuralOnly,
    Rerank,
    make_training_settings,
)
from morphlattice.evaluation.baseline import compute_code_digest
from morphlattice.evaluation.scoring import Answer, Rules, read_query_rows, score_answers
from morphlattice.evaluation.workers import describe_failure, run_tasks
from morphlattice.formats import shared_task
from morphlattice.formats.shared_task import Language
from morphlattice.formats.triples import Query
from morphlattice.formats.writing import atomic_write, write_tsv

Metrics = dict[str, float]


@dataclass(frozen=True)
class Trial:
    """One system on one language: morphlattice with `settings`, or the peer that `command` runs."""

    language: Language
    rules: Rules
    max_queries: int | None
    recall_queries: int | None
    settings: dict[str, Any]
    peer: str = ""
    command: str = ""

    def get_record_path(self, results: Path) -> Path:
        digest = hashlib.sha256(repr(self).encode()).hexdigest()[:10]
        return results / f"{self.language.name}.{self.peer or 'morphlattice'}.{digest}.json"


def measure_trial(trial: Trial) -> Metrics:
    """Return the metrics of `trial`. It needs a fresh process, so that the peak memory is its own."""
    warnings.simplefilter("ignore")
    language = trial.language
    queries, gold = _sample_queries(
        read_query_rows(str(language.queries)), read_query_rows(str(language.gold)), trial.max_queries
    )
    if trial.peer:
        return _measure_peer(trial, queries, gold)
    build = morphlattice.build
    start = _get_cpu_seconds()
    rows = morphlattice.read_triples(language.train, literal=True)
    dev_rows = language.dev and morphlattice.read_triples(language.dev, literal=True)
    model = build(rows, dev=dev_rows, **trial.settings)
    built = _get_cpu_seconds()
    forms = model.inflect_batch([(row.lemma, row.tag) for row in queries], guess=True)
    predicted = _get_cpu_seconds()
    peak = _get_peak_megabytes(resource.getrusage(resource.RUSAGE_SELF))

    def compute_accuracy(forms: list[str]) -> float:
        answers = [Answer(row, [form]) for row, form in zip(queries, forms)]
        return score_answers(gold, answers, rules=trial.rules, literal=True).accuracy

    metrics = {"rows": len(rows), "queries": len(queries), "accuracy": compute_accuracy(forms)}
    if "rerank" in trial.settings:
        network_model = model.with_reranker(replace(model.reranker, neural_only=True))
        metrics["network_alone"] = compute_accuracy(
            network_model.inflect_batch([(row.lemma, row.tag) for row in queries], guess=True)
        )
    if trial.recall_queries != 0:
        queries, gold = _sample_queries(queries, gold, trial.recall_queries)
        before = _get_cpu_seconds()
        lists = model.nbest_batch([(row.lemma, row.tag) for row in queries], 20, guess=True)
        seconds = _get_cpu_seconds() - before
        answers = [Answer(row, [each.form for each in matches]) for row, matches in zip(queries, lists)]
        recall = score_answers(gold, answers, rules=trial.rules, literal=True, recall_at=(5, 20)).recall
        metrics |= {"recall@5": recall[5], "recall@20": recall[20], "nbest_s": seconds}
        correct = [matches[0].form == row.form for matches, row in zip(lists, gold)]
        confidences = [exp(matches[0].score) for matches in lists]
        metrics["ece%"] = 100 * compute_calibration_error(confidences, correct)
        if confident := [is_correct for is_correct, p in zip(correct, confidences) if p >= 0.9]:
            metrics["accuracy@0.9"] = 100 * fmean(confident)
    return metrics | {"build_s": built - start, "cpu_s": predicted - start, "peak_mb": peak}


def compute_calibration_error(confidences: list[float], correct: list[bool]) -> float:
    """Return the mean gap between confidence and accuracy, over ten bins of equal width."""
    gaps = [0.0] * 10
    for confidence, hit in zip(confidences, correct):
        gaps[min(int(10 * confidence), 9)] += confidence - hit
    return sum(map(abs, gaps)) / len(correct)


def _measure_peer(trial: Trial, queries: list[Query], gold: list[Query]) -> Metrics:
    with tempfile.TemporaryDirectory() as directory:
        files = {
            "train": f"{directory}/data.train",
            "queries": f"{directory}/data.dev",
            "output": f"{directory}/data-out",
        }
        write_tsv(files["train"], morphlattice.read_triples(trial.language.train, literal=True), kind=None)
        write_tsv(files["queries"], (row.raw_row._replace(form="") for row in queries), kind=None)
        placeholders = {**files, "folder": directory}
        words = [
            re.sub(r"\{(\w+)\}", lambda m: placeholders.get(m[1], m[0]), word)
            for word in shlex.split(trial.command)
        ]
        seconds, megabytes = run_command(words)
        answers = [Answer(row, [row.raw_row.form]) for row in read_query_rows(files["output"])]
    accuracy = score_answers(gold, answers, rules=trial.rules, literal=True).accuracy
    metrics = {"accuracy": accuracy, "cpu_s": seconds, "peak_mb": megabytes}
    return {f"{trial.peer}_{name}": value for name, value in metrics.items()}


def run_command(words: list[str]) -> tuple[float, float]:
    """Return the CPU seconds and peak megabytes of a command. Its stdout goes to stderr."""
    _, status, usage = os.wait4(subprocess.Popen(words, stdout=sys.stderr).pid, 0)
    if status:
        raise morphlattice.MorphlatticeError(f"exit status {os.waitstatus_to_exitcode(status)}")
    return usage.ru_utime + usage.ru_stime, _get_peak_megabytes(usage)


def _sample_queries(
    queries: list[Query], gold: list[Query], size: int | None
) -> tuple[list[Query], list[Query]]:
    """Return `size` queries and their answers: a fixed random sample, since the file may be sorted."""
    if size is None or size >= len(queries):
        return queries, gold
    if len(gold) != len(queries):
        raise morphlattice.DataError(
            f"{gold[0].location}: cannot sample answers that do not line up with the queries"
        )
    indices = sorted(random.Random(0).sample(range(len(queries)), size))
    return [queries[index] for index in indices], [gold[index] for index in indices]


def _get_cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def _get_peak_megabytes(usage: resource.struct_rusage) -> float:
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def find_languages(data: Path, split: shared_task.Split, with_dev: bool) -> Iterator[Language]:
    """Yield the languages under `data`. On the test split, one with no training file trains on dev."""
    gold = next(data.rglob("ground-truth"), None)
    for directory in [data, *sorted(filter(Path.is_dir, data.rglob("*")))]:
        if "part2" in directory.relative_to(data).parts or not shared_task.list_languages(
            directory, shared_task.TRAIN
        ):
            continue
        trained = shared_task.find_languages(directory, split, gold if split == "test" else None)
        yield from (language if with_dev else replace(language, dev=None) for language in trained)
        for name in shared_task.list_languages(directory, shared_task.DEV) if split == "test" else ():
            dev = shared_task.find_file(directory, name, shared_task.DEV)
            if dev and all(language.dev != dev for language in trained):
                yield replace(shared_task.find_language(dev, name, split, gold), dev=None)


def read_reference(directory: Path, year: str, split: str) -> dict[str, Metrics]:
    """Return each language's best published test accuracy and the non-neural baseline's metrics."""

    def read_table(name: str) -> list[dict[str, str]]:
        path = directory / name
        lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
        return list(csv.DictReader(lines, delimiter="\t"))

    metrics: dict[str, Metrics] = {}
    for row in read_table(f"{year}.tsv") if split == "test" else ():
        language = row.pop("language")
        metrics[language] = {"best_published": max(map(float, filter(None, row.values())))}
        if row.get("nonneural_baseline"):
            metrics[language]["nonneural"] = float(row["nonneural_baseline"])
    for row in read_table("nonneural.tsv"):
        if row["set"] == f"{year} {split}":
            measured = {"nonneural": float(row["accuracy"]), "nonneural_cpu_s": float(row["cpu_seconds"])}
            metrics.setdefault(row["language"], {}).update(measured)
    return metrics


def summarise_metrics(rows: list[Metrics]) -> Metrics:
    """Return the sum, maximum or mean of each metric that every row has."""
    summary = {}
    for name in filter(lambda name: all(name in row for row in rows), rows[0]):
        combine = sum if name.endswith(("_s", "rows", "queries")) else max if name.endswith("_mb") else fmean
        summary[name] = combine([row[name] for row in rows])
    return summary


def print_table(sections: dict[str, dict[str, Metrics]]) -> None:
    lines = []
    for title, rows in sections.items():
        if rows:
            lines += [*rows.items(), (f"{title} ({len(rows)})", summarise_metrics(list(rows.values())))]
    headers = list(dict.fromkeys(name for _, row in lines for name in row))

    def format_cell(row: Metrics, name: str) -> str:
        digits = 0 if name.endswith(("_mb", "rows", "queries")) else 2
        return f"{row[name]:.{digits}f}" if name in row else ""

    print_rows(
        [
            ["language", *headers],
            *([title, *(format_cell(row, name) for name in headers)] for title, row in lines),
        ]
    )


def run_trials(trials: list[Trial], results: Path | None, jobs: int) -> tuple[dict[str, Metrics], bool]:
    """Return each language's figures, and whether every trial succeeded."""
    completed: dict[int, Metrics] = {}
    if results:
        results.mkdir(parents=True, exist_ok=True)
        paths = {index: trial.get_record_path(results) for index, trial in enumerate(trials)}
        records = {index: json.loads(path.read_bytes()) for index, path in paths.items() if path.exists()}
        completed = {index: record["figures"] for index, record in records.items()}
        if completed:
            stale_count = sum(record["code"] != compute_code_digest() for record in records.values())
            print_message(
                f"reusing {len(completed)} results from {results}; {stale_count} are from other code"
            )
    code = compute_code_digest()
    tasks = [(index, (trial,)) for index, trial in enumerate(trials) if index not in completed]
    for index, metrics in run_tasks(measure_trial, tasks, jobs=jobs, fresh=True):
        name = f"{trials[index].language.name} {trials[index].peer}".strip()
        if isinstance(metrics, BaseException):
            print_message(f"{name} failed: {describe_failure(metrics)}")
            continue
        print_message(f"{name}: " + ", ".join(f"{key} {round(value, 2)}" for key, value in metrics.items()))
        completed[index] = metrics
        if results:
            with atomic_write(trials[index].get_record_path(results), kind=None) as stream:
                json.dump({"code": code, "figures": metrics}, stream)
    by_language: dict[str, Metrics] = {}
    for index in sorted(completed):
        by_language.setdefault(trials[index].language.name, {}).update(completed[index])
    return by_language, len(completed) == len(trials)


def main(
    data: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="One year's data folder.")],
    split: Annotated[Literal["dev", "test"], typer.Option(help="The files to report on.")] = "dev",
    languages: Annotated[str | None, typer.Option(help="Only these, with commas between.")] = None,
    with_dev: Annotated[bool, typer.Option(help="On the test split, give the dev file to build.")] = False,
    max_queries: Annotated[int | None, typer.Option(min=1, help="Sample this many per language.")] = None,
    recall_queries: Annotated[int | None, typer.Option(min=0, help="Sample this many for recall.")] = None,
    year: Annotated[str | None, typer.Option(help="The task's year, if DATA's path lacks it.")] = None,
    reference: Annotated[Path | None, typer.Option(exists=True, help="Other systems' results.")] = None,
    peer: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=COMMAND", help="Run a peer too: {train}, {queries}, {output}, {folder}."),
    ] = None,
    results: Annotated[
        Path | None, typer.Option(help="Keep each result here, and reuse those there.")
    ] = None,
    jobs: Jobs = 1,
    rerank: Rerank = False,
    neural_only: NeuralOnly = False,
    effort: Effort = 1.0,
    seed: Seed = 0,
    device: Device = "cpu",
    hallucinate: Hallucinate = True,
) -> None:
    """Print a TSV row of figures for each language, and their summary."""
    training = make_training_settings(rerank, neural_only, effort, seed, device, hallucinate)
    settings: dict[str, Any] = {"rerank": training} if training else {}
    data = data.resolve()
    year = year or (re.findall(r"202\d", str(data)) or [""])[-1]
    matches = sorted(find_languages(data, split, with_dev), key=lambda language: language.name)
    if languages:
        if unknown := set(languages.split(",")) - {language.name for language in matches}:
            raise typer.BadParameter(f"{data} has no {', '.join(sorted(unknown))}")
        matches = [language for language in matches if language.name in languages.split(",")]
    if not matches or any(not (language.queries and language.gold) for language in matches):
        raise typer.BadParameter(f"{data} needs a training file and {split} answers for each language")
    if not all(re.fullmatch(r"\w+=.+", each) for each in peer or ()):
        raise typer.BadParameter("a peer is NAME=COMMAND")
    rules: Rules = "2022" if year == "2022" else "2021"
    trials = [Trial(language, rules, max_queries, recall_queries, settings) for language in matches]
    peers = [each.split("=", 1) for each in peer or ()]
    trials += [
        replace(trial, settings={}, peer=name, command=line) for trial in trials for name, line in peers
    ]
    metrics, complete = run_trials(trials, results, jobs)
    others = read_reference(reference, year, split) if reference else {}
    sections: dict[str, dict[str, Metrics]] = {"all": {}, "trained on dev": {}}
    for language in matches:
        if language.name in metrics:
            title = "trained on dev" if ".dev" in language.train.suffixes else "all"
            sections[title][language.name] = metrics[language.name] | others.get(language.name, {})
    print_table(sections)
    raise typer.Exit(0 if complete else 1)


if __name__ == "__main__":
    typer.run(main)
