"""How many threads one network may learn on. No result depends on it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_THREADS = ContextVar("threads", default=1)


def thread_count() -> int:
    return _THREADS.get()


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    token = _THREADS.set(max(1, count))
    try:
        yield
    finally:
        _THREADS.reset(token)
