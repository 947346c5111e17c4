"""A large network takes the trials of a batch at once, on any number of threads."""

from dataclasses import replace

import numpy as np
import pytest

from connlang.executors.native import NativeExecutor, Processor, batch_kernel, batch_learning, updates
from connlang.executors.numpy import NumpyExecutor
from connlang.executors.threads import using_threads
from connlang.ir.graph import ALL_TICKS
from connlang.ir.optimisers import UpdateRule
from tests.executors import graphs, networks
from tests.support import slow


def learned(executor, rule, dataset, chunk, threads=1):
    state = graphs.random_state(executor, 1)
    with using_threads(threads):
        total = executor.learn(state, dataset, chunk, rule)
    return {"total": total} | state.arrays()


def assert_agreement(graph, rule, dataset, chunk, processor=None):
    native = NativeExecutor(graph, "float64", processor)
    found, expected = (
        learned(each, rule, dataset, chunk) for each in (native, NumpyExecutor(graph, "float64"))
    )
    assert (batch_kernel.BatchKernel, rule) in native._kernels
    threaded = learned(native, rule, dataset, chunk, threads=3)
    for name, array in expected.items():
        np.testing.assert_allclose(found[name], array, rtol=1e-8, atol=1e-9, err_msg=name)
        assert threaded[name].tobytes() == found[name].tobytes(), name


@pytest.mark.parametrize(("method", "processor"), [("adam", None), ("descent", Processor())])
def test_a_large_vocabulary(method, processor):
    graph, rng = networks.srn(words=1031, hidden=139), np.random.default_rng(1)
    dataset = graphs.random_dataset(rng, graph, count=150, longest=11)
    rule = UpdateRule(networks.names_of(graph), method, epsilon=1e-3, through_time=ALL_TICKS)
    chunk = networks.chunk_of(networks.all_of(dataset), rule, 0.01, batch=60)
    assert_agreement(graph, rule, dataset, chunk, processor)


@pytest.mark.parametrize("seed", [0, 1, 12, *map(slow, [*range(2, 12), 13, 14, 15])])
def test_any_graph_if_all_of_it_counts_as_large(seed, monkeypatch):
    for least in "_TICK_WORK", "_WEIGHTS_READ", "_SHARED_WORK":
        monkeypatch.setattr(batch_learning, least, 0)
    monkeypatch.setattr(batch_kernel, "_LARGE_MATRIX", 20 * (seed % 2))
    monkeypatch.setattr(batch_kernel, "_WIDE_ROW", 9)
    monkeypatch.setattr(batch_learning, "_MOST_TICKS", 9)
    monkeypatch.setattr(updates, "_MANY_ROWS", 2)
    rng = np.random.default_rng(seed)
    graph = graphs.random_graph(rng) if seed else networks.every_operation()
    graph = networks.attending() if seed >= 12 else graph
    dataset, rule = graphs.random_dataset(rng, graph), replace(graphs.random_rule(rng, graph), per_word=False)
    trials = graphs.random_trials(rng, graph, dataset, count=20)
    trials = replace(trials, continuous=False, producing=np.arange(20) == 7)
    assert_agreement(graph, rule, dataset, networks.chunk_of(trials, rule, 0.01, batch=6))
