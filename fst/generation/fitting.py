"""Fitting a language's weights: which rows train the choices, and which calibrate the mixtures."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from morphlattice.fst.alphabet.symbols import Alphabet
from morphlattice.fst.compilation.form_models import FormModels
from morphlattice.fst.generation import training
from morphlattice.fst.generation.decoder import Decoder, Decoding
from morphlattice.fst.generation.derivations import Search
from morphlattice.fst.generation.rule_sets import RuleSets
from morphlattice.fst.generation.sources import Query
from morphlattice.fst.induction.lexicon import Entry, Lexicon
from morphlattice.fst.progress import Progress
from morphlattice.fst.settings import load_default_weights

Answered = tuple[str, str, str]
"""A held-out row: its lemma and form as label strings, and its tag key."""


_TRAINING_ROWS, _TRAINING_TAGS, _MAX_SCALE = 1500, 60, 2.0
_CALIBRATION_ROWS, _DEV_ROWS, _SAMPLED_ROWS, _SMALL_DATA_FOLDS = 150, 500, 20_000, 2


def fit_weights(
    alphabet: Alphabet, lexicon: Lexicon, dev: Sequence[Answered] = (), progress: Progress | None = None
) -> dict[str, float]:
    """Return the weights for `lexicon`. Without `dev`, held-out training rows calibrate the mixtures."""
    weights = dict(load_default_weights())
    rule_sets, form_models = RuleSets(alphabet, lexicon), FormModels(alphabet, lexicon)
    training_rows, held_out_rows = select_rows(lexicon, 0 if dev else _CALIBRATION_ROWS)
    if progress:
        progress("Weighing rules", 0, 2)
    decoder = Decoder(rule_sets, form_models, weights)
    model = decoder.deriver.models[True]
    instances = training.collect_choice_instances(
        decoder, list_lemma_searches(rule_sets, training_rows), True
    )
    weights |= zip(
        model.names,
        training.fit_choices(instances, model.weights).tolist(),
    )
    if progress:
        progress("Weighing rules", 1, 2)
    if dev:
        weights |= _fit_on_dev(rule_sets, form_models, weights, sorted(dev)[:: -(-len(dev) // _DEV_ROWS)])
    else:
        # Rows that also trained the choices overstate the accuracy, so they may only lower the confidence.
        max_scale = _MAX_SCALE if set(held_out_rows).isdisjoint(training_rows) else 1.0
        weights |= calibrate_mixtures(_decode_held_out(rule_sets, weights, held_out_rows), weights, max_scale)
    return {name: round(weight, 4) for name, weight in weights.items()}


def _fit_on_dev(
    rule_sets: RuleSets, form_models: FormModels, weights: Mapping[str, float], rows: Sequence[Answered]
) -> dict[str, float]:
    """Return `weights` with the mixtures fitted and calibrated on `rows`."""
    decoder, forms = Decoder(rule_sets, form_models, weights), [form for _, form, _ in rows]
    decodings = decoder.decode_queries([make_query(rule_sets.lexicon, lemma, key) for lemma, _, key in rows])
    weights = {**weights, **fit_mixtures(decoder, decodings, forms)}
    decodings = Decoder(rule_sets, form_models, weights).remix_decodings(decodings)
    return weights | calibrate_mixtures(map(training.describe_outcome, decodings, forms), weights)


def _decode_held_out(
    rule_sets: RuleSets, weights: Mapping[str, float], rows: Sequence[Entry]
) -> Iterator[training.Outcome | None]:
    """Yield the outcome of each training row, decoded with form models that have not seen its lemma."""
    lexicon, lemmas = rule_sets.lexicon, list(dict.fromkeys(row.lemma for row in rows))
    sample = lexicon.distinct_entries[:_SAMPLED_ROWS]
    fold_count = _SMALL_DATA_FOLDS if 2 * len(lemmas) > len({entry.lemma for entry in sample}) else 1
    for fold in range(fold_count):
        held_out = set(lemmas[fold::fold_count])
        if held_out and (others := [entry for entry in sample if entry.lemma not in held_out]):
            decoder = Decoder(rule_sets, FormModels(rule_sets.alphabet, Lexicon(others)), weights)
            asked = [row for row in rows if row.lemma in held_out]
            # Users ask for new lemmas and for new cells of known ones, so half the queries know their cells.
            queries = [make_query(lexicon, row.lemma, row.tag_key, i % 2 == 1) for i, row in enumerate(asked)]
            yield from map(
                training.describe_outcome, decoder.decode_queries(queries), [row.form for row in asked]
            )


def make_query(lexicon: Lexicon, lemma: str, key: str, knows_cells: bool = True) -> Query:
    """Return the query for one cell, with the lemma's other training cells if `knows_cells`."""
    return Query(lemma, key, lexicon.get_paradigm(lemma) if knows_cells else {})


def select_rows(lexicon: Lexicon, held_out_count: int) -> tuple[list[Entry], list[Entry]]:
    """Return rows to train the choices on, and up to `held_out_count` rows of other lemmas.

    They come from a sample of the tags, because each tag's rules have to be compiled.
    """
    entries = random.Random(0).sample(
        lexicon.distinct_entries, min(len(lexicon.distinct_entries), _SAMPLED_ROWS)
    )
    keys = set(islice(dict.fromkeys(entry.tag_key for entry in entries), _TRAINING_TAGS))
    entries = [entry for entry in entries if entry.tag_key in keys]
    if held_out_count and len(entries) < 2 * held_out_count:  # Too few rows to set any aside.
        return entries, entries[:held_out_count]
    lemmas = list(dict.fromkeys(entry.lemma for entry in entries))
    held_out_lemmas = set(lemmas[1 :: min(len(entries) // held_out_count, 8)]) if held_out_count else set()
    training_rows = [entry for entry in entries if entry.lemma not in held_out_lemmas][:_TRAINING_ROWS]
    return training_rows, [entry for entry in entries if entry.lemma in held_out_lemmas][:held_out_count]


def list_lemma_searches(rule_sets: RuleSets, rows: Iterable[Entry]) -> dict[Search, str]:
    """Return the search from each row's lemma, with the row's form."""
    rule_set_by_row = ((row, rule_sets.get_tag_rules(row.tag_key)) for row in rows)
    return {
        Search(rules, row.lemma, training.TRAINING_BEAM): row.form for row, rules in rule_set_by_row if rules
    }


def fit_mixtures(decoder: Decoder, decodings: Sequence[Decoding], forms: Sequence[str]) -> dict[str, float]:
    """Return the weights of the mixtures that `decodings` use, fitted on their right `forms`."""
    by_mixture: dict[str, list[training.MixtureInstance]] = {}
    for decoding, form in zip(decodings, forms):
        if instance := training.describe_decoding(decoder, decoding, form):
            by_mixture.setdefault(instance.mixture.type.name, []).append(instance)
    return {
        name: w
        for items in by_mixture.values()
        for name, w in training.fit_mixture(items, decoder.weights).items()
    }


def calibrate_mixtures(
    outcomes: Iterable[training.Outcome | None], weights: Mapping[str, float], max_scale: float = _MAX_SCALE
) -> dict[str, float]:
    """Return the calibrated weights of the mixtures that `outcomes` use."""
    by_mixture: dict[str, list[training.Outcome]] = {}
    for outcome in filter(None, outcomes):
        by_mixture.setdefault(outcome.mixture.type.name, []).append(outcome)
    return {
        name: w
        for items in by_mixture.values()
        for name, w in training.fit_calibration(items, weights, max_scale).items()
    }
