"""What the tests that look at a layer's states have in common."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from connlang.base.errors import Mistake
from connlang.ir.arrays import Indices, Reals
from connlang.ir.dataset import Dataset
from connlang.model.network.graph import LayerGraph
from connlang.model.network.input_kinds import ThisWord
from connlang.procedures.checking import TestChecker, TestOptions
from connlang.procedures.test_network import TestNetwork, in_parts

_LARGEST = 1e100  # beyond this, squared distances could overflow


def states_in_parts(
    test_network: TestNetwork, dataset: Dataset, items: Indices, layer: str, message: bool
) -> Iterator[tuple[Indices, Reals]]:
    """Yields some of the items at a time, with the layer's values [their ticks, units] in float64."""
    graph = test_network.executor.graph
    for part in in_parts(items, dataset.lengths(items), graph.width(layer) + graph.draws):
        with np.errstate(all="ignore"):
            seen = test_network.observe(dataset, part, (layer,), message=message)
        yield part, seen.activations[layer].astype(np.float64)


def have_diverged(states: Reals) -> bool:
    return not (np.abs(states) < _LARGEST).all()


def hears_present_word(graph: LayerGraph) -> bool:
    """Returns whether a word reaches the network at its own tick. One that predicts hears it a tick later."""
    return any(isinstance(layer.options, ThisWord) for layer in graph.layers.values())


def require_stated_message(options: TestOptions, checker: TestChecker) -> None:
    if options.stated_message is None and checker.network.takes_messages:
        hint = "add `message=true` or `message=false`; the states depend on it"
        raise Mistake("say whether the network is given the message", options.span, hint)
