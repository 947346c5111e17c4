"""An LSTM and a GRU learn what PyTorch's do. gated_pytorch.py made the numbers."""

import json

import numpy as np
import pytest

import connlang
from tests.references import gated_pytorch as peer
from tests.support import quoted


@pytest.mark.parametrize(("kind", "method", "batch"), peer.CASES)
def test_weights_after_sixty_updates(kind, method, batch, backend):
    network = connlang.loads(f"""
        units @words = {quoted(peer.WORDS)}
        corpus heard = sentences({quoted(peer.SENTENCES)})
        layer input  = previous_word()
        layer hidden = {kind}({peer.SIZE})
        layer output = softmax(@words)
        link input -> hidden -> output
        target output = next_word()
        train (on=heard, updates={peer.UPDATES}, batch={batch}, order=fixed, method={method},
               rate={peer.RATES[method]}, through_time=all)
    """).network(backend=backend, dtype="float64")
    start = peer.first_weights(kind)
    network.weights.update(start)
    network.train()
    expected = json.loads(peer.FILE.read_text(encoding="utf-8"))[f"{kind} {method} {batch}"]
    assert set(network.weights) == set(expected)
    for name, weights in network.weights.items():
        np.testing.assert_allclose(weights, expected[name], rtol=0, atol=1e-8, err_msg=name)
        assert np.abs(weights - start[name]).max() > 0.01
