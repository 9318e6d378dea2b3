"""The statistics of each kind of choice: what is counted, in which contexts, and over which rows.

A statistic counts, for each context, the sites where an outcome was possible (its *scope*) and those where it
was chosen (its *hits*). Shared statistics count the lemmas of all tags together, and most of them see only
part of a change, so that what one tag shows about sounds serves the others.
"""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from morphlattice.fst.induction.observations import Kind
from morphlattice.fst.induction.respelling import get_suffix_shape

Projection = Callable[[Any, frozenset[str]], Hashable]
"""Maps a change or a rule, and the language's vowels, to what a statistic distinguishes."""


class Statistic(NamedTuple):
    name: str
    templates: str
    """Template names with commas between them. A number after a name limits its depth."""
    get_site_class: Projection
    get_outcome: Projection
    is_conditional: bool = False
    """Whether the scope counts only the sites where some change was chosen."""


def _get_old(change: Any, _: frozenset[str]) -> Hashable:
    return change[0]


def _get_new(change: Any, _: frozenset[str]) -> Hashable:
    return change[1]


def _get_nothing(*_: Any) -> None:
    return None


def _define_affix_statistics(name: str, side: str, far_edge: str) -> list[list[Statistic]]:
    """Return an affix's statistics: within a tag, over all tags, and between two cells."""
    step = 1 if side == "left" else -1

    def expand(templates: str) -> str:
        return ", ".join(f"{side} {template}" for template in templates.split(", "))

    def get_first_symbol(change: Any, vowels: frozenset[str]) -> Hashable:
        """Return the affix's symbol next to the stem. Vowels count as one, since harmony tells them apart."""
        return (symbol := change[1][::step][:1]) in vowels or symbol

    def get_first_vowel(change: Any, vowels: frozenset[str]) -> str:
        return next((symbol for symbol in change[1][::step] if symbol in vowels), "")

    def get_old_shape(change: Any, vowels: frozenset[str]) -> str:
        return get_suffix_shape(change[0], vowels)

    def get_new_shape(change: Any, vowels: frozenset[str]) -> str:
        return get_suffix_shape(change[1], vowels)

    in_tag = (
        expand("symbols 7, skeleton, manner, place, voice, vowels, syllables, height")
        + f", {far_edge}, head word"
    )
    shared = [
        Statistic(
            f"{name} deletion", expand("symbols 4, manner, syllables") + ", head word", _get_old, _get_nothing
        ),
        Statistic(f"shared {name}", expand("symbols 5, vowels, manner, syllables"), _get_old, _get_new),
        Statistic(
            f"{name} onset",
            expand("symbols 3, manner, syllables"),
            _get_old,
            get_first_symbol,
        ),
        Statistic(f"{name} junction", expand("symbols 3, manner"), _get_nothing, get_first_symbol, True),
        Statistic(f"{name} harmony", expand("vowels, backness"), _get_nothing, get_first_vowel, True),
    ]
    between_cells = Statistic(f"cell {name}", expand("symbols 6, manner 2, vowels 3"), _get_old, _get_new)
    own = [Statistic(name, in_tag, _get_old, _get_new)]
    if side == "left":
        own.append(Statistic(f"{name} shape", expand("symbols 3, manner 3"), get_old_shape, get_new_shape))
    return [own, shared, [between_cells]]


def _define_statistics() -> dict[Kind, list[list[Statistic]]]:
    def get_rule(rule: Any, _: frozenset[str]) -> Hashable:
        return tuple(rule)

    def has_stem_change(rule: Any, _: frozenset[str]) -> bool:
        return bool(rule.changes)

    stem = "both symbols, both manners, left position, right position, word end"
    stem_in_tag = f"left symbols 4, right symbols 5, {stem}, word shape, head word"
    stem_shared = f"left symbols 5, right symbols 6, {stem}, left manner, right manner"
    stem_shared += ", left skeleton, right skeleton, head word"
    stem_between_cells = "left symbols 4, right symbols 4, both symbols 2, left position 2, right position 2"
    rule = "left symbols, left skeleton, right symbols 5, right skeleton, word shape"
    rule += ", left vowels, left syllables, head word"
    changed = "left symbols 5, left skeleton, left manner, left syllables, right symbols 4, head word"
    rule_between_cells = "left symbols 7, left skeleton, right symbols 4, word shape"
    frame = "right symbols 4, compound head"
    return {
        Kind.SUFFIX: _define_affix_statistics("suffix", "left", "word start"),
        Kind.PREFIX: _define_affix_statistics("prefix", "right", "word end"),
        Kind.STEM: [
            [Statistic("stem change", stem_in_tag, _get_old, _get_new)],
            [Statistic("shared stem change", stem_shared, _get_old, _get_new)],
            [Statistic("cell stem change", stem_between_cells, _get_old, _get_new)],
        ],
        Kind.RULE: [
            [
                Statistic("rule", rule, _get_nothing, get_rule),
                Statistic("changed stem", changed, _get_nothing, has_stem_change),
            ],
            [],
            [Statistic("cell rule", rule_between_cells, _get_nothing, get_rule)],
        ],
        Kind.FRAME: [
            [Statistic("frame", frame, _get_new, _get_new)],
            [Statistic("shared frame", frame, _get_old, _get_new)],
            [Statistic("cell frame", frame, _get_new, _get_new)],
        ],
    }


STATISTICS = _define_statistics()
IN_TAG, SHARED, BETWEEN_CELLS = range(3)
"""The indices in each value of `STATISTICS`."""
