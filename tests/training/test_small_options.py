"""Schedules that follow age, Xavier's initial weights, and languages that a model reorders."""

import numpy as np
import pytest

import connlang
from connlang.base.errors import Mistake
from tests.support import SRN, weights_of


def trained(stages):
    return weights_of(connlang.loads(SRN + stages).network(backend="numpy").train())


def test_a_schedule_from_the_start_of_training_is_the_shifted_one():
    stages = "train (on=heard, updates=8)\ntrain (on=heard, updates=16, rate=schedule({}))"
    by_age = trained(stages.format("[8, 0.5], [24, 0], from=training"))
    assert by_age == trained(stages.format("[0, 0.5], [16, 0]"))
    assert by_age != trained(stages.format("[8, 0.5], [24, 0]"))


def test_such_a_schedule_is_saved_and_extended(tmp_path):
    text = SRN + "train (on=heard, updates=8)\n"
    text += "train (on=heard, updates={}, test_every=8, rate=schedule([8, {}], [24, 0], from=training))"
    options = {"out": tmp_path / "run", "backend": "numpy", "jobs": 1}
    connlang.loads(text.format(8, 0.5)).train(**options)
    with pytest.raises(Mistake, match=r"had `rate=0\.5`"):
        connlang.loads(text.format(16, 0.4)).train(extend=True, **options)
    with pytest.warns(connlang.ConnlangWarning, match="that the extension changed are kept"):
        run = connlang.loads(text.format(16, 0.5)).train(extend=True, **options)
    assert weights_of(run.network()) == trained(text.format(16, 0.5).removeprefix(SRN))


def test_xavier():
    network = connlang.loads(SRN.replace("logistic(6)", "logistic(200)") + "defaults (init=xavier)").network(
        backend="numpy"
    )
    fan_in = len(network.labels["input"]) + 200
    assert network.weights["context->hidden"].std() == pytest.approx(np.sqrt(2 / (fan_in + 200)), rel=0.02)


def test_moves_and_swaps_are_swept_with_no_edit_to_the_grammar(tmp_path):
    corpus = '"typology", language=sov, move=[verb=place], swap=swapped, set=[case=false]'
    text = SRN.replace('"animals", language=english', corpus) + (
        "param place = last\nparam swapped = []\ntrain (on=heard, updates=0)\n"
        "test t = produce(heard, given=3, limit=4)"
    )
    sweep = {"place": ["first", "last"], "swapped": ["[]", "[subject, object]"]}
    run = connlang.loads(text).train(sweep=sweep, out=tmp_path / "run", backend="numpy", jobs=1)
    for row in run.tests["t"].itertuples():
        nouns = [row.AGENT, row.PATIENT][:: 1 if row.swapped == "[]" else -1]
        order = [row.ACTION, *nouns] if row.place == "first" else [*nouns, row.ACTION]
        assert row.sentence.split()[:3] == [each.lower() for each in order]
    group = run._saved.manifest.groups[1]
    sample = run._saved.simulation(group).corpora["heard"].sample(1, 1)
    assert sample.languages[0].score(sample.items[0], sample.items[0].words).meaning
    with pytest.raises(Mistake, match="cannot be moved `frist`"):
        connlang.loads(text, place="frist")


def test_further_checkpoints_change_no_training(recwarn):
    stage = "train (on=heard, updates=20, test_every=10{})\ntest t = predict(heard)\n"
    text = SRN + stage.format(", test_at=[3, 50]") + "result early = mean(t.loss, update=3)"
    run = connlang.loads(text).train(backend="numpy", jobs=1)
    assert sorted(set(run.summary["update"])) == [0, 3, 10, 20] and not recwarn
    assert weights_of(run.network()) == trained(stage.format(""))
