"""Serializing an export as AT&T text, as an OpenFst binary or archive, and as lexc source."""

import hashlib
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

import pynini
import pywrapfst

from morphlattice.fst.automata.fst_builder import START, FstBuilder
from morphlattice.fst.export.stem_lexicon import StemLexicon
from morphlattice.fst.export.symbols import OTHER, ExportSymbols

_IDENTITY_NAME = "@_IDENTITY_SYMBOL_@"
_MAX_KEY_BYTES = 200


def _build_symbol_table(names: dict[int, str]) -> pywrapfst.SymbolTable:
    table = pywrapfst.SymbolTable("symbols")
    for label, name in sorted(({0: "@0@", ord(OTHER): _IDENTITY_NAME} | names).items()):
        table.add_symbol(name.replace(" ", "@_SPACE_@").replace("\t", "@_TAB_@"), label)
    return table


def format_att(fst: pynini.Fst, symbols: ExportSymbols) -> bytes:
    """Return `fst` as AT&T text with HFST's names for epsilon, the space, the tab and any other symbol."""
    table = _build_symbol_table(symbols.names)
    fst = pynini.accep("").concat(fst)  # HFST and foma start in state 0.
    return fst.print(isymbols=table, osymbols=table, show_weight_one=True).encode()


def spell_labels(fst: pynini.Fst, symbols: ExportSymbols) -> pynini.Fst:
    """Return `fst` with a code point for each label, sorted by input and with symbol tables."""
    builder = FstBuilder()
    for label, name in (symbols.names | {ord(OTHER): OTHER}).items():
        builder.add_path(START, [label], map(ord, name), START)
    speller = builder.build_fst([START])
    spelled = pynini.compose(pynini.invert(speller).arcsort("olabel"), pynini.compose(fst, speller)).arcsort()
    table = _build_symbol_table({ord(c): c for name in symbols.names.values() for c in name})
    return spelled.set_input_symbols(table).set_output_symbols(table)


def format_archive(fsts: Iterable[tuple[str, pynini.Fst]]) -> bytes:
    """Return an OpenFst archive of (key, FST) pairs, which must be sorted by key."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "export.far")
        with pynini.Far(str(path), "w") as archive:
            for key, fst in fsts:
                archive[key] = fst
        return path.read_bytes()


def make_archive_key(tag: str) -> str:
    """Return `tag` as a plain file name, which `farextract` needs."""
    key = re.sub(r"^\.|[/\\%\x00-\x1f]", lambda match: f"%{ord(match[0]):02X}", tag)
    if len(key.encode()) <= _MAX_KEY_BYTES:
        return key
    digest = hashlib.sha256(tag.encode()).hexdigest()[:16]
    return f"{key.encode()[: _MAX_KEY_BYTES - 17].decode(errors='ignore')}~{digest}"


def format_lexc(lexicon: StemLexicon, symbols: ExportSymbols) -> bytes:
    """Return lexc source with a stem per line, and a continuation class per set of endings."""

    def escape_labels(labels: str) -> str:
        return _escape_lexc(symbols.decode_word(labels)) or "0"

    multicharacter_names = sorted(name for name in symbols.names.values() if len(name) > 1)
    lines = ["Multichar_Symbols", *map(_escape_lexc, multicharacter_names), "", "LEXICON Root"]
    entries = sorted((stem, index) for index, stems in enumerate(lexicon.values(), 1) for stem in stems)
    for (lemma, stem), index in entries:
        entry = escape_labels(lemma) + (f":{escape_labels(stem)}" if stem != lemma else "")
        lines.append(f"{entry} Class{index} ;")
    for index, (endings, stems) in enumerate(lexicon.items(), 1):
        example = escape_labels(stems[0].lemma)
        lines += ["", f"! Stems: {len(stems)}, such as {example}", f"LEXICON Class{index}"]
        lines += [
            f"{escape_labels(symbols.tag_labels[tag])}:{escape_labels(suffix)} # ;"
            for tag, suffix, _ in endings
        ]
    return "\n".join([*lines, ""]).encode()


def _escape_lexc(text: str) -> str:
    return re.sub(
        r'[\s%!0:;<>#"@{}]|^(?=LEXICON|Lexicon|END|Definitions|Multichar_Symbols).', r"%\g<0>", text
    )


def format_foma_script(lexc_name: str) -> bytes:
    """Return the foma script that compiles the lexc file `lexc_name`, in the same directory."""
    return (
        f"read lexc {lexc_name}\n"
        "define Lexicon;\n\n"
        "# Each stem and suffix is spelled as it surfaces. Add sound rules here, such as: y -> i || _ e d\n"
        "define SoundRules ?*;\n\n"
        "regex Lexicon .o. SoundRules;\n"
    ).encode()
