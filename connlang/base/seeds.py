"""Named random streams.

A stream depends on its names alone, so drawing from one never disturbs another: adding a test or a
subject leaves every other result as it was.
"""

from __future__ import annotations

import hashlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Seed:
    """A seed and a path of names, as in `Seed(1).at("subject", 3).at("weights").stream()`."""

    root: int
    names: tuple[str | int, ...] = ()

    def at(self, *names: str | int) -> Seed:
        return Seed(self.root, self.names + names)

    def number(self) -> int:
        """128 bits that are the same in every process and on every platform."""
        path = "\0".join(map(str, (self.root, *self.names)))
        return int.from_bytes(hashlib.blake2b(path.encode(), digest_size=16).digest(), "big")

    def stream(self) -> np.random.Generator:
        return np.random.Generator(np.random.PCG64(self.number()))


def normal_draws(stream: np.random.Generator, shape: tuple[int, ...]) -> NDArray[np.float64]:
    """Returns standard normal draws, rounded to single precision.

    NumPy's tails come from the C library's logarithm, whose last bit differs between Linux and Windows.
    """
    return stream.standard_normal(shape).astype(np.float32).astype(np.float64)
