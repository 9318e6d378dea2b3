"""Overrides: the exceptions, rules and bans of a recipe, applied to unencoded text."""

import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from morphlattice.fst.alphabet.symbols import Alphabet, normalize_text
from morphlattice.fst.alphabet.tags import make_tag_key
from morphlattice.fst.alphabet.vowels import is_vowel
from morphlattice.fst.compilation.rewrite_transducers import Rewriter
from morphlattice.fst.induction.notation import SymbolClass, classify_symbol, parse_rule

EVERY_TAG = make_tag_key("any")


class OverrideEntry(NamedTuple):
    """A rule, a ban or an exception's form, with its line number in the recipe."""

    tag: str
    text: str
    line: int
    lemma: str = ""
    """Empty except for an exception."""


class Overrides(NamedTuple):
    classes: Mapping[str, Sequence[str]] = {}
    rules: Sequence[OverrideEntry] = ()
    exceptions: Sequence[OverrideEntry] = ()
    bans: Sequence[OverrideEntry] = ()
    keep_rows: bool = False
    """Whether rules and bans skip the cells of the training rows."""


class OverrideGrammar:
    """Applies overrides, compiling each rule on first use. `alphabet` determines the vowels."""

    def __init__(self, writing: Overrides, alphabet: Alphabet) -> None:
        self.overrides, self._alphabet = writing, alphabet
        self._vowels = dict.fromkeys(alphabet.symbols, False)
        self._vowels |= dict.fromkeys(map(alphabet.get_symbol, alphabet.vowels), True)
        self._classify = lru_cache(maxsize=4096)(self._classify_uncached)
        self.get_rewriter = lru_cache(maxsize=None)(self._compile_rule)
        self.rules, self.bans = _group_by_key(writing.rules), _group_by_key(writing.bans)
        self.exceptions: dict[tuple[str, str], list[OverrideEntry]] = defaultdict(list)
        for exception in writing.exceptions:
            self.exceptions[self._normalize_lemma(exception.lemma), make_tag_key(exception.tag)].append(
                exception
            )
        self.tags = {
            make_tag_key(statement.tag): statement.tag for statement in (*writing.exceptions, *writing.rules)
        }

    def _normalize_lemma(self, lemma: str) -> str:
        return normalize_text(self._alphabet.normalize_segmentation(lemma))

    def _classify_uncached(self, symbol: str) -> SymbolClass:
        is_known_vowel = self._vowels.get(symbol, self._vowels.get(unicodedata.normalize("NFD", symbol)[0]))
        return classify_symbol(symbol, is_vowel(symbol) if is_known_vowel is None else is_known_vowel)

    def _compile_rule(self, text: str) -> Rewriter:
        return Rewriter(parse_rule(text, self.overrides.classes), self._classify, self._alphabet.segmenter)

    def find_exceptions(self, lemma: str, key: str) -> dict[str, OverrideEntry]:
        """Return the forms that exceptions list for a cell, each with its entry."""
        return {
            statement.text: statement
            for statement in self.exceptions.get((self._normalize_lemma(lemma), key), ())
        }

    def apply_rules(self, lemma: str, key: str) -> dict[str, OverrideEntry]:
        """Return the NFC form from the last rule that matches `lemma`, with that rule; empty if none does."""
        for rule in reversed(self.rules.get(key, ())):
            if form := self.get_rewriter(rule.text).rewrite_word(lemma):
                return {form: rule}
        return {}

    def find_banned_forms(self, lemma: str, key: str) -> dict[str, OverrideEntry]:
        """Return every NFC form that a ban derives from `lemma`, each with its ban."""
        bans = (*self.bans.get(EVERY_TAG, ()), *self.bans.get(key, ()))
        return {form: ban for ban in bans for form in self.get_rewriter(ban.text).list_outputs(lemma)}


def _group_by_key(statements: Sequence[OverrideEntry]) -> dict[str, list[OverrideEntry]]:
    statements_by_key: dict[str, list[OverrideEntry]] = {}
    for statement in statements:
        statements_by_key.setdefault(make_tag_key(statement.tag), []).append(statement)
    return statements_by_key
