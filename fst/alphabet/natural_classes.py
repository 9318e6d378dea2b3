"""The phonological features of IPA segments, from soundvectors, which define their natural classes."""

import unicodedata
from functools import lru_cache

from morphlattice.fst.alphabet.ipa_tokenizer import normalize_segment

_IPA_EQUIVALENTS = str.maketrans({"ᵻ": "ɨ", "ᵿ": "ʉ"})
_SIGNS = {1: "+", -1: "−"}


@lru_cache(maxsize=10_000)
def get_segment_features(segment: str) -> frozenset[str]:
    """Return the signed features of an IPA `segment`, such as `+voi` and `−cont`.

    A segment that is not IPA has itself as its only feature.
    """
    from linse.annotate import MODELS, clts
    from soundvectors import SoundVectors, is_valid_sound

    sound = unicodedata.normalize("NFC", normalize_segment(segment).lstrip("ˈˌ")).translate(_IPA_EQUIVALENTS)
    if not any(letter in MODELS["clts"] for letter in (sound, *normalize_segment(sound))):
        return frozenset([segment])
    name = clts([sound], slash=False)[0]
    if not is_valid_sound(name):
        return frozenset([segment])
    values = SoundVectors()[name].as_dict()
    return frozenset(_SIGNS[value] + feature for feature, value in values.items() if value)
