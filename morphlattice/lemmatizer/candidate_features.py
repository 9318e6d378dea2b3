"""A word's candidate lemmas and their features.

A candidate has real and binary features, which have one weight each, and properties, which have a weight for
each feature of the word and its context. So removing *-s* can score higher after *he* than after *the*.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from math import log

from morphlattice.fst.limits import MAX_WORD_LENGTH
from morphlattice.lemmatizer.spelling import format_edit, get_case_shape, list_casings, lower_case
from morphlattice.lemmatizer.vocabulary import Vocabulary

Word = tuple[str, str, str, str]
"""A form, the same in lower case, and its UPOS and FEATS, which may be empty."""

Names = tuple[str, ...]

Candidate = tuple[str, tuple[tuple[str, float], ...], Names, Names]
"""A lemma with its real features, binary features and properties."""

PRIOR_WEIGHTS = {"count": 1.0, "count as typed": 0.5, "lattice": 1.0, "listed": 3.0, "listed lemma": 1.0}
"""The prior mean of the weights."""

CHANGED, UNCHANGED, NO_EDIT = "changed True", "changed False", "edit >"
CASE_FAMILIES = [
    [f"case {form_shape} {casing}" for casing in ("title", "lower", "kept", "other")]
    for form_shape in ("title", "upper", "mixed")
]
"""Each candidate of a capitalised word has one property of one family."""

_MIN_CASE_COUNT = 3
_MAX_COST, _DEFAULT_COST = 4.5, 9.0
_NO_COUNTS: Mapping[str, int] = {}


def is_unseen(vocabulary: Vocabulary, word: Word) -> bool:
    """Return whether training lacks the form of `word`, or lacks it with these tags."""
    _, lower_form, upos, feats = word
    return (
        (lower_form, upos, feats) if feats else (lower_form, upos) if upos else (lower_form,)
    ) not in vocabulary.counts


def list_candidates(
    vocabulary: Vocabulary, word: Word, generated_costs: Mapping[str, float] | None
) -> str | list[Candidate]:
    """Return the candidates of `word`, or the lemma alone if there is only one.

    They are its attested lemmas and, if `generated_costs` is given, those lemmas, related lemmas and the
    form.
    """
    form, lower_form, upos, feats = word
    counts, edits = vocabulary.counts, vocabulary.edits
    attested_by_lemma: dict[str, Names] = {}  # lower-case lemmas, with their attested spellings
    count_tables: list[tuple[str, Mapping[str, int]]] = []
    related_lemmas, allows_recasing = _NO_COUNTS, True
    if form_counts := counts.get((lower_form,), _NO_COUNTS):
        exact_counts = counts.get((lower_form, "as", form), _NO_COUNTS)
        allows_recasing = (
            sum(exact_counts.values()) < _MIN_CASE_COUNT if lower_form != form else not exact_counts
        )
        if (
            generated_costs is None
            and len(form_counts) == 1
            and (not allows_recasing or lower_form == form and form in form_counts)
        ):
            return vocabulary.most_common_lemmas[lower_form]
        count_tables += ("count", form_counts), ("count as typed", exact_counts)
        if upos:
            count_tables.append(("count with UPOS", counts.get((lower_form, upos), _NO_COUNTS)))
            count_tables.append(
                (
                    "count with FEATS",
                    counts.get((lower_form, upos, feats), _NO_COUNTS) if feats else _NO_COUNTS,
                )
            )
    elif len(form) > MAX_WORD_LENGTH:
        return form
    else:
        related_lemmas = vocabulary.find_related_lemmas(lower_form)
    table_lemmas = (
        vocabulary.inflection_table.by_form.get(lower_form, ()) if generated_costs is not None else ()
    )
    for lemma in (*form_counts, *table_lemmas) if form_counts or table_lemmas else ():
        attested_by_lemma[lower_case(lemma)] = (*attested_by_lemma.get(lower_case(lemma), ()), lemma)
    if generated_costs is not None:
        probable_lemmas = [
            generated
            for generated, cost in generated_costs.items()
            if cost < _MAX_COST or upos or generated in edits
        ]
        for lemma in (
            (*probable_lemmas, *related_lemmas, lower_form)
            if upos or lower_form != form or not probable_lemmas
            else (*probable_lemmas, *related_lemmas)
        ):
            attested_by_lemma.setdefault(lemma, ())
    if len(attested_by_lemma) == 1 and lower_form == form and not (form_counts or table_lemmas):
        return lemma

    status, form_shape, candidates = "seen" if form_counts else "unseen", get_case_shape(form), []
    for lower_lemma, attested in attested_by_lemma.items():
        change, is_known = (
            format_edit(lower_form, lower_lemma) if lower_lemma != lower_form else ">",
            lower_lemma in edits,
        )
        real_features: tuple[tuple[str, float], ...] = ()
        binary_features: Names = ()
        properties: Names = ()
        if len(attested_by_lemma) > 1:  # Otherwise only the case is ambiguous.
            binary_features = _name_status_features(
                status,
                lower_lemma != lower_form,
                is_known,
                (lower_lemma, upos) in vocabulary.classes if upos else None,
            )
            properties = ("edit " + change, CHANGED) if lower_lemma != lower_form else (NO_EDIT, UNCHANGED)
            if form_counts:
                properties += (f"word {lower_form} {lower_lemma}",)
            if generated_costs is not None:
                real_features = (("lattice", -generated_costs.get(lower_lemma, _DEFAULT_COST)),)
                binary_features += _extract_lexicon_features(
                    vocabulary,
                    lower_lemma,
                    change,
                    related_lemmas.get(lower_lemma),
                    lower_lemma in generated_costs,
                )
        cases = list_casings(form, lower_lemma) if lower_form != form else {lower_lemma: "lower"}
        for lemma in dict.fromkeys([*attested, *(cases if allows_recasing else ())]) if attested else cases:
            count_bits = vocabulary.lemmas.get(lemma, 0).bit_length()
            case, lemma_features = _name_case_features(
                form_shape, cases.get(lemma, "other"), count_bits, is_known, lower_form != form and status
            )
            lemma_features, lemma_real_features = binary_features + lemma_features, real_features
            for name, lemma_counts in count_tables:
                lemma_real_features += (
                    (name, log((lemma_counts.get(lemma, 0) + 0.2) / (sum(lemma_counts.values()) + 0.4))),
                )
                lemma_features += (f"{name} {lemma in lemma_counts} {bool(lemma_counts)}",)
            if lemma in vocabulary.inflection_table.lemmas:
                lemma_features += ("listed" if lemma in table_lemmas else "listed lemma",)
            if lower_form == form:
                candidates.append((lemma, lemma_real_features, lemma_features, properties))
            else:
                candidates.append(
                    (lemma, lemma_real_features, (*lemma_features, f"{case} {change}"), (*properties, case))
                )
    return candidates if len(candidates) > 1 else candidates[0][0]


@cache
def _name_status_features(status: str, changed: bool, is_known: bool, in_class: bool | None) -> Names:
    return f"{status} {changed} {is_known}", *[f"class {is_known} {in_class}"] * (in_class is not None)


@cache
def _name_case_features(
    form_shape: str, casing: str, count_bits: int, is_known: bool, status: str | bool
) -> tuple[str, Names]:
    """Return the property and binary features of a casing. `count_bits` is the lemma count's bit length."""
    case = f"case {form_shape} {casing}"
    return case, (f"lemma {min(count_bits, 3)} {is_known} {case}", *[f"{case} {status}"] * bool(status))


def _extract_lexicon_features(
    vocabulary: Vocabulary, lemma: str, change: str, ending_length: int | None, is_generated: bool
) -> Names:
    """Return binary features for how a generated `lemma` relates to the known words."""
    edits, length = vocabulary.edits, len(lemma)
    binary_features = _name_length_features(
        length if length < 6 else 6, change == ">", lemma in edits, ending_length, is_generated
    )
    if lemma in edits:
        return *binary_features, *dict.fromkeys([f"paradigm {change} {other}" for other in edits[lemma][:4]])
    if lemma in vocabulary.most_common_lemmas:
        return *binary_features, "inflected"
    for offset in range(2, length - 3) if length <= MAX_WORD_LENGTH else ():
        if lemma[offset:] in edits:
            return *binary_features, f"head {min(length - offset, 6)}"
    return binary_features


@cache
def _name_length_features(
    length: int, is_unchanged: bool, is_known: bool, ending_length: int | None, is_generated: bool
) -> Names:
    relative = (
        () if ending_length is None else ("relative", f"relative {min(ending_length, 4)} {is_generated}")
    )
    return f"length {length} {is_unchanged} {is_known}", *relative


def extract_word_features(word: Word) -> list[str]:
    """Return the names of the features of `word` that do not depend on its context."""
    form, lower_form, upos, feats = word
    feature_names = [
        "",
        "-" + lower_form[-1],
        "--" + lower_form[-2:],
        *_name_shape_features(len(form[:12]), get_case_shape(form), form.isalpha()),
    ]
    if upos:
        feature_names += [f"is {upos}", f"is {upos} {lower_form[-2:]}"]
    if feats:
        feature_names += [f"is {upos} {feats}", *feats.split("|")]
    return feature_names


@cache
def _name_shape_features(length: int, form_shape: str, alphabetic: bool) -> Names:
    return f"size {length // 2}", f"{form_shape} {alphabetic}"


def extract_context_features(vocabulary: Vocabulary, forms: Sequence[str], index: int) -> list[str]:
    """Return the names of the features of the context of `forms[index]`."""
    get_lemma = vocabulary.most_common_lemmas.get
    before, after = forms[index - 1] if index else "^", forms[index + 1] if index + 1 < len(forms) else "$"
    left, right, word_shape = get_case_shape(before), get_case_shape(after), get_case_shape(forms[index])
    first = (
        "first True " + word_shape
        if index == 0 or index == 1 and not before.isalnum()
        else "first False " + word_shape
    )
    before, after = before.lower(), after.lower()
    return [
        first,
        f"{first} {right}",
        f"{first} {forms[index][-2:]}",
        f"shapes {left} {word_shape} {right}",
        "< " + before,
        "> " + after,
        "<= " + get_lemma(before, ""),
        ">= " + get_lemma(after, ""),
        "<- " + before[-2:],
        ">- " + after[-2:],
        "<^ " + left,
        ">^ " + right,
        "<< " + (get_lemma(forms[index - 2].lower(), "") if index > 1 else "^"),
    ]
