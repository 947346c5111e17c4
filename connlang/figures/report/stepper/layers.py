"""The rows of units that the stepper shows for one trial: layers, targets and heads of attention."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from connlang.corpus.items import column_key
from connlang.figures.diagram.pathways import depths, pathways
from connlang.figures.drawing.tiles import numbered, strongest
from connlang.figures.plots.activations import Strip, main_values, strips
from connlang.figures.report.stepper.answers import Line
from connlang.figures.report.stepper.trials import Trial
from connlang.figures.unit_names import form_of, slot_names, unit_names
from connlang.ir.arrays import Reals
from connlang.model.data.forms import written_forms
from connlang.model.network.lowering import LoweredNetwork
from connlang.procedures.attention import as_they_come_in, heads_within, shares_of
from connlang.procedures.wired.responses import responding_layer

Row = dict[str, Any]

_MOST_NAMED, _MOST_NUMBERED = 24, 200
_MOST_HEADS, _MOST_ATTENDED = 16, 16
_MOST_ABSOLUTE = 2


class Layout:
    """The order and the looks of one network's rows. They run from the output down, as in the diagram."""

    def __init__(self, network: LoweredNetwork) -> None:
        self._network, self._pathways, depth = network, pathways(network).layers, depths(network.graph)
        self._names = sorted(main_values(network), key=lambda name: -depth[name.partition(".")[0]])
        # Hand-wired units compete by small differences.
        self._digits = 3 if network.graph.wired else 2

    @property
    def charted(self) -> str:
        """The layer whose course is drawn at first: that which answers in time, or an LSTM's cells."""
        graph = self._network.graph
        if graph.wired:
            return responding_layer(graph)
        cells = [] if graph.settle else [name for name in self._names if name.endswith(".cell")]
        return next(iter([*cells, *graph.targets, *self._names]))

    def rows(self, trial: Trial, steps: Sequence[str], lines: Sequence[Line]) -> Iterator[Row]:
        values = {name: trial.activations[name] for name in self._names}
        answers, attending = {line.layer: line.slots for line in lines}, set(self._network.graph.transformers)
        for strip in strips(self._network, values, trial.targets, _MOST_NAMED, _MOST_NUMBERED):
            if (owner := strip.layer.partition(".")[0]) in attending:
                attending.remove(owner)
                yield from self._attention(trial, owner, steps)
            written = self._written(trial, strip.layer)
            if strip.targets is not None:
                yield self._row(strip, f"target of {strip.layer}", strip.targets, written)
            held = written if strip.targets is None else answers.get(strip.layer, ())
            yield self._row(strip, strip.layer, strip.values, held)

    def _written(self, trial: Trial, layer: str) -> list[list[str]]:
        """Returns the symbols that the item has in each slot of a layer's form."""
        if (form := form_of(self._network, layer)) is None:
            return []
        forms = written_forms(trial.item.columns.get(column_key(form.column)), len(form.codes) == 1)
        return [[" ".join(slot)] for slot in next(iter(forms.values()), [])]

    def _row(self, strip: Strip, name: str, values: Reals, held: Sequence[Sequence[str]]) -> Row:
        """Returns a row. Its `values`, and the symbols that a slot `holds`, leave out repeats at the end."""
        names, form = unit_names(self._network, strip.layer, strip.units), form_of(self._network, strip.layer)
        holding = dict(zip(slot_names(form), held, strict=False)) if form else {}
        slots = [
            {"name": slot, "units": len(list(units)), "holds": until_steady(holding.get(slot, []))}
            for slot, units in groupby(each.slot for each in names)
        ]
        asked = strip.layer.partition(".")[0] in self._network.graph.asked
        # Spreading activation has no ceiling, and a pulse would make all other cycles look blank.
        is_relative = bool(self._network.graph.wired) and strip.limit > _MOST_ABSOLUTE
        notes = [
            self._pathways.get(strip.layer, ""),
            f"{len(names):,} of {strip.size:,} units" if len(names) < strip.size else "",
            "at the first question" if asked else "",
            "coloured relative to the most active" if is_relative else "",
        ]
        return {
            "name": name,
            "pathway": self._pathways.get(strip.layer, ""),
            "notes": list(filter(None, notes)),
            "labels": None if numbered(strip.labels) else [each.own for each in names],
            "slots": slots if names[0].slot else None,
            "limit": None if is_relative else round(strip.limit, 2),
            "digits": self._digits,
            "values": until_steady(_whole(values, self._digits)),
        }

    def _attention(self, trial: Trial, layer: str, steps: Sequence[str]) -> Iterator[Row]:
        """Yields a row for each head. At each step it has the `places` that it attends to most."""
        graph = self._network.graph
        every = heads_within(graph, layer)
        heads, places = every[:_MOST_HEADS], list[list[list[int]]]()
        values: list[list[Reals]] = []
        for rows, shares in shares_of(graph, heads, trial.activations, np.array([len(steps)])):
            kept = [strongest(np.nan_to_num(own), _MOST_ATTENDED) for own in shares[:, 0].T]
            places.append([rows[own, 0].tolist() for own in kept])
            values.append([shares[own, 0, head] for head, own in enumerate(kept)])
        notes = [f"the {_MOST_ATTENDED} largest shares"] if len(steps) > _MOST_ATTENDED else []
        notes += [f"{len(heads)} of {len(every):,} heads"] if len(every) > len(heads) else []
        for number, head in enumerate(heads):
            words = as_they_come_in(trial.item.words, graph.words_behind(head))
            yield {
                "name": f"attention of {head}",
                "pathway": "attention",
                "notes": notes,
                "labels": words or list(steps),
                "places": [each[number] for each in places],
                "limit": 1,
                "digits": 2,
                "values": [_whole(each[number][None], 2)[0] for each in values],
            }


def _whole(values: Reals, digits: int) -> list[list[int | None]]:
    """Returns the values as whole hundredths or thousandths. One that is not finite is None, for JSON."""
    scale = 10**digits
    return [
        [round(scale * value) if abs(value) < 1e300 else None for value in row] for row in values.tolist()
    ]


def until_steady(steps: Sequence[Any]) -> list[Any]:
    """Returns the steps without those at the end that repeat the one before."""
    end = len(steps)
    while end > 1 and steps[end - 1] == steps[end - 2]:
        end -= 1
    return list(steps[:end])
