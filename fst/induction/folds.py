"""Cross-validation folds, for fitting weights without a dev file."""

import random
from collections.abc import Iterator, Sequence

from morphlattice.fst.induction.lexicon import Entry, sort_distinct

_MAX_FOLDS = 4
_LEMMA_FRACTION, _CELL_FRACTION = 0.12, 0.05
_MIN_HELD_OUT_LEMMAS = 140
_MAX_TOTAL_ROWS = 32_000  # over all folds, since each compiles a grammar


def generate_folds(
    entries: Sequence[Entry], held_out_row_count: int
) -> Iterator[tuple[list[Entry], list[Entry]]]:
    """Yield (training entries, held-out entries), with about `held_out_row_count` held out over all folds.

    Both whole lemmas and single cells of other lemmas are held out, as queries may be of either kind. No
    variant of a held-out cell is trained on. The order of `entries` and duplicates in it have no effect.
    """
    rng = random.Random(0)
    entries = sort_distinct(entries)
    lemmas = list(dict.fromkeys(entry.lemma for entry in entries))
    cells = list(dict.fromkeys((entry.lemma, entry.tag_key) for entry in entries))
    rng.shuffle(lemmas)
    rng.shuffle(cells)
    # Errors on one lemma's rows are correlated, so few lemmas require more folds, as few rows do.
    required_folds = max(
        held_out_row_count / (_LEMMA_FRACTION + _CELL_FRACTION) / len(cells),
        _MIN_HELD_OUT_LEMMAS / _LEMMA_FRACTION / len(lemmas),
    )
    fold_count = max(min(round(required_folds), _MAX_FOLDS, _MAX_TOTAL_ROWS // len(cells)), 1)
    row_count = max(round(0.65 * held_out_row_count / fold_count), 1)
    lemma_count = min(round(_LEMMA_FRACTION * len(lemmas)), row_count)
    cell_count = max(min(round(_CELL_FRACTION * len(cells)), held_out_row_count // fold_count - row_count), 1)
    for fold in range(min(fold_count, len(cells))):
        held_out_lemmas = set(lemmas[fold * lemma_count : (fold + 1) * lemma_count])
        held_out_cells = set(cells[fold * cell_count : (fold + 1) * cell_count])
        train_entries: list[Entry] = []
        lemma_entries: list[Entry] = []
        cell_entries: list[Entry] = []
        for entry in entries:
            if entry.lemma in held_out_lemmas:
                lemma_entries.append(entry)
            else:
                (cell_entries if (entry.lemma, entry.tag_key) in held_out_cells else train_entries).append(
                    entry
                )
        if train_entries:
            yield train_entries, rng.sample(lemma_entries, min(row_count, len(lemma_entries))) + cell_entries
