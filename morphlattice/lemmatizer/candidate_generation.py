"""Generating the candidate lemmas of unseen words with rules induced from form to lemma.

Where only suffix changes can apply, one placeholder symbol stands for the stem, so words with the same ending
share a search. The results for the most probable endings are precomputed and stored in the model.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

from morphlattice.fst.alphabet.symbols import FIRST_OOV_LABEL, Alphabet
from morphlattice.fst.analysis.untagged_search import UntaggedSearch
from morphlattice.fst.automata.lattice import Ranking
from morphlattice.fst.errors import LimitError
from morphlattice.fst.induction.rules import NO_CHANGE, Example, Rule, induce_rules
from morphlattice.fst.limits import MAX_WORD_LENGTH
from morphlattice.lemmatizer.spelling import count_common_prefix
from morphlattice.lemmatizer.vocabulary import Pair

_MIN_CHANGE_FRACTION = 0.006
_MAX_SUFFIX_CHANGE_LENGTH, _MAX_RARE_COUNT = 3, 3
_STEM_CONTEXT_LENGTH, _MAX_ENDING_LENGTH = 2, 5
_TABLE_SIZE, _TABLE_STEMS, _TABLE_SUFFIXES = 3000, 400, 40
_STEM = chr(FIRST_OOV_LABEL)


class TrainingPair(NamedTuple):
    """An encoded lemma, and the rule that derives it from one of its forms."""

    lemma: str
    example: Example


def induce_training_pairs(pairs: Sequence[Pair]) -> tuple[Alphabet, dict[Pair, TrainingPair]]:
    """Return the alphabet of distinct lower-case (form, lemma) `pairs`, and the rule of each usable pair."""
    pairs = [pair for pair in pairs if max(map(len, pair)) <= MAX_WORD_LENGTH]
    alphabet = Alphabet.from_pairs([(lemma, form) for form, lemma in pairs])
    encoded_pairs = list(zip(*(alphabet.encode_words([pair[side] for pair in pairs]) for side in (0, 1))))
    suffixal = [_make_suffix_example(*pair) for pair in encoded_pairs]
    # A prefix or stem change is tried at many positions, so rare ones become suffix changes.
    stem_changing = [pair for pair, example in zip(encoded_pairs, suffixal) if _replaces_stem(example)]
    aligned = dict(zip(stem_changing, induce_rules(stem_changing)))
    counts = Counter(
        change for example in aligned.values() for change in {example.rule.prefix, *example.rule.changes}
    )
    common = {NO_CHANGE} | {
        change for change, count in counts.items() if count > _MIN_CHANGE_FRACTION * len(pairs) + 1
    }
    aligned = {
        pair: example
        for pair, example in aligned.items()
        if common.issuperset([example.rule.prefix, *example.rule.changes])
    }
    examples = [aligned.get(pair, example) for pair, example in zip(encoded_pairs, suffixal)]
    counts = Counter(example.rule.suffix for example in examples)
    return alphabet, {
        pair: TrainingPair(lemma, example)
        for pair, (_, lemma), example in zip(pairs, encoded_pairs, examples)
        if counts[example.rule.suffix] > _MAX_RARE_COUNT or not _is_overgeneral(example)
    }


def _is_overgeneral(example: Example) -> bool:
    """Return whether a suffix change fits many words but comes from an abbreviation or short irregular."""
    old, new = example.rule.suffix
    return bool(new) and (not old or len(old) <= 2 and len(example.source) - len(old) <= 2)


def _make_suffix_example(form: str, lemma: str) -> Example:
    """Return the example that replaces everything after the common prefix of `form` and `lemma`."""
    prefix_length = count_common_prefix(form, lemma)
    return Example(form, Rule(suffix=(form[prefix_length:], lemma[prefix_length:])))


def _replaces_stem(example: Example) -> bool:
    """Return whether the suffix change replaces the whole form or a long part of it."""
    old, new = example.rule.suffix
    return old == example.source or min(len(old), len(new)) > _MAX_SUFFIX_CHANGE_LENGTH


def _compute_context_lengths(examples: Sequence[Example]) -> dict[str, int]:
    """Return, by a word's longest known ending, how many final symbols its rules read; 0 if none applies.

    That covers the ending shared with inflected training words, and a removed suffix plus some stem symbols.
    """
    changing = [example for example in examples if example.rule.suffix != NO_CHANGE]
    removed = {example.rule.suffix[0] for example in changing}
    shared = {example.source[-n:] for example in changing for n in range(1, _MAX_ENDING_LENGTH + 1)}
    endings = {"", *shared, *(suffix[offset:] for suffix in removed for offset in range(len(suffix)))}
    lengths: dict[str, int] = {}
    for ending in sorted(endings, key=len):
        shorter = lengths.get(ending[1:], 0)
        if ending in removed:
            lengths[ending] = len(ending) + _STEM_CONTEXT_LENGTH
        else:
            lengths[ending] = shorter and max(shorter, len(ending) * (ending in shared))
    return lengths


def _estimate_word_counts(training_pairs: Sequence[TrainingPair]) -> Iterator[tuple[str, float]]:
    """Yield the training forms, then common stem endings joined to common suffixes, with expected counts."""
    changing = [example for _, example in training_pairs if example.rule.suffix != NO_CHANGE]
    suffixes = Counter(example.rule.suffix[0] for example in changing)
    stems = Counter(
        lemma[-_STEM_CONTEXT_LENGTH:]
        for lemma in dict.fromkeys(training_pair.lemma for training_pair in training_pairs)
    )
    stems.update(
        example.source.removesuffix(example.rule.suffix[0])[-_STEM_CONTEXT_LENGTH:] for example in changing
    )
    yield from ((example.source, 1) for _, example in training_pairs)
    total = stems.total()
    for (stem, stem_count), (suffix, suffix_count) in product(
        stems.most_common(_TABLE_STEMS), suffixes.most_common(_TABLE_SUFFIXES)
    ):
        yield _STEM + stem + suffix, stem_count * suffix_count / total


RerankFunction = Callable[["CandidateGenerator", Sequence[str]], list[Ranking]]
"""Returns a ranking of lemmas for each encoded word, in place of the generator's."""


class CandidateGenerator:
    """Ranks the lemmas of lower-case words, with caches by word and by ending."""

    def __init__(self, alphabet: Alphabet, training_pairs: Sequence[TrainingPair]) -> None:
        self.alphabet, self._training_pairs = alphabet, training_pairs
        examples = [training_pair.example for training_pair in training_pairs] or [Example(_STEM, Rule())]
        rules = {example.rule for example in examples}
        lemmas = list(dict.fromkeys(training_pair.lemma for training_pair in training_pairs)) or [_STEM]
        self._search = UntaggedSearch(alphabet, examples, lemmas)
        self._rank_cached = lru_cache(maxsize=50_000)(self._search.rank_lemmas)
        self._rank_ending_cached = lru_cache(maxsize=50_000)(self._rank_ending)
        self._table: dict[str, Ranking] = {}
        """The precomputed replacements of endings, with their costs."""

        inner = {re.escape(old) for rule in rules for old, _ in rule.changes}
        inner |= {"^" + re.escape(rule.prefix[0]) for rule in rules if rule.prefix != NO_CHANGE}
        self._changes_stem = re.compile("|".join([_STEM, *sorted(inner)])).search
        self._context_lengths = _compute_context_lengths(examples)

    def precompute_endings(self) -> None:
        """Rank the replacements of the `_TABLE_SIZE` most probable endings and store them."""
        expected_counts: dict[str, float] = defaultdict(float)
        for word, count in _estimate_word_counts(self._training_pairs):
            if 0 < (context_length := self._get_context_length(word)) < len(word) and not self._changes_stem(
                word[-context_length:]
            ):
                expected_counts[word[-context_length:]] += count
        endings = sorted(expected_counts, key=expected_counts.__getitem__, reverse=True)[:_TABLE_SIZE]
        self._table = {ending: self._rank_ending(ending) for ending in endings}

    def dump_endings(self) -> dict[str, Any]:
        """Return the arguments of `load_endings` as JSON-compatible data."""
        return {"symbols": self.alphabet.symbols, "table": self._table}

    def load_endings(self, symbols: Sequence[str], table: dict[str, Ranking]) -> None:
        """Use the `table` that `precompute_endings` made, unless `symbols` belong to another alphabet."""
        if tuple(symbols) == self.alphabet.symbols:
            self._table = {
                ending: [(str(end), float(cost)) for end, cost in ranking]
                for ending, ranking in table.items()
            }

    def generate_candidates(
        self, words: Iterable[str], rerank_lemmas: RerankFunction | None = None
    ) -> dict[str, dict[str, float]]:
        """Return each lower-case word's best lemmas with their negative log-probabilities."""
        oov_symbols_by_word: dict[str, list[str]] = {word: [] for word in words}
        encoded_words = [
            self.encode_word(word, oov_symbols) for word, oov_symbols in oov_symbols_by_word.items()
        ]
        rankings = (
            rerank_lemmas(self, encoded_words) if rerank_lemmas else map(self.rank_lemmas, encoded_words)
        )
        decode, generated_costs = self.alphabet.decode_word, {}
        for (word, oov_symbols), encoded_form, ranking in zip(
            oov_symbols_by_word.items(), encoded_words, rankings
        ):
            lemmas: dict[str, float] = {}
            for encoded, cost in ranking:
                if lemma := word if encoded == encoded_form else decode(encoded, oov_symbols):
                    lemmas[lemma] = cost
            generated_costs[word] = lemmas
        return generated_costs

    def encode_word(self, word: str, oov_symbols: list[str]) -> str:
        """Return the encoded `word`, or an empty string if it exceeds a limit. New symbols join
        `oov_symbols`.
        """
        try:
            return self.alphabet.encode_word(word, oov_symbols)
        except LimitError:
            return ""

    def rank_lemmas(self, encoded: str) -> Ranking:
        """Return the ranked lemmas of an encoded word. A word that no rule fits is its own lemma."""
        if self._changes_stem(encoded):
            return self._rank_cached(encoded)
        if not (context_length := self._get_context_length(encoded)):
            return [(encoded, 0.0)]
        if context_length >= len(encoded):
            return self._rank_cached(encoded)
        stem, ending = encoded[:-context_length], encoded[-context_length:]
        return [
            (stem + end, cost) for end, cost in self._table.get(ending) or self._rank_ending_cached(ending)
        ]

    def _get_context_length(self, encoded: str) -> int:
        """Return how many final symbols of the word its rules read, or 0 if no rule applies."""
        lengths = self._context_lengths
        context_length = lengths[""] if encoded else 0
        for offset in range(len(encoded) - 1, -1, -1):
            if (longer := lengths.get(encoded[offset:])) is None:
                break
            context_length = longer
        return context_length

    def _rank_ending(self, ending: str) -> Ranking:
        """Return the ranked replacements of `ending` after a placeholder stem."""
        return [(lemma[1:], round(cost, 2)) for lemma, cost in self._search.rank_lemmas(_STEM + ending)]
