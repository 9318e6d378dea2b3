"""Token surprisals from a Hugging Face causal language model."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import log
from pathlib import Path
from typing import Any, NamedTuple

from morphlattice.fst.errors import DataError, LimitError, ModelError
from morphlattice.fst.progress import Progress

_LOGITS_PER_BATCH = 25_000_000


class Surprisal(NamedTuple):
    """A token's character offsets in its sentence, and its surprisal."""

    start: int
    end: int
    bits: float


class LanguageModel:
    """A model by its Hugging Face Hub name or its directory. Code that comes with a model is never run."""

    def __init__(self, name: str | Path) -> None:
        import transformers  # isort: skip  # First, so that a missing package names the right extra.
        import torch

        self.name = str(name)
        try:
            with _suppress_logging(), torch.random.fork_rng(devices=[]):
                loaded: Any = transformers.AutoModelForCausalLM.from_pretrained(
                    name, trust_remote_code=False, dtype=torch.float32, output_loading_info=True
                )
                self._tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        except Exception as error:  # Each file format and the Hub's client raise errors of their own.
            reason = str(error).strip().partition("\n")[0]
            raise ModelError(f"{name}: cannot load a causal language model: {reason}") from None
        self._network: Any = loaded[0]
        if loaded[1]["missing_keys"] or self._attends_to_future():
            raise ModelError(f"{name}: not a whole causal language model; name one such as gpt2")
        if not self._tokenizer.is_fast or self._tokenizer.vocab_size < 2:
            raise ModelError(f"{name}: no tokenizer that gives character offsets (tokenizer.json)")

    def _attends_to_future(self) -> bool:
        """Return whether later tokens affect earlier logits, as in BERT, which also loads as causal."""
        import torch

        with torch.inference_mode(), torch.autocast("cpu", enabled=False), _suppress_logging():
            first, second = self._network(torch.tensor([[1, 2, 3, 4], [1, 2, 5, 6]])).logits[:, :2]
        return not torch.allclose(first, second, atol=1e-3)

    def surprisals(
        self, sentences: Sequence[str], *, start_token: bool | None = None, progress: Progress | None = None
    ) -> list[list[Surprisal]]:
        """Return the tokens of each sentence with their surprisals.

        `start_token=None` prepends what the tokenizer itself adds: Llama's adds a token, and GPT-2's none.
        Without a start token, the first token has 0 bits.
        """
        if isinstance(sentences, str) or not all(isinstance(sentence, str) for sentence in sentences):
            raise DataError("sentences must be a list of strings")
        start_tokens = self._get_start_tokens(start_token)
        distinct = list(dict.fromkeys(filter(None, sentences)))
        if not distinct:
            return [[] for _ in sentences]
        encoded = self._tokenizer(
            distinct, add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )
        config = self._network.config.get_text_config()
        limit = getattr(config, "max_position_embeddings", None)
        by_length: dict[int, list[int]] = {}
        for i, ids in enumerate(encoded["input_ids"]):
            if limit and len(start_tokens + ids) > limit:
                raise LimitError(f"{distinct[i][:40]!r}… is past the {limit} tokens that {self.name} reads")
            by_length.setdefault(len(ids), []).append(i)
        scored: dict[str, list[Surprisal]] = {}
        for length, group in by_length.items():
            batch_size = max(1, min(64, _LOGITS_PER_BATCH // (max(length, 1) * config.vocab_size)))
            for batch in (group[i : i + batch_size] for i in range(0, len(group), batch_size)):
                for i, bits in zip(
                    batch, self._compute_surprisals(start_tokens, [encoded["input_ids"][i] for i in batch])
                ):
                    offsets = encoded["offset_mapping"][i]
                    scored[distinct[i]] = [Surprisal(start, end, b) for (start, end), b in zip(offsets, bits)]
                if progress:
                    progress("Scoring sentences", len(scored), len(distinct))
        return [scored.get(sentence, []) for sentence in sentences]

    def _get_start_tokens(self, start_token: bool | None) -> list[int]:
        """Return the IDs before a sentence: the tokenizer's own, else BOS or EOS if `start_token` is true."""
        if start_token is False:
            return []
        probe = self._tokenizer("a", return_special_tokens_mask=True)
        added = probe["input_ids"][: [*probe["special_tokens_mask"], 0].index(0)]
        if added or start_token is None:
            return added
        return [i for i in (self._tokenizer.bos_token_id, self._tokenizer.eos_token_id) if i is not None][:1]

    def _compute_surprisals(self, start_tokens: list[int], batch: list[list[int]]) -> list[list[float]]:
        """Return each token's surprisal in bits, for a `batch` of sentences of equal length."""
        import torch

        ids = torch.tensor([start_tokens + row for row in batch])
        if ids.shape[1] < 2:
            return [[0.0] for _ in batch]
        with torch.inference_mode(), torch.autocast("cpu", enabled=False):
            context = ids[:, :-1]
            logits = self._network(context, attention_mask=torch.ones_like(context), use_cache=False).logits
            nats = -logits.log_softmax(-1).gather(-1, ids[:, 1:, None])[..., 0]
        return [([] if start_tokens else [0.0]) + row for row in (nats / log(2)).tolist()]


@contextmanager
def _suppress_logging() -> Iterator[None]:
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    # `disable_progress_bar` would also overwrite the settings of huggingface_hub.
    hook = logging.set_tqdm_hook(lambda _, args, kwargs: logging.EmptyTqdm(*args, **kwargs))
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)
