"""Plans what a test of a hand-wired network reads from each trial."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from connlang.base.errors import Mistake, suggest
from connlang.corpus.items import Item
from connlang.model.data.settling import ticks_in
from connlang.model.network.graph import LayerGraph
from connlang.model.network.wired.pool import Pool
from connlang.procedures.records import ReadOut
from connlang.procedures.wired.read_outs import TIE, Peak, TimeTo, Winner
from connlang.procedures.wired.recorders import Cycles, MostActive, Recorder, recorder_of
from connlang.procedures.wired.responses import Responses, responding_layer
from connlang.syntax.value_nodes import Literal, Name
from connlang.tables.column import Column
from connlang.tables.record import RecordOptions

if TYPE_CHECKING:
    from connlang.procedures.respond import Respond


def pool_of(layer: Name, graph: LayerGraph) -> Pool:
    """Return the units of a layer that a test names, which must be hand-wired."""
    if layer.name not in graph.layers:
        raise Mistake(f"there is no layer `{layer}`", layer.span, suggest(layer.name, graph.layers))
    if (pool := graph.layers[layer.name].units.pool) is None:
        raise Mistake(f"`{layer}` is not hand-wired, so it cannot be read out here", layer.span)
    return pool


def columns_of(name: str, record: RecordOptions, graph: LayerGraph) -> list[Column]:
    """Return the columns of the record that is called `name`."""
    if isinstance(record, Winner):
        pool = pool_of(record.layer, graph)
        is_one_name = len(pool.names) <= 10_000 and not (pool.slots and record.at is None)
        return [record.column_called(name).but(values=(*pool.names, TIE) if is_one_name else ())]
    if isinstance(record, Peak):
        return [record.column_called(name).but(range=record.of.column.range)]
    return record.columns(name, graph) if isinstance(record, ReadOut) else [record.column_called(name)]


class Plan:
    """What one test reads from each trial. Making it finds every mistake in the `items`."""

    def __init__(self, options: Respond, graph: LayerGraph, items: Sequence[Item]) -> None:
        assert graph.settle is not None
        time = options.time or graph.settle.time
        self.cycles = Cycles(ticks_in(time, 1, options.span_of("time")), options.per == "cycle")
        layers = options.answering or (Name(options.place, responding_layer(graph)),)
        for layer in layers:
            if pool_of(layer, graph) is not graph.wired.get(layer.name):
                raise Mistake(f"`{layer}` only shows the input, so it gives no response", layer.span)
        self.responses = Responses(graph, [layer.name for layer in layers], options.span_of("layer"))
        self.speakers = [
            MostActive(Winner(layer=layer, omit=omitted), graph.wired[layer.name], items, self.cycles)
            for layer, omitted in zip(layers, _shared_out(options, layers, graph), strict=True)
        ]
        self.classes = self.responses.classes(options.class_) if options.class_ else None
        self.answers = self.responses.answers(items, options.answer) if options.answer else None
        self.recorders: dict[str, Recorder] = {}
        for name, record in options.record.items():
            if not isinstance(record, ReadOut | TimeTo | Peak):
                raise Mistake(f"`{record.kind}` cannot be recorded of a hand-wired network", record.span)
            layer = record.layer if isinstance(record, ReadOut) else record.of.layer
            self.recorders[name.name] = recorder_of(record, pool_of(layer, graph), items, self.cycles)


def _shared_out(options: Respond, layers: Sequence[Name], graph: LayerGraph) -> Iterator[tuple[Literal, ...]]:
    """Yield the units that each layer leaves out. One that no layer has goes to all, and is refused there."""
    known = {name for layer in layers for name in graph.wired[layer.name].names}
    for layer in layers:
        own = graph.wired[layer.name].numbers
        yield tuple(each for each in options.omit if each.value in own or each.value not in known)
