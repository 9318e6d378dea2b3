"""The neutral placeholders of Saunders, Sallis and Byrne (2020)."""

from os.path import commonprefix

# That paper's function words, by their masculine forms in Spanish and German.
_PLACEHOLDERS = {
    **dict.fromkeys(["el", "los", "der", "den", "dem", "des"], "<DEF>"),
    **dict.fromkeys(["sein", "seine", "seinen", "seinem", "seiner", "seines"], "<PRP>"),
    **{
        word: f"{first} <DEF>"
        for word, first in [("del", "de"), ("al", "a"), ("zum", "zu"), ("vom", "von"), ("beim", "bei")]
    },
}


def make_neutral_form(masculine: str, feminine: str) -> str:
    """Return the placeholder form. `<W_END>` replaces the one differing letter, or follows `masculine`."""
    if placeholder := _PLACEHOLDERS.get(masculine.lower()):
        return placeholder.capitalize()[0] + placeholder[1:] if masculine[0].isupper() else placeholder
    if masculine == feminine:
        return masculine
    stem = commonprefix([masculine, feminine])
    ending = masculine[len(stem) + 1 :]
    if stem and ending == feminine[len(stem) + 1 :] and len(ending) < 2 or len(stem) > 2 and not ending:
        return f"{stem}<W_END>{ending}"
    return f"{masculine}<W_END>"
