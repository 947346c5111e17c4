"""The manual's examples run and print what it shows, its tables are current, and its links lead somewhere."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = runpy.run_path(str(ROOT / "docs" / "examples.py"))


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLES["BLOCK"].search(text_of(page))], ids=lambda page: page.name
)
def test_examples_run(page, here, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    now = EXAMPLES["with_outputs"](text_of(page))
    assert without_figures(now) == without_figures(text_of(page)), f"run docs/examples.py on {page.name}"


def without_figures(text):
    """Another processor rounds differently, and so lays a table out differently too."""
    return re.sub(r"-?\d[\d,.]*", "#", text).split()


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
