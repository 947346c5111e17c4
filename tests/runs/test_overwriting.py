"""No command destroys a finished run before its replacement is whole, nor a file of the user's."""

import shutil

import pytest

import connlang
from tests.support import SRN, command, files_of

pytestmark = pytest.mark.slow

MODEL = f"""{SRN}
train (on=heard, updates=6, rate=rate)
test next = predict(heard)
result loss = mean(next.loss)
"""


@pytest.fixture
def run(here):
    (here / "mine.conn").write_text(MODEL, encoding="utf-8")
    return connlang.load("mine").train(out="run")


def again(*flags):
    return command("train", "mine", "--out", "run", "--jobs", 1, *flags)


@pytest.mark.parametrize("flag", ["--overwrite", "--extend"])
def test_a_mistake_that_shows_only_in_training_leaves_the_run(run, here, flag):
    before = files_of(here / "run")
    unprimed = "test p = predict(heard, after=prime(heard, rate=0.1, where=prime.item > 99))"
    (here / "mine.conn").write_text(MODEL + unprimed, encoding="utf-8")
    assert command("compile", "mine").status == 0
    assert again(flag).status == 2
    assert files_of(here / "run") == before


def test_an_interrupted_overwriting_leaves_the_run_and_can_be_resumed(run, here):
    before, other = run.summary, connlang.load("mine", rate=0.5)
    with pytest.raises(ZeroDivisionError):
        other.train(2, out="run", overwrite=True, jobs=1, progress=lambda done, total: 1 / (done < 1))
    assert connlang.open_run("run").summary.equals(before)
    assert again("--resume").status == 0
    other.train(2, out="fresh", jobs=1)
    assert files_of(here / "run") == files_of(here / "fresh")


@pytest.mark.parametrize("flags", [["--overwrite"], ["--extend", "--subjects", 2]])
def test_the_users_files_stay_wherever_they_lie(run, here, flags):
    names = ["results.xlsx", "report.html", "tests/mine.csv", "weights/pretrained.npz", "model/notes.json"]
    names += ["weights/1-base/subject-1/best.npz", "partial/notes.txt", "items/mine.tsv.gz", ".hidden"]
    for name in names:
        (here / "run" / name).parent.mkdir(exist_ok=True)
        (here / "run" / name).write_bytes(b"mine")
    assert again(*flags).status == 0
    assert {name: files_of(here / "run").get(name) for name in names} == dict.fromkeys(names, b"mine")


def test_its_own_report_and_workbook_go_with_the_run(run):
    written = [run.report(), run.export()]
    assert again("--overwrite").err == ""
    assert not any(path.exists() for path in written)


def test_an_edited_table_is_not_replaced(run, here):
    with (here / "run" / "tests" / "next.csv").open("a", encoding="utf-8") as table:
        table.write("my own row\n")
    before = files_of(here / "run")
    assert "was changed after the run" in again("--overwrite").err
    assert files_of(here / "run") == before


def test_a_users_own_table_of_results_is_renamed(run, here):
    (here / "run" / "results.csv").write_bytes(b"mine")
    assert "kept as `results-kept.csv`" in again("--overwrite").err
    assert (here / "run" / "results-kept.csv").read_bytes() == b"mine"


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("report run", "run/report.html"),
        ("export run", "run/results.xlsx"),
        ("plot run weights", "weights.png"),
        ("plot run weights -o w.svg", "w.svg"),
        ("plot run weights -o w.pdf", "w.pdf"),
        ("test run -o t.xlsx", "t.xlsx"),
        ("generate animals -o g.xlsx", "g.xlsx"),
    ],
)
def test_a_page_workbook_or_picture_replaces_only_one_of_connlangs(run, here, words, name):
    path = here / name
    path.write_bytes(b"mine")
    assert "kept as" in command(*words.split()).err
    assert "kept as" not in command(*words.split()).err
    assert [each.read_bytes() for each in here.rglob("*-kept*")] == [b"mine"]


@pytest.mark.parametrize(
    "words",
    [
        "test run items.tsv -o items.tsv",
        "test run -o run/summary.csv",
        "test run -o run/tests/next.csv",
        "report run -o run/run.json",
        "generate animals -o run/training.csv",
        "generate own -o words.csv",
    ],
)
def test_an_output_never_replaces_an_input_or_a_part_of_a_run(run, here, words):
    (here / "items.tsv").write_text("sentence\nthe dog .\n", encoding="utf-8")
    (here / "words.csv").write_text("word,class\nowl,noun\n", encoding="utf-8")
    (here / "own.lang").write_text('lexicon "words.csv"\nSentence -> @noun', encoding="utf-8")
    before = files_of(here)
    ending = command(*words.split())
    assert (ending.status, "would be lost" in ending.err) == (2, True), ending.err
    assert files_of(here) == before


def test_a_folder_that_git_checked_out_with_crlf_is_whole(run, here):
    shutil.copytree("run", "crlf")
    for path in (here / "crlf").rglob("*"):
        if path.suffix in (".csv", ".json", ".conn", ".lang"):
            path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    converted = connlang.open_run("crlf")
    assert converted.tests["next"].equals(run.tests["next"])
    assert converted.network().test("next").equals(run.network().test("next"))
    (here / "mine.conn").write_bytes(MODEL.replace("\n", "\r\n").encode())
    assert command("report", "crlf").status == 0
    assert command("train", "mine", "--out", "crlf", "--extend", "--subjects", 2).status == 0
    assert connlang.open_run("crlf").summary.equals(connlang.load("mine").train(2).summary)
