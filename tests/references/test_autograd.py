"""Both executors compute what `autograd` makes of the manual's equations, in float64."""

import numpy as np
import pytest
from autograd import grad
from numpy.testing import assert_allclose

import connlang
from tests.references.autograd_networks import NETWORKS

ALL = 1000  # ticks, which is more than any item has


def built(network, backend, stages=""):
    """connlang's network, and a copy of its first weights."""
    ours = connlang.loads(network.text + stages).network(seed=2, backend=backend, dtype="float64")
    return ours, {name: np.array(array) for name, array in ours.weights.items()}


def assert_close(found, expected, what):
    assert_allclose(found, expected, rtol=1e-10, atol=1e-12, err_msg=what)


def forward(network, w, item):
    """The layers' values at each tick, and the losses at each tick."""
    past, losses = [], []
    for t in range(network.ticks(item)):
        values, loss = network.tick(w, item, t, past)
        past.append(values)
        losses.append(loss)
    return past, losses


def gradient(network, w, items, through_time):
    """G of the summed loss. For each tick, what lies more than `through_time` ticks back is a constant."""
    known = [forward(network, w, item)[0] for item in items]

    def total_loss(w):
        total = 0
        for item, values in zip(items, known, strict=True):
            for last in range(len(values)):
                past = values[: max(0, last - through_time)]
                for t in range(len(past), last + 1):
                    now, losses = network.tick(w, item, t, past)
                    past = [*past, now]
                total += sum(losses.values())
        return total

    return grad(total_loss)(w)


@pytest.mark.parametrize("name", NETWORKS)
def test_activations_and_losses(name, backend):
    network = NETWORKS[name]
    ours, w = built(network, backend)
    for item in network.items:
        trace, (values, losses) = ours.trace(**item), forward(network, w, item)
        assert set(losses[0]) == set(trace.losses)
        for layer in values[0]:
            assert_close(trace.activations[layer], [tick[layer] for tick in values], layer)
        for layer in losses[0]:
            assert_close(trace.losses[layer], [tick[layer] for tick in losses], f"the loss of {layer}")


@pytest.mark.parametrize(
    ("name", "through_time"),
    [("feed-forward", 0), *((name, ticks) for name in ("SRN", "Dual-path") for ticks in (0, 1, 2, ALL))],
)
def test_gradients(name, through_time, backend):
    network, reach = NETWORKS[name], "all" if through_time == ALL else through_time
    ours, w = built(network, backend, f"train (on=items, updates=1, batch=all, rate=1, through_time={reach})")
    ours.train()
    for link, expected in gradient(network, w, network.items, through_time).items():
        assert expected.any(), link
        assert_close(w[link] - ours.weights[link], expected, link)


# An update rule takes one link's G, its weights and a dict in which to remember, and returns the step.


def descent(g, w, memory):
    # step = -rate G
    return -0.1 * g


def momentum(g, w, memory):
    # step = -rate G + momentum × last step - decay × w - l1 × sign(w)
    memory["step"] = -0.1 * g + 0.9 * memory.get("step", 0) - 0.01 * w - 0.001 * np.sign(w)
    return memory["step"]


def adam(g, w, memory):
    # m = β1 m + (1 - β1) G;  v = β2 v + (1 - β2) G²;  step = -rate m̂ / (√v̂ + ε)  (Kingma & Ba 2015)
    memory["n"] = n = memory.get("n", 0) + 1
    memory["m"] = m = 0.9 * memory.get("m", 0) + 0.1 * g
    memory["v"] = v = 0.999 * memory.get("v", 0) + 0.001 * g**2
    return -0.05 * (m / (1 - 0.9**n)) / (np.sqrt(v / (1 - 0.999**n)) + 1e-8)


MOMENTUM = "rate=0.1, momentum=0.9, decay=0.01, l1=0.001"
RULES = {
    "descent": ("rate=0.1", descent),
    "momentum": (MOMENTUM, momentum),
    "Doug's momentum": (f"{MOMENTUM}, bound=network", momentum),
    "Adam": ("rate=0.05, method=adam", adam),
}


@pytest.mark.parametrize(
    ("name", "rule"), [*(("SRN", rule) for rule in RULES), ("Dual-path", "Doug's momentum")]
)
def test_two_stages_of_updates_with_a_link_frozen_in_the_first(name, rule, backend):
    network, (options, step) = NETWORKS[name], RULES[rule]
    stage = f"on=items, epochs=2, order=fixed, {options}"
    ours, w = built(
        network, backend, f"train ({stage}, freeze=[context -> hidden])\ntrain ({stage}, batch=2)"
    )
    memory, items = {link: {} for link in w}, network.items
    batches = [([item], "context->hidden") for item in items] * 2 + [(items[:2], None), (items[2:], None)] * 2
    for batch, frozen in batches:
        gradients = {link: g for link, g in gradient(network, w, batch, 0).items() if link != frozen}
        # G = G / max(1, |G|)
        length = np.sqrt(sum(np.sum(g**2) for g in gradients.values())) if "bound" in options else 1
        for link, g in gradients.items():
            w[link] = w[link] + step(g / max(1, length), w[link], memory[link])
    for link, found in ours.train().weights.items():
        assert_close(found, w[link], link)


@pytest.mark.parametrize("rule", ["descent", "momentum", "Adam"])
def test_an_update_for_each_word_of_a_stream(rule, backend):
    network, (options, step) = NETWORKS["SRN"], RULES[rule]
    stage = f"train (on=items, epochs=1, order=fixed, batch=word, restart=never, {options})"
    ours, w = built(network, backend, stage)
    stream = {"sentence": " ".join(item["sentence"] for item in network.items)}
    memory, past = {link: {} for link in w}, []
    for t in range(network.ticks(stream)):
        gradients = grad(lambda w, t: network.tick(w, stream, t, past)[1]["output"])(w, t)
        past.append(network.tick(w, stream, t, past)[0])
        w = {link: w[link] + step(g, w[link], memory[link]) for link, g in gradients.items()}
    for link, found in ours.train().weights.items():
        assert_close(found, w[link], link)
