"""Rule induction: from aligned pairs to prefix, stem and suffix changes.

A rule is the unmatched material of an aligned pair. A circumfix is a rule that changes both edges; an
infix, ablaut and a root-and-pattern template are changes inside the stem.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from morphlattice.fst.induction.align import Block, align_pairs

Change = tuple[str, str]
"""A substring of the source, and its replacement."""

NO_CHANGE: Change = ("", "")

_MIN_FIXED_FRACTION = 0.75
_MIN_ENDING_FRACTION = 0.12


class Rule(NamedTuple):
    prefix: Change = NO_CHANGE
    changes: tuple[Change, ...] = ()
    suffix: Change = NO_CHANGE


class Example(NamedTuple):
    """A rule applied to one word, with the offset of each stem change in `source`.

    `source` excludes a `particle` that moved from the start of the word to after it.
    """

    source: str
    rule: Rule
    sites: tuple[int, ...] = ()
    particle: str = ""


def induce_rules(pairs: Sequence[tuple[str, str]], space: str | None = None) -> list[Example]:
    """Return an example for each (source, target) pair of label strings. `space` separates words."""
    particles = [_find_moved_particle(*pair, space) if space and space in pair[1] else "" for pair in pairs]
    stripped_pairs = [(s[len(p) :], t[: -len(p) - 1]) if p else (s, t) for (s, t), p in zip(pairs, particles)]
    distinct = list(dict.fromkeys(stripped_pairs))
    examples = [_build_example(*pair, blocks) for pair, blocks in zip(distinct, align_pairs(distinct))]
    if any(example.sites for example in examples):
        examples = _widen_suffixes(examples)
        changed = [i for i, example in enumerate(examples) if example.sites]
        sources = [example.source[::-1] for example in examples]
        for i, example in zip(
            changed, _widen_suffixes([_reverse_example(examples[i]) for i in changed], sources)
        ):
            examples[i] = _reverse_example(example)
    examples_by_pair = dict(zip(distinct, examples))
    return [
        examples_by_pair[pair]._replace(particle=p) if p else examples_by_pair[pair]
        for pair, p in zip(stripped_pairs, particles)
    ]


def _find_moved_particle(source: str, target: str, space: str) -> str:
    """Return the last word of `target` if it is a prefix of `source` (*aufhören*, *hört auf*), or ''."""
    head, _, particle = target.rpartition(space)
    if not (len(particle) > 1 and len(source) > len(particle) + 1 and source.startswith(particle)):
        return ""
    match_length = LCSseq.similarity(source[len(particle) :], head)
    return (
        particle
        if match_length > 1 and match_length + len(particle) > LCSseq.similarity(source, target) + 1
        else ""
    )


def _build_example(source: str, target: str, blocks: tuple[Block, ...]) -> Example:
    if not blocks:
        return Example(source, Rule(suffix=(source, target)))
    source_index, target_index, length = blocks[0]
    prefix = (source[:source_index], target[:target_index])
    changes, sites = [], []
    for next_source_index, next_target_index, next_length in blocks[1:]:
        changes.append(
            (
                source[source_index + length : next_source_index],
                target[target_index + length : next_target_index],
            )
        )
        sites.append(source_index + length)
        source_index, target_index, length = next_source_index, next_target_index, next_length
    suffix = (source[source_index + length :], target[target_index + length :])
    return Example(source, Rule(prefix, tuple(changes), suffix), tuple(sites))


def _reverse_example(example: Example) -> Example:
    """Return `example` with its strings reversed, so that code for suffixes also handles prefixes."""
    source, (prefix, changes, suffix), sites, _ = example
    prefix, *middle, suffix = [(old[::-1], new[::-1]) for old, new in (suffix, *changes[::-1], prefix)]
    ends = tuple(len(source) - site - len(old) for site, (old, _) in zip(sites, changes))
    return Example(source[::-1], Rule(prefix, tuple(middle), suffix), ends[::-1])


def _widen_suffixes(examples: list[Example], sources: list[str] | None = None) -> list[Example]:
    """Return `examples` with a last stem change merged into the suffix, where an ending follows it.

    *lachen, lachten* aligns as an inserted *t*, but *en* follows that *t* in every word, so the rule is
    *-en → -ten*. The umlaut of *Mann, Männer* remains a stem change, since the symbols after it vary.
    """
    words = set(sources or (example.source for example in examples))

    @cache
    def count_endings(length: int) -> Counter[str]:
        return Counter([word[-length:] for word in words if len(word) > length] if 2 <= length <= 5 else ())

    examples = list(examples)
    pending = [i for i, example in enumerate(examples) if example.sites]
    while pending:
        uses = {}
        for i in pending:
            source, (_, changes, suffix), sites, _ = examples[i]
            uses[i] = ((changes[-1], suffix), source[sites[-1] + len(changes[-1][0]) :], source)
        distinct = set(uses.values())
        totals = Counter(use[0] for use in distinct)
        tail_counts = Counter(use[:2] for use in distinct)
        pending = []
        for i, (key, tail, source) in uses.items():
            is_fixed = tail_counts[key, tail] - 1 > _MIN_FIXED_FRACTION * (totals[key] - 0.5)
            if is_fixed or count_endings(len(tail))[tail] - 1 > _MIN_ENDING_FRACTION * len(words) + 1:
                _, (prefix, changes, (old, new)), sites, _ = examples[i]
                suffix = (source[sites[-1] :], changes[-1][1] + tail[: len(tail) - len(old)] + new)
                examples[i] = Example(source, Rule(prefix, changes[:-1], suffix), sites[:-1])
                pending += [i] * (len(sites) > 1)
    return examples
