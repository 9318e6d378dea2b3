"""The example grammars, which any command takes by name: `example:english`."""

from pathlib import Path

from morphlattice.fst.errors import DataError

_PREFIX = "example:"


def get_example_directory() -> Path:
    """Return the directory of the example grammars."""
    return Path(__file__).parent.parent / "grammars"


def resolve_example(source: str | Path) -> Path:
    """Return the recipe of `example:NAME`, the data of `example:NAME.tsv`, or any other path unchanged."""
    if not str(source).startswith(_PREFIX) or Path(source).exists():
        return Path(source)
    name = str(source).removeprefix(_PREFIX)
    recipes = {path.stem: path for path in sorted(get_example_directory().glob("*.yaml"))}
    paths_by_name = {path.name: path for path in get_example_directory().rglob("*.*")} | recipes
    if name not in paths_by_name:
        raise DataError(f"{source}: no such example; there are {', '.join(recipes)}")
    return paths_by_name[name]
