"""Parsing and formatting rules in linguists' notation: `-y → -ied / C_`, `ge- … i → u / _ng`.

A rule is one or more parts, joined by `…` in word order. A part changes the start, the end or one position
in the stem, in any of its environments. Environments are matched against the unchanged lemma.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import regex

from morphlattice.fst.alphabet.symbols import ETHIOPIC_VOWELS
from morphlattice.fst.errors import DataError, LimitError
from morphlattice.fst.limits import MAX_CLASS_MEMBERS, MAX_RULE_LENGTH, MAX_RULE_PARTS

Site = Literal["prefix", "stem", "suffix"]
Classes = Mapping[str, Sequence[str]]


class SymbolClass(NamedTuple):
    """A class of symbols. A bracketed class has an empty `name`, and a built-in class has no `members`."""

    name: str
    members: tuple[str, ...] = ()
    repeats: bool = False


class Copy(NamedTuple):
    """A slice of the lemma."""

    start: int
    stop: int | None


Atom = str | SymbolClass | Copy
Pattern = tuple[Atom, ...]
Environment = tuple[Pattern, Pattern]


class Part(NamedTuple):
    site: Site
    old: Pattern
    new: Pattern
    environments: tuple[Environment, ...] = ()


WrittenRule = tuple[Part, ...]

VOWEL, CONSONANT, ANY, EDGE = map(SymbolClass, "VCX#")
CLASS_NAME = re.compile("[A-Z][A-Za-z0-9]*")

_SITES = ("prefix", "stem", "suffix")
_TOKEN = re.compile(r"->|\.\.\.|<[^<>]*>|\[[^\]]*\]|‹[^‹›]+›|\\u[0-9a-fA-F]{4}|\\.|.", re.DOTALL)
_SIGNS = {sign: sign for sign in "→…-/_,*"} | {"->": "→", ">": "→", "...": "…", "–": "-"}
_SIGNS |= dict.fromkeys("∅Ø0", "∅")
_RESERVED = frozenset('\\<[]‹›(){}|+?"')
_ESCAPED = frozenset({*_SIGNS, *_RESERVED, *"#␣◌."})
_YAML_SIGNS = frozenset("'&!%@`")
_COPY = re.compile(r"<(lemma|first|last|after|letter) ?([1-9][0-9]?)?>")


class _Sign(NamedTuple):
    text: str


_Tokens = list[Atom | _Sign]


def parse_rule(text: str, classes: Classes | None = None) -> WrittenRule:
    """Return the parts of the rule `text`, in word order. Raise `DataError` if it is malformed."""
    if len(text) > MAX_RULE_LENGTH:
        raise LimitError(f"a rule of {len(text)} characters is past the limit of {MAX_RULE_LENGTH}")
    try:
        _check_letters(re.sub(r"(?<!\\)\s", "", text))
        pieces = _split_tokens(list(_tokenize_rule(text, classes or {})), "…")
        if len(pieces) > MAX_RULE_PARTS:
            raise LimitError(f"is past the limit of {MAX_RULE_PARTS} parts")
        parts = sorted(map(_parse_part, pieces), key=lambda part: _SITES.index(part.site))
        for site in "prefix", "suffix":
            if sum(part.site == site for part in parts) > 1:
                raise DataError(f"has more than one {site}; write them as one")
    except DataError as error:
        raise type(error)(f"the rule {text!r} {error}") from None
    return tuple(parts)


def parse_members(text: str) -> tuple[str, ...]:
    """Return the members of a class: the items separated by spaces or commas, or else the letters."""
    text = text.strip()
    words = re.findall(r"[^\s,]+", text) if re.search(r"[\s,]", text) else regex.findall(r".\p{M}*", text)
    if len(words) > MAX_CLASS_MEMBERS:
        raise LimitError(f"has a class past the limit of {MAX_CLASS_MEMBERS} members")
    if not (members := tuple(filter(None, (word.replace("◌", "").replace("␣", " ") for word in words)))):
        raise DataError("has an empty class")
    return members


def _tokenize_rule(text: str, classes: Classes) -> Iterator[Atom | _Sign]:
    position = 0
    while match := _TOKEN.match(text, position):
        token, position = match[0], match.end()
        if name := CLASS_NAME.match(text, match.start()):
            group = _parse_class(name[0], classes)
            position = match.start() + len(group.name)
            yield group
        elif token in _SIGNS:
            yield _Sign(_SIGNS[token])
        elif token in _RESERVED:
            raise DataError(f"has a stray {token}; write \\{token} for the character itself")
        elif not token.isspace() and token != "◌":
            yield _parse_atom(token)


def _parse_class(word: str, classes: Classes) -> SymbolClass:
    """Return the class with the longest name that is a prefix of `word`."""
    for name in (word[:end] for end in range(len(word), 0, -1)):
        if name in classes or SymbolClass(name) in (VOWEL, CONSONANT, ANY):
            if (
                name not in classes
                and re.match("[a-z]{4}", word[1:])
                and _resembles_class_name(word, classes)
            ):
                break
            return SymbolClass(name, tuple(classes.get(name, ())))
    raise DataError(
        f"names no class in {word}; declare it under `classes`, or write \\{word[0]} for the letter"
    )


def _resembles_class_name(word: str, classes: Classes) -> bool:
    """Return whether `word`, which starts with V, C or X, is probably an undeclared class name."""
    return word.startswith(("Vowel", "Voice", "Cons")) or any(name[:4] == word[:4] for name in classes)


def _parse_atom(token: str) -> Atom:
    if token[0] == "<":
        return _parse_copy(token)
    if token[0] == "[":
        return SymbolClass("", parse_members(token[1:-1]))
    if token[0] == "‹" and token not in ETHIOPIC_VOWELS:
        if len(token) > 3:
            raise DataError("has more than one character between ‹ and ›")
        _check_letters(token)
        return token[1]
    if token[0] == "\\":
        letter = chr(int(token[2:], 16)) if len(token) > 2 else token[1]
        _check_letters(letter)
        return letter
    return EDGE if token == "#" else token.replace("␣", " ")


def _check_letters(text: str) -> None:
    if match := re.search("[\0\t\r\n\ud800-\udfff]", text):
        raise DataError(f"has {match[0]!r}, which no word can hold")


def _parse_copy(token: str) -> Copy:
    if not (match := _COPY.fullmatch(token)):
        raise DataError("has an unknown copy; use <lemma>, <first 2>, <last 2>, <after 1> or <letter 2>")
    n = int(match[2] or 1)
    slices = {"first": (0, n), "last": (-n, None), "after": (n, None), "letter": (n - 1, n)}
    return Copy(*slices.get(match[1], (0, None)))


def _split_tokens(tokens: _Tokens, sign: str) -> list[_Tokens]:
    pieces: list[_Tokens] = [[]]
    for token in tokens:
        if token == _Sign(sign):
            pieces.append([])
        else:
            pieces[-1].append(token)
    return pieces


def _parse_part(tokens: _Tokens) -> Part:
    change, *contexts = _split_tokens(tokens, "/")
    sides = _split_tokens(change, "→")
    if len(sides) > 2 or len(contexts) > 1:
        raise DataError("has two changes with no … between them")
    if not all(sides):
        raise DataError("has an empty side; write ∅ or 0 for nothing")
    hyphen = _Sign("-")
    suffix, prefix = (any(side[end] == hyphen for side in sides) for end in (0, -1))
    if suffix and prefix:
        raise DataError("has hyphens on both sides; an infix is written like ∅ → um / #C_")
    if not (suffix or prefix or len(sides) == 2):
        raise DataError("needs a hyphen (-ed, ge-) or an arrow (i → u)")
    bare = [side[side[0] == hyphen : len(side) - (side[-1] == hyphen)] for side in sides]
    old, new = map(_parse_pattern, [[], *bare][-2:])
    _check_change(old, new)
    site: Site = "suffix" if suffix else "prefix" if prefix else "stem"
    environments = [
        _parse_environment(piece, site) for context in contexts for piece in _split_tokens(context, ",")
    ]
    return Part(site, old, new, () if ((), ()) in environments else tuple(environments))


def _parse_pattern(tokens: _Tokens) -> Pattern:
    atoms: list[Atom] = []
    for token in [] if tokens == [_Sign("∅")] else tokens:
        if not isinstance(token, _Sign):
            atoms.append(token)
        elif token.text == "*" and atoms and isinstance(atoms[-1], SymbolClass) and atoms[-1] != EDGE:
            atoms[-1] = atoms[-1]._replace(repeats=True)
        else:
            raise DataError(f"has a stray {token.text}; a backslash before a sign makes it a letter")
    return tuple(atoms)


def _check_change(old: Pattern, new: Pattern) -> None:
    input_groups, output_groups = (
        [atom for atom in side if isinstance(atom, SymbolClass)] for side in (old, new)
    )
    if any(group == EDGE or group.repeats for group in input_groups + output_groups):
        raise DataError("has # or * in a change; they belong in the context, after /")
    if any(isinstance(atom, Copy) for atom in old):
        raise DataError("has a copy before the arrow")
    if output_groups and len(input_groups) != 1:
        raise DataError("writes a class, so it needs exactly one class before the arrow")
    for group in output_groups:
        if group != input_groups[0] and not 0 < len(group.members) == len(input_groups[0].members):
            raise DataError("pairs two classes member by member, so they must list equally many")


def _parse_environment(tokens: _Tokens, site: Site) -> Environment:
    sides = _split_tokens(tokens, "_")
    if len(sides) != 2:
        raise DataError("needs one _ in each context, as in / _ng")
    left, right = map(_parse_pattern, sides)
    if EDGE in left[1:] + right[:-1] or any(isinstance(atom, Copy) for atom in left + right):
        raise DataError("has a copy in a context, or a # that is not at its edge")
    if (left if site == "prefix" else right if site == "suffix" else ()) not in ((), (EDGE,)):
        raise DataError(f"has context outside the word; a {site} has the stem on its other side")
    return () if site == "prefix" else left, () if site == "suffix" else right


def format_rule(rule: WrittenRule) -> str:
    """Return text that `parse_rule` parses to `rule`. YAML needs no quotes unless it starts with `[`."""
    text = " … ".join(map(_format_part, rule))
    return "\\" + text if text[0] in _YAML_SIGNS else text


def _format_part(part: Part) -> str:
    frame = {"prefix": "{}-", "stem": "{}", "suffix": "-{}"}[part.site]
    sides = [part.old, part.new] if part.old or part.site == "stem" else [part.new]
    change = " → ".join(frame.format(_format_pattern(side) or "∅") for side in sides)
    contexts = [f"{_format_pattern(left)}_{_format_pattern(right)}" for left, right in part.environments]
    # YAML starts a comment at a # after a space.
    joined = ",".join(context if context[0] == "#" else f" {context}" for context in contexts)
    return f"{change} /{joined}" if contexts else change


def _format_pattern(atoms: Pattern) -> str:
    text = ""
    for position, (before, atom) in enumerate(zip((EDGE, *atoms), atoms)):
        if isinstance(atom, str):
            bare = not isinstance(before, str) and is_mark(atom)
            # A space separates a class name from following letters that could be parsed as part of it.
            long = (
                all(isinstance(later, str) for later in atoms[position : position + 4])
                and len(atoms) >= position + 4
            )
            named = (
                isinstance(before, SymbolClass) and CLASS_NAME.match(before.name) and (before.members or long)
            )
            text += ("◌" if bare else " " if named else "") + _format_letter(atom)
        else:
            text += _format_copy(atom) if isinstance(atom, Copy) else _format_group(atom)
    return text[:-1] + "‹:›" if text.endswith(":") else text


def _format_letter(letter: str) -> str:
    if letter == " ":
        return "␣"
    if not letter.isprintable() and letter <= "\uffff":
        return f"\\u{ord(letter):04x}"
    return "\\" + letter if letter in _ESCAPED or CLASS_NAME.match(letter) else letter


def _format_group(group: SymbolClass) -> str:
    members = [member.replace(" ", "␣") for member in group.members]
    joined = " ".join(members) + ("," if len(members) == 1 else "")
    return (group.name or f"[{joined}]") + "*" * group.repeats


def _format_copy(copy: Copy) -> str:
    start, stop = copy
    if stop is None:
        name, n = ("lemma", 1) if not start else ("last", -start) if start < 0 else ("after", start)
    else:
        name, n = "letter" if start else "first", stop
    return f"<{name}>" if n == 1 and name != "after" else f"<{name} {n}>"


def classify_symbol(symbol: str, is_vowel: bool) -> SymbolClass:
    """Return `VOWEL`, `CONSONANT`, or `ANY` for a symbol that is not a letter."""
    return VOWEL if is_vowel else CONSONANT if symbol[0].isalpha() else ANY


def is_mark(symbol: str) -> bool:
    """Return whether `symbol` starts with a combining mark."""
    return unicodedata.category(symbol[0])[0] == "M"


def classify_rule(rule: WrittenRule) -> str:
    """Return the morphological type of `rule`, such as `circumfix` or `suffix + stem change`."""
    changed = [part for part in rule if part.old != part.new]
    edges = [part.site for part in changed if part.site != "stem"]
    inner = ["stem change" if part.old else "infix" for part in changed if part.site == "stem"]
    copies = ["copy" for part in changed if any(isinstance(atom, Copy) for atom in part.new)]
    kinds: Iterable[str] = [*(["circumfix"] if len(edges) == 2 else edges), *inner, *copies]
    return " + ".join(dict.fromkeys(kinds)) or "no change"


def subsumes_rule(general: WrittenRule, special: WrittenRule) -> bool:
    """Return True if `general` provably matches every word that `special` matches. Not exhaustive."""

    def list_spans(part: Part) -> list[Pattern]:
        start, end = (EDGE,) * (part.site == "prefix"), (EDGE,) * (part.site == "suffix")
        return [(*start, *left, *part.old, *right, *end) for left, right in part.environments or [((), ())]]

    def is_subpattern(short: Pattern, long: Pattern) -> bool:
        return any(long[position : position + len(short)] == short for position in range(len(long) + 1))

    requirements = [list_spans(part) for part in general if part.old or part.environments]
    return len(requirements) < 2 and all(
        any(
            all(any(is_subpattern(short, long) for short in alternatives) for long in list_spans(part))
            for part in special
        )
        for alternatives in requirements
    )
