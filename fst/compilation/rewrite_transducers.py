"""Compiling a handwritten rule to a cascade of transducers, independent of the data's alphabet.

The first transducer brackets a site for each part of the rule, at a cost that grows with its distance from
the end of the word. An acceptor for each part then keeps the brackets that are in its environments. The
last transducer rewrites the bracketed symbols. Symbols that the rule does not name get temporary labels for
one query.
"""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache, reduce
from itertools import combinations, count, groupby
from math import inf
from typing import NamedTuple

import pynini
import pywrapfst

from morphlattice.fst.alphabet.ipa_tokenizer import Segmenter
from morphlattice.fst.alphabet.symbols import ETHIOPIC_VOWELS, join_ethiopic, normalize_text, split_letter
from morphlattice.fst.automata import lattice
from morphlattice.fst.automata.binary_format import from_label_string
from morphlattice.fst.automata.fst_builder import START, FstBuilder
from morphlattice.fst.errors import LimitError
from morphlattice.fst.induction.notation import (
    ANY,
    CONSONANT,
    EDGE,
    VOWEL,
    Copy,
    Part,
    Pattern,
    SymbolClass,
    WrittenRule,
    is_mark,
)
from morphlattice.fst.limits import MAX_ALPHABET, MAX_RULE_OUTPUTS, MAX_UNNAMED_SYMBOLS

_MAX_SOURCES = 200
_MAX_DELETED_LETTERS = 40

Classifier = Callable[[str], SymbolClass]
"""Returns the class of a symbol: `VOWEL`, `CONSONANT`, or else `ANY`."""


class _Cascade(NamedTuple):
    marker: pynini.Fst
    filters: list[pynini.Fst]
    rewriter: pynini.Fst


class Rewriter:
    """Applies one rule to text."""

    def __init__(self, rule: WrittenRule, classify: Classifier, segmenter: Segmenter | None = None) -> None:
        self.rule, self._classify, self._segmenter = rule, classify, segmenter
        input_patterns = [part.old for part in rule] + [
            side for p in rule for e in p.environments for side in e
        ]
        # An accent is split from its letter only if the rule matches the accent alone.
        self.marks = frozenset(
            text[0] for side in input_patterns for text in _iterate_texts(side) if is_mark(text)
        )
        texts = [
            text for side in (*input_patterns, *(part.new for part in rule)) for text in _iterate_texts(side)
        ]
        named = dict.fromkeys(symbol for text in texts for symbol in self.split_symbols(text))
        if len(named) > MAX_ALPHABET:  # Labels must stay below the surrogate code points.
            raise LimitError(f"a rule's {len(named)} different symbols are past the limit of {MAX_ALPHABET}")
        self._required_symbols = {
            symbol
            for part in rule
            for run in group_characters(part.old)
            for symbol in (self.split_symbols(run) if isinstance(run, str) else ())
        }
        labels = map(chr, count(1))
        self.brackets = [(next(labels), next(labels)) for _ in rule]
        self.copies = {atom: next(labels) for part in rule for atom in part.new if isinstance(atom, Copy)}
        self._labels = dict(zip(named, labels))
        self._first_oov_label = ord(next(labels))

    def rewrite_word(self, word: str) -> str | None:
        """Return the NFC form with each stem change at its last matching site, or None if none matches."""
        return next(iter(self._derive_forms(word, 1)), None)

    def list_outputs(self, word: str) -> set[str]:
        """Return the forms for every choice of matching sites."""
        forms = self._derive_forms(word, MAX_RULE_OUTPUTS + 1)
        if len(forms) > MAX_RULE_OUTPUTS:
            raise LimitError(f"a ban fits {word!r} in more than {MAX_RULE_OUTPUTS} ways; give it a context")
        return set(forms)

    def _derive_forms(self, word: str, n: int) -> list[str]:
        symbols = self.split_symbols(word)
        if not self._required_symbols.issubset(symbols):
            return []
        labels_by_symbol, cascade = self.assign_labels(symbols), self.cascade
        marked = pynini.compose(
            from_label_string("".join(map(labels_by_symbol.__getitem__, symbols))), cascade.marker
        )
        for filter_index, acceptor in enumerate(cascade.filters):
            if marked.num_states():
                # Minimizing merges the ways in which earlier environments matched, which would multiply.
                marked = pynini.compose(
                    marked.project("output").optimize() if filter_index else marked, acceptor
                )
        if not marked.num_states():
            return []
        forms = lattice.project_forms(pynini.compose(marked, cascade.rewriter))
        spelling: dict[str, Sequence[str]] = {code: [symbol] for symbol, code in labels_by_symbol.items()}
        spelling |= {code: symbols[slice(*copy)] for copy, code in self.copies.items()}
        return [
            text
            for code, _ in lattice.find_shortest_paths(forms, n, inf)
            if (text := self.join_symbols([symbol for label in code[::-1] for symbol in spelling[label]]))
        ]

    def assign_labels(self, symbols: Sequence[str]) -> dict[str, str]:
        """Return a label for each of the rule's symbols and of `symbols`, by symbol."""
        labels_by_symbol = dict(self._labels)
        unused_labels = {kind: iter(self._get_oov_labels(kind)) for kind in (VOWEL, CONSONANT, ANY)}
        for symbol in symbols:
            if symbol not in labels_by_symbol:
                if not (label := next(unused_labels[self._classify(symbol)], 0)):
                    raise LimitError(
                        f"a word with over {MAX_UNNAMED_SYMBOLS} different consonants, vowels or signs"
                    )
                labels_by_symbol[symbol] = chr(label)
        return labels_by_symbol

    def _get_oov_labels(self, kind: SymbolClass) -> range:
        first = self._first_oov_label + MAX_UNNAMED_SYMBOLS * (VOWEL, CONSONANT, ANY).index(kind)
        return range(first, first + MAX_UNNAMED_SYMBOLS)

    def split_symbols(self, text: str) -> Sequence[str]:
        """Return the symbols of `text`."""
        return self._segmenter.tokenize_word(text) if self._segmenter else split_text(text, self.marks)

    def join_symbols(self, symbols: list[str]) -> str:
        """Return the NFC text of `symbols`."""
        return unicodedata.normalize("NFC", " ".join(symbols) if self._segmenter else join_ethiopic(symbols))

    def _encode_text(self, text: str) -> str:
        return "".join(self._labels[symbol] for symbol in self.split_symbols(text))

    def _list_members(self, group: SymbolClass) -> list[str]:
        if group.members:
            return list(map(self._encode_text, group.members))
        kinds = (VOWEL, CONSONANT, ANY) if group.name == ANY.name else (SymbolClass(group.name),)
        named = [code for symbol, code in self._labels.items() if self._classify(symbol) in kinds]
        return named + [chr(label) for kind in kinds for label in self._get_oov_labels(kind)]

    def _compile_pattern(self, pattern: Pattern) -> pynini.Fst:
        pieces = []
        for run in group_characters(pattern):
            if isinstance(run, str):
                pieces.append(from_label_string(self._encode_text(run)))
            elif isinstance(run, SymbolClass) and run != EDGE:
                members = _compile_pairs((code, code) for code in self._list_members(run))
                pieces.append(members.closure() if run.repeats else members)
        return _concatenate_fsts(pieces)

    def _compile_wildcard(self, cost: float = 0) -> pynini.Fst:
        builder = FstBuilder()
        builder.add_identity_arcs(START, [ord(code) for code in self._list_members(ANY)], START, cost)
        return builder.build_fst([START])

    def _compile_change(self, part: Part) -> pynini.Fst:
        """Return the transducer of the change in `part`. Paired classes map member by member."""
        groups = {
            atom: self._list_members(atom) for atom in part.old + part.new if isinstance(atom, SymbolClass)
        }

        def encode_side(side: Pattern, member: int) -> str:
            return "".join(
                groups[run][member]
                if isinstance(run, SymbolClass)
                else self.copies[run]
                if isinstance(run, Copy)
                else self._encode_text(run)
                for run in group_characters(side)
            )

        if not any(isinstance(atom, SymbolClass) for atom in part.new):
            return pynini.cross(self._compile_pattern(part.old), from_label_string(encode_side(part.new, 0)))
        return _compile_pairs(
            (encode_side(part.old, i), encode_side(part.new, i))
            for i in range(min(map(len, groups.values())))
        )

    def _compile_filter(self, part: Part, brackets: tuple[str, str]) -> pynini.Fst:
        middle = _concatenate_fsts(
            [from_label_string(brackets[0]), self._compile_wildcard(), from_label_string(brackets[1])]
        )
        choices = [
            _concatenate_fsts(
                [self._compile_wildcard()] * (EDGE not in left)
                + [self._compile_pattern(left), middle, self._compile_pattern(right)]
                + [self._compile_wildcard()] * (EDGE not in right)
            )
            for left, right in part.environments
        ]
        acceptor = pynini.union(*choices)
        for state in acceptor.states():
            for label in (ord(code) for pair in self.brackets if pair != brackets for code in pair):
                acceptor.add_arc(state, pywrapfst.Arc(label, label, 0, state))
        return acceptor.arcsort("ilabel")

    @cached_property
    def cascade(self) -> _Cascade:
        marking, rewriting, change_count = [], [], 0
        for part, (opening, closing) in zip(self.rule, self.brackets):
            if part.site != "prefix":
                marking.append(self._compile_wildcard(change_count))
                rewriting.append(self._compile_wildcard())
            marking += [
                _compile_pairs([("", opening)]),
                self._compile_pattern(part.old),
                _compile_pairs([("", closing)]),
            ]
            rewriting += [
                _compile_pairs([(opening, "")]),
                self._compile_change(part),
                _compile_pairs([(closing, "")]),
            ]
            change_count += part.site == "stem"
        if self.rule[-1].site != "suffix":
            marking.append(self._compile_wildcard(change_count))
            rewriting.append(self._compile_wildcard())
        filters = [
            self._compile_filter(*pair) for pair in zip(self.rule, self.brackets) if pair[0].environments
        ]
        marker, rewriter = (
            _concatenate_fsts(pieces).rmepsilon().arcsort("ilabel") for pieces in (marking, rewriting)
        )
        return _Cascade(marker, filters, rewriter)


def find_sources(rewriter: Rewriter, form: str, letters: Sequence[str]) -> Iterator[str]:
    """Yield the words that the rule's changes could rewrite as `form`.

    Environments are not checked, so the caller must apply the rule to each word. `letters`, by descending
    frequency, are the candidates for a deleted member of a class.
    """
    deletes_class = any(isinstance(atom, SymbolClass) for part in rewriter.rule for atom in part.old)
    added = [run for part in rewriter.rule for run in group_characters(part.new) if isinstance(run, str)]
    # An accent that the rule adds is composed with its letter in `form`.
    marks = frozenset(run[0] for run in added if is_mark(run))
    for symbols in [
        rewriter.split_symbols(form),
        *([split_text(form, rewriter.marks | marks)] if marks else []),
    ]:
        if all(symbol in symbols for run in added for symbol in rewriter.split_symbols(run)):
            try:
                labels_by_symbol = rewriter.assign_labels(
                    [*symbols, *letters[: _MAX_DELETED_LETTERS * deletes_class]]
                )
            except LimitError:  # applying the rule to such a word would raise it too
                continue
            yield from _invert_changes(rewriter, symbols, labels_by_symbol)


def _invert_changes(
    rewriter: Rewriter, symbols: Sequence[str], labels_by_symbol: dict[str, str]
) -> Iterator[str]:
    form_builder, word_builder = FstBuilder(), FstBuilder()
    states = [START, *(form_builder.new_state() for _ in symbols)]
    for origin, symbol, target in zip(states, symbols, states[1:]):
        form_builder.add_identity_arcs(origin, [ord(labels_by_symbol[symbol])], target)
    for origin, target in combinations(states, 2) if rewriter.copies else ():
        form_builder.add_identity_arcs(origin, [*map(ord, rewriter.copies.values())], target)
    marked = pynini.compose(rewriter.cascade.rewriter, form_builder.build_fst(states[-1:]))
    if not marked.num_states():
        return
    word_builder.add_identity_arcs(START, [*map(ord, labels_by_symbol.values())], START, 1)
    for bracket in "".join(map("".join, rewriter.brackets)):
        word_builder.arcs += (START, ord(bracket), 0, 0, START)
    words = lattice.project_forms(pynini.compose(marked.project("input"), word_builder.build_fst([START])))
    spelling = {code: symbol for symbol, code in labels_by_symbol.items()}
    for code, _ in lattice.find_shortest_paths(words, _MAX_SOURCES, inf):
        yield rewriter.join_symbols([spelling[label] for label in code[::-1]])


def group_characters(pattern: Pattern) -> Iterator[str | SymbolClass | Copy]:
    """Yield the atoms of `pattern`, with adjacent characters joined so that they normalize together."""
    for is_character, atoms in groupby(pattern, lambda atom: isinstance(atom, str) and len(atom) == 1):
        run = list(atoms)
        yield from ["".join(map(str, run))] if is_character else run


def _iterate_texts(pattern: Pattern) -> Iterator[str]:
    for run in group_characters(pattern):
        yield from [run] if isinstance(run, str) else run.members if isinstance(run, SymbolClass) else ()


@lru_cache(maxsize=4096)
def split_text(text: str, marks: frozenset[str]) -> tuple[str, ...]:
    if text in ETHIOPIC_VOWELS:
        return (text,)
    return tuple(symbol for letter in normalize_text(text) for symbol in split_letter(letter, marks))


def _concatenate_fsts(pieces: Iterable[pynini.Fst]) -> pynini.Fst:
    return reduce(pynini.Fst.concat, pieces, from_label_string("").copy())


def _compile_pairs(pairs: Iterable[tuple[str, str]]) -> pynini.Fst:
    """Return the transducer of the (input, output) label strings in `pairs`."""
    builder = FstBuilder()
    end = builder.new_state()
    for old, new in pairs:
        builder.add_path(START, map(ord, old), map(ord, new), end)
    return builder.build_fst([end])
