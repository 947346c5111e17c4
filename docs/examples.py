"""Runs a page's examples. `python docs/examples.py PAGE...` also writes what they print into the page.

A page's blocks run in order in one empty folder:

    console        its `$ connlang` lines; with `fails` in the fence, each must end in a mistake
    output         what the last command printed; words in the fence pick the paragraphs that begin with them
    python         all share their names
    conn, lang     whole files, saved under the name in the fence; a model with no name is also trained
    csv, tsv, text files, saved under the name in the fence
"""

import contextlib
import re
import shlex
import sys
import tempfile
from pathlib import Path

from click.testing import CliRunner

import connlang
from connlang.cli.main import application

BLOCK = re.compile(
    r"^```(console|output|python|conn|lang|csv|tsv|text)(?: (.*?))?\n(.*?)^```", re.MULTILINE | re.DOTALL
)


def with_outputs(page):
    """Runs the page's text in the working folder, and gives it with each `output` block as it is now."""
    names, printed = {}, ""

    def run(block):
        nonlocal printed
        kind, name, text = block.groups()
        if kind == "output":
            return block[0][: block.start(3) - block.start()] + picked(printed, name) + "\n```"
        if kind == "python":
            exec(text, names)
        elif kind == "console":
            for line in re.findall(r"^\$ connlang (.*)", text, re.MULTILINE):
                ending = CliRunner().invoke(application, shlex.split(line), catch_exceptions=False)
                assert ending.exit_code == (2 if name == "fails" else 0), (line, ending.stderr)
                printed = ending.stderr if name == "fails" else ending.stdout
        else:
            save(kind, name, text)
        return block[0]

    return BLOCK.sub(run, page)


def save(kind, name, text):
    path = Path(name or f"example.{kind}")
    path.write_text(text, encoding="utf-8")
    if kind == "lang":
        assert len(connlang.generate(path, items=3)) == 3
    elif kind == "conn" and name:
        connlang.load(path)
    elif kind == "conn":
        assert connlang.load(path).train().expectations.met.all()


def picked(printed, starts):
    paragraphs = [each for each in printed.strip("\n").split("\n\n") if not each.startswith("Saved in")]
    kept = [each for each in paragraphs if not starts or each.lstrip().startswith(tuple(starts.split()))]
    assert kept, (starts, printed)
    return "\n\n".join(kept).expandtabs(4)


if __name__ == "__main__":
    for path in (Path(each).resolve() for each in sys.argv[1:]):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            path.write_text(with_outputs(path.read_text(encoding="utf-8")), encoding="utf-8")
