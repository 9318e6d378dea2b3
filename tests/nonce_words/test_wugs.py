"""Plausibility, its explanations, and the `wug` command."""

from math import inf

import pytest
from cli_helpers import assert_cli_error, parse_tsv, run_command, write_rows
from hypothesis import given, settings
from hypothesis import strategies as st
from transcriptions import PAST, STRONG, verbs

from morphlattice import DataError, Model, Training, Triple, UnknownFeatureWarning, WugTest, build
from morphlattice.fst.generation.grammar import Grammar
from morphlattice.fst.induction.lexicon import learn_entries

pytestmark = pytest.mark.filterwarnings("ignore:no training word has")


@pytest.fixture(scope="module")
def model():
    return build(verbs())


@pytest.fixture(scope="module")
def wugs(model):
    return WugTest(model)


@pytest.fixture(scope="module")
def model_path(model, tmp_path_factory):
    model.save(path := tmp_path_factory.mktemp("wugs") / "model")
    return path


@pytest.fixture(scope="module")
def create_test(model):
    """Return a function from rows to a `WugTest`. It reuses the weights of `model`, to skip fitting."""

    def create_test(rows, **options):
        rows = [Triple(*row) for row in rows]
        return WugTest(Model(rows, Grammar(*learn_entries(rows), model.grammar.weights)), **options)

    return create_test


def test_natural_class_extends_rule_to_unattested_final_segment(create_test):
    wugs = create_test([*verbs(), ("ʃ a m", "ʃ a m d", PAST), ("v a m", "v a m d", PAST)])
    assert wugs.propose("b a ʃ", PAST)[0].form == "b a ʃ t"
    assert wugs.propose("b a v", PAST)[0].form == "b a v d"


def test_island_raises_irregular_form_and_lowers_regular_form(wugs):
    assert wugs.plausibility("s p l ɪ ŋ", "s p l ʌ ŋ", PAST) > 2 * wugs.plausibility("n ɪ n", "n ʌ n", PAST)
    assert wugs.plausibility("s p l ɪ ŋ", "s p l ɪ ŋ d", PAST) < wugs.plausibility("n ɪ n", "n ɪ n d", PAST)


def test_wrong_allomorph_scores_far_below_correct_one(wugs):
    assert wugs.plausibility("l a d", "l a d d", PAST) < wugs.plausibility("l a d", "l a d ɪ d", PAST) / 5


def test_underived_forms_are_graded_by_edit_distance(wugs):
    forms = ["l a m d", "l ɔ m d", "l ɔ k m d", "z uː ʁ ʁ ʁ ʁ", "ʁ " * 100]
    scores = [wugs.plausibility("l a m", form, PAST) for form in forms]
    assert scores == sorted(set(scores), reverse=True) and scores[-1] > 0


def test_explanation_gives_rule_counts_and_hit_words(wugs):
    support = wugs.explain("s p l ɪ ŋ", "s p l ʌ ŋ", PAST)
    assert support.rule.startswith(("ɪ → ʌ / _ ŋ", "ɪ ŋ → ʌ ŋ / _ #"))
    assert (support.hits, support.scope, support.reliability, support.gives) == (6, 6, 1, "s p l ʌ ŋ")
    assert set(support.neighbours) < set(STRONG) and "s l ɪ ŋ" in support.neighbours[:2]


def test_underived_form_gets_no_rule_figures(wugs):
    assert wugs.explain("l a m", "l ɔ m d", PAST) == ("no rule", 0, 0, 0, 0, [], "l a m d")


def test_unseen_lemma_scores_about_as_in_model_without_it(create_test):
    rows = verbs()
    unseen = create_test(rows, unseen=True)
    for row in rows[0], rows[-2]:
        without = create_test([other for other in rows if other != row])
        for measure in WugTest.plausibility, WugTest.production:
            assert measure(unseen, *row) == pytest.approx(measure(without, *row), abs=0.05)
    assert create_test(rows).plausibility(*rows[-2]) == 1 > unseen.plausibility(*rows[-2])


def test_unseen_suppletive_form_is_not_proposed(create_test):
    rows = [*verbs(), row := ("g ɔ r", "m ɛ s t", PAST)]
    assert create_test(rows).propose("g ɔ r", PAST)[0] == ("m ɛ s t", 1)
    unseen = create_test(rows, unseen=True)
    assert "m ɛ s t" not in dict(unseen.propose("g ɔ r", PAST, 100)) and unseen.production(*row) == 0


def test_syncretic_tags_share_evidence_and_others_do_not(create_test):
    weak = [row for row in verbs("V;PST;1") if row[0] not in STRONG]
    participles = [(lemma, lemma + " ə n", "V;PTCP") for lemma, _, _ in weak]
    wugs = create_test([*weak, *verbs("V;PST;3"), *participles])
    past, participle = (wugs.plausibility("s p l ɪ ŋ", "s p l ʌ ŋ", tag) for tag in ("V;PST;1", "V;PTCP"))
    assert past > 5 * participle
    with pytest.warns(UnknownFeatureWarning, match="no training row has the tag PST;V"):
        assert wugs.propose("l a p", "V;PST")[0].form == "l a p t"


def test_prefix_follows_particle_and_particle_moves_behind_word(create_test):
    rows = [(lemma, f"g ə {form}", "V;PTCP") for lemma, form, _ in verbs()[::2]]
    rows += [(f"a n {lemma}", f"a n g ə {form}", "V;PTCP") for lemma, form, _ in verbs()[1::4]]
    rows += verbs()[::2] + [(f"a n {lemma}", f"{form} + a n", PAST) for lemma, form, _ in verbs()[1::4]]
    wugs = create_test(rows)
    assert wugs.propose("a n l ɔ p", "V;PTCP")[0].form == "a n g ə l ɔ p t"
    assert wugs.propose("a n l ɔ p", PAST)[0].form == "l ɔ p t + a n"
    assert wugs.explain("a n l ɔ p", "l ɔ p t + a n", PAST).hits > 0
    assert wugs.explain("b l ɔ p", "g ə b l ɔ p t", "V;PTCP").rule.startswith("∅ → g ə / # _")


def test_reduplication_and_templates_are_proposed(create_test):
    roots = [(a, b, c) for a in "ktsm" for b in "tbrl" for c in "bsnm"]
    rows = [(f"{a}a{b}a{c}", f"{a}u{b}i{c}", "V;PASS") for a, b, c in roots]
    wugs = create_test(rows + [(lemma, f"{lemma}-{lemma}", "V;ITER") for lemma, _, _ in rows])
    for tag, expected in ("V;PASS", "nukil"), ("V;ITER", "nakal-nakal"):
        assert wugs.propose("nakal", tag)[0].form == expected
        assert wugs.explain("nakal", expected, tag).hits > 0


WORDS = st.text("abi ", min_size=1, max_size=7).map(str.strip).filter(bool)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(WORDS, WORDS, st.just(PAST)), min_size=1, max_size=8), WORDS, WORDS, st.booleans())
def test_every_form_has_positive_plausibility_for_any_data(create_test, rows, lemma, form, unseen):
    wugs, queries = create_test(rows, unseen=unseen), [*rows, (lemma + "x", form, PAST)]
    assert all(0 < score <= 1 for score in wugs.score_batch(queries))
    assert all(support.hits <= support.scope for support in wugs.explain_batch(queries))
    for proposal, score in wugs.propose(lemma, PAST):
        assert proposal != proposal.strip() or score == pytest.approx(
            wugs.plausibility(lemma, proposal, PAST)
        )


def test_recipe_exceptions_rules_and_bans_apply(tmp_path):
    stems = [onset + rhyme for onset in ("b", "pl", "st", "gr") for rhyme in ("ank", "alk", "ump", "ash")]
    write_rows(tmp_path / "verbs.tsv", [(stem, stem + "ed", PAST) for stem in stems])
    (recipe := tmp_path / "recipe.yaml").write_text(
        "data: verbs.tsv\nexceptions:\n  V;PST:\n    tink: tought\n"
        "rules:\n  V;PST:\n    - -eep → -ept\nbans:\n  V;PST:\n    - -ed / x_\n",
        "utf-8",
    )
    wugs = WugTest(build(recipe))
    for lemma, expected in ("tink", "tought"), ("gleep", "glept"):
        assert wugs.propose(lemma, PAST) == [(expected, 1)]
        assert wugs.production(lemma, expected, PAST) == wugs.plausibility(lemma, expected, PAST) == 1
        assert 0 < wugs.plausibility(lemma, lemma + "ed", PAST) < 0.01
        assert wugs.explain(lemma, expected, PAST).rule.startswith("written at line ")
    assert "blaxed" not in dict(wugs.propose("blax", PAST))
    assert wugs.production("blax", "blaxed", PAST) == 0 < wugs.plausibility("blax", "blaxed", PAST) < 0.01


def test_unknown_feature_needs_guess(model, model_path):
    with pytest.raises(DataError, match="guess=True"):
        WugTest(model).propose("l a p", "V;PST;FOO")
    result = run_command("wug", model_path, stdin="l a p\tl a p t\tV;PST;FOO\n")
    assert parse_tsv(result.stdout) == [("l a p", "l a p t", "V;PST;FOO", "")] and "FOO" in result.stderr
    result = run_command("wug", model_path, "--guess", stdin="l a p\tV;PST;FOO\n")
    assert parse_tsv(result.stdout)[0][1] == "l a p t"


def test_transformer_scores_forms_outside_lattice_and_rejects_unseen():
    pytest.importorskip("torch")
    model = build(verbs()[::6], rerank=Training(effort=0.1))
    good, bad = WugTest(model).network_scores([("l a m", "l a m d", PAST), ("l a m", "z uː ʁ", PAST)])
    assert -inf < bad < good <= 0
    with pytest.raises(DataError, match="cannot unlearn"):
        WugTest(model, unseen=True).network_scores(verbs()[:1])


def test_command_echoes_scored_rows_and_proposes_missing_forms(model_path, wugs):
    rows = "ɡ l ɪ ŋ\tɡlʌŋ\tV;PST\nl a p\t\tV;PST\n"
    scored, *proposed = parse_tsv(
        run_command("wug", model_path, "--nbest", 2, "--production", "--rule", stdin=rows).stdout
    )
    assert scored[:3] == ("ɡ l ɪ ŋ", "ɡlʌŋ", PAST) and len(scored) == 12
    assert float(scored[3]) == pytest.approx(wugs.plausibility("g l ɪ ŋ", "g l ʌ ŋ", PAST), rel=1e-5)
    assert float(scored[4]) == pytest.approx(wugs.production("g l ɪ ŋ", "g l ʌ ŋ", PAST), rel=1e-5)
    assert len(proposed) == 2 and proposed[0][1] == "l a p t" and float(proposed[0][4]) > 0.9


def test_tag_option_applies_to_file_without_tags(model_path, tmp_path):
    file = write_rows(
        tmp_path / "speakers.tsv", [("pid", "form", "lemma"), ("1", "lapt", "lap"), ("2", "x", "")]
    )
    assert_cli_error(run_command("wug", model_path, file, "--tag", PAST), "speakers.tsv:3", "lemma")
    first, second = parse_tsv(run_command("wug", model_path, file, "--tag", PAST, "--keep-going").stdout)
    assert first[:3] == ("lap", "lapt", PAST) and float(first[3]) > 0.5 and second[3] == ""


def test_network_option_requires_transformer(model_path):
    assert_cli_error(run_command("wug", model_path, "--network", stdin="l a p\tV;PST\n"), "rerank")
