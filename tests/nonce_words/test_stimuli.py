"""Classifying nonce stems, and generating a balanced set of them."""

from itertools import batched

import pytest
from cli_helpers import assert_cli_error, parse_tsv, run_command, write_rows
from transcriptions import PAST, STRONG, verbs

from morphlattice import DataError, LimitError, WugTest, build, classify_wugs, generate_wugs

CLASSES = ["regular", "irregular", "both", "neither"]


@pytest.fixture(scope="module")
def model():
    return build("example:english")


@pytest.fixture(scope="module")
def model_path(model, tmp_path_factory):
    model.save(path := tmp_path_factory.mktemp("stimuli") / "model")
    return path


@pytest.fixture(scope="module")
def stems(model):
    return generate_wugs(model, PAST, 12)


def test_stems_are_new_balanced_and_matched_in_length(model, stems):
    assert [stem.similar_to for stem in stems] == CLASSES * 3
    assert all(len({len(stem.stem) for stem in matched}) == 1 for matched in batched(stems, 4, strict=True))
    assert len({stem.stem for stem in stems} - {word for row in model.rows for word in row[:2]}) == 12
    assert all(stem.regular.endswith("ed") and stem.irregular != stem.regular for stem in stems)


def test_generated_stems_get_same_values_when_classified(model, stems):
    classified = classify_wugs(model, [(stem.stem, PAST) for stem in stems])
    assert classified == [pytest.approx(stem) for stem in stems]


def test_stem_in_irregular_island_resembles_irregulars(model):
    spling, blorch = classify_wugs(model, [("spling", PAST), ("blorch", PAST)])
    assert spling.regular == "splinged" and spling.similar_to in ("irregular", "both")
    assert spling.irregular in ("splang", "splung")
    assert blorch.regular == "blorched" and blorch.similar_to in ("regular", "neither")


def test_doubled_consonant_outscores_single_one_in_short_verb(model):
    doubled, single = WugTest(model).score_batch([("wug", "wugged", PAST), ("wug", "wuged", PAST)])
    assert doubled > single


def test_wordlikeness_prefers_legal_sequences(model):
    legal, shuffled, repeated = classify_wugs(model, [(stem, PAST) for stem in ("blick", "lbkci", "kkkk")])
    assert legal.wordlikeness > 3 * max(shuffled.wordlikeness, repeated.wordlikeness)


def test_command_matches_python_and_applies_seed_and_word_list(model_path, stems, tmp_path):
    def list_stems(*options):
        result = run_command("generate-wugs", model_path, "--tag", PAST, "--count", 12, *options)
        header, *rows = parse_tsv(result.stdout)
        assert (header[0], header[-1]) == ("stem", "class") and len(rows) == 12
        return [row[0] for row in rows]

    assert (default := list_stems()) == [stem.stem for stem in stems] != list_stems("--seed", 1)
    word_list = write_rows(tmp_path / "words.txt", [(stem.title(), "7") for stem in default])
    assert not set(default) & set(list_stems("--exclude", word_list))


def test_class_option_adds_wordlikeness_and_class(model_path):
    result = run_command("wug", model_path, "--class", "--tag", PAST, "--nbest", 1, stdin="pleep\n")
    ((lemma, _, _, _, wordlikeness, similar_to),) = parse_tsv(result.stdout)
    assert (lemma, similar_to) == ("pleep", "irregular") and 0 < float(wordlikeness) < 1


def test_invalid_requests_are_rejected(model, model_path):
    with pytest.raises(LimitError, match="count must be"):
        generate_wugs(model, PAST, 0)
    with pytest.raises(DataError, match="exceeds the 0 stems"):
        generate_wugs(build([row for row in verbs()[::3] if row[0] not in STRONG]), PAST, 4)
    assert_cli_error(run_command("generate-wugs", model_path, "--tag", "V;FOO"), "FOO")
