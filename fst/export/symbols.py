"""The symbols of an exported transducer: characters, letters with combining marks, and features.

A symbol's label is its code point. A multi-character symbol takes a free label from the top of Unicode, so
that a word is still a `str` with one character per label.
"""

import re
import string
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

OTHER, CONSONANT, VOWEL, KEEP = map(chr, range(0x10FFFF, 0x10FFFB, -1))
"""Any symbol outside the table; the two wildcards of a pattern; in an output, the symbol that was read."""

# foma reads a character and the marks of these blocks that follow it as one symbol.
_CLUSTER = ".[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe20-\ufe2f]*"
_COMMON_CHARACTERS = string.ascii_letters + string.digits + " -'."


class ExportSymbols:
    """The symbols of `words` in both cases, ASCII letters and digits, and the features of `tags`."""

    def __init__(self, words: Iterable[str], tags: Sequence[str], is_vowel: Callable[[str], bool]) -> None:
        features = split_features(tags)
        attested = set(chain.from_iterable(re.findall(_CLUSTER, word, re.S) for word in set(words)))
        clusters = attested | set(_COMMON_CHARACTERS)
        clusters |= {cluster.swapcase() for cluster in clusters if len(cluster.swapcase()) == len(cluster)}
        self.feature_names = sorted(set(chain(*features)), key=lambda name: (-len(name), name))
        self.names = {ord(cluster): cluster for cluster in clusters if len(cluster) == 1}
        free_labels = self.generate_free_labels()
        self._labels = {
            name: name if len(name) == 1 else next(free_labels)
            for name in (*sorted(clusters), *self.feature_names)
        }
        self.names = {ord(label): name for name, label in self._labels.items()}
        self.letters = [self._labels[cluster] for cluster in sorted(clusters)] + [OTHER]
        self.vowels = frozenset(self._labels[cluster] for cluster in clusters if is_vowel(cluster))
        self.tag_labels = {tag: "".join(map(self._labels.__getitem__, f)) for tag, f in zip(tags, features)}
        self._has_clusters = any(len(cluster) > 1 for cluster in clusters)
        self._input_pattern = re.compile("|".join([*map(re.escape, self.feature_names), _CLUSTER]), re.S)

    def generate_free_labels(self) -> Iterator[str]:
        return (chr(code) for code in range(ord(KEEP) - 1, 0, -1) if code not in self.names)

    def encode_word(self, word: str) -> str:
        """Return the labels of `word`. A symbol outside the table keeps its code points."""
        return re.sub(_CLUSTER, self._encode_match, word, flags=re.S) if self._has_clusters else word

    def encode_input(self, text: str) -> str:
        """Return the labels of `text` by longest match, as HFST and foma read it: `C+V` ends in a feature."""
        return self._input_pattern.sub(self._encode_match, text)

    def _encode_match(self, match: re.Match[str]) -> str:
        return self._labels.get(match[0], match[0])

    def decode_word(self, labels: str) -> str:
        return labels.translate(self.names)

    def expand_token(self, token: str) -> list[str]:
        """Return the labels that one token of a pattern matches."""
        if token not in (CONSONANT, VOWEL):
            return [token]
        return [label for label in self.letters if (label in self.vowels) == (token == VOWEL)]


def split_features(tags: Sequence[str]) -> list[list[str]]:
    """Return each tag's top-level features as `+FEATURE`.

    The separator is the first of `;|.,` that any tag has outside brackets, so `V;V.PTCP` has two features.
    """
    for separator in ";|.,":
        features = [_split_top_level(tag, separator) for tag in tags]
        if any(len(parts) > 1 for parts in features):
            break
    return [[f"+{part.strip()}" for part in parts if part.strip()] for parts in features]


def _split_top_level(tag: str, separator: str) -> list[str]:
    parts, depth = [""], 0
    for character in tag:
        depth += (character == "(") - (character == ")")
        if character == separator and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return parts
