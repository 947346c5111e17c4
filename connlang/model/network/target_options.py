"""The options of each kind of `target`."""

from __future__ import annotations

from connlang.model import option_types as t
from connlang.semantics import options as o
from connlang.semantics.options import Options, by_kind, option
from connlang.syntax.value_nodes import Name


class TargetOptions(Options):
    """The options that every kind of target has."""

    loss: str | None = option(
        o.keyword("divergence", "cross_entropy", "squared", "perceptron"),
        default=None,
        doc="by default softmax `divergence`, logistic `cross_entropy`, step `perceptron`, else `squared`",
        last=True,
    )
    scale: float = option(o.NOT_NEGATIVE, default="1", doc="a factor on the loss", last=True)
    zero_error_radius: float = option(
        o.NOT_NEGATIVE, default="0", doc="a unit this close to its target has no error", last=True
    )
    target_radius: float = option(
        o.NOT_NEGATIVE, default="0", doc="the target moves this far towards the output", last=True
    )
    noise: float = option(
        o.NOT_NEGATIVE,
        default="0",
        doc="in training, the deviation of normal noise added to the target",
        last=True,
    )


class NextWordTarget(
    TargetOptions,
    name="next_word",
    doc="This tick's word. The first layer with this target is the network's output.",
):
    on: float = option(o.NUMBER, default="1", doc="the target of the word's unit")
    off: float = option(o.NUMBER, default="0", doc="the target of the others")


class CopyTarget(
    TargetOptions,
    name="copy",
    doc="Another layer's value, as a constant: no error flows into that layer.",
    positional=1,
):
    layer: Name = option(t.LAYER, doc="the layer to imitate")
    delay: int = option(o.whole_number(0, 1), default="1", doc="1 is the last tick, 0 the same tick")


class ColumnsTarget(
    TargetOptions, name="columns", doc="Those columns of a numeric table.", positional=1, repeated=True
):
    names: tuple[str, ...] = option(t.COLUMN_NAMES, doc="the columns")


TARGETS = by_kind(NextWordTarget, CopyTarget, ColumnsTarget)
