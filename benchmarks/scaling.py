"""CPU time and peak memory of `build` as the training rows grow.

    python benchmarks/scaling.py TRAIN 10000 100000 1000000

Sizes past the file's own are reached with copies of it, each with its own prefix on lemma and form.
"""

import itertools
import sys
import tempfile
from pathlib import Path

from run import run_command

from morphlattice import read_triples
from morphlattice.commands.console import print_rows
from morphlattice.formats.writing import format_tsv


def main(train: str, *sizes: str) -> None:
    rows = read_triples(train)
    prefixes = ["", *dict.fromkeys(row.lemma[:3] for row in rows)]
    command = str(Path(sys.executable).with_name("morphlattice"))
    print_rows([["rows", "cpu_s", "peak_mb"]])
    for size in map(int, sizes):
        grown = ((prefix + lemma, prefix + form, tag) for prefix in prefixes for lemma, form, tag in rows)
        with tempfile.TemporaryDirectory() as directory:
            with open(f"{directory}/train", "w", encoding="utf-8") as stream:
                stream.writelines(format_tsv([row]) for row in itertools.islice(grown, size))
            seconds, megabytes = run_command(
                [command, "build", f"{directory}/train", "-o", f"{directory}/model"]
            )
        print_rows([[size, f"{seconds:.1f}", f"{megabytes:.0f}"]])


if __name__ == "__main__":
    main(*sys.argv[1:])
