"""A summary of a model file: its format, contents and held-out accuracy."""

import hashlib
from pathlib import Path

from morphlattice.curation.confidence_bands import predict_held_out_cells
from morphlattice.formats.container import read_container, read_kind
from morphlattice.models import storage
from morphlattice.models.loading import load


def summarize_model(path: str | Path) -> dict[str, str | int | float]:
    """Return the properties of the model file at `path`. Only an inflection model has counts and accuracy.

    The accuracy is that of the data's grammar, without overrides or a reranker, on a sample of training
    cells. Each is predicted without its own form, but with its lemma's other cells.
    """
    kind = read_kind(path) or storage.KIND
    version, parts = read_container(path, kind, storage.VERSION if kind == storage.KIND else None)
    summary: dict[str, str | int | float] = {
        "kind": kind,
        "format_version": version,
        "sha256": hashlib.sha256(Path(path).read_bytes()).hexdigest(),
        "parts": ", ".join(parts),
    }
    if kind != storage.KIND:
        return summary
    model = load(path, rerank=False)
    summary |= {
        "row_count": len(model.rows),
        "lemma_count": len({row.lemma for row in model.rows}),
        "tag_count": len(model.tags_by_key),
        "gap_count": len(model.gaps),
    }
    if model.overrides:
        overrides = model.overrides.overrides
        summary |= {
            "rule_count": len(overrides.rules),
            "exception_count": len(overrides.exceptions),
            "ban_count": len(overrides.bans),
        }
    if outcomes := model.rows and predict_held_out_cells(model.learnt, model.rows):
        summary["held_out_cell_count"] = len(outcomes)
        summary["held_out_accuracy"] = round(sum(is_correct for _, is_correct in outcomes) / len(outcomes), 3)
    return summary
