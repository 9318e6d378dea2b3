"""Distributions hold the whole package, and `make` checks its interpreter."""

import os
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest
from cli_helpers import ROOT, parse_tsv, run_command

BUILD_FILES = ["setup.cfg", "pyproject.toml", "README.md"]


def build_distribution(kind, source_directory):
    script = f"from setuptools import build_meta; build_meta.build_{kind}('dist')"
    subprocess.run([sys.executable, "-c", script], cwd=source_directory, capture_output=True, check=True)
    return next((source_directory / "dist").iterdir())


def test_wheel_built_from_sdist_has_every_file_and_runs_outside_the_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    ignored = shutil.ignore_patterns("__pycache__", ".*")
    for name in "morphlattice", "fst", "rerank", "grammars":
        shutil.copytree(ROOT / name, source / name, ignore=ignored, symlinks=True)
    for name in BUILD_FILES:
        shutil.copy(ROOT / name, source)
    with tarfile.open(build_distribution("sdist", source)) as sdist:
        sdist.extractall(tmp_path / "sdist")
    with zipfile.ZipFile(build_distribution("wheel", next((tmp_path / "sdist").iterdir()))) as wheel:
        wheel.extractall(site)

    def list_files(root):
        paths = (root / "morphlattice").rglob("*", recurse_symlinks=True)
        return {path.relative_to(root) for path in paths if path.is_file()}

    def run_python(*arguments):
        environment = {**os.environ, "PYTHONPATH": str(site)}
        return subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, env=environment, text=True)

    assert list_files(site) == list_files(source)
    assert [path.name for path in site.iterdir() if path.suffix != ".dist-info"] == ["morphlattice"]
    assert run_python("-c", "import morphlattice.fst as fst; print(fst.__file__)").startswith(str(site))
    (tmp_path / "rerank.py").write_text("raise SystemExit('imported a module of the user')")
    command = ["-c", "from morphlattice.commands.cli import main; main()"]
    run_python(*command, "build", "example:english", "-o", "model")
    output = run_python(*command, "inflect", "model", "--lemma", "blorp", "--tag", "V;PST")
    assert parse_tsv(output) == [("blorp", "blorped", "V;PST")]


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_make_explains_how_to_get_a_missing_interpreter(tmp_path):
    command = ["make", "venv", "PYTHON=false", f"VENV={tmp_path}/venv"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode != 0
    assert "uv python install 3.14" in result.stderr.splitlines()[0]
    assert not (tmp_path / "venv").exists()


def test_short_help_and_version_options():
    assert "--split" in run_command("baseline", "-h").stdout
    assert run_command("--version").stdout.startswith("morphlattice 0.")
