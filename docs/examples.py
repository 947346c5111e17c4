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
from itertools import pairwise
from pathlib import Path

import click
from click.testing import CliRunner

import connlang
from connlang.base import resources
from connlang.cli.main import application

BLOCK = re.compile(
    r"^```(console|output|python|conn|lang|csv|tsv|text)(?: (.*?))?\n(.*?)^```", re.MULTILINE | re.DOTALL
)
WRITING = ("new", "--out", "-o")  # the word after one of these names what a command writes
CLOSING = ("The command that makes", "Saved in")  # the paragraphs with which every summary ends


def with_outputs(page):
    """Runs the page's text in the working folder, and gives it with each `output` block as it is now.

    On a page that shows no output, a bundled model is trained with two subjects, to save time.
    """
    names, printed = {}, ""
    shows_output = any(block[1] == "output" for block in BLOCK.finditer(page))

    def run(block):
        nonlocal printed
        kind, name, text = block.groups()
        if kind == "output":
            return block[0][: block.start(3) - block.start()] + picked(printed, name) + "\n```"
        if kind == "python":
            exec(text, names)
        elif kind == "console":
            for words in commands(text):
                if not shows_output:
                    words = with_two_subjects(words)
                ending = CliRunner().invoke(application, words, catch_exceptions=False)
                assert ending.exit_code == (2 if name == "fails" else 0), (words, ending.stderr)
                printed = ending.stderr if name == "fails" else ending.stdout
        else:
            path = save(kind, name, text)
            check_file(kind, path)
            if kind == "conn" and not name:
                assert connlang.load(path).train().expectations.met.all()
        return block[0]

    return BLOCK.sub(run, page)


def check(page):
    """Checks the page's files and the options of its commands in the working folder, and runs nothing.

    A file is passed over if it names something that a command would have written.
    """
    unwritten = set()
    for kind, name, text in (block.groups() for block in BLOCK.finditer(page)):
        if kind == "python":
            compile(text, "<example>", "exec")
        elif kind == "console" and name != "fails":
            for words in commands(text):
                check_options(words)
                unwritten |= {Path(path).stem for flag, path in pairwise(words) if flag in WRITING}
        elif kind not in ("console", "output"):
            path = save(kind, name, text)
            if unwritten.isdisjoint(Path(each).stem for each in re.findall(r'"(.*?)"', text)):
                check_file(kind, path)
            else:
                unwritten.add(path.stem)


def commands(text):
    """Returns the words that follow `connlang` in each command of a `console` block."""
    return [shlex.split(line) for line in re.findall(r"^\$ connlang (.*)", text, re.MULTILINE)]


def with_two_subjects(words):
    trains_bundled = words[0] == "train" and f"{words[1]}.conn" in resources.bundled("models")
    if trains_bundled and "--subjects" not in words:
        return [*words, "--subjects", "2"]
    return words


def check_options(words):
    if not words[0].startswith("-"):
        context = click.Context(application)
        name, command, arguments = application.resolve_command(context, words)
        with contextlib.suppress(click.exceptions.Exit):  # as after `--help`
            command.make_context(name, arguments, context)


def save(kind, name, text):
    path = Path(name or f"example.{kind}")
    path.write_text(text, encoding="utf-8")
    return path


def check_file(kind, path):
    if kind == "lang":
        assert len(connlang.generate(path, items=3)) == 3
    elif kind == "conn":
        connlang.load(path)


def picked(printed, starts):
    paragraphs = printed.strip("\n").split("\n\n")
    kept = [each for each in paragraphs if not each.startswith(CLOSING)]
    kept = (
        [each for each in paragraphs if each.lstrip().startswith(tuple(starts.split()))] if starts else kept
    )
    assert kept, (starts, printed)
    return "\n\n".join(kept).expandtabs(4)


if __name__ == "__main__":
    for path in (Path(each).resolve() for each in sys.argv[1:]):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            path.write_text(with_outputs(path.read_text(encoding="utf-8")), encoding="utf-8")
