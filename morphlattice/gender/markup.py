"""Words and gender tags in a sentence: `<F>el pintor</F>`, or after the noun, `el pintor <F>`."""

from typing import NamedTuple
from unicodedata import is_normalized, normalize

import regex

from morphlattice.formats.triples import normalize_word
from morphlattice.fst.errors import DataError, LimitError
from morphlattice.fst.limits import MAX_SENTENCE_LENGTH

_TAG = regex.compile(r"<(/?)([MFN])>")
_TOKEN = regex.compile(r"<(?:DEF|PRP|W_END)>|\w+(?:[-\u00ad]\w+)*|[^\s\ufeff]")


class Token(NamedTuple):
    start: int
    end: int
    key: str
    """In lower case and one encoding, for matching."""
    capital: bool

    @property
    def is_word(self) -> bool:
        return self.key[:1].isalnum()


class Span(NamedTuple):
    """A range of the text without its tags. If `after`, it is the noun that a tag follows."""

    start: int
    end: int
    gender: str
    after: bool = False


def tokenize_text(text: str, start: int = 0, end: int | None = None) -> list[Token]:
    """Return the tokens of `text[start:end]`, with offsets into `text`."""
    matches = _TOKEN.finditer(text, start, end)
    return [Token(m.start(), m.end(), normalize_word(m[0]).lower(), m[0][0].isupper()) for m in matches]


def tokenize_edges(text: str) -> list[Token]:
    """Return the tokens of the first and the last whitespace-separated chunk of `text`."""
    chunks = text.split()
    return tokenize_text(" ".join(chunks[:1] + chunks[1:][-1:]))


def parse_tags(sentence: str) -> tuple[str, list[Span]]:
    """Return the text without tags, and its spans. The spaces before a tag after a noun are removed too."""
    if not isinstance(sentence, str):
        raise DataError(f"expected a sentence as text, not {sentence!r:.80}")
    if len(sentence) > MAX_SENTENCE_LENGTH:
        raise LimitError(f"past the limit of {MAX_SENTENCE_LENGTH} characters; give one sentence a line")
    tags, text, offset = list(_TAG.finditer(sentence)), "", 0
    spans: list[Span] = []
    for tag, following in zip(tags, [*tags[1:], None]):
        if tag.start() < offset:
            continue
        if tag[1]:
            raise DataError(f"{tag[0]} closes no <{tag[2]}>; spans cannot overlap or cross lines")
        between = sentence[offset : tag.start()]
        if following and following[0] == f"</{tag[2]}>":
            start = len(text) + len(between)
            text += between + sentence[tag.end() : following.start()]
            spans.append(Span(start, len(text), tag[2]))
            offset = following.end()
            continue
        start, text, offset = len(text), text + between.rstrip(" \u00a0"), tag.end()
        words = tokenize_text(text, start)
        if (
            not words
            or not words[-1].is_word
            or words[-1].end < len(text)
            or sentence[offset : offset + 1].isalnum()
        ):
            raise DataError(f"{tag[0]} has no </{tag[2]}>, and does not stand just after a noun")
        spans.append(Span(words[-1].start, words[-1].end, tag[2], after=True))
    return text + sentence[offset:], spans


def restore_case(key: str, original: str) -> str:
    """Return `key` with the capitalisation and Unicode form of `original`."""
    key = key if is_normalized("NFC", original) else normalize("NFD", key)
    if original.isupper() and len(original) > 1:
        return key.upper()
    parts, original_parts = key.split("-"), original.split("-")
    for i, (part, original_part) in enumerate(zip(parts, original_parts)):
        if part.startswith(original_part.lower()):
            parts[i] = original_part + part[len(original_part.lower()) :]
        elif original_part[:1].isupper():
            parts[i] = part[:1].upper() + part[1:]
    return "-".join(parts)
