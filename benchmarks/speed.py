"""CPU seconds and peak memory of every command and its Python call, on a small and a large input.

    python benchmarks/speed.py DATA [--only analyze --only audit] [--size small] [--lm FOLDER]

`command` is a whole run of the command. `cold` is the first Python call in a fresh process, with loading
and any further imports, and `warm` is the same call again on the model that it loaded. `suite run` is timed
only with `--lm`, a language model on disk, so that nothing is downloaded. Transformers are trained with a
fiftieth of the default effort.
"""

import os
import shlex
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from enum import StrEnum
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Annotated

import typer
from run import _get_cpu_seconds, run_command

import morphlattice as ml
from morphlattice.commands.console import print_rows
from morphlattice.formats.writing import write_tsv

COMMAND = str(Path(sys.executable).with_name("morphlattice"))
Size = StrEnum("Size", ["small", "large"])

# Each input's file under DATA and how many of its lines are taken, for the small and for the large size.
PART1, GENEVAL = "sigmorphon2021/part1/development_languages", "gender/mt-geneval/geneval-sentences"
INPUTS = {
    "task/x.train": [(f"{PART1}/mag.train", None), (f"{PART1}/bul.train", None)],
    "task/x.dev": [(f"{PART1}/mag.dev", None), (f"{PART1}/bul.dev", 2000)],
    "ipa": [("sigmorphon2021/part2/nld.dev", 1000), ("sigmorphon2021/part2/nld.train", None)],
    "ratings": [("sigmorphon2021/part2/nld.judgements.dev", n) for n in (40, None)],
    "train.conllu": [
        ("ud/Spanish-GSD/10k/train.conllu", None),
        ("ud/English-EWT/en_ewt-ud-train.conllu", 100_000),
    ],
    "test.conllu": [("ud/Spanish-GSD/10k/test.conllu", None), ("ud/English-EWT/en_ewt-ud-test.conllu", None)],
    "masculine": [(f"{GENEVAL}-masculine-dev.en_es.es", n) for n in (100, 600)],
    "feminine": [(f"{GENEVAL}-feminine-dev.en_es.es", n) for n in (100, 600)],
    "suite.json": [
        ("syntaxgym/suites/number_prep.json", None),
        ("syntaxgym/suites/cleft_modifier.json", None),
    ],
}
# The files that commands make for other commands.
PREREQUISITES = {
    "model": "build task/x.train -o model",
    "reranked": "build sample -o reranked --rerank --effort 0.02",
    "answers": "inflect model task/x.dev --guess",
    "ipa.model": "build ipa -o ipa.model",
    "scores": "wug ipa.model ratings",
    "lemmatizer": "build-lemmatizer train.conllu -o lemmatizer",
    "regenderer": "build-regender --masculine masculine --feminine feminine -o regenderer",
    "english": "build example:english -o english",
}
COMMON_TAGS = 10
TRAIN, DEV, TEMPLATE = "task/x.train", "task/x.dev", "example:english_agreement.yaml"

model, lemmatizer, regenderer = (
    cache(lambda path, name=name: getattr(ml, name)(path))
    for name in ("load", "load_lemmatizer", "load_regenderer")
)
wugs, scorer = cache(lambda: ml.WugTest(model("ipa.model"))), cache(lambda name: ml.LanguageModel(name))


def read_lines(path):
    return Path(path).read_text("utf-8").splitlines()


def read_rows(path=DEV):
    return [line.split("\t")[:3] for line in read_lines(path)]


def read_pairs(path=DEV):
    return [(lemma, tag) for lemma, _, tag in read_rows(path)]


# Each case's command and its Python call. The call takes the values that stand in braces in the command.
CASES = {
    "--help": ("--help", None),
    "build": (f"build {TRAIN} -o out", lambda _: ml.build(TRAIN).save("out")),
    "build --rerank": (
        "build sample -o out --rerank --effort 0.02",
        lambda _: ml.build("sample", rerank=ml.Training(effort=0.02)).save("out"),
    ),
    "inflect": (
        f"inflect model {DEV} --guess",
        lambda _: model("model").inflect_batch(read_pairs(), guess=True),
    ),
    "inflect --nbest": (
        f"inflect model {DEV} --nbest 10 --guess",
        lambda _: model("model").nbest_batch(read_pairs(), 10, guess=True),
    ),
    "inflect --rerank": (
        "inflect reranked sample.dev --guess",
        lambda _: model("reranked").inflect_batch(read_pairs("sample.dev"), guess=True),
    ),
    "score": (f"score model {DEV}", lambda _: model("model").score_batch(read_rows())),
    "paradigm": ("paradigm model {lemma}", lambda v: model("model").paradigm(v["lemma"])),
    "rules": ("rules model", lambda _: list(ml.list_rules(model("model"), top=20))),
    "explain": (
        "explain model --lemma {lemma} --tag {tag}",
        lambda v: ml.explain(model("model"), v["lemma"], v["tag"], 3),
    ),
    "lattice": (
        "lattice model --lemma {lemma} --tag {tag}",
        lambda v: model("model").lattice(v["lemma"], v["tag"]).to_bytes("att"),
    ),
    "report": (f"report model -o out --ref {DEV}", lambda _: ml.write_report(model("model"), "out", ref=DEV)),
    "analyze": ("analyze model forms", lambda _: ml.analyze_batch(model("model"), read_lines("forms"))),
    "fill": ("fill table.tsv -o out.tsv", lambda _: ml.fill("table.tsv", "out.tsv")),
    "audit": ("audit sample", lambda _: ml.audit("sample")),
    "suggest": ("suggest model", lambda _: ml.suggest(model("model"))),
    "export": ("export model -o out.att", lambda _: ml.export(model("model"), "out.att")),
    "evaluate": (f"evaluate --ref {DEV} --hyp answers", lambda _: ml.evaluate(DEV, "answers")),
    "evaluate --cross-validate": (
        "evaluate --cross-validate sample --folds 3",
        lambda _: ml.cross_validate(ml.read_triples("sample"), folds=3),
    ),
    "split": (f"split {TRAIN} -o out", lambda _: ml.write_split(ml.split(ml.read_triples(TRAIN)), "out")),
    "wug": ("wug ipa.model ratings", lambda _: [wugs().plausibility(*row) for row in read_rows("ratings")]),
    "evaluate-wugs": (
        "evaluate-wugs --ref ratings --hyp scores",
        lambda _: ((found := ml.evaluate_wugs("ratings", "scores")).regression(), found.correlations(0)),
    ),
    "baseline": ("baseline --path task", lambda _: list(ml.run_baseline("task"))),
    "build-lemmatizer": (
        "build-lemmatizer train.conllu -o out",
        lambda _: ml.build_lemmatizer("train.conllu").save("out"),
    ),
    "lemmatize": (
        "lemmatize lemmatizer test.conllu",
        lambda _: list(ml.lemmatize_file(lemmatizer("lemmatizer"), "test.conllu")),
    ),
    "build-regender": (
        "build-regender --masculine masculine --feminine feminine -o out",
        lambda _: ml.build_regenderer("masculine", "feminine").save("out"),
    ),
    "regender": (
        "regender regenderer masculine",
        lambda _: list(map(regenderer("regenderer").regender, read_lines("masculine"))),
    ),
    "counterfactuals": (
        "counterfactuals regenderer masculine",
        lambda _: list(map(regenderer("regenderer").counterfactuals, read_lines("masculine"))),
    ),
    "suite generate": (
        f"suite generate english {TEMPLATE} --items {{items}}",
        lambda v: ml.generate_suite(model("english"), TEMPLATE, items=int(v["items"])).to_json(),
    ),
    "suite run": (
        "suite run suite.json --lm {lm}",
        lambda v: ml.run_suites([ml.read_suite("suite.json")], scorer(v["lm"])).accuracies(),
    ),
}


def write_inputs(data, large):
    """Write the inputs into the working directory. The slowest commands get the commonest tags alone."""
    os.mkdir("task")
    for name, sources in INPUTS.items():
        source, size = sources[large]
        Path(name).write_bytes(b"".join((data / source).read_bytes().splitlines(keepends=True)[:size]))
    write_tsv("forms", ([form] for _, form, _ in read_rows()), kind="benchmark input")
    cells = {(lemma, tag): form for lemma, form, tag in read_rows(TRAIN)}
    tags = [tag for tag, _ in Counter(tag for _, tag in cells).most_common(COMMON_TAGS)]
    for name, source in ("sample", TRAIN), ("sample.dev", DEV):
        write_tsv(name, [row for row in read_rows(source) if row[2] in tags][:3000], kind="benchmark input")
    lemmas = list(dict.fromkeys(lemma for lemma, tag in cells if tag in tags))[: 300 if large else 30]
    table = [[lemma, *(cells.get((lemma, tag), "") for tag in tags)] for lemma in lemmas]
    write_tsv("table.tsv", [["lemma", *tags], *table], kind="benchmark input")


def run_redirected(words, output):
    return run_command(["sh", "-c", f"exec {shlex.join(words)} > {output}"])


def run_case(template, values):
    """Run a command, after those that make its inputs."""
    words = [word.format_map(values) for word in template.split()]
    for before, name in pairwise(words):
        if name in PREREQUISITES and before != "-o" and not os.path.exists(name):
            run_case(PREREQUISITES[name], values)
            if "-o" not in PREREQUISITES[name].split():
                os.rename("printed", name)
    return run_redirected([COMMAND, *words], "printed")


def call_twice(case, *items):
    values = dict(item.split("=", 1) for item in items)
    for _ in range(2):
        start = _get_cpu_seconds()
        CASES[case][1](values)
        print(_get_cpu_seconds() - start)


def main(
    data: Path,
    only: Annotated[list[str] | None, typer.Option(help="A command or case. May be repeated.")] = None,
    size: Size | None = None,
    lm: Path | None = None,
) -> None:
    cases = [name for name in CASES if not only or name in only or name.split()[0] in only]
    if not cases:
        raise typer.BadParameter(f"--only takes one of: {', '.join(CASES)}")
    data, lm = data.resolve(), lm and lm.resolve()
    os.environ |= {"OMP_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1"}
    print_rows([["case", "size", "command_s", "command_mb", "cold_s", "warm_s", "python_mb"]])
    for input_size in [size] if size else Size:
        with tempfile.TemporaryDirectory() as directory, chdir(directory):
            with ProcessPoolExecutor(1) as pool:  # A child's peak starts at our size, so we must stay small.
                pool.submit(write_inputs, data, large := input_size == Size.large).result()
            lemma, tag = read_pairs()[0]
            values = {"lemma": lemma, "tag": tag, "items": 300 if large else 20, "lm": lm}
            for name in (name for name in cases if lm or name != "suite run"):
                for path in Path().glob("out*"):  # Each case writes another kind of output there.
                    path.unlink()
                seconds, megabytes = run_case(CASES[name][0], values)
                metrics = [f"{seconds:.2f}", round(megabytes), "", "", ""]
                if CASES[name][1]:
                    items = (f"{key}={value}" for key, value in values.items())
                    _, megabytes = run_redirected(
                        [sys.executable, __file__, "--call", name, *items], "printed"
                    )
                    metrics[2:] = *(f"{float(line):.2f}" for line in read_lines("printed")), round(megabytes)
                print_rows([[name, input_size, *metrics]])


if __name__ == "__main__":
    call_twice(*sys.argv[2:]) if sys.argv[1:2] == ["--call"] else typer.run(main)
