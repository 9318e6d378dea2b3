"""Fit the default weights on many languages together, and write fst/default_weights.json.

    python benchmarks/fit_defaults.py DATA choices    # the rules' weights, on training files
    python benchmarks/fit_defaults.py DATA mixtures   # the sources' weights, on dev files

DATA holds sigmorphon2021, sigmorphon2022 and sigmorphon2023. No test file is read. Each stage decodes with
the present defaults, so repeat it after a change to the features until the weights settle.
"""

import argparse
import json
import random
import zlib
from pathlib import Path

import numpy as np

from morphlattice.fst.alphabet.tags import make_tag_key
from morphlattice.fst.alphabet.triples import Triple
from morphlattice.fst.compilation.form_models import FormModels
from morphlattice.fst.generation import fitting, training
from morphlattice.fst.generation.decoder import Decoder
from morphlattice.fst.generation.derivations import Search
from morphlattice.fst.generation.mixture import MIXTURE_TYPES
from morphlattice.fst.generation.rule_sets import RuleSets
from morphlattice.fst.induction.lexicon import Lexicon, learn_entries
from morphlattice.fst.loglinear import fit_softmax
from morphlattice.fst.settings import DEFAULT_WEIGHTS_PATH, load_default_weights

EXAMPLES, EXAMPLE_LEMMA_COUNTS = (
    Path(__file__).parent.parent / "grammars",
    (20, 25, 30, 35, 40, 50, 60, 80, 120),
)
MAX_ROWS = 12_000
SAMPLE_SIZES = (100, 300, 1000)


def read_rows(path):
    rows = [line.split("\t")[:3] for line in path.read_text(encoding="utf-8").splitlines() if line]
    return [Triple(a, c, b) if "2023" in str(path) else Triple(a, b, c) for a, b, c in rows]


def list_datasets(data, step):
    """Yield the name, training rows and dev rows of each set. Those of 2023 also come in a small size."""
    for path in sorted(
        EXAMPLES.glob("*.tsv")
    ):  # Small, clean tables of whole paradigms, as a linguist keeps.
        rows = [] if path.stem.endswith("queries") else read_rows(path)
        lemmas = sorted({row.lemma for row in rows})
        for size in EXAMPLE_LEMMA_COUNTS if rows else ():
            sample = set(random.Random(size).sample(lemmas, min(size, len(lemmas) * 2 // 3)))
            dev = [row for row in rows if row.lemma not in sample]
            yield (
                path.stem,
                [row for row in rows if row.lemma in sample],
                random.Random(0).sample(dev, len(dev)),
            )
    paths = [*data.glob("sigmorphon2021/part1/*/*.train"), *data.glob("sigmorphon2022/**/*.train")]
    for index, path in enumerate(sorted(paths)[::step] + sorted(data.glob("sigmorphon2023/*.trn"))):
        rows, rng = read_rows(path), random.Random(0)
        dev = read_rows(path.with_name(path.stem.removesuffix("_small").removesuffix("_large") + ".dev"))
        if len(rows) > MAX_ROWS:  # Keep whole paradigms.
            rows, dev = (
                [r for r in part if zlib.crc32(r.lemma.encode()) < 2**32 * MAX_ROWS / len(rows)]
                for part in (rows, dev)
            )
        rng.shuffle(dev)
        yield path.stem, rows, dev
        if path.suffix == ".trn":
            yield f"{path.stem}, small", rng.sample(rows, SAMPLE_SIZES[index % len(SAMPLE_SIZES)]), dev


def build_decoder(rows, weights):
    alphabet, entries = learn_entries(rows)
    lexicon = Lexicon(entries)
    return Decoder(RuleSets(alphabet, lexicon), FormModels(alphabet, lexicon), weights)


def list_cell_searches(rule_sets, rows):
    """Return a search from some other cell of each row's lemma: one of the few nearest that has pairs."""
    searches, rng = {}, random.Random(0)
    for row in rows:
        known = fitting.make_query(rule_sets.lexicon, row.lemma, row.tag_key).known
        nearest = [index for index in rule_sets.pairs.find_nearest_tags(row.tag_key, 12) if index in known][
            :3
        ]
        if nearest:
            index = rng.choice(nearest)
            searches[
                Search(rule_sets.get_cell_rules(index, row.tag_key), known[index], training.TRAINING_BEAM)
            ] = row.form
    return searches


def fit_choices(datasets, weights, row_count):
    parts = {True: [], False: []}
    for name, rows, _ in datasets:
        decoder = build_decoder(rows, weights)
        entries = fitting.select_rows(decoder.rule_sets.lexicon, 0)[0]
        keys = set(
            list(dict.fromkeys(entry.tag_key for entry in entries))[: 20 if len(rows) > 1000 else None]
        )
        entries = [entry for entry in entries if entry.tag_key in keys][:row_count]
        searches = fitting.list_lemma_searches(decoder.rule_sets, entries)
        parts[True].append(training.collect_choice_instances(decoder, searches, True))
        searches = list_cell_searches(decoder.rule_sets, entries[: row_count // 3])
        parts[False].append(training.collect_choice_instances(decoder, searches, False))
        print(
            name,
            *(f"{np.mean(part[-1].gold_ranks == 0):.3f}" for part in parts.values() if len(part[-1][1])),
            flush=True,
        )
    fitted = {}
    for from_lemma, model in decoder.deriver.models.items():
        instances = training.ChoiceInstances(*map(np.concatenate, zip(*parts.pop(from_lemma))))
        # More evidence for a choice must never count against it.
        has_context = np.array([name.rpartition(" | ")[0][-1:].isdigit() for name in model.names])
        starts = np.cumsum(instances.list_sizes) - instances.list_sizes
        values = fit_softmax(
            instances.features,
            starts,
            starts + instances.gold_ranks,
            prior_mean=0.1 * has_context,
            prior_precision=np.where(has_context, 80.0, 20.0),
            bounds=(np.array([0 if name.count("|") == 2 else -np.inf for name in model.names]), np.inf),
            solver_options={"maxiter": 150},
        )
        fitted |= zip(model.names, values.tolist())
    return fitted


def fit_mixtures(datasets, weights, row_count):
    instances, outcomes, decoded = {}, [], []
    for name, rows, dev in datasets:
        decoder = build_decoder(rows, weights)
        alphabet, lexicon = decoder.rule_sets.alphabet, decoder.rule_sets.lexicon
        keys = set(list(dict.fromkeys(row.tag for row in dev))[: 12 if len(rows) > 1000 else 40])
        queries, forms = [], []
        for lemma, form, tag in [row for row in dev if row.tag in keys][:row_count]:
            oov_symbols = []
            queries.append(
                fitting.make_query(lexicon, alphabet.encode_word(lemma, oov_symbols), make_tag_key(tag))
            )
            forms.append(alphabet.encode_word(form, oov_symbols))
        decodings = decoder.decode_queries(queries)
        for decoding, form in zip(decodings, forms):
            if instance := training.describe_decoding(decoder, decoding, form):
                instances.setdefault(instance.mixture.type.name, []).append(instance)
        decoded.append((decoder.rule_sets, decoder.form_models, decodings, forms))
        print(name, flush=True)
    for items in instances.values():
        weights = weights | training.fit_mixture(items, weights)
    for rule_sets, form_models, decodings, forms in decoded:
        outcomes += map(
            training.describe_outcome,
            Decoder(rule_sets, form_models, weights).remix_decodings(decodings),
            forms,
        )
    print("accuracy", np.mean([bool(outcome) and outcome.gold_rank == 0 for outcome in outcomes]))
    return weights | fitting.calibrate_mixtures(outcomes, weights)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("stage", choices=["choices", "mixtures"])
    parser.add_argument("--rows", type=int, default=400, help="rows to decode in each set")
    parser.add_argument("--step", type=int, default=1, help="use every Nth set of 2021 and 2022")
    arguments = parser.parse_args()
    weights = dict(load_default_weights())
    fit_stage = fit_choices if arguments.stage == "choices" else fit_mixtures
    fitted = fit_stage(list_datasets(arguments.data, arguments.step), weights, arguments.rows)
    weights = {
        name: w
        for name, w in weights.items()
        if arguments.stage == "mixtures" or name.startswith(tuple(f"{kind.name} |" for kind in MIXTURE_TYPES))
    } | fitted
    DEFAULT_WEIGHTS_PATH.write_text(
        json.dumps({name: round(w, 3) for name, w in weights.items()}, indent=0) + "\n"
    )


if __name__ == "__main__":
    main()
