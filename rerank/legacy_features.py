"""Tag features for networks saved by releases that tokenized some tags differently.

Such a network has one embedding for `<V><PRES>` or `TENSE=PAST|VERBFORM=FIN`, which are now two features.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from unicodedata import normalize

from morphlattice.fst.alphabet.tags import make_tag_key

_FEATURE = re.compile(r"\b[0-4](?=(?:SG|DU|PL)\b)|[^();,.+]+")


def map_legacy_features(features: Collection[str], tags: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """Return, by tag key, those of a network's `features` that the training `tags` spell."""
    features_by_key: dict[str, set[str]] = defaultdict(set)
    for tag in tags:
        names = {" ".join(name.split()) for name in _FEATURE.findall(normalize("NFC", tag.upper()))}
        features_by_key[make_tag_key(tag)] |= names.intersection(features)
    return {key: tuple(sorted(names)) for key, names in sorted(features_by_key.items())}
