"""The networks of a model: training, scoring and storage.

The first reads forwards and the optional second backwards, so their errors differ.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from itertools import count

import safetensors.torch
import torch

from morphlattice.fst.alphabet.symbols import Alphabet
from morphlattice.fst.progress import Progress
from morphlattice.rerank.batches import Batches, Corpus
from morphlattice.rerank.decoding import BatchDecoder
from morphlattice.rerank.encoding import NetworkInput, Vocabulary
from morphlattice.rerank.network import Network, Shape
from morphlattice.rerank.settings import Training, make_schedule
from morphlattice.rerank.torch_state import isolate_torch
from morphlattice.rerank.training import Trainer, find_device

NetworkScores = dict[str, tuple[float, ...]]
"""For each form of one question, its log-probability under each network."""

_BACKWARDS = (False, True)
_BEAM_WIDTH = 3
_QUERY_BATCH_SIZE = 256
_HELD_OUT_STEP_FRACTION = 0.75


@dataclass(frozen=True)
class Ensemble:
    vocabulary: Vocabulary
    networks: tuple[Network, ...]

    def score_forms(
        self, alphabet: Alphabet, inputs: Sequence[NetworkInput], given_forms: Sequence[Sequence[str]]
    ) -> list[NetworkScores]:
        """Return each input's scores for its `given_forms` and for the forms that the beam searches add."""
        results: list[NetworkScores] = [{} for _ in inputs]
        order = sorted(range(len(inputs)), key=lambda i: len(inputs[i].lemma))
        with isolate_torch(inference=True):
            for start in range(0, len(order), _QUERY_BATCH_SIZE):
                indices = order[start : start + _QUERY_BATCH_SIZE]
                batch = [inputs[i] for i in indices]
                decoders = [
                    BatchDecoder(n, self.vocabulary, alphabet, batch, b)
                    for n, b in zip(self.networks, _BACKWARDS)
                ]
                beams = [decoder.search_beam(_BEAM_WIDTH) for decoder in decoders]
                candidates = [
                    (row, form)
                    for row, i in enumerate(indices)
                    for form in dict.fromkeys(
                        [*given_forms[i], *(form for beam in beams for form in beam[row])]
                    )
                ]
                columns = [
                    _score_with_beam(decoder, beam, candidates) for decoder, beam in zip(decoders, beams)
                ]
                for (row, form), scores in zip(candidates, zip(*columns)):
                    results[indices[row]][form] = scores
        return results

    def dump_parts(self) -> dict[str, bytes]:
        """Return the ensemble's parts of a model file."""
        weights = torch.nn.ModuleList(self.networks).state_dict()
        layout = {
            "vocabulary": asdict(self.vocabulary),
            "shape": asdict(self.networks[0].shape),
            "networks": len(self.networks),
        }
        return {
            "networks.json": json.dumps(layout).encode(),
            "networks.safetensors": safetensors.torch.save({name: w.clone() for name, w in weights.items()}),
        }

    @classmethod
    def parse_parts(cls, parts: dict[str, bytes]) -> Ensemble:
        """Return the ensemble that `dump_parts` stored. Malformed parts raise `KeyError`, `TypeError` or
        `ValueError`.
        """
        layout = json.loads(parts["networks.json"])
        vocabulary = Vocabulary(**{name: tuple(values) for name, values in layout["vocabulary"].items()})
        shape = Shape(**layout["shape"])
        if (shape.inputs, shape.actions) != (vocabulary.inputs, vocabulary.actions):
            raise ValueError("the networks do not fit their vocabulary")
        try:
            networks = torch.nn.ModuleList(
                members := tuple(Network(shape) for _ in _BACKWARDS[: layout["networks"]])
            )
            networks.load_state_dict(safetensors.torch.load(parts["networks.safetensors"]))
        except (RuntimeError, safetensors.SafetensorError) as error:
            raise ValueError("the networks' weights are malformed") from error
        networks.requires_grad_(False)
        return cls(vocabulary, members)


def _score_with_beam(
    decoder: BatchDecoder, beam: list[dict[str, float]], candidates: list[tuple[int, str]]
) -> list[float]:
    """Return the score of each (row, form): the beam's if it has the form, or else that of its alignment."""
    unscored = [(row, form) for row, form in candidates if form not in beam[row]]
    scored = dict(zip(unscored, decoder.score_candidates(unscored)))
    return [beam[row][form] if form in beam[row] else scored[row, form] for row, form in candidates]


def train_ensemble(
    corpora: Sequence[Corpus], training: Training, progress: Progress | None = None
) -> tuple[Ensemble, Ensemble]:
    """Return the ensemble before it trains on held-out rows, for fitting the mix, and the final one."""
    device = find_device(training.device)
    tags = (network_input.features for corpus in corpora for network_input in corpus.inputs)
    vocabulary = Vocabulary.from_training_data([corpus.alphabet for corpus in corpora], tags)
    schedule = make_schedule([len(corpus.forms) for corpus in corpora], training)
    held_out_steps = (
        round(_HELD_OUT_STEP_FRACTION * schedule.steps)
        if any(c.held_out for c in corpora)
        else schedule.steps
    )
    on_step = _make_step_callback(progress, schedule.networks * schedule.steps)
    validation_networks, final_networks = [], []
    with isolate_torch(inference=False):
        for backwards in _BACKWARDS[: schedule.networks]:
            seed = len(_BACKWARDS) * training.seed + backwards
            trainer = Trainer(
                Batches(corpora, vocabulary, backwards, seed), vocabulary, schedule, seed, device
            )
            validation_networks.append(
                trainer.train_until(held_out_steps, with_held_out=False, on_step=on_step)
            )
            final_networks.append(trainer.train_until(schedule.steps, with_held_out=True, on_step=on_step))
    return Ensemble(vocabulary, tuple(validation_networks)), Ensemble(vocabulary, tuple(final_networks))


def _make_step_callback(progress: Progress | None, total: int) -> Callable[[], None]:
    steps = count(1)
    return lambda: progress("Training the transformer", next(steps), total) if progress else None
