"""Training a lemmatiser.

The disambiguation weights must be fitted on words that are unseen or rare, as they are in use. So each fold
of the treebank gets its candidates from the other folds.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from zlib import crc32

from morphlattice.formats.garbage_collection import pause_garbage_collector
from morphlattice.formats.python_rows import RowSource, coerce_triples
from morphlattice.formats.treebanks import Token, read_treebank
from morphlattice.formats.triples import read_triples
from morphlattice.fst.errors import DataError, translate_import_errors
from morphlattice.fst.progress import Progress
from morphlattice.lemmatizer.candidate_features import is_unseen
from morphlattice.lemmatizer.candidate_generation import CandidateGenerator
from morphlattice.lemmatizer.disambiguation import (
    ValidationFold,
    fit_weights,
    get_annotation_level,
    make_word,
)
from morphlattice.lemmatizer.lemmatizer import Lemmatizer
from morphlattice.lemmatizer.sentences import coerce_token, iterate_sentences, list_words
from morphlattice.lemmatizer.split_words import remove_whole_word_lemmas
from morphlattice.lemmatizer.training_data import TrainingData
from morphlattice.lemmatizer.vocabulary import Pair, Vocabulary
from morphlattice.rerank.settings import Training

Treebank = str | Path | Iterable[Any]
"""A CoNLL-U file, or sentences as `sentences.list_words` takes them."""

Sentences = Sequence[Sequence[Token]]

_FOLD_COUNT, _SMALL_FOLD_COUNT, _SMALL_TOKEN_COUNT = 4, 8, 30_000


@pause_garbage_collector()
def build_lemmatizer(
    train: Treebank,
    *,
    dev: Treebank | None = None,
    unimorph: str | Path | RowSource = (),
    encoding: str | None = None,
    progress: Progress | None = None,
    rerank: bool | Training | None = False,
) -> Lemmatizer:
    """Return a lemmatiser trained on `train`. `dev` only fits weights. `unimorph` adds (lemma, form, tag)
    rows.

    `rerank` adds the transformer: `True`, or its training settings.
    """
    if rerank:
        with translate_import_errors():
            from morphlattice.lemmatizer.reranking import train_reranker
    training = rerank if isinstance(rerank, Training) else Training()
    if training.neural_only:
        raise DataError("neural_only=True does not apply to a lemmatiser, which always uses its lattice")
    report_progress = progress or (lambda stage, fold_index, total: None)
    sentences, dev_sentences = (
        _read_sentences(train, encoding),
        [] if dev is None else _read_sentences(dev, encoding),
    )
    report_progress("Inducing rules", 0, 0)
    training_data = TrainingData(_count_tokens(sentences), _read_table_pairs(unimorph, encoding))
    generator = CandidateGenerator(
        training_data.alphabet, training_data.select_training_pairs(training_data.vocabulary)
    )
    max_level = get_annotation_level(training_data.tokens)
    folds = [
        _make_fold(
            _normalize_sentences(training_data, dev_sentences), training_data.vocabulary, generator, max_level
        )
    ]
    # Holding out a quarter of a small treebank would make too many words unseen.
    fold_count = _SMALL_FOLD_COUNT if sum(map(len, sentences)) < _SMALL_TOKEN_COUNT else _FOLD_COUNT
    for fold_index, (vocabulary, held_out) in enumerate(
        _generate_folds(training_data, _normalize_sentences(training_data, sentences), fold_count)
    ):
        report_progress("Lemmatising held-out folds", fold_index, fold_count)
        folds.append(
            _make_fold(
                held_out,
                vocabulary,
                CandidateGenerator(training_data.alphabet, training_data.select_training_pairs(vocabulary)),
                max_level,
            )
        )
    report_progress("Fitting weights", 0, 0)
    weights = [fit_weights(folds, level) for level in range(max_level + 1)]
    reranker = (
        train_reranker(training_data, folds[-1 if dev is None else 0], training, progress) if rerank else None
    )
    generator.precompute_endings()
    lemmatizer = Lemmatizer(
        training_data, generator, weights, training_data.build_compound_splitter(), reranker
    )
    sources = (train, dev, unimorph)
    lemmatizer.source_paths = tuple(Path(path).absolute() for path in sources if isinstance(path, str | Path))
    return lemmatizer


def _read_sentences(source: Treebank, encoding: str | None) -> Sentences:
    """Return the sentences of `source` in canonical order. Raise `DataError` if no word has a lemma."""
    if isinstance(source, str | Path):
        name, sentences = str(source), read_treebank(source, encoding=encoding)
    else:
        name, sentences = (
            "the sentences",
            [
                [Token(*map(str.strip, coerce_token(word))) for word in list_words(sentence)]
                for sentence in iterate_sentences(source)
            ],
        )
        if not all(token.form for sentence in sentences for token in sentence):
            raise DataError(f"{name}: a word's form is empty")
    sentences = list(map(remove_whole_word_lemmas, sentences))
    if not any(token.lemma for sentence in sentences for token in sentence if token.form != "_"):
        raise DataError(f"{name}: no word has a LEMMA to learn from")
    return _sort_by_topic(sentences)


def _sort_by_topic(sentences: Sentences) -> Sentences:
    """Return `sentences` in an order that only their content decides.

    Sentences that share their rarest repeated lemma are adjacent, so a fold shares words as a new text does.
    """
    sentence_counts = Counter(
        lemma for sentence in sentences for lemma in {token.lemma for token in sentence}
    )

    def get_sort_key(sentence: Sequence[Token]) -> tuple[int, Sequence[Token]]:
        repeated = [(count, token.lemma) for token in sentence if (count := sentence_counts[token.lemma]) > 1]
        return crc32(min(repeated, default=(0, ""))[1].encode(errors="replace")), sentence

    return sorted(sentences, key=get_sort_key)


def _read_table_pairs(source: str | Path | RowSource, encoding: str | None) -> list[Pair]:
    """Return the sorted (form, lemma) pairs of `source`, without multiword forms, which no token matches."""
    rows = (
        read_triples(source, encoding=encoding) if isinstance(source, str | Path) else coerce_triples(source)
    )
    pairs = ((form.strip(), lemma.strip()) for lemma, form, _ in rows)
    return sorted((form, lemma) for form, lemma in pairs if form and lemma and " " not in form)


def _count_tokens(sentences: Sentences) -> Counter[Token]:
    return Counter([token for sentence in sentences for token in sentence if token.lemma])


def _normalize_sentences(training_data: TrainingData, sentences: Sentences) -> Sentences:
    normalized = {
        token: training_data.normalize_token(token)
        for token in {token for sentence in sentences for token in sentence}
    }
    return [[normalized[token] for token in sentence] for sentence in sentences]


def _generate_folds(
    training_data: TrainingData, sentences: Sentences, fold_count: int
) -> Iterator[tuple[Vocabulary, Sentences]]:
    """Yield the vocabulary of the other folds and the sentences of each contiguous fold."""
    for fold in range(fold_count):
        start, end = (len(sentences) * n // fold_count for n in (fold, fold + 1))
        if start < end:
            other_counts = _count_tokens([*sentences[:start], *sentences[end:]])
            yield Vocabulary(other_counts, training_data.vocabulary.inflection_table), sentences[start:end]


def _make_fold(
    sentences: Sentences, vocabulary: Vocabulary, generator: CandidateGenerator, level: int
) -> ValidationFold:
    """Return the fold of `sentences`, with generated lemmas for the words that `vocabulary` lacks."""
    words = dict.fromkeys(make_word(token, level) for sentence in sentences for token in sentence)
    return ValidationFold(
        sentences,
        vocabulary,
        generator.generate_candidates(word[1] for word in words if is_unseen(vocabulary, word)),
    )
