"""The tutorial's and the textbook's models meet their `expect` lines. The studies are run in tests/pins."""

import pytest

import connlang
from connlang.base import resources
from tests.pretrained.support import needs_model
from tests.support import command

pytestmark = pytest.mark.slow

MODELS = [path.stem for path in resources.bundled("models").values() if path.parent.name == "models"]


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.filterwarnings("ignore:.*reading_times.*the network takes")
def test_a_model_meets_its_expectations(name):
    if "pretrained(" in resources.bundled("models")[f"{name}.conn"].read_text(encoding="utf-8"):
        needs_model("openai-community/gpt2")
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
