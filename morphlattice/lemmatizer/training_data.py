"""A lemmatiser's training tokens, and the vocabulary and rules derived from them."""

from collections import Counter
from collections.abc import Iterable, Mapping

from morphlattice.formats.treebanks import Token
from morphlattice.formats.triples import normalize_word
from morphlattice.lemmatizer.candidate_generation import TrainingPair, induce_training_pairs
from morphlattice.lemmatizer.compounds import CompoundSplitter, find_boundary_marker, remove_boundary_markers
from morphlattice.lemmatizer.sparse_features import Weights
from morphlattice.lemmatizer.spelling import lower_case
from morphlattice.lemmatizer.vocabulary import InflectionTable, Pair, Vocabulary

_MAX_TABLE_PAIRS = 2_000


def normalize_token(word: str) -> str:
    """Return `word` composed, with straight apostrophes, and without invisible marks unless it has only
    those.
    """
    return (normalize_word(word) or word).replace("’", "'")


class TrainingData:
    def __init__(self, tokens: Mapping[Token, int], table_pairs: Iterable[Pair]) -> None:
        """`tokens` has the token counts. `table_pairs` are (form, lemma) from inflection tables."""
        self.tokens = tokens
        self.boundary_marker = find_boundary_marker(token[:2] for token in tokens)
        self.marked_lemmas: dict[str, str] = {}
        """Each normalized lemma's most common spelling in training, with its boundary markers."""
        self.written_lemmas = {token.lemma for token in tokens}
        normalized_counts: Counter[Token] = Counter()
        for token, count in sorted(tokens.items(), key=lambda item: -item[1]):
            normalized_counts[normalized := self.normalize_token(token)] += count
            self.marked_lemmas.setdefault(normalized.lemma, token.lemma)
        self.vocabulary = Vocabulary(
            normalized_counts,
            InflectionTable((normalize_token(form), normalize_token(lemma)) for form, lemma in table_pairs),
        )
        pairs = self.vocabulary.inflection_table.pairs
        self._table_pairs = [
            (lower_case(form), lower_case(lemma))
            for form, lemma in pairs[:: len(pairs) // _MAX_TABLE_PAIRS + 1]
        ]
        self.alphabet, self.training_pairs = induce_training_pairs(
            list(dict.fromkeys(self.vocabulary.pairs + self._table_pairs))
        )

    def normalize_token(self, token: Token) -> Token:
        """Return `token` with its form and lemma normalized and its boundary markers removed."""
        form = normalize_token(token.form)
        return Token(
            form,
            remove_boundary_markers(form, normalize_token(token.lemma), self.boundary_marker),
            token.upos,
            token.feats,
        )

    def select_training_pairs(self, vocabulary: Vocabulary) -> list[TrainingPair]:
        """Return the training pairs of `vocabulary` and of the inflection tables."""
        return [
            self.training_pairs[pair]
            for pair in dict.fromkeys(vocabulary.pairs + self._table_pairs)
            if pair in self.training_pairs
        ]

    def build_compound_splitter(self, weights: Weights | None = None) -> CompoundSplitter | None:
        """Return the compound splitter, or None if no lemma marks boundaries. `weights=None` fits them."""
        pairs = ((normalize_token(token.form), normalize_token(token.lemma)) for token in self.tokens)
        return CompoundSplitter(self.boundary_marker, pairs, weights) if self.boundary_marker else None
