"""The accuracy of the listed rules as a recipe with no data: python benchmarks/listed_rules.py TRAIN DEV

It prints the accuracy of the lattice and of the recipe on an even sample of DEV.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import morphlattice
from morphlattice.commands.console import print_rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train")
    parser.add_argument("dev")
    parser.add_argument("--rows", type=int, default=1000, help="the maximum number of DEV rows")
    options = parser.parse_args()
    model, rows = morphlattice.build(options.train), morphlattice.read_triples(options.dev)
    rows = rows[:: -(-len(rows) // options.rows)]
    start = time.process_time()
    listing = {tag: [rule.rule for rule in rules] for tag, rules, _ in morphlattice.list_rules(model)}
    seconds = time.process_time() - start
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "listed.yaml")
        path.write_text(json.dumps({"rules": listing}, ensure_ascii=False, indent=1), encoding="utf-8")
        recipe = morphlattice.build(path)
    predictions = (
        model.inflect_batch([(row.lemma, row.tag) for row in rows], guess=True),
        [next(iter(recipe.find_overrides(row.lemma, row.tag).forms), "") for row in rows],
    )
    accuracies = [
        f"{100 * sum(form == row.form for form, row in zip(forms, rows)) / len(rows):.1f}"
        for forms in predictions
    ]
    print_rows([["train", "rows", "lattice", "listed", "rules", "cpu_s"]])
    print_rows(
        [
            [
                Path(options.train).name,
                len(rows),
                *accuracies,
                sum(map(len, listing.values())),
                f"{seconds:.0f}",
            ]
        ]
    )


if __name__ == "__main__":
    main()
