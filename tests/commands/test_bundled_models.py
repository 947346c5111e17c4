"""The tutorial's and the textbook's models meet their `expect` lines. The studies are run in tests/pins."""

import pytest

import connlang
from connlang.base import resources
from tests.support import command

pytestmark = pytest.mark.slow

MODELS = [path.stem for path in resources.bundled("models").values() if path.parent.name == "models"]


@pytest.mark.parametrize("name", MODELS)
def test_a_model_meets_its_expectations(name):
    verdicts = connlang.load(name).train(jobs=1).expectations
    assert len(verdicts)
    assert verdicts.met.all(), verdicts


@pytest.mark.parametrize("language", ["verb_initial", "english", "japanese_script"])
def test_dual_path_generalises_in_other_languages(language):
    assert connlang.load("dualpath", language=language).train(jobs=1).expectations.met.all()


def test_replicate_saves_each_study_and_counts_its_criteria(here):
    names = ["elman1990", "macdonald2002"]
    ending = command("replicate", *names, "--set", "scale=0.01", "--subjects", 2, "--jobs", 1)
    assert ending.status == 0
    for name, line in zip(names, ending.out.splitlines()[-2:], strict=True):
        statuses = list(connlang.open_run(f"runs/studies/{name}").expectations.status)
        assert line.split()[:4] == [name, str(statuses.count("met")), "of", str(len(statuses))]
