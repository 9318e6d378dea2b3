"""A grammar sketch: the slots, morphs and sound rules of a `Morphology`, as text."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from morphlattice.fst.morphs.alternations import Alternation
from morphlattice.fst.morphs.gloss_features import Features, join_features
from morphlattice.fst.morphs.morphology import Morphology
from morphlattice.fst.morphs.stem_changes import DOUBLING, Sandhi, StemChange
from morphlattice.fst.morphs.stems import Affix, Word

_MIN_ORDER_FRACTION, _MIN_CONTEXT_FRACTION, _MAX_CONTEXT_SYMBOLS, _MAX_PRINTED_ALLOMORPHS = 0.1, 0.95, 4, 6

type _MorphKey = tuple[int, Features]
"""The side of the stem (−1 or 1), and the features."""


class Allomorph(NamedTuple):
    text: str
    """`ge-`, `-lAr`, or `mI` for a separate word. A capital is a symbol that a sound rule selects."""
    context: str
    """Such as `V_`, or "" if no adjacent sound distinguishes this allomorph."""
    row_count: int

    def __str__(self) -> str:
        return f"{self.text} / {self.context}" if self.context else self.text


class Morph(NamedTuple):
    word_class: str
    slot: int | None
    """Negative before the stem, positive after it, 0 for a stem change, and None for a zero morph."""
    gloss: str
    allomorphs: tuple[Allomorph, ...]
    row_count: int


class SoundRule(NamedTuple):
    text: str
    hit_count: int
    scope_count: int


class GrammarSketch(NamedTuple):
    citation_endings: dict[str, list[str]]
    """The lemma endings that inflection drops, by part of speech."""
    morphs: list[Morph]
    sound_rules: list[SoundRule]

    def __str__(self) -> str:
        lines = []
        for word_class in dict.fromkeys(morph.word_class for morph in self.morphs):
            endings = ", ".join(self.citation_endings.get(word_class, ()))
            lines.append(f"{word_class or 'Morphs'}{f': the lemma drops {endings}' if endings else ''}")
            morphs = [morph for morph in self.morphs if morph.word_class == word_class]
            width = max(len(morph.gloss) for morph in morphs)
            for _, slot, gloss, allomorphs, row_count in morphs:
                name = "zero" if slot is None else f"{slot:+}" if slot else "stem"
                text = "; ".join(map(str, allomorphs[:_MAX_PRINTED_ALLOMORPHS]))
                if (omitted_count := len(allomorphs) - _MAX_PRINTED_ALLOMORPHS) > 0:
                    text += f"; {omitted_count} more"
                lines.append(f"  {name:>4}  {gloss:{width}}  {text}  ({row_count})")
        if self.sound_rules:
            lines += [
                "Sound rules",
                *(f"  {text}  ({hits}/{scope})" for text, hits, scope in self.sound_rules),
            ]
        return "\n".join(lines)


def build_sketch(morphology: Morphology) -> GrammarSketch:
    """Return the sketch of `morphology`. The morphs of a part of speech are sorted by slot."""
    words_by_class: dict[str, list[Word]] = defaultdict(list)
    for word in morphology.words:
        words_by_class[word.word_class].append(word)
    decode = morphology.alphabet.decode_word
    return GrammarSketch(
        {
            name: [f"-{decode(ending)}" for ending in group]
            for name, group in morphology.endings.items()
            if group
        },
        [
            morph
            for name in sorted(words_by_class)
            for morph in _list_morphs(words_by_class[name], morphology)
        ],
        [
            *(_describe_alternation(alternation, morphology) for alternation in morphology.alternations),
            *(
                _describe_sandhi(change, sandhi, morphology)
                for change, sandhi in sorted(morphology.sandhi.items(), key=lambda item: -item[1].hit_count)
            ),
        ],
    )


def _list_morphs(words: Sequence[Word], morphology: Morphology) -> list[Morph]:
    """Return the affixes, stem changes and zero morphs of `words`, which have one part of speech."""
    uses: dict[_MorphKey, dict[str, list[tuple[Word, Affix]]]] = defaultdict(lambda: defaultdict(list))
    changes: dict[Features, Counter[StemChange]] = defaultdict(Counter)
    zero_counts: Counter[str] = Counter()
    for word in words:
        for affix in word.affixes:
            uses[_get_morph_key(affix)][affix.unit.text].append((word, affix))
        if (change := morphology.find_stem_change(word)) in morphology.stem_exponents:
            changes[morphology.stem_exponents[change]][change] += 1
        zero_counts.update(set(word.unexpressed) - set(morphology.find_stem_features(word)))
    slots = _assign_slots(words)
    entries: list[tuple[int | None, Features, list[Allomorph]]] = [
        (
            slots[key],
            key[1],
            [_describe_allomorph(group, len(texts) > 1, morphology) for group in texts.values()],
        )
        for key, texts in uses.items()
    ]
    for features, counts in changes.items():
        entries.append(
            (0, features, [Allomorph(_format_change(c, morphology), "", n) for c, n in counts.items()])
        )
    entries += [(None, (feature,), [Allomorph("∅", "", count)]) for feature, count in zero_counts.items()]
    morphs = [
        Morph(
            words[0].word_class,
            slot,
            join_features(features),
            tuple(sorted(allomorphs, key=lambda allomorph: (-allomorph.row_count, allomorph.text))),
            sum(allomorph.row_count for allomorph in allomorphs),
        )
        for slot, features, allomorphs in entries
    ]
    return sorted(
        morphs, key=lambda morph: (morph.slot is None, morph.slot or 0, -morph.row_count, morph.gloss)
    )


def _get_morph_key(affix: Affix) -> _MorphKey:
    return -1 if affix.unit.is_prefix else 1, affix.unit.features


def _assign_slots(words: Iterable[Word]) -> dict[_MorphKey, int]:
    """Return each morph's slot: one further from the stem than every morph that often precedes it."""
    totals: Counter[_MorphKey] = Counter()
    pair_counts: Counter[tuple[_MorphKey, _MorphKey]] = Counter()
    for word in words:
        keys = [_get_morph_key(affix) for affix in word.affixes]
        totals.update(keys)
        pair_counts.update((a, b) if a[0] > 0 else (b, a) for a, b in pairwise(keys) if a[0] == b[0])
    inner_keys: dict[_MorphKey, set[_MorphKey]] = {key: {key} for key in totals}  # a transitive closure
    for (inner, outer), count in pair_counts.most_common():
        if (
            count >= _MIN_ORDER_FRACTION * min(totals[inner], totals[outer])
            and outer not in inner_keys[inner]
        ):
            for closure in inner_keys.values():
                if outer in closure:
                    closure |= inner_keys[inner]
    depths: dict[_MorphKey, int] = {}
    for key in sorted(totals, key=lambda key: len(inner_keys[key])):
        depths[key] = 1 + max(depths.get(inner, 0) for inner in inner_keys[key])
    return {key: key[0] * depth for key, depth in depths.items()}


def _describe_allomorph(
    uses: Sequence[tuple[Word, Affix]], has_context: bool, morphology: Morphology
) -> Allomorph:
    alphabet, is_prefix = morphology.alphabet, uses[0][1].unit.is_prefix
    spellings = {word.head.form[affix.start : affix.end] for word, affix in uses}
    names = {s: format_class(a, morphology) for a in morphology.alternations for s in a.symbols}
    if len(spellings) == 1:
        text = alphabet.decode_word(*spellings)
    else:
        parts = [names[min(s)] if len(set(s)) > 1 else alphabet.decode_word(s[0]) for s in zip(*spellings)]
        text = (" " if alphabet.segmenter else "").join(parts)
    bound_symbols = "".join(morphology.bound_symbols)
    left = Counter(word.head.form[: affix.start].rstrip(bound_symbols)[-1:] for word, affix in uses)
    right = Counter(word.head.form[affix.end :][:1] for word, affix in uses)
    if 2 * (right if is_prefix else left)[alphabet.space or "\0"] <= len(uses):
        text = f"{text}-" if is_prefix else f"-{text}"
    context = "_".join(_describe_neighbors(counts, morphology) for counts in (left, right))
    return Allomorph(text, context if has_context and context != "_" else "", len(uses))


def _describe_neighbors(counts: Counter[str], morphology: Morphology) -> str:
    """Return a short list of symbols, `V` or `C`, whichever first covers the neighbors in `counts`, or ""."""
    vowels, min_count = morphology.alphabet.vowels, max(2, _MIN_CONTEXT_FRACTION * counts.total())
    symbols = [symbol for symbol in counts if symbol not in ("", morphology.alphabet.space)]
    for name, members in (
        ("V", [s for s in symbols if s in vowels]),
        ("C", [s for s in symbols if s not in vowels]),
    ):
        if sum(counts[symbol] for symbol in members) >= min_count:
            is_specific = name == "C" and len(members) <= min(_MAX_CONTEXT_SYMBOLS, counts.total() // 3)
            return _format_symbols(members, morphology) if is_specific else name
    return ""


def _format_symbols(symbols: Iterable[str], morphology: Morphology) -> str:
    texts = sorted(morphology.alphabet.decode_word(s) if s else "#" for s in symbols)
    return texts[0] if len(texts) == 1 else f"{{{','.join(texts)}}}"


def format_class(alternation: Alternation, morphology: Morphology) -> str:
    """Return the archiphoneme of `alternation`: a capital letter, or else the set of its symbols."""
    symbol = morphology.alphabet.get_symbol(alternation.symbols[0])
    return symbol.upper() if symbol.islower() else _format_symbols(alternation.symbols, morphology)


def _describe_alternation(alternation: Alternation, morphology: Morphology) -> SoundRule:
    sites = [
        (word.head.form, offset)
        for word in morphology.words
        for affix in word.affixes
        for offset in range(affix.start, affix.end)
        if word.head.form[offset] in alternation.symbols
    ]
    triggers: Mapping[str, list[str]] = {
        symbol: [
            t
            for t, output in alternation.outputs.items()
            if output == symbol and t != morphology.alphabet.space
        ]
        for symbol in alternation.symbols
    }
    gap, decode = " … " if alternation.triggers else "", morphology.alphabet.decode_word
    cases = []
    for symbol in filter(triggers.get, alternation.symbols[1:]):
        context = _format_symbols(triggers[symbol], morphology)
        cases.append(
            f"{decode(symbol)} / "
            + (f"{context}{gap}_" if alternation.is_progressive else f"_{gap}{context}")
        )
    text = (
        f"{format_class(alternation, morphology)} → {'; '.join(cases)}; else {decode(alternation.symbols[0])}"
    )
    hit_count = sum(form[offset] == alternation.select_symbol(form, offset) for form, offset in sites)
    return SoundRule(text, hit_count, len(sites))


def _describe_sandhi(change: StemChange, sandhi: Sandhi, morphology: Morphology) -> SoundRule:
    is_general = len(sandhi.triggers) > (2 if sandhi.is_before_vowel else _MAX_CONTEXT_SYMBOLS)
    context = "CV"[sandhi.is_before_vowel] if is_general else _format_symbols(sandhi.triggers, morphology)
    return SoundRule(
        f"{_format_change(change, morphology)} / _-{context}", sandhi.hit_count, sandhi.scope_count
    )


def _format_change(change: StemChange, morphology: Morphology) -> str:
    if change == DOUBLING:
        return "X → XX"
    return " → ".join(morphology.alphabet.decode_word(text) or "∅" for text in (change.old, change.new))
