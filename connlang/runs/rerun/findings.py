"""What a comparison of a run with its rerun finds, and how near two measures must be."""

from __future__ import annotations

import math
from dataclasses import dataclass

TOLERANCE = 1e-6  # relative to the larger value, or absolute if both lie between -1 and 1
_LONGEST = 200  # characters of a value that are shown


@dataclass(frozen=True)
class Finding:
    """How one file or part of a run compares with the rerun's.

    If it `differs`, `text` is its first difference, and otherwise how closely it agrees. One that `is_edited`
    is known not to be as the run wrote it.
    """

    part: str
    text: str
    differs: bool = False
    is_edited: bool = False
    is_identical: bool = False


def agreement(part: str, is_identical: bool) -> Finding:
    return Finding(part, "identical" if is_identical else "agrees", is_identical=is_identical)


def difference(part: str, text: str, is_edited: bool = False) -> Finding:
    return Finding(part, text, True, is_edited)


def measures_agree(first: float, second: float) -> bool:
    """Whether two measures are within the tolerance. Whole numbers may be counts, and must be equal."""
    if first == second or (math.isnan(first) and math.isnan(second)):
        return True
    is_count = first.is_integer() and second.is_integer()
    return not is_count and math.isclose(first, second, rel_tol=TOLERANCE, abs_tol=TOLERANCE)


def both_values(stored: object, fresh: object) -> str:
    return f"the run has {shown(stored)}, and the rerun has {shown(fresh)}"


def shown(value: object) -> str:
    """Returns a value for a message, with no character that a terminal would act on."""
    if value is None or str(value) in ("", "()"):
        return "nothing"
    text = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in str(value)[:_LONGEST])
    return f"`{text}`" + ("..." if len(str(value)) > _LONGEST else "")
