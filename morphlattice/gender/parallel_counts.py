"""Counts of word pairs, neighbouring words and bigrams in parallel masculine and feminine sentences."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import combinations, pairwise

from rapidfuzz.distance.Indel import normalized_similarity as similarity
from scipy.optimize import linear_sum_assignment

from morphlattice.gender.markup import Span, Token, tokenize_text

SENTENCE_BOUNDARY = ""
"""The word before and after every sentence."""

_MAX_CHANGE_LENGTH = 10

Tagged = tuple[str, list[Span]]
AlignedPair = tuple[Sequence[Token], Sequence[Token]]


@dataclass
class ParallelCounts:
    """The training counts. A word is its `Token.key` and whether it is capitalised. Field names are saved."""

    pairs: Counter[tuple[str, str, bool, str]] = field(default_factory=Counter)
    """A masculine word and its feminine, equal if a span left it unchanged, with their run position."""
    neighbours: Counter[tuple[str, str, bool, bool]] = field(default_factory=Counter)
    """A word `before` a changed one, or `after one` or `after two`, and whether it changed too."""
    bigrams: Counter[tuple[str, bool, str, bool]] = field(default_factory=Counter)

    def sort_tables(self) -> None:
        """Order each table by descending count and then by key, so that the input order breaks no tie."""
        for name, table in vars(self).items():
            setattr(self, name, Counter(dict(sorted(table.items(), key=lambda item: (-item[1], item[0])))))

    def add_words(self, masculine: str, feminine: str) -> None:
        """Count a listed pair of words or phrases."""
        for left, right in _align_words(tokenize_text(masculine), tokenize_text(feminine)):
            self.pairs[_join_keys(left), _join_keys(right), left[0].capital, "listed"] += 1

    def add_sentences(self, masculine: Tagged, feminine: Tagged) -> float:
        """Count a pair of sentences, and return the fraction of tokens that they have in common."""
        sides = tokenize_text(masculine[0]), tokenize_text(feminine[0])
        # A bigram that both sentences share counts once.
        self.bigrams.update(_count_bigrams(sides[0]) | _count_bigrams(sides[1]))
        matcher = SequenceMatcher(None, [t.key for t in sides[0]], [t.key for t in sides[1]], autojunk=False)
        runs: list[list[AlignedPair]] = [[]]
        for operation, a, b, c, d in matcher.get_opcodes():
            is_equal = operation == "equal"
            blocks = sides[0][a:b], sides[1][c:d]
            for aligned_pair in [([x], [y]) for x, y in zip(*blocks)] if is_equal else _align_words(*blocks):
                tag = next(
                    (s.gender for s in masculine[1] if s.start <= aligned_pair[0][0].start < s.end), None
                )
                if (tag == "M" or not (tag or is_equal)) and aligned_pair[0][0].is_word:
                    runs[-1].append(aligned_pair)
                elif runs[-1]:
                    runs.append([])
        for run in _merge_runs(masculine[0], runs):
            for i, (left, right) in enumerate(run):
                capital = left[0].capital and left[0] != sides[0][0]
                self.pairs[_join_keys(left), _join_keys(right), capital, get_run_position(len(run), i)] += 1
        changes = [
            aligned_pair
            for run in runs
            for aligned_pair in run
            if _join_keys(aligned_pair[0]) != _join_keys(aligned_pair[1])
        ]
        for side, tokens in enumerate(sides):
            changed = {token for aligned_pair in changes for token in aligned_pair[side]}
            for first, second in pairwise(tokens):
                if first.is_word and second in changed:
                    self.neighbours["before", first.key, first.capital, first in changed] += 1
            for first, second, third in zip(tokens, tokens[1:], tokens[2:]):
                if third.is_word and second in changed:
                    relative_position = "after two" if first in changed else "after one"
                    self.neighbours[relative_position, third.key, third.capital, third in changed] += 1
        return matcher.ratio()


def is_same_run(text: str, end: int, start: int) -> bool:
    """Return whether only spaces, or one likely adjective before a noun, lie between `end` and `start`."""
    word = text[end:start].strip()
    return not word or (
        len(word) > 4 and word.isalpha() and word.islower() and text[start : start + 1].isupper()
    )


def _merge_runs(text: str, runs: list[list[AlignedPair]]) -> list[list[AlignedPair]]:
    """Return the non-empty `runs`, with adjacent ones merged."""
    merged: list[list[AlignedPair]] = []
    for run in filter(None, runs):
        if merged and is_same_run(text, end := merged[-1][-1][0][-1].end, start := run[0][0][0].start):
            merged[-1] += [*(([word], [word]) for word in tokenize_text(text, end, start)), *run]
        else:
            merged.append(list(run))
    return merged


def get_run_position(run_length: int, index: int) -> str:
    """Return the name of position `index` in a run of words that change together."""
    return (
        "alone"
        if run_length == 1
        else "first"
        if index == 0
        else "last"
        if index == run_length - 1
        else "middle"
    )


def _count_bigrams(tokens: list[Token]) -> Counter[tuple[str, bool, str, bool]]:
    words = [(SENTENCE_BOUNDARY, False), *(token[2:] for token in tokens), (SENTENCE_BOUNDARY, False)]
    return Counter((*first, *second) for first, second in pairwise(words))


def _join_keys(unit: Sequence[Token]) -> str:
    return " ".join(token.key for token in unit)


def _align_words(masculine: Sequence[Token], feminine: Sequence[Token]) -> list[AlignedPair]:
    """Return the best alignment of two differing token sequences. One word may match two: del, de la."""
    size, longer = sorted((len(masculine), len(feminine)))
    if not size or longer > min(size + 2, _MAX_CHANGE_LENGTH):
        return []
    alignments = []
    for left in _generate_groupings(masculine, size):
        for right in _generate_groupings(feminine, size):
            similarities = [
                [similarity(_join_keys(a), _join_keys(b)) + 0.2 * (i == j) for j, b in enumerate(right)]
                for i, a in enumerate(left)
            ]
            matched = list(zip(*linear_sum_assignment(similarities, maximize=True)))
            aligned_pairs: list[AlignedPair] = [(left[i], right[j]) for i, j in matched]
            if all(
                len(a) == len(b) or _is_contraction(_join_keys(a), _join_keys(b)) for a, b in aligned_pairs
            ):
                alignments.append((sum(similarities[i][j] for i, j in matched), aligned_pairs))
    best = max(alignments)[1] if alignments else []
    return [
        aligned_pair for aligned_pair in best if all(token.is_word for unit in aligned_pair for token in unit)
    ]


def _is_contraction(a: str, b: str) -> bool:
    return min(len(a), len(b)) <= 5 and similarity(a, b) > 0.35


def _generate_groupings(tokens: Sequence[Token], size: int) -> Iterator[list[Sequence[Token]]]:
    """Yield each way to split `tokens` into `size` units of one or two tokens."""
    for split_indices in combinations(range(1, len(tokens)), size - 1):
        units = [tokens[a:b] for a, b in pairwise((0, *split_indices, len(tokens)))]
        if all(len(unit) <= 2 for unit in units):
            yield units
