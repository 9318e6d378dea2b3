"""Proportional analogy between strings: c is to b as a is to x.

x is c with both sets of changes made: those that turn it into a, and those that turn it into b.
"""

from collections.abc import Sequence
from itertools import product

from morphlattice.fst.induction.align import Block, align_pairs

Edit = tuple[int, int, str]
"""The start and end of a substring of c, and its replacement."""

_MAX_CONFLICTS = 2


def solve_analogies(triples: Sequence[tuple[str, str, str]]) -> list[list[str]]:
    """Return the solutions of each (c, b, a). There are several where a and b insert at one offset."""
    pairs = list(dict.fromkeys((c, other) for c, b, a in triples for other in (a, b) if c != other))
    edits = {pair: _list_edits(*pair, blocks) for pair, blocks in zip(pairs, align_pairs(pairs))}
    return [_merge_edits(c, edits.get((c, a), []), edits.get((c, b), [])) for c, b, a in triples]


def _list_edits(source: str, target: str, blocks: tuple[Block, ...]) -> list[Edit]:
    """Return the edits that turn `source` into `target`, given their matching blocks."""
    edits, start, target_end = [], 0, 0
    for source_start, target_start, length in (*blocks, (len(source), len(target), 0)):
        if source_start > start or target_start > target_end:
            edits.append((start, source_start, target[target_end:target_start]))
        start, target_end = source_start + length, target_start + length
    return edits


def _merge_edits(word: str, first: list[Edit], second: list[Edit]) -> list[str]:
    """Return the results of applying both lists of edits to `word`."""
    groups: list[list[Edit]] = []  # edits that overlap, or insert at one offset
    for edit in sorted({*first, *second}):
        if groups and (edit[0] < max(end for _, end, _ in groups[-1]) or edit[:2] == groups[-1][-1][:2]):
            groups[-1].append(edit)
        else:
            groups.append([edit])
    if sum(len(group) > 1 for group in groups) > _MAX_CONFLICTS:
        return []
    pieces, position = [], 0
    for group in groups:
        start, end = group[0][0], max(end for _, end, _ in group)
        if len(group) == 1:
            choices = [group[0][2]]
        elif start == end:
            choices = [group[0][2] + group[1][2], group[1][2] + group[0][2]]
        else:
            a, b = (
                _apply_edits(word[:end], [edit for edit in group if edit in side])[start:]
                for side in (first, second)
            )
            choices = _combine_replacements(word[start:end], a, b)
        pieces += [[word[position:start]], choices]
        position = end
    return [x for x in dict.fromkeys("".join(parts) + word[position:] for parts in product(*pieces)) if x]


def _apply_edits(word: str, edits: list[Edit]) -> str:
    for start, end, new in reversed(edits):
        word = word[:start] + new + word[end:]
    return word


def _combine_replacements(c: str, a: str, b: str) -> list[str]:
    """Return replacements for a substring that both words change: each one's, with what the other adds."""
    replacements = []
    for one, other in ((a, b), (b, a)):
        if len(other) > len(c):
            replacements += [one + other[len(c) :], other[: len(other) - len(c)] + one]
    return replacements or [a, b]
