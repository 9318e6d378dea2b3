"""Tag syntax, and matching tags across schemes."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from morphlattice.fst.alphabet.tag_schemes import get_unimorph_features, map_training_tags
from morphlattice.fst.alphabet.tags import make_tag_key
from morphlattice.fst.alphabet.tagset import TagSet

UNIMORPH = ["V;PST", "V;3;SG;PRS", "V;V.PTCP;PRS", "V;V.PTCP;PST", "V;NFIN", "N;SG", "N;PL"]
UD_PAST_SINGULAR = "VERB;Mood=Ind;Number=Sing;Person=3;Tense=Past;VerbForm=Fin"
UD_PAST_PLURAL = "VERB;Mood=Ind;Number=Plur;Person=3;Tense=Past;VerbForm=Fin"
UD = [UD_PAST_SINGULAR, UD_PAST_PLURAL, "VERB;Tense=Past;VerbForm=Part", "NOUN;Number=Plur"]
NESTED = ["N;DAT(PL)", "N;GEN(SG)", "V;IND;PRS;NOM(3,SG)", "V;IND;PRS;NOM(1,PL)"]


def build_tagset(tags):
    return TagSet(sorted(map(make_tag_key, tags)))


@pytest.mark.parametrize(
    ("training_tags", "query", "expected"),
    [
        (UNIMORPH, "VBD", "V;PST"),
        (UNIMORPH, "VBZ", "V;3;SG;PRS"),
        (UNIMORPH, "VBN", "V;V.PTCP;PST"),
        (UNIMORPH, "VBP", "V;NFIN"),
        (UNIMORPH, "NNPS", "N;PL"),
        (UNIMORPH, "Tense=Past", "V;PST"),
        (UNIMORPH, "Tense=Past|VerbForm=Fin", "V;PST"),
        (UNIMORPH, "VERB Tense=Past|VerbForm=Part|Voice=Pass", "V;V.PTCP;PST"),
        (UNIMORPH, "VerbForm=Ger", "V;V.PTCP;PRS"),
        (UNIMORPH, UD_PAST_PLURAL, "V;PST"),
        (UNIMORPH, "<vblex><pri><p3><sg>", "V;3;SG;PRS"),
        (UNIMORPH, "V|V.PTCP;PST", "V;V.PTCP;PST"),
        (UNIMORPH, "V.PTCP;PST", "V;V.PTCP;PST"),
        (UNIMORPH + UD, "VBD", "V;PST"),
        (UD, "VBD", UD_PAST_SINGULAR),
        (UD, "V;PST;3;PL", UD_PAST_PLURAL),
        (UD, "Number=Plur", "NOUN;Number=Plur"),
        (["<v><past>", "<v><inf>"], "VBD", "<v><past>"),
        (["VBD", "VBN"], "V;PST", "VBD"),
        (NESTED, "N;DAT;PL", "N;DAT(PL)"),
        (NESTED, "V;IND;PRS;3;SG", "V;IND;PRS;NOM(3,SG)"),
        (NESTED, "NOUN|Case=Dat|Number=Plur", "N;DAT(PL)"),
        (["N;DAT;PL"], "N;DAT(PL)", "N;DAT;PL"),
    ],
)
def test_query_resolves_to_training_tag(training_tags, query, expected):
    assert build_tagset(training_tags).resolve_key(make_tag_key(query)) == make_tag_key(expected)


@pytest.mark.parametrize(
    ("training_tags", "query", "expected"),
    [
        (NESTED, "NOUN|Case=Gen|Number=Plur", "N;GEN;PL"),
        (UNIMORPH, "VERB|Mood=Ind|Number=Plur|Person=3|Tense=Pres", "V;PRS;3;PL"),
        (UNIMORPH, "V;PST;3;SG", "V;PST;3;SG"),
        (["N;NOM;PL", "N;SG"], "N;PL", "N;PL"),
        (["NOM(1,SG);ACC(3,PL)", "NOM(3,SG);ACC(1,PL)"], "NOM;1;SG;ACC;3;PL", "NOM;1;SG;ACC;3;PL"),
        (UD, "VERB;Number=Plur;Tense=Past;VerbForm=Part", "VERB;Number=Plur;Tense=Past;VerbForm=Part"),
    ],
)
def test_new_combination_is_not_replaced_by_another_cell(training_tags, query, expected):
    assert build_tagset(training_tags).resolve_key(make_tag_key(query)) == make_tag_key(expected)


@pytest.mark.parametrize("training_tags", [UNIMORPH, UD])
@pytest.mark.parametrize(
    ("query", "feature"),
    [
        ("V;FUT", "FUT"),
        ("VERB|Tense=Fut|VerbForm=Fin", "TENSE=FUT"),
        ("Mood=Sub|Tense=Past", "MOOD=SUB"),
        ("<v><past><neg>", "<NEG>"),
        ("JJR", "JJR"),
    ],
)
def test_unknown_feature_survives_resolution(training_tags, query, feature):
    tags = build_tagset(training_tags)
    assert tags.find_unknown_features(tags.resolve_key(make_tag_key(query))) == [feature]


def test_training_tags_map_to_unimorph_cells_without_merging():
    assert map_training_tags(UNIMORPH + UD) == {
        UD_PAST_SINGULAR: ("V;PST", UD_PAST_SINGULAR),
        UD_PAST_PLURAL: ("V;PST", UD_PAST_PLURAL),
        "VERB;Tense=Past;VerbForm=Part": ("V;V.PTCP;PST",),
        "NOUN;Number=Plur": ("N;PL",),
    }


@pytest.mark.parametrize("tags", [UNIMORPH, [*UD, "ADV", "ADV;Degree=Pos", "PROPN;Foreign=Yes"], NESTED])
def test_training_tags_of_one_scheme_are_unchanged(tags):
    assert map_training_tags(tags) == {}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("1sg.3pl", "3pl.1sg"),
        ("1SG;3PL", "1PL;3SG"),
        ("1.SG.3.PL", "3.SG.1.PL"),
        ("3SG.M.3SG.F", "3SG.F.3SG.M"),
        ("1SG.SBJ.3PL.OBJ", "3SG.SBJ.1PL.OBJ"),
        ("1SG.SBJ.3PL.OBJ", "1SG.OBJ.3PL.SBJ"),
        ("1.SBJ.3.OBJ", "3.SBJ.1.OBJ"),
    ],
)
def test_glosses_with_two_arguments_are_distinct_cells(first, second):
    assert make_tag_key(first) != make_tag_key(second)
    assert build_tagset([first]).resolve_key(make_tag_key(second)) != make_tag_key(first)


def test_separators_of_every_scheme_are_equivalent():
    assert make_tag_key("<v><past>") == make_tag_key("<past><v>")
    assert make_tag_key("N|GEN;SG") == make_tag_key("N;GEN;SG") == "GEN;N;SG"
    assert make_tag_key("PRON PronType=Int,Rel|Case=Nom") == make_tag_key(
        "PRON;Case=Nom;PronType=Int;PronType=Rel"
    )
    assert make_tag_key("1SG.SBJ.3PL.OBJ") == make_tag_key("OBJ.3PL.SBJ.1SG")


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(["1sg", "3PL", "3", "SG", "M", "SBJ", "OBJ", "<v>", "A=B", "VBD"]), min_size=1),
    st.sampled_from(";.|"),
)
def test_key_is_its_own_key(features, separator):
    key = make_tag_key(separator.join(features[:8]))
    assert make_tag_key(key) == key


def test_features_have_unimorph_names():
    assert get_unimorph_features(make_tag_key("<n><gen><pl>")) == {"N", "GEN", "PL"}


def test_tag_parsing_does_not_import_numpy():
    code = "import sys, morphlattice.fst.alphabet.tag_schemes; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
