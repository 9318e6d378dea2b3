"""The character transformer: an encoder over a word and its features, and a decoder of edit scripts.

Each position's input is a sum of embeddings (a symbol, its neighbours, its distance from both ends), so
the local context that a deeper model would spend layers on is there from the start. The decoder is fed
the encoder's state under its read head. One attention per decoder layer covers the encoded word and the
steps so far, which saves a third of the operations and makes the cache of a beam search one pair of tensors.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

Dropout = Callable[[Tensor], Tensor]
Memory = list[tuple[Tensor, Tensor]]
MASK_LOGIT = -1e4
_HEAD_WIDTH = 32
_GAINS = {"output": 0.2, "recall": 0.7, "attend": 0.7, "gather": 0.3, "expand": 1.0, "shrink": 0.3}


def _skip_dropout(states: Tensor) -> Tensor:
    return states


@dataclass(frozen=True)
class Shape:
    """The sizes of a network."""

    inputs: int
    actions: int
    width: int
    encoder_layers: int
    tag_share: float
    decoder_layers: int = 2
    expansion: int = 2

    @property
    def heads(self) -> int:
        return self.width // _HEAD_WIDTH


class Encoded(NamedTuple):
    """A batch of sources: states, each decoder layer's keys and values, and the mask of the padding."""

    states: Tensor
    memory: Memory
    padding: Tensor

    def select_rows(self, rows: Tensor) -> Encoded:
        """Return the given `rows`, repeated as needed, so a source is encoded once for all candidates."""
        return Encoded(self.states[rows], select_memory(self.memory, rows), self.padding[rows])


def select_memory(memory: Memory, rows: Tensor) -> Memory:
    return [(keys.index_select(0, rows), values.index_select(0, rows)) for keys, values in memory]


def _make_matrix(rows: int, columns: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(rows, columns, dtype=torch.float32))


def _normalize_layer(states: Tensor) -> Tensor:
    return functional.layer_norm(states, states.shape[-1:])


def _project_heads(states: Tensor, matrix: Tensor, parts: int, heads: int) -> tuple[Tensor, ...]:
    """Return `parts` projections, each as [batch, head, position, channel]."""
    projected = functional.linear(states, matrix).unflatten(-1, (parts, heads, -1))
    return projected.permute(2, 0, 3, 1, 4).contiguous().unbind()


class Layer(nn.Module):
    """Pre-norm attention and a feed-forward block, without biases."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.heads = shape.heads
        self.attend = _make_matrix(3 * shape.width, shape.width)
        self.gather = _make_matrix(shape.width, shape.width)
        self.expand = _make_matrix(shape.expansion * shape.width, shape.width)
        self.shrink = _make_matrix(shape.width, shape.expansion * shape.width)

    def forward(
        self, states: Tensor, mask: Tensor, past: tuple[Tensor, Tensor] | None, dropout: Dropout
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        queries, keys, values = _project_heads(_normalize_layer(states), self.attend, 3, self.heads)
        if past is not None:
            keys, values = torch.cat([past[0], keys], 2), torch.cat([past[1], values], 2)
        # At these lengths two plain products are several times faster than torch's fused attention.
        weights = torch.add(mask, queries @ keys.mT, alpha=keys.shape[-1] ** -0.5).softmax(-1)
        states = states + dropout(
            functional.linear((weights @ values).transpose(1, 2).flatten(2), self.gather)
        )
        hidden = functional.linear(_normalize_layer(states), self.expand).relu()
        return states + dropout(functional.linear(hidden, self.shrink)), (keys, values)


class Network(nn.Module):
    """The transformer. Its inputs are the embedding IDs of `encoding`. Parameter names are saved."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.embeddings = _make_matrix(shape.inputs, shape.width)
        self.output = _make_matrix(shape.actions, shape.width)
        self.encoder = nn.ModuleList(Layer(shape) for _ in range(shape.encoder_layers))
        self.decoder = nn.ModuleList(Layer(shape) for _ in range(shape.decoder_layers))
        self.recall = _make_matrix(2 * shape.decoder_layers * shape.width, shape.width)

    @torch.no_grad()
    def initialize_weights(self, generator: torch.Generator) -> None:
        """Sample the initial weights from `generator`, without changing the global random state."""
        for name, matrix in self.named_parameters():
            gain = _GAINS.get(name.rpartition(".")[2])
            matrix.normal_(std=gain * matrix.shape[1] ** -0.5 if gain else 0.25, generator=generator)

    def _sum_embeddings(self, slots: Tensor) -> Tensor:
        summed = functional.embedding_bag(slots.flatten(0, 1), self.embeddings, mode="sum")
        return summed.unflatten(0, slots.shape[:2])

    def encode_sources(self, slots: Tensor, features: Tensor, dropout: Dropout = _skip_dropout) -> Encoded:
        """Encode [batch, position, slot] inputs. Input 0 in the first slot is padding.

        The sum of the positions marked in `features` is added everywhere, so each symbol knows the tag.
        """
        states = self._sum_embeddings(slots)
        padding = (slots[:, None, None, :, 0] == 0).to(states.dtype) * MASK_LOGIT
        whole_tag = (states * features[..., None]).sum(1, keepdim=True)
        states = dropout(states + self.shape.tag_share * whole_tag)
        for layer in self.encoder:
            states, _ = layer(states, padding, None, dropout)
        states = _normalize_layer(states)
        parts = _project_heads(states, self.recall, 2 * len(self.decoder), self.shape.heads)
        return Encoded(states, list(zip(parts[::2], parts[1::2])), padding)

    def decode_steps(
        self,
        head_states: Tensor,
        slots: Tensor,
        memory: Memory,
        padding: Tensor,
        dropout: Dropout = _skip_dropout,
    ) -> tuple[Tensor, Memory]:
        """Return the action logits of the next steps, and `memory` extended by those steps."""
        steps, memory_length = slots.shape[1], memory[0][0].shape[2]
        causal_mask = padding.new_full((steps, memory_length + steps), MASK_LOGIT).triu(memory_length + 1)
        mask = functional.pad(padding, (0, memory_length + steps - padding.shape[-1])) + causal_mask
        states = dropout(self._sum_embeddings(slots) + head_states)
        extended = []
        for layer, past in zip(self.decoder, memory):
            states, present = layer(states, mask, past, dropout)
            extended.append(present)
        return functional.linear(_normalize_layer(states), self.output).float(), extended

    def decode_scripts(
        self, encoded: Encoded, slots: Tensor, heads: Tensor, dropout: Dropout = _skip_dropout
    ) -> Tensor:
        """Return the action logits at every step of whole scripts, given the read head positions `heads`."""
        count, length, width = encoded.states.shape
        flat = heads + length * torch.arange(count, device=heads.device)[:, None]
        head_states = encoded.states.flatten(0, 1).index_select(0, flat.flatten()).view(count, -1, width)
        return self.decode_steps(head_states, slots, encoded.memory, encoded.padding, dropout)[0]
