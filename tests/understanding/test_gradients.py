"""Each new kind of network descends the slope of its loss, alike on both executors."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.understanding.support import FORMS, LABELS, QUESTIONS, SETTLING, SLOTS, VECTORS, network

SEQUENCES = """
corpus heard = read("ticks.csv", format=ticks)
layer input   = columns("x")
layer context = copy(hidden)
layer hidden  = logistic(3)
layer output  = logistic(1)
link input, context -> hidden -> output
target output = columns("y")
"""
STEP = "train (on=heard, updates=1, batch=all, rate=1, through_time=all{})\n"
CASES = {
    "slots": (SLOTS, "comprehend"),
    "questions": (QUESTIONS, "comprehend"),
    "labels": (LABELS, "predict"),
    "word vectors": (VECTORS, "predict"),
    "forms": (FORMS, "respond"),
    "sequences": (SEQUENCES, "predict"),
    "settling": (SETTLING, "respond"),
    "settling outputs": (SETTLING.replace("averaged = input", "averaged = output"), "respond"),
}


@pytest.fixture(autouse=True)
def ticks(here):
    (here / "ticks.csv").write_text("item,x,y\n1,1,\n1,0,1\n2,0,0\n2,1,\n2,1,0\n", encoding="utf-8")


def assert_descends(text, loss_of, backend):
    still, trained = network(text), network(text, backend).train()
    random = np.random.default_rng(0)
    for name, weights in still.weights.items():
        start, direction, losses = weights.copy(), random.normal(size=weights.shape), []
        for offset in (1e-6, -1e-6, 0):
            still.weights[name] = start + offset * direction
            losses.append(loss_of(still.test("t")))
        slope = ((start - trained.weights[name]) * direction).sum()
        assert abs(slope) > 1e-5, name
        assert_allclose(slope, (losses[0] - losses[1]) / 2e-6, rtol=1e-5, atol=1e-8, err_msg=name)


@pytest.mark.filterwarnings("ignore::connlang.ConnlangWarning")
@pytest.mark.parametrize("case", CASES)
def test_an_update_descends_the_slope(case, backend):
    text, procedure = CASES[case]
    assert_descends(f"{text}{STEP.format('')}test t = {procedure}(heard)", lambda t: t.loss.sum(), backend)


def test_a_weight_multiplies_an_items_loss_but_not_a_tests(backend):
    text = f"{FORMS}{STEP.format(', weight=log(count + 2)')}test t = respond(heard)"
    assert_descends(text, lambda table: table.loss @ np.log(table["count"] + 2), backend)


def logistic(x):
    return 1 / (1 + np.exp(-x))


def test_settling_follows_its_equations():
    net = network(SETTLING + "test t = respond(heard, time=30, step=0.25, settled=0.01)")
    w, h, target = net.weights, 0.25, np.array([1, 1, 1, 0, 0])
    held = np.array([1, 1, 1, 1, 0, 0]) @ w["input->hidden"] + w["bias->hidden"]
    x, y, loss, course = np.zeros(4), np.zeros(5), 0, [np.full(5, 0.5)]
    for k in range(1, 121):
        hidden, output = logistic(x), logistic(y)
        x = (1 - h) * x + h * (held + output @ w["output->hidden"])
        y = (1 - h) * y + h * (
            hidden @ w["hidden->output"] + output @ w["output->output"] + w["bias->output"]
        )
        course.append(a := logistic(y))
        loss -= h * (target * np.log(a) + (1 - target) * np.log(1 - a)).sum() * (k in (3, 4))
    assert_allclose(net.trace("s t | a").activations["output"], course[1:5])
    moving = np.flatnonzero(np.abs(np.diff(course, axis=0)).max(1) / h > 0.01) + 1
    row = net.test("t").iloc[0]
    assert_allclose([row.loss, row.rt], [loss, (moving[-1] + 1) * h])


def test_delta_bar_delta_follows_its_equations(backend):
    text = 'corpus c = table(columns=["x", "y"], rows=[[2, 3]])\nlayer a = columns("x")\n'
    text += 'layer b = linear(1, bias=none)\nlink a -> b\ntarget b = columns("y")\n'
    text += (
        "train (on=c, updates=25, method=delta_bar_delta, rate=0.05, momentum=0.7, decay=0.01, increase=0.3)"
    )
    net = network(text, backend)
    w, gain, step, branches = float(net.weights["a->b"][0, 0]), 1, 0, set()
    for _ in range(25):
        gradient = (2 * w - 3) * 2
        branches.add(is_downhill := gradient * step < 0)
        gain = gain + 0.3 if is_downhill else gain * 0.9
        w += (step := -0.05 * gain * gradient + 0.7 * step - 0.01 * w)
    assert len(branches) == 2
    assert_allclose(net.train().weights["a->b"][0, 0], w)
