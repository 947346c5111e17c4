"""The operations of the IR. Each gives one vector at each tick of each trial: [ticks, trials, units].

An index is a vector of width 1 that holds a unit's number, or -1 for none. A flag holds 1 or 0.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from connlang.ir.connections import Connections

Function = Literal[
    "copy",
    "add",
    "subtract",
    "multiply",
    "divide",
    "negative",
    "abs",
    "sign",
    "sqrt",
    "exp",
    "expm1",
    "log",
    "tanh",
    "sin",
    "at_least",
    "less",
    "where",
]


# What a tick is given


@dataclass(frozen=True)
class Input:
    """A field of the dataset: its index, or else its whole vector."""

    field: str


@dataclass(frozen=True)
class Previous:
    """The last tick's index in the graph's `Feedback` field: as heard or, while producing, as chosen."""


@dataclass(frozen=True)
class Flag:
    """A fact about the tick.

    `first_tick` is the start of a trial or, if trials are continuous, of the stream. `newest_tick` is the
    last of the ticks that error is sent back through.
    """

    fact: Literal["producing", "first_tick", "newest_tick"]


@dataclass(frozen=True)
class Position:
    """The number of the tick in its trial, from 0."""


@dataclass(frozen=True)
class Draws:
    """The tick's random numbers from `place` on, or `otherwise` in every unit if the trials have none."""

    place: int
    otherwise: float


@dataclass(frozen=True)
class Param:
    """A vector of weights."""

    weights: str


@dataclass(frozen=True)
class Const:
    """One number in every unit."""

    value: float


@dataclass(frozen=True)
class Table:
    """A number for each unit."""

    values: tuple[float, ...]


# The two edges across time. They name their source, so the nodes themselves form no cycle.


@dataclass(frozen=True, order=True)
class Delay:
    """The named value, `ticks` ago; `initial` in every unit if that is before the start."""

    source: str
    ticks: int
    initial: float


@dataclass(frozen=True)
class Advance:
    """The named value at the next tick, or 0 at the last. Only differentiation makes one."""

    source: str


# Operations over a trial's past. They read their inputs at other ticks too, so nothing may overwrite those.


@dataclass(frozen=True)
class Attend:
    """Each head's mixture of the values of this tick and earlier ones, by how well their keys fit its query.

    x is the queries, keys and values, end to end, and each third is parted among the heads. A head has its
    `recency`, and sees `window` ticks or else all. ir/attention.py has the equations.
    """

    recency: tuple[float, ...]
    window: int | None

    @property
    def heads(self) -> int:
        return len(self.recency)


@dataclass(frozen=True)
class AttendError:
    """The error of an `Attend`'s input, from this tick and later ones. Only differentiation makes one.

    The inputs are (x, g). Its ticks are run from the last to the first, and each adds to earlier ones.
    """

    of: Attend


# Products with a matrix


@dataclass(frozen=True)
class MatMul:
    """x W, or x Wᵀ."""

    weights: str
    transposed: bool = False


@dataclass(frozen=True)
class Lookup:
    """The row of W that an index names, or 0."""

    weights: str


@dataclass(frozen=True)
class Bind:
    """scale × x B, or scale × x Bᵀ, where B is the item's own matrix, a field of pairs."""

    field: str
    scale: float
    transposed: bool = False


@dataclass(frozen=True)
class Spread:
    """x W, where W is fixed and is given by its connections."""

    connections: Connections


# Arithmetic


@dataclass(frozen=True)
class Map:
    """A function of its inputs, unit by unit. An input of width 1 is the same for every unit."""

    function: Function


@dataclass(frozen=True)
class Reduce:
    """The sum of x's units, or the largest of them."""

    function: Literal["sum", "max"]


@dataclass(frozen=True)
class ArgMax:
    """The index of x's largest unit: the first on a tie. NaN wins, so that it is passed on."""


# Moving units


@dataclass(frozen=True)
class OneHot:
    """1 in the unit that an index names, and 0 in the rest."""


@dataclass(frozen=True)
class Pick:
    """x[index], or 0 if the index is none. The inputs are (x, index)."""


@dataclass(frozen=True)
class Slice:
    """x's units from `start` on."""

    start: int


@dataclass(frozen=True)
class Join:
    """Its inputs, end to end."""


@dataclass(frozen=True)
class Gather:
    """y[i] = x[indices[i]]"""

    indices: tuple[int, ...]


@dataclass(frozen=True)
class ScatterAdd:
    """y[indices[i]] += x[i], from y = 0."""

    indices: tuple[int, ...]


# Operations that give their first input unchanged


@dataclass(frozen=True)
class Sparse:
    """Says that x is mostly 0, so that a product may skip those units."""


@dataclass(frozen=True)
class Named:
    """Keeps a named value apart from any that equals it, so that it has an error of its own."""

    name: str


@dataclass(frozen=True)
class Custom:
    """A declared gradient. The inputs are (value, source, *saved), and the source gets rule(g, *saved).

    With no rule, the value is the only input, and no error passes.
    """

    rule: Callable[..., Any] | None


Op = (
    Input
    | Previous
    | Flag
    | Position
    | Draws
    | Param
    | Const
    | Table
    | Delay
    | Advance
    | Attend
    | AttendError
    | MatMul
    | Lookup
    | Bind
    | Spread
    | Map
    | Reduce
    | ArgMax
    | OneHot
    | Pick
    | Slice
    | Join
    | Gather
    | ScatterAdd
    | Sparse
    | Named
    | Custom
)
Leaf = Param | Const | Table  # read where they are used, and never a step of their own


class GraphNode(NamedTuple):
    """An operation on earlier nodes, which are known by their numbers, and the width of its result."""

    op: Op
    inputs: tuple[int, ...]
    width: int
