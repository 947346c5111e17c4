"""One subject's whole job: train, test at each checkpoint, and keep what came of it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from connlang.base.errors import Mistake
from connlang.claims.averages import summary_tallies
from connlang.claims.networks import fingerprint_of
from connlang.claims.tally import Tally, tallied
from connlang.executors.threads import single_threaded_blas
from connlang.procedures.checking import Test
from connlang.procedures.runner import PreparedTest, TestRunner
from connlang.runs.changes import OTHER_ITEMS
from connlang.runs.earlier import EarlierSubject, earlier_group
from connlang.runs.environment import agree, setup_here
from connlang.runs.spec import Job, RunSpec, keys
from connlang.runs.store.checkpoints import Checkpoints
from connlang.runs.store.folder import EARLIER, table_path
from connlang.runs.store.records import ItemsRecord, Record, TestRecord, csv_rows, kind_of
from connlang.runs.store.scores_file import scores_paths
from connlang.runs.store.start_file import new_subject
from connlang.runs.store.storage import Store
from connlang.runs.subject_items import save_items
from connlang.tables.table import Coded, Rows
from connlang.training.divergence import Diverged
from connlang.training.log import LogRow
from connlang.training.position import Position
from connlang.training.trainer import Callbacks, Trainer


def checkpoints_of(spec: RunSpec, job: Job, store: Store) -> Checkpoints:
    return Checkpoints(store, spec.manifest.groups[job.group].folder, job.subject)


def files_needed(spec: RunSpec, job: Job, store: Store) -> dict[str, bytes]:
    """The files of the run folder that `run_subject` may read, for a worker that cannot reach the folder."""
    checkpoints = checkpoints_of(spec, job, store)
    paths = checkpoints.paths() + scores_paths(store)
    if earlier := earlier_group(store, checkpoints.group, job.subject):
        paths += [EARLIER, *earlier.checkpoints(store, job.subject).paths()]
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


def _tallies_of(test: Test, claimed: Iterable[Tally]) -> dict[str, Tally]:
    """Returns what the summary and the claims need of a test's table, by the tallies' keys."""
    own = (each for each in claimed if each.test == test.name)
    return {each.key: each for each in (*summary_tallies(test).values(), *own)}


class _SubjectJob:
    """The work on one subject. An extension takes its training from `earlier`, and runs every test again."""

    def __init__(
        self, spec: RunSpec, job: Job, checkpoints: Checkpoints, progress: Callable[[float], None]
    ) -> None:
        manifest, store = spec.manifest, checkpoints.store
        self.spec, self.group, self.checkpoints = spec, manifest.groups[job.group], checkpoints
        spec.focus(self.group, job.subject)
        self.simulation = simulation = spec.simulation(self.group, job.subject)
        self.subject = new_subject(manifest, simulation, checkpoints, manifest.backend)
        group = earlier_group(store, self.group.folder, job.subject)
        self.earlier = EarlierSubject(group, store, job.subject) if group else None
        # Before format 3, a word with no unit was scored with the whole probability of the unknown word.
        self.has_old_scores = bool(group and group.format < 3 and simulation.vocabulary.unknown)
        self.kept = self.group.kept_for(job.subject)
        self.runner = TestRunner(self.subject, simulation.tests)
        claimed = spec.tallies(self.group)
        self.tallies = {name: _tallies_of(test, claimed) for name, test in simulation.tests.items()}
        self.setup = setup_here(manifest.backend, manifest.versions)
        self.log: list[LogRow] = []
        self.progress = progress
        self.opening: ItemsRecord | None = None

    def train(self, position: Position | None, loss: Callable[[float], None]) -> None:
        state, checkpoints = self.subject.state, self.checkpoints
        callbacks = Callbacks(self.runner.score, self._checkpoint, self.log.extend, self.progress, loss)
        trainer = Trainer(self.subject, callbacks, self.earlier, {*self.kept, *self.simulation.checkpoints})
        try:
            if position is None:
                self.opening = save_items(self.group, self.runner, self.subject, checkpoints.store)
                self._refuse_other_items(self.opening.digests)
                trainer.start()
            else:
                checkpoints.load(position.update, state)
                best = None if position.best is None else checkpoints.load(position.best_update, state.copy())
                trainer.resume(position, best)
        except Diverged as divergence:
            last = Position(divergence.last_good, finished=True)
            checkpoints.save(replace(self._record(last, {}), failure=str(divergence)), state)

    def _checkpoint(self, position: Position) -> None:
        self._refuse_other_best(position)
        update = position.update
        kept = [
            name
            for at, names in self.kept.items()
            if at in (("update", update), ("epoch", position.epoch))
            for name in names
        ]
        tests = {
            name: self._test(prepared, position)
            for name, prepared in self.runner.prepared_tests.items()
            if prepared.test.runs_at(update, position.finished or name in kept, position.epoch)
        }
        self.checkpoints.save(self._record(position, tests), self.subject.state)
        self.log.clear()
        self.opening = None

    def _record(self, position: Position, tests: dict[str, TestRecord]) -> Record:
        others = [each for each in self.earlier.setups if each != self.setup] if self.earlier else []
        setups, fingerprint = (*others, self.setup), fingerprint_of(self.subject)
        return Record(position, tuple(self.log), tests, setups, self.opening, fingerprint=fingerprint)

    def _test(self, prepared: PreparedTest, position: Position) -> TestRecord:
        test, path, (table, row_keys) = (
            prepared.test,
            table_path(prepared.test.name),
            prepared.run_with_keys(),
        )
        rows = Rows.of(table, row_keys)
        table = self.spec.as_in_file(test, table)
        if column := self.spec.epoch_column(path):
            table = table | {column: Coded([position.epoch], np.zeros(rows.count, np.int64))}
        leading = keys(self.group, self.subject.number, position.update)
        return TestRecord(
            csv_rows(leading, table, self.spec.columns[path]),
            {column: kind_of(cells) for column, cells in table.items()},
            dict(prepared.notices),
            {key: tallied(rows, tally) for key, tally in self.tallies[test.name].items()},
        )

    def _refuse_other_items(self, digests: dict[str, str]) -> None:
        """Raises a mistake unless an extended subject is given the items that shaped its training."""
        before, stages = (self.earlier.digests, self.earlier.stages) if self.earlier else ({}, 0)
        if changed := [
            name for name in self.simulation.corpora_trained_on(stages) if digests[name] != before[name]
        ]:
            message = (
                f"cannot extend: the corpus `{changed[0]}` had other items for subject {self.subject.number}"
            )
            raise Mistake(message, self.simulation.corpora[changed[0]].span, OTHER_ITEMS)

    def _refuse_other_best(self, position: Position) -> None:
        """Raises a mistake unless early stopping has found the best score that it had found by then."""
        saved = self.earlier.position(position.update) if self.earlier else None
        if saved is None or saved.best is None:
            return
        if saved.best_update != position.best_update or not (
            self.has_old_scores or agree(saved.best, position.best)
        ):
            monitor = self.simulation.monitors[saved.stage]
            raise Mistake(
                f"cannot extend: early stopping watched `{monitor.measure}` of the test `{monitor.test}`, "
                "which now differs",
                self.simulation.tests[monitor.test].options.span,
                "its grammar has changed, or a new last stage gives it another `restart` or way of learning",
            )
