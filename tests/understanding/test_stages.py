"""Clamps, repeats, chances and a growing corpus."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import connlang
from connlang.training.growth import schedule_of
from tests.support import weights_of
from tests.understanding.support import FORMS, SLOTS, load, network, refusal

CLAMPED = SLOTS.replace(
    "layer input   = this_word(code=meanings)",
    """
layer word    = this_word()
layer lexical = this_word(code=meanings)
layer input   = logistic(meanings)
link word -> input
""",
)
STAGE = "train (on=heard, updates=3, momentum=0.5, decay=0.01{})\n"


def presented(options):
    """The items of each update."""
    blocks = schedule_of(network(f"{FORMS}train (on=heard, {options})")._subject, 0).blocks()
    return [list(each) for block in blocks for each in np.split(block.trials.item, block.trial_at[1:-1])]


def test_a_clamped_layer_is_the_other_and_what_feeds_it_rests(backend):
    held, plain = (
        network(CLAMPED + STAGE.format(", clamp=[input=lexical]"), backend),
        network(SLOTS + STAGE.format("")),
    )
    before = weights_of(held)
    held.train(), plain.train()
    assert {name for name, now in weights_of(held).items() if now == before[name]} == {
        "word->input",
        "bias->input",
    }
    for name, weights in plain.weights.items():
        assert_allclose(held.weights[name], weights)


def test_tests_keep_the_clamp_of_their_stage(here):
    stages = STAGE.format(", clamp=[input=lexical]") + STAGE.format("")
    run = load(CLAMPED + stages + "test t = comprehend(heard, record=[activation(input)])").train(
        out="run", backend="numpy"
    )
    bits = (
        run.tests["t"].groupby("update")["activation(input, 1)"].agg(lambda values: values.isin([0, 1]).all())
    )
    assert bits.to_dict() == {0: True, 3: True, 6: False}
    for update in (3, 6):
        again = connlang.open_run("run").network(update=update).test("t")
        assert_allclose(again.loss, run.tests["t"].query(f"update == {update}").loss)


def test_an_item_comes_as_often_as_it_is_repeated():
    assert [sorted(each) for each in presented("epochs=2, batch=6, repeat=count")] == [[0, 0, 0, 1, 2, 2]] * 2


def test_items_are_drawn_by_their_chance():
    counts = Counter(item for update in presented("updates=6000, chance=count - 1") for item in update)
    assert 1 not in counts and counts[0] / counts[2] == pytest.approx(2, rel=0.08)


def test_a_corpus_grows_by_epoch():
    options = "epochs=5, repeat=count, first=schedule([2, 1], [4, 3])"
    epochs = [[0] * 3, [0] * 3, [0, 0, 0, 1], [0, 0, 0, 1, 2, 2], [0, 0, 0, 1, 2, 2]]
    assert [sorted(each) for each in presented(f"{options}, batch=all")] == epochs
    assert list(map(len, presented(f"{options}, batch=4"))) == [3, 3, 4, 4, 2, 4, 2]


@pytest.mark.slow
def test_a_growing_run_says_what_is_trained_and_can_be_extended(here):
    def model(epochs):
        stage = f"train (on=heard, epochs={epochs}, first=schedule([2, 1], [4, 3]), test_every=epochs(1))\n"
        return load(f"{FORMS}{stage}test t = respond(heard)")

    table = model(5).train(backend="numpy").tests["t"]
    assert table.groupby("epoch").trained.sum().to_dict() == {0: 1, 1: 1, 2: 1, 3: 2, 4: 3, 5: 3}
    model(3).train(out="run", backend="numpy")
    with pytest.warns(connlang.ConnlangWarning, match="that the extension changed are kept"):
        extended = model(5).train(out="run", extend=True)
    pd.testing.assert_frame_equal(extended.tests["t"], table)
    assert list(extended.network(update=4).test("t").trained) == [True, True, False]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("epochs=1, weight=count - 2", "but here it is -1"),
        ("epochs=1, repeat=count / 2", "must be a whole number"),
        ("epochs=1, weight=cuont", "did you mean `count`"),
        ("epochs=1, weight=0", "is 0 for every item"),
        ("epochs=1, first=4", "goes up to 4 items, but `heard` has 3"),
        ("updates=1, first=2, batch=word", "needs updates by whole items"),
        ("epochs=1, clamp=[hidden=output]", "`hidden` has 4 units, but `output` has 5"),
    ],
)
def test_mistakes(options, message):
    assert message in refusal(f"{FORMS}train (on=heard, {options})")
