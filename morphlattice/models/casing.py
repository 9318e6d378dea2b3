"""Rare capitals: a word is queried with them in lower case, and they are restored in the result."""

import unicodedata
from dataclasses import dataclass

from morphlattice.fst.alphabet.symbols import Alphabet, normalize_text, split_letter
from morphlattice.fst.induction.align import align_pairs


@dataclass(frozen=True, slots=True)
class LoweredWord:
    """A word and its `text` with rare capitals in lower case. False if the two are equal."""

    original: str
    text: str
    has_dotless_i: bool = False
    """Whether the language has ı, so that I is its capital and İ that of i."""

    def __bool__(self) -> bool:
        return self.text != self.original

    def restore(self, form: str) -> str:
        """Return `form` with the capitals of `original`.

        An initial capital goes to the token that has the stem. An upper-case word gives an upper-case form,
        unless the form only adds a suffix, as on an acronym.
        """
        if not self:
            return form
        letters = list(unicodedata.normalize("NFC", form))
        (blocks,) = align_pairs([(self.text, "".join(letters))])
        alignment = {source + i: target + i for source, target, length in blocks for i in range(length)}
        if self.original[1:] == self.original[1:].lower():
            start = "".join(letters[: min(alignment.values(), default=0)]).rfind(" ") + 1
            first = letters[start]
            letters[start] = self.original[0] if first == self.text[0] else self._keep_dot(first).title()
        elif self.original.isupper() and not "".join(letters).startswith(self.text):
            letters = [self._keep_dot(letter).upper() for letter in letters]
        else:
            for source, target in alignment.items():
                letters[target] = self.original[source]
        restored = "".join(letters)
        return restored if unicodedata.is_normalized("NFC", form) else unicodedata.normalize("NFD", restored)

    def _keep_dot(self, letter: str) -> str:
        return "İ" if self.has_dotless_i and letter == "i" else letter


def lower_rare_capitals(word: str, alphabet: Alphabet) -> LoweredWord:
    """Lower each capital of `word` that is rare or unseen in `alphabet`, and rarer than its lower case."""
    if alphabet.segmenter or word == word.lower():
        return LoweredWord(word, word)
    original, has_dotless_i = normalize_text(word), "ı" in alphabet.symbols
    text = "".join(_lower_if_rare(letter, alphabet, has_dotless_i) for letter in original)
    return LoweredWord(original, text, has_dotless_i) if text != original else LoweredWord(word, word)


def _lower_if_rare(letter: str, alphabet: Alphabet, has_dotless_i: bool) -> str:
    def get_rank(letter: str) -> int:
        return alphabet.get_frequency_rank(split_letter(letter, alphabet.split_marks)[0])

    lower = "ı" if letter == "I" and has_dotless_i else letter.lower()[0]
    return lower if get_rank(letter) >= alphabet.common and get_rank(lower) < get_rank(letter) else letter
