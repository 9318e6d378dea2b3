"""Locating the stem in a form: citation endings, invariant words, and the edges of a changed stem."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from os.path import commonprefix
from typing import NamedTuple

from morphlattice.fst.induction.align import Block, align_pairs
from morphlattice.fst.morphs.gloss_features import Features
from morphlattice.fst.morphs.units import Unit

_MAX_ENDING_LENGTH = 4
_MIN_ENDING_LEMMA_FRACTION, _MIN_DROPPED_FRACTION, _MAX_REPLACEMENT_FRACTION = 0.04, 0.1, 0.7
_MIN_MATCHED_FRACTION = 0.5
_DELETION_COST, _INSERTION_COST, _SUBSTITUTION_COST = 2.5, 5.0, 1.0
_DOUBLING_COST, _NO_AFFIX_COST = 3.0, 4.0


class Head(NamedTuple):
    """The inflecting part of a row. `before` and `after` are invariant words, with their spaces."""

    lemma: str
    form: str
    before: str = ""
    after: str = ""


class StemSpan(NamedTuple):
    """A possible position of the stem in a form, with the cost of the changes at its edges."""

    start: int
    end: int
    cost: float = 0.0


class Affix(NamedTuple):
    """A unit at `start` in the form of a `Head`."""

    start: int
    unit: Unit
    core_features: Features
    """The features of `unit` before `Fusion` completed them."""

    @property
    def end(self) -> int:
        return self.start + len(self.unit.text)


class Word(NamedTuple):
    """A segmented row. Offsets are in `head.form`."""

    head: Head
    stem: str
    """The lemma without its citation ending."""
    span: StemSpan
    affixes: tuple[Affix, ...]
    unexpressed: Features
    word_class: str

    @property
    def surface_stem(self) -> str:
        return self.head.form[self.span.start : self.span.end]

    @property
    def next_symbol(self) -> str:
        """The first symbol of a suffix that adjoins the stem, or ""."""
        return next((self.head.form[a.start] for a in self.affixes if a.start == self.span.end), "")

    @property
    def features(self) -> Features:
        return (*(feature for affix in self.affixes for feature in affix.unit.features), *self.unexpressed)


def find_head(lemma: str, form: str, space: str | None) -> Head:
    """Return the row without the words that `lemma` and `form` share, and without a moved particle."""
    if not space or space not in form:
        return Head(lemma, form)
    lemma_words, form_words, before, after = lemma.split(space), form.split(space), "", ""
    while min(len(lemma_words), len(form_words)) > 1 and lemma_words[0] == form_words[0] and form_words[1]:
        before += form_words.pop(0) + space
        lemma_words.pop(0)
    while min(len(lemma_words), len(form_words)) > 1 and lemma_words[-1] == form_words[-1] and form_words[-2]:
        after = space + form_words.pop() + after
        lemma_words.pop()
    lemma, form = space.join(lemma_words), space.join(form_words)
    particle = form_words[-1]
    if (
        len(form_words) > 1
        and 1 < len(particle) < len(lemma) - 1
        and lemma.startswith(particle)
        and space not in lemma
        and not any(word.startswith(particle) for word in form_words[:-1])
    ):
        return Head(lemma[len(particle) :], space.join(form_words[:-1]), before, space + particle + after)
    return Head(lemma, form, before, after)


def find_citation_endings(heads: Sequence[Head]) -> list[str]:
    """Return the lemma endings that inflection replaces (*-mek*, *-ar*), the longest first.

    An ending that nearly always becomes the same symbol (*k → ğ*) is a stem change, and is not returned.
    """
    lemmas: dict[str, set[str]] = defaultdict(set)
    totals: Counter[str] = Counter()
    replacements: dict[str, Counter[str]] = defaultdict(Counter)
    for lemma, form, _, _ in heads:
        for length in range(1, min(_MAX_ENDING_LENGTH + 1, len(lemma) - 1)):
            stem, ending = lemma[:-length], lemma[-length:]
            lemmas[ending].add(lemma)
            if stem in form:
                totals[ending] += 1
                rest = form.partition(stem)[2]
                if stem + ending[0] not in form and (length == 1 or not rest.startswith(ending[1:], 1)):
                    replacements[ending][rest[:1]] += 1
    lemma_count = len({head.lemma for head in heads})
    endings = []
    for ending, counts in replacements.items():
        dropped_fraction, ending_lemma_count = counts.total() / totals[ending], len(lemmas[ending])
        # The first symbol of *-amak* is a stem vowel that elides: few of the lemmas in *-mak* have it.
        is_whole = 2 * ending_lemma_count > len(lemmas.get(ending[1:], ())) or dropped_fraction > 0.4
        is_varied = max(counts.values()) <= _MAX_REPLACEMENT_FRACTION * counts.total()
        if (
            ending_lemma_count >= max(2, _MIN_ENDING_LEMMA_FRACTION * lemma_count)
            and dropped_fraction >= _MIN_DROPPED_FRACTION
            and is_whole
            and (is_varied or 2 * ending_lemma_count > lemma_count)
        ):
            endings.append(ending)
    # An ending that only occurs inside a longer one (*-ak* in *-mak*) is redundant.
    endings = [
        e for e in endings if len(lemmas[e].difference(*(lemmas[o] for o in endings if len(o) > len(e)))) > 1
    ]
    return sorted(endings, key=lambda ending: (-len(ending), ending))


def strip_ending(lemma: str, endings: Iterable[str]) -> str:
    """Return `lemma` without the first of `endings` that it has."""
    return next((lemma[: -len(e)] for e in endings if lemma.endswith(e) and len(lemma) > len(e)), lemma)


def list_stem_spans(
    pairs: Sequence[tuple[str, str]], vowels: frozenset[str], bound_symbols: frozenset[str]
) -> list[list[StemSpan]]:
    """Return the possible spans of each (stem, form). No span has an edge before one of `bound_symbols`."""
    changed = [pair for pair in dict.fromkeys(pairs) if pair[0] not in pair[1]]
    alignments = dict(zip(changed, align_pairs(changed)))
    result = []
    for stem, form in pairs:
        if (stem, form) in alignments:
            spans = list(_generate_changed_spans(stem, form, alignments[stem, form], vowels))
        else:
            spans = [StemSpan(i, i + len(stem)) for i in range(len(form)) if form.startswith(stem, i)]
            if form.startswith(stem[-1], end := spans[0].end) and end + 1 < len(form):
                spans.append(StemSpan(spans[0].start, end + 1, _DOUBLING_COST))
        costs: dict[tuple[int, int], float] = {}
        for start, end, cost in sorted(spans, key=lambda span: span.cost):
            while start and form[start] in bound_symbols:
                start -= 1
            while form[end : end + 1] in bound_symbols:
                end += 1
            costs.setdefault((start, end), cost)
        result.append([StemSpan(*edges, cost) for edges, cost in costs.items()])
    return result


def _generate_changed_spans(
    stem: str, form: str, blocks: Sequence[Block], vowels: frozenset[str]
) -> Iterator[StemSpan]:
    """Yield the spans of a stem that `form` does not contain. A suppletive form is all stem."""
    if (shared := len(commonprefix([stem, form]))) >= max(2, len(stem) - 1) and not form.startswith(
        stem[-1], shared + 1
    ):
        blocks = [(0, 0, shared)]  # The last symbol changed; a later match of it belongs to an affix.
    matched = sum(length for _, _, length in blocks)
    if matched < max(2, _MIN_MATCHED_FRACTION * len(stem)):
        yield StemSpan(0, len(form))
        return
    (stem_start, start, _), (stem_end, end, length) = blocks[0], blocks[-1]
    stem_end, end = stem_end + length, end + length
    left = _list_edge_costs(stem[:stem_start][::-1], form[:start][::-1], vowels)
    right = _list_edge_costs(stem[stem_end:], form[end:], vowels)
    for (left_length, left_cost), (right_length, right_cost) in product(left, right):
        yield StemSpan(start - left_length, end + right_length, left_cost + right_cost)


def _list_edge_costs(old: str, new: str, vowels: frozenset[str]) -> list[tuple[int, float]]:
    """Return (length, cost) for each prefix of `new` that may replace the stem's unmatched edge `old`."""
    costs = []
    for length in sorted({*range(min(len(old), len(new)) + 1), len(new)}):
        substitution_count = sum((a in vowels) == (b in vowels) for a, b in zip(old, new[:length]))
        cost = (
            _SUBSTITUTION_COST * substitution_count
            + _DELETION_COST * (len(old) - substitution_count)
            + _INSERTION_COST * (length - substitution_count)
            + _NO_AFFIX_COST * (0 < length == len(new))
        )
        costs.append((length, cost))
    return costs
