"""The lemmatiser on a toy language: nouns after *the*, verbs after *he*, and names."""

import json
import pickle
import random
import subprocess
import unicodedata

import pytest
from cli_helpers import COMMAND, STEMS, assert_cli_error, parse_tsv, run_command, start_command, write_rows

from morphlattice import DataError, ModelError, Token, build_lemmatizer, lemmatize_file, load_lemmatizer
from morphlattice.formats.container import read_container, write_container
from morphlattice.lemmatizer.disambiguation import compress_weights
from morphlattice.rerank.settings import Training


def make_toy_sentences(count=150):
    """A form in -ri is a plural noun or a verb in -r. Each content word is rare, as in real text."""
    rng = random.Random(0)
    sentences = []
    for _ in range(count):
        noun, verb, name = (rng.choice(STEMS) + rng.choice(STEMS)[:2] for _ in range(3))
        clauses = [
            [Token("the", "the", "DET"), Token(noun + "ri", noun, "NOUN", "Number=Plur")],
            [Token("he", "he", "PRON"), Token(verb + "ri", verb + "r", "VERB", "Tense=Past")],
            [Token("with", "with", "ADP"), Token(name.title(), name.title(), "PROPN")],
            [Token(name + "x", name + "x", "ADV")],
            rng.choice(
                [
                    [Token("the", "the", "DET"), Token("saw", "saw", "NOUN")],
                    [Token("he", "he", "PRON"), Token("saw", "see", "VERB", "Tense=Past")],
                ]
            ),
        ]
        first, *rest = (token for clause in rng.sample(clauses, 4) for token in clause)
        sentences.append([first._replace(form=first.form.title()), *rest, Token(".", ".", "PUNCT")])
    return sentences


def format_conllu(sentences):
    lines = []
    for sentence in sentences:
        for i, (form, *rest) in enumerate(sentence, 1):
            lemma, upos, feats = (value or "_" for value in rest)
            lines.append(f"{i}\t{form}\t{lemma}\t{upos}\t_\t{feats}\t_\t_\t_\t_\n")
        lines.append("\n")
    return "".join(lines)


@pytest.fixture(scope="module")
def lemmatizer():
    return build_lemmatizer(make_toy_sentences())


@pytest.fixture(scope="module")
def model(lemmatizer, tmp_path_factory):
    path = tmp_path_factory.mktemp("lemmatizer") / "toy.model"
    lemmatizer.save(path)
    return path


def lemmatize_text(lemmatizer, text):
    return " ".join(lemmatizer.lemmatize(text.split()))


def test_context_disambiguates_a_seen_form_with_two_lemmas(lemmatizer):
    assert lemmatize_text(lemmatizer, "He saw the saw .") == "he see the saw ."


def test_context_selects_the_rule_of_an_unseen_form(lemmatizer):
    assert lemmatize_text(lemmatizer, "He zubnari the zubnari .") == "he zubnar the zubna ."


def test_a_capital_stays_on_a_name_and_goes_from_a_first_word(lemmatizer):
    assert lemmatize_text(lemmatizer, "Zubnax with Zubna .") == "zubnax with Zubna ."


def test_tags_override_the_context(lemmatizer):
    verbs = [Token("the", upos="DET"), Token("saw", upos="VERB"), Token("zubnari", upos="VERB")]
    assert lemmatizer.lemmatize(verbs) == ["the", "see", "zubnar"]
    noun = [Token("he", upos="PRON"), Token("zubnari", upos="NOUN", feats="Number=Plur")]
    assert lemmatizer.lemmatize(noun) == ["he", "zubna"]


def test_tags_are_ignored_where_training_had_none():
    untagged = build_lemmatizer([[token[:2] for token in sentence] for sentence in make_toy_sentences()])
    assert untagged.lemmatize([Token("the", upos="DET"), Token("saw", upos="VERB")]) == ["the", "saw"]


def test_unimorph_rows_supply_forms_that_no_rule_reaches():
    lemmatizer = build_lemmatizer(make_toy_sentences(40), unimorph=[("go", "went", "V;PST")])
    assert lemmatize_text(lemmatizer, "He went .") == "he go ."


def test_dev_sentences_change_the_weights_and_add_no_word():
    train, dev = make_toy_sentences(40), [*make_toy_sentences(60)[40:], [Token("went", "go")]]
    fitted = build_lemmatizer(train, dev=dev)
    assert fitted.weights != build_lemmatizer(train).weights
    assert fitted.lemmatize(["went"]) == ["went"]


def test_prefixes_and_stem_changes_are_undone():
    stems = [first + second for first in STEMS[::5] for second in ("lko", "nde", "sfu")]
    words = [(f"ge{stem}t", f"{stem}en") for stem in stems] + [(f"{s[0]}um{s[1:]}", s) for s in stems]
    random.Random(0).shuffle(words)
    lemmatizer = build_lemmatizer([[word] for word in words])
    assert lemmatizer.lemmatize(["gemonasfut", "kumosonde"]) == ["monasfuen", "kosonde"]


def test_a_new_compound_of_known_parts_gets_its_boundary_marker():
    rng = random.Random(0)
    firsts, heads = STEMS[:40:2], [stem + "ku" for stem in STEMS[50:90:2]]
    pairs = [(rng.choice(firsts[1:]), rng.choice(heads)) for _ in range(80)]
    words = [(f"{a}{b}ssa", f"{a}#{b}") for a, b in pairs] + [(w + "ssa", w) for w in STEMS + heads]
    words += [(f"{a}-{b}", f"{a}#{b}") for a, b in zip(firsts, heads)]
    rng.shuffle(words)
    lemmatizer = build_lemmatizer([[word] for word in words])
    queries = [f"{firsts[0]}{heads[3]}ssa", f"{firsts[0]}-{heads[5]}ssa"]
    assert lemmatizer.lemmatize(queries) == [f"{firsts[0]}#{heads[3]}", f"{firsts[0]}#{heads[5]}"]


def test_lemmas_are_independent_of_batching_and_saving(lemmatizer, model):
    sentences = [[token.form for token in sentence] for sentence in make_toy_sentences(200)[150:]]
    one_by_one = [lemmatizer.lemmatize(sentence) for sentence in sentences[::-1]][::-1]
    assert load_lemmatizer(model).lemmatize_batch(sentences) == one_by_one


@pytest.mark.parametrize("endings", [{}, {"endings": {"symbols": ["x"], "table": {"x": [["y", 0]]}}}])
def test_a_model_without_a_usable_ending_table_gives_the_same_candidates(
    lemmatizer, model, endings, tmp_path
):
    document = json.loads(read_container(model, "lemmatizer", 1)[1]["lemmatizer.json"])
    assert document.pop("endings")["table"]
    write_container(
        tmp_path / "m", "lemmatizer", 1, {"lemmatizer.json": json.dumps(document | endings).encode()}
    )
    words = [token.form.lower() for sentence in make_toy_sentences(200)[150:] for token in sentence]
    assert load_lemmatizer(tmp_path / "m").generator.generate_candidates(
        words
    ) == lemmatizer.generator.generate_candidates(words)


def test_compressed_weights_keep_score_differences():
    edits = [("edit >", "changed False"), ("edit s>", "changed True"), ("edit ed>", "changed True")]
    cases = [f"case upper {casing}" for casing in ("title", "lower", "kept", "other")]
    options, rng = [(*format_edit, case) for format_edit in edits for case in cases], random.Random(0)
    weights = {trait: {rng.choice("ab"): rng.randrange(99)} for option in options for trait in option}
    for cue in "ab":
        before, after = (
            [sum(w.get(t, {}).get(cue, 0) for t in o) for o in options]
            for w in (weights, compress_weights(weights))
        )
        assert len({old - new for old, new in zip(before, after)}) == 1


def test_the_same_treebank_gives_the_same_bytes_from_the_command(model, tmp_path):
    (tmp_path / "toy.conllu").write_text(format_conllu(make_toy_sentences()))
    assert run_command("build-lemmatizer", tmp_path / "toy.conllu", "-o", tmp_path / "again").returncode == 0
    assert (tmp_path / "again").read_bytes() == model.read_bytes()


@pytest.mark.parametrize("word", ["ri" * 500, "[0]", "日本語", "\u200b", "\x01", "_", "ǆ", "ß"])
def test_unusual_words_are_their_own_lemmas(lemmatizer, word):
    assert lemmatizer.lemmatize(["with", word]) == ["with", word]


def test_lemma_keeps_the_unicode_form_of_the_input(lemmatizer):
    for normal in "NFC", "NFD":
        form, lemma = (unicodedata.normalize(normal, word) for word in ("zébnari", "zébna"))
        assert lemmatizer.lemmatize(["the", form]) == ["the", lemma]


def test_one_word_is_enough_to_learn_from():
    assert build_lemmatizer([[("cats", "cat")]]).lemmatize(["cats", "dogs", "a"]) == ["cat", "dog", "a"]


def test_a_string_and_an_empty_word_are_rejected(lemmatizer):
    with pytest.raises(DataError, match="tokenise"):
        lemmatizer.lemmatize("he saw")
    with pytest.raises(DataError, match="word 2"):
        lemmatizer.lemmatize(["he", ""])


def test_only_the_lemma_column_changes(model):
    text = (
        "\ufeff# text = He saw\t_ \r\n1-2\tHesaw\t_\t_\t_\t_\t_\t_\t_\t_\r\n"
        "1\tHe\t{}\t_\tx\t_\t2\tnsubj\t_\tA=b c\r\n2\tsaw\t{}\t_\t_\t_\t0\troot\t_\t_\r\n"
        "2.1\tsaw\t_\t_\t_\t_\t_\t_\t_\t_\r\n3\t_\t{}\t_\t_\t_\t_\t_\t_\t_\r\n\r\n\n"
        "1\t#\t{}\t_\t_\t_\t_\t_\t_\t_"
    )
    input_bytes = text.format("_", "stale", "_", "_").encode()
    result = subprocess.run([COMMAND, "lemmatize", model], input=input_bytes, capture_output=True)
    assert result.stdout == text.format("he", "see", "_", "#").encode()


def test_plain_text_keeps_its_lines_and_spacing(lemmatizer, tmp_path):
    (tmp_path / "text").write_bytes(b"# He saw\r\n\r\nThe  saw\t.")
    assert "".join(lemmatize_file(lemmatizer, tmp_path / "text")) == "# he see\r\n\r\nthe  saw\t."


def test_a_pipe_is_answered_line_by_line(model):
    with start_command("lemmatize", model) as process:
        for line, answer in ("He saw .\n", "he see .\n"), ("The saw .\n", "the saw .\n"):
            process.stdin.write(line)
            process.stdin.flush()
            assert process.stdout.readline() == answer


def test_a_late_malformed_line_leaves_no_output(model, tmp_path):
    text = format_conllu(make_toy_sentences(600))
    (tmp_path / "bad.conllu").write_text(text + "1\the\n")
    assert_cli_error(
        run_command("lemmatize", model, tmp_path / "bad.conllu"), f"bad.conllu:{text.count(chr(10)) + 1}:"
    )


def test_a_treebank_with_no_lemmas_is_rejected(tmp_path):
    (tmp_path / "bare.conllu").write_text(format_conllu([[Token("he"), Token("_")]]))
    assert_cli_error(run_command("build-lemmatizer", tmp_path / "bare.conllu", "-o", tmp_path / "m"), "LEMMA")
    assert not (tmp_path / "m").exists()


def test_a_malformed_model_is_rejected(tmp_path):
    write_container(tmp_path / "m", "lemmatizer", 1, {"lemmatizer.json": b'{"tokens": 3}'})
    with pytest.raises(ModelError, match="malformed"):
        load_lemmatizer(tmp_path / "m")


def test_evaluate_reports_each_kind_of_word_beside_the_baselines(tmp_path):
    words = {
        "train": [("saw", "see"), ("saw", "see"), ("saw", "saw"), ("cats", "cat")],
        "ref": [("saw", "saw"), ("cats", "cat"), ("dogs", "dog"), ("and", "and"), ("ible", "")],
        "hyp": [("saw", "saw"), ("cats", "cat"), ("dogs", "dog"), ("and", "And"), ("ible", "x")],
    }
    arguments = []
    for name, pairs in words.items():
        arguments += [f"--{name}", path := tmp_path / f"{name}.conllu"]
        path.write_text(format_conllu([[Token(*pair) for pair in pairs]]))
    assert parse_tsv(run_command("evaluate", *arguments).stdout) == [
        ("words", "tokens", "accuracy", "identity", "most common"),
        ("all", "4", "75.00", "50.00", "50.00"),
        ("unseen", "2", "50.00", "50.00", "50.00"),
        ("ambiguous", "1", "100.00", "100.00", "0.00"),
        ("frequency 1", "1", "100.00", "0.00", "100.00"),
        ("frequency 2-4", "1", "100.00", "100.00", "0.00"),
        ("length 1-3", "2", "50.00", "100.00", "50.00"),
        ("length 4-6", "2", "100.00", "0.00", "50.00"),
    ]
    misaligned = run_command("evaluate", "--ref", tmp_path / "ref.conllu", "--hyp", tmp_path / "train.conllu")
    assert_cli_error(misaligned, "train.conllu:2", "ref.conllu:2")


def test_build_learns_inflection_from_a_treebank(tmp_path):
    (tmp_path / "toy.conllu").write_text(format_conllu(make_toy_sentences(30)))
    assert run_command("build", tmp_path / "toy.conllu", "-o", tmp_path / "m").returncode == 0
    queries = write_rows(tmp_path / "queries", [("zubna", "NOUN;Number=Plur")])
    assert "zubnari" in parse_tsv(run_command("inflect", tmp_path / "m", queries).stdout)[0]


def test_the_transformer_is_saved_and_can_be_left_out(model, tmp_path):
    pytest.importorskip("torch")
    reranked = build_lemmatizer(make_toy_sentences(60), rerank=Training(effort=0.03))
    reranked.save(tmp_path / "m")
    loaded, plain = load_lemmatizer(tmp_path / "m"), load_lemmatizer(tmp_path / "m", rerank=False)
    assert lemmatize_text(loaded, "He zubnari the saw .") == "he zubnar the saw ."
    candidate_costs = [
        m.generator.generate_candidates(["zubnari"], m.reranker and m.reranker.rerank_lemmas)
        for m in (reranked, loaded, plain)
    ]
    assert candidate_costs[0] == candidate_costs[1] != candidate_costs[2]
    with pytest.raises(ModelError, match="rerank=True"):
        load_lemmatizer(model, rerank=True)


@pytest.mark.parametrize("lemma", ["zorbel.quix@example.org", "Zorbel.quix"])
def test_first_part_of_split_word_is_not_given_the_whole_lemma(lemma):
    sentences = [*make_toy_sentences(20), [("with", "with"), ("Zorbel", lemma), (lemma[6:], "")]]
    assert build_lemmatizer(sentences).lemmatize(["with", "Zorbel"]) == ["with", "Zorbel"]


def test_goeswith_parts_are_not_learnt_and_later_parts_get_no_lemma(tmp_path):
    split_word = "1\tZor\t{}\tPROPN\t_\t_\t0\troot\t_\t_\n2\tbel\t_\tX\t_\t_\t1\tgoeswith\t_\t_\n\n"
    (tmp_path / "train.conllu").write_text(
        format_conllu(make_toy_sentences(20)) + split_word.format("Secret")
    )
    (tmp_path / "query.conllu").write_text(split_word.format("_"))
    lemmatizer = build_lemmatizer(tmp_path / "train.conllu")
    assert "".join(lemmatize_file(lemmatizer, tmp_path / "query.conllu")) == split_word.format("Zor")


def test_conllu_plus_lemmas_go_to_the_declared_column(lemmatizer, tmp_path):
    text = "# global.columns = ID FORM UPOS LEMMA\n1\tsaw\tVERB\t{}\n\n"
    (tmp_path / "query.conllup").write_text(text.format("_"))
    assert "".join(lemmatize_file(lemmatizer, tmp_path / "query.conllup")) == text.format("see")


def test_curly_apostrophe_matches_a_straight_one_and_stays_in_a_new_lemma():
    lemmatizer = build_lemmatizer([*make_toy_sentences(40), [("he", "he"), ("'s", "be"), ("n't", "not")]])
    assert lemmatizer.lemmatize(["he", "’s", "n’t", "the", "o’zubnari"]) == [
        "he",
        "be",
        "not",
        "the",
        "o’zubna",
    ]


def test_sentence_order_does_not_change_the_model(model, tmp_path):
    build_lemmatizer(make_toy_sentences()[::-1]).save(tmp_path / "reversed.model")
    assert (tmp_path / "reversed.model").read_bytes() == model.read_bytes()


def test_pickled_lemmatizer_gives_the_same_lemmas(lemmatizer):
    assert (
        lemmatize_text(pickle.loads(pickle.dumps(lemmatizer)), "He zubnari the saw .")
        == "he zubnar the saw ."
    )


def test_tuples_dictionaries_and_data_frames_are_sentences(lemmatizer):
    pandas = pytest.importorskip("pandas")
    words = [{"form": "the", "upos": "DET"}, {"form": "saw", "upos": "VERB", "feats": None}]
    for sentence in words, pandas.DataFrame(words), [("the", "", "DET"), ("saw", "", "VERB")]:
        assert lemmatizer.lemmatize(sentence) == ["the", "see"]
    frame = pandas.DataFrame({"FORM": ["cats"], "LEMMA": ["cat"]})
    assert build_lemmatizer(frame).lemmatize(["dogs"]) == ["dog"]


@pytest.mark.parametrize("sentence", [None, [3], [None], [("a",) * 5], [{"word": "a"}]])
def test_malformed_sentence_raises_data_error(lemmatizer, sentence):
    with pytest.raises(DataError):
        lemmatizer.lemmatize(sentence)
    with pytest.raises(DataError):
        build_lemmatizer([sentence])


def test_model_is_as_private_as_its_treebank_and_replaces_user_files_only_with_force(tmp_path):
    treebank, output = tmp_path / "toy.conllu", tmp_path / "notes.txt"
    treebank.write_text(format_conllu(make_toy_sentences(5)))
    treebank.chmod(0o600)
    output.write_text("notes")
    assert_cli_error(run_command("build-lemmatizer", treebank, "-o", output), "--force")
    assert output.read_text() == "notes"
    assert run_command("build-lemmatizer", treebank, "-o", output, "--force").returncode == 0
    load_lemmatizer(output).save(tmp_path / "copy.model")
    assert [path.stat().st_mode & 0o077 for path in (output, tmp_path / "copy.model")] == [0, 0]
