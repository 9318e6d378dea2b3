"""Ordering a cell's attested variants by corpus counts."""

from collections import Counter
from collections.abc import Mapping, Sequence

from rapidfuzz.distance import Prefix

from morphlattice.fst.alphabet.tags import make_tag_key
from morphlattice.fst.alphabet.triples import Triple


def sort_variants(rows: Sequence[Triple], counts: Mapping[Triple, float]) -> list[Triple]:
    """Return `rows` with each cell's variants by descending count, at the indices that the cell had.

    A corpus lacks most cells, so ties go to the form that it has more often in the lemma's other cells, then
    to the suffix change that more rows of the tag have, and last to the earlier row. With no positive count,
    the order is unchanged.
    """
    sorted_rows = list(rows)
    if not any(counts.values()):
        return sorted_rows
    form_counts: Counter[tuple[str, str]] = Counter()
    for row, count in counts.items():
        form_counts.update({(row.lemma, row.form): count})
    change_counts = Counter(map(_get_suffix_change, set(rows)))

    def get_rank(row: Triple) -> tuple[float, float, int]:
        return -counts.get(row, 0), -form_counts[row.lemma, row.form], -change_counts[_get_suffix_change(row)]

    indices_by_cell: dict[tuple[str, str], list[int]] = {}
    for index, row in enumerate(rows):
        indices_by_cell.setdefault((row.lemma, make_tag_key(row.tag)), []).append(index)
    for indices in indices_by_cell.values():
        if len(indices) > 1:
            for index, row in zip(indices, sorted((rows[i] for i in indices), key=get_rank)):
                sorted_rows[index] = row
    return sorted_rows


def _get_suffix_change(row: Triple) -> tuple[str, str, str]:
    """Return the row's tag key, and its lemma and form without their common prefix."""
    prefix_length = Prefix.similarity(row.lemma, row.form)
    return make_tag_key(row.tag), row.lemma[prefix_length:], row.form[prefix_length:]
