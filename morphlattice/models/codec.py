"""The first layer of `Model`: text to the grammar's label strings and tag keys, and back."""

import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from math import exp, log
from typing import Any

from morphlattice.formats.triples import has_surrogate, normalize_word
from morphlattice.fst.alphabet.tags import make_tag_key, strip_word
from morphlattice.fst.alphabet.triples import Triple
from morphlattice.fst.automata.lattice import Ranking, normalize_costs
from morphlattice.fst.compilation.overrides import OverrideGrammar
from morphlattice.fst.errors import DataError, SkippedDataWarning, UnknownFeatureWarning
from morphlattice.fst.generation.grammar import Grammar
from morphlattice.models.casing import LoweredWord, lower_rare_capitals
from morphlattice.models.lexical_features import LexicalFeatures
from morphlattice.models.records import Candidate, EncodedQuery
from morphlattice.models.word_classes import WordClasses

_MAX_WARNING_COUNT = 1000


class _SharedProperty[T]:
    """A cached property whose value a codec shares with its copies, whichever of them computes it."""

    def __init__(self, compute_value: Callable[[Any], T]) -> None:
        self._compute_value, self.__doc__ = compute_value, compute_value.__doc__

    def __get__(self, codec: Codec | None, owner: type | None = None) -> T:
        if codec is None:
            return self  # type: ignore[return-value]
        if (name := self._compute_value.__name__) not in codec._cache:
            codec._cache[name] = self._compute_value(codec)
        return codec._cache[name]


class Codec:
    """Encodes queries for `grammar`, and decodes its forms."""

    def __init__(self, rows: Sequence[Triple], grammar: Grammar) -> None:
        self.rows, self.grammar = rows, grammar
        # The row of each lexicon entry: `rows`, with a recipe's exceptions in place of their cells' rows.
        self.lexicon_rows = rows
        self.overrides: OverrideGrammar | None = None
        self._known_rows: dict[str, list[Triple]] = {}
        self._warning_keys: set[str] = set()
        self._cache: dict[str, Any] = {}

    @_SharedProperty
    def tags_by_key(self) -> dict[str, str]:
        """Each training tag in its first spelling, by tag key."""
        tags = dict.fromkeys(row.tag for row in self.lexicon_rows)
        return {make_tag_key(tag): tag for tag in reversed(tags)}

    @_SharedProperty
    def characters(self) -> frozenset[str]:
        """The characters of the training words, as written and in NFC."""
        text = "\n".join(word for row in self.lexicon_rows for word in (row.lemma, row.form))
        return frozenset(text).union(normalize_word(text)) - {"\n"}

    @_SharedProperty
    def word_classes(self) -> WordClasses:
        return WordClasses(self.tags_by_key, self.grammar.lexicon, self._lexical_features)

    @_SharedProperty
    def _lexical_features(self) -> LexicalFeatures:
        lexicon = self.grammar.lexicon
        return LexicalFeatures(((entry.lemma, entry.tag_key) for entry in lexicon.entries), lexicon.tags)

    @_SharedProperty
    def _irregular_spellings(self) -> dict[tuple[str, str, str], str]:
        """The training forms that decoding would spell differently, by encoded lemma, form and tag key."""
        decode = self.grammar.alphabet.decode_word
        return {
            (entry.lemma, entry.form, entry.tag_key): row.form
            for row, entry in zip(reversed(self.lexicon_rows), reversed(self.grammar.lexicon.entries))
            if not row.form.isascii() and decode(entry.form) != row.form
        }

    def clear_caches(self) -> None:
        """Delete the cached properties, which depend on `grammar`."""
        self._cache = {}

    def known_rows(self, lemma: str | None = None) -> list[Triple]:
        """Return the rows that `with_known` supplied for `lemma`, or all of them if it is None."""
        if lemma is None or not self._known_rows:
            return [row for rows in self._known_rows.values() for row in rows]
        if rows := self._known_rows.get(normalize_word(lemma := strip_word(lemma))):
            return list(rows)
        lowered = self.lower_lemma(lemma)
        rows = self._known_rows.get(normalize_word(lowered.text), [])
        return [Triple(lemma, lowered.restore(row.form), row.tag) for row in rows]

    def get_known_forms(self, lemma: str, tag_key: str) -> list[str]:
        """Return the forms that `with_known` supplied for one cell."""
        return [row.form for row in self.known_rows(lemma) if self.resolve_tag(row.tag) == tag_key]

    def resolve_tag(self, tag: str) -> str:
        """Return the key of the override tag or training tag that `tag` denotes, in any scheme."""
        key, tags = make_tag_key(tag), self.grammar.lexicon.tags
        if self._has_tag_key(key) or not tags.find_unknown_features(key := tags.resolve_key(key)):
            return key
        gloss_key = tags.resolve_key(make_tag_key(re.sub(r"(?<=\w)-(?=\w)", ";", tag)))  # as in 3SG-PST
        return key if tags.find_unknown_features(gloss_key) else gloss_key

    def knows_tag(self, tag: str) -> bool:
        """Return whether `tag` denotes a training tag or an override tag."""
        return self._has_tag_key(self.resolve_tag(tag))

    def _has_tag_key(self, key: str) -> bool:
        return key in self.grammar.lexicon.tags.index or bool(self.overrides and key in self.overrides.tags)

    def lower_lemma(self, lemma: str) -> LoweredWord:
        """Return `lemma` with its rare capitals lowered, or unchanged if it is a training lemma."""
        lowered = lower_rare_capitals(lemma := strip_word(lemma), self.grammar.alphabet)
        if lowered and self.grammar.lexicon.get_entries(self.grammar.alphabet.encode_word(lemma)):
            return LoweredWord(lemma, lemma)
        return lowered

    def encode_lemma(self, lemma: str) -> str:
        """Return the label string under which the grammar is queried for `lemma`."""
        return self.grammar.alphabet.encode_word(self.lower_lemma(lemma).text)

    def encode_word(self, word: str, oov_symbols: list[str], *, lower: bool) -> str:
        """Return the label string of `word`. With `lower`, its rare capitals are lowered first."""
        alphabet = self.grammar.alphabet
        return alphabet.encode_word(lower_rare_capitals(word, alphabet).text if lower else word, oov_symbols)

    def encode_queries(self, pairs: Iterable[tuple[str, str]]) -> list[EncodedQuery]:
        """Return the encoded (lemma, tag) `pairs`, each with its lemma's forms from `with_known`."""
        queries = []
        # A lemma's queries share one dictionary of known forms, which keeps memory linear.
        by_lemma: dict[str, tuple[EncodedQuery, dict[str, list[str]]]] = {}
        for lemma, tag in pairs:
            if lemma not in by_lemma:
                by_lemma[lemma] = self._encode_paradigm(lemma, tag)
            query, forms_by_key = by_lemma[lemma]
            key = self._complete_tag(query.lemma, tag, forms_by_key)
            queries.append(query._replace(tag_key=key, supplied=forms_by_key.get(key, ())))
        return queries

    def _encode_paradigm(self, lemma: str, tag: str) -> tuple[EncodedQuery, dict[str, list[str]]]:
        """Return a query for `lemma` with no tag key, and its unencoded known forms by tag key."""
        oov_symbols: list[str] = []
        lowered = self.lower_lemma(lemma)
        if not (encoded_lemma := self.grammar.alphabet.encode_word(lowered.text, oov_symbols)):
            raise DataError(f"the lemma for {tag!r} is empty")
        if oov_symbols and (has_surrogate(lemma) or "\0" in lemma):
            raise DataError(f"the lemma {lemma!r} holds bytes that are not text")
        forms_by_key = self.group_known_forms(lemma, encoded_lemma)
        known_forms = {
            key: self.encode_word(forms[0], oov_symbols, lower=bool(lowered))
            for key, forms in forms_by_key.items()
        }
        return EncodedQuery(encoded_lemma, "", known_forms, oov_symbols, (), lowered), forms_by_key

    def group_known_forms(self, lemma: str, encoded_lemma: str) -> dict[str, list[str]]:
        """Return the lemma's known forms by tag key. An exact tag takes precedence over a completed one."""
        rows = self.known_rows(lemma)
        row_keys = [self.resolve_tag(row.tag) for row in rows]
        exact: dict[str, list[str]] = {}
        completed: dict[str, list[str]] = {}
        for row, row_key in zip(rows, row_keys):
            key = self._complete_tag(encoded_lemma, row.tag, row_keys)
            (exact if key == row_key else completed).setdefault(key, []).append(row.form)
            if key not in self.grammar.lexicon.tags.index:
                message = f"no training row has the tag {row.tag}, so its known forms inform no other cell"
                self.warn_once(f"known {key}", message, SkippedDataWarning)
        return completed | exact

    def _complete_tag(self, encoded_lemma: str, tag: str, known_keys: Iterable[str]) -> str:
        """Return the key of `tag`, with the lemma's lexical features, such as gender, if it omits them."""
        key, lexicon = self._drop_unknown_features(tag), self.grammar.lexicon
        if key in lexicon.tags.index:
            return key
        lemma_keys = {*known_keys, *(entry.tag_key for entry in lexicon.get_entries(encoded_lemma))}
        return self._lexical_features.complete_key(key, lemma_keys) if lemma_keys else key

    def _drop_unknown_features(self, tag: str) -> str:
        """Return the key of `tag`, or the training key that equals it without its unknown features."""
        key, tags = self.resolve_tag(tag), self.grammar.lexicon.tags
        if key in tags.index or not (unknown_features := tags.find_unknown_features(key)):
            return key
        for feature in unknown_features:
            message = f"the feature {feature} (in {tag}) is in no training tag, so it is ignored"
            self.warn_once(f"ignored {feature}", message, UnknownFeatureWarning)
        distances = tags.compute_distances(key)
        return key if distances.min() else tags.keys[distances.argmin()]

    def warn_once(self, key: str, message: str, category: type[Warning]) -> None:
        """Issue a warning, unless this model has issued one with the same `key`."""
        if key not in self._warning_keys and len(self._warning_keys) < _MAX_WARNING_COUNT:
            self._warning_keys.add(key)
            warnings.warn(message, category, stacklevel=3)

    def decode_form(self, encoded_form: str, query: EncodedQuery) -> str:
        """Return the text of `encoded_form` in the data's usual spelling, with the lemma's capitals."""
        return query.lowered.restore(self.grammar.alphabet.decode_word(encoded_form, query.oov_symbols))

    def spell_form(self, encoded_form: str, query: EncodedQuery) -> str:
        """Return `decode_form`, or the exact spelling of its row if the form is attested."""
        if query.supplied and query.known_forms.get(query.tag_key) == encoded_form:
            return query.supplied[0]
        if not query.lowered and encoded_form in self.grammar.get_attested_forms(query.lemma, query.tag_key):
            spelling = self._irregular_spellings.get((query.lemma, encoded_form, query.tag_key))
            return spelling or self.decode_form(encoded_form, query)
        return self.decode_form(encoded_form, query)

    def decode_ranking(self, ranking: Ranking, query: EncodedQuery) -> list[Candidate]:
        """Return `ranking` as candidates with distinct texts, and the same order and total probability."""
        costs: dict[str, float] = {}
        for encoded_form, cost in ranking:
            costs.setdefault(self.spell_form(encoded_form, query), cost)
        decoded = list(costs.items())
        if has_variants := len(query.supplied) > 1:  # The grammar takes only the first known variant.
            variants = set(map(normalize_word, query.supplied))
            others = [(form, cost) for form, cost in decoded if normalize_word(form) not in variants]
            decoded = [*dict.fromkeys(query.supplied, ranking[0][1]).items(), *others]
        if has_variants or len(decoded) < len(ranking):
            best_cost = ranking[0][1]
            total_cost = best_cost - log(sum(exp(best_cost - cost) for _, cost in ranking))
            decoded = [(form, cost + total_cost) for form, cost in normalize_costs(decoded)]
        return [Candidate(form, 0.0 - cost) for form, cost in decoded]
