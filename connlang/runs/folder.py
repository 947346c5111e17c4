"""The run folder: its manifest, its sources, and the right to write to it."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import msgspec

from connlang.corpus.atomic import PARTIAL_PREFIX
from connlang.errors import Mistake, RunFailure
from connlang.files import Snapshot
from connlang.runs.manifest import FORMAT, Manifest, Sources
from connlang.runs.storage import (
    PARTIAL,
    WEIGHTS,
    FolderStore,
    damaged,
    from_json,
    reading,
    to_json,
)

MANIFEST, SUMMARY, TRAINING, TESTS, SOURCES = (
    "run.json",
    "summary.csv",
    "training.csv",
    "tests",
    "sources",
)
_RESULTS = (SUMMARY, TRAINING, WEIGHTS, PARTIAL, "report.html", "results.xlsx")


def sources_of(snapshot: Snapshot, model: str) -> Sources:
    return Sources(model, {key: _digest(data) for key, data in snapshot.contents}, snapshot.mentions)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@dataclass(frozen=True)
class _Tables:
    tables: dict[str, object]


@dataclass(frozen=True)
class _Written:
    """The part of a manifest that says which files are the run's own."""

    format: int
    sources: Sources
    outcome: _Tables | None = None


def table_path(test: str) -> str:
    return f"{TESTS}/{test}.csv"


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.store = path, FolderStore(path)

    def holds_run(self) -> bool:
        return os.path.isfile(self.path / MANIFEST)  # noqa: PTH113 (false for any impossible name)

    def manifest(self) -> Manifest:
        if not self.holds_run():
            hint = "train first: `connlang train MODEL` makes one and prints its name"
            raise Mistake(f"`{self.path}` is not a run folder", hint=hint)
        with reading(self.path / MANIFEST):
            written = json.loads(self.store.read(MANIFEST))
            if written["format"] > FORMAT:
                message = f"`{self.path}` was saved by a newer connlang, in format {written['format']}"
                raise Mistake(message, hint=f"this one reads up to format {FORMAT}: upgrade connlang")
            manifest = from_json(written, Manifest)
        tables = [
            path.removeprefix(f"{TESTS}/") for path in (manifest.outcome.tables if manifest.outcome else ())
        ]
        for name in (*manifest.sources.files, *(group.folder for group in manifest.groups), *tables):
            if name in ("", "..") or Path(name).name != name:
                raise damaged(f"{MANIFEST} names `{name}`, which is not a file of its own")
        if not manifest.groups or manifest.sources.model not in manifest.sources.files:
            raise damaged(f"{MANIFEST} names no model")
        return manifest

    def write_manifest(self, manifest: Manifest) -> None:
        self.store.write(MANIFEST, to_json({"format": FORMAT} | vars(manifest), indent=1) + b"\n")

    def snapshot(self, sources: Sources) -> Snapshot:
        snapshot = Snapshot(
            tuple((key, self.store.read(f"{SOURCES}/{key}")) for key in sources.files), sources.mentions
        )
        for key, digest in sources_of(snapshot, sources.model).files.items():
            if digest != sources.files[key]:
                raise damaged(
                    f"`{self.path / SOURCES / key}` is no longer the file that the run was trained with"
                )
        if any(key not in sources.files for _, _, key in sources.mentions):
            raise damaged(f"{MANIFEST} names a source that is not there")
        return snapshot

    def begin(self, manifest: Manifest, snapshot: Snapshot) -> None:
        if self.holds_run():
            self._clear(manifest.sources)
        self.write_manifest(manifest)
        self.write_sources(snapshot)

    def _clear(self, coming: Sources) -> None:
        """Removes what an earlier run wrote, but nothing that the user has since edited or added.

        At each step, what is left can still be overwritten, and the coming run's own sources are there.
        """
        earlier = self._earlier()
        present = {key: _digest(self.store.read(f"{SOURCES}/{key}")) for key in self._source_names()}
        edited = {key for key, digest in present.items() if digest != earlier.sources.files.get(key)}
        wanted = {key.casefold(): digest for key, digest in coming.files.items()}
        for key in edited:
            if wanted.get(key.casefold(), present[key]) != present[key]:
                message = f"`{self.path / SOURCES / key}` was changed after the run, and would be lost"
                raise Mistake(message, hint="move it away, or choose another folder")
        self.store.write(MANIFEST, to_json(earlier))
        tables = [f"{TESTS}/{name}" for name in self.store.names(TESTS)]
        ours = earlier.outcome.tables if earlier.outcome else ()
        stale = [key for key in present if key not in edited and coming.files.get(key) != present[key]]
        self.remove(*_RESULTS, *(path for path in tables if path in ours))
        self.remove(*(f"{SOURCES}/{key}" for key in stale))

    def _source_names(self) -> list[str]:
        return [name for name in self.store.names(SOURCES) if (self.path / SOURCES / name).is_file()]

    def _earlier(self) -> _Written:
        """Other programs write a `run.json` too, perhaps beside a `tests` or `weights` of their own."""
        try:
            return from_json(self.store.read(MANIFEST), _Written)
        except (ValueError, RecursionError, msgspec.ValidationError):
            message = f"`{self.path / MANIFEST}` is damaged or not connlang's, so nothing here is overwritten"
            raise Mistake(message, hint="delete the folder yourself, or choose another") from None

    def write_sources(self, snapshot: Snapshot) -> None:
        for key, data in snapshot.contents:
            self.store.write(f"{SOURCES}/{key}", data)

    def remove(self, *names: str) -> None:
        for path in (self.path / name for name in names):
            try:
                if path.is_dir() and not path.is_symlink():
                    shutil.rmtree(path)
                else:
                    path.unlink(missing_ok=True)
            except OSError as error:
                raise RunFailure(f"cannot remove `{path}`: {error.strerror}") from None

    def tidy(self) -> None:
        """Removes what only an unfinished run needs, and what a killed one left half written."""
        leftovers = [str(path.relative_to(self.path)) for path in self.path.rglob(f"{PARTIAL_PREFIX}*")]
        self.remove(*leftovers, PARTIAL)

    def foreign_files(self) -> list[str]:
        """What is in a folder that holds no run."""
        return sorted(name for name in self.store.names("") if not name.startswith("."))
