"""A network whose numbers grow without bound in a test is not scored, and the user is told."""

import numpy as np
import pytest

import connlang
from connlang.base.errors import RunFailure
from tests.evaluation.support import examined, told, warnings_of
from tests.support import SRN

GROWING = """
corpus heard = sentences("a a a a a a .", "a .")
layer input = previous_word()
layer context = copy(hidden, reset=1)
layer hidden = linear(2, bias=none)
layer output = softmax(@words, bias=none)
link input, context -> hidden -> output
target output = next_word()
train (on=heard, updates=0)
"""

PATTERNS = """
corpus rows = table(columns=["x", "y"], rows=[[100, 1], [100, -1], [100, 1], [100, -1]])
layer input = columns("x")
layer output = linear(1)
link input -> output
target output = columns("y")
train (on=rows, updates=0)
"""


def overflowing(test, backend):
    """Its weights are finite and it prefers `a`, but its hidden layer overflows at the fourth word."""
    net = connlang.loads(GROWING + test).network(backend=backend)
    net.weights.update({"input->hidden": 0, "context->hidden": 1e10 * np.eye(2)})
    net.weights["hidden->output"] = [[0, 1e-10], [0, 1e-10]]
    return net


def test_words_after_an_overflow_are_not_predicted(backend):
    table, notices = examined(overflowing("test t = predict(heard)", backend))
    lost = [False] * 3 + [True] * 4 + [False] * 2
    for column in ("predicted", "correct", "probability", "surprisal", "entropy", "loss", "squared_error"):
        assert list(table[column].isna()) == lost
    assert list(table.correct.dropna()) == [True, True, True, True, False]
    assert told(notices, "diverged") == 4


@pytest.mark.parametrize("options", ["", ", choose=sample", ", threshold=0.1"])
def test_an_overflow_is_no_end_marker(backend, options):
    table, notices = examined(overflowing(f"test t = produce(heard{options})", backend))
    assert table[["produced", "exact", "words_correct"]].isna().all().all()
    assert told(notices, "diverged") == sum(notices.values()) == 2


def test_an_overflow_is_not_clustered(backend):
    text = 'corpus two = sentences("a a a a . a .")\ntest t = cluster(two, layer=hidden)'
    table, notices = examined(overflowing(text, backend))
    assert list(table.word) == [".", "a"]
    assert table[["group", "nearest", "pc1"]].isna().all().all()
    assert told(notices, "diverged") == 2


def test_say_refuses_and_trace_names_the_layer(backend):
    net = overflowing("", backend)
    with pytest.raises(RunFailure, match="diverged as it spoke"):
        net.say()
    with pytest.warns(connlang.ConnlangWarning, match="`hidden` diverged at word 4, `a`"):
        assert np.isnan(net.trace("a a a a .").activations["output"][3:]).all()


@pytest.mark.parametrize(("procedure", "column"), [("predict", "correct"), ("produce", "exact")])
def test_only_the_trials_that_diverge_are_lost(backend, procedure, column):
    test = f"test t = {procedure}(heard, after=prime(heard, rate=1e25, lag=[0, 3], fillers=heard))"
    net = connlang.loads(GROWING.replace("linear", "logistic") + test).network(backend=backend)
    assert not told(examined(net)[1], "diverged")
    net = connlang.loads(GROWING.replace("copy(hidden, reset=1)", "copy(input)") + test.replace("25", "12"))
    table, notices = examined(net.network(backend=backend))
    assert list(table[column].isna()) == list(table.lag == 3)
    assert told(notices, "diverged") == (table.lag == 3).sum()


def test_patterns_are_not_scored_once_learning_has_diverged(backend):
    net = connlang.loads(PATTERNS + "test t = predict(rows, rate=1e6)").network(backend=backend)
    table, notices = examined(net)
    assert list(table.correct.isna()) == list(table.output.isna()) == [False, False, True, True]
    assert list(table.target) == [1, -1, 1, -1]
    assert (told(notices, "diverged"), told(notices, "thousand times")) == (2, 1)


def test_a_run_says_when_it_does_far_worse_than_guessing(recwarn):
    text = SRN + "train (on=heard, updates=200, rate=rate)\ntest t = predict(heard)"
    connlang.loads(text).train(subjects=1)
    assert not [each.message for each in recwarn if each.category is connlang.ConnlangWarning]
    with pytest.warns(connlang.ConnlangWarning, match="far worse than guessing"):
        connlang.loads(text, rate=30).train(subjects=1)


def test_a_draw_among_no_active_units_is_no_word(backend):
    text = GROWING.replace("softmax", "relu") + "test t = produce(heard, choose=sample)"
    net = connlang.loads(text).network(backend=backend)
    net.weights["hidden->output"] = 0
    table, notices = examined(net)
    assert set(" ".join(table.produced).split()) == {"…"}
    assert told(notices, "no word to draw") == 2


def test_sentences_that_can_never_be_produced_are_named():
    tests = """corpus odd = sentences("a a", "a . a .", "a . .")
        test fine = produce(heard, limit=7)
        test cut = produce(heard, limit=6)
        test unmarked = produce(odd)"""
    net = connlang.loads(GROWING + tests).network(backend="numpy")
    assert warnings_of(net, "fine") == []
    ((cut,), (unmarked,)) = warnings_of(net, "cut"), warnings_of(net, "unmarked")
    assert "1 sentence of `heard` exactly, such as `a a a a a a .`: it is cut at the limit of 6" in cut
    assert "2 sentences of `odd` exactly, such as `a a`" in unmarked


def test_a_cluster_test_names_the_words_and_groups_that_it_lacks():
    tests = """corpus two = sentences("the dog eats the cake .")
        test t = cluster(two, layer=hidden, classes=[@animate, @food], groups=3)"""
    groups, words = warnings_of(connlang.loads(SRN + tests).network(backend="numpy"))
    assert "only 2 words are heard" in groups
    assert words.endswith("4 words of these classes: `apple`, `boy`, `cat` and `girl`")


def test_words_of_the_grammar_with_no_unit_and_messages_that_it_cannot_say_are_noticed():
    text = (
        SRN
        + """corpus few = sentences("the dog eats .")
        corpus own = table(columns=["sentence", "message"], grammar="animals", language=english,
                           rows=[["the dog eats .", "ACTION=EATS AGENT=DOG"]])
        train (on=few, updates=0)
        test t = predict(own)
        test said = produce(own)"""
    )
    net = connlang.loads(text).network(backend="numpy")
    assert told(examined(net)[1], "have no unit") == 2
    assert told(examined(net, "said")[1], "no way to say") == 1
