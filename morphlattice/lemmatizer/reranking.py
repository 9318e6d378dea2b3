"""Reranking generated lemmas with the transformer. Importing this module imports torch.

The networks map forms to lemmas. They score the generated lemmas and add their own, and the mixed cost
replaces the generator's in the disambiguation.
"""

import json
from collections.abc import Sequence

import numpy as np

from morphlattice.fst.automata.lattice import Ranking, normalize_costs
from morphlattice.fst.progress import Progress
from morphlattice.lemmatizer.candidate_generation import CandidateGenerator
from morphlattice.lemmatizer.disambiguation import ValidationFold
from morphlattice.lemmatizer.spelling import lower_case
from morphlattice.lemmatizer.training_data import TrainingData
from morphlattice.rerank.batches import Corpus
from morphlattice.rerank.encoding import NetworkInput
from morphlattice.rerank.ensemble import Ensemble, train_ensemble
from morphlattice.rerank.mixing import DEFAULT_WEIGHTS, QueryFeatures, compute_log_probabilities, fit_mix
from morphlattice.rerank.rescoring import ScoredCandidates, score_nbest_lists
from morphlattice.rerank.settings import Training

_QUERY_FEATURES = QueryFeatures._make([1] + [0] * (len(QueryFeatures._fields) - 1))
_MAX_RERANKED_LENGTH = 40
_MAX_VALIDATION_WORDS = 600
_BEAM = 7.0


class LemmaReranker:
    def __init__(self, ensemble: Ensemble, weights: np.ndarray) -> None:
        self.ensemble, self.weights = ensemble, weights

    def rerank_lemmas(self, generator: CandidateGenerator, encoded_forms: Sequence[str]) -> list[Ranking]:
        """Return each form's lemmas ranked by mixed cost. An overlong form keeps the generator's ranking."""
        queried_forms = [
            encoded_form for encoded_form in encoded_forms if 0 < len(encoded_form) <= _MAX_RERANKED_LENGTH
        ]
        rankings = {}
        for encoded_form, (_, lemmas, features) in zip(
            queried_forms, _score_lemmas(self.ensemble, generator, queried_forms)
        ):
            costs = (-compute_log_probabilities(features, _QUERY_FEATURES, self.weights)[:-1]).tolist()
            ranking = normalize_costs(sorted(zip(lemmas, costs), key=lambda path: path[::-1]))
            rankings[encoded_form] = [(lemma, cost) for lemma, cost in ranking if cost < _BEAM]
        return [
            rankings.get(encoded_form) or generator.rank_lemmas(encoded_form)
            for encoded_form in encoded_forms
        ]

    def dump_parts(self) -> dict[str, bytes]:
        """Return the reranker's parts of a model file."""
        return {"mix.json": json.dumps(self.weights.tolist()).encode(), **self.ensemble.dump_parts()}

    @classmethod
    def parse_parts(cls, parts: dict[str, bytes]) -> LemmaReranker:
        """Return the reranker that `dump_parts` stored. Malformed parts raise `KeyError`, `TypeError` or
        `ValueError`.
        """
        weights = np.array(json.loads(parts["mix.json"]), float).reshape(DEFAULT_WEIGHTS.shape)
        return cls(Ensemble.parse_parts(parts), weights)


def _score_lemmas(
    ensemble: Ensemble, generator: CandidateGenerator, encoded_forms: Sequence[str]
) -> list[ScoredCandidates]:
    """Return each form's candidate lemmas, scored by the generator and the networks."""
    rankings = [
        generator.rank_lemmas(encoded_form) or [(encoded_form, 0.0)] for encoded_form in encoded_forms
    ]
    return score_nbest_lists(
        ensemble,
        generator.alphabet,
        [NetworkInput(encoded_form, ()) for encoded_form in encoded_forms],
        rankings,
    )


def train_reranker(
    training_data: TrainingData, fold: ValidationFold, training: Training, progress: Progress | None
) -> LemmaReranker:
    """Return a trained reranker. Its mix is fitted on `fold`'s unseen words before the networks see them."""
    generator = CandidateGenerator(
        training_data.alphabet, training_data.select_training_pairs(fold.vocabulary)
    )
    pairs = dict.fromkeys(
        (lower_case(token.form), lower_case(token.lemma))
        for sentence in fold.sentences
        for token in sentence
        if token.lemma
    )
    unseen_pairs = [
        pair
        for pair in pairs
        if pair[0] not in fold.vocabulary.most_common_lemmas and max(map(len, pair)) <= _MAX_RERANKED_LENGTH
    ]
    rows = []
    for form, lemma in unseen_pairs[:: len(unseen_pairs) // _MAX_VALIDATION_WORDS + 1]:
        oov_symbols: list[str] = []
        if encoded_form := generator.encode_word(form, oov_symbols):
            rows.append((encoded_form, generator.encode_word(lemma, oov_symbols)))
    training_pairs, queried_forms = (
        list(training_data.training_pairs.values()),
        {encoded_form for encoded_form, _ in rows},
    )
    held_out = frozenset(
        index
        for index, training_pair in enumerate(training_pairs)
        if training_pair.example.source in queried_forms
    )
    if len(held_out) == len(training_pairs):
        held_out, rows = frozenset(), []
    inputs = [NetworkInput(training_pair.example.source, ()) for training_pair in training_pairs]
    corpus = Corpus(
        training_data.alphabet, inputs, [training_pair.lemma for training_pair in training_pairs], held_out
    )
    validation_ensemble, final_ensemble = train_ensemble([corpus], training, progress)
    scored_lists = _score_lemmas(validation_ensemble, generator, [encoded_form for encoded_form, _ in rows])
    instances = [
        scored.make_instance(_QUERY_FEATURES, gold_lemma)
        for scored, (_, gold_lemma) in zip(scored_lists, rows)
    ]
    return LemmaReranker(final_ensemble, fit_mix(instances))
