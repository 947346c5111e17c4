"""One subject in the run that is being extended, as the source of the training that is already done."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from connlang.ir.state import State
from connlang.runs.store.checkpoints import Checkpoints
from connlang.runs.store.folder import EARLIER
from connlang.runs.store.storage import Store, from_json, reading
from connlang.training.log import LogRow
from connlang.training.position import Position


@dataclass(frozen=True)
class EarlierGroup:
    """A group of the run that is being extended, whose folder has that `format`.

    With `redoes_end`, its last weights are none that the longer training passes through, since early stopping
    put the best ones back, or the end cut a sentence short. `start` is its `start` statement, if it has one.
    `setup` is its run's, which stands in for those of the records where there are none.
    """

    folder: str
    format: int
    subjects: int
    redoes_end: bool
    start: str | None
    setup: dict[str, str]

    def checkpoints(self, store: Store, subject: int) -> Checkpoints:
        """Returns a subject's old checkpoints. `store` is the extension's, inside the old folder."""
        return Checkpoints(store, self.folder, subject, root="../")


def earlier_groups(store: Store) -> dict[str, EarlierGroup]:
    """The groups that the run in this store goes on from. There are none unless it is an extension."""
    if not store.has(EARLIER):
        return {}
    with reading(EARLIER):
        return from_json(store.read(EARLIER), dict[str, EarlierGroup])


def earlier_group(store: Store, group: str, subject: int) -> EarlierGroup | None:
    """The group that has this subject already, if one does."""
    found = earlier_groups(store).get(group)
    return found if found and subject <= found.subjects else None


class EarlierSubject:
    """The `EarlierTraining` that a subject's saved checkpoints hold.

    `digests` are those of its corpora, and `stages` counts the stages that it had begun.
    """

    def __init__(self, group: EarlierGroup, store: Store, subject: int) -> None:
        self._checkpoints = group.checkpoints(store, subject)
        updates = self._checkpoints.updates()
        self._usable = set(updates[:-1] if group.redoes_end else updates)
        self.setups: list[dict[str, str]] = []
        self.digests: dict[str, str] = {}
        self.stages = 0
        self._positions: dict[int, Position] = {}
        self._logs: dict[int, tuple[LogRow, ...]] = {}
        if self._checkpoints.is_finished:
            self._read_records()
        else:
            self.setups.append(group.setup)
        self._intervals = set(pairwise(self._positions))

    def _read_records(self) -> None:
        for record in self._checkpoints.records():
            self.setups += [setup for setup in record.setups if setup not in self.setups]
            self.digests = record.opening.digests if record.opening else self.digests
            self.stages = max(self.stages, record.position.reached[0] + 1 if record.position.update else 0)
            if (update := record.position.update) in self._usable and not record.failure:
                self._positions[update], self._logs[update] = record.position, record.log

    def rows(self, start: int, pauses: Sequence[int]) -> Sequence[LogRow] | None:
        if (start, pauses[-1]) not in self._intervals:
            return None
        rows = self._logs[pauses[-1]]
        return rows if {row.update for row in rows} == set(pauses) else None

    def position(self, update: int) -> Position | None:
        return self._positions.get(update)

    def restore(self, update: int, state: State) -> bool:
        if update in self._usable:
            self._checkpoints.load(update, state)
        return update in self._usable
