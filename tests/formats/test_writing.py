import os
import resource
import subprocess
import sys

import pytest
from cli_helpers import STEMS, assert_cli_error, generate_toy_rows, run_command, write_rows

from morphlattice import DataError, OutputExistsError
from morphlattice.formats.container import read_container, write_container
from morphlattice.formats.writing import OutputFile, atomic_write, write_files, write_tsv

INTERRUPTED_WRITE_SCRIPT = """
import os, signal, sys
from morphlattice.commands.cli import app, main
from morphlattice.formats.writing import atomic_write

@app.command()
def half(path: str, name: str):
    with atomic_write(path, kind="text", force=True) as stream:
        stream.write("new")
        stream.flush()
        os.kill(os.getpid(), getattr(signal, name))

signal.signal(signal.SIGHUP, signal.SIG_DFL)
signal.signal(signal.SIGINT, signal.default_int_handler)
main()
"""


@pytest.mark.parametrize(
    ("name", "status"), [("SIGKILL", -9), ("SIGTERM", 143), ("SIGINT", 130), ("SIGHUP", 129)]
)
def test_signal_during_write_preserves_existing_file(tmp_path, name, status):
    path = write_rows(tmp_path / "out", [["old"]])
    result = subprocess.run(
        [sys.executable, "-c", INTERRUPTED_WRITE_SCRIPT, "half", path, name], capture_output=True
    )
    assert (result.returncode, result.stderr.strip(), path.read_text()) == (status, b"", "old\n")
    assert name == "SIGKILL" or os.listdir(tmp_path) == ["out"]


def test_full_disk_preserves_existing_file(tmp_path):
    rows, earlier = (
        write_rows(tmp_path / "all", generate_toy_rows(STEMS)),
        write_rows(tmp_path / "toy.train", [["old"]]),
    )

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000, 1_000))

    assert_cli_error(
        run_command("split", rows, "-o", tmp_path / "toy", "--force", preexec_fn=limit_file_size),
        "toy.train",
        "too large",
    )
    assert earlier.read_text() == "old\n"
    assert sorted(os.listdir(tmp_path)) == ["all", "toy.train"]


def test_rewritten_file_keeps_its_permissions_and_its_links(tmp_path):
    target, link = write_rows(tmp_path / "private", [["old"]]), tmp_path / "link"
    target.chmod(0o600)
    link.symlink_to(target)
    with atomic_write(link, kind="text", force=True) as stream:
        stream.write("né")
    assert (link.is_symlink(), target.read_bytes(), target.stat().st_mode & 0o777) == (
        True,
        "né".encode(),
        0o600,
    )


def test_force_replaces_neither_input_nor_read_only_file(tmp_path):
    source = write_rows(tmp_path / "rows", [["a"]])
    (tmp_path / "link").symlink_to(source)
    with pytest.raises(DataError, match="this is the input"):
        write_tsv(tmp_path / "link", [["b"]], kind="table", sources=[None, source], force=True)
    source.chmod(0o444)
    with pytest.raises(DataError, match="read-only"):
        write_tsv(source, [["b"]], kind="table", force=True)
    assert source.read_text() == "a\n"


def test_output_replaces_only_unmodified_output_of_its_kind(tmp_path):
    path = tmp_path / "out"
    path.touch()
    write_tsv(path, [["a"]], kind="table")
    write_tsv(path, [["b"]], kind="table")
    with pytest.raises(OutputExistsError, match="table, not split"):
        write_tsv(path, [["c"]], kind="split")
    path.write_text("edited\n")
    with pytest.raises(OutputExistsError, match="force=True"):
        write_tsv(path, [["c"]], kind="table")
    assert (path.read_text(), os.listdir(tmp_path)) == ("edited\n", ["out"])
    write_tsv(path, [["c"]], kind="table", force=True)
    assert path.read_text() == "c\n"


def test_repeated_write_succeeds_without_writable_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MORPHLATTICE_CACHE", str(write_rows(tmp_path / "not_a_directory", [])))
    for _ in range(2):
        write_tsv(tmp_path / "out", [["a"]], kind="table")
    with pytest.raises(OutputExistsError):
        write_tsv(tmp_path / "out", [["b"]], kind="table")


def test_model_replaces_moved_model_of_same_kind_only(tmp_path):
    write_container(tmp_path / "first", "inflector", 1, {"part": b"a"})
    path = (tmp_path / "first").rename(tmp_path / "moved")
    with pytest.raises(OutputExistsError):
        write_container(path, "lemmatizer", 1, {"part": b"b"})
    write_container(path, "inflector", 1, {"part": b"c"})
    assert read_container(path, "inflector", 1) == (1, {"part": b"c"})


def test_one_rejected_file_prevents_writing_others(tmp_path):
    write_rows(tmp_path / "b", [["data"]])
    with pytest.raises(OutputExistsError):
        write_files([OutputFile(tmp_path / name, "split", b"new") for name in "abc"])
    assert os.listdir(tmp_path) == ["b"]


@pytest.mark.parametrize("source_mode", [0o600, 0o640, 0o644])
def test_output_is_no_more_readable_than_its_source(tmp_path, source_mode):
    source, path = write_rows(tmp_path / "rows", [["a"]]), write_rows(tmp_path / "out", [])
    source.chmod(source_mode)
    path.chmod(0o644)
    write_tsv(path, [["a"]], kind="table", sources=[source])
    assert path.stat().st_mode & 0o777 == source_mode
