"""`learning` and `weight_change`: what happens along training."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, FuncFormatter, LogLocator, MaxNLocator, NullLocator

from connlang.base.errors import Mistake, counted, suggest
from connlang.figures.drawing.layout import legend, panels
from connlang.figures.drawing.marks import points_of
from connlang.figures.drawing.style import (
    GREY,
    MANY_SERIES,
    MOST_LOOKS,
    PALE,
    Picture,
    Point,
    looks,
    named_in_key,
    wrapped,
)
from connlang.figures.plots.alignment import EPOCH, Aligned, aligned
from connlang.figures.plots.contrast import contrast
from connlang.figures.row_means import NETWORK, baselines_of, beside_networks, measure_label
from connlang.figures.rows import tests_of
from connlang.figures.selection import GROUP, Selection, drawable, estimates
from connlang.model.includes import BASE
from connlang.runs.store.folder import SUMMARY, TRAINING
from connlang.tables.column import Column, by_name, headlines

_MOST_PANELS, _MOST_MARKERS = 20, 15
_LOG_RANGE = 1e6


class Curve(NamedTuple):
    """One measure over training. `rows` have a `value` for each series, subject and update.

    A series is in the column `GROUP`. The groups are the first, and any baselines follow them.
    """

    title: str
    measure: Column
    rows: pd.DataFrame


def learning(chosen: Selection) -> Picture:
    options = chosen.options
    if options.by or options.where:
        if options.layer:
            raise Mistake("`by` and `where` are about a test's rows, and `layer` about the loss of training")
        return contrast(chosen, is_over_time=True)
    only_tests, only_losses = options.test or options.measure, options.layer is not None
    curves = (
        [] if only_tests and not only_losses else _by_layer(chosen, "loss", "training: {}", "loss a tick")
    )
    tested, note = ([], "") if only_losses and not only_tests else _tested(chosen)
    tested, baselines = _with_baselines(chosen, tested)
    return _drawn(chosen, curves + tested, "learning", note, baselines)


def _with_baselines(chosen: Selection, curves: Sequence[Curve]) -> tuple[list[Curve], list[str]]:
    """Returns the curves with each baseline as a series beside the networks, and those series' names."""
    tests, names = {f"test: {test.name}": test for _, test in tests_of(chosen)}, dict[str, int]()
    by_place = {(each.title, each.measure.name): each for each in curves}
    for curve in curves:
        own = by_place.get((curve.title, "surprisal"))
        if own and (test := tests.get(curve.title)) and curve.measure.name in baselines_of(test):
            del by_place[curve.title, curve.measure.name]
            for name, rows in _different(chosen, curve):
                series = len(chosen.groups) + names.setdefault(name, len(names))
                own = own._replace(rows=pd.concat([own.rows, rows.assign(**{GROUP: series})]))
            by_place[curve.title, "surprisal"] = own
    return list(by_place.values()), list(names)


def _different(chosen: Selection, baseline: Curve) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yields a baseline's different curves, each with a name that says which groups have it."""
    alike: dict[bytes, tuple[list[str], pd.DataFrame]] = {}
    for place, rows in baseline.rows.groupby(GROUP):
        key = rows[["subject", "update", "value"]].to_numpy(float).tobytes()
        alike.setdefault(key, ([], rows))[0].append(chosen.label(chosen.groups[int(str(place))]))
    name = chosen.wording.name(beside_networks(chosen, baseline.measure.name))
    for groups, rows in alike.values():
        yield name if len(alike) == 1 else f"{name} of {' and of '.join(groups)}", rows


def weight_change(chosen: Selection) -> Picture:
    curves = _by_layer(chosen, "weight_change", "weights into {}", "mean squared change")
    note = "Each point is the change since the one before."
    if any((c.rows["value"] == 0).any() for c in curves):
        note += " A change of 0 has no place on a log axis."
    positives = (each.rows["value"][each.rows["value"] > 0] for each in curves)
    if any(len(each) and each.min() < _floor(each) for each in positives):
        note += " Changes under a millionth of the usual large ones lie below the axis."
    return _drawn(chosen, curves, "weight change", note, logarithmic=True)


def _rows(chosen: Selection, path: str, columns: list[str]) -> pd.DataFrame:
    """Returns those columns of a table, and the epoch if the run counts epochs."""
    if (epoch := chosen.epoch_column(path)) is None:
        return chosen.table(path, columns)
    return chosen.table(path, [*columns, epoch.name]).rename(columns={epoch.name: EPOCH})


def _by_layer(chosen: Selection, column: str, title: str, measure: str) -> list[Curve]:
    rows = _rows(chosen, TRAINING, ["layer", column]).rename(columns={column: "value"}).dropna(subset="value")
    layers, wanted = list(rows["layer"].unique()), chosen.options.layer
    if wanted is not None and layers and wanted not in layers:
        raise Mistake(f"no layer `{wanted}` has a {column.replace('_', ' ')}", hint=suggest(wanted, layers))
    shown = [name for name in layers if wanted in (None, name)]
    return [
        Curve(title.format(name), Column(measure, "number"), rows[rows["layer"] == name]) for name in shown
    ]


def _tested(chosen: Selection) -> tuple[list[Curve], str]:
    """Returns the tests' curves, and a note.

    Unless they are asked for, tests that ran only once make way for those that have a curve.
    """
    options, note = chosen.options, ""
    rows = _rows(chosen, SUMMARY, ["test", "measure", "value"])
    lacking, rows = rows[rows["value"].isna()], rows.dropna(subset="value")
    rows = rows if options.test is None else rows[rows["test"] == options.test]
    known, wanted = list(rows["measure"].unique()), None
    if options.measure is not None:
        wanted = known if options.measure == "all" else [name.strip() for name in options.measure.split(",")]
        if unknown := [name for name in wanted if name not in known]:
            raise Mistake(f"there is no measure `{unknown[0]}`", hint=suggest(unknown[0], known))
        rows = rows[rows["measure"].isin(wanted)]
    repeated = rows.groupby(["test", GROUP, "subject"])["update"].transform("nunique") > 1
    if repeated.any() and not repeated.all():
        kept = rows["test"].isin(rows["test"][repeated])
        once, rows = rows["test"][~kept].nunique(), rows[kept]
        note = f"Left out: {counted(once, 'test')} with one checkpoint." if once else ""
    curves = []
    for test, own in rows.groupby("test", sort=False):
        measures = [chosen.run.column(str(test), name) for name in own["measure"].unique()]
        for column in measures if wanted else headlines(measures):
            curves.append(Curve(f"test: {test}", column, own[own["measure"] == column.name]))
            note += _left_out(chosen, str(test), column.name, lacking)
    return curves, note.strip()


def _left_out(chosen: Selection, test: str, measure: str, lacking: pd.DataFrame) -> str:
    """Returns a note of the empty cells that a curve leaves out. `lacking` are the summary's empty rows."""
    groups, parts = chosen.run.manifest.groups, []
    own = (each for each in chosen.outcome.averages if (each.test, each.measure) == (test, measure))
    last = [each for each in own if groups[each.group] in chosen.groups]
    if empty := sum(each.empty for each in last):
        total = empty + sum(each.filled for each in last)
        whose = "" if chosen.options.subject is None else " of all subjects"
        parts.append(f"{empty:,} of {counted(total, 'row')}{whose} at the last checkpoint")
    lacking = lacking[(lacking["test"] == test) & (lacking["measure"] == measure)]
    if subjects := len(lacking.drop_duplicates([GROUP, "subject"])):
        parts.append(
            f"{counted(subjects, 'subject')} at {counted(lacking['update'].nunique(), 'checkpoint')}"
        )
    return f" Left out of {test}.{measure} as empty: {', and '.join(parts)}." if parts else ""


def _drawn(
    chosen: Selection,
    curves: Sequence[Curve],
    what: str,
    note: str,
    baselines: Sequence[str] = (),
    logarithmic: bool = False,
) -> Picture:
    groups, shown = chosen.groups, curves[:_MOST_PANELS]
    names = [*map(chosen.label, groups), *baselines]
    if baselines and names[0] == BASE and len(groups) == 1:
        names[0] = chosen.wording.name(NETWORK)
    points = [aligned(curve.rows) for curve in shown]
    notes = [
        chosen.averaging("bands", groups)
        if len(names) <= MOST_LOOKS
        else f"Means over subjects. {MANY_SERIES}",
        note,
        *dict.fromkeys(n for each in points for n in each.notes),
    ]
    if len(curves) > len(shown):
        notes.append(f"Left out: {counted(len(curves) - len(shown), 'more panel')}; pick a test or a layer.")
    picture, axes = panels(
        max(1, len(shown)),
        f"{chosen.name}: {what}",
        " ".join(filter(None, notes)),
        across=3 if len(shown) <= 9 else 4,
        keys=(len(named_in_key(len(names))) if len(names) > 1 else 0),
    )
    if not shown:
        axes[0].set(xlabel="updates", ylabel=what, xticks=[], yticks=[])
        axes[0].text(0.5, 0.5, "No update was logged.", color=GREY, ha="center", transform=axes[0].transAxes)
    for panel, curve, own in zip(axes, shown, points, strict=False):
        picture.points += _panel(panel, curve, own, logarithmic, names)
        measure, name = curve.measure, curve.title.rpartition(" ")[2]  # that of the test or the layer
        label = chosen.wording.name(measure.name, measure_label(measure.name, by_name([measure])))
        panel.set_title(wrapped(chosen.wording.name(name, curve.title), 1.9, 8.5))
        panel.set_ylabel(wrapped(label, 1.6) + ("\n(geometric mean)" if panel.get_yscale() == "log" else ""))
    if len(names) > 1:
        styles = looks(len(names))
        legend(picture, {names[n]: Line2D([], [], **styles[n]) for n in named_in_key(len(names))})
    return picture


def _panel(axes: Axes, curve: Curve, points: Aligned, logarithmic: bool, names: Sequence[str]) -> list[Point]:
    styles, shown = looks(len(names)), list[Point]()
    values = drawable(points.rows["value"])
    positive, last = values[values > 0], points.rows["x"].max()
    explodes = bool(positive.max() > 1000 * max(1, positive.median()))
    logarithmic = len(positive) > 0 and (logarithmic or explodes)
    axes.set_yscale("log" if logarithmic else "linear")
    once, places = points.rows["x"].nunique() == 1, sorted(points.rows[GROUP].unique())
    _scale(axes, values, logarithmic, curve.measure.unit == "share")
    for place, found in _means(points.rows, curve.measure, logarithmic).groupby(GROUP):
        style, name = styles[int(str(place))], names[int(str(place))]
        shown += points_of(f"{curve.title}, {curve.measure.name}", name, found.index.tolist(), found)
        if once:  # the groups would hide one another
            found.index += (places.index(place) - (len(places) - 1) / 2) / (len(places) + 1)
        if len(found) == 1:
            style = style | {"marker": style["marker"] or "."}
        step = max(1, len(found) // 6) if len(found) > _MOST_MARKERS else 1
        xs, ys = found.index.to_numpy(), found["mean"].to_numpy()
        axes.plot(xs, ys, markevery=step, markersize=3.2, clip_on=logarithmic, **style)
        if len(found) == 1:
            axes.vlines(found.index, found["low"], found["high"], style["color"])
        elif len(names) <= MOST_LOOKS:
            axes.fill_between(
                found.index, found["low"], found["high"], color=style["color"], alpha=0.16, lw=0
            )
    if once:
        axes.set_xticks([last], ["" if points.axis == "last checkpoint" else f"{last:,.10g}"])
        axes.set_xlim(last - 0.6, last + 0.6)
    else:
        axes.set_xlim(-0.03 * last, 1.03 * last)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(axis="y", color=PALE, linewidth=0.5)
    axes.set_xlabel(points.axis)
    return shown


def _means(rows: pd.DataFrame, measure: Column, logarithmic: bool) -> pd.DataFrame:
    """Returns the estimates of all groups, each with its group and under its `x`."""
    point = rows.groupby([GROUP, "x"]).ngroup().to_numpy()
    values = rows["value"].set_axis(point)
    found = _geometric(drawable(values)) if logarithmic else estimates(values, measure.bounds)
    return rows[[GROUP, "x"]].groupby(point).first().join(found, how="inner").set_index("x")


def _geometric(values: pd.Series[float]) -> pd.DataFrame:
    found = estimates(values[values > 0].transform(np.log10))
    return (10 ** found.clip(-150, 150)).assign(subjects=found["subjects"])


def _floor(positive: pd.Series[float]) -> float:
    """Returns the least value on a log axis. Far smaller ones would flatten all the rest."""
    return float(max(positive.min(), positive.quantile(0.9) / _LOG_RANGE))


def _scale(axes: Axes, values: pd.Series[float], logarithmic: bool, is_share: bool) -> None:
    """Fits the axis to the subjects' values, since the interval of two or three can be many times as wide."""
    if logarithmic:
        positive = values[values > 0]
        axes.set_ylim(_floor(positive) / 2, positive.max() * 2)
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, place: f"{value:g}"))
        is_narrow = positive.max() < 10 * positive.min()
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if is_narrow else (1,), numticks=6))
        axes.yaxis.set_minor_locator(NullLocator())
    elif is_share:
        axes.set_ylim(-0.03, 1.03)
    elif len(values):
        low, high = min(0, values.min()), max(0, values.max())
        axes.set_ylim(low, high + 0.15 * (high - low) if high > low else 1)
