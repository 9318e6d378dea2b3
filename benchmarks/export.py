"""Size, speed and accuracy of the exported transducer, through HFST and foma.

    python benchmarks/export.py DATA/sigmorphon2023 deu fin ita rus tur

`train` and `lexc` are the percentages of training rows for which HFST gives the answer of `inflect`, and foma
the row's form. `dev` is HFST's accuracy, beside the lattice's. Rates are look-ups a CPU second.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from run import run_command

import morphlattice
from morphlattice.commands.console import print_rows
from morphlattice.fst.export.symbols import split_features

COMMAND = str(Path(sys.executable).with_name("morphlattice"))
TIMED_QUERY_COUNT = 100_000


def look_up_rows(command, rows):
    """Return the outputs of a look-up program for each row, and its look-ups a CPU second."""
    features = split_features([row.tag for row in rows])
    queries = [row.lemma + "".join(names) for row, names in zip(rows, features)]
    queries *= TIMED_QUERY_COUNT // len(queries)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = subprocess.run(
        command, input="\n".join([*queries, ""]), capture_output=True, text=True, check=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    blocks = [block for block in result.stdout.split("\n\n") if block.strip()][: len(rows)]
    outputs = [[line.split("\t")[1] for line in block.strip("\n").split("\n")] for block in blocks]
    return outputs, len(queries) / (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def format_percentage(matches):
    matches = list(matches)
    return f"{100 * sum(matches) / len(matches):.1f}"


def measure_language(data, language, directory):
    train, dev = (morphlattice.read_triples(data / f"{language}.{split}") for split in ("trn", "dev"))
    model_path, att, optimized = (f"{directory}/{language}.{suffix}" for suffix in ("model", "att", "hfstol"))
    model = morphlattice.build(train)
    model.save(model_path, force=True)
    seconds, megabytes = run_command([COMMAND, "export", model_path, "-o", att, "--force"])
    subprocess.run(["hfst-txt2fst", att, "-o", f"{att}.hfst"], check=True)
    subprocess.run(["hfst-fst2fst", "-w", f"{att}.hfst", "-o", optimized], check=True)
    (known, known_rate), (new, new_rate) = (
        look_up_rows(["hfst-optimized-lookup", "-n1", optimized], rows) for rows in (train, dev)
    )
    known_forms, new_forms = (
        model.inflect_batch([(row.lemma, row.tag) for row in rows], guess=True) for rows in (train, dev)
    )
    return [
        language,
        format_percentage(outputs[0] == form for outputs, form in zip(known, known_forms, strict=True)),
        format_percentage(outputs[0] == row.form for outputs, row in zip(new, dev, strict=True)),
        format_percentage(form == row.form for form, row in zip(new_forms, dev)),
        f"{Path(optimized).stat().st_size / 1e6:.1f}",
        *(f"{value:.0f}" for value in (seconds, megabytes, known_rate, new_rate)),
    ]


def measure_lexc(data, language, directory):
    """Return the percentage of training rows that the lexc source gives, once foma has compiled it."""
    train = morphlattice.read_triples(data / f"{language}.trn")
    run_command(
        [COMMAND, "export", f"{directory}/{language}.model", "-o", f"{directory}/{language}.lexc", "--force"]
    )
    compile_command = ["foma", "-q", "-l", f"{language}.foma", "-e", f"save stack {language}.bin", "-s"]
    subprocess.run(compile_command, cwd=directory, check=True, capture_output=True)
    outputs, _ = look_up_rows(["flookup", "-i", f"{directory}/{language}.bin"], train)
    return format_percentage(row.form in forms for forms, row in zip(outputs, train, strict=True))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("languages", nargs="+")
    parser.add_argument("--lexc", action="store_true", help="Also export lexc source and check it with foma.")
    parser.add_argument("--keep", metavar="DIRECTORY", help="Write the files here and keep them.")
    options = parser.parse_args()
    header = ["language", "train", "dev", "lattice", "MB", "CPU s", "peak MB", "known/s", "new/s"]
    print_rows([header + ["lexc"] * options.lexc])
    with tempfile.TemporaryDirectory() as temporary_directory:
        for language in options.languages:
            arguments = options.data, language, options.keep or temporary_directory
            print_rows([measure_language(*arguments) + ([measure_lexc(*arguments)] if options.lexc else [])])


if __name__ == "__main__":
    main()
