"""What a user can change in any figure, and the file of the numbers that it shows."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path

from connlang.base.atomic import replacing
from connlang.base.errors import Mistake, counted
from connlang.corpus.writing import write_workbook
from connlang.figures.drawing.style import Picture, Point
from connlang.runs.store.outputs import make_way
from connlang.runs.store.records import csv_line
from connlang.semantics.expressions import as_number
from connlang.study.figure_kinds import LEAST_INCHES, MOST_INCHES


@dataclass(frozen=True)
class Finish:
    """A figure's title, axis labels, size in inches and vertical range, and whether it has a caption."""

    title: str | None = None
    xlabel: str | None = None
    ylabel: str | None = None
    size: tuple[float, float] | None = None
    ylim: tuple[float, float] | None = None
    caption: bool = True

    @classmethod
    def of(cls, given: Mapping[str, object]) -> Finish:
        texts = {name: value for name, value in given.items() if name not in ("size", "ylim", "caption")}
        for name, value in texts.items():
            if not isinstance(value, str):
                raise Mistake(f"`{name}` needs text, not {value!r}")
        if not isinstance(caption := given.get("caption", True), bool):
            raise Mistake(f"`caption` is True or False, not {caption!r}")
        size = _size(given["size"]) if "size" in given else None
        ylim = _range(given["ylim"]) if "ylim" in given else None
        return cls(**texts, size=size, ylim=ylim, caption=caption)  # type: ignore[arg-type]

    def applied(self, picture: Picture) -> Picture:
        labelled = [axes for axes in picture.axes if axes.axison and axes.get_label() != "<colorbar>"]
        if not labelled and (self.xlabel or self.ylabel):
            raise Mistake("this figure has no axes to label")
        for axes in labelled:
            axes.set(
                **{name: text for name in ("xlabel", "ylabel") if (text := getattr(self, name)) is not None}
            )
        if self.ylim:
            self._limit(picture, *self.ylim)
        picture.shows_caption = self.caption
        if self != Finish():
            width, height = self.size or (picture.get_figwidth(), None)
            picture.arrange(width, height, self.title)
        return picture

    def _limit(self, picture: Picture, low: float, high: float) -> None:
        for axes in picture.axes:
            if low <= 0 and axes.get_yscale() == "log":
                raise Mistake("an axis of this figure is logarithmic, so `ylim` must be above 0")
            axes.set_ylim(low, high)
        if hidden := sum(each.value is not None and not low <= each.value <= high for each in picture.points):
            picture.caption += f" Off the axis: {counted(hidden, 'point')}."


FINISHING = tuple(each.name for each in fields(Finish))


def _size(given: object) -> tuple[float, float]:
    parts = (
        re.split(r"[x×,]", given) if isinstance(given, str) else given if isinstance(given, Iterable) else ()
    )
    numbers = [as_number(str(part)) or 0 for part in parts]
    if len(numbers) != 2 or not all(LEAST_INCHES <= number <= MOST_INCHES for number in numbers):
        raise Mistake(
            f"a size is a width and a height from {LEAST_INCHES} to {MOST_INCHES} inches, such as 6x4"
        )
    return numbers[0], numbers[1]


def _range(given: object) -> tuple[float, float]:
    parts = given.split(",") if isinstance(given, str) else given if isinstance(given, Iterable) else ()
    match [as_number(str(part)) for part in parts]:
        case [float(low), float(high)] if low < high:
            return low, high
    raise Mistake("`ylim` is the lowest and the highest value on the axis, such as 0,1")


def check_numbers_path(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise Mistake(f"cannot write a figure's numbers as `{path}`", hint="end the name in .csv or .xlsx")


def write_numbers(picture: Picture, path: Path) -> None:
    check_numbers_path(path)
    if not picture.points:
        hint = "in Python, `network.trace` and `network.weights` have activations and weights"
        raise Mistake("this kind of figure cannot write its numbers", hint=hint)
    if path.suffix.lower() == ".xlsx":
        write_workbook({"numbers": (list(Point._fields), picture.points)}, make_way(path))
        return
    with replacing(path) as partial:
        partial.write_bytes("".join(map(csv_line, [Point._fields, *picture.points])).encode())
