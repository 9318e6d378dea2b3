"""Agreement with speakers, and real-word accuracy: python benchmarks/nonce_words.py TASK DATA OUT

`run` builds a model of each language in OUT, and scores its dev and test wugs through the command.
`fit` fits `Weights` by summed AIC on those models: for each language on the others, and on all.
`design` measures the classes, the proposals and the wordlikeness on Albright and Hayes's data.
`accuracy` inflects the real dev words.
"""

import random
import resource
import subprocess
import sys
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.optimize import minimize

from morphlattice import WugTest, build, classify_wugs, evaluate_wugs, load, read_triples, split
from morphlattice.commands.console import print_rows
from morphlattice.fst.generation.phonotactics import Phonotactics
from morphlattice.fst.generation.plausibility import Weights
from morphlattice.nonce_words.agreement import join_scores
from morphlattice.nonce_words.ratings import read_ratings

COMMAND = str(Path(sys.executable).with_name("morphlattice"))
PART2 = "sigmorphon2021/part2"
LANGUAGES = ("eng", "deu", "nld")
TRAIN = {
    "eng": f"{PART2}/eng.train",
    "deu": f"{PART2}/deu.participles.train",
    "nld": f"{PART2}/nld.train",
    "albright_hayes": "albright_hayes/verbs.train",
}
SHUFFLE_COUNT = 10


def get_ratings_path(data, name):
    return data / (f"{PART2}/{name}.judgements.dev" if name in LANGUAGES else "albright_hayes/wugs.tsv")


def read_items(data, name):
    """Return the rows of a ratings file, and the rated item of each."""
    path = get_ratings_path(data, name)
    return read_triples(path, literal=True), read_ratings(
        path, None if name in LANGUAGES else "rating_adjusted"
    )


def join_core_items(items, values):
    scores = {}
    for item, value in zip(items, values, strict=True):
        scores.setdefault(item.key, []).append(value)
    return join_scores([item for item in items if item.groups.get("similar_to") != "peripheral"], scores)


def compute_measures(agreement, name):
    if name in LANGUAGES:
        lemmas = agreement.per_lemma()
        return {"rho": lemmas.rho, "se": lemmas.standard_error, "aic": agreement.regression().aic}
    return {
        c.subset: c.value
        for c in agreement.correlations()
        if c.measure == "pearson_rating" and c.subset in ("form_type=regular", "form_type=irregular")
    }


def print_results(label, results):
    for name, values in results.items():
        print_rows([[label, name, *(f"{key} {value:.3f}" for key, value in values.items())]])
    rho, aic = ([results[name][key] for name in LANGUAGES] for key in ("rho", "aic"))
    print_rows([[label, "all", f"rho {fmean(rho):.3f}", f"aic {sum(aic):.1f}"]])


def score_wugs(data, output_directory):
    results = {}
    for name, train in TRAIN.items():
        start_seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        model_path, ratings = output_directory / f"{name}.model", get_ratings_path(data, name)
        subprocess.run([COMMAND, "build", data / train, "-o", model_path], check=True)
        for source in [ratings, ratings.with_suffix(".tst")] if name in LANGUAGES else [ratings]:
            scores = output_directory / f"{source.name}.out"
            scores.write_bytes(subprocess.check_output([COMMAND, "wug", model_path, source]))
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start_seconds
        options = {} if name in LANGUAGES else {"rating": "rating_adjusted", "exclude": ["peripheral"]}
        agreement = evaluate_wugs(ratings, output_directory / f"{ratings.name}.out", **options)
        results[name] = compute_measures(agreement, name) | {"cpu_seconds": seconds}
    print_results("defaults", results)


def fit_weights(data, output_directory):
    items, evidence, productions = {}, {}, {}
    for name in TRAIN:
        test, (rows, items[name]) = WugTest(load(output_directory / f"{name}.model")), read_items(data, name)
        evidence[name] = test.collect_evidence(rows)
        productions[name] = compute_measures(
            join_core_items(items[name], test.compute_productions(rows)), name
        )
    print_results("production", productions)

    def join_plausibilities(name, weights):
        return join_core_items(items[name], [*map(weights.compute_plausibility, evidence[name])])

    def fit_languages(names):
        def sum_aics(log_weights):
            weights = Weights(*np.exp(log_weights))
            return sum(join_plausibilities(name, weights).regression().aic for name in names)

        options = {"maxiter": 8, "eps": 0.02, "ftol": 1e-3}
        start = np.log(Weights())
        result = minimize(sum_aics, start, method="L-BFGS-B", bounds=[(-4, 2)] * len(start), options=options)
        return Weights(*np.exp(result.x).round(2).tolist())

    fits = {
        name: fit_languages([other for other in LANGUAGES if other != name]) for name in (*LANGUAGES, "none")
    }
    print_rows([f"without {name}", weights] for name, weights in fits.items())
    for label, weights_by_name in {
        "held out": {name: fits.get(name, fits["eng"]) for name in TRAIN},
        "fitted on all": dict.fromkeys(TRAIN, fits["none"]),
        "defaults": dict.fromkeys(TRAIN, Weights()),
    }.items():
        agreements = {name: join_plausibilities(name, weights) for name, weights in weights_by_name.items()}
        print_results(label, {name: compute_measures(agreements[name], name) for name in TRAIN})


def measure_design(data, output_directory):
    name = "albright_hayes"
    test, (rows, items) = WugTest(load(output_directory / f"{name}.model")), read_items(data, name)
    irregular = [row for row, item in zip(rows, items) if item.groups["form_type"] == "irregular"]
    proposals = test.propose_batch([(row.lemma, row.tag) for row in irregular])
    hit_count = sum(row.form in dict(forms) for row, forms in zip(irregular, proposals))
    print_rows([["irregular forms among five proposals", f"{hit_count} of {len(irregular)}"]])

    classes = {(row.lemma, row.tag): item.groups["similar_to"] for row, item in zip(rows, items)}
    core = {pair: label for pair, label in classes.items() if label != "peripheral"}
    hit_count = sum(
        stem.similar_to == core[pair] for pair, stem in zip(core, classify_wugs(test.model, list(core)))
    )
    print_rows([["classes equal to theirs", f"{hit_count} of {len(core)}"]])

    for name in TRAIN:
        grammar, generator, pairs = load(output_directory / f"{name}.model").grammar, random.Random(0), []
        lemmas = sorted({entry.lemma for entry in grammar.lexicon.entries})
        generator.shuffle(lemmas)
        phonotactics = Phonotactics(lemmas[len(lemmas) // 10 :], grammar.alphabet)
        for lemma in lemmas[: len(lemmas) // 10]:
            shuffles = ("".join(generator.sample(lemma, len(lemma))) for _ in range(SHUFFLE_COUNT))
            pairs += [(lemma, shuffle) for shuffle in shuffles if shuffle != lemma]
        real, shuffled = map(phonotactics.compute_wordlikeness, zip(*pairs))
        print_rows(
            [[f"{name}: held-out stems above their shuffles", f"{np.greater(real, shuffled).mean():.1%}"]]
        )


def measure_accuracy(data, output_directory):
    for name in (*LANGUAGES, "deu split", "rus split"):
        dev = read_triples(data / PART2 / f"{name[:3]}.dev")
        if name in LANGUAGES:
            model = load(output_directory / f"{name}.model")
            dev = [row for row in dev if model.knows_tag(row.tag)]
        else:
            parts = split(dev, by="cell", dev=0.1, test=0)
            model, dev = build(parts["train"]), parts["dev"]
        forms = model.inflect_batch((row.lemma, row.tag) for row in dev)
        predictions = [row._replace(form=form) for row, form in zip(dev, forms)]
        listed = {*model.rows, *dev}  # A cell with two forms may have one in each file.
        exact = fmean(prediction == row for prediction, row in zip(predictions, dev))
        any_listed = fmean(prediction in listed for prediction in predictions)
        print_rows([[name, len(dev), f"exact {exact:.1%}, any listed form {any_listed:.1%}"]])


if __name__ == "__main__":
    Path(sys.argv[3]).mkdir(parents=True, exist_ok=True)
    tasks = {"run": score_wugs, "fit": fit_weights, "design": measure_design, "accuracy": measure_accuracy}
    tasks[sys.argv[1]](*map(Path, sys.argv[2:]))
