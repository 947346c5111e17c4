"""Finds the units that a test's `units=` lists."""

from __future__ import annotations

from collections.abc import Sequence

from connlang.base import limits
from connlang.model.network.lowering import LoweredNetwork
from connlang.model.network.unit_names import find_label
from connlang.semantics import options as o
from connlang.semantics.expressions import Parameters
from connlang.syntax.value_nodes import Expression, Literal


def _read_unit(expression: Expression, parameters: Parameters) -> Literal:
    label = (o.TEXT | o.whole_number(0, limits.NETWORK_UNITS)).read(expression, parameters)
    return Literal(expression.span, str(label))


UNITS = o.list_of(o.Type("a unit", _read_unit), "units, by their numbers or their names in quotes")


def units_by_label(
    listed: Sequence[Literal] | None, place: str, network: LoweredNetwork
) -> dict[str, tuple[int, ...]]:
    """Returns the units, from 0, of each label that is listed, or else of each that the value has.

    In a hand-wired layer with slots or slices, a listed name stands for all its copies.
    """
    by_label = dict[str, tuple[int, ...]]()
    for unit, label in enumerate(network.graph.labels(place)):
        by_label[label] = (*by_label.get(label, ()), unit)
    if listed is None:
        return by_label
    if not network.vocabulary.complete:  # the labels are not known, and the test will not run
        return {str(unit.value): () for unit in listed}
    if pool := network.graph.recordable[place].units.pool:
        by_label = dict(zip(pool.names, map(tuple, pool.grid.tolist()), strict=True)) | by_label
    labels = (find_label(unit, by_label, place, network.vocabulary) for unit in listed)
    return {label: by_label[label] for label in labels}


def unit_numbers(listed: Sequence[Literal] | None, place: str, network: LoweredNetwork) -> tuple[int, ...]:
    """Returns the listed units, or else all, from 0 and in order."""
    if listed is None:
        return tuple(range(network.graph.recordable[place].size))
    return tuple(sorted({unit for own in units_by_label(listed, place, network).values() for unit in own}))
