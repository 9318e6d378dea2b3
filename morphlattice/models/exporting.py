"""Exporting a model as a transducer that runs without Python."""

import random
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from morphlattice.formats.garbage_collection import pause_garbage_collector
from morphlattice.formats.output_guard import check_output
from morphlattice.formats.writing import OutputFile, write_files
from morphlattice.fst.alphabet.vowels import is_vowel
from morphlattice.fst.compilation.rewrite_transducers import Rewriter
from morphlattice.fst.errors import DataError
from morphlattice.fst.export import EXPORT_SUFFIXES, file_formats
from morphlattice.fst.export.edits import has_long_copy
from morphlattice.fst.export.exported_grammar import Columns, ExportedGrammar
from morphlattice.fst.export.pseudo_lemmas import generate_pseudo_lemmas
from morphlattice.fst.export.symbols import ExportSymbols
from morphlattice.fst.progress import Progress
from morphlattice.models.export_tables import (
    Pair,
    arrange_columns,
    inflect_cells,
    keep_training_tags,
    list_pairs,
    list_paradigms,
    sample_queries,
    select_estimated_cells,
    select_tags,
    take_paradigms,
)
from morphlattice.models.model import Model

_KIND = "transducer"
_MAX_FITTED_CELLS, _FITTED_CELL_RATIO, _CHECKED_CELL_COUNT = 20_000, 5, 300


class Agreement(NamedTuple):
    """For how many of the checked cells the transducer's best form is that of `inflect`."""

    equal_count: int
    checked_count: int


class ExportReport(NamedTuple):
    tag_count: int
    cell_count: int
    estimated_count: int
    """How many of the cells were estimated from one source, and not decoded in full."""
    known: Agreement
    """On a sample of the known lemmas' cells."""
    guessed: Agreement
    """On pseudo-lemmas that the guesser was not fitted to."""
    omissions: list[str]
    """What the model has and the transducer cannot carry."""


def _check_paths(path: str | Path, sources: Iterable[str | Path], force: bool) -> list[Path]:
    """Return the files that an export to `path` writes. Raise DataError if one may not be written."""
    path = Path(path)
    if path.suffix.lower() not in EXPORT_SUFFIXES:
        raise DataError(f"{path}: an export's file name must end in one of {', '.join(EXPORT_SUFFIXES)}")
    paths = [path, path.with_suffix(".foma")] if path.suffix.lower() == ".lexc" else [path]
    for output_path in paths:
        check_output(output_path, _KIND, sources=list(sources), force=force)
    return paths


@pause_garbage_collector()
def export(
    model: Model,
    path: str | Path,
    *,
    tags: Iterable[str] | None = None,
    guesser: bool = True,
    exact: bool = False,
    force: bool = False,
    progress: Progress | None = None,
) -> ExportReport:
    """Write `model` as a transducer in the format of the suffix of `path`: .att, .fst, .far or .lexc.

    `tags` restricts it to some tags. Without `guesser`, only written rules apply to new lemmas.
    `exact` decodes every cell of the known lemmas, however many there are.
    """
    paths, suffix = _check_paths(path, model.source_paths, force), Path(path).suffix.lower()
    omissions = ["the reranker"] if model.reranker else []
    model, spellings = model.with_reranker(None), select_tags(model, tags)
    paradigms, all_tags = list_paradigms(model, spellings), list(chain(*spellings.values()))
    known_pairs = list_pairs(paradigms)
    has_guesser = guesser and bool(model.rows) and suffix != ".lexc"
    pseudo_lemmas = generate_pseudo_lemmas(keep_training_tags(model, paradigms) if has_guesser else {})
    held_out = sample_queries(pseudo_lemmas, min(len(paradigms), _CHECKED_CELL_COUNT))
    fitted = take_paradigms(pseudo_lemmas, min(_MAX_FITTED_CELLS, _FITTED_CELL_RATIO * len(known_pairs)))
    estimated = set() if exact else select_estimated_cells(model, paradigms)
    cells = inflect_cells(
        model, list_pairs({**paradigms, **fitted}), estimated | {*list_pairs(fitted)}, progress
    )
    known, guessed = (arrange_columns(cells, selected, all_tags) for selected in (paradigms, fitted))
    rules = _list_rules(model, spellings) if suffix != ".lexc" else {}
    grammar = ExportedGrammar(
        known, guessed if has_guesser else None, rules, _collect_symbols(model, known, guessed)
    )
    contents = _serialize_grammar(grammar, paths[0])
    report = ExportReport(
        len(spellings),
        sum(bool(cells[pair]) for pair in known_pairs),
        len(estimated),
        _measure_agreement(model, grammar, known_pairs),
        _measure_agreement(model, grammar, list_pairs(held_out)),
        omissions + _list_omissions(model, rules, has_guesser),
    )
    files = [OutputFile(output_path, _KIND, content) for output_path, content in zip(paths, contents)]
    write_files(files, sources=model.source_paths, force=force)
    return report


def _list_rules(model: Model, spellings: Mapping[str, list[str]]) -> dict[str, list[Rewriter]]:
    overrides = model.overrides
    return {
        tag: [overrides.get_rewriter(rule.text) for rule in rules]
        for key, rules in (overrides.rules.items() if overrides else ())
        for tag in spellings.get(key, ())
        if overrides
    }


def _collect_symbols(model: Model, known: Columns, guessed: Columns) -> ExportSymbols:
    alphabet = model.grammar.alphabet
    cells = (cell for column in chain(known.values(), guessed.values()) for cell in column.items())
    words = [word for lemma, forms in cells for word in (lemma, *forms)]
    if model.overrides:
        writing = model.overrides.overrides
        words += [*(rule.text for rule in writing.rules), *chain(*writing.classes.values())]
    vowels = set(map(alphabet.get_symbol, alphabet.vowels))
    return ExportSymbols(words, list(known), lambda letter: letter[0] in vowels or is_vowel(letter))


def _serialize_grammar(grammar: ExportedGrammar, path: Path) -> list[bytes]:
    """Return the content of each file of the export to `path`."""
    symbols = grammar.symbols
    match path.suffix.lower():
        case ".att":
            return [file_formats.format_att(grammar.fst, symbols)]
        case ".fst":
            return [file_formats.spell_labels(grammar.fst, symbols).write_to_string()]
        case ".far":
            keys = sorted((file_formats.make_archive_key(tag), tag) for tag in symbols.tag_labels)
            fsts = ((key, file_formats.spell_labels(grammar.compile_tag(tag), symbols)) for key, tag in keys)
            return [file_formats.format_archive(fsts)]
    return [file_formats.format_lexc(grammar.lexicon, symbols), file_formats.format_foma_script(path.name)]


def _measure_agreement(model: Model, grammar: ExportedGrammar, pairs: list[Pair]) -> Agreement:
    sample = random.Random(0).sample(pairs, min(len(pairs), _CHECKED_CELL_COUNT))
    forms = model.inflect_batch(sample)
    return Agreement(
        sum(grammar.find_best_form(*pair) == form for pair, form in zip(sample, forms)), len(sample)
    )


def _list_omissions(model: Model, rules: Mapping[str, list[Rewriter]], has_guesser: bool) -> list[str]:
    omissions = []
    copying_tags = {tag for tag, rewriters in rules.items() if any(rewriter.copies for rewriter in rewriters)}
    if has_guesser:
        entries = model.grammar.lexicon.distinct_entries
        copying_tags |= {
            model.tags_by_key.get(entry.tag_key, entry.tag_key)
            for entry in entries
            if has_long_copy(entry.example.rule)
        }
    if copying_tags:
        omissions.append(f"copying of a new lemma, in {', '.join(sorted(copying_tags))}")
    if has_guesser and model.overrides and model.overrides.bans:
        omissions.append("the recipe's bans on new lemmas, which the guesser only approximates")
    return omissions
