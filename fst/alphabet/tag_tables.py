"""The tables in `grammars/tags/`, which hold what is known about the tag schemes."""

from functools import cache
from pathlib import Path

_DIRECTORY = Path(__file__).parents[2] / "grammars" / "tags"


def read_tag_table(name: str) -> list[list[str]]:
    """Return the cells of each row of the table `name`, without its comment lines."""
    lines = (_DIRECTORY / f"{name}.tsv").read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if line and not line.startswith("#")]


@cache
def get_feature_class(name: str) -> tuple[str, ...]:
    """Return the features of the class `name` in `feature_classes.tsv`, in the table's order."""
    return tuple(dict(read_tag_table("feature_classes"))[name].split())
