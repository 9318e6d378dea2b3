"""Finding the training rows that the other rows contradict.

A row is an outlier if its held-out decoding prefers another form. Its score is the log-odds that the row is a
corruption of a predicted form and not an irregular form. One edit is a likelier corruption than many, and so
is the form of another cell. Irregularity is likelier where other lemmas share the row's rule, or where the
lemma has more outliers.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from math import exp, log
from typing import NamedTuple

from rapidfuzz.distance import OSA

from morphlattice.fst.analysis.analyzer import Analyzer
from morphlattice.fst.automata.lattice import Ranking
from morphlattice.fst.generation.grammar import Grammar
from morphlattice.fst.generation.sources import Query
from morphlattice.fst.induction.lexicon import Entry
from morphlattice.fst.progress import Progress

_EXTRA_EDIT_ODDS, _WRONG_TAG_ODDS, _MIN_ERROR_ODDS = 0.1, 0.5, 0.02  # Each is relative to one edit.
_IRREGULAR_PROBABILITY = 0.001
_ILL_FORMED_COST = 3.0  # For a prediction with two vowels that no training form has in that order.
_MAX_OTHER_TAGS = 3


class Outlier(NamedTuple):
    row_index: int
    expected_form: str
    score: float
    matching_key: str | None
    """The key of another tag, for which the row's form is the predicted one."""


def find_outliers(
    grammar: Grammar, classes: Sequence[str], progress: Progress | None = None
) -> list[Outlier]:
    """Return the outliers by descending score. `classes` has the word class of each training tag."""
    entries = grammar.lexicon.entries
    if len({entry.lemma for entry in entries}) < 2:
        return []
    rankings = _find_mismatches(grammar, range(len(entries)), progress)
    if rankings and len(rankings) < len(entries):
        rankings = _recheck_mismatches(grammar, list(rankings))
    keys = _find_matching_keys(grammar, classes, list(rankings))
    lemma_counts = Counter(lemma for lemma, _ in {(entries[i].lemma, entries[i].tag_key) for i in rankings})
    rule_counts = Counter(
        (key, rule) for _, key, rule in {(e.lemma, e.tag_key, e.example.rule) for e in entries}
    )
    vowels = grammar.alphabet.vowels
    vowel_pairs = {pair for entry in entries for pair in _list_vowel_pairs(entry.form, vowels)}
    outliers = []
    for index, ranking in rankings.items():
        lemma, form, key, example = entries[index]
        score = _compute_log_odds(form, ranking, index in keys)
        score -= log(lemma_counts[lemma] * rule_counts[key, example.rule])
        score -= _ILL_FORMED_COST * (not vowel_pairs.issuperset(_list_vowel_pairs(ranking[0][0], vowels)))
        outliers.append(Outlier(index, ranking[0][0], score, keys.get(index)))
    return sorted(outliers, key=lambda outlier: (-round(outlier.score, 4), outlier.row_index))


def _list_vowel_pairs(form: str, vowels: frozenset[str]) -> list[tuple[str, str]]:
    return list(combinations(filter(vowels.__contains__, form), 2))


def _find_mismatches(
    grammar: Grammar, indices: Sequence[int], progress: Progress | None
) -> dict[int, Ranking]:
    """Return the held-out ranking of each row in `indices` whose form is not the first, by row index."""
    entries, rankings = grammar.lexicon.entries, {}
    queries = [(entries[index].lemma, entries[index].tag_key, None) for index in indices]
    for done_count, (position, decoding) in enumerate(grammar.decode_queries(queries), 1):
        ranking = decoding.rank_forms()
        if ranking and ranking[0][0] != entries[indices[position]].form:
            rankings[indices[position]] = ranking
        if progress and done_count % 100 == 0:
            progress("Checking rows", done_count, len(indices))
    return rankings


def _recheck_mismatches(grammar: Grammar, indices: Sequence[int]) -> dict[int, Ranking]:
    """Decode the rows in `indices` with none as a known cell, so that a typo affects no other cell."""
    entries, lexicon = grammar.lexicon.entries, grammar.lexicon
    excluded = {(entries[index].lemma, entries[index].form, entries[index].tag_key) for index in indices}
    queries = [
        Query(
            entry.lemma,
            entry.tag_key,
            {
                tag_index: form
                for tag_index, form in lexicon.get_paradigm(entry.lemma).items()
                if (entry.lemma, form, lexicon.tags.keys[tag_index]) not in excluded
            },
        )
        for entry in map(entries.__getitem__, indices)
    ]
    rankings = (decoding.rank_forms() for decoding in grammar.decoder.decode_queries(queries))
    return {
        i: ranking for i, ranking in zip(indices, rankings) if ranking and ranking[0][0] != entries[i].form
    }


def _compute_log_odds(form: str, ranking: Ranking, matches_other_tag: bool) -> float:
    min_odds = _WRONG_TAG_ODDS if matches_other_tag else _MIN_ERROR_ODDS
    error_probability = sum(
        exp(-cost) * max(_EXTRA_EDIT_ODDS ** (OSA.distance(other, form) - 1), min_odds)
        for other, cost in ranking
        if other != form
    )
    own_probability = sum(exp(-cost) for other, cost in ranking if other == form)
    return log(error_probability / (_IRREGULAR_PROBABILITY + own_probability))


def _find_matching_keys(grammar: Grammar, classes: Sequence[str], indices: Sequence[int]) -> dict[int, str]:
    """Return, by row index, another tag whose attested or predicted form is the row's."""
    if not indices:
        return {}
    entries, analyzer = grammar.lexicon.entries, Analyzer(grammar, classes)
    pairs = [(i, key) for i in indices for key in _list_other_keys(entries[i], analyzer, grammar)]
    forms = grammar.find_best_forms([(entries[index].lemma, key, None) for index, key in pairs])
    return {index: key for (index, key), form in zip(pairs[::-1], forms[::-1]) if form == entries[index].form}


def _list_other_keys(entry: Entry, analyzer: Analyzer, grammar: Grammar) -> list[str]:
    """Return other tags that can give the form of `entry`: those that the lemma lacks, then the nearest."""
    tags, paradigm = grammar.lexicon.tags, grammar.lexicon.get_paradigm(entry.lemma)
    parsed = {parse.tag_index for parse in analyzer.parse_form(entry.form)[1] if parse.lemma == entry.lemma}
    indices = (parsed - paradigm.keys()) | {index for index, form in paradigm.items() if form == entry.form}
    distances = tags.compute_distances(entry.tag_key)
    ordered = sorted(indices - {tags.index[entry.tag_key]}, key=lambda i: (i in paradigm, distances[i], i))
    return [tags.keys[index] for index in ordered[:_MAX_OTHER_TAGS]]
