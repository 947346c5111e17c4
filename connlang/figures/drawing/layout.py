"""Lays out a figure's panels, legend and ticks, and does so again when it is given another size."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, cast

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from connlang.base.errors import Mistake
from connlang.figures.drawing.style import Picture, inches, short, wrapped

_ASPECT, _LEAST_PANEL = 1.2, 0.9  # a panel's best width for its height, and its least height in inches
_MARGIN, _LEAST_PITCH = 0.75, 0.12  # inches: beside an axis, and between two ticks


def canvas(width: float, height: float, title: str, note: str = "") -> tuple[Picture, Axes]:
    """Returns bare axes that are measured in inches from the lower left."""
    picture = Picture(title, note, width, height)
    axes = picture.add_axes(picture.room, xlim=(0, width), ylim=(0, height), autoscale_on=False)
    axes.set_axis_off()
    return picture, axes


def panels(
    count: int, title: str, note: str, size: tuple[float, float] = (2.6, 2.1), across: int = 3, keys: int = 0
) -> tuple[Picture, list[Axes]]:
    """Returns axes in rows, with room below for a legend of `keys` entries."""
    rows = math.ceil(count / across)
    columns = math.ceil(count / rows)
    width = max(5.0, columns * size[0])
    height = (
        rows * max(size[1], 3.0 if count == 1 else 0) + 0.18 * math.ceil(keys / 2) + (0.15 if keys else 0)
    )
    picture = Picture(title, note, width, height)
    picture.set_layout_engine("constrained", rect=picture.room, w_pad=0.08, h_pad=0.06)
    grid = picture.add_gridspec(rows, columns)
    all_axes = [picture.add_subplot(grid[divmod(number, columns)]) for number in range(count)]
    picture.fitters.append(partial(_fit_grid, picture, all_axes, width))
    return picture, all_axes


def _fit_grid(picture: Picture, all_axes: Sequence[Axes], first_width: float) -> None:
    """Puts the panels of a figure that has been given another size into the rows that leave them largest."""
    width, height, count = picture.get_figwidth(), picture.get_figheight() * picture.room[3], len(all_axes)
    if width == first_width and abs(height - picture.natural_room) < 1e-6:
        return

    def side(columns: int) -> float:
        return min(width / columns / _ASPECT, height / math.ceil(count / columns))

    columns = max(range(1, count + 1), key=side)
    if side(columns) < _LEAST_PANEL and count > 1:
        hint = "give a larger size, or show fewer with `where`, `variant` or `by`"
        raise Mistake(
            f"{count} panels do not fit in {width:g} by {picture.get_figheight():g} inches", hint=hint
        )
    grid = picture.add_gridspec(math.ceil(count / columns), columns)
    for number, axes in enumerate(all_axes):
        axes.set_subplotspec(grid[divmod(number, columns)])


def _columns_of(axes: Axes) -> int:
    place = axes.get_subplotspec()
    return place.get_gridspec().ncols if place else 1


def spare_labels(all_axes: Sequence[Axes]) -> None:
    """Hides the labels, and the slanted ticks, that the panel to the left or the one below has too."""
    columns = _columns_of(all_axes[0])
    for number, axes in enumerate(all_axes):
        left, below = all_axes[number - 1 : number], all_axes[number + columns : number + columns + 1]
        axes.yaxis.label.set_visible(not (number % columns and left[0].get_ylabel() == axes.get_ylabel()))
        is_slanted = bool(below) and any(each.get_rotation() for each in all_axes[-1].get_xticklabels())
        axes.tick_params(labelbottom=not is_slanted)
        axes.xaxis.label.set_visible(not (below and below[0].get_xlabel() == axes.get_xlabel()))


def legend(picture: Picture, entries: Mapping[str, Artist], title: str | None = None) -> None:
    """Puts a legend below the figure. Labels are set afterwards, since it drops those that begin with `_`."""

    def fit() -> None:
        width = picture.get_figwidth()
        labels = [wrapped(short(label, 120), width - 0.8) for label in entries]
        columns = max(1, int(width / (max(map(inches, labels)) + 0.75)))
        rows = math.ceil(len(labels) / columns)
        picture.legends.clear()
        key = picture.legend(
            list(entries.values()),
            ["x"] * len(labels),
            loc="outside lower center" if picture.get_layout_engine() else "lower center",
            ncols=math.ceil(len(labels) / rows),
            handlelength=3,
            title=title,
        )
        for text, label in zip(key.get_texts(), labels, strict=True):
            text.set_text(label)

    fit()
    picture.fitters.append(fit)


def name_ticks(axes: Axes, labels: Sequence[str], are_steps: bool = False) -> None:
    """Labels 0, 1, ... along the horizontal axis.

    Labels that would touch are broken between words, or else set on a slant. If they `are_steps` of
    an item and too many, some are shown, each with its number.
    """
    picture = cast(Picture, axes.figure)
    whole = ["\n".join(short(line, 80) for line in label.split("\n")[:5]) for label in labels]

    def fit() -> None:
        room = max(0.3, picture.get_figwidth() / _columns_of(axes) - _MARGIN) / len(labels)
        step = math.ceil(3 * _LEAST_PITCH / room) if are_steps and room < _LEAST_PITCH else 1
        texts = [f"{text}\n{n * step + 1}" for n, text in enumerate(whole[::step])] if step > 1 else whole
        broken = [text if "\n" in text else _broken(text, room * step - 0.05) for text in texts]
        fits = max(map(inches, broken)) + 0.05 <= room * step and all(t.count("\n") < 5 for t in broken)
        slant: dict[str, Any] = {"rotation": 0, "ha": "center"} if fits else {"rotation": 45, "ha": "right"}
        slant["rotation_mode"] = "default" if fits else "anchor"
        axes.set_xticks(range(0, len(labels), step), broken if fits else texts, **slant)
        axes.set_xlim(-0.5, len(labels) - 0.5)

    fit()
    picture.fitters.append(fit)


def _broken(text: str, width: float) -> str:
    """Returns text on up to three lines that fit a width in inches, if spaces allow it; else as it is."""
    if inches(text) <= width:
        return text
    lines = textwrap.wrap(text, max(1, int(len(text) * width / inches(text))), break_long_words=False)
    return "\n".join(lines) if len(lines) <= 3 else text
