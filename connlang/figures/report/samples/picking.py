"""Picks a few cases that differ in their conditions, their kinds of mistake and their items."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from connlang.base.seeds import Seed
from connlang.figures.report.samples.cases import Cases, are
from connlang.ir.arrays import Flags

_WRONG, _RIGHT, _UNJUDGED = 6, 2, 6
_FIRST_SUBJECTS = 3  # others are drawn on only for what these lack, since each one's items must be read
_OF_EACH_CELL, _MOST_CANDIDATES = 30, 600


def picked(cases: Cases) -> list[int]:
    """Returns the places of some cases: mistakes and then right answers, or else by the main measure."""
    if cases.right.any() or cases.wrong.any():
        wrong = _varied(cases, cases.wrong, _WRONG)
        return wrong + _varied(cases, cases.right, max(_RIGHT, _WRONG - len(wrong)))
    if not cases.measures:
        return _varied(cases, np.ones(len(cases.frame), bool), _UNJUDGED)
    has_value = cases.frame[cases.measures[0]].notna().to_numpy()
    values = cases.frame[cases.measures[0]][has_value].astype(float)
    ends = [int(values.index[n]) for n in (int(values.argmin()), int(values.argmax()))]
    places = _varied(cases, has_value, _UNJUDGED, ends)
    return sorted(places, key=lambda place: values[place])


def _varied(cases: Cases, among: Flags, count: int, first: Sequence[int] = ()) -> list[int]:
    """Returns so many cases. Each in turn repeats as little as it can of those before it."""
    layout = cases.layout
    factors = [*filter(None, [layout.kind]), *cases.conditions, *layout.seen]
    factors += [verdict for _, verdict in layout.slots] + list(layout.verdicts[1:])
    about = list(dict.fromkeys([*layout.items, *layout.texts, *layout.given, *filter(None, [layout.word])]))
    about = [name for name in about if not (layout.units and name in layout.given)]
    about += [layout.step] if layout.step and not layout.is_final else []
    rows = _candidates(cases.frame[among], factors, layout.critical)
    rows = pd.concat([cases.frame.loc[list(first)], rows])
    rows = rows.drop_duplicates([*about, *factors]) if about else rows[~rows.index.duplicated()]
    tiers = [factors[:1], factors[1:], about]
    features = {
        int(place): [[(name, str(row[name])) for name in tier] for tier in tiers]
        for place, row in zip(rows.index, rows.to_dict("records"), strict=True)
    }
    used, chosen = Counter[tuple[str, str]](), list[int]()

    def repeats(place: int) -> tuple[bool | int, ...]:
        return place not in first, *(sum(used[each] for each in tier) for tier in features[place])

    while features and len(chosen) < count:
        chosen.append(min(features, key=repeats))
        used.update(each for tier in features.pop(chosen[-1]) for each in tier)
    return chosen


def _candidates(rows: pd.DataFrame, factors: list[str], critical: str | None) -> pd.DataFrame:
    """Returns some rows of each cell of the factors, in an order that is shuffled but always the same.

    A cell that has critical words gives only those. The first subjects' rows come first.
    """
    is_later = pd.factorize(rows["subject"], sort=True)[0] >= _FIRST_SUBJECTS
    is_plain = ~are(rows[critical], True) if critical else np.ones(len(rows), bool)
    shuffled = np.lexsort((Seed(0).at("samples").stream().random(len(rows)), is_later, is_plain))
    parting = list(dict.fromkeys(factors)) or np.zeros(len(rows))
    cells = rows.groupby(parting, sort=False, dropna=False).ngroup().to_numpy()
    order = shuffled[~is_plain[shuffled] | ~np.isin(cells[shuffled], cells[~is_plain])]
    ranks = pd.Series(cells[order]).groupby(cells[order]).cumcount().to_numpy()
    kept = np.argsort(ranks, kind="stable")[:_MOST_CANDIDATES]
    return rows.iloc[order[np.sort(kept[ranks[kept] < _OF_EACH_CELL])]]
