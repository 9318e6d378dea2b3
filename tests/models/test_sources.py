"""Several sources, frequencies, gaps and unknown features."""

import pickle
import random

import pytest

from morphlattice import DataError, analyze, build, load, read_triples
from morphlattice.fst.errors import UnknownFeatureWarning

ROWS = [(lemma, f"{lemma}ed", "V;PST") for lemma in ("walk", "talk", "jump", "dream")]


def test_frequencies_order_variants_from_several_sources_and_are_saved(tmp_path):
    variants = [("dream", "dreamt", "V;PST")]
    assert build(ROWS, variants).inflect("dream", "V;PST") == "dreamed"
    (tmp_path / "words.tsv").write_text("dreamt\t9\ndreamed\t2\n")
    build(ROWS, variants, frequencies=tmp_path / "words.tsv").save(tmp_path / "model")
    model = load(tmp_path / "model")
    assert model.inflect("dream", "VBD") == "dreamt"
    assert model.counts[variants[0]] == 9


def test_unknown_feature_gets_no_form_without_guess():
    model = build(ROWS)
    with pytest.raises(DataError, match="FUT"):
        model.inflect("walk", "V;FUT")
    with pytest.warns(UnknownFeatureWarning, match="FUT"):
        assert model.inflect_batch([("walk", "V;FUT"), ("walk", "V;PST")]) == ["", "walked"]
    with pytest.warns(UnknownFeatureWarning, match="FUT"):
        assert model.inflect("walk", "V;FUT", guess=True) in ("walk", "walked")


def test_gap_is_saved_and_never_predicted(tmp_path):
    rows = [*ROWS, ("must", "#DEF#", "V;PST")]
    (tmp_path / "rows.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
    build(tmp_path / "rows.tsv").save(tmp_path / "model")
    model = pickle.loads(pickle.dumps(load(tmp_path / "model")))
    assert model.inflect_batch([("must", "V;PST")]) == [""]
    assert "must" not in [reading.lemma for reading in analyze(model, "musted")]


def test_analysis_restores_rare_capital():
    assert analyze(build(ROWS), "Walked")[0].lemma == "Walk"


def test_data_frames_and_dictionaries_are_accepted_as_rows_and_queries():
    pandas = pytest.importorskip("pandas")
    records = [{"tag": tag, "form": form, "lemma": lemma} for lemma, form, tag in ROWS]
    queries = [{"tag": "V;PST", "lemma": "blink"}]
    for convert in list, pandas.DataFrame:
        model = build(convert(records), dev=convert(records))
        assert model.rows == ROWS
        assert model.inflect_batch(convert(queries)) == ["blinked"]
        assert model.score_batch(convert(records)) == model.score_batch(ROWS)
        known = convert([{"tag": "V;PST", "form": "blank", "lemma": "blink"}])
        assert model.with_known(known).inflect("blink", "V;PST") == "blank"


def test_order_of_training_and_dev_rows_changes_no_prediction():
    cells = {(row.lemma, row.tag): row for row in read_triples("example:german.tsv")}
    rows = list(cells.values())
    train, dev = rows[: len(rows) * 3 // 4], rows[len(rows) * 3 // 4 :]
    pairs = [(f"{row.lemma[0]}l{row.lemma[1:]}", row.tag) for row in rows[::3]]
    expected = build(train, dev=dev).nbest_batch(pairs, guess=True)
    generator = random.Random(0)
    shuffled = build(generator.sample(train, len(train)), dev=generator.sample(dev, len(dev)))
    assert shuffled.nbest_batch(pairs, guess=True) == expected


def test_part_of_speech_is_recognized_in_every_tag_scheme():
    model = build([("walk", "walked", "VBD"), ("walk", "walking", "VBG"), ("cat", "cats", "NNS")])
    assert [cell.tag for cell in model.paradigm("walk")] == ["VBD", "VBG"]
    assert [cell.form for cell in model.paradigm("dog", "N")] == ["dogs"]


def test_saved_lattice_is_no_more_readable_than_model_file(tmp_path):
    build(ROWS).save(tmp_path / "model")
    (tmp_path / "model").chmod(0o600)
    load(tmp_path / "model").lattice("walk", "V;PST").save(tmp_path / "walk.att")
    assert (tmp_path / "walk.att").stat().st_mode & 0o077 == 0
