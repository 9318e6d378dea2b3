"""Generating agreement suites from a template, with a model supplying each condition's forms."""

import random
import re
import warnings
from collections.abc import Iterator
from itertools import combinations
from math import prod
from pathlib import Path
from typing import Annotated, Self

import yaml
from pydantic import BaseModel, Field, model_validator

from morphlattice.formats.examples import resolve_example
from morphlattice.formats.yaml_nodes import Document
from morphlattice.fst.alphabet.tags import make_tag_key
from morphlattice.fst.errors import DataError, LimitError, SkippedDataWarning
from morphlattice.fst.limits import MAX_SUITE_ITEMS
from morphlattice.minimal_pairs.suites import Name, Suite, Text, validate_document
from morphlattice.models.model import Model

_SLOT = re.compile(r"\{(\w+)\}")
_LEMMA_TAG = "lemma"


class Template(BaseModel, extra="forbid"):
    name: Name
    circuit: Name = "agreement"
    regions: list[Text] = Field(min_length=1)
    words: dict[Name, Annotated[list[Name], Field(min_length=1)]]
    conditions: dict[Name, dict[Name, Text]] = Field(min_length=2)
    """For a slot with `words`, its tag; for any other, its text."""
    predictions: list[Text]

    @model_validator(mode="after")
    def _check_slots(self) -> Self:
        slots = set(_SLOT.findall(" ".join(self.regions)))
        for name, values in self.conditions.items():
            if mismatched := slots ^ {*self.words, *values}:
                slot = min(mismatched)
                problem = f"has no words, nor text in {name!r}" if slot in slots else "is in no region"
                raise ValueError(f"the slot {{{slot}}} {problem}")
        return self


def generate_suite(model: Model, template: str | Path, *, items: int = 100, seed: int = 0) -> Suite:
    """Return a suite of up to `items` choices of words, without those that make two conditions identical."""
    if not 1 <= items <= MAX_SUITE_ITEMS:
        raise LimitError(f"a suite holds 1 to {MAX_SUITE_ITEMS} items, not {items}")
    parsed_template = _read_template(resolve_example(template))
    try:
        forms = _inflect_slots(model, parsed_template)
    except DataError as error:
        raise DataError(f"{template}: {error}") from None
    generated_items: list[dict[str, object]] = []
    identical_sentences: list[str] = []
    for lemmas in _sample_lemmas(parsed_template, 20 * items, seed):
        sentences = {}
        for name, values in parsed_template.conditions.items():
            words = {slot: forms[lemma, values.get(slot, _LEMMA_TAG)] for slot, lemma in lemmas.items()}
            sentences[name] = [_fill_slots(region, values | words) for region in parsed_template.regions]
        if duplicates := [a for a, b in combinations(sentences.values(), 2) if a == b]:
            identical_sentences.append(" ".join(duplicates[0]))
            continue
        conditions = [
            {
                "condition_name": name,
                "regions": [{"region_number": n, "content": text} for n, text in enumerate(texts, 1)],
            }
            for name, texts in sentences.items()
        ]
        generated_items.append({"item_number": len(generated_items) + 1, "conditions": conditions})
        if len(generated_items) == items:
            break
    if not generated_items:
        raise DataError(f"{template}: no choice of distinct words makes all the conditions differ")
    if identical_sentences:
        message = (
            f"{template}: left out {len(identical_sentences)} items with two identical conditions: "
            f"{identical_sentences[0]}"
        )
        warnings.warn(message, SkippedDataWarning, stacklevel=2)
    meta = {"name": parsed_template.name, "circuit": parsed_template.circuit}
    parts = {
        "meta": meta,
        "region_meta": dict(enumerate(parsed_template.regions, 1)),
        "predictions": parsed_template.predictions,
    }
    return validate_document(Suite, parts | {"items": generated_items}, template)


def _fill_slots(region: str, texts: dict[str, str]) -> str:
    return " ".join(_SLOT.sub(lambda slot: texts[slot[1]], region).split())


def _read_template(path: Path) -> Template:
    """Return the template in `path`. Every value is text: `no` and `null` are words."""
    document = Document(path)  # rejects YAML that is malformed or past a limit
    try:
        return validate_document(Template, yaml.load("\n".join(document.lines), _Loader), path)
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "not YAML in UTF-8")
        raise DataError(f"{path}:{mark.line + 1 if mark else 1}: {problem}") from None


class _Loader(yaml.BaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            raise yaml.MarkedYAMLError(problem="this block has a name twice", problem_mark=node.start_mark)
        return mapping


def _inflect_slots(model: Model, parsed_template: Template) -> dict[tuple[str, str], str]:
    """Return the form of each (lemma, tag) that the template can use."""
    cells = {
        (lemma, values.get(slot, _LEMMA_TAG))
        for values in parsed_template.conditions.values()
        for slot, lemmas in parsed_template.words.items()
        for lemma in lemmas
    }
    inflected = sorted(cell for cell in cells if cell[1] != _LEMMA_TAG)
    for tag in sorted({tag for _, tag in inflected}):
        if not model.knows_tag(tag) and (
            unknown := model.grammar.lexicon.tags.find_unknown_features(make_tag_key(tag))
        ):
            raise DataError(f"the model has no feature {min(unknown)} (in {tag}); use its training tags")
    return {cell: cell[0] for cell in cells} | dict(zip(inflected, model.inflect_batch(inflected)))


def _sample_lemmas(parsed_template: Template, attempt_count: int, seed: int) -> Iterator[dict[str, str]]:
    """Yield distinct assignments of a lemma to each slot, in random order, with no lemma in two slots."""
    lists = {slot: list(dict.fromkeys(lemmas)) for slot, lemmas in parsed_template.words.items()}
    total, generator = prod(map(len, lists.values())), random.Random(seed)
    is_enumerable = total <= 10 * attempt_count
    numbers = (
        generator.sample(range(total), total)
        if is_enumerable
        else [generator.randrange(total) for _ in range(attempt_count)]
    )
    for number in dict.fromkeys(numbers):
        choice = {}
        for slot, lemmas in lists.items():
            number, index = divmod(number, len(lemmas))
            choice[slot] = lemmas[index]
        if len(set(choice.values())) == len(choice):
            yield choice
