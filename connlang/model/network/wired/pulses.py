"""Pulses: activation that is added to some units once, between two cycles."""

from __future__ import annotations

from connlang.base import limits
from connlang.base.errors import Mistake
from connlang.corpus.graded import graded_symbols
from connlang.ir.builder import Value
from connlang.model import option_types as t
from connlang.model.data.stimulus_codings import PulseCoding
from connlang.model.network.wiring import Wiring
from connlang.semantics import options as o
from connlang.semantics.options import Options, option
from connlang.syntax.value_nodes import Name


class Pulse(Options):
    """The options of every pulse."""

    size: float = option(o.NUMBER, doc="how much is added", last=True)
    after: int = option(
        o.whole_number(0, limits.SENTENCE_WORDS),
        default="0",
        doc="the cycle after which it comes; 0 is the start",
        last=True,
    )

    def units(self, last: Value, wiring: Wiring) -> Value:
        """Return each unit's share of the pulse, given the activations after the last cycle."""
        raise NotImplementedError

    def lower(self, last: Value, wiring: Wiring) -> Value:
        if wiring.pool(wiring.name).has_copies:
            raise Mistake("a pulse needs a layer with no slots or slices", self.span)
        return self.units(last, wiring) * (self.size * wiring.inputs.is_cycle(self.after + 1))


class Cue(Pulse, name="cue", doc="A pulse to the units that an item's column names.", positional=1):
    column: str = option(o.TEXT, doc="the column")
    via: Name | None = option(
        t.LAYER,
        default=None,
        doc="a layer of rows: the column names one, and the pulse goes to what that lists",
    )

    def units(self, last: Value, wiring: Wiring) -> Value:
        pool, owner = wiring.pool(wiring.name), self.via.name if self.via else wiring.name
        listed = [{name: 1.0} for name in pool.names]
        if self.via:
            rows = wiring.pool(owner)
            if (rows.origin, pool.origin) != ("rows", "symbols") or rows.table != pool.table:
                message = f"`via` needs `{wiring.name}` to be `symbols` of a table, and `{owner}` its `rows`"
                raise Mistake(message, self.via.span)
            listed = [graded_symbols(cell, None) for cell in rows.cells[pool.column or ""]]
        targets = (
            (name, tuple((pool.numbers[each], own[each]) for each in own if each in pool.numbers))
            for name, own in zip(wiring.pool(owner).names, listed, strict=True)
        )
        coding = PulseCoding(wiring.name, pool.width, self.column, owner, tuple(targets))
        return wiring.inputs.given(coding)[0]


class Boost(Pulse, name="boost", doc="A pulse to the layer's most active unit, or to all that tie."):
    def units(self, last: Value, wiring: Wiring) -> Value:
        return 1 - (last < last.max())


PULSES: o.Type[tuple[Cue | Boost, ...]] = o.list_of(o.record_of(Cue, Boost), "`cue(...)` or `boost(...)`")
