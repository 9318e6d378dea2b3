"""Corrections of a morph or a sound rule, applied to the training rows so that they reach every tag.

A correction is written as the sketch prints it: `-lAr`, `-DA → -nDA`, `k → g / _-V` or
`A → e / {e,i} … _; else a`.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from morphlattice.fst.alphabet.tags import make_tag_key
from morphlattice.fst.alphabet.triples import Triple
from morphlattice.fst.errors import DataError
from morphlattice.fst.induction.lexicon import Lexicon, learn_entries
from morphlattice.fst.morphs.alternations import Alternation
from morphlattice.fst.morphs.gloss_features import join_features
from morphlattice.fst.morphs.morphology import Morphology
from morphlattice.fst.morphs.sketch import format_class
from morphlattice.fst.morphs.stems import Affix, Word
from morphlattice.fst.morphs.units import Unit

_ARROW = re.compile(r"\s*(?:→|->)\s*")
_SYMBOLS = r"(?:\{[^{}]+\}|[^\s{}_…]+)"
_SANDHI = re.compile(rf"(\S+?){_ARROW.pattern}(\S+)\s*/\s*_\s*-?({_SYMBOLS})")
_CASE = re.compile(rf"(\S+)\s*/\s*(?:({_SYMBOLS})\s*(…?)\s*_|_\s*(…?)\s*({_SYMBOLS}))")


class Correction(NamedTuple):
    gloss: str
    """The gloss of the corrected morph, or "" for a sound rule."""
    text: str
    location: str
    """The file and line, for error messages."""


def correct_rows(
    rows: Sequence[Triple], corrections: Sequence[Correction], get_word_class: Callable[[str], str]
) -> list[Triple]:
    """Return `rows` as `corrections` rewrite them. Raise `DataError` for a correction that fits no row."""
    if not corrections:
        return list(rows)
    alphabet, entries = learn_entries(rows)
    tags = {entry.tag_key: row.tag for entry, row in zip(entries, rows)}
    morphology = Morphology(alphabet, Lexicon(entries), tags, get_word_class)
    corrector = _Corrector(morphology)
    for gloss, text, location in corrections:
        try:
            corrector.add_morph(gloss, text) if gloss else corrector.add_sound_rule(text.replace("...", "…"))
        except DataError as error:
            raise type(error)(f"{location}: {error}") from None
    forms = map(corrector.spell_word, morphology.segment_rows([(*e[:2], tags[e.tag_key]) for e in entries]))
    return [
        row if form == entry.form else row._replace(form=alphabet.decode_word(form, corrector.oov_symbols))
        for row, entry, form in zip(rows, entries, forms)
    ]


class _Corrector:
    def __init__(self, morphology: Morphology) -> None:
        self._morphology, self.oov_symbols = morphology, list[str]()
        self._learnt_rules = {s: rule for rule in morphology.alternations for s in rule.symbols}
        self._written_rules: dict[str, Alternation] = {}
        self._classes = {format_class(rule, morphology): rule for rule in morphology.alternations}
        self._sandhi: dict[tuple[str, str], str] = {}  # the replacement of (stem ending, next symbol)
        self._replacements: dict[Unit, list[tuple[str, bool]]] = {}
        self._spellings: dict[Unit, set[str]] = defaultdict(set)
        for word in morphology.words:
            for affix in word.affixes:
                self._spellings[affix.unit].add(word.head.form[affix.start : affix.end])

    def _encode_text(self, text: str) -> str:
        return self._morphology.alphabet.encode_word(text.replace("∅", ""), self.oov_symbols)

    def _parse_affix(self, text: str) -> list[tuple[str, bool]]:
        """Return each label of the affix `text`, and whether a sound rule selects it."""
        pattern = "|".join(map(re.escape, self._classes)) or "(?!)"
        return [
            (label, part in self._classes)
            for part in filter(None, map(str.strip, re.split(f"({pattern})", text.strip("-"))))
            for label in (
                self._classes[part].symbols[0] if part in self._classes else self._encode_text(part)
            )
        ]

    def _parse_symbols(self, text: str) -> frozenset[str]:
        alphabet = self._morphology.alphabet
        if text in ("V", "C"):
            return frozenset(
                s for s in map(chr, range(alphabet.label_count)) if (s in alphabet.vowels) == (text == "V")
            )
        return frozenset(
            self._encode_text(part.strip().strip("#"))[:1] for part in text.strip("{}").split(",")
        )

    def add_morph(self, gloss: str, text: str) -> None:
        """Replace the allomorph before the arrow in `text`, or else all allomorphs of `gloss`."""
        *old, new = _ARROW.split(text, maxsplit=1)
        units = [u for u in self._spellings if make_tag_key(join_features(u.features)) == make_tag_key(gloss)]
        if old:
            collapsed = self._morphology.collapse_symbols("".join(s for s, _ in self._parse_affix(old[0])))
            units = [unit for unit in units if unit.text == collapsed]
        if new.startswith("-") != new.endswith("-"):
            units = [unit for unit in units if unit.is_prefix == new.endswith("-")]
        if not units:
            raise DataError(f"the grammar sketch has no affix {gloss} that {text!r} could replace")
        if re.search(r"[/;_→]", new):
            raise DataError(f"expected one affix, as in `-lAr` or `-DA → -nDA`, not {text!r}")
        for letter in new:
            if letter.isupper() and letter not in (*self._classes, *self._morphology.alphabet.symbols):
                raise DataError(f"no sound rule of the grammar sketch defines {letter} in {text!r}")
        self._replacements |= dict.fromkeys(units, self._parse_affix(new))

    def add_sound_rule(self, text: str) -> None:
        """Add a change at the end of stems, or replace the rule of an archiphoneme."""
        name, *body = _ARROW.split(text, maxsplit=1)
        if body and name in self._classes:
            learnt = self._classes[name]
            self._written_rules |= dict.fromkeys(learnt.symbols, self._parse_alternation(body[0]))
        elif match := _SANDHI.fullmatch(text):
            old, triggers = self._encode_text(match[1]), self._parse_symbols(match[3])
            if not any(w.stem.endswith(old) and w.next_symbol in triggers for w in self._morphology.words):
                raise DataError(f"the sound rule {text!r} applies to no training row")
            self._sandhi |= dict.fromkeys(
                ((old, trigger) for trigger in triggers), self._encode_text(match[2])
            )
        else:
            raise DataError(f"expected a sound rule such as `k → g / _-V`, not {text!r}")

    def _parse_alternation(self, text: str) -> Alternation:
        *cases, default = (part.strip() for part in text.split(";"))
        matches = [match for case in cases if (match := _CASE.fullmatch(case))]
        kinds = {(bool(match[2]), bool(match[3] or match[4])) for match in matches} or {(True, False)}
        symbol = self._encode_text(default.removeprefix("else").strip())
        if len(matches) < len(cases) or len(kinds) > 1 or len(symbol) != 1:
            raise DataError(f"expected cases of one kind, as in `e / {{e,i}} … _; else a`, not {text!r}")
        ((is_progressive, is_harmony),) = kinds
        outputs = {
            t: self._encode_text(m[1]) for m in reversed(matches) for t in self._parse_symbols(m[2] or m[5])
        }
        return Alternation(
            symbol, is_progressive, self._morphology.alphabet.vowels if is_harmony else None, outputs
        )

    def spell_word(self, word: Word) -> str:
        """Return the corrected form of `word`, as a label string."""
        form = word.head.form
        affixes = {affix.start: self._list_affix_labels(word, affix) for affix in word.affixes}
        next_symbol = "".join(label for label, _ in affixes.get(word.span.end, ()))[:1]
        pieces = {offset: [(label, False)] for offset, label in enumerate(form)}
        for start, end in (word.span[:2], *((affix.start, affix.end) for affix in word.affixes)):
            pieces |= {offset: [] for offset in range(start, end)}
        pieces |= affixes | {
            word.span.start: [(label, False) for label in self._spell_stem(word, next_symbol)]
        }
        items = [item for piece in pieces.values() for item in piece]
        labels = [label for label, _ in items]
        # The second pass lets a trigger that follows its target be selected first.
        for offset in (*range(len(items)), *reversed(range(len(items)))):
            label, is_variable = items[offset]
            if is_variable:
                rule = self._written_rules.get(label) or self._learnt_rules[label]
                labels[offset] = rule.select_symbol("".join(labels), offset)[:1] or label
        return word.head.before + "".join(labels) + word.head.after

    def _list_affix_labels(self, word: Word, affix: Affix) -> list[tuple[str, bool]]:
        """Return the labels of `affix`. One is variable if it alternates, unless the row is an exception."""
        if affix.unit in self._replacements:
            return self._replacements[affix.unit]
        form, labels = word.head.form, []
        for offset, variants in enumerate(zip(*self._spellings[affix.unit]), affix.start):
            label = form[offset]
            is_variable = len(set(variants)) > 1 and (
                label in self._written_rules or self._learnt_rules[label].select_symbol(form, offset) == label
            )
            labels.append((label, is_variable))
        return labels

    def _spell_stem(self, word: Word, next_symbol: str) -> str:
        """Return the stem before `next_symbol`. A stem with a change that is no sound rule stays as it is."""
        change, vowels = self._morphology.find_stem_change(word), self._morphology.alphabet.vowels
        if change and change not in self._morphology.sandhi:
            return word.surface_stem
        for length in range(len(word.stem) - 1, -1, -1):
            base = word.stem[: len(word.stem) - length]
            if (new := self._sandhi.get((word.stem[len(base) :], next_symbol))) is not None:
                return base + new
        has_same_class = bool(next_symbol) and (next_symbol in vowels) == (word.next_symbol in vowels)
        return word.surface_stem if has_same_class or next_symbol == word.next_symbol else word.stem
