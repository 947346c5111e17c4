"""The results of training, as they lie in a run folder."""

from __future__ import annotations

import shutil
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Never

from connlang.api.calls import UnknownName, WrongCall, check_by_name, check_progress, check_type, checked
from connlang.api.common import Displayed, PathLike, as_path, frame_of
from connlang.api.display import run_text
from connlang.api.grammar import Corpus
from connlang.api.network import Network
from connlang.api.scoring import own_items, retest_variant
from connlang.base.errors import Mistake, RunFailure, suggest
from connlang.base.whole_numbers import whole_number
from connlang.corpus.writing import write_workbook
from connlang.model.settings import as_text
from connlang.runs.results import factor_columns, results_table
from connlang.runs.store.folder import COEFFICIENTS, REPLACEMENT, SUMMARY, TRAINING, RunFolder
from connlang.runs.store.manifest import Group
from connlang.runs.store.outputs import REPORT, WORKBOOK, make_way
from connlang.runs.store.reader import SavedRun
from connlang.tables.naming import parameter_column, prefixed

if TYPE_CHECKING:
    import pandas as pd

    from connlang.api.rerun import Rerun
    from connlang.figures.drawing.style import Picture


@checked
def open_run(path: PathLike) -> Run:
    """A run folder, wherever it has been moved to."""
    return Run(as_path(path))


def write_figures(saved: SavedRun) -> list[str]:
    """Writes the figures that the model declares into the run's folder, and returns their names."""
    if not saved.manifest.figures or not saved.manifest.finished:
        return []
    from connlang.figures.declared import write_declared

    return write_declared(saved)


class _Tests(Mapping[str, "pd.DataFrame"]):
    """A run's tables of test results, by name. Each is read when it is first asked for."""

    def __init__(self, saved: SavedRun, keeper: object) -> None:
        self._saved, self._keeper = saved, keeper
        self._frames: dict[str, pd.DataFrame] = {}

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self:
            raise UnknownName(f"this run has no test `{name}`", hint=suggest(str(name), self))
        if name not in self._frames:
            self._frames[name] = self._saved.test_frame(name)
        return self._frames[name]

    def __call__(self, *arguments: object) -> Never:
        raise WrongCall("`tests` is not a function", hint='use square brackets: run.tests["NAME"]')

    def __contains__(self, name: object) -> bool:
        return name in self._saved.tests

    def __iter__(self) -> Iterator[str]:
        return iter(self._saved.tests)

    def __len__(self) -> int:
        return len(self._saved.tests)

    def __repr__(self) -> str:
        return f"tests: {', '.join(self)}"


class Run(Displayed, made_by="Model.train"):
    """Made by `Model.train` or `connlang.open_run`."""

    def __init__(self, path: Path, keeper: object = None) -> None:
        """`keeper` holds a temporary folder in being."""
        self._saved, self._keeper = SavedRun(as_path(path)), keeper
        self._saved.anchor()

    @property
    def path(self) -> Path:
        return self._saved.path

    @cached_property
    def summary(self) -> pd.DataFrame:
        """The mean of each measure, for each variant, subject, checkpoint and test."""
        return self._saved.frame(SUMMARY)

    @cached_property
    def training(self) -> pd.DataFrame:
        """The loss and the mean squared weight change of each layer, along training."""
        return self._saved.frame(TRAINING)

    @cached_property
    def tests(self) -> Mapping[str, pd.DataFrame]:
        """Each test's rows."""
        return _Tests(self._saved, self._keeper)

    @cached_property
    def results(self) -> pd.DataFrame:
        """A row for each `result` or cell: its value, its 95% interval, its subjects, and the paper's."""
        import pandas as pd

        header, rows = results_table(self._saved.manifest.sweep, self._saved.outcome.results)
        return pd.DataFrame(rows, columns=header)

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """A row for each term of each regression that `slope` or `delta_loglik` fitted."""
        if COEFFICIENTS not in self._saved.outcome.tables:
            raise Mistake(
                "this run has no fitted regression", hint="write a `result` with `slope` or `delta_loglik`"
            )
        return self._saved.frame(COEFFICIENTS)

    @cached_property
    def expectations(self) -> pd.DataFrame:
        """A row for each `expect`: its verdict, the first thing that it measures, its control and label."""
        import pandas as pd

        sweep, judgements, rows = self._saved.manifest.sweep, self._saved.outcome.expectations, []
        findings = ["status", "met", "value", "low", "high", "notes", "control", "controlled_by", "label"]
        factors = factor_columns([each.verdict.cell for each in judgements], sweep, ["claim", *findings])
        for each in judgements:
            verdict = each.verdict
            figure = verdict.figures[0].estimate[:3] if verdict.figures else (None,) * 3
            place = verdict.variant, *each.swept.values(), verdict.claim, *map(verdict.cell.get, factors)
            control = (verdict.control.as_control, verdict.control.claim) if verdict.control else (None, None)
            found = verdict.status, verdict.status == "met", *figure, "; ".join(verdict.notes)
            rows.append([*place, *found, *control, verdict.label])
        header = [
            "variant",
            *(prefixed(parameter_column(name)) for name in sweep),
            "claim",
            *factors.values(),
            *findings,
        ]
        return pd.DataFrame(rows, columns=header)

    @property
    def failures(self) -> tuple[str, ...]:
        """What befell each subject that diverged."""
        groups = self._saved.manifest.groups
        found = self._saved.outcome.failures
        return tuple(
            f"subject {each.subject} of {groups[each.group].label}: {each.message}" for each in found
        )

    def _group(self, variant: str | None, swept: Mapping[str, object] | None) -> Group:
        return self._saved.group(variant, {name: as_text(value) for name, value in (swept or {}).items()})

    def network(
        self,
        subject: int = 1,
        *,
        variant: str | None = None,
        update: int | None = None,
        swept: Mapping[str, object] | None = None,
        backend: str | None = None,
    ) -> Network:
        """A subject at a checkpoint, by default its last. `swept` picks among the values of a sweep."""
        if swept is not None:
            check_by_name("swept", swept, '{"hidden_size": 10}')
        return Network(self._saved.subject(self._group(variant, swept), subject, update, backend))

    def score(
        self,
        corpus: PathLike | Corpus | pd.DataFrame | Iterable[str],
        *,
        message: bool | None = None,
        record: str | Sequence[str] = "",
        subject: int | None = None,
        variant: str | None = None,
        update: int | None = None,
        encoding: str | None = None,
        per: str = "word",
        **reading: str | Sequence[str] | float,
    ) -> pd.DataFrame:
        """The columns of `predict` for some items, from all the networks or those named.

        The items are a file, a list of sentences, a `Corpus`, or a DataFrame with the columns of a file.
        Messages are given if the items have them, unless `message` is false. `record` is as in a model:
        `"error(hidden), mass(@food)"`. So are `per` and the options of `read`, such as `format="words"`.
        The text is cut into words as that of training was.
        """
        check_type("record", record, str | list | tuple, '"error(hidden), mass(@food)"')
        check_type("encoding", encoding, str | None, '"cp1252"')
        check_type("message", message, bool | None, "False")
        recorded = record if isinstance(record, str) else ", ".join(map(str, record))
        check_type("per", per, str, '"region"')
        items = own_items(self._saved, corpus, message, recorded, per, {"encoding": encoding, **reading})
        return frame_of(retest_variant(self._saved, items, subject, variant, update).stacked(["items"]))

    def plot(self, kind: str, **options: object) -> Picture:
        """A matplotlib Figure: a kind, as in `plot("activations", sentence="...")`, or a declared one."""
        from connlang.figures.registry import plot

        return plot(self._saved, kind, **options)

    def report(
        self,
        path: PathLike | None = None,
        *,
        items: int | None = None,
        checkpoints: int | None = None,
        subjects: int | None = None,
        variants: int | None = None,
        sentence: str | Sequence[str] | None = None,
        message: str | Sequence[str] | None = None,
        event: str | None = None,
    ) -> Path:
        """Writes one self-contained web page, by default `report.html` in the run's folder.

        Its stepper offers so many `items` of each test, `checkpoints`, `subjects` and `variants`, and any
        sentences or messages of your own.
        """
        from connlang.figures.registry import checked_options
        from connlang.figures.report.report import write_report
        from connlang.figures.report.stepper.stepper import StepperExtent

        counts = {"items": items, "checkpoints": checkpoints, "subjects": subjects, "variants": variants}
        extent = StepperExtent(
            **{name: whole_number(n, name, 1, 10_000) for name, n in counts.items() if n is not None}
        )
        page = self.path / REPORT if path is None else as_path(path)
        own = checked_options({"sentence": sentence, "message": message, "event": event})
        write_report(self._saved, page, extent, own)
        return page

    def export(self, path: PathLike | None = None) -> Path:
        """Writes all the tables to a workbook, by default `results.xlsx` in the run's folder."""
        frames = {name: getattr(self, name) for name in ("summary", "results", "expectations", "training")}
        if COEFFICIENTS in self._saved.outcome.tables:
            frames["coefficients"] = self.coefficients
        frames |= {name if name not in frames else f"test {name}": self.tests[name] for name in self.tests}
        sheets = {
            name: (list(frame.columns), frame.itertuples(index=False, name=None))
            for name, frame in frames.items()
        }
        workbook = self.path / WORKBOOK if path is None else as_path(path)
        write_workbook(sheets, make_way(workbook))
        return workbook

    def rerun(
        self,
        subjects: int | None = None,
        *,
        out: PathLike | None = None,
        backend: str | None = None,
        jobs: int | None = None,
        client: Any = None,
        progress: Callable[[float, int], None] | None = None,
    ) -> Rerun:
        """Trains and tests again from the folder alone, or just the first `subjects`, and compares.

        The run is not changed. The new one is deleted, unless `out` names a new folder for it. The other
        options are those of `Model.train`.
        """
        from connlang.api.rerun import Rerun
        from connlang.runs.rerun.comparison import rerun

        check_progress(progress)
        saved, folder = SavedRun(self.path), None if out is None else as_path(out)
        return Rerun(rerun(saved, subjects, backend, folder, jobs=jobs, client=client, progress=progress))

    def save(self, path: PathLike) -> Run:
        """Copies the run to a new or empty folder."""
        folder = RunFolder(as_path(path))
        if folder.foreign_files() or folder.path.resolve().is_relative_to(self.path):
            raise Mistake(
                f"`{folder.path}` is not an empty folder apart from this run", hint="choose a new one"
            )
        self._saved.folder.refuse_links()
        try:
            ignored = shutil.ignore_patterns(".lock", ".in-use", REPLACEMENT)
            shutil.copytree(
                self._saved.folder.path, folder.path, symlinks=True, ignore=ignored, dirs_exist_ok=True
            )
            for each in (folder.path, *folder.path.rglob("*")):  # the original may be read-only
                if not each.is_symlink():
                    each.chmod(each.stat().st_mode | stat.S_IWUSR)
        except OSError as error:
            raise RunFailure(f"cannot copy the run to `{folder.path}`: {error.strerror or error}") from None
        if self._keeper is not None:  # a temporary folder was spared the drawing
            write_figures(SavedRun(folder.path))
        return Run(folder.path)

    def __str__(self) -> str:
        manifest = self._saved.manifest
        if manifest.outcome is None:
            return f"{manifest.name}, seed {manifest.seed}: not finished"
        return run_text(self._saved)
