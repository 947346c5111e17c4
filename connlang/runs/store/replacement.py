"""Puts a new run in the place of an old one, so that one of the two is whole at every moment.

The new run is made in a folder inside the old one. Once it is finished, readers take it for the run, and its
files are linked into place. If that is interrupted, the next command that writes to the folder completes it.
"""

from __future__ import annotations

import os
import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path

from connlang.base.atomic import PARTIAL_PREFIX, move_into_place
from connlang.base.errors import Mistake, RunFailure, warn
from connlang.runs.store.folder import EARLIER, MANIFEST, RESULTS, SOURCES, RunFolder, as_recorded
from connlang.runs.store.manifest import Sources
from connlang.runs.store.outputs import REPORT, WORKBOOK, is_signed, keep_aside, outputs_of
from connlang.runs.store.ownership import Ownership, is_temporary
from connlang.runs.store.storage import make_folder


def refuse_losses(folder: RunFolder, paths: Iterable[str], sources: Sources) -> None:
    """Raises a mistake if a run with those files and sources would take the place of a user's file.

    That leaves out the table of results, whose name users' own scripts may well write to.
    """
    ownership, coming = Ownership(folder), {path.casefold(): path for path in paths if path != RESULTS}
    coming |= {f"{SOURCES}/{key}".casefold(): f"{SOURCES}/{key}" for key in sources.files}
    folders = {parent.as_posix() for path in coming for parent in Path(path).parents}
    for path in folder.files():
        if (path.casefold() in coming or path.casefold() in folders) and not ownership.owns(path):
            digest = sources.files.get(coming.get(path.casefold(), "").removeprefix(f"{SOURCES}/"))
            if not (
                digest and path.startswith(f"{SOURCES}/") and as_recorded(folder.store.read(path), digest)
            ):
                raise would_be_lost(folder.path / path, is_edited=ownership.wrote(path))
    for path in coming.values():
        if (folder.path / path).is_dir():
            raise would_be_lost(folder.path / path, is_edited=False)


def make_room(folder: RunFolder, paths: Iterable[str], sources: Sources) -> None:
    """Checks once more that those files replace no user's, and renames a user's own table of results."""
    refuse_losses(folder, paths, sources)
    if folder.store.has(RESULTS) and not Ownership(folder).owns(RESULTS):
        keep_aside(folder.path / RESULTS)


def would_be_lost(file: Path, is_edited: bool) -> Mistake:
    cause = "was changed after the run" if is_edited else "is not this run's own"
    return Mistake(f"`{file}` {cause}, and would be lost", hint="move it away, or choose another folder")


def new_files(folder: RunFolder) -> list[str]:
    """Returns the files of the replacement that are part of the run."""
    return [path for path in folder.replacement.files() if path != EARLIER and not is_temporary(path)]


def install(folder: RunFolder) -> None:
    """Moves a finished replacement in, if there is one."""
    if folder.current() is folder:
        return
    ownership, coming, outputs = Ownership(folder), new_files(folder), outputs_of(folder)
    folder.remove(path for path in set(folder.files()) - set(coming) if ownership.owns(path))
    redrawn = set(outputs_of(folder.replacement)) - {REPORT, WORKBOOK}  # an edited one is then set aside
    for name in outputs:
        if is_signed(folder.path / name):
            folder.remove([name])
        elif folder.store.has(name) and name not in redrawn:
            message = f"warning: `{folder.path / name}` may be your own work, so it stays, out of date"
            warn([message])
    for path in sorted(coming, key=lambda path: path == MANIFEST):
        _link(folder.replacement.path / path, folder.path / path)
    discard(folder)


def _link(source: Path, target: Path) -> None:
    make_folder(target.parent)
    partial = target.with_name(PARTIAL_PREFIX + secrets.token_hex(4))
    try:
        try:
            os.link(source, partial)
        except OSError:  # a memory stick has no links
            shutil.copyfile(source, partial)
        move_into_place(partial, target)
        partial.unlink(missing_ok=True)  # a rename between two links to one file leaves both
    except OSError as error:
        raise RunFailure(
            f"cannot write `{target}`: {error.strerror}; is it open in another program?"
        ) from None


def discard(folder: RunFolder) -> None:
    """Removes the replacement, beginning with what makes it a run."""
    replacement = folder.replacement
    if replacement.path.is_dir():
        replacement.remove([MANIFEST])
        try:
            shutil.rmtree(replacement.path)
        except OSError as error:
            raise RunFailure(f"cannot remove `{replacement.path}`: {error.strerror}") from None
