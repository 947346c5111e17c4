"""What a test can record of a hand-wired network, besides `activation`."""

from __future__ import annotations

from connlang.model import option_types as t
from connlang.procedures.records import Activation, OfUnit, ReadOut
from connlang.semantics import options as o
from connlang.semantics.options import option
from connlang.syntax.value_nodes import Expression, Literal
from connlang.tables.column import Column
from connlang.tables.record import RecordOptions

TIE = "(tie)"  # stands where several units are the most active
OMITTED = o.list_of(t.LOCATED_TEXT, "units in quotes")


class LuceChoice(
    OfUnit,
    name="choice",
    doc="The chance that a unit is chosen, by Luce's rule: exp(scale × a) / Σ exp(scale × a).",
    positional=2,
):
    column = Column(
        "choice(L, UNIT)", "measure", "The chance that the unit is chosen.", range=(0, 1), prominence=1
    )

    unit: Expression = option(t.UNIT, doc="the unit whose chance is wanted")
    among: tuple[Expression, ...] = option(
        o.list_of(t.UNIT, "units, or columns"), default="[]", doc="its rivals; by default all units"
    )
    foil: Expression | None = option(
        t.UNIT,
        default=None,
        doc="the other option of a forced choice; if neither is chosen, it guesses",
    )
    scale: float = option(o.POSITIVE, default="10", doc="the higher, the more surely the most active wins")
    take: float = option(
        o.number("a share above 0, and at most 1", 1e-30, 1),
        default="1",
        doc="a is a running mean, which takes this share from each new cycle",
    )


class Winner(ReadOut, name="winner", doc="The name of the layer's most active unit.", positional=1):
    column = Column("winner(L)", "text", f"The layer's most active unit, or `{TIE}`.")

    omit: tuple[Literal, ...] = option(OMITTED, default="[]", doc="units that cannot win")


class OfCourse(RecordOptions):
    """A record of one number from the whole time course of another."""

    of: OfUnit = option(
        o.record_of(Activation, LuceChoice),
        doc="the time course; `activation(L)` is that of L's most active unit",
    )

    @property
    def column_name(self) -> str:
        return f"{self.kind}({self.of.column_name})"


class TimeTo(OfCourse, name="time_to", doc="The first cycle at which a threshold is reached.", positional=2):
    column = Column(
        "time_to(...)",
        "measure",
        "The first cycle at which it reaches the threshold.",
        unit="cycles",
        prominence=2,
    )

    threshold: float = option(o.NUMBER, doc="the value to reach")


class Peak(OfCourse, name="peak", doc="The highest value in any cycle.", positional=1):
    column = Column("peak(...)", "measure", "Its highest value in any cycle.", prominence=1)


OF_CYCLES: tuple[type[RecordOptions], ...] = (LuceChoice, Winner, TimeTo, Peak)
