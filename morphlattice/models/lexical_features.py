"""Parts of speech, and lexical features: those of a lemma and not of its cells, such as a noun's gender.

Lexical features are part of the tags. A feature is lexical if a lemma has it in all of its cells or in none,
far more often than chance predicts.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from morphlattice.fst.alphabet.tag_schemes import get_part_of_speech, get_unimorph_features
from morphlattice.fst.alphabet.tags import make_tag_key, parse_tag
from morphlattice.fst.alphabet.tagset import TagSet

_MIN_EXPECTED_MIXED_COUNT = 6  # of lemmas that, by chance, would have a feature in only some cells
_MAX_MIXED_FRACTION = 0.15  # of that expected count; allows for homographs

type ParadigmClass = tuple[str, tuple[str, ...]]
"""A part of speech and lexical features. The tags of one class make up a paradigm."""


def has_features(tag_key: str, features: str) -> bool:
    """Return whether `tag_key` has all of `features`, by their names or by their UniMorph equivalents."""
    if {feature.name for feature in parse_tag(features)} <= {feature.name for feature in parse_tag(tag_key)}:
        return True
    unimorph_features = get_unimorph_features(make_tag_key(features))
    return bool(unimorph_features) and unimorph_features <= get_unimorph_features(tag_key)


class LexicalFeatures:
    """The paradigm class of each tag key in `tags`, inferred from the (lemma, tag key) pairs `cells`."""

    def __init__(self, cells: Iterable[tuple[str, str]], tags: TagSet) -> None:
        self._tags = tags
        pos_by_key = {key: get_part_of_speech(key) for key in tags.keys}
        paradigms: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for lemma, key in cells:
            paradigms[pos_by_key[key]][lemma].add(key)
        lexical_features = {
            pos: _find_lexical_features(list(by_lemma.values()), tags) for pos, by_lemma in paradigms.items()
        }
        self.classes: dict[str, ParadigmClass] = {
            key: (pos, tuple(f for f in tags.get_features(key) if f in lexical_features[pos]))
            for key, pos in pos_by_key.items()
        }
        self._class_counts = Counter(pos for pos, _ in set(self.classes.values()))
        self._keys_by_features = {frozenset(tags.get_features(key)): key for key in tags.keys}

    def get_classes(self, keys: Iterable[str]) -> set[ParadigmClass]:
        """Return the classes of the training tags among `keys`."""
        return {self.classes[key] for key in keys if key in self.classes}

    def complete_key(self, key: str, lemma_keys: Iterable[str]) -> str:
        """Return the only training key that is `key` plus the lexical features of `lemma_keys`, or `key`."""
        if self._class_counts[get_part_of_speech(key)] < 2:
            return key
        features = self._tags.get_features(key)
        matches = {
            match
            for _, lexical_features in self.get_classes(lemma_keys)
            if (match := self._keys_by_features.get(frozenset(lexical_features + features)))
        }
        return matches.pop() if len(matches) == 1 else key


def _find_lexical_features(paradigms: Sequence[set[str]], tags: TagSet) -> frozenset[str]:
    """Return the lexical features of one part of speech, given each of its lemmas' tag keys."""
    cell_counts: Counter[str] = Counter()
    mixed_counts: Counter[str] = Counter()
    for keys, lemma_count in Counter(map(frozenset, paradigms)).items():
        for feature, count in Counter(f for key in keys for f in tags.get_features(key)).items():
            cell_counts[feature] += lemma_count * count
            mixed_counts[feature] += lemma_count * (count < len(keys))
    size_counts, total = Counter(map(len, paradigms)), sum(map(len, paradigms))

    def is_lexical(feature: str) -> bool:
        fraction = cell_counts[feature] / total
        expected = sum(n * (1 - fraction**size - (1 - fraction) ** size) for size, n in size_counts.items())
        return fraction == 1 or (
            expected >= _MIN_EXPECTED_MIXED_COUNT and mixed_counts[feature] <= _MAX_MIXED_FRACTION * expected
        )

    return frozenset(filter(is_lexical, cell_counts))
