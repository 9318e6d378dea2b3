"""Building a model from rows, a data file or a recipe."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from morphlattice.formats.examples import resolve_example
from morphlattice.formats.frequencies import read_frequencies
from morphlattice.formats.garbage_collection import pause_garbage_collector
from morphlattice.formats.python_rows import RowSource
from morphlattice.formats.recipe import SUFFIXES, Recipe, read_recipe
from morphlattice.formats.triples import Dataset, normalize_word, read_dataset
from morphlattice.fst.alphabet.symbols import Alphabet
from morphlattice.fst.alphabet.tag_schemes import get_part_of_speech
from morphlattice.fst.alphabet.tags import make_tag_key
from morphlattice.fst.alphabet.triples import Triple
from morphlattice.fst.errors import DataError, LimitError, translate_import_errors
from morphlattice.fst.generation.fitting import Answered, fit_weights
from morphlattice.fst.generation.grammar import Grammar
from morphlattice.fst.induction.lexicon import Lexicon, learn_entries
from morphlattice.fst.morphs.corrections import Correction, correct_rows
from morphlattice.fst.progress import Progress
from morphlattice.models.model import Model
from morphlattice.models.recipes import apply_recipe
from morphlattice.models.training_data import merge_datasets
from morphlattice.rerank.settings import Training

type Source = str | Path | RowSource
"""A file, a name such as `unimorph:deu`, or (lemma, form, tag) rows."""


def build(
    train: Source,
    *more_sources: Source,
    dev: Source | None = None,
    columns: str | None = None,
    encoding: str | None = None,
    frequencies: str | Path | None = None,
    keep_going: bool = False,
    progress: Progress | None = None,
    rerank: bool | Training | None = False,
) -> Model:
    """Return a model trained on all sources. `dev` only fits the mixing weights.

    `frequencies` is a word list that orders each cell's variants. `keep_going` skips invalid rows.
    `rerank` adds the transformer: `True`, or the settings to train it with.
    """
    sources = (train, *more_sources)
    recipes = {source: resolve_recipe(source) for source in sources if isinstance(source, str | Path)}
    overrides_by_source = {source: recipe.overrides for source, recipe in recipes.items() if recipe.overrides}
    if len(overrides_by_source) > 1:
        raise DataError(
            f"{', '.join(map(str, overrides_by_source))}: only one source may have rules, exceptions or bans"
        )
    if all(isinstance(source, str | Path) and not recipes[source].data for source in sources):
        if rerank or dev is not None or any(recipe.dev for recipe in recipes.values()):
            raise DataError(f"{train}: with no `data` there is nothing to fit on `dev` or to rerank")
        model = Model([], Grammar(Alphabet([]), [], {}))
        model.source_paths = tuple(resolve_example(source).absolute() for source in recipes)
    else:
        if rerank:
            with translate_import_errors():
                from morphlattice.models.reranking import TrainingSet, add_rerankers
                from morphlattice.rerank.training import find_device
            training = Training() if rerank is True else rerank
            find_device(training.device)
        model, encoded_dev_rows = build_lattice(
            train,
            dev,
            columns,
            encoding,
            progress,
            more_sources=more_sources,
            frequencies=frequencies,
            keep_going=keep_going,
        )
        if rerank:
            (model,) = add_rerankers([TrainingSet(model, encoded_dev_rows)], training, progress)
    for source, overrides in overrides_by_source.items():
        model = apply_recipe(model, overrides, source)
    return model


@pause_garbage_collector()
def build_lattice(
    train: Source,
    dev: Source | None = None,
    columns: str | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
    *,
    more_sources: Sequence[Source] = (),
    frequencies: str | Path | None = None,
    keep_going: bool = False,
) -> tuple[Model, list[Answered]]:
    """Return the model without a reranker or overrides, and the encoded dev rows."""
    datasets: list[Dataset] = []
    corrections: list[Correction] = []
    paths: list[object] = [frequencies]
    dev_columns, dev_encoding = columns, encoding
    for source in train, *more_sources:
        if not isinstance(source, str | Path):
            datasets.append(read_dataset(source, keep_going=keep_going))
            continue
        recipe = resolve_recipe(source)
        source_columns, source_encoding = columns or recipe.columns, encoding or recipe.encoding
        datasets += [
            read_dataset(path, columns=source_columns, encoding=source_encoding, keep_going=keep_going)
            for path in recipe.data
        ]
        corrections += recipe.corrections
        paths += [resolve_example(source), *recipe.data]
        if source is train or (dev is None and recipe.dev):
            dev, dev_columns, dev_encoding = (
                recipe.dev if dev is None else dev,
                source_columns,
                source_encoding,
            )
    rows, counts = merge_datasets(
        datasets, read_frequencies(frequencies, encoding=encoding) if frequencies else {}
    )
    if corrections:
        corrected_rows = correct_rows(rows, corrections, get_part_of_speech)
        counts = {new: counts[old] for old, new in zip(rows, corrected_rows) if old in counts}
        rows = corrected_rows
    dev_rows = (
        []
        if dev is None or (isinstance(dev, Sequence) and not dev)
        else read_rows(dev, dev_columns, dev_encoding)
    )
    if progress:
        progress("Inducing rules", 0, 0)
    try:
        alphabet, entries = learn_entries(rows)
    except LimitError as error:
        raise LimitError(f"{train}: {error}" if isinstance(train, str | Path) else error) from None
    lexicon = Lexicon(entries)
    tags = lexicon.tags
    encoded_dev_rows: list[Answered] = []
    for lemma, form, tag in sorted(dev_rows):
        oov_symbols: list[str] = []
        with suppress(LimitError):  # A row past a query limit is no evidence for the weights.
            encoded_dev_rows.append(
                (
                    alphabet.encode_word(lemma, oov_symbols),
                    alphabet.encode_word(form, oov_symbols),
                    tags.resolve_key(make_tag_key(tag)),
                )
            )
    model = Model(
        rows, Grammar(alphabet, lexicon, fit_weights(alphabet, lexicon, encoded_dev_rows, progress))
    )
    gaps = {
        (normalize_word(lemma), tags.resolve_key(make_tag_key(tag)))
        for dataset in datasets
        for lemma, tag in dataset.gaps
    }
    if gaps:  # A form in any source fills the gap.
        model.gaps = frozenset(gaps - {(normalize_word(row.lemma), make_tag_key(row.tag)) for row in rows})
    model.counts = counts
    model.source_paths = tuple(
        Path(path).absolute() for path in (*paths, dev) if isinstance(path, str | Path)
    )
    return model, encoded_dev_rows


def resolve_recipe(source: str | Path) -> Recipe:
    """Return the recipe in a YAML file, or one for a data file or the downloaded parts of `unimorph:CODE`."""
    path = resolve_example(source)
    if not path.exists() and (match := re.fullmatch(r"([a-z]{2,}):(.*)", str(path))):
        if match[1] != "unimorph":
            raise DataError(f"{source}: no such file, and the scheme {match[1]!r} is not unimorph or example")
        from morphlattice.formats.download import fetch_unimorph

        return Recipe(tuple(fetch_unimorph(match[2])))
    return read_recipe(path) if path.suffix.lower() in SUFFIXES else Recipe((path,))


def read_rows(source: Source, columns: str | None, encoding: str | None) -> list[Triple]:
    """Return the rows of a data file or of Python rows."""
    source = resolve_example(source) if isinstance(source, str | Path) else source
    return read_dataset(source, columns=columns, encoding=encoding).rows


def read_recipe_rows(recipe: Recipe, columns: str | None, encoding: str | None) -> list[Triple]:
    """Return the corrected rows of the recipe's data. `columns` and `encoding` override its settings."""
    columns, encoding = columns or recipe.columns, encoding or recipe.encoding
    rows = [row for path in recipe.data for row in read_rows(path, columns, encoding)]
    return correct_rows(rows, recipe.corrections, get_part_of_speech)
