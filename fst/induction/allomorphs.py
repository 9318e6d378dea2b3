"""Sounds that alternate inside affixes (*-ler*, *-lar*; *-de*, *-te*), counted over all tags.

Analysis uses them to recognize an allomorph that a tag with few examples has not shown, and to restore
*-mak* where the rules of that tag delete *-mek*.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import permutations
from math import log
from typing import NamedTuple

from morphlattice.fst.alphabet.symbols import FIRST_SYMBOL_LABEL
from morphlattice.fst.induction.rules import Change, Example

Variants = dict[int, list[tuple[int, float]]]
"""For a label, the labels that may replace it, each with a cost."""

MIN_COMPLETE_TAG_SIZE = 60
"""A tag with fewer examples may not have shown every shape of its affixes."""

_MIN_FRACTION = 0.04


class Alternations(NamedTuple):
    read: Variants
    """In what rules delete."""
    written: Variants


def find_alternations(tags: Iterable[Sequence[Example]], vowels: frozenset[str]) -> Alternations:
    """Return the alternations between the most frequent affixes of each tag."""
    groups: list[list[Change]] = []
    for examples in tags:
        for changes in ([e.rule.prefix for e in examples], [e.rule.suffix for e in examples]):
            if len(counts := Counter(changes)) > 1:
                groups.append([change for change, _ in counts.most_common(8)])
    return Alternations(
        *(_find_variants([[c[side] for c in group] for group in groups], vowels) for side in (0, 1))
    )


def _find_variants(groups: list[list[str]], vowels: frozenset[str]) -> Variants:
    """Return the substitutions between affixes of a group that differ in vowels and one consonant at most."""
    symbol_counts: Counter[str] = Counter()
    substitution_counts: Counter[tuple[str, str]] = Counter()
    for group in groups:
        affixes = list(dict.fromkeys(group))
        symbol_counts.update("".join(affixes))
        substitutions = set()
        for one, other in permutations(affixes, 2):
            if len(one) == len(other):
                differences = [(index, a, b) for index, (a, b) in enumerate(zip(one, other)) if a != b]
                has_same_shape = all((a in vowels) == (b in vowels) for _, a, b in differences)
                consonants = sum(a not in vowels for _, a, _ in differences)
                if has_same_shape and consonants <= 1 and (len(differences) < len(one) or not consonants):
                    substitutions |= {(one, *difference) for difference in differences}
        substitution_counts.update((a, b) for _, _, a, b in substitutions)
    variants: Variants = defaultdict(list)
    for (a, b), n in sorted(substitution_counts.items()):
        if n > 1 and n > _MIN_FRACTION * symbol_counts[a] and min(ord(a), ord(b)) >= FIRST_SYMBOL_LABEL:
            variants[ord(a)].append((ord(b), 1 - log((n - 0.5) / (symbol_counts[a] + 2))))
    return dict(variants)
