"""`lesions`: how far the loss of each unit or head moves a measure from the intact network's."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from connlang.base.errors import Mistake, counted
from connlang.figures.drawing.layout import panels
from connlang.figures.drawing.style import BLUE, GREY, ORANGE, Picture, Point, short, wrapped
from connlang.figures.formulas import Formula, FormulaReader
from connlang.figures.row_means import measure_label
from connlang.figures.rows import SavedRows, main_measure, tests_of
from connlang.figures.selection import GROUP, DoesNotApply, Selection
from connlang.procedures.checking import Test
from connlang.procedures.lesions import INTACT
from connlang.runs.store.manifest import Group

_MOST_PANELS, _MOST_ROWS, _MOST_SHAPES = 12, 20, 2000
_NETWORK = [GROUP, "subject"]


def lesions(chosen: Selection) -> Picture:
    group, test = _test(chosen)
    reader, options, silenced = FormulaReader(chosen, group, test), chosen.options, str(test.silenced)
    measure = main_measure(test) if options.measure is None else reader.measure(options.measure)
    where = reader.conditions(options.where)
    rows = SavedRows(chosen, test, (measure, *where), [silenced])
    if rows.frame.groupby(_NETWORK)["update"].nunique().max() > 1:
        raise Mistake("this figure shows one checkpoint", hint="pick it with `update`, and not in a formula")
    picked = rows.meeting(where) & rows.frame[silenced].notna().to_numpy()
    kept, left_out = rows.filled(picked, [measure], (), where)
    frame = rows.frame.loc[kept, _NETWORK].assign(
        unit=rows.frame[silenced][kept].astype(str), value=rows.numbers(measure)[kept]
    )
    changes = _changes(frame)
    if changes.empty:
        hint = f'`where` must keep the rows in which `{silenced}` is "{INTACT}", and some others'
        raise DoesNotApply(
            f"no lesion can be set beside the intact network's `{measure}`", hint=hint if where else None
        )
    rises = _harm_is_a_rise(measure, test, changes["change"])
    changes = changes.sort_values([*_NETWORK, "change"], ascending=[True, True, not rises], kind="stable")
    note = rows.note(where, picked) + left_out + chosen.losses(chosen.groups)
    return _drawn(chosen, changes, test, measure, rises, note)


def _test(chosen: Selection) -> tuple[Group, Test]:
    """Returns the test that was asked for, or the first that silences units in turn."""
    for group, test in tests_of(chosen):
        if test.turns:
            return group, test
    lacking = f"`{chosen.options.test}` does not silence" if chosen.options.test else "no test silences"
    raise DoesNotApply(f"{lacking} units in turn", hint="give a test `lesion=silence(LAYER, each=unit)`")


def _changes(rows: pd.DataFrame) -> pd.DataFrame:
    """Returns for each network and `unit` the `intact` mean of the rows' `value`, and its `change`."""
    means = rows.groupby([*_NETWORK, "unit"], as_index=False, sort=False)[["value"]].mean()
    is_intact = means["unit"] == INTACT
    intact = means[is_intact].drop(columns="unit").rename(columns={"value": "intact"})
    paired = means[~is_intact].merge(intact, on=_NETWORK)
    return paired.assign(change=paired["value"] - paired["intact"])


def _harm_is_a_rise(measure: Formula, test: Test, changes: pd.Series[float]) -> bool:
    """Returns whether a higher measure is worse. If its column does not say, lesions on the whole do harm."""
    column = test.columns.get(str(measure.resolved))
    if column and (column.role == "loss" or (column.is_headline and column.unit == "share")):
        return column.role == "loss"
    return bool(changes.sum() >= 0)


def _drawn(
    chosen: Selection, changes: pd.DataFrame, test: Test, measure: Formula, rises: bool, note: str
) -> Picture:
    """Returns a panel for each group. Within each network, `changes` begin with the costliest."""
    by_group = {
        chosen.label(chosen.groups[int(str(place))]) if len(chosen.run.manifest.groups) > 1 else "": own
        for place, own in changes.groupby(GROUP)
    }
    shown, is_single = list(by_group.items())[:_MOST_PANELS], changes["subject"].nunique() == 1
    lines = int(changes.groupby(GROUP)["unit" if is_single else "subject"].nunique().max())
    largest = f"largest {'rise' if rises else 'fall'}"
    if is_single:
        note += f" Subject {changes['subject'].iloc[0]}, from the {largest} down."
    else:
        note += f" A dot is one lesion of one subject. That with the {largest} is named at the right."
    if lines > _MOST_ROWS:
        total = counted(lines, "lesion" if is_single else "subject")
        note += f" Only the first {_MOST_ROWS} of {total} are drawn."
    if len(by_group) > len(shown):
        note += f" Left out: {counted(len(by_group) - len(shown), 'more panel')}; pick a variant."
    title = f"{chosen.name}: what each lesion does to {short(measure, 70)}"
    height = 1 + (0.16 if is_single else 0.26) * min(lines, _MOST_ROWS)
    picture, all_axes = panels(len(shown), title, note, (4.2, height), across=2)
    for axes, (label, own) in zip(all_axes, shown, strict=True):
        (_bars if is_single else _dots)(axes, own)
        axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)
        axes.xaxis.set_major_locator(MaxNLocator(5))
        axes.set_title(wrapped(label, 3))
        name = chosen.wording.name(measure.name, measure_label(measure, test.columns))
        axes.set_xlabel(wrapped(f"change in {name} from intact", 3))
        if axes is not all_axes[0]:
            axes.sharex(all_axes[0])
    all_axes[0].autoscale(axis="x")
    picture.points += [
        Point(label, f"subject {subject}", unit, change)
        for label, own in by_group.items()
        for subject, unit, change in zip(own["subject"], own["unit"], own["change"], strict=True)
    ]
    return picture


def _bars(axes: Axes, changes: pd.DataFrame) -> None:
    """Draws a bar for each of one network's costliest lesions."""
    first = changes.head(_MOST_ROWS)
    axes.barh(range(len(first)), first["change"], color=BLUE, height=0.7)
    axes.set_yticks(range(len(first)), list(map(short, first["unit"])))
    axes.set_ylim(len(first) - 0.4, -0.6)
    axes.set_ylabel(f"silenced (intact: {first['intact'].iloc[0]:.3g})")


def _dots(axes: Axes, changes: pd.DataFrame) -> None:
    """Draws a row of dots for each subject, since a unit of one is not that unit of another."""
    subjects = [own for _, own in changes.groupby("subject")][:_MOST_ROWS]
    for row, own in enumerate(subjects):
        costliest, *rest = own["change"]
        # Steps of the golden ratio spread the dots evenly over the row's height.
        spread = (np.arange(len(rest)) * 0.618 + 0.5) % 1 - 0.5
        size, is_dense = 12 if len(rest) < 50 else 5, len(changes) > _MOST_SHAPES
        axes.scatter(rest, row + 0.5 * spread, size, BLUE, alpha=0.6, linewidths=0, rasterized=is_dense)
        axes.scatter([costliest], [row], 22, ORANGE, marker="D", linewidths=0)
        ties = int(np.isclose(rest, costliest, rtol=1e-9, atol=0).sum())
        name = short(own["unit"].iloc[0]) + (f" and {ties:,} more" if ties else "")
        axes.text(1.02, row, name, color=ORANGE, transform=axes.get_yaxis_transform(), va="center")
    labels = [f"{own['subject'].iloc[0]} ({own['intact'].iloc[0]:.3g})" for own in subjects]
    axes.set_yticks(range(len(subjects)), labels)
    axes.set_ylim(len(subjects) - 0.4, -0.6)
    axes.set_ylabel("subject (intact)")
