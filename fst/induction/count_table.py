"""A read-only hash table from 64-bit keys to weighted counts, queried with whole arrays."""

from collections.abc import Iterable

import numpy as np

# A key's low bits carry its weight while the keys are sorted, which is far quicker than sorting indices.
_WEIGHT_MASK, _STEPS_PER_UNIT = np.uint64(0x3FF), 16


class CountTable:
    def __init__(self, blocks: Iterable[tuple[np.ndarray, np.ndarray]]) -> None:
        """Each block has a matrix of keys and a weight for each of its columns. Equal keys add up."""
        packed = [
            (
                keys & ~_WEIGHT_MASK
                | np.clip(np.rint(weights * _STEPS_PER_UNIT), 1, _WEIGHT_MASK).astype(np.uint64)
            ).ravel()
            for keys, weights in blocks
        ]
        entries = np.concatenate([*packed, [~_WEIGHT_MASK]])  # The last entry ends every search.
        entries.sort()
        keys = entries | _WEIGHT_MASK
        starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
        self._keys = keys[starts]
        self._counts = (np.add.reduceat(entries & _WEIGHT_MASK, starts) / _STEPS_PER_UNIT).astype(np.float32)
        bit_count = len(starts).bit_length() + 1
        self._shift = np.uint64(64 - bit_count)
        sizes = np.bincount((self._keys >> self._shift).view(np.int64), minlength=1 << bit_count)
        self._bucket_starts = (np.cumsum(sizes) - sizes).astype(np.int32)

    def look_up(self, keys: np.ndarray) -> np.ndarray:
        """Return the count of each of `keys`, or 0 for an absent one, in the same shape."""
        flat = (keys | _WEIGHT_MASK).ravel()
        if len(flat) < 2000:
            positions = self._keys.searchsorted(flat)
        else:
            positions = self._bucket_starts.take((flat >> self._shift).view(np.int64)).astype(np.int64)
            pending = np.flatnonzero(self._keys.take(positions) < flat)
            while len(pending):
                positions[pending] += 1
                pending = pending[self._keys.take(positions[pending]) < flat[pending]]
        return (self._counts.take(positions) * (self._keys.take(positions) == flat)).reshape(keys.shape)
