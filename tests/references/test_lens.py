"""Weights, activations and derivatives beside those of LENS, in float64 and through ordinary model text."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import connlang
from tests.support import quoted

SRN_CASES = [
    "steepest",
    "momentum",
    "dougs_momentum",
    "dougs_momentum_decay",
    "logistic_cross_entropy_radii",
    "logistic_sum_squared",
]
LOSSES = {"divergence": "divergence", "cross_entropy": "cross_entropy", "sum_squared": "squared, scale=2"}


def reference(shared, name):
    return json.loads((shared / "reference" / "lens" / name).read_text(encoding="utf-8"))


def started(text, weights, backend):
    network = connlang.loads(text).network(backend=backend, dtype="float64")
    network.weights.update({name: np.squeeze(matrix) for name, matrix in weights.items()})
    return network


def assert_weights(network, expected):
    for name, matrix in expected.items():
        assert_allclose(network.weights[name], np.squeeze(matrix), rtol=0, atol=1e-6, err_msg=name)


def assert_ticks(found, ticks, quantity, layers):
    for layer in layers:
        expected = [tick[quantity][layer] for tick in ticks]
        assert_allclose(found[layer], expected, rtol=0, atol=1e-6, err_msg=f"{quantity} of {layer}")


def without_first_word(sentence):
    return sentence.removeprefix("the ")


@pytest.mark.parametrize("case", SRN_CASES)
def test_simple_recurrent_network(shared, backend, case):
    lens = reference(shared, "srn.json")
    expected, settings = lens["cases"][case], lens["cases"][case]["settings"]
    text = f"""
        corpus heard = sentences({quoted(map(without_first_word, lens["sentences"]))})
        units @words = {quoted(lens["words"])}
        layer input = previous_word(start="the")
        layer context = copy(hidden)
        layer hidden = logistic({lens["layers"]["hidden"]})
        layer output = {settings["output"]}(@words)
        link input, context -> hidden -> output
        target output = next_word(loss={LOSSES[settings["error"]]}, target_radius={settings["target_radius"]},
                                  zero_error_radius={settings["zero_error_radius"]})
        train (on=heard, updates=200, order=fixed, rate={settings["learning_rate"]},
               momentum={settings["momentum"]}, decay={settings["weight_decay"]},
               bound={"network" if settings["algorithm"] == "dougsMomentum" else "none"})
    """
    network = started(text, lens["initial_weights"], backend)
    first = network.trace(without_first_word(lens["sentences"][0]))
    assert_ticks(first.activations, expected["first_sentence"], "output", lens["layers"])
    assert_ticks(first.errors, expected["first_sentence"], "inputDeriv", ["hidden", "output"])
    assert first.losses["output"].sum() == pytest.approx(expected["error"]["1"]["output"], abs=1e-6)
    network.train()
    assert_weights(network, expected["weights_after"]["200"])
    recording = network.trace(without_first_word(lens["probe"]))
    assert_ticks(recording.activations, expected["probe_after_200"], "output", lens["layers"])


def cells(pair):
    message = " ".join(f"{role}={','.join(concepts)}" for role, concepts in pair["message"].items())
    event = " ".join(f"{name}={value}" for name, value in pair["event_semantics"].items())
    return pair["sentence"], message, event


def test_dual_path(shared, backend):
    lens = reference(shared, "dualpath.json")
    text = f"""
        include "erp_network"
        param hidden_size = {lens["layers"]["hidden"]}
        param compress_size = {lens["layers"]["compress"]}
        units @words = {quoted(lens["words"])}
        units @concepts = {quoted(lens["concepts"])}
        units @roles = {quoted(lens["roles"])}
        units @events = {quoted(lens["event_features"])}
        corpus pairs = table(columns=["sentence", "message", "event"],
                             rows={quoted(map(cells, lens["sentences"]))})
        train (on=pairs, updates=200, order=fixed, rate=0.1)
    """
    network, layers = started(text, lens["initial_weights"], backend), set(lens["layers"]) - {"targ"}
    first = network.trace(*cells(lens["sentences"][0]))
    assert_ticks(first.activations, lens["first_sentence"], "output", layers)
    computing = ["cwhat", "cwhere", "hidden", "where", "what", "compress", "word"]
    assert_ticks(first.errors, lens["first_sentence"], "inputDeriv", computing)
    assert {name: loss.sum() for name, loss in first.losses.items()} == pytest.approx(
        lens["error"]["1"], abs=1e-6
    )

    network.train()
    assert_weights(network, lens["weights_after"]["200"])
    recording, after = cells(lens["probe"]), lens["probe_after_200"]
    assert_ticks(network.trace(*recording, producing=True).activations, after["production"], "output", layers)
    for name, trace in {
        "prediction": network.trace(*recording),
        "prediction_no_message": network.trace(recording[0]),
    }.items():
        assert_allclose(trace.activations["word"], [tick["word"] for tick in after[name]], rtol=0, atol=1e-6)
        for layer, wave in {"word": "n400", "hidden": "p600"}.items():
            expected = [tick[wave] for tick in after[name]]
            assert_allclose(np.abs(trace.errors[layer]).sum(1), expected, rtol=0, atol=1e-6)


@pytest.mark.slow
def test_the_published_network_learns_the_published_corpus(shared):
    data = (shared / "benchmark").as_posix()
    network = connlang.loads(f"""
        include "erp_network"
        corpus pairs = read("{data}/erp-train.tsv.gz")
        corpus unseen = read("{data}/erp-test.tsv")
        train (on=pairs, updates=40000, rate=0.1)
        test words = predict(unseen, message=true)
    """).network()
    assert network.train().test("words").loss.mean() <= 0.12
