"""A design in the standard form in which it is fitted."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from connlang.base import limits
from connlang.base.errors import listing
from connlang.ir.arrays import Flags, Indices, Reals
from connlang.regression.basis import Basis, basis_of, standardised
from connlang.regression.design import Design, Unfittable, is_nested, ranked

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class Block:
    """A grouping's random effects: codes without gaps, and the basis of its intercept and slopes.

    `place` is that of the grouping in the design.
    """

    place: int
    levels: Indices
    basis: Basis

    @cached_property
    def level_count(self) -> int:
        return int(self.levels.max()) + 1

    @property
    def width(self) -> int:
        return int(self.basis.columns.shape[1])

    @property
    def size(self) -> int:
        return self.level_count * self.width

    @cached_property
    def squares(self) -> Reals:
        return self.basis.columns.T @ self.basis.columns


class Problem(NamedTuple):
    """A design whose outcome is what least squares leaves of the given one, in units of its SD.

    The given outcome is `fixed.columns @ removed + unit * outcome`. `sentences` has each row's place in the
    sorted `keys`. Each of the first `nested` blocks is nested in the next of them.
    """

    outcome: Reals
    fixed: Basis
    blocks: Sequence[Block]
    nested: int
    sentences: Indices
    keys: Indices
    removed: Reals
    unit: float

    def take(self, rows: Flags) -> Problem:
        """Returns the problem of some rows in the same units, so that parameters mean the same in both."""

        def of(basis: Basis) -> Basis:
            return basis._replace(columns=basis.columns[rows])

        blocks = [Block(each.place, ranked(each.levels[rows])[1], of(each.basis)) for each in self.blocks]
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
        Block(place, ranked(each.levels)[1], basis_of(each.slopes.values(), rows))
        for place, each in enumerate(design.groupings)
    ]
    chain = _longest_chain(blocks)
    _refuse_many_crossed(design, [each for each in blocks if each not in chain])
    keys, sentences = ranked(design.sentences)
    ordered, spread = [*chain, *(each for each in blocks if each not in chain)], float(left.std())
    unit = spread * float(scores.spreads[0])
    return Problem(left / spread, fixed, ordered, len(chain), sentences, keys, removed, unit)


def _refuse_many_crossed(design: Design, crossed: Sequence[Block]) -> None:
    """Refuses a design with too many effects outside its longest chain, since their cost is cubic."""
    if (count := sum(each.size for each in crossed)) > limits.CROSSED_EFFECTS:
        names = listing(design.groupings[each.place].name for each in crossed)
        raise Unfittable(
            f"{count:,} random effects, of {names}, cross the largest grouping; the limit is "
            f"{limits.CROSSED_EFFECTS:,}"
        )


def spans(blocks: Sequence[Block]) -> Iterator[tuple[Block, slice]]:
    """Yields each block with the places of its effects, which go level by level."""
    start = 0
    for block in blocks:
        yield block, slice(start, start + block.size)
        start += block.size


def random_columns(rows: int, blocks: Sequence[Block], factors: Sequence[Reals]) -> csr_array:
    """Returns ZΛ [rows, effects], where a block's Λ repeats its factor [width, width] for each level."""
    from scipy.sparse import csr_array

    values, places = [np.zeros((rows, 0))], [np.zeros((rows, 0), np.int64)]
    for (block, own), factor in zip(spans(blocks), factors, strict=True):
        values.append(block.basis.columns @ factor)
        places.append(own.start + block.levels[:, None] * block.width + np.arange(block.width))
    starts = np.arange(rows + 1) * sum(each.width for each in blocks)
    shape = rows, sum(each.size for each in blocks)
    return csr_array((np.hstack(values).ravel(), np.hstack(places).ravel(), starts), shape=shape)


def _longest_chain(blocks: Sequence[Block]) -> list[Block]:
    """Returns the blocks, each nested in the next, that have most effects between them."""

    def size(chain: list[Block]) -> int:
        return sum(each.size for each in chain)

    chains: list[list[Block]] = [[]]
    for block in sorted(blocks, key=lambda each: -each.level_count):
        fitting = (each for each in chains if not each or is_nested(each[-1].levels, block.levels))
        chains.append([*max(fitting, key=size), block])
    return max(chains, key=size)
