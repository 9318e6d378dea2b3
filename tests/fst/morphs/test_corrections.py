"""A recipe's corrections of morphs and sound rules."""

import pytest
from cli_helpers import ROOT

from morphlattice import DataError, build


def build_corrected_model(directory, text):
    (path := directory / "recipe.yaml").write_text(
        f"data: {ROOT}/grammars/turkish.tsv\n{text}\n", encoding="utf-8"
    )
    return build(path)


@pytest.mark.parametrize(
    ("text", "lemma", "expected"),
    [
        ("morphs:\n  PL: -nAk", "gemi", ["geminek", "gemide", "geminekten"]),
        ("morphs:\n  LOC: -DA → -DAr", "tavuk", ["tavuklar", "tavuktar", "tavuklardan"]),
        ("sound_rules:\n  - k → g / _-C", "tavuk", ["tavuglar", "tavugda", "tavuglardan"]),
        ("sound_rules:\n  - A → e / {e,i} … _; else a", "göz", ["gözlar", "gözda", "gözlardan"]),
    ],
)
def test_correction_reaches_every_tag(tmp_path, text, lemma, expected):
    model = build_corrected_model(tmp_path, text)
    assert model.inflect_batch([(lemma, tag) for tag in ("N;PL", "N;LOC;SG", "N;ABL;PL")]) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("morphs:\n  DU: -a", "no affix DU"),
        ("morphs:\n  PL: -lXr", "defines X"),
        ("sound_rules:\n  - voicing", "expected a sound rule"),
        ("sound_rules:\n  - q → g / _-V", "no training row"),
        ("sound_rules:\n  - A → e / ?; else a", "expected cases"),
    ],
)
def test_invalid_correction_reports_its_line(tmp_path, text, message):
    with pytest.raises(DataError, match=f"recipe.yaml:3: .*{message}"):
        build_corrected_model(tmp_path, text)
