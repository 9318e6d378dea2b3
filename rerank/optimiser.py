"""Muon for the layers' matrices, Adam for the two tables, and a running average of the weights.

Muon (Jordan et al. 2024) replaces a matrix's momentum by the nearest orthogonal matrix. Here all weights
live in one flat single-precision vector, and the matrices are cut into squares of the network's width, so
a step is a dozen operations whatever the number of layers. The network computes with a copy of that
vector, in bfloat16 where the processor has it. `torch.optim.Muon`, which steps one matrix at a time in
bfloat16, doubles the training time on a processor without it.
"""

import torch
from torch import Tensor

from morphlattice.rerank.network import Network

_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ITERATIONS = 4
_MOMENTUM = 0.9


def _orthogonalize_matrices(squares: Tensor) -> Tensor:
    linear, cubic, quintic = _NEWTON_SCHULZ
    squares = squares / (torch.linalg.vector_norm(squares, dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(_ITERATIONS):
        gram = squares @ squares.mT
        squares = torch.baddbmm(
            squares, torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic), squares, beta=linear
        )
    return squares


class Optimiser:
    """Owns the weights of a network while it trains."""

    def __init__(self, network: Network, dtype: torch.dtype, decay: float) -> None:
        # The two tables come first.
        self._parameters = list(network.parameters())
        self._tables = network.embeddings.numel() + network.output.numel()
        self._shape = network.shape
        self._decay = decay
        self._steps = 0
        self._weights = torch.cat([parameter.detach().flatten() for parameter in self._parameters])
        self._average = self._weights.clone()
        self._working = self._weights.to(dtype, copy=True)
        self._momentum = torch.zeros_like(self._weights)
        self._variance = torch.zeros_like(self._weights[: self._tables])
        pieces = self._working.split([parameter.numel() for parameter in self._parameters])
        for parameter, piece in zip(self._parameters, pieces):
            parameter.data = piece.view_as(parameter)

    @torch.no_grad()
    def step(self, learning_rate: float, averaging: float) -> None:
        """Apply and clear the gradients, and move the average the fraction `averaging` toward the new
        weights.
        """
        gradient = torch.cat([p.grad.flatten() for p in self._parameters if p.grad is not None]).float()
        for parameter in self._parameters:
            parameter.grad = None
        self._steps += 1
        table_size = self._tables
        self._momentum.lerp_(gradient, 1 - _MOMENTUM)
        self._variance.lerp_(gradient[:table_size].square(), 0.01)
        gradient_scale = (self._variance / (1 - 0.99**self._steps)).sqrt_().add_(1e-8)
        self._weights.mul_(1 - learning_rate * self._decay)
        self._weights[:table_size].addcdiv_(self._momentum[:table_size], gradient_scale, value=-learning_rate)
        nesterov_gradient = (
            gradient[table_size:].lerp_(self._momentum[table_size:], _MOMENTUM).to(self._working.dtype)
        )
        squares = nesterov_gradient.view(-1, self._shape.width, self._shape.width)
        self._weights[table_size:].add_(_orthogonalize_matrices(squares).flatten(), alpha=-learning_rate)
        self._average.lerp_(self._weights, averaging)
        self._working.copy_(self._weights)

    def build_averaged_network(self) -> Network:
        """Return a new single-precision network on the CPU with the averaged weights."""
        network = Network(self._shape)
        torch.nn.utils.vector_to_parameters(self._average.to("cpu", copy=True), network.parameters())
        return network.requires_grad_(False)
