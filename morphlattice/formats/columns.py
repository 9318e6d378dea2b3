"""Evidence of a column's role: known headings, and whether its cells are tags, forms or numbers."""

import re
import unicodedata
from collections.abc import Callable, Collection
from functools import lru_cache
from statistics import fmean

from morphlattice.formats.rows import Row
from morphlattice.fst.errors import DataError

TagPredicate = Callable[[str], bool]

# The headings of each role, in order of precedence.
ROLE_NAMES = {
    "lemma": "lemma lemmata lexeme headword citationform baseform dictionaryform base stem root infinitive "
    "source input word verb noun adjective",
    "form": "form orthform inflectedform wordform surfaceform inflected surface inflection target output "
    "prediction word phonform",
    "tag": "tag msd unimorph unimorphtag featurebundle morphologicalfeature feature feat morphology cell "
    "analysis gloss",
}
CATEGORY_NAMES = "person number case tense aspect mood tam voice polarity definiteness possessor"
LEXICAL_NAMES = (
    "gender class nounclass verbclass inflectionclass inflectionalclass declension conjugation animacy "
    "lexical lexicalfeature feature"
)
COUNT_NAMES = "count frequency frequencie freq tokencount tokenfrequency occurrence"
MEANING_NAMES = "meaning translation gloss english definition sense"
REMARK_NAMES = (
    f"{MEANING_NAMES} {COUNT_NAMES} note comment remark source id no pos partofspeech example page speaker "
    "date checked extra ipa transcription pronunciation spelling orthography segmentation formid phonform "
    "analysedphonform analysedorthform"
)
ABBREVIATION_NAMES = "pos freq count id no extra"
"""Remark headings that can also be tags, as POS is for positive and FREQ for frequentative."""
MIN_LEMMA_COUNT = 8
"""The number of lemmas from which a column's cells overrule its heading."""

_COMMON_FEATURE = re.compile(
    r"[0-4]?(SG|DU|PL)|N|V|ADJ|PST|PRS|FUT|PAST|PRES|PTCP|N?FIN|INF|IMP|IND|SBJV|COND|I?PFV|PRF|NEG|"
    r"NOM|ACC|GEN|DAT|ABL|LOC|INS|ERG|ABS|VOC|DEF|MASC|FEM|NEUT|SINGULAR|PLURAL|PRESENT|FUTURE|PARTICIPLE"
)
_UD_OR_APERTIUM_TAG = re.compile(r"(?:[A-Z]+[|; ])?(?:[A-Z][a-z][\w\[\]]*=[\w,]++\|?)+|(?:<\w+>)+")
_CAPITALS = re.compile(r"(?=.*[A-Z])[A-Z0-9_+/.,:|() -]+")
_NUMBER = re.compile(r"[-+−]?[0-9.,' ]*[0-9]([eE][-+]?[0-9]+)? ?%?|#?N/?A", re.I)
_GLOSS_PART = re.compile(r"[^-=.:~<>\\\[\]\s]+")
_COMPARED_ROW_COUNT = 100
_MIN_SIMILARITY_MARGIN = 0.15
_BARE_STEM_TAG = "STEM"


@lru_cache(maxsize=4_096)
def score_tag(text: str) -> int:
    """Return 3 for a feature bundle, 2 for a common feature, 1 for other capitals and 0 for a word."""
    if _UD_OR_APERTIUM_TAG.fullmatch(text):
        return 3
    parts = [part for part in re.split(r"[;.,|() ]+", text.upper()) if part]
    has_common_feature = any(map(_COMMON_FEATURE.fullmatch, parts))
    if len(parts) > 1 and (";" in text or has_common_feature and re.search("[.|(0-9]", text)):
        return 3
    if has_common_feature and all(map(_COMMON_FEATURE.fullmatch, parts)):
        return 2 if text.isupper() or not text.isalpha() else 1
    return 1 if _CAPITALS.fullmatch(text) else 0


def score_tags(values: list[str], is_tag: TagPredicate | None = None) -> float:
    """Return the mean `score_tag` of the first values. One that `is_tag` accepts scores 4."""
    scores = [
        4 if is_known_tag(value, is_tag) else score_tag(value) for value in values[:_COMPARED_ROW_COUNT]
    ]
    return fmean(scores or [0])


def is_known_tag(text: str, is_tag: TagPredicate | None) -> bool:
    """Return `is_tag(text)`, or False if there is no predicate or `text` does not parse as a tag."""
    try:
        return is_tag is not None and is_tag(text)
    except DataError:
        return False


def contains_tag(cells: list[str]) -> bool:
    """Return whether any cell is a feature bundle or a common feature."""
    return any(score_tag(cell) > 1 for cell in cells)


def find_filled_columns(cells: list[str]) -> list[int]:
    """Return the indices of the non-blank cells."""
    return [column for column, cell in enumerate(cells) if cell.strip()]


def get_values(rows: list[Row], column: int) -> list[str]:
    """Return the non-empty cells of `column`."""
    return [cells[column] for _, cells in rows if column < len(cells) and cells[column]]


def get_value_pairs(rows: list[Row], first: int, second: int) -> list[tuple[str, str]]:
    """Return the cells of two columns, for each row in which both are non-empty."""
    pairs = ((cells[first], cells[second]) for _, cells in rows if max(first, second) < len(cells))
    return list(filter(all, pairs))


def find_named_columns(cells: list[str], names: str) -> list[int]:
    """Return the columns headed by one of the space-separated `names` or its plural, in their order."""
    headings = [re.sub(r"\(.*\)|[\s_.:#*-]", "", cell).casefold() for cell in cells]
    return [
        c for name in names.split() for c, heading in enumerate(headings) if heading in (name, name + "s")
    ]


def format_headings(cells: list[str]) -> str:
    """Return the non-empty headings, truncated for an error message."""
    headings = [cell[:30] for cell in cells if cell]
    return ", ".join(headings[:12]) + "…" * (len(headings) > 12)


def is_numeric_column(rows: list[Row], column: int) -> bool:
    """Return whether over 80% of the column's values are numbers."""
    values = get_values(rows, column)
    return sum(_NUMBER.fullmatch(value) is not None for value in values) > 0.8 * len(values)


def find_form_columns(rows: list[Row], lemma_column: int, candidates: Collection[int]) -> list[int]:
    """Return the `candidates` whose words are more similar to their row's lemma than to other lemmas."""
    from rapidfuzz.distance import LCSseq

    def normalize_word(word: str) -> str:
        return unicodedata.normalize("NFD", word.casefold()).replace(" ", "")

    def compute_overlap(lemma: str, word: str) -> float:
        return float(LCSseq.similarity(lemma, word) / (len(lemma) or 1))

    def compute_margin(column: int) -> float:
        pairs = get_value_pairs(rows, lemma_column, column)
        sampled_pairs = pairs[:: len(pairs) // _COMPARED_ROW_COUNT + 1]
        pairs = [(normalize_word(lemma), normalize_word(word)) for lemma, word in sampled_pairs]
        lemmas = list(dict.fromkeys(lemma for lemma, _ in pairs))
        controls = lemmas[:: len(lemmas) // 8 + 1]
        margins = [
            compute_overlap(lemma, word)
            - fmean([compute_overlap(control, word) for control in controls if control != lemma] or [0.4])
            for lemma, word in pairs
        ]
        return fmean(margins or [0])

    return [
        column
        for column in candidates
        if column != lemma_column and not is_numeric_column(rows, column)
        if compute_margin(column) > _MIN_SIMILARITY_MARGIN
    ]


def _split_gloss(gloss: str) -> tuple[list[str], list[str]]:
    """Return the feature labels, and the stem's translation, which the Leipzig rules write in lower case."""
    parts = _GLOSS_PART.findall(gloss)
    labels = [p for p in parts if p.isupper() or p[0].isdigit() or p.lower() in ("sg", "du", "pl")]
    return labels, [part for part in parts if part not in labels]


def has_stem_glosses(rows: list[Row], lemma_column: int, column: int) -> bool:
    """Return whether `column` has glosses such as `house-PL`, whose lower-case part varies with the lemma."""
    pairs = get_value_pairs(rows, lemma_column, column)
    glosses = [(lemma, *_split_gloss(gloss)) for lemma, gloss in pairs if ";" not in gloss]
    lemma_stems = [(lemma, tuple(stem)) for lemma, labels, stem in glosses if labels and stem]
    stems = {stem for _, stem in lemma_stems}
    return 3 * len(lemma_stems) > len(pairs) and len(stems) > max(1, 0.7 * len(set(lemma_stems)))


@lru_cache(maxsize=4_096)
def remove_stem_gloss(gloss: str) -> str:
    """Return the tag `PL.LOC` for the gloss `house-PL-LOC`."""
    labels, stem = _split_gloss(gloss)
    return ".".join(labels) or _BARE_STEM_TAG * bool(stem)
