"""Expanding lemmas to every form of their paradigms, in batches of bounded size."""

from collections.abc import Iterable, Iterator, Sequence
from math import exp
from typing import NamedTuple

from morphlattice.formats.lemma_lists import ListedLemma
from morphlattice.formats.triples import check_text, normalize_word
from morphlattice.fst.errors import DataError
from morphlattice.models.model import Model

_BATCH_CELL_COUNT = 10_000
_MAX_VARIANT_COUNT = 20


class ExpandedForm(NamedTuple):
    lemma: str
    form: str
    tag: str
    probability: float
    """The form's probability in its cell, times `pos_probability`."""
    pos_probability: float
    """The probability of the tag's part of speech. It is 1 if that is given or attested."""
    attested: bool


type _Paradigm = tuple[str, dict[str, float]]
"""A lemma, and the probability of the part of speech of each of its tags."""


def expand_lemmas(
    model: Model, lemmas: Iterable[str | tuple[str, str | None] | ListedLemma], *, min_probability: float = 0
) -> Iterator[list[ExpandedForm]]:
    """Yield, for each lemma or (lemma, part of speech), each cell's best form and attested variants.

    Gaps are omitted, and so are predicted forms below `min_probability`. `lemmas` is consumed lazily.
    """
    if isinstance(lemmas, str):
        raise DataError(f"lemmas={lemmas!r}: expected a list of lemmas, not a string")
    if not 0 <= min_probability <= 1:
        raise DataError(f"min_probability={min_probability}: expected a number from 0 to 1")
    batch: list[_Paradigm] = []
    cell_count = 0
    for item in lemmas:
        lemma, pos, location = ListedLemma(item) if isinstance(item, str) else ListedLemma(*item)
        try:
            tags = list_likely_tags(model, lemma, pos)
        except DataError as error:
            raise type(error)(f"{location}: {error}" if location else str(error)) from None
        batch.append((lemma, tags))
        cell_count += len(tags)
        if cell_count >= _BATCH_CELL_COUNT:
            yield from _expand_batch(model, batch, min_probability)
            batch, cell_count = [], 0
    yield from _expand_batch(model, batch, min_probability)


def list_likely_tags(model: Model, lemma: str, pos: str | None) -> dict[str, float]:
    """Return the tags of `pos`, or of each likely part of speech, with that part of speech's probability."""
    check_text(lemma)
    tags: dict[str, float] = {}
    if not pos and model.rows:
        encoded_lemma = model.encode_lemma(lemma)
        known_keys = list(model.group_known_forms(lemma, encoded_lemma))
        tags = model.word_classes.list_likely_tags(encoded_lemma, known_keys)
    if model.overrides:  # Overrides can add tags that no training row has.
        return tags | {cell.tag: tags.get(cell.tag, 1.0) for cell in model.paradigm(lemma, pos)}
    return tags or dict.fromkeys(model.list_paradigm_tags(lemma, pos), 1.0)


def _expand_batch(
    model: Model, batch: Sequence[_Paradigm], min_probability: float
) -> Iterator[list[ExpandedForm]]:
    pairs = [(lemma, tag) for lemma, tags in batch for tag in tags]
    attested_forms = [
        {normalize_word(model.spell_form(form, query)) for form in forms}
        | {*map(normalize_word, query.supplied)}
        if (forms := model.grammar.get_attested_forms(*query.cell_query))
        else set()
        for query in model.encode_queries(pairs)
    ]
    list_length = _MAX_VARIANT_COUNT if any(len(forms) > 1 for forms in attested_forms) else 1
    results = zip(model.nbest_batch(pairs, list_length), attested_forms)
    for lemma, tags in batch:
        expanded = []
        for (tag, pos_probability), (candidates, cell_forms) in zip(tags.items(), results):
            for rank, (form, score) in enumerate(candidates):
                is_attested = bool(cell_forms) and normalize_word(form) in cell_forms
                probability = exp(score) * pos_probability
                if is_attested or (rank == 0 and probability >= min_probability):
                    expanded.append(ExpandedForm(lemma, form, tag, probability, pos_probability, is_attested))
                if rank == 0 and not is_attested:  # An override may outrank the attested forms.
                    break
        yield expanded
