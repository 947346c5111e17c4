"""Checks the `lesion` of a test."""

from __future__ import annotations

import math
from dataclasses import dataclass

from connlang.base.errors import Mistake, counted
from connlang.model import option_types as t
from connlang.model.network.lowering import LoweredNetwork
from connlang.model.scope import Scope
from connlang.model.stages import weights_of
from connlang.semantics import options as o
from connlang.semantics.options import Options, option
from connlang.syntax.value_nodes import LinkName, Name


class Cut(Options, name="cut", doc="Sets a random share of a link's weights to 0.", positional=1):
    link: LinkName = option(t.LINK, doc="the link")
    share: float = option(o.SHARE, default="1", doc="how many weights")


class Silence(Options, name="silence", doc="Holds a random share of a layer's units at 0.", positional=1):
    layer: Name = option(t.LAYER, doc="the layer")
    share: float = option(o.SHARE, default="1", doc="how many units")


LESION: o.Type[Cut | Silence] = o.record_of(Cut, Silence)


@dataclass(frozen=True)
class Lesion:
    """A lesion, checked. `place` names the weights to cut, or the layer to silence."""

    kind: str
    place: str
    share: float

    def count(self, size: int) -> int:
        """Returns how many it takes of so many weights or units."""
        return round(self.share * size)


def check_lesion(scope: Scope, options: Cut | Silence, network: LoweredNetwork) -> Lesion | None:
    """Returns the checked lesion, or None if its layer or link was dropped."""
    if isinstance(options, Cut):
        place = weights_of(scope, options.link, network)
        if place is None:
            return None
        if 0 < options.share < 1 and any(
            each.name == place and each.strengths for each in network.graph.links
        ):
            message = (
                "all the weights of a hand-wired link are its `match` and `mismatch`, so it is cut whole"
            )
            raise Mistake(message, options.span_of("share"), "to weaken it, lower those in a variant")
        size, noun = math.prod(network.ir.weights_named[place].shape), "weight"
    else:
        place = options.layer.name
        if place in scope.statements.dropped and place not in network.graph.layers:
            return None
        size, noun = scope.find(options.layer, "layer", network.graph.layers).size, "unit"
    lesion = Lesion(options.kind, place, options.share)
    if lesion.share and not lesion.count(size):
        message = f"this share of {counted(size, noun)} rounds to none, so the lesion does nothing"
        scope.diagnostics.warn(message, options.span_of("share"), "raise `share`")
    return lesion
