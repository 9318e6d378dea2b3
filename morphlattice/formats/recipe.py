"""Recipes: YAML files with a model's data files and its overrides (rules, exceptions and bans)."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import yaml

from morphlattice.formats.text_files import locate_errors
from morphlattice.formats.yaml_nodes import Document, get_items, get_line_number
from morphlattice.fst.alphabet.tags import drop_invisible, make_tag_key
from morphlattice.fst.compilation.overrides import EVERY_TAG, OverrideEntry, Overrides
from morphlattice.fst.errors import DataError, LimitError, SkippedDataWarning
from morphlattice.fst.induction.notation import (
    CLASS_NAME,
    Classes,
    WrittenRule,
    parse_members,
    parse_rule,
    subsumes_rule,
)
from morphlattice.fst.limits import MAX_RULES, MAX_WORD_LENGTH
from morphlattice.fst.morphs.corrections import Correction

SUFFIXES = (".yaml", ".yml")

_TEXT_SETTINGS = ("description", "dev", "columns", "encoding", "keep_rows")
_SETTINGS = ("data", *_TEXT_SETTINGS, "classes", "rules", "exceptions", "bans", "morphs", "sound_rules")
_BOOLEANS = {"yes": True, "true": True, "on": True, "no": False, "false": False, "off": False}
_COMPARED_RULE_COUNT = 10


@dataclass(frozen=True)
class Recipe:
    data: tuple[Path, ...]
    dev: Path | None = None
    columns: str | None = None
    encoding: str | None = None
    overrides: Overrides | None = None
    corrections: tuple[Correction, ...] = ()


def read_recipe(path: Path) -> Recipe:
    """Return the recipe in the file `path`. Its paths are relative to that file."""
    document = Document(path)
    nodes: dict[str, yaml.Node] = {}
    expected = "settings, such as `data: verbs.tsv`"
    for name, key, node in document.get_entries(document.root, expected) if document.root else ():
        if name not in _SETTINGS or name in nodes:
            problem = "comes twice" if name in nodes else f"is none of {', '.join(_SETTINGS)}"
            raise DataError(f"{document.get_location(key)}: the setting {name!r} {problem}")
        nodes[name] = node
    texts = {
        name: document.get_text(nodes[name], f"text for {name}") for name in _TEXT_SETTINGS if name in nodes
    }
    if (keep_rows := _BOOLEANS.get(texts.get("keep_rows", "no").lower())) is None:
        raise DataError(f"{document.get_location(nodes['keep_rows'])}: keep_rows is yes or no")
    data = tuple(_parse_path(document, node) for node in get_items(nodes["data"])) if "data" in nodes else ()
    classes = _parse_classes(document, nodes["classes"]) if "classes" in nodes else {}
    rules, bans = (
        _parse_rules(document, nodes[name], classes, name) if name in nodes else []
        for name in ("rules", "bans")
    )
    exceptions = list(_parse_exceptions(document, nodes["exceptions"])) if "exceptions" in nodes else []
    if not (data or rules or exceptions):
        raise DataError(f"{path}:1: the recipe has no `data`, `rules` or `exceptions`")
    if bans and not data:
        raise DataError(f"{path}:{bans[0].line}: bans act on induced rules, but the recipe has no `data`")
    return Recipe(
        data,
        _parse_path(document, nodes["dev"]) if "dev" in nodes else None,
        texts.get("columns"),
        texts.get("encoding"),
        Overrides(classes, rules, exceptions, bans, keep_rows) if rules or exceptions or bans else None,
        tuple(_parse_corrections(document, nodes)),
    )


def _parse_path(document: Document, node: yaml.Node) -> Path:
    name = document.get_text(node, "the name of a file")
    if len(name) > 255 or not (document.path.parent / name).is_file():
        raise DataError(
            f"{document.get_location(node)}: there is no file {document.path.parent / name[:255]}"
        )
    return document.path.parent / name


def _parse_classes(document: Document, node: yaml.Node) -> Classes:
    classes = {}
    for name, key, value in document.get_entries(node, "classes, such as `Front: e i ö ü`"):
        if not CLASS_NAME.fullmatch(name) or name in classes:
            problem = "comes twice" if name in classes else "needs a capital A to Z, then letters or digits"
            raise DataError(f"{document.get_location(key)}: the class name {name!r} {problem}")
        words = [document.get_text(item, f"the members of {name}") for item in get_items(value)]
        try:
            classes[name] = parse_members(words[0] if value in get_items(value) else ",".join([*words, ""]))
        except DataError as error:
            raise type(error)(f"{document.get_location(key)}: the recipe {error}") from None
    return classes


def _iterate_tags(document: Document, node: yaml.Node, expected: str) -> Iterator[tuple[str, yaml.Node]]:
    for tag, key, value in document.get_entries(node, expected):
        with locate_errors(document.path, get_line_number(key)):
            make_tag_key(tag)
        yield " ".join(tag.split()), value


def _parse_rules(document: Document, node: yaml.Node, classes: Classes, setting: str) -> list[OverrideEntry]:
    entries = [
        OverrideEntry(tag, drop_invisible(text), line)
        for tag, value in _iterate_tags(document, node, f"tags with their {setting}, such as `V;PST: -ed`")
        for item in get_items(value)
        for text, line in _split_rules(document, item)
    ]
    if len(entries) > MAX_RULES:
        raise LimitError(f"{document.path}:{entries[MAX_RULES].line}: past the limit of {MAX_RULES} rules")
    rules_by_key: dict[str, list[tuple[OverrideEntry, WrittenRule]]] = {}
    for entry in entries:
        with locate_errors(document.path, entry.line):
            rule, key = parse_rule(entry.text, classes), make_tag_key(entry.tag)
            if setting == "rules" and key == EVERY_TAG:
                raise DataError("only bans can be for `any` tag; give each rule its tag")
        previous = rules_by_key.setdefault(key, [])
        for shadowed, other in previous[-_COMPARED_RULE_COUNT:] if setting == "rules" else ():
            if subsumes_rule(rule, other):
                previous.remove((shadowed, other))
                message = (
                    f"{document.path}:{shadowed.line}: this rule never applies, since the one on line "
                    f"{entry.line} fits all its words; put general rules first"
                )
                warnings.warn(message, SkippedDataWarning, stacklevel=2)
        previous.append((entry, rule))
    return entries


def _split_rules(document: Document, node: yaml.Node) -> list[tuple[str, int]]:
    """Return the (rule, line number) of a scalar, or of each line of a `|` block."""
    text = document.get_text(node, "a rule, in quotes if it has `: ` or starts with a sign")
    assert isinstance(node, yaml.ScalarNode)
    if node.style == "|":
        lines = enumerate(node.value.split("\n"), get_line_number(node) + 1)
        return [(line.strip(), number) for number, line in lines if line.strip()[:1] not in ("", "#")]
    if not node.style and node.end_mark.line > node.start_mark.line:
        raise DataError(f"{document.get_location(node)}: start each rule of a list with a hyphen and a space")
    # YAML parses the word boundary in `/ #C_` and in `/ _ #` as the start of a comment.
    pattern = r"\s+#.*?(?=\s+#\s+\w|$)" if text[-1] in "/," else r"\s+#\s*(?:(?:[,…]|\.\.\.).*)?$"
    comment = re.match(pattern, document.get_trailing_text(node)) if "/" in text and not node.style else None
    return [(text + comment[0].rstrip() if comment else text, get_line_number(node))]


def _parse_exceptions(document: Document, node: yaml.Node) -> Iterator[OverrideEntry]:
    for tag, value in _iterate_tags(
        document, node, "tags with their exceptions, such as `V;PST: {go: went}`"
    ):
        for entry in get_items(value):
            for lemma, key, forms in document.get_entries(
                entry, "lemmas with their forms, such as `go: went`"
            ):
                for item in get_items(forms) or [forms]:
                    form = document.get_text(item, f"a form for {lemma!r}")
                    if max(len(lemma), len(form)) > MAX_WORD_LENGTH:
                        cause = f"a word past the limit of {MAX_WORD_LENGTH} characters"
                        raise LimitError(f"{document.get_location(key)}: {cause}")
                    if re.search("[\0\t\r\n]", lemma + form) or item.end_mark.line > item.start_mark.line:
                        raise DataError(f"{document.get_location(key)}: a word with a tab or a line break")
                    if ", " in form and not getattr(item, "style", None):
                        raise DataError(
                            f"{document.get_location(key)}: put several forms in [ ], or one in quotes"
                        )
                    yield OverrideEntry(tag, form, get_line_number(key), lemma)


def _parse_corrections(document: Document, nodes: dict[str, yaml.Node]) -> Iterator[Correction]:
    """Yield the entries of `sound_rules` and `morphs`. Raise DataError if the recipe has no `data`."""
    entries = [("", nodes["sound_rules"])] if "sound_rules" in nodes else []
    if "morphs" in nodes:
        entries += _iterate_tags(document, nodes["morphs"], "glosses with their affixes, such as `PL: -lAr`")
    for gloss, value in entries:
        for item in get_items(value):
            location = document.get_location(item)
            if "data" not in nodes:
                raise DataError(f"{location}: a correction needs `data`")
            yield Correction(gloss, document.get_text(item, "an affix or a sound rule"), location)
