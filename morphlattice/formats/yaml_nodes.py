"""YAML as a tree of strings with line numbers, within size limits. `no`, `on` and `null` are strings."""

import re
from pathlib import Path

import yaml

from morphlattice.formats.text_files import read_text
from morphlattice.fst.errors import DataError, LimitError
from morphlattice.fst.limits import MAX_YAML_BYTES, MAX_YAML_DEPTH, MAX_YAML_VALUES

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_DEPTH_MESSAGE = f"nested past the limit of {MAX_YAML_DEPTH} levels"
_LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")
_FORBIDDEN_CHARACTER = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")


class Document:
    """A parsed YAML file. Its accessors raise `DataError` with the line of a node of the wrong type."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if path.is_file() and path.stat().st_size > MAX_YAML_BYTES:
            raise LimitError(f"{path}: past the limit of {MAX_YAML_BYTES >> 20} MiB for YAML")
        try:
            text = "".join(read_text(path).lines)
        except DataError as error:  # No option names this file's encoding.
            raise DataError(re.sub(";[^;]*encoding=.*", "; save it as UTF-8", str(error))) from None
        self.lines = _LINE_BREAK.split(text)
        for line_number, line in enumerate(self.lines, 1):
            if _FORBIDDEN_CHARACTER.search(line):
                raise DataError(f"{path}:{line_number}: a control character, which YAML does not allow")
        try:
            self._check_limits(text)
            self.root: yaml.Node | None = yaml.compose(text, _LOADER)
        except yaml.MarkedYAMLError as error:
            raise self._make_syntax_error(error) from None

    def _make_syntax_error(self, error: yaml.MarkedYAMLError) -> DataError:
        is_unclosed = re.search("quoted|flow|simple key", error.context or "")
        mark = (error.context_mark if is_unclosed else None) or error.problem_mark
        line_number = min(mark.line if mark else 0, len(self.lines) - 1)
        if "nesting depth" in (error.problem or ""):  # libyaml may reach its limit first.
            return LimitError(f"{self.path}:{line_number + 1}: {_DEPTH_MESSAGE}")
        hint = (
            "use spaces, not tabs"
            if "\t" in self.lines[line_number]
            else "check the indentation, and quote text that has `: ` or starts with a sign"
        )
        return DataError(f"{self.path}:{line_number + 1}: {error.problem}; {hint}")

    def _check_limits(self, text: str) -> None:
        """Raise `LimitError` if the tree would be too deep or too large with its aliases expanded."""
        sizes: dict[str | None, int] = {}
        open_collections: list[tuple[str | None, int]] = []
        total_size = 0
        for event in yaml.parse(text, _LOADER):
            if isinstance(event, yaml.CollectionStartEvent):
                open_collections.append((event.anchor, total_size))
                sizes[event.anchor] = MAX_YAML_VALUES  # A recursive alias expands without bound.
                total_size += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, start_size = open_collections.pop()
                sizes[anchor] = total_size - start_size
            elif isinstance(event, yaml.ScalarEvent):
                sizes[event.anchor] = 1 + len(event.value) // 20
                total_size += sizes[event.anchor]
            elif isinstance(event, yaml.AliasEvent):
                total_size += sizes.get(event.anchor, 0)
            if len(open_collections) > MAX_YAML_DEPTH:
                raise LimitError(f"{self.get_location(event)}: {_DEPTH_MESSAGE}")
            if total_size > MAX_YAML_VALUES:
                message = f"past the limit of {MAX_YAML_VALUES:,} values, with aliases unfolded"
                raise LimitError(f"{self.get_location(event)}: {message}")

    def get_location(self, node: yaml.Node | yaml.Event) -> str:
        """Return `path:line` for a node or event."""
        return f"{self.path}:{get_line_number(node)}"

    def get_text(self, node: yaml.Node, expected: str) -> str:
        """Return a non-empty scalar, trimmed. `expected` describes it in the error message."""
        if not (isinstance(node, yaml.ScalarNode) and node.value.strip()):
            raise DataError(f"{self.get_location(node)}: expected {expected}")
        if node.tag and node.tag.startswith("!"):
            raise DataError(f"{self.get_location(node)}: text that starts with ! needs quotes")
        return str(node.value).strip()

    def get_entries(self, node: yaml.Node, expected: str) -> list[tuple[str, yaml.Node, yaml.Node]]:
        """Return the key, key node and value node of each entry of a mapping. Keys may repeat."""
        if isinstance(node, yaml.ScalarNode) and not node.value:
            return []
        if not isinstance(node, yaml.MappingNode):
            hint = (
                "; a no-break space follows the colon"
                if ":\xa0" in self.lines[get_line_number(node) - 1]
                else ""
            )
            raise DataError(f"{self.get_location(node)}: expected {expected}{hint}")
        return [(self.get_text(key, expected), key, value) for key, value in node.value]

    def get_trailing_text(self, node: yaml.Node) -> str:
        """Return the text that follows `node` on its last line."""
        return self.lines[min(node.end_mark.line, len(self.lines) - 1)][node.end_mark.column :]


def get_items(node: yaml.Node) -> list[yaml.Node]:
    """Return the items of a sequence node, or a list of any other node."""
    return list(node.value) if isinstance(node, yaml.SequenceNode) else [node]


def get_line_number(node: yaml.Node | yaml.Event) -> int:
    """Return the one-based line number at which `node` starts."""
    return node.start_mark.line + 1 if node.start_mark else 1
