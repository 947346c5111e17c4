"""What the first release wrote and read, every later one must open. Never change these fixtures."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import connlang
from tests.support import command, files_of

FIXTURES = Path(__file__).parents[1] / "fixtures"
SAVED = FIXTURES / "run_format_1"


def test_the_folder_opens_whole_and_is_left_as_it_is(here):
    before, run = files_of(SAVED), connlang.open_run(SAVED)
    assert json.loads(before["run.json"])["format"] == 1
    assert list(run.tests) == ["words", "adapting", "said", "primed", "tree", "answers"]
    for name, table in {"summary": run.summary, "training": run.training}.items():
        assert len(table) == before[f"{name}.csv"].count(b"\n") - 1
    assert all(len(table) for table in run.tests.values())
    assert set(run.tests["words"].condition) == {"NA", "007", "猫"}
    assert (len(run.expectations), list(run.results.result)) == (3, ["gain"])
    assert run.plot("learning").axes
    assert command("export", SAVED, "-o", "all.xlsx").status == 0
    assert files_of(SAVED) == before


@pytest.mark.filterwarnings("ignore::connlang.ConnlangWarning")
@pytest.mark.slow
def test_its_networks_still_compute_what_they_did(here):
    assert command("test", SAVED, "-o", "again.csv").status == 0
    again, run = pd.read_csv("again.csv", low_memory=False), connlang.open_run(SAVED)
    for test, column in [
        ("words", "surprisal"),
        ("words", "error(hidden)"),
        ("adapting", "loss"),
        ("answers", "output"),
    ]:
        stored = run.tests[test][run.tests[test]["update"] == run.tests[test]["update"].max()]
        assert_allclose(again[column][again.test == test], stored[column], rtol=1e-3)
    assert run.network(update=0).say("ACTION=EATS AGENT=DOG PATIENT=CAKE")


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::connlang.ConnlangWarning")
def test_the_files_that_use_every_feature_still_work():
    run = connlang.load(FIXTURES / "every_feature.conn").train(subjects=1, jobs=1)
    assert list(run.tests) == list(connlang.open_run(SAVED).tests)
    for name, table in connlang.open_run(SAVED).tests.items():
        assert set(table) <= set(run.tests[name])


def test_a_table_that_was_saved_again_with_semicolons_is_refused(here):
    table = Path(shutil.copytree(SAVED, "run")) / "summary.csv"
    table.write_bytes(table.read_bytes().replace(b",", b";"))
    with pytest.raises(connlang.Mistake, match="no longer has its columns"):
        _ = connlang.open_run("run").summary
