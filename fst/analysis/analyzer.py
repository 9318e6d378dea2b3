"""Analysis: from a form to the lemmas and tags that the rules could derive it from."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import log
from typing import NamedTuple, Protocol

import pynini

from morphlattice.fst.alphabet.symbols import Alphabet
from morphlattice.fst.analysis.inversion import BOUNDARY_LABEL, TRIGGER_MARKER, InitialChange, Inversion
from morphlattice.fst.analysis.junctions import Junctions
from morphlattice.fst.analysis.lemma_model import (
    LemmaModel,
    build_known_lemma_acceptor,
    build_suffix_restorer,
    build_unknown_lemma_model,
)
from morphlattice.fst.automata import lattice
from morphlattice.fst.automata.binary_format import ACCEPTOR, NOT_FINAL, from_words
from morphlattice.fst.automata.fst_builder import FIRST_AUXILIARY_LABEL, reverse_labels
from morphlattice.fst.induction.allomorphs import MIN_COMPLETE_TAG_SIZE, find_alternations
from morphlattice.fst.induction.lexicon import Entry, Lexicon
from morphlattice.fst.induction.reduplication import COPIES, expand_copies
from morphlattice.fst.induction.rules import Change

_MAX_PARSES = 100
_STEM_BEAM, _BEAM = 7.0, 7.0
_SAMPLE_SIZE, _ALTERNATION_SAMPLE_SIZE = 2000, 100
_KNOWN_BONUS = 1.0
_UNATTESTED_CHANGE_COST = 4.0


class Parse(NamedTuple):
    lemma: str
    tag_index: int
    cost: float
    """Minus the log of the joint probability of lemma, tag and form, up to a constant."""


class EncodedData(Protocol):
    """Training rows and the alphabet that encodes them, as a `Grammar` has them."""

    @property
    def alphabet(self) -> Alphabet: ...

    @property
    def lexicon(self) -> Lexicon: ...


class Analyzer:
    def __init__(self, data: EncodedData, classes: Sequence[str]) -> None:
        """`classes` names the word class of each training tag."""
        alphabet, by_tag = data.alphabet, data.lexicon.by_tag
        examples = [[entry.example for entry in entries[:_SAMPLE_SIZE]] for entries in by_tag]
        alternations = find_alternations(
            (tag_examples[:_ALTERNATION_SAMPLE_SIZE] for tag_examples in examples), alphabet.vowels
        )
        inversion = Inversion(alphabet, examples, classes, alternations.written)
        self._space, self._rules, self._initial_labels = (
            alphabet.space,
            inversion.fst,
            inversion.initial_labels,
        )
        self._trigger_labels = inversion.trigger_labels

        self._prefixes: dict[str, list[Change]] = defaultdict(list)
        for prefix in dict.fromkeys(change.prefix for change, _ in self._initial_labels):
            self._prefixes[prefix[1]].append(prefix)
        self._copied_prefixes = [
            change for new, prefixes in self._prefixes.items() if _has_copy(new) for change in prefixes
        ]
        self._copied_suffixes = list(dict.fromkeys(s for _, s in inversion.endings if _has_copy(s[1])))

        lemmas: dict[str, dict[str, None]] = defaultdict(dict)
        samples: dict[str, list[Entry]] = defaultdict(list)
        for name, entries in zip(classes, by_tag):
            samples[name] += entries[:_SAMPLE_SIZE]
            lemmas[name].update(dict.fromkeys(entry.lemma for entry in entries))
        self._word_classes, self._lemmas = classes, lemmas
        self._junctions = {name: Junctions(entries, alphabet.vowels) for name, entries in samples.items()}
        self._example_counts = [len(tag_examples) for tag_examples in examples]
        self._lemma_models = {name: LemmaModel(list(words), alphabet) for name, words in lemmas.items()}
        lemma_models = [self._lemma_models[name] for name in classes]
        variants = [
            alternations.read if len(tag_examples) < MIN_COMPLETE_TAG_SIZE else {}
            for tag_examples in examples
        ]
        self._suffix_restorer = build_suffix_restorer(inversion.endings, lemma_models, variants, alphabet)
        self._classes, self._unknown_lemma_model = build_unknown_lemma_model(lemma_models, alphabet)
        self._known_cost = log(sum(map(len, lemmas.values()))) - _KNOWN_BONUS
        self._known_lemma_acceptor = build_known_lemma_acceptor(lemma_models, self._known_cost)

    def parse_form(self, form: str) -> tuple[list[Parse], list[Parse]]:
        """Return the parses of an encoded `form`, scored as unknown lemmas, and those of known lemmas."""
        stems = pynini.compose(self._build_query(form), self._rules).prune(weight=_STEM_BEAM)
        analyses = lattice.project_forms(pynini.compose(stems, self._suffix_restorer, connect=False))
        new = lattice.rescore_lattice(analyses, self._classes, [self._unknown_lemma_model])
        known = _find_best_parses(pynini.compose(analyses, self._known_lemma_acceptor))
        return self._reverse_sound_rules(form, _find_best_parses(new), known)

    def _reverse_sound_rules(
        self, form: str, new: Sequence[Parse], known: list[Parse]
    ) -> tuple[list[Parse], list[Parse]]:
        """Return `new` and `known` with the parses that undo a sound rule at the end of the lemma."""
        parses = []
        for stem, tag_index, cost in new:
            name = self._word_classes[tag_index]
            junctions, lemma_model = self._junctions[name], self._lemma_models[name]
            penalty = _UNATTESTED_CHANGE_COST * junctions.has_unattested_change(stem, form)
            parses.append(Parse(stem, tag_index, cost + penalty))
            for lemma, rule_cost in junctions.generate_lemmas(stem, form):
                path_cost = cost - lemma_model.compute_cost(stem) + rule_cost
                parses.append(Parse(lemma, tag_index, path_cost + lemma_model.compute_cost(lemma)))
                if lemma in self._lemmas[name]:
                    known.append(Parse(lemma, tag_index, path_cost + self._known_cost))
        return parses, known

    def compute_prior_cost(self, lemma: str, name: str, tag: int | None, *, known: bool) -> float:
        """Return the cost of `lemma` in word class `name`, plus the tag's. `tag=None` is an average tag."""
        tag_probability = (
            1 / len(self._example_counts)
            if tag is None
            else self._example_counts[tag] / sum(self._example_counts)
        )
        lemma_models = (
            [self._lemma_models[name]] if name in self._lemma_models else self._lemma_models.values()
        )
        return (
            self._known_cost if known else min(model.compute_cost(lemma) for model in lemma_models)
        ) - log(tag_probability)

    def _build_query(self, form: str) -> pynini.Fst:
        """Return the query acceptor of `form`, as `inversion` describes it."""
        starts: list[int] = []
        words: list[int] = []
        state_count = 1
        for initial_change, rest, start in self._generate_branches(form):
            labels = [
                label
                for first in ("", rest[0])
                if (label := self._initial_labels.get((initial_change, first)))
            ]
            if not labels:
                continue
            for label in labels:
                starts += (label, label, 0, state_count)
            triggers = [
                (rest.find(text) + len(text), trigger_label)
                for text, trigger_label in self._trigger_labels.items()
                if text in rest
            ]
            for left, label in zip(range(len(rest), -1, -1), (*reverse_labels(rest), BOUNDARY_LABEL)):
                trigger_arcs = [
                    word
                    for end, trigger_label in triggers
                    if end <= left
                    for word in (trigger_label, trigger_label, 0, state_count)
                ]
                words += (
                    NOT_FINAL,
                    2,
                    0,
                    label,
                    label,
                    0,
                    state_count + 2,
                    TRIGGER_MARKER,
                    TRIGGER_MARKER,
                    0,
                    state_count + 1,
                )
                words += (NOT_FINAL, len(trigger_arcs) // 4, 0, *trigger_arcs)
                state_count += 2
            for label in reverse_labels(start):
                state_count += 1
                words += (NOT_FINAL, 1, 0, label, label, 0, state_count)
            words += (0, 0, 0)
            state_count += 1
        return from_words([NOT_FINAL, len(starts) // 4, 0, *starts, *words], state_count, ACCEPTOR)

    def _generate_branches(self, form: str) -> Iterator[tuple[InitialChange, str, str]]:
        """Yield each initial change that fits `form`, with the rest of the form and the lemma's start."""
        splits = [(form, "")]
        if self._space and self._space in form:
            splits.append(form.rpartition(self._space)[::2])
        for whole, particle in splits:
            for word in (whole, *self._restore_copy_placeholders(whole)):
                for prefix, rest in self._strip_prefixes(word):
                    yield InitialChange(prefix, bool(particle)), rest, particle + prefix[0]

    def _strip_prefixes(self, word: str) -> Iterator[tuple[Change, str]]:
        """Yield each prefix change that fits `word`, with the rest of the word."""
        for offset in range(len(word)):
            head, rest = word[:offset], word[offset:]
            for prefix in self._prefixes.get(head, ()):
                yield prefix, rest
            for old, new in self._copied_prefixes:
                if any(
                    expand_copies(new, (old + rest)[:length]) == head
                    for length in _list_copy_lengths(head, new, word)
                ):
                    yield (old, new), rest

    def _restore_copy_placeholders(self, word: str) -> Iterator[str]:
        """Yield `word` with a reduplicating suffix's placeholders in place of the text that they spell."""
        for old, new in self._copied_suffixes:
            for offset in range(1, len(word) - len(new) + 1):
                rest, tail = word[:offset], word[offset:]
                if any(
                    expand_copies(new, (rest + old)[-length:]) == tail
                    for length in _list_copy_lengths(tail, new, word)
                ):
                    yield rest + new


def _find_best_parses(analyses: pynini.Fst) -> list[Parse]:
    if not analyses.num_states():
        return []
    ranking = lattice.find_shortest_paths(analyses, _MAX_PARSES, _BEAM)
    return [
        Parse(labels[:-1], ord(labels[-1]) - FIRST_AUXILIARY_LABEL, cost)
        for labels, cost in ranking
        if len(labels) > 1
    ]


def _has_copy(affix: str) -> bool:
    return not COPIES.keys().isdisjoint(affix)


def _list_copy_lengths(spelled: str, affix: str, word: str) -> tuple[int, ...]:
    """Return the possible lemma lengths. Another affix can hide its edge, but a whole copy shows it."""
    length = len(spelled) - len(affix) + 1
    if length < 1 or any(
        symbol not in COPIES and symbol != spelled[i] for i, symbol in ((0, affix[0]), (-1, affix[-1]))
    ):
        return ()
    return (2 * len(word), length, length + 1) if length > 2 else (2 * len(word),)
