"""Morphological analysis: the lemmas and tags that a form may have."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from math import log
from typing import NamedTuple
from weakref import WeakKeyDictionary

from morphlattice.formats.triples import check_text, normalize_word
from morphlattice.fst.alphabet.tag_schemes import get_part_of_speech
from morphlattice.fst.alphabet.tags import make_tag_key, strip_word
from morphlattice.fst.alphabet.triples import Triple
from morphlattice.fst.analysis.analyzer import Analyzer
from morphlattice.fst.automata.lattice import normalize_costs
from morphlattice.fst.compilation.rewrite_transducers import find_sources
from morphlattice.fst.errors import DataError
from morphlattice.fst.limits import MAX_WORD_LENGTH
from morphlattice.models.casing import lower_rare_capitals
from morphlattice.models.model import Model
from morphlattice.models.records import check_list_length

_PLAUSIBLE_MARGIN = log(20)
_ATTESTED_MARGIN = 0.5
_CONFLICT_COST = 7.0
_SYMBOL_COST = 2.5  # per symbol of a lemma, in a model with no data

Cell = tuple[str, str]
"""A lemma's `normalize_word` and a tag's key."""


class Reading(NamedTuple):
    lemma: str
    tag: str
    score: float
    """The natural log of the reading's probability, given the form."""
    attested: bool
    """Whether a training row, a known row or an exception has this reading."""


def analyze(model: Model, form: str, n: int | None = None) -> list[Reading]:
    """Return the form's readings by descending probability: up to `n`, or all attested or plausible ones.

    A plausible reading is at least a twentieth as likely as the first.
    """
    return analyze_batch(model, [form], n)[0]


def analyze_batch(model: Model, forms: Iterable[str], n: int | None = None) -> list[list[Reading]]:
    """Return `analyze` for each form."""
    if isinstance(forms, str):
        raise DataError("analyze_batch takes a list of forms; for one form, call analyze")
    if n is not None:
        check_list_length(n)
    if model not in _INDICES:
        _INDICES[model] = _AnalysisIndex(model)
    forms = list(forms)
    readings = {form: _INDICES[model].rank_readings(model, form, n) for form in dict.fromkeys(forms)}
    return [list(readings[form]) for form in forms]


class _AnalysisIndex:
    """One model's indices for analysis. It has no reference to the model, so that both can be freed."""

    def __init__(self, model: Model) -> None:
        self.grammar, self.tag_keys = model.grammar, model.grammar.lexicon.tags.keys
        self.overrides = model.overrides
        extra_rows = model.known_rows()
        if self.overrides:
            extra_rows += [
                Triple(entry.lemma, entry.text, entry.tag) for entry in self.overrides.overrides.exceptions
            ]
        self.tags = dict(self.overrides.tags if self.overrides else {})
        self.lemmas: dict[str, str] = {}
        self.cells_by_form: dict[str, dict[Cell, None]] = defaultdict(dict)
        for lemma, form, tag in (*model.rows, *extra_rows):
            cell = normalize_word(lemma), make_tag_key(tag)
            self.lemmas.setdefault(cell[0], lemma)
            self.tags.setdefault(cell[1], tag)
            self.cells_by_form[normalize_word(form)][cell] = None
        self.filled_cells = {cell for cells in self.cells_by_form.values() for cell in cells}
        self.pos_by_key = {key: get_part_of_speech(key) for key in self.tags}
        self.extra_lexemes = {
            (normalize_word(lemma), get_part_of_speech(tag)) for lemma, _, tag in extra_rows
        }
        self.known_lexemes = {(lemma, self.pos_by_key[key]) for lemma, key in self.filled_cells}

    @cached_property
    def analyzer(self) -> Analyzer:
        return Analyzer(self.grammar, [self.pos_by_key[key] for key in self.tag_keys])

    def rank_readings(self, model: Model, raw_form: str, n: int | None) -> list[Reading]:
        if not (form := normalize_word(strip_word(raw_form))):
            raise DataError("the form is empty")
        check_text(form=form)
        form = normalize_word(self.grammar.alphabet.normalize_segmentation(form))
        if (
            form not in self.cells_by_form
            and self.tag_keys
            and (lowered := lower_rare_capitals(form, self.grammar.alphabet))
        ):
            return [
                r._replace(lemma=lowered.restore(r.lemma)) for r in self.rank_readings(model, lowered.text, n)
            ]
        attested = self.cells_by_form.get(form, {})
        costs = self._compute_costs(form) if self.tag_keys else {}
        if model.overrides:
            costs = {
                cell: cost for cell, cost in costs.items() if _match_overrides(model, cell, form) is not False
            }
            costs |= {
                cell: self._compute_prior_cost(cell)
                for cell in self._invert_rules(form)
                if _match_overrides(model, cell, form)
            }
            attested = {cell: None for cell in attested if _match_overrides(model, cell, form) is not False}
        if model.gaps:
            costs = {cell: cost for cell, cost in costs.items() if not model.is_gap(*cell)}
        # Attested readings tie for the lowest cost.
        attested_cost = (
            min([*costs.values(), *map(self._compute_prior_cost, attested)], default=0) - _ATTESTED_MARGIN
        )
        guessed = sorted(
            (item for item in costs.items() if item[0] not in attested), key=lambda item: item[1]
        )
        ranking = [*((cell, attested_cost) for cell in attested), *guessed]
        cells = (
            ranking[:n] if n else [item for item in ranking if item[1] <= ranking[0][1] + _PLAUSIBLE_MARGIN]
        )
        return [
            Reading(
                self.lemmas.get(cell[0]) or self._spell_lemma(cell[0]),
                self.tags[cell[1]],
                0.0 - cost,
                cell in attested,
            )
            for (cell, _), (_, cost) in zip(cells, normalize_costs([("", cost) for _, cost in ranking]))
        ]

    def _compute_costs(self, form: str) -> dict[Cell, float]:
        """Return the cost of each reading by the induced rules. A cell with another form costs more."""
        alphabet = self.grammar.alphabet
        oov_symbols: list[str] = []
        new, known = self.analyzer.parse_form(alphabet.encode_word(form, oov_symbols))
        lemmas = {
            encoded_lemma: normalize_word(alphabet.decode_word(encoded_lemma, oov_symbols))
            for encoded_lemma in {p.lemma for p in new + known}
        }
        costs: dict[Cell, float] = {}
        for parses in new, known:
            for encoded_lemma, tag, cost in parses:
                cell = lemmas[encoded_lemma], self.tag_keys[tag]
                if (stem := self._strip_apostrophe(cell[0], form)) != cell[0]:
                    cost += self._compute_prior_cost((stem, cell[1])) - self._compute_prior_cost(cell)
                    cell = stem, cell[1]
                if cell in self.filled_cells:
                    if parses is known:
                        continue
                    cost += _CONFLICT_COST
                elif parses is new and (cell[0], name := self.pos_by_key[cell[1]]) in self.extra_lexemes:
                    cost += min(
                        self._compute_prior_cost(cell)
                        - self.analyzer.compute_prior_cost(encoded_lemma, name, tag, known=False),
                        0,
                    )
                if 0 < len(cell[0]) <= MAX_WORD_LENGTH and cost < costs.get(cell, cost + 1):
                    costs[cell] = cost
        return costs

    @cached_property
    def _boundary_marks(self) -> tuple[str, ...]:
        """The apostrophes that are no letters of the language, since no lemma ends with one."""
        return tuple(mark for mark in "'’" if not any(lemma.endswith(mark) for lemma in self.lemmas))

    def _strip_apostrophe(self, lemma: str, form: str) -> str:
        """Return `lemma` without an apostrophe that sets off the suffix of `form`, as in *Melik'in*."""
        is_boundary = (
            lemma.endswith(self._boundary_marks) and form.startswith(lemma) and 1 < len(lemma) < len(form)
        )
        return lemma[:-1] if is_boundary else lemma

    def _invert_rules(self, form: str) -> Iterator[Cell]:
        """Yield the cells that the inverted override rules give for `form`."""
        assert self.overrides
        for key, rules in self.overrides.rules.items():
            for rule in rules:
                for lemma in find_sources(
                    self.overrides.get_rewriter(rule.text), form, self.grammar.alphabet.symbols
                ):
                    yield lemma, key

    def _compute_prior_cost(self, cell: Cell) -> float:
        lemma, key = cell
        known = (lemma, self.pos_by_key[key]) in self.known_lexemes
        if not self.tag_keys:
            return 0 if known else _SYMBOL_COST * len(lemma)
        encoded_lemma, tag = (
            self.grammar.alphabet.encode_word(lemma),
            self.grammar.lexicon.tags.index.get(key),
        )
        return self.analyzer.compute_prior_cost(encoded_lemma, self.pos_by_key[key], tag, known=known)

    def _spell_lemma(self, lemma: str) -> str:
        """Return an unseen `lemma` in the data's Unicode normal form."""
        if lemma.isascii() or not self.tag_keys:
            return lemma
        oov_symbols: list[str] = []
        return self.grammar.alphabet.decode_word(
            self.grammar.alphabet.encode_word(lemma, oov_symbols), oov_symbols
        )


def _match_overrides(model: Model, cell: Cell, form: str) -> bool | None:
    """Return whether the overrides give `form` for `cell`, or None if they do not decide it."""
    try:
        forms, banned = model.find_overrides(*cell)
    except DataError:  # a guessed lemma past a limit
        return False
    if forms:
        return form in map(normalize_word, forms)
    return False if form in banned else None


_INDICES: WeakKeyDictionary[Model, _AnalysisIndex] = WeakKeyDictionary()
