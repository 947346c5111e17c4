"""The layers whose units all change at once, cycle by cycle, and send only positive activation."""

from __future__ import annotations

import math
from dataclasses import replace

from connlang.base import limits
from connlang.base.errors import Mistake, Span
from connlang.ir.builder import Value, sqrt, where
from connlang.model import option_types as t
from connlang.model.data.fields import Needs
from connlang.model.network.layer_options import LayerOptions, Surroundings, UnitLabels, check_size
from connlang.model.network.wired.inventory import INVENTORY, RowUnits, SymbolUnits, features_of
from connlang.model.network.wired.pool import Pool
from connlang.model.network.wired.pulses import PULSES, Boost, Cue
from connlang.model.network.wiring import Wiring
from connlang.semantics import options as o
from connlang.semantics.options import option
from connlang.syntax.value_nodes import Expression, Name

COPIES = o.whole_number(1, limits.SENTENCE_WORDS)
_COVERS = o.list_of(o.whole_number(-100, 100), "the first and the last, such as `[0, 1]`")


def pooled_units(pool: Pool, options: LayerOptions) -> UnitLabels:
    check_size(pool.width, options)
    return UnitLabels(pool.labels, pool=pool)


class Interactive(LayerOptions):
    """A hand-wired layer. Its net input comes from the activations of the last cycle."""

    computes = True

    of: RowUnits | SymbolUnits | Name = option(
        INVENTORY, doc="its units: `rows(...)`, `symbols(...)`, or a code, for a unit for each feature"
    )
    slots: int | None = option(COPIES, default=None, doc="a copy of the units for each position, from 1")
    slices: int | None = option(COPIES, default=None, doc="a copy of the units for each moment, from 0")
    covers: tuple[int, ...] = option(
        _COVERS, default="[0, 0]", doc="the first and last slice that each symbol takes up, from its own"
    )
    rest: Expression = option(
        t.FORMULA, default="0", doc="where units start and decay to; with `rows`, it can differ by row"
    )
    decay: float = option(o.SHARE, doc="the share of its distance from `rest` that a unit loses in a cycle")
    pulse: tuple[Cue | Boost, ...] = option(
        PULSES, default="[]", doc="activation that is added once", last=True
    )

    @property
    def needs(self) -> Needs:
        cued = tuple(each.column for each in self.pulse if isinstance(each, Cue))
        column = None if isinstance(self.of, Name) else self.of.column
        return Needs.of_stimuli(cued)._replace(lexicon=(column,) if column else ())

    def units(self, around: Surroundings) -> UnitLabels:
        if self.slots and self.slices:
            raise Mistake("a layer has `slots` or `slices`, not both", self.span_of("slices"))
        if "covers" in self.given and not self.slices:
            raise Mistake("`covers` is for a layer with `slices`", self.span_of("covers"))
        if len(self.covers) != 2 or self.covers[0] > self.covers[1]:
            raise Mistake(
                "`covers` takes the first slice and the last, as in `[0, 1]`", self.span_of("covers")
            )
        if isinstance(self.of, Name):
            pool = features_of(self.of, around)
        else:
            pool = self.of.pool(around, is_spelt=bool(self.slots or self.slices))
        pool = replace(
            pool, slots=self.slots or 0, slices=self.slices or 0, covers=(self.covers[0], self.covers[1])
        )
        return pooled_units(replace(pool, rests=self._rests(pool, around)), self)

    def _rests(self, pool: Pool, around: Surroundings) -> tuple[float, ...]:
        if not isinstance(self.of, RowUnits):
            rest = o.read_value("rest", o.NUMBER, self.rest, around.parameters)
            self.check_rest(rest, self.span_of("rest"))
            return (rest,) * len(pool.names)
        lexicon = around.lexicon(self.of.of)
        rests = lexicon.numbers(self.rest, around.parameters, around.vocabulary)
        is_one_level = len(set(rests)) == 1
        for rest, span in zip(rests, lexicon.spans, strict=True):
            self.check_rest(rest, self.span_of("rest") if is_one_level else span)
        return tuple(rests)

    def check_rest(self, rest: float, span: Span | None) -> None:
        """Refuse a resting level that the rule does not allow."""

    def within_range(self, a: Value) -> Value:
        return a

    def for_exact_sums(self, sent: Value) -> Value:
        """Return what the layer sends, in a form whose sums do not depend on their order, if it has one."""
        return sent

    def resting(self, wiring: Wiring) -> Value:
        pool = wiring.pool(wiring.name)
        return wiring.builder.table(pool.by_unit(pool.rests))

    def before_cycle(self, wiring: Wiring, mask: Value | float) -> Value:
        """Return the activations from which a cycle starts. A lesion's `mask` has 0 for each silent unit."""
        builder = wiring.builder
        last = where(
            builder.flag("first_tick"), self.resting(wiring), builder.delay(wiring.name, wiring.size)
        )
        if self.pulse:
            last = self.within_range(sum((each.lower(last * mask, wiring) for each in self.pulse), last))
        return last * mask


class Bounded(
    Interactive,
    name="bounded",
    doc="Interactive activation: net input drives a unit toward its ceiling or its floor.",
    positional=1,
):
    low: float = option(o.NUMBER, default="-0.2", doc="the floor")
    high: float = option(o.NUMBER, default="1", doc="the ceiling")

    def check_rest(self, rest: float, span: Span | None) -> None:
        if self.low >= self.high:
            raise Mistake("`low` must be below `high`", self.span_of("low"))
        if not self.low <= rest <= self.high:
            message = (
                f"a resting level of {rest:g} is outside the layer's range, {self.low:g} to {self.high:g}"
            )
            raise Mistake(message, span, "change `rest`, or `low` and `high`")

    def within_range(self, a: Value) -> Value:
        return a.at_least(self.low).at_most(self.high)

    def for_exact_sums(self, sent: Value) -> Value:
        # Two words that fit the input equally sum their letters in different orders, and competition would
        # grow the last bit of those sums into a win. Adding 8 and taking it away rounds each term to a
        # multiple of 8's last bit, so that every sum up to 16 is exact.
        coarse = 8 * 2.0 ** math.frexp(self.high * 0.99)[1]
        return (sent + coarse) - coarse

    def lower(self, wiring: Wiring) -> Value:
        # a = a + net (high - a) - decay (a - rest) if net > 0, and otherwise
        # a = a + net (a - low) - decay (a - rest); then cut to the range  (McClelland & Rumelhart 1981)
        a, net = wiring.last(), wiring.net()
        room = where(net > 0, self.high - a, a - self.low)
        return self.within_range(a + net * room - self.decay * (a - self.resting(wiring)))


class Spreading(
    Interactive,
    name="spreading",
    doc="Spreading activation: a unit adds its net input, decays, and may be noisy. It has no bounds.",
    positional=1,
):
    noise: float = option(o.NOT_NEGATIVE, default="0", doc="the deviation of normal noise, in every cycle")
    relative_noise: float = option(
        o.NOT_NEGATIVE, default="0", doc="that of further noise, as a share of the unit's positive activation"
    )

    def lower(self, wiring: Wiring) -> Value:
        # b = a - decay (a - rest) + net
        # a = b + noise z1 + relative_noise max(b, 0) z2  (Dell et al. 1997)
        a = wiring.last()
        b = a - self.decay * (a - self.resting(wiring)) + wiring.net()
        if not (self.noise or self.relative_noise):
            return b
        # The sum of two normal draws is one, whose variance is the sum of theirs.
        growing = self.relative_noise * b.at_least(0)
        return b + sqrt(self.noise * self.noise + growing * growing) * wiring.normal_draws()
