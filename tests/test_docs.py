"""Every page's examples run and print what the page shows, its links resolve, and its limits are true."""

import math
import os
import re
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote

import pytest
from cli_helpers import COMMAND, ROOT
from example_files import write_example_files

from morphlattice.fst import limits

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
LINK = re.compile(r'\]\(([^)\s]+)[^)]*\)|(?:src|href)="([^"]+)"')
SKIPPED = re.compile(
    r"""^(make|pip|git|conda|source|\.)\s      # sets up a checkout
      | morphlattice\ fetch | --lm\s           # downloads
      | \b(DATA|HOST)\b                        # needs benchmark data or a cluster
      | ^(\w+=\S+\s)*python\ (benchmarks|tests)/  # measures or fuzzes for minutes
      | ^--                                    # an option by itself
    """,
    re.X,
)
DECIMAL = re.compile(r"-?\d+\.\d+")
EXTERNAL_TOOLS = {"export.md": "hfst-txt2fst", "report.md": "dot"}


def read_prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)$", read_prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def extract_shell_lines(language, code):
    """A `console` block's commands follow a prompt, and its other lines are their output."""
    lines = code.replace("\\\n", "").splitlines()
    lines = [line[2:] for line in lines if line.startswith("$ ")] if language == "console" else lines
    return [line for line in lines if not SKIPPED.search(line)]


def generate_examples(page):
    """Yield each example's command, with the output that the page shows for it or None.

    Output is shown inside a `console` block, or in a block with no language directly below the example.
    A script with a usage line is saved under the name given there.
    """
    text = page.read_text(encoding="utf-8")
    for block, following in pairwise([*FENCED.finditer(text), None]):
        language, code = block.groups()
        is_adjacent = following and not text[block.end() : following.start()].strip()
        expected = following[2].splitlines() if is_adjacent and not following[1] else None
        if language == "console":
            expected = [line for line in code.replace("\\\n", "").splitlines() if not line.startswith("$ ")]
        if language == "python":
            yield [sys.executable, "-c", code], expected
        elif usage := re.search(r"^# Usage: (\S+)", code, re.M):
            yield ["bash", "-c", 'printf %s "$0" > "$1"', code, usage[1]], None
        elif language in ("sh", "bash", "console") and (lines := extract_shell_lines(language, code)):
            yield ["bash", "-euo", "pipefail", "-c", "\n".join(lines)], expected


def matches_line(expected, actual):
    """Return whether the words are equal, with decimals within 0.01. A final `…` matches any remainder."""
    expected_words, actual_words = expected.split(), actual.split()
    if expected_words[-1:] == ["…"]:
        expected_words.pop()
        actual_words = " ".join(actual_words[: len(expected_words)]).rstrip(",").split()
        expected_words = " ".join(expected_words).rstrip(",").split()
    return len(expected_words) == len(actual_words) and all(
        math.isclose(float(a), float(b), abs_tol=0.011) if all(map(DECIMAL.fullmatch, (a, b))) else a == b
        for a, b in zip(expected_words, actual_words)
    )


def matches_output(expected, actual):
    """Return whether the lines match. A final line of `…` matches any further lines."""
    if expected[-1:] == ["…"]:
        expected, actual = expected[:-1], actual[: len(expected) - 1]
    return len(expected) == len(actual) and all(map(matches_line, expected, actual))


def test_output_comparison_detects_wrong_words_numbers_and_line_counts():
    assert matches_output(["go  went -0.50", "a, …", "…"], ["go\twent\t-0.504", "a, b", "c"])
    for actual in ["go goed -0.50"], ["go went -0.60"], ["go went"], ["go went -0.50", "more"], []:
        assert not matches_output(["go went -0.50"], actual)


@pytest.fixture(scope="module")
def example_files(tmp_path_factory):
    return write_example_files(tmp_path_factory.mktemp("examples"))


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(generate_examples(page))], ids=lambda page: page.name
)
def test_examples_run_in_order_and_print_the_documented_output(page, example_files, tmp_path):
    if (tool := EXTERNAL_TOOLS.get(page.name)) and not shutil.which(tool):
        pytest.skip(f"needs {tool}")
    shutil.copytree(example_files, tmp_path, dirs_exist_ok=True)
    environment = os.environ | {
        "PATH": f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}",
        "MORPHLATTICE_CACHE": str(tmp_path / "cache"),
        "HF_HUB_OFFLINE": "1",
    }
    for command, expected in generate_examples(page):
        result = subprocess.run(
            command, cwd=tmp_path, env=environment, input="", capture_output=True, text=True, timeout=600
        )
        assert result.returncode == 0, f"{command[-1]}\n{result.stderr}"
        if expected is not None:
            assert matches_output(expected, result.stdout.splitlines()), f"{command[-1]}\n{result.stdout}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    broken = []
    for link in map("".join, LINK.findall(re.sub(r"`[^`\n]*`", "", read_prose(page)))):
        if not re.match(r"[a-z]+:", link):
            path, _, anchor = unquote(link).partition("#")
            target = page.parent / path if path else page
            if (
                not target.exists()
                or anchor
                and target.suffix == ".md"
                and anchor not in list_anchors(target)
            ):
                broken.append(link)
    assert not broken


def test_each_limit_has_its_value_in_its_own_row():
    rows = re.findall(
        r"^\|[^|]+\| ([\d,]+) ?(MiB|GiB)?.*`(MAX_\w+)` \|$", read_prose(ROOT / "docs/limits.md"), re.M
    )
    units = {"": 1, "MiB": 2**20, "GiB": 2**30}
    documented = {(name, int(number.replace(",", "")) * units[unit]) for number, unit, name in rows}
    assert documented == {(name, value) for name, value in vars(limits).items() if name.isupper()}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_page_installs_the_package_from_pypi(page):
    assert not re.search(r"pip install ['\"]?morphlattice\b", page.read_text(encoding="utf-8"))
