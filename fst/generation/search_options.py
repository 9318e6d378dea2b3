"""What a caller may change in the search of one query: its beam, and a constraint on its forms."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import pynini

from morphlattice.fst.alphabet.symbols import FIRST_OOV_LABEL
from morphlattice.fst.automata.binary_format import from_label_string
from morphlattice.fst.automata.fst_builder import START, FstBuilder, reverse_labels
from morphlattice.fst.automata.lattice import Ranking, find_shortest_paths, project_forms
from morphlattice.fst.induction.reduplication import COPIES


def build_reversed_mapping(pairs: Iterable[tuple[str, str]]) -> pynini.Fst:
    """Return the closure of the (input, output) label string `pairs`, reading from the end of a word."""
    builder = FstBuilder()
    for source, target in pairs:
        builder.add_path(START, reverse_labels(source), reverse_labels(target), START)
    return builder.build_fst([START])


@dataclass(frozen=True, eq=False)
class LabelConstraint:
    """A regular set of forms. The two FSTs guide the search, and `accepts_form` has the final decision."""

    spelling: pynini.Fst
    """Maps a reversed label string to each reversed token string that may spell it."""
    acceptor: pynini.Fst
    """Accepts reversed token strings."""
    accepts_form: Callable[[str], bool]
    max_extra_cost: float
    """How far behind the best form of all sources an accepted form may be."""
    label_count: int

    def find_forms(self, derivations: pynini.Fst, word: str | None, tail: str, n: int) -> Ranking:
        """Return the `n` best accepted outputs of the unpruned `derivations`, each followed by `tail`.

        `word` is the source of their copy placeholders, or None if they have none.
        """
        if word is not None:
            identities = [(chr(label), chr(label)) for label in range(FIRST_OOV_LABEL, self.label_count)]
            copies = [(placeholder, word[part]) for placeholder, part in COPIES.items()]
            derivations = pynini.compose(derivations, build_reversed_mapping(identities + copies))
        forms = pynini.concat(from_label_string(tail[::-1]), pynini.project(derivations, "output"))
        spelled = pynini.compose(forms.connect().rmepsilon(), self.spelling)
        accepted = project_forms(pynini.compose(spelled, self.acceptor).invert())
        return find_shortest_paths(accepted, n, float("inf")) if accepted.num_states() else []


class SearchOptions(NamedTuple):
    constraint: LabelConstraint | None = None
    beam: float | None = None
    """The beam width of the searches for the query's own forms. If given, every source joins the lattice."""
    is_complete: bool = False
    """Whether the ranking has all the forms of the lattice, and not only those that its scores sum over."""

    def accepts_form(self, form: str) -> bool:
        return not self.constraint or self.constraint.accepts_form(form)

    def allows_early_exit(self, best_form: str) -> bool:
        """Return whether the remaining sources may be skipped once `best_form` is beyond doubt."""
        return self.beam is None and self.accepts_form(best_form)


DEFAULT_OPTIONS = SearchOptions()
