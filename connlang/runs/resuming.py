"""Says why a run cannot be resumed with a design, if it cannot."""

from __future__ import annotations

from itertools import zip_longest

from connlang.base.errors import Mistake, Span, listing
from connlang.base.files import text_source
from connlang.runs.differences import differences
from connlang.runs.spec import RunSpec
from connlang.runs.store.folder import SOURCES, RunFolder, as_recorded
from connlang.runs.store.manifest import FORMAT, Manifest

_HINT = "undo the change, or start afresh in another folder"
_HINT_IF_FINISHED = "to add to a finished run, use --extend; or undo the change"
# The parts of a manifest that may differ. The count that `subjects` asks for is compared in each group.
_FREE = (
    *("name", "subjects", "finished", "outcome", "format", "groups/*/items", "groups/*/kept", "figures"),
    *("sources/model", "sources/mentions", "versions/python", "versions/llvmlite", "swept_by_file"),
)
_LIKELIEST_FIRST = {"sources": -1, "groups": 1, "versions": 2}


def resuming_mistake(earlier: Manifest, spec: RunSpec, folder: RunFolder) -> Mistake | None:
    """The first thing in which the run and the design differ, as a mistake."""
    contents, hint = dict(spec.snapshot.contents), _HINT_IF_FINISHED if earlier.finished else _HINT
    free = (*_FREE, "versions") if earlier.finished or earlier.format < FORMAT else _FREE
    found = sorted(
        differences(earlier, spec.manifest, free), key=lambda d: _LIKELIEST_FIRST.get(d.path[0], 0)
    )
    for path, before, after, _ in found:
        match path:
            case "sources", "files", key if key in contents:
                if as_recorded(contents[key], before or "") is None:
                    return _changed_file(key, contents[key], folder, hint)
            case "groups", _, "subjects":
                return Mistake(f"cannot resume with {after} subjects: the run has {before}", hint=hint)
            case ("groups" | "sources", *_):
                message = "cannot resume: the run was made from other files, or in another order of sweeps"
                return Mistake(message, hint=hint)
            case "versions", package:
                message = f"cannot resume with {package} {after}: the run was begun with {before}"
                return Mistake(message, hint=f"install {package} {before}, or start afresh in another folder")
            case name, *_:
                was, now = (_shown(getattr(each, name)) for each in (earlier, spec.manifest))
                return Mistake(f"cannot resume after a change of {name}, from {was} to {now}", hint=hint)
    return None


def _shown(value: object) -> str:
    if isinstance(value, dict):
        value = [
            f"{name}={each if isinstance(each, str) else ','.join(each)}" for name, each in value.items()
        ]
    return (listing(value) or "none") if isinstance(value, list | tuple) else f"`{value}`"


def _changed_file(key: str, data: bytes, folder: RunFolder, hint: str) -> Mistake:
    if key not in folder.store.names(SOURCES):
        return Mistake(f"cannot resume: the run in `{folder.path}` was not made from `{key}`", hint=hint)
    contents = folder.store.read(f"{SOURCES}/{key}"), data
    old, new = (text_source(key, data.decode(errors="replace")) for data in contents)
    message = f"cannot resume: `{key}` has changed since the run began"
    if old.lines == new.lines or any(b"\0" in data for data in contents):
        return Mistake(message, hint=hint)
    line = next(n for n, (was, now) in enumerate(zip_longest(old.lines, new.lines)) if was != now)
    was = f"this line was `{old.lines[line].strip()[:100]}`; " if line < len(old.lines) else ""
    return Mistake(message, Span(new, line + 1), was + hint)
