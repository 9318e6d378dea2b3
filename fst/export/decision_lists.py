"""Distillation: fitting a list of edits in regular contexts to the grammar's decisions for one tag.

Each step appends the decision that corrects the most words less those that it spoils, and a later decision
overrides an earlier one. Sets of words are bit masks.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from morphlattice.fst.export.edits import Edit, EditedWord
from morphlattice.fst.export.symbols import CONSONANT, VOWEL

_MAX_CONTEXT_LENGTH, _MAX_OPPOSITE_LENGTH = 7, 4
# Each head decision multiplies the tail's states, so it must correct more words, unless it moves a particle.
_WORDS_PER_HEAD_COUNT = 150
_MAX_UNSORTED_SCOPE = 8  # After a wider decision with exceptions, all gains are computed again.
# These break ties between gains: the longest context wins, and a tier must correct more words.
_SYMBOL_BONUS, _WILDCARD_BONUS, _TIER_PENALTY = 0.02, 0.01, 0.6


class Context(NamedTuple):
    """The words that begin with the tokens `start` and end with the tokens `end`, which do not overlap."""

    start: str = ""
    end: str = ""
    tier: frozenset[str] = frozenset()
    vowel: str = ""
    """The last symbol of `tier` before `end`, or "" if there is none."""


class Decision(NamedTuple):
    context: Context
    edit: Edit


class WordIndex:
    """The masks of the `words` that have each token at each distance from an edge."""

    def __init__(self, words: Sequence[str], vowels: frozenset[str], tiers: Sequence[frozenset[str]]) -> None:
        self.words, self.tiers, self._vowels = words, tiers, vowels
        self.full_mask = (1 << len(words)) - 1
        self._token_masks: dict[int, dict[str, int]] = {}
        self._tier_masks: dict[tuple[frozenset[str], int], dict[str, int]] = {}

    def get_token_masks(self, index: int) -> dict[str, int]:
        """Return the mask of each symbol and wildcard at `index`, which is negative from the end."""
        if index not in self._token_masks:
            masks = self._token_masks[index] = defaultdict(int)
            for bit, word in enumerate(self.words):
                if -len(word) <= index < len(word):
                    masks[word[index]] |= 1 << bit
                    masks[VOWEL if word[index] in self._vowels else CONSONANT] |= 1 << bit
        return self._token_masks[index]

    def get_tier_masks(self, tier: frozenset[str], offset: int) -> dict[str, int]:
        """Return the mask of each last symbol of `tier` before the final `offset` symbols."""
        if (tier, offset) not in self._tier_masks:
            masks = self._tier_masks[tier, offset] = defaultdict(int)
            for bit, word in enumerate(self.words):
                masks[_find_last_symbol(word[: len(word) - offset], tier)] |= 1 << bit
        return self._tier_masks[tier, offset]

    def get_length_mask(self, length: int) -> int:
        """Return the mask of the words of at least `length` symbols."""
        masks = self.get_token_masks(length - 1)
        return masks.get(VOWEL, 0) | masks.get(CONSONANT, 0) if length else self.full_mask


def _find_last_symbol(text: str, tier: frozenset[str]) -> str:
    return next((symbol for symbol in reversed(text) if symbol in tier), "")


def find_tiers(columns: Sequence[Sequence[EditedWord]], vowels: frozenset[str]) -> list[frozenset[str]]:
    """Return the vowels, and the vowels less those that are transparent to harmony, if there are any.

    A vowel is transparent if the last vowel of a stem predicts that of its suffix better without it.
    """
    samples = [
        (index, word.stem, vowel)
        for index, column in list(enumerate(columns))[:: len(columns) // 30 + 1]
        for word in column[:200]
        if (vowel := _find_last_symbol(word.tail.suffix, vowels))
    ]

    def count_predicted(tier: frozenset[str]) -> int:
        counts = Counter((index, _find_last_symbol(stem, tier), vowel) for index, stem, vowel in samples)
        return sum({key[:2]: count for key, count in reversed(counts.most_common())}.values())

    tier, used_vowels = vowels, vowels & {symbol for _, stem, _ in samples for symbol in stem}
    while tier & used_vowels:
        smaller = max((tier - {vowel} for vowel in sorted(tier & used_vowels)), key=count_predicted)
        if count_predicted(smaller) <= 1.005 * count_predicted(tier):
            break
        tier = smaller
    return list(dict.fromkeys([tier, vowels]))


def fit_decisions(index: WordIndex, edits: Sequence[Edit], *, is_head: bool) -> list[Decision]:
    """Return the decisions that give each word of `index` its edit in `edits`, the most general first."""
    positives: dict[Edit, int] = defaultdict(int)
    for bit, edit in enumerate(edits):
        positives[edit] |= 1 << bit
    candidates = [
        (Decision(context, edit), mask & positive, mask & ~positive, bonus)
        for edit, positive in positives.items()
        for context, mask, bonus in _generate_contexts(index, edit.pattern, positive, is_head)
    ]
    decisions: list[Decision] = []
    correct = 0
    min_count = 1 + len(edits) // _WORDS_PER_HEAD_COUNT if is_head else 1

    def compute_gain(candidate_index: int) -> float:
        decision, positive, negative, bonus = candidates[candidate_index]
        net_count = (positive & ~correct).bit_count() - (negative & correct).bit_count()
        return net_count + bonus if net_count >= (1 if decision.edit.suffix else min_count) else 0

    # A gain rises only when a later decision spoils words, so the lazy queue is rebuilt until none is left.
    while queue := [(-gain, i) for i in range(len(candidates)) if (gain := compute_gain(i)) > 0]:
        heapq.heapify(queue)
        while queue:
            _, best = heapq.heappop(queue)
            if (gain := compute_gain(best)) <= 0:
                continue
            if queue and gain < -queue[0][0]:
                heapq.heappush(queue, (-gain, best))
                continue
            decision, positive, negative, _ = candidates[best]
            decisions.append(decision)
            correct = (correct | positive) & ~negative
            if negative and positive.bit_count() > _MAX_UNSORTED_SCOPE:
                break
    return decisions


def _generate_contexts(
    index: WordIndex, pattern: str, positive: int, is_head: bool
) -> Iterator[tuple[Context, int, float]]:
    """Yield the contexts of an edit that match some of `positive`, each with its mask and its bonus."""
    for tokens, mask, bonus in _extend_pattern(index, pattern, positive, is_head, _MAX_CONTEXT_LENGTH):
        yield Context(tokens) if is_head else Context("", tokens), mask, bonus
        if not mask & ~positive:
            continue
        if is_head:
            for end, other, end_bonus in _extend_pattern(
                index, "", mask & positive, False, _MAX_OPPOSITE_LENGTH
            ):
                if end:
                    fitting = index.get_length_mask(len(tokens) + len(end))
                    yield Context(tokens, end), mask & other & fitting, bonus + end_bonus
        else:
            for tier in index.tiers:
                for vowel, other in index.get_tier_masks(tier, len(tokens)).items():
                    if mask & other & positive:
                        yield Context("", tokens, tier, vowel), mask & other, bonus - _TIER_PENALTY


def _extend_pattern(
    index: WordIndex, pattern: str, positive: int, is_head: bool, max_length: int
) -> Iterator[tuple[str, int, float]]:
    """Yield `pattern` with ever more symbols from the edge spelled out, and at most one further wildcard."""
    inward = pattern if is_head else pattern[::-1]
    mask = index.full_mask
    for distance, token in enumerate(inward):
        mask &= index.get_token_masks(distance if is_head else ~distance).get(token, 0)
    pending = [("", mask, 0.0)]
    for tokens, mask, bonus in pending:
        distance = len(tokens)
        is_fixed = distance < len(inward) and inward[distance] not in (CONSONANT, VOWEL)
        if is_fixed:
            pending.append((tokens + inward[distance], mask, bonus))
            continue
        extended = tokens + inward[distance:]
        yield extended if is_head else extended[::-1], mask, bonus
        if (
            mask & ~positive
            and distance < max(max_length, len(inward))
            and tokens[-1:] not in (CONSONANT, VOWEL)
        ):
            for token, other in index.get_token_masks(distance if is_head else ~distance).items():
                is_wildcard = token in (CONSONANT, VOWEL)
                if mask & other & positive and not (is_wildcard and distance < len(inward)):
                    pending.append(
                        (
                            tokens + token,
                            mask & other,
                            bonus + (_WILDCARD_BONUS if is_wildcard else _SYMBOL_BONUS),
                        )
                    )
