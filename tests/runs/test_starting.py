"""Weights go from one network to another by the labels of their units, or not at all."""

import copy
import pickle
import shutil

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import connlang
from tests.runs.support import assert_same_run
from tests.support import SRN, command, files_of, weights_of

pytestmark = pytest.mark.filterwarnings("ignore::connlang.ConnlangWarning")

NETWORK = SRN.replace('generate("animals", language=english, items=30)', "sentences(text)")
FIRST = f"""{NETWORK.replace("(text)", '("owls hoot .", "foxes sleep .")')}
train (on=heard, updates=20, test_every=10)
subjects (count=2)
test next = predict(heard)
variant slow {{ param rate = 0.01 }}
"""
SECOND = f"""{NETWORK.replace("(text)", '("cats sleep .", "owls sleep .")')}
train (on=heard, updates=5)
subjects (count=2)
test next = predict(heard)
"""


def train(text, out, **how):
    return connlang.loads(text).train(out=out, **{"jobs": 1, "backend": "numpy"} | how)


@pytest.fixture
def first(here):
    return train(FIRST, "first")


def row(network, word):
    return network.weights["input->hidden"][network.labels["input"].index(word)]


def column(network, word):
    return network.weights["hidden->output"][:, network.labels["output"].index(word)]


@pytest.mark.parametrize(
    ("options", "which"), [("", {}), (", update=10", {"update": 10}), (", variant=slow", {"variant": "slow"})]
)
@pytest.mark.slow
def test_each_subject_takes_its_own_weights_by_label(first, options, which):
    text = SECOND + f'start (from="first"{options})'
    second, untouched = train(text, "second"), train(SECOND, None)
    for subject in 1, 2:
        old, new = first.network(subject, **which), second.network(subject, update=0)
        assert old.labels["output"].index("owls") != new.labels["output"].index("owls")
        for word in "owls", "sleep", ".":
            assert_array_equal(row(new, word), row(old, word))
            assert_array_equal(column(new, word), column(old, word))
        assert_array_equal(new.weights["context->hidden"], old.weights["context->hidden"])
        assert_array_equal(row(new, "cats"), row(untouched.network(subject, update=0), "cats"))
        assert weights_of(connlang.loads(text).network(subject=subject, backend="numpy")) == weights_of(new)


@pytest.mark.slow
def test_the_run_says_what_was_taken(first):
    second = train(SECOND + 'start (from="first")', "second")
    said = " ".join(str(second).split())
    # Three of the four words are shared: 18 + 36 + 18 weights, and 6 + 3 biases.
    assert "took 81 of its 94 weights from `first` (base, update 20)" in said
    assert "new: 6 of `input->hidden`" in said
    assert "left behind: 12 of `input->hidden`" in said
    assert "took 81 of its 94" in second.report().read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_other_run_is_needed_only_for_new_subjects(first, here):
    text = SECOND + 'start (from="first")'
    longer = text.replace("updates=5", "updates=9, test_at=[5]")
    train(longer, "fresh")
    train(text, "second")
    with pytest.raises(ZeroDivisionError):
        train(longer, "stopped", progress=lambda done, total: 1 / (done < 1))
    shutil.rmtree("first")
    train(longer, "second", extend=True)
    train(longer, "stopped", resume=True)
    assert files_of(here / "stopped") == files_of(here / "fresh")
    assert_same_run("second", "fresh")
    with pytest.raises(connlang.Mistake, match="no run folder `first`"):
        train(longer, "second", extend=True, subjects=3)


@pytest.mark.slow
def test_a_run_is_not_extended_once_its_start_gives_other_weights(first):
    text = SECOND + 'start (from="first")'
    train(text, "second")
    train(FIRST.replace("updates=20", "updates=30"), "first", extend=True)
    with pytest.raises(connlang.Mistake, match="other weights or codes than it had"):
        train(text + "\ntest more = predict(heard)", "second", extend=True)
    assert (
        "more"
        in train(
            text.replace('"first"', '"first", update=20') + "\ntest more = predict(heard)",
            "second",
            extend=True,
        ).tests
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "said"),
    [
        ('start (from="frist")', "no run folder `frist`"),
        ('start (from="first", update=15)', "no checkpoint at update 15"),
        ('start (from="first", variant=quick)', "no variant `quick`"),
        ('start (from="first", swept=[rate=1])', "`rate` was not swept"),
    ],
)
def test_a_start_that_cannot_be_had_is_refused_before_a_folder_is_made(first, here, change, said):
    (here / "second.conn").write_text(SECOND + change, encoding="utf-8")
    ending = command("train", "second", "--out", "second")
    assert (ending.status, said in ending.err, (here / "second").exists()) == (2, True, False)


def test_more_subjects_than_the_other_run_has_are_refused(first):
    with pytest.raises(connlang.Mistake, match="has only 2 subjects"):
        train(SECOND + 'start (from="first")', "second", subjects=3)


def test_start_is_still_free_as_a_name():
    text = SRN.replace("hidden", "start") + "param from = 3\ntest start = predict(heard)\n"
    assert "start" in connlang.loads(text).network().labels


def two_orders(other='["sleep", "owls", "."]'):
    text = NETWORK.replace("(text)", '("owls sleep .")') + 'units @words = [".", "owls", "sleep"]\n'
    model = connlang.loads(text + f"variant other {{ units @words = {other} }}")
    return model.network(backend="numpy"), model.network(2, variant="other", backend="numpy")


def assign(to, name, array):
    to[name] = array


def assign_in_place(to, name, array):
    to[name][:] = array


def add_in_place(to, name, array):
    to[name] = 0
    to[name] += array


COPIES = {
    "itself": lambda w: w,
    "copy": lambda w: w.copy(),
    "np.copy": np.copy,
    "deepcopy": copy.deepcopy,
    "pickle": lambda w: pickle.loads(pickle.dumps(w)),
    "arithmetic": lambda w: (w + w) / 2,
    "astype": lambda w: w.astype(float),
    "clip": lambda w: np.clip(w, -9, 9),
}


@pytest.mark.parametrize("made", COPIES.values(), ids=COPIES)
@pytest.mark.parametrize(
    "put", [assign, assign_in_place, add_in_place, lambda to, name, w: np.copyto(to[name], w)]
)
def test_arrays_go_by_label_in_python(made, put):
    source, target = two_orders()
    for name, array in source.weights.items():
        put(target.weights, name, made(array))
    said, again = (each.trace("owls sleep .").frame("output") for each in (source, target))
    assert list(said) != list(again)
    np.testing.assert_allclose(again[list(said)], said, atol=1e-6)


def test_weights_of_other_units_are_refused_and_change_nothing():
    source, target = two_orders('["sleep", "owls", ".", "cats"]')
    with pytest.raises(connlang.Mistake, match="shape"):
        target.weights.update(source.weights)
    source = connlang.loads(NETWORK.replace("(text)", '("owls sleep foxes .")')).network(backend="numpy")
    before = weights_of(target)
    with pytest.raises(connlang.Mistake, match="none for `cats`"):
        target.weights.update({name: source.weights[name] for name in ("context->hidden", "input->hidden")})
    assert weights_of(target) == before
    target.weights["input->hidden"] = np.asarray(source.weights["input->hidden"])
    assert_array_equal(
        np.asarray(target.weights["input->hidden"]), np.asarray(source.weights["input->hidden"])
    )


def test_weights_are_ordinary_arrays_otherwise():
    array = two_orders()[0].weights["input->hidden"]
    plain = np.asarray(array)
    assert repr(array) == repr(plain)
    assert type(array.sum()) is type(plain.sum())
    for use in (
        lambda w: w @ w.T,
        np.linalg.norm,
        lambda w: np.concatenate([w, w]),
        lambda w: w[w > 0],
        np.argmax,
    ):
        assert_array_equal(use(array), use(plain))
    array[0] = 7
    assert set(plain[0]) == {7}


CODED = """
corpus heard = read("heard.csv")
code meanings = random(12)
layer input   = this_word()
layer meaning = logistic(meanings)
link input -> meaning
target meaning = slots([AGENT], code=meanings)
test t = comprehend(heard, at=end)
"""


@pytest.mark.parametrize("name", ["meanings", "renamed"])
def test_the_random_code_comes_with_the_weights_through_any_chain_of_runs(here, name):
    rows = "".join(f"{word},AGENT={word}\n" for word in ("owl", "fox", "cat", "hen"))
    (here / "heard.csv").write_text(f"sentence,message\n{rows}", encoding="utf-8")
    trained = train(CODED + "train (on=heard, epochs=20, rate=1)", "first", seed=7).tests["t"]
    assert trained.understood.all()
    text = CODED.replace("meanings", name) + 'train (on=heard, updates=0)\nstart (from="first")'
    second, third = train(text, "second"), train(text.replace("first", "second"), "third", seed=2)
    unsaved = connlang.loads(text).network(backend="numpy")
    for rows in second.tests["t"], third.tests["t"], third.network().test("t"), unsaved.test("t"):
        assert list(rows.loss) == pytest.approx(list(trained.loss), rel=1e-5)
    with pytest.raises(connlang.Mistake, match=r"another code, `random\(size=12\)`"):
        train(text.replace("random(12)", "random(12, share=0.2)"), "fourth")


def test_what_earlier_runs_were_trained_on_counts_as_seen(here):
    files = {"a": ["owl"], "b": ["fox"], "c": ["cat"], "all": ["ant", "cat", "fox", "owl"]}
    for name, words in files.items():
        rows = "".join(f"{word} .,AGENT={word}\n" for word in words)
        (here / f"{name}.csv").write_text(f"sentence,message\n{rows}", encoding="utf-8")
    network = (
        "".join(f'corpus {name} = read("{name}.csv")\n' for name in files)
        + """
        layer input = previous_word()
        layer role = logistic(@roles)
        layer what = logistic(@concepts)
        layer output = softmax(@words)
        link input -> role
        bind role -> what
        link what -> output
        target output = next_word()
        """
    )
    train(network + "train (on=a, updates=1)\ntrain (on=b, updates=1)", "first")
    later = f"""{network}units @words = ["ant", "cat", "fox", "owl", "."]
        units @concepts = ["ANT", "CAT", "FOX", "OWL"]
        train (on=c, updates=1)
        test t = predict(all, per=sentence, message=true, at=end)
        """
    for out, start, seen in [
        ("second", '"first"', [False, True, True, True]),
        ("third", '"second", update=0', [False, True, True, True]),
        ("early", '"first", update=1', [False, True, False, True]),
        ("untrained", '"first", update=0', [False, True, False, False]),
    ]:
        rows = train(f"{later}start (from={start})", out).tests["t"]
        assert list(rows.seen_sentence) == list(rows.seen_message) == seen, out


def test_a_start_that_lacked_its_code_is_not_extended_with_subjects_that_have_it(here):
    (here / "heard.csv").write_text("sentence,message\nowl,AGENT=owl\nfox,AGENT=fox\n", encoding="utf-8")
    train(text := CODED + "train (on=heard, updates=1)\n", "first", seed=7, subjects=2)
    train(text := text + 'start (from="first")', "second", subjects=1)
    path = here / "second/start/1-base/subject-1.npz"
    with np.load(path) as saved:
        weights = {name: saved[name] for name in saved if "->" in name}
    np.savez(path, **weights)  # as 1.1 saved it
    with pytest.raises(connlang.Mistake, match="other weights or codes"):
        train(text, "second", extend=True, subjects=2)
