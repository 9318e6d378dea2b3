"""Reduplication and gemination: affixes that copy part of their word.

Unbounded copying is not finite-state, so a rule outputs a placeholder label, which a small transducer built
for each query expands. A literal affix becomes a placeholder only where that merges several rules into one.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from morphlattice.fst.induction.rules import Change, Example, Rule

COPIES: dict[str, slice] = {
    "\x02": slice(0, None),
    "\x03": slice(1, None),
    "\x04": slice(0, 4),
    "\x05": slice(0, 3),
    "\x06": slice(0, 2),
    "\x07": slice(-3, None),
    "\x08": slice(-2, None),
    "\x09": slice(0, 1),
    "\x0a": slice(1, 2),
    "\x0b": slice(-1, None),
}


def expand_copies(text: str, source: str) -> str:
    """Return `text` with each placeholder replaced by its slice of `source`."""
    return "".join(source[COPIES[label]] if label in COPIES else label for label in text)


def has_copy(rule: Rule) -> bool:
    """Return whether `rule` outputs a placeholder."""
    return any(not COPIES.keys().isdisjoint(new) for _, new in (rule.prefix, *rule.changes, rule.suffix))


def find_copies(examples: Sequence[Example]) -> list[Example]:
    """Return the `examples` of one tag, with placeholders in the rules that copy."""
    literal_counts = Counter(example.rule for example in examples)
    members: dict[Rule, list[int]] = defaultdict(list)
    # A rule shared by words with varied first and last symbols is no copy, so its examples are skipped.
    edges: dict[Rule, tuple[set[str], set[str]]] = {rule: (set(), set()) for rule in literal_counts}
    for example in examples:
        starts, ends = edges[example.rule]
        starts.add(example.source[:1])
        ends.add(example.source[-1:])
    candidates = [i for i, example in enumerate(examples) if min(map(len, edges[example.rule])) < 3]
    for i in sorted(candidates, key=examples.__getitem__):  # Ties must not depend on the row order.
        for rule in _generate_copy_rules(examples[i]):
            members[rule].append(i)
    result = list(examples)
    for rule in sorted(members, key=lambda rule: -len(members[rule])):
        unassigned = [i for i in members[rule] if result[i] is examples[i]]
        covered = Counter(examples[i].rule for i in unassigned)
        explained_rules = [
            literal_rule
            for literal_rule, count in covered.items()
            if count > 0.8 * literal_counts[literal_rule]
        ]
        if len(explained_rules) >= _get_min_affix_count(rule):
            for i in unassigned:
                if examples[i].rule in explained_rules:
                    result[i] = examples[i]._replace(rule=rule)
    return result


def _get_min_affix_count(rule: Rule) -> int:
    """Return the number of distinct literal affixes that `rule` must explain to be accepted."""
    prefix, suffix = rule.prefix[1], rule.suffix[1]
    if any(label in prefix + suffix for label in "\x02\x03\x04\x05"):  # three symbols or more
        return 2
    # A repeated last symbol may be vowel harmony, which has up to four allomorphs.
    return 5 if "\x0b" in suffix[1:] else 3


def _generate_copy_rules(example: Example) -> Iterator[Rule]:
    """Yield the variants of the example's rule in which part of an affix is a copy."""
    source, rule = example.source, example.rule

    def substitute_copies(change: Change, accepts_slice: Callable[[slice], bool]) -> Iterator[Change]:
        old, new = change
        for label, part in COPIES.items():
            if new and accepts_slice(part) and source[part] and source[part] in new:
                yield old, new.replace(source[part], label, 1)

    for prefix in substitute_copies(rule.prefix, lambda part: part.start >= 0):
        yield rule._replace(prefix=prefix)
        if source[1:2] and prefix[1].endswith(source[1]):  # an infix splits the copy: s-um-u-sulat
            yield rule._replace(prefix=(prefix[0], prefix[1][:-1] + "\x0a"))
    for suffix in substitute_copies(rule.suffix, lambda part: part.stop is None):
        yield rule._replace(suffix=suffix)
