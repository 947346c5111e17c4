"""Activations and weights beside those of the R programs of Franklin Chang's tutorial."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import connlang
from tests.support import quoted

WORDS = """
    units @words = {words}
    layer input = previous_word(on=0.9, off=-0.9)
    layer hidden = tanh({hidden})
    layer output = softmax(@words)
    target output = next_word()
"""
CONTEXT = "layer context = copy(hidden, hysteresis=0.5)\nlink context -> hidden\n"
COMPRESSED = """
    layer ccompress = tanh({ccompress})
    layer compress = tanh({compress})
    link input -> ccompress -> hidden -> compress -> output
"""
MESSAGE = 'units @concepts = {words}\nunits @roles = ["action", "agent", "patient", "spare"]\n'
NETWORKS = {
    "feedforward": COMPRESSED,
    "srn": COMPRESSED + CONTEXT,
    "prodsrn": CONTEXT + MESSAGE + "layer message = slots()\nlink input, message -> hidden -> output",
    "dualpath": CONTEXT
    + MESSAGE
    + """
        units @events = ["action", "agent", "patient", "spare"]
        layer eventsem = event(on=0.9, off=-0.9)
        layer cconcepts = tanh(@concepts)
        layer croles = tanh(@roles, bias=-2)
        layer compress = tanh({compress})
        layer roles = tanh(@roles)
        layer concepts = tanh(@concepts, bias=-2)
        link input, croles, eventsem -> hidden -> compress, roles
        link input -> cconcepts
        link compress, concepts -> output
        bind roles -> concepts (weight=4)
        bind cconcepts -> croles (weight=4)
        target cconcepts = copy(concepts)
    """,
}


def reference(shared, name):
    return json.loads((shared / "reference" / "tutorial" / f"{name}.json").read_text(encoding="utf-8"))


def named(weights):
    links = {f"{link['source']}->{link['target']}": np.array(link["matrix"]) for link in weights["links"]}
    return links | {f"bias->{layer}": np.array(bias) for layer, bias in weights["biases"].items()}


@pytest.mark.parametrize("name", NETWORKS)
def test_activations_of_the_word_models(shared, backend, name):
    tutorial = reference(shared, name)
    text = (WORDS + NETWORKS[name]).format(words=quoted(tutorial["vocabulary"]), **tutorial["layers"])
    network, weights = (
        connlang.loads(text).network(backend=backend, dtype="float64"),
        named(tutorial["weights"]),
    )
    if name == "prodsrn":
        # The tutorial's banks hold only some concepts, and a spare unit that is always off.
        rows = dict(zip(tutorial["settings"]["message_units"], weights["message->hidden"], strict=True))
        weights["message->hidden"] = [
            rows.pop(unit.lower(), np.zeros(10)) for unit in network.labels["message"]
        ]
        weights["bias->hidden"] -= sum(rows.values())
    network.weights.update(weights)
    for test in tutorial["tests"]:
        message = " ".join(f"{role}={concept}" for role, concept in test.get("message", {}).items())
        trace = network.trace(
            test["sentence"], message, event="AGENT PATIENT" if name == "dualpath" and message else None
        )
        for layer in set(tutorial["layers"]) - {"message"}:
            tolerance = 5.1e-5 if layer == "output" else 1e-9  # R's softmax is rounded to four places
            assert_allclose(trace.activations[layer], test["activations"][layer], rtol=0, atol=tolerance)


def xor_network(tutorial, training, backend):
    rows = [inputs + target for inputs, target in zip(tutorial["inputs"], tutorial["targets"], strict=True)]
    network = connlang.loads(f"""
        corpus patterns = table(columns=["a", "b", "out"], rows={rows})
        layer input = columns("a", "b")
        layer hidden = tanh(2)
        layer output = tanh(1)
        link input -> hidden -> output
        target output = columns("out")
        train (on=patterns, batch=all, {training})
    """).network(backend=backend, dtype="float64")
    network.weights.update(named(tutorial["initial"]))
    return network, rows


@pytest.mark.parametrize("epochs", [1, 2, 10, 300, 1000])
def test_xor_trajectory(shared, backend, epochs):
    tutorial = reference(shared, "xor")
    network, _ = xor_network(
        tutorial, f"epochs={epochs}, rate=0.01, momentum=0.9, momentum_of=gradient", backend
    )
    network.train()
    for name, expected in named(tutorial["recomputed_with_pre_update_error"][str(epochs)]).items():
        assert_allclose(network.weights[name], expected, rtol=0, atol=1e-9)


def test_worked_xor_step(shared, backend):
    slides = reference(shared, "xor-slides")
    exact = {name: np.array(step["exact"]) for name, step in slides["steps"].items()}
    network, rows = xor_network(slides, f"epochs=1, rate={slides['learning_rate']}", backend)
    traces = [network.trace(row) for row in rows]
    for layer in ("hidden", "output"):
        assert_allclose([trace.activations[layer][0] for trace in traces], exact[layer], atol=1e-12)
        assert_allclose([-trace.errors[layer][0] for trace in traces], exact[f"{layer}_gradient"], atol=1e-12)
    network.train()
    for source, layer in (("input", "hidden"), ("hidden", "output")):
        after = np.vstack([network.weights[f"{source}->{layer}"], network.weights[f"bias->{layer}"]])
        assert_allclose(after, exact[f"{layer}_weights_after"], atol=1e-12)
