"""The installed command and a toy language, for tests that go through files and processes."""

import itertools
import subprocess
import sys
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("morphlattice"))
ROOT = Path(__file__).parent.parent
STEMS = ["".join(letters) for letters in itertools.product("ptkm", "aio", "lns", "aio")]
SUFFIXES = {"N;PL": "ri", "N;GEN;SG": "du", "N;DAT;SG": "bek"}


def run_command(*arguments, stdin="", **options):
    command = [COMMAND, *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", timeout=120, **options)


def start_command(*arguments):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen(
        [COMMAND, *map(str, arguments)], encoding="utf-8", start_new_session=True, **pipes
    )


def generate_toy_rows(stems):
    return [(stem, stem + ending, tag) for stem in stems for tag, ending in SUFFIXES.items()]


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
    return path


def parse_tsv(text):
    return [tuple(line.split("\t")) for line in text.splitlines()]


def assert_cli_error(result, *words):
    assert result.returncode == 1
    assert result.stdout == ""
    assert len(result.stderr.splitlines()) == 1, result.stderr
    assert all(word in result.stderr for word in words), result.stderr
