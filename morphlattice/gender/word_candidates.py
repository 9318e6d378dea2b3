"""A word's candidates in a gender: its attested counterparts, the grammar's forms, compounds, and itself.

The constants were set by cross-validation on Spanish and German training sentences together.
"""

from collections import Counter, defaultdict
from functools import lru_cache
from math import exp, log
from os.path import commonprefix
from typing import NamedTuple
from unicodedata import normalize

from morphlattice.fst.limits import MAX_WORD_LENGTH
from morphlattice.gender.backoff_models import BigramModel, LabelModel, Word
from morphlattice.gender.parallel_counts import ParallelCounts
from morphlattice.models.model import Model

_OTHER_GENDER = {"M": "F", "F": "M"}
_MAX_KEY_LENGTH = MAX_WORD_LENGTH // 4  # A word can split into several symbols a letter.

_NEIGHBOR_WEIGHT = 0.05  # The count of an unchanged neighbour of a change, as a word of either gender.
_SINGLE_WORD_WEIGHT = 0.2  # A word that is tagged alone seldom suits either gender.
_MIXED_SPAN_WEIGHT = 0.1  # A span seldom mixes the genders.
_GENERATED_WEIGHT = 0.15  # The total count of all generated forms.
_OTHER_CASE_WEIGHT = 0.02
_ATTESTED_WEIGHT = 3.0
_REGULAR_PART, _SUPPLETIVE_PART, _PART_GENDER = 2.0, 10.0, 0.9


class WordCandidates(NamedTuple):
    forms: list[tuple[str, float]]
    """The word's replacements if its span is in the other gender, with their costs."""
    log_odds: float
    """The log-odds that the word is in the target gender already."""


def make_grammar_rows(parallel_counts: ParallelCounts) -> list[tuple[str, str, str]]:
    """Return the (lemma, form, tag) rows to learn rules from. Suppletive pairs count only if all are so."""
    pairs = dict.fromkeys(
        k[:3] for k in parallel_counts.pairs if k[0] != k[1] and max(map(len, k[:2])) <= _MAX_KEY_LENGTH
    )
    return [
        row
        for masculine, feminine, capital in [pair for pair in pairs if _is_regular(*pair[:2])] or pairs
        for row in (
            (masculine, feminine, _make_tag("F", capital)),
            (feminine, masculine, _make_tag("M", capital)),
        )
    ]


def _make_tag(gender: str, capital: bool) -> str:
    """Return the tag of a gender and case. Case is a feature because it can tell nouns from adjectives."""
    return f"{'MASC' if gender == 'M' else 'FEM'};{'UPPER' if capital else 'LOWER'}"


def _find_suffix_edit(word: str, form: str, *, anchored: bool = False) -> tuple[str, str]:
    """Return the suffix removed from `word` and the one added. If `anchored`, the first is never empty."""
    stem_length = len(commonprefix([word[:-1] if anchored else word, form]))
    return word[stem_length:], form[stem_length:]


def _is_regular(word: str, form: str) -> bool:
    """Return whether `word` and `form` differ only in their endings and accents."""
    word, form = ("".join(normalize("NFD", letter)[0] for letter in text) for text in (word, form))
    max_edit_length = min(3, len(word) // 2, len(form) // 2)
    return (
        " " not in word + form
        and word[0] == form[0]
        and min(map(len, _find_suffix_edit(word, form))) <= max_edit_length
    )


class GenderedWords:
    def __init__(self, parallel_counts: ParallelCounts, grammar: Model) -> None:
        self.grammar = grammar
        self._counterparts: dict[str, dict[str, Counter[str]]] = {
            g: defaultdict(Counter) for g in _OTHER_GENDER
        }
        self._position_counts: dict[tuple[str, str] | None, Counter[str]] = defaultdict(Counter)
        genders: Counter[tuple[Word, str]] = Counter()
        for (masculine, feminine, capital, run_position), count in parallel_counts.pairs.items():
            if masculine == feminine:
                genders[(masculine, capital), "either"] += count
                continue
            for word, form, gender in ((masculine, feminine, "F"), (feminine, masculine, "M")):
                self._counterparts[gender][word][form] += count
                genders[(form, capital), gender] += count
                for edit in (_find_suffix_edit(word, form), None) if run_position != "listed" else ():
                    self._position_counts[edit][run_position] += count
        known = [(g, word, forms) for g, words in self._counterparts.items() for word, forms in words.items()]
        self._edits = Counter(
            (g, _find_suffix_edit(w, form, anchored=True)) for g, w, forms in known for form in forms
        )
        self._suppletive = {w for _, w, forms in known if not _is_regular(w, forms.most_common(1)[0][0])}
        neighbor_counts = [
            ((key, capital), "either", _NEIGHBOR_WEIGHT * count)
            for (_, key, capital, changed), count in parallel_counts.neighbours.items()
            if not changed and not self.is_gendered(key)
        ]
        self._genders = LabelModel(
            ("M", "F", "either"), [*((*key, n) for key, n in genders.items()), *neighbor_counts]
        )
        self.bigrams = BigramModel(parallel_counts.bigrams, self._genders)
        self._generate_cached = lru_cache(maxsize=50_000)(self._generate_forms)
        self.get_candidates = lru_cache(maxsize=50_000)(self._compute_candidates)

    def is_gendered(self, key: str) -> bool:
        """Return whether training has a different form of `key` in either gender."""
        return key in self._counterparts["M"] or key in self._counterparts["F"]

    def _compute_candidates(self, word: Word, gender: str, run_position: str) -> WordCandidates:
        """Return the replacements of `word` in `gender`, and the log-odds that it needs none."""
        key, gender_probabilities = word[0], self._genders.estimate_probabilities(word)
        if not self.is_gendered(key):
            if len(key) > _MAX_KEY_LENGTH or key[-1].isdigit():
                return WordCandidates([(key, 0.0)], 0.0)
            inherited = self._genders.estimate_probabilities((self._split_compound(key)[1], word[1]))
            gender_probabilities = {
                label: p + _PART_GENDER * (inherited[label] - p) for label, p in gender_probabilities.items()
            }
        weights: dict[str, float] = dict(self._counterparts[gender].get(key, {}))
        change_probability = gender_probabilities[_OTHER_GENDER[gender]]
        if sum(weights.values()) < 5 and len(key) <= _MAX_KEY_LENGTH and " " not in key:
            generated = {
                form: p for form, p in self._generate_cached(word, gender).items() if form not in weights
            }
            total = sum(generated.values())
            change_probability *= (
                1 if weights else min(1, total + 1e-6)
            )  # Poorly supported changes are unlikely.
            weights |= {form: _GENERATED_WEIGHT * p / max(total, 1) for form, p in generated.items()}
        weights = {
            form: weight * self._estimate_position_probability(_find_suffix_edit(key, form), run_position)
            for form, weight in weights.items()
        }
        either, total = (
            gender_probabilities["either"] * (_SINGLE_WORD_WEIGHT if run_position == "alone" else 1),
            sum(weights.values()),
        )
        form_weights = {key: either + _MIXED_SPAN_WEIGHT * gender_probabilities[gender]} | {
            f: change_probability * w / total for f, w in weights.items()
        }
        total = sum(form_weights.values())
        forms = [(form, log(total / p)) for form, p in sorted(form_weights.items()) if p > total / 1000]
        return WordCandidates(
            forms, log((gender_probabilities[gender] + either) / (change_probability + either))
        )

    def _estimate_position_probability(self, edit: tuple[str, str], run_position: str) -> float:
        """Return P(run position | edit). German seinem becomes ihrer before a changing noun, else ihrem."""
        edit_counts, overall_counts = (
            self._position_counts.get(edit, Counter()),
            self._position_counts.get(None, Counter()),
        )
        return (
            edit_counts[run_position] + 2 * (overall_counts[run_position] + 1) / (overall_counts.total() + 4)
        ) / (edit_counts.total() + 2)

    def _generate_forms(self, word: Word, gender: str) -> dict[str, float]:
        """Return generated forms of `word`. Their weights sum to under one if few training pairs support
        them.
        """
        key, capital = word
        generated: dict[str, float] = defaultdict(float)
        for case, case_weight in ((capital, 1 - _OTHER_CASE_WEIGHT), (not capital, _OTHER_CASE_WEIGHT)):
            if self.grammar.knows_tag(tag := _make_tag(gender, case)):
                for form, score in self.grammar.nbest(key, tag, 5):
                    support = self._edits[gender, _find_suffix_edit(key, form, anchored=True)] + 0.05
                    generated[form] += case_weight * exp(score) * support**0.5
        before, part, after = self._split_compound(key)
        known = self._counterparts[gender].get(part, Counter())
        scale = max(1, sum(generated.values())) * (
            _SUPPLETIVE_PART if part in self._suppletive else _REGULAR_PART
        )
        for form, count in known.items():
            # A short rest may be an ending that only the one gender has: des Vaters, der Mutter.
            for rest in (after, "") if len(after) in (1, 2) else (after,):
                generated[before + form + rest] += scale * count / known.total()
        return {
            f: p * (_ATTESTED_WEIGHT if f in self.bigrams.words else 1)
            for f, p in generated.items()
            if f != key
        }

    def _split_compound(self, key: str) -> tuple[str, str, str]:
        """Return `key` as (before, part, after) around its longest known word: final, unless suppletive."""
        for size in range(len(key) - 1, 3, -1):
            for start in range(len(key) - size, -1, -1):
                before, part, after = key[:start], key[start : start + size], key[start + size :]
                bounded = before[-1:] in ("", "-") or (len(after) < 3 and len(before) > 2)
                if bounded and (part in self._suppletive or (not after and self.is_gendered(part))):
                    return before, part, after
        return "", key, ""
