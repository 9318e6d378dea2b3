import html
import math
import random
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pynini
import pytest
from cli_helpers import STEMS, assert_cli_error, generate_toy_rows, parse_tsv, run_command, write_rows

import morphlattice
from morphlattice import SkippedDataWarning

HOSTILE = '<script>document.title="hacked"</script>\\N&amp;'
HEBREW = [(stem, stem + "ים", "N;PL") for stem in ("ספר", "ילד", "סוס", "שיר")]


def require_program(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@pytest.fixture(scope="module")
def english():
    return morphlattice.build("example:english")


@pytest.fixture(scope="module")
def model_path(english, tmp_path_factory):
    path = tmp_path_factory.mktemp("english") / "model"
    english.save(path)
    return path


@pytest.fixture(scope="module")
def hostile():
    return morphlattice.build([*HEBREW, (HOSTILE, HOSTILE + "s", "N;PL"), ("ספר", "ספרי", "N;<b>")])


def test_english_past_has_few_rules_with_the_default_first(model_path):
    header, *rules = parse_tsv(run_command("rules", model_path, "--tag", "pst;v").stdout)
    assert header == ("tag", "rule", "kind", "source", "lemmas", "hits", "scope", "examples", "weight")
    assert len(rules) < 24 and [rule[1] for rule in rules[:2]] == ["-ed", "-d / e_, hear_"]
    (ied,) = (rule for rule in rules if rule[1] == "-y → -ied / C_")
    assert ied[2:7] == ("suffix", "induced", "13", "13", "14") and "y → " in ied[7]
    assert_cli_error(run_command("rules", model_path, "--tag", "V;FUT"), "V;FUT")


@pytest.mark.filterwarnings("ignore::morphlattice.SkippedDataWarning")
@pytest.mark.parametrize("language", ["english", "german", "turkish", "arabic", "tagalog"])
def test_listed_rules_pasted_into_a_recipe_give_the_training_forms(language, tmp_path):
    model = morphlattice.build(f"example:{language}")
    listing = morphlattice.list_rules(model)
    blocks = (f"  {tag}:\n" + "".join(f"    - {rule.rule}\n" for rule in rules) for tag, rules, _ in listing)
    (tmp_path / "pasted.yaml").write_text("rules:\n" + "".join(blocks), encoding="utf-8")
    pasted = morphlattice.build(tmp_path / "pasted.yaml")
    correct_count = sum(form in pasted.find_overrides(lemma, tag).forms for lemma, form, tag in model.rows)
    assert correct_count >= 0.95 * len(model.rows)


@pytest.mark.parametrize(
    "lemma, tag, known",
    [
        ("blorp", "V;PST", []),
        ("spling", "V;PST", []),
        ("sing", "V;PST", []),
        ("mørk", "V;PST;3", []),
        ("spling", "V;PST", [("spling", "splung", "V;V.PTCP;PST")]),
        ("blorp", "V;PST", [("blorp", "blorping", "V;V.PTCP;PRS")]),
    ],
)
def test_explained_weights_add_up_to_each_score(english, lemma, tag, known):
    model = english.with_known(known)
    explained = morphlattice.explain(model, lemma, tag, 8)
    assert [result[:2] for result in explained] == model.nbest(lemma, tag, 8)
    assert not any("other" in result.weights for result in explained)
    for result in explained:
        assert sum(result.weights.values()) == pytest.approx(result.score, abs=2e-3)
    if known:
        reasons = (reason for result in explained for reason in result.reasons)
        assert any(kind == "known cell" and text.startswith(known[0][1]) for kind, text, _ in reasons)


def test_explain_names_each_change_with_its_context_and_counts(model_path):
    rows = parse_tsv(run_command("explain", model_path, "--lemma", "spling", "--tag", "V;PST").stdout)
    assert any(
        row[:2] == ("splung", "rule") and re.match(r"i → u /.*_.* \([\d.]+ of [\d.]+ words", row[2])
        for row in rows
    )


def test_binary_lattice_holds_the_forms_at_their_scores(english, model_path, tmp_path):
    run_command("lattice", model_path, "--lemma", "spling", "--tag", "V;PST", "-o", tmp_path / "l.fst")
    paths = pynini.Fst.read(str(tmp_path / "l.fst")).paths(output_token_type="utf8")
    result = {form: -float(weight) for _, form, weight in paths.items()}
    assert result == pytest.approx(dict(english.nbest("spling", "V;PST", 1000)), abs=1e-3)


@require_program("fstcompile")
def test_openfst_compiles_the_att_text_spaces_included(english, model_path, tmp_path):
    symbols = tmp_path / "symbols"
    text = run_command(
        "lattice", model_path, "--lemma", "ice skate", "--tag", "V;PST", "--symbols", symbols
    ).stdout
    command = ["fstcompile", f"--isymbols={symbols}", f"--osymbols={symbols}"]
    compiled = pynini.Fst.read_from_string(subprocess.check_output(command, input=text.encode()))
    assert pynini.shortestpath(compiled).string("utf8") == english.inflect("ice skate", "V;PST")


def test_lattice_never_replaces_its_model(model_path):
    result = run_command(
        "lattice", model_path, "--lemma", "go", "--tag", "V;PST", "-o", model_path, "--format", "att"
    )
    assert_cli_error(result, "input")


@require_program("dot")
def test_drawing_escapes_markup(hostile):
    drawing = ElementTree.fromstring(hostile.lattice(HOSTILE, "N;PL")._repr_svg_())
    assert HOSTILE + "s" in drawing.itertext()
    assert not [element for element in drawing.iter() if "script" in element.tag]
    assert "rankdir=RL" in hostile.lattice("ספר", "N;PL").dot()


def test_notebook_shows_a_paradigm_with_a_column_for_each_number():
    rows = [*generate_toy_rows(["pala", "<i>"]), ("pala", "pala", "N;SG")]
    page = morphlattice.build(rows).paradigm("<i>")._repr_html_()
    assert re.findall('scope="col">(..)', page) == ["SG", "PL"]
    assert "&lt;i&gt;ri" in page and "<i>" not in page


def test_without_graphviz_the_report_has_all_but_drawings(english, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.warns(SkippedDataWarning, match="Graphviz"):
        morphlattice.write_report(english, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "<svg" not in page and 'id="rules"' in page
    assert english.lattice("go", "V;PST")._repr_svg_() is None


@require_program("dot")
def test_report_on_written_rules_counts_an_unanswered_cell_as_wrong(tmp_path):
    gold = [("stop", "stopped", "V;PST"), ("go", "will go", "V;FUT")]
    morphlattice.write_report(morphlattice.build("example:written"), tmp_path / "page.html", ref=gold)
    assert 'id="overall">50.0%' in (tmp_path / "page.html").read_text(encoding="utf-8")


@require_program("chromium")
@require_program("dot")
def test_report_searches_in_a_browser_and_runs_none_of_the_data(hostile, tmp_path):
    hostile.save(tmp_path / "nouns.model")
    gold = write_rows(tmp_path / "gold.tsv", [*HEBREW[:3], (HOSTILE, HOSTILE + "z", "N;PL")])
    page = tmp_path / "page.html"
    assert (
        run_command(
            "report", tmp_path / "nouns.model", "--ref", gold, "--lemma", HOSTILE, "-o", page
        ).returncode
        == 0
    )
    assert not re.search(r'(src|href)="(?!#)', page.read_text(encoding="utf-8"))
    options = [
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        f"--user-data-dir={tmp_path}/p",
    ]
    browse = ["chromium", *options, "--dump-dom", f"{page.as_uri()}?q=suffix+ילד"]
    dom = subprocess.run(browse, capture_output=True, encoding="utf-8", timeout=120).stdout
    assert "<title>nouns · morphlattice</title>" in dom and dom.count("<script") == 1
    assert ">1 of 3 rules<" in dom and dom.count('hidden=""') == 2
    assert 'id="overall">75.0%' in dom and "<svg" in dom
    assert f"<bdi>{html.escape(HOSTILE + 'z', quote=False)}</bdi>" in dom
    assert math.isclose(float(re.search(r'"meter"><span style="width:([\d.]+)', dom)[1]), 75)


def test_explain_names_the_known_cell_that_decides():
    vowels = random.Random(0).choices("eu", k=len(STEMS))
    suffixes = {"N;PL": "r", "N;DAT;SG": "b"}
    rows = [(s, s + suffix + v, tag) for s, v in zip(STEMS, vowels) for tag, suffix in suffixes.items()]
    model = morphlattice.build(rows)
    for vowel in "eu":
        linked = model.with_known([("sulo", f"sulob{vowel}", "N;DAT;SG")])
        (best,) = morphlattice.explain(linked, "sulo", "N;PL", 1)
        assert best.form == f"sulor{vowel}" and "suffix" in best.weights
        assert any(kind == "known cell" and text.startswith("sulob") for kind, text, _ in best.reasons)


def test_report_warns_when_reference_rows_are_training_rows(tmp_path):
    rows = generate_toy_rows(STEMS[:10])
    with pytest.warns(UserWarning, match="30 of the 30 rows to check are training rows"):
        morphlattice.write_report(morphlattice.build(rows), tmp_path / "report.html", ref=rows)


@pytest.mark.parametrize(
    ("dialect", "label"), [("openfst", "<U+0020>"), ("hfst", "@_SPACE_@"), ("foma", " ")]
)
def test_att_dialect_selects_the_name_of_a_space(english, dialect, label):
    lattice = english.lattice("blorp up", "V;PST", 1)
    assert label in {arc[2] for arc in parse_tsv(lattice.att(dialect)) if len(arc) > 2}
    assert f"{label}\t32\n" in lattice.symbol_table(dialect)


def test_lattice_writes_nothing_if_its_symbol_table_would_replace_data(model_path, tmp_path):
    data_path = write_rows(tmp_path / "rows.tsv", HEBREW)
    options = ["--lemma", "blorp", "--tag", "V;PST", "-o", tmp_path / "out.att", "--symbols", data_path]
    assert_cli_error(run_command("lattice", model_path, *options), "rows.tsv", "--force")
    assert list(tmp_path.iterdir()) == [data_path]


def test_listed_rules_choose_a_prefix_by_the_start_of_the_word(tmp_path):
    prefixes, endings = (
        {"b": "mem", "l": "me", "h": "meng", "j": "men"},
        ["aca", "ukit", "elas", "ipan", "ore"],
    )
    rows = [(a + b, f"{prefix}{a}{b}kan", "V;APPL") for a, prefix in prefixes.items() for b in endings]
    ((_, rules, _),) = morphlattice.list_rules(morphlattice.build(rows))
    (tmp_path / "pasted.yaml").write_text(
        "rules:\n  V;APPL: |\n" + "".join(f"    {rule.rule}\n" for rule in rules), encoding="utf-8"
    )
    pasted = morphlattice.build(tmp_path / "pasted.yaml")
    for initial, prefix in prefixes.items():
        assert pasted.inflect(f"{initial}angum", "V;APPL") == f"{prefix}{initial}angumkan"
