"""`connlang plot` and `report`."""

from __future__ import annotations

from typing import Any

import click

from connlang.api.common import as_path
from connlang.api.run import open_run
from connlang.cli import arguments as a
from connlang.cli.arguments import Many, assignments
from connlang.cli.terminal import tell


@click.command()
@a.RUN
@click.argument("kind")
@a.output("PNG, SVG or PDF; by default KIND.png.")
@click.option("--test", metavar="NAME", help="Which test, or whose items.")
@click.option("--measure", metavar="M", help="Which of the test's measures.")
@click.option("--subject", type=int, metavar="K", help="Only this subject.")
@click.option("--variant", metavar="V,...", multiple=True, help="Only these variants.")
@a.UPDATE
@click.option("--layer", metavar="L", help="Which layer.")
@a.SWEPT
@click.option("--sentence", metavar="S", multiple=True, help="A sentence or a pattern; may be repeated.")
@click.option("--message", metavar="M", multiple=True, help='Such as "ACTION=EATS AGENT=CAT".')
@a.EVENT
@click.option("--weights", metavar="A,B", help='Such as "input->hidden[a,1],bias->hidden[1]".')
@click.option("--by", metavar="A,B", help="One or two conditions to contrast.")
@click.option("--where", metavar="COND", help="Only the rows that meet this condition.")
def plot(run: str, kind: str, output: str | None, swept: Many, **options: Any) -> None:
    """Draw one figure of a run.

    KIND is diagram, learning, weight_change, activations, weights, error_surface, boundary, recoding,
    clusters, components, surprisal, contrast or published.
    """
    from connlang.figures.drawing.style import format_of, save

    path = as_path(output or f"{kind}.png")
    format_of(path)
    given = {
        name: list(value) or None if isinstance(value, tuple) else value for name, value in options.items()
    }
    save(open_run(run).plot(kind, swept=assignments(swept, "--swept"), **given), path)
    tell(f"Wrote {path}.")


@click.command()
@a.RUN
@a.output("By default RUN/report.html.")
def report(run: str, output: str | None) -> None:
    """Write a web page with a run's model, results and figures."""
    tell(f"Wrote {open_run(run).report(output)}. Open it in a browser.")
