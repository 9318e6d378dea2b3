import pytest
from cli_helpers import assert_cli_error, parse_tsv, run_command, write_rows

from morphlattice import DataError, SkippedDataWarning, average_scores, evaluate, evaluate_folders

GOLD = [("go", "went", "V;PST"), ("go", "goes", "V;PRS"), ("see", "saw", "V;PST"), ("see", "seen", "V.PTCP")]
GUESSES = [("go", "goed", "V;PST"), *GOLD[1:]]


@pytest.fixture
def files(tmp_path):
    return lambda gold, guesses: (write_rows(tmp_path / "ref", gold), write_rows(tmp_path / "hyp", guesses))


def test_command_prints_the_tasks_two_lines(files):
    ref, hyp = files(GOLD, GUESSES[::-1])
    assert (
        run_command("evaluate", "--ref", ref, "--hyp", hyp).stdout == "accuracy:\t75.00\nlevenshtein:\t1.00\n"
    )


def test_last_duplicate_wins_and_a_missing_answer_is_wrong(files):
    with pytest.warns(SkippedDataWarning, match="ref:5: 1 of .* no prediction"):
        scores = evaluate(*files([GUESSES[0], *GOLD], [GUESSES[0], *GOLD[:3]]))
    assert (scores.items, scores.accuracy, scores.levenshtein) == (4, 75, 1)


def test_2021_compares_raw_strings_and_2022_compares_lines_in_nfc(files):
    paths = files([("a", "é", "N;PL"), ("a", "b ", "N;PL")], [("a", "e\u0301", "N;PL"), ("a", "b", "N;PL")])
    with pytest.warns(SkippedDataWarning, match="only in padding or Unicode form"):
        assert evaluate(*paths).accuracy == 0
    assert (evaluate(*paths, rules="2022").items, evaluate(*paths, rules="2022").accuracy) == (2, 100)
    with pytest.raises(DataError, match="3 answers for the 4 rows"):
        evaluate(*files(GOLD, GOLD[1:]), rules="2022")


def test_training_file_splits_items_by_seen_lemma_and_tag(files, tmp_path):
    train = write_rows(tmp_path / "train", [("go", "going", "V;PROG"), ("be", "was", "pst;v")])
    parts = evaluate(*files(GOLD, GUESSES), train=train).parts
    assert {name: (part.items, part.accuracy) for name, part in parts.items()} == {
        "seen lemma, seen tag": (1, 0),
        "seen lemma, unseen tag": (1, 100),
        "unseen lemma, seen tag": (1, 100),
        "unseen lemma, unseen tag": (1, 100),
    }


@pytest.mark.parametrize("rules", ["2021", "2022"])
def test_nbest_file_gives_recall_even_with_a_repeated_query(files, rules):
    go = [("go", "goed", "V;PST", "-0.1"), ("go", "went", "V;PST", "-2.5")]
    scores = evaluate(*files([GOLD[0], GOLD[0]], go + go), rules=rules)
    assert (scores.accuracy, scores.recall) == (0, {1: 0, 5: 100, 20: 100})


def test_languages_are_averaged_by_group_and_family(tmp_path):
    for name, guesses in {"deu": GOLD, "nld": GUESSES, "tur": GUESSES}.items():
        write_rows(tmp_path / f"{name}.dev", GOLD)
        write_rows(tmp_path / f"{name}.gold", [("be", "was", "V;PST")])
        write_rows(tmp_path / f"{name}-out", guesses)
    table = parse_tsv(run_command("evaluate", "--ref", tmp_path, "--hyp", tmp_path).stdout)
    assert {row[0]: row[2] for row in table} == {
        "language": "accuracy",
        "deu": "100.00",
        "nld": "75.00",
        "tur": "75.00",
        "group: development": "87.50",
        "group: related surprise": "75.00",
        "family: Indo-European": "87.50",
        "family: Turkic": "75.00",
        "mean": "83.33",
    }


def test_reference_with_no_answers_is_rejected(files):
    ref, hyp = files([(lemma, tag) for lemma, _, tag in GOLD], GOLD)
    assert_cli_error(run_command("evaluate", "--ref", ref, "--hyp", hyp), "ref:1", "no answers")


@pytest.mark.parametrize("rules", ["2021", "2022"])
def test_reference_variants_are_all_correct_and_gaps_are_left_out(files, rules):
    reference = [("lemma", "form", "tag"), ("dream", "dreamt / dreamed", "V;PST"), ("must", "—", "V;PST")]
    with pytest.warns(SkippedDataWarning, match="have no form"):
        scores = evaluate(
            *files(reference, [("dream", "dreamt", "V;PST"), ("must", "x", "V;PST")]), rules=rules
        )
    assert (scores.items, scores.accuracy, scores.levenshtein) == (1, 100, 0)


def test_first_variant_in_a_paradigm_table_is_correct(files):
    table = [("lemma", "V;PST", "V;PRS"), ("dream", "dreamt / dreamed", "dreams")]
    assert (
        evaluate(*files(table, [("dream", "dreamt", "V;PST"), ("dream", "dreams", "V;PRS")])).accuracy == 100
    )


def test_evaluate_accepts_tuples_and_dictionaries():
    predictions = [dict(zip(("lemma", "form", "tag"), row)) for row in GUESSES]
    assert evaluate(GOLD, predictions, train=GOLD[:1]).accuracy == 75
    assert evaluate(GOLD, [("go", "", "V;PST"), *GOLD[1:]]).accuracy == 75


@pytest.mark.filterwarnings("error")
def test_pooled_total_weights_items_and_covered_files_are_not_languages(tmp_path):
    for name, gold, predictions in ("aaa", GOLD, GOLD), ("bbb", GOLD[:1], GUESSES[:1]):
        write_rows(tmp_path / f"{name}.dev", gold)
        write_rows(tmp_path / f"{name}.covered.dev", [(lemma, tag) for lemma, _, tag in gold])
        write_rows(tmp_path / f"{name}-out", predictions)
    averages = average_scores(evaluate_folders(tmp_path, tmp_path, rules="2022"), pooled=True)
    assert (averages["mean"].accuracy, averages["total"].accuracy) == (50, 80)


def test_spreadsheet_reference_ignores_padding_and_unicode_form(tmp_path):
    path = tmp_path / "reference.csv"
    path.write_text("lemma, form, tag\ncafe\u0301 , cafe\u0301s, PL;N\n", encoding="utf-8")
    assert evaluate(path, [("café", "cafés", "N;PL")]).accuracy == 100
