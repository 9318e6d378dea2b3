"""The guesser: the decision lists of all tags as one transducer.

One transducer edits the start of a word, and is composed with one that edits its end. Each copies the middle
in a loop, guesses where its context begins, and reads the tag before it writes a suffix, so all tags share
the search for a context. A later decision has a lower weight, which makes the best path the list's answer.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import pynini

from morphlattice.fst.automata.fst_builder import START
from morphlattice.fst.export.decision_lists import Context, Decision, WordIndex, find_tiers, fit_decisions
from morphlattice.fst.export.edits import EditedWord
from morphlattice.fst.export.symbols import CONSONANT, KEEP, VOWEL, ExportSymbols
from morphlattice.fst.export.trie_builder import TrieBuilder, merge_states

GUESS_COST = 100.0
"""The least weight of a guess."""
_MAX_DECISION_COST = 10.0
_MIN_SPLIT_SIZE = 20


class DecisionLists(NamedTuple):
    head: list[Decision]
    tails: dict[str, list[Decision]]
    """The list that follows a head edit with each prefix. That of "" follows all the others."""


def fit_guesser(
    columns: Mapping[str, Sequence[EditedWord]], vowels: frozenset[str]
) -> dict[str, DecisionLists]:
    """Return the decision lists of each tag in `columns`."""
    tiers = find_tiers(list(columns.values()), vowels)
    get_index = lru_cache(maxsize=100)(lambda words: WordIndex(words, vowels, tiers))

    def fit_tail(words: Sequence[EditedWord]) -> list[Decision]:
        index = get_index(tuple(word.intermediate for word in words))
        return fit_decisions(index, [word.tail for word in words], is_head=False)

    decisions = {}
    for tag, column in columns.items():
        index = get_index(tuple(word.lemma for word in column))
        head, tails = (
            fit_decisions(index, [word.head for word in column], is_head=True),
            {"": fit_tail(column)},
        )
        # A prefix that selects the suffix, as an auxiliary does, gets a list of its own.
        prefixed = Counter(word.head.prefix for word in column if word.head.prefix)
        for prefix, count in prefixed.most_common(1):
            if _MIN_SPLIT_SIZE <= count <= len(column) - _MIN_SPLIT_SIZE:
                split = {
                    "": fit_tail([word for word in column if word.head.prefix != prefix]),
                    prefix: fit_tail([word for word in column if word.head.prefix == prefix]),
                }
                tails = split if sum(map(len, split.values())) < len(tails[""]) else tails
        decisions[tag] = DecisionLists(head, tails)
    return decisions


def compile_guesser(decisions: Mapping[str, DecisionLists], symbols: ExportSymbols) -> pynini.Fst:
    """Return the transducer from any lemma and a key of `decisions`, a string of tag labels, to forms."""
    head, tail, free_labels = _StageBuilder(symbols), _StageBuilder(symbols), symbols.generate_free_labels()
    for labels, lists in decisions.items():
        # Between the stages, one label selects the tail's list. A moved particle follows that label.
        selectors = dict(zip(lists.tails, free_labels))
        for (context, edit), cost in _assign_costs(lists.head):
            state = head.rewrite_tokens(head.extend_path(START, "", edit.prefix), context.start, edit.outputs)
            state = head.rewrite_tokens(head.skip_middle(state, context), context.end, ())
            selector = selectors.get(edit.prefix, selectors[""])
            head.finish_path(state, labels, selector + edit.suffix, GUESS_COST + cost)
        for prefix, selector in selectors.items():
            for (context, edit), cost in _assign_costs(lists.tails[prefix]):
                outputs = (KEEP,) * (len(context.end) - len(edit.outputs)) + edit.outputs
                state = tail.rewrite_tokens(tail.skip_middle(START, context), context.end, outputs)
                tail.finish_path(state, selector, edit.suffix, cost)
    tail.add_identity_arcs(tail.final_state, [*map(ord, symbols.letters)], tail.final_state)
    stages = (merge_states(stage.build_fst([stage.final_state])).arcsort() for stage in (head, tail))
    return merge_states(pynini.compose(*stages))


def _assign_costs(decisions: Sequence[Decision]) -> list[tuple[Decision, float]]:
    return [(decision, _MAX_DECISION_COST / rank**0.5) for rank, decision in enumerate(decisions, 1)]


class _StageBuilder(TrieBuilder):
    def __init__(self, symbols: ExportSymbols) -> None:
        super().__init__()
        self._symbols = symbols
        self._wildcards = {token: symbols.expand_token(token) for token in (CONSONANT, VOWEL)}

    def rewrite_tokens(self, state: int, tokens: str, outputs: Sequence[str]) -> int:
        """Return the state after `tokens`. Those beyond `outputs` are copied."""
        for token, output in zip(tokens, (*outputs, *KEEP * len(tokens))):
            if token in self._wildcards:
                before, _, after = output.partition(KEEP)
                state = self.copy_symbol(self.extend_path(state, "", before), self._wildcards[token], token)
                state = self.extend_path(state, "", after)
            else:
                state = self.extend_path(state, token, output.replace(KEEP, token))
        return state

    def skip_middle(self, state: int, context: Context) -> int:
        """Return the state after copying any text that ends in the tier vowel of `context`."""
        name = (state, context.tier, context.vowel)
        if name not in self.states:
            loop = self.get_state(name)
            self.add_identity_arcs(
                loop, [ord(s) for s in self._symbols.letters if s not in context.tier], loop
            )
            if context.vowel:
                self.add_identity_arcs(self.skip_middle(state, Context()), [ord(context.vowel)], loop)
            else:
                self.arcs += (state, 0, 0, 0, loop)
        return self.states[name]
