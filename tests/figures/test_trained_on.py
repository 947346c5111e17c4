"""The stepper and the samples agree on what a subject was trained on, and judge only what has an answer."""

import json

import pytest

import connlang
from connlang.figures.registry import checked_options
from connlang.figures.report.stepper.stepper import StepperExtent, stepper
from connlang.figures.selection import Selection
from tests.figures.conftest import trained
from tests.figures.test_samples import samples_of

PATTERNS = """
corpus c = table(columns=["a", "b", "out", "f"], rows=[[0, 0, 0, 1], [0, 1, 1, 0]])
layer input  = columns("a", "b")
layer output = linear(1)
link input -> output
target output = columns("out")
test t = predict(c)
"""
SENTENCES = """
corpus c = table(columns=["sentence", "f"], rows=[["a b .", 1], ["b a .", 0]])
layer input  = previous_word()
layer output = softmax(@words)
link input -> output
target output = next_word()
test t = predict(c, per=sentence)
"""


def last_traces(run, **own):
    """Returns for each item the last network's note on training, and its lines as text."""
    data = stepper(Selection(run._saved, checked_options(own)), StepperExtent())
    parts = data["parts"]
    return [
        (parts[parts[n]["trained"]], json.dumps([parts[line] for line in parts[n]["lines"]]))
        for n in data["traces"][-1]
    ]


def samples(run):
    return [each for block in samples_of(run.path).sections[0].blocks for each in block.samples]


@pytest.mark.parametrize("model", [PATTERNS, SENTENCES], ids=["patterns", "sentences"])
@pytest.mark.parametrize(
    ("option", "said"),
    [("repeat=f", "never learns"), ("chance=f", "never learns"), ("first=1", "has not reached it")],
)
def test_an_item_that_training_holds_back_was_not_trained_on(model, option, said):
    run = trained(connlang.loads(f"{model}train (on=c, updates=4, {option})"), backend="numpy")
    assert [said in note for note, _ in last_traces(run)] == [False, True]
    assert sorted(each.trained for each in samples(run)) == ["no", "yes"]


def test_a_typed_pattern_has_no_target_and_no_verdict():
    run = trained(connlang.loads(f"{PATTERNS}train (on=c, updates=4)"), backend="numpy")
    (note, lines), *_ = last_traces(run, sentence="0 1")
    assert note == "This subject's training has this input."
    assert "with no target" in lines and "true" not in lines and "false" not in lines
    picture = run.plot("activations", sentence="0 1")
    assert "diverged" not in picture.caption
    assert "its target" not in [image.get_label() for image in picture.axes[0].images]


def test_a_network_that_diverges_gives_no_answer():
    run = trained(connlang.loads(f"{PATTERNS}train (on=c, epochs=200, rate=100)"), backend="numpy")
    assert run.failures and all("grew without bound" in lines for _, lines in last_traces(run))


def test_a_primed_sample_shows_its_own_version_of_an_item():
    model = """code letter = marks("a", "b")
    corpus words  = table(columns=["spelling"], rows=[["a"]])
    corpus probes = table(columns=["item", "kind", "spelling"], rows=[[1, "old", "a"], [1, "new", "b"]])
    layer input  = form("spelling", [letter])
    layer output = logistic()
    link input -> output
    target output = form("spelling", [letter])
    train (on=words, epochs=2)
    test t = respond(probes, after=prime(words, rate=0.01), at=end)"""
    found = samples(trained(connlang.loads(model), backend="numpy"))
    assert {(each.item[0][1][0].text, each.wanted[0].text, each.trained) for each in found} == {
        ("a", "a", "yes"),
        ("b", "b", "no"),
    }
