"""Work in a folder that someone else sent runs none of its files, and touches nothing outside it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import connlang
from tests.support import SRN, command, files_of

MODEL = SRN + "train (on=heard, updates=2)\nsubjects (count=2)\ntest next = predict(heard, at=end)\n"
FLAGS = "--out", "run", "--backend", "numpy"
has_links = pytest.mark.skipif(sys.platform == "win32", reason="a link needs special rights on Windows")


@pytest.mark.slow
@pytest.mark.parametrize("how", [["-P", "-c", "from connlang.cli import main; main()"], ["-m", "connlang"]])
def test_no_module_is_imported_from_the_working_folder(here, how):
    for name in "random", "loky", "numpy", "signal", "multiprocessing", "psutil", "click":
        (here / f"{name}.py").write_text(f"open('ran-{name}', 'w').close()", encoding="utf-8")
    (here / "mine.conn").write_text(MODEL.replace("updates=2", "updates=3000"), encoding="utf-8")
    ending = subprocess.run(
        [sys.executable, *how, "train", "mine", *FLAGS, "--jobs", "2"], capture_output=True
    )
    assert (ending.returncode, list(here.glob("ran-*"))) == (0, []), ending.stderr


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sent")
    (folder / "mine.conn").write_text(MODEL, encoding="utf-8")
    connlang.load(folder / "mine.conn").train(out=folder / "run", backend="numpy", jobs=1)
    return folder


@pytest.fixture
def outside(here, finished):
    shutil.copytree(finished, here, dirs_exist_ok=True)
    (here / "outside").mkdir()
    (here / "outside/thesis.txt").write_text("precious", encoding="utf-8")
    (here / "outside/run.json").write_text("another program's", encoding="utf-8")
    return here / "outside"


def link(name, target):
    path = Path("run", name)
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
    path.symlink_to(target)


@has_links
@pytest.mark.parametrize("mode", ["--resume", "--overwrite", "--extend --subjects 3"])
@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("check.npz", "thesis.txt"),
        ("tests/next.csv", "new.txt"),
        (".lock", "thesis.txt"),
        ("weights/1-base", ""),
        ("sources", ""),
        (".replacement", ""),
    ],
)
def test_training_follows_no_link_out_of_a_run(outside, mode, name, target):
    if mode == "--resume":
        manifest = json.loads(Path("run/run.json").read_bytes()) | {"finished": False, "outcome": None}
        Path("run/run.json").write_text(json.dumps(manifest), encoding="utf-8")
    link(name, outside / target)
    before = files_of(outside)
    ending = command("train", "mine", *FLAGS, "--jobs", 1, *mode.split())
    assert (ending.status, files_of(outside)) == (2, before)
    assert f"{Path('run', name)}` is a link" in ending.err


@has_links
@pytest.mark.parametrize(("verb", "name"), [("report", "report.html"), ("export", "results.xlsx")])
def test_no_output_is_written_through_a_link_in_a_run(outside, verb, name):
    link(name, outside / name)
    assert "is a link" in command(verb, "run").err
    assert not (outside / name).exists()


@has_links
def test_a_copy_of_a_run_takes_in_nothing_from_outside(outside):
    link("notes.txt", outside / "thesis.txt")
    assert (connlang.open_run("run").save("copy").path / "notes.txt").is_symlink()
    link("check.npz", outside / "thesis.txt")
    with pytest.raises(connlang.Mistake, match="is a link"):
        connlang.open_run("run").save("another")


@has_links
def test_the_users_own_links_are_no_hindrance(outside):
    link("data", outside)
    Path("latest").symlink_to("run")
    Path("scores.csv").symlink_to(outside / "scores.csv")
    assert command("train", "mine", "--out", "latest", "--extend", "--subjects", 3, "--jobs", 1).status == 0
    assert command("test", "latest", "-o", "scores.csv").status == 0
    assert (outside / "scores.csv").stat().st_size
