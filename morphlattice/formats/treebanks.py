"""CoNLL-U and CoNLL-U Plus treebanks: their sentences, and their words as inflection data.

A sentence stores its unmodified lines beside its tokens, so that LEMMA can be replaced and every other column
written back unchanged.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from morphlattice.formats.sheets import get_source_name, is_workbook, read_lines
from morphlattice.fst.alphabet.triples import Triple
from morphlattice.fst.errors import DataError
from morphlattice.fst.limits import MAX_WORD_LENGTH

_STANDARD_COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
_COLUMNS_COMMENT = re.compile(r"#\s*global\.columns\s*=(.*)")
_TOKEN_LINE = re.compile(r"\d+(?:[-.]\d+)?\t")
_RANGE_OR_EMPTY_NODE = re.compile(r"\d+[-.]\d+")
_TREEBANK_SUFFIX = re.compile(r"\.(?:conll(?:up?)?|cupt)(?:\.|$)", re.IGNORECASE)
_PADDING = " \t\r\n\ufeff"


class Token(NamedTuple):
    """A word of a sentence. A field that is not annotated is empty."""

    form: str
    lemma: str = ""
    upos: str = ""
    feats: str = ""


class Sentence(NamedTuple):
    """A sentence's tokens and its source text."""

    tokens: list[Token]
    lines: list[str]
    """The unmodified lines, from the end of the previous sentence to the blank line that ends this one."""
    token_line_indices: list[int]
    """The index in `lines` of each token."""
    first_line: int
    goeswith_indices: list[int]
    """The indices in `tokens` of the non-initial parts of wrongly split words."""
    columns: tuple[str, ...] = _STANDARD_COLUMNS


def is_treebank(path: str | Path) -> bool:
    """Return whether the file name has a CoNLL-U suffix."""
    return bool(_TREEBANK_SUFFIX.search(Path(path).name)) and not is_workbook(path)


def detect_treebank(batches: Iterator[list[str]]) -> tuple[bool, Iterator[list[str]]]:
    """Return whether the input starts with a token line or `global.columns`, and all of its batches."""
    consumed = []
    for lines in batches:
        consumed.append(lines)
        for line in lines:
            if _COLUMNS_COMMENT.match(text := line.strip(_PADDING)):
                return True, chain(consumed, batches)
            if text and not text.startswith("#"):
                return bool(_TOKEN_LINE.match(text)) and text.count("\t") > 1, chain(consumed, batches)
    return False, iter(consumed)


def parse_sentences(
    batches: Iterable[list[str]], name: str, errors: dict[str, DataError] | None = None
) -> Iterator[list[Sentence]]:
    """Yield the sentences that each batch of lines completes. Ranges and empty nodes give no token.

    If `errors` is not None, an invalid line is recorded in it by location and gives no token.
    """
    sentence, is_standard = Sentence([], [], [], 1, []), True
    for lines in batches:
        completed = []
        for line in lines:
            cells = line.split("\t")
            if not (is_standard and len(cells) == 10 and cells[0].isdigit() and cells[1].strip()):
                location = f"{name}:{sentence.first_line + len(sentence.lines)}"
                if match := _COLUMNS_COMMENT.match(line.strip(_PADDING)):
                    if sentence.tokens:
                        completed.append(sentence)
                        sentence = _start_next_sentence(sentence)
                    sentence = sentence._replace(columns=_parse_column_names(match[1], location))
                    is_standard = sentence.columns == _STANDARD_COLUMNS
                try:
                    cells = _parse_irregular_line(line, sentence.columns, location)
                except DataError as error:
                    if errors is None:
                        raise
                    errors[location], cells = error, []
            if cells:
                if cells[0] == "1" and sentence.tokens:  # Concatenated files may lack the blank line.
                    completed.append(sentence)
                    sentence = _start_next_sentence(sentence)
                if "goeswith" in cells[7]:
                    sentence.goeswith_indices.append(len(sentence.tokens))
                sentence.token_line_indices.append(len(sentence.lines))
                sentence.tokens.append(_parse_token(cells))
            sentence.lines.append(line)
            if not cells and not line.strip(_PADDING):
                completed.append(sentence)
                sentence = _start_next_sentence(sentence)
        if completed:
            yield completed
    if sentence.lines:
        yield [sentence]


def _start_next_sentence(sentence: Sentence) -> Sentence:
    return Sentence([], [], [], sentence.first_line + len(sentence.lines), [], sentence.columns)


def _parse_column_names(text: str, location: str) -> tuple[str, ...]:
    columns = tuple(text.upper().split())
    if columns.count("FORM") != 1 or columns.count("LEMMA") != 1:
        raise DataError(f"{location}: global.columns must list FORM and LEMMA once each")
    return columns


def _parse_irregular_line(line: str, columns: tuple[str, ...], location: str) -> list[str]:
    """Return the line's cells in the standard column order, or none if the line is not a word."""
    text = line.strip(_PADDING)
    if not text or (text.startswith("#") and (columns[0] == "ID" or "\t" not in text)):
        return []
    cells = [cell.strip(_PADDING) for cell in line.split("\t")]
    if len(cells) < len(columns) or any(cells[len(columns) :]):
        raise DataError(f"{location}: expected {len(columns)} columns separated by tabs, not {len(cells)}")
    values = {"ID": "0"} | dict(zip(columns, cells))
    if _RANGE_OR_EMPTY_NODE.fullmatch(values["ID"]):
        return []
    if not values["ID"].isdigit():
        raise DataError(f"{location}: the ID {values['ID'][:20]!r} is none of 3, 3-4 and 3.1")
    if not values["FORM"].strip():
        raise DataError(f"{location}: the FORM is empty")
    return [values.get(column, "_") for column in _STANDARD_COLUMNS]


def _parse_token(cells: list[str]) -> Token:
    """Return a line's token. An underscore is a missing value, except as a form and as that form's lemma."""
    form, lemma, upos, feats = cells[1].strip(), cells[2].strip(), cells[3].strip(), cells[5].strip()
    return Token(
        form,
        "" if lemma == "_" != form else lemma,
        "" if upos == "_" else upos,
        "" if feats == "_" else feats,
    )


def read_sentences(
    path: str | Path, encoding: str | None = None, errors: dict[str, DataError] | None = None
) -> list[Sentence]:
    """Return the sentences that have at least one token. `errors` is as for `parse_sentences`."""
    batches = parse_sentences(read_lines(path, encoding), get_source_name(path), errors)
    if not (sentences := [sentence for batch in batches for sentence in batch if sentence.tokens]):
        raise DataError(f"{path}: has no words")
    return sentences


def read_treebank(path: str | Path, *, encoding: str | None = None) -> list[list[Token]]:
    """Return the tokens of each sentence of a CoNLL-U file. No part of a `goeswith` word has a lemma."""
    return list(map(_clear_goeswith_lemmas, read_sentences(path, encoding)))


def _clear_goeswith_lemmas(sentence: Sentence) -> list[Token]:
    """Return the tokens without the lemmas of split words: the first part has the whole word's lemma."""
    tokens = list(sentence.tokens)
    for part_index in sentence.goeswith_indices:
        for index in max(part_index - 1, 0), part_index:
            tokens[index] = tokens[index]._replace(lemma="")
    return tokens


def replace_lemmas(sentence: Sentence, lemmas: Iterable[str]) -> str:
    """Return the sentence's text with `lemmas` in its LEMMA column, and `_` for each `goeswith` part."""
    lines, column = list(sentence.lines), sentence.columns.index("LEMMA")
    for index, (line_index, lemma) in enumerate(zip(sentence.token_line_indices, lemmas, strict=True)):
        cells = lines[line_index].split("\t")
        line_ending = cells[column][len(cells[column].rstrip("\r\n")) :]
        cells[column] = ("_" if index in sentence.goeswith_indices else lemma) + line_ending
        lines[line_index] = "\t".join(cells)
    return "".join(lines)


def count_treebank_triples(
    path: str | Path, encoding: str | None = None, errors: dict[str, DataError] | None = None
) -> dict[Triple, float]:
    """Return the token count of each distinct word, in descending order. The tag is UPOS and FEATS.

    A form takes its lemma's letter case, since a sentence-initial capital is not inflection. Typos,
    abbreviations, parts of split words and forms withheld as `_` are excluded.
    """
    token_counts: Counter[Token] = Counter()
    for sentence in read_sentences(path, encoding, errors):
        tokens = _clear_goeswith_lemmas(sentence)
        token_counts.update(
            t for t, i in zip(tokens, sentence.token_line_indices) if "CorrectForm=" not in sentence.lines[i]
        )
    lemmas = {token.lemma for token in token_counts}
    has_dotless_i = sum("ı" in lemma for lemma in lemmas) > 0.02 * len(lemmas)
    triple_counts: Counter[Triple] = Counter()
    for (form, lemma, upos, feats), count in token_counts.items():
        if not upos or form == "_" or "Typo=Yes" in feats or "Abbr=Yes" in feats:
            continue
        if any(map(str.isalpha, lemma)) and max(len(form), len(lemma)) <= MAX_WORD_LENGTH:
            tag = ";".join([upos, *_split_features(feats)])
            triple_counts[Triple(lemma, _match_case(form, lemma, has_dotless_i), tag)] += count
    if not triple_counts:
        raise DataError(f"{path}: no word has both a LEMMA and a UPOS, which its tag is made from")
    return dict(triple_counts.most_common())


def _match_case(form: str, lemma: str, has_dotless_i: bool) -> str:
    """Return `form` in the letter case of `lemma`. A capital after a prefix stays, as in Irish *nGaeilge*.

    In an alphabet with dotless ı, capital I is lower-cased to ı, except where the lemma has i.
    """
    characters = list(form.replace("İ", "i"))
    if has_dotless_i or "ı" in lemma or "İ" in form:
        characters = ["ı" if c == "I" and lemma[i : i + 1] != "i" else c for i, c in enumerate(characters)]
    lower_form = "".join(characters).lower()
    if lemma.islower():
        return lower_form
    if lemma == lemma.capitalize() != lemma.upper() and (form.islower() or form.isupper()):
        return ("İ" if lemma[0] == "İ" and lower_form[0] == "i" else form[0].title()) + lower_form[1:]
    return form


def _split_features(feats: str) -> Iterator[str]:
    """Yield each `Name=Value` in FEATS. `PronType=Int,Rel` gives two, since a comma separates features."""
    for feature in filter(None, feats.split("|")):
        name, equals, values = feature.rpartition("=")
        yield from (name + equals + value for value in values.split(","))
