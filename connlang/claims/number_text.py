"""Values and their intervals as text."""

from __future__ import annotations

from connlang.claims.statistic import SUBJECTS


def number_text(value: float | None) -> str:
    if value is None:
        return "-"
    return format(value, "z.3f" if abs(value) < 1000 else ",.0f" if abs(value) < 1e12 else ".2e")


def digits_text(value: float | None) -> str:
    """Returns a number with four significant digits, as a coefficient needs."""
    if value is None or abs(value) >= 1000:
        return number_text(value)
    return format(value, "z#.4g") if abs(value) >= 1e-4 or not value else format(value, ".3e")


Spread = tuple[float | None, float | None, float | None, int]


def _texts(spread: Spread, is_fitted: bool) -> list[str]:
    """Whole numbers past 1, such as updates, need no decimals, and those of a regression may need more."""
    if is_fitted:
        return list(map(digits_text, spread[:3]))
    numbers = [each for each in spread[:3] if each is not None]
    are_whole = (
        all(abs(each) < 1e12 and each == round(each) for each in numbers) and max(numbers, default=0) > 1
    )
    return [f"{each:z,.0f}" if are_whole and each is not None else number_text(each) for each in spread[:3]]


def mean_text(spread: Spread, is_fitted: bool = False) -> str:
    return _texts(spread, is_fitted)[0]


def interval_text(spread: Spread, is_fitted: bool = False) -> str:
    _, low, high = _texts(spread, is_fitted)
    return "" if spread[1] is None else f"[{low}, {high}]"


def over_text(over: tuple[str, ...]) -> str:
    """Returns what an interval runs over, unless that is the subjects alone."""
    return "" if over in ((), (SUBJECTS,)) else f"over {' and '.join(over)}"


def estimate_text(spread: Spread, over: tuple[str, ...] = (), is_fitted: bool = False) -> str:
    return " ".join(
        filter(None, [mean_text(spread, is_fitted), interval_text(spread, is_fitted), over_text(over)])
    )
