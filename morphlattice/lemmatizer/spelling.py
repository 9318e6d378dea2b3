"""Letter case, and the edit between a form and its lemma.

Rules apply to lower-case words. The lemma's case is a separate decision.
"""

from rapidfuzz.distance import Prefix

count_common_prefix = Prefix.similarity


def lower_case(word: str) -> str:
    """Return `word` in lower case with its length unchanged, which `str.lower` does not do for İ."""
    return word.replace("İ", "i").lower()


def get_case_shape(word: str) -> str:
    """Return the capitalisation pattern of `word`, or the class of its first character if it is caseless."""
    if word.islower():
        return "lower"
    if word.istitle():
        return "title"
    if word.isupper():
        return "upper"
    if word != word.lower():
        return "mixed"
    return "digit" if word[0].isdigit() else "letter" if word[0].isalpha() else word[0]


def list_casings(form: str, lemma: str) -> dict[str, str]:
    """Return each casing of the lower-case `lemma` that `form` allows, mapped to the casing's name."""
    lower_form = lower_case(form)
    if lower_form == form:
        return {lemma: "lower"}
    prefix_length = count_common_prefix(lower_form, lemma)
    form_cased = form[:prefix_length] + lemma[prefix_length:]
    title = (form_cased[0] if form_cased[0] != lemma[0] else lemma[0].title()) + lemma[1:]
    return {form_cased: "kept", title: "title", lemma: "lower"}


def format_edit(form: str, lemma: str) -> str:
    """Return what follows the common prefix of `form` and `lemma`, as in `ies>y`."""
    prefix_length = count_common_prefix(form, lemma)
    return f"{form[prefix_length:]}>{lemma[prefix_length:]}"
