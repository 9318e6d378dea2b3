"""Compound boundaries, which some treebanks mark in lemmas: Finnish *vuosi#kymmen*, Estonian *raud_tee*.

The marker is removed before rules are induced, and a classifier inserts it into unseen lemmas.
"""

from collections import Counter
from collections.abc import Callable, Container, Iterable
from functools import cache, partial
from itertools import pairwise, repeat

from morphlattice.fst.limits import MAX_WORD_LENGTH
from morphlattice.lemmatizer.sparse_features import TrainingInstances, Weights
from morphlattice.lemmatizer.spelling import lower_case
from morphlattice.lemmatizer.vocabulary import Pair

_MARKERS = "#_|+="
_MIN_MARKED_FRACTION = 0.01
_MIN_PART_LENGTH = 3
_L2_PENALTY = 0.5
_MIN_LOG_ODDS = -0.5
_PROPERTY = "joint"
_ROLES = ("first", "word", "form"), ("later", "word"), ("start",)
"""The kinds of piece looked up left of a boundary, right of it, and at the start of its right side."""
_ZEROS = repeat(0.0)

Sides = tuple[str | None, str | None, int, int, int]
"""Each side's attested kinds, the number of attested starts of the right side, and each side's length."""


def find_boundary_marker(pairs: Iterable[Pair]) -> str:
    """Return the marker that is inside many lemmas but not their forms, or an empty string."""
    distinct = set(pairs)
    counts = Counter(
        candidate
        for form, lemma in distinct
        for candidate in _MARKERS
        if candidate in lemma[1:-1] and candidate not in form
    )
    return next(
        (marker for marker, n in counts.most_common(1) if n > _MIN_MARKED_FRACTION * len(distinct) + 1), ""
    )


def remove_boundary_markers(form: str, lemma: str, marker: str) -> str:
    """Return `lemma` with each boundary written as in `form`: as a hyphen, or not at all."""
    if not marker or marker not in lemma[1:-1] or marker in form:
        return lemma
    unmarked, *parts = lemma.split(marker)
    for part in parts:
        unmarked += "-" * lower_case(form).startswith(lower_case(unmarked) + "-") + part
    return unmarked or lemma


class CompoundSplitter:
    """A classifier of compound boundaries."""

    def __init__(self, marker: str, pairs: Iterable[Pair], weights: Weights | None = None) -> None:
        """`pairs` are the training forms with their marked lemmas. `weights=None` fits them on those."""
        self.marker = marker
        self._forms: dict[str, dict[str, None]] = {}
        for form, lemma in pairs:
            self._forms.setdefault(lower_case(lemma), {})[lower_case(form)] = None
        self._piece_counts = Counter(piece for lemma in self._forms for piece in self._list_pieces(lemma))
        self.weights = self._fit_weights() if weights is None else weights
        texts = {text for _, text in self._piece_counts}
        self._lookups = [
            {
                text: known_kinds for text in texts if (known_kinds := self._get_piece_kinds(kinds, (), text))
            }.get
            for kinds in _ROLES
        ]
        weight = self.weights.get(_PROPERTY, {}).get
        self._get_weight, self._score_sides = (
            weight,
            cache(lambda sides: sum(map(weight, _extract_side_features(sides), _ZEROS))),
        )

    def _list_pieces(self, lemma: str) -> set[tuple[str, str]]:
        """Return the (kind, text) pieces that `lemma` attests: words, forms, parts and their starts."""
        parts = lemma.split(self.marker)
        pieces = {("word", part) for part in parts} | {("form", form) for form in self._forms[lemma]}
        pieces |= {("first", part) for part in parts[:-1]} | {("later", part) for part in parts[1:]}
        return pieces | {("start", part[:n]) for part in parts for n in (4, 5) if len(part) >= n}

    def _fit_weights(self) -> Weights:
        """Return weights fitted on every split offset of each lemma, without its own pieces."""
        instances = TrainingInstances()
        for lemma, forms in self._forms.items():
            unmarked, excluded_pieces = (
                remove_boundary_markers(next(iter(forms)), lemma, self.marker),
                self._list_pieces(lemma),
            )
            boundaries, end = set(), 0
            for part in lemma.split(self.marker)[:-1]:
                boundaries.add(end := unmarked.find(part, end) + len(part))
            start, lookups = 0, [partial(self._get_piece_kinds, kinds, excluded_pieces) for kinds in _ROLES]
            for offset in _list_split_offsets(unmarked):
                feature_names = _extract_side_features(
                    _describe_sides(unmarked, start, offset, *lookups)
                ) + _extract_letter_features(unmarked, offset)
                columns = instances.get_columns([_PROPERTY], feature_names)
                instances.add_instance([([], []), (columns, [1.0] * len(columns))], offset in boundaries)
                start = offset if offset in boundaries else start
        return instances.fit_weights(_L2_PENALTY, {_PROPERTY: {"": -1.0}})

    def _get_piece_kinds(
        self, kinds: Iterable[str], excluded_pieces: Container[tuple[str, str]], text: str
    ) -> str:
        """Return those of `kinds` that `text` is attested as, not counting `excluded_pieces`."""
        return " ".join(
            [
                kind
                for kind in kinds
                if self._piece_counts.get((kind, text), 0) > ((kind, text) in excluded_pieces)
            ]
        )

    def insert_markers(self, lemma: str) -> str:
        """Return an unseen `lemma` with the marker at each predicted boundary."""
        word, boundaries = lower_case(lemma), [0]
        for offset in _list_split_offsets(word) if self.marker not in word else ():
            log_odds = self._score_sides(_describe_sides(word, boundaries[-1], offset, *self._lookups))
            if (
                log_odds + sum(map(self._get_weight, _extract_letter_features(word, offset), _ZEROS))
                > _MIN_LOG_ODDS
            ):
                boundaries.append(offset)
        if len(boundaries) == 1:
            return lemma
        first, *later = (lemma[start:end] for start, end in pairwise([*boundaries, len(lemma)]))
        return self.marker.join([first, *(part.removeprefix("-") for part in later)])


def _describe_sides(word: str, start: int, offset: int, *lookups: Callable[[str], str | None]) -> Sides:
    """Describe the text from the boundary `start` to `offset`, and the rest. `lookups` follow `_ROLES`."""
    get_left_kinds, get_right_kinds, get_start_kinds = lookups
    left, right = word[start:offset].lstrip("-"), word[offset:].removeprefix("-")
    right_length = len(right)
    start_count = bool(right_length > 3 and get_start_kinds(right[:4])) + bool(
        right_length > 4 and get_start_kinds(right[:5])
    )
    return (
        get_left_kinds(left),
        get_right_kinds(right),
        start_count,
        len(left[:7]),
        right_length if right_length < 9 else 9,
    )


def _extract_side_features(sides: Sides) -> list[str]:
    before, after, starts, left, right = sides
    return [
        "",
        f"left {before or ''}",
        f"right {after or ''}",
        f"left {left} {bool(before)}",
        f"right {right} {bool(after)} {starts}",
        f"both {bool(before)} {bool(after)} {starts} {min(right, 5)}",
    ]


def _extract_letter_features(word: str, offset: int) -> list[str]:
    left, right = word[:offset], word[offset:]
    l1, l2, r1, r2 = left[-1], left[-2:], right[0], right[:2]
    return [
        *("< " + l1, "< " + l2, "< " + left[-3:], "< " + left[-4:]),
        *("> " + r1, "> " + r2, "> " + right[:3], "> " + right[:4]),
        *(f"<> {l1}{r1}", f"<> {l2}{r2}"),
    ]


def _list_split_offsets(word: str) -> list[int]:
    """Return the possible boundary offsets: before an inner hyphen, or between letters far from the edges."""
    inner = range(_MIN_PART_LENGTH, len(word) - _MIN_PART_LENGTH + 1)
    offsets = range(1, len(word) - 1) if len(word) <= MAX_WORD_LENGTH else ()
    return [
        offset
        for offset in offsets
        if word[offset] == "-" or offset in inner and word[offset - 1 : offset + 1].isalpha()
    ]
