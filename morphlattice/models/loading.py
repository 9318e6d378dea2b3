"""Loading a model file, with its overrides and its reranker."""

from pathlib import Path

from morphlattice.fst.errors import DataError, MissingDependencyError, ModelError
from morphlattice.models import storage
from morphlattice.models.model import Model
from morphlattice.models.recipes import add_overrides


def load(path: str | Path, *, rerank: bool | None = None, neural_only: bool = False) -> Model:
    """Return the model that `Model.save` wrote to `path`, with its transformer if it has one.

    `rerank=False` omits the transformer, and needs no torch. `rerank=True` requires it and mixes it with the
    lattice. `neural_only=True` requires it and uses it alone.
    """
    if neural_only and rerank is False:
        raise DataError("neural_only=True conflicts with rerank=False")
    parts = storage.read_parts(path)
    with storage.report_malformed(path, "grammar is"):
        model = Model(*storage.parse_grammar(parts.pop(storage.GRAMMAR)))
    model.loaded_path = Path(path).absolute()
    model.source_paths = (model.loaded_path,)
    if storage.ANNOTATIONS in parts:
        with storage.report_malformed(path, "gaps or counts are"):
            model.gaps, model.counts = storage.parse_annotations(parts.pop(storage.ANNOTATIONS))
    if storage.OVERRIDES in parts:
        with storage.report_malformed(path, "written rules are"):
            overrides = storage.parse_overrides(parts.pop(storage.OVERRIDES))
            if storage.RECIPE_GRAMMAR in parts:
                model = model.with_overrides(
                    overrides, storage.parse_grammar(parts.pop(storage.RECIPE_GRAMMAR))
                )
            else:  # Format 1 has no grammar that includes the exceptions.
                model = add_overrides(model, overrides)
    if not parts and (rerank or neural_only):
        raise ModelError(f"{path}: the model has no transformer; build it with rerank=True")
    if not parts or rerank is False:
        return model
    try:
        from morphlattice.models.reranking import restore_reranker
    except ModuleNotFoundError as error:
        raise MissingDependencyError(
            f"{path} has a transformer, but {error.name} is not installed; "
            "in a checkout, run: pip install '.[rerank]', or use rerank=False"
        ) from None
    with storage.report_malformed(path, "reranker is"):
        return restore_reranker(model, parts, neural_only or (False if rerank else None))
