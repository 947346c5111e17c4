"""The ways to measure how far apart two states of a layer are."""

from __future__ import annotations

import numpy as np

from connlang.ir.arrays import Reals
from connlang.semantics import options as o

DISTANCE = o.keyword("city_block", "euclidean", "cosine", "correlation")
OF_DISTANCE = "the summed differences, the length between two states, or 1 less their cosine or correlation"


def row_by_row(a: Reals, b: Reals, by: str) -> Reals:
    """Returns the distance between each state of `a` and its counterpart in `b`, from [states, units]."""
    if by == "city_block":
        return np.asarray(np.abs(a - b).sum(1))
    if by == "euclidean":
        return np.asarray(np.sqrt(((a - b) ** 2).sum(1)))
    if by == "correlation":
        a, b = a - a.mean(1, keepdims=True), b - b.mean(1, keepdims=True)
    # 1 - a·b / (|a| |b|)
    return np.asarray(1 - (a * b).sum(1) / np.sqrt((a * a).sum(1) * (b * b).sum(1)))


def of_all_pairs(states: Reals, by: str) -> Reals:
    """Returns the distance of each pair of the states [states, units], in the order of `np.triu_indices`."""
    from scipy.spatial.distance import pdist

    return np.asarray(pdist(states, "cityblock" if by == "city_block" else by))
