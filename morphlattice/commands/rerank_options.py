"""The options that train a reranker, and those that select the scorer for queries."""

from typing import Annotated

import typer

from morphlattice.rerank.settings import Training

Rerank = Annotated[
    bool, typer.Option("--rerank/--no-rerank", help="Also train the transformer (needs torch).")
]
NeuralOnly = Annotated[bool, typer.Option("--neural-only", help="Answer with the transformer alone.")]
Effort = Annotated[float, typer.Option(help="Train the transformer for this many times the usual steps.")]
Device = Annotated[str, typer.Option(metavar="NAME", help="Train the transformer on cpu, cuda or cuda:N.")]
Hallucinate = Annotated[bool, typer.Option(help="Augment the transformer's rows with random stems.")]
UseReranker = Annotated[
    bool | None,
    typer.Option("--rerank/--no-rerank", help="Use the model's transformer. Default: if it has one."),
]


def make_training_settings(
    rerank: bool, neural_only: bool, effort: float, seed: int, device: str, hallucinate: bool
) -> Training | None:
    """Return the training settings, or None for no transformer. Reject options that would have no effect."""
    training = Training(
        effort=effort, seed=seed, device=device, hallucinate=hallucinate, neural_only=neural_only
    )
    if rerank or neural_only:
        return training
    if training != Training():
        raise typer.BadParameter("--effort, --seed, --device and --no-hallucinate need --rerank")
    return None
