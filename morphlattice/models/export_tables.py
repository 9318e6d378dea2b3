"""The tables of forms from which an export is compiled."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import batched, chain, islice
from math import log

from morphlattice.formats.triples import normalize_word
from morphlattice.fst.alphabet.tags import make_tag_key
from morphlattice.fst.errors import DataError
from morphlattice.fst.export.estimation import estimate_forms
from morphlattice.fst.export.exported_grammar import Columns
from morphlattice.fst.generation.sources import RARE_TAG_SIZE
from morphlattice.fst.progress import Progress
from morphlattice.models.model import Model

MAX_DECODED_CELLS = 6000
_BATCH_SIZE = 5000

type Paradigms = Mapping[str, Sequence[str]]
"""The tags of each lemma."""
type Pair = tuple[str, str]
"""A lemma and a tag."""


def select_tags(model: Model, tags: Iterable[str] | None) -> dict[str, list[str]]:
    """Return every spelling of each exported tag, by its key."""
    spellings: dict[str, list[str]] = defaultdict(list)
    for tag in dict.fromkeys(row.tag for row in model.rows):
        spellings[make_tag_key(tag)].append(tag)
    for key, tag in model.overrides.tags.items() if model.overrides else ():
        spellings.setdefault(key, [tag])
    if tags is None:
        return dict(spellings)
    requested = {model.resolve_tag(tag): tag for tag in ([tags] if isinstance(tags, str) else tags)}
    if missing := [tag for key, tag in requested.items() if key not in spellings]:
        raise DataError(f"no training row or written rule has the tag {missing[0]}")
    if not requested:
        raise DataError("there are no tags to export")
    return {key: spellings[key] for key in requested}


def list_paradigms(model: Model, spellings: Mapping[str, list[str]]) -> Paradigms:
    """Return the exported tags of each lemma of the rows, exceptions and gaps."""
    exceptions = model.overrides.overrides.exceptions if model.overrides else ()
    keys: dict[str, set[str]] = defaultdict(set)
    cells = [(row.lemma, row.tag) for row in chain(model.rows, model.known_rows())]
    for lemma, tag in cells + [(exception.lemma, exception.tag) for exception in exceptions]:
        keys[lemma].add(model.resolve_tag(tag))
    for lemma, lemma_keys in keys.items():
        if model.overrides:
            lemma_keys.update(make_tag_key(cell.tag) for cell in model.paradigm(lemma))
        else:
            lemma_keys.update(
                map(make_tag_key, model.word_classes.list_tags(model.encode_lemma(lemma), [], None))
            )
    for lemma, key in model.gaps:
        keys[lemma].add(key)
    return {
        lemma: [tag for key in sorted(keys[lemma]) for tag in spellings.get(key, ())]
        for lemma in sorted(keys)
    }


def keep_training_tags(model: Model, paradigms: Paradigms) -> Paradigms:
    """Return `paradigms` without the tags that only a recipe has, and without the lemmas left with none."""
    keys = model.grammar.lexicon.tags.index if model.rows else {}
    selected = {
        lemma: [tag for tag in tags if make_tag_key(tag) in keys] for lemma, tags in paradigms.items()
    }
    return {lemma: tags for lemma, tags in selected.items() if tags}


def take_paradigms(paradigms: Iterator[tuple[str, Sequence[str]]], cell_count: int) -> Paradigms:
    """Return the first of `paradigms`, up to about `cell_count` cells."""
    selected = {}
    for lemma, tags in paradigms:
        selected[lemma] = tags
        if (cell_count := cell_count - len(tags)) <= 0:
            break
    return selected


def sample_queries(paradigms: Iterator[tuple[str, Sequence[str]]], count: int) -> Paradigms:
    """Return one cell of each of the first `count` of `paradigms`."""
    return {lemma: [tags[index % len(tags)]] for index, (lemma, tags) in enumerate(islice(paradigms, count))}


def list_pairs(paradigms: Paradigms) -> list[Pair]:
    """Return the cells of `paradigms`, sorted by tag."""
    return sorted(
        ((lemma, tag) for lemma, tags in paradigms.items() for tag in tags), key=lambda pair: pair[1]
    )


def select_estimated_cells(model: Model, paradigms: Paradigms) -> set[Pair]:
    """Return the unattested cells of `paradigms` that are too many to decode in full.

    Past `MAX_DECODED_CELLS`, the lemmas with the rarest rules are decoded first, and rare tags, which are the
    slowest, are not decoded.
    """
    grammar, lexicon = model.grammar, model.grammar.lexicon
    pairs = list_pairs(keep_training_tags(model, paradigms))
    unattested = [
        (pair, query)
        for pair, query in zip(pairs, model.encode_queries(pairs))
        if not grammar.get_attested_forms(*query.cell_query)
    ]
    if len(unattested) <= MAX_DECODED_CELLS:
        return set()
    row_counts = Counter(entry.tag_key for entry in lexicon.entries)
    rule_counts = Counter((entry.tag_key, entry.example.rule) for entry in lexicon.entries)
    surprisals: dict[str, list[float]] = defaultdict(list)
    for entry in lexicon.entries:
        key = entry.tag_key
        surprisals[entry.lemma].append(log(row_counts[key] / rule_counts[key, entry.example.rule]))
    irregularity = {lemma: sum(values) / len(values) for lemma, values in surprisals.items()}
    frequent = [(pair, query) for pair, query in unattested if row_counts[query.tag_key] >= RARE_TAG_SIZE]
    frequent.sort(key=lambda item: (-irregularity.get(item[1].lemma, 0), item[0]))
    return {pair for pair, _ in unattested} - {pair for pair, _ in frequent[:MAX_DECODED_CELLS]}


def inflect_cells(
    model: Model, pairs: Sequence[Pair], estimated: set[Pair], progress: Progress | None = None
) -> dict[Pair, list[str]]:
    """Return the form of each cell, followed by its attested or listed variants. A gap has none.

    The cells in `estimated` are decoded only if their estimate is missing or an override applies.
    """
    variants: dict[Pair, list[str]] = defaultdict(list)
    for row in chain(model.rows, model.known_rows()):
        variants[row.lemma, make_tag_key(row.tag)].append(row.form)
    cells: dict[Pair, list[str]] = {}
    for batch in batched(pairs, _BATCH_SIZE, strict=False):
        cells |= _estimate_cells(model, [pair for pair in batch if pair in estimated])
        remaining = [pair for pair in batch if pair not in cells]
        for (lemma, tag), form in zip(remaining, model.inflect_batch(remaining)):
            listed, banned = model.find_overrides(lemma, tag)
            attested = variants.get((lemma, make_tag_key(tag)), ())
            others = listed or [other for other in attested if normalize_word(other) not in banned]
            cells[lemma, tag] = list(dict.fromkeys([form, *others])) if form else []
        if progress:
            progress("Inflecting paradigms", len(cells), len(pairs))
    return cells


def _estimate_cells(model: Model, pairs: Sequence[Pair]) -> dict[Pair, list[str]]:
    queries, cells = model.encode_queries(pairs), {}
    for pair, query, labels in zip(
        pairs, queries, estimate_forms(model.grammar, [q.cell_query for q in queries])
    ):
        listed, banned = model.find_overrides(*pair)
        form = labels and model.spell_form(labels, query)
        if form and not (listed or normalize_word(form) in banned or model.is_gap(*pair)):
            cells[pair] = [form]
    return cells


def arrange_columns(cells: Mapping[Pair, list[str]], paradigms: Paradigms, tags: Iterable[str]) -> Columns:
    """Return the `cells` of `paradigms` with a column for each of `tags`."""
    columns: dict[str, dict[str, list[str]]] = {tag: {} for tag in tags}
    for lemma, tag in list_pairs(paradigms):
        columns[tag][lemma] = cells[lemma, tag]
    return columns
