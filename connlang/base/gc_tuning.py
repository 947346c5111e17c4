"""Keeps Python's collector of cycles out of work that makes many lasting objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


def collect_seldom() -> None:
    """For a process of connlang's own: most of what it makes lasts, so looking often is time lost."""
    gc.set_threshold(100_000)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Items and nonterminals have no cycles, and looking for some would take up to a third of the time."""
    if not gc.isenabled():  # whoever turned it off, perhaps another thread, will turn it on
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
