"""The training rows, encoded and indexed by tag and by lemma.

The order of the rows affects only the order of one cell's variants, and a duplicate row has no effect.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from morphlattice.fst.alphabet.symbols import Alphabet
from morphlattice.fst.alphabet.tags import make_tag_key
from morphlattice.fst.alphabet.tagset import TagSet
from morphlattice.fst.alphabet.triples import Triple
from morphlattice.fst.errors import DataError, LimitError
from morphlattice.fst.induction.reduplication import find_copies
from morphlattice.fst.induction.rules import Example, induce_rules
from morphlattice.fst.limits import MAX_TAGS

Paradigm = dict[int, str]
"""An encoded form for each known cell of one lemma, by tag index."""

_HASH_MULTIPLIER = 2654435761  # Knuth's multiplicative hash


class Entry(NamedTuple):
    """A training row as label strings and a tag key, with the rule that it exemplifies."""

    lemma: str
    form: str
    tag_key: str
    example: Example


def learn_entries(rows: Sequence[Triple]) -> tuple[Alphabet, list[Entry]]:
    """Return the alphabet of `rows`, and an entry for each row, in the same order."""
    if not rows:
        raise DataError("there are no rows to learn from")
    keys = [make_tag_key(row.tag) for row in rows]
    if (tag_count := len(set(keys))) > MAX_TAGS:
        raise LimitError(f"{tag_count} different tags are past the limit of {MAX_TAGS}")
    alphabet = Alphabet.from_pairs([(row.lemma, row.form) for row in rows])
    words = list({word for row in rows for word in (row.lemma, row.form)})
    alphabet.encode_word(max(words, key=len))  # raises LimitError for a word that is too long
    encoded_words = dict(zip(words, alphabet.encode_words(words)))
    pairs = [(encoded_words[row.lemma], encoded_words[row.form]) for row in rows]
    examples_by_key: dict[str, dict[tuple[str, str], Example]] = {key: {} for key in keys}
    for row, pair in zip(rows, pairs):
        if not all(pair):
            raise DataError(f"the row {tuple(row)!r} has an empty lemma or form")
    for key, pair, example in zip(keys, pairs, induce_rules(pairs, alphabet.space)):
        examples_by_key[key][pair] = example
    for examples in examples_by_key.values():
        examples.update(zip(list(examples), find_copies(list(examples.values()))))
    return alphabet, [Entry(*pair, key, examples_by_key[key][pair]) for pair, key in zip(pairs, keys)]


def sort_distinct(entries: Iterable[Entry]) -> list[Entry]:
    """Return `entries` without duplicates, sorted by lemma, form and tag key."""
    by_text = {f"{entry.lemma}\0{entry.form}\0{entry.tag_key}": entry for entry in entries}
    return [by_text[text] for text in sorted(by_text)]


class Lexicon:
    """Indices over training entries.

    `entries` has one entry per row, in row order. `distinct_entries` and `by_tag` have no duplicates, and are
    in a pseudo-random order that does not depend on the row order, so that any slice is a fair sample.
    """

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.entries = list(entries)
        distinct = sort_distinct(self.entries)
        order = np.argsort(np.arange(len(distinct)) * _HASH_MULTIPLIER % 2**32)
        self.distinct_entries = [distinct[i] for i in order.tolist()]
        by_key: dict[str, list[Entry]] = {}
        for entry in self.distinct_entries:
            by_key.setdefault(entry.tag_key, []).append(entry)
        has_duplicates = len(distinct) < len(self.entries)
        self._by_lemma: dict[str, list[Entry]] = {}
        for entry in sorted(
            dict.fromkeys(self.entries) if has_duplicates else self.entries, key=attrgetter("tag_key")
        ):
            self._by_lemma.setdefault(entry.lemma, []).append(entry)
        self.tags = TagSet(sorted(by_key))
        self.by_tag = [by_key[key] for key in self.tags.keys]

    def get_entries(self, lemma: str) -> Sequence[Entry]:
        """Return the distinct entries of the encoded `lemma`, by tag key and then in row order."""
        return self._by_lemma.get(lemma, ())

    def get_paradigm(self, lemma: str) -> Paradigm:
        """Return the attested cells of the encoded `lemma`, each with its first variant."""
        return {self.tags.index[entry.tag_key]: entry.form for entry in reversed(self.get_entries(lemma))}

    @cached_property
    def forms_by_tag(self) -> list[dict[str, str]]:
        """For each tag index, one form by lemma. The choice among variants does not depend on row order."""
        return [{entry.lemma: entry.form for entry in reversed(entries)} for entries in self.by_tag]
