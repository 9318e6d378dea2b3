"""Estimates of the grammar's best forms from one source each, for tables too large to decode in full."""

from collections.abc import Sequence
from itertools import groupby

from morphlattice.fst.generation.derivations import Beam, Search
from morphlattice.fst.generation.grammar import CellQuery, Grammar
from morphlattice.fst.induction.observations import GEMINATE, Observation, apply_frame
from morphlattice.fst.induction.reduplication import expand_copies

_BEAM = Beam(1, 1.0)


def estimate_forms(grammar: Grammar, queries: Sequence[CellQuery]) -> list[str]:
    """Return a label string for each query, or "" if its tag's rules give none. Sort `queries` by tag.

    It is the form that the tag has borrowed from the lemma's other cells, or else that of the tag's rules.
    """
    forms = []
    for key, group in groupby(queries, lambda query: query[1]):
        lemmas = [lemma for lemma, _, _ in group]
        by_lemma: dict[str, str] = {}
        if rule_set := grammar.decoder.rule_sets.get_tag_rules(key):
            requested = set(lemmas)
            by_lemma = {
                observation.word: _spell_observation(observation, grammar.alphabet.space)
                for observation in rule_set.observations
                if observation.word in requested
            }
            searches = [Search(rule_set, lemma, _BEAM) for lemma in lemmas if lemma not in by_lemma]
            for search, result in grammar.decoder.deriver.run_searches(searches):
                by_lemma[search.word] = result.derivations[0].form if result.derivations else ""
        forms += [by_lemma.get(lemma, "") for lemma in lemmas]
    return forms


def _spell_observation(observation: Observation, space: str | None) -> str:
    source, (prefix, changes, suffix) = observation.source, observation.rule
    form, position = prefix[1], len(prefix[0])
    for site, (old, new) in zip(observation.sites, changes):
        form += source[position:site] + new.replace(GEMINATE, source[site - 1])
        position = site + len(old)
    form += source[position : len(source) - len(suffix[0])] + suffix[1]
    return expand_copies(form, source) + apply_frame(observation.word, observation.frame, space)[1]
