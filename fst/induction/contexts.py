"""Contexts: what a rule may observe around the site of its change.

A *template* is a chain of ever more specific contexts, such as "a consonant", "a sibilant", "a voiceless
sibilant". Each step adds one `Observable`. A context is the 64-bit hash of the values observed so far, so the
contexts of many sites are computed together as arrays.
"""

import hashlib
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from morphlattice.fst.alphabet.sound_classes import TIERS, VOWEL_CLASS
from morphlattice.fst.alphabet.symbols import BOUNDARY

# Each anchor with the direction in which its offsets count.
_ANCHORS = {"left": -1, "right": 1, "end": -1, "start": 1, "left vowel": -1, "right vowel": 1}
_MEASURES = (
    *("left symbols", "right symbols", "left syllables", "right syllables", "length", "head"),
    *("word cv", "word skeleton", "word", "head word"),
)
_PADDING, _MAX_SYLLABLES = 7, 4


class Observable(NamedTuple):
    """The class on `tier` of the symbol `offset` steps from an anchor or, without a tier, a measure."""

    anchor: str
    offset: int = 0
    tier: str = ""


def _build_templates() -> dict[str, list[Observable]]:
    templates: dict[str, list[Observable]] = {}
    for side in "left", "right":
        vowel, syllables = f"{side} vowel", Observable(f"{side} syllables")
        first, second = ({tier: Observable(side, offset, tier) for tier in TIERS} for offset in (0, 1))
        vowels = [Observable(vowel, offset, "symbol") for offset in (0, 1)]
        by_name = {
            "symbols": [
                first["symbol"],
                second["cv"],
                *(Observable(side, i, "symbol") for i in range(1, _PADDING)),
            ],
            "skeleton": [
                first["skeleton"],
                second["cv"],
                *(Observable(side, i, "skeleton") for i in range(1, 6)),
            ],
            "manner": [first["cv"], first["manner"], first["voice"], second["manner"]],
            "place": [first["place"], second["cv"]],
            "voice": [first["voice"], first["place"]],
            "vowels": [Observable(vowel, 0, "back"), Observable(vowel, 0, "round"), *vowels],
            "backness": [Observable(vowel, offset, "back") for offset in range(3)],
            "height": [Observable(vowel, 0, "height"), first["cv"], second["cv"]],
            "syllables": [syllables, *(Observable(side, offset, "cv") for offset in range(3))],
            "position": [syllables, Observable(f"{side} symbols"), Observable("length")],
        }
        templates |= {f"{side} {name}": chain for name, chain in by_name.items()}
    left, right = ([Observable(side, offset, "symbol") for offset in (0, 1)] for side in ("left", "right"))
    manners = [Observable(side, 0, "manner") for side in ("right", "left")]
    return templates | {
        "both symbols": [left[0], right[0], right[1], left[1]],
        "both manners": [*manners, Observable("right syllables"), right[0]],
        "word shape": [Observable("word cv"), Observable("left symbols"), Observable("word skeleton")],
        "word end": [Observable("end", offset, "symbol") for offset in range(3)],
        "word start": [Observable("start", offset, "symbol") for offset in range(4)],
        "head word": [Observable("head word")],
        "compound head": [Observable("head"), Observable("right syllables")],
    }


TEMPLATES = _build_templates()


@lru_cache(maxsize=200_000)
def hash_value(*values: object) -> int:
    """Return an odd 64-bit hash of `values` that is the same in every process."""
    return int.from_bytes(hashlib.blake2b(ascii(values).encode(), digest_size=8).digest()) | 1


class Sites(NamedTuple):
    """Spans `start:end` in the words of a `WordBatch`, as parallel arrays."""

    word_indices: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    is_before_head: np.ndarray | int = 0
    """Whether the rest of the word is another known word."""


_POSITION_HASHES = np.array([hash_value("position", position) for position in range(64)], np.uint64)
_HASHED_TIERS = np.array([TIERS.index(tier) for tier in ("cv", "skeleton", "symbol")])[:, None]


class WordBatch:
    """Label strings in one padded array, followed by their vowel tiers."""

    def __init__(self, words: Sequence[str], tiers: np.ndarray, hash_head: Callable[[str], int]) -> None:
        """`hash_head` identifies the head of a compound, or else the word itself."""
        self.tiers, self._words, self._hash_head = tiers, words, hash_head
        text = np.frombuffer((BOUNDARY * _PADDING).join(["", *words, ""]).encode("utf-32-le"), np.int32)
        self.lengths = np.fromiter(map(len, words), np.int64, len(words))
        self.offsets = np.cumsum(self.lengths + _PADDING) - self.lengths
        is_symbol = text != ord(BOUNDARY)
        on_vowel_tier = (tiers[TIERS.index("cv")].take(text) == VOWEL_CLASS) | ~is_symbol
        self.vowel_offsets = np.cumsum(on_vowel_tier) - on_vowel_tier + len(text)
        self.text = np.concatenate([text, text[on_vowel_tier]])
        self.symbol_offsets = np.flatnonzero(is_symbol)
        self.symbol_words = np.repeat(np.arange(len(words)), self.lengths)
        positions = self.symbol_offsets - self.offsets[self.symbol_words]
        terms = tiers[_HASHED_TIERS, text[is_symbol]] * _POSITION_HASHES.take(positions, mode="wrap")
        self.hashes = np.add.reduceat(terms, np.cumsum(self.lengths) - self.lengths, axis=1)

    @cached_property
    def head_hashes(self) -> np.ndarray:
        return np.fromiter(map(self._hash_head, self._words), np.uint64, len(self._words))


class ContextExtractor:
    """Computes the contexts of some templates, each given by its name and its depth.

    Row 0 of the result is the empty context, and the last row identifies the site itself.
    """

    def __init__(self, depths: dict[str, int], *, from_word_end: bool, from_word_start: bool) -> None:
        """With `from_word_end` left contexts begin at the word's end; likewise right ones at its start."""
        self._from_word_end, self._from_word_start = from_word_end, from_word_start
        self.rows = {
            key: row for row, key in enumerate(((n, i) for n in depths for i in range(depths[n])), 1)
        }
        """The row of each (template name, step)."""
        observables = [TEMPLATES[name][step] for name, step in self.rows]
        self._multipliers = np.array([[hash_value(*key)] for key in self.rows], np.uint64)
        self._chain_starts = np.array([row - step - 1 for (_, step), row in self.rows.items()])
        symbols = [(row, item) for row, item in enumerate(observables, 1) if item.tier]
        measures = [(row, item) for row, item in enumerate(observables, 1) if not item.tier]
        self._symbol_rows = np.array([row for row, _ in symbols])
        self._anchors = np.array([list(_ANCHORS).index(item.anchor) for _, item in symbols])
        self._steps = np.array([[item.offset * _ANCHORS[item.anchor]] for _, item in symbols])
        self._tiers = np.array([[TIERS.index(item.tier)] for _, item in symbols])
        self._measure_rows = np.array([row for row, _ in measures], int)
        self._measures = np.array([_MEASURES.index(item.anchor) for _, item in measures], int)

    def extract_contexts(self, batch: WordBatch, sites: Sites) -> np.ndarray:
        """Return the hashes of the contexts, with a column per site."""
        start, length = batch.offsets[sites.word_indices], batch.lengths[sites.word_indices]
        end, vowels = start + length, batch.vowel_offsets
        left = end if self._from_word_end else start + sites.starts
        right = start if self._from_word_start else start + sites.ends
        anchors = np.array([left - 1, right, end - 1, start, vowels[left] - 1, vowels[right]])
        measures = np.empty((len(_MEASURES), len(start)), np.uint64)
        measures[:5] = (
            left - start,
            end - right,
            vowels[left] - vowels[start],
            vowels[end] - vowels[right],
            length,
        )
        np.minimum(measures[2:4], _MAX_SYLLABLES, out=measures[2:4])
        measures[5], measures[6:9] = sites.is_before_head, batch.hashes[:, sites.word_indices]
        if ("head word", 0) in self.rows:
            measures[9] = batch.head_hashes[sites.word_indices]
        values = np.zeros((len(self.rows) + 2, len(start)), np.uint64)
        symbols = batch.text.take(anchors[self._anchors] + self._steps)
        values[self._symbol_rows] = batch.tiers.take(self._tiers * batch.tiers.shape[1] + symbols)
        values[self._measure_rows] = measures[self._measures]
        values[1:-1] = (values[1:-1] + 1) * self._multipliers
        contexts = np.cumsum(values, axis=0, out=values)
        contexts[1:-1] -= contexts[self._chain_starts]
        contexts[-1] = measures[8] + (sites.starts * 1021 + sites.ends + 1).astype(np.uint64) * hash_value(
            "site"
        )
        return contexts
