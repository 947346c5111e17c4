"""What the tests that look at a layer's states have in common."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from connlang.base.errors import Mistake, Span, suggest
from connlang.corpus.items import column_key
from connlang.ir.arrays import Indices, Reals
from connlang.ir.dataset import Dataset
from connlang.model.data.sources import CorpusSource
from connlang.procedures.test_network import TestNetwork, in_parts

_LARGEST = 1e100  # beyond this, squared distances could overflow


def states_in_parts(
    test_network: TestNetwork, dataset: Dataset, items: Indices, layer: str, message: bool
) -> Iterator[tuple[Indices, Reals]]:
    """Yields some of the items at a time, with the layer's values [their ticks, units] in float64.

    They are all NaN if the weights have diverged.
    """
    graph, is_lost = test_network.executor.graph, test_network.has_diverged()
    for part in in_parts(items, dataset.lengths(items), graph.width(layer) + graph.draws):
        with np.errstate(all="ignore"):
            seen = test_network.observe(dataset, part, (layer,), message=message)
        yield part, seen.activations[layer].astype(np.float64) + (np.nan if is_lost else 0)


def have_diverged(states: Reals) -> bool:
    return not (np.abs(states) < _LARGEST).all()


def column_named(name: str, known: Sequence[str], corpus: CorpusSource, span: Span | None) -> str:
    """Returns the corpus's own spelling of a column that must be among the `known`."""
    found = [each for each in known if column_key(each) == column_key(name)]
    if not found:
        hint = suggest(name, known) or "a table of items has a column for each condition"
        raise Mistake(f"`{corpus.name}` has no column `{name}`", span, hint)
    return name if name in found else found[0]
