"""Shows how far training has come, its present loss and the time left, on standard error."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta

from connlang.base.errors import counted
from connlang.baselines.pretrained import scoring_reported
from connlang.cli.terminal import tell

SECONDS_A_LINE = 20.0  # where there is no terminal, as in a log file


class Display:
    """The latest news of training. `show` is given the networks done, their number, and the news as text."""

    def __init__(self, show: Callable[[float, int, str], None]) -> None:
        self._show, self._loss = show, ""
        self._first: tuple[float, float] | None = None

    def loss(self, loss: float) -> None:
        self._loss = f", loss {loss:.3g}"

    def scoring(self, model: str, done: int, total: int) -> None:
        """Shows how much of its text a pretrained model has scored."""
        if total:
            self._show(done, total, f"{done / total:.0%} of {counted(total, 'token')} scored by {model}")

    def progress(self, done: float, total: int) -> None:
        """Shows how many subjects are done. The pace counts from the first report, for resumed runs."""
        now, left = time.monotonic(), ""
        began, before = self._first = self._first or (now, done)
        if done > before:
            left = f", {timedelta(seconds=round((now - began) * (total - done) / (done - before)))} left"
        self._show(done, total, f"{done / total:.0%} of {counted(total, 'network')}{self._loss}{left}")


@contextmanager
def progress_display(title: str) -> Iterator[Display]:
    """Shows progress as a bar on a terminal, and elsewhere as a line now and then."""
    with _bar(title) if sys.stderr.isatty() else nullcontext(_lines(title)) as show:
        display = Display(show)
        with scoring_reported(display.scoring):
            yield display


@contextmanager
def _bar(title: str) -> Iterator[Callable[[float, int, str], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    label, news = (
        TextColumn("{task.description}", markup=False),
        TextColumn("{task.fields[news]}", markup=False),
    )
    with Progress(label, BarColumn(), news, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=None, news="")
        yield lambda done, total, text: bar.update(task, completed=done, total=total, news=text)


def _lines(title: str) -> Callable[[float, int, str], None]:
    last = time.monotonic()

    def show(done: float, total: int, text: str) -> None:
        nonlocal last
        if done < total and time.monotonic() - last >= SECONDS_A_LINE:
            last = time.monotonic()
            tell(f"{title}: {text}")

    return show
