"""Active learning: selecting the empty cells that are most informative to elicit.

A cell's score is its uncertainty, times the mean uncertainty of its lemma's cells plus that of its tag's
cells, since its form is evidence for both. Selection is greedy, and each selected cell discounts the
uncertainty of its lemma and of its tag.
"""

import random
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
from math import exp, inf
from typing import NamedTuple

import numpy as np

from morphlattice.formats.triples import normalize_word
from morphlattice.fst.alphabet.tags import make_tag_key, strip_word
from morphlattice.fst.alphabet.tagset import TagSet
from morphlattice.fst.errors import LimitError
from morphlattice.fst.limits import MAX_SUGGESTIONS
from morphlattice.fst.progress import Progress
from morphlattice.models.lexical_features import LexicalFeatures, ParadigmClass
from morphlattice.models.model import Model

_MIN_POOL_SIZE, _POOL_SIZE_PER_SUGGESTION = 2000, 10
_BATCH_SIZE = 250
_UNCERTAINTY_THRESHOLD, _MIN_UNCERTAIN_COUNT, _UNCERTAIN_COUNT_PER_SUGGESTION = 0.5, 100, 5
_LEMMA_DISCOUNT, _TAG_DISCOUNT = 0.7, 0.8


class Suggestion(NamedTuple):
    lemma: str
    form: str
    """The model's prediction."""
    tag: str
    confidence: float
    """The probability of `form`."""


def suggest(
    model: Model,
    n: int = 20,
    *,
    among: Iterable[tuple[str, str]] | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> list[Suggestion]:
    """Return up to `n` empty cells, the most informative first.

    The pool is a random sample of the (lemma, tag) pairs `among`, or of the cells of the training lemmas.
    Without `among`, scoring stops once the pool has enough uncertain cells.
    """
    if not 1 <= n <= MAX_SUGGESTIONS:
        raise LimitError(f"a list of suggestions holds 1 to {MAX_SUGGESTIONS} cells, not {n}")
    rows = [*model.lexicon_rows, *model.known_rows()]
    filled = {(normalize_word(row.lemma), make_tag_key(row.tag)) for row in rows}
    size, rng = max(_MIN_POOL_SIZE, _POOL_SIZE_PER_SUGGESTION * n), random.Random(seed)
    pairs = _sample_cells(rows, size + len(filled), rng) if among is None else among
    cells = {(normalize_word(strip_word(lemma)), make_tag_key(tag)): (lemma, tag) for lemma, tag in pairs}
    keys = sorted(cells.keys() - filled)
    keys = rng.sample(keys, min(size, len(keys)))
    keys = [key for key in keys if not model.is_gap(*cells[key])]
    if model.overrides:
        keys = [key for key in keys if not model.find_overrides(*cells[key]).forms]
    suggestions: dict[tuple[str, str], Suggestion] = {}
    target_count = max(_MIN_UNCERTAIN_COUNT, _UNCERTAIN_COUNT_PER_SUGGESTION * n) if among is None else inf
    for start in range(0, len(keys), _BATCH_SIZE):
        if progress:
            progress("Scoring empty cells", start, len(keys))
        batch = keys[start : start + _BATCH_SIZE]
        for key, candidates in zip(batch, model.nbest_batch([cells[key] for key in batch], 1)):
            if not candidates:
                continue
            (best,) = candidates
            suggestions[key] = Suggestion(cells[key][0], best.form, cells[key][1], exp(best.score))
        if (
            start
            and sum(cell.confidence < _UNCERTAINTY_THRESHOLD for cell in suggestions.values()) >= target_count
        ):
            break
    keys = sorted(suggestions, key=lambda key: key[::-1])
    return [
        suggestions[keys[i]]
        for i in _select_cells(keys, np.array([1 - suggestions[key].confidence for key in keys]), n)
    ]


def _sample_cells(
    rows: Sequence[tuple[str, str, str]], size: int, rng: random.Random
) -> list[tuple[str, str]]:
    """Return a uniform sample of up to `size` cells of all paradigms, without enumerating them."""
    tags_by_key = {make_tag_key(tag): tag for _, _, tag in reversed(rows)}
    filled = ((lemma, make_tag_key(tag)) for lemma, _, tag in rows)
    classes = LexicalFeatures(filled, TagSet(list(tags_by_key))).classes
    tags: dict[ParadigmClass, list[str]] = defaultdict(list)
    for key in sorted(tags_by_key):
        tags[classes[key]].append(tags_by_key[key])
    lemmas = sorted({(lemma, classes[make_tag_key(tag)]) for lemma, _, tag in rows})
    offsets = [0, *accumulate(len(tags[name]) for _, name in lemmas)]
    cells = []
    for index in rng.sample(range(offsets[-1]), min(size, offsets[-1])):
        lemma, name = lemmas[table := bisect(offsets, index) - 1]
        cells.append((lemma, tags[name][index - offsets[table]]))
    return cells


def _select_cells(cells: Sequence[tuple[str, str]], uncertainties: np.ndarray, n: int) -> list[int]:
    """Return the indices of up to `n` of the (lemma, tag key) `cells`, in order of selection."""
    if not cells:
        return []
    lemmas, tags = (np.unique(column, return_inverse=True)[1] for column in zip(*cells))
    uncertainties, selected_indices = np.maximum(uncertainties, 1e-9), []
    for _ in range(min(n, len(cells))):
        group_means = sum(
            np.bincount(group, uncertainties)[group] / np.bincount(group)[group] for group in (lemmas, tags)
        )
        selected_indices.append(best := int(np.argmax(uncertainties * group_means)))
        uncertainties[lemmas == lemmas[best]] *= _LEMMA_DISCOUNT
        uncertainties[tags == tags[best]] *= _TAG_DISCOUNT
        uncertainties[best] = 0
    return selected_indices
