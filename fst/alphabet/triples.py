"""The training row."""

from typing import NamedTuple


class Triple(NamedTuple):
    """One cell of a paradigm, spelled as in the user's data."""

    lemma: str
    form: str
    tag: str
