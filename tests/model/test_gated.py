"""`lstm`, `gru` and `product`, as a user meets them."""

import numpy as np
import pytest
from scipy.special import expit

import connlang
from tests.support import command, weights_of

GATED = """
param kind = lstm(3)
param reach = all
corpus heard = sentences("a b c .", "b a .", "c c b a .")
layer input  = previous_word()
layer hidden = kind
layer output = softmax(@words)
link input -> hidden -> output
target output = next_word()
train (on=heard, updates=20, through_time=reach)
"""
KINDS = ["lstm(3)", "gru(3)"]


def model(kind="lstm(3)", more=""):
    return connlang.loads(GATED.replace("lstm(3)", kind) + more)


def network(kind="lstm(3)", more=""):
    return model(kind, more).network(backend="numpy", dtype="float64")


def test_the_cell_and_the_output_follow_the_equations():
    net = network(more="test next = predict(heard, record=[activation(hidden.cell), error(hidden.cell)])")
    w, trace = {name: np.asarray(each) for name, each in net.weights.items()}, net.trace("a b c .")
    h = c = np.zeros(3)
    for t, x in enumerate(trace.activations["input"]):
        i, f, g, o = np.split(x @ w["input->hidden"] + h @ w["hidden->hidden"] + w["bias->hidden"], 4)
        c = expit(f) * c + expit(i) * np.tanh(g)
        h = expit(o) * np.tanh(c)
        assert trace.activations["hidden.cell"][t] == pytest.approx(c)
        assert trace.activations["hidden"][t] == pytest.approx(h)
    rows = net.test("next").query("item == 1")
    assert rows["activation(hidden.cell, 2)"].to_numpy() == pytest.approx(
        trace.activations["hidden.cell"][:, 1]
    )
    assert rows["error(hidden.cell)"].to_numpy() == pytest.approx(np.abs(trace.errors["hidden.cell"]).sum(1))


@pytest.mark.parametrize(("kind", "block"), [("lstm", 1), ("gru", 1)])
def test_forget_bias_is_added_to_the_gate_that_keeps(kind, block):
    plain, biased = (network(f"{kind}(3, forget_bias={amount})").weights["bias->hidden"] for amount in (0, 2))
    assert np.asarray(biased - plain) == pytest.approx(2 * (np.arange(len(plain)) // 3 == block))
    fixed, learned = network(f"{kind}(3, bias=none, forget_bias=2)"), network(f"{kind}(3)")
    learned.weights["bias->hidden"] = biased - plain
    assert fixed.trace("a b .").activations["hidden"] == pytest.approx(
        learned.trace("a b .").activations["hidden"]
    )


@pytest.mark.parametrize("kind", KINDS)
def test_the_link_to_itself_can_be_frozen_cut_and_given_options(kind):
    frozen = connlang.loads(
        GATED.replace("lstm(3)", kind).replace("updates=20", "updates=20, freeze=[hidden -> hidden]")
    )
    before, after = (
        weights_of(each)
        for each in (frozen.network(backend="numpy"), frozen.network(backend="numpy").train())
    )
    assert [name for name in before if before[name] == after[name]] == ["hidden->hidden"]

    cut = network(kind, "test cut = predict(heard, lesion=cut(hidden -> hidden))").test("cut")
    zeroed = network(kind, "link hidden -> hidden (fixed=0)\ntest plain = predict(heard)").test("plain")
    whole = network(kind, "test plain = predict(heard)").test("plain")
    assert cut.surprisal.to_numpy() == pytest.approx(zeroed.surprisal.to_numpy())
    assert cut.surprisal.to_numpy() != pytest.approx(whole.surprisal.to_numpy())


@pytest.mark.parametrize("kind", KINDS)
def test_a_silenced_unit_is_silent_to_its_own_layer_too(kind):
    net = network(
        kind, "test hurt = predict(heard, lesion=silence(hidden, share=0.34), record=activation(hidden))"
    )
    before = net.test("hurt").filter(like="activation")
    (silent,) = np.flatnonzero((before == 0).all())
    net.weights["hidden->hidden"][silent] = 5
    assert net.test("hurt").filter(like="activation").equals(before)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "training", ["through_time=2", "through_time=2, batch=word", "through_time=all, restart=never"]
)
def test_the_executors_agree(kind, training):
    text = GATED.replace("lstm(3)", kind.replace("3", "3, dropout=0.2")).replace(
        "through_time=reach", training
    )
    ours, reference = (
        connlang.loads(text).network(backend=b, dtype="float64").train() for b in ("native", "numpy")
    )
    for name, weights in reference.weights.items():
        np.testing.assert_allclose(ours.weights[name], weights, atol=1e-10)


def test_training_with_no_error_through_time_gets_a_warning():
    with pytest.warns(connlang.ConnlangWarning, match="`hidden` cannot learn what to remember"):
        connlang.loads(GATED, reach=0)


@pytest.mark.slow
def test_a_run_is_saved_extended_drawn_and_started_from(here):
    more = "test next = predict(heard, record=activation(hidden.cell))\n"
    more += "result cell = mean(next.activation(hidden.cell, 1))\n"
    text = (
        GATED.replace("updates=20", "updates=updates, restart=never, test_every=10")
        + "param updates = 10\n"
        + more
    )
    options = {"jobs": 1, "backend": "numpy"}
    connlang.loads(text).train(out="run", **options)
    with pytest.warns(connlang.ConnlangWarning, match="that the extension changed are kept"):
        connlang.loads(text, updates=20).train(out="run", extend=True, **options)
    run, fresh = connlang.open_run("run"), connlang.loads(text, updates=20).train(**options)
    assert weights_of(run.network()) == weights_of(fresh.network())
    assert run.results.value.tolist() == fresh.results.value.tolist()

    (axes,) = run.plot("timecourse", layer="hidden.cell", sentence="a b c .").axes
    cells = run.network().trace("a b c .").activations["hidden.cell"]
    assert sorted(line.get_ydata().tolist() for line in axes.lines) == sorted(cells.T.tolist())
    assert command("report", "run").status == 0
    assert '"hidden.cell"' in (here / "run" / "report.html").read_text(encoding="utf-8")

    larger = GATED.replace("lstm(3)", "lstm(4)").replace("updates=20", "updates=0") + 'start (from="run")'
    taken, old = connlang.loads(larger).train(**options).network().weights, run.network().weights
    assert np.array_equal(
        np.reshape(np.asarray(taken["bias->hidden"]), (4, 4))[:, :3].ravel(), old["bias->hidden"]
    )


@pytest.mark.parametrize("size", [1, 4])
def test_a_product_multiplies_unit_by_unit(size):
    more = f"""
        layer gate  = logistic({size})
        layer gated = product(gate, input)
        link hidden -> gate
        link gated -> output
    """
    net = network(more=more)
    seen = net.trace("a b c .").activations
    assert seen["gated"] == pytest.approx(seen["gate"] * seen["input"])
    assert net.labels["gated"] == net.labels["input"]
    key = model(more=more).diagram().legends[0]
    assert {"factor of a product", "learned link from the last tick"} < {
        text.get_text() for text in key.get_texts()
    }


def test_an_srn_is_a_tanh_layer_with_a_link_from_its_last_tick():
    def trained(layer):
        text = f"""
            corpus heard = generate("animals", language=english, items=10)
            layer input = previous_word()
            layer output = softmax(@words)
            link input -> hidden -> output
            target output = next_word()
            train (on=heard, updates=5, through_time=all)
            layer hidden = {layer}"""
        weights = connlang.loads(text).network(backend="numpy").train().weights
        return {name: array.tobytes() for name, array in weights.items()}

    assert trained("srn(3)") == trained("tanh(3)\nlink hidden -> hidden (delay=1)")
    assert trained("srn(3)") == trained("srn(3)\nlink hidden -> hidden")
