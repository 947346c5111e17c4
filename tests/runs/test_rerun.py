"""A reviewer who has only the run's folder can check it, and the check can fail."""

import csv
import hashlib
import json
import os
import shutil
import stat
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import connlang
from connlang.runs import environment
from connlang.runs.rerun.findings import measures_agree
from connlang.runs.rerun.rows import RowComparison, TableFile
from tests.runs.support import assert_same_run
from tests.support import SRN, command, files_of, slow

FIXTURES = Path(__file__).parents[1] / "fixtures"
MODEL = (
    SRN
    + """
param updates = 6
corpus own = read("../data/own.csv")
train (on=heard, updates=updates, rate=rate)
subjects (count=3)
test next = predict(own, at=end)
result gain = mean(next.surprisal)
expect gain > 0
"""
)
RISKY = """
corpus rows = table(columns=["a", "y"], rows=[[100, 1]])
layer input = columns("a")
layer output = linear(1)
link input -> output
target output = columns("y")
train (on=rows, updates=200, rate=0.1)
test fit = predict(rows)
"""
QUICK = "--backend", "numpy", "--jobs", 1
AGREES = "The rerun agrees with the run."
WEIGHTS = "weights/1-base/subject-2/update-6.npz"


def write_model(folder, more=""):
    for name in "models", "data":
        (folder / name).mkdir(exist_ok=True)
    (folder / "data/own.csv").write_text("sentence,cloze\ncat eats cake .,0.25\n", encoding="utf-8")
    (folder / "models/paper.conn").write_text(MODEL + more, encoding="utf-8")


def train(*flags, out="run"):
    ending = command("train", "models/paper", "--out", out, *QUICK, *flags)
    assert ending.status == 0, ending.err


def rerun(*flags, folder="run"):
    """Returns the ending, with its text on one line."""
    ending = command("rerun", folder, "--jobs", 1, *flags)
    return ending._replace(out=" ".join(ending.out.split()))


def send(folder):
    """Leaves nothing but the run, under another name."""
    Path(folder).rename("sent ü")
    for each in Path().iterdir():
        if each.name != "sent ü":
            shutil.rmtree(each)
    return "sent ü"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    write_model(folder := tmp_path_factory.mktemp("author"))
    connlang.load(folder / "models/paper").train(seed=7, out=folder / "run", backend="numpy", jobs=1)
    return folder / "run"


@pytest.fixture
def run(here, original):
    return Path(shutil.copytree(original, "run"))


def edit_manifest(run, change):
    data = json.loads((run / "run.json").read_bytes())
    change(data)
    (run / "run.json").write_text(json.dumps(data), encoding="utf-8")


def edit_table(run, path, change, covers_up=False):
    with (run / path).open(encoding="utf-8", newline="") as stream:
        rows = list(csv.reader(stream))
    change(rows)
    with (run / path).open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, lineterminator="\n").writerows(rows)
    if covers_up:
        data = (run / path).read_bytes()
        edit_manifest(run, lambda m: m["outcome"]["sizes"].update({path: len(data)}))
        edit_manifest(run, lambda m: m["outcome"]["digests"].update({path: hashlib.sha256(data).hexdigest()}))


def edit_cell(run, path, row, column, new, covers_up=False):
    """Returns the old and the new text. `row` is as a spreadsheet numbers it."""
    texts = []

    def change(rows):
        cells, place = rows[row - 1], rows[0].index(column)
        texts.extend([cells[place], new(cells[place])])
        cells[place] = texts[1]

    edit_table(run, path, change, covers_up)
    return texts


def edit_weights(run, change):
    arrays = dict(np.load(run / WEIGHTS))
    change(arrays["hidden->output"])
    np.savez(run / WEIGHTS, **arrays)


def test_a_read_only_folder_agrees_and_is_not_changed(run):
    (run / ".lock").unlink(missing_ok=True)
    connlang.open_run(run).export()
    paths = [run, *run.rglob("*")]
    before = files_of(run), [each.stat().st_mtime_ns for each in paths]
    for each in paths:
        each.chmod(each.stat().st_mode & ~stat.S_IWUSR)
    ending = rerun()
    for each in paths:
        each.chmod(each.stat().st_mode | stat.S_IWUSR)
    assert (ending.status, ending.err) == (0, "")
    assert "identical to the bit, at 6 checkpoints" in ending.out
    assert (files_of(run), [each.stat().st_mtime_ns for each in paths]) == before
    assert os.listdir() == ["run"]  # noqa: PTH208


@pytest.mark.parametrize(
    ("more", "commands"),
    [
        ("", ["--seed 3 --set rate=0.3 --subjects 2 --dtype float64"]),
        ("variant quick { param rate = 0.5 }\nvariant idle { param rate = 0 }", ["--variant quick,base"]),
        ("variant few { subjects (count=1) }\nsweep updates = [2, 3]", ["--sweep rate=0.2,0.4"]),
        ("param rate = draw(between=[0.1, 0.5])", ["--seed 2"]),
        (
            "",
            [
                "--subjects 1 --seed 4",
                "--extend --set updates=9",
                "--extend --subjects 2 --sweep rate=0.5",
                "--extend --set updates=14",
            ],
        ),
    ],
    ids=["settings", "variants", "sweeps", "drawn", "extended"],
)
def test_the_folder_alone_gives_the_same_run(here, more, commands):
    write_model(here)
    (here / "models/paper.conn").rename("models/first.conn")
    (here / "models/paper.conn").write_text(f'include "first"\n{more}\n', encoding="utf-8")
    for flags in commands:
        train(*flags.split())
    folder = send("run")
    assert rerun("--out", "again", folder=folder).out.endswith(AGREES)
    assert_same_run("again", folder)
    assert rerun("--subjects", 1, folder=folder).out.endswith(AGREES)


def test_a_test_and_a_stage_that_an_extension_added_are_rerun(here):
    write_model(here)
    train()
    write_model(here, "train (on=own, epochs=2)\ntest old = predict(heard, at=[3, 6])\n")
    train("--extend")
    ending = rerun(folder=send("run"))
    assert (ending.status, "tests/old.csv identical" in ending.out) == (0, True)


def test_a_run_that_began_from_another_needs_only_its_own_folder(here):
    write_model(here)
    train("--seed", 2, out="first")
    write_model(here, 'start (from="first")\n')
    train()
    folder = send("run")
    for flags in (), ("--subjects", 2):
        ending = rerun(*flags, folder=folder)
        assert (ending.status, "the training of `first`" in ending.out) == (0, True)
    Path(folder, "start/1-base/subject-2.npz").unlink()
    ending = rerun(folder=folder)
    assert (ending.status, "subject-2.npz` is missing" in ending.err) == (2, True)


@pytest.mark.parametrize("flags", [QUICK, slow(("--jobs", 2))])
def test_a_bundled_model_is_rerun(here, flags):
    assert command("train", "xor", "--subjects", 2, "--out", "run", *flags).status == 0
    ending = command("rerun", "run", *flags[-2:])
    assert (ending.status, "identical to the bit" in ending.out) == (0, True)
    assert json.loads(Path("run/run.json").read_bytes())["outcome"]["same_bits"] is (flags != QUICK)


def test_subjects_that_diverged_must_diverge_again(here):
    Path("risky.conn").write_text(RISKY, encoding="utf-8")
    assert command("train", "risky", "--out", "run", "--subjects", 3, *QUICK).status == 1
    assert "diverged subjects agree (3)" in rerun().out
    assert rerun("--subjects", 1).status == 0
    edit_manifest(here / "run", lambda data: data["outcome"]["failures"].pop())
    assert "number 3: the run has nothing, and the rerun has `subject 3`" in rerun().out


def test_nothing_that_the_run_computed_is_used(run, original):
    for name in "weights", "records", "model", "items/training":
        shutil.rmtree(run / name)
    ending = rerun("--out", "again")
    assert (ending.status, "the weights, which this folder does not hold" in ending.out) == (0, True)
    assert_same_run("again", original)


def test_line_ends_that_git_converted_are_no_difference(run):
    for path in [*run.rglob("*.csv"), *run.rglob("*.conn"), *run.rglob("*.json")]:
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert (rerun().status, rerun("--subjects", 1).status) == (0, 0)


@pytest.mark.parametrize("covers_up", [False, True])
@pytest.mark.parametrize(
    ("path", "row", "column", "new"),
    [
        ("tests/next.csv", 7, "surprisal", lambda old: repr(float(old) * 1.00001)),
        ("tests/next.csv", 3, "word", lambda old: "dog"),
        ("tests/next.csv", 4, "surprisal", lambda old: ""),
        ("tests/next.csv", 5, "cloze", lambda old: "0.25000001"),
        ("training.csv", 3, "loss", lambda old: "0.5"),
        ("summary.csv", 3, "value", lambda old: "0.125"),
        ("results.csv", 2, "low", lambda old: "4"),
    ],
)
def test_an_edited_cell_is_named(run, path, row, column, new, covers_up):
    was, now = edit_cell(run, path, row, column, new, covers_up)
    found = connlang.open_run(run).rerun(jobs=1)
    (difference,) = found.differences
    assert not found
    assert difference.startswith(f"{path}: row {row} (variant `base`, ")
    values = f"the run has {f'`{now}`' if now else 'nothing'}, and the rerun has `{was}`"
    assert difference.endswith(f"column `{column}`: {values}")
    if path != "training.csv" or not covers_up:  # which another machine's NumPy could have rounded so
        assert found.causes[0].startswith("the folder was edited" if covers_up else f"a change to `{path}`")


def test_a_measure_may_differ_in_its_last_digits_unless_it_was_edited(run):
    edit_cell(run, "tests/next.csv", 2, "surprisal", lambda old: repr(float(old) + 1e-7))
    assert "row 2 (variant `base`, subject `1`, update `6`), column `surprisal`" in rerun().out
    edit_table(run, "tests/next.csv", lambda rows: None, covers_up=True)
    ending = rerun()
    assert (ending.status, "tests/next.csv agrees" in ending.out) == (0, True)


def test_the_tolerance_is_relative_above_one_and_absolute_below_and_counts_have_none():
    near = [(1000.5, 1000.5009), (0.0, 9e-7), (float("inf"), float("inf"))]
    far = [(1000.5, 1000.5011), (0.0, 1.1e-6), (5e6, 5e6 + 1), (float("inf"), 1e300), (float("nan"), 0.5)]
    assert [measures_agree(*pair) for pair in near + far] == [True] * 3 + [False] * 5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.pop(3), "row 4 is missing: there the rerun has variant `base`, subject `1`"),
        (lambda rows: rows.__delitem__(slice(5, 9)), "row 6 is missing: there the rerun has"),
        (lambda rows: rows.pop(), "row 13 is missing: there the rerun has variant `base`, subject `3`"),
        (lambda rows: rows.insert(3, rows[8]), "row 4 is not in the rerun: variant `base`, subject `2`"),
        (lambda rows: rows.append(rows[1]), "row 14 is not in the rerun"),
        (lambda rows: rows[2].pop(), "row 3 has"),
        (lambda rows: [row.pop(2) for row in rows], "the column `update` is missing"),
        (lambda rows: [row.append("mine") for row in rows], "the column `mine` is not in the rerun"),
        (lambda rows: [row.append(row[2]) for row in rows], "the column `update` is not in the rerun"),
        (lambda rows: rows.clear(), "the column `variant` is missing"),
    ],
)
def test_an_added_or_missing_row_or_column_is_named(run, change, message):
    edit_table(run, "tests/next.csv", change, covers_up=True)
    ending = rerun()
    assert (ending.status, f"first difference tests/next.csv: {message}" in ending.out) == (1, True)


def test_an_added_or_missing_table_is_named(run):
    (run / "tests/next.csv").rename(run / "tests/other.csv")
    (run / "scores.csv").write_text("the author's own", encoding="utf-8")
    assert connlang.open_run(run).rerun(jobs=1).differences == (
        "tests/next.csv: this table is missing",
        "tests/other.csv: the rerun has no such table",
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda outcome: outcome["expectations"][0]["verdict"].update(status="not met"),
            "verdicts: number 1 (`gain > 0`), `status`: the run has `not met`, and the rerun has `met`",
        ),
        (
            lambda outcome: outcome["results"][0]["estimate"].__setitem__(0, 9.5),
            "results: number 1 (`gain`), `mean`: the run has `9.5`, and the rerun has",
        ),
        (lambda outcome: outcome["expectations"].clear(), "verdicts: number 1: the run has nothing"),
        (
            lambda outcome: outcome["averages"][0].update(filled=1),
            "means: number 1 (`next.correct`), `filled`",
        ),
        (lambda outcome: outcome["last_updates"][0].__setitem__(1, 0), "last updates: subject 2 of base"),
    ],
)
def test_an_edit_of_the_results_in_run_json_is_named(run, change, message):
    edit_manifest(run, lambda data: change(data["outcome"]))
    ending = rerun()
    assert (ending.status, f"first difference run.json, {message}" in ending.out) == (1, True)
    assert "likely cause the folder was edited" in ending.out


def test_another_seed_in_run_json_is_found(run):
    edit_manifest(run, lambda data: data.update(seed=8))
    assert "items/digests.json: subject 1 of base had other items of the corpus `heard`" in rerun().out
    (run / "items/digests.json").unlink()
    assert "items/digests.json: it is missing" in rerun().out


def test_weights_are_compared(run):
    edit_weights(run, lambda array: np.copyto(array, np.nextafter(array, np.float32(9))))
    ending = rerun()
    assert (ending.status, "but not identical to the bit" in ending.out) == (0, True)
    edit_weights(run, lambda array: array.__setitem__((1, 2), 5))
    ending = rerun()
    assert ending.status == 1
    assert f"{WEIGHTS}: `hidden->output`, unit 2 to unit 3: the run has `5.0`" in ending.out
    (run / WEIGHTS).write_bytes(b"PK")
    assert f"{WEIGHTS}: it cannot be read" in rerun().out
    (run / WEIGHTS).unlink()
    assert f"{WEIGHTS}: it is missing" in rerun().out


@pytest.mark.parametrize(
    ("name", "old", "new", "effect"),
    [
        ("paper.conn", "rate = 0.1", "rate = 0.2", "training.csv: row 2"),
        ("own.csv", "0.25", "0.5", "column `cloze`: the run has `0.25`, and the rerun has `0.5`"),
        ("paper.conn", "expect", "# a comment\nexpect", "training.csv identical"),
    ],
)
def test_an_edited_source_is_named_with_what_it_changes(run, name, old, new, effect):
    file = run / "sources" / name
    file.write_text(file.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    ending = rerun()
    assert (ending.status, effect in ending.out) == (1, True)
    assert f"first difference sources/{name}: " in ending.out
    assert f"likely cause a change to `sources/{name}` after the run" in ending.out


def test_some_subjects_are_compared_and_the_rest_is_said_to_be_left_out(run):
    edit_cell(run, "tests/next.csv", 13, "word", lambda old: "dog", covers_up=True)
    ending = rerun("--subjects", 2)
    assert (ending.status, "2 of 3 networks" in ending.out) == (0, True)
    assert "subjects after number 2; and so results.csv, means and verdicts" in ending.out
    assert "3 networks" in rerun("--subjects", 50).out
    edit_cell(run, "tests/next.csv", 9, "word", lambda old: "dog", covers_up=True)
    assert "row 9 (variant `base`, subject `2`" in rerun("--subjects", 2).out
    edit_cell(run, "results.csv", 2, "value", lambda old: "1")
    assert "results.csv: this is not the file that the run wrote" in rerun("--subjects", 1).out


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: data["versions"].update(connlang="1.1.9"), "another release: connlang 1.1.9 made"),
        (lambda data: data["versions"].update(numpy="1.26.0"), "other versions: the run had numpy 1.26.0"),
        (lambda data: data.update(backend="native"), "another back end: the run had `native`"),
        (
            lambda data: data["outcome"].update(
                other_setups=[{"setup": {"numpy": "1"}, "subjects": [[0, 1]]}]
            ),
            "another set-up for 1 subject of the run",
        ),
        (lambda data: None, "another machine: the NumPy back end"),
    ],
)
def test_the_cause_of_a_difference_is_named(run, change, cause):
    edit_cell(run, "training.csv", 2, "loss", lambda old: "1.5", covers_up=True)
    edit_manifest(run, change)
    causes = connlang.open_run(run).rerun(1, backend="numpy", jobs=1).causes
    assert any(each.startswith(cause) for each in causes), causes


@pytest.mark.slow
def test_a_machine_that_could_not_promise_the_same_bits_is_recorded_and_named(here, monkeypatch):
    write_model(here)
    with monkeypatch.context() as patch:
        patch.setattr(environment, "same_bits_warning", lambda: "it has no FMA")
        train("--backend", "native")
    train("--backend", "native", "--extend", "--subjects", 4)
    assert json.loads(Path("run/run.json").read_bytes())["outcome"]["same_bits"] is False
    assert rerun().status == 0
    edit_cell(here / "run", "training.csv", 2, "loss", lambda old: "1.5", covers_up=True)
    assert (
        "likely cause the run's machine could not promise the same bits, and said: it has no" in rerun().out
    )
    monkeypatch.setattr(environment, "same_bits_warning", lambda: "nor has this")
    assert "the rerun's machine could not promise the same bits, and said: nor has this" in rerun().out


@pytest.mark.parametrize(
    ("damage", "flags", "message"),
    [
        (lambda run: (run / "sources/own.csv").unlink(), (), "own.csv` is missing"),
        (lambda run: (run / "run.json").unlink(), (), "is not a run folder"),
        (
            lambda run: edit_manifest(run, lambda m: m.update(finished=False, outcome=None)),
            (),
            "not finished",
        ),
        (
            lambda run: (run / "sources/paper.conn").write_bytes(b"layer"),
            (),
            "a change to `sources/paper.conn`",
        ),
        (lambda run: None, ("--out", "run/again"), "not an empty folder apart from this run"),
        (lambda run: None, ("--out", "."), "not an empty folder apart from this run"),
        (lambda run: None, ("--subjects", 0), "subjects"),
    ],
)
def test_what_cannot_be_rerun_is_refused(run, damage, flags, message):
    damage(run)
    before = files_of(run)
    ending = rerun(*flags)
    assert (ending.status, message in ending.err, files_of(run)) == (2, True, before), ending.err


@pytest.mark.parametrize(
    "name",
    ["2/prose", "2/later", "1_defaults/lines", slow("2/attractor"), slow("1_defaults/patterns")],
)
def test_a_run_of_an_older_release_agrees_in_what_it_has(here, name):
    ending = rerun("--out", "again", folder=FIXTURES / f"run_format_{name}")
    assert (ending.status, "an older release" in ending.out) == (0, True), ending.out
    assert "identical to the bit" in rerun(folder="again").out
    assert command("test", "again").status == 0


def test_a_result_that_a_release_corrected_is_put_down_to_that(here):
    found = connlang.open_run(FIXTURES / "run_format_2/bilingual").rerun(1, backend="numpy", jobs=1)
    assert any("column `ngram(2)`" in each for each in found.differences)
    assert found.causes[0].startswith("another release: connlang 1.1.0 made the run")


def test_an_extended_run_of_format_1_records_whose_weights_it_kept(here):
    shutil.copytree(FIXTURES / "run_format_1_defaults/patterns", "run")
    assert command("train", "run/sources/patterns.conn", "--out", "run", "--extend", "--jobs", 1).status == 0
    outcome = json.loads(Path("run/run.json").read_bytes())["outcome"]
    assert (outcome["same_bits"], outcome["other_setups"][0]["setup"]["connlang"]) == (False, "1.0.0")


def test_memory_does_not_grow_with_a_table(here):
    rows = "subject,value\n" + "".join(f"1,0.{n}\n" for n in range(1, 40_000))
    Path("old.csv").write_text(rows, encoding="utf-8")
    Path("new.csv").write_text(rows + "2,0.5\n", encoding="utf-8")
    files, peaks = [TableFile(Path(name), (), bool) for name in ("old.csv", "new.csv")], []
    for _ in range(3):  # a peak also counts whatever else the process allocates meanwhile
        tracemalloc.start()
        found = RowComparison(*files, ["subject", "value"], ["value"]).first_difference()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert found.startswith("row 40,001 is missing")
    assert min(peaks) < len(rows) / 2
