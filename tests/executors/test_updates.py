"""Each update rule and gradient, against a calculation that shares no code with the executors."""

import math
from dataclasses import replace

import numpy as np
import pytest

from connlang.ir.builder import Builder
from connlang.ir.graph import ALL_TICKS
from connlang.ir.optimisers import UpdateRule
from connlang.ir.trials import Recording
from tests.executors import graphs, networks

pytestmark = pytest.mark.parametrize("kind", networks.EXECUTORS.values(), ids=networks.EXECUTORS)


def two_lines():
    """Two one-unit layers, y = a x + b and z = c x, each with a squared error."""
    builder = Builder()
    x, y, z = builder.input(networks.pattern_field(3)).split(3)
    networks.scored(
        "y", networks.link(x, "x>y", 1) + networks.vector(builder, "bias>y", 1), "linear", "squared", y
    )
    networks.scored("z", networks.link(x, "x>z", 1), "linear", "squared", z)
    return builder.graph()


LINES = two_lines()
ROWS = [(2.0, 3.0, -1.5), (-0.3, 0.1, 0.2), (1.0, -2.0, -0.6), (0.2, -0.1, 0.0), (1.5, 1.0, 4.0)]
START, RATES = (0.5, -0.25, -0.75), (0.1, 0.05, 0.2)


def by_hand(step, bound=lambda gradients: gradients):
    """`step(memory, w, G, rate, n)` is for one weight, whose memory starts as [0, 0]."""
    weights, memories = list(START), [[0.0, 0.0] for _ in START]
    for n, (x, y, z) in enumerate(ROWS, 1):
        a, b, c = weights
        gradients = bound([(a * x + b - y) * x, a * x + b - y, (c * x - z) * x])
        for i, gradient in enumerate(gradients):
            weights[i] += step(memories[i], weights[i], gradient, RATES[i], n)
    return weights


def descent(memory, w, gradient, rate, n):
    return -rate * gradient


def momentum(memory, w, gradient, rate, n):
    memory[0] = 0.9 * memory[0] - rate * gradient
    return memory[0]


def last_gradient(memory, w, gradient, rate, n):
    last, memory[0] = memory[0], gradient
    return -rate * (gradient + 0.9 * last)


def decay_in_momentum(memory, w, gradient, rate, n):
    memory[0] = 0.9 * memory[0] - rate * gradient - 0.1 * w
    return memory[0]


def lasso(memory, w, gradient, rate, n):
    return -rate * gradient - math.copysign(0.02, w)


def adagrad(memory, w, gradient, rate, n):
    memory[0] += gradient**2
    return -rate * gradient / (math.sqrt(memory[0]) + 1e-8)


def rmsprop(memory, w, gradient, rate, n):
    memory[0] = 0.9 * memory[0] + 0.1 * gradient**2
    return -rate * gradient / (math.sqrt(memory[0]) + 1e-8)


def adadelta(memory, w, gradient, rate, n):
    memory[0] = 0.95 * memory[0] + 0.05 * gradient**2
    change = -math.sqrt(memory[1] + 1e-3) / math.sqrt(memory[0] + 1e-3) * gradient
    memory[1] = 0.95 * memory[1] + 0.05 * change**2
    return rate * change


def adam(memory, w, gradient, rate, n):
    memory[:] = 0.9 * memory[0] + 0.1 * gradient, 0.999 * memory[1] + 0.001 * gradient**2
    return -rate * memory[0] / (1 - 0.9**n) / (math.sqrt(memory[1] / (1 - 0.999**n)) + 1e-8)


def shortened(gradients):
    return [gradient / max(1, math.hypot(*gradients)) for gradient in gradients]


RULES = {
    "descent": ({}, by_hand(descent)),
    "momentum of step": ({"momentum": 0.9}, by_hand(momentum)),
    "momentum of gradient": ({"momentum": 0.9, "momentum_of": "gradient"}, by_hand(last_gradient)),
    "L2": ({"momentum": 0.9, "decay": 0.1}, by_hand(decay_in_momentum)),
    "L1": ({"l1": 0.02}, by_hand(lasso)),
    "Doug's momentum": ({"momentum": 0.9, "bound": "network"}, by_hand(momentum, shortened)),
    "layer bound": ({"bound": "layer"}, by_hand(descent, lambda g: shortened(g[:2]) + shortened(g[2:]))),
    "adagrad": ({"method": "adagrad"}, by_hand(adagrad)),
    "rmsprop": ({"method": "rmsprop", "beta2": 0.9}, by_hand(rmsprop)),
    "adadelta": ({"method": "adadelta", "beta2": 0.95, "epsilon": 1e-3}, by_hand(adadelta)),
    "adam": ({"method": "adam"}, by_hand(adam)),
}


@pytest.mark.parametrize("per_word", [False, True])
@pytest.mark.parametrize("name", RULES)
def test_update_rule(kind, name, per_word):
    (settings, expected), executor, dataset = RULES[name], kind(LINES, "float64"), networks.patterns(ROWS)
    state, rule = executor.new_state(), UpdateRule(("x>y", "bias>y", "x>z"), per_word=per_word, **settings)
    for weights, start in zip(rule.learning, START, strict=True):
        state.view(weights)[:] = start
    executor.learn(state, dataset, networks.chunk_of(networks.all_of(dataset), rule, RATES), rule)
    assert [state.view(weights).item() for weights in rule.learning] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("per_word", [False, True])
@pytest.mark.parametrize(
    "name", ["momentum of step", "momentum of gradient", "adagrad", "rmsprop", "adadelta", "adam"]
)
def test_a_link_learns_as_if_no_time_passed_while_it_was_frozen(kind, name, per_word):
    (settings, expected), executor, dataset = RULES[name], kind(LINES, "float64"), networks.patterns(ROWS)
    state, trials = executor.new_state(), networks.all_of(dataset)
    state.view("x>z")[:] = START[2]

    def learn(links, first, last):
        rule = UpdateRule(links, per_word=per_word, **settings)
        executor.learn(state, dataset, networks.chunk_of(trials.part(first, last), rule, RATES[2]), rule)

    learn(("x>y",), 0, 5)
    learn(("x>y", "x>z"), 0, 2)
    learn(("x>y",), 0, 5)
    learn(("x>y", "x>z"), 2, 5)
    assert state.view("x>z").item() == pytest.approx(expected[2], abs=1e-12)


@pytest.mark.parametrize("waiting", ["frozen", "at a rate of 0"])
def test_adam_moves_a_late_link_by_its_rate(kind, waiting):
    # While G is constant, m / (1 - β1ⁿ) = G and v / (1 - β2ⁿ) = G², so that step = -rate sign(G).
    executor, dataset = kind(LINES, "float64"), networks.patterns(ROWS[:1] * 2000)
    state, trials = executor.new_state(), networks.all_of(dataset)
    both = UpdateRule(("x>y", "x>z"), method="adam")
    rule, rates = (replace(both, learning=("x>y",)), 1e-6) if waiting == "frozen" else (both, (1e-6, 0))
    executor.learn(state, dataset, networks.chunk_of(trials, rule, rates), rule)
    executor.learn(state, dataset, networks.chunk_of(trials.part(0, 12), both, 1e-6), both)
    assert state.view("x>z").item() == pytest.approx(-12e-6, rel=1e-4)


@pytest.mark.parametrize("network", [networks.every_operation, networks.attending])
def test_gradient_through_all_time_is_the_slope_of_the_loss(kind, network):
    graph, rng = network(), np.random.default_rng(2)
    executor, dataset = kind(graph, "float64"), graphs.random_dataset(rng, graph)
    trials = replace(networks.all_of(dataset), message=np.arange(len(dataset)) % 2 == 0)
    before, rule = (
        graphs.random_state(executor, 2),
        UpdateRule(networks.names_of(graph), through_time=ALL_TICKS),
    )
    after = before.copy()
    total = executor.learn(after, dataset, networks.chunk_of(trials, rule, 1.0, batch=len(trials)), rule)

    def loss(name, change):
        state = before.copy()
        state.view(name)[:] += change
        return executor.observe(state, dataset, trials, Recording()).losses.sum()

    assert total.sum() == pytest.approx(loss("bias>hidden", 0))
    for name in rule.learning:
        direction = rng.normal(size=before.view(name).shape)
        slope = (loss(name, 1e-6 * direction) - loss(name, -1e-6 * direction)) / 2e-6
        gradient = before.view(name) - after.view(name)
        assert (gradient * direction).sum() == pytest.approx(slope, rel=1e-5, abs=1e-7), name


@pytest.mark.parametrize(("through_time", "gradient"), [(0, 4), (1, 5.5), (2, 6), (3, 6.125)])
def test_error_goes_back_as_many_ticks_as_it_is_told(kind, through_time, gradient):
    # y = 0.5 y' + b, and each of four ticks has an error of 1, which halves with each tick that it goes back.
    builder = Builder()
    net = builder.delay("y", 1, 1, 2.0) * networks.vector(builder, "w", 1) + networks.vector(builder, "b", 1)
    networks.scored("y", net, "linear", "squared", builder.const(1))
    executor, rule = kind(builder.graph(), "float64"), UpdateRule(("b",), through_time=through_time)
    dataset = networks.sentence([0] * 4)
    state = executor.new_state()
    state.view("w")[:], state.view("b")[:] = 0.5, 1
    executor.learn(state, dataset, networks.chunk_of(networks.all_of(dataset), rule, 1.0), rule)
    assert state.view("b").item() == 1 - gradient
