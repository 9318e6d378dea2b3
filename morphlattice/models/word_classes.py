"""Word classes: the part of speech of a lemma, and the tags of its paradigm."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from math import exp, log

from morphlattice.fst.alphabet.tag_schemes import get_part_of_speech
from morphlattice.fst.errors import DataError
from morphlattice.fst.induction.lexicon import Lexicon
from morphlattice.models.lexical_features import LexicalFeatures, has_features

_MAX_SUFFIX_LENGTH = 5
_SMOOTHING_COUNT = 2
_MIN_LIKELY_PROBABILITY = 0.05

type Affix = tuple[str, str]
"""A side, "prefix" or "suffix", and a label string."""
_EMPTY_AFFIX = "", ""


class WordClasses:
    """The training tags and lemmas by part of speech."""

    def __init__(
        self, tags_by_key: Mapping[str, str], lexicon: Lexicon, lexical_features: LexicalFeatures
    ) -> None:
        self._tags_by_key, self._lexicon, self._lexical_features = tags_by_key, lexicon, lexical_features
        self._pos_by_key = {key: get_part_of_speech(key) for key in lexicon.tags.keys}
        self._features_by_pos: dict[str, set[str]] = {}
        for key, pos in self._pos_by_key.items():
            self._features_by_pos.setdefault(pos, set()).update(lexicon.tags.get_features(key))

    @cached_property
    def _pos_counts(self) -> dict[Affix, Counter[str]]:
        """For each affix, the number of training lemmas that have it, by part of speech."""
        counts: dict[Affix, Counter[str]] = defaultdict(Counter)
        lexemes = {(entry.lemma, self._pos_by_key[entry.tag_key]) for entry in self._lexicon.entries}
        for lemma, pos in sorted(lexemes):
            for affix in _list_affixes(lemma):
                counts[affix][pos] += 1
        return counts

    def find_foreign_features(self, tag_key: str) -> list[tuple[str, str]]:
        """Return (part of speech, feature) for each such pair in `tag_key` that no training tag has."""
        if not (pos := get_part_of_speech(tag_key)) or pos not in self._features_by_pos:
            return []
        features = self._lexicon.tags.get_features(tag_key)
        return [(pos, feature) for feature in features if feature not in self._features_by_pos[pos]]

    def list_tags(self, encoded_lemma: str, known_keys: Sequence[str], pos: str | None) -> list[str]:
        """Return the sorted tags of the lemma's paradigm. `known_keys` are those of its supplied forms."""
        lemma_keys = self._list_lemma_keys(encoded_lemma, known_keys)
        if pos:
            if not (keys := [key for key in self._pos_by_key if has_features(key, pos)]):
                names = ", ".join(sorted(self._features_by_pos.keys() - {""})) or "none"
                raise DataError(f"no training tag has {pos}; the parts of speech are: {names}")
        else:
            probabilities = self._estimate_parts_of_speech(encoded_lemma, lemma_keys)
            maximum = max(probabilities.values())
            best = [name for name, probability in probabilities.items() if probability == maximum]
            lemma_pos = best if maximum == 1 else best[:1]
            keys = [key for key, name in self._pos_by_key.items() if name in lemma_pos]
        return self._select_class_tags(keys, lemma_keys)

    def list_likely_tags(self, encoded_lemma: str, known_keys: Sequence[str]) -> dict[str, float]:
        """Return the tags of each likely part of speech with its probability, the most probable first."""
        lemma_keys = self._list_lemma_keys(encoded_lemma, known_keys)
        probabilities = self._estimate_parts_of_speech(encoded_lemma, lemma_keys)
        threshold = min(_MIN_LIKELY_PROBABILITY, max(probabilities.values()))
        return {
            tag: probability
            for pos, probability in sorted(probabilities.items(), key=lambda item: (-item[1], item[0]))
            if probability >= threshold
            for tag in self._select_class_tags(
                [key for key, name in self._pos_by_key.items() if name == pos], lemma_keys
            )
        }

    def _list_lemma_keys(self, encoded_lemma: str, known_keys: Sequence[str]) -> Sequence[str]:
        return known_keys or [entry.tag_key for entry in self._lexicon.get_entries(encoded_lemma)]

    def _select_class_tags(self, keys: Sequence[str], lemma_keys: Sequence[str]) -> list[str]:
        """Return the sorted tags of those `keys` whose lexical features agree with `lemma_keys`."""
        classes = self._lexical_features.get_classes(lemma_keys)
        classified_pos = {name for name, _ in classes}
        matching_keys = [
            key
            for key in keys
            if self._pos_by_key[key] not in classified_pos or self._lexical_features.classes[key] in classes
        ]
        return sorted(self._tags_by_key[key] for key in matching_keys or keys)

    def _estimate_parts_of_speech(self, encoded_lemma: str, lemma_keys: Sequence[str]) -> dict[str, float]:
        """Return 1 for each part of speech in `lemma_keys`, or else a naive Bayes posterior from affixes."""
        if attested := set(map(get_part_of_speech, lemma_keys)) & self._features_by_pos.keys():
            return dict.fromkeys(attested, 1.0)
        totals = self._pos_counts[_EMPTY_AFFIX]
        prior = {pos: count / totals.total() for pos, count in totals.items()}
        scores = {pos: -log(probability) for pos, probability in prior.items()}
        for side in "suffix", "prefix":
            posterior = prior
            for affix in _list_affixes(encoded_lemma):
                if affix[0] == side and (counts := self._pos_counts.get(affix)):
                    posterior = {
                        pos: (counts[pos] + _SMOOTHING_COUNT * p) / (counts.total() + _SMOOTHING_COUNT)
                        for pos, p in posterior.items()
                    }
            scores = {pos: score + log(posterior[pos]) for pos, score in scores.items()}
        total = sum(map(exp, scores.values()))
        return {pos: exp(score) / total for pos, score in scores.items()}


def _list_affixes(lemma: str) -> list[Affix]:
    suffixes = [("suffix", lemma[-length:]) for length in range(1, min(len(lemma), _MAX_SUFFIX_LENGTH) + 1)]
    return [_EMPTY_AFFIX, *suffixes, ("prefix", lemma[:1])]
