"""The user's training settings, and the schedule derived from them and from the amount of data."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, isfinite, log

from morphlattice.fst.errors import DataError, LimitError
from morphlattice.fst.limits import MAX_EFFORT

BATCH_SIZE = 48
_MIN_EPOCHS = 15
_SMALL_ROW_COUNT, _LARGE_ROW_COUNT = 700, 5_000  # rows


@dataclass(frozen=True, kw_only=True)
class Training:
    """How to train a reranker. Nothing here needs torch."""

    effort: float = 1.0
    """Multiplies the number of steps, and so the time. Longer training also gets a larger network."""
    seed: int = 0
    device: str = "cpu"
    """`cpu`, `cuda` or `cuda:N`. The trained model always answers on the CPU."""
    hallucinate: bool = True
    """Whether some training rows get random stems."""
    neural_only: bool = False
    """Whether the model answers with the transformer alone unless told otherwise."""

    def __post_init__(self) -> None:
        if not (isfinite(self.effort) and 0 < self.effort <= MAX_EFFORT):
            raise LimitError(f"the effort must be above 0 and at most {MAX_EFFORT}, not {self.effort}")
        if not 0 <= self.seed < 2**32:
            raise DataError(f"the seed must be from 0 to {2**32 - 1}, not {self.seed}")


@dataclass(frozen=True)
class Schedule:
    """How many networks there are, and how each is sized and trained."""

    networks: int
    steps: int
    width: int
    encoder_layers: int
    tag_share: float
    """How much of the whole tag's embedding each symbol gets. It speeds learning and hurts unseen tags."""
    rate: float
    decay: float
    dropout: float
    smoothing: float
    hallucinated: float
    """The fraction of rows with hallucinated stems."""
    masked: float
    """The fraction of a lemma's letters that are masked."""


def make_schedule(row_counts: Sequence[int], training: Training) -> Schedule:
    """Return the schedule for languages with these `row_counts`.

    Steps grow with the cube root of the rows, and more slowly past 10,000. They are split between two
    networks if there are many epochs or the effort is doubled. Small data sets get more regularisation.
    """
    default_steps = sum(
        800 * (min(rows, 10_000) / 700) ** 0.33 * max(rows / 10_000, 1) ** 0.1 for rows in row_counts
    )
    total = default_steps * training.effort
    has_many_epochs = total * BATCH_SIZE / sum(row_counts) >= 2 * _MIN_EPOCHS
    networks = 2 if has_many_epochs or training.effort >= 2 else 1
    steps = ceil(total / networks)
    scarcity = min(
        max(
            log(_LARGE_ROW_COUNT / (sum(row_counts) / len(row_counts)))
            / log(_LARGE_ROW_COUNT / _SMALL_ROW_COUNT),
            0,
        ),
        1,
    )

    def interpolate_setting(large_value: float, small_value: float) -> float:
        return large_value + scarcity * (small_value - large_value)

    return Schedule(
        networks=networks,
        steps=steps,
        width=64 if steps < 1_200 else 96 if steps < 5_000 else 128,
        encoder_layers=1 if steps < 3_000 else 2,
        tag_share=interpolate_setting(0.4, 0.1),
        rate=0.03 * min(1_500 / steps, 1) ** 0.4,
        decay=interpolate_setting(0.06, 0.3),
        dropout=interpolate_setting(0.1 * has_many_epochs, 0.1),
        smoothing=interpolate_setting(0.01, 0.05),
        hallucinated=interpolate_setting(0.1, 0.7) * training.hallucinate,
        masked=interpolate_setting(0, 0.05),
    )
