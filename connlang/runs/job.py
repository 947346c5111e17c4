"""One subject's whole job: train, test at each checkpoint, and keep what came of it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from connlang.base.errors import Mistake, RunFailure
from connlang.evaluation.results.table import Coded, Rows, Sum
from connlang.evaluation.results.tallies import tallied
from connlang.evaluation.runner import PreparedTest, TestRunner, measures
from connlang.model.protocol.tests import Test
from connlang.runs.earlier import EARLIER, EarlierSubject, earlier_group
from connlang.runs.environment import agree, setup_here
from connlang.runs.opening import SubjectCorpora
from connlang.runs.reuse_keys import prepared_key
from connlang.runs.spec import Job, RunSpec, keys
from connlang.runs.store import items_file
from connlang.runs.store.checkpoints import Checkpoints
from connlang.runs.store.folder import table_path
from connlang.runs.store.records import Opening, Record, TestRecord, csv_rows, kind_of
from connlang.runs.store.start_file import read_start
from connlang.runs.store.storage import Store
from connlang.syntax.value_nodes import Name, walk
from connlang.training.divergence import Diverged
from connlang.training.log import LogRow
from connlang.training.position import Position
from connlang.training.subject import Subject
from connlang.training.trainer import Callbacks, Trainer
from connlang.training.transfer import give


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """One thread a subject: the order of BLAS's sums, and so the last bits, would depend on their number."""
    try:
        with _thread_pools().limit(limits=1):
            yield
    except MemoryError:
        raise RunFailure("there is not enough memory: use smaller layers or corpora, or fewer jobs") from None


def checkpoints_of(spec: RunSpec, job: Job, store: Store) -> Checkpoints:
    return Checkpoints(store, spec.manifest.groups[job.group].folder, job.subject)


def is_finished(spec: RunSpec, job: Job, store: Store) -> bool:
    return checkpoints_of(spec, job, store).is_finished


def files_needed(spec: RunSpec, job: Job, store: Store) -> dict[str, bytes]:
    """The files of the run folder that `run_subject` may read, for a worker that cannot reach the folder."""
    checkpoints = checkpoints_of(spec, job, store)
    paths = checkpoints.paths()
    if earlier := earlier_group(store, checkpoints.group, job.subject):
        saved = earlier.checkpoints(store, job.subject)
        summaries = saved.opening().trained_on.values() if earlier.has_records else ()
        paths += [EARLIER, *saved.paths(), *(saved.root + each.summary for each in summaries)]
    return {path: store.read(path) for path in paths}


def run_subject(
    spec: RunSpec,
    job: Job,
    store: Store,
    progress: Callable[[float], None] = lambda share: None,
    loss: Callable[[float], None] = lambda loss: None,
) -> None:
    """Goes on from the subject's latest checkpoint in the store, if it has one."""
    checkpoints = checkpoints_of(spec, job, store)
    if not checkpoints.is_finished:
        latest = checkpoints.latest()
        if latest is None or not latest.position.finished:
            with single_threaded_blas():
                _SubjectJob(spec, job, checkpoints, progress).train(latest.position if latest else None, loss)
        checkpoints.finish()
    progress(1.0)


def _scored_otherwise(test: Test, measure: str) -> Mistake:
    return Mistake(
        f"cannot extend: early stopping watched `{measure}` of the test `{test.name}`, which now differs",
        test.options.span,
        "its grammar has changed, or a new last stage gives it another `restart` or way of learning",
    )


class _SubjectJob:
    def __init__(
        self, spec: RunSpec, job: Job, checkpoints: Checkpoints, progress: Callable[[float], None]
    ) -> None:
        manifest, store = spec.manifest, checkpoints.store
        self.spec, self.group, self.checkpoints = spec, manifest.groups[job.group], checkpoints
        spec.focus(self.group, job.subject)
        self.simulation = simulation = spec.simulation(self.group, job.subject)
        self.subject = Subject(simulation, manifest.seed, job.subject, manifest.backend, manifest.dtype)
        self.earlier_group = group = earlier_group(store, self.group.folder, job.subject)
        has_records = group is not None and group.has_records
        self.earlier = (
            EarlierSubject(group.checkpoints(store, job.subject)) if group and has_records else None
        )
        self.corpora = SubjectCorpora(spec, self.group, self.subject, store, self.earlier)
        self.runner = TestRunner(self.subject, simulation.tests)
        self.keys = {
            name: prepared_key(spec, self.group, each) for name, each in self.runner.prepared_tests.items()
        }
        self.tallies = spec.tallies(self.group)
        self.setup = setup_here(manifest.backend)
        self.log: list[LogRow] = []
        self.restart_point: Position | None = None
        self.progress = progress
        self.opening: Opening | None = None

    def train(self, position: Position | None, loss: Callable[[float], None]) -> None:
        state, checkpoints = self.subject.state, self.checkpoints
        callbacks = Callbacks(
            self.runner.score, self._checkpoint, self.log.extend, self.progress, self._restart_point, loss
        )
        trainer = Trainer(self.subject, callbacks, self.earlier)
        try:
            if position is None:
                self._open(trainer.lengths)
                trainer.start()
            else:
                checkpoints.load(position.update, state)
                best = None if position.best is None else checkpoints.load(position.best_update, state.copy())
                trainer.resume(position, best)
        except Diverged as divergence:
            last = Position(divergence.last_good, finished=True)
            checkpoints.save(replace(self._record(last, {}), failure=str(divergence)), state)

    def _open(self, lengths: tuple[int, ...]) -> None:
        """Saves what the subject will be shown, and gives it any weights from another run."""
        simulation, subject, store = self.simulation, self.subject, self.checkpoints.store
        self.opening = self.corpora.save(lengths)
        presentations = {name: each.presentation() for name, each in self.runner.prepared_tests.items()}
        if any(each.seen or each.pairs for each in presentations.values()):
            path = items_file.presentations_path(self.group.folder, subject.number)
            store.write(path, items_file.packed_presentations(presentations))
        if simulation.origin:
            give(read_start(self.checkpoints), subject.state)

    def _restart_point(self, position: Position) -> None:
        self.restart_point = position
        self.checkpoints.save_restart_point(self.subject.state)

    def _checkpoint(self, position: Position) -> None:
        warnings = self._keep_saved_weights(position)
        if position.update == 0 and self.subject.number == 1:
            warnings += self._warnings()
        earlier = self.earlier.record(position.update) if self.earlier else None
        if earlier:
            self._refuse_other_best(earlier)
        tests = {
            name: self._test(prepared, position, earlier.tests.get(name) if earlier else None)
            for name, prepared in self.runner.prepared_tests.items()
            if prepared.test.runs_at(position.update, position.finished)
        }
        record = replace(self._record(position, tests), warnings=tuple(warnings))
        self.checkpoints.save(record, self.subject.state)
        self.log.clear()
        self.opening = self.restart_point = None

    def _record(self, position: Position, tests: dict[str, TestRecord]) -> Record:
        others = [each for each in self.earlier.setups if each != self.setup] if self.earlier else []
        return Record(
            position, tuple(self.log), tests, (*others, self.setup), self.opening, self.restart_point
        )

    def _test(self, prepared: PreparedTest, position: Position, earlier: TestRecord | None) -> TestRecord:
        test, path = prepared.test, table_path(prepared.test.name)
        tallies = [tally for tally in self.tallies if tally.test == test.name]
        key = f"{self.keys[test.name]} {position.epoch}"
        if earlier and earlier.key == key and all(tally.key in earlier.tallies for tally in tallies):
            return replace(earlier, tallies={tally.key: earlier.tallies[tally.key] for tally in tallies})
        table = prepared.run()
        rows = Rows.of(table)
        if earlier:
            self._refuse_other_scores(test, measures(test, rows), earlier)
        if column := self.spec.epoch_column(path):
            table = table | {column: Coded([position.epoch], np.zeros(rows.count, np.int64))}
        leading = keys(self.group, self.subject.number, position.update)
        return TestRecord(
            key,
            csv_rows(leading, table, self.spec.columns[path]),
            {column: kind_of(cells) for column, cells in table.items()},
            measures(test, rows),
            {tally.key: tallied(rows, tally) for tally in tallies},
            dict(prepared.notices),
        )

    def _refuse_other_scores(self, test: Test, now: dict[str, Sum], earlier: TestRecord) -> None:
        """Early stopping went by a test's earlier scores, so they must be the same now."""
        assert self.earlier is not None
        for stage, monitor in self.simulation.monitors.items():
            if monitor.test == test.name and stage < self.earlier.stages_begun:
                for name in (part.name for part in walk(monitor.measure) if isinstance(part, Name)):
                    if name in now and not agree(now[name].mean, earlier.measures[name].mean):
                        raise _scored_otherwise(test, name)

    def _refuse_other_best(self, earlier: Record) -> None:
        """A watched test that has no rows at a checkpoint has left only its best score to compare."""
        position = earlier.position
        monitor = self.simulation.monitors.get(position.stage)
        if monitor and position.best is not None and position.best_update == position.update:
            test = self.simulation.tests[monitor.test]
            is_compared = test.name in earlier.tests and test.runs_at(position.update, False)
            if not is_compared and not agree(self.runner.score(monitor), position.best):
                raise _scored_otherwise(test, str(monitor.measure))

    def _keep_saved_weights(self, position: Position) -> list[str]:
        """A run with no records is trained again, but the weights that it saved stay its weights."""
        if (group := self.earlier_group) is None or group.has_records:
            return []
        checkpoints, state = (
            group.checkpoints(self.checkpoints.store, self.subject.number),
            self.subject.state,
        )
        updates = checkpoints.updates()
        if position.update not in (updates[:-1] if group.is_lengthened else updates):
            return []
        saved = checkpoints.load(position.update, state.copy())
        if np.array_equal(saved.weights, state.weights):
            return []
        state.weights[:] = saved.weights
        return [
            "warning: training this run of format 1 again did not give its saved weights to the bit. "
            "Those are kept and tested, but `training.csv` is from the new training."
        ]

    def _warnings(self) -> list[str]:
        found = self.corpora.warnings()
        found += [warning for each in self.runner.prepared_tests.values() for warning in each.warnings()]
        return list(map(str, found))
