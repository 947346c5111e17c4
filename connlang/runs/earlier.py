"""One subject in the run that is being extended, as a source of all that need not be computed again."""

from __future__ import annotations

from dataclasses import dataclass

from connlang.ir.state import State
from connlang.runs.store.checkpoints import Checkpoints
from connlang.runs.store.items_file import read_summary
from connlang.runs.store.records import Record
from connlang.runs.store.storage import Store, from_json, reading
from connlang.training.fingerprints import CorpusSummary
from connlang.training.log import LogRow
from connlang.training.position import Position

EARLIER = "earlier.json"  # in the folder of an extension: by the folder of each group, its `EarlierGroup`


@dataclass(frozen=True)
class EarlierGroup:
    """A group of the run that is being extended. One of format 1 has weights, but no records.

    `start` is its `start` statement, if it has one.
    """

    folder: str
    subjects: int
    has_records: bool
    is_lengthened: bool
    start: str | None

    def checkpoints(self, store: Store, subject: int) -> Checkpoints:
        """`store` is that of the extension, whose folder lies inside the earlier run's."""
        return Checkpoints(store, self.folder, subject, root="../")


def earlier_groups(store: Store) -> dict[str, EarlierGroup]:
    """None, unless the store is that of an extension."""
    if not store.has(EARLIER):
        return {}
    with reading(EARLIER):
        return from_json(store.read(EARLIER), dict[str, EarlierGroup])


def earlier_group(store: Store, group: str, subject: int) -> EarlierGroup | None:
    """The group that has this subject already, if one does."""
    found = earlier_groups(store).get(group)
    return found if found and subject <= found.subjects else None


class EarlierSubject:
    """The `EarlierTraining` that a subject's records describe."""

    def __init__(self, checkpoints: Checkpoints) -> None:
        self._checkpoints, self._records = checkpoints, checkpoints.records()
        self._positions: dict[int, Position] = {}
        self._rows: dict[tuple[int, int], list[LogRow]] = {}
        self._restart_point: int | None = None
        self._loaded: int | None = None
        self.setups: list[dict[str, str]] = []
        interval = 0, 0
        for record in self._records:
            self.setups += [setup for setup in record.setups if setup not in self.setups]
            for row in record.log:
                interval = interval if row.update == interval[1] else (interval[1], row.update)
                self._rows.setdefault(interval, []).append(row)
            if record.restart_point:
                self._restart_point = record.restart_point.update
                self._positions[record.restart_point.update] = record.restart_point
            if not record.failure:
                self._positions[record.position.update] = record.position
        self.opening = checkpoints.opening()
        self.lengths = self.opening.lengths
        self.stages_begun = max((n for n, length in enumerate(self.lengths, 1) if length), default=0)

    def summary(self, corpus: str) -> CorpusSummary:
        return read_summary(
            self._checkpoints.store, self._checkpoints.root + self.opening.trained_on[corpus].summary
        )

    def rows(self, start: int, stop: int) -> list[LogRow] | None:
        return self._rows.get((start, stop))

    def position(self, update: int) -> Position | None:
        return self._positions.get(update)

    def load(self, update: int, state: State) -> State:
        self._loaded = update
        if update == self._restart_point:
            return self._checkpoints.load_restart_point(state)
        return self._checkpoints.load(update, state)

    def record(self, update: int) -> Record | None:
        """That of a checkpoint whose weights the subject has just been given."""
        is_held = update == self._loaded and update != self._restart_point and update in self._positions
        return self._records.at(update) if is_held else None
