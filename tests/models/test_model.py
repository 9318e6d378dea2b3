"""The API: scores, lattices, spelling and model files."""

import math
import multiprocessing
import pickle
import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, product

import pytest
from cli_helpers import STEMS, generate_toy_rows
from hypothesis import given, settings
from hypothesis import strategies as st

import morphlattice

pytestmark = pytest.mark.filterwarnings("ignore:no training tag has both")

PAIRS = [
    (lemma, tag)
    for lemma in ("fling", "wug", "go", "keep", "Жук", "a[1]", "a" * 200)
    for tag in ("V;PST", "V;V.PTCP;PST", "N;PL", "V;PL")
]


@pytest.fixture(scope="module")
def model():
    return morphlattice.build("example:english")


def test_nbest_is_distinct_sorted_and_starts_with_best_form(model):
    for pair, candidates in zip(PAIRS, model.nbest_batch(PAIRS, 1000)):
        forms, scores = zip(*candidates)
        assert len(set(forms)) == len(forms)
        assert list(scores) == sorted(scores, reverse=True)
        assert forms[0] == model.inflect(*pair)
        assert 0 < sum(map(math.exp, scores)) <= 1


def test_scores_are_independent_of_the_batch(model):
    batched, separate = (pickle.loads(pickle.dumps(model)) for _ in range(2))  # Each has an empty cache.
    assert batched.nbest_batch(PAIRS, 50) == [separate.nbest(*pair, 50) for pair in PAIRS]


def test_score_is_independent_of_n(model):
    candidates = model.nbest("fling", "V;PST", 20)
    assert len(candidates) > 2
    assert model.nbest("fling", "V;PST", 2) == candidates[:2]
    assert [model.score("fling", form, "V;PST") for form, _ in candidates] == [
        score for _, score in candidates
    ]


def test_score_outside_lattice_is_finite_and_falls_with_edit_distance(model):
    forms = ["flung", "flunq", "fluqq", "zzz", "Ж" * 200]
    scores = model.score_batch([("fling", form, "V;PST") for form in forms])
    assert all(first > second > -math.inf for first, second in pairwise(scores))


def test_scores_inside_and_outside_lattice_sum_to_at_most_one():
    model = morphlattice.build([("a", "ab", "X"), ("b", "ba", "X"), ("aa", "aab", "X")])
    forms = ["".join(letters) for length in range(1, 7) for letters in product("ab", repeat=length)]
    total = sum(map(math.exp, model.score_batch([("ba", form, "X") for form in forms])))
    assert sum(math.exp(score) for _, score in model.nbest("ba", "X", 1000)) < total <= 1


def test_lattice_paths_equal_nbest_with_scores(model):
    lattice = model.lattice("fling", "V;PST")
    paths = lattice.paths(output_token_type=lattice.output_symbols()).items()
    scores = {form.replace(" ", ""): -float(weight) for _, form, weight in paths}
    assert scores == pytest.approx(dict(model.nbest("fling", "V;PST", 1000)), abs=1e-3)


rows = st.tuples(
    st.text("ab", min_size=1, max_size=5), st.text("abc", min_size=1, max_size=7), st.sampled_from("XY")
)


@settings(derandomize=True, max_examples=15, deadline=None, database=None)
@given(st.lists(rows, min_size=1, max_size=10, unique_by=lambda row: (row[0], row[2])))
def test_training_form_ranks_first(rows):
    model, pairs = morphlattice.build(rows), [(lemma, tag) for lemma, _, tag in rows]
    assert model.inflect_batch(pairs) == [form for _, form, _ in rows]
    assert [best.form for (best,) in model.nbest_batch(pairs, 1)] == [form for _, form, _ in rows]


def test_variants_rank_first_in_row_order():
    both = [("dream", "dreamt", "V;PST"), *[("dream", "dreamed", "V;PST")] * 2]
    model = morphlattice.build([*both, ("walk", "walked", "V;PST")])
    assert [form for form, _ in model.nbest("dream", "V;PST", 2)] == ["dreamt", "dreamed"]


def test_build_accepts_single_row():
    assert morphlattice.build([("walk", "walked", "PST")]).inflect("talk", "PST") == "talked"


def test_oov_symbols_are_copied():
    model = morphlattice.build(generate_toy_rows(STEMS[:10]))
    assert model.inflect_batch([("Жук", "N;PL"), ("c#[0]", "N;PL")]) == ["Жукri", "c#[0]ri"]


@pytest.mark.parametrize(("data", "query"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_output_keeps_unicode_form_of_data(data, query):
    words = [unicodedata.normalize(data, word) for word in ("café", "été", "thé", "école")]
    model = morphlattice.build([(word, word + "s", "N;PL") for word in words])
    form = model.inflect(unicodedata.normalize(query, "\u200fcléô"), "N;PL")
    assert form == unicodedata.normalize(data, "cléôs")


def test_attested_form_keeps_its_own_spelling():
    model = morphlattice.build(
        [*generate_toy_rows(STEMS[:5]), ("se", "se\u0301\xa0ri", "N;PL"), ("té", "téri", "N;PL")]
    )
    assert model.inflect("se", "N;PL") == "se\u0301\xa0ri"


def test_build_is_deterministic_and_save_round_trips(model, tmp_path):
    model.save(tmp_path / "a")
    code = f"import morphlattice; morphlattice.build('example:english').save({str(tmp_path / 'b')!r})"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    loaded = morphlattice.load(tmp_path / "a")
    assert loaded.rows == model.rows
    assert loaded.nbest_batch(PAIRS, 10) == model.nbest_batch(PAIRS, 10)


def test_dev_rows_fit_weights_and_are_not_learnt(model):
    dev = [
        (stem, stem + "ed", "V;PST")
        for stem in [a + b for a in ("gl", "tr", "z", "pr", "v") for b in ("ing", "ink")]
    ]
    tuned = morphlattice.build("example:english", dev=[*dev, ("zib", "was", "V;PST")])
    assert tuned.score("gling", "glinged", "V;PST") > model.score("gling", "glinged", "V;PST")
    assert tuned.inflect("zib", "V;PST") != "was"


def query_shared_model(pair):
    return dict(SHARED.nbest(*pair))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_and_forked_workers_share_model(model, tmp_path):
    global SHARED
    model.save(tmp_path / "m")
    SHARED = morphlattice.load(tmp_path / "m")
    expected = [pytest.approx(dict(candidates), abs=1e-4) for candidates in model.nbest_batch(PAIRS)]
    with multiprocessing.get_context("fork").Pool(2) as workers:
        assert workers.map(query_shared_model, PAIRS) == expected
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(query_shared_model, PAIRS * 2)) == expected * 2


def test_library_prints_nothing_and_needs_no_torch():
    code = "import sys, morphlattice as m; m.build('example:turkish').nbest('ev', 'N;ABL')"
    code += "; assert 'torch' not in sys.modules"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")


def test_invalid_arguments_raise_library_errors(model):
    with pytest.raises(morphlattice.DataError, match="no rows"):
        morphlattice.build([])
    with pytest.raises(morphlattice.DataError, match="empty"):
        model.inflect(" ", "V;PST")
    with pytest.raises(morphlattice.LimitError):
        model.nbest("walk", "V;PST", 0)
    with pytest.raises(morphlattice.LimitError):
        model.inflect("a" * 300, "V;PST")


def test_known_variants_share_probability_of_one_form(model):
    def sum_probabilities(forms):
        known = model.with_known([("spling", form, "V;PST") for form in forms])
        return sum(math.exp(score) for _, score in known.nbest("spling", "V;PST", 1000))

    assert sum_probabilities(["splong", "splought"]) == pytest.approx(sum_probabilities(["splong"]))
