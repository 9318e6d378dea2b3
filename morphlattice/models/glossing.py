"""Segmenting forms into morphs, with Leipzig glosses."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple
from weakref import WeakKeyDictionary

from morphlattice.formats.garbage_collection import pause_garbage_collector
from morphlattice.formats.python_rows import RowSource, coerce_triples
from morphlattice.fst.alphabet.ipa_tokenizer import WORD_BREAK
from morphlattice.fst.alphabet.symbols import Alphabet
from morphlattice.fst.alphabet.tag_schemes import get_part_of_speech
from morphlattice.fst.generation.grammar import Grammar
from morphlattice.fst.morphs.gloss_features import Features, join_features
from morphlattice.fst.morphs.morphology import Morphology
from morphlattice.fst.morphs.sketch import GrammarSketch, build_sketch
from morphlattice.fst.morphs.stems import Word, find_head
from morphlattice.models.model import Model

_MORPHOLOGIES: WeakKeyDictionary[Grammar, Morphology] = WeakKeyDictionary()


class Segmentation(NamedTuple):
    lemma: str
    form: str
    tag: str
    morphs: str
    """The form with a hyphen between its morphs: `r-ay-n`."""
    gloss: str
    """The gloss of each morph, with the lemma for the stem: `IV-ay-PST.UNW`."""


def get_morphology(model: Model) -> Morphology:
    """Return the morphs of `model`, which are induced on the first call."""
    if (grammar := model.grammar) not in _MORPHOLOGIES:
        tags = {key: model.tags_by_key[key] for key in grammar.lexicon.tags.keys}
        _MORPHOLOGIES[grammar] = Morphology(grammar.alphabet, grammar.lexicon, tags, get_part_of_speech)
    return _MORPHOLOGIES[grammar]


def sketch_grammar(model: Model) -> GrammarSketch:
    """Return the slots, morphs and sound rules that the training rows of `model` show."""
    return build_sketch(get_morphology(model))


def segment_form(model: Model, lemma: str, form: str, tag: str) -> Segmentation:
    """Return the morphs and gloss of `form`. If `form` is "", segment `model.inflect(lemma, tag)`."""
    return segment_rows(model, [(lemma, model.inflect(lemma, tag) if form == "" else form, tag)])[0]


@pause_garbage_collector()
def segment_rows(model: Model, rows: RowSource, *, guess: bool = False) -> list[Segmentation]:
    """Return the morphs and gloss of each (lemma, form, tag).

    An empty form is predicted by `model.inflect_batch`. Where that has no form, morphs and gloss are "".
    """
    triples = coerce_triples(rows, allow_empty_form=True)
    predictions = iter(model.inflect_batch([(r.lemma, r.tag) for r in triples if not r.form], guess=guess))
    triples = [row if row.form else row._replace(form=next(predictions)) for row in triples]
    complete_rows = [row for row in dict.fromkeys(triples) if row.form]
    space = f" {WORD_BREAK} " if model.grammar.alphabet.segmenter else " "
    heads = [find_head(row.lemma, row.form, space) for row in complete_rows]
    oov_lists: list[list[str]] = [[] for _ in complete_rows]
    encoded_rows = []
    for row, head, oov_symbols in zip(complete_rows, heads, oov_lists):
        lower = bool(model.lower_lemma(row.lemma))
        lemma, form = (model.encode_word(word, oov_symbols, lower=lower) for word in head[:2])
        encoded_rows.append((lemma, form, model.tags_by_key.get(model.resolve_tag(row.tag), row.tag)))
    morphology = get_morphology(model)
    results = {}
    for row, head, word, oov_symbols in zip(
        complete_rows, heads, morphology.segment_rows(encoded_rows), oov_lists
    ):
        morphs = _format_morphs(head.form, word, morphology.alphabet, oov_symbols)
        gloss = _format_gloss(head.lemma, word, morphology.find_stem_features(word))
        results[row] = head.before + morphs + head.after, head.before + gloss + head.after
    return [Segmentation(*row, *results.get(row, ("", ""))) for row in triples]


def _format_gloss(lemma: str, word: Word, stem_features: Features) -> str:
    """Return the gloss of `word`. Features with no exponent are in square brackets at its end."""
    stem_gloss = f"{lemma}.{join_features(stem_features)}" if stem_features else lemma
    pieces = [
        (*word.span[:2], stem_gloss),
        *((a.start, a.end, join_features(a.unit.features)) for a in word.affixes),
    ]
    pieces.sort()
    gloss = pieces[0][2]
    for (_, end, _), (start, _, text) in pairwise(pieces):
        gloss += ("-" if start == end else " ") + text
    zero_features = [feature for feature in word.unexpressed if feature not in stem_features]
    return f"{gloss}[{join_features(zero_features)}]" if zero_features else gloss


def _format_morphs(form: str, word: Word, alphabet: Alphabet, oov_symbols: Sequence[str]) -> str:
    """Return the text `form` with a hyphen between the adjacent morphs of `word`."""
    spans = sorted([word.span[:2], *((affix.start, affix.end) for affix in word.affixes)])
    offsets = [len(word.head.before) + end for (_, end), (start, _) in pairwise(spans) if start == end]
    if alphabet.segmenter:
        labels = word.head.before + word.head.form + word.head.after
        return "-".join(
            alphabet.decode_word(labels[i:j], oov_symbols) for i, j in pairwise([0, *offsets, len(labels)])
        )
    offsets = [_find_text_offset(form, offset, alphabet) for offset in offsets]
    return "-".join(form[i:j] for i, j in pairwise([0, *offsets, len(form)]))


def _find_text_offset(text: str, label_count: int, alphabet: Alphabet) -> int:
    """Return the length of the longest prefix of `text` that has at most `label_count` labels."""
    if len(alphabet.encode_word(text)) == len(text) and text.isascii():
        return label_count
    return max(end for end in range(len(text)) if len(alphabet.encode_word(text[:end])) <= label_count)
