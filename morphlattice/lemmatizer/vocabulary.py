"""The lemmas of each training form, counted and indexed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from morphlattice.formats.treebanks import Token
from morphlattice.fst.limits import MAX_WORD_LENGTH
from morphlattice.lemmatizer.spelling import count_common_prefix, format_edit, lower_case

Pair = tuple[str, str]
"""A form and its lemma."""

_MIN_STEM_LENGTH, _MAX_LEMMA_ENDING_LENGTH = 3, 3
_MAX_RELATED_LEMMAS = 2


class InflectionTable:
    """The (form, lemma) pairs of inflection tables, which have no frequencies."""

    def __init__(self, pairs: Iterable[Pair] = ()) -> None:
        self.pairs = list(dict.fromkeys(pairs))
        self.lemmas = {lemma for _, lemma in self.pairs}
        self.by_form: dict[str, list[str]] = {}
        for form, lemma in [*self.pairs, *((lemma, lemma) for lemma in sorted(self.lemmas))]:
            self.by_form.setdefault(lower_case(form), []).append(lemma)


class Vocabulary:
    """Indices over the counts of training `tokens`."""

    def __init__(self, tokens: Mapping[Token, int], inflection_table: InflectionTable) -> None:
        self.tokens, self.inflection_table = tokens, inflection_table
        self.counts: dict[tuple[str, ...], dict[str, int]] = defaultdict(dict)
        """Each lemma's count for (lower-case form,), and for that with the exact form, UPOS, or all tags."""
        self.lemmas: Counter[str] = Counter()
        self.classes: set[tuple[str, str]] = set()
        """Lower-case lemmas, each with a UPOS that it had."""
        for (form, lemma, upos, feats), count in tokens.items():
            lower_form = lower_case(form)
            keys: list[tuple[str, ...]] = [(lower_form,), (lower_form, "as", form)]
            if upos:
                keys += [(lower_form, upos), (lower_form, upos, feats)]
                self.classes.add((lower_case(lemma), upos))
            for key in keys:
                counts = self.counts[key]
                counts[lemma] = counts.get(lemma, 0) + count
            self.lemmas[lemma] += count
        self.counts = dict(self.counts)
        self.most_common_lemmas = {
            key[0]: max(counts, key=counts.__getitem__)
            for key, counts in self.counts.items()
            if len(key) == 1
        }
        self.pairs = list(
            dict.fromkeys((lower_case(token.form), lower_case(token.lemma)) for token in tokens)
        )
        self.edits: dict[str, list[str]] = {}
        """For each lower-case lemma, the edits that led to it."""
        self._lemma_by_stem: dict[str, str] = {}
        endings = {""}
        for form, lemma in self.pairs:
            self.edits.setdefault(lemma, []).append(format_edit(form, lemma))
            if len(form) > MAX_WORD_LENGTH:
                continue
            prefix_length = count_common_prefix(form, lemma)
            endings.update(form[offset:] for offset in range(max(prefix_length - 2, 2), prefix_length + 1))
            for offset in range(
                max(_MIN_STEM_LENGTH, prefix_length - 1, len(lemma) - _MAX_LEMMA_ENDING_LENGTH), len(form) + 1
            ):
                self._lemma_by_stem.setdefault(form[:offset], lemma)
        self._ending_suffixes = {
            ending[offset:]: ending[offset:] in endings
            for ending in endings
            for offset in range(len(ending) + 1)
        }
        """For each suffix of an ending, whether it is an ending itself."""

    def find_related_lemmas(self, word: str) -> dict[str, int]:
        """Return the lemmas of known forms that differ from `word` by a known ending, with the ending's
        length.

        This finds stems that no rule derives: *kädessä* starts like *käden*, a form of *käsi*.
        """
        ending_lengths: dict[str, int] = {}
        for offset in range(len(word), _MIN_STEM_LENGTH - 1, -1):
            if (is_ending := self._ending_suffixes.get(word[offset:])) is None:
                break
            if is_ending and (lemma := self._lemma_by_stem.get(word[:offset])):
                ending_lengths.setdefault(lemma, len(word) - offset)
                if len(ending_lengths) == _MAX_RELATED_LEMMAS:
                    break
        return ending_lengths
