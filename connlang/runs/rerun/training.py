"""Trains a saved run's design again, in another folder."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from connlang.base.files import Files, Snapshot
from connlang.model.data.corpora import CorpusCache
from connlang.runs.launch import launch
from connlang.runs.spec import RunRequest, RunSpec
from connlang.runs.store.checked_sources import reading_rules
from connlang.runs.store.checkpoints import Checkpoints
from connlang.runs.store.folder import MANIFEST, SOURCES, RunFolder, as_recorded
from connlang.runs.store.reader import SavedRun
from connlang.runs.store.scores_file import scores_paths
from connlang.runs.store.start_file import read_start, read_taken, taken_path, write_start
from connlang.runs.store.storage import MemoryStore, damaged, to_json


def present_sources(run: SavedRun) -> tuple[Snapshot, list[str]]:
    """Returns the run's sources as they are now, and the names of those that have been edited."""
    sources, contents, edited = run.manifest.sources, [], []
    for key, digest in sources.files.items():
        data = run.folder.store.read(f"{SOURCES}/{key}")
        if (recorded := as_recorded(data, digest)) is None:
            edited.append(key)
        contents.append((key, data if recorded is None else recorded))
    if any(key not in sources.files for _, _, key in sources.mentions):
        raise damaged(f"{MANIFEST} names a source that is not there")
    return Snapshot(tuple(contents), sources.mentions), edited


def design_of(run: SavedRun, snapshot: Snapshot, subjects: int | None, backend: str | None) -> RunSpec:
    """Checks the sources as `train` would, under the run's seed and settings, with at most those subjects.

    A fresh run that has the checkpoints which extensions kept is the same as the extended one.
    """
    files, request = Files(snapshot), RunRequest(subjects=subjects, backend=backend)
    model, corpora = files[run.manifest.sources.model], CorpusCache(reading_rules(run.manifest))
    spec = RunSpec.ordered(model, files, request.completed_by(run.manifest), corpora)
    stored, groups = {group.label: group for group in run.manifest.groups}, []
    for group in spec.manifest.groups:
        old = stored.get(group.label, group)
        count = group.subjects if subjects is None else min(subjects, old.subjects)
        groups.append(replace(group, subjects=count, drawn=group.drawn[:count], kept=old.kept))
    spec.manifest = replace(
        spec.manifest, groups=tuple(groups), is_rerun_of_older=run.manifest.has_first_rules
    )
    return spec


def train_again(spec: RunSpec, run: SavedRun, folder: RunFolder, **launch_options: Any) -> SavedRun:
    """Makes the run in an empty folder. It is laid out as a run that has just begun, and then resumed."""
    starts = _starts(spec, run)
    folder.write_manifest(spec.manifest)
    for path in scores_paths(run.folder.store):
        folder.store.write(path, run.folder.store.read(path))
    for path in list(starts.files):
        folder.store.write(path, starts.files.pop(path))
    launch(spec, folder, "resume", **launch_options)
    return SavedRun(folder.path)


def _starts(spec: RunSpec, run: SavedRun) -> MemoryStore:
    """Returns the files of what the subjects took from another run, so that the other is not needed."""
    stored, store = {group.label: group for group in run.manifest.groups}, MemoryStore()
    for group in spec.manifest.groups:
        if not spec.simulation(group).origin:
            continue
        old = stored.get(group.label, group).folder
        for subject in range(1, group.subjects + 1):
            start = read_start(Checkpoints(run.folder.store, old, subject))
            write_start(Checkpoints(store, group.folder, subject), start)
        taken = read_taken(run.folder.store, old)
        taken = replace(taken, updates=taken.updates[: group.subjects])
        store.write(taken_path(group.folder), to_json(taken, indent=1) + b"\n")
    return store
