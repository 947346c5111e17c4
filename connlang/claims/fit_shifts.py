"""How far each sentence moves a slope or a gain, from which its interval follows.

The sentences alone can leave out what a mixed model knows, such as that readers differ in a slope, and a few
of them can agree by chance. So the shifts are scaled up wherever the model's own interval would be wider.
"""

from __future__ import annotations

import numpy as np

from connlang.claims.intervals import Shifts, Variance, one_way, summed
from connlang.ir.arrays import Reals
from connlang.regression.design import Design
from connlang.regression.fit import Fit


def variance_over_sentences(shifts: Reals) -> Variance | None:
    return one_way([Shifts(np.arange(len(shifts)), shifts)])


def slope_shifts(design: Design, found: Fit, term: int) -> Reals:
    """Returns the shifts of the coefficient of that term."""
    shifts = found.shifts[:, term]
    if not (design.groupings and (by_sentence := variance_over_sentences(shifts))):
        return shifts
    freedom = _freedom(design, found.terms[term])
    # V = max(V(sentences) + V(levels that cross sentences), the model's own V)
    both = summed([by_sentence, Variance(float(found.crossing_errors[term]) ** 2, freedom)])
    return _widened(shifts, max(both.reach(), Variance(float(found.errors[term]) ** 2, freedom).reach()))


def gain_shifts(parts: Reals, gain: float, added: int) -> Reals:
    """Returns the shifts of a gain, from each sentence's part in it.

    `gain` is that of the `added` terms in the fit to all the rows.
    """
    # Twice the gain is a noncentral χ², so by the model V = k / 2 + λ, where λ = 2 gain - k.
    own = Variance(max(2 * gain - added / 2, added / 2), max(1, len(parts) - 1))
    return _widened(parts, own.reach())


def _widened(shifts: Reals, reach: float) -> Reals:
    """Returns the shifts, scaled up until their interval reaches at least so far."""
    by_sentence = variance_over_sentences(shifts)
    return shifts * max(1.0, reach / by_sentence.reach()) if by_sentence and by_sentence.size else shifts


def _freedom(design: Design, term: str) -> int:
    """Returns the degrees of freedom of a mixed model's error, by the fewest levels that it rests on."""
    x, counts = design.predictors.get(term, np.ones(len(design.outcome))), [len(design.outcome)]
    for each in design.groupings:
        _, first, level = np.unique(each.levels, return_index=True, return_inverse=True)
        if term in each.slopes or (x == x[first][level]).all():
            counts.append(len(first) - (term not in each.slopes and term in design.predictors))
    return max(1, min(counts) - 1)
