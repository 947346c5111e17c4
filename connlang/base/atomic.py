"""Files that appear whole or not at all."""

from __future__ import annotations

import errno
import os
import secrets
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from connlang.base.errors import ConnlangError, Mistake, RunFailure

PARTIAL_PREFIX = ".partial-"  # how the leftovers of a killed process are known
_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6)  # seconds before each new try at a rename
_WINDOWS_LONGEST_PATH = 259


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """An empty file beside `path`, which takes its place if the block ends well.

    It has the same suffix, since NumPy and matplotlib choose their format by that.
    """
    target = Path(os.path.realpath(path))  # a symbolic link stays one
    partial = None
    try:
        if target.is_dir():
            raise Mistake(f"cannot write `{path}`: it is a folder", hint="name a file inside it")
        partial = _new_file(target.parent, path.suffix)
        yield partial
        with partial.open("r+b") as written:
            os.fsync(written.fileno())
        move_into_place(partial, target)
        partial = None  # its name is free again, and may be another process's by now
        _flush_folder(target.parent)
    except OSError as error:
        raise _failure(path, error) from None
    finally:
        if partial is not None:
            with suppress(OSError):
                partial.unlink()


def move_into_place(source: Path, target: Path) -> None:
    """Renames a file or a folder, in place of any file at `target`, or raises `OSError`.

    On Windows a virus scanner holds a new file for a moment, so a refusal is tried again for three seconds.
    """
    for pause in _PAUSES:
        try:
            source.replace(target)
        except PermissionError:
            time.sleep(pause)
        else:
            return
    source.replace(target)


def _new_file(folder: Path, suffix: str) -> Path:
    """An empty file of an unused name, which is short because Windows limits the length of a path."""
    while True:
        path = folder / f"{PARTIAL_PREFIX}{secrets.token_hex(2)}{suffix}"
        with suppress(FileExistsError):
            path.touch(exist_ok=False)
            return path


def _flush_folder(folder: Path) -> None:
    """Makes the new name last through a power cut. Windows cannot open a folder, and has no need to."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _failure(path: Path, error: OSError) -> ConnlangError:
    tried = str(error.filename2 or error.filename)
    if (
        sys.platform == "win32"
        and isinstance(error, FileNotFoundError)
        and len(tried) > _WINDOWS_LONGEST_PATH
    ):
        return Mistake(
            f"cannot write `{path}`: its full path is too long for Windows",
            hint="work in a folder with a shorter path, such as C:\\labs",
        )
    if not os.path.isdir(path.parent):  # noqa: PTH112 (false for any impossible name, unlike Path's)
        return Mistake(f"cannot write `{path}`: there is no folder `{path.parent}`")
    if error.errno == errno.ENOSPC:
        return RunFailure(f"cannot write `{path}`: the disk is full")
    hint = "; is it open in another program, or is its folder read-only?"
    cause = f"{error.strerror or error}{hint if isinstance(error, PermissionError) else ''}"
    return RunFailure(f"cannot write `{path}`: {cause}")
