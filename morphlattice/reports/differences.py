"""The differences between two models: their overrides, attested cells and predictions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import batched
from typing import Literal, NamedTuple

from morphlattice.formats.python_rows import RowSource, coerce_pairs, coerce_triples
from morphlattice.formats.triples import normalize_word
from morphlattice.fst.alphabet.tags import make_tag_key
from morphlattice.fst.alphabet.triples import Triple
from morphlattice.models.expansion import list_likely_tags
from morphlattice.models.model import Model

_BATCH_CELL_COUNT = 10_000

type _Cells = dict[tuple[str, str], list[Triple]]


class Difference(NamedTuple):
    kind: str
    """`class`, `rule`, `ban`, `exception`, `attested` or `predicted`."""
    lemma: str
    tag: str
    old: str
    new: str
    """Empty if the model has no such entry or form."""
    outcome: Literal["fixed", "broken", ""] = ""
    """The effect on a cell of the reference."""


def diff_models(
    old: Model, new: Model, queries: RowSource | None = None, *, reference: RowSource | None = None
) -> list[Difference]:
    """Return the overrides, attested cells and predicted cells that differ between `old` and `new`.

    Predictions are compared for the (lemma, tag) `queries` and the cells of the (lemma, form, tag)
    `reference`. Without either, they are compared for the whole paradigm of every training lemma.
    """
    old_entries, new_entries = _group_overrides(old), _group_overrides(new)
    differences = [
        Difference(*key, " | ".join(old_entries[key]), " | ".join(new_entries[key]))
        for key in dict.fromkeys([*old_entries, *new_entries])
        if old_entries[key] != new_entries[key]
    ]
    old_cells, new_cells = _group_cells(old.rows), _group_cells(new.rows)
    for cell, (row, *_) in (old_cells | new_cells).items():
        old_forms, new_forms = (
            " | ".join(dict.fromkeys(variant.form for variant in cells.get(cell, ())))
            for cells in (old_cells, new_cells)
        )
        if old_forms != new_forms:
            differences.append(Difference("attested", row.lemma, row.tag, old_forms, new_forms))
    reference_cells = _group_cells(() if reference is None else coerce_triples(reference))
    pairs = [(rows[0].lemma, rows[0].tag) for rows in reference_cells.values()]
    if queries is not None:
        pairs += coerce_pairs(queries)
    elif reference is None:
        pairs += [*_list_training_cells(old), *_list_training_cells(new)]
    unique_pairs = {_make_cell_key(*pair): pair for pair in pairs}
    return differences + list(_compare_predictions(old, new, unique_pairs.values(), reference_cells))


def _compare_predictions(
    old: Model, new: Model, pairs: Iterable[tuple[str, str]], reference_cells: _Cells
) -> Iterator[Difference]:
    for batch in batched(pairs, _BATCH_CELL_COUNT, strict=False):
        for pair, old_form, new_form in zip(batch, old.inflect_batch(batch), new.inflect_batch(batch)):
            if old_form != new_form:
                expected = {normalize_word(r.form) for r in reference_cells.get(_make_cell_key(*pair), ())}
                was_correct, is_correct = (normalize_word(form) in expected for form in (old_form, new_form))
                difference = Difference("predicted", *pair, old_form, new_form)
                if was_correct != is_correct:
                    difference = difference._replace(outcome="fixed" if is_correct else "broken")
                yield difference


def _make_cell_key(lemma: str, tag: str) -> tuple[str, str]:
    return normalize_word(lemma), make_tag_key(tag)


def _group_cells(rows: Iterable[Triple]) -> _Cells:
    cells: _Cells = {}
    for row in rows:
        cells.setdefault(_make_cell_key(row.lemma, row.tag), []).append(row)
    return cells


def _group_overrides(model: Model) -> dict[tuple[str, str, str], list[str]]:
    """Return the texts of the model's overrides, in their order, by (kind, lemma, tag)."""
    texts = defaultdict(list)
    if model.overrides:
        overrides = model.overrides.overrides
        for name, members in overrides.classes.items():
            texts["class", "", name] = list(members)
        groups = {"rule": overrides.rules, "ban": overrides.bans, "exception": overrides.exceptions}
        for kind, entries in groups.items():
            for entry in entries:
                texts[kind, entry.lemma, entry.tag].append(entry.text)
    return texts


def _list_training_cells(model: Model) -> Iterator[tuple[str, str]]:
    for lemma in dict.fromkeys(row.lemma for row in model.lexicon_rows):
        yield from ((lemma, tag) for tag in list_likely_tags(model, lemma, None))
