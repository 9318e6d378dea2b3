"""`fetch`."""

from pathlib import Path
from typing import Annotated

import typer

import morphlattice
from morphlattice.commands.console import print_rows, show_progress


def fetch(
    name: Annotated[str, typer.Argument(metavar="NAME", help="sigmorphon2021 to 2023, or unimorph-CODE.")],
    cache: Annotated[Path | None, typer.Option(metavar="DIR", help="Where to keep downloads.")] = None,
    base_url: Annotated[str | None, typer.Option(metavar="URL", help="A mirror to use for GitHub.")] = None,
) -> None:
    """Download a shared task's data or a UniMorph language once, and print its path."""
    with show_progress() as progress:
        path = morphlattice.fetch(name, cache=cache, base_url=base_url, progress=progress)
    print_rows([[path]])
