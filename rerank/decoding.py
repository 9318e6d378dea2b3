"""Decoding with one trained network: the log-probabilities of given forms, and beam search.

Both run on many words at once in single precision, so a score barely depends on its batch.
"""

from collections.abc import Iterator, Sequence
from math import inf

import torch
from torch import Tensor
from torch.nn.functional import pad

from morphlattice.fst.alphabet.symbols import Alphabet
from morphlattice.rerank.encoding import (
    NetworkInput,
    Vocabulary,
    get_head_moves,
    get_head_positions,
    get_lemma_lengths,
    pad_rows,
)
from morphlattice.rerank.network import Encoded, Network, select_memory
from morphlattice.rerank.scripts import (
    COPY,
    DELETE,
    END,
    FIRST_LETTER,
    PAD,
    apply_script,
    compute_edit_scripts,
)

_BEAM_MARGIN = 3.5  # nats below a word's best hypothesis
_MAX_INSERTIONS = 64
_MAX_BATCH_STEPS = 4_096


class BatchDecoder:
    """One network with a batch of inputs, each encoded once."""

    def __init__(
        self,
        network: Network,
        vocabulary: Vocabulary,
        alphabet: Alphabet,
        inputs: Sequence[NetworkInput],
        backwards: bool,
    ) -> None:
        self._network, self._vocabulary = network, vocabulary
        self._direction = -1 if backwards else 1
        self._symbol_ids = vocabulary.get_symbol_ids(alphabet)
        self._lemmas = [network_input.lemma[:: self._direction] for network_input in inputs]
        directed = [
            NetworkInput(lemma, network_input.features) for lemma, network_input in zip(self._lemmas, inputs)
        ]
        sources = pad_rows(
            [vocabulary.encode_source(network_input, self._symbol_ids) for network_input in directed]
        )
        self._lengths = get_lemma_lengths(sources)
        self._encoded: Encoded = network.encode_sources(*vocabulary.make_encoder_inputs(sources))

    def score_candidates(self, candidates: Sequence[tuple[int, str]]) -> list[float]:
        """Return the log-probability of each (input index, encoded form)."""
        scripts = compute_edit_scripts(
            [(self._lemmas[i], form[:: self._direction]) for i, form in candidates], self._symbol_ids
        )
        scores = torch.zeros(len(scripts), dtype=torch.float32)
        for indices in _group_by_length(scripts):
            actions = pad_rows([scripts[i] for i in indices])
            encoded = self._encoded.select_rows(torch.tensor([candidates[i][0] for i in indices]))
            logits = self._network.decode_scripts(
                encoded, self._vocabulary.make_decoder_inputs(actions), get_head_positions(actions)
            )
            chosen = logits.log_softmax(-1).gather(2, actions[..., None])[..., 0]
            scores[indices] = (chosen * (actions != PAD)).sum(1)
        return scores.tolist()

    def search_beam(self, width: int) -> list[dict[str, float]]:
        """Return each input's best `width` forms with their log-probabilities."""
        symbols = {symbol_id: code for code, symbol_id in self._symbol_ids.items()}
        action_mask = torch.full((self._vocabulary.actions,), -inf, dtype=torch.float32)
        action_mask[[END, COPY, DELETE, *symbols]] = 0
        encoded, count = self._encoded, len(self._lemmas)
        query_indices, heads = torch.arange(count), torch.zeros(count, dtype=torch.long)
        scores = torch.zeros(count, dtype=torch.float32)
        scripts, memory = torch.zeros((count, 0), dtype=torch.long), encoded.memory
        best_finished = torch.full((count,), -inf, dtype=torch.float32)
        form_scores: list[dict[str, float]] = [{} for _ in range(count)]
        while len(query_indices):
            slots = self._vocabulary.make_decoder_inputs(pad(scripts, (0, 1)))[:, -1:]
            head_states = encoded.states[query_indices, heads][:, None]
            logits, memory = self._network.decode_steps(
                head_states, slots, memory, encoded.padding[query_indices]
            )
            steps = logits[:, 0].log_softmax(-1) + action_mask
            steps[heads == self._lengths[query_indices], COPY : DELETE + 1] = -inf
            steps[scripts.shape[1] - heads >= _MAX_INSERTIONS, FIRST_LETTER:] = -inf
            totals, actions = (scores[:, None] + steps).topk(min(width, steps.shape[1]))
            selected = _prune_beams(
                query_indices.repeat_interleave(totals.shape[1]), totals.flatten(), best_finished, width
            )
            parents, actions, scores = (
                selected // totals.shape[1],
                actions.flatten()[selected],
                totals.flatten()[selected],
            )
            query_indices, scripts = (
                query_indices[parents],
                torch.cat([scripts[parents], actions[:, None]], 1),
            )
            ended = actions == END
            for query_index, script, score in zip(
                query_indices[ended].tolist(), scripts[ended].tolist(), scores[ended].tolist()
            ):
                if form := apply_script(self._lemmas[query_index], script, symbols)[:: self._direction]:
                    form_scores[query_index][form] = max(score, form_scores[query_index].get(form, -inf))
            best_finished.scatter_reduce_(0, query_indices[ended], scores[ended], "amax")
            heads = (heads[parents] + get_head_moves(actions))[~ended]
            query_indices, scripts, scores = query_indices[~ended], scripts[~ended], scores[~ended]
            memory = select_memory(memory, parents[~ended])
        return [dict(sorted(forms.items(), key=lambda item: -item[1])[:width]) for forms in form_scores]


def _prune_beams(query_indices: Tensor, scores: Tensor, best_finished: Tensor, width: int) -> Tensor:
    """Return the indices of each query's best `width` hypotheses within `_BEAM_MARGIN` of its best."""
    best = best_finished.scatter_reduce(0, query_indices, scores, "amax")
    within_margin = (scores > best[query_indices] - _BEAM_MARGIN).nonzero()[:, 0]
    within_margin = within_margin[scores[within_margin].argsort(descending=True, stable=True)]
    grouped, order = query_indices[within_margin].sort(stable=True)
    return within_margin[order][torch.arange(len(grouped)) - torch.searchsorted(grouped, grouped) < width]


def _group_by_length(scripts: Sequence[Sequence[int]]) -> Iterator[list[int]]:
    """Yield the indices of scripts of similar length, in groups that fit the processor's cache."""
    order = sorted(range(len(scripts)), key=lambda i: len(scripts[i]))
    while order:
        group_size = max(_MAX_BATCH_STEPS // len(scripts[order[-1]]), 1)
        yield order[-group_size:]
        del order[-group_size:]
