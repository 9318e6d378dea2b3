"""Constraints on a query's forms, given as text: a word list or an acceptor, and their encoding."""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from math import inf
from pathlib import Path
from typing import Literal

import pynini
import pywrapfst

from morphlattice.formats.frequencies import read_frequencies
from morphlattice.formats.triples import normalize_word
from morphlattice.fst.alphabet.symbols import FIRST_OOV_LABEL, FIRST_SYMBOL_LABEL, Alphabet, split_letter
from morphlattice.fst.automata.binary_format import from_label_string, from_paths
from morphlattice.fst.errors import DataError
from morphlattice.fst.generation.search_options import LabelConstraint, build_reversed_mapping
from morphlattice.models.casing import LoweredWord

type TokenType = Literal["utf8", "byte"]
type WordList = str | Path | Iterable[str]

_MAX_LEXICON_COST = 12.0
"""How far behind the best form, in nats, a listed word may be. Past that it is likely another cell's form."""
_COMPOSED_LETTER_RANGES = range(0xC0, 0x3100), range(0xAC00, 0xD7A4)


class Constraint:
    """The forms that an unweighted acceptor accepts. Queries get no others."""

    max_extra_cost = inf

    def __init__(self, acceptor: pynini.Fst, token_type: TokenType = "utf8") -> None:
        if (
            not isinstance(acceptor, pynini.Fst)
            or acceptor.properties(pywrapfst.ACCEPTOR, True) != pywrapfst.ACCEPTOR
        ):
            raise DataError("constraint: expected a pynini acceptor; project a transducer on one side")
        if token_type not in ("utf8", "byte"):
            raise DataError(f"token_type={token_type!r}: expected 'utf8' or 'byte'")
        self._token_type, acceptor = token_type, pynini.arcmap(acceptor, map_type="rmweight")
        if acceptor.arc_type() != "standard":
            acceptor = pynini.arcmap(acceptor, map_type="to_std")
        names = acceptor.input_symbols() if token_type == "utf8" else None
        if labels := [(label, ord(name)) for label, name in names or () if label and len(name) == 1]:
            acceptor.relabel_pairs(labels, labels)
        acceptor.set_input_symbols(None).set_output_symbols(None)
        self._reversed_acceptor = pynini.reverse(acceptor).rmepsilon().arcsort()

    def accepts_text(self, form: str) -> bool:
        """Return whether `form` is accepted, as written or in NFC."""
        spellings = {_tokenize_text(text, self._token_type)[::-1] for text in (form, normalize_word(form))}
        return any(
            pynini.compose(from_label_string(tokens), self._reversed_acceptor).num_states()
            for tokens in spellings
        )

    def encode_constraint(
        self, alphabet: Alphabet, oov_symbols: tuple[str, ...], lowered: LoweredWord
    ) -> LabelConstraint:
        """Return the constraint on the label strings of a query with these `oov_symbols` and capitals."""
        return LabelConstraint(
            _build_spelling(alphabet, oov_symbols, bool(lowered), self._token_type),
            self._reversed_acceptor,
            lambda labels: self.accepts_text(lowered.restore(alphabet.decode_word(labels, oov_symbols))),
            self.max_extra_cost,
            alphabet.label_count,
        )


class LexiconConstraint(Constraint):
    """The words of a list. A query that none of them fits keeps its free answer."""

    max_extra_cost = _MAX_LEXICON_COST

    def __init__(self, words: WordList, alphabet: Alphabet) -> None:
        words = read_frequencies(words) if isinstance(words, str | Path) else list(words)
        if not all(isinstance(word, str) for word in words):
            raise DataError("lexicon: expected the path of a word list, or an iterable of strings")
        self._words = {normalize_word(alphabet.normalize_segmentation(word)) for word in words} - {""}
        paths = [(word[::-1], 0.0) for word in sorted(self._words)]
        self._token_type = "utf8"
        self._reversed_acceptor = pynini.determinize(from_paths(paths)).arcsort() if paths else pynini.Fst()

    def accepts_text(self, form: str) -> bool:
        return normalize_word(form) in self._words


@lru_cache(maxsize=64)
def _build_spelling(
    alphabet: Alphabet, oov_symbols: tuple[str, ...], has_capitals: bool, token_type: TokenType
) -> pynini.Fst:
    """Return the transducer from reversed label strings to a superset of their reversed spellings."""
    pairs = {*_list_letters(alphabet)}
    pairs |= {(chr(label), symbol) for label, symbol in enumerate(oov_symbols, FIRST_OOV_LABEL) if symbol}
    if has_capitals:
        pairs |= {(labels, capital) for labels, text in pairs for capital in _list_capitals(text)}
    pairs |= {(labels, unicodedata.normalize("NFD", text)) for labels, text in pairs}
    if alphabet.segmenter:
        pairs |= {(labels, f"{text} ") for labels, text in pairs}
    return build_reversed_mapping(
        (labels, _tokenize_text(text, token_type)) for labels, text in sorted(pairs)
    )


@lru_cache(maxsize=8)
def _list_letters(alphabet: Alphabet) -> list[tuple[str, str]]:
    """Return the labels and text of each symbol, and of each letter that the alphabet splits into symbols."""
    labels = {symbol: chr(label) for label, symbol in enumerate(alphabet.symbols, FIRST_SYMBOL_LABEL)}
    letters = () if alphabet.segmenter else map(chr, chain(*_COMPOSED_LETTER_RANGES))
    return [(label, symbol) for symbol, label in labels.items()] + [
        ("".join(labels[part] for part in parts), letter)
        for letter in letters
        if labels.keys() >= set(parts := split_letter(letter, alphabet.split_marks))
    ]


def _list_capitals(letter: str) -> list[str]:
    return [letter.upper(), letter.title(), *(["İ"] if letter == "i" else [])]


def _tokenize_text(text: str, token_type: TokenType) -> str:
    """Return the string whose code points are an acceptor's labels for `text`."""
    return text.encode().decode("latin-1") if token_type == "byte" else text
