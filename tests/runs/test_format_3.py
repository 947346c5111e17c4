"""Runs that use what format 3 added. Never change them. They lack `figures/`, which nothing reads."""

import json
import shutil

import pytest

import connlang
from connlang.baselines import pretrained
from tests.runs.test_saved_defaults import FIXTURES, assert_same_rows
from tests.support import command, files_of

SAVED = FIXTURES / "run_format_3"
TESTS = {
    "looking": ["next", "kept", "pairs", "without"],
    "wired": ["reading", "hearing"],
    "naming": ["naming"],
    "readers": ["reading"],
}
FIGURES = {"looking": "kinds", "wired": "rivals", "readers": "effects"}
WITH_NETWORKS = ["looking", "wired", "naming"]


@pytest.fixture(autouse=True)
def no_download(monkeypatch):
    monkeypatch.setattr(pretrained, "Scorer", None)


@pytest.mark.parametrize("name", TESTS)
def test_the_folder_opens_whole(name):
    files, run = files_of(SAVED / name), connlang.open_run(SAVED / name)
    assert (json.loads(files["run.json"])["format"], list(run.tests)) == (3, TESTS[name])
    tables = {"summary": run.summary, "results": run.results}
    for path, table in (tables | {f"tests/{test}": run.tests[test] for test in run.tests}).items():
        assert len(table) == files[f"{path}.csv"].count(b"\n") - 1 > 0


@pytest.mark.parametrize("name", WITH_NETWORKS)
def test_its_networks_give_the_rows_of_its_tables(name):
    run = connlang.open_run(SAVED / name)
    network = run.network(backend="numpy")
    for test, rows in run.tests.items():
        rows = rows[(rows.subject == 1) & (rows["update"] == rows["update"].max())]
        rows = rows.query("rate == 0.01").drop(columns="rate") if "rate" in rows else rows
        assert_same_rows(network.test(test), rows)


def test_a_regression_keeps_its_coefficients():
    run = connlang.open_run(SAVED / "readers")
    assert run.results.value[0] == pytest.approx(run.coefficients.set_index("term").estimate["gpt"])


@pytest.mark.parametrize("name", FIGURES)
def test_its_declared_figure_is_drawn(name):
    assert connlang.open_run(SAVED / name).plot(FIGURES[name]).points


@pytest.mark.slow
@pytest.mark.parametrize("name", TESTS)
def test_the_commands_work_on_it_and_leave_it_as_it_is(name, here):
    before = files_of(SAVED / name)
    assert command("report", SAVED / name, "-o", "report.html").status == 0
    assert command("export", SAVED / name, "-o", "tables.xlsx").status == 0
    assert files_of(SAVED / name) == before


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_NETWORKS)
def test_it_can_be_extended(name, here):
    shutil.copytree(SAVED / name, "run")
    ending = command(
        "train", f"run/sources/{name}.conn", "--out", "run", "--extend", "--subjects", 3, "--jobs", 1
    )
    assert ending.status == 0
    for test, stored in connlang.open_run(SAVED / name).tests.items():
        rows = connlang.open_run("run").tests[test]
        assert_same_rows(rows[rows.subject.isin(stored.subject)], stored)
