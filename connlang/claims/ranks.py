"""Ranks numbers, and keeps a subject's ranks of some pairs of items."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass

import numpy as np

from connlang.ir.arrays import Reals
from connlang.tables.keys import PairKeys

_DIGITS = 32  # binary ones; numbers that agree in so many are tied, as 0.3 - 0.2 and 0.2 - 0.1 are


def ranks_of(numbers: Reals) -> Reals:
    """Returns each number's rank from 1. Those that are tied share their mean rank."""
    fraction, exponent = np.frexp(numbers)
    rounded = np.ldexp(np.round(np.ldexp(fraction, _DIGITS)), exponent - _DIGITS)
    _, level, counts = np.unique(rounded, return_inverse=True, return_counts=True)
    ranks: Reals = (counts.cumsum() - (counts - 1) / 2)[level]
    return ranks


@dataclass(frozen=True)
class RankedPairs:
    """One subject's ranks of some pairs, doubled and as uint32, and a digest of which pairs those are."""

    ranks: bytes
    digest: str

    @classmethod
    def of(cls, numbers: Reals, keys: PairKeys) -> RankedPairs | None:
        """Returns the ranks of the pairs that have a number, or None if those do not vary."""
        is_filled = ~np.isnan(numbers)
        ranks = ranks_of(numbers[is_filled])
        if len(ranks) < 3 or ranks.min() == ranks.max():
            return None
        digest = hashlib.blake2b(keys.contents[is_filled].astype("<i8").tobytes(), digest_size=16)
        return cls((2 * ranks).astype("<u4").tobytes(), digest.hexdigest())

    def direction(self) -> Reals:
        """Returns the ranks less their mean, scaled to a length of 1."""
        ranks = np.frombuffer(self.ranks, "<u4")
        centred: Reals = ranks - ranks.mean()
        return centred / np.linalg.norm(centred)
