"""Exports, read by the programs that they are for."""

import shutil
import subprocess
import sys
from pathlib import Path

import pynini
import pytest

import morphlattice
from morphlattice.fst.errors import DataError
from morphlattice.fst.export.symbols import split_features
from morphlattice.models import export_tables

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ["hfst-txt2fst", "foma", "farextract"])),
    reason="needs hfst, foma and libfst-tools",
)

SPECIAL_LEMMAS = [
    "a b",
    "c+d",
    "e+N",
    "@",
    "@0@",
    "0",
    "5%",
    "f\tg",
    "q\u0301a",
    "a[b]",
    "x:y;!#<>",
    '"z"',
    "END",
]
SPECIAL_ROWS = [(lemma, lemma + "s", "N;PL") for lemma in [*SPECIAL_LEMMAS, "cat", "dog", "pen"]]
RECIPE = """
data: verbs.tsv
rules:
  V;PST:
    - -y → -ied / C_
    - i → u / _ng#
  V;HAB:
    - -ish
  V;ITER:
    - -<lemma>
exceptions:
  V;PST:
    dream: [dreamt, dreamed]
"""


def run_program(*arguments, text=None, directory=None):
    command = list(map(str, arguments))
    return subprocess.run(
        command, input=text, cwd=directory, capture_output=True, text=True, check=True
    ).stdout


def parse_lookups(output, queries):
    """Return each query's outputs. A query may contain a tab, so it is removed as a prefix."""
    blocks = [block.strip("\n") for block in output.split("\n\n") if block.strip()]
    return [
        [line.removeprefix(f"{query}\t") for line in block.split("\n") if "+?" not in line]
        for query, block in zip(queries, blocks, strict=True)
    ]


def compile_hfst(path, *, invert=False):
    run_program("hfst-txt2fst", path, "-o", f"{path}.hfst")
    if invert:
        run_program("hfst-invert", f"{path}.hfst", "-o", f"{path}.inverted")
    run_program("hfst-fst2fst", "-w", f"{path}.{'inverted' if invert else 'hfst'}", "-o", f"{path}.hfstol")
    return f"{path}.hfstol"


def look_up_hfst(path, queries, *, invert=False):
    """Return the best output of each query, or None."""
    binary = compile_hfst(path, invert=invert)
    output = run_program("hfst-optimized-lookup", "-n1", binary, text="\n".join([*queries, ""]))
    return [next(iter(forms), None) for forms in parse_lookups(output, queries)]


def look_up_foma(directory, commands, queries):
    (directory / "script").write_text("\n".join([*commands, "save stack foma.bin", ""]))
    run_program("foma", "-q", "-f", "script", directory=directory)
    output = run_program("flookup", "-i", directory / "foma.bin", text="\n".join([*queries, ""]))
    return parse_lookups(output, queries)


def find_best_output(fst, text):
    query = pynini.accep(pynini.escape(text), token_type="utf8")
    return pynini.shortestpath(query @ fst).string("utf8")


def format_query(lemma, tag):
    return f"{lemma}+{tag.replace(';', '+')}"


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    model, path = (
        morphlattice.build(ROOT / "grammars/german.tsv"),
        tmp_path_factory.mktemp("export") / "g.att",
    )
    return model, path, morphlattice.export(model, path)


@pytest.fixture(scope="module")
def special():
    return morphlattice.build(SPECIAL_ROWS)


def test_hfst_gives_the_form_of_inflect_for_every_cell_of_known_lemmas(german):
    model, path, report = german
    lemmas = dict.fromkeys(row.lemma for row in model.rows)
    pairs = [(lemma, cell.tag) for lemma in lemmas for cell in model.paradigm(lemma)]
    assert look_up_hfst(path, [format_query(*pair) for pair in pairs]) == model.inflect_batch(pairs)
    assert report.cell_count == len(pairs)
    assert report.known.equal_count == report.known.checked_count > 0
    assert report.guessed.equal_count > 0.75 * report.guessed.checked_count > 0


def test_inverted_transducer_analyzes_a_known_form(german):
    model, path, _ = german
    form = max((row.form for row in model.rows), key=len)
    expected = [format_query(row.lemma, row.tag) for row in model.rows if row.form == form]
    assert look_up_hfst(path, [form], invert=True)[0] in expected


def test_guesser_follows_vowel_harmony_across_neutral_vowels(tmp_path):
    stems = [a + v + b + w + "l" for a in "ktp" for v in "aoäö" for b in "mns" for w in "ei"]
    rows = [(stem, stem + ("ssa" if stem[1] in "ao" else "ssä"), "N;INE") for stem in stems]
    morphlattice.export(morphlattice.build(rows), tmp_path / "g.att")
    assert look_up_hfst(tmp_path / "g.att", ["sokinel+N+INE", "säkinel+N+INE"]) == [
        "sokinelssa",
        "säkinelssä",
    ]


def test_guesser_moves_a_particle_and_adds_a_circumfix(tmp_path):
    roots = ["mach", "sag", "hol", "leg", "kauf", "lach", "koch", "spiel", "stell", "pack"]
    rows = [(f"{root}en", f"ge{root}t", "V;PTCP") for root in roots]
    rows += [(f"{root}en", f"{root}t", "V;PRS") for root in roots]
    rows += [(f"auf{root}en", f"{root}t auf", "V;PRS") for root in roots]
    rows += [(f"auf{root}en", f"aufge{root}t", "V;PTCP") for root in roots]
    morphlattice.export(morphlattice.build(rows), tmp_path / "g.att")
    queries = ["wirken+V+PTCP", "aufwirken+V+PTCP", "aufwirken+V+PRS"]
    assert look_up_hfst(tmp_path / "g.att", queries) == ["gewirkt", "aufgewirkt", "wirkt auf"]


def test_special_characters_stay_text_in_att(special, tmp_path):
    morphlattice.export(special, tmp_path / "g.att", guesser=False)
    queries = [format_query(lemma, tag) for lemma, _, tag in SPECIAL_ROWS] + ["cow+N+PL"]
    assert look_up_hfst(tmp_path / "g.att", queries) == [form for _, form, _ in SPECIAL_ROWS] + [None]
    restore = '[%@%_SPACE%_%@:" " | %@%_TAB%_%@:"\t" | \\[" " | "\t" | %@%_SPACE%_%@ | %@%_TAB%_%@]]*'
    commands = ["read att g.att", "define G;", f"regex {restore}.i .o. G .o. {restore};"]
    assert look_up_foma(tmp_path, commands, queries) == [[form] for _, form, _ in SPECIAL_ROWS] + [[]]


def test_special_characters_stay_text_in_lexc(special, tmp_path):
    morphlattice.export(special, tmp_path / "g.lexc")
    queries = [format_query(lemma, tag) for lemma, _, tag in SPECIAL_ROWS]
    assert look_up_foma(tmp_path, ["source g.foma"], queries) == [[form] for _, form, _ in SPECIAL_ROWS]


def test_special_characters_stay_text_in_openfst_files(special, tmp_path):
    for name in "g.fst", "g.far":
        morphlattice.export(special, tmp_path / name)
    run_program("farextract", "g.far", directory=tmp_path)
    assert "@_SPACE_@" in run_program("fstprint", tmp_path / "g.fst")
    whole, plural = (pynini.Fst.read(str(tmp_path / name)) for name in ("g.fst", "N;PL"))
    for lemma, form, tag in [*SPECIAL_ROWS, ("cow", "cows", "N;PL")]:
        assert find_best_output(whole, format_query(lemma, tag)) == find_best_output(plural, lemma) == form


def test_guesser_copies_unseen_letters(special, tmp_path):
    morphlattice.export(special, tmp_path / "g.att")
    output = run_program("hfst-lookup", "-q", compile_hfst(tmp_path / "g.att"), text="жук+N+PL\n")
    assert output.split("\t")[1] == "жукs"
    assert "жукs" in look_up_foma(tmp_path, ["read att g.att"], ["жук+N+PL"])[0]


def test_lexc_gives_every_training_row(german, tmp_path):
    model = german[0]
    morphlattice.export(model, tmp_path / "g.lexc")
    outputs = look_up_foma(tmp_path, ["source g.foma"], [format_query(r.lemma, r.tag) for r in model.rows])
    assert all(row.form in forms for row, forms in zip(model.rows, outputs))


def test_written_rules_and_exceptions_beat_the_guesser(tmp_path):
    verbs = ["walk", "jump", "play", "stay", "bang", "kick"]
    (tmp_path / "verbs.tsv").write_text("".join(f"{verb}\t{verb}ed\tV;PST\n" for verb in verbs))
    (tmp_path / "recipe.yaml").write_text(RECIPE, encoding="utf-8")
    with pytest.warns(UserWarning, match="new tag"):
        model = morphlattice.build(tmp_path / "recipe.yaml")
    report = morphlattice.export(model, tmp_path / "g.att")
    queries = ["spy+V+PST", "fling+V+PST", "dream+V+PST", "talk+V+PST", "talk+V+HAB", "walk+V+ITER"]
    expected = ["spied", "flung", "dreamt", "talked", "talkish", "walkwalk"]
    assert look_up_hfst(tmp_path / "g.att", queries) == expected
    assert report.omissions == ["copying of a new lemma, in V;ITER"]


def test_recipe_without_data_exports_its_rules(tmp_path):
    model = morphlattice.build(ROOT / "grammars/written.yaml")
    morphlattice.export(model, tmp_path / "g.att")
    pairs = [(lemma, tag) for lemma in ("stop", "tie", "go", "buzz") for tag in model.overrides.tags.values()]
    assert look_up_hfst(tmp_path / "g.att", [format_query(*pair) for pair in pairs]) == model.inflect_batch(
        pairs
    )


def test_gap_has_no_output(tmp_path):
    rows = ["cat\tcats\tN;PL", "dog\tdogs\tN;PL", "mud\tmud\tN;SG", "mud\t—\tN;PL"]
    (tmp_path / "nouns.tsv").write_text("\n".join(rows), encoding="utf-8")
    morphlattice.export(morphlattice.build(tmp_path / "nouns.tsv"), tmp_path / "g.att")
    assert look_up_hfst(tmp_path / "g.att", ["mud+N+PL", "mud+N+SG", "mug+N+PL"]) == [None, "mud", "mugs"]


def test_large_table_is_estimated_unless_exact(tmp_path, monkeypatch):
    monkeypatch.setattr(export_tables, "MAX_DECODED_CELLS", 1)
    verbs = ["walk", "jump", "kick", "look", "call", "pull"]
    rows = [(verb, verb + "ed", "V;PST") for verb in verbs] + [
        (verb, verb + "s", "V;PRS") for verb in verbs[:4]
    ]
    model = morphlattice.build(rows)
    assert morphlattice.export(model, tmp_path / "g.att", guesser=False).estimated_count == 2
    assert look_up_hfst(tmp_path / "g.att", ["call+V+PRS"]) == ["calls"]
    assert morphlattice.export(model, tmp_path / "g.att", exact=True).estimated_count == 0


def test_archive_has_the_selected_tags_under_plain_file_names(tmp_path):
    tags = ["N;A/B", "N;" + "X" * 220, "N;PL"]
    model = morphlattice.build([("cat", "cats", tag) for tag in tags])
    morphlattice.export(model, tmp_path / "g.far", tags=tags[:2])
    run_program("farextract", "g.far", directory=tmp_path)
    assert sorted(path.name[:7] for path in tmp_path.glob("N*")) == ["N;A%2FB", "N;XXXXX"]


def test_export_rejects_unknown_suffix_unknown_tag_and_existing_script(special, tmp_path):
    (tmp_path / "g.foma").write_text("mine")
    for name, tags, message in [("g.txt", None, ".att"), ("g.att", "V", "tag V"), ("g.lexc", None, "exists")]:
        with pytest.raises(DataError, match=message):
            morphlattice.export(special, tmp_path / name, tags=tags)
    assert [path.name for path in tmp_path.iterdir()] == ["g.foma"]


def test_features_are_split_at_the_top_level():
    assert split_features(["V.PTCP;NOM(1;SG)", "V.CVB"]) == [["+V.PTCP", "+NOM(1;SG)"], ["+V.CVB"]]
    assert split_features(["3sg.pst"]) == [["+3sg", "+pst"]]


def test_build_fst_trains_and_exports(tmp_path):
    (tmp_path / "nouns.tsv").write_text("cat\tcats\tN;PL\ndog\tdogs\tN;PL\n")
    arguments = ["nouns.tsv", "-o", "g.att", "--no-guesser"]
    run_program(sys.executable, ROOT / "bin/build_fst", *arguments, directory=tmp_path)
    assert look_up_hfst(tmp_path / "g.att", ["dog+N+PL", "cow+N+PL"]) == ["dogs", None]
