"""Products with lists of connections, and the taps that read a trial without keeping it."""

from dataclasses import replace

import numpy as np
import pytest

from connlang.executors import executor_for
from connlang.executors.native import NativeExecutor
from connlang.ir.builder import Builder, tanh
from connlang.ir.connections import Connections, Side
from connlang.ir.dataset import Dataset, Field, FieldData
from connlang.ir.trials import Recording, Tap
from tests.executors import networks
from tests.executors.test_same_bits import PROCESSORS, needs_fma

# A small matrix; unit by unit; and copies that fill no vector, whole vectors, or a few lanes more.
SIDES = [
    ((5, 1), (19, 1)),
    ((300, 1), (70, 1)),
    ((4, 3), (6, 7)),
    ((3, 32), (5, 16)),
    ((7, 34), (4, 33)),
    ((2, 9), (3, 1)),
]


def spreading(sending, receiving):
    """Returns a graph of one product, some items in which many senders are 0, and the product's matrix."""
    rng, sending, receiving = np.random.default_rng(1), Side(*sending), Side(*receiving)
    count, reach = 3 * sending.units, max(sending.copies, receiving.copies) + 1
    ends = [rng.integers(side.units, size=count) for side in (sending, receiving)]
    weights, shifts = (
        rng.normal(size=count),
        rng.integers(-reach, reach + 1, count) * (rng.random(count) < 0.7),
    )
    matrix = np.zeros((*sending, *receiving))
    for sender, receiver, weight, shift in zip(*ends, weights, shifts, strict=True):
        matrix[sender, :, receiver] += weight * np.eye(sending.copies, receiving.copies, -shift)
    b = Builder()
    x = b.input(Field("x", "dense", (sending.width,), "tick"))
    b.name("y", x.spread(Connections(sending, receiving, *ends, weights, shifts)))
    values = (rng.normal(size=(6, *sending)) * (rng.random((6, sending.units, 1)) < 0.6)).reshape(6, -1)
    return (
        b.graph(),
        Dataset(np.array([0, 2, 6]), {"x": FieldData(values=values)}),
        matrix.reshape(sending.width, -1),
    )


def observed(executor, dataset, name):
    seen = executor.observe(executor.new_state(), dataset, networks.all_of(dataset), Recording((name,)))
    return seen.activations[name]


@pytest.mark.parametrize(("sending", "receiving"), SIDES)
def test_a_product_is_that_with_its_matrix(backend, sending, receiving):
    graph, dataset, matrix = spreading(sending, receiving)
    expected = dataset.fields["x"].values @ matrix
    assert expected.any()
    np.testing.assert_allclose(
        observed(executor_for(graph, backend, "float64"), dataset, "y"), expected, atol=1e-12
    )


@needs_fma
@pytest.mark.parametrize(("sending", "receiving"), SIDES)
def test_a_product_has_the_same_bits_at_every_width_of_vector(sending, receiving):
    graph, dataset, _ = spreading(sending, receiving)
    found = {observed(NativeExecutor(graph, "float32", each), dataset, "y").tobytes() for each in PROCESSORS}
    assert len(found) == 1


def remembering():
    b = Builder()
    x = b.input(Field("x", "dense", (19,), "item"))
    a = b.name(
        "a", tanh(x + b.delay("a", 19, 3, 0.5) - b.delay("b", 19) * b.flag("first_tick") + b.delay("b", 19))
    )
    b.name("b", a * b.delay("a", 19, 1, -1))
    b.name("steady", x * x)
    values = np.random.default_rng(1).normal(size=(3, 19))
    return b.graph(), Dataset(np.array([0, 6, 13, 19]), {"x": FieldData(values=values)})


def test_taps_read_what_is_observed(backend):
    graph, dataset = remembering()
    executor, units = executor_for(graph, backend, "float64"), np.array([[0, 18], [3, 3], [17, 1]])
    taps = [Tap("a", 0, 6), Tap("b", 2, 5, units), Tap("steady", 5, 6, units)]
    found = executor.tap(executor.new_state(), dataset, networks.all_of(dataset), taps)
    for tap, values in zip(taps, found, strict=True):
        rows = dataset.tick_starts[:-1, None] + np.arange(tap.first, tap.last)
        expected = observed(executor, dataset, tap.name)[rows]
        expected = expected if tap.units is None else np.take_along_axis(expected, units[:, None], 2)
        np.testing.assert_array_equal(values, expected)


@pytest.mark.parametrize(
    "change",
    [
        {"last": 7},
        {"first": 6},
        {"name": "c"},
        {"units": np.full((3, 1), 19)},
        {"units": np.zeros((2, 1), int)},
    ],
)
def test_a_tap_out_of_range_is_refused(backend, change):
    graph, dataset = remembering()
    executor = executor_for(graph, backend, "float64")
    with pytest.raises(ValueError, match="an executor needs"):
        executor.tap(
            executor.new_state(), dataset, networks.all_of(dataset), [replace(Tap("a", 0, 6), **change)]
        )
