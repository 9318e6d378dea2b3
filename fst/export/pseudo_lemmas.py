"""Pseudo-lemmas, on which the grammar shows how it treats words that it has not seen."""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from morphlattice.fst.alphabet.vowels import is_vowel

_MAX_ATTEMPTS_PER_LEMMA = 30
_MAX_ENDING_LENGTH, _MIN_LENGTH = 7, 6


def generate_pseudo_lemmas(paradigms: Mapping[str, Sequence[str]]) -> Iterator[tuple[str, Sequence[str]]]:
    """Yield distinct new lemmas with their tags, in a fixed order. `paradigms` has the known lemmas' tags.

    Each joins the start of one lemma to the end of another with the same tags, where both have the same
    last character and last vowel, which preserves phonotactics and vowel harmony.
    """
    generator, lemmas, seen = random.Random(0), sorted(paradigms), set(paradigms)
    classes = {tags: index for index, tags in enumerate(dict.fromkeys(map(tuple, paradigms.values())))}
    class_indices = {lemma: classes[tuple(paradigms[lemma])] for lemma in lemmas}

    def describe_start(lemma: str, cut: int) -> tuple[int, str, str]:
        return class_indices[lemma], lemma[cut - 1], next(filter(is_vowel, reversed(lemma[:cut])), "")

    starts: dict[tuple[int, str, str], list[str]] = defaultdict(list)
    for lemma in lemmas:
        for cut in range(1, len(lemma)):
            starts[describe_start(lemma, cut)].append(lemma[:cut])
    max_length = max(map(len, lemmas), default=0)
    for _ in range(_MAX_ATTEMPTS_PER_LEMMA * len(lemmas)):
        if len(lemma := generator.choice(lemmas)) > 1:
            cut = len(lemma) - generator.randint(1, min(len(lemma) - 1, _MAX_ENDING_LENGTH))
            spliced = generator.choice(starts[describe_start(lemma, cut)]) + lemma[cut:]
            if spliced not in seen and min(len(lemma), _MIN_LENGTH) <= len(spliced) <= max_length:
                seen.add(spliced)
                yield spliced, paradigms[lemma]
