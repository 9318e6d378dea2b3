"""The training tags as sets of features: lookup, distances, and pairs that differ by the same features."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

import numpy as np

from morphlattice.fst.alphabet.tag_schemes import TagMatcher
from morphlattice.fst.alphabet.tags import Tag, TagIndex, TagKey, parse_tag


class TagSet:
    """The training tags, given by their keys (see `tags.tag_key`) and indexed in that order."""

    def __init__(self, keys: Sequence[str]) -> None:
        self.keys = list(keys)
        self.index = {key: TagIndex(i) for i, key in enumerate(keys)}
        heads_by_tag = [[feature.name for feature in parse_tag(key) if feature.children] for key in keys]
        self._roles = {name for heads in heads_by_tag if len(heads) > 1 for name in heads}
        self.get_features = lru_cache(maxsize=65_536)(self._list_features)
        self._match_key = lru_cache(maxsize=4_096)(self._find_match)
        features_by_tag = [self.get_features(key) for key in keys]
        self.known_features = frozenset(feature for features in features_by_tag for feature in features)
        tag_indices: dict[str, list[int]] = {feature: [] for feature in self.known_features}
        for tag_index, features in enumerate(features_by_tag):
            for feature in features:
                tag_indices[feature].append(tag_index)
        self._tag_indices = {feature: np.array(indices) for feature, indices in tag_indices.items()}
        self._hashes = {feature: _hash_feature(feature) for feature in self.known_features}
        self._sizes = np.array([len(features) for features in features_by_tag])
        self.feature_hashes = np.array([self.hash_features(key) for key in keys], np.int64)
        self._by_sum = np.argsort(self.feature_hashes, kind="stable")
        self._sorted_sums = self.feature_hashes[self._by_sum]

    def __reduce__(self) -> tuple[type, tuple]:
        return TagSet, (self.keys,)

    def resolve_key(self, key: str) -> TagKey:
        """Return the training key that `key` denotes, in whichever scheme or notation it is written.

        Without one, return `key` with its features named as in the training tags. A feature that they lack
        stays, for `unknown` to report.
        """
        return TagKey(key) if key in self.index else self._match_key(TagKey(key))

    def _find_match(self, key: TagKey) -> TagKey:
        return self._matcher.find_key(key) or self._matcher.translate_features(key)

    @cached_property
    def _matcher(self) -> TagMatcher:
        return TagMatcher(map(TagKey, self.keys))

    def _list_features(self, key: str) -> tuple[str, ...]:
        """Return the features of `key`, flattened, distinct and sorted.

        A bracketed feature is prefixed with its head (`ACC/SG`) where brackets distinguish roles, but not
        where they only group (`GEN(SG)`). Each repetition of a feature gets one more prime.
        """
        counts: Counter[str] = Counter()
        features = []
        for feature in self._flatten_tree(parse_tag(key), "", is_root=True):
            features.append(feature + "'" * counts[feature])
            counts[feature] += 1
        return tuple(sorted(features))

    def _flatten_tree(self, tree: Tag, path: str, *, is_root: bool) -> Iterator[str]:
        for feature in tree:
            yield from (path + part for part in feature.name.split("+") if part)
            child_path = f"{path}{feature.name}/" if not is_root or feature.name in self._roles else path
            yield from self._flatten_tree(feature.children, child_path, is_root=False)

    def find_unknown_features(self, key: str) -> list[str]:
        """Return the features of `key` that no training tag has. Distances and sums ignore them."""
        return [feature for feature in self.get_features(key) if feature not in self.known_features]

    def compute_distances(self, key: str) -> np.ndarray:
        """Return, for each training tag, the number of known features that only it or only `key` has."""
        features = [feature for feature in self.get_features(key) if feature in self.known_features]
        distances = self._sizes + len(features)
        for feature in features:
            distances[self._tag_indices[feature]] -= 2
        return distances

    def hash_features(self, key: str) -> int:
        """Return the sum of the known features' hashes. Equal feature differences give equal differences."""
        return sum(self._hashes.get(feature, 0) for feature in self.get_features(key))

    def find_pairs(self, difference: int | np.integer) -> tuple[np.ndarray, np.ndarray]:
        """Return the tag indices `first` and `second` with `sums[second] - sums[first] == difference`."""
        targets = self._sorted_sums + difference
        positions = np.minimum(np.searchsorted(self._sorted_sums, targets), len(targets) - 1)
        is_match = self._sorted_sums[positions] == targets
        return self._by_sum[is_match], self._by_sum[positions[is_match]]


def _hash_feature(feature: str) -> int:
    return int.from_bytes(hashlib.blake2b(feature.encode(errors="replace"), digest_size=6).digest())
