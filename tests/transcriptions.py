"""A model-written toy language in IPA segments, with a past tense like the English one."""

from itertools import product

ONSETS = ["p", "b", "k", "g", "m", "f", "ts", "s n"]
VOWELS = ["a", "ɔ", "uː", "aɪ", "ɛ"]
ENDINGS = {"p": "t", "k": "t", "s": "t", "f": "t", "b": "d", "g": "d", "z": "d", "m": "d", "l": "d"}
ENDINGS |= {"t": "ɪ d", "d": "ɪ d"}
STRONG = ["s l ɪ ŋ", "k l ɪ ŋ", "f l ɪ ŋ", "s t r ɪ ŋ", "r ɪ ŋ", "s p r ɪ ŋ"]
PAST = "V;PST"


def verbs(tag=PAST):
    weak = [
        (f"{onset} {vowel} {coda}", f"{onset} {vowel} {coda} {ending}", tag)
        for onset, vowel, (coda, ending) in product(ONSETS, VOWELS, ENDINGS.items())
    ]
    weak += [(f"{onset} ɪ n", f"{onset} ɪ n d", tag) for onset in ONSETS]
    return weak + [(lemma, lemma.replace("ɪ", "ʌ"), tag) for lemma in STRONG]
