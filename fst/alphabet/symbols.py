"""The alphabet: encoding words as strings of FST labels, and decoding them.

A *label string* is a `str` with one character per symbol, whose code point is the symbol's FST label. No
character of the user's text is reserved, because the engine only receives encoded text.

A symbol is usually one NFC character. Hangul and Ethiopic syllables are split into their sounds, and
accents that alternate in inflection are split from their letters, so that a rule can change one part of a
letter. In a transcription (see `ipa_tokenizer`) a symbol is a segment.
"""

import re
import unicodedata
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, groupby
from typing import Any, NewType

from rapidfuzz.distance import LCSseq

from morphlattice.fst.alphabet.ipa_tokenizer import (
    WORD_BREAK,
    Segmenter,
    find_joins,
    is_segmented,
    split_segments,
)
from morphlattice.fst.alphabet.tags import drop_invisible
from morphlattice.fst.alphabet.vowels import find_vowels, is_vowel
from morphlattice.fst.errors import LimitError
from morphlattice.fst.limits import MAX_ALPHABET, MAX_UNSEEN_RUNS, MAX_WORD_LENGTH

LabelString = NewType("LabelString", str)
"""An encoded word: one character per symbol, whose code point is the FST label."""

BOUNDARY = "\x01"
# Labels 2 to 15 are placeholders for copies of the lemma (see `morphlattice.fst.induction.reduplication`).
FIRST_OOV_LABEL = 16
FIRST_SYMBOL_LABEL = FIRST_OOV_LABEL + MAX_UNSEEN_RUNS
FIRST_OOV_VOWEL_LABEL = FIRST_SYMBOL_LABEL - MAX_UNSEEN_RUNS // 3

# Ethiopic syllables come in rows of eight, one per vowel; the sixth is the bare consonant.
ETHIOPIC_VOWELS = ("‹ä›", "‹u›", "‹i›", "‹a›", "‹e›", None, "‹o›", "‹wa›")
_MIN_ALTERNATING_FRACTION = 0.04


class Alphabet:
    """The symbols by descending frequency, and the settings that restore the data's spelling.

    Out-of-vocabulary (OOV) symbols get temporary labels for one query: `encode_word` records them in the
    caller's `oov_symbols` list, from which `decode_word` reads them.
    """

    def __init__(
        self,
        symbols: Sequence[str],
        vowels: Iterable[str] = (),
        split_marks: Iterable[str] = (),
        spellings: dict[str, str] | None = None,
        decomposed: bool = False,
        common: int = 0,
        joins: dict[str, list[str]] | None = None,
    ) -> None:
        self.joins = joins  # None for orthographic text
        self.segmenter = None if joins is None else Segmenter(symbols, joins)
        self.common = common  # the number of symbols that cover 99.8% of the text
        self.symbols = tuple(symbols)
        self.split_marks = frozenset(split_marks)
        self.spellings = spellings or {}
        self.decomposed = decomposed
        self._labels = {symbol: chr(FIRST_SYMBOL_LABEL + i) for i, symbol in enumerate(symbols)}
        self._symbols_by_label = {ord(label): symbol for symbol, label in self._labels.items()}
        self._labels_by_letter: dict[int, str] = {}  # a cache, of letters with no OOV symbol
        self._known_letters: frozenset[str] = frozenset()
        self._has_ethiopic = any(symbol in ETHIOPIC_VOWELS for symbol in symbols)
        longest_first = sorted(self.spellings, key=len, reverse=True)
        self._spelling_pattern = (
            re.compile("|".join(map(re.escape, longest_first))) if longest_first else None
        )
        self.vowels = frozenset(self._labels[vowel] for vowel in vowels)
        self.space = self._labels.get(WORD_BREAK if self.segmenter else " ")
        self.label_count = FIRST_SYMBOL_LABEL + len(symbols)

    @classmethod
    def from_pairs(cls, pairs: Sequence[tuple[str, str]]) -> Alphabet:
        """Return the alphabet of (lemma, form) `pairs`. Their order and duplicates have no effect."""
        pairs = sorted(dict.fromkeys(pairs))
        forms = list(dict.fromkeys(form for _, form in pairs))
        words = list(dict.fromkeys([*(lemma for lemma, _ in pairs), *forms]))
        if is_segmented(pairs):
            segmented_words = [split_segments(word) for word in words]
            counts = Counter(chain.from_iterable(segmented_words))
            symbols, vowels, common = _build_inventory(
                counts, segmented_words[:: len(segmented_words) // 2000 + 1]
            )
            return cls(
                symbols, vowels, (), *_learn_spellings(forms), common, find_joins(segmented_words, counts)
            )
        marks = _find_alternating_marks(pairs[:: len(pairs) // 3000 + 1])
        counts = Counter()
        for letter, count in Counter(normalize_text("".join(words))).items():
            for symbol in split_letter(letter, marks):
                counts[symbol] += count
        sample = [
            [symbol for letter in normalize_text(word) for symbol in split_letter(letter, marks)]
            for word in words[:: len(words) // 2000 + 1]
        ]
        symbols, vowels, common = _build_inventory(counts, sample)
        return cls(symbols, vowels, marks, *_learn_spellings(forms), common)

    def get_settings(self) -> dict[str, Any]:
        """Return the constructor's arguments as JSON-serializable values."""
        return {
            "symbols": self.symbols,
            "vowels": sorted(self._symbols_by_label[ord(label)] for label in self.vowels),
            "split_marks": sorted(self.split_marks),
            "spellings": self.spellings,
            "decomposed": self.decomposed,
            "common": self.common,
            **({"joins": self.joins} if self.segmenter else {}),
        }

    def get_symbol(self, label: str) -> str:
        """Return the symbol of one label, which must not be an OOV label."""
        return self._symbols_by_label[ord(label)]

    def get_frequency_rank(self, symbol: str) -> int:
        """Return the frequency rank of `symbol`, from 0. OOV symbols rank last."""
        return ord(self._labels.get(symbol, chr(self.label_count))) - FIRST_SYMBOL_LABEL

    def encode_word(self, word: str, oov_symbols: list[str] | None = None) -> str:
        """Return the label string of `word`, and record its new OOV symbols in `oov_symbols`.

        That list has an item for each OOV label, which is "" while the label is free. Vowels take the last.
        """
        if len(word) > MAX_WORD_LENGTH:
            raise LimitError(f"a word of {len(word)} characters is past the limit of {MAX_WORD_LENGTH}")
        text = unicodedata.normalize("NFC", word)
        if self._known_letters.issuperset(text):
            return text.translate(self._labels_by_letter)
        symbols = self.segmenter.tokenize_word(word) if self.segmenter else self._split_symbols(word)
        oov_symbols = [] if oov_symbols is None else oov_symbols
        if len({*oov_symbols, *symbols} - self._labels.keys()) > MAX_UNSEEN_RUNS:
            runs = groupby(symbols, self._labels.__contains__)
            separator = " " if self.segmenter else ""
            symbols = [part for known, run in runs for part in (run if known else [separator.join(run)])]
        for symbol in dict.fromkeys(symbols):
            if symbol not in self._labels and symbol not in oov_symbols:
                oov_symbols += [""] * (MAX_UNSEEN_RUNS - len(oov_symbols))
                if not (free_indices := [i for i, taken in enumerate(oov_symbols) if not taken]):
                    limit = f"the limit of {MAX_UNSEEN_RUNS} stretches of unseen symbols"
                    raise LimitError(f"{word!r} is past {limit}")
                oov_symbols[free_indices[-is_vowel(symbol)]] = symbol
        return "".join(self._labels.get(s) or chr(FIRST_OOV_LABEL + oov_symbols.index(s)) for s in symbols)

    def _split_symbols(self, word: str) -> list[str]:
        """Return the symbols of orthographic `word`, and cache the labels of its known letters."""
        symbols = []
        for letter in normalize_text(word):
            parts = split_letter(letter, self.split_marks)
            if all(part in self._labels for part in parts):
                self._labels_by_letter[ord(letter)] = "".join(self._labels[part] for part in parts)
                self._known_letters |= {letter}
            elif parts[0] not in self._labels and parts[-1] not in self._labels:
                parts = [letter]
            symbols += parts
        return symbols

    def normalize_segmentation(self, word: str) -> str:
        """Return a transcription in the training data's segments. Orthographic text is unchanged."""
        return " ".join(self.segmenter.tokenize_word(word)) if self.segmenter else word

    def encode_words(self, words: Sequence[str]) -> list[LabelString]:
        """Return the label strings of `words`, which must have no OOV symbol. Faster than one by one."""
        if self.segmenter:
            return [
                LabelString("".join(map(self._labels.__getitem__, split_segments(word)))) for word in words
            ]
        text = unicodedata.normalize("NFC", "\0".join(words))
        for letter in set(text) - {"\0"}:
            self.encode_word(letter)
        encoded_words = text.translate(self._labels_by_letter).split("\0")
        if (
            len(encoded_words) == len(words)
            and self._known_letters.issuperset(set(text) - {"\0"})
            and 0 not in self._labels_by_letter
        ):
            return list(map(LabelString, encoded_words))
        return [LabelString(self.encode_word(word)) for word in words]

    def decode_word(self, labels: str, oov_symbols: Sequence[str] = ()) -> str:
        """Return the text of `labels`, in the training data's normal form and spelling."""
        symbols_by_label = (
            self._symbols_by_label | dict(enumerate(oov_symbols, FIRST_OOV_LABEL))
            if oov_symbols
            else self._symbols_by_label
        )
        if self.segmenter:
            text = " ".join([symbols_by_label[ord(c)] for c in labels])
        else:
            text = (
                join_ethiopic([symbols_by_label[ord(c)] for c in labels])
                if self._has_ethiopic
                else labels.translate(symbols_by_label)
            )
        text = unicodedata.normalize("NFD" if self.decomposed else "NFC", text)
        return (
            self._spelling_pattern.sub(lambda match: self.spellings[match[0]], text)
            if self._spelling_pattern
            else text
        )


def _build_inventory(counts: Counter[str], sample: list[list[str]]) -> tuple[list[str], list[str], int]:
    """Return the symbols by descending frequency, the vowels, and how many symbols cover 99.8% of text."""
    if len(counts) > MAX_ALPHABET:
        raise LimitError(f"{len(counts)} different symbols are past the limit of {MAX_ALPHABET}")
    symbols = sorted(counts, key=lambda symbol: (-counts[symbol], symbol))
    vowels = [vowel for vowel in find_vowels(sample) if vowel in counts]
    cumulative_counts = list(accumulate(counts[symbol] for symbol in symbols))
    return symbols, vowels, bisect(cumulative_counts, 0.998 * counts.total()) + 1


def normalize_text(word: str) -> str:
    """Return `word` in NFC, without invisible marks."""
    return unicodedata.normalize("NFC", drop_invisible(word))


def split_letter(letter: str, marks: frozenset[str]) -> list[str]:
    """Return the symbols of `letter`: a syllable's sounds, or its base and accents if one is in `marks`."""
    if "\u1200" <= letter <= "\u1357":
        order = ord(letter) % 8
        consonant, vowel = chr(ord(letter) - order + 5), ETHIOPIC_VOWELS[order]
        return [consonant, vowel] if vowel else [consonant]
    parts = unicodedata.normalize("NFD", letter)
    return list(parts) if "\uac00" <= letter <= "\ud7a3" or not marks.isdisjoint(parts) else [letter]


def join_ethiopic(symbols: list[str]) -> str:
    """Return the text with each vowel merged into the preceding consonant, or dropped if it cannot be."""
    letters: list[str] = []
    for previous, symbol in zip(["", *symbols], symbols):
        if symbol not in ETHIOPIC_VOWELS:
            letters.append(symbol)
        elif len(previous) == 1 and "\u1200" <= previous <= "\u1357":
            syllable = chr(ord(previous) - 5 + ETHIOPIC_VOWELS.index(symbol))
            letters[-1] = syllable if syllable.isalpha() else previous
    return "".join(letters)


def _find_alternating_marks(pairs: Sequence[tuple[str, str]]) -> frozenset[str]:
    """Return the accents whose removal from vowels often lets more of a lemma match its form."""
    pair_counts: Counter[str] = Counter()
    improved_counts: Counter[str] = Counter()
    for lemma, form in pairs:
        lemma, form = normalize_text(lemma), normalize_text(form)
        parts = {letter: unicodedata.normalize("NFD", letter) for letter in {*lemma, *form}}
        for mark in {c for letter in parts.values() for c in letter[1:] if unicodedata.combining(c)}:
            unaccented = {
                ord(letter): split[0]
                for letter, split in parts.items()
                if mark in split[1:] and is_vowel(split[0])
            }
            pair_counts[mark] += 1
            matched = LCSseq.similarity(lemma.translate(unaccented), form.translate(unaccented))
            improved_counts[mark] += matched > LCSseq.similarity(lemma, form)
    return frozenset(
        mark for mark in pair_counts if improved_counts[mark] > _MIN_ALTERNATING_FRACTION * pair_counts[mark]
    )


def _split_clusters(text: str) -> list[str]:
    """Return the letters of `text`, each with its combining marks."""
    clusters: list[str] = []
    for character in text:
        if clusters and unicodedata.category(character)[0] == "M":
            clusters[-1] += character
        else:
            clusters.append(character)
    return clusters


def _learn_spellings(forms: list[str]) -> tuple[dict[str, str], bool]:
    """Return the usual non-normalized spellings by normal form, and whether `forms` are mostly NFD."""
    text = "\n".join(forms[:: len(forms) // 20_000 + 1])
    nfc, nfd = (unicodedata.normalize(name, text) for name in ("NFC", "NFD"))
    decomposed = len(nfd) - len(text) < len(text) - len(nfc)
    if text == (nfd if decomposed else nfc) and "\xa0" not in text:
        return {}, decomposed
    spelling_counts: Counter[tuple[str, str]] = Counter()
    for cluster, count in Counter(_split_clusters(text)).items():
        normal = unicodedata.normalize("NFD" if decomposed else "NFC", drop_invisible(cluster))
        # A non-canonical order of marks is recorded without its base letter, to apply to any letter.
        start = int(normal[:1] == cluster[0])
        if normal and normal != cluster:
            spelling_counts[normal[start:], cluster[start:]] += count
    spellings = {
        normal: spelling for (normal, spelling), count in reversed(spelling_counts.most_common()) if normal
    }
    return {
        n: spelling for n, spelling in spellings.items() if spelling_counts[n, spelling] > text.count(n)
    }, decomposed
