"""Checks the whole numbers that come from the command line or from Python."""

from __future__ import annotations

import numpy as np

from connlang.base.errors import Mistake


def whole_number(value: object, what: str, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or not low <= int(value) <= high:
        raise Mistake(f"{what} must be a whole number from {low:,} to {high:,}, not {value!r}")
    return int(value)


def check_seed(seed: object) -> int:
    return whole_number(seed, "the seed", 0, 2**63 - 1)
