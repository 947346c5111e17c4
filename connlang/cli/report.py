"""`connlang report`: a run as a web page."""

from __future__ import annotations

import click

from connlang.api.run import open_run
from connlang.cli import arguments
from connlang.cli.terminal import tell


@click.command("report")
@arguments.RUN
@arguments.output("By default RUN/report.html.")
def command(run: str, output: str | None) -> None:
    """Write a web page with a run's model, results and figures."""
    tell(f"Wrote {open_run(run).report(output)}. Open it in a browser.")
