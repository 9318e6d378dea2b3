"""Checking training data against itself."""

from pathlib import Path
from typing import NamedTuple

from morphlattice.curation.outlier_rows import find_outliers
from morphlattice.formats.checked_rows import read_checked_rows
from morphlattice.fst.alphabet.tag_schemes import get_part_of_speech
from morphlattice.fst.errors import DataError
from morphlattice.fst.progress import Progress
from morphlattice.models.building import Source, build_lattice, resolve_recipe


class Suspect(NamedTuple):
    """A training row, and the form that the other rows predict."""

    lemma: str
    form: str
    tag: str
    expected: str
    score: float
    """Higher is more suspect. Above zero, a data error is more probable than an irregular form."""
    fits: str | None
    """Another tag, for which `form` is the expected one."""


def audit(
    train: Source,
    *,
    columns: str | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> list[Suspect]:
    """Return the rows whose form differs from the predicted one, the likeliest data errors first.

    Rows that a `checked` column marks are omitted.
    """
    recipe = resolve_recipe(train) if isinstance(train, str | Path) else None
    if recipe and not recipe.data:
        raise DataError(f"{train}: the recipe has no `data` to check")
    model, _ = build_lattice(train, None, columns, encoding, progress)
    checked_rows = set()
    if recipe:
        for path in recipe.data:
            checked_rows.update(
                read_checked_rows(path, columns or recipe.columns, encoding or recipe.encoding)
            )
    rows, grammar, tags = model.lexicon_rows, model.grammar, model.tags_by_key
    classes = [get_part_of_speech(key) for key in grammar.lexicon.tags.keys]
    return [
        Suspect(*rows[row], grammar.alphabet.decode_word(expected), score, tags[fits] if fits else None)
        for row, expected, score, fits in find_outliers(grammar, classes, progress)
        if rows[row] not in checked_rows
    ]
