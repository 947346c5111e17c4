"""Puts the subjects' records together into the run's tables, results and verdicts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import TextIO

from connlang.corpus.atomic import replacing
from connlang.experiments.intervals import estimate
from connlang.experiments.notices import Notices
from connlang.experiments.table import Sum
from connlang.experiments.verdicts import Results, Sums, judge, measure
from connlang.expressions import as_number
from connlang.model.expectations import Expectation
from connlang.runs.design import Design, Job, keys
from connlang.runs.folder import SUMMARY, TESTS, TRAINING, RunFolder, table_path
from connlang.runs.manifest import Average, CellKind, Failure, Group, Judgement, Outcome, Result
from connlang.runs.records import Record, csv_line, widest
from connlang.runs.storage import make_folder
from connlang.runs.subject import checkpoints_of


def assemble(design: Design, folder: RunFolder) -> Outcome:
    """One record is in memory at a time."""
    make_folder(folder.path / TESTS)
    with ExitStack() as stack:
        files: dict[str, TextIO] = {}
        for path in design.columns:
            partial = stack.enter_context(replacing(folder.path / path))
            files[path] = stack.enter_context(
                partial.open("w", encoding="utf-8", errors="replace", newline="")
            )
            files[path].write(csv_line(design.header(path)))
        assembly = _Assembly(design, files)
        for job in sorted(design.jobs()):
            assembly.add(job, folder)
    sizes = {path: (folder.path / path).stat().st_size for path in files}
    failures, warnings = tuple(assembly.failures), (*assembly.warnings, *assembly.notices.warnings())
    return Outcome(
        assembly.kinds,
        sizes,
        tuple(map(tuple, assembly.last_updates)),
        averages_of(assembly.last),
        assembly.results(),
        assembly.judgements(),
        failures,
        warnings,
    )


def averages_of(sums: Mapping[tuple[int, str, str], Sequence[Sum]]) -> tuple[Average, ...]:
    """From each subject's sum, by group, test and measure."""
    return tuple(
        Average(*key, estimate(s.mean for s in each), sum(s.filled for s in each), sum(s.empty for s in each))
        for key, each in sums.items()
    )


def _swept_kind(values: tuple[str, ...]) -> CellKind:
    if set(values) <= {"true", "false"}:
        return "boolean"
    if any(as_number(value) is None or value.casefold() in ("true", "false") for value in values):
        return "text"
    return "integer" if all(value.removeprefix("-").isdecimal() for value in values) else "number"


class _Assembly:
    def __init__(self, design: Design, files: dict[str, TextIO]) -> None:
        self.design, self.files = design, files
        self.last_updates: list[list[int]] = [[] for _ in design.manifest.groups]
        self.failures: list[Failure] = []
        self.warnings: dict[str, None] = {}
        self.notices = Notices()
        self.sums: dict[int, dict[int, Sums]] = defaultdict(dict)
        self.last: dict[tuple[int, str, str], list[Sum]] = defaultdict(list)
        known: dict[str, list[CellKind]] = {
            SUMMARY: ["text", "text", "number"],
            TRAINING: ["text", "number", "number"],
        }
        leading: list[CellKind] = [
            "text",
            "integer",
            "integer",
            *map(_swept_kind, design.manifest.sweep.values()),
        ]
        self.kinds: dict[str, dict[str, CellKind]] = {
            path: dict(
                zip(design.header(path), leading + known.get(path, ["empty"] * len(columns)), strict=True)
            )
            for path, columns in design.columns.items()
        }

    def add(self, job: Job, folder: RunFolder) -> None:
        """A subject that failed keeps its rows in the tables, but has no part in results and verdicts."""
        sums: dict[int, dict[str, Sum]] = {}
        last: dict[str, dict[str, Sum]] = {}
        for record in checkpoints_of(self.design, job, folder.store).records():
            self._write(self.design.manifest.groups[job.group], job.subject, record)
            self.warnings |= dict.fromkeys(record.warnings)
            sums[record.position.update] = record.tallies
            last |= {name: test.measures for name, test in record.tests.items()}
            if record.failure:
                self.failures.append(Failure(*job, record.position.update, record.failure))
                sums, last = {}, {}
        self.sums[job.group][job.subject] = sums
        self.last_updates[job.group].append(record.position.update)
        for test in self.design.simulation(self.design.manifest.groups[job.group]).tests:
            for name, total in last.get(test, {}).items():
                self.last[job.group, test, name].append(total)

    def _write(self, group: Group, subject: int, record: Record) -> None:
        self.files[TRAINING].writelines(
            csv_line([*keys(group, subject, row.update), *row[1:]]) for row in record.log
        )
        leading = keys(group, subject, record.position.update)
        for name, test in record.tests.items():
            self.files[table_path(name)].write(test.rows)
            self.notices.add(name, group.label, subject, record.position.update, test.notices)
            self.files[SUMMARY].writelines(
                csv_line([*leading, name, m, total.mean]) for m, total in test.measures.items()
            )
            kinds = self.kinds[table_path(name)]
            kinds |= {column: widest(kinds[column], kind) for column, kind in test.kinds.items()}

    def _claims(self, results: bool) -> Iterator[tuple[dict[str, str], Expectation, Results]]:
        """Each combination of swept values is taken on its own."""
        groups = self.design.manifest.groups
        for one in {tuple(group.swept.values()): group for group in groups}.values():
            sums = {each.variant: self.sums[n] for n, each in enumerate(groups) if each.swept == one.swept}
            claims = self.design.study(one).expectations
            yield from ((one.swept, claim, sums) for claim in claims if claim.is_result == results)

    def results(self) -> tuple[Result, ...]:
        found = ((swept, claim, measure(claim, sums)) for swept, claim, sums in self._claims(results=True))
        return tuple(
            Result(swept, claim.variant, claim.text, value) for swept, claim, value in found if value
        )

    def judgements(self) -> tuple[Judgement, ...]:
        return tuple(
            Judgement(swept, judge(claim, sums)) for swept, claim, sums in self._claims(results=False)
        )
