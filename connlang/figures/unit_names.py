"""The names of units in the user's terms, such as `onset: B` for the unit that tables call `1.B`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from connlang.model.data.forms import form_labels
from connlang.model.network.input_kinds import FormOptions
from connlang.model.network.lowering import LoweredNetwork


class UnitName(NamedTuple):
    """A unit's own name, and that of its slot if the layer has slots."""

    slot: str
    own: str

    def __str__(self) -> str:
        return f"{self.slot}: {self.own}" if self.slot else self.own


def form_of(network: LoweredNetwork, layer: str) -> FormOptions | None:
    """Returns the form that a layer holds, or that it has as its target."""
    parts = network.graph.layers.get(layer), network.graph.targets.get(layer)
    return next((each.options for each in parts if each and isinstance(each.options, FormOptions)), None)


def slot_names(form: FormOptions) -> list[str]:
    """Returns each slot's name: that of its code, with a number if the code serves several."""
    codes = [code.name for code in form.codes]
    return [
        f"{code} {codes[: place + 1].count(code)}" if codes.count(code) > 1 else code
        for place, code in enumerate(codes)
    ]


def unit_names(network: LoweredNetwork, layer: str, units: Iterable[int]) -> list[UnitName]:
    """Returns the names of some units of a layer or of an inner value."""
    labels, pool = network.graph.labels(layer), network.graph.recordable[layer].units.pool
    parts = [labels[unit].partition(".") for unit in units]
    if pool and pool.slots:
        return [UnitName(f"slot {slot}", own) for slot, _, own in parts]
    if pool and pool.slices:
        return [UnitName("", f"{own} at {at}") for at, _, own in parts]
    codes = network.vocabulary.codes
    if (form := form_of(network, layer)) and labels == form_labels([codes[code.name] for code in form.codes]):
        slots = slot_names(form)
        return [UnitName(slots[int(slot) - 1], own) for slot, _, own in parts]
    return [UnitName("", "".join(each)) for each in parts]
