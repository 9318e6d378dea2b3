"""A model's accuracy and errors on rows with gold forms."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from morphlattice.formats.triples import normalize_word
from morphlattice.fst.alphabet.tags import make_tag_key
from morphlattice.fst.alphabet.triples import Triple
from morphlattice.fst.errors import DataError
from morphlattice.fst.induction.choice_notation import format_changes
from morphlattice.models.held_out import predict_held_out_forms
from morphlattice.models.model import Model

_COMPARED_ERRORS = 5000


class Miss(NamedTuple):
    lemma: str
    tag: str
    gold: str
    guess: str
    """Empty if the model has no answer."""


class TagScore(NamedTuple):
    tag: str
    cells: int
    right: int


class Confusion(NamedTuple):
    """Errors that the same change would correct."""

    repair: str
    misses: list[Miss]


class Findings(NamedTuple):
    cells: int
    misses: list[Miss]
    by_tag: list[TagScore]
    """The tags with most errors first."""
    confusions: list[Confusion]


def collect_findings(model: Model, rows: Sequence[Triple], *, is_held_out: bool = False) -> Findings:
    """Return the model's errors on `rows`. A cell counts once, and any of its variants is correct.

    With `is_held_out`, the grammar predicts each cell without its attested forms.
    """
    cells: dict[tuple[str, str], list[Triple]] = {}
    for row in rows:
        cells.setdefault((normalize_word(row.lemma), make_tag_key(row.tag)), []).append(row)
    pairs = [(first.lemma, first.tag) for first, *_ in cells.values()]
    predictions = (
        [candidate.form for candidate in predict_held_out_forms(model, pairs)]
        if is_held_out
        else _predict_forms(model, pairs)
    )
    normalize = model.grammar.alphabet.normalize_segmentation
    misses = [
        Miss(answers[0].lemma, answers[0].tag, answers[0].form, guess)
        for answers, guess in zip(cells.values(), predictions)
        if normalize_word(normalize(guess)) not in {normalize_word(normalize(row.form)) for row in answers}
    ]
    spellings = {key: answers[0].tag for (_, key), answers in cells.items()}
    totals, error_counts = (
        Counter(key for _, key in cells),
        Counter(make_tag_key(miss.tag) for miss in misses),
    )
    order = sorted(totals, key=lambda key: (-error_counts[key], -totals[key], key))
    by_tag = [TagScore(spellings[key], totals[key], totals[key] - error_counts[key]) for key in order]
    return Findings(
        len(cells), misses, by_tag, _group_confusions(misses[:: len(misses) // _COMPARED_ERRORS + 1])
    )


def _predict_forms(model: Model, pairs: list[tuple[str, str]]) -> list[str]:
    """Return the best form of each pair, or an empty string where the model raises DataError."""
    try:
        return model.inflect_batch(pairs)
    except DataError:
        half = len(pairs) // 2
        return _predict_forms(model, pairs[:half]) + _predict_forms(model, pairs[half:]) if half else [""]


def _group_confusions(misses: list[Miss]) -> list[Confusion]:
    repairs = iter(format_changes([(miss.guess, miss.gold) for miss in misses if miss.guess]))
    groups: dict[str, list[Miss]] = {}
    for miss in misses:
        groups.setdefault(next(repairs) if miss.guess else "no answer", []).append(miss)
    return sorted(map(Confusion._make, groups.items()), key=lambda confusion: -len(confusion.misses))
