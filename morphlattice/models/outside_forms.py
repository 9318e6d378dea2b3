"""The probability of a form that is not in a query's lattice.

The probability that the lattice leaves over is spread around its forms by edit distance: draw a form of the
lattice, draw a number of edits d with probability 2^−d, and draw each edit uniformly. Only one shortest edit
script is counted for each pair of forms, so the probabilities of all strings sum to at most one.
"""

import sys
from collections.abc import Sequence, Set
from math import exp, log

import numpy as np
from rapidfuzz.distance import Levenshtein

from morphlattice.models.records import Candidate

_MIN_OUTSIDE_PROBABILITY = 1e-9
_UNSEEN_CHARACTER_COST = log(sys.maxunicode)


def score_outside_form(
    form: str, candidates: Sequence[Candidate], characters: Set[str], *, is_banned: bool = False
) -> float:
    """Return the log-probability of `form`, which is not among the lattice's non-empty `candidates`.

    `characters` are those of the training data. All other characters share the probability of one of them.
    """
    inside_probability = sum(exp(score) for _, score in candidates)
    outside_probability = max(0 if is_banned else 1 - inside_probability, _MIN_OUTSIDE_PROBABILITY)
    scores = [score - _compute_edit_cost(source, form, characters) for source, score in candidates]
    return log(outside_probability) + float(
        np.logaddexp.reduce(scores) - np.logaddexp.reduce([score for _, score in candidates])
    )


def _compute_edit_cost(source: str, target: str, characters: Set[str]) -> float:
    """Return the negative log-probability of a shortest edit script from `source` to `target`."""
    possible_edit_count = (2 * len(source) + 1) * (len(characters) + 1) + len(source)
    edits = Levenshtein.editops(source, target)
    unseen_count = sum(edit.tag != "delete" and target[edit.dest_pos] not in characters for edit in edits)
    return len(edits) * log(2 * possible_edit_count) + unseen_count * _UNSEEN_CHARACTER_COST
