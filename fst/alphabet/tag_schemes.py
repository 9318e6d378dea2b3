"""Matching tags across schemes, through UniMorph's feature names.

A table per scheme translates features to UniMorph's. Two tags match if their translations are equal, except
for features that one scheme states and another omits: defaults (indicative), lexical features (auxiliary),
and agreement that the training tags do not contrast. Two UniMorph tags match only if they have the same
features, since an omitted feature is then a different cell.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain, islice, product
from typing import NamedTuple

from morphlattice.fst.alphabet.tag_tables import get_feature_class, read_tag_table
from morphlattice.fst.alphabet.tags import Tag, TagKey, make_tag_key, parse_tag

_PARTS_OF_SPEECH = ("V", "AUX", "N", "PROPN", "ADJ", "ADV", "PRO", "NUM", "DET", "ADP")

SCHEMES = ("unimorph", "penn", "apertium", "ud")
"""Training rows are mapped to the tags of the earliest scheme that the data has."""
_MAX_READINGS = 16

type Features = frozenset[str]


class _Mapping(NamedTuple):
    """One row of a scheme's table."""

    scheme: int
    source: Features
    targets: tuple[tuple[str, ...], ...]


class _Translation(NamedTuple):
    scheme: int
    """An index into `SCHEMES`. Tags with no feature of another scheme count as UniMorph."""
    readings: tuple[Features, ...]
    """The alternative sets of UniMorph features, in order of preference."""


@cache
def _load_mappings() -> dict[str, list[_Mapping]]:
    """Return the table rows by source feature, those with more source features first."""
    mappings = defaultdict(list)
    for scheme, name in enumerate(SCHEMES[1:], 1):
        for source, *targets in read_tag_table(name):
            features = frozenset(make_tag_key(source).split(";"))
            for feature in features:
                mappings[feature].append(_Mapping(scheme, features, tuple(map(_list_names, targets))))
    return {feature: sorted(rows, key=lambda row: -len(row.source)) for feature, rows in mappings.items()}


def _walk_names(tree: Tag) -> Iterator[str]:
    for feature in tree:
        yield feature.name
        yield from _walk_names(feature.children)


def _list_names(tag: str) -> tuple[str, ...]:
    """Return the feature names of `tag`, at any depth."""
    return tuple(_walk_names(parse_tag(tag)))


def _detect_scheme(name: str) -> int:
    """Return the index of the scheme whose syntax the feature `name` has."""
    return SCHEMES.index("ud" if "=" in name else "apertium" if name.startswith("<") else "unimorph")


def _find_mappings(names: Iterable[str]) -> Iterator[_Mapping]:
    """Yield table rows that cover `names`. A name in no table maps to itself, a repeated one with a prime."""
    remaining: set[str] = set()
    for name in names:
        while name in remaining and name not in get_feature_class("part_of_speech"):
            name += "'"
        remaining.add(name)
    for name in sorted(remaining):
        if name in remaining:
            identity = _Mapping(_detect_scheme(name), frozenset([name]), ((name,),))
            mapping = next(
                (row for row in _load_mappings().get(name, ()) if row.source <= remaining), identity
            )
            remaining -= mapping.source
            yield mapping


@lru_cache(maxsize=65_536)
def _translate_key(key: str) -> _Translation:
    mappings = list(_find_mappings(_list_names(key)))
    # A feature that UniMorph has too, such as AUX, does not identify a scheme.
    scheme = max(
        row.scheme if row.source.isdisjoint(row.targets[0]) else _detect_scheme(min(row.source))
        for row in mappings
    )
    choices = islice(product(*(row.targets for row in mappings)), _MAX_READINGS)
    return _Translation(scheme, tuple(frozenset(chain(*choice)) for choice in choices))


def get_unimorph_features(key: str) -> Features:
    """Return the flat set of UniMorph features for `key`. A feature in no table keeps its name."""
    return _translate_key(key).readings[0]


def _compute_cost(features: Features, candidate: Features, add_agreement: bool) -> tuple[int, int] | None:
    """Return a sort key for matching `features` to `candidate`, or None if it adds more than defaults."""
    addable = get_feature_class("part_of_speech") + get_feature_class("default")
    added = candidate - features
    if not added.issubset(addable) or features.isdisjoint(candidate):
        return None
    if not add_agreement and not added.isdisjoint(get_feature_class("person") + get_feature_class("number")):
        return None
    return len(features ^ candidate), sum(map(addable.index, added))


class TagMatcher:
    """Finds the training tag that a tag in another notation or scheme denotes."""

    def __init__(self, keys: Iterable[TagKey]) -> None:
        self._keys_by_features: dict[Features, list[TagKey]] = defaultdict(list)
        self._names: set[str] = set()
        for key in sorted(keys):
            self._names.update(_list_names(key))
            readings = list(_translate_key(key).readings)
            heads = [feature.name for feature in parse_tag(key) if feature.children]
            if len(heads) == 1 and heads[0] in get_feature_class("default"):
                readings.append(readings[0] - {heads[0]})  # NOM(3,SG) is written flat as 3;SG.
            for features in readings:
                self._keys_by_features[features].append(key)
        self._has_other_scheme = any(
            _translate_key(key).scheme for keys in self._keys_by_features.values() for key in keys
        )

    def find_key(self, key: TagKey, *, add_agreement: bool = True) -> TagKey | None:
        """Return the training key that `key` denotes, or None.

        With `add_agreement`, a tag with no person or number may match the third person and the singular.
        """
        scheme, readings = _translate_key(key)
        if not scheme and (match := self._find_equal(key, readings[0])):
            return match
        if not (scheme or self._has_other_scheme) or "(" in key:
            return None
        for features in readings:
            ranked = sorted(
                (cost, _translate_key(other).scheme, other)
                for candidate, keys in self._keys_by_features.items()
                if (cost := _compute_cost(features, candidate, add_agreement))
                for other in keys
                if other.count("(") < 2 and self._may_omit(features - candidate, scheme, other, candidate)
            )
            if ranked:
                return ranked[0][-1]
        return None

    def _find_equal(self, key: TagKey, features: Features) -> TagKey | None:
        """Return the one training key that has `features`, where brackets do not tell it from `key`."""
        matches = self._keys_by_features.get(features, [])
        if "(" in key:
            matches = [other for other in matches if "(" not in other and key.count("(") == 1]
        matches = [other for other in matches if not _translate_key(other).scheme] or matches
        if len(matches) > 1:
            matches = [other for other in matches if get_unimorph_features(other) == features]
        return matches[0] if len(matches) == 1 else None

    def _may_omit(self, omitted: Features, scheme: int, key: TagKey, features: Features) -> bool:
        """Return whether a tag of `scheme` with the extra features `omitted` is still the cell of `key`."""
        if (key_scheme := _translate_key(key).scheme) == scheme:
            return bool(scheme) and not omitted  # Within one scheme, an extra feature makes a new cell.
        return all(self._is_redundant(feature, features, key_scheme) for feature in omitted)

    def _is_redundant(self, feature: str, features: Features, scheme: int) -> bool:
        """Return whether `feature` adds nothing to `features`, among the training tags of `scheme`."""
        for category in map(get_feature_class, ("person", "number")):
            if feature in category and "V" in features:
                return not any(
                    features <= other and not other.isdisjoint(category)
                    for other, keys in self._keys_by_features.items()
                    if any(_translate_key(key).scheme == scheme for key in keys)
                )
            if feature in category and not features.isdisjoint(category):
                return False
        if feature in (lexical := get_feature_class("lexical")):
            return features.isdisjoint(lexical)
        return feature in get_feature_class("default")

    def translate_features(self, key: TagKey) -> TagKey:
        """Return `key` with each unknown feature renamed as in the training tags, if they have it."""
        if "(" in key or not (_translate_key(key).scheme or self._has_other_scheme):
            return key
        spellings: dict[str, tuple[str, ...]] = {name: (name,) for name in self._names}
        for name in sorted(self._names):
            for row in _load_mappings().get(name, ()):
                if len(features := set(row.targets[0]) - {"V"} or {"V"}) == 1 and row.source <= self._names:
                    spellings.setdefault(features.pop(), tuple(row.source))
        defaults = get_feature_class("default") if _translate_key(key).scheme else ()
        names: set[str] = set()
        for row in _find_mappings(_list_names(key)):
            targets = (t for t in row.targets if all(name in spellings or name in defaults for name in t))
            if row.source <= self._names or (target := next(targets, None)) is None:
                names |= row.source
            else:
                names.update(*(spellings.get(name, ()) for name in target))
        return TagKey(make_tag_key(";".join(names))) if names else key


def map_training_tags(tags: Collection[str]) -> dict[str, tuple[str, ...]]:
    """Return the tags to train a row under, for those of `tags` that match a tag of an earlier scheme.

    A tag is replaced by its match. Where several tags of one scheme have the same match, each is also kept,
    so that the cells that they distinguish (*was*, *were*) stay distinct.
    """
    spellings = {TagKey(make_tag_key(tag)): tag for tag in sorted(set(tags), reverse=True)}
    schemes = {key: _translate_key(key).scheme for key in spellings}
    # A bare part of speech, such as ADV, may belong to any scheme.
    targets = [key for key, scheme in schemes.items() if scheme or len(_list_names(key)) > 1]
    first_scheme = min((schemes[key] for key in targets), default=0)
    if not (sources := [key for key in targets if schemes[key] > first_scheme]):
        return {}
    matcher = TagMatcher(key for key in targets if schemes[key] == first_scheme)
    matches = {key: match for key in sources if (match := matcher.find_key(key, add_agreement=False))}
    group_sizes = Counter((schemes[key], match) for key, match in matches.items())
    mapped_tags: dict[str, tuple[str, ...]] = {}
    for tag in tags:
        if match := matches.get(key := TagKey(make_tag_key(tag))):
            is_distinct_cell = group_sizes[schemes[key], match] > 1
            mapped_tags[tag] = (spellings[match], tag) if is_distinct_cell else (spellings[match],)
    return mapped_tags


def get_part_of_speech(tag: str) -> str:
    """Return the UniMorph part of speech of `tag`, which may be in any scheme, or "" if it has none."""
    features = get_unimorph_features(make_tag_key(tag))
    return next((name for name in _PARTS_OF_SPEECH if name in features), "")
