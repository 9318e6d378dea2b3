"""Features of IPA segments."""

import pytest

from morphlattice.fst.alphabet.natural_classes import get_segment_features


def test_voicing_is_the_only_difference_between_t_and_d():
    assert get_segment_features("t") ^ get_segment_features("d") == {"+voi", "−voi"}


@pytest.mark.parametrize(("first", "second"), [("t͡ʃ", "tʃ"), ("ɡ", "g"), ("ˈaɪ̯", "aɪ"), ("i:", "iː")])
def test_variant_spellings_have_equal_features(first, second):
    assert get_segment_features(first) == get_segment_features(second)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("segment", ["+", "ж", "ˈ", "語"])
def test_non_ipa_segment_is_its_own_feature(segment):
    assert get_segment_features(segment) == {segment}
