"""What `connlang train` and `connlang replicate` share: options, the folder, and the launch itself."""

from __future__ import annotations

import itertools
import sys
from pathlib import Path
from typing import Any

import click

from connlang.api.display import run_text
from connlang.api.run import write_figures
from connlang.base.errors import Mistake, RunFailure, warn
from connlang.base.shell import quoted
from connlang.cli import arguments
from connlang.cli.progress import progress_display
from connlang.cli.terminal import tell
from connlang.runs.launch import Mode, launch, mode_of
from connlang.runs.spec import RunSpec
from connlang.runs.store.folder import RunFolder
from connlang.runs.store.manifest import Outcome
from connlang.runs.store.outputs import FIGURES
from connlang.runs.store.reader import SavedRun

_RUNS = Path("runs")

# A command hands those that it does not use to `launch`.
TRAINING_OPTIONS = arguments.together(
    click.option("--subjects", type=int, metavar="N", help="How many; by default as the file says."),
    click.option("--seed", type=int, metavar="S", help="Settles all that is random; by default 1."),
    arguments.SETTINGS,
    click.option("--strict", is_flag=True, help="Exit with 1 if an `expect` is not met."),
    click.option("--resume", is_flag=True, help="Go on with an interrupted run."),
    click.option("--extend", is_flag=True, help="Add to a finished run what it lacks."),
    click.option("--overwrite", is_flag=True, help="Replace the run that is in the folder."),
    arguments.WORKERS,
)


def pop_mode(launch_options: dict[str, Any]) -> Mode:
    """Takes the three flags out of `launch_options`."""
    return mode_of(
        launch_options.pop("resume"), launch_options.pop("extend"), launch_options.pop("overwrite")
    )


def launch_and_print(
    spec: RunSpec, folder: RunFolder, mode: Mode, resume_command: str, **launch_options: Any
) -> Outcome:
    warn(spec.warnings)
    try:
        with progress_display(spec.manifest.name) as display:
            launch(spec, folder, mode, progress=display.progress, loss=display.loss, **launch_options)
    except (KeyboardInterrupt, RunFailure):
        if folder.has_unfinished_work():
            tell(f"Stopped, with every finished checkpoint kept. To go on: {resume_command}")
        raise
    run, place = SavedRun(folder.path), folder.path
    warn(run.outcome.warnings)
    print(run_text(run), flush=True)
    if drawn := write_figures(run):
        print(f"\nFigures, as PDF, SVG and PNG in {place / FIGURES}: {', '.join(drawn)}")
    print(
        f"\nSaved in {place}. For figures and sample output: connlang report {quoted(str(place))}", flush=True
    )
    return run.outcome


def exit_if_failed(outcomes: list[Outcome], strict: bool) -> None:
    unmet = any(each.verdict.status == "not met" for outcome in outcomes for each in outcome.expectations)
    if (strict and unmet) or any(outcome.failures for outcome in outcomes):
        sys.exit(1)


def default_folder(name: str, mode: Mode) -> Path:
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
    if goes_on:
        return taken[-1]
    return taken[0] if mode == "overwrite" and taken else path
