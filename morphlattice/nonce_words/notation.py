"""The changes of a derivation with their contexts, as a phonologist writes them: `ɪ → ʌ / {l r} _ ŋ #`."""

from collections.abc import Sequence

import numpy as np

from morphlattice.fst.alphabet.sound_classes import TIERS, VOWEL_CLASS
from morphlattice.fst.alphabet.symbols import BOUNDARY, FIRST_OOV_LABEL, FIRST_SYMBOL_LABEL
from morphlattice.fst.generation.plausibility import Island
from morphlattice.fst.generation.rule_sets import RuleSets
from morphlattice.fst.induction.contexts import TEMPLATES, Observable
from morphlattice.fst.induction.observations import FIRST_WORD, GEMINATE, Kind
from morphlattice.fst.induction.reduplication import COPIES

_KIND_ORDER = (Kind.FRAME, Kind.PREFIX, Kind.STEM, Kind.SUFFIX)


class RuleFormatter:
    """Formats the islands of one query, whose out-of-vocabulary symbols are `oov_symbols`."""

    def __init__(self, rule_sets: RuleSets, oov_symbols: Sequence[str]) -> None:
        self._alphabet, self._tiers, self._oov_symbols = rule_sets.alphabet, rule_sets.tiers, oov_symbols

    def format_islands(self, islands: Sequence[Island]) -> str:
        """Return the changes in word order, with semicolons between them."""
        ordered = sorted(islands, key=lambda island: (_KIND_ORDER.index(island.group.kind), island.start))
        return "; ".join(map(self._format_island, ordered))

    def _format_island(self, island: Island) -> str:
        kind, (_, template, step) = island.group.kind, island.group.contexts[island.context_index]
        word, (old, new) = island.word, island.choice
        if kind == Kind.FRAME:
            return (
                "the first word inflects"
                if island.choice == FIRST_WORD
                else f"{self._format_symbols(old)} moves to the end"
            )
        # Each anchor's symbols, outward from it.
        left, right = word[: island.start][::-1], word[island.end :]
        texts = {"left": left, "right": right, "start": word, "end": word[::-1]}
        for side in "left", "right":
            texts[f"{side} vowel"] = "".join(filter(self._alphabet.vowels.__contains__, texts[side]))
        observables = TEMPLATES[template][: step + 1] if template else []
        patterns = {
            anchor: self._list_classes(text, [item for item in observables if item.anchor == anchor])
            for anchor, text in texts.items()
        }
        before = ["#"] if kind == Kind.PREFIX else patterns.pop("left")[::-1]
        after = ["#"] if kind == Kind.SUFFIX else patterns.pop("right")
        conditions = [
            f"{anchor}: {' '.join(classes[:: -1 if anchor in ('end', 'left vowel') else 1])}"
            for anchor, classes in patterns.items()
            if classes
        ]
        conditions += [f"same {item.anchor}" for item in observables if not item.tier]
        text = (
            f"{self._format_symbols(old)} → {self._format_symbols(new)} / {' '.join([*before, '_', *after])}"
        )
        return f"{text} ({', '.join(conditions)})" if conditions else text

    def _list_classes(self, text: str, observables: Sequence[Observable]) -> list[str]:
        """Return the class that `observables` give each symbol of `text`, up to the last one observed."""
        offset_count = max((item.offset + 1 for item in observables), default=0)
        return [
            self._format_class(label, [item.tier for item in observables if item.offset == offset])
            for offset, label in enumerate((text + BOUNDARY)[:offset_count])
        ]

    def _format_class(self, label: str, tier_names: Sequence[str]) -> str:
        """Return the symbols that agree with `label` on all of `tier_names`."""
        if label == BOUNDARY or not tier_names:
            return "#" if label == BOUNDARY else "X"
        tiers, shapes = self._tiers[[*map(TIERS.index, tier_names)]], self._tiers[TIERS.index("cv")]
        is_member = (tiers == tiers[:, [ord(label)]]).all(axis=0)[FIRST_SYMBOL_LABEL:]
        members = [
            self._format_symbols(chr(FIRST_SYMBOL_LABEL + index)) for index in np.flatnonzero(is_member)
        ]
        if len(members) < 2:
            return self._format_symbols(label)
        if np.array_equal(is_member, shapes[FIRST_SYMBOL_LABEL:] == shapes[ord(label)]):
            return "V" if shapes[ord(label)] == VOWEL_CLASS else "C"
        return f"{{{' '.join(sorted(members))}}}"

    def _format_symbols(self, labels: str) -> str:
        names = [
            "‹copy›"
            if label in COPIES or label == GEMINATE
            else self._oov_symbols[ord(label) - FIRST_OOV_LABEL]
            if ord(label) < FIRST_SYMBOL_LABEL
            else self._alphabet.get_symbol(label)
            for label in labels
        ]
        return (" " if self._alphabet.segmenter else "").join(name.replace(" ", "␣") for name in names) or "∅"
