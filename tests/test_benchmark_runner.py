import csv
import shlex
import subprocess
import sys

from cli_helpers import ROOT, STEMS, generate_toy_rows, write_rows

TEST = [*generate_toy_rows(["sula"]), ("nolo", "nolo", "N;PL")]
COPYING_PEER = (
    "import sys; rows = [line.split('\\t') for line in open(sys.argv[1])]; "
    "open(sys.argv[2], 'w').writelines('\\t'.join([row[0], row[0], row[2]]) for row in rows)"
)


def test_runner_reports_beside_peers_and_references_and_resumes(tmp_path):
    data = tmp_path / "task2021"
    write_rows(data / "languages" / "aaa.train", generate_toy_rows(STEMS[::6]))
    for name in "aaa", "bbb":
        write_rows(data / "languages" / f"{name}.dev", generate_toy_rows(STEMS[1::6]))
        write_rows(data / "languages" / f"{name}.test", [(lemma, tag) for lemma, _, tag in TEST])
        write_rows(data / "ground-truth" / f"{name}.test", TEST)
    reference = write_rows(
        tmp_path / "reference" / "2021.tsv", [("language", "x", "y"), ("aaa", "60", "70")]
    ).parent
    peer = "copy=" + shlex.join([sys.executable, "-c", COPYING_PEER, "{queries}", "{output}"])
    options = ["--split", "test", "--reference", reference, "--peer", peer, "--results", tmp_path / "results"]
    command = [sys.executable, ROOT / "benchmarks" / "run.py", data, *options]
    first, second = (subprocess.run(command, capture_output=True, text=True, check=True) for _ in range(2))
    rows = {row["language"]: row for row in csv.DictReader(first.stdout.splitlines(), delimiter="\t")}
    assert list(rows) == ["aaa", "all (1)", "bbb", "trained on dev (1)"]
    figures = [rows["aaa"][name] for name in ("accuracy", "copy_accuracy", "best_published")]
    assert figures == ["75.00", "25.00", "70.00"]
    assert second.stdout == first.stdout
    assert second.stderr.startswith("reusing 4 results")


def test_plot_gives_small_and_large_sets_a_panel_each(tmp_path):
    heads = "language", "accuracy", "cpu_s", "official_accuracy", "official_cpu_s"
    rows = [
        ("a_small", "50", "2", "20", "1"),
        ("b_small", "61", "2", "20", "1"),
        ("a_large", "70", "4", "30", "1"),
    ]
    table = write_rows(tmp_path / "run.tsv", [heads, *rows, ("all (3)", "60", "8", "23", "3")])
    command = [sys.executable, ROOT / "benchmarks" / "plot.py", tmp_path / "plot.svg", "2022", table, table]
    subprocess.run(command, check=True)
    drawn = (tmp_path / "plot.svg").read_text(encoding="utf-8")
    assert all(f">{text}<" in drawn for text in ("2022 small", "2022 large", "55.5", "70.0"))
