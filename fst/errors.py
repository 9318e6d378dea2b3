"""The errors that the library raises. Each message is one line with the location and the remedy."""

from collections.abc import Iterator
from contextlib import contextmanager


class MorphlatticeError(Exception):
    """The base class of every error caused by invalid input or a missing dependency."""


class DataError(MorphlatticeError):
    """A file, row, word or tag that cannot be used."""


class LimitError(DataError):
    """Input past one of the limits in `morphlattice.fst.limits`."""


class OutputExistsError(DataError):
    """An output would replace a file that is not an earlier output of its kind, and `force` is false."""

    def __str__(self) -> str:
        return f"{self.args[0]}; choose another output, or pass force=True to replace it"


class ModelError(MorphlatticeError):
    """A model file that is damaged, or that this release cannot read."""


class MissingDependencyError(MorphlatticeError):
    """A feature needs a package that is not installed."""


class UnknownFeatureWarning(UserWarning):
    """A queried tag holds a feature that no training tag has."""


class SkippedDataWarning(UserWarning):
    """Part of a file was left out, such as rows with no form."""


_EXTRAS = {
    "matplotlib": "plot",
    "torch": "rerank",
    "safetensors": "rerank",
    "distributed": "dask",
    "transformers": "lm",
}


def create_missing_package_error(module: str) -> MissingDependencyError:
    """Return the error for a `module` that cannot be imported, with the command that installs it."""
    package = module.partition(".")[0]
    if package.lstrip("_") in ("pynini", "pywrapfst"):
        return MissingDependencyError(
            "pynini is not installed; PyPI has it for Linux x86-64 only, "
            "so elsewhere run: conda install -c conda-forge pynini"
        )
    target = f"'.[{_EXTRAS[package]}]'" if package in _EXTRAS else "."
    return MissingDependencyError(
        f"{package} is not installed; in a checkout of morphlattice, run: pip install {target}"
    )


@contextmanager
def translate_import_errors() -> Iterator[None]:
    """Convert ModuleNotFoundError in the block to MissingDependencyError."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise create_missing_package_error(error.name or str(error)) from None
