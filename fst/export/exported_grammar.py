"""A grammar's answers as one transducer: known paradigms, written rules and a guesser, in that order."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain

import pynini

from morphlattice.fst.automata.binary_format import from_label_string
from morphlattice.fst.automata.fst_builder import START, FstBuilder
from morphlattice.fst.compilation.rewrite_transducers import Rewriter
from morphlattice.fst.export.edits import EditedWord, find_edits
from morphlattice.fst.export.guesser import compile_guesser, fit_guesser
from morphlattice.fst.export.stem_lexicon import StemLexicon, compile_lexicon, group_stems
from morphlattice.fst.export.symbols import ExportSymbols
from morphlattice.fst.export.trie_builder import TrieBuilder
from morphlattice.fst.export.written_rules import compile_written_rules

type Columns = Mapping[str, Mapping[str, Sequence[str]]]
"""The forms of each lemma, the best first, by tag."""

_MAX_FITTED_WORDS = 4000


class ExportedGrammar:
    """Compiles the `known` cells, the written `rules` of each tag, and a guesser.

    The guesser is fitted to `known` and to the cells of pseudo-lemmas in `guessed`, and is omitted if that is
    None. A known cell with no forms is a gap, for which the transducer has no output.
    """

    def __init__(
        self,
        known: Columns,
        guessed: Columns | None,
        rules: Mapping[str, list[Rewriter]],
        symbols: ExportSymbols,
    ) -> None:
        self.symbols, self._known, self._rules = symbols, known, rules
        self._cells: dict[str, list[tuple[str, int, EditedWord]]] = {}
        samples = {}
        for tag, column in known.items():
            extra = (guessed or {}).get(tag, {})
            ranked = [
                (rank, (symbols.encode_word(lemma), symbols.encode_word(form)))
                for lemma, forms in chain(column.items(), extra.items())
                for rank, form in enumerate(forms)
            ]
            words = find_edits([pair for _, pair in ranked], symbols.vowels)
            cells = [(tag, rank, word) for (rank, _), word in zip(ranked, words)]
            self._cells[tag] = cells[: sum(map(len, column.values()))]
            if guessed is not None and (best := [word for _, rank, word in cells if not rank]):
                samples[tag] = best[:: len(best) // _MAX_FITTED_WORDS + 1]
        self._decisions = fit_guesser(samples, symbols.vowels)

    @cached_property
    def lexicon(self) -> StemLexicon:
        return group_stems(chain(*self._cells.values()))

    @cached_property
    def fst(self) -> pynini.Fst:
        """The transducer from a lemma and its features to its forms."""
        return self._compile_tags(self.lexicon, self.symbols.tag_labels)

    def compile_tag(self, tag: str) -> pynini.Fst:
        """Return the transducer from a bare lemma to its forms for `tag`."""
        marker = next(self.symbols.generate_free_labels())
        fst = self._compile_tags(group_stems(self._cells[tag]), {tag: marker})
        return fst.relabel_pairs(ipairs=[(ord(marker), 0)]).arcsort() if fst.num_states() else fst

    def _compile_tags(self, lexicon: StemLexicon, tag_labels: dict[str, str]) -> pynini.Fst:
        decisions = {
            labels: self._decisions[tag] for tag, labels in tag_labels.items() if tag in self._decisions
        }
        productive = compile_guesser(decisions, self.symbols)
        for tag, labels in tag_labels.items():
            if tag in self._rules:
                productive.union(compile_written_rules(self._rules[tag], labels, self.symbols))
        gaps = [
            self.symbols.encode_word(lemma) + labels
            for tag, labels in tag_labels.items()
            for lemma, forms in self._known[tag].items()
            if not forms
        ]
        if gaps and productive.num_states():
            inputs = {*self.symbols.letters, *chain(*tag_labels.values())}
            productive = pynini.compose(_compile_complement(gaps, inputs), productive.arcsort())
        return compile_lexicon(lexicon, self.symbols, tag_labels).union(productive).connect().arcsort()

    def find_best_form(self, lemma: str, tag: str) -> str:
        """Return the best output of `fst` for a cell, or "" if it has none."""
        query = self.symbols.encode_input(lemma) + self.symbols.tag_labels[tag]
        paths = pynini.shortestpath(pynini.compose(from_label_string(query), self.fst))
        labels = paths.paths().olabels() if paths.num_states() else ()
        return self.symbols.decode_word("".join(chr(label) for label in labels if label))


def _compile_complement(excluded: Iterable[str], labels: Iterable[str]) -> pynini.Fst:
    """Return the acceptor of all strings of `labels` but the `excluded` ones."""
    universal, trie = FstBuilder(), TrieBuilder()
    universal.add_identity_arcs(START, sorted(map(ord, labels)), START)
    finals = [trie.extend_path(START, text, text) for text in excluded]
    return pynini.difference(universal.build_fst([START]), trie.build_fst(finals).connect().minimize())
