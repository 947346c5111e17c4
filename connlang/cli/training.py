"""`connlang train` and `connlang replicate`."""

from __future__ import annotations

import itertools
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from connlang.api.common import as_path, names, warn
from connlang.api.display import aligned, run_text
from connlang.base import resources
from connlang.base.errors import Mistake, RunFailure, suggest
from connlang.base.files import Files
from connlang.cli import arguments as a
from connlang.cli.arguments import Many, assignments
from connlang.cli.terminal import progress_bar, tell
from connlang.model.settings import split_values
from connlang.runs.launch import Mode, completed_order, launch, mode_of
from connlang.runs.spec import RunRequest, RunSpec
from connlang.runs.store.folder import RunFolder
from connlang.runs.store.manifest import Outcome
from connlang.runs.store.reader import SavedRun

_RUNS = Path("runs")

_SHARED_OPTIONS = (
    click.option("--subjects", type=int, metavar="N", help="How many; by default as the file says."),
    click.option("--seed", type=int, metavar="S", help="Settles all that is random; by default 1."),
    a.SETTINGS,
    click.option("--strict", is_flag=True, help="Exit with 1 if an `expect` is not met."),
    click.option("--resume", is_flag=True, help="Go on with an interrupted run."),
    click.option("--extend", is_flag=True, help="Add to a finished run what it lacks."),
    click.option("--overwrite", is_flag=True, help="Replace the run that is in the folder."),
    click.option("--jobs", type=int, metavar="N", help="Processes; by default one for each core."),
    click.option("--scheduler", "client", metavar="ADDRESS", help="Run on this Dask cluster."),
)


def _shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """A command hands those that it does not name on to `launch`."""
    for option in reversed(_SHARED_OPTIONS):
        command = option(command)
    return command


@click.command()
@click.argument("model")
@click.option("--out", metavar="DIR", help="The run folder; by default a new one in runs/.")
@click.option("--sweep", metavar="NAME=V,V", multiple=True, help="Run with each value.")
@click.option("--variant", metavar="V,...", multiple=True, help="Only these; `base` is the plain model.")
@_shared_options
@click.option("--backend", metavar="native|numpy", help="The executor; by default native.")
def train(
    model: str,
    out: str | None,
    sweep: Many,
    variant: Many,
    subjects: int | None,
    seed: int | None,
    settings: Many,
    strict: bool,
    backend: str | None,
    **how: Any,
) -> None:
    """Train and test a model, print the results, and save a run."""
    files = Files()
    file = files.open(model, ".conn")
    swept = {name: split_values(values) for name, values in assignments(sweep, "--sweep").items()}
    order = RunRequest(seed, subjects, assignments(settings, "--set"), swept, names(variant), backend)
    mode = _mode(how)
    folder = RunFolder(as_path(out) if out else _default_folder(Path(file.key).stem, mode))
    spec = RunSpec.ordered(file, files, completed_order(order, mode, folder, file, files))
    again = f"connlang train {quoted(model)} --out {quoted(str(folder.path))} --resume"
    _end([_carry_out(spec, folder, mode, again, **how)], strict)


@click.command()
@click.argument("studies", metavar="[STUDY]...", nargs=-1)
@click.option("--out", metavar="DIR", help="Holds a run folder for each study.")
@_shared_options
def replicate(
    studies: Many,
    out: str | None,
    subjects: int | None,
    seed: int | None,
    settings: Many,
    strict: bool,
    **how: Any,
) -> None:
    """Train all the bundled studies, or those named."""
    bundled = {
        path.stem: path for path in resources.bundled("models").values() if path.parent.name == "studies"
    }
    for name in set(studies) - set(bundled):
        raise Mistake(f"there is no study `{name}`", hint=suggest(name, bundled))
    mode = _mode(how)
    root = as_path(out) if out else _default_folder("studies", mode)
    order, specs = RunRequest(seed, subjects, assignments(settings, "--set")), {}
    modes = {name: _mode_for_study(mode, RunFolder(root / name)) for name in studies or bundled}
    for name in modes:
        files = Files()
        file = files.open(str(bundled[name]), ".conn")
        specs[name] = RunSpec.ordered(
            file, files, completed_order(order, modes[name], RunFolder(root / name), file, files)
        )
    outcomes, rows = [], [("study", "expectations met", "seconds")]
    for name in list(specs):
        started = time.perf_counter()
        spec = specs.pop(name)
        again = _replicate_again(mode, root, name, list(specs))
        outcomes.append(_carry_out(spec, RunFolder(root / name), modes[name], again, **how))
        verdicts = [each.verdict.status for each in outcomes[-1].expectations]
        rows.append(
            (name, f"{verdicts.count('met')} of {len(verdicts)}", f"{time.perf_counter() - started:.0f}")
        )
        print()
    print("\n".join(aligned(rows, right=(1, 2), indent="")))
    _end(outcomes, strict)


def _mode_for_study(mode: Mode, folder: RunFolder) -> Mode:
    """To extend a folder of studies is also to begin those that it lacks, and finish those that are begun."""
    if mode != "extend" or not folder.path.parent.is_dir():
        return mode
    return "new" if not folder.holds_run() else mode if folder.current().manifest().finished else "resume"


def _replicate_again(mode: Mode, root: Path, study: str, waiting: list[str]) -> str:
    """How to go on. `--resume` alone would take the runs that were still to be overwritten for new ones."""
    out = f"--out {quoted(str(root))}"
    if mode != "overwrite":
        return f"the same command with {out} --resume"
    rest = f", and then the same command for {' '.join(waiting)} alone" * bool(waiting)
    return f"connlang replicate {study} {out} --resume{rest}"


def _mode(how: dict[str, Any]) -> Mode:
    """Takes the three flags out of `how`."""
    return mode_of(how.pop("resume"), how.pop("extend"), how.pop("overwrite"))


def _carry_out(spec: RunSpec, folder: RunFolder, mode: Mode, again: str, **how: Any) -> Outcome:
    warn(spec.warnings)
    try:
        with progress_bar(spec.manifest.name) as progress:
            launch(spec, folder, mode, progress=progress, **how)
    except (KeyboardInterrupt, RunFailure):
        if folder.has_unfinished_work():
            tell(f"Stopped, with every finished checkpoint kept. To go on: {again}")
        raise
    run, place = SavedRun(folder.path), folder.path
    warn(run.outcome.warnings)
    print(run_text(run.manifest, run.outcome))
    print(
        f"\nSaved in {place}. For figures and sample output: connlang report {quoted(str(place))}", flush=True
    )
    return run.outcome


def _end(outcomes: list[Outcome], strict: bool) -> None:
    unmet = any(each.verdict.status == "not met" for outcome in outcomes for each in outcome.expectations)
    if (strict and unmet) or any(outcome.failures for outcome in outcomes):
        sys.exit(1)


def quoted(argument: str) -> str:
    """As it must be typed in this system's shell."""
    return subprocess.list2cmdline([argument]) if os.name == "nt" else shlex.quote(argument)


def _default_folder(name: str, mode: Mode) -> Path:
    """The first of runs/NAME, runs/NAME-2, ... that is free; or, to go on, the last that is not."""
    goes_on = mode in ("resume", "extend")
    candidates = (_RUNS / (name if number == 1 else f"{name}-{number}") for number in itertools.count(1))
    taken: list[Path] = []
    for path in candidates:
        if not path.exists():
            break
        taken.append(path)
    if goes_on and not taken:
        raise Mistake(
            f"there is no run of `{name}` in `{_RUNS}` to {mode}", hint="name its folder with --out"
        )
    return taken[-1] if goes_on else taken[0] if mode == "overwrite" and taken else path
