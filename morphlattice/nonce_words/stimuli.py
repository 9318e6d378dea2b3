"""Stimuli for a wug study: classifying stems, and sampling new ones in a balanced design.

The four classes are those of Albright and Hayes (2003). A stem resembles the regulars if the confidence of
its best regular form is above the lowest third of the training lemmas'. It resembles the irregulars if the
plausibility of its best irregular form is in their highest quarter.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import batched, chain
from math import inf
from typing import NamedTuple

import numpy as np

from morphlattice.formats.python_rows import RowSource, coerce_pairs
from morphlattice.fst.errors import DataError, LimitError
from morphlattice.fst.generation.phonotactics import Phonotactics
from morphlattice.fst.generation.plausibility import DerivedForm, derive_forms
from morphlattice.fst.generation.rule_sets import RuleSet
from morphlattice.fst.limits import MAX_WORD_LENGTH, MAX_WUGS
from morphlattice.models.model import Model
from morphlattice.nonce_words.wugs import BATCH_SIZE, Proposal, WugCell, WugTest

CLASSES = {
    (True, False): "regular",
    (False, True): "irregular",
    (True, True): "both",
    (False, False): "neither",
}
"""The class of a stem, by whether it resembles the regulars and the irregulars."""

_REFERENCE_SIZE = 400
_REGULAR_QUANTILE, _IRREGULAR_QUANTILE = 1 / 3, 3 / 4
_MAX_IRREGULAR_CONFLICTS = 0.5  # A wrong allomorph of a regular affix is not an irregular form.
_MIN_WORDLIKENESS_QUANTILE, _LENGTH_QUANTILES = 0.05, (0.05, 0.5)
_PATH_COUNT, _MIN_CANDIDATES, _CANDIDATES_PER_STEM = 50_000, 1500, 30
_OVERSAMPLING_FACTOR = 3


class WugStem(NamedTuple):
    """A classified stem. A form is empty, with plausibility 0, if no rule of its type applies."""

    stem: str
    wordlikeness: float
    regular: str
    regular_plausibility: float
    irregular: str
    irregular_plausibility: float
    similar_to: str
    """The class: `regular`, `irregular`, `both` or `neither`."""


class _Strengths(NamedTuple):
    """The measures that decide a class. Each is −inf if the stem has no form of that type."""

    regular: float
    irregular: float


class StemClassifier:
    """Compares stems with the training lemmas of their tag, whose statistics it caches."""

    def __init__(self, test: WugTest) -> None:
        self._test, self._grammar = test, test.model.grammar
        self.get_phonotactics = cache(
            lambda rule_set: Phonotactics(_list_lemmas(rule_set), self._grammar.alphabet)
        )
        self._get_thresholds = cache(self._compute_thresholds)

    def classify_stems(self, pairs: RowSource) -> list[WugStem]:
        """Return the class, the wordlikeness and the best forms of each (stem, tag)."""
        return [
            self._classify_stem(stem, cell)
            for batch in batched(coerce_pairs(pairs), BATCH_SIZE, strict=False)
            for (stem, _), cell in zip(batch, self._test.load_cells(batch))
        ]

    def _classify_stem(self, stem: str, cell: WugCell) -> WugStem:
        strengths, thresholds = self._measure_strengths(cell.derived), self._get_thresholds(cell.rule_set)
        similar_to = CLASSES[
            strengths.regular > thresholds.regular, strengths.irregular > thresholds.irregular
        ]
        (wordlikeness,) = self.get_phonotactics(cell.rule_set).compute_wordlikeness([cell.query.lemma])
        regular, irregular = (
            next(iter(self._test.rank_forms(cell._replace(derived=forms, attested=()), 1)), Proposal("", 0.0))
            for forms in _split_forms(cell.derived)
        )
        if (
            cell.overrides.forms
        ):  # The written form is the only one, and is regular if a regular rule gives it.
            regular_forms = {
                self._test.model.decode_form(form, cell.query) for form in _split_forms(cell.derived)[0]
            }
            empty = Proposal("", 0.0)
            regular, irregular = (regular, empty) if regular.form in regular_forms else (empty, irregular)
        return WugStem(stem, wordlikeness, *regular, *irregular, similar_to)

    def _measure_strengths(self, derived: dict[str, DerivedForm]) -> _Strengths:
        regular, irregular = (
            min((item.evidence for item in forms.values()), key=self._test.weights.compute_cost, default=None)
            for forms in _split_forms(derived)
        )
        return _Strengths(
            -regular.confidence if regular else -inf,
            -self._test.weights.compute_cost(irregular) if irregular else -inf,
        )

    def _compute_thresholds(self, rule_set: RuleSet) -> _Strengths:
        lemmas = _list_lemmas(rule_set)
        sample = [(lemma, rule_set) for lemma in lemmas[:: len(lemmas) // _REFERENCE_SIZE + 1]]
        regular, irregular = zip(*map(self._measure_strengths, derive_forms(self._grammar, sample).values()))
        return _Strengths(
            float(np.quantile(regular, _REGULAR_QUANTILE, method="lower")),
            float(np.quantile(irregular, _IRREGULAR_QUANTILE, method="lower")),
        )


def _list_lemmas(rule_set: RuleSet) -> list[str]:
    return sorted({observation.word for observation in rule_set.observations})


def _split_forms(derived: dict[str, DerivedForm]) -> tuple[dict[str, DerivedForm], dict[str, DerivedForm]]:
    """Return the regular forms and the irregular ones."""
    return (
        {form: item for form, item in derived.items() if item.is_regular},
        {
            form: item
            for form, item in derived.items()
            if not item.is_regular and item.islands and item.evidence.conflicts < _MAX_IRREGULAR_CONFLICTS
        },
    )


def classify_wugs(model: Model, pairs: RowSource, *, guess: bool = False) -> list[WugStem]:
    """Return the class, wordlikeness and best forms of each (stem, tag). `guess` is as in `WugTest`."""
    return StemClassifier(WugTest(model, guess=guess)).classify_stems(pairs)


def generate_wugs(
    model: Model, tag: str, count: int, *, seed: int = 0, exclude: Iterable[str] = (), guess: bool = False
) -> list[WugStem]:
    """Return `count` stems not in training or `exclude`, in sets of one per class and one length.

    Raise DataError if the sampled stems do not fill enough sets.
    """
    if not 1 <= count <= MAX_WUGS:
        raise LimitError(f"count must be from 1 to {MAX_WUGS}, not {count}")
    if isinstance(exclude, str):
        raise DataError(f"exclude must be a collection of words, not the string {exclude!r:.80}")
    test = WugTest(model, guess=guess)
    classifier, rule_set = StemClassifier(test), test.find_tag_rules(tag)
    candidates = _sample_candidates(model, classifier.get_phonotactics(rule_set), rule_set, seed, exclude)
    candidates = candidates[: max(_MIN_CANDIDATES, _CANDIDATES_PER_STEM * count)]
    stems: dict[tuple[int, str], list[WugStem]] = defaultdict(list)
    class_counts = Counter(dict.fromkeys(CLASSES.values(), 0))
    selected: list[WugStem] = []
    for batch in batched(candidates, BATCH_SIZE, strict=False):
        for (length, _), stem in zip(batch, classifier.classify_stems([(text, tag) for _, text in batch])):
            class_counts[stem.similar_to] += 1
            if stem.regular and stem.irregular:
                stems[length, stem.similar_to].append(stem)
        if len(selected := _match_stems(stems)) >= _OVERSAMPLING_FACTOR * count:
            break
    if len(selected) < count:
        counts = ", ".join(f"{stem_count} {name}" for name, stem_count in class_counts.items())
        raise DataError(
            f"count={count} exceeds the {len(selected)} stems for {tag} that have a regular and an irregular "
            f"form and match in length across the classes; the sample's classes are {counts}"
        )
    return selected[:count]


def _match_stems(stems: Mapping[tuple[int, str], list[WugStem]]) -> list[WugStem]:
    """Return sets of one stem per class with one length. Those with the best irregular forms come first."""

    def get_irregular_cost(stem: WugStem) -> float:
        return -stem.irregular_plausibility * (stem.similar_to in ("irregular", "both"))

    sets = [
        matched
        for length in sorted({length for length, _ in stems})
        for matched in zip(
            *(sorted(stems.get((length, name), ()), key=get_irregular_cost) for name in CLASSES.values())
        )
    ]
    return list(chain(*sorted(sets, key=lambda matched: sum(map(get_irregular_cost, matched)))))


def _sample_candidates(
    model: Model, phonotactics: Phonotactics, rule_set: RuleSet, seed: int, exclude: Iterable[str]
) -> list[tuple[int, str]]:
    """Return the length and text of random one-word stems that are as wordlike as training lemmas."""
    alphabet, lemmas = model.grammar.alphabet, _list_lemmas(rule_set)
    min_length, max_length = map(int, np.quantile([*map(len, lemmas)], _LENGTH_QUANTILES, method="higher"))
    reference = phonotactics.compute_wordlikeness(lemmas[:: len(lemmas) // _REFERENCE_SIZE + 1])
    min_wordlikeness = np.quantile(reference, _MIN_WORDLIKENESS_QUANTILE)
    real_words = {word for entry in model.grammar.lexicon.entries for word in (entry.lemma, entry.form)}
    real_words |= {
        alphabet.encode_word(variant)
        for word in exclude
        if len(word) <= MAX_WORD_LENGTH
        for variant in {word.strip(), word.strip().lower()}
    }
    stems = [
        stem
        for stem in phonotactics.sample_stems(_PATH_COUNT, max_length, np.random.default_rng(abs(seed)))
        if len(stem) >= min_length
        and stem not in real_words
        and alphabet.space not in set(stem)
        and (not alphabet.vowels or not alphabet.vowels.isdisjoint(stem))
    ]
    return [
        (len(stem), text)
        for stem, wordlikeness in zip(stems, phonotactics.compute_wordlikeness(stems))
        if wordlikeness >= min_wordlikeness
        and alphabet.encode_word(text := alphabet.decode_word(stem)) == stem
    ]
