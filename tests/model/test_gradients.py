"""One update of plain descent equals the slope of the loss, taken by finite differences, on random graphs."""

import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import connlang
from connlang.model.network.layer_kinds import LAYER_KINDS

PAIRS = [
    ("owl sees fox .", "ACTION=SEES AGENT=OWL PATIENT=FOX,BIG:0.5", "PAST AGENT=0.3"),
    ("fox hoots .", "ACTION=HOOTS AGENT=FOX", "AGENT"),
]
SMOOTH = ["linear", "logistic", "tanh", "softmax", "relu"]
GATED = ["lstm", "gru"]
INPUTS = ["previous_word(on=0.9, off=-0.2)", "heard_word(reset=0.5)", "event()", "slots()"]
CORPUS = f"""
corpus pairs = table(columns=["sentence", "message", "event"], rows={[list(pair) for pair in PAIRS]})
train (on=pairs, updates=1, batch=all, rate=1, through_time=through_time)
defaults (init=uniform(0.6))
"""


@st.composite
def graphs(draw):
    """Where error does not cross ticks, nothing learned is read with a delay: the slope would cross them."""
    through_time = draw(st.booleans())
    lines = [f"param through_time = {'all' if through_time else 0}"]
    names = [f"in{n}" for n in range(len(INPUTS))]
    lines += [f"layer {name} = {kind}" for name, kind in zip(names, INPUTS, strict=True)]
    sizes = draw(st.lists(st.sampled_from(["2", "3", "@roles", "@concepts"]), min_size=1, max_size=4))
    hidden = [f"h{n}" for n in range(len(sizes))]
    for n, (name, size) in enumerate(zip(hidden, sizes, strict=True)):
        kind, bias = draw(st.sampled_from(SMOOTH)), draw(st.sampled_from(["learned", "learned", "0.2", "-1"]))
        if through_time and size in ("2", "3") and draw(st.booleans()):
            kind = draw(st.sampled_from(GATED))
        lines.append(f"layer {name} = {kind}({size}, bias={bias}, reset=0.25)")
        bound = [hidden[m] for m in range(n) if {sizes[m], size} == {"@roles", "@concepts"}][:1]
        lines += [f"bind {source} -> {name} (weight=1.5)" for source in bound]
        sources = draw(
            st.sets(st.sampled_from([each for each in names if each not in bound]), min_size=1, max_size=3)
        )
        lines.append(f"link {', '.join(sorted(sources))} -> {name}")
        past = draw(st.sampled_from(hidden if through_time else names[:4]))
        extra = draw(
            st.sampled_from(["copy({}, hysteresis=0.3)", "history({}, keep=0.5, take=0.7)", "delay", ""])
        )
        if extra == "delay" and past not in (*sources, *bound):
            lines.append(f"link {past} -> {name} (delay=1)")
        elif "(" in extra:
            lines += [f"layer past{n} = {extra.format(past)}", f"link past{n} -> {name}"]
        names.append(name)
        if size == "2" and draw(st.booleans()):
            lines.append(f"layer pairs{n} = interactions({name})")
            names.append(f"pairs{n}")
    kind, loss = draw(
        st.sampled_from(
            [
                ("softmax", "divergence"),
                ("logistic", "cross_entropy"),
                ("tanh", "cross_entropy"),
                ("softmax", "squared"),
            ]
        )
    )
    lines += [f"layer out = {kind}(@words)", f"target out = next_word(loss={loss})"]
    lines.append(f"link {', '.join(names[4:])} -> out")
    if draw(st.booleans()):
        kind = draw(st.sampled_from(["linear", "logistic"]))
        lines += [f"layer echo = {kind}(@events)", f"link {hidden[-1]} -> echo"]
        lines.append(f"target echo = copy(in2, delay={draw(st.integers(0, 1))}, scale=0.5)")
    return CORPUS + "\n".join(lines)


def total_loss(network):
    with warnings.catch_warnings():
        # Every network is given the same items, though some have no layer for a message or an event.
        warnings.filterwarnings("ignore", ".*so it ignores (this one|the event)", connlang.ConnlangWarning)
        return sum(losses.sum() for pair in PAIRS for losses in network.trace(*pair).losses.values())


def assert_descends_the_slope(text, backend):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", connlang.ConnlangWarning)
        model = connlang.loads(text)
    network, trained = (model.network(backend=backend, dtype="float64") for _ in range(2))
    trained.train()
    random, moved = np.random.default_rng(0), 0
    for name, weights in network.weights.items():
        start, direction = weights.copy(), random.normal(size=weights.shape)
        losses = []
        for sign in (1, -1):
            network.weights[name] = start + sign * 1e-6 * direction
            losses.append(total_loss(network))
        network.weights[name] = start
        gradient = np.vdot(start - trained.weights[name], direction)
        assert gradient == pytest.approx((losses[0] - losses[1]) / 2e-6, rel=1e-4, abs=1e-6), name
        moved += gradient != 0
    assert moved


@settings(max_examples=5)
@given(graphs())
def test_random_graphs(text):
    assert_descends_the_slope(text, "numpy")


@pytest.mark.slow
@settings(max_examples=40)
@given(graphs())
def test_many_random_graphs(text):
    assert_descends_the_slope(text, "numpy")


@settings(max_examples=3)
@given(graphs())
def test_random_graphs_in_native_code(text):
    assert_descends_the_slope(text, "native")


ELSEWHERE = {"step", "columns", "form", "probe", "this_label", "this_word"}
ELSEWHERE |= {"bounded", "spreading", "display", "speech"}


@pytest.mark.parametrize("kind", sorted(set(LAYER_KINDS) - ELSEWHERE))
def test_every_kind(kind):
    """The other kinds cannot predict words; tests/training, understanding and wired cover them."""
    signature = LAYER_KINDS[kind].signature
    argument = {"size": "3", "layer": "below", "first": "below, gate"}.get(signature.options[0].name, "")
    text = f"""{CORPUS}
        param through_time = all
        layer heard = previous_word()
        layer below = tanh(3)
        layer gate = logistic(3)
        link heard -> gate -> out
        layer tested = {kind}({argument})
        layer out = softmax(@words)
        link heard -> below -> {"tested -> " * LAYER_KINDS[kind].computes} out
        {"link tested -> out" * (not LAYER_KINDS[kind].computes)}
        target out = next_word()
    """
    assert_descends_the_slope(text, "numpy")
