"""A design in the standard form in which it is fitted."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from connlang.ir.arrays import Flags, Indices, Reals
from connlang.regression.basis import Basis, basis_of, standardised
from connlang.regression.design import Design

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Block(NamedTuple):
    """A grouping's random effects: codes without gaps, and the basis of its intercept and slopes.

    `place` is that of the grouping in the design.
    """

    place: int
    levels: Indices
    basis: Basis

    @property
    def level_count(self) -> int:
        return int(self.levels.max()) + 1

    @property
    def width(self) -> int:
        return int(self.basis.columns.shape[1])


class Problem(NamedTuple):
    """A design whose outcome is what least squares leaves of the given one, in units of its SD.

    The given outcome is `fixed.columns @ removed + unit * outcome`. `sentences` has each row's place in the
    sorted `keys`. The blocks with most effects come first, where they fill a Cholesky factor least.
    """

    outcome: Reals
    fixed: Basis
    blocks: Sequence[Block]
    sentences: Indices
    keys: Indices
    removed: Reals
    unit: float

    def take(self, rows: Flags) -> Problem:
        """Returns the problem of some rows in the same units, so that parameters mean the same in both."""

        def of(basis: Basis) -> Basis:
            return basis._replace(columns=basis.columns[rows])

        blocks = [Block(each.place, _coded(each.levels[rows]), of(each.basis)) for each in self.blocks]
        return self._replace(
            outcome=self.outcome[rows], fixed=of(self.fixed), blocks=blocks, sentences=self.sentences[rows]
        )

    def by_sentence(self, values: Reals) -> Reals:
        """Returns each sentence's sum of the rows' values."""
        return np.bincount(self.sentences, values, len(self.keys)).astype(np.float64)


def problem_of(design: Design) -> Problem:
    """Returns the standard form of a design that has passed its checks."""
    rows = len(design.outcome)
    fixed, scores = basis_of(design.predictors.values(), rows), standardised([design.outcome], rows)
    explained = fixed.columns.T @ scores.columns[:, 0] / rows
    left = scores.columns[:, 0] - fixed.columns @ explained
    removed = explained * scores.spreads[0]
    removed[0] += scores.means[0]
    blocks = [
        Block(place, _coded(each.levels), basis_of(each.slopes.values(), rows))
        for place, each in enumerate(design.groupings)
    ]
    blocks.sort(key=lambda each: -each.level_count * each.width)
    keys, sentences = np.unique(design.sentences, return_inverse=True)
    return Problem(left / left.std(), fixed, blocks, sentences, keys, removed, left.std() * scores.spreads[0])


def random_columns(blocks: Sequence[Block], factors: Sequence[Reals]) -> csr_array:
    """Returns ZΛ [rows, effects], where a block's Λ repeats its factor [width, width] for each level."""
    from scipy.sparse import csr_array

    values, places, start = [], [], 0
    for block, factor in zip(blocks, factors, strict=True):
        values.append(block.basis.columns @ factor)
        places.append(start + block.levels[:, None] * block.width + np.arange(block.width))
        start += block.level_count * block.width
    rows, width = len(values[0]), sum(each.width for each in blocks)
    starts = np.arange(rows + 1) * width
    return csr_array((np.hstack(values).ravel(), np.hstack(places).ravel(), starts), shape=(rows, start))


def _coded(levels: Indices) -> Indices:
    return np.unique(levels, return_inverse=True)[1]
