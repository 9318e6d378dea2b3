"""Training batches of rows of similar length, some with hallucinated stems.

Hallucination (Anastasopoulos and Neubig 2019) replaces stem symbols at random, so that the network learns to
copy any stem. `COPY` does not name its symbol, so only the source changes and each batch gets new stems. A
vowel is replaced by a vowel, and less often, to preserve harmony.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from morphlattice.fst.alphabet.symbols import Alphabet
from morphlattice.rerank.encoding import NetworkInput, Vocabulary, get_head_positions, pad_rows
from morphlattice.rerank.scripts import COPY, UNKNOWN, compute_edit_scripts
from morphlattice.rerank.settings import BATCH_SIZE, Schedule

_CONSONANT_SWAP_RATE, _VOWEL_SWAP_RATE = 0.4, 0.12
_REPLACEMENT_POOL_SIZE = 1_024
_BUCKET_SIZE = 8  # batches
_WIDTH_STEP = 2  # each new tensor shape costs the bfloat16 kernels some milliseconds


@dataclass(frozen=True)
class Corpus:
    """One language's training rows."""

    alphabet: Alphabet
    inputs: Sequence[NetworkInput]
    forms: Sequence[str]
    held_out: frozenset[int] = frozenset()
    """The rows that the network does not see until the mix has been fitted."""


class Batch(NamedTuple):
    sources: Tensor
    scripts: Tensor
    heads: Tensor


class Batches:
    """The rows of `corpora`, encoded for one network that reads forwards or backwards."""

    def __init__(self, corpora: Sequence[Corpus], vocabulary: Vocabulary, backwards: bool, seed: int) -> None:
        self._random = np.random.default_rng([seed, backwards])
        self._generator = torch.Generator().manual_seed(int(self._random.integers(2**62)))
        self._sources: list[list[int]] = []
        self._scripts: list[list[int]] = []
        direction = -1 if backwards else 1
        replacements, rates = [], []
        for corpus in corpora:
            symbol_ids = vocabulary.get_symbol_ids(corpus.alphabet)
            inputs = [NetworkInput(lemma[::direction], features) for lemma, features in corpus.inputs]
            self._sources += [vocabulary.encode_source(network_input, symbol_ids) for network_input in inputs]
            pairs = [
                (network_input.lemma, form[::direction]) for network_input, form in zip(inputs, corpus.forms)
            ]
            self._scripts += compute_edit_scripts(pairs, symbol_ids)
            table, rate = self._sample_replacements(
                corpus, symbol_ids, vocabulary.actions + len(vocabulary.features)
            )
            replacements.append(table)
            rates.append(rate)
        self._replacements = torch.from_numpy(np.stack(replacements))
        self._symbol_classes = torch.from_numpy(np.stack(rates))
        self._languages = np.repeat(np.arange(len(corpora)), [len(corpus.forms) for corpus in corpora])
        self._held_out = np.array([i in c.held_out for c in corpora for i in range(len(c.forms))])
        self._sizes = np.array([len(a) + 1.5 * len(b) for a, b in zip(self._sources, self._scripts)])

    def _sample_replacements(
        self, corpus: Corpus, symbol_ids: dict[str, int], input_count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return a pool of replacement IDs by symbol class, and each ID's class: 1 consonant, 2 vowel, else
        0.
        """
        symbol_classes = np.zeros(input_count, np.int64)
        for code, symbol_id in symbol_ids.items():
            if code in corpus.alphabet.vowels:
                symbol_classes[symbol_id] = 2
            elif corpus.alphabet.get_symbol(code).isalpha():
                symbol_classes[symbol_id] = 1
        lemmas = dict.fromkeys(network_input.lemma for network_input in corpus.inputs)
        text = np.array([symbol_ids.get(code, UNKNOWN) for lemma in lemmas for code in lemma])
        pools = [text[symbol_classes[text] == symbol_class] for symbol_class in range(3)]
        return np.stack(
            [self._random.choice(s if len(s) else [UNKNOWN], _REPLACEMENT_POOL_SIZE) for s in pools]
        ), symbol_classes

    def generate_batches(self, schedule: Schedule, *, with_held_out: bool) -> Iterator[Batch]:
        """Yield batches indefinitely. Each row is sampled once before any is repeated."""
        rows = np.flatnonzero(~self._held_out | with_held_out)
        bucket_row_count = BATCH_SIZE * (_BUCKET_SIZE if len(rows) > 2_000 else _BUCKET_SIZE // 2)
        queue = rows[:0]
        while True:
            while len(queue) < bucket_row_count:
                queue = np.concatenate([queue, self._random.permutation(rows)])
            bucket, queue = queue[:bucket_row_count], queue[bucket_row_count:]
            by_size = bucket[np.argsort(self._sizes[bucket] + 3 * self._random.random(bucket_row_count))]
            for row_indices in self._random.permutation(by_size.reshape(-1, BATCH_SIZE)):
                yield self._make_batch(row_indices, schedule)

    def _make_batch(self, row_indices: np.ndarray, schedule: Schedule) -> Batch:
        sources = pad_rows([self._sources[i] for i in row_indices], _WIDTH_STEP)
        scripts = pad_rows([self._scripts[i] for i in row_indices], _WIDTH_STEP)
        heads = get_head_positions(scripts)
        languages = torch.from_numpy(self._languages[row_indices])[:, None]
        symbol_classes = self._symbol_classes[languages, sources]
        copied = torch.zeros_like(sources).scatter_add_(1, heads, (scripts == COPY).long()) > 0
        rates = torch.tensor([0, _CONSONANT_SWAP_RATE, _VOWEL_SWAP_RATE], dtype=torch.float32)[symbol_classes]
        swapped = (
            copied
            & (self._sample_uniform(len(row_indices), 1) < schedule.hallucinated)
            & (self._sample_uniform(*sources.shape) < rates)
        )
        pool_indices = torch.randint(_REPLACEMENT_POOL_SIZE, sources.shape, generator=self._generator)
        sources = torch.where(swapped, self._replacements[languages, symbol_classes, pool_indices], sources)
        masked = (symbol_classes > 0) & (self._sample_uniform(*sources.shape) < schedule.masked)
        return Batch(sources.masked_fill(masked, UNKNOWN), scripts, heads)

    def _sample_uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self._generator, dtype=torch.float32)
