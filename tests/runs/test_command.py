"""The command in a run's summary and report makes that run again, from its folder alone."""

import html
import re
import shlex
import shutil
import sys
from contextlib import chdir
from pathlib import Path

import pytest

import connlang
from tests.support import SRN, command, files_of

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="shlex reads no command of Windows")
MODEL = (
    SRN
    + """
param updates = 4
param data = "../data/own.txt"
param lags = [0, 1]
corpus own = read(data)
corpus other = read("../own.txt")
train (on=heard, updates=updates, rate=rate)
test next = predict(own, at=end)
test more = predict(other, at=end)
variant brief { param lags = [5] }
"""
)
QUICK = {"out": "my run", "backend": "numpy", "jobs": 1}


@pytest.fixture(autouse=True)
def files(here):
    texts = {
        "author/models/paper.conn": MODEL,
        "author/data/own.txt": "cat eats cake .",
        "author/own.txt": "dog eats cake .",
        "author/it's, new.txt": "girl eats cake .",
    }
    for name, text in texts.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")


def tables_of(folder):
    return {
        name: data for name, data in files_of(Path(folder)).items() if re.match(r"[^/]*csv|tests|wei", name)
    }


def pasted(line):
    """Runs a command, and returns the folder that it made."""
    program, *words = shlex.split(line)
    ending = command(*words, "--jobs", 1)
    assert (program, ending.status) == ("connlang", 0), ending.err
    return Path(re.search(r"[Ss]aved in (.*?)\.( For|\n)", ending.out + ending.err)[1]).resolve()


def check_command(here, verb):
    """Deletes the author's files, and pastes the command both beside the run and in it."""
    shutil.rmtree("author")
    lines = []
    for place in ".", "my run":
        with chdir(place):
            lines.append(str(connlang.open_run(here / "my run")).splitlines()[-1].strip())
            assert lines[-1].startswith(f"connlang {verb} ")
            assert str(here) not in lines[-1]
            before = files_of(here / "my run")
            assert tables_of(pasted(lines[-1])) == tables_of(here / "my run")
            assert files_of(here / "my run") == before
    return lines


def test_the_summary_ends_with_the_command(here):
    flags = ["--seed", 3, "--subjects", 2, "--variant", "brief", "--set", "data=author/it's, new.txt"]
    flags += ["--sweep", "rate=0.2,0.3", "--backend", "numpy", "--dtype", "float64"]
    ending = command("train", "author/models/paper", *flags, "--out", "my run", "--jobs", 1)
    line, _ = check_command(here, "train")
    assert shlex.split(line) == ["connlang", "train", "my run/sources/paper.conn", *map(str, flags)]
    assert f"The command that makes this run:\n  {line}\n" in ending.out


def test_a_run_from_python_has_no_absolute_path_in_its_command_or_report(here):
    model = connlang.load(here / "author/models/paper.conn", data=here / "author/it's, new.txt")
    run = model.train(2, 5, variant="base", sweep={"lags": [[0, 2], [3]]}, dtype="float64", **QUICK)
    page = run.report(here / "report.html").read_text(encoding="utf-8")
    _, line = check_command(here, "train")
    assert html.unescape(re.search(r'<code id="command">(.*?)</code>', page)[1]) == line
    assert str(here) not in page


def test_a_model_that_was_only_text_has_a_command(here):
    text = MODEL.replace("../", "author/") + "sweep updates = [2, 3]\n"
    connlang.loads(text).train(**QUICK)
    assert (
        check_command(here, "train")[0]
        == "connlang train 'my run/sources/model.conn' --seed 1 --backend numpy"
    )


@pytest.mark.filterwarnings("ignore:note")
@pytest.mark.parametrize("case", ["extended", "started", "swept paths", "comma"])
def test_rerun_is_the_command_where_train_would_give_other_tables(here, case):
    path, options = here / "author/models/paper.conn", {}
    if case == "extended":
        connlang.load(path, updates=2).train(**QUICK)
        path.write_text(MODEL.replace("updates = 4", "updates = 5"), encoding="utf-8")
        options = {"extend": True}
    elif case == "started":
        connlang.load(path).train(**QUICK | {"out": "author/first"})
        path.write_text(MODEL + 'start (from="../first")', encoding="utf-8")
    else:
        name = here / "author/own.txt" if case == "swept paths" else "author/it's, new.txt"
        options = {"sweep": {"data": [name]}}
    connlang.load(path).train(**QUICK, **options)
    assert check_command(here, "rerun")[0] == "connlang rerun 'my run' --out 'my run-again'"


def test_the_sources_of_a_run_can_be_trained_with_other_files(here):
    model = connlang.load("author/models/paper.conn", data="author/own.txt")
    model.train(variant="base", **QUICK)
    Path("author/own.txt").write_text("boy eats cake .", encoding="utf-8")
    flags = "my run/sources/paper.conn", "--variant", "base", "--backend", "numpy", "--jobs", 1
    for out, name, word in ("a", "author/own.txt", "dog"), ("b", "./author/own.txt", "boy"):
        ending = command("train", *flags, "--set", f"data={name}", "--out", out)
        assert connlang.open_run(out).tests["next"].word[0] == word
        assert ("means the run's own copy" in ending.err) == (word == "dog")
