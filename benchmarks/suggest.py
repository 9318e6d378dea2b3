"""`suggest` against random choice, in simulation: python benchmarks/suggest.py TRAIN... [--seeds N]

The cells of some random lemmas are dealt into known, empty and test cells. A simulated speaker fills in some
of the empty ones, chosen by `suggest` or at random. The model learns again, and is scored on the test cells.
Every model keeps the default mixing weights, so that only the rows differ.
"""

import argparse
import random
from pathlib import Path
from statistics import fmean, stdev

from morphlattice import Model, read_triples, suggest
from morphlattice.commands.console import print_rows
from morphlattice.fst.generation.grammar import Grammar
from morphlattice.fst.induction.lexicon import learn_entries
from morphlattice.fst.settings import load_default_weights

KNOWN, EMPTY, TEST, ANSWERS = 500, 500, 300, 80


def learn(rows):
    return Model(rows, Grammar(*learn_entries(rows), load_default_weights()))


def simulate(rows, seed):
    """The accuracy after random answers, and after suggested ones."""
    rng = random.Random(seed)
    order = {lemma: rng.random() for lemma in sorted({row.lemma for row in rows})}
    cells = {(row.lemma, row.tag): row for row in rows}
    rows = sorted(cells.values(), key=lambda row: order[row.lemma])[: KNOWN + EMPTY + TEST]
    rng.shuffle(rows)
    known, empty, test = rows[:KNOWN], rows[KNOWN : KNOWN + EMPTY], rows[KNOWN + EMPTY :]
    chosen = suggest(learn(known), ANSWERS, among=[(row.lemma, row.tag) for row in empty])
    for answers in empty[:ANSWERS], [cells[cell.lemma, cell.tag] for cell in chosen]:
        forms = learn(known + answers).inflect_batch((row.lemma, row.tag) for row in test)
        yield 100 * fmean(form == row.form for form, row in zip(forms, test))


def report(name, runs):
    gains = [suggested - chance for chance, suggested in runs]
    figures = [*map(fmean, zip(*runs)), fmean(gains), stdev(gains) / len(gains) ** 0.5]
    print_rows(
        [[name, *(f"{figure:.1f}" for figure in figures), f"{sum(g > 0 for g in gains)}/{len(gains)}"]]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", nargs="+", type=Path)
    parser.add_argument("--seeds", type=int, default=3, choices=range(2, 100), metavar="N")
    options = parser.parse_args()
    print_rows([["language", "random", "suggested", "gain", "standard_error", "wins"]])
    runs = []
    for train in options.train:
        rows = read_triples(train)
        runs += [tuple(simulate(rows, seed)) for seed in range(options.seeds)]
        report(train.stem, runs[-options.seeds :])
    report("all", runs)


if __name__ == "__main__":
    main()
