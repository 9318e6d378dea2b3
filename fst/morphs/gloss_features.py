"""The features of a tag as a Leipzig gloss names them."""

import re
from collections.abc import Iterable, Iterator

from morphlattice.fst.alphabet.tag_tables import get_feature_class
from morphlattice.fst.alphabet.tags import Feature, parse_tag

type Features = tuple[str, ...]

_PERSON_NUMBER = re.compile(r"\b[0-4](?:SG|DU|PL)\b")


def list_features(tag: str) -> Features:
    """Return the sorted features of `tag`. `1SG` is one feature, as is an argument such as `PSS(1,SG)`."""
    if "(" not in tag and _PERSON_NUMBER.search(tag.upper()):
        return tuple(sorted(name.strip() for name in re.findall(r"[^;,.|]+", tag.upper()) if name.strip()))
    return tuple(sorted(_flatten_features(parse_tag(tag))))


def _flatten_features(features: Iterable[Feature]) -> Iterator[str]:
    for name, children in features:
        if any(child.name in get_feature_class("person") for child in children):
            yield f"{join_features(_flatten_features(children))}.{name}"
        else:
            yield name
            yield from _flatten_features(children)


def join_features(features: Iterable[str]) -> str:
    """Return the gloss of one morph's `features`. Person and number are written together: `PRS.3SG`."""
    names = sorted(features, key=lambda name: (name[:1].isdigit(), name))
    persons = [name for name in names if name.isdigit()]
    numbers = [name for name in names if name in ("SG", "DU", "PL")]
    if len(persons) == len(numbers) == 1:
        names = [*(name for name in names if name not in persons + numbers), persons[0] + numbers[0]]
    return ".".join(names)
