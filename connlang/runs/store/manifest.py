"""What `run.json` holds. These types, and those that they hold, are the stored format.

A field that an older format lacks has a default.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from connlang.claims.averages import Average
from connlang.claims.fit_records import FitRecord
from connlang.claims.intervals import Estimate
from connlang.claims.statistic import SUBJECTS
from connlang.claims.verdicts import LeftOut, Verdict
from connlang.corpus.items import Cell
from connlang.model.includes import BASE
from connlang.study.figures import DeclaredFigure
from connlang.training.position import Moment

FORMAT = 3
CellKind = Literal["empty", "boolean", "integer", "number", "text"]


@dataclass(frozen=True)
class Sources:
    """The files in `sources/` with their SHA-256, and the file that each (naming file, name) led to."""

    model: str
    files: dict[str, str]
    mentions: tuple[tuple[str, str, str], ...]


@dataclass(frozen=True)
class KeptCheckpoint:
    """A checkpoint that the run had before an extension, and keeps whether or not the model asks for it.

    It is `at` that update or, if training ended there after a number of epochs, at that epoch. If training
    ended there, `tests` are those with `at=end` that keep their rows. It is every subject's checkpoint,
    unless `subjects` names some.
    """

    at: Moment
    tests: tuple[str, ...] = ()
    subjects: tuple[int, ...] = ()


@dataclass(frozen=True)
class Group:
    """The subjects of one variant under one combination of swept values.

    `items` has, for each corpus that a test presents, how the names of its files in `items/` begin. If
    parameters are `drawn`, it has each subject's values, and `parameters` are the first's.
    """

    variant: str
    swept: dict[str, str]
    folder: str
    subjects: int
    parameters: dict[str, str]
    inventories: dict[str, tuple[str, ...]]
    items: dict[str, str] = field(default_factory=dict)
    drawn: tuple[dict[str, bool | int | float | str | None], ...] = ()
    kept: tuple[KeptCheckpoint, ...] = ()

    def kept_for(self, subject: int) -> dict[Moment, tuple[str, ...]]:
        """That subject's kept checkpoints, each with its `tests`."""
        return {each.at: each.tests for each in self.kept if not each.subjects or subject in each.subjects}

    @property
    def models(self) -> range:
        """The subjects that have a model of their own. Any others have the first's."""
        return range(1, (len(self.drawn) or 1) + 1)

    def model_of(self, subject: int) -> int:
        return subject if self.drawn else 1

    @property
    def label(self) -> str:
        return ", ".join([self.variant, *(f"{name}={value}" for name, value in self.swept.items())])


def place_of(variant: str, swept: dict[str, str], has_variants: bool = False) -> str:
    """Where a result belongs. The plain model needs no name if it is the only one."""
    named = has_variants or variant != BASE
    return ", ".join([variant] * named + [f"{name}={value}" for name, value in swept.items() if value])


@dataclass(frozen=True)
class Failure:
    """A subject that diverged. Its last good weights are those after `update`."""

    group: int
    subject: int
    update: int
    message: str


@dataclass(frozen=True)
class Result:
    """The value of a `result` statement. `published` is the paper's, as it is shown and as a number.

    A swept value is empty if the result compares that parameter's values. `best` is `highest` or `lowest`.
    A result that is a table has a record for each `cell`. A run of format 1 or 2 has no count of `left_out`.
    `fits` are those of its regressions, each the mean over the subjects.
    """

    swept: dict[str, str]
    variant: str
    name: str
    estimate: Estimate
    notes: tuple[str, ...] = ()
    label: str | None = None
    published: str | None = None
    published_value: float | None = None
    best: str | None = None
    cell: dict[str, Cell] = field(default_factory=dict)
    over: tuple[str, ...] = (SUBJECTS,)
    left_out: LeftOut | None = None
    fits: tuple[FitRecord, ...] = ()

    @property
    def is_fitted(self) -> bool:
        return bool(self.fits)


@dataclass(frozen=True)
class Judgement:
    swept: dict[str, str]
    verdict: Verdict


@dataclass(frozen=True)
class OtherSetup:
    """Versions and a back end that are not the run's own, and the (group, subject) pairs that used them."""

    setup: dict[str, str]
    subjects: tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class TakenWeights:
    """What a group's subjects took from the run that they started from.

    `links` has the weights that were taken, and all that there are; `unused` counts those left behind.
    """

    run: str
    group: str
    updates: tuple[int, ...]
    links: dict[str, tuple[int, int]]
    unused: dict[str, int]


@dataclass(frozen=True)
class PretrainedUse:
    """A test's column that a pretrained model filled. `account` says in words how it was made."""

    test: str
    column: str
    model: str
    revision: str
    account: str

    def __str__(self) -> str:
        return f"{self.test}.{self.column} is {self.account}"


@dataclass(frozen=True)
class Outcome:
    """What a finished run found.

    `tables` gives the kind of each column of each CSV file; `sizes` and `digests` show it to be whole.

    `last_updates` has, for each group, the last checkpoint of each of its subjects. `starts` are by the
    group's folder.

    `same_bits` says whether all training was done where the weights are those of any other machine, and
    `same_bits_warnings` say why not. A run of format 1 or 2 does not say.
    """

    tables: dict[str, dict[str, CellKind]]
    sizes: dict[str, int]
    last_updates: tuple[tuple[int, ...], ...]
    averages: tuple[Average, ...]
    results: tuple[Result, ...]
    expectations: tuple[Judgement, ...]
    failures: tuple[Failure, ...]
    warnings: tuple[str, ...]
    digests: dict[str, str] = field(default_factory=dict)
    other_setups: tuple[OtherSetup, ...] = ()
    starts: dict[str, TakenWeights] = field(default_factory=dict)
    same_bits: bool | None = None
    same_bits_warnings: tuple[str, ...] = ()
    pretrained: tuple[PretrainedUse, ...] = ()


@dataclass(frozen=True)
class Manifest:
    """The contents of `run.json`.

    `parameters` are those set from outside the file. Until the run is `finished` it has no outcome.

    `format` is that of the folder on disk.
    """

    name: str
    versions: dict[str, str]
    seed: int
    subjects: int | None
    parameters: dict[str, str]
    sweep: dict[str, tuple[str, ...]]
    variants: tuple[str, ...]
    backend: Literal["native", "numpy"]
    dtype: Literal["float32", "float64"]
    sources: Sources
    groups: tuple[Group, ...]
    finished: bool = False
    outcome: Outcome | None = None
    format: int = field(default=FORMAT)
    plain: str = BASE  # the name of the plain model, whether or not it was run
    swept_by_file: tuple[str, ...] = ()  # the parameters that have the values of the model's own `sweep`
    is_rerun_of_older: bool = False  # so its sources were read by the rules of formats 1 and 2
    figures: dict[str, DeclaredFigure] = field(default_factory=dict)

    @property
    def setup(self) -> dict[str, str]:
        """The versions and the back end that its subjects have, unless `other_setups` says otherwise."""
        return self.versions | {"backend": self.backend}

    @property
    def has_first_rules(self) -> bool:
        """Whether its sources are read by the rules of connlang 1.0 and 1.1."""
        return self.format < 3 or self.is_rerun_of_older

    @property
    def has_variants(self) -> bool:
        return len({group.variant for group in self.groups}) > 1
