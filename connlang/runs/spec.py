"""What a run consists of: a study for each combination of swept values, and a job for each subject."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import PurePath
from typing import Any, NamedTuple, cast

from connlang.base import limits
from connlang.base.errors import Diagnostic, Diagnostics, Mistake
from connlang.base.files import File, Files
from connlang.base.whole_numbers import check_seed, whole_number
from connlang.corpus.items import Cell
from connlang.executors import check_dtype, usable_backend
from connlang.model.data.corpora import CorpusCache
from connlang.model.data.sources import CorpusSource
from connlang.model.includes import BASE, IncludeResolver
from connlang.procedures.checking import DEVICE_NAME, Test
from connlang.runs.coefficients import KINDS_OF_COEFFICIENTS
from connlang.runs.environment import versions_here
from connlang.runs.store.checked_sources import CheckedSources, sources_in
from connlang.runs.store.folder import COEFFICIENTS, SUMMARY, TRAINING, sources_of, table_path
from connlang.runs.store.manifest import Group, Manifest
from connlang.study.check import Study, check_study
from connlang.study.simulation import Simulation
from connlang.tables.column import Column, Identity
from connlang.tables.naming import EPOCH, KEYS, named, parameter_column
from connlang.tables.table import Table

_OWN_COLUMNS = {SUMMARY: ("test", "measure", "value"), TRAINING: ("layer", "loss", "weight_change")}


@dataclass(frozen=True)
class RunRequest:
    """What the user asked for. What is None or empty is left to the file, the defaults or a resumed run."""

    seed: int | None = None
    subjects: int | None = None
    parameters: Mapping[str, str] = field(default_factory=dict)
    sweep: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    variants: tuple[str, ...] = ()
    backend: str | None = None
    dtype: str | None = None

    def completed_by(self, earlier: Manifest) -> RunRequest:
        return RunRequest(
            **{
                name: getattr(earlier, name) if given in (None, {}, ()) else given
                for name, given in vars(self).items()
            }
        )


class Job(NamedTuple):
    group: int
    subject: int


class RunSpec(CheckedSources):
    """A run's design. A worker makes it again from `manifest` and `snapshot`."""

    @classmethod
    def ordered(
        cls, file: File, files: Files, order: RunRequest, corpus_cache: CorpusCache | None = None
    ) -> RunSpec:
        seed = check_seed(1 if order.seed is None else order.seed)
        count = (
            None if order.subjects is None else whole_number(order.subjects, "subjects", 1, limits.SUBJECTS)
        )
        backend, dtype = usable_backend(order.backend or "native"), check_dtype(order.dtype or "float32")
        corpus_cache, groups, stems = corpus_cache or CorpusCache(), list[Group](), _Stems()
        studies: dict[tuple[object, ...], Study] = {}
        written = _written_sweep(file, files, order)
        sweep = written | dict(order.sweep)
        for swept in _combinations(sweep):
            settings = {**order.parameters, **swept}
            check = partial(check_study, file, files, settings, corpus_cache, seed, variants=order.variants)
            study = check(1)
            chosen = dict.fromkeys(map(study.simulation, order.variants or study.simulations))
            _refuse_own_values(chosen, study.simulation(BASE), sweep)
            most = max(count or each.subjects for each in chosen) if any(each.drawn for each in chosen) else 1
            own = _of_subjects(study, check, most, len(studies))
            studies |= {(*swept.values(), subject): each for subject, each in enumerate(own, 1)}
            for simulation in chosen:
                variant, subjects = simulation.variant, count or simulation.subjects
                units, folder = vars(simulation.vocabulary.units), f"{len(groups) + 1}-{variant[:50]}"
                parameters, items = dict(simulation.parameters), stems.of(simulation)
                drawn = tuple(
                    dict(each.simulation(variant).drawn) for each in own[:subjects] if simulation.drawn
                )
                groups.append(Group(variant, swept, folder, subjects, parameters, units, items, drawn))
            _check_count(len(groups))
            if sum(group.subjects for group in groups) > limits.SUBJECTS:
                raise Mistake(
                    f"all variants and sweeps together exceed the limit of {limits.SUBJECTS:,} subjects"
                )
        snapshot = files.snapshot()
        manifest = Manifest(
            name=PurePath(file.key).stem,
            versions=versions_here(backend, _tokenising_libraries(studies.values())),
            seed=seed,
            subjects=count,
            parameters=dict(order.parameters),
            sweep=sweep,
            variants=tuple(study.simulation(each).variant for each in order.variants),
            plain=study.simulation(BASE).variant,
            backend=cast(Any, backend),
            dtype=cast(Any, dtype),
            sources=sources_of(snapshot, file.key),
            groups=tuple(groups),
            swept_by_file=tuple(name for name, values in written.items() if sweep[name] == values),
            figures=dict(next(iter(studies.values())).figures),
        )
        spec = cls(manifest, snapshot)
        spec._studies = studies
        return spec

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        found = (warning for study in self._studies.values() for warning in study.warnings)
        return tuple({str(warning): warning for warning in found}.values())

    def jobs(self) -> list[Job]:
        """Returns all jobs. A subject's variants follow one another, so that they can share its corpora."""
        groups = self.manifest.groups
        subjects = range(1, max(group.subjects for group in groups) + 1)
        return [
            Job(n, subject)
            for subject in subjects
            for n, group in enumerate(groups)
            if subject <= group.subjects
        ]

    @cached_property
    def columns(self) -> dict[str, tuple[str, ...]]:
        """For each CSV file of rows by checkpoint, the columns after the keys and swept values."""
        return {path: self.header(path)[len(KEYS) + len(self.manifest.sweep) :] for path in self._tables}

    def header(self, path: str) -> tuple[str, ...]:
        return tuple(each.name for each in self._tables[path].values())

    def computed_columns(self, path: str) -> list[str]:
        """Returns the columns of that file which come neither from the user's items nor from parameters."""
        return [each.name for each in self._tables[path].values() if each.source == "computed"]

    def epoch_column(self, path: str) -> str | None:
        """Returns the epoch's name in that file. There is none unless a stage counts epochs."""
        return self._tables[path][EPOCH.identity].name if self._counts_epochs else None

    def as_in_file(self, test: Test, table: Table) -> Table:
        """Returns a test's table under the names that its file has, where more columns may clash."""
        own = self._tables[table_path(test.name)]
        return {own[column.identity].name: table[name] for name, column in test.columns.items()}

    @cached_property
    def _counts_epochs(self) -> bool:
        return any(
            each.counts_epochs for group in self.manifest.groups for each in self.simulation(group).stages
        )

    @cached_property
    def _tables(self) -> dict[str, dict[Identity, Column]]:
        """The columns of each CSV file of rows by checkpoint. A test has those of any of its variants."""
        groups, drawn = self.manifest.groups, list(map(parameter_column, self.drawn_names))
        parts = {
            path: [(groups[0], [*(Column(name, "condition") for name in names), *drawn])]
            for path, names in _OWN_COLUMNS.items()
        }
        if any(tally.regression for group in groups for tally in self.tallies(group)):
            parts[COEFFICIENTS] = [
                (groups[0], [*(Column(name, "condition") for name in KINDS_OF_COEFFICIENTS), *drawn])
            ]
        for group in groups:
            for name, test in self.simulation(group).tests.items():
                parts.setdefault(table_path(name), []).append((group, list(test.columns.values())))
        return {path: table_columns(own, self._counts_epochs) for path, own in parts.items()}

    @cached_property
    def drawn_names(self) -> list[str]:
        return list(
            dict.fromkeys(name for group in self.manifest.groups for each in group.drawn[:1] for name in each)
        )


def _refuse_own_values(chosen: Iterable[Simulation], plain: Simulation, swept: Iterable[str]) -> None:
    """Refuses a variant that sets a swept parameter, since its rows would show values that it lacks."""
    shared = plain.statements.definitions["param"]
    for simulation, name in itertools.product(chosen, swept):
        if name in shared and (own := simulation.statements.definitions["param"][name]) is not shared[name]:
            message = (
                f"`{name}` is swept, so the variant `{simulation.variant}` cannot have its own value of it"
            )
            hint = (
                f"put that value in the sweep, and leave the variant out, as by `--variant {plain.variant}`"
            )
            raise Mistake(message, own.span, hint)


def _of_subjects(first: Study, check: Callable[[int], Study], count: int, checked: int) -> list[Study]:
    """The study with each subject's drawn parameters. `checked` studies came before."""
    if count > 1 and checked + count > limits.DRAWN_MODELS:
        raise Mistake(
            f"with drawn parameters, the limit is {limits.DRAWN_MODELS:,} subjects, over all sweeps"
        )
    studies = [first]
    for subject in range(2, count + 1):
        try:
            studies.append(check(subject))
        except Mistake as mistake:
            whose = f" (with the parameters drawn for subject {subject})"
            raise Mistake.of(
                [replace(each, message=each.message + whose) for each in mistake.diagnostics]
            ) from None
        for claim, own in zip(first.claims, studies[-1].claims, strict=True):
            if claim.as_read != own.as_read:
                hint = "name the parameter itself among the conditions, as in `mean(t.correct, size > 80)`"
                message = (
                    f"`{claim.text}` is about all subjects, but differs between them by a drawn parameter"
                )
                raise Mistake(message, claim.formula.span, hint)
    return studies


class _Stems:
    """Names for the files in `items/`. A corpus that groups define differently is NAME, NAME~2, ..."""

    def __init__(self) -> None:
        self._stems: dict[tuple[CorpusSource, tuple[str, ...], Simulation | None], str] = {}
        self._counts = Counter[str]()

    def of(self, simulation: Simulation) -> dict[str, str]:
        names = (name for test in simulation.tests.values() for name in test.presented)
        return {
            name: self._stem(simulation.corpora[name], simulation if simulation.drawn else None)
            for name in names
        }

    def _stem(self, corpus: CorpusSource, alone: Simulation | None) -> str:
        """Returns the start of a corpus's file names. A simulation is `alone` if it has drawn parameters."""
        # Groups share the innermost source of one definition, but may add different language cues to it.
        key = corpus.with_inner()[-1], corpus.inventories.events, alone
        if key not in self._stems:
            name = corpus.name[:50]
            self._counts[name.casefold()] += 1
            number = self._counts[name.casefold()]
            self._stems[key] = f"{name}~{number}" if number > 1 or DEVICE_NAME.fullmatch(name) else name
        return self._stems[key]


def _tokenising_libraries(studies: Iterable[Study]) -> set[str]:
    tokenisers = (source.tokeniser for study in studies for source in sources_in(study))
    return {name for tokeniser in tokenisers if tokeniser for name in tokeniser.libraries()}


def table_columns(
    parts: Sequence[tuple[Group, Iterable[Column]]], has_epochs: bool
) -> dict[Identity, Column]:
    """Returns the columns of a table that has the rows of some groups: keys, swept values, and their own."""
    swept, own = list(parts[0][0].swept), [(group, each) for group, columns in parts for each in columns]
    differing = {each.own_name for group, each in own if each.values != (group.swept.get(each.own_name),)}
    keys = [*KEYS, EPOCH] if has_epochs else KEYS
    differing |= {each.name for each in keys}
    columns = [*KEYS, *map(parameter_column, swept), *(each for _, each in own), *keys[len(KEYS) :]]
    return named(columns, agreeing=set(swept) - differing)


def keys(group: Group, subject: int, update: int) -> list[Cell]:
    return [group.variant, subject, update, *group.swept.values()]


def _written_sweep(file: File, files: Files, order: RunRequest) -> dict[str, tuple[str, ...]]:
    """Checks the sweeps that are asked for, and returns the file's, but for parameters that are set."""
    for name, values in order.sweep.items():
        if name in order.parameters:
            raise Mistake(f"`{name}` is both set and swept")
        if not values or len(set(values)) < len(values):
            raise Mistake(f"the sweep of `{name}` needs one or more values, each once")
    plain = next(iter(IncludeResolver(files, Diagnostics()).by_variant(file).values()))
    return {name: tuple(values) for name, values in plain.sweeps.items() if name not in order.parameters}


def _combinations(sweep: Mapping[str, tuple[str, ...]]) -> Iterator[dict[str, str]]:
    _check_count(math.prod(map(len, sweep.values())))
    return (dict(zip(sweep, values, strict=True)) for values in itertools.product(*sweep.values()))


def _check_count(groups: int) -> None:
    if groups > limits.VARIANTS:
        raise Mistake(f"the variants times the swept combinations exceed the limit of {limits.VARIANTS:,}")
