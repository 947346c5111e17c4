"""`connlang rerun`: checks a run by training it again."""

from __future__ import annotations

import sys
from typing import Any

import click

from connlang.api.common import as_path
from connlang.api.rerun import Rerun
from connlang.cli import arguments
from connlang.cli.progress import progress_display
from connlang.cli.terminal import tell
from connlang.runs.rerun.comparison import rerun
from connlang.runs.store.reader import SavedRun


@click.command("rerun")
@arguments.RUN
@click.option("--subjects", type=int, metavar="N", help="Only the first N of each variant and setting.")
@click.option("--out", metavar="DIR", help="Keep the rerun, as a run in this new folder.")
@arguments.WORKERS
@click.option("--backend", metavar="native|numpy", help="The executor; by default the run's.")
def command(
    run: str, subjects: int | None, out: str | None, backend: str | None, **launch_options: Any
) -> None:
    """Train and test a run again from its folder alone, and compare. Exit with 1 if anything differs."""
    saved, folder = SavedRun(as_path(run)), as_path(out) if out else None
    with progress_display(saved.manifest.name) as display:
        launch_options |= {"progress": display.progress, "loss": display.loss}
        found = Rerun(rerun(saved, subjects, backend, folder, **launch_options))
    print(found, flush=True)
    if folder:
        tell(f"The rerun is saved in {folder}.")
    if not found.agrees:
        sys.exit(1)
