"""Selecting a word's lemma with a log-linear model, fitted on sentences held out from the vocabulary."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from math import inf
from typing import NamedTuple

from morphlattice.formats.treebanks import Token
from morphlattice.lemmatizer.candidate_features import (
    CASE_FAMILIES,
    CHANGED,
    NO_EDIT,
    PRIOR_WEIGHTS,
    UNCHANGED,
    Candidate,
    Word,
    extract_context_features,
    extract_word_features,
    is_unseen,
    list_candidates,
)
from morphlattice.lemmatizer.sparse_features import Features, TrainingInstances, Weights
from morphlattice.lemmatizer.spelling import lower_case
from morphlattice.lemmatizer.vocabulary import Vocabulary

FORMS_ONLY, WITH_UPOS, WITH_FEATS = range(3)
"""The annotation levels. Each has separate weights."""

_UNCONDITIONED = ""
_CONTEXT_FEATURE_VALUE = 0.6
_L2_PENALTY = 2.0
_MARGIN = 2.5
_ZEROS = repeat(0.0)


class ValidationFold(NamedTuple):
    """Held-out sentences, the vocabulary of the others, and the generated lemmas of unseen words."""

    sentences: Sequence[Sequence[Token]]
    vocabulary: Vocabulary
    generated_costs: Mapping[str, Mapping[str, float]]


AmbiguousCandidates = list[tuple[str, float, list[dict[str, float]]]]
"""Lemmas left for the context to decide, each with its score so far and its properties' weights."""


def get_annotation_level(tokens: Iterable[Token]) -> int:
    """Return the richest annotation level among `tokens`."""
    return max(
        [WITH_FEATS if token.feats else WITH_UPOS for token in tokens if token.upos], default=FORMS_ONLY
    )


def make_word(token: Token, level: int) -> Word:
    """Return `token` as a `Word`, without the annotation above `level`."""
    upos = token.upos if level >= WITH_UPOS else ""
    return token.form, lower_case(token.form), upos, token.feats if upos and level >= WITH_FEATS else ""


def fit_weights(folds: Sequence[ValidationFold], level: int) -> Weights:
    """Return the weights for annotation `level`, fitted on the held-out sentences of `folds`."""
    instances = TrainingInstances()
    for sentences, vocabulary, generated_costs in folds:
        feature_cache: dict[Word, tuple[list[Candidate], list[str], list[Features]]] = {}
        for sentence in sentences:
            forms = [token.form for token in sentence]
            for index, token in enumerate(sentence):
                word = make_word(token, level)
                if word not in feature_cache:
                    costs = generated_costs.get(word[1], {}) if is_unseen(vocabulary, word) else None
                    result = list_candidates(vocabulary, word, costs)
                    candidates = [] if isinstance(result, str) else result
                    feature_cache[word] = (
                        candidates,
                        [candidate[0] for candidate in candidates],
                        _build_feature_rows(instances, word, candidates),
                    )
                candidates, lemmas, features = feature_cache[word]
                if token.lemma in lemmas:
                    feature_names, rows = extract_context_features(vocabulary, forms, index), []
                    for (*_, properties), (columns, values) in zip(candidates, features):
                        context_columns = instances.get_columns(properties, feature_names)
                        rows.append(
                            (
                                columns + context_columns,
                                values + [_CONTEXT_FEATURE_VALUE] * len(context_columns),
                            )
                        )
                    instances.add_instance(rows, lemmas.index(token.lemma))
    return instances.fit_weights(_L2_PENALTY, {_UNCONDITIONED: PRIOR_WEIGHTS})


def _build_feature_rows(
    instances: TrainingInstances, word: Word, candidates: Sequence[Candidate]
) -> list[Features]:
    """Return each candidate's features that do not depend on the neighbouring words."""
    feature_names, features = extract_word_features(word) if candidates else [], []
    for _, real_features, binary_features, properties in candidates:
        binary_columns = instances.get_columns([_UNCONDITIONED], binary_features) + instances.get_columns(
            properties, feature_names
        )
        real_columns = instances.get_columns([_UNCONDITIONED], [name for name, _ in real_features])
        features.append(
            (real_columns + binary_columns, [value for _, value in real_features] + [1] * len(binary_columns))
        )
    return features


def compress_weights(weights: Weights) -> Weights:
    """Return equivalent weights with fewer properties to look up.

    Only score differences matter. Where every candidate has one property of a family, one of them can be 0.
    """
    rows = dict(weights)

    def add_weights(property_name: str, row: Mapping[str, float], sign: int) -> None:
        merged = rows[property_name] = dict(rows.get(property_name, {}))
        for feature_name, weight in row.items():
            merged[feature_name] = merged.get(feature_name, 0) + sign * weight

    add_weights(NO_EDIT, rows.pop(UNCHANGED, {}), 1)
    add_weights(NO_EDIT, rows.pop(CHANGED, {}), -1)
    for reference_property, *others in CASE_FAMILIES:
        row = rows.pop(reference_property, {})
        for other in others:
            add_weights(other, row, -1)
    return rows


def score_candidates(
    weights: Weights, word: Word, candidates: Sequence[Candidate]
) -> str | AmbiguousCandidates:
    """Return the best lemma if it leads by more than `_MARGIN`, or else the candidates within that margin."""
    feature_names, get_weight = extract_word_features(word), weights[_UNCONDITIONED].get
    property_scores: dict[str, float] = {}
    ambiguous: AmbiguousCandidates = []
    best = -inf
    for lemma, real_features, binary_features, properties in candidates:
        score, rows = sum(map(get_weight, binary_features, _ZEROS)), []
        for name, value in real_features:
            score += get_weight(name, 0) * value
        for property_name in properties:
            if row := weights.get(property_name):
                if property_name not in property_scores:
                    property_scores[property_name] = sum(map(row.get, feature_names, _ZEROS))
                score += property_scores[property_name]
                rows.append(row)
        ambiguous.append((lemma, score, rows))
        if score > best:
            best = score
    ambiguous = [candidate for candidate in ambiguous if candidate[1] >= best - _MARGIN]
    return ambiguous if len(ambiguous) > 1 else ambiguous[0][0]


def choose_in_context(ambiguous: AmbiguousCandidates, feature_names: Sequence[str]) -> str:
    """Return the best lemma given the context's `feature_names`. A tie goes to the first candidate."""
    best_score, best_lemma = -inf, ""
    for lemma, score, rows in ambiguous:
        for row in rows:
            score += _CONTEXT_FEATURE_VALUE * sum(map(row.get, feature_names, _ZEROS))
        if score > best_score:
            best_score, best_lemma = score, lemma
    return best_lemma
