"""`connlang report`: a run as a web page."""

from __future__ import annotations

from typing import Any

import click

from connlang.api.run import open_run
from connlang.cli import arguments
from connlang.cli.arguments import Many
from connlang.cli.terminal import tell


@click.command("report")
@arguments.RUN
@arguments.output("By default RUN/report.html.")
@click.option("--items", type=int, metavar="N", help="So many of each test, in the stepper; usually 4.")
@click.option("--checkpoints", type=int, metavar="N", help="So many in the stepper; usually 6.")
@click.option("--subjects", type=int, metavar="N", help="So many in the stepper; usually 3.")
@click.option(
    "--variants", type=int, metavar="N", help="So many, or swept settings, in the stepper; usually 4."
)
@click.option("--sentence", metavar="S", multiple=True, help="Your own, for the stepper; may be repeated.")
@click.option("--message", metavar="M", multiple=True, help='Such as "ACTION=EATS AGENT=CAT".')
@arguments.EVENT
def command(run: str, output: str | None, sentence: Many, message: Many, **options: Any) -> None:
    """Write a web page with a run's model, results and figures."""
    page = open_run(run).report(output, sentence=sentence or None, message=message or None, **options)
    tell(f"Wrote {page}. Open it in a browser.")
