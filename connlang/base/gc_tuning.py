"""Keeps Python's collector of cycles out of work that makes many lasting objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


def collect_seldom(objects: int = 1_000_000) -> None:
    """Makes the collector run seldom in a process of connlang's own, most of whose objects last.

    It runs when there are so many new `objects`. A command that makes fewer never pays for it.
    """
    gc.set_threshold(objects)


def collect_young() -> None:
    """Frees the cycles that recent work has left. They are few, but may hold large arrays."""
    gc.collect(1)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pauses the collector, which would spend up to a third of the time on items that have no cycles."""
    if not gc.isenabled():  # whoever turned it off, perhaps another thread, will turn it on
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
