"""Observations: aligned examples in the terms that the grammar weighs.

An observation has a *frame*, which selects the part of the word that inflects, and a rule for that part. The
rule's changes are generalised where a letter only doubles or undoubles.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from morphlattice.fst.induction.rules import NO_CHANGE, Change, Example, Rule, induce_rules

GEMINATE = "\x0c"
"""In a stem change, a repetition of the preceding symbol."""
WHOLE_WORD: Change = NO_CHANGE
FIRST_WORD: Change = ("\x0d", "first word")
"""The frame of a phrase whose first word is its head (*moved on*)."""
MOVED = "moved"
"""The frame of a particle that moves behind the word (*hört auf*) is the particle and this."""


class Kind(IntEnum):
    """The kinds of choice that make up a derivation."""

    SUFFIX = 0
    PREFIX = 1
    STEM = 2
    RULE = 3
    FRAME = 4


Choice = tuple[str, int, int, Any]
"""A word, the start and end of a site in it, and what is chosen there."""


class Observation(NamedTuple):
    word: str
    frame: Change
    source: str
    """The part of `word` that `frame` selects."""
    rule: Rule
    sites: tuple[int, ...]
    """The offset in `source` of each stem change."""
    weight: float = 1.0


def list_choices(observations: Sequence[Observation], kind: Kind) -> dict[Choice, float]:
    """Return the distinct choices of one kind that `observations` show, each with its first one's weight."""
    rows = observations[::-1]
    match kind:
        case Kind.SUFFIX:
            return {(s, len(s) - len(r.suffix[0]), len(s), r.suffix): w for _, _, s, r, _, w in rows}
        case Kind.PREFIX:
            return {(s, 0, len(r.prefix[0]), r.prefix): w for _, _, s, r, _, w in rows}
        case Kind.STEM:
            return {
                (source, start, start + len(change[0]), change): weight
                for _, _, source, rule, sites, weight in rows
                if sites
                for change, start in zip(rule.changes, sites)
            }
        case Kind.RULE:
            return {(source, 0, 0, rule): weight for _, _, source, rule, _, weight in rows}
    return {(o.word, 0, get_frame_end(o.frame), o.frame): o.weight for o in rows}


def get_frame_end(frame: Change) -> int:
    """Return the end of a frame's site: the length of a moved particle, or else 0."""
    return len(frame[0]) if frame[1] == MOVED else 0


def apply_frame(word: str, frame: Change, space: str | None) -> tuple[str, str]:
    """Return the part of `word` that inflects under `frame`, and the text that follows it in the form."""
    if frame == WHOLE_WORD or space is None:
        return word, ""
    if frame == FIRST_WORD:
        boundary = word.index(space, 1)
        return word[:boundary], word[boundary:]
    return word[len(frame[0]) :], space + frame[0]


def observe_pairs(
    pairs: Sequence[tuple[str, str]], examples: Sequence[Example], space: str | None
) -> list[Observation]:
    """Return an observation for each (source, target) pair, given its aligned example."""
    examples, frames = list(examples), [(e.particle, MOVED) if e.particle else WHOLE_WORD for e in examples]
    heads = {}
    for index, (source, target) in enumerate(pairs):
        if space and space in source[1:] and frames[index] == WHOLE_WORD and not target.endswith(source):
            head, tail = apply_frame(source, FIRST_WORD, space)
            if target.endswith(tail) and target != tail:
                heads[index] = head, target.removesuffix(tail)
    for index, example in zip(heads, induce_rules(list(heads.values()))):
        examples[index], frames[index] = example, FIRST_WORD
    return [
        Observation(word, frame, example.source, *_generalise_doubling(example))
        for (word, _), frame, example in zip(pairs, frames, examples)
    ]


def _generalise_doubling(example: Example) -> tuple[Rule, tuple[int, ...]]:
    """Return the rule and its sites, with `GEMINATE` for a symbol added or deleted beside its equal."""
    source, rule, sites, _ = example
    if not sites:
        return rule, sites
    changes, offsets = [], []
    limits = (*sites[1:], len(source) - len(rule.suffix[0]))
    for (old, new), start, limit in zip(rule.changes, sites, limits):
        if len(symbol := old + new) == 1:
            end = start + len(old)
            is_before_equal = source[start - 1] != symbol and source[end] == symbol and end + 1 < limit
            if is_before_equal or source[start - 1] == symbol:
                old, new, start = GEMINATE * len(old), GEMINATE * len(new), start + is_before_equal
        changes.append((old, new))
        offsets.append(start)
    return rule._replace(changes=tuple(changes)), tuple(offsets)
