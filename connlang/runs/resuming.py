"""Compares a design with the run that it is to resume."""

from __future__ import annotations

from dataclasses import replace
from itertools import zip_longest

from connlang.base.errors import Mistake, Span, listing
from connlang.base.files import Snapshot, text_source
from connlang.runs.spec import RunSpec
from connlang.runs.store.folder import SOURCES, RunFolder, as_recorded
from connlang.runs.store.manifest import Manifest

_HINT = "undo the change, or start afresh in another folder"
_HINT_IF_FINISHED = "to add to a finished run, use --extend; or undo the change"


def difference(earlier: Manifest, spec: RunSpec, folder: RunFolder) -> Mistake | None:
    """The first thing in which they differ, as the mistake of resuming."""
    now, contents = spec.manifest, dict(spec.snapshot.contents)
    hint = _HINT_IF_FINISHED if earlier.finished else _HINT
    for key in now.sources.files:
        if as_recorded(contents[key], earlier.sources.files.get(key, "")) is None:
            return _changed_file(key, spec.snapshot, folder, hint)
    for name in ("seed", "parameters", "sweep", "variants", "backend", "dtype"):
        if (before := getattr(earlier, name)) != (after := getattr(now, name)):
            message = f"cannot resume after a change of {name}, from {_shown(before)} to {_shown(after)}"
            return Mistake(message, hint=hint)
    for before, after in zip(earlier.groups, now.groups, strict=False):
        if before.subjects != after.subjects:
            return Mistake(
                f"cannot resume with {after.subjects} subjects: the run has {before.subjects}", hint=hint
            )
    before, after = ([replace(group, items={}) for group in each.groups] for each in (earlier, now))
    if before != after or earlier.sources.files.keys() != now.sources.files.keys():
        return Mistake(
            "cannot resume: the run was made from other files, or in another order of sweeps", hint=hint
        )
    for package in () if earlier.finished or earlier.format < now.format else ("connlang", "numpy"):
        if (before := earlier.versions.get(package)) != (after := now.versions[package]):
            message = f"cannot resume with {package} {after}: the run was begun with {before}"
            return Mistake(message, hint=f"install {package} {before}, or start afresh in another folder")
    return None


def _shown(value: object) -> str:
    if isinstance(value, dict):
        value = [
            f"{name}={each if isinstance(each, str) else ','.join(each)}" for name, each in value.items()
        ]
    return (listing(value) or "none") if isinstance(value, list | tuple) else f"`{value}`"


def _changed_file(key: str, snapshot: Snapshot, folder: RunFolder, hint: str) -> Mistake:
    if key not in folder.store.names(SOURCES):
        return Mistake(f"cannot resume: the run in `{folder.path}` was not made from `{key}`", hint=hint)
    contents = folder.store.read(f"{SOURCES}/{key}"), dict(snapshot.contents)[key]
    old, new = (text_source(key, data.decode(errors="replace")) for data in contents)
    message = f"cannot resume: `{key}` has changed since the run began"
    if old.lines == new.lines or any(b"\0" in data for data in contents):
        return Mistake(message, hint=hint)
    line = next(n for n, (was, now) in enumerate(zip_longest(old.lines, new.lines)) if was != now)
    was = f"this line was `{old.lines[line].strip()[:100]}`; " if line < len(old.lines) else ""
    return Mistake(message, Span(new, line + 1), was + hint)
