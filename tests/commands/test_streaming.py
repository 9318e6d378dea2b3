import os
import subprocess
import sys
import threading

import pytest
from cli_helpers import (
    COMMAND,
    STEMS,
    assert_cli_error,
    generate_toy_rows,
    parse_tsv,
    run_command,
    start_command,
    write_rows,
)

from morphlattice import build

INVALID_ROWS = f"garbage\nsula\tN;PL\n{'a' * 300}\tN;PL\nnolo\tN;(PL\nnolo\tN;PL\n"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("streaming") / "toy.model"
    build(generate_toy_rows(STEMS[::6])).save(path)
    return path


def test_pipe_is_answered_line_by_line_even_after_invalid_row(model):
    exchanges = {
        "oops\n": "oops\t\t\n",
        "sula\tN;PL\n": "sula\tsulari\tN;PL\n",
        "é\t\tpl;n\r\n": "é\téri\tpl;n\n",
    }
    with start_command("inflect", model, "--keep-going") as process:
        watchdog = threading.Timer(60, process.kill)
        watchdog.start()
        answers = []
        for query in exchanges:
            process.stdin.write(query)
            process.stdin.flush()
            answers.append(process.stdout.readline())
        watchdog.cancel()
    assert answers == list(exchanges.values())


def test_keep_going_names_each_invalid_row_and_keeps_output_aligned(model):
    result = run_command("inflect", model, "--keep-going", stdin=INVALID_ROWS)
    assert [row[1] for row in parse_tsv(result.stdout)] == ["", "sulari", "", "", "nolori"]
    assert [line.split(" ")[0] for line in result.stderr.splitlines()] == [
        "<stdin>:1:",
        "<stdin>:3:",
        "<stdin>:4:",
    ]
    assert result.returncode == 1


def test_keep_going_passes_row_that_is_not_utf8_in_any_locale(model):
    rows = "é\tN;PL\n".encode("cp1252") + "é\tN;PL\n".encode()
    ascii_environment = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [COMMAND, "inflect", model, "--keep-going"]
    result = subprocess.run(command, input=rows, capture_output=True, env=ascii_environment)
    assert result.stdout == b"\xe9\t\tN;PL\n" + "é\téri\tN;PL\n".encode()
    assert b"<stdin>:1:" in result.stderr


def test_invalid_row_late_in_file_leaves_no_output(model, tmp_path):
    path = write_rows(tmp_path / "queries", [("sula", "N;PL")] * 10_000 + [("sula",)])
    assert_cli_error(run_command("inflect", model, path), "queries:10001: 1 column")


def test_closed_pipe_exits_without_message(model):
    with start_command("inflect", model) as process:
        process.stdout.close()
        process.stdin.write("sula\tN;PL\n")
        process.stdin.close()
        assert process.stderr.read() == ""


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_full_disk_gives_one_line_error(model):
    with open("/dev/full", "w") as full:
        command = [COMMAND, "inflect", model, "--lemma", "sula", "--tag", "N;PL"]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr) == (1, "morphlattice: No space left on device\n")


def test_missing_and_damaged_files_give_one_line_errors(model, tmp_path):
    (tmp_path / "cut").write_bytes(model.read_bytes()[:-1])
    assert_cli_error(run_command("inflect", tmp_path / "cut"), "cut: the model is damaged")
    assert_cli_error(run_command("inflect", model, tmp_path / "absent"), "absent: No such file")


def test_missing_pynini_names_conda_forge(model):
    script = "import sys; sys.modules['pynini'] = None; from morphlattice.commands.cli import main; main()"
    result = subprocess.run([sys.executable, "-c", script, "inflect", model], capture_output=True, text=True)
    assert_cli_error(result, "conda install -c conda-forge pynini")


@pytest.mark.parametrize("command, row", [("inflect", ("N;PL",)), ("score", ("sulari", "N;PL"))])
def test_late_model_error_leaves_no_output(command, row, tmp_path):
    (tmp_path / "recipe.yaml").write_text("rules:\n  N;PL: -ri / a_\n")
    build(tmp_path / "recipe.yaml").save(tmp_path / "model")
    path = write_rows(tmp_path / "queries", [("sula", *row)] * 5_000 + [("sulo", *row)])
    with path.open() as redirected_input:
        arguments = [COMMAND, command, tmp_path / "model", *([path] if command == "score" else [])]
        result = subprocess.run(arguments, stdin=redirected_input, capture_output=True, text=True)
    assert_cli_error(result, ":5001: no written rule")
