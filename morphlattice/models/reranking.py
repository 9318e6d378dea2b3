"""Models with a transformer beside the lattice. Importing this module imports torch."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from morphlattice.fst.generation.fitting import Answered
from morphlattice.fst.generation.grammar import Grammar
from morphlattice.fst.induction.folds import generate_folds
from morphlattice.fst.progress import Progress
from morphlattice.models.model import Model
from morphlattice.rerank.batches import Corpus
from morphlattice.rerank.encoding import NetworkInput
from morphlattice.rerank.ensemble import train_ensemble
from morphlattice.rerank.reranker import Reranker
from morphlattice.rerank.settings import Training

_VALIDATION_ROW_COUNT = 600


def restore_reranker(model: Model, parts: dict[str, bytes], neural_only: bool | None) -> Model:
    """Return `model` with the reranker in `parts`. `neural_only=None` keeps the saved setting."""
    reranker = Reranker.parse_parts(parts, {row.tag for row in model.rows})
    return model.with_reranker(
        reranker if neural_only is None else replace(reranker, neural_only=neural_only)
    )


class TrainingSet(NamedTuple):
    """One language's model, encoded dev rows, and extra input features."""

    model: Model
    dev: Sequence[Answered] = ()
    context: tuple[str, ...] = ()


def add_rerankers(
    training_sets: Sequence[TrainingSet], training: Training, progress: Progress | None = None
) -> list[Model]:
    """Return each model with a reranker: one shared ensemble, and its own mixture weights."""
    splits = [_split_validation_rows(training_set) for training_set in training_sets]
    validation_ensemble, final_ensemble = train_ensemble(
        [corpus for corpus, _, _ in splits], training, progress
    )
    models = []
    for index, (training_set, (_, grammar, rows)) in enumerate(zip(training_sets, splits)):
        if progress:
            progress("Mixing the scores", index, len(training_sets))
        fitted = Reranker(validation_ensemble, training_set.context).fit_mix(grammar, rows)
        models.append(
            training_set.model.with_reranker(
                replace(fitted, ensemble=final_ensemble, neural_only=training.neural_only)
            )
        )
    return models


def _split_validation_rows(training_set: TrainingSet) -> tuple[Corpus, Grammar, Sequence[Answered]]:
    """Return the training corpus, a grammar without the validation rows, and the validation rows."""
    grammar = training_set.model.grammar
    entries, features = grammar.lexicon.distinct_entries, grammar.lexicon.tags.get_features
    inputs = [NetworkInput(entry.lemma, features(entry.tag_key) + training_set.context) for entry in entries]
    corpus = Corpus(grammar.alphabet, inputs, [entry.form for entry in entries])
    if training_set.dev:
        return (
            corpus,
            grammar,
            sorted(training_set.dev)[:: len(training_set.dev) // _VALIDATION_ROW_COUNT + 1],
        )
    for train_entries, validation_entries in generate_folds(entries, _VALIDATION_ROW_COUNT):
        cells = {(entry.lemma, entry.tag_key) for entry in train_entries}
        held_out = frozenset(
            i for i, entry in enumerate(entries) if (entry.lemma, entry.tag_key) not in cells
        )
        fold_grammar = Grammar(grammar.alphabet, train_entries, grammar.weights)
        return (
            replace(corpus, held_out=held_out),
            fold_grammar,
            [(entry.lemma, entry.form, entry.tag_key) for entry in validation_entries],
        )
    return corpus, grammar, ()
