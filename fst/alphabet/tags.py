"""Tag syntax: a tag is an unordered tree of features, which may repeat.

`V;PST;3` equals `3|V|PST` and `3.v.pst`, while `NOM(1,SG);ACC(2,SG)` differs from `NOM(2,SG);ACC(1,SG)`.
Case and the spaces around a feature are ignored. Features keep the names of their own scheme here;
`tag_schemes` relates the names of different schemes.
"""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple, NewType

from morphlattice.fst.alphabet.tag_tables import get_feature_class
from morphlattice.fst.errors import DataError, LimitError
from morphlattice.fst.limits import MAX_TAG_DEPTH, MAX_TAG_LENGTH

TagKey = NewType("TagKey", str)
"""The canonical spelling of a tag."""
TagIndex = NewType("TagIndex", int)
"""The position of a training tag in `TagSet.keys`."""

_TOKEN = re.compile(r"[()]|[^();,.|]+")
_PERSON_NUMBER = re.compile(r"\b([0-4])(SG|DU|PL)\b")
_ANGLE_BRACKETED = re.compile(r"(?:\s*<[^<>]+>)+\s*")
_UPOS_PREFIX = re.compile(r"^\s*([A-Z]+)\s+(?=[^\s=]+=)")
_MULTIPLE_VALUES = re.compile(r"([^|=,\s]+=)(\w+(?:,\w+)+)(?=\||$)")
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u061c\u202a-\u202e\u2066-\u2069]")


class Feature(NamedTuple):
    """A feature name and the sorted features in its brackets."""

    name: str
    children: tuple[Feature, ...] = ()

    def __str__(self) -> str:
        return f"{self.name}({','.join(map(str, self.children))})" if self.children else self.name


Tag = tuple[Feature, ...]


def drop_invisible(text: str) -> str:
    """Return `text` without byte-order and direction marks, and with no-break spaces as plain spaces."""
    return _INVISIBLE.sub("", text).replace("\xa0", " ").replace("\u202f", " ")


def strip_word(word: str) -> str:
    """Return `word` without surrounding spaces, including those outside of which an invisible mark stands."""
    if not (word := word.strip()).isprintable() and (visible := drop_invisible(word)) != visible.strip():
        return _INVISIBLE.sub("", word).strip()
    return word


@lru_cache(maxsize=65_536)
def parse_tag(text: str) -> Tag:
    """Return the sorted feature tree of `text`. Raise `DataError` if it is empty or badly bracketed."""
    if len(text) > MAX_TAG_LENGTH:
        raise LimitError(f"a tag of {len(text)} characters is past the limit of {MAX_TAG_LENGTH}")
    normalized = _insert_separators(unicodedata.normalize("NFC", drop_invisible(text).upper()))
    levels: list[list[Feature]] = [[]]
    for token in _TOKEN.findall(normalized):
        if token == "(":
            if not levels[-1] or levels[-1][-1].children:
                raise DataError(f"tag {text!r} has a bracket with no feature before it")
            if len(levels) > MAX_TAG_DEPTH:
                raise LimitError(f"tag {text!r} nests past the limit of {MAX_TAG_DEPTH} brackets")
            levels.append([])
        elif token == ")":
            if len(levels) == 1:
                raise DataError(f"tag {text!r} closes a bracket that it never opened")
            children = tuple(sorted(levels.pop()))
            levels[-1][-1] = Feature(levels[-1][-1].name, children)
        elif name := " ".join(token.split()):
            gloss = _PERSON_NUMBER.fullmatch(name)
            levels[-1].extend(map(Feature, gloss.groups() if gloss else [name]))
    if len(levels) > 1:
        raise DataError(f"tag {text!r} leaves a bracket open")
    if not (features := levels[0]):
        raise DataError(f"tag {text!r} has no features")
    is_gloss = "(" not in normalized and (";" not in normalized or _PERSON_NUMBER.search(normalized))
    return tuple(sorted(_group_arguments(features) if is_gloss else features))


def _insert_separators(text: str) -> str:
    """Return `text` with a separator between the features of `<V><PAST>` and of `NOUN CASE=ACC,NOM`."""
    if _ANGLE_BRACKETED.fullmatch(text):
        return text.replace(">", ">;")
    if "=" not in text or "(" in text:
        return text
    return ";".join(
        _MULTIPLE_VALUES.sub(lambda match: match[1] + match[2].replace(",", "|" + match[1]), part)
        for part in _UPOS_PREFIX.sub(r"\1|", text).split(";")
    )


def _group_arguments(features: list[Feature]) -> list[Feature]:
    """Return a gloss's `features` with each agreement argument bracketed, if there are several.

    An argument is headed by its role where each has one (`1SG.SBJ.3PL.OBJ`), and else by its position.
    """
    persons, numbers = get_feature_class("person"), get_feature_class("number")
    modifiers, role_names = get_feature_class("argument_modifier"), get_feature_class("argument_role")
    arguments: list[list[Feature]] = []
    remaining: list[Feature] = []
    is_open = False
    for feature in features:
        category = next((names for names in (persons, numbers) if feature.name in names), ())
        follows_role = not is_open and remaining and remaining[-1].name in role_names
        if category and (not arguments or follows_role or any(f.name in category for f in arguments[-1])):
            arguments.append([])
        if is_open := bool(category) or (is_open and feature.name in modifiers):
            arguments[-1].append(feature)
        else:
            remaining.append(feature)
    roles = [feature for feature in remaining if feature.name in role_names]
    has_roles = len(set(roles)) == len(roles) == len(arguments)
    agreement = [feature.name for argument in arguments for feature in argument]
    repeats_category = any(sum(name in names for name in agreement) > 1 for names in (persons, numbers))
    if len(arguments) < 2 or not (has_roles or repeats_category):
        return features
    heads = [role.name for role in roles] if has_roles else [f"ARG{i + 1}" for i in range(len(arguments))]
    grouped = [Feature(head, tuple(sorted(argument))) for head, argument in zip(heads, arguments)]
    return grouped + [feature for feature in remaining if not (has_roles and feature in roles)]


@lru_cache(maxsize=65_536)
def make_tag_key(text: str) -> str:
    """Return the canonical spelling of the tag `text`. A key is its own key."""
    return ";".join(map(str, parse_tag(text)))
