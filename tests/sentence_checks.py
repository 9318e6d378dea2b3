"""A tiny language model, what must hold of the formula parser, and its fuzzer (pip install atheris).

python tests/sentence_checks.py -max_total_time=60
"""

import sys


def save_tiny_model(folder, sentences, steps=40):
    """A one-layer GPT-2 that has learnt these sentences by heart."""
    import torch
    from tokenizers import ByteLevelBPETokenizer
    from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

    pieces = ByteLevelBPETokenizer()
    pieces.train_from_iterator(sentences, min_frequency=1, special_tokens=["<s>"], show_progress=False)
    pieces.save(str(folder / "tokenizer.json"))
    tokenizer = PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"), bos_token="<s>")
    torch.manual_seed(0)
    sizes = {"n_positions": 64, "n_embd": 16, "n_layer": 1, "n_head": 1}
    network = GPT2LMHeadModel(GPT2Config(vocab_size=len(tokenizer), bos_token_id=0, eos_token_id=0, **sizes))
    optimiser = torch.optim.Adam(network.parameters(), 0.02)
    for _ in range(steps):
        optimiser.zero_grad()
        for sentence in sentences:
            ids = torch.tensor([tokenizer(f"<s>{sentence}")["input_ids"]])
            network(ids, labels=ids).loss.backward()
        optimiser.step()
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def check_formula(text):
    from morphlattice.fst.errors import DataError
    from morphlattice.minimal_pairs.formulas import parse_formula

    try:
        formula = parse_formula(text)
    except DataError as error:
        assert len(str(error).splitlines()) == 1
        return
    assert formula.holds(lambda reference: 1.0) in (True, False)
    assert all(f"%{reference.condition}%" in text for reference in formula.references)
    if len(text) < 1000:
        assert parse_formula(f"[ {text} ]") == formula


if __name__ == "__main__":
    import atheris

    with atheris.instrument_imports(include=["lark", "morphlattice"]):
        check_formula("1 < 2")
    atheris.Setup(sys.argv, lambda data: check_formula(data.decode(errors="replace")))
    atheris.Fuzz()
