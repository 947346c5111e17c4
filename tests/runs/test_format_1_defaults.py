"""Two runs of the first release that leave every option at its default. Never change these fixtures."""

import json
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import connlang
from tests.support import command, files_of

pytestmark = pytest.mark.filterwarnings("ignore::connlang.ConnlangWarning")

SAVED = Path(__file__).parents[1] / "fixtures" / "run_format_1_defaults"
TESTS = {
    "sentences": ["words", "stimuli", "damaged", "said", "primed", "adapted", "tree"],
    "patterns": ["answers"],
}
LAST_UPDATE = {"sentences": 12, "patterns": 8}
each_run = pytest.mark.parametrize("name", TESTS)


def assert_same_rows(found, stored):
    """`found` may have more columns. Numbers are float32, and another processor rounds them otherwise."""
    assert len(found) == len(stored) > 0
    # The name of a mistake is the scorer's opinion of a sentence, which a later release may correct.
    for column in stored.columns.difference(["variant", "subject", "update", "mistake"]):
        if pd.api.types.is_float_dtype(stored[column]):
            numbers = (table[column].to_numpy(float, na_value=float("nan")) for table in (found, stored))
            assert_allclose(*numbers, rtol=1e-3, atol=1e-4, err_msg=column)
        else:
            assert cells(found[column]) == cells(stored[column]), column


def cells(column):
    return [None if pd.isna(cell) else cell for cell in column]


@each_run
def test_the_folder_opens_whole(name):
    files, run = files_of(SAVED / name), connlang.open_run(SAVED / name)
    assert json.loads(files["run.json"])["format"] == 1
    assert list(run.tests) == TESTS[name]
    tables = {"summary": run.summary, "training": run.training}
    for path, table in (tables | {f"tests/{test}": run.tests[test] for test in run.tests}).items():
        assert len(table) == files[f"{path}.csv"].count(b"\n") - 1


@each_run
def test_its_networks_give_the_rows_of_its_tables(name, backend):
    run = connlang.open_run(SAVED / name)
    for update in 0, LAST_UPDATE[name]:
        network = run.network(update=update, backend=backend)
        for test, stored in run.tests.items():
            assert_same_rows(network.test(test), stored[stored["update"] == update])


@each_run
def test_the_commands_work_on_it_and_leave_it_as_it_is(name, here):
    folder, before = SAVED / name, files_of(SAVED / name)
    assert command("test", folder, "-o", "again.csv").status == 0
    assert command("report", folder, "-o", "report.html").status == 0
    assert command("plot", folder, "weights", "-o", "weights.png").status == 0
    assert len(pd.read_csv("again.csv")) == sum(map(len, connlang.open_run(folder).tests.values())) / 2
    assert all(test in (here / "report.html").read_text(encoding="utf-8") for test in TESTS[name])
    assert (here / "weights.png").read_bytes().startswith(b"\x89PNG")
    assert files_of(folder) == before


@each_run
def test_its_model_still_trains_to_the_same_weights(name):
    stored = connlang.open_run(SAVED / name).network(backend="numpy").weights
    trained = (
        connlang.load(SAVED / name / "sources" / f"{name}.conn").network(backend="numpy").train().weights
    )
    assert list(trained) == list(stored)
    for link in stored:
        assert_allclose(trained[link], stored[link], atol=1e-4, err_msg=link)
