"""The cases in a test's rows: one for each answer that a network gave, however many rows it has."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import pandas as pd

from connlang.figures.report.samples.layout import Layout
from connlang.ir.arrays import Flags, Indices

_MOST_MEASURES, _MOST_CONDITIONS, _MOST_LEVELS = 2, 3, 12


class Cases:
    """The answers in one group's `rows`. `frame` has a row for each, whose label is its place in `rows`.

    `verdict` is the column that judges them, if any does. A case that is neither `right` nor `wrong` has an
    empty cell there. A pattern is right if all its units are.
    """

    def __init__(self, rows: pd.DataFrame, layout: Layout) -> None:
        self.layout = layout
        self.rows, self._trial = _by_trial(rows.reset_index(drop=True), layout)
        if layout.is_final:
            places = np.flatnonzero(np.diff(self._trial, append=-1))
        else:
            places = np.flatnonzero(_is_first_unit(self.rows, layout))
        self.frame = self.rows if len(places) == len(self.rows) else self.rows.iloc[places]
        self.verdict = next((name for name in layout.verdicts if self.frame[name].notna().any()), None)
        self.right: Flags = np.zeros(len(places), bool)
        self.wrong: Flags = np.zeros(len(places), bool)
        if layout.units and layout.verdicts:
            self.verdict, cells = layout.verdicts[0], self.rows[layout.verdicts[0]]
            self.wrong = np.logical_or.reduceat(are(cells, False), places)
            self.right = np.logical_or.reduceat(are(cells, True), places) & ~self.wrong
        elif self.verdict:
            self.right, self.wrong = are(self.frame[self.verdict], True), are(self.frame[self.verdict], False)

    def trial_of(self, place: int) -> pd.DataFrame:
        """Returns all the rows of the trial that has that row."""
        start, stop = self._trial.searchsorted([self._trial[place], self._trial[place] + 1])
        return self.rows.iloc[start:stop]

    def number_of(self, place: int) -> int:
        """Returns how many trials that row's subject has before its own."""
        subjects = self.rows["subject"].to_numpy()
        return int(self._trial[place] - self._trial[np.argmax(subjects == subjects[place])])

    @cached_property
    def measures(self) -> list[str]:
        """The main measures that have any value."""
        return [name for name in self.layout.measures if self.frame[name].notna().any()][:_MOST_MEASURES]

    @cached_property
    def conditions(self) -> list[str]:
        """The first few conditions that have a few values. One that those before it settle adds nothing."""
        found: list[str] = []
        cells = np.zeros(len(self.frame), np.int64)
        for name in self.layout.conditions:
            codes, levels = pd.factorize(self.frame[name], use_na_sentinel=False)
            if len(found) < _MOST_CONDITIONS and len(levels) <= _MOST_LEVELS:
                finer = pd.factorize(cells * len(levels) + codes)[0]
                if finer.max() > cells.max():
                    found, cells = [*found, name], finer
        return found


def are(cells: pd.Series, truth: bool) -> Flags:
    """Returns which cells of yes or no hold that one. An empty cell holds neither."""
    return np.asarray(cells.astype("float64").to_numpy() == float(truth))


def _is_first_unit(rows: pd.DataFrame, layout: Layout) -> Flags:
    is_first = np.ones(len(rows), bool)
    if layout.units:
        units = rows.groupby(list(layout.units), sort=False, dropna=False).ngroup()
        is_first = np.asarray(units == units.groupby(rows["subject"]).transform("first"))
    return is_first


def _by_trial(rows: pd.DataFrame, layout: Layout) -> tuple[pd.DataFrame, Indices]:
    """Returns the rows with one for each word, however many read it, and each row's trial."""
    if layout.step is None:
        return rows, np.cumsum(_is_first_unit(rows, layout))
    steps = rows[layout.step].to_numpy(np.int64)
    if not layout.trials:
        return rows, np.cumsum((steps == 1) & _is_first_unit(rows, layout))
    keys = rows.groupby(["subject", *layout.trials], sort=False, dropna=False).ngroup().to_numpy()
    trial = np.cumsum(np.diff(keys, prepend=-1) != 0)
    kept = np.unique(trial * (steps.max() + 1) + steps, return_index=True)[1]
    return rows.iloc[kept].reset_index(drop=True), trial[kept]
