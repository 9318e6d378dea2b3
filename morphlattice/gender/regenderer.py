"""Rewriting the tagged spans of a sentence, by shortest paths through its lattice.

A span has two branches: it is unchanged, or each word takes one of its candidates. A state stores the last
word, so that arcs can carry bigram costs.
"""

import json
from collections.abc import Iterable, Sequence
from itertools import pairwise, product
from math import inf, log
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pynini

from morphlattice.formats.container import read_container, write_container
from morphlattice.fst.automata.binary_format import from_arcs
from morphlattice.fst.automata.lattice import normalize_costs
from morphlattice.fst.errors import DataError, ModelError
from morphlattice.fst.limits import MAX_NBEST
from morphlattice.gender.backoff_models import Word
from morphlattice.gender.markup import Span, Token, parse_tags, restore_case, tokenize_edges, tokenize_text
from morphlattice.gender.neutral import make_neutral_form
from morphlattice.gender.parallel_counts import (
    SENTENCE_BOUNDARY,
    ParallelCounts,
    get_run_position,
    is_same_run,
)
from morphlattice.gender.phrases import PhraseFinder
from morphlattice.gender.word_candidates import GenderedWords
from morphlattice.models.language_model import LanguageModel
from morphlattice.models.model import Model
from morphlattice.models.records import Candidate, check_list_length
from morphlattice.models.storage import dump_grammar, parse_grammar

KIND, VERSION = "regender", 1

_BEAM, _BIGRAM_WEIGHT = 8.0, 0.6
_LM_CANDIDATES, _LM_WEIGHT = 8, 0.5

Slot = list[tuple[str, float]]
"""The texts that may fill one position in a sentence, with their costs."""
Section = list[list[Slot]]
"""The branches of a span, or the one branch of the text between spans."""


class Counterfactual(NamedTuple):
    genders: str
    """A letter for each person, in order of appearance."""
    tagged: str
    text: str


class Regenderer:
    """Changes the gender of the tagged words in sentences, and of no others."""

    def __init__(self, parallel_counts: ParallelCounts, grammar: Model) -> None:
        self.parallel_counts, self._words = parallel_counts, GenderedWords(parallel_counts, grammar)
        self._phrases = PhraseFinder(parallel_counts, self._words)
        self.source_paths: tuple[Path, ...] = ()
        """The files that it was built or loaded from, which limit a saved file's permissions."""

    def __reduce__(self) -> tuple:
        return Regenderer, (self.parallel_counts, self._words.grammar), {"source_paths": self.source_paths}

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write the model file. `force` replaces an existing file that is not a regender model."""
        counts = {
            name: [[*key, n] for key, n in table.items()]
            for name, table in vars(self.parallel_counts).items()
        }
        grammar = dump_grammar(self._words.grammar.rows, self._words.grammar.grammar)
        write_container(
            path,
            KIND,
            VERSION,
            {"counts.json": json.dumps(counts).encode(), "grammar.json": grammar},
            sources=self.source_paths,
            force=force,
        )

    def regender(self, sentence: str, lm: LanguageModel | None = None) -> str:
        """Return the most probable rewriting of `sentence`, without its tags."""
        if lm:
            return self.nbest(sentence, 1, lm)[0].form
        return "".join(self._rewrite_spans(*self._parse_sentence(sentence)))

    def nbest(self, sentence: str, n: int = 5, lm: LanguageModel | None = None) -> list[Candidate]:
        """Return up to `n` rewritings, with log-probabilities normalised over the pruned lattice."""
        check_list_length(n)
        sections = self._build_sections(*self._parse_sentence(sentence))
        paths = (
            self._find_best_paths(sections, max(n, _LM_CANDIDATES), 0)
            if lm
            else self._find_best_paths(sections, MAX_NBEST, _BIGRAM_WEIGHT)
        )
        costs: dict[str, float] = {}
        for cost, parts in paths:
            costs.setdefault("".join(parts), cost)
        if lm and len(costs) > 1:
            scored = lm.surprisals([text.strip("\ufeff \r\n") for text in costs], start_token=True)
            for text, tokens in zip(list(costs), scored):
                costs[text] += _LM_WEIGHT * log(2) * sum(token.bits for token in tokens)
        ranking = normalize_costs(sorted(costs.items(), key=lambda item: item[1]))
        return [Candidate(text, 0.0 - cost) for text, cost in ranking[:n]]

    def counterfactuals(
        self, sentence: str, genders: Iterable[str] = "MF", notation: Literal["spans", "after"] = "spans"
    ) -> list[Counterfactual]:
        """Return `sentence` under each assignment of `genders`. Spans with the same tag are one person."""
        if not (genders := list(dict.fromkeys(genders))) or set(genders) - set("MFN"):
            raise DataError(f"genders must be any of M, F and N, not {genders}")
        if notation not in ("spans", "after"):
            raise DataError(f"notation must be 'spans' or 'after', not {notation!r}")
        text, spans = self._parse_sentence(sentence)
        person_tags, results = list(dict.fromkeys(span.gender for span in spans)), []
        for assignment in product(genders, repeat=len(person_tags)) if person_tags else ():
            chosen = [span._replace(gender=assignment[person_tags.index(span.gender)]) for span in spans]
            parts = self._rewrite_spans(text, chosen)
            tagged = list(parts)
            tagged[1::2] = [self._add_tag(part, s.gender, notation) for part, s in zip(parts[1::2], chosen)]
            results.append(Counterfactual("".join(assignment), "".join(tagged), "".join(parts)))
        return results

    def _add_tag(self, phrase: str, gender: str, notation: str) -> str:
        """Return `phrase` with a `gender` tag in `notation`."""
        if notation == "spans":
            return f"<{gender}>{phrase}</{gender}>"
        end = self._phrases.find_noun_end(phrase)
        return f"{phrase[:end]} <{gender}>{phrase[end:]}" if end else phrase

    def _parse_sentence(self, sentence: str) -> tuple[str, list[Span]]:
        text, spans = parse_tags(sentence)
        return text, self._phrases.expand_spans(text, spans)

    def _rewrite_spans(self, text: str, spans: Sequence[Span]) -> list[str]:
        """Return the best rewriting as a list that alternates unchanged text and rewritten spans."""
        return (
            self._find_best_paths(self._build_sections(text, spans), 1, _BIGRAM_WEIGHT)[0][1]
            if spans
            else [text]
        )

    def _build_sections(self, text: str, spans: Sequence[Span]) -> list[Section]:
        sections, offset = [], 0
        is_joined = [
            False,
            *(a.gender == b.gender and is_same_run(text, a.end, b.start) for a, b in pairwise(spans)),
            False,
        ]
        for i, (start, end, gender, _) in enumerate(spans):
            sections += [
                _make_fixed_section(text[offset:start]),
                self._build_branches(text[start:end], gender, *is_joined[i : i + 2]),
            ]
            offset = end
        return [*sections, _make_fixed_section(text[offset:])]

    def _build_branches(
        self, phrase: str, gender: str, has_previous: bool = False, has_next: bool = False
    ) -> Section:
        """Return a span's unchanged and rewritten branches. The flags tell of adjacent spans in its run."""
        if gender == "N":
            return _make_fixed_section(self._neutralize_phrase(phrase))
        slots: list[Slot] = []
        offset, log_odds = 0, 0.0
        units = self._split_units(phrase)
        for i, (start, end, key, capital) in enumerate(units):
            original = phrase[start:end]
            run_position = get_run_position(has_previous + len(units) + has_next, has_previous + i)
            candidates, word_log_odds = self._words.get_candidates((key, capital), gender, run_position)
            slots.append(
                [
                    (phrase[offset:start] + (original if form == key else restore_case(form, original)), cost)
                    for form, cost in candidates
                ]
            )
            offset, log_odds = end, log_odds + word_log_odds
        keep_cost, change_cost = np.logaddexp(0, [-log_odds, log_odds])
        return [[[(phrase, keep_cost)]], [*slots, [(phrase[offset:], change_cost)]]]

    def _split_units(self, phrase: str) -> list[Token]:
        """Return the words of `phrase`, merging two that the other gender contracts."""
        units: list[Token] = []
        for token in (token for token in tokenize_text(phrase) if token.is_word):
            if (
                units
                and phrase[units[-1].end : token.start].isspace()
                and self._words.is_gendered(joined := f"{units[-1].key} {token.key}")
            ):
                units[-1] = units[-1]._replace(end=token.end, key=joined)
            else:
                units.append(token)
        return units

    def _neutralize_phrase(self, phrase: str) -> str:
        """Return `phrase` with neutral placeholders."""
        masculine = self._rewrite_spans(phrase, [Span(0, len(phrase), "M")])[1]
        *slots, ((rest, _),) = self._build_branches(masculine, "F")[1]
        text, offset = "", 0
        for unit, slot in zip(self._split_units(masculine), slots):
            feminine = min(slot, key=lambda candidate: candidate[1])[0][unit.start - offset :]
            text += masculine[offset : unit.start] + make_neutral_form(
                masculine[unit.start : unit.end], feminine
            )
            offset = unit.end
        return text + rest

    def _find_best_paths(
        self, sections: list[Section], n: int, bigram_weight: float
    ) -> list[tuple[float, list[str]]]:
        """Return the `n` cheapest paths, each as its cost and a text for each section."""
        pieces: list[tuple[int, str]] = [(0, "")]
        arcs: list[tuple[int, int, float, int]] = []
        frontier: list[tuple[Word, int]] = [((SENTENCE_BOUNDARY, False), 0)]
        compute_bigram_cost, state_count = self._words.bigrams.compute_cost, 1
        for section_index, branches in enumerate(sections):
            ends = []
            for slots in branches:
                current = frontier
                for slot in slots:
                    reached: dict[Word, int] = {}
                    for text, cost in slot:
                        pieces.append((section_index, text))
                        words = [
                            token[2:]
                            for token in (tokenize_text(text) if section_index % 2 else tokenize_edges(text))
                        ]
                        scored = (
                            words if section_index % 2 else words[:1]
                        )  # Between spans, the rest never varies.
                        for last, origin in current:
                            target = reached.setdefault(
                                words[-1] if words else last, state_count + len(reached)
                            )
                            context = sum(map(compute_bigram_cost, [last, *scored], scored))
                            arcs.append((origin, len(pieces) - 1, cost + bigram_weight * context, target))
                    current, state_count = list(reached.items()), state_count + len(reached)
                ends += current
            frontier = ends
        finals = np.full(state_count, inf)
        for last, state in frontier:
            finals[state] = bigram_weight * compute_bigram_cost(last, (SENTENCE_BOUNDARY, False))
        origins, labels, costs, targets = zip(*arcs)
        lattice = from_arcs(origins, labels, labels, costs, targets, finals)
        paths, results = (
            pynini.shortestpath(lattice, nshortest=n, weight=_BEAM if n > 1 else None).paths(),
            [],
        )
        while not paths.done():
            parts = [""] * len(sections)
            for section_index, text in map(pieces.__getitem__, paths.ilabels()):
                parts[section_index] += text
            results.append((round(float(paths.weight()), 4), parts))
            paths.next()
        return sorted(results)


def _make_fixed_section(text: str) -> Section:
    return [[[(text, 0.0)]]]


def load_regenderer(path: str | Path) -> Regenderer:
    """Return the regenderer that `Regenderer.save` wrote to `path`."""
    _, parts = read_container(path, KIND, VERSION)
    try:
        parallel_counts, counts = ParallelCounts(), json.loads(parts["counts.json"])
        for name, table in vars(parallel_counts).items():
            table.update({tuple(key): count for *key, count in counts[name]})
        regenderer = Regenderer(parallel_counts, Model(*parse_grammar(parts["grammar.json"])))
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise ModelError(f"{path}: the model is malformed; build it again") from error
    regenderer.source_paths = (Path(path).absolute(),)
    return regenderer
