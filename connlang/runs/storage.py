"""Where a subject keeps its checkpoints: in the run folder or, on a distant worker, in memory."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar

import msgspec

from connlang.corpus.atomic import replacing
from connlang.errors import ConnlangError, Mistake, RunFailure
from connlang.plan.state import State
from connlang.runs.records import Record
from connlang.runs.weights_file import packed, unpack

T = TypeVar("T")
WEIGHTS, PARTIAL = "weights", "partial"


class Store(Protocol):
    """Files by their paths within a run folder. Each appears whole or not at all."""

    def read(self, path: str) -> bytes: ...

    def write(self, path: str, data: bytes) -> None: ...

    def names(self, folder: str) -> list[str]: ...


@dataclass(frozen=True)
class FolderStore:
    root: Path

    def read(self, path: str) -> bytes:
        with reading(self.root / path):
            return (self.root / path).read_bytes()

    def write(self, path: str, data: bytes) -> None:
        make_folder((self.root / path).parent)
        with replacing(self.root / path) as partial:
            partial.write_bytes(data)

    def names(self, folder: str) -> list[str]:
        return [path.name for path in (self.root / folder).glob("*")]


@dataclass(frozen=True)
class MemoryStore:
    files: dict[str, bytes] = field(default_factory=dict)

    def read(self, path: str) -> bytes:
        return self.files[path]

    def write(self, path: str, data: bytes) -> None:
        self.files[path] = data

    def names(self, folder: str) -> list[str]:
        return [path.rpartition("/")[2] for path in self.files if path.rpartition("/")[0] == folder]


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (OSError, ValueError) as error:
        raise RunFailure(f"cannot make the folder `{folder}`: {getattr(error, 'strerror', error)}") from None


@contextmanager
def reading(path: Path | str) -> Iterator[None]:
    """Whatever a library raises over a stored file means one thing to the user."""
    try:
        yield
    except (ConnlangError, MemoryError):
        raise
    except Exception as error:
        cause = "is missing" if isinstance(error, FileNotFoundError) else f"cannot be read ({error})"
        raise damaged(f"`{path}` {cause}") from None


def damaged(cause: str) -> Mistake:
    return Mistake(f"this run folder is damaged: {cause}", hint="restore it from a copy, or train again")


def to_json(value: object, indent: int | None = None) -> bytes:
    return json.dumps(msgspec.to_builtins(value), indent=indent).encode()


def from_json(data: bytes | Any, kind: type[T]) -> T:
    """Python's own JSON is used, since it keeps the infinite loss of a network on its way to diverging."""
    return msgspec.convert(json.loads(data) if isinstance(data, bytes) else data, kind)


@dataclass(frozen=True)
class Checkpoints:
    """One subject's. A checkpoint counts once its record, which is written last, is there."""

    store: Store
    group: str
    subject: int

    def folder(self, part: str) -> str:
        return f"{part}/{self.group}/subject-{self.subject}"

    def _updates(self, part: str, pattern: str) -> list[int]:
        matches = (re.fullmatch(pattern, name) for name in self.store.names(self.folder(part)))
        return sorted(int(match[1]) for match in matches if match)

    def updates(self) -> list[int]:
        return self._updates(WEIGHTS, r"update-(\d+)\.npz")

    def load(self, update: int, state: State) -> State:
        path = f"{self.folder(WEIGHTS)}/update-{update}.npz"
        with reading(path):
            unpack(self.store.read(path), state)
        return state

    def _record_numbers(self) -> list[int]:
        return self._updates(PARTIAL, r"(\d+)\.json")

    def _record(self, number: int) -> Record:
        path = f"{self.folder(PARTIAL)}/{number}.json"
        with reading(path):
            return from_json(self.store.read(path), Record)

    def records(self) -> Iterator[Record]:
        """Once the subject is finished, all its weights have a record; a gap would drop rows unseen."""
        unrecorded = set(self.updates())
        for record in map(self._record, self._record_numbers()):
            unrecorded.discard(record.position.update)
            yield record
        if unrecorded:
            raise damaged(f"`{self.folder(PARTIAL)}/{min(unrecorded)}.json` is missing")

    def latest(self) -> Record | None:
        return self._record(numbers[-1]) if (numbers := self._record_numbers()) else None

    def save(self, record: Record, state: State) -> None:
        update = record.position.update
        self.store.write(f"{self.folder(WEIGHTS)}/update-{update}.npz", packed(state))
        # A failure may come at the update of the checkpoint before it, whose record must stay.
        self.store.write(f"{self.folder(PARTIAL)}/{update + bool(record.failure)}.json", to_json(record))
