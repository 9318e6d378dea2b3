import random

import pytest
from cli_helpers import (
    STEMS,
    SUFFIXES,
    assert_cli_error,
    generate_toy_rows,
    parse_tsv,
    run_command,
    write_rows,
)

from morphlattice import LimitError, audit, build, suggest

ROWS = generate_toy_rows(STEMS[::2])


def corrupt_rows(lemma, tag, row):
    return [row if (own[0], own[2]) == (lemma, tag) else own for own in ROWS]


def test_regular_data_has_no_suspects():
    assert audit(ROWS) == []


def test_typo_is_the_only_suspect_and_comes_with_the_expected_form():
    (suspect,) = audit(corrupt_rows("pala", "N;PL", ("pala", "plari", "N;PL")))
    assert suspect[:4] == ("pala", "plari", "N;PL", "palari")
    assert suspect.score > 0 and suspect.fits is None


def test_wrong_tag_comes_with_the_tag_that_fits():
    rows = [row for row in ROWS if row[:2] != ("pala", "palabek")]
    rows[rows.index(("pala", "palari", "N;PL"))] = ("pala", "palabek", "N;PL")
    (suspect,) = audit(rows)
    assert (suspect.form, suspect.expected, suspect.fits) == ("palabek", "palari", "N;DAT;SG")


def test_typo_comes_before_a_suppletive_form():
    rows = [*corrupt_rows("pala", "N;PL", ("pala", "palarri", "N;PL")), ("kolmo", "ukste", "N;PL")]
    assert [suspect.form for suspect in audit(rows)] == ["palarri", "ukste"]


def test_audit_reports_typo_in_duplicate_rows():
    typo = ("pala", "palarri", "N;PL")
    assert {suspect[:3] for suspect in audit([*ROWS, typo, typo, typo])} == {typo}


def test_one_row_cannot_be_checked():
    assert audit(ROWS[:1]) == []


def test_audit_command_prints_the_most_suspect_rows(tmp_path):
    rows = [*corrupt_rows("pala", "N;PL", ("pala", "palarri", "N;PL")), ("kolmo", "ukste", "N;PL")]
    result = run_command("audit", write_rows(tmp_path / "rows.tsv", rows), "--top", 1)
    assert [line[:4] for line in parse_tsv(result.stdout)] == [("pala", "palarri", "N;PL", "palari")]
    assert "unexpected form: 2" in result.stderr
    assert_cli_error(run_command("audit", tmp_path / "missing.tsv"), "missing.tsv")


@pytest.fixture(scope="module")
def classes():
    """Nouns of two arbitrary classes. The genitive is the same in both; the other cells show the class."""
    rng = random.Random(0)
    rows = []
    for stem in STEMS:
        vowel = rng.choice("eu")
        rows += [(stem, f"{stem}r{vowel}", "N;PL"), (stem, f"{stem}b{vowel}", "N;DAT;SG")]
        rows.append((stem, stem + "d", "N;GEN;SG"))
    mute, telling = STEMS[:30:3], STEMS[1:30:3]
    empty = {(stem, tag) for stem in mute for tag in ("N;PL", "N;DAT;SG")}
    empty |= {(stem, tag) for stem in telling for tag in ("N;PL", "N;GEN;SG")}
    return rows, empty, build([row for row in rows if (row[0], row[2]) not in empty])


def test_suggestions_ask_once_for_each_lemma_whose_class_is_unknown(classes):
    _, _, model = classes
    lemmas = [cell.lemma for cell in suggest(model, 5)]
    assert len(set(lemmas)) == 5 and set(lemmas) <= set(STEMS[:30:3])


def test_suggestions_are_the_empty_cells_and_no_others(classes):
    rows, empty, model = classes
    suggestions = suggest(model, 1000)
    assert sorted((cell.lemma, cell.tag) for cell in suggestions) == sorted(empty)
    assert all(cell.form == model.inflect(cell.lemma, cell.tag) for cell in suggestions)
    assert suggest(model.with_known(rows)) == []
    with pytest.raises(LimitError):
        suggest(model, 0)


def test_suggest_stops_scoring_after_enough_uncertain_cells():
    rng, tags = random.Random(0), ["N;PL", "N;GEN", "N;DAT"]
    lemmas = [first + second for first in STEMS[:30] for second in STEMS[:20]]
    model = build((lemma, lemma + rng.choice("aeiou"), rng.choice(tags)) for lemma in lemmas)
    reports = []
    suggestions = suggest(model, 5, progress=lambda stage, done, total: reports.append((done, total)))
    assert reports == [(0, 1200), (250, 1200)]
    assert len(suggestions) == 5 and all(cell.confidence < 0.5 for cell in suggestions)


def test_overridden_cell_is_not_suggested(tmp_path):
    write_rows(tmp_path / "rows.tsv", [*ROWS, ("kolmo", "kolmodu", "N;GEN;SG")])
    (tmp_path / "recipe.yaml").write_text("data: rows.tsv\nexceptions:\n  N;PL: {kolmo: ukste}\n")
    assert [cell.tag for cell in suggest(build(tmp_path / "recipe.yaml"))] == ["N;DAT;SG"]


def test_suggest_command_chooses_among_new_lemmas(tmp_path):
    build(ROWS).save(model := tmp_path / "model")
    result = run_command("suggest", model)
    assert (result.returncode, result.stdout) == (0, "") and "no cell is empty" in result.stderr
    among = write_rows(
        tmp_path / "cells.tsv", [(lemma, tag) for lemma in ("pala", "kolmo") for tag in SUFFIXES]
    )
    suggestions = parse_tsv(run_command("suggest", model, "--among", among).stdout)
    assert sorted(line[:3] for line in suggestions) == sorted(generate_toy_rows(["kolmo"]))


def test_typo_ranks_above_a_form_whose_prediction_violates_harmony():
    rows = [(stem, f"{stem}y{stem[-1]}", "N;ACC") for stem in STEMS if stem[1] == stem[-1] != "o"]
    rows += [("kutu", "kutuyu", "N;ACC"), ("lama", "lamaay", "N;ACC")]
    assert audit(rows)[0].form == "lamaay"
