"""Candidate sources: each gives a distribution over the forms of one query.

| Source | Forms |
|---|---|
| lemma | the tag's rules applied to the lemma |
| cell | cell-to-cell rules applied to a known form |
| pivot | cell-to-cell rules applied to a predicted form |
| analogy | the solution for three tags a, b, c with t = a + b − c in features |
| neighbour | the form of a tag with nearly the same features |
| splice | affixes recombined from the forms of neighbouring tags |
| morphs | the tag's features spelled by induced morphs, if no training row has the tag |

The last four serve rare and unseen tags. Methods that need a search are generators: they yield a list of
searches and are sent the results, so that the decoder can run the searches of many queries as one batch.
"""

from collections import Counter
from collections.abc import Generator, Iterable, Sequence
from functools import cached_property, lru_cache
from math import exp, log
from typing import NamedTuple

import numpy as np

from morphlattice.fst.alphabet.tag_schemes import get_part_of_speech
from morphlattice.fst.automata.lattice import Ranking, find_shortest_paths, normalize_costs, rescore_lattice
from morphlattice.fst.compilation.form_models import FormModels
from morphlattice.fst.generation.analogy import solve_analogies
from morphlattice.fst.generation.derivations import NARROW_BEAM, WIDE_BEAM, Beam, Search, SearchResult
from morphlattice.fst.generation.rule_sets import RuleSet, RuleSets
from morphlattice.fst.generation.search_options import DEFAULT_OPTIONS, SearchOptions
from morphlattice.fst.generation.splices import build_splice_lattice
from morphlattice.fst.induction.cell_pairs import SAMPLE_SIZE, measure_agreement
from morphlattice.fst.induction.lexicon import Paradigm
from morphlattice.fst.limits import MAX_NBEST
from morphlattice.fst.morphs.generator import MorphGenerator
from morphlattice.fst.morphs.morphology import Morphology

type Plan[Result] = Generator[list[Search], list[SearchResult], Result]

SOURCES = ("lemma", "cell", "pivot", "analogy", "neighbour", "splice", "morphs")
RARE_TAG_SIZE = 40
"""A tag with fewer rows may also use the last four sources."""
_CELL_COUNT, _PIVOT_COUNT, _ANALOGY_COUNT, _NEIGHBOUR_COUNT = 5, 3, 22, 8
_AMPLE_CELL_COUNT, _AMPLE_TAG_SIZE = 3, 200  # Each cell needs its own rules, and fewer good ones suffice.
_NEAR_TAG_COUNT, _RANKED_TAG_COUNT, _MIN_NEW_LEMMA_FRACTION = 16, 30, 0.1
_MIN_UNIFORM_ROWS, _MAX_UNIFORM_SAMPLE, _UNIFORM_FRACTION = 30, 2000, 0.99
# Splices number thousands, so they are pruned with fixed weights that were chosen on dev files.
_SPLICE_WEIGHTS = (("exponents", 1.0), ("forms", 0.3), ("harmony", 0.3), ("length", -0.6))
_DONOR_DISTANCE_COST, _BARE_LEMMA_COST = 0.2, 1.0
_EXPONENT_BEAM, _SPLICE_BEAM, _SPLICE_TEMPERATURE, _SPLICE_COUNT = 11.0, 12.0, 2.0, 40


class Query(NamedTuple):
    lemma: str
    tag_key: str
    known: Paradigm
    """The lemma's known cells. That of `tag_key` is never a source."""
    options: SearchOptions = DEFAULT_OPTIONS

    def create_search(self, rule_set: RuleSet, word: str) -> Search:
        """Return a search whose outputs are forms of this query, so that `options` apply to it."""
        constraint, width, _ = self.options
        return Search(rule_set, word, WIDE_BEAM if width is None else Beam(MAX_NBEST, width), constraint)


class SourceFeatures(NamedTuple):
    """What predicts how reliable a hypothesis list is. Each source has a weight for each."""

    bias: float = 1.0
    support: float = 0.0
    """The log of the number of examples behind the list."""
    direct: float = 0.0
    """The log of how many of them have the very tags, or else how many of the forms used are known."""
    distance: float = 0.0
    """The log of the number of features in which its cells differ from the target."""
    cost: float = 0.0
    """The negative log-probability of the predicted forms that it starts from."""
    entropy: float = 0.0
    """The negative log-probability of its best form."""
    agreement: float = 0.0
    """The log-odds that two of its examples take one rule. For an analogy, 1 if it changes nothing."""
    outside: float = 0.0
    """The log-odds that it lacks the right form."""
    list_count: float = 0.0
    """The log of the number of lists from its source."""


class HypothesisList(NamedTuple):
    source: str
    cells: tuple[tuple[int, str], ...]
    """The tag index and form of each cell that it starts from."""
    features: SourceFeatures
    ranking: Ranking
    """Its forms, with probabilities that sum to one."""
    search: Search | None = None

    @property
    def confidence(self) -> float:
        """The probability that the first form is right, by this source alone."""
        return exp(-self.features.entropy) / (1 + exp(self.features.outside))


def read_result(result: SearchResult) -> tuple[Ranking, float]:
    """Return a search's normalized ranking, and the log-odds that the right form is outside it."""
    ranking = normalize_costs([(derivation.form, derivation.cost) for derivation in result.derivations])
    if not ranking:
        return [], 0.0
    return ranking, min(max(result.derivations[0].cost - ranking[0][1] - result.outside_cost, -12), 12)


class Sources:
    def __init__(self, rule_sets: RuleSets, form_models: FormModels) -> None:
        self._rule_sets, self._form_models = rule_sets, form_models
        self._lexicon, self._pairs = rule_sets.lexicon, rule_sets.pairs
        self._row_counts = np.array([len(entries) for entries in self._lexicon.by_tag])
        self._get_near_tags = lru_cache(maxsize=10_000)(self._pairs.find_nearest_tags)
        self._get_cell_order = lru_cache(maxsize=10_000)(self._order_near_cells)
        self._get_lemma_features = lru_cache(maxsize=10_000)(self._describe_lemma_rules)
        self._get_cell_features = lru_cache(maxsize=50_000)(self._describe_cell_rules)
        self._get_uniform_rules = lru_cache(maxsize=10_000)(self._build_uniform_rules)
        self._get_pivots = lru_cache(maxsize=10_000)(self._find_pivots)
        self._get_donors = lru_cache(maxsize=10_000)(self._find_donors)
        self._get_triples = lru_cache(maxsize=10_000)(self._find_triples)

    def count_rows(self, key: str) -> int:
        """Return the number of training rows with the tag `key`."""
        tag_index = self._lexicon.tags.index.get(key)
        return 0 if tag_index is None else len(self._lexicon.by_tag[tag_index])

    def list_first(self, query: Query) -> Plan[list[HypothesisList]]:
        """Return the list of the source that is cheapest among the reliable ones."""
        if rule_set := self._get_uniform_rules(query.tag_key):
            return (yield from self._apply_lemma_rules(query, rule_set))
        for tag_index in self._get_cell_order(query.tag_key) if query.known else ():
            if tag_index in query.known:
                return (
                    yield from self._apply_cell_rules(
                        "cell", query, {tag_index: (query.known[tag_index], 0.0)}
                    )
                )
        return [] if query.known else (yield from self.list_lemma(query))

    def list_lemma(self, query: Query) -> Plan[list[HypothesisList]]:
        rule_set = self._rule_sets.get_tag_rules(query.tag_key)
        return (yield from self._apply_lemma_rules(query, rule_set)) if rule_set else []

    def list_cells(self, query: Query) -> Plan[list[HypothesisList]]:
        tag_indices = [index for index in self._get_cell_order(query.tag_key) if index in query.known]
        if len(tag_indices) < _CELL_COUNT and len(query.known) > len(tag_indices):
            distances = self._pairs.get_distances(query.tag_key)
            own_index = self._lexicon.tags.index.get(query.tag_key)
            nearest = sorted(query.known.keys() - {own_index}, key=lambda i: (distances[i], i))[
                :_NEAR_TAG_COUNT
            ]
            tag_indices = self._order_cells(query.tag_key, nearest)
        tag_indices = tag_indices[:_CELL_COUNT]
        if all(self._row_counts[index] >= _AMPLE_TAG_SIZE for index in tag_indices):
            del tag_indices[_AMPLE_CELL_COUNT:]
        forms = {index: (query.known[index], 0.0) for index in tag_indices}
        return (yield from self._apply_cell_rules("cell", query, forms))

    def list_pivots(self, query: Query) -> Plan[list[HypothesisList]]:
        pivots = [index for index in self._get_pivots(query.tag_key) if index not in query.known]
        rankings = yield from self._predict_cells(query, pivots[:_PIVOT_COUNT])
        forms = {index: ranking[0] for index, ranking in rankings.items()}
        return (yield from self._apply_cell_rules("pivot", query, forms))

    def list_rare(self, query: Query) -> Plan[list[HypothesisList]]:
        """Return the lists of analogies, neighbours, splices and morphs."""
        key = query.tag_key
        neighbours = self._get_near_tags(key, _NEAR_TAG_COUNT)[:_NEIGHBOUR_COUNT]
        needed = [
            *neighbours,
            *self._get_donors(key),
            *(index for triple in self._get_triples(key) for index in triple),
        ]
        rankings = yield from self._predict_cells(query, dict.fromkeys(needed))
        return [
            *_count_lists(self._solve_analogies(query, rankings)),
            *_count_lists(
                [
                    self._copy_neighbour(query, index, rankings[index])
                    for index in neighbours
                    if index in rankings
                ]
            ),
            *self._splice_affixes(query, rankings),
            *self._compose_morphs(query),
        ]

    def _predict_cells(self, query: Query, tag_indices: Iterable[int]) -> Plan[dict[int, Ranking]]:
        """Return the known form of each cell, or else the few best that its rules give the lemma."""
        rankings, searches = {}, {}
        for index in tag_indices:
            if index in query.known and self._lexicon.tags.keys[index] != query.tag_key:
                rankings[index] = [(query.known[index], 0.0)]
            elif rule_set := self._rule_sets.get_tag_rules(self._lexicon.tags.keys[index]):
                searches[index] = Search(rule_set, query.lemma, NARROW_BEAM)
        for index, result in zip(searches, (yield list(searches.values()))):
            if ranking := read_result(result)[0]:
                rankings[index] = ranking[:3]
        return rankings

    def _apply_lemma_rules(self, query: Query, rule_set: RuleSet) -> Plan[list[HypothesisList]]:
        search = query.create_search(rule_set, query.lemma)
        ranking, outside = read_result((yield [search])[0])
        if not ranking:
            return []
        direct, agreement = self._get_lemma_features(query.tag_key)
        features = SourceFeatures(1, log(1 + rule_set.size), direct, 0, 0, ranking[0][1], agreement, outside)
        return [HypothesisList("lemma", (), features, ranking, search)]

    def _describe_lemma_rules(self, key: str) -> tuple[float, float]:
        entries = self._lexicon.by_tag[self._lexicon.tags.index[key]] if self.count_rows(key) else []
        agreement = measure_agreement([(entry.lemma, entry.form) for entry in entries[:SAMPLE_SIZE]])
        return log(1 + len(entries)), _compute_log_odds(agreement)

    def _build_uniform_rules(self, key: str) -> RuleSet | None:
        """Return the tag's own rules, with no shared evidence, if nearly all its rows take one rule."""
        if self.count_rows(key) < _MIN_UNIFORM_ROWS:
            return None
        entries = self._lexicon.by_tag[self._lexicon.tags.index[key]][:_MAX_UNIFORM_SAMPLE]
        if max(Counter([entry.example.rule for entry in entries]).values()) < _UNIFORM_FRACTION * len(
            entries
        ):
            return None
        return self._rule_sets.learn_pairs([(entry.lemma, entry.form) for entry in entries])

    def _apply_cell_rules(
        self, source: str, query: Query, forms: dict[int, tuple[str, float]]
    ) -> Plan[list[HypothesisList]]:
        """Return a list for each of `forms`, which gives a form and its cost by tag index."""
        key, lists = query.tag_key, []
        searches = [
            query.create_search(self._rule_sets.get_cell_rules(index, key), form)
            for index, (form, _) in forms.items()
        ]
        for (index, (form, cost)), search, result in zip(forms.items(), searches, (yield searches)):
            ranking, outside = read_result(result)
            if ranking:
                support, direct, distance, agreement = self._get_cell_features(index, key)
                features = SourceFeatures(
                    1, support, direct, distance, cost, ranking[0][1], agreement, outside, log(len(forms))
                )
                lists.append(HypothesisList(source, ((index, form),), features, ranking, search))
        return lists

    def _describe_cell_rules(self, tag_index: int, key: str) -> tuple[float, float, float, float]:
        direct_count, pair_count, agreement = self._pairs.get_statistics(tag_index, key)
        distance = self._pairs.get_distances(key)[tag_index]
        return log(pair_count), log(1 + direct_count), log(1 + distance), _compute_log_odds(agreement)

    def _order_near_cells(self, key: str) -> list[int]:
        return self._order_cells(key, self._pairs.find_nearest_tags(key, _RANKED_TAG_COUNT))

    def _find_pivots(self, key: str) -> list[int]:
        """Return the near tags that have lemmas which `key` lacks, the most predictive first."""
        columns, tag_index = self._lexicon.forms_by_tag, self._lexicon.tags.index.get(key)
        own = {} if tag_index is None else columns[tag_index]
        informative = [
            index
            for index in self._get_near_tags(key, _NEAR_TAG_COUNT)
            if len(columns[index].keys() - own.keys()) > _MIN_NEW_LEMMA_FRACTION * len(own)
        ]
        return self._order_cells(key, informative)

    def _order_cells(self, key: str, tag_indices: Sequence[int]) -> list[int]:
        """Return those of `tag_indices` that have pairs with `key`, the most predictive first."""
        distances = self._pairs.get_distances(key)
        scores = {
            index: log(statistics.agreement)
            + 0.3 * log(1 + statistics.direct_count)
            - 0.15 * distances[index]
            for index in tag_indices
            if (statistics := self._pairs.get_statistics(index, key)).pair_count
        }
        return sorted(scores, key=lambda index: -scores[index])

    def _find_triples(self, key: str) -> list[tuple[int, int, int]]:
        """Return the nearest and best attested (c, b, a), with no one tag in too many of them."""
        tags, distances = self._lexicon.tags, self._pairs.get_distances(key)
        rarity = 1.5 / np.sqrt(self._row_counts)
        triple_costs: dict[tuple[int, int, int], float] = {}
        for a in self._get_near_tags(key, _NEAR_TAG_COUNT):
            firsts, seconds = tags.find_pairs(tags.hash_features(key) - tags.feature_hashes[a])
            costs = (distances[a] + distances[seconds]) / 2 + rarity[a] + rarity[firsts] + rarity[seconds]
            usable = [
                i
                for i in np.argsort(costs, kind="stable")[:5]
                if a != firsts[i] != seconds[i] and distances[seconds[i]]
            ]
            for rank, i in enumerate(usable):
                c, b = int(firsts[i]), int(seconds[i])
                triple_costs.setdefault((c, min(a, b), max(a, b)), costs[i] + 0.4 * rank)
        return sorted(triple_costs, key=triple_costs.__getitem__)[:_ANALOGY_COUNT]

    def _solve_analogies(self, query: Query, rankings: dict[int, Ranking]) -> list[HypothesisList]:
        forms = {index: ranking[0][0] for index, ranking in rankings.items()}
        triples = [triple for triple in self._get_triples(query.tag_key) if forms.keys() >= set(triple)]
        distances, lists = self._pairs.get_distances(query.tag_key), []
        for (c, b, a), solutions in zip(
            triples, solve_analogies([(forms[c], forms[b], forms[a]) for c, b, a in triples])
        ):
            if solutions:
                features = SourceFeatures(
                    support=log(min(self._row_counts[index] for index in (c, b, a))),
                    direct=sum(index in query.known for index in (c, b, a)),
                    distance=log(1 + distances[c]),
                    cost=sum(rankings[index][0][1] for index in (c, b, a)),
                    entropy=log(len(solutions)),
                    agreement=solutions[0] in (forms[b], forms[a]),
                )
                cells = tuple((index, forms[index]) for index in (c, b, a))
                lists.append(
                    HypothesisList(
                        "analogy", cells, features, [(form, features.entropy) for form in solutions]
                    )
                )
        return lists

    def _copy_neighbour(self, query: Query, tag_index: int, ranking: Ranking) -> HypothesisList:
        features = SourceFeatures(
            support=log(self._row_counts[tag_index]),
            direct=tag_index in query.known,
            distance=log(1 + self._pairs.get_distances(query.tag_key)[tag_index]),
            entropy=ranking[0][1],
            agreement=_compute_log_odds(self._pairs.get_statistics(tag_index, query.tag_key).agreement),
        )
        return HypothesisList("neighbour", ((tag_index, ranking[0][0]),), features, ranking)

    def _find_donors(self, key: str) -> list[int]:
        """Return the nearest tags, and for each feature of `key` the nearest three that have it."""
        tags, order = self._lexicon.tags, self._pairs.find_nearest_tags(key, 200)
        donors = order[:_NEIGHBOUR_COUNT]
        for feature in tags.get_features(key):
            donors += [index for index in order if feature in tags.get_features(tags.keys[index])][:3]
        return list(dict.fromkeys([*([tags.index[key]] if key in tags.index else []), *donors]))

    def _splice_affixes(self, query: Query, rankings: dict[int, Ranking]) -> list[HypothesisList]:
        donors = [index for index in self._get_donors(query.tag_key) if index in rankings]
        distances = self._pairs.get_distances(query.tag_key)
        pieces = [
            (form, _DONOR_DISTANCE_COST * distances[index] + (cost if rank else 0))
            for index in donors
            for rank, (form, cost) in enumerate(rankings[index])
        ]
        lattice = build_splice_lattice(query.lemma, [*pieces, (query.lemma, _BARE_LEMMA_COST)])
        exponents, *others = self._form_models.get_acceptors(query.tag_key, _SPLICE_WEIGHTS)
        lattice = rescore_lattice(lattice, self._form_models.classes, [exponents]).prune(
            weight=_EXPONENT_BEAM
        )
        paths = find_shortest_paths(
            rescore_lattice(lattice, self._form_models.classes, others), _SPLICE_COUNT, _SPLICE_BEAM
        )
        if not (ranking := normalize_costs([(form, cost / _SPLICE_TEMPERATURE) for form, cost in paths])):
            return []
        features = SourceFeatures(distance=log(1 + distances.min()), entropy=ranking[0][1])
        return [
            HypothesisList(
                "splice", tuple((index, rankings[index][0][0]) for index in donors), features, ranking
            )
        ]

    @cached_property
    def _morph_generator(self) -> MorphGenerator:
        tags = {key: key for key in self._lexicon.tags.keys}
        return MorphGenerator(Morphology(self._rule_sets.alphabet, self._lexicon, tags, get_part_of_speech))

    def _compose_morphs(self, query: Query) -> list[HypothesisList]:
        if self.count_rows(query.tag_key) or not (
            ranking := self._morph_generator.rank_forms(query.lemma, query.tag_key, 20)
        ):
            return []
        distance = log(1 + self._pairs.get_distances(query.tag_key).min())
        return [
            HypothesisList("morphs", (), SourceFeatures(distance=distance, entropy=ranking[0][1]), ranking)
        ]


def _count_lists(lists: list[HypothesisList]) -> list[HypothesisList]:
    """Return all the lists of one source, with their number as a feature."""
    return [item._replace(features=item.features._replace(list_count=log(len(lists)))) for item in lists]


def _compute_log_odds(probability: float) -> float:
    return log(probability / (1.01 - probability))
