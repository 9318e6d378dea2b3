"""The records of segmentation.

A *pattern* is a form with `STEM` in place of its stem. An analysis cuts it into *units*: strings with the
features that they express. Units with the same features are the allomorphs of one morph.
"""

from collections.abc import Sequence
from typing import NamedTuple

from morphlattice.fst.alphabet.symbols import BOUNDARY
from morphlattice.fst.morphs.gloss_features import Features

STEM = BOUNDARY


class Unit(NamedTuple):
    is_prefix: bool
    text: str
    features: Features


class Problem(NamedTuple):
    """The features of a row, and its alternative patterns, each with a cost."""

    features: Features
    patterns: tuple[tuple[str, float], ...]


class Analysis(NamedTuple):
    pattern_index: int
    units: tuple[Unit, ...]
    """In the order of the pattern, whose `STEM` and spaces they omit."""
    unexpressed: Features


def list_offsets(pattern: str, units: Sequence[Unit]) -> list[int]:
    """Return the offset in `pattern` of each of the `units` that spell it."""
    offsets, offset = [], 0
    for unit in units:
        offsets.append(offset := pattern.index(unit.text, offset))
        offset += len(unit.text)
    return offsets
