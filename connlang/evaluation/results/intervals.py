"""Means over subjects, with their 95% intervals."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterable
from typing import NamedTuple

from connlang.model.protocol.bounds import UNBOUNDED, Bounds


class Estimate(NamedTuple):
    """A mean over subjects, with its interval.

    With one subject there is no interval, and with none no mean.
    """

    mean: float | None
    low: float | None
    high: float | None
    subjects: int


def estimate(values: Iterable[float | None], bounds: Bounds = UNBOUNDED) -> Estimate:
    """The interval ends at the bounds, unless a value lies outside them and so shows that they are none."""
    from scipy.special import stdtrit

    known = [float(value) for value in values if value is not None]
    if len(known) < 2:
        return Estimate(known[0] if known else None, None, None, len(known))
    # mean ± t(0.975, n - 1) s / √n
    mean = statistics.fmean(known)
    reach = float(stdtrit(len(known) - 1, 0.975)) * statistics.stdev(known) / math.sqrt(len(known))
    least, most = bounds if bounds[0] <= min(known) and max(known) <= bounds[1] else UNBOUNDED
    return Estimate(mean, max(mean - reach, float(least)), min(mean + reach, float(most)), len(known))


def number_text(value: float | None) -> str:
    if value is None:
        return "-"
    return format(value, "z.3f" if abs(value) < 1000 else ",.0f" if abs(value) < 1e12 else ".2e")


def interval_text(spread: tuple[float | None, float | None, float | None, int]) -> str:
    _, low, high, _ = spread
    return "" if low is None else f"[{number_text(low)}, {number_text(high)}]"
