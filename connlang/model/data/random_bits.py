"""Draws a different vector of random bits for each symbol."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping

import numpy as np

from connlang.base.seeds import Seed
from connlang.ir.arrays import Flags, Reals
from connlang.model.data.code_options import Random

_FRESH_DRAWS = 50


def capacity(options: Random) -> int:
    """Return how many vectors the code can draw, the empty one aside."""
    if options.share in (0, 1):
        return int(options.share)
    return (1 << options.size) - 1


class DistinctBits:
    """One subject's vectors in one random code. `kept` are those that no other symbol may have."""

    def __init__(self, options: Random, seed: Seed, given: Mapping[str, Reals]) -> None:
        self._options, self._seed = options, seed
        self.kept: dict[str, Flags] = {symbol: vector != 0 for symbol, vector in given.items()}
        self._taken = {bits.tobytes() for bits in self.kept.values() if bits.any()}

    @property
    def is_full(self) -> bool:
        return len(self._taken) >= capacity(self._options)

    def keep(self, symbol: str) -> None:
        """Settle the symbol's vector, so that later symbols avoid it."""
        if symbol not in self.kept:
            self.kept[symbol] = bits = self.bits(symbol)
            self._taken.add(bits.tobytes())

    def bits(self, symbol: str) -> Flags:
        """Return the symbol's kept vector, or else its first attempt that is neither empty nor taken."""
        if symbol in self.kept:
            return self.kept[symbol]
        return next(
            bits for bits in self.attempts(symbol) if bits.any() and bits.tobytes() not in self._taken
        )

    def attempts(self, symbol: str) -> Iterator[Flags]:
        """Yield vectors without end. Each follows from the seed, the symbol and its number alone.

        Once the likely vectors are taken, a fresh draw might never find a free one. So later attempts flip
        one bit of the last, and such a walk reaches every vector.
        """
        seed, size = self._seed.at(symbol), self._options.size
        for attempt in range(_FRESH_DRAWS):
            number = seed.at(attempt).number() if attempt else seed.number()
            draws = np.frombuffer(hashlib.shake_128(number.to_bytes(16)).digest(4 * size), "<u4")
            bits = draws < self._options.share * 2**32
            yield bits
        while True:
            attempt += 1
            bits = bits ^ (np.arange(size) == seed.at(attempt).number() % size)
            yield bits
