"""Covering a tag's (lemma, form) decisions with a decision list in the recipe notation, general rules first.

The lemmas are concatenated in rows of equal width, so a set of positions in them is one integer, a *mask*.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache, reduce
from itertools import product
from operator import and_, or_
from typing import NamedTuple

import numpy as np

from morphlattice.fst.alphabet.symbols import BOUNDARY, Alphabet
from morphlattice.fst.induction.choice_notation import (
    CLUSTER_LABEL,
    CONSONANT_LABEL,
    VOWEL_LABEL,
    decode_pattern,
    inline_particle,
    list_changes,
)
from morphlattice.fst.induction.lexicon import Entry
from morphlattice.fst.induction.notation import ANY, VOWEL, Part, Site, WrittenRule, classify_symbol
from morphlattice.fst.induction.rules import Rule

type _Context = tuple[str, str]
type _Change = tuple[Site, str, str]

_MAX_SAMPLED_LEMMAS, _MAX_TRIED_CONTEXTS, _MAX_ENVIRONMENTS = 40, 150, 16
_COST_PER_ENVIRONMENT, _COST_PER_SYMBOL = 0.3, 0.02
_FALSE_MATCH_COST = 3  # More environments can cover a missed lemma, but nothing undoes a false match.
_SAMPLING_ROUNDS = 2
_MIN_DEFAULT_FRACTION, _MIN_PREDICTED_LEMMAS = 0.6, 2


class CoveredRule(NamedTuple):
    rule: WrittenRule
    entries: list[Entry]
    """The training rows that show the change, those in its environments first, or else the predicted rows."""
    lemma_count: int
    """The number of training lemmas that show the change."""
    hits: int
    scope: int
    """The number of training rows that the rule matches, environments included. `hits` of them show it."""


class _Cover(NamedTuple):
    gain: float
    masks: dict[_Context, int]


class DecisionList:
    def __init__(self, attested: Sequence[Entry], predicted: Sequence[Entry], alphabet: Alphabet) -> None:
        """`predicted` has the grammar's forms for lemmas that are not in `attested`."""
        self._alphabet, self._attested_lemmas = alphabet, {entry.lemma for entry in attested}
        self.rules = self._group_entries([*attested, *predicted])
        self._lemmas = [entry.lemma for members in self.rules.values() for entry in members]
        self._width = max(map(len, self._lemmas)) + 3
        self._classes = {ord(label): self._classify_label(label) for label in set("".join(self._lemmas))}
        self._get_contexts = lru_cache(maxsize=10_000)(self._list_contexts)
        self._get_positions = lru_cache(maxsize=1000)(self._match_positions)

    def _group_entries(self, entries: Sequence[Entry]) -> dict[Rule, list[Entry]]:
        """Return the entries by rule: the default rule first, then by descending frequency.

        The default is the frequent rule whose lemmas have the most distinct endings: -ed, not -d.
        """
        groups: dict[Rule, dict[str, Entry]] = {}
        for entry in entries:
            groups.setdefault(inline_particle(entry.example, self._alphabet), {})[entry.lemma] = entry
        order = [
            rule
            for rule in sorted(groups, key=lambda rule: (-len(groups[rule]), len(str(rule)), rule))
            if len(groups[rule]) >= _MIN_PREDICTED_LEMMAS
            or not self._attested_lemmas.isdisjoint(groups[rule])
        ]
        frequent = (r for r in order if len(groups[r]) > _MIN_DEFAULT_FRACTION * len(groups[order[0]]))
        default = max(frequent, key=lambda rule: len({lemma[-1] for lemma in groups[rule]}))
        return {rule: list(groups[rule].values()) for rule in (default, *order)}

    def _classify_label(self, label: str) -> str:
        kind = classify_symbol(self._alphabet.get_symbol(label), label in self._alphabet.vowels)
        return label if kind == ANY else VOWEL_LABEL if kind == VOWEL else CONSONANT_LABEL

    @cached_property
    def _masks(self) -> dict[str, int]:
        """The positions of each symbol and class. The key "" has those between two symbols of a row."""
        text = "".join((BOUNDARY + lemma + BOUNDARY).ljust(self._width, "\0") for lemma in self._lemmas)
        labels = np.frombuffer(text.encode("utf-32-le"), np.int32)
        masks = dict.fromkeys((VOWEL_LABEL, CONSONANT_LABEL), 0)
        for label in set(text) - {"\0"}:
            masks[label] = _pack_bits(labels == ord(label))
            masks[self._classes.get(ord(label), label)] |= masks[label]
        used = reduce(or_, masks.values())
        return masks | {"": used & used << 1}

    @cached_property
    def _top_bits(self) -> int:
        return int(("1" + "0" * (self._width - 1)) * len(self._lemmas), 2)

    @cached_property
    def _attested_rows(self) -> int:
        return _pack_bits(np.repeat([lemma in self._attested_lemmas for lemma in self._lemmas], self._width))

    def _expand_rows(self, positions: int) -> int:
        """Return all the positions of the rows that have one of `positions`."""
        lower_bits = self._top_bits - (self._top_bits >> self._width - 1)
        top_bits = (positions + lower_bits) & self._top_bits
        return top_bits - (top_bits >> self._width - 1)

    def _count_attested(self, rows: int) -> int:
        return (rows & self._attested_rows).bit_count() // (self._width - 1)

    def _match_positions(self, left: str, right: str) -> int:
        positions, masks = self._masks[""], self._masks
        if CLUSTER_LABEL in left:
            before, after = left.split(CLUSTER_LABEL)
            positions = step = self._match_positions(before, "")
            while step := (step & masks[CONSONANT_LABEL]) << 1:
                positions |= step
            positions, left = positions << len(after), after
        for offset, label in enumerate(left + right, -len(left)):
            positions &= masks[label] >> offset if offset >= 0 else masks[label] << -offset
        return positions

    def cover_rules(self) -> Iterator[CoveredRule]:
        """Yield each of `rules` with the environments that distinguish it from the earlier ones."""
        first_row = 0
        for rule, members in self.rules.items():
            yield self._cover_rule(rule, members, first_row)
            first_row += len(members)

    def _cover_rule(self, rule: Rule, members: list[Entry], first_row: int) -> CoveredRule:
        changes, shift = list_changes(rule), first_row * self._width
        # A null affix can carry an environment, where an earlier rule has an affix on that side.
        earlier_rule = next(iter(self.rules))
        null_indices = []
        if not any(rule.prefix) and any(earlier_rule.prefix):
            changes.insert(0, ("prefix", "", ""))
            null_indices.append(0)
        if changes[-1][0] != "suffix" and any(earlier_rule.suffix):
            changes.append(("suffix", "", ""))
            null_indices.append(len(changes) - 1)
        offsets = [_list_offsets(entry, changes) for entry in members]
        matches = [
            self._get_positions(BOUNDARY * (site == "prefix"), old + BOUNDARY * (site == "suffix"))
            for site, old, _ in changes
        ]
        rows = reduce(and_, map(self._expand_rows, matches))
        pending = {i: self._locate_change(i, changes, members, offsets, shift) for i in range(len(changes))}
        environments = {}
        while pending:  # The part whose environments gain most is restricted first.
            covers = {
                index: self._choose_contexts(
                    changes[index],
                    positives & rows,
                    negatives & matches[index] & rows,
                )
                for index, (positives, negatives) in pending.items()
            }
            best = max(covers, key=lambda index: (covers[index].gain, index))
            if not covers[best].masks:
                break
            environments[best] = tuple(
                (decode_pattern(left, self._alphabet), decode_pattern(right, self._alphabet))
                for left, right in covers[best].masks
            )
            rows &= self._expand_rows(matches[best] & reduce(or_, covers[best].masks.values()))
            del pending[best]
        parts = tuple(
            Part(
                site,
                decode_pattern(old, self._alphabet),
                decode_pattern(new, self._alphabet),
                environments.get(i, ()),
            )
            for i, (site, old, new) in enumerate(changes)
            if i in environments or i not in null_indices
        )
        own_rows = rows >> shift & (1 << len(members) * self._width) - 1
        flags = f"{own_rows:b}"[::-1].ljust(len(members) * self._width, "0")[:: self._width]
        ordered = [entry for _, entry in sorted(zip(flags, members), key=lambda pair: pair[0] == "0")]
        attested = [entry for entry in ordered if entry.lemma in self._attested_lemmas]
        hits, scope = self._count_attested(own_rows << shift), self._count_attested(rows)
        return CoveredRule(parts, attested or ordered, len(attested), hits, scope)

    def _locate_change(
        self, index: int, changes: list[_Change], members: list[Entry], offsets: list[list[int]], shift: int
    ) -> tuple[int, int]:
        """Return the masks of the positions that change `index` must match and must not match."""
        positives = later = 0
        for row, (entry, own) in enumerate(zip(members, offsets)):
            start = row * self._width + 1
            positives |= 1 << start + own[index]
            # A written change applies at the last position that matches, so later ones must not match.
            end = own[index + 1] - len(changes[index][1]) if index + 1 < len(own) else len(entry.lemma)
            later |= (1 << start + end + 1) - (1 << start + own[index] + 1)
        return positives << shift, (1 << shift) - 1 | later << shift

    def _choose_contexts(self, change: _Change, positives: int, negatives: int) -> _Cover:
        """Return a greedy choice of few short contexts that match most `positives` and fewest `negatives`."""
        baseline, total = positives.bit_count() - _FALSE_MATCH_COST * negatives.bit_count(), 0.0
        chosen: dict[_Context, int] = {}
        for _ in range(_SAMPLING_ROUNDS if negatives else 0):
            tried = self._sample_contexts(change, positives)
            costs = {
                key: _COST_PER_ENVIRONMENT + _COST_PER_SYMBOL * _measure_length("".join(key)) for key in tried
            }
            while tried and len(chosen) < _MAX_ENVIRONMENTS:
                gains = {
                    key: (mask & positives).bit_count()
                    - _FALSE_MATCH_COST * (mask & negatives).bit_count()
                    - costs[key]
                    for key, mask in tried.items()
                }
                best = max(gains, key=gains.__getitem__)
                if chosen and gains[best] <= max(0.002 * total, 0):
                    break
                chosen[best], total = tried[best], total + gains[best]
                positives, negatives = positives & ~tried[best], negatives & ~tried[best]
                tried = {key: mask for key, mask in tried.items() if mask & positives}
        return _Cover(total - baseline, chosen) if chosen and total > baseline else _Cover(0, {})

    def _sample_contexts(self, change: _Change, positives: int) -> dict[_Context, int]:
        """Return the most frequent contexts in an even sample of `positives`, with their masks."""
        site, old, _ = change
        data = np.frombuffer(positives.to_bytes(positives.bit_length() // 8 + 1, "little"), np.uint8)
        positions = np.flatnonzero(np.unpackbits(data, bitorder="little")).tolist()
        counts = Counter[_Context]()
        for position in positions[:: len(positions) // _MAX_SAMPLED_LEMMAS + 1]:
            row, offset = divmod(position - 1, self._width)
            counts.update(self._get_contexts(site, self._lemmas[row], offset, len(old)))
        return {
            (a, b): self._get_positions(a, old + b) for (a, b), _ in counts.most_common(_MAX_TRIED_CONTEXTS)
        }

    def _list_contexts(self, site: Site, lemma: str, offset: int, length: int) -> list[_Context]:
        max_length = 4 if site == "stem" else 7
        lefts = self._list_sides((BOUNDARY + lemma[:offset])[::-1], max_length) if site != "prefix" else [""]
        rights = (
            self._list_sides(lemma[offset + length :] + BOUNDARY, max_length) if site != "suffix" else [""]
        )
        pairs = sorted(product(lefts, rights), key=lambda pair: len("".join(pair)))[1:]
        nonlocal_contexts = []
        for end in (offset, offset - 1) if site == "suffix" and offset else ():
            vowel = lemma[: len(lemma[:end].translate(self._classes).rstrip(CONSONANT_LABEL))][-1:]
            if vowel in self._alphabet.vowels:
                nonlocal_contexts.append((lemma[end:offset] + CLUSTER_LABEL + vowel, ""))
        classes = lemma[:offset].translate(self._classes)
        if site == "suffix" and classes.count(VOWEL_LABEL) == 1:  # A monosyllable, with any onset.
            nonlocal_contexts.append((classes.lstrip(CONSONANT_LABEL)[::-1] + CLUSTER_LABEL + BOUNDARY, ""))
        return list(
            dict.fromkeys((a[::-1], b) for a, b in ((lefts[-1], rights[-1]), *nonlocal_contexts, *pairs))
        )

    def _list_sides(self, outward: str, max_length: int) -> list[str]:
        """Return prefixes of `outward` as symbols, as classes, and as one symbol followed by classes."""
        classes = outward.translate(self._classes)
        patterns = [text[:length] for length in range(1, 5) for text in (classes, outward[0] + classes[1:])]
        literals = (outward[:length] for length in range(max_length + 1))
        return [*dict.fromkeys(["", *patterns[: 2 * max_length - 2], *literals]), outward]


def _pack_bits(flags: np.ndarray) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little"), "little")


def _measure_length(labels: str) -> float:
    """Return a context's length, with a penalty for a long sequence of classes."""
    class_count = sum(label in (VOWEL_LABEL, CONSONANT_LABEL) for label in labels)
    return len(labels) + 0.4 * class_count * (class_count - 1.5)


def _list_offsets(entry: Entry, changes: list[_Change]) -> list[int]:
    """Return the offset in the lemma of each of `changes`."""
    stem_offsets = (offset + len(entry.example.particle) for offset in entry.example.sites)
    return [
        0 if site == "prefix" else next(stem_offsets) if site == "stem" else len(entry.lemma) - len(old)
        for site, old, _ in changes
    ]
