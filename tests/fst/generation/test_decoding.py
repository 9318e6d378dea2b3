"""Properties of the decoder, the counts and the calibration, on seeded toy languages."""

import random
from math import exp

import numpy as np
import pytest

import morphlattice
from morphlattice.fst.generation import training
from morphlattice.fst.generation.derivations import Search
from morphlattice.fst.induction.count_table import CountTable


def generate_stems(count, seed=0):
    rng = random.Random(seed)
    stems = ("".join(rng.choice("ptkbdgmnslr") + rng.choice("aeiou") for _ in range(3)) for _ in range(count))
    return list(dict.fromkeys(stems))


@pytest.fixture(scope="module")
def german():
    return morphlattice.build("example:german").grammar


def test_count_table_equals_a_dictionary():
    rng = np.random.default_rng(0)
    distinct = rng.integers(2**64, size=3000, dtype=np.uint64)
    indices, weights = rng.integers(2000, size=9000), rng.integers(1, 9, size=9000) / 4
    table = CountTable([(distinct[indices][None], weights)])
    expected = np.bincount(indices, weights, len(distinct))
    assert table.look_up(distinct).tolist() == expected.tolist()
    assert table.look_up(distinct[1990:2010]).tolist() == expected[1990:2010].tolist()


def test_a_path_weighs_what_training_computes_from_its_features(german):
    decoder = german.decoder
    entries = german.lexicon.distinct_entries[:40]
    forms = {Search(decoder.rule_sets.get_tag_rules(e.tag_key), e.lemma): e.form for e in entries}
    instances = training.collect_choice_instances(decoder, forms, from_lemma=True)
    scores = instances.features @ decoder.deriver.models[True].weights
    ends = np.cumsum(instances.list_sizes)
    results = [result for _, result in decoder.deriver.run_searches(list(forms))]
    assert -scores[ends - instances.list_sizes] == pytest.approx(
        [r.derivations[0].cost for r in results], abs=0.01
    )
    assert -scores[ends - 1] == pytest.approx([result.outside_cost for result in results], abs=0.01)


def test_the_best_form_heads_a_ranking_that_leaves_some_probability(german):
    queries = [(entry.lemma[1:], entry.tag_key, None) for entry in german.lexicon.distinct_entries[:60]]
    rankings = german.rank_forms(queries)
    assert german.find_best_forms(queries) == [ranking[0][0] for ranking in rankings]
    for ranking in rankings:
        costs = [cost for _, cost in ranking]
        assert costs == sorted(costs)
        assert 0 < sum(exp(-cost) for cost in costs) < 1


def test_a_training_word_is_no_evidence_for_its_own_form():
    rows = [(stem, stem + "ri", "N;PL") for stem in generate_stems(20)] + [("gotu", "wente", "N;PL")]
    grammar = morphlattice.build(rows).grammar
    ((_, decoding),) = grammar.decode_queries([(grammar.alphabet.encode_word("gotu"), "N;PL", None)])
    forms = [grammar.alphabet.decode_word(form) for form, _ in decoding.rank_forms()]
    assert forms[0] == "goturi"
    assert "wente" not in forms


def test_a_known_cell_decides_between_lexical_classes():
    rng, rows = random.Random(0), []
    for stem in generate_stems(60):
        past, participle = rng.choice([("ta", "tum"), ("ka", "nis")])
        rows += [(stem, stem + past, "V;PST"), (stem, stem + participle, "V;PTCP")]
    model = morphlattice.build(rows).with_known([("balu", "baluta", "V;PST"), ("bali", "balika", "V;PST")])
    assert model.inflect_batch([("balu", "V;PTCP"), ("bali", "V;PTCP")]) == ["balutum", "balinis"]


def test_an_unseen_tag_is_solved_by_analogy():
    suffixes = {"N;NOM;SG": "", "N;NOM;PL": "ler", "N;ABL;SG": "den"}
    stems = generate_stems(36)
    rows = [(stem, stem + suffixes[tag], tag) for stem, tag in zip(stems, list(suffixes) * 12)]
    assert "balulerden" in [form for form, _ in morphlattice.build(rows).nbest("balu", "N;ABL;PL", 3)]


def test_random_suffixes_are_seldom_predicted_with_confidence():
    rng, stems = random.Random(0), generate_stems(400)
    suffixes = {f"V;T{index}": (stems.pop()[:3], stems.pop()[:3]) for index in range(20)}
    tags = list(suffixes) * 15
    rows = [(stem, stem + rng.choice(suffixes[tag]), tag) for stem, tag in zip(stems, tags)]
    lists = morphlattice.build(rows[:100]).nbest_batch([(lemma, tag) for lemma, _, tag in rows[100:]], 1)
    assert np.mean([exp(best.score) >= 0.9 for (best,) in lists]) < 0.125
