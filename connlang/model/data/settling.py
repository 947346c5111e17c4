"""The `settle` statement, and the fields that keep an item's time."""

from __future__ import annotations

import math

import numpy as np

from connlang.base import limits
from connlang.base.errors import Mistake, Span
from connlang.ir.dataset import Field, FieldData
from connlang.semantics import options as o
from connlang.semantics.options import Options, option

STEP = Field("step", "dense", (1,), "item")  # h
SCORED = Field("scored time", "dense", (1,), "tick")  # h once the grace is over, and 0 before
TIME_STEP = o.number("a number above 0, and at most 1", math.ulp(0), 1)


class Settle(Options, name="settle", doc="An item lasts for some time, in which the network settles."):
    time: float = option(o.POSITIVE, doc="how long; in a hand-wired network, how many cycles")
    step: float = option(TIME_STEP, default="1", doc="the time from one tick to the next")
    grace: float = option(o.NOT_NEGATIVE, default="0", doc="until then there is no error")


def ticks_in(time: float, step: float, span: Span | None) -> int:
    if time / step > limits.SENTENCE_WORDS:
        raise Mistake(f"this makes more than {limits.SENTENCE_WORDS:,} ticks, which is the limit", span)
    if not math.isclose(ticks := round(time / step), time / step):
        raise Mistake(f"a time of {time:g} is not a whole number of steps of {step:g}", span)
    return ticks


def check_settle(settle: Settle) -> None:
    ticks_in(settle.time, settle.step, settle.span)
    if settle.grace >= settle.time:
        raise Mistake("the `grace` leaves no time in which to learn", settle.span_of("grace"))


def time_fields(settle: Settle, items: int) -> dict[str, FieldData]:
    times = np.arange(1, ticks_in(settle.time, settle.step, settle.span) + 1) * settle.step
    scored = np.where(times > settle.grace + 1e-9 * settle.step, settle.step, 0.0)
    return {
        STEP.name: FieldData(values=np.full((items, 1), settle.step)),
        SCORED.name: FieldData(values=np.tile(scored, items)[:, None]),
    }
