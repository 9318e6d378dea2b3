"""Alignment: which symbols of a source word are preserved in its target.

An alignment scores 1 for each matched symbol, and loses 0.46 plus 0.09 per symbol for each change between
two matches. The consonants of a Semitic root therefore match, while an isolated letter inside an affix does
not. Changes at either edge cost nothing, which favours neither prefixes nor suffixes.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from rapidfuzz.distance import LCSseq, Prefix

from morphlattice.fst.alphabet.symbols import FIRST_SYMBOL_LABEL

Block = tuple[int, int, int]
"""A run of matched symbols: its start in the source, its start in the target, and its length."""

# A cell of the table has its score in the high bits and its coordinates in the low bits, for one `max`.
_BITS = 12
_SCORE_UNIT = 1 << 2 * _BITS
_MATCH, _CHANGE, _PER_SYMBOL, _EDGE_BONUS = 100 * _SCORE_UNIT, 46 * _SCORE_UNIT, 9 * _SCORE_UNIT, _SCORE_UNIT
_FREQUENT_SYMBOL_COUNT, _RANK_PENALTY = 4, 2 * _SCORE_UNIT
_IMPOSSIBLE = -(1 << 54)
_MAX_BATCH_CELLS = 200_000


def align_pairs(pairs: Sequence[tuple[str, str]]) -> list[tuple[Block, ...]]:
    """Return the matched blocks of each (source, target) pair, left to right. Ties break consistently."""
    blocks: list[tuple[Block, ...]] = [()] * len(pairs)
    sizes = {}
    for index, (source, target) in enumerate(pairs):
        # A common prefix as long as the longest common subsequence is an optimal alignment.
        if (lcs_length := LCSseq.similarity(source, target)) > Prefix.similarity(source, target):
            sizes[index] = max(len(source), len(target))
        elif lcs_length:
            blocks[index] = ((0, 0, lcs_length),)
    order = sorted(sizes, key=sizes.__getitem__)
    while order:
        chunk = order[-max(_MAX_BATCH_CELLS // sizes[order[-1]] ** 2, 1) :]
        del order[-len(chunk) :]
        for index, matches in zip(chunk, _find_matches([pairs[i] for i in chunk])):
            blocks[index] = _group_matches(matches.tobytes())
    return blocks


def _build_label_matrix(words: list[str]) -> np.ndarray:
    """Return a matrix with a zero-padded column of labels per word."""
    return np.array(words, dtype=str).view(np.uint32).reshape(len(words), -1).T


def _find_matches(pairs: list[tuple[str, str]]) -> np.ndarray:
    """Return, for each source symbol, the 1-based index of its match in the target, or 0 for none."""
    sources, targets = _build_label_matrix([s for s, _ in pairs]), _build_label_matrix([t for _, t in pairs])
    rows, columns, batch = len(sources), len(targets), np.arange(len(pairs))
    i, j = np.arange(1, rows + 1)[:, None, None], np.arange(1, columns + 1)[None, :, None]
    gains = np.where((sources[:, None] == targets) & (targets > 0), _MATCH + (i << _BITS) + j, _IMPOSSIBLE)
    # Labels are in order of frequency. A match of one of the few most frequent symbols is more often chance.
    ranks = np.clip(sources.astype(np.int64) - FIRST_SYMBOL_LABEL, 0, _FREQUENT_SYMBOL_COUNT)
    gains -= (_FREQUENT_SYMBOL_COUNT - ranks[:, None]) * _RANK_PENALTY
    gains[0, 0] += _EDGE_BONUS
    last = [len(s) - 1 for s, _ in pairs], [len(t) - 1 for _, t in pairs]
    gains[(*last, batch)] += _EDGE_BONUS
    distance = (i + j) * _PER_SYMBOL
    gap_cost = distance + _CHANGE

    best = np.zeros((rows + 1, columns + 1, len(pairs)), np.int64)  # alignments that end in this match
    backpointers = np.zeros_like(best)  # the same, without their last match
    prefix_best = np.full((columns, len(pairs)), _IMPOSSIBLE)  # the best of all cells above and to the left
    for row in range(rows):
        step = backpointers[row + 1, 1:]
        np.maximum(best[row, :-1], prefix_best - gap_cost[row], out=step)
        np.maximum(step, 0, out=step)
        np.add(step & -_SCORE_UNIT, gains[row], out=best[row + 1, 1:])
        skip_scores = best[row + 1, 1:-1] + (distance[row, :-1] + 2 * _PER_SYMBOL)
        np.maximum(prefix_best[1:], np.maximum.accumulate(skip_scores), out=prefix_best[1:])

    matches = np.zeros((len(pairs), rows + 1), np.int16)
    cell = best.reshape(-1, len(pairs)).max(axis=0)
    while cell.any():
        source_index, target_index = (cell % _SCORE_UNIT) >> _BITS, cell % (1 << _BITS)
        matches[batch, source_index] = target_index
        cell = backpointers[source_index, target_index, batch]
    return matches[:, 1:]


@lru_cache(maxsize=50_000)
def _group_matches(matches: bytes) -> tuple[Block, ...]:
    """Return the runs of consecutive matches in one serialized row of `_find_matches`."""
    blocks: list[list[int]] = []
    previous = 0
    for source_index, target_index in enumerate(memoryview(matches).cast("h")):
        if previous and target_index == previous + 1:
            blocks[-1][2] += 1
        elif target_index:
            blocks.append([source_index, target_index - 1, 1])
        previous = target_index
    return tuple((source_index, target_index, length) for source_index, target_index, length in blocks)
