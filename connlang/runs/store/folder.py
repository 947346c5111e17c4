"""The run folder: the names of its parts, its manifest and its sources."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from connlang.base.errors import Mistake, RunFailure
from connlang.base.files import Snapshot
from connlang.runs.store.lock import IN_USE, LOCK
from connlang.runs.store.manifest import FORMAT, Manifest, Sources
from connlang.runs.store.storage import FolderStore, damaged, from_json, reading, to_json

FILES = "run.json", "summary.csv", "training.csv", "results.csv", "coefficients.csv", "check.npz"
MANIFEST, SUMMARY, TRAINING, RESULTS, COEFFICIENTS, CHECK = FILES
FOLDERS = "tests", "sources", "model", "items", "weights", "records", "start", "pretrained", "partial"
TESTS, SOURCES, MODEL, ITEMS, WEIGHTS, RECORDS, START, PRETRAINED, PARTIAL = FOLDERS
REPLACEMENT = ".replacement"  # the run that is to take this one's place, while it is being made
EARLIER = "earlier.json"  # in the replacement that an extension makes: what each group goes on from
SUPERSEDED = "superseded"  # the files that extensions have changed or removed, as they were


def table_path(test: str) -> str:
    return f"{TESTS}/{test}.csv"


def model_path(group: str, subject: int = 1) -> str:
    return f"{MODEL}/{group}.json" if subject == 1 else f"{MODEL}/{group}/subject-{subject}.json"


def sources_of(snapshot: Snapshot, model: str) -> Sources:
    return Sources(model, {key: digest_of(data) for key, data in snapshot.contents}, snapshot.mentions)


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def as_recorded(data: bytes, digest: str) -> bytes | None:
    """The file with that digest, if the data are it or differ only by the line ends that Git may change."""
    if digest_of(data) == digest:
        return data
    plain = data.replace(b"\r\n", b"\n")
    return next((d for d in (plain, plain.replace(b"\n", b"\r\n")) if digest_of(d) == digest), None)


def is_whole_table(file: Path, size: int, digest: str | None) -> bool:
    """Whether a table is as it was written, but for its line ends. With no `digest`, its size tells."""
    with file.open("rb") as stream:
        is_converted = stream.readline().endswith(b"\r\n")
        stream.seek(0)
        found, length = hashlib.sha256(), 0
        while part := stream.read(1 << 20) + stream.readline():
            part = part.replace(b"\r\n", b"\n") if is_converted else part
            found.update(part)
            length += len(part)
    return length == size and digest in (None, found.hexdigest())


def refuse_link(path: Path) -> None:
    if os.path.islink(path):  # noqa: PTH114 (false for any impossible name)
        message = f"`{path}` is a link to `{path.readlink()}`, and no link in a run folder is followed"
        raise Mistake(message, hint="delete the link, or put a copy of what it leads to in its place")


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.store = path, FolderStore(path)

    def holds_run(self) -> bool:
        return os.path.isfile(self.path / MANIFEST)  # noqa: PTH113 (false for any impossible name)

    def has_unfinished_work(self) -> bool:
        """Whether its run, or one that is to replace it, was begun and can be resumed."""
        with suppress(Mistake):
            return self.replacement.holds_run() or not self.manifest().finished
        return False

    @property
    def replacement(self) -> RunFolder:
        return RunFolder(self.path / REPLACEMENT)

    def current(self) -> RunFolder:
        """Returns this folder, or else its replacement if that is finished but not yet wholly moved in."""
        with suppress(Mistake):
            if self.replacement.manifest().finished:
                return self.replacement
        return self

    def manifest(self) -> Manifest:
        if not self.holds_run():
            hint = "train first: `connlang train MODEL` makes one and prints its name"
            raise Mistake(f"`{self.path}` is not a run folder", hint=hint)
        with reading(self.path / MANIFEST):
            written = json.loads(self.store.read(MANIFEST))
            self.refuse_newer(written["format"])
            manifest = from_json(written, Manifest)
        tables = []
        if manifest.outcome:
            tables = [path.removeprefix(f"{TESTS}/") for path in manifest.outcome.tables]
        of_groups = [name for group in manifest.groups for name in (group.folder, *group.items.values())]
        for name in (*manifest.sources.files, *of_groups, *tables, *manifest.figures):
            if name in ("", "..") or Path(name).name != name:
                raise damaged(f"{MANIFEST} names `{name}`, which is not a file of its own")
        if manifest.format < 1 or not manifest.groups or manifest.sources.model not in manifest.sources.files:
            raise damaged(f"{MANIFEST} names no model")
        return manifest

    def refuse_newer(self, written_format: int) -> None:
        if written_format > FORMAT:
            message = f"`{self.path}` was saved by a newer connlang, in format {written_format}"
            raise Mistake(message, hint=f"this one reads up to format {FORMAT}: upgrade connlang")

    def write_manifest(self, manifest: Manifest) -> None:
        self.store.write(MANIFEST, to_json({"format": FORMAT} | vars(manifest), indent=1) + b"\n")

    def snapshot(self, sources: Sources) -> Snapshot:
        contents = []
        for key, digest in sources.files.items():
            if (data := as_recorded(self.store.read(f"{SOURCES}/{key}"), digest)) is None:
                file = self.path / SOURCES / key
                raise damaged(f"`{file}` is no longer the file that the run was trained with")
            contents.append((key, data))
        if any(key not in sources.files for _, _, key in sources.mentions):
            raise damaged(f"{MANIFEST} names a source that is not there")
        return Snapshot(tuple(contents), sources.mentions)

    def files(self) -> Iterator[str]:
        """The paths of all files in it, but for those of its replacement."""
        for folder, inner, names in os.walk(self.path):
            if Path(folder) == self.path and REPLACEMENT in inner:
                inner.remove(REPLACEMENT)
            yield from ((Path(folder) / name).relative_to(self.path).as_posix() for name in names)

    def remove(self, paths: Iterable[str]) -> None:
        """Removes those files, and the folders that this leaves empty."""
        folders = set[Path]()
        for path in map(Path, list(paths)):
            try:
                (self.path / path).unlink(missing_ok=True)
            except OSError as error:
                raise RunFailure(f"cannot remove `{self.path / path}`: {error.strerror}") from None
            folders.update(path.parents[:-1])
        for folder in sorted(folders, reverse=True):
            with suppress(OSError):
                (self.path / folder).rmdir()

    def refuse_links(self) -> None:
        """Raises a mistake if any part of the run is a symbolic link, which could lead out of its folder."""
        for name in (*FILES, *FOLDERS, REPLACEMENT, SUPERSEDED, LOCK, IN_USE):
            refuse_link(self.path / name)
            for parent, folders, files in os.walk(self.path / name):
                for inner in (*folders, *files):
                    refuse_link(Path(parent, inner))

    def foreign_files(self) -> list[str]:
        """Returns the names of the user's files in a folder that holds no run."""
        return sorted(name for name in self.store.names("") if not name.startswith("."))
