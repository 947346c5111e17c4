"""`respond` for a hand-wired network, which runs each trial from rest for some cycles."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from connlang.base.errors import Mistake, nearest, suggest
from connlang.base.seeds import Seed
from connlang.corpus.items import Item, column_key
from connlang.corpus.notation import format_cell
from connlang.ir.arrays import Flags, Indices
from connlang.model.column_scope import ColumnScope
from connlang.model.data.lexicons import item_scope
from connlang.model.data.settling import ticks_in
from connlang.model.data.sources import CorpusSource
from connlang.model.network.graph import LayerGraph
from connlang.model.network.wired.pool import Pool
from connlang.procedures.checking import Test, TestChecker
from connlang.procedures.common_columns import CORRECT, ITEM, RESPONSE
from connlang.procedures.procedure import Procedure
from connlang.procedures.read_outs import TIE, Choice, Peak, TimeTo, Winner
from connlang.procedures.readers import Cycles, MostActive, Reader, Summary, in_words, reader_of
from connlang.procedures.records import OfUnit, ReadOut, check_records
from connlang.procedures.responses import NONWORD, Responses, classed, responding_layer
from connlang.procedures.test_network import TestNetwork
from connlang.syntax.value_nodes import Literal, Name
from connlang.tables.column import Column
from connlang.tables.record import RecordOptions
from connlang.tables.table import Cells, Coded, Table, cells, emptied, joined
from connlang.training.subject import Subject

if TYPE_CHECKING:
    from connlang.procedures.respond import Respond

CYCLE = Column("cycle", "number", "With `per=cycle`, the cycles that have passed.", is_of_items=True)
RESPONSE_CLASS = Column("class", "text", f"With `class`, that cell of the response's row, or `{NONWORD}`.")

_NUMBERS_AT_ONCE = 250_000  # the draws and read-outs of the trials of one call, which then stay in the cache
_ROUNDING = 32  # last bits, by which units that are alike can come to differ
_DIVERGED = (
    "the network's activations grew without bound, so these rows are empty and left out of means. "
    "Try lower weights, or more `decay`"
)
_Record = TypeVar("_Record", bound=RecordOptions)


def resolved(options: Respond, corpus: CorpusSource, checker: TestChecker) -> Respond:
    """Return the options with each read-out's formulas in terms of the items' columns alone."""
    scope = item_scope(corpus, checker.scope.parameters, checker.vocabulary, checker.scope.is_saved)
    return replace(
        options, record={name: _with_columns(each, scope) for name, each in options.record.items()}
    )


def _with_columns(record: _Record, scope: ColumnScope) -> _Record:
    if isinstance(record, TimeTo | Peak):
        return replace(record, of=_with_columns(record.of, scope))
    if isinstance(record, Choice):
        foil = record.foil and scope.value(record.foil)
        record = replace(record, foil=foil, among=tuple(map(scope.value, record.among)))
    if isinstance(record, OfUnit):
        record = replace(record, unit=record.unit and scope.value(record.unit))
    return replace(record, at=record.at and scope.value(record.at)) if isinstance(record, ReadOut) else record


def wired_columns(options: Respond, corpus: CorpusSource, checker: TestChecker) -> list[Column]:
    """Check the options of `respond` for a hand-wired network, and return its columns."""
    graph = checker.network.graph
    reasons = {
        "layer": "write `from=`",
        "settled": "record a `time_to(...)`",
        "step": "it goes in whole cycles",
        "rate": "it does not learn",
        "after": "it does not learn; show a prime with `display`",
    }
    if stated := [name for name in reasons if name in options.given]:
        message = f"a hand-wired network has no use for `{stated[0]}`"
        raise Mistake(message, options.span_of(stated[0]), reasons[stated[0]])
    if options.answer and column_key(options.answer) not in corpus.columns:
        message = f"`{corpus.name}` has no column `{options.answer}`"
        raise Mistake(message, options.span_of("answer"), suggest(options.answer, corpus.columns))
    check_records(options.record, options, checker)
    _warn_of_unseen_stimuli(corpus, checker)
    plan = _Plan(options, graph, corpus.sample(1, 1).items if corpus.written else ())
    columns = [ITEM, *([CYCLE] if plan.cycles.each else []), RESPONSE]
    if options.class_:
        # A variant, or another subject, may be wired from another of the model's tables.
        key, tables = column_key(options.class_), checker.corpora.values()
        known = (
            format_cell(row.columns.get(key))
            for each in tables
            if key in each.columns
            for row in each.written
        )
        columns.append(RESPONSE_CLASS.but(values=tuple(dict.fromkeys([*filter(None, known), NONWORD, TIE]))))
    columns += [CORRECT] if options.answer else []
    for name, record in options.record.items():
        columns += _columns_of(name.name, record, graph)
    return columns


def _columns_of(name: str, record: RecordOptions, graph: LayerGraph) -> list[Column]:
    if isinstance(record, Winner):
        pool = _pool(record.layer, graph)
        is_one_name = len(pool.names) <= 10_000 and not (pool.slots and record.at is None)
        return [record.column_called(name).but(values=(*pool.names, TIE) if is_one_name else ())]
    if isinstance(record, Peak):
        return [record.column_called(name).but(range=record.of.column.range)]
    return record.columns(name, graph) if isinstance(record, ReadOut) else [record.column_called(name)]


def _warn_of_unseen_stimuli(corpus: CorpusSource, checker: TestChecker) -> None:
    """Warn where a column that the network would show is likely misnamed. A corpus may simply lack it."""
    stimuli = checker.vocabulary.stimuli
    others = [each for each in corpus.columns if each not in stimuli]
    for name in (name for name in stimuli if name not in corpus.columns and len(stimuli) > 1):
        if near := nearest(name, others) or next((each for each in others if name in each), None):
            message = f"`{corpus.name}` has no column `{name}`, so none is shown"
            checker.scope.diagnostics.warn(message, corpus.span, f"if `{near}` is meant, rename it")


def _pool(layer: Name, graph: LayerGraph) -> Pool:
    if layer.name not in graph.layers:
        raise Mistake(f"there is no layer `{layer}`", layer.span, suggest(layer.name, graph.layers))
    if (pool := graph.layers[layer.name].units.pool) is None:
        raise Mistake(f"`{layer}` is not hand-wired, so it cannot be read out here", layer.span)
    return pool


class _Plan:
    """What one test reads from each trial. Making it finds every mistake in the `items`."""

    def __init__(self, options: Respond, graph: LayerGraph, items: Sequence[Item]) -> None:
        assert graph.settle is not None
        time = options.time or graph.settle.time
        self.cycles = Cycles(ticks_in(time, 1, options.span_of("time")), options.per == "cycle")
        layers = options.from_ or (Name(options.place, responding_layer(graph)),)
        for layer in layers:
            if _pool(layer, graph) is not graph.wired.get(layer.name):
                raise Mistake(f"`{layer}` only shows the input, so it gives no response", layer.span)
        self.responses = Responses(graph, [layer.name for layer in layers], options.span_of("from"))
        self.speakers = [
            MostActive(Winner(layer=layer, omit=omitted), graph.wired[layer.name], items, self.cycles)
            for layer, omitted in zip(layers, _shared_out(options, layers, graph), strict=True)
        ]
        self.classes = self.responses.classes(options.class_) if options.class_ else None
        self.answers = self.responses.answers(items, options.answer) if options.answer else None
        self.readers: dict[str, Reader] = {}
        for name, record in options.record.items():
            if not isinstance(record, ReadOut | TimeTo | Peak):
                raise Mistake(f"`{record.kind}` cannot be recorded of a hand-wired network", record.span)
            layer = record.layer if isinstance(record, ReadOut) else record.of.layer
            self.readers[name.name] = reader_of(record, _pool(layer, graph), items, self.cycles)


def _shared_out(options: Respond, layers: Sequence[Name], graph: LayerGraph) -> Iterator[tuple[Literal, ...]]:
    """Yield the units that each layer leaves out. One that no layer has goes to all, and is refused there."""
    known = {name for layer in layers for name in graph.wired[layer.name].names}
    for layer in layers:
        own = graph.wired[layer.name].numbers
        yield tuple(each for each in options.omit if each.value in own or each.value not in known)


class WiredResponding(Procedure[Table]):
    """The procedure of `respond` for a hand-wired network. Each item has `_rows` rows."""

    options: Respond
    takes_repeats_at_once = True

    def __init__(self, test: Test, subject: Subject) -> None:
        super().__init__(test, subject)
        graph = self.network.graph
        self._plan = plan = _Plan(self.options, graph, self.sample.items)
        # No field of such a network is for each tick, so a trial can be given any length.
        self.dataset = replace(self.dataset, tick_starts=np.arange(len(self.dataset) + 1) * plan.cycles.total)
        self._winning = [
            each for each in (*plan.speakers, *plan.readers.values()) if isinstance(each, MostActive)
        ]
        for reader in self._winning:  # with noise, what is nearly a tie is none
            reader.rounding = 0 if self.network.noise_specs else _ROUNDING
        self._rows = plan.cycles.total if plan.cycles.each else 1
        self._names: Mapping[str, list[str]] = {
            name.name: [each.name for each in _columns_of(name.name, record, graph)]
            for name, record in self.options.record.items()
        }

    def cells(self, items: Indices) -> int:
        return super().cells(items) * self._rows

    def present(self, test_network: TestNetwork, items: Indices, seed: Seed) -> list[Table]:
        readers = [*self._plan.speakers, *self._plan.readers.values()]
        each = sum(reader.numbers_per_trial for reader in readers)
        each += test_network.executor.graph.draws * self._plan.cycles.total
        size = max(1, _NUMBERS_AT_ONCE // each)
        parts = (items[first : first + size] for first in range(0, len(items), size))
        return [self._read(test_network, readers, part) for part in parts]

    @np.errstate(all="ignore")
    def _read(self, test_network: TestNetwork, readers: Sequence[Reader], items: Indices) -> Table:
        """Return the recorded columns, with the winners as numbers and a flag for rows that diverged."""
        plan, count = self._plan, len(self._plan.speakers)
        tapped = test_network.tap(self.dataset, items, [each.tap(items) for each in readers])
        is_sound = np.logical_and.reduce([np.isfinite(values).all((1, 2)) for values in tapped])
        for reader, values in zip(readers, tapped, strict=True):
            # A silenced unit is at 0, and so may be above all the others, but it cannot win.
            if (silenced := test_network.silenced(reader.record.layer.name)).any():
                is_silent = silenced if reader.units is None else silenced[reader.units[items]][:, None]
                np.copyto(values, -np.inf if reader in self._winning else 0, where=is_silent)
        winners = np.hstack(list(map(MostActive.winners, plan.speakers, tapped[:count])))
        table: Table = {" winners": winners, " diverged": np.repeat(~is_sound, self._rows)}
        for (name, reader), values in zip(plan.readers.items(), tapped[count:], strict=True):
            for column, found in zip(self._names[name], reader.columns(values, items), strict=True):
                table[column] = self._for_each_row(found, len(items))
        return table

    def _for_each_row(self, found: Cells, trials: int) -> Cells:
        return found[np.repeat(np.arange(trials), self._rows)] if len(found) < trials * self._rows else found

    def table(self, parts: Sequence[Table], items: Indices) -> tuple[Table, Indices]:
        plan, table, trial = self._plan, dict(joined(parts)), np.repeat(np.arange(len(items)), self._rows)
        winners: Indices = np.asarray(table.pop(" winners"))
        diverged: Flags = np.asarray(table.pop(" diverged"))
        self.notice(_DIVERGED, diverged)
        for name, reader in plan.readers.items():
            if isinstance(reader, Summary) and isinstance(reader.summary, TimeTo):
                message = (
                    f"the level of `{name}` is never reached, so it is empty and left out of means, "
                    "which are therefore too low"
                )
                self.notice(
                    message, np.isnan(np.asarray(table[name])) & ~reader.lacks[items[trial]] & ~diverged
                )
        table["response"] = in_words(winners, plan.responses.pools)
        if plan.classes is not None:
            table["class"] = classed(winners, plan.classes)
        if plan.answers is not None:
            right = plan.answers[items[trial]]
            table["correct"] = Coded(
                [False, True, None], np.where(right[:, 0] < 0, 2, (right == winners).all(1))
            )
        table = {name: emptied(column, diverged) for name, column in table.items()}
        return table | {"cycle": np.tile(np.arange(1, self._rows + 1), len(items))}, trial

    def answer(self, table: Table) -> str:
        response = format_cell(cells(table["response"])[0]) or "(nothing)"
        return f"{response} ({cells(table['class'])[0]})" if "class" in table else response
