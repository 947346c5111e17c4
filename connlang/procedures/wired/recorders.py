"""Works out a hand-wired network's read-outs: which units each needs, and what it makes of their values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from connlang.base.errors import Mistake, Span, suggest
from connlang.corpus.items import Item
from connlang.corpus.notation import format_cell
from connlang.ir.arrays import Flags, Indices, Reals
from connlang.ir.trials import Tap
from connlang.model.data.alphabets import Alphabet
from connlang.model.data.lexicons import rows_of
from connlang.model.network.wired.pool import Pool
from connlang.procedures.records import Activation, OfUnit, ReadOut
from connlang.procedures.wired.read_outs import TIE, LuceChoice, Peak, TimeTo, Winner
from connlang.semantics.expressions import as_number, references
from connlang.syntax.value_nodes import Expression, Literal
from connlang.tables.table import Cells, Coded, cells, coded, distinct


class Cycles(NamedTuple):
    """A trial's `total` of cycles, and whether a row is made for `each`, or only for the last."""

    total: int
    each: bool

    def read(self, cycle: int | None) -> tuple[int, int]:
        """Return the first tick, and the one after the last, of a read-out at that cycle or at its rows'."""
        return (cycle - 1, cycle) if cycle else (0 if self.each else self.total - 1, self.total)


class Recorder:
    """The recorder of one read-out, for some items. It needs the ticks from `first` to before `last`.

    `units` has, for each item, those that it needs, or is None if it needs all. An item `lacks` a value if
    its cell for the unit is empty.
    """

    units: Indices | None = None

    def __init__(self, record: ReadOut, pool: Pool, items: Sequence[Item], cycles: Cycles) -> None:
        self.record, self.pool, self.items = record, pool, items
        self.first, self.last = cycles.read(record.cycle)
        self.lacks: Flags = np.zeros(len(items), bool)

    @property
    def numbers_per_trial(self) -> int:
        return (self.last - self.first) * (self.pool.width if self.units is None else self.units.shape[1])

    def tap(self, items: Indices) -> Tap:
        return Tap(
            self.record.layer.name, self.first, self.last, None if self.units is None else self.units[items]
        )

    def columns(self, values: Reals, items: Indices) -> Sequence[Cells]:
        """Return each column's cells, trial by trial and then tick by tick, from [trials, ticks, units]."""
        return [np.where(self.lacks[items, None], np.nan, self.course(values, items)).ravel()]

    def course(self, values: Reals, items: Indices) -> Reals:
        """Return one number for each trial and tick."""
        raise NotImplementedError

    def _cells(self, formula: Expression) -> list[tuple[str, Span | None]]:
        """Return a formula's text for each item, with the place to blame for it."""
        found, is_own = cells(rows_of(self.items).values(formula)), bool(references(formula))
        spans = ((item.span if is_own else None) or formula.span for item in self.items)
        texts = [format_cell(cell).strip() for cell in found]
        self.lacks |= np.array([not text for text in texts], bool)
        return list(zip(texts, spans, strict=True))

    def _names(self, formula: Expression) -> Indices:
        """Return the number of the name that the formula gives for each item."""
        found, layer = self._cells(formula), self.record.layer
        alphabet = Alphabet(self.pool.names, [text for text, _ in found], f"the layer `{layer}` has no unit")
        numbers = [self.pool.numbers[alphabet.symbol(text, span)] if text else 0 for text, span in found]
        return np.array(numbers, np.int64)

    def _copies(self) -> Indices:
        """Return the copies that are read for each item, from 0: the one that `at` gives, or else all."""
        pool, known, layer = self.pool, self.pool.copy_numbers, self.record.layer
        if self.record.at is None:
            return np.broadcast_to(np.arange(pool.copies), (len(self.items), pool.copies))
        if not pool.has_copies:
            raise Mistake(
                f"`{layer}` has no slots or slices, so it has no use for `at`", self.record.span_of("at")
            )
        copies = []
        for text, span in self._cells(self.record.at):
            number = as_number(text) if text else known[0]
            if number is None or number not in known:
                message = f"`{layer}` has no {pool.copy_noun} {text}: they run from {known[0]} to {known[-1]}"
                raise Mistake(message, span)
            copies.append(int(number) - known[0])
        return np.array(copies, np.int64).reshape(-1, 1)

    def _all_names_at(self, copies: Indices) -> Indices:
        return self.pool.units(np.arange(len(self.pool.names)), copies)


class EveryUnit(Recorder):
    """The recorder of `activation(L)`, which has a column for each unit."""

    def columns(self, values: Reals, items: Indices) -> Sequence[Cells]:
        return list(values.reshape(-1, values.shape[2]).T)


class OneUnit(Recorder):
    """The recorder of one unit's activation. Of several copies, or with no unit named, it is the highest."""

    def __init__(self, record: OfUnit, pool: Pool, items: Sequence[Item], cycles: Cycles) -> None:
        super().__init__(record, pool, items, cycles)
        if record.unit is not None:
            self.units = pool.units(self._names(record.unit)[:, None], self._copies())
        elif record.at is not None:
            self.units = self._all_names_at(self._copies())

    def course(self, values: Reals, items: Indices) -> Reals:
        highest: Reals = values.max(2)
        return highest


class Chance(Recorder):
    """The recorder of a `choice`. Its units are the chosen one, the foil or that again, and the rivals."""

    record: LuceChoice

    def __init__(self, record: LuceChoice, pool: Pool, items: Sequence[Item], cycles: Cycles) -> None:
        super().__init__(record, pool, items, cycles)
        if pool.has_copies and record.at is None:
            message = f"a choice is made at one {pool.copy_noun} of `{record.layer}`"
            raise Mistake(message, record.span, f"say which, as in `at={pool.copy_numbers[-1]}`")
        own = [self._names(each) for each in (record.unit, record.foil or record.unit)]
        if record.foil and len(alike := np.flatnonzero((own[0] == own[1]) & ~self.lacks)):
            message = f"`{pool.names[own[0][alike[0]]]}` is both the unit and its foil"
            raise Mistake(message, items[alike[0]].span or record.span)
        if record.among:
            rivals = np.sort(np.column_stack([*own, *map(self._names, record.among)]))
        else:
            rivals = np.broadcast_to(np.arange(len(pool.names)), (len(items), len(pool.names)))
        self._names_read = np.column_stack([*own, rivals])
        self.units = pool.units(self._names_read, self._copies())
        self._unread = self.first if record.take < 1 else 0  # a running mean needs the earlier ticks
        self.first -= self._unread

    def course(self, values: Reals, items: Indices) -> Reals:
        record, names = self.record, self._names_read[items]
        a = values.astype(np.float64)
        if record.take < 1:
            # r = (1 - take) r + take × a, from the resting level
            mean = np.array(self.pool.rests or [0.0] * len(self.pool.names))[names]
            for tick in range(a.shape[1]):
                a[:, tick] = mean = (1 - record.take) * mean + record.take * a[:, tick]
        # P = exp(scale × r) / Σ exp(scale × r), in which each rival counts once
        a = a[:, self._unread :]
        strengths = np.exp(record.scale * (a - a.max(2, keepdims=True)))
        is_new = np.diff(names[:, 2:], prepend=-1) > 0
        p = strengths[:, :, :2] / (strengths[:, :, 2:] * is_new[:, None]).sum(2, keepdims=True)
        # In a forced choice, correct = P(unit) + (1 - P(unit) - P(foil)) / 2
        chance: Reals = p[:, :, 0] if record.foil is None else (1 + p[:, :, 0] - p[:, :, 1]) / 2
        return chance


class MostActive(Recorder):
    """The recorder of a `winner`. A layer with slots has one in each, unless `at` picks a slot.

    Units tie if they differ by no more than `rounding` times the last bit.
    """

    rounding = 0

    def __init__(self, record: Winner, pool: Pool, items: Sequence[Item], cycles: Cycles) -> None:
        super().__init__(record, pool, items, cycles)
        self._allowed = np.flatnonzero(_may_win(pool, record.omit, record.layer.name))
        if record.at is not None:
            self.units = self._all_names_at(self._copies())

    def winners(self, values: Reals) -> Indices:
        """Return the number of the winning name, or -1 for a tie, as [trials × ticks, slots]."""
        names, rows = len(self.pool.names), values.shape[0] * values.shape[1]
        if self.pool.slices and self.units is None:
            values = values.reshape(rows, names, -1).max(2)
        a = values.reshape(rows, -1, names)
        a = a if len(self._allowed) == names else a[:, :, self._allowed]
        top = a.max(2, keepdims=True)
        least = top - self.rounding * np.finfo(a.dtype).eps * np.abs(top)
        is_tie = np.count_nonzero(~(a < least), 2) > 1
        return np.where(is_tie, -1, self._allowed[a.argmax(2)])

    def columns(self, values: Reals, items: Indices) -> Sequence[Cells]:
        winners = self.winners(values)
        texts = in_words(winners, [self.pool] * winners.shape[1])
        lacks = np.repeat(self.lacks[items], values.shape[1])
        return [Coded([*texts.levels, None], np.where(lacks, len(texts.levels), texts.codes))]


def _may_win(pool: Pool, omitted: Sequence[Literal], layer: str) -> Flags:
    flags = np.ones(len(pool.names), bool)
    for each in omitted:
        if (name := str(each.value)) not in pool.numbers:
            raise Mistake(f"the layer `{layer}` has no unit `{name}`", each.span, suggest(name, pool.names))
        flags[pool.numbers[name]] = False
    if not flags.any():
        raise Mistake(f"this leaves no unit of `{layer}` to win", omitted[0].span)
    return flags


def distinct_rows(numbers: Indices) -> tuple[list[tuple[int, ...]], Indices]:
    """Return the different rows of an array, and each row's place among them."""
    examples, places = distinct([coded(column) for column in numbers.T], len(numbers))
    return list(map(tuple, numbers[examples].tolist())), places


def in_words(winners: Indices, pools: Sequence[Pool]) -> Coded:
    """Return the names of each row's winners, with spaces between them. Each column has its own pool."""
    forms, places = distinct_rows(winners)
    names = (
        (pool.names[each] if each >= 0 else TIE for pool, each in zip(pools, form, strict=True))
        for form in forms
    )
    return Coded.of(map(" ".join, names))[places]


class Summary(Recorder):
    """The recorder of a `time_to` or a `peak`, which gives one number for a whole time course."""

    def __init__(self, summary: TimeTo | Peak, pool: Pool, items: Sequence[Item], cycles: Cycles) -> None:
        if summary.of.cycle is not None:
            raise Mistake(
                f"`{summary.kind}` looks at every cycle, so it has no use for `cycle`", summary.span
            )
        super().__init__(summary.of, pool, items, cycles := Cycles(cycles.total, each=True))
        self.summary = summary
        of = summary.of
        self._inner = (
            Chance(of, pool, items, cycles)
            if isinstance(of, LuceChoice)
            else OneUnit(of, pool, items, cycles)
        )
        self.units, self.lacks = self._inner.units, self._inner.lacks

    def course(self, values: Reals, items: Indices) -> Reals:
        course = self._inner.course(values, items)
        if isinstance(self.summary, Peak):
            highest: Reals = course.max(1, keepdims=True)
            return highest
        is_reached = course >= self.summary.threshold
        return np.where(is_reached.any(1), is_reached.argmax(1) + 1.0, np.nan)[:, None]


def recorder_of(
    record: ReadOut | TimeTo | Peak, pool: Pool, items: Sequence[Item], cycles: Cycles
) -> Recorder:
    """Return a record's recorder, and refuse any unit or place that an item names and the layer lacks."""
    if isinstance(record, TimeTo | Peak):
        return Summary(record, pool, items, cycles)
    if record.cycle and record.cycle > cycles.total:
        message = f"a trial of this test ends with cycle {cycles.total}"
        raise Mistake(message, record.span_of("cycle"), "give the test more `time`")
    if isinstance(record, LuceChoice):
        return Chance(record, pool, items, cycles)
    if isinstance(record, Winner):
        return MostActive(record, pool, items, cycles)
    assert isinstance(record, Activation)
    if record.unit is None and record.at is not None:
        raise Mistake(
            "`at` needs a unit",
            record.span_of("at"),
            f'name one, as in `activation({record.layer}, "{pool.names[0]}")`',
        )
    return (
        EveryUnit(record, pool, items, cycles)
        if record.unit is None
        else OneUnit(record, pool, items, cycles)
    )
