import os
import signal
import subprocess
import sys

import pytest
from cli_helpers import (
    ROOT,
    STEMS,
    assert_cli_error,
    generate_toy_rows,
    parse_tsv,
    run_command,
    start_command,
    write_rows,
)

from morphlattice import average_scores, evaluate_folders, run_baseline
from morphlattice.evaluation.workers import describe_failure, run_tasks

TRAIN = generate_toy_rows(STEMS[::6])
DEV = [*generate_toy_rows(["sula"]), ("nolo", "xyz", "N;PL")]
PREDICTED = [*DEV[:3], ("nolo", "nolori", "N;PL")]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MORPHLATTICE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "baseline"


def write_task(directory, *names):
    for index, name in enumerate(names):
        write_rows(directory / f"{name}.train", TRAIN[index:])
        write_rows(directory / f"{name}.dev", DEV)
    return directory


def read_predictions(directory):
    return {path.name: parse_tsv(path.read_text()) for path in directory.glob("*-out")}


def test_launcher_prints_and_writes_as_the_tasks_script_does(tmp_path, cache):
    directory = write_task(tmp_path / "task", "bbb")
    write_rows(directory / "aaa.trn", [(lemma, tag, form) for lemma, form, tag in TRAIN])
    write_rows(directory / "aaa.dev", [(lemma, tag, form) for lemma, form, tag in DEV[1:]])
    write_rows(directory / "bbb_large.train", TRAIN)
    command = [sys.executable, ROOT / "bin" / "baseline", "-o", "-p", directory, "--jobs", "2"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (
        result.stdout == f"aaa: 0.66666\nbbb: 0.75\nbbb_large: 0.75\nAverage accuracy {(2 / 3 + 1.5) / 3}\n"
    )
    assert read_predictions(directory) == {
        "aaa-out": PREDICTED[1:],
        "bbb-out": PREDICTED,
        "bbb_large-out": PREDICTED,
    }
    assert not list(cache.iterdir())


def test_test_split_is_scored_with_answers_and_only_written_without(tmp_path):
    directory = write_task(tmp_path / "task", "aaa")
    write_rows(directory / "aaa.test", [(lemma, tag) for lemma, _, tag in DEV])
    gold = write_rows(tmp_path / "gold" / "aaa.test", DEV[::-1]).parent
    assert [result.accuracy for result in run_baseline(directory, split="test", gold=gold)] == [0.75]
    assert read_predictions(directory) == {}
    assert [result.accuracy for result in run_baseline(directory, split="test")] == [None]
    assert read_predictions(directory) == {"aaa-out": PREDICTED}


def test_failed_language_stops_no_other_and_only_changed_ones_run_again(tmp_path):
    directory = write_task(tmp_path / "task", "aaa", "bbb", "ccc")
    write_rows(directory / "bbb.train", [*TRAIN[:2], ["broken"]])
    result = run_command("baseline", "-p", directory)
    assert (result.returncode, result.stdout) == (1, "aaa: 0.75\nccc: 0.75\nAverage accuracy 0.75\n")
    assert "bbb.train:3: 1 column" in result.stderr
    write_rows(directory / "bbb.train", TRAIN)
    write_rows(directory / "ccc.train", TRAIN + DEV)
    repeated = [(result.accuracy, result.resumed) for result in run_baseline(directory)]
    assert repeated == [(0.75, True), (0.75, False), (1, False)]


def test_interrupted_run_exits_without_traceback_and_resumes(tmp_path):
    directory = write_task(tmp_path / "task", *(f"l{number:02}" for number in range(4)))
    with start_command("baseline", "-p", directory) as process:
        assert process.stdout.readline() == "l00: 0.75\n"
        os.killpg(process.pid, signal.SIGTERM)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    results = list(run_baseline(directory, output=tmp_path / "out"))
    assert results[0].resumed
    assert list(read_predictions(tmp_path / "out").values()) == [PREDICTED] * 4


def test_worker_that_dies_fails_only_its_own_task():
    tasks = {"first": "1", "dies": "__import__('os')._exit(1)", "last": "3"}
    results = dict(run_tasks(eval, [(name, (code,)) for name, code in tasks.items()], jobs=2))
    assert "process died" in describe_failure(results.pop("dies"))
    assert results == {"first": 1, "last": 3}


def test_directory_without_training_file_is_rejected(tmp_path):
    assert_cli_error(run_command("baseline", "-p", tmp_path), "holds no LANG.train")


def test_dask_cluster_that_loses_a_worker_writes_the_same_files(tmp_path):
    distributed = pytest.importorskip("distributed")

    class DieOnce(distributed.WorkerPlugin):
        """Kills the first worker to start a task."""

        def transition(self, key, start, finish, **details):
            if finish == "executing":
                try:
                    (tmp_path / "killed").mkdir()
                except FileExistsError:
                    return
                os.kill(os.getpid(), signal.SIGKILL)

    directory = write_task(tmp_path / "task", "aaa", "bbb", "ccc")
    local = run_command("baseline", "-p", directory, "--output-dir", tmp_path / "local")
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        distributed.Client(cluster) as client,
    ):
        client.register_plugin(DieOnce())
        address = cluster.scheduler_address
        remote = run_command(
            "baseline", "-p", directory, "--output-dir", tmp_path / "remote", "--scheduler", address
        )
    assert (tmp_path / "killed").exists()
    assert (remote.returncode, remote.stdout) == (0, local.stdout)
    assert read_predictions(tmp_path / "remote") == read_predictions(tmp_path / "local") != {}


def test_task_with_the_tag_second_gets_predictions_in_its_own_order(tmp_path):
    directory = write_task(tmp_path / "task", "bbb")
    write_rows(directory / "aaa.trn", [(lemma, tag, form) for lemma, form, tag in TRAIN])
    write_rows(directory / "aaa.dev", [(lemma, tag, form) for lemma, form, tag in DEV])
    list(run_baseline(directory, write=True))
    assert [path.name for path in directory.glob("*.out")] == ["aaa.out"]
    assert parse_tsv((directory / "aaa.out").read_text()) == [
        (lemma, tag, form) for lemma, form, tag in PREDICTED
    ]


def test_nbest_lists_are_written_resumed_and_scored_by_training_size(tmp_path):
    directory = write_task(tmp_path / "task", "aaa_small", "aaa_large", "bad")
    write_rows(directory / "bad.train", [["broken"]])
    write_rows(directory / "aaa_small.gold", [])
    assert run_command("baseline", "-p", directory, "--nbest", "3").returncode == 1
    lists = parse_tsv((directory / "aaa_small-nbest").read_text())
    assert lists[0][:3] == PREDICTED[0] and float(lists[0][3]) <= 0
    assert [result.resumed for result in run_baseline(directory, nbest=3)] == [True, True, False]
    assert parse_tsv((directory / "aaa_small-nbest").read_text()) == lists
    assert not any(result.resumed for result in run_baseline(directory, nbest=2))
    write_rows(directory / "aaa_small-nbest", [*lists, ("nolo", "xyz", "N;PL", "-9")])
    with pytest.warns(UserWarning, match="no predictions for bad"):
        means = average_scores(evaluate_folders(directory, directory, recall_at=[5]))
    assert {name: scores.recall[5] for name, scores in means.items()} == {
        "size: large": 75,
        "size: small": 100,
        "mean": 87.5,
    }


def test_error_for_parent_directory_lists_data_directories(tmp_path):
    inner = write_task(tmp_path / "part1" / "surprise", "aaa")
    assert_cli_error(run_command("baseline", "-p", tmp_path), f"try {inner}")


def test_test_predictions_do_not_replace_dev_predictions(tmp_path):
    directory = write_task(tmp_path / "task", "aaa")
    write_rows(directory / "aaa.test", generate_toy_rows(["kemu"]))
    list(run_baseline(directory, write=True))
    result = run_command("baseline", "-p", directory, "-o", "-t")
    assert result.returncode == 1
    assert "dev predictions, not test predictions" in result.stderr and "--force" in result.stderr
    assert read_predictions(directory) == {"aaa-out": PREDICTED}
    [forced] = run_baseline(directory, write=True, split="test", force=True)
    assert forced.resumed
    assert read_predictions(directory) == {"aaa-out": generate_toy_rows(["kemu"])}


def test_2022_predictions_are_also_named_for_the_official_scorer(tmp_path):
    write_rows(tmp_path / "aaa_small.train", TRAIN)
    write_rows(tmp_path / "aaa.dev", DEV)
    for _ in range(2):
        assert [result.accuracy for result in run_baseline(tmp_path, write=True)] == [0.75]
    assert parse_tsv((tmp_path / "aaa_small.dev.pred").read_text()) == PREDICTED


@pytest.mark.parametrize(
    ("query_name", "answer_name"),
    [("covered-test", "uncovered-test"), ("covered-test", "test"), ("test-covered", "test")],
)
def test_file_names_of_2017_to_2019(tmp_path, query_name, answer_name):
    directory = tmp_path / "source--old-toy"
    for name in "source-train-high", "old-toy-train-low":
        write_rows(directory / name, TRAIN)
    write_rows(directory / "old-toy-dev", generate_toy_rows(["kemu"]))
    write_rows(directory / f"old-toy-{query_name}", [(lemma, tag) for lemma, _, tag in DEV])
    write_rows(directory / f"old-toy-{answer_name}", DEV)
    [result] = run_baseline(directory, split="test", write=True)
    assert (result.language, result.accuracy, result.output.name) == ("old-toy-low", 0.75, "old-toy-low-out")
    assert evaluate_folders(directory, directory)["old-toy-low"].accuracy == 75


def test_baseline_guesses_for_an_unknown_feature(tmp_path):
    write_rows(tmp_path / "aaa.train", TRAIN)
    write_rows(tmp_path / "aaa.dev", [("sula", "sulari", "N;PL;DEF")])
    assert [result.accuracy for result in run_baseline(tmp_path)] == [1]
