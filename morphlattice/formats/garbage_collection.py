"""Pausing the cyclic garbage collector around work that allocates many objects and no reference cycles."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_lock = threading.Lock()


@contextmanager
def pause_garbage_collector() -> Iterator[None]:
    """Disable the collector for the block. Only the thread that disabled it enables it again."""
    with _lock:
        was_enabled = gc.isenabled()
        if was_enabled:
            gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
