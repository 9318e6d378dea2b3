"""Tokenizing transcriptions: words written as space-separated segments, such as `k r ɛ n d`.

Transcriptions differ in glyphs (`ɡ`, `g`) and in segmentation (`t s`, `ts`, or no spaces), so a query is
tokenized into the segments of the training words. A training word always keeps its own segmentation.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

import regex

from morphlattice.fst.alphabet.tags import drop_invisible

WORD_BREAK = "+"

_SAMPLE_SIZE = 300
_MIN_CONTEXT_COUNT = 3
_MAX_SEGMENT_LETTERS = 3  # as in a triphthong
_LETTER = regex.compile(r"[\p{L}--\p{Lm}]", regex.V1)
_ALPHABETIC = regex.compile(r"[\p{Latin}\p{Greek}\p{Cyrillic}\p{Common}\p{Inherited}]+")
_SOUND = regex.compile(r"[ˈˌ]?.[[\p{M}\p{Lm}\p{Sk}]--[ˈˌ]]*", regex.V1 | regex.S)
_STRESS_AND_SYLLABLES = str.maketrans("", "", "ˈˌ.")
_GLYPHS = str.maketrans(
    {"ɡ": "g", ":": "ː", "ʦ": "ts", "ʣ": "dz", "ʧ": "tʃ", "ʤ": "dʒ", "ʨ": "tɕ", "ʥ": "dʑ"}
    | dict.fromkeys("\u0361\u035c\u032f", "")  # tie bars, and the mark on a diphthong's glide
)


def split_segments(word: str) -> list[str]:
    """Return the space-separated tokens of `word`, in NFC."""
    return unicodedata.normalize("NFC", drop_invisible(word)).split()


def is_segmented(pairs: Sequence[tuple[str, str]]) -> bool:
    """Return whether lemmas and forms consist of space-separated tokens, mostly of one letter."""
    words = [word for pair in pairs[:: len(pairs) // _SAMPLE_SIZE + 1] for word in pair]
    if sum(" " in word for word in words) <= 0.75 * len(words):
        return False
    tokens = [token for word in words for token in split_segments(word)]
    sizes = [len(_LETTER.findall(token)) if _ALPHABETIC.fullmatch(token) else 99 for token in tokens]
    single_count, long_count = sizes.count(1), sum(size > _MAX_SEGMENT_LETTERS for size in sizes)
    return single_count >= 0.6 * len(tokens) and long_count <= 0.01 * len(tokens)


def normalize_segment(segment: str) -> str:
    """Return `segment` in NFD, with variant glyphs unified and tie bars removed."""
    return unicodedata.normalize("NFD", segment).translate(_GLYPHS)


def find_joins(words: Iterable[Sequence[str]], counts: Counter[str]) -> dict[str, list[str]]:
    """Return the segment pairs that are mostly written as one, with the contexts where they are not."""
    normal_form_counts = {
        normalize_segment(segment): count for segment, count in reversed(counts.most_common())
    }
    common = [(segment, normalize_segment(segment)) for segment, _ in counts.most_common(500)]
    joined = {
        (a, b): normal_form_counts[x + y]
        for a, x in common
        for b, y in common
        if x and y and x + y in normal_form_counts
    }
    split_contexts: dict[tuple[str, str], list[str]] = {pair: [] for pair in joined}
    for word in words:
        for i, pair in enumerate(zip(word, word[1:])):
            if pair in split_contexts:
                split_contexts[pair].append(_format_context(word, i))
    return {
        " ".join(pair): sorted(set(contexts))
        for pair, contexts in split_contexts.items()
        if len(contexts) < joined[pair]
    }


def _format_context(word: Sequence[str], i: int) -> str:
    return " ".join([*word[max(i - 1, 0) : i], "_", *word[i + 2 : i + 3]])


def _is_split_context(context: str, contexts: frozenset[str]) -> bool:
    """Return whether training splits the pair in `context`, or often after the same segment."""
    left_context = context[: context.index("_") + 1]
    return (
        context in contexts or sum(other.startswith(left_context) for other in contexts) >= _MIN_CONTEXT_COUNT
    )


class Segmenter:
    """Tokenizes words into an inventory of `segments`, given by descending frequency."""

    def __init__(self, segments: Sequence[str], joins: dict[str, list[str]]) -> None:
        self._known = frozenset(segments)
        self._by_normal_form = {normalize_segment(segment): segment for segment in reversed(segments)}
        self._joins = {tuple(pair.split()): frozenset(contexts) for pair, contexts in joins.items()}
        self._split_token = lru_cache(maxsize=10_000)(self._split_token_uncached)

    def tokenize_word(self, word: str) -> list[str]:
        """Return the segments of `word`."""
        segments = split_segments(word)
        if not self._known.issuperset(segments):
            segments = [segment for token in segments for segment in self._split_token(token)]
        if self._joins.keys().isdisjoint(zip(segments, segments[1:])):
            return segments
        result, i = [], 0
        while i < len(segments):
            pair = tuple(segments[i : i + 2])
            should_join = pair in self._joins and not _is_split_context(
                _format_context(segments, i), self._joins[pair]
            )
            result.append(
                self._by_normal_form["".join(map(normalize_segment, pair))] if should_join else pair[0]
            )
            i += 1 + should_join
        return result

    def _split_token_uncached(self, token: str) -> list[str]:
        """Return the segments of `token` by greedy longest match. An unknown sound is its own segment."""
        sounds, segments = _SOUND.findall(token), []
        while sounds:
            prefixes = (
                (n, self._find_known_segment("".join(sounds[:n]))) for n in range(min(len(sounds), 6), 0, -1)
            )
            n, segment = next(((n, match) for n, match in prefixes if match), (1, sounds[0]))
            if segment in self._known or segment.translate(_STRESS_AND_SYLLABLES):
                segments.append(segment)
            del sounds[:n]
        return segments

    def _find_known_segment(self, text: str) -> str | None:
        if text in self._known:
            return text
        return self._by_normal_form.get(normalize_segment(text)) or self._by_normal_form.get(
            normalize_segment(text).lstrip("ˈˌ").rstrip(".")
        )
