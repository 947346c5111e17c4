"""`published`: each result beside the value that the paper gives for it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from connlang.base.errors import counted
from connlang.corpus.items import Cell
from connlang.figures.drawing.layout import legend, panels
from connlang.figures.drawing.style import BLUE, GREY, ORANGE, PALE, Picture, Point, inches, short
from connlang.figures.plots.results import result_names, results
from connlang.figures.result_tables import level_text
from connlang.figures.result_values import ResultValue, groups_at, intervals_note, meeting, saved_values
from connlang.figures.selection import DoesNotApply, Selection
from connlang.model.includes import BASE
from connlang.runs.store.manifest import Result
from connlang.study.figure_kinds import RESULT

_MOST_ROWS = 60
_OURS: dict[str, Any] = {"color": BLUE, "marker": "o", "linestyle": ""}
_THEIRS: dict[str, Any] = {"color": ORANGE, "marker": "D", "linestyle": "", "markerfacecolor": "none"}


def published(chosen: Selection) -> Picture:
    if chosen.options.by is not None:
        return results(chosen, with_published=True)
    found = [each for each in chosen.outcome.results if groups_at(chosen, each.variant, each.swept)]
    names = result_names(chosen)[0] if chosen.options.result else [each.name for each in found]
    values = list(saved_values(chosen, names))
    kept = set(map(id, meeting(chosen, values) if values else values))
    pairs = zip((each for each in found if each.name in names), values, strict=True)
    given = [(each, value) for each, value in pairs if each.published and id(value) in kept]
    numeric = [pair for pair in given if None not in (pair[0].published_value, pair[0].estimate.mean)]
    if not numeric:
        hint = "write one beside a result, as in `result gain = ... (published=0.5)`"
        raise DoesNotApply("no result of this run has a published number", hint=hint)
    labels, shown, drawn = zip(*_rows(chosen, numeric)[:_MOST_ROWS], strict=True)
    note = "Bars are 95% intervals over subjects." + intervals_note(drawn)
    if left_out := len(given) - len(shown):
        note += (
            f" Left out: {counted(left_out, 'result')} with no number to compare, or past {_MOST_ROWS} rows."
        )
    ticks = [short(each, 70) for each in labels]
    size = max(map(inches, ticks)) + 4.2, 0.7 + 0.19 * len(shown)
    picture, (axes,) = panels(1, f"{chosen.name}: ours and the published values", note, size, keys=2)
    _draw(axes, shown, ticks)
    for label, each in zip(labels, shown, strict=True):
        picture.points += [
            Point("", "ours", label, *each.estimate),
            Point("", "published", label, each.published_value),
        ]
    ours, theirs = map(chosen.wording.name, ("ours", "published"))
    legend(picture, {ours: Line2D([], [], **_OURS), theirs: Line2D([], [], **_THEIRS)})
    return picture


def _rows(
    chosen: Selection, pairs: Sequence[tuple[Result, ResultValue]]
) -> list[tuple[str, Result, ResultValue]]:
    """Returns each result with the name of its row, in the order that is asked for."""
    wording, levels = chosen.wording, dict[str, list[Cell]]()
    for each, _ in pairs:
        for name, level in {RESULT: each.name, **each.cell}.items():
            if level not in levels.setdefault(name, []):
                levels[name].append(level)

    def rank(result: Result) -> list[int]:
        cell = {RESULT: result.name, **result.cell}
        return [wording.ranked(name, levels[name]).index(levels[name].index(cell[name])) for name in cell]

    def text(name: str, level: Cell) -> str:
        return wording.labels(name, levels[name]).get(levels[name].index(level), level_text(level))

    def label(result: Result) -> str:
        """Returns the name of a row. A result's own label says which variant it is of."""
        swept = {name: value for name, value in result.swept.items() if name not in result.cell}
        is_placed = "variant" not in result.cell and (swept or not result.label)
        parts = [wording.name(result.variant)] * (result.variant != BASE)
        parts += [
            wording.labels(name, [value]).get(0, f"{name}={value}") for name, value in swept.items() if value
        ]
        place = ", ".join(parts) if is_placed else ""
        cell = ", ".join(text(name, level) for name, level in result.cell.items())
        name = wording.name(result.name, result.label)
        return (f"({place}) " if place else "") + name + (f": {cell}" if cell else "")

    ordered = sorted(pairs, key=lambda pair: rank(pair[0])) if chosen.options.order else pairs
    return [(label(each), each, value) for each, value in ordered]


def _draw(axes: Axes, shown: Sequence[Result], labels: Sequence[str]) -> None:
    rows = range(len(shown))
    for row, (_, low, high, _) in enumerate(each.estimate for each in shown):
        if low is not None and high is not None:
            axes.hlines(row, low, high, BLUE, linewidth=1)
    axes.plot([each.estimate.mean or 0 for each in shown], rows, **_OURS)
    axes.plot([each.published_value or 0 for each in shown], rows, **_THEIRS)
    axes.axvline(0, color=GREY, linewidth=0.5)
    axes.set_yticks(rows, labels)
    axes.set_ylim(len(shown) - 0.4, -0.6)
    axes.grid(axis="y", color=PALE, linewidth=0.5)
    axes.set_xlabel("value")
