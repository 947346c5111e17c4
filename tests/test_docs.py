"""The manual's examples run and print what it shows, its tables are current, and its links lead somewhere."""

import re
import runpy
from pathlib import Path

import click
import pytest

import connlang

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = runpy.run_path(str(ROOT / "docs" / "examples.py"))


def text_of(page):
    return page.read_text(encoding="utf-8")


def skip_without_extras(page):
    if page.name == "how-japanese.md":
        pytest.importorskip("sudachipy")


WITH_EXAMPLES = [page for page in PAGES if EXAMPLES["BLOCK"].search(text_of(page))]

NUMBER = r"-?\d[\d,]*(?:\.\d+)?"
# A trained figure has an interval or three decimals. Counts and settings have neither.
ESTIMATE = re.compile(
    rf"(?<=\s)({NUMBER}(?= +\[{NUMBER}, )|-?\d+\.\d{{3}}(?!\d))(?: +\[({NUMBER}), ({NUMBER})\])?"
)


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples_are_sound(page, here):
    skip_without_extras(page)
    EXAMPLES["check"](text_of(page))


@pytest.mark.parametrize(
    ("kind", "text", "error"),
    [
        ("console", "$ connlang train xor --subjcts 2", click.UsageError),
        ("console", "$ connlang trian xor", connlang.Mistake),
        ("conn", 'include "xor"\nlink input -> hiden', connlang.Mistake),
        ("lang", "Sentence -> Absent", connlang.Mistake),
        ("python", "connlang.load(", SyntaxError),
    ],
)
def test_an_unsound_example_is_noticed(kind, text, error, here):
    with pytest.raises(error):
        EXAMPLES["check"](f"```{kind}\n{text}\n```")


@pytest.mark.slow
@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples_run(page, here, monkeypatch):
    skip_without_extras(page)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert_agrees(EXAMPLES["with_outputs"](text_of(page)), text_of(page))


def assert_agrees(found, shown):
    """All words, counts and settings must be the same, and each estimate must be near the one that is shown.

    Another processor rounds differently, and a long training can make as much of that as of another seed. So
    an estimate may be off by half its interval, by 2% or by 0.02, whichever is most.
    """
    advice = "run docs/examples.py on this page"
    assert ESTIMATE.sub("#", found).split() == ESTIMATE.sub("#", shown).split(), advice
    for now, before in zip(ESTIMATE.finditer(found), ESTIMATE.finditer(shown), strict=True):
        mean, low, high = (float(each.replace(",", "")) for each in before.groups(default="0"))
        tolerance = max((high - low) / 2, 0.02 * abs(mean), 0.02)
        assert float(now[1].replace(",", "")) == pytest.approx(mean, abs=tolerance), advice


SHOWN = """4 subjects, rate 0.0001, AGENT=CAT:0.667
  gap      0.839  [0.728, 0.949]
  learned  1,500  [1,300, 1,700]
fit is highest with rate=0.1: 0.930
"""


def test_an_estimate_may_differ_a_little():
    assert_agrees(SHOWN.replace("0.839  [0.728", "0.900 [0.800").replace("0.930", "0.941"), SHOWN)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("4 s", "5 s"),
        ("0.0001", "0.0002"),
        ("0.667", "0.668"),
        ("0.839", "0.700"),
        ("0.839", "-0.839"),
        ("1,500", "1,800"),
        ("0.930", "0.900"),
    ],
)
def test_a_stale_figure_is_noticed(old, new):
    with pytest.raises(AssertionError):
        assert_agrees(SHOWN.replace(old, new), SHOWN)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_mean_the_same_in_every_shell(page):
    """cmd and zsh take a comment for arguments, and PowerShell 5.1 has no `&&`.

    On Windows, a backslash does not continue a line, and cmd knows only double quotes.
    """
    text = text_of(page)
    lines = re.findall(r"^\$ (.*)", text, re.MULTILINE)
    lines += "".join(re.findall(r"^```bat\n(.*?)^```", text, re.MULTILINE | re.DOTALL)).splitlines()
    unquoted = {line: re.sub(r'"[^"]*"', "", line) for line in lines}
    assert [line for line, rest in unquoted.items() if re.search(r"[#&;'()\[\]*?]| @|\\$", rest)] == []


def test_generated_tables_are_current():
    filled = runpy.run_path(str(ROOT / "docs" / "tables.py"))["filled"]
    assert [page.name for page in PAGES if filled(text_of(page)) != text_of(page)] == [], "run docs/tables.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", text_of(page), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
