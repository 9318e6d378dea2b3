"""Lattices that can be drawn, and written as OpenFst binary, AT&T text, DOT or SVG."""

import html
import re
import subprocess
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from math import exp
from os.path import commonprefix
from pathlib import Path
from typing import Literal

import pynini

from morphlattice.formats.output_guard import Sources
from morphlattice.formats.writing import atomic_write
from morphlattice.fst.automata.lattice import build_character_lattice, build_character_table
from morphlattice.fst.errors import DataError, MissingDependencyError

AttDialect = Literal["openfst", "hfst", "foma"]

OUTPUT_KIND = "lattice"
FORMATS = ("fst", "att", "dot", "svg")
DRAWN_FORMS = 6

_SUFFIXES = {".txt": "att", ".gv": "dot"} | {f".{name}": name for name in FORMATS}
_BEST, _TINT, _OTHER, _INK, _FAINT = "#0b6e75", "#e0f1f2", "#9aa7b1", "#1d2730", "#66737e"
_SPACE_NAMES = {"openfst": "<U+0020>", "hfst": "@_SPACE_@", "foma": " "}
_ASCII_CHARACTERS = frozenset(map(chr, range(0x20, 0x7F)))
_FONT = "Helvetica,Arial,sans-serif"


class Lattice(pynini.Fst):
    """An acceptor of forms, with its query. A notebook displays it as a drawing of its best forms."""

    lemma: str
    tag: str
    forms: Sequence[tuple[str, float]]
    source_paths: Sequence[Path]
    """The model's files. `save` never replaces them, and its output is no more readable than they are."""
    characters: frozenset[str]
    """The characters of `symbol_table`: the model's, and any others in `forms`."""

    @classmethod
    def from_forms(
        cls,
        lemma: str,
        tag: str,
        forms: Sequence[tuple[str, float]],
        source_paths: Sequence[Path] = (),
        model_characters: frozenset[str] = frozenset(),
    ) -> Lattice:
        """Return the lattice of `forms`, which are (form, score) pairs with the best first.

        Its symbol table has ASCII and `model_characters`. If `forms` need more it has none attached, since
        OpenFst combines two FSTs only if their tables are equal or one is absent.
        """
        shared_characters = _ASCII_CHARACTERS | model_characters
        characters = shared_characters.union(*(form for form, _ in forms))
        acceptor = build_character_lattice([(form, -score) for form, score in forms])
        lattice = cls._from_acceptor(
            _attach_table(acceptor, characters) if characters == shared_characters else acceptor
        )
        lattice.lemma, lattice.tag, lattice.forms, lattice.source_paths = lemma, tag, forms, source_paths
        lattice.characters = characters
        return lattice

    @classmethod
    def _from_acceptor(cls, acceptor: pynini.Fst) -> Lattice:
        lattice = cls()
        lattice.set_input_symbols(acceptor.input_symbols()).set_output_symbols(acceptor.output_symbols())
        lattice.union(acceptor)  # into an empty FST, a copy
        return lattice

    def __reduce__(self) -> tuple:
        return Lattice._from_acceptor, (self.copy(),), vars(self)

    def att(self, dialect: AttDialect = "openfst") -> str:
        """Return AT&T text with the labels of `symbol_table`. `dialect` selects the name of a space."""
        return self._rename_space(str(_attach_table(self, self.characters).print()), dialect)

    def symbol_table(self, dialect: AttDialect = "openfst") -> str:
        """Return the symbol table as text, one name and label per line."""
        return self._rename_space(
            "".join(f"{name}\t{label}\n" for label, name in build_character_table(self.characters)), dialect
        )

    @staticmethod
    def _rename_space(text: str, dialect: AttDialect) -> str:
        if dialect not in _SPACE_NAMES:
            raise DataError(f"dialect={dialect!r}: expected one of {', '.join(_SPACE_NAMES)}")
        return text.replace(_SPACE_NAMES["openfst"], _SPACE_NAMES[dialect])

    def dot(self) -> str:
        return _generate_dot(self)

    def svg(self) -> str:
        return render_svg([self.dot()])[0]

    def to_bytes(self, format: str, dialect: AttDialect = "openfst") -> bytes:
        if format not in FORMATS:
            raise DataError(f"{format!r} is none of the formats {', '.join(FORMATS)}")
        if format == "att":
            return self.att(dialect).encode()
        if format == "fst":
            return bytes(_attach_table(self, self.characters).write_to_string())
        return getattr(self, format)().encode()

    def save(
        self,
        path: str | Path,
        format: str | None = None,
        *,
        dialect: AttDialect = "openfst",
        sources: Sources = (),
        force: bool = False,
    ) -> None:
        """Write in one of `FORMATS`, by default the one that the file's suffix names."""
        data = self.to_bytes(format or detect_format(path), dialect)
        sources = [*sources, *self.source_paths]
        with atomic_write(path, "wb", kind=OUTPUT_KIND, sources=sources, force=force) as stream:
            stream.write(data)

    def _repr_svg_(self) -> str | None:
        try:
            return Lattice.from_forms(self.lemma, self.tag, self.forms[:DRAWN_FORMS]).svg()
        except MissingDependencyError:
            return None  # The notebook falls back on text.


def _attach_table(acceptor: pynini.Fst, characters: frozenset[str]) -> pynini.Fst:
    """Return a copy of `acceptor` with the symbol table of `characters`."""
    table = build_character_table(characters)
    return acceptor.copy().set_input_symbols(table).set_output_symbols(table)


def detect_format(path: str | Path) -> str:
    if (format := _SUFFIXES.get(Path(path).suffix.lower())) is None:
        raise DataError(f"{path}: end the name in .{', .'.join(FORMATS)}, or specify the format")
    return format


def render_svg(sources: Sequence[str]) -> list[str]:
    """Return an `<svg>` element for each DOT graph, from one run of Graphviz."""
    try:
        result = subprocess.run(
            ["dot", "-Tsvg"], input="".join(sources), capture_output=True, encoding="utf-8"
        )
    except FileNotFoundError:
        raise MissingDependencyError(
            "Graphviz's dot is not installed; install graphviz with apt, brew or conda, or write DOT text"
        ) from None
    drawings = re.findall(r"<svg\b.*?</svg>\n", result.stdout, re.DOTALL)
    if len(drawings) != len(sources):
        raise DataError(f"Graphviz could not draw the lattice: {result.stderr.strip()[:200]}")
    # Titles would show node numbers as tooltips, and ids would repeat in a page.
    return [re.sub(r'<title>.*?</title>\n|<!--.*?-->\n|(?<=<g) id="\w+"', "", svg) for svg in drawings]


def _generate_dot(lattice: Lattice) -> str:
    """Return DOT source. Each non-branching chain of arcs is one edge, whose width shows its probability."""
    arcs = {state: {chr(a.olabel): a.nextstate for a in lattice.arcs(state)} for state in lattice.states()}
    in_degrees = Counter(target for outgoing_arcs in arcs.values() for target in outgoing_arcs.values())
    paths = []
    for form, _ in lattice.forms:
        paths.append([lattice.start()])
        for character in form:
            paths[-1].append(arcs[paths[-1][-1]][character])
    finals = {state_path[-1] for state_path in paths}
    branch_states = {state for state in arcs if len(arcs[state]) != 1 or in_degrees[state] != 1} | finals
    edge_probabilities: dict[tuple[int, int, str], float] = {}
    best_edges = set()
    for rank, ((form, score), state_path) in enumerate(zip(lattice.forms, paths)):
        for start, end in pairwise(i for i, state in enumerate(state_path) if state in branch_states):
            edge = state_path[start], state_path[end], form[start:end]
            edge_probabilities[edge] = edge_probabilities.get(edge, 0) + exp(score)
            best_edges |= {edge} if rank == 0 else set()
    is_rtl = any(unicodedata.bidirectional(character) in ("R", "AL") for character in lattice.forms[0][0])
    title = _format_title(lattice)
    lines = [
        f"graph [rankdir={'RL' if is_rtl else 'LR'}, bgcolor=white, pad=0.2, nodesep=0.16, ranksep=0.26]",
        f'graph [fontname="{_FONT}", fontsize=13, fontcolor="{_INK}", labelloc=t, label={title}]',
        f'node [fontname="{_FONT}", fontsize=16, width=0.1, height=0.34, margin="0.11,0.03"]',
        "edge [arrowsize=0.5]",
    ]
    for state in sorted(branch_states):
        shape = f"shape=point, width=0.13, height=0.13, peripheries={1 + (state in finals)}"
        lines.append(f'{state} [{shape}, color="{_BEST if state in paths[0] else _OTHER}"]')
    # A label is a box on its edge, since one beside it is easily taken for the next edge's.
    for index, ((origin, target, text), probability) in enumerate(edge_probabilities.items()):
        colour, fill = (_BEST, _TINT) if (origin, target, text) in best_edges else (_OTHER, "white")
        suffix = (
            "  " + _format_small_text(format_percent(probability))
            if len(arcs[origin]) + (origin in finals) > 1
            else ""
        )
        box = f'shape=box, style="rounded,filled", color="{colour}", fillcolor="{fill}", fontcolor="{_INK}"'
        pen_width = 0.7 + 2 * probability**0.5
        line = f'color="{colour}", penwidth={pen_width:.2f}, weight={8 if colour == _BEST else 1}'
        lines.append(f"arc{index} [{box}, label=<{_escape_text(text.replace(' ', '␣'))}{suffix}>]")
        lines += [f"{origin} -> arc{index} [{line}, arrowhead=none]", f"arc{index} -> {target} [{line}]"]
    return "digraph lattice {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def _format_title(lattice: Lattice) -> str:
    forms = [(form, format_percent(exp(score))) for form, score in lattice.forms[:DRAWN_FORMS]]
    width = 1 if len(commonprefix([form for form, _ in forms])) > 30 else 3
    cells = [
        f'<td align="right">{_escape_text(form)}</td><td align="left">{_format_small_text(p)}</td><td> </td>'
        for form, p in forms
    ]
    rows = "".join(
        f"<tr>{''.join(cells[offset : offset + width])}</tr>" for offset in range(0, len(cells), width)
    )
    lemma, tag = _escape_text(lattice.lemma), _format_small_text(lattice.tag)
    head = f'<td align="right"><b>{lemma}</b></td><td align="left">{tag}</td>'
    table = '<table border="0" cellspacing="2">{}</table>'.format
    return "<" + table(f"<tr><td>{table(f'<tr>{head}</tr>')}</td></tr><tr><td>{table(rows)}</td></tr>") + ">"


def _format_small_text(text: str) -> str:
    return f'<font point-size="11" color="{_FAINT}">{_escape_text(text)}</font>'


def _escape_text(text: str) -> str:
    """Escape `text` for an HTML-like label, where Graphviz expands `\\N` and decodes `&amp;` twice."""
    printable = "".join(
        f"U+{ord(c):04X}" if unicodedata.category(c) in ("Cc", "Cs", "Cn", "Zl", "Zp") else c for c in text
    )
    dotted_circle = "◌" if unicodedata.category(printable[0])[0] == "M" else ""
    return html.escape(dotted_circle + printable).replace("\\", "\\\\").replace("]", "&#93;")


def format_percent(probability: float) -> str:
    return (
        "<0.1%"
        if probability < 0.001
        else f"{probability:.{int(not 0.0995 < probability < 0.99 and probability < 0.9995)}%}"
    )
