"""Vowel detection: from Unicode properties, or from symbol adjacency in scripts where those find few."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

_VOWEL_LETTERS = frozenset("aeiouyæøœıəɛɔɪʊɨʉɯɑɒɐʌɤɜɘɵɚɝɞɶʏᵻαεηιουωаеиоуыэюяіәөүұєѣ")
_VOWEL_NAME_PARTS = ("VOWEL", "JUNGSEONG", "FATHA", "DAMMA", "KASRA", "HEBREW POINT")
_NON_VOWEL_NAME_PARTS = ("DAGESH", "DOT", "SHORT I", "SHORT U")


def find_vowels(words: Sequence[Sequence[str]]) -> list[str]:
    """Return the sorted vowels of `words`, which are sequences of symbols."""
    counts = Counter(symbol for word in words for symbol in word)
    vowels = [symbol for symbol in counts if is_vowel(symbol)]
    if sum(counts[vowel] for vowel in vowels) < 0.12 * counts.total():
        vowels = _run_sukhotin(words, [symbol for symbol, _ in counts.most_common(200) if symbol != " "])
    return sorted(vowels)


def is_vowel(symbol: str) -> bool:
    """Return whether the base letter or Unicode name of `symbol` identifies it as a vowel."""
    letter = symbol.lstrip("‹ˈˌ")[:1] or symbol[0]
    name = unicodedata.name(letter, "")
    if any(part in name for part in _NON_VOWEL_NAME_PARTS) and "LATIN" not in name:
        return False
    base = unicodedata.normalize("NFD", letter)[0].lower()
    return base in _VOWEL_LETTERS or symbol == "‹wa›" or any(part in name for part in _VOWEL_NAME_PARTS)


def _run_sukhotin(words: Sequence[Sequence[str]], symbols: list[str]) -> list[str]:
    """Return the vowels by Sukhotin's algorithm: a vowel adjoins consonants more often than vowels."""
    index = {symbol: i for i, symbol in enumerate(symbols)}
    adjacency_counts = np.zeros((len(symbols), len(symbols)))
    for (left, right), count in Counter(pair for word in words for pair in zip(word, word[1:])).items():
        if left != right and left in index and right in index:
            adjacency_counts[index[left], index[right]] += count
    adjacency_counts += adjacency_counts.T
    scores = adjacency_counts.sum(axis=1)
    vowels = []
    while symbols and scores.max() > 0:
        best = int(scores.argmax())
        vowels.append(symbols[best])
        scores -= 2 * adjacency_counts[best]
        scores[best] = -np.inf
    return vowels
