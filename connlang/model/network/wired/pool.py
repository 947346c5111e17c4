"""The units of a hand-wired layer, and which units of two such layers match."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from connlang.ir.arrays import Indices


@dataclass(frozen=True)
class Pool:
    """A layer's `names`, each of which has a unit in every slot or at every slice, if there are any.

    They are the `features` of a code, the `symbols` of a code or of a table's column, or a table's `rows`.
    `groups` has each feature's dimension, and `rests` each name's resting level. A pool of rows keeps its
    table's `cells`. Each symbol of a unit `covers` the slices from the first of these to the second, counted
    from its own.
    """

    names: tuple[str, ...]
    origin: Literal["features", "symbols", "rows"]
    code: str | None = None
    table: str | None = None
    column: str | None = None
    slots: int = 0
    slices: int = 0
    covers: tuple[int, int] = (0, 0)
    groups: tuple[int, ...] = ()
    rests: tuple[float, ...] = ()
    cells: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.names)}

    @property
    def copies(self) -> int:
        return self.slots or self.slices or 1

    @property
    def has_copies(self) -> bool:
        return bool(self.slots or self.slices)

    @property
    def copy_noun(self) -> str:
        return "slot" if self.slots else "slice"

    @property
    def copy_numbers(self) -> range:
        """What users call the copies. Slots count from 1, as a form's do, and slices from 0."""
        return range(self.slices) if self.slices else range(1, self.copies + 1)

    @property
    def width(self) -> int:
        return len(self.names) * self.copies

    @property
    def spacing(self) -> int:
        """The slices from one symbol of a unit to its next."""
        return self.covers[1] - self.covers[0] + 1

    def units(self, name: ArrayLike, copy: ArrayLike) -> Indices:
        """Return the layer's units for names and copies, which count from 0 and are broadcast."""
        names, copies = np.asarray(name, np.int64), np.asarray(copy, np.int64)
        return copies * len(self.names) + names if self.slots else names * self.copies + copies

    @cached_property
    def grid(self) -> Indices:
        """Every unit, as [names, copies]."""
        return self.units(np.arange(len(self.names))[:, None], np.arange(self.copies))

    def by_unit(self, of_names: ArrayLike) -> list[float]:
        """Return a number for each unit, from one for each name."""
        numbers = np.zeros(self.width)
        numbers[self.grid] = np.asarray(of_names, np.float64).reshape(-1, 1)
        return [float(number) for number in numbers]

    @property
    def labels(self) -> tuple[str, ...]:
        if self.slots:
            return tuple(f"{slot}.{name}" for slot in self.copy_numbers for name in self.names)
        if self.slices:
            return tuple(f"{at}.{name}" for name in self.names for at in self.copy_numbers)
        return self.names


@dataclass(frozen=True)
class Matches:
    """The pairs of names that match across a link: a part, such as a letter, and a whole that has it.

    `places` has each part's place in its whole, from 0, if the wholes are spelt in order. The link runs from
    the parts to the wholes, unless it `is_downward`.
    """

    parts: tuple[int, ...]
    wholes: tuple[int, ...]
    strengths: tuple[float, ...]
    places: tuple[int, ...] = ()
    is_downward: bool = False

    def lengths(self, wholes: int) -> Indices:
        """Return how many symbols each of so many wholes is spelt with."""
        return np.bincount(self.wholes, minlength=wholes)
