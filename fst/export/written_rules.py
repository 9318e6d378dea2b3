"""A recipe's rules as transducers over the symbols of an export."""

from functools import reduce

import pynini

from morphlattice.fst.automata.binary_format import from_label_string
from morphlattice.fst.automata.fst_builder import START, FstBuilder
from morphlattice.fst.compilation.rewrite_transducers import Rewriter
from morphlattice.fst.export.symbols import ExportSymbols
from morphlattice.fst.export.trie_builder import merge_states

_FIRST_RULE_COST, _RULE_COST_RANGE = 50.0, 40.0
_SITE_COST, _SYMBOL_COST = 0.002, 0.0001


def compile_written_rules(rewriters: list[Rewriter], labels: str, symbols: ExportSymbols) -> pynini.Fst:
    """Return the transducer from a lemma and the tag `labels` to the forms of the tag's rules.

    A later rule has a lower weight, and so has a later site of a stem change. Rules that copy are skipped.
    """
    rules = pynini.Fst()
    for rank, rewriter in enumerate(rewriters, 1):
        if not rewriter.copies:
            cost = _FIRST_RULE_COST + _RULE_COST_RANGE * (1 - rank / len(rewriters))
            rules.union(_compile_rule(rewriter, symbols).concat(pynini.accep("", cost)))
    return rules.concat(pynini.cross(from_label_string(labels), ""))


def _compile_rule(rewriter: Rewriter, symbols: ExportSymbols) -> pynini.Fst:
    parts = {label: rewriter.split_symbols(symbols.decode_word(label)) for label in symbols.letters}
    codes = rewriter.assign_labels([symbol for split in parts.values() for symbol in split])
    reader, writer = FstBuilder(), FstBuilder()
    for label, split in parts.items():
        if code := [ord(codes[symbol]) for symbol in split]:
            reader.add_path(START, [ord(label)], code, START)
            writer.add_path(START, code, [ord(label)], START, _SYMBOL_COST)
    marker, filters, output = rewriter.cascade
    marker = pynini.arcmap(marker, map_type="power", power=_SITE_COST)
    stages = [marker, *filters, output, writer.build_fst([START])]
    return merge_states(reduce(pynini.compose, stages, reader.build_fst([START])).rmepsilon())
