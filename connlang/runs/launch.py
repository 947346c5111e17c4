"""Starts a run, or takes an interrupted one up again."""

from __future__ import annotations

import os
from contextlib import ExitStack
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from connlang.errors import Mistake, Span, listing
from connlang.files import Snapshot, text_source
from connlang.runs.assembly import assemble
from connlang.runs.cluster import connected, run_on_cluster
from connlang.runs.design import Design, Order, whole_number
from connlang.runs.folder import SOURCES, RunFolder
from connlang.runs.lock import locked
from connlang.runs.manifest import Manifest
from connlang.runs.workers import Progress, available_cores, run_locally

_HINT = "undo the change, or start afresh in another folder"


def resumed_order(order: Order, folder: RunFolder) -> Order:
    """What is not asked for again is as it was."""
    return order.completed_by(folder.manifest()) if folder.holds_run() else order


def launch(
    design: Design,
    folder: RunFolder,
    *,
    resume: bool = False,
    overwrite: bool = False,
    jobs: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> None:
    processes = available_cores() if jobs is None else whole_number(jobs, "jobs", 1, 4096)
    progress = progress or (lambda done, total: None)
    if resume and overwrite:
        raise Mistake("a run can be resumed or overwritten, but not both")
    with ExitStack() as stack:
        client = None if client is None else stack.enter_context(connected(client))
        _refuse_foreign(folder)
        stack.enter_context(locked(folder.path))
        if not _prepare(design, folder, resume, overwrite):
            return
        if client is None:
            run_locally(design, folder, processes, progress)
        else:
            run_on_cluster(design, folder, client, progress)
        folder.write_manifest(replace(design.manifest, finished=True, outcome=assemble(design, folder)))
        folder.tidy()


def _refuse_foreign(folder: RunFolder) -> None:
    """This comes before the lock, which would leave its file among the user's."""
    if os.path.isdir(folder.path) and (found := folder.foreign_files()) and not folder.holds_run():  # noqa: PTH112
        message = f"`{folder.path}` is not a run folder, and holds {listing(found, most=3)}"
        raise Mistake(message, hint="choose a new or empty folder")


def _prepare(design: Design, folder: RunFolder, resume: bool, overwrite: bool) -> bool:
    """Whether there is work to do."""
    if folder.holds_run() and resume:
        earlier = folder.manifest()
        _refuse_changes(earlier, design, folder)
        if earlier.finished:
            folder.tidy()
        else:
            folder.write_sources(design.snapshot)
        return not earlier.finished
    if folder.holds_run() and not overwrite:
        hint = "resume it (--resume), overwrite it (--overwrite), or choose another folder"
        raise Mistake(f"`{folder.path}` already holds a run", hint=hint)
    folder.begin(design.manifest, design.snapshot)
    return True


def _refuse_changes(earlier: Manifest, design: Design, folder: RunFolder) -> None:
    now = design.manifest
    for key, digest in now.sources.files.items():
        if earlier.sources.files.get(key) != digest:
            raise _changed_file(key, design.snapshot, folder)
    for name in ("seed", "parameters", "sweep", "variants", "backend", "dtype"):
        if (before := getattr(earlier, name)) != (after := getattr(now, name)):
            message = f"cannot resume after a change of {name}, from {_shown(before)} to {_shown(after)}"
            raise Mistake(message, hint=_HINT)
    for before, after in zip(earlier.groups, now.groups, strict=False):
        if before.subjects != after.subjects:
            raise Mistake(
                f"cannot resume with {after.subjects} subjects: the run has {before.subjects}", hint=_HINT
            )
    if earlier.groups != now.groups or earlier.sources.files != now.sources.files:
        raise Mistake(
            "cannot resume: the run was made from other files, or in another order of sweeps", hint=_HINT
        )
    for package in () if earlier.finished else ("connlang", "numpy"):
        if (before := earlier.versions.get(package)) != (after := now.versions[package]):
            message = f"cannot resume with {package} {after}: the run was begun with {before}"
            raise Mistake(message, hint=f"install {package} {before}, or start afresh in another folder")


def _shown(value: object) -> str:
    if isinstance(value, dict):
        value = [
            f"{name}={each if isinstance(each, str) else ','.join(each)}" for name, each in value.items()
        ]
    return (listing(value) or "none") if isinstance(value, list | tuple) else f"`{value}`"


def _changed_file(key: str, snapshot: Snapshot, folder: RunFolder) -> Mistake:
    if key not in folder.store.names(SOURCES):
        return Mistake(f"cannot resume: the run in `{folder.path}` was not made from `{key}`", hint=_HINT)
    contents = folder.store.read(f"{SOURCES}/{key}"), dict(snapshot.contents)[key]
    old, new = (text_source(key, data.decode(errors="replace")) for data in contents)
    message = f"cannot resume: `{key}` has changed since the run began"
    if old.lines == new.lines or any(b"\0" in data for data in contents):
        return Mistake(message, hint=_HINT)
    line = next(n for n, (was, now) in enumerate(zip_longest(old.lines, new.lines)) if was != now)
    was = f"this line was `{old.lines[line].strip()[:100]}`; " if line < len(old.lines) else ""
    return Mistake(message, Span(new, line + 1), was + _HINT)
