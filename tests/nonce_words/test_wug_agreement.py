"""`evaluate-wugs`: reading ratings, and the measures. The ratings here are model-written."""

import numpy as np
import pytest
from cli_helpers import assert_cli_error, parse_tsv, run_command, write_rows
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

from morphlattice import DataError, SkippedDataWarning, evaluate_wugs
from morphlattice.nonce_words.correlations import compute_correlation
from morphlattice.nonce_words.ratings import read_ratings
from morphlattice.nonce_words.regression import fit_beta_regression

FORMS = [("flink", form, "V;PST") for form in ("flinked", "flank", "flunk")]
SCORES = [(*row, score) for row, score in zip(FORMS, ("-0.87", "-0.92", "-6.21"))]
RATINGS = [(*row, rating) for row, rating in zip(FORMS, ("3.2", "4.1", "1.5"))]


def evaluate_rows(directory, ratings, scores=SCORES, **options):
    return evaluate_wugs(
        write_rows(directory / "ref.tsv", ratings), write_rows(directory / "hyp.tsv", scores), **options
    )


def simulate_ratings(deviation, size):
    random, lemmas = np.random.default_rng(1), np.repeat(np.arange(size), 4)
    scores = random.normal(size=len(lemmas))
    means = special.expit(0.3 + 0.8 * scores + deviation * random.normal(size=size)[lemmas])
    return random.beta(12 * means, 12 * (1 - means)), scores, lemmas


def test_ranks_are_compared_within_a_lemma(tmp_path):
    assert evaluate_rows(tmp_path, RATINGS).per_lemma().rho == pytest.approx(0.5)


def test_tie_counts_zero_and_is_reported(tmp_path):
    tied = [("bize", form, "V;PST") for form in ("bized", "boze")]
    ratings = RATINGS + [(*row, rating) for row, rating in zip(tied, "52")]
    result = evaluate_rows(tmp_path, ratings, SCORES + [(*row, "1") for row in tied]).per_lemma()
    assert (result.rho, result.lemmas, result.ties) == (pytest.approx(0.25), 2, 1)


def test_row_that_both_files_repeat_counts_four_times(tmp_path):
    assert len(evaluate_rows(tmp_path, RATINGS + RATINGS[:1], SCORES + SCORES[:1]).items) == 6


def test_regression_recovers_its_parameters():
    result = fit_beta_regression(*simulate_ratings(0.5, 600))
    assert result[2:] == pytest.approx((0.3, 0.8, 12, 0.5), rel=0.15)


def test_likelihood_agrees_with_numerical_integration():
    proportions, scores, lemmas = simulate_ratings(0.5, 12)
    fit = fit_beta_regression(proportions, scores, lemmas)

    def compute_density(z, rows):
        means = special.expit(fit.intercept + fit.slope * scores[rows] + fit.lemma_deviation * z[:, None])
        densities = stats.beta.pdf(proportions[rows], fit.precision * means, fit.precision * (1 - means))
        return densities.prod(axis=1) * stats.norm.pdf(z)

    grid = np.linspace(-6, 6, 400)
    exact = sum(np.log(integrate.trapezoid(compute_density(grid, lemmas == i), grid)) for i in range(12))
    assert fit.aic == pytest.approx(8 - 2 * exact, abs=0.3)


def test_lemmas_that_do_not_differ_get_no_variance():
    proportions = np.tile([0.2, 0.3, 0.7, 0.8], 10)
    result = fit_beta_regression(proportions, np.tile([0.0, 0, 1, 1], 10), np.repeat(np.arange(10), 4))
    assert result.lemma_deviation < 1e-3 and result.slope == pytest.approx(2.2, abs=0.1)


@pytest.mark.parametrize("ranks, reference", [(False, stats.pearsonr), (True, stats.spearmanr)])
def test_correlations_match_scipy_and_lie_in_their_intervals(ranks, reference):
    proportions, scores, lemmas = simulate_ratings(0.5, 40)
    result = compute_correlation(scores.round(1), proportions, lemmas, ranks=ranks, seed=0)
    assert result.value == pytest.approx(reference(scores.round(1), proportions)[0])
    assert result.value - 0.15 < result.low < result.value < result.high < result.value + 0.15


@pytest.mark.parametrize(
    "text",
    [
        "flink\tflank\tV;PST\t4,125\r\nflink\tflunk\tV;PST\t2\r\n",
        '\ufeffLemma;Form;Tag;Rating\nflink;flank;"V;PST";4,125\nflink;flunk;"V;PST";2,0\n',
        "flink\tflank\tV;PST\t4,125E+00\nflink\tflunk\tV;PST\t2E0\n",
        'Study 1\n\nrating,lemma,form,tag\n"4,125",flink,flank,V;PST\n2,flink,flunk,V;PST\n',
        "pid\tpast_rating\tlemma\tform\n1\t4\tflink\tflank\n2\t4,25\tflink\tflank\n1\t2\tflink\tflunk\n",
    ],
)
def test_ratings_are_equal_in_every_file_layout(tmp_path, text):
    (file := tmp_path / "ratings.txt").write_bytes(text.encode())
    assert [(item.key[1], item.rating) for item in read_ratings(file)] == [("flank", 4.125), ("flunk", 2)]


@settings(max_examples=50, derandomize=True, deadline=None)
@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=5), st.sampled_from(".,")
)
def test_any_number_is_read_with_either_decimal_mark(tmp_path_factory, values, mark):
    rows = [("flink", f"f{'a' * i}", "V;PST", repr(v).replace(".", mark)) for i, v in enumerate(values)]
    file = write_rows(tmp_path_factory.getbasetemp() / "numbers.tsv", rows)
    assert [item.rating for item in read_ratings(file)] == values


def test_words_match_regardless_of_spaces_and_glyphs(tmp_path):
    result = evaluate_rows(
        tmp_path, [("ɡlɪŋ", "ɡlʌŋ", "PST;V", "3")], [("g l ɪ ŋ", "g l ʌ ŋ", "V;PST", "0.2")]
    )
    assert result.scores.tolist() == [0.2]


@pytest.mark.parametrize(
    "last, message",
    [
        (("flink", "flunk", "V;PST", "good"), "ref.tsv:3: 'good' is not a finite number"),
        (("flink", "flunk", "V;PST", "1,500"), "ref.tsv:3: 1,500 has a comma where other rows have a point"),
        (("flink", "flunk", "V;PST", "1", "5"), "ref.tsv:3: 1,5 may be one number cut at its comma"),
        (("flink", "flunk", "V;PST", "9"), "ref.tsv:3: the rating 9 is not from 0 to 7; set scale"),
        (("flink", "flonk", "V;PST", "2"), "ref.tsv:3: the form 'flonk' of 'flink' has no score"),
    ],
)
def test_bad_rating_is_rejected_with_its_line(tmp_path, last, message):
    with pytest.raises(DataError, match=message):
        evaluate_rows(tmp_path, [*RATINGS[:2], last])


def test_row_with_no_rating_is_skipped_with_a_warning(tmp_path):
    with pytest.warns(SkippedDataWarning, match="ref.tsv:3"):
        assert len(evaluate_rows(tmp_path, [*RATINGS[:2], (*FORMS[2], "NA")]).items) == 2


def test_command_splits_by_group_and_plots(tmp_path):
    pytest.importorskip("matplotlib")
    rows = [("lemma", "form", "tag", "rating", "production", "form_type", "similar_to", "score")]
    for i, (proportion, score, lemma) in enumerate(zip(*simulate_ratings(0.3, 9))):
        groups = ("regular", "$irregular^$")[i % 2], ("both", "neither", "filler")[lemma % 3]
        rating = 7 if i == 0 else 7 * proportion
        rows.append(
            (f"w{lemma}", f"f{i}", "V;PST", f"{rating:.3f}", f"{proportion:.0%}", *groups, f"{score:.3f}")
        )
    file, plot = write_rows(tmp_path / "wugs.tsv", rows), tmp_path / "plot.svg"
    result = run_command("evaluate-wugs", "--ref", file, "--hyp", file, "--exclude", "Filler", "--plot", plot)
    table = {row[:2]: row[2:] for row in parse_tsv(result.stdout)}
    assert table["aic", "all"][0] == "24" and np.isfinite(float(table["aic", "all"][1]))
    n, value, low, high = map(float, table["pearson_production", "form_type=regular similar_to=both"])
    assert n == 6 and low <= value <= high
    assert "$irregular^$" in plot.read_text(encoding="utf-8")
    assert_cli_error(
        run_command("evaluate-wugs", "--ref", file, "--hyp", file, "--rating", "mean"), "wugs.tsv", "mean"
    )


def write_grouped_ratings(directory):
    """Two age groups rate each form. The older group's ratings are lower by 2."""
    rows = [("participant", "lemma", "form", "rating", "Age group", "score")]
    for index in range(12):
        for participant, (age, offset) in enumerate([("young", 2), ("young", 3), ("old", 0), ("old", 1)]):
            rows.append(
                (
                    str(participant),
                    f"w{index // 2}",
                    f"f{index}",
                    str(1 + index % 4 + offset),
                    age,
                    str(index % 4),
                )
            )
    return write_rows(directory / "ratings.tsv", rows)


def test_group_column_gives_means_with_intervals(tmp_path):
    file = write_grouped_ratings(tmp_path)
    means = {row[:2]: row for row in evaluate_wugs(file, file, group="age_group").compute_means()}
    young, old = (means["mean_rating", f"age_group={age}"] for age in ("young", "old"))
    assert (young.items, young.value, old.items, old.value) == (12, 5, 12, 3)
    assert old.low < old.value < old.high < young.low
    assert means["mean_score", "age_group=old"].value == 1.5


def test_group_option_prints_and_plots_each_group(tmp_path):
    pytest.importorskip("matplotlib")
    file, plot = write_grouped_ratings(tmp_path), tmp_path / "plot.svg"
    command = "evaluate-wugs", "--ref", file, "--hyp", file, "--group"
    table = {row[:2]: row[3] for row in parse_tsv(run_command(*command, "Age group", "--plot", plot).stdout)}
    assert (
        table["pearson_rating", "Age group=old"] == "1.000"
        and table["mean_rating", "Age group=old"] == "3.000"
    )
    assert "young" in plot.read_text(encoding="utf-8")
    assert_cli_error(run_command(*command, "dialect"), "ratings.tsv", "dialect", "Age group")
