import math
from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

torch = pytest.importorskip("torch")

from morphlattice.fst.alphabet.symbols import Alphabet  # noqa: E402
from morphlattice.fst.errors import DataError, LimitError, MissingDependencyError  # noqa: E402
from morphlattice.rerank import training  # noqa: E402
from morphlattice.rerank.batches import Batches, Corpus  # noqa: E402
from morphlattice.rerank.decoding import BatchDecoder  # noqa: E402
from morphlattice.rerank.encoding import NetworkInput, Vocabulary  # noqa: E402
from morphlattice.rerank.ensemble import train_ensemble  # noqa: E402
from morphlattice.rerank.mixing import (  # noqa: E402
    DEFAULT_WEIGHTS,
    MixInstance,
    QueryFeatures,
    build_features,
    compute_log_probabilities,
    fit_mix,
)  # noqa: E402
from morphlattice.rerank.scripts import COPY, DELETE, END, FIRST_LETTER, apply_script, compute_edit_scripts  # noqa: E402
from morphlattice.rerank.settings import Training, make_schedule  # noqa: E402

NUMBERS = {letter: i for i, letter in enumerate("abginsu", FIRST_LETTER)}
STEMS = [a + b + c for a in "ptkm" for b in "aiu" for c in "lns"]
PAIRS = [(stem, "ge" + stem + "t") for stem in STEMS]
ALPHABET = Alphabet.from_pairs(PAIRS)
INPUTS = [NetworkInput(ALPHABET.encode_word(lemma), ("PTCP",)) for lemma, _ in PAIRS]
FORMS = [ALPHABET.encode_word(form) for _, form in PAIRS]
VOCABULARY = Vocabulary.from_training_data([ALPHABET], [("PTCP",)])


def test_ablaut_is_an_insertion_and_a_deletion_between_copies():
    assert compute_edit_scripts([("sing", "sang")], NUMBERS) == [
        [COPY, NUMBERS["a"], DELETE, COPY, COPY, END]
    ]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.text("ab", min_size=1, max_size=9), st.text("ab", min_size=1, max_size=9))
def test_a_script_turns_its_source_into_its_target(source, target):
    (script,) = compute_edit_scripts([(source, target)], NUMBERS)
    assert apply_script(source, script, {i: letter for letter, i in NUMBERS.items()}) == target


@pytest.mark.parametrize("single_precision", [False, True])
@pytest.mark.parametrize("backwards", [False, True])
def test_the_beam_and_the_scorer_agree_on_a_learnt_circumfix(backwards, single_precision, monkeypatch):
    if single_precision:
        monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    batches = Batches([Corpus(ALPHABET, INPUTS, FORMS)], VOCABULARY, backwards, 0)
    trainer = training.Trainer(
        batches, VOCABULARY, make_schedule([36], Training(effort=0.2)), 0, torch.device("cpu")
    )
    network = trainer.train_until(25, with_held_out=True, on_step=lambda: None)
    decoder = BatchDecoder(network, VOCABULARY, ALPHABET, INPUTS[:4], backwards)
    best = [next(iter(beam.items())) for beam in decoder.search_beam(3)]
    assert [form for form, _ in best] == FORMS[:4]
    assert decoder.score_candidates(list(enumerate(FORMS[:4]))) == pytest.approx(
        [score for _, score in best], abs=1e-4
    )


def collect_batch_stems(corpus, training, with_held_out):
    generate_batches = Batches([corpus], VOCABULARY, False, 0).generate_batches(
        make_schedule([36], training), with_held_out=with_held_out
    )
    rows = [row[:3] for _ in range(8) for row in next(generate_batches).sources.tolist()]
    symbols = dict(enumerate(VOCABULARY.symbols, FIRST_LETTER))
    return {"".join(map(symbols.get, row)) for row in rows if min(row) >= FIRST_LETTER}


def test_hallucinated_stems_are_new_and_keep_vowels_where_vowels_were():
    stems = collect_batch_stems(Corpus(ALPHABET, INPUTS, FORMS), Training(), True)
    assert len(stems - set(STEMS)) > 20
    assert {tuple(letter in "aeiu" for letter in stem) for stem in stems} == {(False, True, False)}


def test_held_out_rows_reach_the_network_only_with_held_out():
    corpus, plain = Corpus(ALPHABET, INPUTS, FORMS, frozenset({0, 1})), Training(hallucinate=False)
    assert collect_batch_stems(corpus, plain, False) == set(STEMS[2:])
    assert collect_batch_stems(corpus, plain, True) == set(STEMS)


def test_the_seed_decides_the_weights_and_torch_state_is_preserved():
    def weights(seed):
        _, final = train_ensemble([Corpus(ALPHABET, INPUTS, FORMS)], Training(effort=0.01, seed=seed))
        return final.dump_parts()

    state, threads = torch.get_rng_state(), torch.get_num_threads()
    assert weights(1) == weights(1) != weights(2)
    assert torch.equal(state, torch.get_rng_state()) and threads == torch.get_num_threads()


def make_conflicting_instances(gold_rows):
    features = build_features(np.log([0.9, 0.1]), np.log([[0.1], [0.9]]))
    return [
        MixInstance(features, QueryFeatures(1, unseen, unseen, 0), gold_row) for unseen, gold_row in gold_rows
    ]


def test_the_mix_prefers_each_scorer_where_it_was_correct():
    instances = make_conflicting_instances([(0, 0), (1, 1)] * 100)
    weights = fit_mix(instances)
    assert [
        compute_log_probabilities(instance.features, instance.query_features, weights).argmax()
        for instance in instances[:2]
    ] == [0, 1]


def test_the_mix_learns_how_often_no_candidate_is_right():
    instances = make_conflicting_instances([(0, 0), (0, 0), (0, 0), (0, 2)] * 200)
    probabilities = np.exp(
        compute_log_probabilities(instances[0].features, instances[0].query_features, fit_mix(instances))
    )
    assert probabilities == pytest.approx([0.75, 0, 0.25], abs=0.04)
    assert fit_mix([]) is DEFAULT_WEIGHTS


def test_steps_grow_with_the_rows_and_with_the_effort():
    def steps(rows, effort=1.0):
        schedule = make_schedule([rows], Training(effort=effort))
        return schedule.networks * schedule.steps

    assert steps(100) < steps(1_000) < steps(10_000) < steps(100_000)
    assert steps(1_000, 3) == pytest.approx(3 * steps(1_000), abs=6)


@pytest.mark.parametrize("effort", [0, -1, math.nan, math.inf, 1e6])
def test_an_out_of_range_effort_is_rejected(effort):
    with pytest.raises(LimitError, match="effort"):
        Training(effort=effort)


def test_an_unavailable_device_is_named_in_the_error():
    with pytest.raises(DataError, match="'gpu'"):
        training.find_device("gpu")
    with pytest.raises(MissingDependencyError, match="cuda:99"):
        training.find_device("cuda:99")


@contextmanager
def use_float64_by_default():
    torch.set_default_dtype(torch.float64)
    try:
        yield
    finally:
        torch.set_default_dtype(torch.float32)


def train_and_score():
    _, ensemble = train_ensemble([Corpus(ALPHABET, INPUTS, FORMS)], Training(effort=0.02))
    return ensemble.dump_parts(), ensemble.score_forms(ALPHABET, INPUTS[:1], [FORMS[:2]])


@pytest.mark.parametrize(
    "make_context",
    [torch.inference_mode, torch.no_grad, lambda: torch.autocast("cpu"), use_float64_by_default],
)
def test_caller_torch_mode_does_not_change_weights_or_scores(make_context):
    expected = train_and_score()
    with make_context():
        assert train_and_score() == expected
