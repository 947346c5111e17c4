"""The terminal: messages and the progress bar on standard error, and commands for the user to type."""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def tell(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def quoted(argument: str) -> str:
    """As it must be typed in this system's shell."""
    if os.name != "nt":
        return shlex.quote(argument)
    from subprocess import list2cmdline

    return list2cmdline([argument])


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float, int], None] | None]:
    """Only on a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    label, count = TextColumn("{task.description}", markup=False), TextColumn("{task.fields[count]}")
    with Progress(
        label, BarColumn(), count, TimeRemainingColumn(), console=Console(stderr=True), transient=True
    ) as bar:
        task = bar.add_task(title, total=None, count="")
        yield lambda done, total: bar.update(
            task, completed=done, total=total, count=f"{int(done)} of {total} networks"
        )
