"""A run folder, opened for reading. Nothing in it is ever executed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from connlang.base.errors import Mistake, listing, suggest, warn
from connlang.base.whole_numbers import whole_number
from connlang.claims.averages import Average
from connlang.executors import usable_backend
from connlang.executors.threads import single_threaded_blas
from connlang.model.includes import BASE
from connlang.model.settings import same_setting
from connlang.runs.store.checkpoints import Checkpoints
from connlang.runs.store.contents import Contents, SubjectContents
from connlang.runs.store.folder import MANIFEST, TESTS, RunFolder, is_whole_table, table_path
from connlang.runs.store.format_1 import Format1Contents
from connlang.runs.store.format_2 import Format2Contents
from connlang.runs.store.manifest import FORMAT, Group, Outcome
from connlang.runs.store.start_file import new_subject
from connlang.runs.store.storage import damaged, reading
from connlang.study.simulation import Simulation
from connlang.tables.column import Column
from connlang.training.position import Position
from connlang.training.subject import Subject

if TYPE_CHECKING:
    import pandas as pd

_CONTENTS = {1: Format1Contents, 2: Format2Contents, FORMAT: Contents}  # the reader of each format
_DTYPES = {"empty": "float64", "number": "float64", "integer": "Int64", "boolean": "boolean", "text": "str"}


class SavedRun:
    """A run folder, opened for reading.

    `path` is the folder that the user named, and `folder` is where the run lies at present.
    """

    def __init__(self, path: Path) -> None:
        self.path, self.folder = path, RunFolder(path).current()
        self.manifest = self.folder.manifest()
        self._written = self.folder.store.read(MANIFEST)
        self.contents = _CONTENTS[self.manifest.format](self.folder, self.manifest)
        self._checked: set[str] = set()

    def anchor(self) -> None:
        """Keeps the folder in reach if the working folder changes."""
        self.path, self.folder = self.path.resolve(), RunFolder(self.folder.path.resolve())
        self.contents = _CONTENTS[self.manifest.format](self.folder, self.manifest)

    def _refuse_if_replaced(self) -> None:
        """Raises a mistake if another run has taken this one's place since it was opened."""
        if self.manifest.finished and RunFolder(self.path).current().store.read(MANIFEST) != self._written:
            message = f"the run in `{self.path}` was extended or overwritten after it was opened"
            raise Mistake(message, hint="open it again, with `connlang.open_run`")

    def simulation(self, group: Group, subject: int = 1) -> Simulation:
        return self.contents.model(group, subject).simulation

    def column(self, test: str, measure: str) -> Column:
        """Returns the column of which the summary has the mean, from the first group that has it."""
        tests = (self.simulation(group).tests.get(test) for group in self.manifest.groups)
        for each in filter(None, tests):
            if column := each.columns.get(each.measured.get(measure, measure)):
                return column.but(name=measure)
        return Column(measure, "measure")

    def is_headline(self, average: Average) -> bool:
        """Whether a mean has a value, and is shown unasked."""
        return average.filled > 0 and self.column(average.test, average.measure).is_headline

    def has_turns(self, average: Average) -> bool:
        """Whether a mean leaves out the rows in which its test silences units in turn."""
        test = self.simulation(self.manifest.groups[average.group]).tests.get(average.test)
        return bool(test and test.turns)

    @property
    def outcome(self) -> Outcome:
        if self.manifest.outcome is None:
            hint = f'finish it: connlang train {self.manifest.name} --out "{self.path}" --resume'
            raise Mistake(f"the run in `{self.path}` is not finished", hint=hint)
        return self.manifest.outcome

    @property
    def tests(self) -> tuple[str, ...]:
        paths = [path for path in self.outcome.tables if path.startswith(f"{TESTS}/")]
        return tuple(path.removeprefix(f"{TESTS}/").removesuffix(".csv") for path in paths)

    def test_frame(self, name: str, columns: Sequence[str] | None = None) -> pd.DataFrame:
        if name not in self.tests:
            raise Mistake(f"this run has no test `{name}`", hint=suggest(str(name), self.tests))
        return self.frame(table_path(name), columns)

    def frame(self, path: str, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """Reads a CSV file of the run, or some of its columns. Text such as `NA` or `007` stays as it is."""
        import pandas as pd

        file, outcome = self.folder.path / path, self.outcome
        self._refuse_if_replaced()
        with reading(file):
            if not is_whole_table(file, outcome.sizes[path], outcome.digests.get(path)):
                raise damaged(f"`{file}` has been cut short or changed")
            types = {name: _DTYPES[kind] for name, kind in outcome.tables[path].items()}
            frame: pd.DataFrame = pd.read_csv(
                file,
                encoding="utf-8",
                dtype=types,
                keep_default_na=False,
                na_values=[""],
                usecols=None if columns is None else list(columns),
            )
        if columns is None and set(frame) != set(types):  # a spreadsheet's semicolons keep the size
            raise damaged(f"`{file}` no longer has its columns")
        return plain_types(frame)

    def group(self, variant: str | None = None, swept: Mapping[str, str] | None = None) -> Group:
        """Returns that group. The defaults are the plain model, or else the first, and the first values."""
        groups = list(self.manifest.groups)
        variants = list(dict.fromkeys(group.variant for group in groups))
        variant = variant or (self.manifest.plain if self.manifest.plain in variants else variants[0])
        variant = self.manifest.plain if variant == BASE else variant
        if variant not in variants:
            raise Mistake(f"this run has no variant `{variant}`", hint=suggest(str(variant), variants))
        for name, value in (swept or {}).items():
            if name not in self.manifest.sweep:
                raise Mistake(f"`{name}` was not swept in this run", hint=suggest(name, self.manifest.sweep))
            if not (groups := [group for group in groups if same_setting(group.swept[name], value)]):
                raise Mistake(
                    f"`{name}` was never {value}", hint=f"it was {listing(self.manifest.sweep[name])}"
                )
        return next(group for group in groups if group.variant == variant)

    def checkpoints(self, group: Group, subject: int) -> Checkpoints:
        return self.contents.checkpoints(group, whole_number(subject, "the subject", 1, group.subjects))

    def last_update(self, group: Group, subject: int) -> int:
        """Returns the update of a subject's last checkpoint or, in an unfinished run, of its latest."""
        if (updates := self.checkpoints(group, subject).updates()) and not self.manifest.finished:
            return updates[-1]
        with reading(self.folder.path / MANIFEST):
            return self.outcome.last_updates[self.manifest.groups.index(group)][subject - 1]

    def subject(
        self, group: Group, number: int = 1, update: int | None = None, backend: str | None = None
    ) -> Subject:
        """The subject as it was at a checkpoint, by default its last."""
        self._refuse_if_replaced()
        updates, last = self.checkpoints(group, number).updates(), self.last_update(group, number)
        if update is not None and update not in updates:
            raise Mistake(
                f"there is no checkpoint at update {update}", hint=f"choose from {listing(updates, 'or')}"
            )
        subject = self._loaded(group, number, last if update is None else int(update), backend)
        if group.folder not in self._checked:
            self._checked.add(group.folder)
            self._check(group)
        return subject

    def _loaded(self, group: Group, number: int, update: int, backend: str | None) -> Subject:
        manifest, backend = self.manifest, usable_backend(backend or self.manifest.backend)
        simulation, checkpoints = self.simulation(group, number), self.checkpoints(group, number)
        saved = SubjectContents(self.contents, group, number) if manifest.format > 1 else None
        subject = new_subject(manifest, simulation, checkpoints, backend, saved)
        checkpoints.load(update, subject.state)
        subject.position, stages = Position(update), simulation.stages
        if manifest.format > 1 and any(s.clamp or s.first or s.repeat or s.stop for s in stages):
            subject.position = checkpoints.record(update).position
            subject.reached = subject.position.reached
        elif any(stage.stop for stage in stages[:-1]):
            subject.prior_texts = None  # format 1 does not say where that stage ended
        return subject

    def _check(self, group: Group) -> None:
        """Warns if a network no longer gives the activations that it gave when it was saved."""
        check = self.contents.check(group)
        last = check and self.last_update(group, check.subject)
        if check is None or last is None or last not in self.checkpoints(group, check.subject).updates():
            return
        with single_threaded_blas():
            layers = check.differing_layers(self._loaded(group, check.subject, last, "numpy"))
        if layers:
            message = (
                f"warning: the networks of {group.label} in `{self.path}` no longer compute what they did, "
                f"from the layer `{layers[0]}` on. The folder was edited, or this connlang differs from "
                f"{self.manifest.versions['connlang']}, which made it. Its tables are as they were saved."
            )
            warn([message])


def plain_types(frame: pd.DataFrame) -> pd.DataFrame:
    """Returns the frame with NumPy's own types in each column that has no empty cell."""
    plain = {"Int64": "int64", "boolean": "bool"}
    whole = [name for name in frame if str(frame[name].dtype) in plain and not frame[name].isna().any()]
    return frame.astype({name: plain[str(frame[name].dtype)] for name in whole})
