"""The lock that lets one process at a time write to a run folder."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from connlang.errors import Mistake, RunFailure
from connlang.runs.storage import make_folder

LOCK = ".lock"


class FolderBusy(Mistake):
    """Another run holds the folder's lock."""


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system lifts the lock when its process ends, however it ends."""
    from filelock import FileLock, Timeout

    if os.path.isfile(folder):  # noqa: PTH113
        raise Mistake(f"`{folder}` is a file, but a run needs a folder")
    make_folder(folder)
    lock = FileLock(folder / LOCK, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise FolderBusy(
            f"another run is writing to `{folder}`", hint="wait, or choose another folder"
        ) from None
    except OSError as error:
        raise RunFailure(f"cannot write to `{folder}`: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()
