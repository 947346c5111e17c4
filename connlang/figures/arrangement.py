"""Gives each factor of some means its place: the axis, the series or the panels, as `by` says."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from connlang.base.errors import Mistake, listing
from connlang.corpus.items import Cell
from connlang.figures.drawing.design import CELL, Design, Panel, are_numbers
from connlang.figures.result_tables import level_text
from connlang.figures.wording import Wording
from connlang.ir.arrays import Indices
from connlang.study.figure_kinds import MEASURE, MODEL

ESTIMATE = ["mean", "low", "high", "subjects"]
_PLACES = ("the axis", "the series", "the panels")


@dataclass(frozen=True)
class Factor:
    """Something that tells means apart.

    The levels of one that `is_bare` say what they are, and the rest stand as `name=level`. One that
    `has_panels` takes them unless it is given another place. Numbers are joined by lines if it `is_joined`,
    and stand to scale if it `is_measured`.
    """

    name: str
    levels: Sequence[Cell]
    is_bare: bool = False
    has_panels: bool = False
    is_joined: bool = True
    is_measured: bool = True


class Quantity(NamedTuple):
    """What a mean is of. `label` is for an axis that shows nothing else."""

    name: str
    label: str
    unit: str = ""


@dataclass(frozen=True)
class Means:
    """Means by some factors.

    `codes` has a column for each factor's name, with the place of each mean's level, or -1 if it has none.
    `estimates` has the columns of `ESTIMATE`, and the place of each mean's `quantity`. `values` are the
    subjects' own, if they are known, and their index is the place of their mean.
    """

    factors: Mapping[str, Factor]
    codes: pd.DataFrame
    estimates: pd.DataFrame
    quantities: Sequence[Quantity]
    values: pd.Series[float] | None = None


def check_places(by: Sequence[Sequence[object]], fixed: int = 0) -> None:
    """Raises a mistake unless each factor has one place. The figure itself fills the first `fixed` ones."""
    names = [str(name) for place in by for name in place]
    if len(by) + fixed > len(_PLACES):
        hint = "factors in brackets of their own share a place, as in `a, [b, c]`; or fix some with `where`"
        places = listing(_PLACES[fixed:]).replace("`", "")
        raise Mistake(f"`by` has too many factors: this figure has room for {places}", hint=hint)
    if not all(by) or len(set(names)) < len(names):
        raise Mistake("`by` must name different factors, each once")


def unnamed(factors: Mapping[str, Factor], codes: pd.DataFrame, named: Collection[str]) -> list[Factor]:
    """Returns the factors that vary, and have not been given a place."""
    return [each for name, each in factors.items() if name not in named and codes[name].nunique() > 1]


def arranged(means: Means, by: Sequence[Sequence[str]], wording: Wording) -> Design:
    """Returns the design in which `by` has the axis, the series and the panels, in that order.

    Any other factor that varies takes the series if those are free, and else the panels. None is pooled.
    """
    places = [[means.factors[name] for name in place] for place in by]
    others = unnamed(means.factors, means.codes, [name for place in by for name in place])
    axis, free = places[0], [each for each in others if not each.has_panels]
    series = places[1] if len(by) > 1 else free
    panels = [each for each in others if each.has_panels]
    panels += [*(free if len(by) > 1 else ()), *(places[2] if len(by) > 2 else ())]
    is_single = len(by) > 1 and len(series) == 1
    ticks, place = crossed(axis, means.codes, wording, are_bare=True, may_repeat=True)
    keys, line = crossed(series, means.codes, wording, are_bare=len(by) > 1)
    titles, panel = crossed(panels, means.codes, wording)
    cells = pd.DataFrame(dict(zip(CELL, (panel, line, place), strict=True)))
    shown = [_quantity(means, means.estimates["quantity"][panel == n], wording) for n in range(len(titles))]
    levels = _levels_on_axis(axis, means.codes, place, ticks)
    own = means.values
    return Design(
        cells.join(means.estimates[ESTIMATE]).sort_values(CELL),
        None if own is None else cells.iloc[own.index].assign(value=own.to_numpy()),
        levels,
        ticks,
        keys,
        [Panel(title, *each) for title, each in zip(titles, shown, strict=True)],
        ", ".join(wording.name(each.name) for each in axis),
        (wording.name(series[0].name, "" if series[0].is_bare else None) or None) if is_single else None,
        is_ordered=len(axis) == 1 and axis[0].is_joined and _are_rising(axis[0], means.codes, place),
        is_measured=axis[0].is_measured,
    )


def crossed(
    factors: Sequence[Factor],
    codes: pd.DataFrame,
    wording: Wording,
    are_bare: bool = False,
    may_repeat: bool = False,
) -> tuple[list[str], Indices]:
    """Returns the combinations of levels that occur, as texts in order, and each row's place among them.

    Levels that `are_bare` go without their factor's name, but for numbers among several factors.
    Labels `may_repeat` where their places tell them apart, as the words of a sentence do.
    """
    if not factors:
        return [""], np.zeros(len(codes), np.int64)
    ranks, texts = [], []
    for factor in factors:
        order = wording.ranked(factor.name, factor.levels)
        labels = wording.labels(factor.name, factor.levels, may_repeat)
        is_plain = len(factors) == 1 or all(isinstance(level, str) for level in factor.levels)
        before = "" if factor.is_bare or (are_bare and is_plain) else f"{wording.name(factor.name)}="
        texts.append([labels.get(n, before + level_text(factor.levels[n])) for n in order] + [""])
        ranks.append(np.append(np.argsort(order), len(order))[codes[factor.name].to_numpy()])
    found, places = np.unique(np.stack(ranks, 1), axis=0, return_inverse=True)
    parts = ([own[n] for own, n in zip(texts, row, strict=True)] for row in found)
    if {factor.name for factor in factors} >= {MEASURE, MODEL}:  # the readers' times are both
        parts = (list(dict.fromkeys(each)) for each in parts)
    names = [", ".join(filter(None, each)) for each in parts]
    return names, places.ravel()


def _own_levels(factor: Factor, codes: pd.DataFrame, place: Indices) -> list[Cell]:
    first = np.unique(place, return_index=True)[1]
    return [factor.levels[code] if code >= 0 else None for code in codes[factor.name].to_numpy()[first]]


def _are_rising(factor: Factor, codes: pd.DataFrame, place: Indices) -> bool:
    levels = _own_levels(factor, codes, place)
    return are_numbers(levels) and bool((np.diff(np.array(levels, float)) > 0).all())


def _levels_on_axis(
    axis: Sequence[Factor], codes: pd.DataFrame, place: Indices, ticks: Sequence[str]
) -> Sequence[Cell]:
    """Returns the axis's numbers, if it has rising ones that are not labelled, and else its texts."""
    levels = _own_levels(axis[0], codes, place)
    is_plain = len(axis) == 1 and list(map(level_text, levels)) == list(ticks)
    return levels if is_plain and _are_rising(axis[0], codes, place) else ticks


def _quantity(means: Means, places: pd.Series[int], wording: Wording) -> tuple[str, bool]:
    """Returns the label of a panel that shows those quantities, and whether all are shares."""
    shown = [means.quantities[place] for place in places.unique()]
    units = {each.unit for each in shown}
    if len(shown) == 1:
        return wording.name(shown[0].name, shown[0].label), units == {"share"}
    return (len(units) == 1 and next(iter(units))) or "value", units == {"share"}
