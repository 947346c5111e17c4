"""The options of `link`, `bind` and `defaults`."""

from __future__ import annotations

from dataclasses import replace

from connlang.base.errors import Mistake
from connlang.model import option_types as t
from connlang.semantics import options as o
from connlang.semantics.options import Options, option
from connlang.syntax.value_nodes import Literal


class Defaults(Options, name="defaults", doc="Settings for every layer and link that gives none of its own."):
    init: t.Init = option(
        t.INIT,
        default="uniform(1)",
        doc="with n units linked to a layer, `fan_in` is uniform(1 / n), `xavier` normal(√(2 / (n + size)))",
    )
    bias: str | float = option(t.BIAS, default="learned", doc="learned, absent or fixed")


class LinkOptions(Options, name="link", doc="Weights from every unit of one layer to every unit of another."):
    init: t.Init | None = option(
        t.INIT, default=None, doc="how the weights start; by default as the receiving layer says"
    )
    rate: t.Rate | None = option(t.RATE, default=None, doc="its own learning rate, in place of the stage's")
    fixed: float | None = option(o.NUMBER, default=None, doc="every weight has this value, and never learns")
    one_to_one: bool = option(o.BOOLEAN, default="false", doc="each unit feeds only its counterpart")
    delay: int = option(o.whole_number(0, 1), default="0", doc="1 reads the source's last tick")
    omit: tuple[Literal, ...] = option(
        o.list_of(t.LOCATED_TEXT, "units in quotes"), default="[]", doc="source units whose weights stay 0"
    )
    match: float | None = option(
        o.NUMBER, default=None, doc="into a hand-wired layer: the weight between units that match"
    )
    mismatch: float | None = option(o.NUMBER, default=None, doc="the weight between units that do not")
    column: str | None = option(
        o.TEXT, default=None, doc="the column in which one layer's rows list the other's units"
    )
    kernel: tuple[float, ...] = option(
        o.list_of(o.NUMBER, "a list of numbers"),
        default="[1]",
        doc="with slices: the factor on the weights at each distance in time, from earliest to latest",
    )
    squared: bool = option(o.BOOLEAN, default="false", doc="each unit sends the square of its activation")

    @property
    def strengths(self) -> dict[str, float]:
        """Those of `match` and `mismatch` that are given. They are a hand-wired link's only weights."""
        stated = {"match": self.match, "mismatch": self.mismatch}
        return {name: value for name, value in stated.items() if value is not None}

    def delayed(self, refusal: str) -> LinkOptions:
        """Returns the options of a link that must read the last tick. `delay=0` gets the `refusal`."""
        if "delay" in self.given and not self.delay:
            raise Mistake(refusal, self.span_of("delay"))
        return replace(self, delay=1)


OF_WIRING = ("match", "mismatch", "column", "kernel", "squared")


class BindOptions(
    Options,
    name="bind",
    doc="Weights between roles and concepts that each item's message sets. Error passes through them.",
):
    weight: float = option(
        o.NUMBER, default="6", doc="the weight of a bound pair, times the filler's strength"
    )
