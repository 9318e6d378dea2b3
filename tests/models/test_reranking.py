import math
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from cli_helpers import STEMS, assert_cli_error, generate_toy_rows, parse_tsv, run_command, write_rows

import morphlattice
from morphlattice import ModelError, Training
from morphlattice.formats.container import read_container, write_container
from morphlattice.models.storage import KIND, VERSION

torch = pytest.importorskip("torch")

ROWS = [*generate_toy_rows(STEMS[::3]), ("mouse", "mice", "N;PL")]
QUICK = Training(effort=0.15)
PAIRS = [("sulo", "N;PL"), ("tinu", "N;DAT;SG"), ("λόγοß", "N;GEN;SG"), ("sulo", "N;GEN;PL")]


@pytest.fixture(scope="module")
def model():
    return morphlattice.build(ROWS, rerank=QUICK)


@pytest.fixture(scope="module")
def path(model, tmp_path_factory):
    model.save(path := tmp_path_factory.mktemp("reranked") / "toy.model")
    return path


def test_mixture_and_network_inflect_unseen_words_and_symbols(model, path):
    assert model.inflect_batch(PAIRS[:3]) == ["sulori", "tinubek", "λόγοßdu"]
    assert morphlattice.load(path, neural_only=True).inflect_batch(PAIRS[:2]) == ["sulori", "tinubek"]


def test_attested_form_stays_first(model):
    ((first, *_),) = model.nbest_origins([("mouse", "N;PL")])
    assert (first.form, first.origin, first.network_score) == ("mice", "attested", None)


def test_list_is_sorted_and_agrees_with_inflect_score_and_shorter_lists(model):
    for (lemma, tag), candidates in zip(PAIRS, model.nbest_batch(PAIRS, 50)):
        forms, scores = zip(*candidates)
        assert list(scores) == sorted(scores, reverse=True) and len(set(forms)) == len(forms)
        assert sum(map(math.exp, scores)) <= 1 + 1e-6
        assert model.inflect(lemma, tag) == forms[0]
        assert model.nbest(lemma, tag, 1)[0].score == pytest.approx(scores[0], abs=1e-4)
        assert model.score(lemma, forms[-1], tag) == pytest.approx(scores[-1], abs=1e-4)
    assert -math.inf < model.score("sulo", "zzzzzz", "N;PL") < -20
    assert model.nbest_batch([]) == []


def test_network_is_skipped_only_at_high_lattice_confidence():
    confident = morphlattice.build(
        generate_toy_rows(STEMS[:81]), dev=generate_toy_rows(STEMS[81:]), rerank=Training(effort=0.01)
    )
    skipped, rescored = confident.nbest_origins([("sula", "N;PL"), ("sula", "N;GEN;PL")])
    assert skipped[0][::2] == ("sulari", "lattice", None)
    assert rescored[0].network_score < 0


def test_confident_dev_errors_disable_network_skipping():
    dev = [*generate_toy_rows(STEMS[81:]), *((stem + "la", stem + "lax", "N;PL") for stem in STEMS[:6])]
    doubted = morphlattice.build(generate_toy_rows(STEMS[:81]), dev=dev, rerank=Training(effort=0.01))
    assert doubted.nbest_origins([("sula", "N;DAT;SG")])[0][0].network_score is not None


def test_saved_model_answers_same_from_many_threads(model, path):
    loaded = morphlattice.load(path)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(loaded.nbest_batch, [PAIRS] * 3)) == [model.nbest_batch(PAIRS)] * 3


def test_model_loaded_without_reranker_equals_lattice_model(path):
    plain = morphlattice.build(ROWS)
    assert morphlattice.load(path, rerank=False).nbest_batch(PAIRS) == plain.nbest_batch(PAIRS)


def test_principal_parts_and_paradigms_go_through_reranker(model):
    table = model.with_known([("sulo", "sulix", "N;PL")]).paradigm("sulo")
    assert [(cell.form, cell.tag) for cell in table if cell.attested] == [("sulix", "N;PL")]
    assert len(table) == 3


@pytest.mark.parametrize("dev", [None, [("go", "went", "V;PST")]])
def test_reranker_trains_on_single_row(dev):
    tiny = morphlattice.build([("go", "went", "V;PST")], dev=dev, rerank=Training(effort=0.02))
    assert tiny.inflect("go", "V;PST") == "went"
    assert tiny.inflect("a" * 256, "V;PST")


def test_shared_transformer_distinguishes_languages():
    train = {name: [(s, s + end, "N;PL") for s in STEMS[::3]] for name, end in [("aaa", "ri"), ("bbb", "ku")]}
    models = morphlattice.build_together(train, rerank=Training(effort=0.12, neural_only=True))
    assert [model.inflect("tila", "N;PL") for model in models.values()] == ["tilari", "tilaku"]
    assert models["aaa"].reranker.ensemble is models["bbb"].reranker.ensemble


def test_interrupted_training_preserves_existing_model(path, tmp_path, monkeypatch):
    from morphlattice.commands.cli import main
    from morphlattice.rerank.optimiser import Optimiser

    def interrupt(*_, **__):
        raise KeyboardInterrupt

    (output := tmp_path / "toy.model").write_bytes(path.read_bytes())
    train = write_rows(tmp_path / "train.tsv", ROWS)
    monkeypatch.setattr(Optimiser, "step", interrupt)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    with pytest.raises(SystemExit) as stop:
        main(["build", str(train), "--rerank", "-o", str(output)])
    assert stop.value.code == 130
    assert output.read_bytes() == path.read_bytes() and set(tmp_path.iterdir()) == {output, train}


def test_training_reports_every_step():
    steps = []
    morphlattice.build(ROWS[:9], rerank=Training(effort=0.03), progress=lambda *step: steps.append(step))
    fractions = [count / total for stage, count, total in steps if stage == "Training the transformer"]
    assert len(fractions) > 3 and fractions == sorted(fractions) and fractions[-1] == 1


@pytest.mark.parametrize("part", ["reranker.json", "networks.json", "networks.safetensors"])
def test_malformed_reranker_is_rejected(path, tmp_path, part):
    _, parts = read_container(path, KIND, VERSION)
    write_container(tmp_path / "bad.model", KIND, VERSION, parts | {part: parts[part][:-9]})
    with pytest.raises(ModelError, match="reranker is malformed"):
        morphlattice.load(tmp_path / "bad.model")


def test_command_shows_origins_and_both_scores(model, path):
    result = run_command("inflect", path, "--nbest", 3, "--origins", stdin="sulo\tN;GEN;PL\n")
    (candidates,) = model.nbest_origins([("sulo", "N;GEN;PL")], 3)
    printed = [
        (row[1], float(row[3]), row[4], float(row[5]), float(row[6])) for row in parse_tsv(result.stdout)
    ]
    assert printed == [pytest.approx(tuple(candidate), abs=1e-3) for candidate in candidates]


def test_missing_torch_error_names_both_remedies(path):
    def without_torch(*options):
        code = "import sys; sys.modules['torch'] = None; from morphlattice.commands.cli import main; main()"
        command = [sys.executable, "-c", code, "inflect", path, "--lemma", "sulo", "--tag", "N;PL", *options]
        return subprocess.run(command, capture_output=True, text=True)

    assert_cli_error(without_torch(), "pip install '.[rerank]'", "--no-rerank")
    assert without_torch("--no-rerank").stdout == "sulo\tsulori\tN;PL\n"


def test_reranker_options_are_rejected_without_reranker(tmp_path):
    morphlattice.build(ROWS[:9]).save(plain := tmp_path / "plain.model")
    with pytest.raises(ModelError, match="build it with rerank=True"):
        morphlattice.load(plain, neural_only=True)
    result = run_command(
        "build", write_rows(tmp_path / "train.tsv", ROWS), "--effort", 2, "-o", tmp_path / "new.model"
    )
    assert result.returncode == 2 and "need --rerank" in result.stderr


@pytest.mark.parametrize("option", ["--rerank", "--multilingual"])
def test_baseline_trains_transformers(tmp_path, monkeypatch, option):
    monkeypatch.setenv("MORPHLATTICE_CACHE", str(tmp_path / "cache"))
    write_rows(tmp_path / "aaa.train", ROWS)
    write_rows(tmp_path / "aaa.dev", generate_toy_rows(["tila"]))
    result = run_command("baseline", "-p", tmp_path, option, "--effort", 0.1)
    assert result.stdout == "aaa: 1.0\nAverage accuracy 1.0\n", result.stderr


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_model_trained_on_gpu_answers_on_cpu():
    trained = morphlattice.build(ROWS, rerank=Training(effort=0.15, device="cuda", neural_only=True))
    assert trained.inflect("tila", "N;PL") == "tilari"


def test_every_known_form_of_cell_stays_in_list(model):
    known = model.with_known([("sulo", "sulix", "N;PL"), ("sulo", "sulax", "N;PL")])
    assert [form for form, _ in known.nbest("sulo", "N;PL", 2)] == ["sulix", "sulax"]


def test_reranked_model_can_be_sent_to_another_process(model):
    assert pickle.loads(pickle.dumps(model)).nbest_batch(PAIRS) == model.nbest_batch(PAIRS)
