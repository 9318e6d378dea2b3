"""Accuracy of `segment` against linguists' glosses: python benchmarks/glosses.py FILE...

Each file has the columns lemma, form, tag, morphs and gloss, under a header. The model learns from the first
three. A row is correct if its morphs are, and each morph has the expected features in any order.

With `--coverage TRAIN...` it counts the morphs and sound rules that 95% of the training rows need instead.
"""

import sys
from collections import Counter
from pathlib import Path
from statistics import fmean

from morphlattice import build, segment_rows
from morphlattice.commands.console import print_rows
from morphlattice.models.glossing import get_morphology


def parse_gloss(gloss):
    """Return the sorted features of each morph of `gloss`."""
    return [sorted(morph.split(".")) for morph in gloss.split("-")]


def measure_glosses(path):
    """Return the row count of `path`, and the percentages with correct morphs, and morphs and gloss."""
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()[1:]]
    triples = [row[:3] for row in rows]
    hits = [
        (result.morphs == morphs, result.morphs == morphs and parse_gloss(result.gloss) == parse_gloss(gloss))
        for result, (*_, morphs, gloss) in zip(segment_rows(build(triples), triples), rows)
    ]
    return [str(len(rows)), *(f"{100 * fmean(column):.1f}" for column in zip(*hits))]


def measure_coverage(path):
    """Return how many entries, the most frequent first, cover 95% of the rows: as morphs, and as allomorphs.

    An entry is an affix, a zero morph or a stem change of one part of speech. Every alternation is counted.
    """
    morphology, entry_counts = get_morphology(build(path)), []
    for is_allomorph in False, True:
        rows = [
            {
                *((w.word_class, a.unit if is_allomorph else a.unit._replace(text="")) for a in w.affixes),
                *((w.word_class, feature) for feature in w.unexpressed),
                *filter(None, [morphology.find_stem_change(w)]),
            }
            for w in morphology.words
        ]
        counts = Counter(entry for row in rows for entry in sorted(row, key=repr))
        ranks = {entry: rank for rank, (entry, _) in enumerate(counts.most_common(), 1)}
        max_ranks = sorted(max(map(ranks.get, row), default=0) for row in rows)
        entry_counts.append(str(max_ranks[int(0.95 * len(rows))] + len(morphology.alternations)))
    return entry_counts


def main(*arguments):
    if is_coverage := arguments[:1] == ("--coverage",):
        print_rows([["language", "morphs_and_rules", "allomorphs_and_rules"]])
    else:
        print_rows([["language", "rows", "morphs", "morphs_and_gloss"]])
    for path in map(Path, arguments[is_coverage:]):
        print_rows([[path.stem, *(measure_coverage if is_coverage else measure_glosses)(path)]])


if __name__ == "__main__":
    main(*sys.argv[1:])
