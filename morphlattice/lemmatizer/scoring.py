"""Token accuracy of lemmas, overall and by kind of word, beside two baselines."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from morphlattice.formats.treebanks import Token, read_sentences
from morphlattice.formats.triples import normalize_word
from morphlattice.fst.errors import DataError

_FREQUENCY_BINS = (1, 2, 5, 20, 100)
_LENGTH_BINS = (1, 4, 7, 10, 13)


class LemmaScores(NamedTuple):
    """A group's token count, and the accuracy in percent of the predictions and of two baselines."""

    tokens: int
    accuracy: float
    identity: float
    most_common: float | None
    """The form's commonest lemma in training, or else the form. `None` without training data."""


def evaluate_lemmas(
    ref: str | Path, hyp: str | Path, *, train: str | Path | None = None, encoding: str | None = None
) -> dict[str, LemmaScores]:
    """Return the scores of `hyp`'s LEMMA column against `ref`'s, by group of words.

    `encoding` describes `ref` and `train`. Case is compared, Unicode form is not, and words without a lemma
    in `ref` are skipped.
    """
    gold, predicted = _read_tokens(ref, encoding), _read_tokens(hyp, None)
    for (line, word), (hyp_line, hyp_word) in zip(gold, predicted):
        if word.form != hyp_word.form:
            raise DataError(
                f"{hyp}:{hyp_line}: the word {hyp_word.form!r}, but {ref}:{line} has {word.form!r}"
            )
    if len(gold) != len(predicted):
        raise DataError(f"{hyp}: {len(predicted)} words for the {len(gold)} of {ref}; they must line up")
    lexicon: dict[str, Counter[str]] = defaultdict(Counter)
    for _, word in [] if train is None else _read_tokens(train, encoding):
        if word.lemma:
            lexicon[word.form][word.lemma] += 1
    triple_counts = Counter(
        (word.form, word.lemma, hyp_word.lemma) for (_, word), (_, hyp_word) in zip(gold, predicted)
    )
    correct_counts: dict[tuple[int, int, str], Counter[str]] = defaultdict(Counter)
    for (form, lemma, prediction), count in triple_counts.items():
        lemma_counts = lexicon[form]
        outputs = {
            "tokens": lemma,
            "prediction": prediction,
            "identity": form,
            "common": max(lemma_counts, key=lemma_counts.__getitem__, default=form),
        }
        for group in _list_groups(form, None if train is None else lemma_counts) if lemma else ():
            correct_counts[group].update({name: count for name, output in outputs.items() if output == lemma})
    if not correct_counts:
        raise DataError(f"{ref}: no word has a LEMMA to score against")
    return {
        group[-1]: _compute_scores(correct_counts[group], train is not None)
        for group in sorted(correct_counts)
    }


def _read_tokens(path: str | Path, encoding: str | None) -> list[tuple[int, Token]]:
    """Return each token of a CoNLL-U file, normalized, with its line number."""
    return [
        (sentence.first_line + offset, Token(normalize_word(token.form), normalize_word(token.lemma)))
        for sentence in read_sentences(path, encoding)
        for offset, token in zip(sentence.token_line_indices, sentence.tokens)
    ]


def _list_groups(form: str, lemma_counts: Counter[str] | None) -> Iterator[tuple[int, int, str]]:
    """Yield the report rows that `form` counts in, each as two sort keys and a name."""
    yield 0, 0, "all"
    if lemma_counts is not None:
        if len(lemma_counts) != 1:
            yield (1, 1, "ambiguous") if lemma_counts else (1, 0, "unseen")
        if lemma_counts:
            yield 2, *_find_bin("frequency", lemma_counts.total(), _FREQUENCY_BINS)
    yield 3, *_find_bin("length", max(len(form), 1), _LENGTH_BINS)


def _find_bin(name: str, value: int, bin_starts: Sequence[int]) -> tuple[int, str]:
    """Return the lower bound and the label of the bin that holds `value`."""
    bin_index = bisect(bin_starts, value)
    low = bin_starts[bin_index - 1]
    upper_label = (
        "+"
        if bin_index == len(bin_starts)
        else f"-{bin_starts[bin_index] - 1}"
        if bin_starts[bin_index] > low + 1
        else ""
    )
    return low, f"{name} {low}{upper_label}"


def _compute_scores(counts: Counter[str], has_train: bool) -> LemmaScores:
    accuracy, identity, common = (
        100 * counts[name] / counts["tokens"] for name in ("prediction", "identity", "common")
    )
    return LemmaScores(counts["tokens"], accuracy, identity, common if has_train else None)
