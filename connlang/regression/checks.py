"""The reasons for which a design cannot be fitted, each in the user's words."""

from __future__ import annotations

from itertools import combinations
from typing import NamedTuple

import numpy as np

from connlang.base.errors import counted, listing
from connlang.ir.arrays import Reals
from connlang.regression.basis import standardised
from connlang.regression.design import Design, Grouping, Unfittable, is_nested, ranked

_COLLINEAR = 1e-7  # of a column's SD: when no more is left of it, R's `lm` drops it too
_ROUNDING = 1e-14  # of a column's size: what arithmetic may have added to it


class _Dependency(NamedTuple):
    """The place of a column that is a weighted sum of earlier ones, and theirs."""

    column: int
    parts: list[int]
    has_intercept: bool

    def phrase(self, names: list[str]) -> str:
        parts = [names[each] for each in self.parts]
        if len(parts) == 1:
            return f"a multiple of {listing(parts)}{' plus a constant' if self.has_intercept else ''}"
        return f"a weighted sum of {listing(parts)}{' plus a constant' if self.has_intercept else ''}"


def check(design: Design) -> None:
    """Raises `Unfittable` unless the design has one best fit."""
    _check_fixed(design)
    groupings = [each._replace(levels=ranked(each.levels)[1]) for each in design.groupings]
    for grouping in groupings:
        _check_levels(grouping)
        _check_within(grouping, design.outcome)
    for one, other in combinations(groupings, 2):
        if is_nested(one.levels, other.levels) and is_nested(other.levels, one.levels):
            raise Unfittable(
                f"`{one.name}` and `{other.name}` group the rows in the same way, "
                "so their effects cannot be told apart"
            )


def _check_fixed(design: Design) -> None:
    rows, names = len(design.outcome), list(design.predictors)
    if rows <= len(names) + 1:
        raise Unfittable(
            f"too few rows: a fit of {counted(len(names) + 1, 'coefficient')} needs at least "
            f"{len(names) + 2}, and has {rows}"
        )
    _check_varies("the outcome", design.outcome)
    for name, column in design.predictors.items():
        _check_varies(f"the predictor `{name}`", column)
    found = _dependency([*design.predictors.values(), design.outcome])
    if found and found.column == len(names):
        raise Unfittable(f"the fit is perfect: the outcome is {found.phrase(names)}")
    if found:
        raise Unfittable(f"the predictors are collinear: `{names[found.column]}` is {found.phrase(names)}")


def _check_varies(subject: str, column: Reals) -> None:
    if not np.isfinite(column).all():
        raise Unfittable(f"{subject} is not finite in every row")
    least, most = float(column.min()), float(column.max())
    if most - least <= _ROUNDING * max(-least, most):
        raise Unfittable(f"{subject} is constant: it is {most + 0.0:g} in every row")


def _dependency(given: list[Reals]) -> _Dependency | None:
    """Returns the first column that an intercept and the earlier columns make up, if there is one."""
    rows = len(given[0])
    columns, means, spreads = standardised(given, rows)
    # In X = Q R, |R[j, j]| is the length of what the earlier columns leave of column j.
    r, offsets = np.linalg.qr(columns, mode="r") / np.sqrt(rows), means / spreads
    for j in range(1, len(given)):
        weights = np.linalg.solve(r[:j, :j], r[:j, j])
        tolerance = _COLLINEAR + _ROUNDING / 10 * (abs(offsets[j]) + np.abs(weights) @ np.abs(offsets[:j]))
        if abs(r[j, j]) < min(tolerance, 0.01):
            parts = np.flatnonzero(np.abs(weights) > min(10 * tolerance, 0.01)).tolist()
            return _Dependency(j, parts, abs(offsets[j] - weights @ offsets[:j]) > 10 * tolerance)
    return None


def _check_levels(grouping: Grouping) -> None:
    name, rows, levels = grouping.name, len(grouping.levels), int(grouping.levels.max()) + 1
    if levels == 1:
        raise Unfittable(f"the grouping `{name}` has only one level, and a random effect needs two or more")
    if levels == rows:
        raise Unfittable(
            f"each level of `{name}` has only one row, so its effects cannot be told from the residuals"
        )
    if (effects := levels * (1 + len(grouping.slopes))) >= rows:
        raise Unfittable(
            f"with slopes of {listing(grouping.slopes)}, `{name}` has {effects:,} random effects for "
            f"{rows:,} rows, so they cannot be told from the residuals"
        )


def _check_within(grouping: Grouping, outcome: Reals) -> None:
    example = np.empty(int(grouping.levels.max()) + 1, np.int64)
    example[grouping.levels] = np.arange(len(outcome))

    def varies(given: Reals) -> bool:
        column = np.asarray(given, np.float64)
        return bool(
            np.abs(column - column[example[grouping.levels]]).max() > _ROUNDING * np.abs(column).max()
        )

    if not varies(outcome):
        raise Unfittable(f"the fit is perfect: the outcome never varies within a level of `{grouping.name}`")
    for name, column in grouping.slopes.items():
        _check_varies(f"`{name}`, which has a random slope by `{grouping.name}`,", column)
        if not varies(column):
            raise Unfittable(
                f"`{name}` never varies within a level of `{grouping.name}`, "
                "so it can have no random slope there"
            )
    names = list(grouping.slopes)
    if len(names) > 1 and (found := _dependency(list(grouping.slopes.values()))):
        raise Unfittable(
            f"the random slopes by `{grouping.name}` are collinear: "
            f"`{names[found.column]}` is {found.phrase(names)}"
        )
