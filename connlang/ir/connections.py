"""A fixed matrix that is mostly 0, held as a list of its connections."""

from __future__ import annotations

import hashlib
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from connlang.ir.arrays import Indices, Reals


class Side(NamedTuple):
    """One end of some connections: so many units, each with so many copies that lie next to one another."""

    units: int
    copies: int = 1

    @property
    def width(self) -> int:
        return self.units * self.copies


class Connections:
    """Fixed weights from the units of one side to those of another, repeated along their copies.

    Connection e does y[receiver[e], u] += weight[e] × x[sender[e], u + shift[e]] for each copy u. Copies past
    either end are 0. The connections are in the order of their senders, which is the order of every sum.
    Two lists of the same numbers are equal.
    """

    def __init__(
        self,
        sending: Side,
        receiving: Side,
        sender: ArrayLike,
        receiver: ArrayLike,
        weight: ArrayLike = 1.0,
        shift: ArrayLike = 0,
    ) -> None:
        """The four arrays are broadcast against one another."""
        self.sending, self.receiving = sending, receiving
        senders, receivers, weights, shifts = map(
            np.ravel, np.broadcast_arrays(sender, receiver, weight, shift)
        )
        is_in_reach = (-receiving.copies < shifts) & (shifts < sending.copies)
        order = np.flatnonzero(is_in_reach)[np.argsort(senders[is_in_reach], kind="stable")]
        self.sender: Indices = senders[order].astype(np.int32)
        self.receiver: Indices = receivers[order].astype(np.int32)
        self.shift: Indices = shifts[order].astype(np.int32)
        self.weight: Reals = weights[order].astype(np.float64)

    def __len__(self) -> int:
        return len(self.sender)

    @cached_property
    def _digest(self) -> bytes:
        arrays = (
            np.array([*self.sending, *self.receiving]),
            self.sender,
            self.receiver,
            self.shift,
            self.weight,
        )
        return hashlib.blake2b(b"".join(each.tobytes() for each in arrays)).digest()

    def __hash__(self) -> int:
        return hash(self._digest)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Connections) and self._digest == other._digest

    def __str__(self) -> str:
        return f"{len(self):,} connections"

    def transposed(self) -> Connections:
        """Return the same connections, run the other way."""
        return Connections(self.receiving, self.sending, self.receiver, self.sender, self.weight, -self.shift)

    def flat(self) -> tuple[Indices, Indices, Reals]:
        """Return the row, the column and the weight of each term of the matrix W in y = x W."""
        copy = np.arange(self.receiving.copies)
        read = copy + self.shift[:, None]
        entry, written = np.nonzero((read >= 0) & (read < self.sending.copies))
        rows = self.sender[entry] * self.sending.copies + read[entry, written]
        return rows, self.receiver[entry] * self.receiving.copies + written, self.weight[entry]
