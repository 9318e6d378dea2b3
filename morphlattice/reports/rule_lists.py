"""A model's rules, distilled into decision lists that can be read and pasted into a recipe."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from morphlattice.fst.alphabet.tags import make_tag_key
from morphlattice.fst.compilation.overrides import EVERY_TAG, OverrideGrammar
from morphlattice.fst.errors import DataError
from morphlattice.fst.generation.derivations import Search
from morphlattice.fst.generation.grammar import Grammar
from morphlattice.fst.induction.environments import CoveredRule, DecisionList
from morphlattice.fst.induction.lexicon import Entry
from morphlattice.fst.induction.notation import classify_rule, format_rule
from morphlattice.fst.induction.reduplication import find_copies, has_copy
from morphlattice.fst.induction.rules import induce_rules
from morphlattice.models.lexical_features import get_part_of_speech
from morphlattice.models.model import Model

_EXAMPLE_COUNT = 3
# Predicted lemmas fill each tag up to its part of the total, within these bounds.
_TOTAL_LEMMAS, _MIN_TAG_LEMMAS, _MAX_TAG_LEMMAS = 20_000, 20, 1000


class ListedRule(NamedTuple):
    tag: str
    rule: str
    """In the notation of recipes, with its context after the slash."""
    kind: str
    source: str
    """`induced`, `predicted` if no row of the tag shows it, or else `written`, `exception` or `ban`."""
    lemmas: int | None = None
    """The number of training lemmas that show the change."""
    hits: int | None = None
    scope: int | None = None
    """The number of training lemmas that the rule matches, context included. `hits` of them show it."""
    examples: tuple[tuple[str, str], ...] = ()
    weight: float | None = None
    """The weight of the first example's derivation without its own row, or None if the search finds none."""


class TagRules(NamedTuple):
    tag: str
    rules: list[ListedRule]
    rarer: int
    """The number of induced rules that are omitted."""


def list_rules(model: Model, tag: str | None = None, *, top: int | None = None) -> Iterator[TagRules]:
    """Yield each tag's `top` most frequent rules, the general before the exceptions, then the recipe's."""
    written = _list_overrides(model.overrides) if model.overrides else {}
    tags = {key: rules[0].tag for key, rules in written.items()} | model.tags_by_key
    if tag is not None and make_tag_key(tag) not in tags:
        raise DataError(
            f"the model has no rules for the tag {tag}; it has {', '.join([*tags.values()][:5])}…"
        )
    keys = sorted(tags, key=lambda key: (key == EVERY_TAG, tags[key])) if tag is None else [make_tag_key(tag)]
    grammar, lexicon = model.grammar, model.grammar.lexicon

    @cache
    def list_lemmas(part_of_speech: str) -> list[str]:
        columns = (
            entries
            for key, entries in zip(lexicon.tags.keys, lexicon.by_tag)
            if get_part_of_speech(key) == part_of_speech
        )
        return sorted({entry.lemma for entries in columns for entry in entries})

    def list_tag_rules(key: str) -> TagRules:
        if key not in lexicon.tags.index:
            return TagRules(tags[key], written.get(key, []), 0)
        attested = lexicon.by_tag[lexicon.tags.index[key]]
        predicted = _predict_entries(grammar, key, attested, list_lemmas(get_part_of_speech(key)))
        decision_list = DecisionList(attested, predicted, grammar.alphabet)
        covered = list(islice(decision_list.cover_rules(), top))
        weights = _weigh_entries(grammar, key, [item.entries[0] for item in covered])
        listed = [_describe_rule(grammar, tags[key], *pair) for pair in zip(covered, weights)]
        return TagRules(tags[key], listed + written.get(key, []), len(decision_list.rules) - len(listed))

    return map(list_tag_rules, keys)


def _predict_entries(
    grammar: Grammar, key: str, attested: Sequence[Entry], lemmas: Sequence[str]
) -> list[Entry]:
    """Return the grammar's best forms for an even sample of those of `lemmas` that are not in `attested`."""
    target_count = min(max(_TOTAL_LEMMAS // len(grammar.lexicon.by_tag), _MIN_TAG_LEMMAS), _MAX_TAG_LEMMAS)
    if len(attested) >= target_count:
        return []
    attested_lemmas = {entry.lemma for entry in attested}
    missing = [lemma for lemma in lemmas if lemma not in attested_lemmas]
    count = min(target_count - len(attested), len(missing))
    sample = [missing[index * len(missing) // count] for index in range(count)]
    pairs = list(zip(sample, grammar.find_best_forms([(lemma, key, None) for lemma in sample])))
    if not pairs:
        return []
    examples = induce_rules(
        [*pairs, *((entry.lemma, entry.form) for entry in attested)], grammar.alphabet.space
    )
    if any(has_copy(entry.example.rule) for entry in attested):
        examples = find_copies(examples)
    return [Entry(lemma, form, key, example) for (lemma, form), example in zip(pairs, examples)]


def _weigh_entries(grammar: Grammar, key: str, entries: Sequence[Entry]) -> list[float | None]:
    """Return the weight of each entry's best derivation by the rules of `key`."""
    rule_set = grammar.decoder.rule_sets.get_tag_rules(key)
    assert rule_set, "a training tag has rules"
    results = grammar.decoder.deriver.run_searches([Search(rule_set, entry.lemma) for entry in entries])
    weights = {
        (search.word, form): round(-cost, 2) + 0.0
        for search, result in results
        for cost, form, _ in result.derivations
    }
    return [weights.get((entry.lemma, entry.form)) for entry in entries]


def _describe_rule(grammar: Grammar, tag: str, covered: CoveredRule, weight: float | None) -> ListedRule:
    rule, entries, lemma_count, hits, scope = covered
    decode_word = grammar.alphabet.decode_word
    examples = tuple(
        (decode_word(entry.lemma), decode_word(entry.form)) for entry in entries[:_EXAMPLE_COUNT]
    )
    kind = classify_rule(rule)
    if entries[0].example.particle:
        kind = "moved particle"
    elif all(entry.example.rule.suffix[0] == entry.lemma for entry in entries):
        kind = "suppletion"
    source = "induced" if lemma_count else "predicted"
    return ListedRule(tag, format_rule(rule), kind, source, lemma_count, hits, scope, examples, weight)


def _list_overrides(grammar: OverrideGrammar) -> dict[str, list[ListedRule]]:
    overrides, listed = grammar.overrides, []
    for source, statements in ("written", overrides.rules), ("ban", overrides.bans):
        for tag, text, _, _ in statements:
            rule = grammar.get_rewriter(text).rule
            listed.append(ListedRule(tag, format_rule(rule), classify_rule(rule), source))
    for tag, form, _, lemma in overrides.exceptions:
        listed.append(
            ListedRule(tag, f"{lemma}: {form}", "whole word", "exception", examples=((lemma, form),))
        )
    by_key: dict[str, list[ListedRule]] = {}
    for item in listed:
        by_key.setdefault(make_tag_key(item.tag), []).append(item)
    return by_key
