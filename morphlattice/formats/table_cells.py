"""The syntax of one cell: variants, gap markers, placeholders, marked guesses and counts."""

import math
import re
from collections.abc import Iterable, Sequence

from morphlattice.fst.alphabet.tags import drop_invisible, strip_word
from morphlattice.fst.alphabet.triples import Triple
from morphlattice.fst.errors import DataError

_GUESS = re.compile(r"(.*?)\s*\(\?\d{1,3}%\)", re.DOTALL)
_GAP_MARKER = re.compile(r"[-‐-―−]{1,3}|∅|n/a|#DEF#", re.IGNORECASE)
# Spreadsheet errors in any interface language (#REF!, #WERT!, Err:502), and Paralex's #MISSING#.
_ERROR_VALUE = re.compile(r"#[¡¿]?[A-ZÀ-ÞА-Я][A-ZÀ-ÞА-Я/0_. ]+[!?#]|#(?i:N/?[ADV])|#Н/Д|Err:\d{3}|#{3,}")
_UNKNOWN_MARKER = re.compile(r"\?{1,3}")
_FORMULA_START = re.compile(r"'*[=+@-]")
_VARIANT_SEPARATOR = re.compile(r"[/,;\n]|(?<= )~(?= )")  # A tilde inside a word marks reduplication.
_PARENTHESISED = re.compile(r"([^()]+) \(([^()]+)\)")
_ESCAPED_LINE_BREAK = re.compile(r"_x000D_\n?")
_GROUPED_INTEGER = re.compile(r"[1-9][0-9]{0,2}([,.])[0-9]{3}(?:\1[0-9]{3})*")
_ANNOTATION_MARKS = "?*!#/,;()[]"

CELL_SYNTAX = re.compile(r"[/,;\n\t(#?∅]|_x000D_| ~ |Err:|\0[-‐-―−]{1,3}(?=\0)|\0'+[=+@-]")
"""Matches if any of several NUL-delimited cells may be other than one literal form."""


def mark_guess(form: str, probability: float) -> str:
    """Return `form` with its probability, as in `walked (?97%)`."""
    return f"{form} (?{probability:.0%})"


def parse_guess(text: str) -> str | None:
    """Return the form of a marked guess, or None if `text` has no mark."""
    match = _GUESS.fullmatch(text.strip())
    return _remove_formula_guard(match[1]) if match else None


def is_unfilled(text: str) -> bool:
    """Return whether a cell is empty or a marked guess. A model must not learn from its own guesses."""
    return not drop_invisible(text).strip() or parse_guess(text) is not None


def is_gap_marker(text: str, lemma: str) -> bool:
    """Return whether `text` states that `lemma` has no form in this cell."""
    return _GAP_MARKER.fullmatch(text := strip_word(text)) is not None and text != strip_word(lemma)


def is_error_value(text: str) -> bool:
    """Return whether `text` is a spreadsheet error value or a placeholder such as `#MISSING#`."""
    return _ERROR_VALUE.fullmatch(text) is not None


def add_formula_guard(text: str) -> str:
    """Return `text` with a leading apostrophe if a spreadsheet would evaluate it as a formula."""
    return f"'{text}" if _FORMULA_START.match(text) else text


def _remove_formula_guard(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA_START.match(text) else text


def parse_forms(text: str, lemma: str, *, in_table: bool = False) -> list[str]:
    """Return the trimmed variants in a cell: none for an unfilled cell, a gap marker or a placeholder.

    In a table, any separator splits variants. In a list, which normally has one form per row, a separator
    splits them only between spaces or between similar words. A separator that `lemma` contains never does.
    """
    text = strip_word(_ESCAPED_LINE_BREAK.sub("\n", text))
    if text.isalpha() or (text and text == strip_word(lemma)):
        return [text]
    if is_unfilled(text) or is_gap_marker(text, lemma) or is_error_value(text):
        return []
    if _UNKNOWN_MARKER.fullmatch(text):
        return []
    if not lemma.lstrip().startswith("'"):
        text = _remove_formula_guard(text)
    expanded = text if "(" in lemma else _expand_parenthesised_variant(text)
    if not _VARIANT_SEPARATOR.search(expanded):
        return [text]
    lines = _VARIANT_SEPARATOR.sub(lambda match: match[0] if match[0] in lemma else "\n", expanded)
    variants = [strip_word(line) for line in lines.split("\n") if drop_invisible(line).strip()]
    if variants and (in_table or " / " in text or " ~ " in text or _are_similar(variants)):
        return [variant for variant in variants if not is_gap_marker(variant, lemma)]
    return [text]


def _are_similar(words: Sequence[str]) -> bool:
    """Return whether there are several words of 3 or more characters, each at least half like the first."""
    from rapidfuzz.distance import Levenshtein

    first, *others = words = [word.strip() for word in words]
    similarities = (Levenshtein.normalized_similarity(first, other) for other in others)
    return min(map(len, words)) >= 3 and min(similarities, default=0) >= 0.5


def _expand_parenthesised_variant(text: str) -> str:
    """Return `dreamed (dreamt)` as two lines, and other text, such as `dreamed (rare)`, unchanged."""
    match = _PARENTHESISED.fullmatch(text)
    return "\n".join(match.groups()) if match and _are_similar(match.groups()) else text


def find_annotated_forms(rows: Sequence[Triple]) -> list[str]:
    """Return forms such as `*goed` and `Walked`, with punctuation or a capital that the lemmas lack."""
    lemma_text = "".join({row.lemma for row in rows})
    marks = frozenset(mark for mark in _ANNOTATION_MARKS if mark not in lemma_text)
    return [
        form
        for lemma, form, _ in rows
        if not (form.isalpha() or marks.isdisjoint(form))
        or (form[0] != lemma[0] and form[0].lower() == lemma[0].lower())
    ]


def has_fractions(texts: Iterable[str]) -> bool:
    """Return whether any count has a decimal mark that cannot be a thousands separator."""
    return any(re.search("[.,]", text) and not _GROUPED_INTEGER.fullmatch(text.strip()) for text in texts)


def parse_count(text: str, *, fractional: bool = False) -> float:
    """Return a non-negative count, or 0 for a missing one. `1,500` is 1.5 if `fractional`, otherwise 1500."""
    if text.isascii() and text.isdigit() and len(text) < 20:
        return int(text)
    digits = re.sub(r"[\s']", "", drop_invisible(text))
    if digits in ("", "NA", "NaN", "nan", "?") or _GAP_MARKER.fullmatch(digits) or is_error_value(digits):
        return 0
    if _GROUPED_INTEGER.fullmatch(digits) and not (fractional and len(digits) < 8):
        digits = re.sub("[.,]", "", digits)
    try:  # Of a point and a comma, the last is the decimal mark.
        count = float(re.sub(r"[.,](?=\d{3}[.,])", "", digits).replace(",", "."))
    except ValueError:
        count = math.nan
    if not 0 <= count < math.inf:
        raise DataError(f"the count {text[:40]!r} is not a non-negative number")
    return count


def format_lexical_features(values: Iterable[str]) -> str:
    """Join lexical features with `;`. A class number gets the prefix CLASS, so that it is not a person."""
    return ";".join(f"CLASS{value}" if value[0].isdigit() else value for value in values if value)
