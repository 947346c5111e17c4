"""The native executor computes what the NumPy executor defines."""

from dataclasses import replace
from typing import get_args

import numpy as np
import pytest

from connlang.executors.native import NativeExecutor, Processor
from connlang.executors.numpy import NumpyExecutor
from connlang.ir import ops
from connlang.ir.builder import Builder
from connlang.ir.graph import ALL_TICKS
from connlang.ir.optimisers import UpdateRule
from connlang.ir.program import learning_program
from connlang.ir.trials import Recording
from tests.executors import graphs, networks
from tests.support import slow

HOST = Processor.host()
PROCESSORS = {
    "host": HOST,
    "generic": Processor(),
    "sixteen lanes": replace(HOST, vector_bytes=64, registers=32),
}


def outcomes(executor, seed):
    """All that comes of learning, observing and producing, in that order."""
    rng, graph = np.random.default_rng(seed), executor.graph
    state, dataset = graphs.random_state(executor, seed), graphs.random_dataset(rng, graph)
    rule = graphs.random_rule(rng, graph)
    chunk = graphs.random_chunk(rng, graphs.random_trials(rng, graph, dataset), rule)
    found = {"total": executor.learn(state, dataset, chunk, rule)}

    trials, names = graphs.random_trials(rng, graph, dataset), tuple(graph.named)
    seen = executor.observe(state, dataset, trials, Recording(names, names[::2], rule.through_time))
    found |= {f"activation of {name}": rows for name, rows in seen.activations.items()}
    found |= {f"error of {name}": rows for name, rows in seen.errors.items()}

    trials = graphs.with_draws(rng, graph, replace(trials, start=trials.start * 0, stop=trials.stop + 2))
    choices = rng.random((len(trials), trials.stop.max())) if rng.random() < 0.5 else None
    speech = executor.produce(state, dataset, trials, (0,), choices)
    return (
        found | {"losses": seen.losses, "words": speech.words, "strengths": speech.strengths} | state.arrays()
    )


def assert_agreement(graph, seed, processor=HOST, dtype="float64"):
    expected = outcomes(NumpyExecutor(graph, dtype), seed)
    found = outcomes(NativeExecutor(graph, dtype, processor), seed)
    tolerance = 1e-8 if dtype == "float64" else 2e-4
    for name, array in expected.items():
        np.testing.assert_allclose(found[name], array, rtol=tolerance, atol=tolerance, err_msg=name)


@pytest.mark.parametrize("seed", [0, 1, *map(slow, range(2, 12))])
def test_executors_agree_on_random_graphs(seed):
    assert_agreement(graphs.random_graph(np.random.default_rng(seed)), seed)


@pytest.mark.parametrize("processor", ["generic", "sixteen lanes"])
@pytest.mark.parametrize("dtype", ["float32", slow("float64")])
def test_code_for_other_processors_agrees(processor, dtype):
    assert_agreement(networks.every_operation(), len(processor + dtype), PROCESSORS[processor], dtype)


@pytest.mark.parametrize("seed", [0, slow(1), slow(2)])
def test_executors_agree_in_single_precision(seed):
    assert_agreement(graphs.random_graph(np.random.default_rng(seed)), seed, dtype="float32")


@pytest.mark.parametrize("through_time", [0, ALL_TICKS])
def test_executors_agree_on_matrices_too_large_for_the_cache(through_time):
    graph = networks.srn(words=1031, hidden=43)
    dataset = graphs.random_dataset(np.random.default_rng(1), graph, count=12, longest=11)
    rule = UpdateRule(networks.names_of(graph), through_time=through_time)
    states = []
    for executor in NumpyExecutor(graph, "float64"), NativeExecutor(graph, "float64"):
        states.append(graphs.random_state(executor, 1))
        executor.learn(states[-1], dataset, networks.chunk_of(networks.all_of(dataset), rule, 0.1), rule)
    for name in rule.learning:
        np.testing.assert_allclose(states[1].view(name), states[0].view(name), atol=1e-12)


@pytest.mark.parametrize(
    ("seed", "heads", "units"), [(0, 3, 5), (1, 1, 16), *(slow(n, n * 3, 75 // n) for n in range(2, 8))]
)
def test_executors_agree_on_attention(seed, heads, units):
    assert_agreement(networks.attending(heads, units), seed, list(PROCESSORS.values())[seed % 3])


def test_every_operation_is_in_a_graph_that_both_run():
    found = set()
    for graph in networks.every_operation(), networks.attending():
        program = learning_program(graph, UpdateRule(networks.names_of(graph), through_time=ALL_TICKS))
        found |= {node.op for node in (*graph.nodes, *program.graph.nodes)}
    assert set(map(type, found)) == set(get_args(ops.Op))
    assert {op.function for op in found if isinstance(op, ops.Map)} == set(get_args(ops.Function))


def test_every_activation_and_loss_agrees_from_tiny_to_huge_inputs():
    builder = Builder()
    net, target = builder.input(networks.pattern_field(6)).split(2)
    for activation in networks.ACTIVATIONS:
        for loss in graphs.LOSSES.get(activation, ["squared"]):
            networks.scored(f"{activation} {loss}", net, activation, loss, target)
    graph = builder.graph()
    layers = [name.removesuffix(".loss") for name in graph.losses]
    recording = Recording(tuple(layers), tuple(f"{name}.net" for name in layers))
    sizes = [0, *np.geomspace(1e-12, 1e4, 200)]
    dataset = networks.patterns([[x, -x, x / 3, 0.2, 0.8, 0] for x in sizes])

    def seen(kind, dtype):
        executor = kind(graph, dtype)
        return executor.observe(executor.new_state(), dataset, networks.all_of(dataset), recording)

    for dtype, tolerance in ("float32", 1e-6), ("float64", 1e-14):
        expected, found = seen(NumpyExecutor, dtype), seen(NativeExecutor, dtype)
        for name in layers:
            np.testing.assert_allclose(found.activations[name], expected.activations[name], tolerance, 1e-36)
            np.testing.assert_allclose(
                found.errors[f"{name}.net"], expected.errors[f"{name}.net"], 10 * tolerance, 10 * tolerance
            )
        np.testing.assert_allclose(found.losses, expected.losses, 10 * tolerance, 10 * tolerance)
