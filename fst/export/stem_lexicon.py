"""The known paradigms as stems and continuation classes."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import pynini
from rapidfuzz.distance import Levenshtein

from morphlattice.fst.automata.fst_builder import START
from morphlattice.fst.export.edits import EditedWord
from morphlattice.fst.export.symbols import ExportSymbols
from morphlattice.fst.export.trie_builder import TrieBuilder, merge_states

_VARIANT_COST = 0.01


class Ending(NamedTuple):
    tag: str
    suffix: str
    rank: int
    """The form's index among the variants of its cell."""


class Stem(NamedTuple):
    lemma: str
    stem: str


type StemLexicon = dict[tuple[Ending, ...], list[Stem]]
"""The stems of each continuation class, as label strings."""


def group_stems(cells: Iterable[tuple[str, int, EditedWord]]) -> StemLexicon:
    """Return the stems of (tag, variant rank, word) `cells`, grouped by their endings."""
    endings: dict[Stem, list[Ending]] = defaultdict(list)
    for tag, rank, word in cells:
        endings[Stem(word.lemma, word.stem)].append(Ending(tag, word.tail.suffix + word.head.suffix, rank))
    lexicon = defaultdict(list)
    for stem in sorted(endings):
        lexicon[tuple(sorted(endings[stem]))].append(stem)
    return dict(sorted(lexicon.items(), key=lambda item: -len(item[1])))


def compile_lexicon(lexicon: StemLexicon, symbols: ExportSymbols, tag_labels: dict[str, str]) -> pynini.Fst:
    """Return the transducer from each lemma and the `tag_labels` of a tag to its forms."""
    builder = TrieBuilder()
    for endings, stems in lexicon.items():
        continuation = builder.new_state()
        for tag, suffix, rank in endings:
            builder.finish_path(continuation, tag_labels[tag], suffix, rank * _VARIANT_COST)
        for lemma, stem in stems:
            state, lemma = START, symbols.encode_input(symbols.decode_word(lemma))
            for block in Levenshtein.opcodes(lemma, stem):
                inputs, outputs = (
                    lemma[block.src_start : block.src_end],
                    stem[block.dest_start : block.dest_end],
                )
                state = builder.extend_path(state, inputs, outputs)
            builder.arcs += (state, 0, 0, 0, continuation)
    return merge_states(builder.build_fst([builder.final_state]))
