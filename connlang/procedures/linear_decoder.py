"""Cross-validated ridge regression, from a layer's states to labels or to amounts."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np

from connlang.ir.arrays import Flags, Indices, Reals

FOLDS = 5

_PENALTIES = 10.0 ** np.arange(3, -4, -1)  # for each unit that varies
_ROUNDING = 1e-6  # a unit that varies by less than this share of its largest value is constant
_LEAST_SPREAD = 0.01  # of the median unit's: the least by which a unit is divided
_ALIKE = 1e-5  # standardised states that lie closer than this count as the same
_BY_DESIGN = 0.01  # labels that chance would spread so evenly less often than this are crossed
_TIED = 1e-9  # scores that differ by less count as equal


class Decoded(NamedTuple):
    """For each row, what a read-out that was not fitted on it gives, and its score. Both may be NaN."""

    values: Reals
    scores: Reals

    @classmethod
    def empty(cls, rows: int) -> Decoded:
        return cls(np.full(rows, np.nan), np.full(rows, np.nan))


def decoded_labels(states: Reals, labels: Indices, groups: Indices, random: np.random.Generator) -> Decoded:
    """Returns the label that is read from each of the states [rows, units], and whether it is right.

    A label that is in only one fold could never be read where it is scored, so its rows take no part.
    """
    found, folds = Decoded.empty(len(labels)), _folds(labels, groups, random)
    spread = np.bincount(np.unique(labels * FOLDS + folds) // FOLDS)
    usable = spread[labels] > 1
    kinds, label = np.unique(labels[usable], return_inverse=True)
    if len(kinds) < 2 or len(np.unique(groups[usable])) < FOLDS:
        return found
    targets = (label[:, None] == np.arange(len(kinds))).astype(np.float64)
    scores = _held_out(states[usable], targets, groups[usable], folds[usable], is_balanced=True)
    is_best = scores >= scores.max(1, keepdims=True) - _TIED
    best = (is_best * (1 + random.random(scores.shape))).argmax(1)  # a tie is settled by lot
    found.values[usable], found.scores[usable] = kinds[best], best == label
    return found


def decoded_amounts(states: Reals, amounts: Reals, groups: Indices, random: np.random.Generator) -> Decoded:
    """Returns the amount that is read from each of the states, and scores whose mean is R²."""
    if len(np.unique(groups)) < FOLDS or amounts.min() == amounts.max():
        return Decoded.empty(len(amounts))
    folds = _folds(amounts, groups, random)
    values = _held_out(states, amounts[:, None], groups, folds, is_balanced=False)[:, 0]
    # 1 - (y - ŷ)² / var y
    return Decoded(values, 1 - (amounts - values) ** 2 / amounts.var())


def shuffled_labels(
    labels: Indices, groups: Indices, holders: Indices, random: np.random.Generator
) -> Indices:
    """Returns the labels of the control, in which each group takes another's mixture of labels.

    So the labels stay as common, and as clustered, as they were. `holders` numbers each row's item or word.
    A group's labels are dealt out in runs, so that the rows of one holder mostly have one label.
    """
    group, sizes = np.unique(groups, return_inverse=True, return_counts=True)[1:]
    starts, donors = sizes.cumsum() - sizes, random.permutation(len(sizes))

    def in_runs(keys: Indices) -> Indices:
        """Returns the rows group by group and, within each, key by key in a random order."""
        run = np.unique(group * (keys.max() + 1) + keys, return_inverse=True)[1]
        return np.lexsort((random.permutation(run.max() + 1)[run], group))

    given, takers = labels[in_runs(labels)], in_runs(holders)
    own = group[takers]
    share = (np.arange(len(labels)) - starts[own] + random.random(len(sizes))[own]) / sizes[own]
    found = np.empty_like(labels)
    found[takers] = given[starts[donors[own]] + (share * sizes[donors[own]]).astype(np.int64)]
    return found


def _folds(labels: Indices | Reals, groups: Indices, random: np.random.Generator) -> Indices:
    """Returns each row's fold. Groups are dealt out in the order of their labels, to keep folds alike."""
    group = np.unique(groups, return_inverse=True)[1]
    count = group.max() + 1
    least, most = np.full(count, np.inf), np.full(count, -np.inf)
    np.minimum.at(least, group, labels)
    np.maximum.at(most, group, labels)
    folds = np.empty(count, np.int64)
    folds[np.lexsort((random.permutation(count), most, least))] = np.arange(count) % FOLDS
    return folds[group]


def _held_out(states: Reals, targets: Reals, groups: Indices, folds: Indices, is_balanced: bool) -> Reals:
    """Returns [rows, targets]: each fold's estimates, from a fit to the other folds.

    The penalty is the one that does best when each of those other folds is left out in turn.
    """
    if _is_crossed(states, targets):
        states = np.zeros((len(states), 1))
    group = np.unique(groups, return_inverse=True)[1]
    shares = 1 / np.bincount(group)[group]  # a group counts once, however often it comes

    def weights(rows: Flags) -> Reals:
        return _balanced(shares[rows], targets[rows]) if is_balanced else shares[rows]

    @cache
    def fit_without(left_out: frozenset[int]) -> Ridge:
        rows = ~np.isin(folds, list(left_out))
        return Ridge(states[rows], targets[rows], weights(rows))

    estimates, numbers = np.empty_like(targets), np.unique(folds).tolist()
    for scored in numbers:
        errors = np.zeros(len(_PENALTIES))
        for tried in numbers:
            if tried != scored and len(numbers) > 2:
                rows, fit = folds == tried, fit_without(frozenset((scored, tried)))
                misses = fit.estimates(states[rows], _PENALTIES) - targets[rows]
                errors += (misses**2).sum(2) @ weights(rows)
        penalty = _PENALTIES[[errors.argmin()]]
        rows = folds == scored
        estimates[rows] = fit_without(frozenset((scored,))).estimates(states[rows], penalty)[0]
    return estimates


def _is_crossed(states: Reals, targets: Reals) -> bool:
    """Returns whether the different states have mean targets that are more alike than chance would make them.

    That is so in a crossed design before the telling word is heard. A fit would then score below chance,
    since whatever a state has too much of in the fitted folds, it has too little of in the scored one.
    """
    from scipy.special import chdtr

    spread = states.std(0)
    varies = spread > _ROUNDING * np.abs(states).max(0)
    # Different states fall on different points of a line that runs askew to all the units.
    direction = np.cos(np.arange(1, varies.sum() + 1) ** 2)
    places = (states[:, varies] / spread[varies]) @ direction / np.sqrt(max(varies.sum(), 1))
    order = places.argsort()
    starts = np.flatnonzero(np.diff(places[order], prepend=-np.inf) > _ALIKE)
    excess = np.add.reduceat((targets - targets.mean(0))[order], starts)
    # χ² = Σ over states of (Σ (y - mean y))² / (n var y)
    chi_squared = ((excess**2).T @ (1 / np.diff(starts, append=len(states))) / targets.var(0)).mean()
    return bool(len(starts) > 1 and chdtr(len(starts) - 1, chi_squared) < _BY_DESIGN)


def _balanced(weights: Reals, has_label: Reals) -> Reals:
    """Returns weights with the same sum, of which each label has an equal part.

    Otherwise a read-out leans to the label that its folds have most of, which is rarest in the scored fold.
    """
    of_label = has_label @ (weights @ has_label)
    balanced: Reals = weights / of_label * (weights.sum() / (weights / of_label).sum())
    return balanced


class Ridge:
    """A weighted ridge regression of targets [rows, targets] on standardised states [rows, units]."""

    def __init__(self, states: Reals, targets: Reals, weights: Reals) -> None:
        self._centre, self._mean = (np.average(each, 0, weights) for each in (states, targets))
        spread = np.sqrt(np.average((states - self._centre) ** 2, 0, weights))
        self._varies = spread > _ROUNDING * np.abs(states).max(0)
        spread = spread[self._varies]
        self._spread = np.maximum(spread, _LEAST_SPREAD * np.median(spread)) if len(spread) else spread
        root = np.sqrt(weights)[:, None]
        z, y = root * self._standardised(states), root * (targets - self._mean)
        # B = (ZᵀZ + λI)⁻¹ Zᵀ Y = Zᵀ (ZZᵀ + λI)⁻¹ Y, of which the smaller matrix is taken apart
        if len(z) >= z.shape[1]:
            self._sizes, self._axes = np.linalg.eigh(z.T @ z)
            self._loads = self._axes.T @ (z.T @ y)
        else:
            self._sizes, vectors = np.linalg.eigh(z @ z.T)
            self._axes, self._loads = z.T @ vectors, vectors.T @ y

    def _standardised(self, states: Reals) -> Reals:
        z: Reals = (states - self._centre)[:, self._varies] / self._spread
        return z

    def estimates(self, states: Reals, penalties: Reals) -> Reals:
        """Returns [penalties, rows, targets]. λ is the penalty times the number of units that vary."""
        shrunk = self._loads / (self._sizes + len(self._spread) * penalties[:, None])[:, :, None]
        estimates: Reals = self._mean + (self._standardised(states) @ self._axes) @ shrunk
        return estimates
