"""Splitting the change from a lemma to its form into an edit of the start and an edit of the end."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from morphlattice.fst.export.symbols import CONSONANT, KEEP, VOWEL
from morphlattice.fst.induction.reduplication import COPIES
from morphlattice.fst.induction.rules import Change, Example, Rule, induce_rules


class Edit(NamedTuple):
    """A rewrite of the symbols at one edge of a word, and the affixes that it adds."""

    pattern: str = ""
    """A token per symbol: the symbol if it changes, or else its wildcard."""
    outputs: tuple[str, ...] = ()
    """What replaces each symbol of `pattern`."""
    prefix: str = ""
    suffix: str = ""


class EditedWord(NamedTuple):
    """A form as `stem + tail.suffix + head.suffix`. `head` gives `intermediate`, and `tail` then `stem`."""

    lemma: str
    head: Edit
    intermediate: str
    tail: Edit
    stem: str


class _Shapes(dict[int, str]):
    """A translation table from labels to wildcards."""

    def __missing__(self, label: int) -> str:
        self[label] = CONSONANT
        return CONSONANT


def find_edits(pairs: Sequence[tuple[str, str]], vowels: frozenset[str]) -> list[EditedWord]:
    """Return the edits of one tag's (lemma, form) `pairs`.

    A stem change counts from the edge at which the words that have it are most alike in CV shape.
    """
    examples = induce_rules(pairs, " ")
    shapes = _Shapes(dict.fromkeys(map(ord, vowels), VOWEL))
    starts: dict[Change, Counter[str]] = defaultdict(Counter)
    ends: dict[Change, Counter[str]] = defaultdict(Counter)
    for source, rule, sites, _ in examples:
        for site, change in zip(sites, rule.changes):
            starts[change][source[:site].translate(shapes)] += 1
            ends[change][source[site:].translate(shapes)] += 1
    head_changes = {
        change
        for change in starts
        if sum(n * n for n in starts[change].values()) > sum(n * n for n in ends[change].values())
    }
    return [_split_example(example, head_changes, shapes) for example in examples]


def _split_example(example: Example, head_changes: set[Change], shapes: _Shapes) -> EditedWord:
    source, (prefix, changes, suffix), sites, particle = example
    lemma = particle + source
    tokens, outputs = list(lemma.translate(shapes)), [KEEP] * len(lemma)

    def delete_symbols(start: int, stop: int) -> None:
        tokens[start:stop], outputs[start:stop] = lemma[start:stop], [""] * (stop - start)

    head_end, tail_start = len(particle) + len(prefix[0]), len(lemma) - len(suffix[0])
    delete_symbols(0, head_end)
    delete_symbols(tail_start, len(lemma))
    is_head = True
    for site, (old, new) in zip(sites, changes):
        start, stop = len(particle) + site, len(particle) + site + len(old)
        delete_symbols(start, stop)
        if is_head := is_head and (old, new) in head_changes:
            outputs[stop - 1] += new
            head_end = stop
        else:
            outputs[start] = new + outputs[start]
            tail_start = min(tail_start, start)
    head = Edit("".join(tokens[:head_end]), tuple(outputs[:head_end]), prefix[1], particle and f" {particle}")
    tail = Edit("".join(tokens[tail_start:]), tuple(outputs[tail_start:]), "", suffix[1])
    start_text = prefix[1] + _apply_outputs(head.outputs, lemma)
    stem = start_text + lemma[head_end:tail_start] + _apply_outputs(tail.outputs, lemma[tail_start:])
    return EditedWord(lemma, head, start_text + lemma[head_end:], tail, stem)


def _apply_outputs(outputs: Sequence[str], text: str) -> str:
    return "".join([output.replace(KEEP, symbol) for output, symbol in zip(outputs, text)])


def has_long_copy(rule: Rule) -> bool:
    """Return whether an affix of `rule` copies more than one symbol, which an edit can only spell out."""
    return any(len("word"[COPIES[label]]) > 1 for label in rule.prefix[1] + rule.suffix[1] if label in COPIES)
