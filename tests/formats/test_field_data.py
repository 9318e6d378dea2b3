"""Data as a field linguist keeps it: glosses, a gender column, gaps and stray marks."""

import warnings
from math import exp, nan

import pytest
from cli_helpers import ROOT, STEMS, assert_cli_error, generate_toy_rows, run_command, write_rows

import morphlattice
from morphlattice import DataError, SkippedDataWarning, build, read_triples

PLURALS = {"m": "k", "f": "wa", "n": "ste"}
GENDERS = {stem: "mfn"[i * i % 7 % 3] for i, stem in enumerate(STEMS[::3])}


@pytest.fixture(scope="module")
def gender_model(tmp_path_factory):
    rows = [("Lemma", "Form", "Gloss", "Gender")]
    for stem, gender in GENDERS.items():
        rows += [(stem, stem + PLURALS[gender], "pl", gender), (stem, "u" + stem, "1sg.POSS", gender)]
    return build(write_rows(tmp_path_factory.mktemp("field") / "nouns.tsv", rows))


@pytest.fixture(scope="module")
def toy():
    return build(generate_toy_rows(STEMS[::9]))


def test_omitted_gender_is_completed_from_lemma(gender_model):
    assert set(GENDERS.values()) == set(PLURALS)
    assert gender_model.inflect_batch((stem, "pl") for stem in GENDERS) == [
        stem + PLURALS[gender] for stem, gender in GENDERS.items()
    ]
    assert gender_model.with_known([("sulo", "usulo", "1sg.POSS;f")]).inflect("sulo", "pl") == "sulowa"


def test_paradigm_has_only_cells_of_lemmas_gender(gender_model):
    for stem, gender in GENDERS.items():
        assert [cell.tag for cell in gender_model.paradigm(stem)] == [f"1sg.POSS;{gender}", f"pl;{gender}"]
    assert [cell.form for cell in gender_model.paradigm("sulo", "f")] == ["usulo", "sulowa"]


def test_no_cell_of_another_gender_is_suggested(gender_model):
    assert morphlattice.suggest(gender_model) == []


def test_sparse_rows_make_no_feature_lexical():
    rows = generate_toy_rows(STEMS[:30])
    model = build(row for i, row in enumerate(rows) if i % 4)
    assert {len(model.paradigm(stem)) for stem in STEMS[:30]} == {3}


def test_placeholders_and_variant_separators_are_not_learnt(tmp_path):
    forms = {"dream": "dreamed / dreamt", "must": "—", "wug": "?", "sulat": "su~sulat", "-": "-"}
    rows = [("lemma", "form", "tag"), *((lemma, form, "V;PST") for lemma, form in forms.items())]
    for name, lines in ("list.tsv", rows), ("bare.tsv", rows[1:]):
        with pytest.warns(SkippedDataWarning, match="left out 1 row"):
            triples = read_triples(write_rows(tmp_path / name, lines))
        assert [row.form for row in triples] == ["dreamed", "dreamt", "su~sulat", "-"]
    assert [row.form for row in read_triples(tmp_path / "bare.tsv", literal=True)] == [*forms.values()]


def test_tilde_separates_variants_only_between_spaces(tmp_path):
    table = write_rows(
        tmp_path / "t.tsv", [("lemma", "V;FUT", "V;PST"), ("sulat", "su~sulat", "sula ~ sulu")]
    )
    assert [row.form for row in read_triples(table)] == ["su~sulat", "sula", "sulu"]


def test_space_next_to_direction_mark_is_stripped(tmp_path, toy):
    path = write_rows(tmp_path / "marks.tsv", [("pala \u200f", "\u200f palari", "N;PL")])
    assert read_triples(path) == [("pala", "palari", "N;PL")]
    assert toy.inflect("sulo \u200f", "N;PL") == "sulori"


def test_fill_skips_column_with_unknown_feature(tmp_path):
    rows = [("lemma", "V;PST", "V;PST;NEG"), ("walk", "walked", ""), ("talk", "", "")]
    with pytest.warns(SkippedDataWarning, match="shows NEG: 2"):
        guesses = morphlattice.fill(write_rows(tmp_path / "t.tsv", rows), tmp_path / "out.tsv")
    assert [(guess.form, guess.tag) for guess in guesses] == [("talked", "V;PST")]


def test_capital_that_training_lacks_is_kept(toy):
    assert toy.inflect_batch([("Pilo", "N;PL"), ("PiLo", "N;PL")]) == ["Pilori", "PiLori"]


def test_capital_vowel_takes_part_in_harmony():
    model = build("example:turkish")
    lemmas = ["Ok", "Öz", "Irk", "İp", "Ut"]
    plurals = ["Oklar", "Özler", "Irklar", "İpler", "Utlar"]
    assert model.inflect_batch((lemma, "N;PL") for lemma in lemmas) == plurals
    assert model.score("Ok", "Oklar", "N;PL") > -0.7


def test_initial_capital_is_restored_on_stem_token():
    stems = ["bal", "tim", "sor", "kun", "lep", "mag"]
    model = build([(stem, f"am ge{stem}", "X") for stem in stems] + [("mit", "am gemit", "X")])
    assert model.inflect("Tol", "X") == "am Getol"


def test_gloss_may_join_its_features_with_hyphens(toy):
    assert toy.inflect("pilo", "N-PL") == "pilori"


def test_all_known_forms_of_cell_come_first(toy):
    model = toy.with_known([("sulo", "sulix", "N;PL"), ("sulo", "sülen", "N;PL")])
    candidates = model.nbest("sulo", "N;PL", 50)
    assert [form for form, _ in candidates[:2]] == ["sulix", "sülen"]
    assert exp(model.score("sulo", "sülen", "N;PL")) == pytest.approx(0.5, abs=0.01)
    assert 0.99 < sum(exp(score) for _, score in candidates) <= 1


def test_known_form_with_exact_tag_takes_precedence(toy):
    model = toy.with_known([("sulo", "sulox", "N;PL;DIM"), ("sulo", "sulix", "N;PL")])
    with warnings.catch_warnings(action="ignore"):
        assert model.inflect("sulo", "N;PL") == "sulix"


def test_known_form_with_unseen_tag_is_reported(toy):
    with pytest.warns(SkippedDataWarning, match="no training row has the tag N;GEN;PL"):
        assert toy.with_known([("sulo", "sulix", "N;GEN;PL")]).inflect("sulo", "N;GEN;PL") == "sulix"


@pytest.mark.parametrize(
    "row", [("a", None, "X"), ("a", nan, "X"), ("a", "b"), ("a", "", "X"), ("a\ud800", "b", "X")]
)
def test_invalid_row_from_python_is_rejected_by_its_number(toy, row):
    for use in build, toy.with_known:
        with pytest.raises(DataError, match="row 2 "):
            use([("pala", "palari", "N;PL"), row])


def test_lemma_that_is_not_text_is_rejected(toy, tmp_path):
    with pytest.raises(DataError, match="not text"):
        toy.lattice("a\ud800", "N;PL")
    toy.save(path := tmp_path / "toy.model")
    assert_cli_error(run_command("inflect", path, "--lemma", "a\tb", "--tag", "N;PL"), "tab")
    assert_cli_error(run_command("paradigm", path, "a\udcffb"), "not text")


def test_dev_row_with_too_many_unseen_symbols_does_not_stop_build():
    foreign = "".join(chr(0x430 + i) + "a" for i in range(30))
    model = build(generate_toy_rows(STEMS[::9]), dev=[(foreign, foreign, "N;PL"), ("sulo", "sulori", "N;PL")])
    assert model.inflect("sulo", "N;PL") == "sulori"


def test_upper_case_lemma_gives_upper_case_form_except_suffix():
    model = build("example:english")
    assert model.inflect_batch([("GO", "V;PST"), ("TRY", "V;PST")]) == ["WENT", "TRIED"]
    assert model.inflect("LAB", "N;PL") == "LABs"


def test_capitalized_lemma_uses_known_forms_of_lower_case_lemma():
    model = build("example:english").with_known([("go", "goed", "V;PST")])
    assert model.inflect("Go", "V;PST") == "Goed"


@pytest.mark.filterwarnings("ignore:.*overrules the training row")
def test_capitalized_lemma_uses_overrides_of_lower_case_lemma(tmp_path):
    recipe = tmp_path / "english.yaml"
    recipe.write_text(
        f"""data: {ROOT / "grammars" / "english.tsv"}
exceptions:
  N;PL: {{wug: wuggen}}
bans:
  V;PST: [i → a / _n]
""",
        encoding="utf-8",
    )
    model = build(recipe)
    assert model.inflect("Wug", "N;PL") == "Wuggen"
    assert "SPRANK" not in dict(model.nbest("SPRINK", "V;PST", 50))
    assert [cell.form for cell in model.paradigm("Child") if cell.attested].count("Children") == 1


def test_wug_scores_ignore_rare_capital():
    wugs = morphlattice.WugTest(build("example:english"))
    for score in wugs.plausibility, wugs.production:
        assert score("Wug", "Wugged", "V;PST") == score("wug", "wugged", "V;PST") > 0.1
    assert all(form.startswith("W") for form, _ in wugs.propose("Wug", "V;PST"))
