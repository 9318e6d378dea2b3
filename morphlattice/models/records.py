"""The records that a model's queries take and return."""

from collections.abc import Sequence
from typing import NamedTuple

from morphlattice.fst.errors import LimitError
from morphlattice.fst.generation.grammar import CellQuery
from morphlattice.fst.limits import MAX_NBEST
from morphlattice.models.casing import LoweredWord


class Candidate(NamedTuple):
    form: str
    score: float
    """The natural log of the form's probability."""


class EncodedQuery(NamedTuple):
    """A lemma as a label string and a tag as a key, with what is needed to decode the resulting forms."""

    lemma: str
    tag_key: str
    known_forms: dict[str, str]
    """The lemma's encoded forms from `with_known`, by tag key."""
    oov_symbols: list[str]
    """The symbol of each out-of-vocabulary label, or "" if the label is free."""
    supplied: Sequence[str] = ()
    """The unencoded forms from `with_known` for the queried cell."""
    lowered: LoweredWord = LoweredWord("", "")

    @property
    def cell_query(self) -> CellQuery:
        return self.lemma, self.tag_key, self.known_forms


class SourcedCandidate(NamedTuple):
    """A candidate with its origin, and its scores before mixing."""

    form: str
    score: float
    origin: str
    """`attested`, `written`, `lattice`, or `network` for a form that only the transformer proposed."""
    lattice_score: float
    network_score: float | None
    """`None` if the transformer did not score the form."""


def check_list_length(n: int) -> None:
    if not 1 <= n <= MAX_NBEST:
        raise LimitError(f"an n-best list holds 1 to {MAX_NBEST} forms, not {n}")
