import csv
import io
import re
import zipfile

import openpyxl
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

from morphlattice import DataError, build, fill, read_triples

HEAD = ["Lemma", *SUFFIXES, "Notes"]
FULL = [[stem, *(stem + ending for ending in SUFFIXES.values()), ""] for stem in STEMS[::6]]
GAPPED = ["sula", " sulari ", "", "—", '=1+1 <b>"']
TABLE = [["My nouns"], [], HEAD, *FULL, GAPPED, ["nolo"]]


def strip_mark(text):
    return re.fullmatch(r"(.*) \(\?\d+%\)", text)[1]


def test_gaps_get_marked_guesses_and_nothing_else_changes(tmp_path):
    result = run_command("fill", write_rows(tmp_path / "in.tsv", TABLE), "-o", tmp_path / "out.tsv")
    assert (result.returncode, result.stdout) == (0, "")
    assert "cells filled: 4" in result.stderr
    assert re.search(r"confidence 90-100%: cells: 4; accuracy: 100% \((\d+) of \1 held-out", result.stderr)
    *above, sula, nolo = parse_tsv((tmp_path / "out.tsv").read_text())
    assert above == parse_tsv((tmp_path / "in.tsv").read_text())[:-2]
    assert [*sula[:2], "", *sula[3:]] == GAPPED
    assert list(map(strip_mark, [sula[2], *nolo[1:]])) == ["suladu", "nolori", "nolodu", "nolobek"]


def test_filling_again_does_not_learn_from_the_guesses(tmp_path):
    first = fill(write_rows(tmp_path / "in.tsv", TABLE), tmp_path / "out.csv")
    assert fill(tmp_path / "out.csv", tmp_path / "again.csv") == first
    assert (tmp_path / "again.csv").read_bytes() == (tmp_path / "out.csv").read_bytes()


def test_a_semicolon_csv_stays_one_and_a_guess_is_never_a_formula(tmp_path):
    with open(tmp_path / "in.csv", "w", encoding="cp1252", newline="") as stream:
        csv.writer(stream, delimiter=";").writerows([HEAD, *FULL, ["=1+1é", "", "-", "-", "two\nlines"]])
    fill(tmp_path / "in.csv", tmp_path / "out.csv", encoding="cp1252", marks=False)
    with open(tmp_path / "out.csv", encoding="utf-8-sig", newline="") as stream:
        assert list(csv.reader(stream, delimiter=";"))[-1] == ["=1+1é", "'=1+1éri", "-", "-", "two\nlines"]


def test_text_written_into_a_workbook_stays_text(tmp_path):
    fill(write_rows(tmp_path / "in.tsv", [*TABLE, ["=A1"]]), tmp_path / "out.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active)
    assert {cell.data_type for row in rows for cell in row if cell.value} == {"s"}
    assert (rows[-3][4].value, strip_mark(rows[-1][1].value)) == (GAPPED[4], "=A1ri")


def test_a_workbook_keeps_its_formulas_merges_and_other_sheets(tmp_path):
    book = openpyxl.Workbook()
    for row in [HEAD, ["sula", "sulari"], ["nolo", '=A3&"ri"', None, "nolobek"], *FULL]:
        book.active.append(row)
    book.active.merge_cells("B2:D2")
    book.create_sheet("Other")["A1"] = 7
    book.save(tmp_path / "in.xlsx")
    with pytest.warns(UserWarning, match="not 'Other'"):
        (guess,) = fill(tmp_path / "in.xlsx", tmp_path / "out.xlsx")
    sheet, other = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert (guess.line, guess.column, strip_mark(sheet["C3"].value)) == (3, 3, "nolodu")
    assert (sheet["C3"].fill.fill_type, sheet["D3"].fill.fill_type) == ("solid", None)
    assert (sheet["B3"].value, str(sheet.merged_cells), other["A1"].value) == ('=A3&"ri"', "B2:D2", 7)


def test_a_model_fills_a_table_or_a_list_that_has_no_forms(tmp_path):
    model = build(generate_toy_rows(STEMS[::6]))
    for rows in [["lemma", "N;PL"], ["sula"]], [["sula", "", "N;PL"]]:
        fill(write_rows(tmp_path / "in.tsv", rows), tmp_path / "out.tsv", model=model, marks=False)
        assert parse_tsv((tmp_path / "out.tsv").read_text())[-1][:2] == ("sula", "sulari")
    with pytest.raises(DataError, match="no row has"):
        fill(tmp_path / "in.tsv", tmp_path / "out.tsv")


def test_fill_does_not_overwrite_its_table(tmp_path):
    table = write_rows(tmp_path / "in.tsv", TABLE)
    assert_cli_error(run_command("fill", table, "-o", table), "this is the input")


def test_fill_replaces_another_file_only_with_force_and_keeps_the_table_private(tmp_path):
    table, output = write_rows(tmp_path / "in.tsv", TABLE), write_rows(tmp_path / "notes.tsv", [["notes"]])
    table.chmod(0o600)
    with pytest.raises(DataError, match="force=True"):
        fill(table, output)
    assert output.read_text() == "notes\n"
    assert len(fill(table, output, force=True)) == 4
    assert output.stat().st_mode & 0o777 == 0o600


def test_edited_guess_with_its_mark_is_kept(tmp_path):
    table = write_rows(tmp_path / "in.tsv", [HEAD, *FULL, ["nolo", "nulri (?97%)", "-", "-"]])
    with pytest.warns(UserWarning, match="'nulri' .* now 'nolori'"):
        assert fill(table, tmp_path / "out.tsv") == []
    assert (tmp_path / "out.tsv").read_text() == table.read_text()


def test_homonyms_in_separate_rows_are_filled_separately(tmp_path):
    homonyms = [["nolo", "nulik", "nulid", "-"], ["nolo", "nolori", "", "-"]]
    guesses = fill(write_rows(tmp_path / "in.tsv", [HEAD, *FULL, *homonyms]), tmp_path / "out.tsv")
    assert [guess.form for guess in guesses] == ["nolodu"]


def test_formula_guard_is_removed_on_reading(tmp_path):
    table = write_rows(tmp_path / "in.tsv", [["lemma", "N;PL"], ["-ka", "-kami"], ["-to", "-tomi"], ["-ne"]])
    fill(table, tmp_path / "out.csv", marks=False)
    assert read_triples(tmp_path / "out.csv")[-1] == ("-ne", "-nemi", "N;PL")


def test_model_leaves_a_column_with_an_unknown_feature_empty(tmp_path):
    table = write_rows(tmp_path / "in.tsv", [["lemma", "N;PL", "N;ABL;PL"], ["sula"]])
    with pytest.warns(UserWarning, match="ABL"):
        guesses = fill(table, tmp_path / "out.tsv", model=build(generate_toy_rows(STEMS[::6])))
    assert [guess.form for guess in guesses] == ["sulari"]


def test_workbook_keeps_cached_values_and_extensions_on_the_sheet_that_was_read(tmp_path):
    workbook = openpyxl.Workbook()
    for row in [["lemma", "V;PST"], ["walk", '=A2&"ed"'], ["talk", "talked"], ["jump"]]:
        workbook.active.append(row)
    workbook.create_sheet("Summary", 0)["A1"] = "=1+1"
    workbook.save(buffer := io.BytesIO())
    extension = b'<extLst><ext uri="x" xmlns:x14="urn:x14"><x14:dataValidations/></ext></extLst>'
    member = "xl/worksheets/sheet2.xml"
    with zipfile.ZipFile(buffer) as source, zipfile.ZipFile(tmp_path / "in.xlsx", "w") as table:
        for name in source.namelist():
            xml = re.sub(
                rb'"B2"[^>]*>(<f>.*?</f>).*?</c>', rb'"B2" t="str">\1<v>walked</v></c>', source.read(name)
            )
            table.writestr(name, xml.replace(b"</worksheet>", extension + b"</worksheet>"))
    fill(tmp_path / "in.xlsx", tmp_path / "out.xlsx", marks=False)
    assert [row.form for row in read_triples(tmp_path / "out.xlsx")] == ["walked", "talked", "jumped"]
    with zipfile.ZipFile(tmp_path / "out.xlsx") as output:
        assert b"<x14:dataValidations/>" in output.read(member) and b"<f>" in output.read(member)


def test_confidence_bands_measure_accuracy_on_held_out_forms(tmp_path):
    """The first lemma's plural is suppletive, so only a leak of its own form could predict it."""
    table = [HEAD, [FULL[0][0], "wug", *FULL[0][2:]], *FULL[1:], ["nolo"]]
    bands = fill(write_rows(tmp_path / "in.tsv", table), tmp_path / "out.tsv").bands
    assert [band.minimum for band in bands] == [0.9, 0.6, 0]
    assert sum(band.guess_count for band in bands) == 3
    assert sum(band.tested_count for band in bands) == 3 * len(FULL)
    assert 3 * len(FULL) - 3 <= sum(band.correct_count for band in bands) < 3 * len(FULL)
