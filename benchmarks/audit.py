"""How many planted errors `audit` finds: python benchmarks/audit.py TRAIN [--tags]

It spoils 1% of the rows, each by one random edit of the form or, with --tags, by another tag of its part of
speech. Then it counts those among the first 1% and 2% of all rows, in `audit`'s order.
"""

import argparse
import random
import time

from morphlattice import audit, read_triples
from morphlattice.commands.console import print_rows
from morphlattice.fst.alphabet.tag_schemes import get_part_of_speech


def mistype(form, text, rng):
    """Insert, replace or delete a letter. New letters are drawn from the data's own text."""
    while True:
        added, removed = rng.choice([(1, 0), (1, 1), (0, 1)])
        at = rng.randrange(len(form) + 1 - removed)
        typo = form[:at] + rng.choice(text) * added + form[at + removed :]
        if typo != form and typo and typo == typo.strip():
            return typo


def mistag(row, rows, rng):
    """The tag of a cell of the same lemma that has another form, if there is one."""
    tags = [
        other.tag
        for other in rows
        if other.lemma == row.lemma and other.form != row.form
        if get_part_of_speech(other.tag) == get_part_of_speech(row.tag)
    ]
    return row._replace(tag=rng.choice(tags)) if tags else None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train")
    parser.add_argument("--tags", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    clean, rng = read_triples(options.train), random.Random(options.seed)
    text, rows, spoiled = "".join(row.form for row in clean), list(clean), []
    for i in rng.sample(range(len(rows)), len(rows)):
        row = rows[i]
        if (
            row := mistag(row, clean, rng)
            if options.tags
            else row._replace(form=mistype(row.form, text, rng))
        ):
            rows[i] = row
            spoiled.append(row)
        if len(spoiled) == len(rows) // 100:
            break
    start = time.process_time()
    suspects = [suspect[:3] for suspect in audit(rows)]
    seconds = time.process_time() - start
    tops = [set(suspects[: len(rows) * share // 100]) for share in (1, 2)]
    found = [f"{100 * sum(row in top for row in spoiled) / len(spoiled):.1f}" for top in tops]
    print_rows([["rows", "spoiled", "listed", "found_in_top_1%", "found_in_top_2%", "cpu_s"]])
    print_rows([[len(rows), len(spoiled), len(suspects), *found, f"{seconds:.0f}"]])


if __name__ == "__main__":
    main()
