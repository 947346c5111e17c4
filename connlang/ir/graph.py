"""A network as the operations of one tick."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from connlang.ir import ops
from connlang.ir.dataset import Field

ALL_TICKS = 10**9  # `through_time=all`


@dataclass(frozen=True)
class Weights:
    """A matrix [source units, units] or a vector [units], into `layer`. `omitted` rows never learn."""

    name: str
    layer: str
    shape: tuple[int, ...]
    learned: bool = True
    omitted: tuple[int, ...] = ()


class Feedback(NamedTuple):
    """The source of `Previous`: an index field or, while producing, a unit chosen from the value `source`."""

    field: str
    source: str | None


class Gradient(NamedTuple):
    """A term of dE/dW, summed over ticks and trials: xᵀ d for a matrix, and d for a vector, which has no x.

    With `by_index`, x is an index, and stands for its one-hot vector.
    """

    weights: str
    x: int | None
    d: int
    by_index: bool = False


@dataclass(frozen=True)
class Graph:
    """Nodes, each after its inputs, and the names by which tests, delays and losses find their values.

    `losses` names values of width 1, and E is their sum over all ticks. `draws` is the width of a tick's row
    of random numbers. A graph holds no labels, rates or initial ranges, so models that differ only in those
    share their compiled code.
    """

    nodes: tuple[ops.GraphNode, ...]
    names: tuple[tuple[str, int], ...]
    weights: tuple[Weights, ...] = ()
    fields: tuple[Field, ...] = ()
    losses: tuple[str, ...] = ()
    feedback: Feedback | None = None
    draws: int = 0
    gradients: tuple[Gradient, ...] = ()

    @cached_property
    def named(self) -> dict[str, int]:
        return dict(self.names)

    @cached_property
    def field(self) -> dict[str, Field]:
        return {field.name: field for field in self.fields}

    @cached_property
    def weights_named(self) -> dict[str, Weights]:
        return {weights.name: weights for weights in self.weights}

    @cached_property
    def delays(self) -> tuple[ops.Delay, ...]:
        """The graph's delays, which are all that it can remember from one trial to the next."""
        return tuple(sorted({node.op for node in self.nodes if isinstance(node.op, ops.Delay)}))

    @cached_property
    def attends(self) -> bool:
        """Whether it reads a trial's past directly. It then runs whole trials, and keeps all their ticks."""
        return any(isinstance(node.op, ops.Attend) for node in self.nodes)

    @property
    def output(self) -> str | None:
        """The name of the value from which the network chooses its own word."""
        return self.feedback.source if self.feedback else None

    def width(self, name: str) -> int:
        return self.nodes[self.named[name]].width

    def sources(self, number: int) -> tuple[int, ...]:
        """Return the nodes that a node reads, at this tick or another."""
        op, inputs, _ = self.nodes[number]
        return (self.named[op.source],) if isinstance(op, ops.Delay | ops.Advance) else inputs


def closure(start: Iterable[int], following: Callable[[int], Iterable[int]]) -> set[int]:
    """The nodes of `start`, and all that can be reached from them."""
    found = set(start)
    waiting = list(found)
    while waiting:
        new = set(following(waiting.pop())) - found
        found |= new
        waiting += new
    return found
