"""One subject's whole job: train, test at each checkpoint, and keep what came of it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from connlang.errors import RunFailure
from connlang.experiments.examiner import Examiner, measures
from connlang.experiments.table import Rows, Sum, summed
from connlang.runs.design import Design, Job, keys
from connlang.runs.folder import table_path
from connlang.runs.records import Record, TestRecord, csv_rows, kind_of
from connlang.runs.storage import PARTIAL, WEIGHTS, Checkpoints, Store
from connlang.training.divergence import Diverged
from connlang.training.participant import Participant
from connlang.training.trainer import LogRow, Position, Trainer, Watcher


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def working() -> Iterator[None]:
    """One thread a subject: the order of BLAS's sums, and so the last bits, would depend on their number."""
    try:
        with _thread_pools().limit(limits=1):
            yield
    except MemoryError:
        raise RunFailure("there is not enough memory: use smaller layers or corpora, or fewer jobs") from None


def checkpoints_of(design: Design, job: Job, store: Store) -> Checkpoints:
    return Checkpoints(store, design.manifest.groups[job.group].folder, job.subject)


def is_finished(design: Design, job: Job, store: Store) -> bool:
    latest = checkpoints_of(design, job, store).latest()
    return latest is not None and latest.position.finished


def files_needed(design: Design, job: Job, store: Store) -> dict[str, bytes]:
    """The files of the run folder that `run_subject` may read, for a worker that cannot reach the folder."""
    folders = map(checkpoints_of(design, job, store).folder, (WEIGHTS, PARTIAL))
    paths = [f"{each}/{name}" for each in folders for name in store.names(each) if name[0] != "."]
    return {path: store.read(path) for path in paths}


def run_subject(
    design: Design, job: Job, store: Store, progress: Callable[[float], None] = lambda share: None
) -> None:
    """Goes on from the subject's latest checkpoint in the store, if it has one."""
    checkpoints = checkpoints_of(design, job, store)
    latest = checkpoints.latest()
    if latest is None or not latest.position.finished:
        with working():
            _Subject(design, job, checkpoints).train(latest.position if latest else None, progress)
    progress(1.0)


class _Subject:
    def __init__(self, design: Design, job: Job, checkpoints: Checkpoints) -> None:
        manifest = design.manifest
        self.design, self.group, self.checkpoints = design, manifest.groups[job.group], checkpoints
        design.focus(self.group)
        simulation = design.simulation(self.group)
        self.participant = Participant(
            simulation, manifest.seed, job.subject, manifest.backend, manifest.dtype
        )
        self.examiner = Examiner(self.participant, simulation.tests)
        self.tallies = design.study(self.group).tallies(self.group.variant)
        self.log: list[LogRow] = []

    def train(self, position: Position | None, progress: Callable[[float], None]) -> None:
        state = self.participant.state
        trainer = Trainer(
            self.participant, Watcher(self.examiner.score, self._checkpoint, self.log.extend, progress)
        )
        try:
            if position is None:
                trainer.start()
            else:
                self.checkpoints.load(position.update, state)
                best = (
                    None
                    if position.best is None
                    else self.checkpoints.load(position.best_update, state.copy())
                )
                trainer.resume(position, best)
        except Diverged as divergence:
            last = Position(divergence.last_good, finished=True)
            self.checkpoints.save(Record(last, tuple(self.log), {}, {}, failure=str(divergence)), state)

    def _checkpoint(self, position: Position) -> None:
        tests: dict[str, TestRecord] = {}
        tallies: dict[str, Sum] = {}
        for name, examination in self.examiner.examinations.items():
            test = examination.test
            if not test.runs_at(position.update, position.finished):
                continue
            table = examination.run()
            rows = Rows.of(table)
            tests[name] = TestRecord(
                csv_rows(
                    keys(self.group, self.participant.number, position.update),
                    table,
                    self.design.columns[table_path(name)],
                ),
                {column: kind_of(cells) for column, cells in table.items()},
                measures(test, rows),
                dict(examination.notices),
            )
            tallies |= {t.key: summed(rows, t.measure, t.conditions) for t in self.tallies if t.test == name}
        warnings = self._warnings() if position.update == 0 and self.participant.number == 1 else ()
        self.checkpoints.save(
            Record(position, tuple(self.log), tests, tallies, warnings), self.participant.state
        )
        self.log.clear()

    def _warnings(self) -> tuple[str, ...]:
        simulation = self.participant.simulation
        trained = [self.participant.sample(simulation.corpora[stage.corpus]) for stage in simulation.stages]
        found = [warning for sample in trained for warning in sample.warnings]
        found += [warning for each in self.examiner.examinations.values() for warning in each.warnings()]
        return tuple(map(str, found))
