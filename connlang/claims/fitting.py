"""Fits a tally's regression to the rows of one cell, and finds how far each sentence moves its value."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from connlang.claims.fit_records import Coefficient, FitRecord, RandomTerm
from connlang.claims.fit_rows import RowDesign, row_design
from connlang.claims.fit_shifts import gain_shifts, slope_shifts, variance_over_sentences
from connlang.claims.intervals import Shifts
from connlang.claims.statistics.fitted import Regression
from connlang.ir.arrays import Indices, Reals
from connlang.regression.design import Design, Unfittable
from connlang.regression.fit import Fit, HeldOut, fit, held_out_logliks
from connlang.syntax.value_nodes import Expression
from connlang.tables.lag import as_typed
from connlang.tables.table import Rows

_BINS, _KEPT_FITS = 10, 16
# A baseline is the same for every network and checkpoint, and `slope` and `delta_loglik` often share a fit.
_KEPT: dict[bytes, tuple[Fit, HeldOut | None]] = {}


class FittedCell(NamedTuple):
    """A statistic's value, the number of rows behind it, and how far each sentence moves it."""

    value: float | None
    rows: int
    shifts: Shifts | None
    fits: tuple[FitRecord, ...]
    notes: tuple[str, ...]


def fitted(
    rows: Rows,
    own: Indices,
    terms: Sequence[Expression],
    regression: Regression,
    sentences: Indices,
) -> FittedCell:
    """Returns the first predictor's slope in the `own` rows, or what the added ones gain."""
    is_gain = regression.is_gain
    try:
        found = row_design(rows, own, terms, regression, sentences)
        if found.added > 1 and not is_gain:
            raise Unfittable(f"`{as_typed(terms[1])}` is text with over two values, so it has no one slope")
        designs = [found.design]
        if is_gain:
            given = dict(islice(found.design.predictors.items(), found.added, None))
            designs.append(found.design._replace(predictors=given))
        fits = [_fit_of(each, regression.folds) for each in designs]
    except Unfittable as cause:
        return FittedCell(None, 0, None, (), (f"no fit: {cause}",))
    if is_gain:
        # ΔLL = Σ over sentences of (log p(y | full) - log p(y | baseline))
        full, baseline = ((held_out or whole).logliks for whole, held_out in fits)
        value = float((full - baseline).sum())
        shifts = gain_shifts(full - baseline, fits[0][0].loglik - fits[1][0].loglik, found.added)
    else:
        value, shifts = float(fits[0][0].estimates[1]), slope_shifts(found.design, fits[0][0], 1)
    roles: tuple[Literal["full", "baseline"], ...] = ("full", "baseline")
    records = tuple(
        _record(role, as_typed(terms[0]), regression, design, *each)
        for role, design, each in zip(roles, designs, fits, strict=False)
    )
    notes = (*found.notes, *_notes(records, found, shifts))
    if not is_gain and (name := records[0].coefficients[1].term) != as_typed(terms[1]):
        notes += (f"`{as_typed(terms[1])}` is text, so this is the slope of `{name}`",)
    return FittedCell(value, len(found.rows), Shifts(found.keys, shifts), records, notes)


def _fit_of(design: Design, folds: int | None) -> tuple[Fit, HeldOut | None]:
    names = folds, list(design.predictors), [(each.name, list(each.slopes)) for each in design.groupings]
    digest = hashlib.blake2b(repr(names).encode(errors="replace"))
    random = (array for each in design.groupings for array in (each.levels, *each.slopes.values()))
    for array in (design.outcome, design.sentences, *design.predictors.values(), *random):
        digest.update(array.tobytes())
    key = digest.digest()
    if key in _KEPT:
        _KEPT[key] = _KEPT.pop(key)
    else:
        _KEPT[key] = fit(design), held_out_logliks(design, folds) if folds else None
    if len(_KEPT) > _KEPT_FITS:
        del _KEPT[next(iter(_KEPT))]  # the one that has gone unused the longest
    return _KEPT[key]


def _record(
    role: Literal["full", "baseline"],
    outcome: str,
    regression: Regression,
    design: Design,
    found: Fit,
    held_out: HeldOut | None,
) -> FitRecord:
    x = np.column_stack([np.ones(len(design.outcome)), *design.predictors.values()])
    left = found.residuals - found.residuals.mean() + design.outcome.mean()
    coefficients = []
    for n, (term, estimate, error) in enumerate(
        zip(found.terms, found.estimates.tolist(), found.errors.tolist(), strict=True)
    ):
        variance, middle = variance_over_sentences(slope_shifts(design, found, n)), float(x[:, n].mean())
        low, high = (estimate - variance.reach(), estimate + variance.reach()) if variance else (None, None)
        # partial residual = mean y + β (x - mean x) + residual
        bins = _binned(x[:, n], left + estimate * (x[:, n] - middle)) if n and role == "full" else ()
        coefficients.append(Coefficient(term, estimate, error, low, high, middle, bins))
    spreads = [RandomTerm("sd", *each) for each in found.spreads]
    spreads += [RandomTerm("correlation", name, f"{a} and {b}", r) for name, a, b, r in found.correlations]
    return FitRecord(
        role,
        outcome,
        f"{outcome} ~ {' + '.join([*(design.predictors or ['1']), *map(str, regression.random)])}",
        len(x),
        len(found.sentences),
        float(design.outcome.mean()),
        found.loglik,
        float(held_out.logliks.sum()) if held_out else None,
        tuple(coefficients),
        tuple(each for each in spreads if np.isfinite(each.estimate)),
        found.is_singular or bool(held_out and held_out.is_singular),
        found.has_converged and (held_out is None or held_out.has_converged),
    )


def _binned(x: Reals, y: Reals) -> tuple[tuple[float, float], ...]:
    """Returns the means of both in each tenth of x or, if it has few values, at each of them."""
    edges = values if len(values := np.unique(x)) <= _BINS else np.quantile(x, np.arange(_BINS) / _BINS)
    place = np.unique(edges.searchsorted(x, "right"), return_inverse=True)[1]
    means = ((np.bincount(place, each) / np.bincount(place)).tolist() for each in (x, y))
    return tuple(zip(*means, strict=True))


def _notes(records: Sequence[FitRecord], found: RowDesign, shifts: Reals) -> list[str]:
    notes = []
    for each in records:
        whose = "the fit" if len(records) == 1 else f"the {each.role} fit"
        whose += "" if each.held_out_loglik is None else ", or that of a fold,"
        if each.is_singular:
            notes.append(
                f"{whose} is singular: a random effect has no variance, or two are perfectly correlated"
            )
        if not each.has_converged:
            notes.append(f"{whose} has not converged, so its numbers may be off; try fewer random slopes")
    if variance_over_sentences(shifts) is None:
        cause = (
            "the rows are of one sentence"
            if len(found.keys) < 2
            else "the fit depends wholly on one sentence"
        )
        notes.append(f"there is no interval over sentences, since {cause}")
    return notes
