"""Building FSTs from arrays by writing OpenFst's binary format, which is faster than adding single arcs."""

import struct
from array import array
from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np
import pynini
from numpy.typing import ArrayLike

NOT_FINAL = 0x7F800000  # the bits of float32 infinity

_MAGIC, _VERSION = 2125659606, 2
_MUTABLE = 0x3
ACCEPTOR, INPUT_SORTED, OUTPUT_SORTED = 0x10000, 0x10000000, 0x40000000


@lru_cache(maxsize=1000)
def _pack_header(state_count: int, properties: int, arc_type: bytes = b"standard", start: int = 0) -> bytes:
    names = struct.pack("=ii6si", _MAGIC, 6, b"vector", len(arc_type)) + arc_type
    return names + struct.pack("=iiQqqq", _VERSION, 0, _MUTABLE | properties, start, state_count, 0)


def from_words(words: Iterable[int], state_count: int, properties: int = 0) -> pynini.Fst:
    """Return the FST serialized in the 32-bit `words`, which are not validated.

    Each state is its final weight, its arc count and a zero, followed by each arc's input label, output
    label, weight and next state. State 0 is the start state.
    """
    return pynini.Fst.read_from_string(_pack_header(state_count, properties) + array("i", words).tobytes())


def from_arcs(
    origins: ArrayLike,
    inputs: ArrayLike,
    outputs: ArrayLike,
    weights: ArrayLike,
    targets: ArrayLike,
    finals: ArrayLike,
    *,
    arc_type: bytes = b"standard",
) -> pynini.Fst:
    """Return an input-sorted FST from an array per arc field and the final weights. State 0 is the start."""
    finals = np.asarray(finals, np.float32)
    words, _ = _pack_states(origins, inputs, outputs, weights, targets, finals)
    return pynini.Fst.read_from_string(_pack_header(len(finals), INPUT_SORTED, arc_type) + words.tobytes())


def from_arc_batches(
    fst_indices: np.ndarray, *fields: np.ndarray, state_counts: np.ndarray, final_state: int
) -> Iterator[pynini.Fst]:
    """Yield an FST for each of `state_counts`. `fields` are as in `from_arcs`, for all their arcs."""
    first_states = np.cumsum(state_counts) - state_counts
    finals = np.full(state_counts.sum(), np.inf, np.float32)
    finals[first_states + final_state] = 0
    origins, inputs, outputs, weights, targets = fields
    origins = origins + first_states[fst_indices.astype(np.int64)]
    words, state_offsets = _pack_states(origins, inputs, outputs, weights, targets, finals)
    data, bounds = words.tobytes(), (4 * np.append(state_offsets[first_states], len(words))).tolist()
    for state_count, start, end in zip(state_counts.tolist(), bounds, bounds[1:]):
        yield pynini.Fst.read_from_string(_pack_header(state_count, INPUT_SORTED) + data[start:end])


def _pack_states(
    origins: ArrayLike,
    inputs: ArrayLike,
    outputs: ArrayLike,
    weights: ArrayLike,
    targets: ArrayLike,
    finals: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the 32-bit words of the states and their input-sorted arcs, and the offset of each state."""
    origins = np.asarray(origins, np.int64)
    order = np.argsort((origins << 32) | np.asarray(inputs, np.int64), kind="stable")
    counts = np.bincount(origins, minlength=len(finals))
    arcs = np.empty((len(origins), 4), np.int32)
    arcs[:, 0], arcs[:, 1], arcs[:, 3] = inputs, outputs, targets
    arcs.view(np.float32)[:, 2] = weights
    words = np.zeros(3 * len(finals) + arcs.size, np.int32)
    state_offsets = 3 * np.arange(len(finals)) + 4 * (np.cumsum(counts) - counts)
    words[state_offsets], words[state_offsets + 1] = finals.view(np.int32), counts
    in_arc = np.ones(len(words), bool)
    in_arc[state_offsets] = in_arc[state_offsets + 1] = in_arc[state_offsets + 2] = False
    words[in_arc] = arcs.take(order, axis=0).ravel()
    return words, state_offsets


def from_table(
    labels: np.ndarray, weights: np.ndarray, targets: np.ndarray, finals: np.ndarray, *, start: int
) -> pynini.Fst:
    """Return an acceptor in which every state has an arc for each of the ascending `labels`."""
    words = np.zeros((len(finals), 3 + 4 * len(labels)), np.int32)
    words[:, 0], words[:, 1] = finals.astype(np.float32).view(np.int32), len(labels)
    words[:, 3::4] = words[:, 4::4] = labels
    words[:, 5::4], words[:, 6::4] = weights.astype(np.float32).view(np.int32), targets
    header = _pack_header(len(finals), ACCEPTOR | INPUT_SORTED | OUTPUT_SORTED, start=start)
    return pynini.Fst.read_from_string(header + words.tobytes())


def from_paths(paths: Iterable[tuple[str, float]], *, arc_type: bytes = b"standard") -> pynini.Fst:
    """Return an acceptor with a separate path per (label string, weight). No string may be empty."""
    encoded_words, costs = zip(*paths)
    labels = np.frombuffer("".join(encoded_words).encode("utf-32-le"), np.int32)
    ends = np.cumsum([len(encoded_word) for encoded_word in encoded_words])
    origins = np.arange(len(labels))
    origins[ends[:-1]] = 0
    finals = np.full(len(labels) + 1, np.inf)
    finals[ends] = costs
    zeros, targets = np.zeros(len(labels)), np.arange(1, len(labels) + 1)
    return from_arcs(origins, labels, labels, zeros, targets, finals, arc_type=arc_type)


def from_label_string(encoded_word: str) -> pynini.Fst:
    """Return the acceptor of one label string."""
    words: list[int] = []
    for state, label in enumerate(map(ord, encoded_word), 1):
        words += (NOT_FINAL, 1, 0, label, label, 0, state)
    return from_words([*words, 0, 0, 0], len(encoded_word) + 1, ACCEPTOR | INPUT_SORTED | OUTPUT_SORTED)
