"""The `info` command."""

import morphlattice
from morphlattice.commands.console import print_rows
from morphlattice.commands.options import ModelFile


def info(model_file: ModelFile) -> None:
    """Print a model's kind, format version, checksum, counts and held-out accuracy."""
    print_rows(morphlattice.summarize_model(model_file).items())
