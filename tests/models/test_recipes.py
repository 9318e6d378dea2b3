import math

import pytest
from cli_helpers import STEMS, assert_cli_error, generate_toy_rows, parse_tsv, run_command, write_rows

import morphlattice
from morphlattice import DataError, LimitError, SkippedDataWarning
from morphlattice.formats.examples import resolve_example
from morphlattice.formats.recipe import read_recipe

RECIPE = """
data: nouns.tsv
keep_rows: yes
classes: {Round: o u}
rules:
  N;PL:
    - -Round → -wen
  N;VOC: o-
exceptions:
  N;PL:
    pala: [palim, palot]
    suno: no
bans:
  N;GEN;SG: -du / i_
"""


def write_recipe(directory, text):
    write_rows(directory / "nouns.tsv", generate_toy_rows(STEMS))
    (directory / "recipe.yaml").write_text(text, encoding="utf-8")
    return directory / "recipe.yaml"


@pytest.fixture(scope="module", params=["lattice", "reranked"])
def recipe_model(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp("recipe_model")
    rerank = (
        request.param == "reranked" and pytest.importorskip("torch") and morphlattice.Training(effort=0.02)
    )
    with pytest.warns(morphlattice.UnknownFeatureWarning, match="N;VOC is a new tag"):
        morphlattice.build(write_recipe(directory, RECIPE), rerank=rerank).save(directory / "model")
    return morphlattice.load(directory / "model")


def test_override_rule_applies_in_every_query_method(recipe_model):
    assert recipe_model.learnt.inflect("sulo", "N;PL") != "sulwen"
    assert recipe_model.inflect("sulo", "pl;n") == "sulwen"
    assert recipe_model.nbest("sulo", "N;PL") == [("sulwen", 0)]
    assert -math.inf < recipe_model.score("sulo", "sulori", "N;PL") < -20
    assert {"sulwen", "osulo", "sulobek"} <= {cell.form for cell in recipe_model.paradigm("sulo")}
    assert recipe_model.lattice("sulo", "N;PL").string("utf8") == "sulwen"
    assert morphlattice.explain(recipe_model, "sulo", "N;PL")[0].reasons[0].text == "-Round → -wen (line 7)"
    if recipe_model.reranker:
        lists = recipe_model.nbest_origins([("sulo", "N;PL"), ("sula", "N;PL")], 1)
        assert [(best.form, best.origin) for (best,) in lists] == [
            ("sulwen", "written"),
            ("sulari", "lattice"),
        ]


def test_exceptions_take_precedence_and_yaml_booleans_stay_strings(recipe_model):
    assert recipe_model.nbest("pala", "N;PL") == [("palim", -math.log(2)), ("palot", -math.log(2))]
    assert recipe_model.inflect("suno", "N;PL") == "no"


def test_keep_rows_and_known_forms_take_precedence_over_rules(recipe_model):
    assert recipe_model.inflect("palo", "N;PL") == "palori"
    assert recipe_model.with_known([("sulo", "sulix", "N;PL")]).inflect("sulo", "N;PL") == "sulix"


def test_ban_applies_to_candidates_from_lemma_and_known_cells(recipe_model):
    for model in recipe_model, recipe_model.with_known([("kasli", "kasliri", "N;PL")]):
        assert model.learnt.inflect("kasli", "N;GEN;SG") == "kaslidu"
        candidates = model.nbest("kasli", "N;GEN;SG", 1000)
        assert "kaslidu" not in dict(candidates) and model.inflect("kasli", "N;GEN;SG") == candidates[0].form
        assert sum(math.exp(score) for _, score in candidates) <= 1
        for explained in morphlattice.explain(model, "kasli", "N;GEN;SG"):
            assert sum(explained.weights.values()) == pytest.approx(explained.score, abs=2e-3)
    assert recipe_model.inflect("kasla", "N;GEN;SG") == "kasladu"


def test_ban_for_any_tag_covers_unseen_tags_and_warns_of_banned_rows(tmp_path):
    text = f"data: {resolve_example('example:english.tsv')}\nbans:\n  any: i → u\n"
    with pytest.warns(SkippedDataWarning, match=r"recipe.yaml:3: this overrules the training row \w*i\w* →"):
        model = morphlattice.build(write_recipe(tmp_path, text))
    for lemma, tag in ("spling", "V;PST"), ("sing", "V.PTCP;PST"), ("spling", "V;PST;3"):
        banned = lemma.replace("i", "u")
        assert banned in dict(model.learnt.nbest(lemma, tag, 100))
        assert banned not in dict(model.nbest(lemma, tag, 100))


def test_recipe_with_no_data_builds_and_answers_through_commands(tmp_path):
    assert run_command("build", "example:written", "-o", tmp_path / "model").returncode == 0
    answers = run_command(
        "inflect", tmp_path / "model", stdin="stop\tV;PST\nbox\tN;PL\ngo\tV;PST\ncafé\tN;PL\n"
    )
    assert [row[1] for row in parse_tsv(answers.stdout)] == ["stopped", "boxes", "went", "cafés"]
    assert_cli_error(
        run_command("inflect", tmp_path / "model", "--lemma", "go", "--tag", "V;FUT"), "no written rule"
    )
    assert_cli_error(
        run_command("wug", tmp_path / "model", stdin="spling\tsplang\tV;PST\n"), "only written rules"
    )


def test_recipe_without_entries_has_no_overrides(tmp_path):
    assert morphlattice.build(write_recipe(tmp_path, "data: nouns.tsv\nrules:\n")).overrides is None


@pytest.mark.parametrize(
    "line, rule",
    [
        ("- ∅ → um / #C_", "∅ → um / #C_"),
        ("- ∅ → um / #C_  # the infix", "∅ → um / #C_"),
        ("- e → ∅ / _ #", "e → ∅ / _ #"),
        ("- -d / e_ # not after i", "-d / e_"),
        ("|\n    # long vowels\n    a: → e: / _ #", "a: → e: / _ #"),
    ],
)
def test_word_boundary_is_not_parsed_as_yaml_comment(tmp_path, line, rule):
    path = write_recipe(tmp_path, f"rules:\n  V:\n    {line}\n")
    assert [entry.text for entry in read_recipe(path).overrides.rules] == [rule]


@pytest.mark.parametrize(
    "text, line, cause",
    [
        ("rules:\n  V:\n    - -ed\n    - i → u / ng\n", 4, "needs one _"),
        ("rules:\n  V: |\n    -ed\n\n    ed\n", 5, "needs a hyphen"),
        ("rules:\n  V:\n    -ed\n    -d / e_\n", 3, "hyphen and a space"),
        ("rules:\n  V:\n    - a: → e\n", 3, "in quotes"),
        ("rules:\n  V:\n    - [bd] → p\n", 3, "quote"),
        ("rules:\n  V(: -ed\n", 2, "bracket"),
        ("rules:\n\tV: -ed\n", 2, "tabs"),
        ("rule:\n  V: -ed\n", 1, "none of"),
        ("classes:\n  vowel: a e\n", 2, "capital"),
        ("exceptions:\n  V:\n    go:\n", 3, "a form for 'go'"),
        ("exceptions:\n  V:\n    burn: burnt, burned\n", 3, "several forms"),
        ("data: absent.tsv\n", 1, "no file"),
        ("data: nouns.tsv\nbans:\n  N;PLL: -ri\n", 3, "PLL"),
        ("", 1, "no `data`"),
    ],
)
def test_error_in_recipe_names_its_line(tmp_path, text, line, cause):
    with pytest.raises(DataError, match=f"recipe.yaml:{line}: .*{cause}"):
        morphlattice.build(write_recipe(tmp_path, text))


def test_shadowed_rule_is_reported(tmp_path):
    with pytest.warns(SkippedDataWarning, match="recipe.yaml:3: this rule never applies.*line 4"):
        read_recipe(write_recipe(tmp_path, "rules:\n  V:\n    - -ten → -tete\n    - -en → -te\n"))


NESTED_ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    "text",
    [NESTED_ALIASES, "data: &a [*a]", "data: " + "[" * 100_000, "#" * 2**21],
    ids=["aliases", "loop", "deep", "big"],
)
def test_yaml_past_limit_is_rejected(tmp_path, text):
    with pytest.raises(LimitError, match="recipe.yaml.*past the limit"):
        read_recipe(write_recipe(tmp_path, text))


def test_exception_matches_lemma_with_space_and_direction_mark(recipe_model):
    assert recipe_model.inflect("suno \u200e", "N;PL") == "no"


def test_model_with_overrides_returns_known_rows(recipe_model):
    row = ("sulo", "sulix", "N;PL")
    model = recipe_model.with_known([row])
    assert model.known_rows() == model.known_rows("sulo") == [row] and not recipe_model.known_rows()
    assert model.encode_queries([("sulo", "N;PL")])[0].supplied == ["sulix"]


def test_exception_is_evidence_for_other_cells_and_lemmas_but_not_in_learnt(tmp_path):
    strong_verbs = [(f"{onset}ink", f"{onset}ank", f"{onset}unk") for onset in ("dr", "s", "st", "shr", "w")]
    weak_verbs = [(lemma, f"{lemma}ed", f"{lemma}ed") for lemma in ("walk", "talk", "jump", "bank", "call")]
    rows = [(lemma, past, "V;PST") for lemma, past, _ in strong_verbs + weak_verbs]
    rows += [(lemma, form, "V.PTCP;PST") for lemma, _, form in strong_verbs[:-1] + weak_verbs]
    write_rows(tmp_path / "verbs.tsv", rows)
    path = write_recipe(tmp_path, "data: verbs.tsv\nexceptions:\n  VBD: {wink: winked}\n")
    morphlattice.build(path).save(tmp_path / "model")
    model, pairs = morphlattice.load(tmp_path / "model"), [("wink", "V.PTCP;PST"), ("hoodwink", "V;PST")]
    corrected_rows = [(a, "winked" if form == "wank" else form, tag) for a, form, tag in rows]
    assert model.inflect_batch(pairs) == morphlattice.build(corrected_rows).inflect_batch(pairs)
    assert model.inflect(*pairs[0]) == "winked"
    assert model.rows == rows
    assert model.learnt.nbest_batch(pairs) == morphlattice.build(rows).nbest_batch(pairs)
    assert model.learnt.inflect(*pairs[0]) == "wunk"


def test_recipe_tag_in_another_scheme_denotes_training_tag(tmp_path):
    text = "data: nouns.tsv\nkeep_rows: yes\nrules:\n  NOUN;Number=Plur: -wen / o_\nbans:\n  NNS: -ri / i_\n"
    model = morphlattice.build(write_recipe(tmp_path, text))
    assert model.inflect_batch([("sulo", "N;PL"), ("sulo", "NNS")]) == ["sulowen"] * 2
    assert "suliri" not in dict(model.nbest("suli", "N;PL"))


def test_ban_keeps_probability_for_forms_outside_lattice(tmp_path):
    text = f"data: {resolve_example('example:english.tsv')}\nkeep_rows: yes\nbans:\n  V;PST: i → u\n"
    model = morphlattice.build(write_recipe(tmp_path, text))
    before = {form: math.exp(score) for form, score in model.learnt.nbest("spling", "V;PST", 1000)}
    normalizer = 1 - before.pop("splung")
    after = {form: math.exp(score) for form, score in model.nbest("spling", "V;PST", 1000)}
    assert after == pytest.approx({form: probability / normalizer for form, probability in before.items()})


def test_ban_on_the_only_candidate_finds_a_pruned_derivation_with_a_low_score(tmp_path):
    rows = [(stem, f"{stem}ri", "N;PL") for stem in STEMS[:50]]
    write_rows(tmp_path / "few.tsv", [*rows, ("pak", "pakan", "N;PL"), ("tok", "tokan", "N;PL")])
    model = morphlattice.build(write_recipe(tmp_path, "data: few.tsv\nkeep_rows: yes\nbans:\n  N;PL: -ri\n"))
    assert [form for form, _ in model.learnt.nbest("sulo", "N;PL")] == ["sulori"]
    ((form, score),) = model.nbest("sulo", "N;PL", 1)
    assert form == "suloan" and score < -1


def test_cross_validation_applies_recipe(tmp_path):
    write_rows(tmp_path / "few.tsv", generate_toy_rows(STEMS[::9]))
    path = write_recipe(tmp_path, "data: few.tsv\nrules:\n  N;PL: -wen\n")
    assert morphlattice.cross_validate(tmp_path / "few.tsv", folds=2).accuracy == 100
    assert morphlattice.cross_validate(path, folds=2).accuracy == pytest.approx(200 / 3)
