"""Writes the command that makes a run, from its folder alone."""

from __future__ import annotations

import re
import unicodedata
from contextlib import suppress
from pathlib import PurePosixPath, PureWindowsPath

from connlang.base.errors import Mistake
from connlang.base.shell import quoted
from connlang.model.settings import split_values
from connlang.runs.store.folder import SOURCES
from connlang.runs.store.manifest import Manifest

INSIDE = PurePosixPath()  # the run's folder, as seen from within it
_QUOTED = re.compile(r'"([^"]*)"')


def command_of(manifest: Manifest, folder: PurePosixPath = INSIDE) -> str:
    """Returns the command that makes the run in `folder` again, with the same tables.

    It is `train`, with the run's own sources, seed and settings, wherever that can do it. Otherwise it is
    `rerun`, which alone knows the checkpoints that extensions kept, the weights that were taken from another
    run, and the rules by which an older release read text.
    """
    words = _train_arguments(manifest, folder)
    if words is None or folder == INSIDE:
        out = folder.with_name(f"{folder.name}-again") if folder.name else f"../{manifest.name}-again"
        words = [*(words or ["rerun", str(folder)]), "--out", str(out)]
    return " ".join(["connlang", *map(quoted, words)])


def portable_settings(manifest: Manifest, folder: PurePosixPath = INSIDE) -> dict[str, str]:
    """Returns the settings with no absolute path. That of a source leads to its copy in the run's folder."""
    copies = {name: key for by, name, key in manifest.sources.mentions if not by}

    def portable(name: str) -> str:
        if not _is_absolute(name):
            return name
        keys = (copies[name + suffix] for suffix in ("", ".lang") if name + suffix in copies)
        key = next(keys, None)
        return PureWindowsPath(name).name if key is None else str(folder / SOURCES / key)

    return {
        name: _QUOTED.sub(lambda match: f'"{portable(match[1])}"', portable(value))
        for name, value in manifest.parameters.items()
    }


def _train_arguments(manifest: Manifest, folder: PurePosixPath) -> list[str] | None:
    """Returns the words after `connlang`, or None if no `train` command gives the run's tables."""
    sweep = {name: values for name, values in manifest.sweep.items() if name not in manifest.swept_by_file}
    settings = portable_settings(manifest, folder)
    has_start = manifest.outcome is not None and bool(manifest.outcome.starts)
    if has_start or manifest.has_first_rules or any(group.kept for group in manifest.groups):
        return None
    if not all(map(_can_be_typed, settings.values())) or not all(map(_can_be_swept, sweep.values())):
        return None
    words = ["train", str(folder / SOURCES / manifest.sources.model), "--seed", str(manifest.seed)]
    if manifest.subjects is not None:
        words += ["--subjects", str(manifest.subjects)]
    if manifest.variants:
        words += ["--variant", ",".join(manifest.variants)]
    for name, value in settings.items():
        words += ["--set", f"{name}={value}"]
    for name, values in sweep.items():
        words += ["--sweep", f"{name}={','.join(values)}"]
    if manifest.backend != "native":
        words += ["--backend", manifest.backend]
    if manifest.dtype != "float32":
        words += ["--dtype", manifest.dtype]
    return words


def _is_absolute(name: str) -> bool:
    """Whether it is a path from the root, on any system."""
    path = PureWindowsPath(name)
    return bool(path.root and path.name)


def _can_be_typed(value: str) -> bool:
    """Whether the command line reads a setting as it is, which one from Python need not be."""
    return bool(value) and value.isprintable() and value == unicodedata.normalize("NFC", value).strip()


def _can_be_swept(values: tuple[str, ...]) -> bool:
    """Whether `--sweep` gives those values. The tables show them, so a path cannot be replaced."""
    text = ",".join(values)
    if not _can_be_typed(text) or any(map(_is_absolute, [*values, *_QUOTED.findall(text)])):
        return False
    with suppress(Mistake):
        return split_values(text) == values
    return False
