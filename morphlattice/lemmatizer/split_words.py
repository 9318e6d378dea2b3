"""Words that the text splits over several tokens (the UD relation `goeswith`).

A treebank gives the first part the whole word's lemma, which may be an e-mail address. That is not a lemma
of the part. The CoNLL-U reader removes it by DEPREL; these functions serve data that has no DEPREL.
"""

import re
from collections.abc import Sequence
from itertools import zip_longest

from morphlattice.formats.treebanks import Token

_ADDRESS_MARKERS = re.compile(r"@|://|\.[a-z]{2}")
_MAX_TYPO_LENGTH = 3


def is_first_part(token: Token) -> bool:
    """Return whether the lemma continues the form by an address, or by more than a typo would omit."""
    form, lemma = token.form.lower(), token.lemma.lower()
    if len(lemma) <= len(form) or form not in lemma:
        return False
    if set(_ADDRESS_MARKERS.findall(lemma)) - set(_ADDRESS_MARKERS.findall(form)):
        return True
    return "Typo=Yes" in token.feats and len(lemma) - len(form) > _MAX_TYPO_LENGTH


def remove_whole_word_lemmas(sentence: Sequence[Token]) -> list[Token]:
    """Return `sentence` without lemmas on first parts. A later part is told by its having no lemma."""
    return [
        token._replace(lemma="")
        if is_first_part(token) or (following and not following.lemma and _continues_into(token, following))
        else token
        for token, following in zip_longest(sentence, sentence[1:])
    ]


def _continues_into(token: Token, following: Token) -> bool:
    return token.lemma.lower().startswith((token.form + following.form).lower())
