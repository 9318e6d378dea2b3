"""A language's morphs: induced from a lexicon, and applied to any (lemma, form, tag)."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import starmap

from morphlattice.fst.alphabet.symbols import ETHIOPIC_VOWELS, FIRST_SYMBOL_LABEL, Alphabet
from morphlattice.fst.induction.lexicon import Lexicon, sort_distinct
from morphlattice.fst.limits import MAX_TAGS
from morphlattice.fst.morphs.alternations import Alternation, find_alternations
from morphlattice.fst.morphs.fusion import Fusion
from morphlattice.fst.morphs.gloss_features import Features, list_features
from morphlattice.fst.morphs.segmentation import Segmenter
from morphlattice.fst.morphs.stem_changes import StemChange, classify_stem_changes, find_stem_change
from morphlattice.fst.morphs.stems import (
    Affix,
    Head,
    StemSpan,
    Word,
    find_citation_endings,
    find_head,
    list_stem_spans,
    strip_ending,
)
from morphlattice.fst.morphs.units import STEM, Problem, list_offsets

_MIN_CLASSIFIED_FRACTION, _MIN_INTACT_FRACTION = 0.9, 0.5
_ZERO_RATE, _GLOSS_ZERO_RATE = 0.3, 1e-4


class Morphology:
    """The result does not depend on the order of the lexicon's rows."""

    def __init__(
        self,
        alphabet: Alphabet,
        lexicon: Lexicon,
        tags: Mapping[str, str],
        get_word_class: Callable[[str], str],
    ) -> None:
        """`tags` has the text of each tag key. `get_word_class` returns a tag's part of speech, or ""."""
        self.alphabet = alphabet
        self.bound_symbols = frozenset(
            chr(label)
            for label, symbol in enumerate(alphabet.symbols, FIRST_SYMBOL_LABEL)
            if _is_bound(symbol)
        )
        entries = sort_distinct(lexicon.distinct_entries)
        classified_count = sum(bool(get_word_class(key)) for key in lexicon.tags.keys)
        has_classes = classified_count >= _MIN_CLASSIFIED_FRACTION * len(lexicon.tags.keys)
        self._get_word_class = lru_cache(MAX_TAGS)(get_word_class) if has_classes else lambda _: ""
        row_tags = [tags[entry.tag_key] for entry in entries]
        heads = [find_head(entry.lemma, entry.form, alphabet.space) for entry in entries]
        heads_by_class: dict[str, list[Head]] = defaultdict(list)
        for head, tag in zip(heads, row_tags):
            heads_by_class[self._get_word_class(tag)].append(head)
        self.endings = {name: find_citation_endings(group) for name, group in sorted(heads_by_class.items())}
        """The citation endings of each part of speech."""

        stems, spans = self._locate_stems(heads, row_tags)
        intact = [
            (head.form, row_spans[0])
            for head, stem, row_spans in zip(heads, stems, spans)
            if stem in head.form
        ]
        self._is_concatenative = len(intact) >= _MIN_INTACT_FRACTION * len(heads)
        self._affix_edges = set().union(*starmap(_get_affix_edges, intact))
        spans = list(map(self._filter_spans, heads, stems, spans))
        self.alternations = self._find_alternations(heads, spans, row_tags)
        self._archiphonemes = {ord(s): a.symbols[0] for a in self.alternations for s in a.symbols}
        problems = self._build_problems(heads, spans, row_tags)
        row_counts = Counter(problems)
        bare_count = sum(count for problem, count in row_counts.items() if problem.patterns[0][0] == STEM)
        # Tags with no part of speech and no bare forms are glosses, which list only expressed features.
        zero_rate = (
            _ZERO_RATE
            if has_classes
            else min(_ZERO_RATE, _GLOSS_ZERO_RATE + bare_count / max(len(problems), 1))
        )
        self._segmenter = Segmenter(row_counts, alphabet.space, self.bound_symbols, zero_rate)
        self._fusion = Fusion(self._segmenter.analyses, row_counts)
        self.words = list(map(self._build_word, heads, stems, spans, problems, row_tags))
        """The distinct training rows, segmented."""
        self.sandhi, self.stem_exponents = classify_stem_changes(
            self.words, alphabet.vowels, self.bound_symbols
        )

    def segment_rows(self, rows: Sequence[tuple[str, str, str]]) -> list[Word]:
        """Return the segmentation of each (encoded lemma, encoded form, tag text)."""
        heads = [find_head(lemma, form, self.alphabet.space) for lemma, form, _ in rows]
        tags = [tag for _, _, tag in rows]
        stems, spans = self._locate_stems(heads, tags)
        spans = list(map(self._filter_spans, heads, stems, spans))
        return list(
            map(self._build_word, heads, stems, spans, self._build_problems(heads, spans, tags), tags)
        )

    def split_tag(self, tag: str) -> tuple[str, Features]:
        """Return the part of speech of `tag`, and its other features."""
        features, word_class = list_features(tag), self._get_word_class(tag)
        return word_class, tuple(feature for feature in features if feature != word_class) or features

    def collapse_symbols(self, text: str) -> str:
        """Return the label string `text` with the first symbol of each alternation in place of the others."""
        return text.translate(self._archiphonemes)

    def find_stem_change(self, word: Word) -> StemChange | None:
        """Return the change of the stem of `word`, or None if it is unchanged."""
        return find_stem_change(word, self.bound_symbols)

    def find_stem_features(self, word: Word) -> Features:
        """Return the features of `word` that no affix expresses and a change of its stem does."""
        if not (change := self.find_stem_change(word)):
            return ()
        if not word.affixes:
            return word.unexpressed
        return tuple(
            feature for feature in word.unexpressed if feature in self.stem_exponents.get(change, ())
        )

    def _locate_stems(
        self, heads: Sequence[Head], tags: Sequence[str]
    ) -> tuple[list[str], list[list[StemSpan]]]:
        endings = {tag: self.endings.get(self._get_word_class(tag), ()) for tag in set(tags)}
        stems = [strip_ending(head.lemma, endings[tag]) for head, tag in zip(heads, tags)]
        pairs = [(stem, head.form) for stem, head in zip(stems, heads)]
        return stems, list_stem_spans(pairs, self.alphabet.vowels, self.bound_symbols)

    def _filter_spans(self, head: Head, stem: str, spans: list[StemSpan]) -> list[StemSpan]:
        """Return the `spans` of an irregular stem whose affixes also occur on unchanged stems."""
        if not self._is_concatenative or stem[:-1] in head.form:
            return spans
        return [span for span in spans if _get_affix_edges(head.form, span) <= self._affix_edges] or spans

    def _find_alternations(
        self, heads: Sequence[Head], spans: Sequence[Sequence[StemSpan]], tags: Sequence[str]
    ) -> list[Alternation]:
        groups: dict[tuple[str, bool], list[tuple[str, int, int]]] = defaultdict(list)
        for (_, form, _, _), (span, *others), tag in zip(heads, spans, tags):
            if not others:
                groups[tag, True].append((form, 0, span.start))
                groups[tag, False].append((form, span.end, len(form)))
        alternations = find_alternations(groups.values(), self.alphabet.vowels)
        excluded = self.bound_symbols | {self.alphabet.space}
        return [alternation for alternation in alternations if excluded.isdisjoint(alternation.symbols)]

    def _build_problems(
        self, heads: Sequence[Head], spans: Sequence[Sequence[StemSpan]], tags: Sequence[str]
    ) -> list[Problem]:
        features = {tag: self.split_tag(tag)[1] for tag in set(tags)}
        problems = []
        for head, row_spans, tag in zip(heads, spans, tags):
            form = self.collapse_symbols(head.form)
            patterns = tuple((form[:start] + STEM + form[end:], cost) for start, end, cost in row_spans)
            problems.append(Problem(features[tag], patterns))
        return problems

    def _build_word(
        self, head: Head, stem: str, spans: Sequence[StemSpan], problem: Problem, tag: str
    ) -> Word:
        pattern_index, units, unexpressed = self._segmenter.get_analysis(problem)
        span, offsets = spans[pattern_index], list_offsets(problem.patterns[pattern_index][0], units)
        fused_units, unexpressed = self._fusion.fuse_features(units, unexpressed)
        affixes = tuple(
            Affix(
                offset if unit.is_prefix else offset + span.end - span.start - len(STEM),
                fused_unit,
                unit.features,
            )
            for unit, fused_unit, offset in zip(units, fused_units, offsets)
        )
        return Word(head, stem, span, affixes, unexpressed, self._get_word_class(tag))


def _is_bound(symbol: str) -> bool:
    """Return whether `symbol` is written as part of the preceding letter: an accent or a syllable's rhyme."""
    return (
        bool(unicodedata.combining(symbol[0])) or symbol in ETHIOPIC_VOWELS or "\u1160" <= symbol <= "\u11ff"
    )


def _get_affix_edges(form: str, span: StemSpan) -> set[tuple[bool, str]]:
    """Return (is_prefix, text) for the two symbols on each side of `span` that has an affix."""
    return {edge for edge in ((True, form[: span.start][-2:]), (False, form[span.end :][:2])) if edge[1]}
