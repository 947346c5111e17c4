"""Carries a design out in a folder: as a new run, or to resume, extend or overwrite the one that is there."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from connlang.base.errors import Mistake, listing, warn
from connlang.base.files import File, Files
from connlang.base.whole_numbers import whole_number
from connlang.runs.assembly import assemble, assembled_files
from connlang.runs.cluster import connected, run_on_cluster
from connlang.runs.earlier import EarlierGroup, earlier_groups
from connlang.runs.extension import notes_of, plan_extension
from connlang.runs.inheritance import extended_request, inherited_flags
from connlang.runs.local import Progress, available_cores, run_locally
from connlang.runs.resuming import resuming_mistake
from connlang.runs.scoring import scored_files
from connlang.runs.spec import RunRequest, RunSpec
from connlang.runs.starts import Starts
from connlang.runs.store import replacement
from connlang.runs.store.folder import EARLIER, SOURCES, RunFolder, model_path
from connlang.runs.store.lock import locked
from connlang.runs.store.manifest import FORMAT
from connlang.runs.store.model_file import model_data
from connlang.runs.store.ownership import ASSEMBLING, is_temporary
from connlang.runs.store.reader import SavedRun
from connlang.runs.store.storage import to_json
from connlang.runs.superseded import keep_superseded

Mode = Literal["new", "resume", "extend", "overwrite"]


def mode_of(resume: bool, extend: bool, overwrite: bool) -> Mode:
    """Returns the mode that the flags ask for. `resume` with `extend` is the same as `extend`."""
    if overwrite and (resume or extend):
        raise Mistake(f"a run can be {'resumed' if resume else 'extended'} or overwritten, but not both")
    return "extend" if extend else "resume" if resume else "overwrite" if overwrite else "new"


def completed_order(order: RunRequest, mode: Mode, folder: RunFolder, file: File, files: Files) -> RunRequest:
    """Returns the request, filled in from the run that it resumes or extends."""
    if mode in ("new", "overwrite") or not folder.holds_run():
        return order
    folder.refuse_links()
    is_interrupted = folder.replacement.holds_run()
    if mode == "resume":
        return order.completed_by((folder.replacement if is_interrupted else folder).manifest())
    if is_interrupted and order == RunRequest() and folder.replacement.store.has(EARLIER):
        order = order.completed_by(folder.replacement.manifest())
    extended = extended_request(order, _finished_run(folder), file, files)
    if flags := inherited_flags(order, extended):
        warn([f"note: as the run was made, the extension has {' '.join(flags)}"])
    return extended


def launch(
    spec: RunSpec,
    folder: RunFolder,
    mode: Mode = "new",
    *,
    jobs: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
    loss: Callable[[float], None] = lambda loss: None,
) -> None:
    processes = available_cores() if jobs is None else whole_number(jobs, "jobs", 1, 4096)
    progress = progress or (lambda done, total: None)
    with ExitStack() as stack:
        if client is None:
            run_subjects = partial(run_locally, spec, processes=processes, progress=progress, loss=loss)
        else:
            client = stack.enter_context(connected(client))
            run_subjects = partial(run_on_cluster, spec, client=client, progress=progress)
        if not folder.holds_run():
            _refuse_to_begin(spec, folder, mode)
        folder.refuse_links()
        stack.enter_context(locked(folder.path))
        replacement.install(folder)
        if work := _work(spec, folder, mode):
            work.carry_out(run_subjects)
        _tidy(folder)


def _refuse_to_begin(spec: RunSpec, folder: RunFolder, mode: Mode) -> None:
    """Refuses a new run that cannot begin, before the lock makes its folder or leaves a file there."""
    if mode == "extend":
        hint = "name the run's folder with --out, or leave out --extend"
        raise Mistake(f"there is no run in `{folder.path}` to extend", hint=hint)
    if os.path.isdir(folder.path) and (found := folder.foreign_files()):  # noqa: PTH112
        message = f"`{folder.path}` is not a run folder, and holds {listing(found, most=3)}"
        raise Mistake(message, hint="choose a new or empty folder")
    Starts(spec, folder, {})


def _finished_run(folder: RunFolder) -> SavedRun:
    run = SavedRun(folder.path)
    if not run.manifest.finished:
        hint = "first finish it, with --resume and the model as it was"
        raise Mistake(f"the run in `{folder.path}` is not finished, so it cannot be extended", hint=hint)
    return run


def _work(spec: RunSpec, folder: RunFolder, mode: Mode) -> _Work | None:
    """Returns the work that the mode asks for in that folder, or None if there is nothing to do."""
    if not folder.holds_run():
        return _Work(spec, folder, folder, {})
    if mode == "new":
        hint = (
            "resume it (--resume), add to it (--extend), overwrite it (--overwrite), or choose another folder"
        )
        raise Mistake(f"`{folder.path}` already holds a run", hint=hint)
    if mode == "resume":
        return _resumed(spec, folder)
    if mode == "overwrite":
        return _Work(spec, folder, folder.replacement, {})
    return _extended(spec, folder)


def _extended(spec: RunSpec, folder: RunFolder) -> _Work | None:
    run, staged = _finished_run(folder), folder.replacement
    has_tables = all(map(folder.store.has, run.outcome.tables))
    if has_tables and run.manifest.format == FORMAT and not resuming_mistake(run.manifest, spec, folder):
        warn(["note: the run already has all that the model asks for"])
        return None
    extension = plan_extension(spec, run)
    spec.manifest = extension.manifest
    warn(notes_of(extension, run))
    is_begun = staged.holds_run() and staged.manifest().format == FORMAT
    is_resumed = (
        is_begun
        and earlier_groups(staged.store) == extension.earlier
        and not resuming_mistake(staged.manifest(), spec, staged)
    )
    return _Work(spec, folder, staged, extension.earlier, is_resumed)


def _resumed(spec: RunSpec, folder: RunFolder) -> _Work | None:
    place = folder.replacement if folder.replacement.holds_run() else folder
    manifest = place.manifest()
    if mistake := resuming_mistake(manifest, spec, place):
        raise mistake
    if manifest.finished:
        return None
    if place.store.has(EARLIER):
        return _extended(spec, folder)
    if manifest.format < FORMAT:
        warn([f"note: this run was begun in format {manifest.format}, so its subjects begin again"])
        return _Work(spec, folder, folder.replacement, {})
    return _Work(spec, folder, place, {}, is_resumed=True)


@dataclass(frozen=True)
class _Work:
    """A run that is made in `place`: the user's `folder` or, if that holds a run, its replacement."""

    spec: RunSpec
    folder: RunFolder
    place: RunFolder
    earlier: dict[str, EarlierGroup]
    is_resumed: bool = False

    def carry_out(self, run_subjects: Callable[[RunFolder], None]) -> None:
        spec, folder, place = self.spec, self.folder, self.place
        if folder.holds_run():
            models = [model_path(group.folder, k) for group in spec.manifest.groups for k in group.models]
            replacement.refuse_losses(folder, [*assembled_files(spec), *models], spec.manifest.sources)
        starts = Starts(spec, folder, self.earlier, place.store if self.is_resumed else None)
        scores = scored_files(spec, [place.store] * self.is_resumed + [folder.store] * bool(self.earlier))
        try:
            self._begin()
            for path, data in scores.items():
                place.store.write(path, data)
            starts.write(place.store)
            run_subjects(place)
        except Mistake:
            if place is not folder:
                replacement.discard(folder)
            raise
        self._finish()

    def _begin(self) -> None:
        spec, store = self.spec, self.place.store
        if self.place is not self.folder and not self.is_resumed:
            if self.place.holds_run():
                warn([f"note: the unfinished work to extend or overwrite `{self.folder.path}` is given up"])
            replacement.discard(self.folder)
            if self.earlier:
                store.write(EARLIER, to_json(self.earlier))
        self.place.write_manifest(spec.manifest)
        for key, data in spec.snapshot.contents:
            store.write(f"{SOURCES}/{key}", data)
        for group in spec.manifest.groups:
            for subject in group.models:
                data = to_json(model_data(spec.simulation(group, subject), spec.tallies(group)), indent=1)
                store.write(model_path(group.folder, subject), data + b"\n")

    def _finish(self) -> None:
        spec, folder, place = self.spec, self.folder, self.place
        sources, files = spec.manifest.sources, assembled_files(spec)
        replacement.make_room(place, files, sources)
        place.store.write(ASSEMBLING, to_json(files))
        manifest = replace(spec.manifest, finished=True, outcome=assemble(spec, place))
        if place is not folder:
            replacement.make_room(folder, replacement.new_files(folder), sources)
        notes = keep_superseded(folder, place, self.earlier) if self.earlier else []
        place.write_manifest(manifest)
        replacement.install(folder)
        warn(notes)


def _tidy(folder: RunFolder) -> None:
    """Removes what only an unfinished run needs, and what a killed one left half written."""
    folder.remove(filter(is_temporary, folder.files()))
    if not folder.replacement.holds_run():
        replacement.discard(folder)
