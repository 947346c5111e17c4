"""What `predict`, `comprehend` and `respond` do alike: they present the items and record the layers."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import ClassVar, Self, TypeVar

import numpy as np

from connlang.base.errors import Diagnostic, Mistake
from connlang.base.seeds import Seed
from connlang.ir.arrays import Flags, Indices, Reals
from connlang.ir.trials import Observation
from connlang.model import option_types as t
from connlang.model.data.sources import CorpusSource
from connlang.model.network.graph import Target
from connlang.model.network.layer_options import Computing
from connlang.model.network.lowering import LoweredNetwork
from connlang.model.network.target_options import TargetOptions
from connlang.procedures.attention import Attention, AttentionRecorder
from connlang.procedures.checking import ItemTestOptions, TestChecker
from connlang.procedures.procedure import DIVERGED, Procedure
from connlang.procedures.records import OF_HEARING, LayerRecord, check_records
from connlang.procedures.saturation import Output
from connlang.procedures.test_network import TestNetwork, in_parts, ticks_of
from connlang.semantics import options as o
from connlang.semantics.options import option
from connlang.syntax.value_nodes import Name
from connlang.tables.column import Column
from connlang.tables.record import RecordOptions, records_of
from connlang.tables.table import Table, emptied, joined

HAS_DIVERGED = "has diverged"  # a working column, whose name no record can be given

_Record = TypeVar("_Record", bound=RecordOptions)


class Presenting(ItemTestOptions):
    """The options of a test that presents items. It scores a layer whose target is one of `scores`."""

    scores: ClassVar[tuple[type[TargetOptions], ...]] = (TargetOptions,)

    message: bool | None = option(
        o.BOOLEAN, default=None, doc="whether it is given the message; required if it can take one"
    )
    record: Mapping[Name, RecordOptions] = option(
        records_of(*OF_HEARING), default="[]", doc="more columns; `NAME=` names one"
    )
    rate: float | None = option(
        o.NOT_NEGATIVE, default=None, doc="adaptation: it learns from each item before the next"
    )
    layer: Name | tuple[Name, ...] | None = option(
        t.LAYER, default=None, doc="the layer to score, if several have a target"
    )

    @property
    def answering(self) -> tuple[Name, ...]:
        """The layers that `layer` names. Only the response of a hand-wired network can come from several."""
        return (self.layer,) if isinstance(self.layer, Name) else self.layer or ()

    @property
    def layers(self) -> tuple[Name, ...]:
        return tuple(each.layer for each in self.record.values() if isinstance(each, LayerRecord | Attention))

    @property
    def stated_message(self) -> bool | None:
        return self.message

    @property
    def hears_itself(self) -> bool:
        return False

    def recorded(self, kind: type[_Record]) -> dict[str, _Record]:
        """Returns the records of that kind, by their names."""
        return {name.name: each for name, each in self.record.items() if isinstance(each, kind)}

    def resolved(self, corpus: CorpusSource, checker: TestChecker) -> Self:
        of_heads = {name: each for name, each in self.record.items() if isinstance(each, Attention)}
        if of_heads and self.hears_itself:
            message = "the network hears its own words here, so `attention` cannot go by the item's"
            raise Mistake(message, next(iter(of_heads.values())).span, "delete `producing=true`")
        checked = {name: each.resolved(corpus, checker) for name, each in of_heads.items()}
        return replace(self, record={**self.record, **checked})

    def scored(self, network: LoweredNetwork) -> Target | None:
        """Returns the target of `layer`, or else that of the layer of words, or else the first that suits."""
        suited = {
            name: each
            for name, each in network.graph.targets.items()
            if isinstance(each.options, self.scores)
        }
        if self.answering:
            return suited.get(self.answering[0].name)
        return suited.get(network.output or "") or next(iter(suited.values()), None)

    def checked_target(self, checker: TestChecker, hint: str) -> Target:
        """Checks the shared options, and returns the scored target. `hint` says how a layer can suit."""
        network = checker.network
        checker.require_stated_message(self, "the message gives the next word away")
        if self.rate is not None and self.after:
            raise Mistake("a test either adapts or is primed, not both", self.span_of("rate"))
        if len(self.answering) > 1:
            raise Mistake("only a hand-wired network responds from several layers", self.span_of("layer"))
        for layer in self.answering:
            checker.scope.find(layer, "layer", network.graph.layers)
        if (target := self.scored(network)) is None:
            owner = f"the layer `{self.answering[0]}`" if self.answering else "this network"
            raise Mistake(f"{owner} has nothing to {self.kind}", self.span_of("layer"), hint)
        return target

    def recorded_columns(
        self, checker: TestChecker, has_ticks: bool, has_output: bool = False
    ) -> list[Column]:
        """Returns the columns that it records. Only a test that `has_output` has probabilities of words."""
        check_records(self.record, self, checker)
        columns, others = [], []
        for name, record in self.record.items():
            if isinstance(record, LayerRecord):
                if record.needs_ticks and not has_ticks:
                    raise Mistake(
                        f"`{record.kind}` needs a test with a row for each word or tick", record.span
                    )
                columns += record.columns(name.name, checker.network.graph)
            elif isinstance(record, Attention):
                if not has_ticks:
                    raise Mistake("`attention` needs a test with a row for each word or tick", record.span)
                columns.append(record.column_called(name.name))
            elif has_output:
                others.append(record.column_called(name.name))
            else:
                purpose = "to set against a baseline" if record.column.is_of_items else "to sum over"
                checker.require_output(record.span, purpose)
                raise Mistake(f"`{record.kind}` is for `predict` on the layer of words", record.span)
        return columns + sorted(others, key=lambda each: each.is_of_items)


class Prediction(Procedure[Table]):
    """A procedure that presents items. Each part is a table of ticks, of which some may have diverged."""

    options: Presenting
    watched: tuple[str, ...]

    def warnings(self) -> list[Diagnostic]:
        shown = self.sample.items, self.dataset.lengths(np.arange(len(self.dataset)))
        return [*super().warnings(), *(w for each in self._attention.values() for w in each.warnings(*shown))]

    def present(self, test_network: TestNetwork, items: Indices, seed: Seed) -> list[Table]:
        rate = self.options.rate
        if rate is None:
            layers = self._activations + self._layers(errors=True)
            width = sum(self.network.ir.width(name) for name in layers)
            parts = in_parts(items, self.dataset.lengths(items), width + test_network.executor.graph.draws)
            return [self._record(test_network, part) for part in parts]
        records = []
        for item in items[:, None]:
            with test_network.aside():
                records.append(self._record(test_network, item))
            test_network.learn(self.dataset, item, rate, self.gives_message, self.options.hears_itself)
        return records

    def _layers(self, errors: bool) -> tuple[str, ...]:
        """Returns the layers whose errors, or else whose activations, the records need."""
        records = self.options.recorded(LayerRecord).values()
        return tuple(dict.fromkeys(each.layer.name for each in records if each.reads_errors == errors))

    @property
    def _activations(self) -> tuple[str, ...]:
        of_heads = (name for each in self._attention.values() for name in each.names)
        return tuple(dict.fromkeys((*self.watched, *self._layers(errors=False), *of_heads)))

    @cached_property
    def _attention(self) -> dict[str, AttentionRecorder]:
        records = self.options.recorded(Attention).items()
        return {name: AttentionRecorder(each, self.network, self.test.corpus) for name, each in records}

    @np.errstate(all="ignore")
    def _record(self, test_network: TestNetwork, items: Indices) -> Table:
        how = self.gives_message, self.options.hears_itself
        net_inputs = test_network.net_inputs(self.dataset, items, *how)
        seen = test_network.observe(self.dataset, items, self._activations, self._layers(errors=True), *how)
        record = self._measures(seen, items, partial(output_of, test_network, seen, net_inputs))
        position = ticks_of(self.dataset, items)[1]
        for name, each in self.options.recorded(LayerRecord).items():
            values = (seen.errors if each.reads_errors else seen.activations)[each.layer.name]
            record.update(zip(self._recorded_names[name], each.cells(values, position), strict=True))
        for name, recorder in self._attention.items():
            shown = [self.sample.items[item] for item in items]
            record[name] = recorder.cells(seen.activations, shown, self.dataset.lengths(items))
        return record | {HAS_DIVERGED: self._diverged(seen, items) | test_network.has_diverged()}

    @cached_property
    def _recorded_names(self) -> dict[str, list[str]]:
        records, graph = self.options.recorded(LayerRecord), self.network.graph
        return {name: [column.name for column in each.columns(name, graph)] for name, each in records.items()}

    def _diverged(self, seen: Observation, items: Indices) -> Flags:
        arrays = [*seen.activations.values(), *seen.errors.values(), seen.losses]
        ticks: Flags = ~np.logical_and.reduce([np.isfinite(array).all(1) for array in arrays])
        if self.options.hears_itself and ticks.any():  # what follows rests on a word that was never chosen
            owner, position = ticks_of(self.dataset, items)
            first = np.full(len(items), np.inf)
            np.minimum.at(first, owner[ticks], position[ticks])
            ticks = position >= first[owner]
        return ticks

    def sound(self, parts: Sequence[Table]) -> Table:
        """Returns the parts' columns, which are empty where the network diverged."""
        table = dict(joined(parts))
        self.notice(DIVERGED, diverged := np.asarray(table.pop(HAS_DIVERGED)))
        return {name: emptied(column, diverged) for name, column in table.items()}

    def _measures(self, seen: Observation, items: Indices, outputs: Callable[[str], Output]) -> Table:
        raise NotImplementedError


def output_of(
    test_network: TestNetwork, seen: Observation, net_inputs: Callable[[str], Reals], name: str
) -> Output:
    layer, y = test_network.layers[name], seen.activations[name].astype(np.float64)
    has_winner = isinstance(layer.options, Computing) and layer.options.winner
    zeroed = y == 0 if has_winner else np.broadcast_to(test_network.silenced(name), y.shape)
    return Output(layer.activation, y, partial(net_inputs, name), zeroed)
