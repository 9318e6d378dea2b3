"""Merging datasets into one list of training rows."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import repeat

from morphlattice.formats.triples import Dataset, normalize_word
from morphlattice.fst.alphabet.tag_schemes import map_training_tags
from morphlattice.fst.alphabet.triples import Triple
from morphlattice.fst.induction.variants import sort_variants


def merge_datasets(
    datasets: Sequence[Dataset], frequencies: Mapping[str, float]
) -> tuple[list[Triple], dict[Triple, float]]:
    """Return the rows in one tag scheme, with each cell's variants by descending count, and the counts.

    A row that has no count in `datasets` gets its form's value in `frequencies`.
    """
    mapped_tags = map_training_tags({row.tag for dataset in datasets for row in dataset.rows})
    rows: list[Triple] = []
    counts: dict[Triple, float] = defaultdict(float)
    for dataset in datasets:
        for row, count in zip(dataset.rows, dataset.counts or repeat(0.0)):
            for tag in mapped_tags.get(row.tag, (row.tag,)):
                rows.append(mapped_row := Triple(row.lemma, row.form, tag))
                if count:
                    counts[mapped_row] += count
    if frequencies:
        for row in rows:
            if row not in counts and (frequency := frequencies.get(normalize_word(row.form))):
                counts[row] = frequency
    return sort_variants(rows, counts), dict(counts)
