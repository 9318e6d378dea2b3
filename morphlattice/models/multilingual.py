"""One transformer for many languages, each of which keeps its own lattice and its own mix."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from morphlattice.formats.shared_task import FAMILY_2021
from morphlattice.fst.errors import DataError, MorphlatticeError
from morphlattice.fst.progress import Progress
from morphlattice.models.building import Source, build_lattice, resolve_recipe
from morphlattice.models.model import Model
from morphlattice.models.recipes import apply_recipe
from morphlattice.models.reranking import TrainingSet, add_rerankers
from morphlattice.rerank.settings import Training
from morphlattice.rerank.training import find_device


def build_together(
    train: Mapping[str, Source],
    *,
    dev: Mapping[str, Source | None] | None = None,
    rerank: Literal[True] | Training = True,
    progress: Progress | None = None,
) -> dict[str, Model]:
    """Return a model for each language of `train`, all with one transformer trained on every language.

    The transformer's input has the language's name as a feature, and its SIGMORPHON 2021 family if known.
    """
    if not train:
        raise DataError("there are no languages to learn from")
    if not rerank:
        raise DataError("languages share only the transformer; without one, build each by itself")
    training = Training() if rerank is True else rerank
    find_device(training.device)
    training_sets = []
    for name, rows in train.items():
        # Tag features are upper case, so these cannot collide with them.
        context = (f"language {name}", *([f"family {FAMILY_2021[name]}"] if name in FAMILY_2021 else []))
        try:
            training_sets.append(
                TrainingSet(*build_lattice(rows, (dev or {}).get(name), progress=progress), context)
            )
        except MorphlatticeError as error:
            raise type(error)(f"{name}: {error}") from None
    models: dict[str, Model] = dict(zip(train, add_rerankers(training_sets, training, progress)))
    for name, source in train.items():
        if isinstance(source, str | Path) and (overrides := resolve_recipe(source).overrides):
            models[name] = apply_recipe(models[name], overrides, source)
    return models
