"""What a run keeps of a fitted regression, and the mean of several networks' fits."""

from __future__ import annotations

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal


@dataclass(frozen=True)
class Coefficient:
    """One term of a fit. `error` is the model's own, and the interval is the one that `slope` would have.

    `middle` is the predictor's mean. `bins` has, for some stretches of the predictor, its mean and that of
    the outcome once the parts of the other predictors and of the readers are taken out.
    """

    term: str
    estimate: float
    error: float
    low: float | None
    high: float | None
    middle: float = 1.0
    bins: tuple[tuple[float, float], ...] = ()


@dataclass(frozen=True)
class RandomTerm:
    """The standard deviation of a random effect or of the residual, or the correlation of two effects."""

    kind: Literal["sd", "correlation"]
    grouping: str
    term: str
    estimate: float


@dataclass(frozen=True)
class FitRecord:
    """The `full` fit of a regression or its `baseline`; or the mean of so many `networks`' fits.

    `mean` is the outcome's. `held_out_loglik` is there only under cross-validation.
    """

    role: Literal["full", "baseline"]
    outcome: str
    formula: str
    rows: int
    sentences: int
    mean: float
    loglik: float
    held_out_loglik: float | None
    coefficients: tuple[Coefficient, ...]
    spreads: tuple[RandomTerm, ...]
    is_singular: bool
    has_converged: bool
    networks: int = 1


def mean_fits(fits: Iterable[FitRecord]) -> tuple[FitRecord, ...]:
    """Returns the mean of the fits that have the same role and terms. Fits that are identical count once."""
    alike: dict[tuple[str, ...], dict[FitRecord, None]] = {}
    for each in fits:
        alike.setdefault((each.role, each.formula, *(c.term for c in each.coefficients)), {})[each] = None
    return tuple(_mean_fit(list(own)) for own in alike.values())


def _mean_fit(fits: Sequence[FitRecord]) -> FitRecord:
    if len(fits) == 1:
        return fits[0]
    return replace(
        fits[0],
        rows=min(each.rows for each in fits),
        mean=statistics.fmean(each.mean for each in fits),
        loglik=statistics.fmean(each.loglik for each in fits),
        held_out_loglik=_mean([each.held_out_loglik for each in fits]),
        coefficients=tuple(map(_mean_coefficient, zip(*(each.coefficients for each in fits), strict=True))),
        spreads=_mean_spreads(spread for each in fits for spread in each.spreads),
        is_singular=any(each.is_singular for each in fits),
        has_converged=all(each.has_converged for each in fits),
        networks=len(fits),
    )


def _mean_spreads(spreads: Iterable[RandomTerm]) -> tuple[RandomTerm, ...]:
    """Returns the mean of each over the fits that have it. An effect with no variance has no correlation."""
    alike: dict[RandomTerm, list[float]] = {}
    for each in spreads:
        alike.setdefault(replace(each, estimate=0.0), []).append(each.estimate)
    return tuple(replace(each, estimate=statistics.fmean(own)) for each, own in alike.items())


def _mean_coefficient(own: Sequence[Coefficient]) -> Coefficient:
    binned = [each.bins for each in own if len(each.bins) == len(own[0].bins)]
    bins = (
        (statistics.fmean(x for x, _ in at), statistics.fmean(y for _, y in at))
        for at in zip(*binned, strict=True)
    )
    return Coefficient(
        own[0].term,
        statistics.fmean(each.estimate for each in own),
        statistics.fmean(each.error for each in own),
        _mean([each.low for each in own]),
        _mean([each.high for each in own]),
        statistics.fmean(each.middle for each in own),
        tuple(bins),
    )


def _mean(values: Sequence[float | None]) -> float | None:
    return None if None in values else statistics.fmean(each or 0.0 for each in values)
