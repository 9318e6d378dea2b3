"""Accuracy and speed of `analyze`: python benchmarks/analysis.py TRAIN...

Each training file's dev file lies beside it. Speed is that of the whole command, loading included.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean

from morphlattice import build, read_triples
from morphlattice.commands.console import print_rows
from morphlattice.formats.triples import normalize_word
from morphlattice.fst.alphabet.tags import make_tag_key

COMMAND = str(Path(sys.executable).with_name("morphlattice"))


def measure_analysis(train, directory):
    """Return the three accuracies over the dev rows, and distinct forms analysed per CPU second."""
    build(train).save(model := directory / "model")
    rows = read_triples(train.with_suffix(".dev"))[:2000]
    lists = {row.form: [] for row in rows}
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [COMMAND, "analyze", model, "--nbest", "5"]
    output = subprocess.check_output(command, input="\n".join(lists), encoding="utf-8")
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    for lemma, form, tag, _ in (line.split("\t") for line in output.splitlines()):
        lists[form].append((normalize_word(lemma), tag and make_tag_key(tag)))
    hits = []
    for lemma, form, tag in rows:
        lemmas, gold_lemma = [candidate for candidate, _ in lists[form]], normalize_word(lemma)
        hits.append(
            (gold_lemma == lemmas[0], gold_lemma in lemmas, (gold_lemma, make_tag_key(tag)) in lists[form])
        )
    return [*(100 * fmean(column) for column in zip(*hits)), len(lists) / seconds]


def main(*files):
    print_rows([["language", "lemma_at_1", "lemma_at_5", "lemma_and_tag_at_5", "forms_per_s"]])
    results = []
    for train in map(Path, files):
        with tempfile.TemporaryDirectory() as directory:
            results.append(measure_analysis(train, Path(directory)))
        print_rows([[train.stem, *(f"{value:.1f}" for value in results[-1])]])
    print_rows([["mean", *(f"{fmean(column):.1f}" for column in zip(*results))]])


if __name__ == "__main__":
    main(*sys.argv[1:])
