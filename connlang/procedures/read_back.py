"""Reads symbols back from a layer's activations. Arrays are [rows, units]."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from connlang.base.same_bits import highest
from connlang.ir.arrays import Indices, Reals
from connlang.model.data.codes import Code, MarkCode, Seeds, pattern_key

_NUMBERS_AT_A_TIME = 4_000_000


def nearest_rows(y: Reals, patterns: Reals) -> Indices:
    """Returns for each row the first pattern with the least Σ (y - pattern)²."""
    distinct, first = np.unique(patterns, axis=0, return_index=True)
    order = np.argsort(first)
    distinct, squares = distinct[order], (distinct[order] ** 2).sum(1)
    parts = np.array_split(np.nan_to_num(y), 1 + len(y) * len(distinct) // _NUMBERS_AT_A_TIME)
    found: Indices = first[order][np.concatenate([_nearest(part, distinct, squares) for part in parts])]
    return found


def _nearest(y: Reals, patterns: Reals, squares: Reals) -> Indices:
    # -Σ (y - p)² = 2 Σ y p - Σ p² - Σ y², whose last term is the same for every pattern
    return highest(
        2 * y @ patterns.T - squares,
        squares.max() + (y**2).sum(1),
        lambda rows, n: 2 * (y[rows] * patterns[n]).sum(1) - squares[n],
    )


def symbols_in(y: Reals, code: Code, used: Sequence[str], seeds: Seeds) -> list[tuple[str, ...]]:
    """Returns what one slot holds in each row.

    `used` are the symbols of the corpora, which a random code lacks.
    """
    if isinstance(code, MarkCode):
        winners = np.column_stack([group.start + y[:, group].argmax(1) for group in code.rivals])
        counts = (np.take_along_axis(y, winners, 1) > 0.5) | code.options.always
        return [
            tuple(code.labels[unit] for unit in row[kept]) for row, kept in zip(winners, counts, strict=True)
        ]
    symbols = list(dict.fromkeys([*code.symbols, *used, *code.options.blank]))
    vectors = code.vectors(symbols, seeds, any_case=False)
    if not code.is_from_1_1:  # of symbols with one vector, the response is the one that is used
        owners = dict(zip(map(pattern_key, code.vectors(used, seeds, any_case=False)), used, strict=True))
        symbols = [owners.get(pattern_key(row), each) for each, row in zip(symbols, vectors, strict=True)]
    return [(symbols[index],) for index in nearest_rows(y, vectors)]
