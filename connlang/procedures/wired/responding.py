"""Runs a test of a hand-wired network, and makes its table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from connlang.base.seeds import Seed
from connlang.corpus.notation import format_cell
from connlang.ir.arrays import Flags, Indices
from connlang.procedures.checking import Test
from connlang.procedures.procedure import Procedure
from connlang.procedures.test_network import TestNetwork
from connlang.procedures.wired.plan import Plan, columns_of
from connlang.procedures.wired.read_outs import TimeTo
from connlang.procedures.wired.recorders import MostActive, Recorder, Summary, in_words
from connlang.procedures.wired.responses import classed
from connlang.tables.table import Cells, Coded, Table, cells, emptied, joined
from connlang.training.subject import Subject

if TYPE_CHECKING:
    from connlang.procedures.respond import Respond

_NUMBERS_AT_ONCE = 250_000  # the draws and read-outs of the trials of one call, which then stay in the cache
_ROUNDING = 32  # last bits, by which units that are alike can come to differ
_DIVERGED = (
    "the network's activations grew without bound, so these rows are empty and left out of means. "
    "Try lower weights, or more `decay`"
)


class WiredResponding(Procedure[Table]):
    """The procedure of `respond` for a hand-wired network. Each item has `_rows` rows."""

    options: Respond
    takes_repeats_at_once = True

    def __init__(self, test: Test, subject: Subject) -> None:
        super().__init__(test, subject)
        graph = self.network.graph
        self._plan = plan = Plan(self.options, graph, self.sample.items)
        # No field of such a network is for each tick, so a trial can be given any length.
        self.dataset = replace(self.dataset, tick_starts=np.arange(len(self.dataset) + 1) * plan.cycles.total)
        self._winning = [
            each for each in (*plan.speakers, *plan.recorders.values()) if isinstance(each, MostActive)
        ]
        for recorder in self._winning:  # with noise, what is nearly a tie is none
            recorder.rounding = 0 if self.network.noise_specs else _ROUNDING
        self._rows = plan.cycles.total if plan.cycles.each else 1
        self._names: Mapping[str, list[str]] = {
            name.name: [each.name for each in columns_of(name.name, record, graph)]
            for name, record in self.options.record.items()
        }

    def cells(self, items: Indices) -> int:
        return super().cells(items) * self._rows

    def present(self, test_network: TestNetwork, items: Indices, seed: Seed) -> list[Table]:
        recorders = [*self._plan.speakers, *self._plan.recorders.values()]
        each = sum(recorder.numbers_per_trial for recorder in recorders)
        each += test_network.executor.graph.draws * self._plan.cycles.total
        size = max(1, _NUMBERS_AT_ONCE // each)
        parts = (items[first : first + size] for first in range(0, len(items), size))
        return [self._read(test_network, recorders, part) for part in parts]

    @np.errstate(all="ignore")
    def _read(self, test_network: TestNetwork, recorders: Sequence[Recorder], items: Indices) -> Table:
        """Return the recorded columns, with the winners as numbers and a flag for rows that diverged."""
        plan, count = self._plan, len(self._plan.speakers)
        tapped = test_network.tap(self.dataset, items, [each.tap(items) for each in recorders])
        is_sound = np.logical_and.reduce([np.isfinite(values).all((1, 2)) for values in tapped])
        for recorder, values in zip(recorders, tapped, strict=True):
            # A silenced unit is at 0, and so may be above all the others, but it cannot win.
            if (silenced := test_network.silenced(recorder.record.layer.name)).any():
                is_silent = silenced if recorder.units is None else silenced[recorder.units[items]][:, None]
                np.copyto(values, -np.inf if recorder in self._winning else 0, where=is_silent)
        winners = np.hstack(list(map(MostActive.winners, plan.speakers, tapped[:count])))
        table: Table = {" winners": winners, " diverged": np.repeat(~is_sound, self._rows)}
        for (name, recorder), values in zip(plan.recorders.items(), tapped[count:], strict=True):
            for column, found in zip(self._names[name], recorder.columns(values, items), strict=True):
                table[column] = self._for_each_row(found, len(items))
        return table

    def _for_each_row(self, found: Cells, trials: int) -> Cells:
        return found[np.repeat(np.arange(trials), self._rows)] if len(found) < trials * self._rows else found

    def table(self, parts: Sequence[Table], items: Indices) -> tuple[Table, Indices]:
        plan, table, trial = self._plan, dict(joined(parts)), np.repeat(np.arange(len(items)), self._rows)
        winners: Indices = np.asarray(table.pop(" winners"))
        diverged: Flags = np.asarray(table.pop(" diverged"))
        self.notice(_DIVERGED, diverged)
        for name, recorder in plan.recorders.items():
            if isinstance(recorder, Summary) and isinstance(recorder.summary, TimeTo):
                message = (
                    f"the level of `{name}` is never reached, so it is empty and left out of means, "
                    "which are therefore too low"
                )
                self.notice(
                    message, np.isnan(np.asarray(table[name])) & ~recorder.lacks[items[trial]] & ~diverged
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
