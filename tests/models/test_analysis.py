import random
import unicodedata
from math import exp

import pytest
from cli_helpers import (
    ROOT,
    STEMS,
    assert_cli_error,
    generate_toy_rows,
    parse_tsv,
    run_command,
    start_command,
)

import morphlattice
from morphlattice import DataError, LimitError, analyze, analyze_batch, build


@pytest.fixture(scope="module")
def english():
    return build(ROOT / "grammars/english.tsv")


@pytest.fixture(scope="module")
def english_file(english, tmp_path_factory):
    english.save(path := tmp_path_factory.mktemp("analysis") / "english.model")
    return path


def list_readings(model, form, n=None):
    return [reading[:2] for reading in analyze(model, form, n)]


def from_recipe(tmp_path, text):
    (path := tmp_path / "recipe.yaml").write_text(text, encoding="utf-8")
    return build(path)


def test_ambiguous_form_has_all_its_readings(english):
    assert set(list_readings(english, "leaves")) == {("leaf", "N;PL"), ("leave", "V;PRS;3;SG")}


def test_every_training_row_is_attested_reading_of_its_form(english):
    for row, results in zip(english.rows, analyze_batch(english, [row.form for row in english.rows])):
        assert (row.lemma, row.tag, True) in [(r.lemma, r.tag, r.attested) for r in results]


@pytest.mark.parametrize(
    "language, form, lemma, tag",
    [
        ("english", "blorked", "blork", "V;PST"),
        ("english", "glipped", "glip", "V;PST"),
        ("english", "glorries", "glorry", "V;PRS;3;SG"),
        ("english", "жork3ing", "жork3", "V;V.PTCP;PRS"),
        ("german", "gebrummt", "brummen", "V.PTCP;PST"),
        ("tagalog", "tumatalon", "talon", "V;IPFV;AGFOC"),
    ],
)
def test_unseen_form_is_lemmatized(language, form, lemma, tag):
    model = build(
        [row for row in morphlattice.read_triples(ROOT / f"grammars/{language}.tsv") if row[0] != lemma]
    )
    assert (lemma, tag) in list_readings(model, form, 5)


def test_separated_particle_is_restored_as_prefix():
    rows = [(p + stem + "en", f"{stem}t {p}", "V;3") for p in ("auf", "ein") for stem in STEMS[::6]]
    assert list_readings(build(rows), "molkat ein", 1) == [("einmolkaen", "V;3")]


def test_full_reduplication_is_inverted():
    model = build([(stem, f"{stem}-{stem}", "N;PL") for stem in STEMS[::4]])
    assert list_readings(model, "kamilo-kamilo", 1) == [("kamilo", "N;PL")]


def test_known_lemma_outranks_unseen_lemma(english):
    for lemma in "blork", "blorke":
        row = (lemma, lemma + "s", "V;PRS;3;SG")
        for model in build([*english.rows, row]), english.with_known([row]):
            assert analyze(model, "blorked")[0].lemma == lemma


def test_cell_with_different_attested_form_is_penalized(english):
    rows = [row for row in english.rows if row.lemma != "leave"] + [("leave", "left", "V;V.PTCP;PST")]
    scores = {reading[:2]: reading.score for reading in analyze(build(rows), "leaved", 100)}
    assert max(scores, key=scores.get) == ("leave", "V;PST")
    assert scores["leave", "V;V.PTCP;PST"] < -7


def test_scores_are_probabilities_that_do_not_depend_on_length_of_list(english):
    everything = analyze(english, "blorked", 1000)
    assert sum(exp(reading.score) for reading in everything) == pytest.approx(1)
    assert analyze(english, "blorked", 2) == everything[:2]
    assert [r.score for r in everything] == sorted((r.score for r in everything), reverse=True)


def test_nfd_and_nfc_forms_have_equal_readings():
    model = build(generate_toy_rows([stem.replace("a", "ä") for stem in STEMS[::3]]))
    assert analyze(model, unicodedata.normalize("NFD", "pälkäri")) == analyze(model, "pälkäri") != []


def test_random_strings_get_distinct_readings(english):
    rng = random.Random(0)
    for _ in range(100):
        form = "".join(rng.choices("aeings d[]\\\x01\x02é한", k=rng.randint(1, 12))).strip() or "a"
        results = list_readings(english, form, 20)
        assert len(set(results)) == len(results) and all(lemma for lemma, _ in results)


def test_override_rules_are_inverted_without_data(tmp_path):
    rules = "rules:\n  V;PST:\n    - -ed\n    - -y → -ied / C_\n    - i → u / _ng\n"
    model = from_recipe(tmp_path, rules + "exceptions:\n  V;PST: {go: went}\n")
    assert list_readings(model, "went") == [("go", "V;PST")]
    assert list_readings(model, "goed") == []
    assert sorted(list_readings(model, "spied")) == [("spi", "V;PST"), ("spy", "V;PST")]
    assert list_readings(model, "flung") == [("fling", "V;PST")]
    assert list_readings(model, "flunk") == []


def test_recipe_overrides_readings(tmp_path):
    data = f"data: {ROOT / 'grammars/english.tsv'}\n"
    with pytest.warns(morphlattice.SkippedDataWarning, match="overrules"):
        model = from_recipe(tmp_path, data + "exceptions:\n  V;PST: {leave: leaved}\nbans:\n  N;PL: -s\n")
    assert list_readings(model, "left") == [("leave", "V;V.PTCP;PST")]
    assert list_readings(model, "leaved")[0] == ("leave", "V;PST")
    assert ("blork", "V;PRS;3;SG") in list_readings(model, "blorks", 50)
    assert ("blork", "N;PL") not in list_readings(model, "blorks", 50)


def test_lemma_over_length_limit_is_excluded():
    model = build([(stem + "ré", stem, "V;IMP") for stem in STEMS[::4]])
    assert list_readings(model, "pa" * 127) == [("pa" * 127 + "ré", "V;IMP")]
    assert list_readings(model, "pa" * 128) == []


def test_invalid_arguments_are_rejected(english):
    with pytest.raises(DataError, match="empty"):
        analyze(english, " ")
    with pytest.raises(LimitError, match="256"):
        analyze(english, "a" * 300)
    with pytest.raises(DataError, match="list of forms"):
        analyze_batch(english, "leaves")


def test_command_output_equals_api_result(english, english_file, tmp_path):
    (path := tmp_path / "forms.txt").write_bytes("\ufeffleaves \r\n\r\nblorked, oh\t\r\nblorked".encode())
    results = parse_tsv(run_command("analyze", english_file, path, "--nbest", 3).stdout)
    expected = [
        (reading.lemma, form, reading.tag, pytest.approx(reading.score, abs=1e-4))
        for form in ("leaves", "blorked, oh", "blorked")
        for reading in analyze(english, form, 3) or [morphlattice.Reading("", "", float("-inf"), False)]
    ]
    assert [(*line[:3], float(line[3])) for line in results] == expected


def test_pipe_is_answered_line_by_line(english_file):
    with start_command("analyze", english_file, "--nbest", 1) as process:
        process.stdin.write("went\n")
        process.stdin.flush()
        assert process.stdout.readline().startswith("go\twent\tV;PST\t")


def test_line_with_more_columns_is_rejected_or_skipped(english_file, tmp_path):
    (path := tmp_path / "forms.txt").write_text("went\ngo\twent\tV;PST\n")
    assert_cli_error(run_command("analyze", english_file, path), "forms.txt:2", "one form a line")
    result = run_command("analyze", english_file, path, "--keep-going", "--nbest", 1)
    assert (result.returncode, [line[0] for line in parse_tsv(result.stdout)]) == (1, ["go", ""])
