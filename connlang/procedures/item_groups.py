"""Finds the items that must stay together when some are held out from others."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from connlang.corpus.items import Item
from connlang.ir.arrays import Indices
from connlang.ir.dataset import Dataset
from connlang.model.data.fields import WORD
from connlang.procedures.row_keys import item_keys
from connlang.procedures.test_network import TestNetwork, in_parts
from connlang.tables.table import Coded
from connlang.training.fingerprints import message_fingerprints
from connlang.training.subject import Subject


def item_groups(
    subject: Subject, corpus: str, items: Sequence[Item], dataset: Dataset, message: bool, layer: str
) -> Indices:
    """Returns a number for each item. Its versions share it, as do those that `layer` hears alike."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    inputs = Coded.of(each.hex() for each in _inputs(subject, dataset, message, layer)).codes
    versions = np.unique(item_keys(corpus, items), return_inverse=True)[1]
    size = 2 * len(items)
    joins = coo_array((np.ones(len(items)), (inputs, len(items) + versions)), shape=(size, size))
    components = connected_components(joins, directed=False)[1]
    groups: Indices = np.unique(components[inputs], return_inverse=True)[1]
    return groups


def _inputs(subject: Subject, dataset: Dataset, message: bool, layer: str) -> list[bytes]:
    """Returns what the network takes in of each item: its words or, if it hears none, all its inputs."""
    network = subject.simulation.network
    if network.hears_words:
        sentences = np.split(dataset.fields[WORD].indices, dataset.tick_starts[1:-1])
        stop = -network.graph.words_behind(layer) or None
        return [each[:stop].tobytes() for each in sentences]
    graph, every = network.graph, np.arange(len(dataset))
    names = tuple(name for name, each in graph.layers.items() if each.is_input and name not in graph.asked)
    test_network, found = TestNetwork(subject), []
    for part in in_parts(every, dataset.lengths(every), sum(graph.layers[name].size for name in names)):
        seen = test_network.observe(dataset, part, names, message=message).activations
        values = np.hstack([seen[name] for name in names]) + 0.0  # -0 becomes 0
        found += [each.tobytes() for each in np.split(values, np.cumsum(dataset.lengths(part))[:-1])]
    if not message:
        return found
    return [each + meant.tobytes() for each, meant in zip(found, message_fingerprints(dataset), strict=True)]
