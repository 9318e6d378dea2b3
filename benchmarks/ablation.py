"""What each source and each kind of context adds: python benchmarks/ablation.py TRAIN DEV [TRAIN DEV ...]

Each line is a mean over the languages, for models built without one component. Their weights are fitted
again, from the same defaults. `--without nothing --rows 100` measures the calibration of small models.
"""

import argparse
import random
from contextlib import ExitStack
from math import exp
from statistics import fmean
from unittest.mock import patch

from run import compute_calibration_error

import morphlattice
from morphlattice.commands.console import print_rows
from morphlattice.fst.generation.sources import SOURCES, Sources
from morphlattice.fst.induction.contexts import ContextExtractor

TEMPLATE_SUFFIXES = {
    "symbols": ("symbols", "skeleton", "word end", "word start"),
    "consonants": ("manner", "manners", "place", "voice"),
    "vowels": ("vowels", "backness", "height"),
    "shape": ("syllables", "position", "word shape"),
    "heads": ("head word", "compound head"),
}


def patch_source(method_name, source):
    """Return a patch under which a method of `Sources` gives no list from `source`."""
    method = getattr(Sources, method_name)

    def filter_lists(self, query):
        return [item for item in (yield from method(self, query)) if item.source != source]

    return patch.object(Sources, method_name, filter_lists)


def patch_contexts(suffixes):
    """Return a patch under which the templates whose names end in `suffixes` are constant."""
    method = ContextExtractor.extract_contexts

    def mask_contexts(self, batch, sites):
        contexts = method(self, batch, sites)
        for (name, _), row in self.rows.items():
            if name.endswith(suffixes):
                contexts[row] = row
        return contexts

    return patch.object(ContextExtractor, "extract_contexts", mask_contexts)


def measure_language(train, dev, row_count, query_count):
    """Return accuracy, recall at 20, calibration error, and whether each answer of 0.9 or more is correct."""
    rows, queries = (morphlattice.read_triples(path, literal=True) for path in (train, dev))
    model = morphlattice.build(random.Random(0).sample(rows, min(row_count, len(rows))))
    queries = queries[:: -(-len(queries) // query_count)]
    lists = model.nbest_batch([(row.lemma, row.tag) for row in queries], 20, guess=True)
    correct = [items[0].form == row.form for items, row in zip(lists, queries)]
    recall = fmean(row.form in [item.form for item in items] for items, row in zip(lists, queries))
    confidences = [exp(items[0].score) for items in lists]
    confident = [is_correct for is_correct, p in zip(correct, confidences) if p >= 0.9]
    return fmean(correct), recall, compute_calibration_error(confidences, correct), confident


def main():
    components = ["nothing", *SOURCES[1:], *TEMPLATE_SUFFIXES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", metavar="TRAIN DEV")
    parser.add_argument("--without", nargs="+", choices=components, default=components)
    parser.add_argument("--rows", type=int, default=1000, help="the number of TRAIN rows to sample")
    parser.add_argument("--queries", type=int, default=200, help="the maximum number of DEV rows")
    options = parser.parse_args()
    print_rows([["without", "accuracy", "recall@20", "ece%", "accuracy@0.9"]])
    for component in options.without:
        with ExitStack() as stack:
            if component in SOURCES:
                for name in "list_first", "list_cells", "list_pivots", "list_rare":
                    stack.enter_context(patch_source(name, component))
            elif component in TEMPLATE_SUFFIXES:
                stack.enter_context(patch_contexts(TEMPLATE_SUFFIXES[component]))
            *metrics, confident = zip(
                *(
                    measure_language(train, dev, options.rows, options.queries)
                    for train, dev in zip(options.paths[::2], options.paths[1::2], strict=True)
                )
            )
        metrics.append([is_correct for outcomes in confident for is_correct in outcomes])
        print_rows([[component, *(f"{100 * fmean(values):.1f}" if values else "" for values in metrics)]])


if __name__ == "__main__":
    main()
