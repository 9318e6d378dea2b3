"""The lemmatiser that users query, and its model file."""

import json
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from morphlattice.formats.container import read_container, write_container
from morphlattice.formats.garbage_collection import pause_garbage_collector
from morphlattice.formats.treebanks import Token
from morphlattice.fst.errors import DataError, ModelError, translate_import_errors
from morphlattice.lemmatizer.candidate_features import (
    Word,
    extract_context_features,
    is_unseen,
    list_candidates,
)
from morphlattice.lemmatizer.candidate_generation import CandidateGenerator
from morphlattice.lemmatizer.compounds import CompoundSplitter
from morphlattice.lemmatizer.disambiguation import (
    FORMS_ONLY,
    AmbiguousCandidates,
    choose_in_context,
    compress_weights,
    get_annotation_level,
    make_word,
    score_candidates,
)
from morphlattice.lemmatizer.sentences import coerce_token, iterate_sentences, list_words
from morphlattice.lemmatizer.sparse_features import Weights
from morphlattice.lemmatizer.spelling import lower_case
from morphlattice.lemmatizer.split_words import is_first_part
from morphlattice.lemmatizer.training_data import TrainingData, normalize_token

if TYPE_CHECKING:
    from morphlattice.lemmatizer.reranking import LemmaReranker

KIND, VERSION = "lemmatizer", 1

_CACHED_WORDS, _CACHED_COMPOUNDS = 300_000, 50_000

Key = str | Word
"""A cache key: the caller's form, with its tags if the annotation level uses them."""


class _ParsedSentence(NamedTuple):
    level: int
    original_forms: Sequence[str]
    forms: Sequence[str]
    """Normalized, for the context features."""
    keys: Sequence[Key]


class Lemmatizer:
    """Lemmatises running text. A sentence's lemmas depend on that sentence alone."""

    def __init__(
        self,
        training_data: TrainingData,
        generator: CandidateGenerator,
        weights: Sequence[Weights],
        compound_splitter: CompoundSplitter | None,
        reranker: LemmaReranker | None = None,
    ) -> None:
        self.training_data, self.generator, self.weights = training_data, generator, weights
        self.compound_splitter, self.reranker = compound_splitter, reranker
        self._result_caches: list[dict[Key, str | AmbiguousCandidates]] = [{} for _ in weights]
        self.source_paths: tuple[Path, ...] = ()
        """The files that it was built or loaded from, which limit a saved file's permissions."""
        self._compressed_weights = list(map(compress_weights, weights))
        self._insert_markers = (
            lru_cache(_CACHED_COMPOUNDS)(compound_splitter.insert_markers) if compound_splitter else None
        )

    def lemmatize(self, words: Iterable[str | Token]) -> list[str]:
        """Return the lemma of each word of one sentence. The UPOS and FEATS of a `Token` are used."""
        return self.lemmatize_batch([words])[0]

    @pause_garbage_collector()
    def lemmatize_batch(self, sentences: Iterable[Iterable[str | Token]]) -> list[list[str]]:
        """Return the lemmas of each sentence, as `lemmatize` does."""
        parsed_sentences = [self._parse_sentence(sentence) for sentence in iterate_sentences(sentences)]
        results = {
            level: self._fill_cache(
                level, [parsed.keys for parsed in parsed_sentences if parsed.level == level]
            )
            for level in {parsed.level for parsed in parsed_sentences}
        }
        vocabulary, lemma_lists = self.training_data.vocabulary, []
        for level, original_forms, forms, keys in parsed_sentences:
            lemmas: list = list(map(results[level].__getitem__, keys))
            for index, result in enumerate(lemmas):
                if type(result) is not str:
                    lemma = choose_in_context(result, extract_context_features(vocabulary, forms, index))
                    lemmas[index] = self._restore_spelling(lemma, original_forms[index], forms[index])
            lemma_lists.append(lemmas)
        return lemma_lists

    def _parse_sentence(self, sentence: Iterable[str | Token]) -> _ParsedSentence:
        """Return the annotation level, forms and cache keys of `sentence`."""
        words = list_words(sentence)
        level, keys = FORMS_ONLY, words
        if set(map(type, words)) != {str}:
            tokens = list(map(coerce_token, words))
            level = min(get_annotation_level(tokens), len(self.weights) - 1)
            words = [token.form for token in tokens]
            keys = [make_word(token, level) for token in tokens] if level else words
        if not all(words):
            raise DataError(f"word {words.index('') + 1} of a sentence is empty")
        return _ParsedSentence(
            level, words, words if "".join(words).isascii() else list(map(normalize_token, words)), keys
        )

    def _fill_cache(self, level: int, sentences: list[Sequence[Key]]) -> dict[Key, str | AmbiguousCandidates]:
        """Return the cache of annotation `level`, after adding every word of `sentences` to it."""
        if len(self._result_caches[level]) > _CACHED_WORDS:
            self._result_caches[level] = {}  # Not cleared in place, since another thread may be reading it.
        results, vocabulary = self._result_caches[level], self.training_data.vocabulary
        words: dict[Key, Word] = {}
        for key in dict.fromkeys(chain.from_iterable(sentences)):
            if key not in results:
                form, _, upos, feats = (key, "", "", "") if isinstance(key, str) else key
                form = form if form.isascii() else normalize_token(form)
                words[key] = form, lower_case(form), upos, feats
        unseen = {key: word[1] for key, word in words.items() if is_unseen(vocabulary, word)}
        generated_costs = self.generator.generate_candidates(
            unseen.values(), self.reranker.rerank_lemmas if self.reranker else None
        )
        for key, word in words.items():
            candidates = list_candidates(
                vocabulary, word, generated_costs[word[1]] if key in unseen else None
            )
            result = (
                candidates
                if isinstance(candidates, str)
                else score_candidates(self._compressed_weights[level], word, candidates)
            )
            if isinstance(result, str):
                result = self._restore_spelling(result, key if isinstance(key, str) else key[0], word[0])
            results[key] = result
        return results

    def _restore_spelling(self, lemma: str, original_form: str, form: str) -> str:
        """Return `lemma` as spelled in training, or with boundary markers and the form's Unicode style."""
        if marked_lemma := self.training_data.marked_lemmas.get(lemma):
            return (
                original_form
                if lemma == form
                and "’" in original_form
                and original_form in self.training_data.written_lemmas
                else marked_lemma
            )
        if self._insert_markers:
            lemma = self._insert_markers(lemma)
        if lemma == form:
            return original_form
        if "’" in original_form:
            lemma = lemma.replace("'", "’")
        return (
            lemma if unicodedata.is_normalized("NFC", original_form) else unicodedata.normalize("NFD", lemma)
        )

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write the model file, which has the training words with their counts but no sentence.

        `force` replaces an existing file that is not a lemmatiser.
        """
        write_container(path, KIND, VERSION, self._dump_parts(), sources=self.source_paths, force=force)

    def __reduce__(self) -> tuple:
        return _parse_parts, (self._dump_parts(),), {"source_paths": self.source_paths}

    def _dump_parts(self) -> dict[str, bytes]:
        """Return the parts of the model file."""
        document = {
            "tokens": [[*token, count] for token, count in self.training_data.tokens.items()],
            "listed": self.training_data.vocabulary.inflection_table.pairs,
            "weights": self.weights,
            "joints": self.compound_splitter.weights if self.compound_splitter else {},
            "endings": self.generator.dump_endings(),
        }
        parts = {"lemmatizer.json": json.dumps(document).encode()}
        return parts | (self.reranker.dump_parts() if self.reranker else {})


@pause_garbage_collector()
def load_lemmatizer(path: str | Path, *, rerank: bool | None = None) -> Lemmatizer:
    """Return the lemmatiser that `Lemmatizer.save` wrote, with its transformer if it has one.

    `rerank=False` omits the transformer and needs no torch. `rerank=True` raises `ModelError` if there is
    none.
    """
    _, parts = read_container(path, KIND, VERSION)
    if rerank and len(parts) == 1:
        raise ModelError(f"{path}: rerank=True, but the lemmatiser was built without a transformer")
    try:
        lemmatizer = _parse_parts(parts, rerank is not False)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ModelError(f"{path}: the lemmatiser is malformed; build it again") from error
    lemmatizer.source_paths = (Path(path).absolute(),)
    return lemmatizer


def _parse_parts(parts: dict[str, bytes], rerank: bool = True) -> Lemmatizer:
    """Return the lemmatiser of a model file's `parts`, with any transformer if `rerank` is true."""
    document = json.loads(parts["lemmatizer.json"])
    stored_counts = {Token(*row[:4]): row[4] for row in document["tokens"]}
    # Earlier releases stored the first parts of split words, and may have tabulated their rules.
    token_counts = {token: count for token, count in stored_counts.items() if not is_first_part(token)}
    training_data = TrainingData(token_counts, document["listed"])
    generator = CandidateGenerator(
        training_data.alphabet, training_data.select_training_pairs(training_data.vocabulary)
    )
    if "endings" in document and len(token_counts) == len(stored_counts):
        generator.load_endings(**document["endings"])
    reranker = None
    if rerank and len(parts) > 1:
        with translate_import_errors():
            from morphlattice.lemmatizer.reranking import LemmaReranker

        reranker = LemmaReranker.parse_parts(parts)
    return Lemmatizer(
        training_data,
        generator,
        document["weights"],
        training_data.build_compound_splitter(document["joints"]),
        reranker,
    )
