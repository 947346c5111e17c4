"""The options of `train`, `subjects` and `start`."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from typing import Literal as Choice

from connlang.base import limits
from connlang.ir.optimisers import Method
from connlang.model import option_types as t
from connlang.semantics import options as o
from connlang.semantics.options import Options, option
from connlang.syntax.value_nodes import Dotted, Expression, LinkName, Literal, Name

_WHOLE_BATCH: o.Type[Choice["all", "word"]] = o.keyword("all", "word")
_ALL: o.Type[Choice["all"]] = o.keyword("all")
_ANY_EPOCHS = o.number(f"a number from 0 to {limits.UPDATES:,}", 0, limits.UPDATES)
_EPOCHS = o.Type(_ANY_EPOCHS.description, lambda *given: plain_epochs(exact_epochs(_ANY_EPOCHS.read(*given))))


def exact_epochs(epochs: float) -> Fraction:
    """Returns the fraction that a number of epochs stands for, so that three times 0.1 is 0.3."""
    return Fraction(epochs).limit_denominator(1_000_000)


def plain_epochs(epochs: Fraction) -> float:
    """Returns a number of epochs as tables show it: a whole one has no decimal point."""
    return int(epochs) if epochs.denominator == 1 else float(epochs)


class Every(
    Options,
    name="every",
    doc="Limited memory: the context also restarts within a sentence, after a random number of words.",
    positional=2,
):
    least: int = option(t.WORDS, doc="the fewest words")
    most: int | None = option(t.WORDS, default=None, doc="the most words")


class Early(
    Options,
    name="early",
    doc="Ends the stage when a measure stops improving, and restores the stage's best checkpoint.",
    positional=1,
):
    measure: Dotted = option(t.MEASURE, doc="a loss or error that should fall, or a score that should rise")
    patience: int = option(
        o.whole_number(1, limits.CHECKPOINTS), default="3", doc="checkpoints without a gain"
    )


class Epochs(
    Options,
    name="epochs",
    doc="A time in epochs, however many updates those take for each subject.",
    positional=1,
):
    count: float = option(
        _EPOCHS, default="1", doc="how many; a share of one is rounded up to a whole update"
    )


Time = str | int | Epochs  # the text is `end`, and the number an update
TIMES: o.Type[tuple[Time, ...]] = o.list_of(
    o.keyword("end") | o.record_of(Epochs) | t.UPDATES, "`end`, an update, `epochs(...)`, or a list of those"
)


class Train(Options, name="train", doc="A stage of training."):
    on: Name = option(t.CORPUS, doc="the corpus to learn from")
    updates: int | None = option(t.UPDATES, default=None, doc="how long, in weight updates")
    epochs: float | None = option(_EPOCHS, default=None, doc="how long, in passes through the corpus")
    batch: Choice["all", "word"] | int = option(
        _WHOLE_BATCH | t.ITEMS, default="1", doc="sentences an update"
    )
    order: Choice["shuffled", "fixed", "sampled"] = option(
        o.keyword("shuffled", "fixed", "sampled"), default="shuffled", doc="`sampled` draws each batch afresh"
    )
    rate: t.Rate | None = option(
        t.RATE,
        default=None,
        doc="by default 0.1; 1 for `adadelta`, 0.001 for `rmsprop`, `adam` and `delta_bar_delta`",
    )
    method: Method = option(
        o.keyword("descent", "adagrad", "adadelta", "rmsprop", "adam", "delta_bar_delta"),
        default="descent",
        doc="the rule",
    )
    momentum: float = option(
        t.BELOW_ONE,
        default="0",
        doc="the share of the last step that is added, in `descent` and `delta_bar_delta`",
    )
    momentum_of: Choice["step", "gradient"] = option(
        o.keyword("step", "gradient"), default="step", doc="`gradient` adds only -rate × the last G"
    )
    decay: float = option(o.SHARE, default="0", doc="L2: each update takes decay × w from w")
    l1: float = option(o.NOT_NEGATIVE, default="0", doc="L1: each update takes l1 × sign(w) from w")
    bound: Choice["none", "layer", "network"] = option(
        o.keyword("none", "layer", "network"), default="none", doc="scales G to length 1 if it is longer"
    )
    beta1: float = option(t.BELOW_ONE, default="0.9", doc="how much of its mean gradient `adam` keeps")
    beta2: float | None = option(
        t.BELOW_ONE, default=None, doc="the same for squares: 0.95 `adadelta`, 0.9 `rmsprop`, 0.999 `adam`"
    )
    epsilon: float | None = option(
        o.POSITIVE, default=None, doc="guards a division: 1e-6 for `adadelta`, else 1e-8"
    )
    increase: float = option(o.NOT_NEGATIVE, default="0.1", doc="what `delta_bar_delta` adds to a gain")
    decrease: float = option(
        o.SHARE, default="0.9", doc="what it multiplies a gain by, where the slope has turned"
    )
    through_time: Choice["all"] | int = option(
        _ALL | o.whole_number(0, 10**6),
        default="0",
        doc="ticks that error goes back; with `settle`, by default all",
    )
    restart: str | Every = option(
        o.keyword("sentence", "never") | o.record_of(Every), default="sentence", doc="when context is reset"
    )
    no_message: float = option(o.SHARE, default="0", doc="the share of presentations without their message")
    producing: float = option(o.SHARE, default="0", doc="the share in which the network hears its own words")
    freeze: tuple[LinkName, ...] = option(
        o.list_of(t.LINK, "a list of links"), default="[]", doc="links that rest; `bias -> L` for biases"
    )
    clamp: Mapping[Name, Name] = option(
        o.settings(t.LAYER, "`[LAYER=OTHER, ...]`"), default="[]", doc="layers that take another's value"
    )
    weight: Expression | None = option(t.FORMULA, default=None, doc="a factor on each item's loss")
    repeat: Expression | None = option(t.FORMULA, default=None, doc="how often each item comes in an epoch")
    chance: Expression | None = option(
        t.FORMULA, default=None, doc="items are drawn at random, in proportion to this"
    )
    first: t.Schedule | None = option(
        t.GROWTH, default=None, doc="only the first so many items are used; this schedule counts epochs"
    )
    test_every: int | Epochs | None = option(
        o.whole_number(1, limits.UPDATES) | o.record_of(Epochs),
        default=None,
        doc="updates, or epochs, between checkpoints",
    )
    test_at: tuple[Time, ...] = option(TIMES, default="[]", doc="further checkpoints, such as early ones")
    stop: Early | None = option(o.record_of(Early), default=None, doc="early stopping")

    @property
    def counts_epochs(self) -> bool:
        return self.epochs is not None or any(
            isinstance(each, Epochs) for each in (self.test_every, *self.test_at)
        )


class Subjects(Options, name="subjects", doc="The simulated participants.", positional=1):
    count: int = option(o.whole_number(1, limits.SUBJECTS), default="1", doc="how many")
    same_weights: bool = option(o.BOOLEAN, default="false", doc="all start from the same weights")


class Start(
    Options,
    name="start",
    doc="Subject k starts from the weights of subject k of another run, matched by link and by unit label.",
):
    from_: str | Literal = option(o.keyword("none") | t.PATH, doc="the run folder")
    update: int | None = option(t.UPDATES, default=None, doc="its checkpoint; by default each subject's last")
    variant: Name | None = option(
        o.name_of("a variant"), default=None, doc="by default the one of this name, or else the plain model"
    )
    swept: Mapping[Name, Expression] = option(
        o.settings(o.ANY, "`[NAME=value, ...]`"), default="[]", doc="which values, if it is a sweep"
    )
