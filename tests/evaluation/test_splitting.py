import random

import pytest
from cli_helpers import STEMS, assert_cli_error, generate_toy_rows, parse_tsv, run_command, write_rows

from morphlattice import DataError, Triple, cross_validate, split, write_split
from morphlattice.evaluation.splitting import compute_accuracy_interval

ROWS = [Triple(*row) for row in generate_toy_rows(STEMS[:100])]


def test_split_files_share_no_lemma_and_lose_no_row(tmp_path):
    result = run_command("split", write_rows(tmp_path / "toy", ROWS), "-o", tmp_path / "new" / "toy")
    assert [size for _, size in parse_tsv(result.stdout)] == ["240", "30", "30"]
    parts = [parse_tsv((tmp_path / "new" / f"toy.{name}").read_text()) for name in ("train", "dev", "test")]
    assert sorted(sum(parts, [])) == sorted(ROWS)
    assert sum(len({row[0] for row in part}) for part in parts) == 100


def test_cross_validation_writes_out_of_fold_lists_and_keeps_its_input(tmp_path):
    data_path = write_rows(tmp_path / "toy.tsv", [*ROWS[:60], ("go", "went", "N;PL")])
    options = ["evaluate", "--cross-validate", data_path, "--folds", 2, "-o"]
    assert run_command(*options, tmp_path / "lists.tsv").returncode == 0
    rows = parse_tsv((tmp_path / "lists.tsv").read_text())
    assert {row[:3] for row in rows} >= {*ROWS[:60], ("go", "gori", "N;PL")}
    assert all(form != "went" and float(score) <= 0 for _, form, _, score in rows)
    assert_cli_error(run_command(*options, data_path), "this is the input")


def test_split_depends_on_the_seed_and_not_on_the_order_of_rows():
    assert set(split(ROWS)["test"]) == set(split(ROWS[::-1])["test"]) != set(split(ROWS, seed=1)["test"])


def test_cells_variants_and_a_lemmas_encodings_stay_together():
    variants = [row._replace(form=row.form + "x", tag=row.tag.lower()) for row in ROWS]
    test = split(ROWS + variants, by="cell")["test"]
    assert len(test) == 2 * len({(row.lemma, row.tag.upper()) for row in test}) == 60
    spelled = [row._replace(lemma=row.lemma + mark) for row in ROWS for mark in ("é", "e\u0301")]
    assert len({row.lemma[:4] for row in split(spelled)["test"]}) == 10


def test_three_lemmas_split_and_two_do_not():
    assert [len(part) for part in split(ROWS[:9], dev=0.6, test=0.3).values()] == [3, 3, 3]
    with pytest.raises(DataError, match="too few lemmas"):
        split(ROWS[:6])


def test_example_is_split_by_name_into_a_directory(tmp_path):
    names = [path for path, _ in parse_tsv(run_command("split", "example:german", "-o", tmp_path).stdout)]
    assert names == [f"{tmp_path}/german.{part}" for part in ("train", "dev", "test")]


def test_split_does_not_overwrite_its_input(tmp_path):
    source = write_rows(tmp_path / "toy.train", ROWS)
    assert_cli_error(run_command("split", source, "-o", tmp_path / "toy"), "this is the input")
    assert parse_tsv(source.read_text()) == ROWS


def test_cross_validation_does_not_see_the_held_out_forms(tmp_path):
    generator = random.Random(0)
    suppletive = [row._replace(form="".join(generator.choices("vwxyz", k=7))) for row in ROWS[90:120]]
    result = run_command(
        "evaluate", "--cross-validate", write_rows(tmp_path / "toy", ROWS[:90] + suppletive), "--folds", 4
    )
    lines = {name: values for name, *values in parse_tsv(result.stdout)}
    low, high = map(float, lines["95% interval:"])
    assert 50 < low < float(lines["accuracy:"][0]) <= 75 < high < 95
    assert (lines["cells:"], lines["lemmas:"]) == (["120"], ["40"])


def test_perfect_score_on_few_lemmas_still_has_a_wide_interval():
    result = cross_validate(ROWS[:30], folds=2)
    assert (result.accuracy, round(result.low), round(result.high)) == (100, 72, 100)


def test_interval_has_nominal_coverage_with_correlated_cells():
    generator = random.Random(0)

    def lemma():
        probability = 0.95 if generator.random() < 0.75 else 0.35
        return sum(generator.random() < probability for _ in range(10)), 10

    intervals = [compute_accuracy_interval([lemma() for _ in range(30)]) for _ in range(500)]
    assert 0.92 < sum(low < 0.8 < high for low, high in intervals) / 500 < 0.99


def test_split_does_not_replace_a_users_dev_file(tmp_path):
    dev_path = write_rows(tmp_path / "toy.dev", ROWS[:1])
    assert_cli_error(
        run_command("split", write_rows(tmp_path / "rows", ROWS), "-o", tmp_path / "toy"),
        "toy.dev",
        "--force",
    )
    assert not (tmp_path / "toy.train").exists()
    with pytest.warns(UserWarning, match="toy.dev: not part of this split"):
        write_split(split(ROWS, dev=0), tmp_path / "toy")
    assert parse_tsv(dev_path.read_text()) == ROWS[:1]


def test_split_deletes_a_stale_part_of_an_earlier_split(tmp_path):
    write_split(split(ROWS), tmp_path / "toy")
    write_split(split(ROWS, dev=0, seed=1), tmp_path / "toy")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["toy.test", "toy.train"]


def test_split_and_cross_validate_accept_tuples_and_dictionaries():
    assert split([tuple(row) for row in ROWS]) == split(ROWS)
    assert cross_validate([row._asdict() for row in ROWS[:30]], folds=2).accuracy == 100
