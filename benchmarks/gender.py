"""Whole-sentence accuracy of gender reinflection: python benchmarks/gender.py DATA

DATA holds mt-geneval/ (the dev files of Currey et al. 2022), tagged-gender-coref/triples.{es,de}.tsv (the
sentences of Saunders et al. 2020, in the columns kind, en, M, F and N) and deu.in-derivations.tsv (UniMorph).
"""

import argparse
import csv
import re
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from morphlattice import build_regenderer

TRAINING_PAIRS, FOLDS = 900, 4
TAG = re.compile("<(/?)[MF]>")


def read_geneval(data, language):
    sides = [
        f"mt-geneval/geneval-sentences-{g}-dev.en_{language}.{language}" for g in ("masculine", "feminine")
    ]
    return [(data / name).read_text("utf-8").splitlines() for name in sides]


def evaluate_rewriting(model, masculine, feminine):
    tasks = [("M to F", masculine, "F", feminine), ("F to M", feminine, "M", masculine)]
    tasks += [("F stays", feminine, "F", feminine), ("M stays", masculine, "M", masculine)]
    for name, sources, gender, references in tasks:
        predictions = [model.regender(TAG.sub(rf"<\1{gender}>", source)) for source in sources]
        yield (
            name,
            [sentence == TAG.sub("", reference) for sentence, reference in zip(predictions, references)],
        )


def split_words(sentence):
    return sentence.rstrip(" .").split()


def evaluate_held_out_nouns(path, masculine, feminine):
    """Each fold learns from the given sentences and from the other folds. Tags go after the noun."""
    with open(path, encoding="utf-8") as stream:
        rows = [row for row in csv.DictReader(stream, delimiter="\t") if row["kind"] == "prof"]
    hits = defaultdict(list)
    for fold in range(FOLDS):
        test = rows[fold::FOLDS]
        nouns = {row[gender].split()[1].lower() for row in test for gender in "MF"}
        pairs = [*zip(masculine, feminine), *((row["M"], row["F"]) for row in rows)]
        model = build_regenderer(
            *zip(*(p for p in pairs if nouns.isdisjoint(re.findall(r"\w+", " ".join(p).lower()))))
        )
        for row, other in zip(test, test[1:] + test[:1]):
            for source, target in ("MF", "FM", "MN"):
                *person, verb, possessive, work = split_words(row[source])
                words = [*person, f"<{target}>", verb, f"<{target}>{possessive}</{target}>", work]
                hits[f"{source} to {target}"].append(
                    model.regender(" ".join(words)).split() == split_words(row[target])
                )
                other_person = " ".join(split_words(other[source])[:-3])
                # With no conjunction between the two people, nothing but the article tells them apart.
                for gap in (" ", f" {verb} "):
                    before = model.regender(f"{other_person}{gap}{' '.join(person)} <{target}>")
                    after = model.regender(f"{' '.join(person)} <{target}>{gap}{other_person}")
                    hits["other person stays"] += [
                        before.startswith(f"{other_person} "),
                        after.endswith(f" {other_person}"),
                    ]
    return hits.items()


def print_accuracies(label, results):
    for name, hits in results:
        print(label, name, len(hits), f"{100 * fmean(hits):.1f}", sep="\t", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    options = parser.parse_args()
    for language in ("es", "de"):
        sides = read_geneval(options.data, language)
        train, test = [s[:TRAINING_PAIRS] for s in sides], [s[TRAINING_PAIRS:] for s in sides]
        print_accuracies(f"{language} MT-GenEval", evaluate_rewriting(build_regenderer(*train), *test))
        triples = options.data / f"tagged-gender-coref/triples.{language}.tsv"
        print_accuracies(f"{language} Saunders", evaluate_held_out_nouns(triples, *train))
    model_with_pairs = build_regenderer(*train, pairs=options.data / "deu.in-derivations.tsv")
    print_accuracies("de MT-GenEval, with word pairs", evaluate_rewriting(model_with_pairs, *test))


if __name__ == "__main__":
    main()
