"""Rule sets: what one tag, or one pair of cells, has learnt. All are compiled on first use and cached."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import chain, islice
from math import isqrt

import numpy as np
import pynini

from morphlattice.fst.alphabet.sound_classes import build_tiers
from morphlattice.fst.alphabet.symbols import Alphabet
from morphlattice.fst.compilation.rule_transducer import compile_rules
from morphlattice.fst.induction.cell_pairs import CellPairs, get_difference
from morphlattice.fst.induction.completion import Column, ColumnCompleter
from morphlattice.fst.induction.contexts import WordBatch
from morphlattice.fst.induction.counting import ObservationCounts
from morphlattice.fst.induction.inventory import Inventory
from morphlattice.fst.induction.lexicon import Entry, Lexicon
from morphlattice.fst.induction.observations import Observation, observe_pairs
from morphlattice.fst.induction.reduplication import find_copies, has_copy
from morphlattice.fst.induction.respelling import Respeller
from morphlattice.fst.induction.rules import Change, Rule, induce_rules

_MAX_SHARED_LEMMAS, _MAX_SHARED_ROWS = 3000, 12_000
_MAX_CELL_PAIRS, _MAX_UNIFORM_CELL_PAIRS = 500, 100
_MAX_RESPELLED_SIZE, _MAX_RESPELLED_SUFFIXES, _MAX_RESPELLING_TAGS = 60, 6, 400
_MAX_UNSAMPLED_SIZE = 1000
_MIN_EXCEPTION_TAG_SIZE, _EXCEPTION_START_LENGTH = 50, 3
_MIN_COPY_FRACTION = 0.02
_CACHED_TAGS, _CACHED_CELL_PAIRS = 1000, 2000


class RuleSet:
    """Rules with their counts and their transducer."""

    def __init__(self, observations: Sequence[Observation], rule_sets: RuleSets, *, from_lemma: bool) -> None:
        self.observations, self.from_lemma, self._rule_sets = observations, from_lemma, rule_sets
        self.rules = list(dict.fromkeys(observation.rule for observation in observations))
        self.frames = {observation.frame for observation in observations}
        self.has_copies = any(map(has_copy, self.rules))
        self.has_stem_changes = any(rule.changes for rule in self.rules)
        self.size = sum(observation.weight for observation in observations)
        self.rules_by_ending: dict[str, list[Rule]] = defaultdict(list)
        for rule in self.rules:
            self.rules_by_ending[rule.suffix[0]].append(rule)
        self.suffixes_by_ending = _group_changes([rule.suffix for rule in self.rules])
        self.prefixes_by_start = _group_changes([rule.prefix for rule in self.rules])
        self.allomorphs: dict[tuple[str, str], list[Change]] = {}
        """Unattested suffix changes, by their deleted ending and the stem's last vowel."""
        if from_lemma and self.size < _MAX_RESPELLED_SIZE:
            suffixes = Counter(observation.rule.suffix for observation in observations).most_common(
                _MAX_RESPELLED_SUFFIXES
            )
            attested = {rule.suffix for rule in self.rules}
            respelled = rule_sets.respeller.respell_suffixes([suffix for suffix, _ in suffixes])
            self.allomorphs = {
                key: [c for c in changes if c not in attested] for key, changes in respelled.items()
            }
        self.respelled_endings = {old for old, _ in self.allomorphs}
        self.ending_lengths = sorted(set(map(len, self.suffixes_by_ending)))
        self.start_lengths = sorted(set(map(len, self.prefixes_by_start)))

    @cached_property
    def required_starts(self) -> dict[Change, str]:
        """For each deletion at the start that only one of many words shows, that word's first symbols.

        If no other word starts with the deleted symbols, the counts alone would make the deletion general.
        """
        if not self.from_lemma or self.size < _MIN_EXCEPTION_TAG_SIZE:
            return {}
        sources: dict[Change, set[str]] = defaultdict(set)
        for observation in self.observations:
            sources[observation.rule.prefix].add(observation.source)
        return {
            change: min(words)[:_EXCEPTION_START_LENGTH]
            for change, words in sources.items()
            if change[0] and len(words) == 1
        }

    @cached_property
    def counts(self) -> ObservationCounts:
        observations = self.observations
        if len(observations) > _MAX_UNSAMPLED_SIZE:
            weights = _sample_groups(observations, lambda item: (item.frame, item.rule, item.source[-3:]))
            observations = [Observation(*item[:-1], item.weight * weight) for item, weight in weights.items()]
        return ObservationCounts(observations, self._rule_sets.inventory, self._rule_sets.tiers)

    @cached_property
    def fst(self) -> pynini.Fst:
        borrowed = self._rule_sets.inventory.stem_changes if self.from_lemma else ()
        return compile_rules(
            self.rules, chain.from_iterable(self.allomorphs.values()), borrowed, self._rule_sets.alphabet
        )


def _group_changes(changes: list[Change]) -> dict[str, list[Change]]:
    by_old: dict[str, list[Change]] = {}
    for change in dict.fromkeys(changes):
        by_old.setdefault(change[0], []).append(change)
    return by_old


class RuleSets:
    """The rule sets of one lexicon, and the evidence that they share."""

    def __init__(self, alphabet: Alphabet, lexicon: Lexicon, *, completes_columns: bool = True) -> None:
        self.alphabet, self.lexicon, self.pairs = alphabet, lexicon, CellPairs(lexicon)
        self.get_observations = lru_cache(maxsize=None)(self._observe_tag)
        self.get_tag_rules = lru_cache(maxsize=_CACHED_TAGS)(self._build_tag_rules)
        self.get_cell_rules = lru_cache(maxsize=_CACHED_CELL_PAIRS)(self._build_cell_rules)
        self._get_column = lru_cache(maxsize=None)(self._index_column)
        self._completer = (
            ColumnCompleter(self.pairs, self._get_column, alphabet.vowels, len(lexicon.by_tag))
            if completes_columns
            else None
        )

    @cached_property
    def _shared_observations(self) -> list[Observation]:
        """All the rows of a sample of the lemmas."""
        entries: list[Entry] = []
        for lemma in islice(
            dict.fromkeys(entry.lemma for entry in self.lexicon.distinct_entries), _MAX_SHARED_LEMMAS
        ):
            if len(entries) < _MAX_SHARED_ROWS:
                entries += sorted(self.lexicon.get_entries(lemma))
        return self._observe_entries(entries)

    @cached_property
    def inventory(self) -> Inventory:
        return Inventory(self.alphabet, self._shared_observations, self.lexicon.get_entries)

    @cached_property
    def respeller(self) -> Respeller:
        by_size = sorted(self.lexicon.by_tag, key=len, reverse=True)[:_MAX_RESPELLING_TAGS]
        return Respeller((self._observe_entries(entries[:30]) for entries in by_size), self.alphabet.vowels)

    @cached_property
    def tiers(self) -> np.ndarray:
        return build_tiers(self.alphabet, [entry.form for entry in self.lexicon.distinct_entries[:5000]])

    @cached_property
    def shared_counts(self) -> ObservationCounts:
        return ObservationCounts(self._shared_observations, self.inventory, self.tiers)

    @cached_property
    def _has_copies(self) -> bool:
        """Whether reduplication is frequent enough to look for between cells."""
        entries = self.lexicon.distinct_entries[:1000]
        return sum(has_copy(entry.example.rule) for entry in entries) > _MIN_COPY_FRACTION * len(entries)

    def batch_words(self, words: Sequence[str]) -> WordBatch:
        return WordBatch(words, self.tiers, self.inventory.hash_head)

    def _observe_entries(self, entries: Sequence[Entry]) -> list[Observation]:
        pairs = [(entry.lemma, entry.form) for entry in entries]
        return observe_pairs(pairs, [entry.example for entry in entries], self.alphabet.space)

    def _observe_tag(self, tag_index: int) -> list[Observation]:
        """Return the observations of a tag's own rows, in the order of `Lexicon.by_tag`."""
        return self._observe_entries(self.lexicon.by_tag[tag_index])

    def _index_column(self, tag_index: int) -> Column:
        return {observation.word: observation for observation in reversed(self.get_observations(tag_index))}

    def _build_tag_rules(self, key: str) -> RuleSet | None:
        """Return the rules from a lemma to the tag `key`, or None if nothing shows them."""
        tag_index = self.lexicon.tags.index.get(key)
        observations = [] if tag_index is None else self.get_observations(tag_index)
        if self._completer:
            column = {} if tag_index is None else self._get_column(tag_index)
            observations = observations + self._completer.borrow_observations(key, column)
        return RuleSet(observations, self, from_lemma=True) if observations else None

    def _build_cell_rules(self, source_index: int, key: str) -> RuleSet:
        """Return the rules from the forms of one tag to those of `key`. The tags must have a pair."""
        is_uniform = self.pairs.get_statistics(source_index, key).agreement > 0.99
        _, cells = self.pairs.find_pairs(
            source_index, key, _MAX_UNIFORM_CELL_PAIRS if is_uniform else _MAX_CELL_PAIRS
        )
        return self.learn_pairs(self.pairs.get_forms(cells))

    def learn_pairs(self, pairs: Sequence[tuple[str, str]]) -> RuleSet:
        """Return the rules of (source, target) pairs, with no evidence from other tags."""
        weights = _sample_groups(pairs, lambda pair: (get_difference(pair), pair[0][-2:]))
        examples = induce_rules(list(weights), self.alphabet.space)
        examples = find_copies(examples) if self._has_copies else examples
        observations = observe_pairs(list(weights), examples, self.alphabet.space)
        weighted = [Observation(*item[:-1], weight) for item, weight in zip(observations, weights.values())]
        return RuleSet(weighted, self, from_lemma=False)


def _sample_groups[Item](items: Iterable[Item], get_group: Callable[[Item], Hashable]) -> dict[Item, float]:
    """Return a weighted sample of the distinct `items`, with about the square root of each group's size."""
    groups: dict[Hashable, list[Item]] = defaultdict(list)
    for item in dict.fromkeys(items):
        groups[get_group(item)].append(item)
    samples = ((group[: 1 + isqrt(len(group))], len(group)) for group in groups.values())
    return {item: size / len(sample) for sample, size in samples for item in sample}
