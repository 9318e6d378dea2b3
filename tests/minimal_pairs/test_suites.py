import json
import math

import pytest
import torch
from cli_helpers import assert_cli_error, parse_tsv, run_command
from hypothesis import given, settings
from hypothesis import strategies as st
from sentence_checks import check_formula, save_tiny_model

import morphlattice
from morphlattice import (
    DataError,
    LanguageModel,
    LimitError,
    ModelError,
    generate_suite,
    read_suite,
    run_suites,
)
from morphlattice.commands.cli import main
from morphlattice.minimal_pairs.formulas import Reference, parse_formula

GOOD = ["the cat sleeps here", "the cats sleep here"]
TEMPLATE = """
name: toy
regions: ["{word} of", "{noun}", "{verb}"]
words: {noun: [cat, null], verb: [wug, kiss]}
conditions:
  good: {word: one, verb: V;PRS;3;SG}
  bad: {word: no, noun: N;PL}
predictions:
  - (3;%good%) < (3;%bad%)
"""


@pytest.fixture(scope="module")
def model_directory(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("lm"), GOOD)


@pytest.fixture(scope="module")
def lm(model_directory):
    return LanguageModel(model_directory)


@pytest.fixture(scope="module")
def english():
    return morphlattice.build("example:english")


def suite(*formulas, name="toy", bad=("the cat ", "", " sleep", "here"), **meta):
    conditions = [
        {"condition_name": c, "regions": [{"region_number": n, "content": t} for n, t in enumerate(texts, 1)]}
        for c, texts in (("good", ("the cat", "", "sleeps", "here")), ("bad", bad))
    ]
    return {
        "meta": {"name": name, **meta},
        "predictions": [{"type": "formula", "formula": formula} for formula in formulas],
        "items": [{"item_number": 7, "conditions": conditions}],
    }


def run_documents(lm, *documents, **options):
    return run_suites(map(morphlattice.Suite.model_validate, documents), lm, **options)


@pytest.mark.parametrize(
    "text, holds",
    [
        ("5 - 2 - 2 = 1", True),
        ("5 - [2 - 2] = 1", False),
        ("1 + 2 > 2 & -1 < 0", True),
        ("1 < 2 | 1 < 2 & 2 < 1", False),
        ("1 < 2 | [1 < 2 & 2 < 1]", True),
        ("((2;%a-b%) + 1) > ( * ; %a-b% )", True),
        ("1 = 1.0009", True),
        ("1 = 1.002", False),
        ("1000 = 1000.01", True),
        ("[" * 4000 + "1 < 2" + "]" * 4000, True),
    ],
    ids=lambda value: str(value)[:30],
)
def test_formulas_follow_precedence_and_tolerances(text, holds):
    assert parse_formula(text).holds(lambda reference: 3.0) is holds


@pytest.mark.parametrize(
    "text", ["", "(1;%a%)", "1 < 2 < 3", "1 & 2", "[1 < 2)", "print(1) < 2", "1<2" * 4000]
)
def test_formula_without_a_valid_comparison_is_rejected(text):
    with pytest.raises(DataError, match="formula"):
        parse_formula(text)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from([*"[]()+-<>=&| .e;%*", "1", "1<2", "(2;%a%)", "(*;%é%)"])).map("".join))
def test_any_text_is_a_formula_or_one_line_of_error(text):
    check_formula(text)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(-9, 9), min_size=1), st.integers(-9, 9))
def test_sums_compare_as_in_arithmetic(terms, other):
    text = "".join(f"{term:+}" for term in terms)
    assert parse_formula(f"{text} < {other}").holds(float) is (sum(terms) < other)


def test_regions_hold_the_models_own_loss_in_bits(model_directory, lm):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    ids = torch.tensor([AutoTokenizer.from_pretrained(model_directory)("<s>the cat sleep here")["input_ids"]])
    loss = AutoModelForCausalLM.from_pretrained(model_directory)(ids, labels=ids).loss.item()
    ((item,),) = run_documents(lm, suite("(3;%good%) < (3;%bad%)"), start_token=True).items.values()
    bits = {region: item.bits[Reference(region, "bad")] for region in (1, 2, 3, 4, None)}
    assert bits[None] == pytest.approx(loss * (ids.shape[1] - 1) / math.log(2), rel=1e-4)
    assert bits[None] == pytest.approx(bits[1] + bits[3] + bits[4])
    assert bits[2] == 0
    assert bits[1] == pytest.approx(item.bits[Reference(1, "good")], abs=1e-4)
    assert item.verdicts == [True]


def test_the_first_token_has_zero_bits_unless_the_tokenizer_adds_a_start_token(lm):
    ((first, *rest),) = lm.surprisals(["the cat"])
    assert first.bits == 0 and all(token.bits > 0 for token in rest)


def test_the_sg_score_weighs_suites_equally_and_leaves_out_the_unscored(lm):
    accuracies = run_documents(
        lm,
        suite("1 < 2", "2 < 1", name="number_orc"),
        suite("2 < 1", name="mine", circuit="agreement"),
        suite("1 < 2", name="nn-nv-rpl"),
    ).accuracies()
    assert accuracies[3] == ("circuit", "agreement", 2, 0.5, 0)
    assert accuracies[-1] == ("overall", "SG score", 2, 0.5, 0)


def test_a_sentence_longer_than_the_context_window_is_rejected(lm):
    with pytest.raises(LimitError, match="tokens"):
        lm.surprisals(["the cat " * 99])


def test_a_masked_model_or_an_empty_directory_is_rejected(tmp_path):
    from transformers import BertConfig, BertForMaskedLM

    with pytest.raises(ModelError, match="cannot load"):
        LanguageModel(tmp_path)
    save_tiny_model(tmp_path, GOOD, steps=0)
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    BertForMaskedLM(BertConfig(vocab_size=300, initializer_range=1.0, **sizes)).save_pretrained(tmp_path)
    with pytest.raises(ModelError, match="not a whole causal"):
        LanguageModel(tmp_path)


@pytest.mark.parametrize(
    "text, message",
    [
        ('{\n"meta": }', ":2: not JSON"),
        ("[" * 100_000, "nesting"),
        (json.dumps(suite("(9;%good%) < 1")), "item 7 lacks region 9"),
        (json.dumps(suite("(1;%god%) < 1")), "condition 'god'"),
        (json.dumps(suite("1 <")), "prediction 1: the formula ends too early"),
        (json.dumps(suite("1 < 2", bad=[None])), r"items\[0\].conditions\[1\].regions\[0\].content"),
        (json.dumps(suite("1 < 2", bad=["\ud800"])), "content"),
    ],
    ids=range(7),
)
def test_an_invalid_suite_is_rejected_with_the_error_location(tmp_path, text, message):
    (tmp_path / "s.json").write_text(text)
    with pytest.raises(DataError, match=message):
        read_suite(tmp_path / "s.json")


def test_the_command_writes_scores_items_regions_and_a_plot(model_directory, tmp_path, capfd, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("warnings.showwarning", None)
    (tmp_path / "s.json").write_text(json.dumps(suite("(3;%good%) < (3;%bad%)", name="$\\x$")), "utf-16")
    with pytest.raises(SystemExit, match="0"):
        main(
            [
                "suite",
                "run",
                "s.json",
                f"--lm={model_directory}",
                "--start-token",
                "--items=i",
                "--regions=r",
                "--plot=p.svg",
            ]
        )
    assert parse_tsv(capfd.readouterr().out)[-1] == ("overall", "SG score", "1", "1.000", "1.000")
    assert parse_tsv((tmp_path / "i").read_text())[1] == ("$\\x$", "7", "1", "1")
    assert ("$\\x$", "7", "bad", "2", "0.0000") in parse_tsv((tmp_path / "r").read_text())
    assert "$\\x$" in (tmp_path / "p.svg").read_text()
    assert_cli_error(
        run_command("suite", "run", "s.json", "--lm", model_directory, "--items", "s.json"),
        "this is the input",
    )


def test_a_template_takes_its_forms_from_the_model(english, lm, tmp_path):
    english.save(tmp_path / "m")
    (tmp_path / "t.yaml").write_text(TEMPLATE)
    assert (
        run_command("suite", "generate", tmp_path / "m", tmp_path / "t.yaml", "-o", tmp_path / "s").returncode
        == 0
    )
    generated = read_suite(tmp_path / "s")
    pairs = {tuple(condition.sentence for condition in item.conditions) for item in generated.items}
    assert len(pairs) == 4
    assert {("one of cat wugs", "no of cats wug"), ("one of null kisses", "no of nulls kiss")} < pairs
    assert len(run_suites([generated], lm).items["toy"]) == 4


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("N;PL", "N;DU", "no feature DU"),
        ("word: no, ", "", "{word} has no words"),
        ("verb: V", "verbs: V", "{verbs} is in no region"),
        ("bad: {", "good: {", ":6: this block has a name twice"),
        ("(3;%bad", "(4;%bad", "region 4"),
        ("no, noun: N;PL", "one, verb: V;PRS;3;SG", "differ"),
    ],
)
def test_an_invalid_template_is_rejected(english, tmp_path, old, new, message):
    (tmp_path / "t.yaml").write_text(TEMPLATE.replace(old, new))
    with pytest.raises(DataError, match=message):
        generate_suite(english, tmp_path / "t.yaml")


def test_the_shipped_templates_give_repeatable_minimal_pairs(english):
    generated = generate_suite(english, "example:english_agreement.yaml", items=30)
    assert len(generated.items) == 30
    assert generated == generate_suite(english, "example:english_agreement.yaml", items=30)
    german = generate_suite(morphlattice.build("example:german"), "example:german_agreement.yaml")
    sentences = {condition.sentence for item in german.items for condition in item.conditions}
    assert {"Der Mann im Garten flupt jeden Tag.", "Die Söhne im Garten flupen jeden Tag."} < sentences


def test_a_template_may_use_a_tag_that_only_written_rules_have(tmp_path):
    (tmp_path / "r.yaml").write_text("rules:\n  N;PL: -en\n  V;PRS;3;SG: -t\n")
    (tmp_path / "t.yaml").write_text(TEMPLATE)
    generated = generate_suite(morphlattice.build(tmp_path / "r.yaml"), tmp_path / "t.yaml")
    assert "no of caten wug" in {
        condition.sentence for item in generated.items for condition in item.conditions
    }


def test_star_is_the_sum_of_the_region_values_under_any_metric(lm):
    ((item,),) = run_documents(lm, suite("(*;%good%) > 0", metric="mean")).items.values()
    region_bits = [item.bits[Reference(region, "bad")] for region in (1, 2, 3, 4)]
    assert item.bits[Reference(None, "bad")] == pytest.approx(sum(region_bits))


def test_surprisals_follow_the_start_token_that_the_tokenizer_adds(tmp_path):
    """XGLM's tokenizer has the BOS token `<s>`, but starts a text with `</s>`."""
    from transformers import XGLMConfig, XGLMForCausalLM, XGLMTokenizer

    tokenizer = XGLMTokenizer(
        vocab=[(token, 0.0) for token in ("<s>", "<pad>", "</s>", "<unk>", "▁a", "▁dog")]
    )
    sizes = {"d_model": 16, "ffn_dim": 16, "num_layers": 1, "attention_heads": 2}
    network = XGLMForCausalLM(XGLMConfig(vocab_size=len(tokenizer), init_std=0.5, **sizes)).eval()
    network.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    token_ids = tokenizer("a dog", return_tensors="pt").input_ids
    expected = -network(token_ids).logits[0, 0].log_softmax(-1)[token_ids[0, 1]].item() / math.log(2)
    assert LanguageModel(tmp_path).surprisals(["a dog"])[0][0].bits == pytest.approx(expected, abs=1e-3)


def test_loading_preserves_hub_progress_bars_and_random_state(model_directory):
    from huggingface_hub import utils

    random_state = torch.get_rng_state()
    utils.disable_progress_bars()
    try:
        LanguageModel(model_directory)
        assert utils.are_progress_bars_disabled()
    finally:
        utils.enable_progress_bars()
    assert torch.equal(random_state, torch.get_rng_state())
