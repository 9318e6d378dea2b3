"""Training one network for a fixed number of steps, so that the seed alone decides the result."""

import random
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from morphlattice.fst.errors import DataError, MissingDependencyError
from morphlattice.rerank.batches import Batches
from morphlattice.rerank.encoding import Vocabulary
from morphlattice.rerank.network import Network, Shape
from morphlattice.rerank.optimiser import Optimiser
from morphlattice.rerank.scripts import PAD
from morphlattice.rerank.settings import BATCH_SIZE, Schedule

_WARM_UP_STEPS = 20
_AVERAGED_FRACTION = 0.15
_MASK_POOL_SIZE = 1 << 20


def find_device(name: str) -> torch.device:
    """Return the device `name`, or raise an error if it is unknown or unavailable."""
    kind, colon, number = name.partition(":")
    if name != "cpu" and not (kind == "cuda" and (number.isdecimal() or not colon)):
        raise DataError(f"unknown device {name!r}: use cpu, cuda or cuda:N")
    if kind == "cuda" and int(number or 0) >= torch.cuda.device_count():
        raise MissingDependencyError(
            f"torch finds no device {name}; it needs a GPU and a CUDA build, or use cpu"
        )
    return torch.device(kind, int(number or 0)) if kind == "cuda" else torch.device(kind)


def _select_dtype(device: torch.device) -> torch.dtype:
    """Return bfloat16 if `device` supports it natively, or else float32, which is faster than emulation."""
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device)[0] >= 8
    else:
        # The test is private to torch, and 2.4 has none.
        has_bfloat16 = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
        native = torch.backends.mkldnn.is_available() and has_bfloat16()
    return torch.bfloat16 if native else torch.float32


class Trainer:
    """Trains one network, in stages."""

    def __init__(
        self, batches: Batches, vocabulary: Vocabulary, schedule: Schedule, seed: int, device: torch.device
    ) -> None:
        self._batches, self._vocabulary, self._schedule, self._device = batches, vocabulary, schedule, device
        self._random, generator = random.Random(seed), torch.Generator().manual_seed(seed)
        sizes = schedule.width, schedule.encoder_layers, schedule.tag_share
        self._network = Network(Shape(vocabulary.inputs, vocabulary.actions, *sizes))
        self._network.initialize_weights(generator)
        dtype = _select_dtype(device)
        self._optimiser = Optimiser(self._network.to(device), dtype, schedule.decay)
        is_retained = (
            torch.rand(_MASK_POOL_SIZE, generator=generator, dtype=torch.float32) >= schedule.dropout
        )
        self._masks = (is_retained.float() / (1 - schedule.dropout)).to(device, dtype)
        self._step = 0

    def _apply_dropout(self, states: Tensor) -> Tensor:
        """Return `states` times a slice of a pool of masks. New masks would take a fifth of a step."""
        if not self._schedule.dropout:
            return states
        while len(self._masks) <= states.numel():
            self._masks = self._masks.repeat(2)
        start = self._random.randrange(len(self._masks) - states.numel())
        return states * self._masks[start : start + states.numel()].view(states.shape)

    def train_until(self, last_step: int, *, with_held_out: bool, on_step: Callable[[], None]) -> Network:
        """Train up to `last_step`, and return the network with the running average of its weights."""
        schedule, network = self._schedule, self._network
        for step, batch in zip(
            range(self._step, last_step),
            self._batches.generate_batches(schedule, with_held_out=with_held_out),
        ):
            sources, scripts, heads = (part.to(self._device) for part in batch)
            encoded = network.encode_sources(
                *self._vocabulary.make_encoder_inputs(sources), self._apply_dropout
            )
            logits = network.decode_scripts(
                encoded, self._vocabulary.make_decoder_inputs(scripts), heads, self._apply_dropout
            )
            loss = cross_entropy(
                logits.flatten(0, 1),
                scripts.flatten(),
                ignore_index=PAD,
                reduction="sum",
                label_smoothing=schedule.smoothing,
            )
            (loss / BATCH_SIZE).backward()
            learning_rate = schedule.rate * min(
                (step + 1) / _WARM_UP_STEPS, 1, 1.4 - 1.3 * step / schedule.steps
            )
            self._optimiser.step(learning_rate, averaging=1 / (1 + step * _AVERAGED_FRACTION))
            self._step += 1
            on_step()
        return self._optimiser.build_averaged_network()
