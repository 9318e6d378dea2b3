"""Measured accuracy by confidence, from predicting attested cells without their own forms."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import exp
from typing import TYPE_CHECKING, NamedTuple

from morphlattice.formats.triples import normalize_word
from morphlattice.fst.alphabet.triples import Triple
from morphlattice.models.held_out import predict_held_out_forms

if TYPE_CHECKING:
    from morphlattice.models.model import Model

BAND_MINIMUMS = (0.9, 0.6, 0.0)
_MAX_TESTED_CELL_COUNT = 400


class ConfidenceBand(NamedTuple):
    """The guesses with a probability from `minimum` up to the next band, and the tests in that range."""

    minimum: float
    guess_count: int
    tested_count: int
    correct_count: int


def find_band_index(probability: float) -> int:
    """Return the index in `BAND_MINIMUMS` of the band that has `probability`."""
    return next(index for index, minimum in enumerate(BAND_MINIMUMS) if probability >= minimum)


def predict_held_out_cells(model: Model, rows: Sequence[Triple]) -> list[tuple[float, bool]]:
    """Return the best form's probability, and whether it is correct, for a sample of the cells in `rows`.

    A decoding never uses the cell's own form, so each cell is held out. Any variant is correct.
    """
    forms_by_cell = defaultdict(set)
    for lemma, form, tag in rows:
        if model.resolve_tag(tag) in model.tags_by_key:
            forms_by_cell[lemma, tag].add(normalize_word(form))
    cells = random.Random(0).sample(sorted(forms_by_cell), min(len(forms_by_cell), _MAX_TESTED_CELL_COUNT))
    return [
        (exp(score), normalize_word(form) in forms_by_cell[cell])
        for cell, (form, score) in zip(cells, predict_held_out_forms(model, cells))
        if form
    ]


def count_bands(
    probabilities: Iterable[float], outcomes: Iterable[tuple[float, bool]]
) -> list[ConfidenceBand]:
    """Return each band, given the guesses' `probabilities` and the result of `predict_held_out_cells`."""
    guesses = list(map(find_band_index, probabilities))
    tests = [(find_band_index(probability), is_correct) for probability, is_correct in outcomes]
    bands = []
    for index, minimum in enumerate(BAND_MINIMUMS):
        correct_count = tests.count((index, True))
        tested_count = correct_count + tests.count((index, False))
        bands.append(ConfidenceBand(minimum, guesses.count(index), tested_count, correct_count))
    return bands
