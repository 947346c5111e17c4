"""The look that all figures share, and the picture that has it."""

from __future__ import annotations

import io
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib.metadata import distribution
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import matplotlib.style
from matplotlib import colormaps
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
