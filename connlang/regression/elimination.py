"""The elimination of the random effects from a problem's cross-products, which never goes back to the rows.

The covariance of the outcome is σ²V with V = I + ZΛΛ'Z'. The groupings that are nested in one another (Z₁)
go first, level by level. What they leave of the other groupings (Z₂) is one dense matrix. So with words
crossed by readers, only the readers are ever in a dense factor.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from connlang.ir.arrays import Reals
from connlang.regression.problem import Block, Problem, random_columns, spans

Matrix = Any  # one of SciPy's sparse arrays, or one of NumPy's

_DENSE = 0.08  # the share of filled cells from which dense products are the faster
_NUMBERS = 1 << 20  # in a dense part of a large product


class Products(NamedTuple):
    """The cross-products of Z₁, Z₂ and W = [X y]."""

    nested: Sequence[Block]
    others: Sequence[Block]
    z1z1: Matrix
    z1z2: Matrix
    z1w: Reals
    z2z2: Reals
    z2w: Reals
    ww: Reals


def products_of(problem: Problem) -> Products:
    """Returns the cross-products of a problem's columns."""
    w = np.column_stack([problem.fixed.columns, problem.outcome])
    nested, others = problem.blocks[: problem.nested], problem.blocks[problem.nested :]
    z1, z2 = (random_columns(len(w), own, [np.eye(b.width) for b in own]) for own in (nested, others))
    z1t = z1.T.tocsr()
    z1z2, z2z2 = _as_suits(z1t @ z2), _dense(z2.T @ z2)
    return Products(nested, others, z1t @ z1, z1z2, z1t @ w, z2z2, z2.T @ w, w.T @ w)


class Elimination:
    """What V⁻¹ makes of the cross-products, given each block's factor Λ [width, width].

    `log_determinant` is log |V|, `ww` is W'V⁻¹W, and `zw` is Z'V⁻¹W [effects, terms + 1].
    """

    def __init__(self, products: Products, factors: Sequence[Reals]) -> None:
        self._given, count = products, len(products.nested)
        # V₁⁻¹ = I - Z₁P'PZ₁'
        p, self.log_determinant = _nested_root(products, factors[:count])
        self._h, pz2, pw = (p @ products.z1z1).T.tocsr(), p @ products.z1z2, p @ products.z1w
        self._z1z2, self._z2z2 = products.z1z2 - self._h @ pz2, products.z2z2 - _dense(pz2.T @ pz2)
        z1w, z2w = products.z1w - self._h @ pw, products.z2w - pz2.T @ pw
        # V⁻¹ = V₁⁻¹ - V₁⁻¹Z₂KK'Z₂'V₁⁻¹
        self._k, log_determinant = _dense_root(self._z2z2, products.others, factors[count:])
        self.log_determinant += log_determinant
        kw = self._k.T @ z2w
        effects = self._k @ kw
        self.ww: Reals = products.ww - pw.T @ pw - kw.T @ kw
        self.zw: Reals = np.vstack([z1w - self._z1z2 @ effects, z2w - self._z2z2 @ effects])

    def traces(self) -> Iterator[Reals]:
        """Yields for each block the sum over its levels of Z'V⁻¹Z [width, width]."""
        for block, own in spans(self._given.nested):
            first = block.squares - level_squares(self._h[own], block.width)
            yield first - _squares_of_product(self._z1z2[own], self._k, block.width)
        for block, own in spans(self._given.others):
            square = self._z2z2[own, own].reshape(block.level_count, block.width, -1, block.width)
            yield np.einsum("lalb->ab", square) - _squares_of_product(self._z2z2[own], self._k, block.width)


def level_squares(rows: Matrix, width: int) -> Reals:
    """Returns the sum over levels of YY' [width, width], where Y is a level's `width` rows."""
    if isinstance(rows, np.ndarray):
        levels = rows.reshape(len(rows) // width, width, -1)
        squares: Reals = (levels @ levels.transpose(0, 2, 1)).sum(axis=0)
        return squares
    if width == 1:
        return np.array([[rows.data @ rows.data]])
    terms = [rows[term::width] for term in range(width)]
    return np.array([[one.multiply(other).data.sum() for other in terms] for one in terms])


def _squares_of_product(rows: Matrix, right: Reals, width: int) -> Reals:
    """Returns `level_squares` of a product, which is never held whole."""
    if width == 1 and isinstance(rows, np.ndarray) and len(rows) > len(right):
        # |YK|² = tr K'(Y'Y)K, and Y'Y takes half the work of YK.
        return np.array([[(rows.T @ rows @ right * right).sum()]])
    step, total = width * (1 + _NUMBERS // (1 + width * len(right))), np.zeros((width, width))
    for start in range(0, rows.shape[0], step):
        total += level_squares(_as_suits(rows[start : start + step]) @ right, width)
    return total


def _nested_root(products: Products, factors: Sequence[Reals]) -> tuple[Matrix, float]:
    """Returns the sparse P and log |V₁|, taking in one grouping after another from the finest."""
    from scipy import sparse

    size = products.z1z1.shape[0]
    p, log_determinant = sparse.csr_array((0, size)), 0.0
    for (block, own), factor in zip(spans(products.nested), factors, strict=True):
        # With the V so far, V⁻¹Z = Z₁B'. No two levels share a finer one, so Z'V⁻¹Z is block-diagonal.
        b, left = sparse.eye_array(block.size, size, k=own.start, format="csr"), products.z1z1[own]
        if p.shape[0]:
            b = b - (left @ p.T) @ p
        squares = _diagonal_blocks(left[:, own] if not p.shape[0] else b @ left.T, block.width)
        # LL' = I + Λ'Z'V⁻¹ZΛ for each level, and P gains the rows L⁻¹Λ'B
        roots = np.linalg.cholesky(np.eye(block.width) + factor.T @ squares @ factor)
        log_determinant += 2 * float(np.log(roots.diagonal(axis1=1, axis2=2)).sum())
        p = sparse.vstack([p, _block_diagonal(np.linalg.inv(roots) @ factor.T) @ b], format="csr")
    return p, log_determinant


def _dense_root(squares: Reals, blocks: Sequence[Block], factors: Sequence[Reals]) -> tuple[Reals, float]:
    """Returns K = ΛL⁻ᵀ and log |LL'|, where LL' = I + Λ' squares Λ."""
    from scipy.linalg import lapack

    if not blocks:
        return squares, 0.0

    def times(matrix: Reals, own_factors: Sequence[Reals]) -> Reals:
        parts = zip(spans(blocks), own_factors, strict=True)
        return np.vstack(
            [(f @ matrix[own].reshape(-1, b.width, len(matrix))).reshape(b.size, -1) for (b, own), f in parts]
        )

    turned = [factor.T for factor in factors]
    root = np.linalg.cholesky(np.eye(len(squares)) + times(times(squares, turned).T, turned))
    return times(lapack.dtrtri(root.T)[0], factors), 2 * float(np.log(root.diagonal()).sum())


def _diagonal_blocks(matrix: Matrix, width: int) -> Reals:
    """Returns the blocks [levels, width, width] on the diagonal of a sparse matrix."""
    blocks = np.empty((matrix.shape[0] // width, width, width))
    for offset in range(width):
        diagonal = matrix.diagonal(offset)
        for term in range(width - offset):
            blocks[:, term, term + offset] = blocks[:, term + offset, term] = diagonal[term::width]
    return blocks


def _block_diagonal(blocks: Reals) -> Matrix:
    from scipy.sparse import bsr_array

    return bsr_array((blocks, np.arange(len(blocks)), np.arange(len(blocks) + 1))).tocsr()


def _as_suits(matrix: Matrix) -> Matrix:
    """Returns the matrix as a dense one, if so many of its cells are filled that this is faster."""
    return _dense(matrix) if matrix.size >= _DENSE * matrix.shape[0] * matrix.shape[1] else matrix


def _dense(matrix: Matrix) -> Reals:
    dense: Reals = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
    return dense
