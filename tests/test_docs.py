"""The manual's examples run and print what it shows, its tables are current, and its links lead somewhere."""

import re
import runpy
from pathlib import Path

import click
import pytest

import connlang
from connlang.executors import same_bits_warning
from tests.pretrained.support import needs_model

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLES = runpy.run_path(str(ROOT / "docs" / "examples.py"))


def text_of(page):
    return page.read_text(encoding="utf-8")


def skip_without_extras(page):
    if page.name == "how-japanese.md":
        pytest.importorskip("sudachipy")


WITH_EXAMPLES = [page for page in PAGES if EXAMPLES["BLOCK"].search(text_of(page))]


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
    if page.name == "text.md":
        needs_model("openai-community/gpt2")
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    found = EXAMPLES["with_outputs"](text_of(page))
    if reason := same_bits_warning():
        pytest.skip(reason)
    assert found == text_of(page), "run docs/examples.py on this page"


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
