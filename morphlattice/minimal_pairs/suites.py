"""Test suites in the SyntaxGym format (Hu et al. 2020): their schema, and reading and writing them."""

import json
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, StringConstraints, ValidationError, model_validator

from morphlattice.formats.output_guard import Sources
from morphlattice.formats.text_files import read_document
from morphlattice.formats.writing import atomic_write
from morphlattice.fst.errors import DataError, LimitError
from morphlattice.minimal_pairs.formulas import parse_formula

KIND = "suite"

Name = Annotated[str, StringConstraints(pattern=r"^[^\x00-\x1f\x7f-\x9f]+$")]
Text = Annotated[str, StringConstraints(strip_whitespace=True)]

_ERROR_MESSAGES = {
    "string_pattern_mismatch": "expected text on one line, with no tab",
    "model_type": "expected named fields",
}


class Meta(BaseModel, extra="allow"):
    name: Name
    metric: Literal["sum", "mean", "median", "range", "max", "min"] = "sum"
    circuit: Name | None = None


class Prediction(BaseModel):
    type: Literal["formula"] = "formula"
    formula: Text

    @model_validator(mode="before")
    @classmethod
    def _wrap_bare_formula(cls, value: object) -> object:
        return {"formula": value} if isinstance(value, str) else value


class Region(BaseModel):
    region_number: int
    content: Text


class Condition(BaseModel):
    condition_name: Name
    regions: list[Region]

    @property
    def filled(self) -> list[Region]:
        return sorted((r for r in self.regions if r.content), key=lambda region: region.region_number)

    @property
    def sentence(self) -> str:
        return " ".join(region.content for region in self.filled)


class Item(BaseModel):
    item_number: int
    conditions: list[Condition]


class Suite(BaseModel):
    meta: Meta
    region_meta: dict[int, Text] = {}
    predictions: list[Prediction] = Field(min_length=1)
    items: list[Item] = Field(min_length=1)

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        references = []
        for number, prediction in enumerate(self.predictions, 1):
            try:
                references += parse_formula(prediction.formula).references
            except DataError as error:
                raise ValueError(f"prediction {number}: {error}") from None
        for item in self.items:
            regions = {c.condition_name: {r.region_number for r in c.regions} for c in item.conditions}
            if sum(map(len, regions.values())) != sum(len(c.regions) for c in item.conditions):
                raise ValueError(f"item {item.item_number} has a condition or a region twice")
            for region, condition in references:
                if condition not in regions:
                    raise ValueError(f"item {item.item_number} lacks the predicted condition {condition!r}")
                if region is not None and region not in regions[condition] and region not in self.region_meta:
                    raise ValueError(f"item {item.item_number} lacks region {region} in {condition!r}")
        return self

    def to_json(self) -> str:
        return self.model_dump_json(indent=1, exclude_none=True)

    def save(self, path: str | Path, *, sources: Sources = (), force: bool = False) -> None:
        """Write the suite as JSON. `sources` and `force` are as in `atomic_write`."""
        with atomic_write(path, kind=KIND, sources=sources, force=force) as stream:
            stream.write(self.to_json() + "\n")


def read_suite(path: str | Path) -> Suite:
    """Return the suite in the JSON file `path`."""
    try:
        document = json.loads(read_document(path))
    except json.JSONDecodeError as error:
        raise DataError(f"{path}:{error.lineno}: not JSON: {error.msg}") from None
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}") from None
    except UnicodeError:
        raise DataError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except ValueError, RecursionError:
        raise LimitError(f"{path}: a number or a nesting too large for a suite") from None
    return validate_document(Suite, document, path)


def validate_document[Schema: BaseModel](schema: type[Schema], document: object, path: str | Path) -> Schema:
    """Return `document` as `schema`, or raise `DataError` with the location of its first invalid value."""
    try:
        return schema.model_validate(document)
    except ValidationError as error:
        first_error = error.errors()[0]
        location = "".join(
            f"[{step}]" if isinstance(step, int) else f".{step}" for step in first_error["loc"]
        )
        problem = _ERROR_MESSAGES.get(first_error["type"], first_error["msg"].removeprefix("Value error, "))
        parts = [str(path), location.lstrip("."), problem]
        raise DataError(": ".join(filter(None, parts))) from None
