"""Spreadsheets under their keepers' own headings. The words and ratings are model-written."""

import pytest
from cli_helpers import STEMS, assert_cli_error, parse_tsv, run_command, write_rows

from morphlattice import DataError, SkippedDataWarning, WugTest, build, evaluate_wugs, fill, read_triples
from morphlattice.nonce_words.ratings import read_ratings, read_untagged

MEANINGS = [
    "house",
    "book",
    "eye",
    "arm",
    "school",
    "village",
    "girl",
    "hand",
    "tree",
    "child",
    "door",
    "cart",
]
NOUNS = dict(zip(STEMS[::6], MEANINGS))
ENDINGS = {"NOM.PL": "ri", "GEN.SG": "du", "DAT.PL": "ribek"}
ROWS = [(stem, stem + ending, tag) for stem in NOUNS for tag, ending in ENDINGS.items()]


@pytest.fixture
def sheet(tmp_path):
    def save(header, template, rows=ROWS, name="sheet.tsv"):
        lines = [
            template.format(*row, n=n, meaning=NOUNS.get(row[0]), parts=row[-1].split("."))
            for n, row in enumerate(rows, 1)
        ]
        return write_rows(tmp_path / name, [line.split("|") for line in [header] * bool(header) + lines])

    return save


@pytest.mark.parametrize(
    "header, template",
    [
        ("No.|Citation form|English|Elicited form|Gloss|Speaker", "{n}|{0}|{meaning}|{1}|{2}|AY"),
        ("ID|Root|Meaning|Word|Category", "{n}|{0}|{meaning}|{1}|{2}"),
        ("Lemma|Gloss|Form|Grammatical gloss", "{0}|{meaning}|{1}|{2}"),
        ("Stem|As heard|Slot|Consultant|Source", "{0}|{1}|{2}|AY|notebook {n}"),
        ("Lexeme|Form|Gloss", "{0}|{1}|{meaning}-{2}"),
        ("Lexeme|Form|Gloss", "{0}|{1}|{parts[0]}-big.{meaning}={parts[1]}"),
    ],
)
def test_list_columns_are_detected_by_content(sheet, header, template):
    assert read_triples(sheet(header, template)) == ROWS


def test_tag_may_be_spread_over_columns(sheet):
    expected = [(lemma, form, tag.replace(".", ";")) for lemma, form, tag in ROWS]
    template = "{0}|{1}|{parts[0]}|{parts[1]}"
    assert read_triples(sheet("Noun|Form|Case|Number", template)) == expected
    assert read_triples(sheet("Noun|Form|Kasus|Zahl", template), columns="tag=Kasus,tag=Zahl") == expected
    with pytest.raises(DataError, match="no tag column.*tag=HEADING.*Kasus, Zahl"):
        read_triples(sheet("Noun|Form|Kasus|Zahl", template))


def test_translations_are_never_learnt_as_tags(sheet):
    with pytest.raises(DataError, match="names no tag column"):
        read_triples(sheet("Lemma|Form|Gloss", "{0}|{1}|{meaning}"))


def test_lower_case_feature_is_not_parsed_as_stem_gloss(sheet):
    assert read_triples(sheet("Lemma|Form|Gloss", "{0}|{1}|{2}.short"))[0].tag == "NOM.PL.short"


def test_header_supplies_roles_that_columns_option_omits(sheet):
    assert read_triples(sheet("Lemma|Old|New|Tag", "{0}|{1}x|{1}|{2}"), columns="form=New") == ROWS
    lexicon = sheet("Wort|Mehrzahl|Zahl", "{0}|{1}|{n}", ROWS[::3])
    for columns in "lemma=Wort", "lemma=Wort,form=Mehrzahl":
        assert read_triples(lexicon, columns=columns) == [(*row[:2], "Mehrzahl") for row in ROWS[::3]]


def test_table_omits_numbers_references_and_translations(sheet):
    path = sheet("Item|Toyish|German|plural|my X|Source", "{n}|{0}|{meaning}|{1}|u{0}|notebook", ROWS[::3])
    with pytest.warns(SkippedDataWarning, match="left out the columns German,"):
        rows = read_triples(path)
    assert rows == [(s, *cell) for s in NOUNS for cell in [(s + "ri", "plural"), ("u" + s, "my X")]]


def test_glossed_list_with_empty_numbered_row_is_filled(sheet, tmp_path):
    path = sheet("No|Lexeme|Form|Gloss", "{n}|{0}|{1}|{meaning}-{2}")
    path.write_text(path.read_text() + "37\tsulo\t\tsun-GEN.SG\n38\t\t\t\n")
    assert [guess.form for guess in fill(path, tmp_path / "out.tsv")] == ["sulodu"]


@pytest.mark.parametrize("cell", ["dreamed/dreamt", "dreamed, dreamt", "dreamed (dreamt)"])
def test_similar_words_in_one_cell_are_variants(sheet, cell):
    for header, template in ("lemma|form|tag", "{0}|{1}|{2}"), ("lemma|PST", "{0}|{1}"):
        path = sheet(header, template, [("dream", cell, "PST")])
        assert [row.form for row in read_triples(path)] == ["dreamed", "dreamt"]


def test_stray_marks_and_capitals_are_kept_and_reported(sheet):
    forms = ["*goed", "Goes", "gone?", "went (rare)"]
    with pytest.warns(UserWarning, match=r"as typed: 4, such as '\*goed', 'Goes'"):
        rows = read_triples(sheet("lemma|form|tag", "{0}|{1}|{2}", [("go", form, "V") for form in forms]))
    assert [row.form for row in rows] == forms


def test_example_data_is_read_by_name_and_recipe_is_not_rows():
    assert ("go", "went", "V;PST") in read_triples("example:english.tsv")
    with pytest.raises(DataError, match="a recipe, where rows are expected"):
        read_triples("example:english")


def test_split_warns_that_recipe_rules_are_unused(sheet, tmp_path):
    sheet("", "{0}|{1}|{2}")
    (recipe := tmp_path / "r.yaml").write_text("data: sheet.tsv\nrules:\n  NOM.PL: -ri\n")
    assert "none of its rules" in run_command("split", recipe, "-o", tmp_path / "part").stderr


WUGS = [
    (stem, stem + ending, "ri" if ending == "ri" else "other")
    for stem in ("sulo", "nesi", "lomu")
    for ending in ("ri", "k")
]
RATINGS = [6.5, 2, 6, 3, 5, 1]
RATED = [(*row[:2], str(rating), row[2]) for row, rating in zip(WUGS, RATINGS)]


@pytest.mark.parametrize(
    "header, template",
    [
        ("Item|Stem|Plural|Condition|Mean rating|SD", "{n}|{0}|{1}|{3}|{2}|0.{n}"),
        ("Rating (1-7)|nonce|form", "{2}|{0}|{1}"),
        ("prompt|target|P1|P2|P3", "{0}|{1}|{2}|NA|{2}"),
        ("", "{0}|{1}|{2}"),
    ],
)
def test_items_and_ratings_are_found_under_experiments_own_headings(sheet, header, template):
    path = sheet(header, template, RATED)
    assert [query[:2] for query in read_untagged(path, "PL")] == [row[:2] for row in WUGS]
    assert [(*item.key[:2], item.rating) for item in read_ratings(path)] == [
        (*row[:2], rating) for row, rating in zip(WUGS, RATINGS)
    ]


@pytest.mark.parametrize("rows", [[("wug",), ("blick",)], [("wug", "wag"), ("stem", "stems")]])
def test_word_that_could_be_heading_is_item(tmp_path, rows):
    assert [q.lemma for q in read_untagged(write_rows(tmp_path / "w.tsv", rows), "PL")] == [
        row[0] for row in rows
    ]


def test_condition_that_differs_between_speakers_makes_no_groups(sheet):
    rows = [(*row[:3], order) for order in ("early", "late") for row in RATED]
    items = read_ratings(sheet("Subject ID|lemma|form|rating|condition", "{3}|{0}|{1}|{2}|{3}", rows))
    assert [(item.rating, item.groups) for item in items] == [(rating, {}) for rating in RATINGS]


def test_two_form_columns_require_columns_option(sheet):
    path = sheet("Stem|Regular|Other|rating", "{0}|{0}ri|{1}|{2}", RATED)
    with pytest.raises(DataError, match="form=HEADING. with one of: Regular, Other"):
        read_ratings(path)
    assert read_ratings(path, columns="form=Other")[1].key[1] == "sulok"


def test_lexicon_and_ratings_without_tags_go_from_build_to_correlation(sheet, tmp_path):
    model, scores = tmp_path / "toy.model", tmp_path / "scores.tsv"
    built = run_command("build", sheet("singular|plural", "{0}|{1}", ROWS[::3], "lexicon.tsv"), "-o", model)
    assert "12 rows with 1 tag (plural)" in built.stderr
    ratings = sheet("Stem|Heard|Condition|Rating", "{0}|{1}|{3}|{2}", RATED)
    scores.write_text(run_command("wug", model, ratings).stdout)
    assert [row[:3] for row in parse_tsv(scores.read_text())] == [(*row[:2], "plural") for row in WUGS]
    result = evaluate_wugs(ratings, scores)
    assert result.per_lemma().rho == pytest.approx(1)
    assert {item.groups["form_type"] for item in result.items} == {"ri", "other"}
    build(ROWS).save(model)
    assert_cli_error(run_command("wug", model, ratings), "gives no tags", "--tag")


def test_z_scores_are_correlated_and_lone_negative_code_is_rejected(sheet):
    scores = sheet("", "{0}|{1}|PL|{2}", RATED, "scores.tsv")
    centred = [(*row[:2], str(rating - 4)) for row, rating in zip(WUGS, RATINGS)]
    with pytest.warns(UserWarning, match="no AIC"):
        result = evaluate_wugs(sheet("lemma|form|rating", "{0}|{1}|{2}", centred), scores)
    assert result.regression() is None and result.correlations()[0].value == pytest.approx(1)
    with pytest.raises(DataError, match="-99 .* leave a missing one empty"):
        evaluate_wugs(
            sheet("lemma|form|rating", "{0}|{1}|{2}", [*RATED[1:], ("sulo", "sulori", "-99")]), scores
        )


def test_item_with_symbols_that_lexicon_lacks_is_reported():
    with pytest.warns(UserWarning, match="no training word has '/'"):
        assert WugTest(build(ROWS)).plausibility("/pala/", "/palari/", "NOM.PL") > 0
