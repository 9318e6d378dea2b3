"""English verbs asked by Penn tag, beside LemmInflect: python benchmarks/english.py DATA [dev|test ...]

Builds one model from DATA/unimorph/eng and the train file of DATA/ud/English-EWT. The queries are the
distinct VBD, VBZ, VBG and VBN words of the given splits (default: dev and test together), lower-cased, less
*be*, typos and abbreviations. The model's errors go to standard error.
"""

import sys
from importlib.util import find_spec
from pathlib import Path

from morphlattice import Triple, build

PENN_TAGS = ("VBD", "VBZ", "VBG", "VBN")


def read_queries(path: Path) -> set[Triple]:
    """Return the distinct (lemma, form, Penn tag) rows of a CoNLL-U file that the benchmark asks for."""
    lines = (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines())
    return {
        Triple(lemma.lower(), form.lower(), xpos)
        for _, form, lemma, _, xpos, features, *_ in (cells for cells in lines if cells[0].isdigit())
        if xpos in PENN_TAGS
        and lemma.lower() not in ("be", "_")  # the later parts of a split word have no lemma
        if "Typo=Yes" not in features and "Abbr=Yes" not in features
    }


def main(data: Path, splits: list[str]) -> None:
    treebank = data / "ud" / "English-EWT"
    model = build(data / "unimorph" / "eng", treebank / "en_ewt-ud-train.conllu")
    queries = sorted(
        {row for split in splits for row in read_queries(treebank / f"en_ewt-ud-{split}.conllu")}
    )
    predictions = {"morphlattice": [model.inflect(row.lemma, row.tag) for row in queries]}
    if find_spec("lemminflect"):
        from lemminflect import getInflection

        predictions["LemmInflect"] = [next(iter(getInflection(row.lemma, row.tag)), "") for row in queries]
    for row, form in zip(queries, predictions["morphlattice"]):
        if form != row.form:
            print(*row, form, sep="\t", file=sys.stderr)
    print("system", "correct", "queries", "accuracy", sep="\t")
    for system, forms in predictions.items():
        correct_count = sum(form == row.form for row, form in zip(queries, forms))
        print(system, correct_count, len(queries), f"{100 * correct_count / len(queries):.2f}", sep="\t")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["dev", "test"])
