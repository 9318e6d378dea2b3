"""Finding the words that agree with a tagged noun, from which words changed together in training."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from morphlattice.gender.backoff_models import LabelModel
from morphlattice.gender.markup import Span, Token, tokenize_text
from morphlattice.gender.parallel_counts import ParallelCounts
from morphlattice.gender.word_candidates import GenderedWords

_MAX_DISTANCE = 3


class PhraseFinder:
    def __init__(self, parallel_counts: ParallelCounts, words: GenderedWords) -> None:
        self._words = words
        self._agreement_models = {
            side: LabelModel(
                (True, False),
                [
                    ((key, capital), changed, n)
                    for (s, key, capital, changed), n in parallel_counts.neighbours.items()
                    if s == side
                ],
            )
            for side in ("before", "after two")
        }
        self._position_counts: dict[str, Counter[str]] = defaultdict(Counter)
        for (masculine, feminine, _, run_position), count in parallel_counts.pairs.items():
            for key in (masculine, feminine) if masculine != feminine else ():
                self._position_counts[key][run_position] += count

    def _is_article(self, key: str) -> bool:
        """Return whether `key` is short and often starts a run of changed words, as an article does."""
        position_counts = self._position_counts.get(key)
        return (
            position_counts is not None
            and len(key.split()[-1]) < 7
            and not self._is_pronoun(key)
            and position_counts["first"] > max(0.4 * position_counts.total(), 2 * position_counts["last"])
        )

    def _is_pronoun(self, key: str) -> bool:
        """Return whether `key` often changes alone. Such a word (German sein) may refer to another person."""
        position_counts = self._position_counts.get(key, Counter())
        return position_counts["alone"] > max(4, position_counts.total() / 2)

    def expand_spans(self, text: str, spans: Sequence[Span]) -> list[Span]:
        """Return `spans` with each tagged noun extended over its article and adjectives, without overlap."""
        expanded: list[Span] = []
        for span, following in zip(spans, [*spans[1:], None]):
            if span.after:
                before = tokenize_text(text, expanded[-1].end if expanded else 0, span.end)
                after = tokenize_text(text, span.start, following.start if following else None)
                left, right = _take_adjacent_words(text, before[::-1]), _take_adjacent_words(text, after)
                span = span._replace(
                    start=left[self._count_words_before(left)].start,
                    end=right[self._count_words_after(right)].end,
                )
            expanded.append(span)
        return expanded

    def _count_words_before(self, words: list[Token]) -> int:
        """Return how many words before the noun `words[0]` agree with it. An article ends the search."""
        word_count = 0
        for i, word in enumerate(words[1 : _MAX_DISTANCE + 1], 1):
            if words[i + 1 :] and self._words.is_gendered(f"{words[i + 1].key} {word.key}"):
                return i + 1
            if self._is_article(word.key):
                return i
            if i > word_count + 1 or self._is_pronoun(word.key):
                break
            if self._agreement_models["before"].estimate_probabilities(word[2:])[True] > 0.5:
                word_count = i
            elif self._is_function_word(word.key) or self._words.is_gendered(word.key):
                break
        return word_count

    def _count_words_after(self, words: list[Token]) -> int:
        """Return how many words after the noun `words[0]` agree with it."""
        for i, word in enumerate(words[1 : _MAX_DISTANCE + 1]):
            if (
                any(later.capital for later in words[i + 1 : i + 3])  # Another noun, or a word of one.
                or self._is_article(word.key)
                or self._is_function_word(word.key)
                or self._agreement_models["after two"].estimate_probabilities(word[2:])[True] < 0.5
            ):
                return i
        return min(len(words) - 1, _MAX_DISTANCE)

    def _is_function_word(self, key: str) -> bool:
        return len(key) < 4 or key in self._words.bigrams.frequent_words

    def find_noun_end(self, text: str) -> int:
        """Return the end offset of the most probable noun in `text`, or 0 if it has no word."""

        def score_noun(word: Token) -> tuple[bool, bool, bool]:
            position_counts = self._position_counts.get(word.key, Counter())
            is_modifier = (
                position_counts["first"] + position_counts["middle"]
                > 3 * (position_counts["last"] + position_counts["alone"]) + 2
            )
            return (
                not self._is_article(word.key) and len(word.key) > 2,
                word.capital and word.start > 0,
                not is_modifier,
            )

        words = [token for token in tokenize_text(text) if token.is_word]
        end = max(words, key=score_noun).end if words else 0
        return end + len(marked[0]) if (marked := re.match(r"<W_END>\w*", text[end:])) else end


def _take_adjacent_words(text: str, tokens: list[Token]) -> list[Token]:
    """Return the leading `tokens` that are words separated only by spaces. A tab starts another column."""
    words = tokens[:1]
    for token in tokens[1 : _MAX_DISTANCE + 2]:
        a, b = sorted((words[-1], token))
        if not token.is_word or text[a.end : b.start].strip(" \u00a0"):
            break
        words.append(token)
    return words
