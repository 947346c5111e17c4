"""The layers that show an item to a hand-wired network, cycle by cycle."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from connlang.base import limits
from connlang.base.errors import Mistake, suggest
from connlang.ir.builder import Value, where
from connlang.model import option_types as t
from connlang.model.data.fields import Needs
from connlang.model.data.stimulus_codings import DisplayCoding, Repertoire, SpeechCoding
from connlang.model.network.layer_options import LayerOptions, Surroundings, UnitLabels
from connlang.model.network.wired.inventory import features_of
from connlang.model.network.wired.pool import Pool
from connlang.model.network.wired.rules import COPIES, pooled_units
from connlang.model.network.wiring import Wiring
from connlang.semantics import options as o
from connlang.semantics.options import Type, option
from connlang.syntax.value_nodes import Name

_CODE_OR_LAYER = Type("the name of a code or layer", t.CODE.read, refers_to=("code", "layer"))
_SHOWN_AS = "a code, whose features it shows; or a hand-wired layer, for a unit for each of that one's"
_ONSETS: Type[Mapping[Name, str | int]] = o.settings(
    o.TEXT | o.whole_number(1, limits.SENTENCE_WORDS), "columns and their first cycles: `[word=1, mask=16]`"
)


def _shown_as(name: Name, around: Surroundings) -> Pool:
    """Return the pool of an input layer that shows a code's features, or another layer's units."""
    if around.defines("code", name) or not around.defines("layer", name):
        return features_of(name, around)
    if (pool := around.units_of(name).pool) is None:
        raise Mistake(f"`{name}` is not hand-wired, so its units have no symbols", name.span, "name a code")
    return Pool(pool.names, "symbols", slots=pool.slots)


def _repertoire(name: Name, wiring: Wiring) -> Repertoire:
    pool = wiring.pool(wiring.name)
    return Repertoire(name.name, pool.names, is_code=pool.origin == "features")


class DisplayLayer(
    LayerOptions,
    name="display",
    doc="Columns of an item that are shown one after another, such as a prime, a target and a mask.",
    positional=2,
):
    columns: Mapping[Name, str | int] = option(
        _ONSETS, doc="each column's first cycle, or in quotes the column that holds it"
    )
    code: Name = option(_CODE_OR_LAYER, doc=_SHOWN_AS)
    slots: int | None = option(COPIES, default=None, doc="how many symbols a display can have in a row")

    @property
    def needs(self) -> Needs:
        timing = tuple(each for each in self.columns.values() if isinstance(each, str))
        return Needs.of_stimuli((*(each.name for each in self.columns), *timing))

    def units(self, around: Surroundings) -> UnitLabels:
        if not self.columns:
            raise Mistake("this display shows nothing", self.span_of("columns"), "write `[word=1]`")
        pool = _shown_as(self.code, around)
        return pooled_units(replace(pool, slots=self.slots or pool.slots), self)

    def lower(self, wiring: Wiring) -> Value:
        onsets = tuple((column.name, first) for column, first in self.columns.items())
        coding = DisplayCoding(
            wiring.name, _repertoire(self.code, wiring), wiring.pool(wiring.name).slots, onsets
        )
        *patterns, times = wiring.inputs.given(coding)
        bounds, cycle = times.split(times.width), wiring.inputs.cycle()
        # x = the pattern whose first cycle ≤ the cycle < its end
        shown = (
            pattern * ((cycle < end) - (cycle < first))
            for pattern, first, end in zip(patterns, bounds[::2], bounds[1::2], strict=True)
        )
        return sum(shown, wiring.builder.const(0))


class SpeechLayer(
    LayerOptions,
    name="speech",
    doc="A column of symbols that overlap in time. Cycle t delivers slice t, once.",
    positional=2,
):
    column: str = option(o.TEXT, doc="the column")
    code: Name = option(_CODE_OR_LAYER, doc=_SHOWN_AS)
    slices: int = option(COPIES, doc="how many moments it has, from 0")
    every: int = option(
        COPIES, doc="symbol m peaks at slice m × every, and fades out at its neighbours' peaks"
    )
    silence: str | None = option(o.TEXT, default=None, doc="a symbol to put at each end that lacks it")
    pace: int = option(COPIES, default="1", doc="the slices that arrive in each cycle")

    @property
    def needs(self) -> Needs:
        return Needs.of_stimuli((self.column,))

    def units(self, around: Surroundings) -> UnitLabels:
        pool = _shown_as(self.code, around)
        symbols = around.code(self.code).listed if pool.code else pool.names
        if self.silence is not None and self.silence not in symbols:
            message = f"`{self.code}` has no symbol `{self.silence}`"
            raise Mistake(message, self.span_of("silence"), suggest(self.silence, symbols))
        return pooled_units(replace(pool, slots=0, slices=self.slices), self)

    def lower(self, wiring: Wiring) -> Value:
        repertoire = _repertoire(self.code, wiring)
        (whole,) = wiring.inputs.given(
            SpeechCoding(wiring.name, repertoire, self.column, self.slices, self.every, self.silence)
        )
        # x(i, t) = X(i, t) in the cycle ⌈t / pace⌉, and otherwise 0
        due = np.tile(-(-np.arange(self.slices) // self.pace), len(repertoire.units))
        return where(wiring.inputs.is_cycle(wiring.builder.table(due.tolist())), whole, 0)
