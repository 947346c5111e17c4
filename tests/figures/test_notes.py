"""A figure says what it leaves out, and draws no number that the network never gave."""

import pytest

import connlang
from tests.support import SPEAKER, SRN

ROWS = """
corpus rows = table(columns=["a", "b", "out"], rows={})
layer input = columns("a", "b")
layer hidden = linear(2)
layer output = linear(1)
link input -> hidden (fixed={})
link hidden -> output
target output = columns("out")
train (on=rows, updates=0)
"""


def text_of(picture):
    found = picture.findobj(lambda artist: hasattr(artist, "get_text"))
    return " ".join(" ".join(each.get_text().split()) for each in found)


def test_patterns_and_links_that_are_left_out_are_counted():
    rows = [[n, 0, n % 2] for n in range(501)]
    run = connlang.loads(ROWS.format(rows, 0.001).replace("linear(2)", "linear(9)")).train(backend="numpy")
    assert "Only the first 16 patterns" in text_of(run.plot("activations"))
    assert "Only the first 500 patterns" in text_of(run.plot("boundary"))
    assert "Left out: 1 fixed link" in text_of(run.plot("weights"))


def test_numbers_that_are_not_finite_are_not_drawn_as_0():
    run = connlang.loads(ROWS.format([[1e20, 0, 1], [0, 1, 0]], 1e20)).train(backend="numpy")
    assert "The network diverged" in text_of(run.plot("activations"))
    for kind in ("boundary", "recoding"):
        picture = run.plot(kind)
        assert "diverged: nothing to draw" in text_of(picture)
        assert not any(axes.lines for axes in picture.axes)


def test_a_sentence_that_was_stopped_is_marked():
    text = SPEAKER + 'units @words = ["ga", @words]\ndefaults (init=uniform(0))\ntrain (on=few, updates=0)'
    run = connlang.loads(text).train(backend="numpy")
    for kind in ("activations", "surprisal"):
        with pytest.warns(connlang.ConnlangWarning, match="said no end marker"):
            picture = run.plot(kind, message="ACTION=EATS AGENT=DOG PATIENT=CAKE")
        assert "had not finished" in text_of(picture)


def test_the_axis_of_weight_change_leaves_vanishing_changes_below_it():
    text = SRN + "train (on=heard, updates=50, rate=0.1)\ntrain (on=heard, updates=20, rate=1e-9)"
    figure = connlang.loads(text).train(backend="numpy", dtype="float64", jobs=1).plot("weight_change")
    assert min(point.value for point in figure.points) < 1e-18
    assert all(axes.get_ylim()[0] > 1e-12 for axes in figure.axes)
    assert "below the axis" in " ".join(text_of(figure).split())
