"""The search: compose each word's query transducer with its rule transducer, and take the shortest paths."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import batched
from math import log
from typing import Any, NamedTuple

import numpy as np
import pynini

from morphlattice.fst.compilation.rule_transducer import ChoiceArcs, build_queries, get_label
from morphlattice.fst.generation.choices import ChoiceModel, WeighedChoices, list_choices
from morphlattice.fst.generation.rule_sets import RuleSet, RuleSets
from morphlattice.fst.generation.search_options import LabelConstraint
from morphlattice.fst.induction.observations import GEMINATE, Kind, apply_frame, get_frame_end
from morphlattice.fst.induction.reduplication import expand_copies

_BATCH_SIZE = 128  # Larger batches leave the processor's cache.


class Beam(NamedTuple):
    path_count: int
    width: float


WIDE_BEAM, NARROW_BEAM = Beam(40, 12.0), Beam(6, 4.5)


class Search(NamedTuple):
    """A word, as a label string, to be rewritten by a rule set."""

    rule_set: RuleSet
    word: str
    beam: Beam = WIDE_BEAM
    constraint: LabelConstraint | None = None
    """The best forms that it accepts are found before pruning, and added to those within the beam."""


class Derivation(NamedTuple):
    """The best path to one form."""

    cost: float
    form: str
    choices: Sequence[tuple[Kind, int]]
    """Each choice's kind and its index in `SearchResult.choices`. Empty unless the search traces paths."""


class SearchResult(NamedTuple):
    derivations: list[Derivation]
    """One for each form, the cheapest first."""
    outside_cost: float
    """The cost of the right form being none of them."""
    choices: Mapping[Kind, WeighedChoices]
    """The choices of the search's whole batch, if the search traces paths."""


class Deriver:
    def __init__(self, rule_sets: RuleSets, weights: Mapping[str, float]) -> None:
        self._rule_sets = rule_sets
        self.models = {
            from_lemma: ChoiceModel(rule_sets, weights, from_lemma=from_lemma) for from_lemma in (True, False)
        }

    def run_searches(
        self, searches: Sequence[Search], *, trace: bool = False
    ) -> Iterator[tuple[Search, SearchResult]]:
        """Yield each search with its result, in an order that keeps the searches of a rule set together."""
        by_rule_set: dict[RuleSet, list[Search]] = {}
        for search in searches:
            by_rule_set.setdefault(search.rule_set, []).append(search)
        for from_lemma, model in self.models.items():
            ordered = (
                s
                for rule_set, group in by_rule_set.items()
                if rule_set.from_lemma == from_lemma
                for s in group
            )
            for batch in batched(ordered, _BATCH_SIZE * (1 if from_lemma else 4), strict=False):
                yield from zip(batch, self._run_batch(batch, model, trace))

    def _run_batch(self, searches: Sequence[Search], model: ChoiceModel, trace: bool) -> list[SearchResult]:
        weighed: dict[Kind, WeighedChoices] = {}
        framed = self._apply_frames(searches, model, weighed)
        words, rule_sets = (
            [item.word for item in framed],
            [searches[item.search_index].rule_set for item in framed],
        )
        batch, arcs = self._rule_sets.batch_words(words), {}
        for kind, placed in list_choices(words, rule_sets, self._rule_sets.inventory).items():
            if placed:
                weighed[kind] = model.weigh_choices(kind, placed, batch, rule_sets)
                arcs[kind] = _list_arcs(kind, weighed[kind])
        best: list[dict[str, Derivation]] = [{} for _ in searches]
        accepted: dict[int, list[Derivation]] = {}
        for item, rule_set, query in zip(framed, rule_sets, build_queries(batch, arcs)):
            derivations, (path_count, width) = best[item.search_index], searches[item.search_index].beam
            lattice = pynini.compose(query, rule_set.fst, connect=False)
            paths = pynini.shortestpath(lattice, nshortest=path_count, weight=width).paths(
                output_token_type="utf8"
            )
            while not paths.done():
                form, cost = paths.ostring()[::-1], float(paths.weight()) + item.cost
                form = (expand_copies(form, item.word) if rule_set.has_copies else form) + item.tail
                if form and (form not in derivations or cost < derivations[form].cost):
                    choices = (
                        [*item.choices, *map(_decode_number, filter(None, paths.ilabels()))] if trace else ()
                    )
                    derivations[form] = Derivation(round(cost, 3), form, choices)
                paths.next()
            if constraint := searches[item.search_index].constraint:
                source = item.word if rule_set.has_copies else None
                accepted.setdefault(item.search_index, []).extend(
                    Derivation(round(cost + item.cost, 3), form, ())
                    for form, cost in constraint.find_forms(lattice, source, item.tail, path_count)
                )
        for index, additions in accepted.items():
            for derivation in sorted(additions):
                best[index].setdefault(derivation.form, derivation)
        bias, size_weight = model.weights[:2].tolist()
        return [
            SearchResult(
                sorted(derivations.values()),
                -OUTSIDE_BIAS * bias - size_weight * log(1 + search.rule_set.size),
                weighed if trace else {},
            )
            for search, derivations in zip(searches, best)
        ]

    def _apply_frames(
        self, searches: Sequence[Search], model: ChoiceModel, weighed: dict[Kind, WeighedChoices]
    ) -> list[_FramedWord]:
        """Return the part of each word that each frame selects, and add the frames to `weighed`."""
        inventory, space = self._rule_sets.inventory, self._rule_sets.alphabet.space
        framed, placed = [], []
        for index, (rule_set, word, _, _) in enumerate(searches):
            frames = inventory.list_frames(word, rule_set.frames)
            if len(frames) == 1:
                framed.append(_FramedWord(index, word, ""))
            else:
                placed += [(index, 0, get_frame_end(frame), frame) for frame in frames]
        if placed:
            words = [search.word for search in searches]
            heads = np.array([inventory.is_before_head(words[index], end) for index, _, end, _ in placed])
            batch, rule_sets = self._rule_sets.batch_words(words), [search.rule_set for search in searches]
            result = weighed[Kind.FRAME] = model.weigh_choices(Kind.FRAME, placed, batch, rule_sets, heads)
            for position in np.flatnonzero(result.is_supported).tolist():
                index, *_, frame = placed[position]
                cost = -float(result.weights[position])
                framed.append(
                    _FramedWord(
                        index, *apply_frame(words[index], frame, space), cost, [(Kind.FRAME, position)]
                    )
                )
        return sorted(framed, key=lambda item: item.search_index)


OUTSIDE_BIAS = 3.0
"""The value of the feature `no candidate`. It exceeds 1 so that the prior holds its weight less tightly."""


class _FramedWord(NamedTuple):
    search_index: int
    word: str
    tail: str
    cost: float = 0.0
    choices: Sequence[tuple[Kind, int]] = ()


def _list_arcs(kind: Kind, weighed: WeighedChoices) -> ChoiceArcs:
    positions, sites = np.flatnonzero(weighed.is_supported), weighed.items.sites
    choices: list[Any] = [weighed.items.choices[position] for position in positions.tolist()]
    return ChoiceArcs(
        word_indices=sites.word_indices[positions],
        starts=sites.starts[positions],
        ends=sites.ends[positions],
        numbers=1 + kind + len(Kind) * positions,
        labels=np.array([get_label(kind, choice) for choice in choices], np.int64),
        costs=-weighed.weights[positions],
        repeats_symbol=np.array(
            [choice[1] == GEMINATE for choice in choices] if kind == Kind.STEM else [], bool
        ),
    )


def _decode_number(number: int) -> tuple[Kind, int]:
    position, kind = divmod(number - 1, len(Kind))
    return Kind(kind), position
