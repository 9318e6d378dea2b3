"""Isolating the networks from the caller's torch settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

import torch

_lock = Lock()
_saved_thread_counts: list[int] = []
"""The caller's thread count, once for each open `isolate_torch` context in any thread."""


@contextmanager
def isolate_torch(*, inference: bool) -> Iterator[None]:
    """Run on one thread without autocast, in inference mode or with gradients, then restore the settings.

    The tensors are too small to parallelize, sums would depend on the core count, and a thread pool hangs in
    a forked process.
    """
    with _lock:
        _saved_thread_counts.append(
            _saved_thread_counts[0] if _saved_thread_counts else torch.get_num_threads()
        )
        torch.set_num_threads(1)
    try:
        with (
            torch.inference_mode(inference),
            torch.set_grad_enabled(not inference),
            torch.autocast("cpu", enabled=False),
            torch.autocast("cuda", enabled=False),
        ):
            yield
    finally:
        with _lock:
            torch.set_num_threads(_saved_thread_counts.pop())
