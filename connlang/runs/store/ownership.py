"""Tells the files that a run wrote from those that its user has added or edited."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath

import msgspec

from connlang.base.atomic import PARTIAL_PREFIX
from connlang.base.errors import Mistake
from connlang.runs.store.folder import (
    CHECK,
    ITEMS,
    MANIFEST,
    MODEL,
    PARTIAL,
    PRETRAINED,
    RECORDS,
    SOURCES,
    START,
    WEIGHTS,
    RunFolder,
    as_recorded,
    is_whole_table,
)
from connlang.runs.store.items_file import DIGESTS
from connlang.runs.store.manifest import Sources
from connlang.runs.store.storage import from_json, reading

ASSEMBLING = f"{PARTIAL}/assembling"  # lists the tables that an unfinished run has begun to write
_TEMPORARY = re.compile(rf"{PARTIAL}/[^/]+/subject-\d+/\d+\.json|{ASSEMBLING}")


@dataclass(frozen=True)
class _Group:
    folder: str
    items: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _Tables:
    sizes: dict[str, int] = field(default_factory=dict)
    digests: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _Written:
    """The part of a manifest, of any format, that says which files are the run's own."""

    format: int
    sources: Sources
    groups: tuple[_Group, ...] = ()
    outcome: _Tables | None = None


class Ownership:
    """What is known of the run in a folder, even if the rest of it is damaged."""

    def __init__(self, folder: RunFolder) -> None:
        """Reads which files the run wrote. A `run.json` may be another program's, and so is checked first."""
        self.folder = folder
        try:
            self._written = written = from_json(folder.store.read(MANIFEST), _Written)
        except (ValueError, RecursionError, msgspec.ValidationError):
            message = (
                f"`{folder.path / MANIFEST}` is damaged or not connlang's, so nothing here is overwritten"
            )
            raise Mistake(message, hint="delete the folder yourself, or choose another") from None
        folder.refuse_newer(written.format)
        self._tables = written.outcome or _Tables()
        group = _any_of(each.folder for each in written.groups)
        stem = _any_of(stem for each in written.groups for stem in each.items.values())
        patterns = [re.escape(MANIFEST), rf"{WEIGHTS}/{group}/subject-\d+/(update-\d+|restart)\.npz"]
        if not written.outcome and folder.store.has(ASSEMBLING):
            with reading(ASSEMBLING):
                patterns += map(re.escape, from_json(folder.store.read(ASSEMBLING), list[str]))
        if written.format > 1:
            patterns += [
                *map(re.escape, (CHECK, DIGESTS)),
                rf"({MODEL}|{START})/{group}\.json",
                rf"{MODEL}/{group}/subject-\d+\.json",
                rf"{START}/{group}/subject-\d+\.npz",
                rf"{ITEMS}/training/[0-9a-f]{{16}}\.npz",
                rf"{PRETRAINED}/[0-9a-f]{{16}}\.json",
                rf"{RECORDS}/{group}/subject-\d+\.zip",
                rf"{ITEMS}/({group}/subject-\d+\.json|{stem}(-\d+)?\.tsv)\.gz",
            ]
        self._pattern = re.compile("|".join(patterns))

    def wrote(self, path: str) -> bool:
        """Whether the run wrote a file of that name, whatever has become of it."""
        is_source = path.startswith(f"{SOURCES}/") and path[len(SOURCES) + 1 :] in self._written.sources.files
        return is_source or self.is_table(path) or is_temporary(path) or bool(self._pattern.fullmatch(path))

    def is_table(self, path: str) -> bool:
        return path in self._tables.sizes

    def owns(self, path: str) -> bool:
        """Whether it wrote the file, and no one has edited it since."""
        if not self.wrote(path):
            return False
        if self.is_table(path):
            size, digest = self._tables.sizes[path], self._tables.digests.get(path)
            return is_whole_table(self.folder.path / path, size, digest)
        if path.startswith(f"{SOURCES}/") and not is_temporary(path):
            digest = self._written.sources.files[path.removeprefix(f"{SOURCES}/")]
            return as_recorded(self.folder.store.read(path), digest) is not None
        return True


def _any_of(names: Iterable[str]) -> str:
    return f"({'|'.join(map(re.escape, dict.fromkeys(names)))})"


def is_temporary(path: str) -> bool:
    """Whether only an unfinished run needs the file, or a killed process left it half written."""
    return bool(_TEMPORARY.fullmatch(path)) or PurePosixPath(path).name.startswith(PARTIAL_PREFIX)
