"""From encoded lemmas and tag features to embedding IDs.

A source is the lemma's symbols, `END`, and then its features, which have no position. All embeddings share
one table: the actions and letters, the features, a copy of the letters for each neighbouring slot, and three
kinds of position.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from morphlattice.fst.alphabet.symbols import FIRST_SYMBOL_LABEL, Alphabet
from morphlattice.rerank.scripts import COPY, DELETE, END, FIRST_LETTER, UNKNOWN

_LETTERS_PER_LANGUAGE = 160  # rarer symbols can still be copied
_MAX_FEATURES = 2_000
_POSITIONS = 32
_NEIGHBOURS, _HISTORY = 2, 3


class NetworkInput(NamedTuple):
    """A network input: an encoded lemma and the flat features of a tag."""

    lemma: str
    features: tuple[str, ...]


@dataclass(frozen=True)
class Vocabulary:
    """The symbols and features that a network has embeddings for. Symbols go by name, not by code."""

    symbols: tuple[str, ...]
    features: tuple[str, ...]

    @classmethod
    def from_training_data(cls, alphabets: Iterable[Alphabet], tags: Iterable[tuple[str, ...]]) -> Vocabulary:
        symbols = {symbol for alphabet in alphabets for symbol in alphabet.symbols[:_LETTERS_PER_LANGUAGE]}
        features = Counter(chain.from_iterable(tags)).most_common(_MAX_FEATURES)
        return cls(tuple(sorted(symbols)), tuple(sorted(feature for feature, _ in features)))

    @property
    def actions(self) -> int:
        return FIRST_LETTER + len(self.symbols)

    @property
    def inputs(self) -> int:
        return self._positions_start + 3 * _POSITIONS

    @property
    def _positions_start(self) -> int:
        return self._get_slot_start(_NEIGHBOURS + _HISTORY)

    def _get_slot_start(self, slot: int) -> int:
        return len(self.features) + (1 + slot) * self.actions

    @cached_property
    def _feature_ids(self) -> dict[str, int]:
        return {feature: i for i, feature in enumerate(self.features, self.actions)}

    def get_symbol_ids(self, alphabet: Alphabet) -> dict[str, int]:
        """Return the ID of each label of `alphabet` that the network has an embedding for."""
        ids = {symbol: i for i, symbol in enumerate(self.symbols, FIRST_LETTER)}
        return {chr(i): ids[s] for i, s in enumerate(alphabet.symbols, FIRST_SYMBOL_LABEL) if s in ids}

    def encode_source(self, network_input: NetworkInput, symbol_ids: dict[str, int]) -> list[int]:
        """Return the IDs of the lemma's symbols, `END` and the known features."""
        features = filter(None, map(self._feature_ids.get, network_input.features))
        return [*(symbol_ids.get(code, UNKNOWN) for code in network_input.lemma), END, *features]

    def make_encoder_inputs(self, sources: Tensor) -> tuple[Tensor, Tensor]:
        """Return the embedding IDs of each position of padded `sources`, and a mask of the features."""
        positions = torch.arange(sources.shape[1], device=sources.device).expand_as(sources)
        to_end = get_lemma_lengths(sources)[:, None] - positions
        word = sources * (to_end >= 0)
        context = [
            self._get_slot_start(0) + pad(word, (1, -1)),
            self._get_slot_start(1) + pad(word, (-1, 1)),
            self._positions_start + positions.clamp(max=_POSITIONS - 1),
            self._positions_start + _POSITIONS + to_end.clamp(max=_POSITIONS - 1),
        ]
        return torch.stack(
            [sources, *(slot * (to_end >= 0) for slot in context)], -1
        ), sources >= self.actions

    def make_decoder_inputs(self, scripts: Tensor) -> Tensor:
        """Return the IDs of the previous actions and of the position, for each step of padded `scripts`."""
        steps = scripts.shape[1]
        history = [
            self._get_slot_start(_NEIGHBOURS + i) + pad(scripts, (i + 1, 0))[:, :steps]
            for i in range(_HISTORY)
        ]
        positions = torch.arange(steps, device=scripts.device).clamp(max=_POSITIONS - 1).expand_as(scripts)
        return torch.stack([*history, self._positions_start + 2 * _POSITIONS + positions], -1)


def get_lemma_lengths(sources: Tensor) -> Tensor:
    return (sources == END).byte().argmax(1)


def get_head_moves(actions: Tensor) -> Tensor:
    """Return 1 for each action that advances the read head, and 0 for the others."""
    return ((actions == COPY) | (actions == DELETE)).long()


def get_head_positions(scripts: Tensor) -> Tensor:
    """Return the read head's position before each step."""
    moved = get_head_moves(scripts)
    return moved.cumsum(1) - moved


def pad_rows(rows: Sequence[Sequence[int]], multiple: int = 1) -> Tensor:
    """Return `rows` as one tensor, padded with `PAD` to a width divisible by `multiple`."""
    lengths = np.array([len(row) for row in rows])
    table = np.zeros((len(rows), -(-lengths.max() // multiple) * multiple), np.int64)
    table[np.arange(table.shape[1]) < lengths[:, None]] = list(chain.from_iterable(rows))
    return torch.from_numpy(table)
