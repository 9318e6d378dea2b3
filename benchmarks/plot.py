"""Accuracy against CPU time, from the tables that run.py prints.

    python benchmarks/plot.py OUT.svg TITLE LATTICE.tsv RERANKED.tsv [TITLE LATTICE.tsv RERANKED.tsv ...]

The lattice's table needs `--peer official=...`. Names that end in `_small` or `_large` get a panel each.
"""

import csv
import sys
from itertools import groupby
from statistics import fmean

import matplotlib
from matplotlib.figure import Figure


def read_table(path):
    with open(path, encoding="utf-8") as stream:
        rows = csv.DictReader(stream, delimiter="\t")
        return {row["language"]: row for row in rows if "(" not in row["language"]}


def get_training_size(name):
    return next((size for size in ("small", "large") if name.endswith(f"_{size}")), "")


def draw_panel(axes, title, lattice, reranked):
    def mean(rows, column):
        return fmean(float(row[column]) for row in rows)

    systems = [
        ("non-neural baseline", lattice, "official_", "0.45", "s"),
        ("lattice", lattice, "", "tab:blue", "o"),
        ("reranked", reranked, "", "tab:orange", "D"),
    ]
    for label, rows, prefix, colour, marker in systems:
        seconds, accuracy = mean(rows, f"{prefix}cpu_s"), mean(rows, f"{prefix}accuracy")
        axes.plot(seconds, accuracy, marker, color=colour, label=label)
        axes.annotate(
            f"{accuracy:.1f}", (seconds, accuracy), (0, -14), textcoords="offset points", ha="center"
        )
    if all(row.get("best_published") for row in lattice):
        label = "best published for each language (time unknown)"
        axes.axhline(mean(lattice, "best_published"), color="0.2", linestyle="--", linewidth=1, label=label)
    axes.set(title=title, xscale="log", xlim=(0.1, 400), ylim=(20, 100), xlabel="CPU seconds a language")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.25)


def main(output, *arguments):
    panels = []
    for title, *paths in zip(*[iter(arguments)] * 3, strict=True):
        tables = list(map(read_table, paths))
        for size, names in groupby(sorted(tables[0], key=get_training_size, reverse=True), get_training_size):
            names = list(names)
            panels.append((f"{title} {size}".strip(), *([table[name] for name in names] for table in tables)))
    figure = Figure((2.6 * len(panels), 3.6), layout="constrained")
    (row,) = figure.subplots(1, len(panels), sharey=True, squeeze=False)
    for axes, panel in zip(row, panels):
        draw_panel(axes, *panel)
    row[0].set_ylabel("Mean accuracy, %")
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "results"}):
        figure.savefig(output, metadata={"Date": None})


if __name__ == "__main__":
    main(*sys.argv[1:])
