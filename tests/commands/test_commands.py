"""`build`, `inflect`, `score` and `paradigm`, through the installed command."""

import subprocess
import sys

import pytest
from cli_helpers import ROOT, assert_cli_error, parse_tsv, run_command, write_rows

from morphlattice import load


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "english.model"
    command = [sys.executable, ROOT / "bin/build_fst", ROOT / "grammars/english.yaml", "-o", path]
    assert subprocess.run(command, capture_output=True, check=True).stdout == b""
    return path


def test_inflect_echoes_raw_lemma_and_tag_in_input_order(model):
    result = run_command("inflect", model, stdin="wug\tpl;N;\ngo\tPST;V\n")
    assert parse_tsv(result.stdout) == [("wug", "wugs", "pl;N;"), ("go", "went", "PST;V")]


def test_score_equals_nbest_score(model):
    command = [
        sys.executable,
        ROOT / "bin/query_fst",
        model,
        "--lemma",
        "fling",
        "--tag",
        "V;PST",
        "--nbest",
        "3",
    ]
    nbest = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    assert len(parse_tsv(nbest)) == 3
    rows = "".join("\t".join(row[:3]) + "\n" for row in parse_tsv(nbest))
    *inside, outside = parse_tsv(run_command("score", model, stdin=rows + "fling\tx\tV;PST\n").stdout)
    assert inside == parse_tsv(nbest)
    assert -100 < float(outside[3]) < float(inside[-1][3])


def test_inflect_applies_one_tag_to_a_list_of_lemmas(model):
    result = run_command("inflect", model, "--tag", "V;PST", stdin="go\nblorp\n")
    assert parse_tsv(result.stdout) == [("go", "went", "V;PST"), ("blorp", "blorped", "V;PST")]


def test_paradigm_uses_and_marks_principal_parts(model, tmp_path):
    known = write_rows(tmp_path / "known.tsv", [("sprink", "sprank", "V;PST")])
    table = parse_tsv(run_command("paradigm", model, "sprink", "--known", known).stdout)
    assert [(row[1], row[4]) for row in table] == [
        ("sprinks", "predicted"),
        ("sprank", "attested"),
        ("sprinking", "predicted"),
        ("sprunk", "predicted"),
    ]


def test_invalid_training_row_is_named_and_no_model_is_written(tmp_path):
    data = write_rows(tmp_path / "verbs.tsv", [("walk", "walked", "V;PST")] * 3 + [("go", "went", "V;NOM(1")])
    assert_cli_error(run_command("build", data, "-o", tmp_path / "m"), "verbs.tsv:4", "bracket")
    assert [path.name for path in tmp_path.iterdir()] == ["verbs.tsv"]


def test_build_does_not_overwrite_recipes_data(tmp_path):
    data = write_rows(tmp_path / "verbs.tsv", [("walk", "walked", "V;PST")])
    (tmp_path / "recipe.yaml").write_text("data: verbs.tsv\n")
    assert_cli_error(run_command("build", tmp_path / "recipe.yaml", "-o", data), "verbs.tsv")
    assert data.read_text() == "walk\twalked\tV;PST\n"


def test_too_many_tags_are_rejected_with_files_name(tmp_path):
    data = write_rows(tmp_path / "many.tsv", [("walk", "walked", f"V;F{i}") for i in range(50_001)])
    assert_cli_error(run_command("build", data, "-o", tmp_path / "m"), "many.tsv", "50000")


def test_build_keep_going_skips_and_counts_invalid_rows(tmp_path):
    rows = [("walk", "walked", "V;PST"), ("talk", "talked", "V;PST"), ("go", "went", "V;NOM(1")]
    result = run_command(
        "build", write_rows(tmp_path / "verbs.tsv", rows), "-o", tmp_path / "m", "--keep-going"
    )
    assert result.returncode == 0
    assert "verbs.tsv:3" in result.stderr and "learnt 2 rows" in result.stderr


def test_build_replaces_another_kind_of_file_only_with_force(tmp_path):
    data = write_rows(tmp_path / "verbs.tsv", [("walk", "walked", "V;PST")])
    (output := tmp_path / "notes.txt").write_text("notes")
    assert_cli_error(run_command("build", data, "-o", output), "notes.txt", "--force")
    assert output.read_text() == "notes"
    assert run_command("build", data, "-o", output, "--force").returncode == 0
    assert load(output).inflect("talk", "V;PST") == "talked"
