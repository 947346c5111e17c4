"""The tutorial's and the textbook's models meet their `expect` lines, and each study runs at a small size."""

import pytest

import connlang
from connlang.base import resources
from tests.support import command


def bundled(folder):
    return [path.stem for path in resources.bundled("models").values() if path.parent.name == folder]


@pytest.mark.parametrize("name", bundled("models"))
def test_a_model_meets_its_expectations(name):
    verdicts = connlang.load(name).train(jobs=1).expectations
    assert len(verdicts)
    assert verdicts.met.all(), verdicts


@pytest.mark.parametrize("language", ["verb_initial", "english", "japanese_script"])
def test_dual_path_generalises_in_other_languages(language):
    assert connlang.load("dualpath", language=language).train(jobs=1).expectations.met.all()


@pytest.mark.parametrize("name", bundled("studies"))
def test_a_study_runs_at_a_small_size(name, here):
    ending = command("replicate", name, "--set", "scale=0.01", "--subjects", 2, "--jobs", 1)
    run = connlang.open_run(f"runs/studies/{name}")
    assert ending.status == 0
    assert f"of {len(run.expectations)}" in ending.out.splitlines()[-1]
    assert "not checked" not in set(run.expectations.status)
    assert all(len(table) for table in run.tests.values())
