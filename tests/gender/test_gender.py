import math
import pickle
import subprocess

import pytest
from cli_helpers import COMMAND, assert_cli_error, parse_tsv, run_command
from hypothesis import given, settings
from hypothesis import strategies as st
from sentence_checks import save_tiny_model

from morphlattice import DataError, LanguageModel, ModelError, build_regenderer, load, load_regenderer
from morphlattice.gender.markup import parse_tags

NOUNS = ["Lehrer", "Maler", "Fahrer", "Pilot", "Student", "Sänger", "Richter", "Freund"]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("gender") / "spanish"
    files = [f"--{side}=example:spanish_{side}.txt" for side in ("masculine", "feminine")]
    assert run_command("build-regender", *files, "-o", path).returncode == 0
    return path


@pytest.fixture(scope="module")
def spanish(saved):
    return load_regenderer(saved)


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    pairs = tmp_path_factory.mktemp("pairs") / "pairs.csv"
    pairs.write_text("Family;\r\nFeminine;Masculine\r\nTante;Onkel\r\nMutter;Vater\r\n")
    frames = [
        ("<M>Der {}</M> sucht <M>seine</M> Tasche.", "<F>Die {}in</F> sucht <F>ihre</F> Tasche."),
        ("Wir danken <M>dem {}</M> sehr.", "Wir danken <F>der {}in</F> sehr."),
    ]
    sides = [[frame.format(noun) for noun in NOUNS for frame in side] for side in zip(*frames)]
    return build_regenderer(*sides, pairs=pairs)


@pytest.mark.parametrize(
    "tagged, expected",
    [
        ("<F>el entrenador</F> habló con el pintor", "la entrenadora habló con el pintor"),
        ("<F>El jardinero</F> y <M>la escritora</M>", "La jardinera y el escritor"),
        ("<F>la jardinera</F> y <M>el escritor</M>", "la jardinera y el escritor"),
        ("<F>EL ACTOR</F>, <F>el Rey</F>", "LA ACTRIZ, la Reina"),
        ("<F>el me\u0301dico</F>", "la me\u0301dica"),
        ("la casa <F>del pintor</F> y <M>de la reina</M>", "la casa de la pintora y del rey"),
        ("el entrenador <F> y el pintor <M>", "la entrenadora y el pintor"),
        ("el antiguo pintor <F> cansado llegó", "la antigua pintora cansada llegó"),
        ("la casa de la pintora <M>.", "la casa del pintor."),
        ("el periodista <F> dio el libro al pintor", "la periodista dio el libro al pintor"),
        ("dio el pintor <F> el libro", "dio la pintora el libro"),
        ("el pintor contrató entrenadores <F>", "el pintor contrató entrenadoras"),
        ("el\tpintor <F>", "el\tpintora"),
        ("el entrenador <N> y la abogada <N>", "<DEF> entrenador<W_END> y <DEF> abogad<W_END>"),
        ("<N>del actor</N><F></F> [0] <b>", "de <DEF> actor<W_END> [0] <b>"),
    ],
)
def test_only_the_tagged_person_changes(spanish, tagged, expected):
    assert spanish.regender(tagged) == expected


@pytest.mark.parametrize(
    "tagged, expected",
    [
        ("Der Trainer <F> dankt dem Maler.", "Die Trainerin dankt dem Maler."),
        ("Wir danken <F>der Lehrerin</F>.", "Wir danken der Lehrerin."),
        ("Wir danken <M>der Lehrerin</M>.", "Wir danken dem Lehrer."),
        ("<F>Der Onkel</F>, <F>der Urgroßvater</F>", "Die Tante, die Urgroßmutter"),
        ("Die Trainerin <N> sucht <N>ihre</N> Tasche.", "<DEF> Trainer<W_END> sucht <PRP> Tasche."),
    ],
)
def test_german_is_learnt_from_tagged_sentences_and_word_pairs(german, tagged, expected):
    assert german.regender(tagged) == expected


def test_a_tag_after_a_noun_does_not_change_its_possessive(german):
    assert german.regender("Er sucht seine Maler <F>.").startswith("Er sucht seine Malerin")


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from(["<F>", "</F>", " <N>", "<M>", "</M>", "el", "pintor", *" ,-1İ\u0301\t"])))
def test_any_markup_is_rejected_or_keeps_the_text_between_its_spans(spanish, parts):
    sentence = "".join(parts)
    try:
        text, spans = parse_tags(sentence)
    except DataError:
        return
    rewritten = spanish.regender(sentence)
    assert rewritten in [candidate.form for candidate in spanish.nbest(sentence, 50)]
    if not any(span.after for span in spans):
        assert rewritten.startswith(text[: spans[0].start] if spans else text)
        assert rewritten.endswith(text[spans[-1].end :] if spans else text)


def test_alternatives_are_distinct_and_their_scores_do_not_depend_on_n(spanish):
    candidates = spanish.nbest("<F>el juez</F> y <F>un cantante</F>", 1000)
    assert len({form for form, _ in candidates}) == len(candidates) > 2
    assert sum(math.exp(score) for _, score in candidates) == pytest.approx(1)
    assert spanish.nbest("<F>el juez</F> y <F>un cantante</F>", 2) == candidates[:2]


def test_a_language_model_can_promote_the_second_candidate(spanish, tmp_path):
    sentence = "vino <F>el cantante</F> ayer"
    second = spanish.nbest(sentence)[1].form
    assert spanish.regender(sentence, LanguageModel(save_tiny_model(tmp_path, [second]))) == second


@pytest.mark.parametrize(
    "encoding, option", [("utf-8-sig", []), ("utf-16", []), ("cp1252", ["--encoding=cp1252"])]
)
def test_text_outside_the_spans_stays_byte_for_byte(saved, encoding, option):
    text = " «{}»\u00a0 habló\t\r\n\r\nel  pintor\r{}"
    input_bytes = text.format("<F>el médico</F>", "el rey <F>").encode(encoding)
    result = subprocess.run([COMMAND, "regender", saved, *option], input=input_bytes, capture_output=True)
    assert result.stdout == text.format("la médica", "la reina").encode(encoding)


def test_a_broken_tag_is_rejected_by_line_with_nothing_printed(saved):
    assert_cli_error(
        run_command("regender", saved, stdin="<F>el rey</F>\nvi a <F>el rey\n"), "<stdin>:2", "</F>"
    )


def test_the_command_lists_alternatives(saved):
    rows = parse_tsv(run_command("regender", saved, "--nbest=2", stdin="\n<F>el rey</F>\n").stdout)
    assert [row[:2] for row in rows] == [("2", "1"), ("2", "2")]
    assert rows[0][3] == "la reina"


def test_counterfactuals_are_balanced_in_either_notation(spanish, saved):
    result = run_command(
        "counterfactuals", saved, "--notation=after", stdin="<M>el pintor cansado</M> y la reina <F>\nno\n"
    )
    assert [row[1:3] for row in parse_tsv(result.stdout)] == [
        ("MM", "el pintor <M> cansado y el rey <M>"),
        ("MF", "el pintor <M> cansado y la reina <F>"),
        ("FM", "la pintora <F> cansada y el rey <M>"),
        ("FF", "la pintora <F> cansada y la reina <F>"),
    ]
    assert "<stdin>:2: no tag" in result.stderr
    for notation, tagged in ("spans", "<N><DEF> pintor<W_END></N>"), ("after", "<DEF> pintor<W_END> <N>"):
        assert spanish.counterfactuals("el pintor <M>", "MFN", notation)[2] == (
            "N",
            tagged,
            "<DEF> pintor<W_END>",
        )


@pytest.mark.parametrize(
    "masculine, feminine, message",
    [
        (["el rey", "él"], ["la reina"], "2 sentences"),
        (["<F>la reina</F>"], ["<M>el rey</M>"], "swapped"),
        (["el rey"], ["el rey"], "nothing to learn"),
        (["el rey", "él</M>"], ["la reina", "ella"], "masculine:2"),
        (["a b c d e f g h"] * 10, ["i j k l m n o p"] * 10, "not parallel"),
    ],
)
def test_sentences_that_are_not_parallel_are_rejected(masculine, feminine, message):
    with pytest.raises(DataError, match=message):
        build_regenderer(masculine, feminine)


def test_a_regender_model_is_no_inflection_model(saved):
    with pytest.raises(ModelError, match="regender"):
        load(saved)


def test_pickled_regenderer_gives_the_same_sentences(spanish):
    sentence = "<F>el juez</F> y <F>un cantante</F>"
    assert pickle.loads(pickle.dumps(spanish)).nbest(sentence) == spanish.nbest(sentence)


def test_sentence_order_does_not_change_the_model(tmp_path):
    sides = [[f"der {noun}" for noun in NOUNS], [f"die {noun}in" for noun in NOUNS]]
    build_regenderer(*sides).save(tmp_path / "forward")
    build_regenderer(*(side[::-1] for side in sides)).save(tmp_path / "reversed")
    assert (tmp_path / "forward").read_bytes() == (tmp_path / "reversed").read_bytes()


def test_word_pairs_may_be_tuples_dictionaries_or_a_data_frame():
    pandas = pytest.importorskip("pandas")
    records = [{"feminine": "Tante", "masculine": "Onkel"}]
    for pairs in [("Onkel", "Tante")], {"Onkel": "Tante"}, records, pandas.DataFrame(records):
        regenderer = build_regenderer(["der Maler"], ["die Malerin"], pairs=pairs)
        assert regenderer.regender("<F>der Onkel</F>") == "die Tante"


def test_arguments_of_the_wrong_type_raise_data_error(spanish):
    with pytest.raises(DataError, match="pairs:1"):
        build_regenderer(["el rey"], ["la reina"], pairs=["el"])
    with pytest.raises(DataError, match="masculine:1"):
        build_regenderer([None], ["la reina"])
    with pytest.raises(DataError, match="notation"):
        spanish.counterfactuals("<M>el rey</M>", notation="before")


def test_model_is_as_private_as_its_sentences_and_replaces_user_files_only_with_force(tmp_path):
    masculine, output = tmp_path / "masculine.txt", tmp_path / "notes.txt"
    masculine.write_text("der Maler\n")
    masculine.chmod(0o600)
    output.write_text("notes")
    regenderer = build_regenderer(masculine, ["die Malerin"])
    with pytest.raises(DataError, match="force"):
        regenderer.save(output)
    regenderer.save(output, force=True)
    assert output.stat().st_mode & 0o077 == 0
