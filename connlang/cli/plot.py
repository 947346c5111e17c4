"""`connlang plot`: one figure of a run."""

from __future__ import annotations

from typing import Any

import click

from connlang.api.common import as_path
from connlang.api.run import open_run
from connlang.cli import arguments
from connlang.cli.arguments import Many, assignments
from connlang.cli.terminal import tell


@click.command("plot")
@arguments.RUN
@click.argument("kind")
@arguments.output("PNG, SVG or PDF; by default KIND.png.")
@click.option("--test", metavar="NAME", help="Which test, or whose items.")
@click.option("--measure", metavar="M", help="Which of the test's measures.")
@click.option("--subject", type=int, metavar="K", help="Only this subject.")
@click.option("--variant", metavar="V,...", multiple=True, help="Only these variants.")
@arguments.UPDATE
@click.option("--layer", metavar="L", help="Which layer.")
@arguments.SWEPT
@click.option("--sentence", metavar="S", multiple=True, help="A sentence or a pattern; may be repeated.")
@click.option("--message", metavar="M", multiple=True, help='Such as "ACTION=EATS AGENT=CAT".')
@arguments.EVENT
@click.option("--weights", metavar="A,B", help='Such as "input->hidden[a,1],bias->hidden[1]".')
@click.option("--by", metavar="A,B", help="One or two conditions to contrast.")
@click.option("--against", metavar="COLUMN", help="The second measure of a scatter plot.")
@click.option("--where", metavar="COND", help="Only the rows that meet this condition.")
def command(run: str, kind: str, output: str | None, swept: Many, **options: Any) -> None:
    """Draw one figure of a run.

    KIND is diagram, learning, weight_change, activations, weights, error_surface, boundary, recoding,
    timecourse, meaning, clusters, components, surprisal, contrast, regions, scatter or published.
    """
    from connlang.figures.drawing.style import format_of, save

    path = as_path(output or f"{kind}.png")
    format_of(path)
    for name, value in options.items():
        if isinstance(value, tuple):  # an option that may be repeated
            options[name] = list(value) if value else None
    save(open_run(run).plot(kind, swept=assignments(swept, "--swept"), **options), path)
    tell(f"Wrote {path}.")
