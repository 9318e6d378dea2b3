"""Converting the grammar's rules, choices and contexts to the recipe notation."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, takewhile

import numpy as np

from morphlattice.fst.alphabet.sound_classes import TIERS
from morphlattice.fst.alphabet.symbols import BOUNDARY, ETHIOPIC_VOWELS, FIRST_SYMBOL_LABEL, Alphabet
from morphlattice.fst.induction.contexts import TEMPLATES, Observable
from morphlattice.fst.induction.notation import (
    ANY,
    CONSONANT,
    EDGE,
    VOWEL,
    Atom,
    Copy,
    Part,
    Pattern,
    Site,
    SymbolClass,
    WrittenRule,
    format_rule,
)
from morphlattice.fst.induction.observations import FIRST_WORD, GEMINATE, WHOLE_WORD, Kind
from morphlattice.fst.induction.reduplication import COPIES
from morphlattice.fst.induction.rules import Change, Example, Rule, induce_rules

CLUSTER_LABEL, VOWEL_LABEL, CONSONANT_LABEL = "\x0d", "\x0e", "\x0f"
"""The labels of `C*`, `V` and `C` in a context. They are lower than every symbol's."""
_CLUSTER = CONSONANT._replace(repeats=True)
_CLASSES = {BOUNDARY: EDGE, VOWEL_LABEL: VOWEL, CONSONANT_LABEL: CONSONANT, CLUSTER_LABEL: _CLUSTER}
_SITES: dict[Kind, Site] = {Kind.PREFIX: "prefix", Kind.STEM: "stem", Kind.SUFFIX: "suffix"}


def inline_particle(example: Example, alphabet: Alphabet) -> Rule:
    """Return the rule of `example`, with any moved particle as part of its prefix and suffix changes."""
    (prefix, changes, suffix), particle = example.rule, example.particle
    if not particle:
        return example.rule
    return Rule(
        (particle + prefix[0], prefix[1]), changes, (suffix[0], f"{suffix[1]}{alphabet.space}{particle}")
    )


def list_changes(rule: Rule) -> list[tuple[Site, str, str]]:
    """Return the (site, old, new) of each change in word order. The identity rule has a null suffix."""
    changes: list[tuple[Site, str, str]] = [("stem", *change) for change in rule.changes]
    if any(rule.prefix):
        changes.insert(0, ("prefix", *rule.prefix))
    return [*changes, ("suffix", *rule.suffix)] if any(rule.suffix) or not changes else changes


def convert_rule(rule: Rule, alphabet: Alphabet, oov_symbols: Sequence[str] = ()) -> WrittenRule:
    """Return `rule` as a `WrittenRule` with no environments."""
    return tuple(
        Part(site, decode_pattern(old, alphabet, oov_symbols), decode_pattern(new, alphabet, oov_symbols))
        for site, old, new in list_changes(rule)
    )


def format_changes(pairs: Sequence[tuple[str, str]]) -> list[str]:
    """Return the rule that rewrites the first text of each pair as the second."""
    if not pairs:
        return []
    alphabet = Alphabet.from_pairs(pairs)
    encoded = [(alphabet.encode_word(source), alphabet.encode_word(target)) for source, target in pairs]
    return [format_rule(convert_rule(example.rule, alphabet)) for example in induce_rules(encoded)]


def decode_pattern(labels: str, alphabet: Alphabet, oov_symbols: Sequence[str] = ()) -> Pattern:
    atoms: list[Atom] = []
    for is_special, group in groupby(labels, lambda label: label in COPIES or label in _CLASSES):
        run = "".join(group)
        if is_special:
            atoms += [_CLASSES.get(label) or Copy(COPIES[label].start, COPIES[label].stop) for label in run]
            continue
        # An Ethiopic vowel with no preceding consonant has a name but no spelling.
        unspelled = list(takewhile(lambda label: not alphabet.decode_word(label, oov_symbols), run))
        atoms += [name for name in map(alphabet.get_symbol, unspelled) if name in ETHIOPIC_VOWELS]
        atoms += alphabet.decode_word(run[len(unspelled) :], oov_symbols)
    return tuple(atoms)


class ChoiceFormatter:
    """Formats choices with their contexts. `tiers` gives each label's class on each of `TIERS`."""

    def __init__(self, alphabet: Alphabet, tiers: np.ndarray, oov_symbols: Sequence[str] = ()) -> None:
        self._alphabet, self._tiers, self._oov_symbols = alphabet, tiers, oov_symbols

    def format_choice(
        self, kind: Kind, choice: Change, word: str, span: tuple[int, int], template: str, step: int
    ) -> str:
        """Return the change at `span` of `word`, in the context of steps 0 to `step` of `template`.

        A frame is described in prose, and a condition that has no notation follows in parentheses.
        """
        if kind == Kind.FRAME:
            names = {WHOLE_WORD: "the whole lemma inflects", FIRST_WORD: "the first word inflects"}
            particle = "" if choice in names else self._alphabet.decode_word(choice[0], self._oov_symbols)
            return names.get(choice, f"{particle} moves to the end")
        start, end = span
        tier_names: dict[int, list[str]] = defaultdict(list)
        conditions = []
        for observable in TEMPLATES[template][: step + 1] if template else ():
            constraints = self._locate_observable(observable, kind, word, span)
            conditions += [] if constraints else [f"same {observable.anchor}"]
            for index, tier in constraints:
                tier_names[index].append(tier)
        left = self._build_side(word, range(start - 1, -2, -1), tier_names)[::-1]
        right = self._build_side(word, range(end, len(word) + 1), tier_names)
        left, right = () if kind == Kind.PREFIX else left, () if kind == Kind.SUFFIX else right
        old, new = (
            decode_pattern(text.replace(GEMINATE, word[start - 1]), self._alphabet, self._oov_symbols)
            for text in choice
        )
        text = format_rule((Part(_SITES[kind], old, new, ((left, right),) if left or right else ()),))
        if GEMINATE in "".join(choice):
            conditions.insert(0, "gemination" if choice[1] else "degemination")
        return f"{text} ({', '.join(conditions)})" if conditions else text

    def _locate_observable(
        self, observable: Observable, kind: Kind, word: str, span: tuple[int, int]
    ) -> list[tuple[int, str]]:
        """Return the (index, tier) pairs that `observable` constrains. Tier "" is any symbol."""
        anchor, _, unit = observable.anchor.partition(" ")
        left_index = len(word) if anchor == "end" or kind == Kind.PREFIX else span[0]
        right_index = 0 if anchor == "start" or kind == Kind.SUFFIX else span[1]
        if anchor in ("left", "end"):
            *indices, edge = range(left_index - 1, -2, -1)
        elif anchor in ("right", "start"):
            *indices, edge = range(right_index, len(word) + 1)
        else:
            return []
        if unit in ("vowel", "syllables"):
            indices = [index for index in indices if word[index] in self._alphabet.vowels]
        if observable.tier:
            return [([*indices, edge][min(observable.offset, len(indices))], observable.tier)]
        return [(index, "cv" if unit == "syllables" else "") for index in (*indices, edge)]

    def _build_side(self, word: str, indices: range, tier_names: dict[int, list[str]]) -> Pattern:
        """Return the atoms at `indices` that are in `tier_names`, with `C*` or `X*` for each gap."""
        atoms: list[Atom] = []
        skipped = ""
        for index in indices:
            if index not in tier_names:
                skipped += word[index : index + 1] if index >= 0 else ""
                continue
            if skipped:
                atoms.append(
                    _CLUSTER if self._alphabet.vowels.isdisjoint(skipped) else ANY._replace(repeats=True)
                )
            skipped = ""
            atoms.append(
                self._build_class(word[index], tier_names[index]) if 0 <= index < len(word) else EDGE
            )
        return tuple(
            part for atom in atoms for part in ((atom[:: indices.step]) if isinstance(atom, str) else (atom,))
        )

    def _build_class(self, label: str, tier_names: Sequence[str]) -> Atom:
        """Return the symbols that agree with `label` on all of `tier_names`."""
        if not (rows := [TIERS.index(name) for name in tier_names if name]):
            return ANY
        tiers, cv_tier = self._tiers[rows], self._tiers[TIERS.index("cv")]
        is_member = (tiers == tiers[:, [ord(label)]]).all(axis=0)[FIRST_SYMBOL_LABEL:]
        if "symbol" in tier_names or is_member.sum() < 2:
            return "".join(map(str, decode_pattern(label, self._alphabet, self._oov_symbols)))
        if np.array_equal(is_member, cv_tier[FIRST_SYMBOL_LABEL:] == cv_tier[ord(label)]):
            return VOWEL if label in self._alphabet.vowels else CONSONANT
        labels = map(chr, FIRST_SYMBOL_LABEL + np.flatnonzero(is_member))
        return SymbolClass("", tuple(sorted(map(self._alphabet.get_symbol, labels))))
