"""`connlang replicate`: trains the bundled studies."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any

import click

from connlang.api.common import as_path
from connlang.api.text_layout import aligned
from connlang.base import resources
from connlang.base.errors import MissingExtra, Mistake, suggest
from connlang.base.files import Files
from connlang.base.shell import quoted
from connlang.cli.arguments import Many, assignments
from connlang.cli.launching import (
    TRAINING_OPTIONS,
    default_folder,
    exit_if_failed,
    launch_and_print,
    pop_mode,
)
from connlang.cli.terminal import tell
from connlang.runs.launch import Mode, completed_order
from connlang.runs.spec import RunRequest, RunSpec
from connlang.runs.store.folder import RunFolder


@click.command("replicate")
@click.argument("studies", metavar="[STUDY]...", nargs=-1)
@click.option("--out", metavar="DIR", help="Holds a run folder for each study.")
@TRAINING_OPTIONS
def command(
    studies: Many,
    out: str | None,
    subjects: int | None,
    seed: int | None,
    settings: Many,
    strict: bool,
    **launch_options: Any,
) -> None:
    """Train all the bundled studies, or those named."""
    bundled = {
        path.stem: path for path in resources.bundled("models").values() if path.parent.name == "studies"
    }
    for name in studies:
        if name not in bundled:
            raise Mistake(f"there is no study `{name}`", hint=suggest(name, bundled))
    mode = pop_mode(launch_options)
    root = as_path(out) if out else default_folder("studies", mode)
    request, specs = RunRequest(seed, subjects, assignments(settings, "--set")), {}
    modes = {name: _mode_for_study(mode, RunFolder(root / name)) for name in studies or bundled}
    for name in modes:
        files = Files()
        file = files.open(str(bundled[name]), ".conn")
        own = completed_order(request, modes[name], RunFolder(root / name), file, files)
        try:
            specs[name] = RunSpec.ordered(file, files, own)
        except MissingExtra as lack:
            if len(modes) == 1:
                raise
            tell(f"warning: {name} is left out. {lack}")
    outcomes, rows = [], [("study", "expectations met", "seconds")]
    for name in list(specs):
        started = time.perf_counter()
        spec = specs.pop(name)
        resume_command = _resume_command(mode, root, name, list(specs))
        outcomes.append(
            launch_and_print(spec, RunFolder(root / name), modes[name], resume_command, **launch_options)
        )
        verdicts = [each.verdict.status for each in outcomes[-1].expectations]
        rows.append(
            (name, f"{verdicts.count('met')} of {len(verdicts)}", f"{time.perf_counter() - started:.0f}")
        )
        print()
    print("\n".join(aligned(rows, right=(1, 2), indent="")))
    exit_if_failed(outcomes, strict)


def _mode_for_study(mode: Mode, folder: RunFolder) -> Mode:
    """Returns one study's mode. An extension begins the studies that are missing, and resumes the begun."""
    if mode != "extend" or not folder.path.parent.is_dir():
        return mode
    if not folder.holds_run():
        return "new"
    return "extend" if folder.current().manifest().finished else "resume"


def _resume_command(mode: Mode, root: Path, study: str, waiting: list[str]) -> str:
    """Returns the command that goes on. `--resume` alone would keep runs that were still to be replaced."""
    out = f"--out {quoted(str(root))}"
    if mode != "overwrite":
        return f"the same command with {out} --resume"
    rest = f", and then the same command for {' '.join(waiting)} alone" if waiting else ""
    return f"connlang replicate {study} {out} --resume{rest}"
