"""A whole rerun: its training, each comparison in turn, and the account of it."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from connlang.base import limits
from connlang.base.errors import Diagnostic, Mistake, listing
from connlang.base.whole_numbers import whole_number
from connlang.executors import usable_backend
from connlang.runs.rerun.causes import likely_causes, other_release
from connlang.runs.rerun.findings import Finding, difference
from connlang.runs.rerun.outcome import compare_items, compare_outcomes
from connlang.runs.rerun.tables import TableComparison
from connlang.runs.rerun.training import design_of, present_sources, train_again
from connlang.runs.rerun.weights import compare_weights
from connlang.runs.spec import RunSpec
from connlang.runs.store.folder import MANIFEST, RESULTS, SOURCES, WEIGHTS, RunFolder
from connlang.runs.store.manifest import FORMAT, Manifest
from connlang.runs.store.reader import SavedRun


@dataclass(frozen=True)
class Account:
    """What a rerun of the run with that `manifest` found, after it had trained so many `networks`.

    `findings` are in the order in which one thing leads to another, so the first that differs is nearest to
    the cause. `left_out` says what was not compared.
    """

    manifest: Manifest
    networks: int
    findings: tuple[Finding, ...]
    causes: tuple[str, ...]
    left_out: tuple[str, ...]

    @property
    def differences(self) -> list[Finding]:
        return [each for each in self.findings if each.differs]


def rerun(
    run: SavedRun, subjects: int | None, backend: str | None, out: Path | None, **launch_options: Any
) -> Account:
    """Trains the run, or its first `subjects`, in `out` or a temporary folder, and compares the two."""
    if run.manifest.outcome is None:
        hint = "its author can finish it, with `connlang train` and --resume"
        raise Mistake(f"the run in `{run.path}` is not finished, so it has no tables to compare", hint=hint)
    if subjects is not None:
        subjects = whole_number(subjects, "subjects", 1, limits.SUBJECTS)
        subjects = subjects if any(subjects < group.subjects for group in run.manifest.groups) else None
    backend = backend and usable_backend(backend)
    run.folder.refuse_links()
    snapshot, edited = present_sources(run)
    with _naming_the_cause(run, edited):
        spec = design_of(run, snapshot, subjects, backend)
    with ExitStack() as stack:
        if out is None:
            scratch = tempfile.TemporaryDirectory(prefix="connlang-rerun-", ignore_cleanup_errors=True)
            out = Path(stack.enter_context(scratch))
        else:
            _refuse_unless_empty(out, run)
        return _compared(
            run, train_again(spec, run, RunFolder(out), **launch_options), spec, subjects, edited
        )


def _refuse_unless_empty(out: Path, run: SavedRun) -> None:
    if RunFolder(out).foreign_files() or out.resolve().is_relative_to(run.path.resolve()):
        raise Mistake(f"`{out}` is not an empty folder apart from this run", hint="choose a new one")


@contextmanager
def _naming_the_cause(run: SavedRun, edited: Sequence[str]) -> Iterator[None]:
    """Adds to a mistake in the sources why they may have had none when the run was made."""
    try:
        yield
    except Mistake as mistake:
        paths = [f"{SOURCES}/{key}" for key in edited]
        cause = f"a change to {listing(paths)} after the run" if edited else other_release(run.manifest)
        hint = cause and f"the likely cause: {cause}"
        refusal = Diagnostic(f"the run in `{run.path}` cannot be trained again from its sources", hint=hint)
        raise Mistake.of([*mistake.diagnostics, refusal]) from None


def _compared(
    run: SavedRun, again: SavedRun, spec: RunSpec, subjects: int | None, edited: Sequence[str]
) -> Account:
    changed = "this is not the file that the run was trained with"
    findings = [difference(f"{SOURCES}/{key}", changed, is_edited=True) for key in edited]
    findings = findings or [Finding(f"{SOURCES}/", "as the run recorded them")]
    if run.manifest.format > 1:
        findings.append(compare_items(run, again))
    tables = TableComparison(run, again, spec, subjects)
    findings += [*tables.findings(), *compare_outcomes(run, again, subjects)]
    left_out = list(_left_out(run, subjects, tables.newer_columns))
    if (run.folder.path / WEIGHTS).exists():
        findings.append(compare_weights(run, again))
    else:
        left_out.append("the weights, which this folder does not hold")
    left_out.append("warnings, versions, the optimiser's state, and other files, such as a report")
    causes = likely_causes(run, again, findings)
    return Account(run.manifest, len(spec.jobs()), tuple(findings), tuple(causes), tuple(left_out))


def _left_out(run: SavedRun, subjects: int | None, newer: Sequence[str]) -> Iterator[str]:
    if subjects is not None:
        yield f"subjects after number {subjects:,}; and so {RESULTS}, means and verdicts, which need them all"
    if origins := dict.fromkeys(each.run for each in run.outcome.starts.values()):
        yield f"the training of {listing(origins)}, whose weights this run began with: rerun that folder too"
    if models := dict.fromkeys(each.model for each in run.outcome.pretrained):
        yield f"the scoring by {listing(models)}, whose numbers were taken from the run's folder"
    if run.manifest.format < FORMAT:
        yield f"the notes and the means' intervals in {MANIFEST}, which an older release wrote"
    if newer:
        yield f"the columns that are new since then: {listing(dict.fromkeys(newer))}"
