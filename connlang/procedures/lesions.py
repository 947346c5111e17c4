"""Checks the `lesion` of a test."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from connlang.base.errors import Mistake, counted
from connlang.model import option_types as t
from connlang.model.network.graph import LayerGraph
from connlang.model.network.lowering import LoweredNetwork
from connlang.model.scope import Scope
from connlang.model.stages import weights_of
from connlang.procedures.listed_units import UNITS, unit_numbers, units_by_label
from connlang.semantics import options as o
from connlang.semantics.options import Options, option
from connlang.syntax.value_nodes import LinkName, Literal, Name
from connlang.tables.column import Column

INTACT = "(none)"
SILENCED = Column(
    "silenced", "text", f"With `each`, the unit or head that is silenced, or `{INTACT}`.", is_of_items=True
)


class Cut(Options, name="cut", doc="Sets a random share of a link's weights to 0.", positional=1):
    link: LinkName = option(t.LINK, doc="the link")
    share: float = option(o.SHARE, default="1", doc="how many weights")


class Silence(Options, name="silence", doc="Holds some or all of a layer's units at 0.", positional=1):
    layer: Name = option(t.RECORDABLE, doc="the layer, or a part of it such as `L.cell`")
    share: float = option(o.SHARE, default="1", doc="how many of the units, drawn at random")
    units: tuple[Literal, ...] | None = option(UNITS, default=None, doc="only these; by default all")
    each: str | None = option(
        o.keyword("unit", "head"), default=None, doc="runs the test intact, and then without each in turn"
    )


LESION: o.Type[Cut | Silence] = o.record_of(Cut, Silence)


@dataclass(frozen=True)
class Turn:
    """One run of a test with `each`. It silences those `units` of the `place`, which count from 0."""

    label: str
    place: str
    units: tuple[int, ...]


@dataclass(frozen=True)
class Lesion:
    """A lesion, checked. `place` names the weights to cut, or the value to silence.

    It takes its `share` of the `units`, or of all if they are None. One with `turns` takes nothing by itself.
    """

    kind: str
    place: str
    share: float
    units: tuple[int, ...] | None = None
    turns: tuple[Turn, ...] = ()

    def count(self, size: int) -> int:
        """Returns how many it takes of so many weights or units."""
        return round(self.share * size)

    @property
    def masked(self) -> set[str]:
        """The names of the values in which it may silence units."""
        if self.kind == "cut":
            return set()
        return {turn.place for turn in self.turns} or {self.place}


def check_cut(scope: Scope, options: Cut, network: LoweredNetwork) -> Lesion | None:
    """Returns the checked lesion, or None if its link was dropped."""
    place = weights_of(scope, options.link, network)
    if place is None:
        return None
    if 0 < options.share < 1 and any(each.name == place and each.strengths for each in network.graph.links):
        message = "all the weights of a hand-wired link are its `match` and `mismatch`, so it is cut whole"
        raise Mistake(message, options.span_of("share"), "to weaken it, lower those in a variant")
    lesion = Lesion(options.kind, place, options.share)
    _warn_if_idle(scope, options, lesion, math.prod(network.ir.weights_named[place].shape), "weight")
    return lesion


def check_silence(scope: Scope, options: Silence, network: LoweredNetwork) -> Lesion:
    """Returns the checked lesion of a value that the network is known to have."""
    place = options.layer.name
    if options.each:
        if "share" in options.given:
            message = f"`each` silences one {options.each} at a time, so it takes no `share`"
            hint = f"to add random damage, list a second lesion: `silence({place}, share=...)`"
            raise Mistake(message, options.span_of("share"), hint)
        turns = _heads(options, network.graph) if options.each == "head" else _units(options, network)
        if not turns:
            raise Mistake("there is no unit to silence in turn", options.span_of("units"), "list some")
        if any(turn.label.casefold() == INTACT for turn in turns):
            message = f"`{place}` has a unit `{INTACT}`, which is what the table calls the intact network"
            raise Mistake(message, options.span_of("each"), "rename it, or list the others in `units`")
        return Lesion(options.kind, place, 0.0, turns=turns)
    units = None if options.units is None else unit_numbers(options.units, place, network)
    lesion = Lesion(options.kind, place, options.share, units)
    if size := network.graph.recordable[place].size if units is None else len(units):
        _warn_if_idle(scope, options, lesion, size, "unit")
    return lesion


def _warn_if_idle(scope: Scope, options: Cut | Silence, lesion: Lesion, size: int, noun: str) -> None:
    if lesion.share and not lesion.count(size):
        message = f"this share of {counted(size, noun)} rounds to none, so the lesion does nothing"
        scope.diagnostics.warn(message, options.span_of("share"), "raise `share`")


def _units(options: Silence, network: LoweredNetwork) -> tuple[Turn, ...]:
    """Returns a turn for each unit that is listed, or else for each that there is."""
    place = options.layer.name
    return tuple(
        Turn(label, place, own) for label, own in units_by_label(options.units, place, network).items()
    )


def _heads(options: Silence, graph: LayerGraph) -> tuple[Turn, ...]:
    """Returns a turn for each attention head of a layer or block."""
    place = options.layer.name
    if options.units is not None:
        hint = "name one block to silence only its heads"
        raise Mistake(
            "`each=head` silences whole heads, so it takes no `units`", options.span_of("units"), hint
        )
    heads = [name for name in graph.heads if name.startswith(f"{place}.")]
    if not heads:
        message = f"`each=head` needs a transformer layer or one of its blocks, and `{place}` is neither"
        raise Mistake(message, options.span_of("each"), "write `each=unit`")
    return tuple(Turn(name, name, tuple(range(graph.recordable[name].size))) for name in heads)


def turns_of(lesions: Sequence[Lesion]) -> tuple[Turn, ...]:
    return tuple(turn for lesion in lesions for turn in lesion.turns)


def silenced_column(turns: Sequence[Turn], are_known: bool) -> Column:
    """Returns the column that says which turn a row is from, with its values if the labels `are_known`."""
    labels = (INTACT, *(turn.label for turn in turns))
    has_twins = len(set(map(str.casefold, labels))) < len(labels)
    return SILENCED.but(values=labels if are_known else (), spelling="cased" if has_twins else None)
