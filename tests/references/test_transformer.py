"""A transformer learns what PyTorch's does. transformer_pytorch.py made the numbers."""

import json

import numpy as np
import pytest

import connlang
from connlang.executors.native.batch_learning import BatchLearner
from tests.references import transformer_pytorch as peer
from tests.support import quoted


def assert_learns(case, expected, backend):
    network = connlang.loads(f"""
        units @words = {quoted(peer.WORDS)}
        corpus heard = sentences({quoted(peer.SENTENCES)})
        layer input  = previous_word()
        layer hidden = transformer({case.size}, heads={len(case.recency)}, blocks={peer.BLOCKS},
                                   feedforward={case.feedforward}, window={case.window},
                                   recency={list(case.recency)})
        layer output = softmax(@words)
        link input -> hidden -> output
        target output = next_word()
        train (on=heard, updates={peer.UPDATES}, batch={case.batch}, order=fixed, method={case.method},
               rate={peer.RATES[case.method]})
    """).network(backend=backend, dtype="float64")
    start = {name: peer.first_weights(name, weights.shape) for name, weights in network.weights.items()}
    network.weights.update(start)
    network.train()
    assert set(network.weights) == set(expected)
    for name, weights in network.weights.items():
        np.testing.assert_allclose(weights, expected[name], rtol=0, atol=1e-8, err_msg=name)
        assert np.abs(weights - start[name]).max() > 1e-4, name


@pytest.mark.parametrize("case", peer.CASES, ids=str)
def test_weights_after_sixty_updates(case, backend):
    assert_learns(case, json.loads(peer.FILE.read_text(encoding="utf-8"))[str(case)], backend)


@pytest.mark.slow
@pytest.mark.parametrize("batch", [1, 12])
@pytest.mark.parametrize("method", peer.RATES)
@pytest.mark.parametrize(("size", "heads"), [(64, 4), (69, 3)])
def test_at_full_size_beside_pytorch_itself(size, heads, method, batch, backend, monkeypatch):
    pytest.importorskip("torch")
    calls, learn = [], BatchLearner.learn
    monkeypatch.setattr(BatchLearner, "learn", lambda *given: calls.append(learn(*given)))
    monkeypatch.setitem(peer.RATES, method, 0.0002)
    case = peer.Case(method, batch, recency=(0,) * heads, size=size, feedforward=4 * size)
    assert_learns(case, peer.trained(case), backend)
    assert bool(calls) == (backend == "native" and batch > 1)
