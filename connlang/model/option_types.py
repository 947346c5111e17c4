"""The types of options that only models have."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from connlang.base import limits
from connlang.base.errors import Mistake
from connlang.ir.arrays import Indices, Reals
from connlang.semantics import options as o
from connlang.semantics.expressions import Parameters
from connlang.semantics.options import Options, Type, option
from connlang.syntax.ranges import names_between
from connlang.syntax.value_nodes import Dotted, Expression, LinkName, List, Literal, Name, SetName

Schedule = tuple[tuple[float, float], ...]  # (update, rate)

LAYER = o.name_of("a layer")
CODE = o.name_of("a code")
CODES_OF_SLOTS = o.list_of(CODE, "a list of codes")
ROLES = o.list_of(o.name_of("a role"), "a list of roles")
CORPUS = o.name_of("a corpus")
LANGUAGE = o.name_of("a language")
LINK = o.node(LinkName, "a link, such as `a -> b`", "layer")
SET = o.node(SetName, "a set, such as `@food`")
MEASURE = o.node(Dotted, "a test's measure, such as `held_out.loss`", "test")
UPDATES = o.whole_number(0, limits.UPDATES)
ITEMS = o.whole_number(1, limits.CORPUS_ITEMS)
WORDS = o.whole_number(1, limits.SENTENCE_WORDS)
RESET = o.keyword("uniform") | o.NUMBER
BIAS = o.keyword("learned", "none") | o.NUMBER
BELOW_ONE = o.number("a share from 0 to below 1", 0, 1 - 1e-12)

# A condition on columns is kept as written, since a column hides a parameter of the same name.
ON_COLUMNS = Type("a condition", lambda expression, parameters: expression, refers_to=("test", "column"))
FORMULA = Type("a formula of the columns", ON_COLUMNS.read, refers_to=("column",))
UNIT = Type("a unit in quotes, or a column", ON_COLUMNS.read, refers_to=("column",))


class Uniform(Options, name="uniform", doc="Uniform within ±r.", positional=1):
    r: float = option(o.NOT_NEGATIVE, default="1", doc="the largest size")


class Normal(Options, name="normal", doc="Normal around 0.", positional=1):
    sd: float = option(o.NOT_NEGATIVE, doc="the standard deviation")


class Range(Options, name="range", doc="Columns that are numbered in a row.", positional=2):
    first: str = option(o.TEXT, doc='such as "in1"')
    last: str = option(o.TEXT, doc='such as "in1000"')

    def names(self) -> list[str]:
        return names_between(self.first, self.last, self.span)


_COLUMNS = o.list_of(o.record_of(Range) | o.TEXT, "names of columns in quotes, or `range(first, last)`")


def _read_columns(expression: Expression, parameters: Parameters) -> tuple[str, ...]:
    entries = _COLUMNS.read(expression, parameters)
    return tuple(name for each in entries for name in (each.names() if isinstance(each, Range) else [each]))


COLUMN_NAMES = Type(_COLUMNS.description, _read_columns)

Init = str | Uniform | Normal  # the text is `fan_in` or `xavier`
_DISTRIBUTION: Type[Uniform | Normal] = o.record_of(Uniform, Normal)
INIT: Type[Init] = o.keyword("fan_in", "xavier") | _DISTRIBUTION


def _read_path(expression: Expression, parameters: Parameters) -> Literal:
    """The place is kept, since a path is relative to the file in which it was written."""
    return Literal(parameters.resolve(expression).span, o.TEXT.read(expression, parameters))


def _read_located_text(expression: Expression, parameters: Parameters) -> Literal:
    return Literal(expression.span, o.TEXT.read(expression, parameters))


def _read_recordable(expression: Expression, parameters: Parameters) -> Name:
    held = parameters.resolve(expression)
    return Name(held.span, str(held)) if isinstance(held, Dotted) else LAYER.read(expression, parameters)


# A layer, or an inner value such as `hidden.cell`.
RECORDABLE = Type(LAYER.description, _read_recordable, refers_to=LAYER.refers_to)
PATH = Type("a file name in quotes", _read_path, refers_to=("file",))
LOCATED_TEXT = Type("text in quotes", _read_located_text)


def _read_points(expression: Expression, parameters: Parameters) -> Schedule:
    held = parameters.resolve(expression)
    if not isinstance(held, List) or not held.items:
        raise o.WrongType
    is_one_point = not isinstance(parameters.resolve(held.items[0]), List)
    pair = o.list_of(o.NOT_NEGATIVE, "")
    points = tuple(pair.read(point, parameters) for point in ((held,) if is_one_point else held.items))
    if any(len(point) != 2 for point in points):
        raise o.WrongType
    if any(later[0] <= earlier[0] for earlier, later in pairwise(points)):
        raise Mistake("the updates of a schedule must rise", expression.span)
    return tuple((update, rate) for update, rate in points)


_POINTS = Type("pairs of an update and a rate, such as `[0, 0.2], [2000, 0.05]`", _read_points)


class RateSchedule(
    Options,
    name="schedule",
    doc="A rate that is linear between the given updates, and flat outside them.",
    positional=1,
    repeated=True,
):
    points: Schedule = option(_POINTS, doc="pairs of an update and a rate")
    from_: str = option(
        o.keyword("stage", "training"), default="stage", doc="whose start the updates are counted from"
    )


Rate = Schedule | RateSchedule  # the record, if it counts from the start of training


def rates_at(rate: Rate, updates: Indices, before: int) -> Reals:
    """Returns the rate at each of a stage's `updates`. The stage follows `before` updates of training."""
    points, start = (rate.points, before) if isinstance(rate, RateSchedule) else (rate, 0)
    if len(points) == 1:
        return np.full(len(updates), points[0][1], np.float64)
    # Not `np.interp`, which some builds compile with the product and the sum fused, and so to other bits.
    at, levels = np.array(points, np.float64).T
    slopes = np.append(np.diff(levels) / np.diff(at), 0)
    within = np.clip(start + updates, at[0], at[-1])
    last = at.searchsorted(within, "right") - 1
    rates: Reals = slopes[last] * (within - at[last]) + levels[last]
    return rates


def _read_rate(expression: Expression, parameters: Parameters) -> Rate:
    rate = (o.record_of(RateSchedule) | o.NOT_NEGATIVE).read(expression, parameters)
    if not isinstance(rate, RateSchedule):
        return ((0, rate),)
    return rate if rate.from_ == "training" else rate.points


def _read_growth(expression: Expression, parameters: Parameters) -> Schedule:
    if isinstance(growth := _read_rate(expression, parameters), RateSchedule):
        raise Mistake("this schedule counts the epochs of its own stage", growth.span_of("from"))
    return growth


RATE: Type[Rate] = Type(
    "a number, 0 or more, or `schedule(...)`", _read_rate, ("schedule",), calls=("schedule",)
)
GROWTH = Type(RATE.description, _read_growth, RATE.keywords, calls=RATE.calls)
