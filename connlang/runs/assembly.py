"""Puts the subjects' records together into the run's tables, results and verdicts."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, TextIO

from connlang.base.atomic import replacing
from connlang.base.errors import counted
from connlang.claims.averages import Average, averages, summary_tallies
from connlang.claims.networks import History
from connlang.corpus.items import Cell
from connlang.executors.threads import single_threaded_blas
from connlang.procedures.notices import Notices
from connlang.runs.claims import add_record, new_history
from connlang.runs.coefficients import KINDS_OF_COEFFICIENTS, coefficient_rows, owners_of_fits
from connlang.runs.environment import PROMISED, SAME_BITS, setup_differences
from connlang.runs.job import checkpoints_of
from connlang.runs.results import KINDS_OF_RESULTS, judgements_of, results_of, results_table
from connlang.runs.scoring import pretrained_uses
from connlang.runs.spec import Job, RunSpec, keys
from connlang.runs.store import manifest as m
from connlang.runs.store.check_file import Check, packed_checks
from connlang.runs.store.folder import (
    CHECK,
    COEFFICIENTS,
    RESULTS,
    SUMMARY,
    TESTS,
    TRAINING,
    RunFolder,
    table_path,
)
from connlang.runs.store.items_file import DIGESTS
from connlang.runs.store.records import Record, csv_line, kind_of, widest
from connlang.runs.store.start_file import new_subject, read_taken
from connlang.runs.store.storage import make_folder, to_json
from connlang.semantics.expressions import as_number
from connlang.tables.naming import parameter_column, prefixed
from connlang.tables.table import Coded


def assembled_files(spec: RunSpec) -> list[str]:
    return [*spec.columns, RESULTS, CHECK, DIGESTS]


def assemble(spec: RunSpec, folder: RunFolder) -> m.Outcome:
    """One record is in memory at a time."""
    make_folder(folder.path / TESTS)
    with ExitStack() as stack:
        files: dict[str, TextIO] = {}
        for path in spec.columns:
            partial = stack.enter_context(replacing(folder.path / path))
            files[path] = stack.enter_context(
                partial.open("w", encoding="utf-8", errors="replace", newline="")
            )
            files[path].write(csv_line(spec.header(path)))
        assembly = _Assembly(spec, folder, files)
        for job in sorted(spec.jobs()):
            assembly.add(job)
    groups = spec.manifest.groups
    results, remarks = results_of(spec, assembly.histories)
    header, rows = results_table(spec.manifest.sweep, results)
    folder.store.write(RESULTS, (csv_line(header) + "".join(map(csv_line, rows))).encode(errors="replace"))
    swept = {
        prefixed(parameter_column(name)): _swept_kind(values) for name, values in spec.manifest.sweep.items()
    }
    kinds = {name: kind_of(Coded.of(row[n] for row in rows)) for n, name in enumerate(header)}
    tables: dict[str, Any] = assembly.kinds | {RESULTS: kinds | swept | KINDS_OF_RESULTS}
    folder.store.write(DIGESTS, to_json(assembly.digests, indent=1) + b"\n")
    folder.store.write(CHECK, packed_checks(assembly.checks))
    other_setups, promises = assembly.other_setups(), assembly.promises()
    return m.Outcome(
        tables=tables,
        sizes={path: (folder.path / path).stat().st_size for path in tables},
        digests={path: _digest(folder, path) for path in tables},
        last_updates=tuple(map(tuple, assembly.last_updates)),
        averages=tuple(assembly.averages()),
        results=results,
        expectations=judgements_of(spec, assembly.histories),
        failures=tuple(assembly.failures),
        warnings=(
            *assembly.item_warnings(),
            *remarks,
            *map(str, assembly.notices.warnings()),
            *map(assembly.warning_of, other_setups),
        ),
        other_setups=other_setups,
        starts={g.folder: read_taken(folder.store, g.folder) for g in groups if spec.simulation(g).origin},
        same_bits=promises == [PROMISED],
        same_bits_warnings=tuple(each for each in promises if each and each != PROMISED),
        pretrained=pretrained_uses(spec, folder.store),
    )


def _digest(folder: RunFolder, path: str) -> str:
    with (folder.path / path).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _swept_kind(values: tuple[str, ...]) -> m.CellKind:
    if set(values) <= {"true", "false"}:
        return "boolean"
    if any(as_number(value) is None or value.casefold() in ("true", "false") for value in values):
        return "text"
    return "integer" if all(value.removeprefix("-").isdecimal() for value in values) else "number"


class _Assembly:
    def __init__(self, spec: RunSpec, folder: RunFolder, files: dict[str, TextIO]) -> None:
        self.spec, self.folder, self.files = spec, folder, files
        self.last_updates: list[list[int]] = [[] for _ in spec.manifest.groups]
        self.failures: list[m.Failure] = []
        self._item_warnings: dict[str, dict[Job, list[str]]] = defaultdict(dict)
        self.notices = Notices()
        self.histories: dict[str, dict[int, History]] = defaultdict(dict)
        self.digests: dict[str, list[dict[str, str]]] = defaultdict(list)
        self.checks: dict[str, Check] = {}
        self._owners = {g.folder: owners_of_fits(spec.study(g), g.variant) for g in spec.manifest.groups}
        self._usual = spec.manifest.setup
        self._setups: dict[tuple[tuple[str, str], ...], dict[Job, None]] = defaultdict(dict)
        self.kinds = {path: self._known_kinds(path) for path in spec.columns}

    def _known_kinds(self, path: str) -> dict[str, m.CellKind]:
        own: list[str] = {
            SUMMARY: ["text", "text", "number"],
            TRAINING: ["text", "number", "number"],
            COEFFICIENTS: [*map(str, KINDS_OF_COEFFICIENTS.values())],
        }.get(path, [])
        known: list[Any] = [
            "text",
            "integer",
            "integer",
            *map(_swept_kind, self.spec.manifest.sweep.values()),
        ]
        for name in self.spec.drawn_names if own else ():
            values = (each.get(name) for group in self.spec.manifest.groups for each in group.drawn)
            own.append(kind_of(Coded.of(values)))
        header = self.spec.header(path)
        return dict.fromkeys(header, "empty") | dict(zip(header, known + own, strict=False))  # type: ignore[return-value]

    def add(self, job: Job) -> None:
        """A subject that failed keeps its rows in the tables, but has no part in results and verdicts."""
        group = self.spec.manifest.groups[job.group]
        history = new_history(group, job.subject)
        items_to_check: list[Any] = []
        for record in checkpoints_of(self.spec, job, self.folder.store).records():
            position = record.position
            self._write(group, job.subject, record)
            for setup in record.setups:
                self._setups[tuple(setup.items())][job] = None
            if record.opening:
                self.digests[group.folder].append(record.opening.digests)
                items_to_check = record.opening.items_to_check
                for key, texts in record.opening.warnings.items():
                    self._item_warnings[key][job] = texts
            history = add_record(history, record)
            if record.failure:
                self.failures.append(m.Failure(*job, position.update, record.failure))
                items_to_check = []
        self.histories[group.folder][job.subject] = history
        self.last_updates[job.group].append(position.update)
        if items_to_check and group.folder not in self.checks:
            self.checks[group.folder] = self._check(job, position.update, items_to_check)

    def _check(self, job: Job, update: int, items: list[Any]) -> Check:
        manifest = self.spec.manifest
        simulation = self.spec.simulation(manifest.groups[job.group], job.subject)
        checkpoints = checkpoints_of(self.spec, job, self.folder.store)
        subject = new_subject(manifest, simulation, checkpoints, "numpy")
        checkpoints.load(update, subject.state)
        with single_threaded_blas():
            return Check.of(subject, items)

    def _write(self, group: m.Group, subject: int, record: Record) -> None:
        drawn = [
            group.drawn[subject - 1].get(name) if group.drawn else None for name in self.spec.drawn_names
        ]
        for row in record.log:
            cells = [*keys(group, subject, row.update), row.layer, row.loss, row.weight_change, *drawn]
            self._write_row(TRAINING, cells, row.epoch)
        update, epoch = record.position.update, record.position.epoch
        for name, test in record.tests.items():
            self.files[table_path(name)].write(test.rows)
            self.notices.add(name, group.label, subject, update, test.notices)
            for each, tally in summary_tallies(self.spec.simulation(group, subject).tests[name]).items():
                (cell,) = test.tallied[tally.key].cells.values()
                self._write_row(
                    SUMMARY, [*keys(group, subject, update), name, each, cell.value, *drawn], epoch
                )
            for own in coefficient_rows(test.tallied, self._owners[group.folder]):
                self._write_row(COEFFICIENTS, [*keys(group, subject, update), *own, *drawn], epoch)
            kinds = self.kinds[table_path(name)]
            kinds |= {column: widest(kinds[column], kind) for column, kind in test.kinds.items()}

    def _write_row(self, path: str, cells: list[Cell], epoch: float | None) -> None:
        if column := self.spec.epoch_column(path):
            cells.append(epoch)
            if epoch is not None:
                kind: m.CellKind = "integer" if isinstance(epoch, int) else "number"
                self.kinds[path][column] = widest(self.kinds[path][column], kind)
        self.files[path].write(csv_line(cells))

    def item_warnings(self) -> Iterator[str]:
        """Yields each kind of warning about items once, in the words of the first subject that has it."""
        for by_job in self._item_warnings.values():
            first, texts = next(iter(by_job.items()))
            group = self.spec.manifest.groups[first.group]
            if all(by_job.get(Job(first.group, k + 1)) == texts for k in range(group.subjects)):
                yield from texts
            else:
                whose, count = f"subject {first.subject} of {group.label}", counted(len(by_job), "network")
                yield from (f"{text}\n  this is {whose}; it holds for {count}" for text in texts)

    def other_setups(self) -> tuple[m.OtherSetup, ...]:
        found = (m.OtherSetup(dict(setup), tuple(jobs)) for setup, jobs in self._setups.items())
        return tuple(each for each in found if setup_differences(each.setup, self._usual))

    def promises(self) -> list[str | None]:
        """Returns what each set-up says of the same bits. That of an older release says nothing."""
        return list(dict.fromkeys(dict(setup).get(SAME_BITS) for setup in self._setups))

    def warning_of(self, other: m.OtherSetup) -> str:
        return (
            f"warning: {counted(len(other.subjects), 'subject')} had another set-up for all or some work "
            f"({'; '.join(setup_differences(other.setup, self._usual))}), so a rerun here may give other "
            "numbers. `other_setups` in run.json says which."
        )

    def averages(self) -> Iterator[Average]:
        for number, group in enumerate(self.spec.manifest.groups):
            for test in self.spec.simulation(group).tests.values():
                yield from averages(number, test, self.histories[group.folder])
