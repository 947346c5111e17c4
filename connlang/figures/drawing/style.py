"""The look that all figures share, and the parts from which they are built."""

from __future__ import annotations

import io
import math
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from importlib.metadata import distribution
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import matplotlib.style
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from connlang.base.atomic import replacing
from connlang.base.errors import Mistake
from connlang.runs.store.outputs import PICTURE_FORMATS, PICTURE_SIGNATURE, make_way, signed

if TYPE_CHECKING:
    import pandas as pd

# Okabe and Ito's palette, which stays apart under each kind of colour blindness. Its yellow is too pale.
BLUE, ORANGE, GREEN, PURPLE, SKY, RED, GOLD = (
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#56B4E9", "#882255", "#E69F00",
)  # fmt: skip
INK, GREY, PALE = "#222222", "#666666", "#DDDDDD"
SIGNED = "RdBu_r"
_METADATA: dict[str, dict[str, str | None]] = {
    "png": {"Software": PICTURE_SIGNATURE},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None, "Producer": PICTURE_SIGNATURE},
}
_COLOURS = (BLUE, ORANGE, GREEN, PURPLE, SKY, RED, GOLD, INK)
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
_MARKERS = "os^DvPX"
MOST_LOOKS = 14
_ASPECT, _LEAST_PANEL = 1.2, 0.9  # a panel's best width for its height, and its least height in inches
_MARGIN, _LEAST_PITCH = 0.75, 0.12  # inches: beside an axis, and between two ticks
MANY_SERIES = "The lines run from dark to light, and have no intervals. The key names some."
_STYLE = {
    "font.family": ["DejaVu Sans", "IPAexGothic", "sans-serif"],  # the last is for a viewer of SVG
    "font.size": 8,
    "text.parse_math": False,  # a user's `$x^` is a word
    "text.color": INK,
    "axes.titlesize": 8.5,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # spares measuring every tick to place the title
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "legend.frameon": False,
    "image.composite_image": False,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # journals refuse Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "connlang",
}


@cache
def japanese_font() -> Path:
    """Returns the file of the Japanese font.

    Importing the font's package would change the user's rcParams, so only its file is taken.
    """
    path = Path(str(distribution("matplotlib-fontja").locate_file("matplotlib_fontja/fonts/ipaexg.ttf")))
    fontManager.addfont(path)
    return path


@contextmanager
def styled() -> Iterator[None]:
    japanese_font()
    with matplotlib.style.context(["default", _STYLE]):
        yield


class Point(NamedTuple):
    """A number that a figure shows. `low` and `high` end its interval."""

    panel: str
    series: str
    x: float | str
    value: float | None
    low: float | None = None
    high: float | None = None
    subjects: int | None = None


class Picture(Figure):
    """A figure in connlang's style.

    matplotlib makes ticks only as it draws, so the style must hold then too. `points` are the numbers that
    it shows, if it is a figure of points or lines. `caption` says what it shows and leaves out, whether
    or not it `shows_caption`. Each of the `fitters` lays some part out again for a new width.
    """

    def __init__(self, title: str, note: str, width: float, room: float) -> None:
        """Makes a figure with a heading. `room` is the height below the heading, in inches."""
        super().__init__()
        self.points: list[Point] = []
        self.fitters: list[Callable[[], None]] = []
        self.caption, self.shows_caption = note.strip(), True
        self._title, self.natural_room = title, room
        self._heading: tuple[Text, Text] = (
            self.text(0, 0, "", size=11, va="top"),
            self.text(0, 0, "", color=GREY, va="top"),
        )
        self.arrange(width)

    def arrange(self, width: float, height: float | None = None, title: str | None = None) -> None:
        """Fits the heading to a width, and the rest below it. With no `height`, the rest keeps its own."""
        self.set_label(" ".join((self._title if title is None else title).split()))
        if title is None:
            title = self._title if self.shows_caption else ""
        title = wrapped(title, width - 0.3, 11)
        note = wrapped(self.caption, width - 0.3, lines=None) if self.shows_caption else ""
        below_title = 0.14 + 0.19 * len(title.splitlines())
        heading = below_title + 0.145 * len(note.splitlines()) + 0.06 if title or note else 0
        height = height or self.natural_room + heading
        if height - heading < min(1, self.natural_room):
            message = f"at this width, the figure must be at least {heading + 1.05:.1f} inches high"
            raise Mistake(message, hint="or leave out its caption" if note else None)
        self.set_size_inches(width, height)
        for text, written, top in zip(self._heading, (title, note), (0.1, below_title), strict=True):
            text.set(text=written, position=(0.12 / width, 1 - top / height))
        self.room = 0.0, 0.0, 1.0, 1 - heading / height
        if engine := self.get_layout_engine():
            engine.set(rect=self.room)  # type: ignore[call-arg]
        elif self.axes:
            self.axes[0].set_position(self.room)
        for fit in self.fitters:
            fit()

    @property
    def numbers(self) -> pd.DataFrame:
        """A row for each point."""
        import pandas as pd

        return pd.DataFrame(self.points, columns=Point._fields)

    def draw(self, renderer: RendererBase) -> None:
        with styled():
            super().draw(renderer)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with styled():
            super().savefig(*arguments, **options)

    def encoded(self, form: str, dpi: int = 200) -> bytes:
        """Returns the figure as a file's bytes.

        No date is written, so the same figure gives the same bytes.
        """
        file = io.BytesIO()
        self.savefig(file, format=form, dpi=dpi, metadata=_METADATA[form])
        return file.getvalue()

    def outlined(self) -> bytes:
        """Returns the figure as SVG with its letters drawn, so that it needs no font."""
        file = io.BytesIO()
        with styled(), matplotlib.rc_context({"svg.fonttype": "path"}):
            super().savefig(file, format="svg", metadata=_METADATA["svg"])
        return file.getvalue()

    def _repr_png_(self) -> bytes:
        return self.encoded("png", 110)


def format_of(path: Path) -> str:
    if (form := path.suffix.lower()[1:]) not in PICTURE_FORMATS:
        raise Mistake(f"cannot write a figure as `{path}`", hint="end the name in .png, .svg or .pdf")
    return form


def save(picture: Picture, path: Path) -> None:
    data = picture.encoded(form := format_of(path))
    with replacing(make_way(path)) as partial:
        partial.write_bytes(signed(data) if form == "svg" else data)


def look(number: int, **changes: Any) -> dict[str, Any]:
    """Returns the style of a series.

    For print in grey, each of the first `MOST_LOOKS` has a marker of its own: the second seven are hollow.
    """
    hollow = {"markerfacecolor": "white"} if number // len(_MARKERS) % 2 else {}
    return (
        hollow
        | {
            "color": _COLOURS[number % len(_COLOURS)],
            "linestyle": _DASHES[number % len(_DASHES)],
            "marker": _MARKERS[number % len(_MARKERS)],
        }
        | changes
    )


def looks(count: int) -> list[dict[str, Any]]:
    """Returns the styles of so many series. Past `MOST_LOOKS`, they are thin lines from dark to light."""
    if count <= MOST_LOOKS:
        return [look(number) for number in range(count)]
    shade_at = colormaps["viridis"]  # each look-up makes a copy
    shades = (shade_at(0.92 * number / (count - 1)) for number in range(count))
    return [{"color": shade, "linestyle": "-", "marker": "", "linewidth": 0.8} for shade in shades]


def named_in_key(count: int) -> list[int]:
    """Returns which of so many series a legend names."""
    return list(range(count)) if count <= MOST_LOOKS else [round(n * (count - 1) / 5) for n in range(6)]


@lru_cache(4096)
def inches(text: str, size: float = 8) -> float:
    """Returns the width of the longest line."""
    font = FontProperties(size=size)
    widths = (text_to_path.get_text_width_height_descent(line, font, False)[0] for line in text.split("\n"))
    return max(widths) / 72


def short(text: object, most: int = 24) -> str:
    line = " ".join(str(text).split())
    return line if len(line) <= most else line[: most - 1] + "…"


def wrapped(text: str, width: float, size: float = 8, lines: int | None = 4) -> str:
    """Returns text broken to fit a width in inches."""
    room = max(8, int(0.94 * len(text) * width / max(inches(text, size), 0.01)))
    return (
        text if inches(text, size) <= width else textwrap.fill(text, room, max_lines=lines, placeholder=" …")
    )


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
    """Hides each axis's label that the panel to its left, or that below it, has too."""
    columns = _columns_of(all_axes[0])
    for number, axes in enumerate(all_axes):
        left, below = all_axes[number - 1 : number], all_axes[number + columns : number + columns + 1]
        axes.yaxis.label.set_visible(not (number % columns and left[0].get_ylabel() == axes.get_ylabel()))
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
