"""Keeps whatever an extension would change or remove, in `superseded/1.zip`, `2.zip` and so on.

They are archives, so that a script which gathers all of a folder's tables counts no row twice.
"""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from connlang.base.atomic import replacing
from connlang.base.errors import listing
from connlang.runs.earlier import EarlierGroup
from connlang.runs.store.checkpoints import Checkpoints
from connlang.runs.store.folder import RECORDS, START, SUPERSEDED, TESTS, WEIGHTS, RunFolder
from connlang.runs.store.outputs import is_signed, outputs_of
from connlang.runs.store.ownership import Ownership, is_temporary
from connlang.runs.store.storage import make_folder


def keep_superseded(old: RunFolder, new: RunFolder, groups: Mapping[str, EarlierGroup]) -> list[str]:
    """Puts a copy of each such file of the old run into the new one, and returns what to tell the user."""
    names = (f"{SUPERSEDED}/{number}.zip" for number in itertools.count(1))
    name = next(name for name in names if not os.path.lexists(old.path / name))
    changed, weights = list(_changed_files(old, new)), list(_changed_weights(old, new, groups))
    make_folder(new.path / SUPERSEDED)
    with (
        replacing(new.path / name) as file,
        ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive,
    ):
        for path in sorted({*changed, *weights}):
            archive.write(old.path / path, path)
    notes = [f"note: the results and files that the extension changed are kept in `{old.path / name}`"]
    if tests := sorted(Path(path).stem for path in changed if path.startswith(f"{TESTS}/")):
        notes.append(f"note: so is the old table of {listing(tests)}, whose rows or columns are now others")
    if weights:
        notes.append("note: so are the old last weights, which the longer training does not pass through")
    return notes


def _changed_files(old: RunFolder, new: RunFolder) -> Iterator[str]:
    """Yields the old run's files that the new one does not hold. A table is held if all its rows are."""
    ownership, outputs = Ownership(old), outputs_of(old)
    for path in old.files():
        if is_temporary(path) or path.split("/")[0] in (WEIGHTS, RECORDS, START):
            continue
        is_output = path in outputs and is_signed(old.path / path)
        if is_output or (ownership.owns(path) and not _holds(new, old, path, ownership.is_table(path))):
            yield path


def _holds(new: RunFolder, old: RunFolder, path: str, is_table: bool) -> bool:
    if not (is_table and new.store.has(path)):
        return new.store.has(path) and new.store.read(path) == old.store.read(path)
    with (new.path / path).open("rb") as after, (old.path / path).open("rb") as before:
        remaining = (line.rstrip(b"\r\n") for line in after)
        return all(line.rstrip(b"\r\n") in remaining for line in before)  # each search goes on from the last


def _changed_weights(old: RunFolder, new: RunFolder, groups: Mapping[str, EarlierGroup]) -> Iterator[str]:
    """Yields the old files of weights that are no checkpoint of the new run."""
    for folder, group in groups.items():
        for subject in range(1, group.subjects + 1):
            before = Checkpoints(old.store, group.folder, subject)
            updates, kept = before.updates(), set(Checkpoints(new.store, folder, subject).updates())
            if group.redoes_end:
                kept.difference_update(updates[-1:])
            yield from (before.weights_path(update) for update in updates if update not in kept)
