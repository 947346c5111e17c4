"""Compares each table of a run with that of its rerun."""

from __future__ import annotations

from collections.abc import Iterator

from connlang.runs.coefficients import KINDS_OF_COEFFICIENTS
from connlang.runs.rerun.findings import Finding, agreement, difference, shown
from connlang.runs.rerun.rows import RowComparison, TableFile
from connlang.runs.spec import RunSpec
from connlang.runs.store.folder import (
    COEFFICIENTS,
    RESULTS,
    SUMMARY,
    TESTS,
    TRAINING,
    is_whole_table,
    table_path,
)
from connlang.runs.store.manifest import FORMAT
from connlang.runs.store.reader import SavedRun
from connlang.runs.store.storage import reading

_MEASURES = {
    COEFFICIENTS: tuple(name for name, kind in KINDS_OF_COEFFICIENTS.items() if kind == "number"),
    SUMMARY: ("value",),
    TRAINING: ("loss", "weight_change"),
    RESULTS: ("value", "low", "high"),
}


class TableComparison:
    """The tables of a `run` against those of the `rerun`, which has only the first `subjects` if given.

    `newer_columns` gathers those that an older release did not write, and that are not compared.
    """

    def __init__(self, run: SavedRun, rerun: SavedRun, spec: RunSpec, subjects: int | None) -> None:
        self._run, self._rerun, self._spec, self._subjects = run, rerun, spec, subjects
        self._most = max(group.subjects for group in run.manifest.groups)
        self.newer_columns: list[str] = []

    def findings(self) -> Iterator[Finding]:
        """Yields a finding for each table. Those that others are worked out from come first."""
        found = [f"{TESTS}/{name}" for name in sorted(self._run.folder.store.names(TESTS))]
        added = [path for path in found if path.endswith(".csv") and not path.startswith(f"{TESTS}/.")]
        paths = dict.fromkeys([*self._rerun.outcome.tables, *self._run.outcome.tables, *added])
        for path in sorted(
            paths, key=lambda each: {TRAINING: 0, SUMMARY: 2, COEFFICIENTS: 2, RESULTS: 3}.get(each, 1)
        ):
            if finding := self._table(path):
                yield finding

    def _table(self, path: str) -> Finding | None:
        was_written = path in self._run.outcome.tables
        if path == RESULTS and self._run.manifest.format == 1:
            return None
        if not self._run.folder.store.has(path):
            return difference(path, "this table is missing", is_edited=was_written)
        if path not in self._rerun.outcome.tables:
            return difference(path, "the rerun has no such table", is_edited=not was_written)
        is_edited = not (was_written and self._is_as_written(path))
        is_same_file = self._run.outcome.digests.get(path) == self._rerun.outcome.digests[path]
        finding = None
        if path != RESULTS or self._subjects is None:
            # If the rerun wrote the very file that the run did, even a change in the last digit is an edit.
            is_known = is_same_file and not is_edited
            finding = agreement(path, True) if is_known else self._contents(path, is_exact=is_same_file)
        if not is_edited:
            return finding
        where = "" if self._subjects is None else "; a rerun of all subjects would say where"
        changed = f"this is not the file that the run wrote{where}"
        return difference(path, finding.text if finding and finding.differs else changed, is_edited=True)

    def _is_as_written(self, path: str) -> bool:
        outcome = self._run.outcome
        with reading(file := self._run.folder.path / path):
            return is_whole_table(file, outcome.sizes[path], outcome.digests.get(path))

    def _contents(self, path: str, is_exact: bool) -> Finding:
        stored = TableFile(self._run.folder.path / path, ("subject",), self._was_run_again)
        keys = ("test", "measure") if path == SUMMARY else ()
        fresh = TableFile(self._rerun.folder.path / path, keys, self._had_measure)
        self.newer_columns += (newer := self._newer(path))
        header, wanted = stored.header(), [name for name in fresh.header() if name not in newer]
        for name in wanted:
            if name not in header:
                return difference(path, f"the column {shown(name)} is missing")
        for name in header:
            if header.count(name) > wanted.count(name):
                return difference(path, f"the column {shown(name)} is not in the rerun")
        measures = () if is_exact else _MEASURES.get(path) or self._measures(path)
        rows = RowComparison(stored, fresh, wanted, measures)
        found = rows.first_difference()
        return difference(path, found) if found else agreement(path, rows.is_identical)

    def _newer(self, path: str) -> list[str]:
        """Returns the columns that the rerun has, and that a run of an older format never had."""
        old, new = self._run.outcome.tables, self._rerun.outcome.tables
        if self._run.manifest.format == FORMAT or path not in old:
            return []
        return [name for name in new[path] if name not in old[path]]

    def _had_measure(self, test: str, measure: str) -> bool:
        return measure not in self._newer(table_path(test))

    def _was_run_again(self, subject: str) -> bool:
        """Whether a row is to be compared. One that names no subject of the run is, and so it is found."""
        is_left_out = self._subjects and subject.isdecimal() and self._subjects < float(subject) <= self._most
        return not is_left_out

    def _measures(self, path: str) -> list[str]:
        """Returns the columns of a test that connlang computes, and that are no texts, truths or counts."""
        kinds = self._rerun.outcome.tables[path]
        return [name for name in self._spec.computed_columns(path) if kinds[name] == "number"]
