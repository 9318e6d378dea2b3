"""Adding a recipe's overrides to a trained model, and checking them against its data."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from morphlattice.formats.garbage_collection import pause_garbage_collector
from morphlattice.formats.triples import normalize_word
from morphlattice.fst.alphabet.tag_schemes import get_unimorph_features
from morphlattice.fst.alphabet.tags import make_tag_key
from morphlattice.fst.alphabet.triples import Triple
from morphlattice.fst.compilation.overrides import EVERY_TAG, OverrideEntry, Overrides
from morphlattice.fst.errors import DataError, SkippedDataWarning, UnknownFeatureWarning
from morphlattice.fst.generation.grammar import Grammar
from morphlattice.fst.induction.lexicon import learn_entries
from morphlattice.models.model import Model

_MAX_CHECKED_ROW_COUNT = 2000


def apply_recipe(model: Model, overrides: Overrides, path: str | Path) -> Model:
    """Return `add_overrides`, after checking `overrides` against the data. `path` is for messages."""
    _check_features(model, overrides, path)
    model = add_overrides(model, overrides)
    _warn_of_overruled_rows(model, path)
    return model


@pause_garbage_collector()
def add_overrides(model: Model, overrides: Overrides) -> Model:
    """Return `model` with `overrides`. Their exceptions replace their cells' rows in its grammar."""
    overrides = _resolve_tags(model, overrides)
    if not (model.rows and overrides.exceptions):
        return model.with_overrides(overrides)
    normalize = model.grammar.alphabet.normalize_segmentation
    exception_rows = [
        Triple(normalize(entry.lemma), normalize(entry.text), entry.tag) for entry in overrides.exceptions
    ]
    cells = set(map(_get_cell, exception_rows))
    rows = [*(row for row in model.rows if _get_cell(row) not in cells), *exception_rows]
    return model.with_overrides(overrides, (rows, Grammar(*learn_entries(rows), model.grammar.weights)))


def _get_cell(row: Triple) -> tuple[str, str]:
    return normalize_word(row.lemma), make_tag_key(row.tag)


def _resolve_tags(model: Model, overrides: Overrides) -> Overrides:
    """Return `overrides` with each tag replaced by the training tag that it denotes, in any scheme.

    Tags with different features that denote one training tag (*was*, *were*) are distinct cells, and stay.
    """
    tags = {entry.tag for entry in (*overrides.rules, *overrides.exceptions, *overrides.bans)}
    matches = {tag: model.resolve_tag(tag) for tag in tags if model.rows and make_tag_key(tag) != EVERY_TAG}
    feature_sets = defaultdict(set)
    for tag, key in matches.items():
        if key != make_tag_key(tag):
            feature_sets[key].add(get_unimorph_features(make_tag_key(tag)))
    replacements = {
        tag: model.tags_by_key[key]
        for tag, key in matches.items()
        if key in model.tags_by_key and key != make_tag_key(tag) and len(feature_sets[key]) == 1
    }

    def replace_tags(entries: Sequence[OverrideEntry]) -> list[OverrideEntry]:
        return [entry._replace(tag=replacements.get(entry.tag, entry.tag)) for entry in entries]

    return overrides._replace(
        rules=replace_tags(overrides.rules),
        exceptions=replace_tags(overrides.exceptions),
        bans=replace_tags(overrides.bans),
    )


def _check_features(model: Model, overrides: Overrides, path: str | Path) -> None:
    """Raise DataError for a ban with an unknown feature. Warn of a rule or exception with one."""
    if not model.rows:
        return
    find_unknown_features = model.grammar.lexicon.tags.find_unknown_features
    first_entries = {
        make_tag_key(entry.tag): entry for entry in (*overrides.exceptions, *overrides.rules)[::-1]
    }
    for ban in overrides.bans:
        if make_tag_key(ban.tag) not in (EVERY_TAG, *first_entries):
            for feature in find_unknown_features(model.resolve_tag(ban.tag)):
                raise DataError(f"{path}:{ban.line}: no training tag has the feature {feature}")
    for entry in first_entries.values():
        if features := find_unknown_features(model.resolve_tag(entry.tag)):
            message = f"{path}:{entry.line}: no training tag has {features[0]}, so {entry.tag} is a new tag"
            warnings.warn(message, UnknownFeatureWarning, stacklevel=3)


def _warn_of_overruled_rows(model: Model, path: str | Path) -> None:
    """Warn if a rule or ban contradicts any of a sample of the training rows."""
    assert model.overrides
    keys = {*model.overrides.rules, *model.overrides.bans}
    rows = [row for row in model.rows if EVERY_TAG in keys or make_tag_key(row.tag) in keys]
    rows, conflicts = rows[:: len(rows) // _MAX_CHECKED_ROW_COUNT + 1], []
    for row in rows:
        form, (prescribed, banned) = normalize_word(row.form), model.find_overrides(row.lemma, row.tag)
        entries = (entry for other, entry in prescribed.items() if normalize_word(other) != form)
        if (entry := next(entries, None) or banned.get(form)) and not entry.lemma:
            conflicts.append((row, entry))
    if conflicts:
        row, entry = conflicts[0]
        message = (
            f"{path}:{entry.line}: this overrules the training row {row.lemma} → {row.form} "
            f"({len(conflicts):,} of {len(rows):,} rows checked are overruled); `keep_rows: yes` keeps them"
        )
        warnings.warn(message, SkippedDataWarning, stacklevel=3)
