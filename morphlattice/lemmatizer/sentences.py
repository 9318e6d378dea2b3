"""Sentences as callers pass them: lists of strings, tuples, dictionaries or `Token`s, or data frames."""

from collections.abc import Iterable, Mapping
from typing import Any

from morphlattice.formats.treebanks import Token
from morphlattice.fst.errors import DataError


def iterate_sentences(sentences: Any) -> Iterable[Any]:
    """Return `sentences`, or raise `DataError` if it cannot hold sentences. A data frame is one sentence."""
    if hasattr(sentences, "columns"):
        return [sentences]
    if not isinstance(sentences, Iterable):
        raise DataError(f"expected an iterable of sentences, not {type(sentences).__name__}")
    return sentences


def list_words(sentence: Any) -> list[Any]:
    """Return the words of `sentence`. A data frame gives a dictionary for each row."""
    if type(sentence) is list:
        return sentence
    if hasattr(sentence, "columns"):
        names = list(sentence.columns)
        return [dict(zip(names, row)) for row in zip(*(sentence[name] for name in names))]
    if isinstance(sentence, str | bytes | Mapping) or not isinstance(sentence, Iterable):
        raise DataError(f"a sentence is a list of words, not {type(sentence).__name__}; tokenise it first")
    return list(sentence)


def coerce_token(word: Any) -> Token:
    """Return the `Token` of a form, or of a tuple or dictionary of form, lemma, upos and feats.

    None and NaN are missing values.
    """
    values: list[Any]
    if isinstance(word, Mapping):
        fields = {str(name).lower(): value for name, value in word.items()}
        values = [fields.get(name) for name in Token._fields]
    else:
        values = list(word) if isinstance(word, tuple | list) else [word]
    if len(values) == len(Token._fields) and isinstance(values[3], Mapping):
        values[3] = "|".join(f"{name}={value}" for name, value in values[3].items())
    values = [
        "" if value is None or (isinstance(value, float) and value != value) else value for value in values
    ]
    if not 0 < len(values) <= len(Token._fields) or not all(isinstance(value, str) for value in values):
        raise DataError(f"expected a word or its (form, lemma, upos, feats) as text, not {word!r:.80}")
    return Token(*values)
