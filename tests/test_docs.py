"""The manual's examples run, its generated tables are current, and its links lead somewhere.

A page's blocks run in order in one empty folder: `console` (its `$ connlang` lines), `python`, and whole
`conn` and `lang` files, which are saved under the name in the fence (```conn mine.conn) if there is one.
So are `csv`, `tsv` and `text` blocks.
"""

import re
import runpy
import shlex
from pathlib import Path

import pytest

import connlang
from tests.support import command

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r"^```(console|python|conn|lang|csv|tsv|text)(?: (\S+))?\n(.*?)^```", re.MULTILINE | re.DOTALL
)


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(text_of(page))], ids=lambda page: page.name
)
def test_examples_run(page, here, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    names = {}
    for kind, name, text in BLOCK.findall(text_of(page)):
        if kind == "python":
            exec(text, names)
        elif kind == "console":
            for line in re.findall(r"^\$ connlang (.*)", text.replace("\\\n", ""), re.MULTILINE):
                ending = command(*shlex.split(line, comments=True))
                assert ending.status == 0, (line, ending.err)
        elif kind in ("csv", "tsv", "text"):
            (here / (name or "unnamed")).write_text(text, encoding="utf-8")
        else:
            path = here / (name or f"example.{kind}")
            path.write_text(text, encoding="utf-8")
            if kind == "lang":
                assert len(connlang.generate(path, items=3)) == 3
            elif name:
                connlang.load(path)
            else:
                assert connlang.load(path).train().expectations.met.all()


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
