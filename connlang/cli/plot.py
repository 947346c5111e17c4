"""`connlang plot`: one figure of a run."""

from __future__ import annotations

from typing import Any

import click

from connlang.api.common import as_path
from connlang.api.run import open_run
from connlang.cli import arguments
from connlang.cli.arguments import Many, assignments
from connlang.cli.terminal import tell
from connlang.runs.store.folder import RESULTS
from connlang.runs.store.outputs import refuse_to_replace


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
@click.option("--cycle", metavar="N,...", help="Which cycles of a hand-wired network.")
@click.option("--weights", metavar="A,B", help='Such as "input->hidden[a,1],bias->hidden[1]".')
@click.option("--result", metavar="R,...", help="Which of the model's results.")
@click.option("--by", metavar="A,B,C", help="Factors for the axis, the series and the panels.")
@click.option("--against", metavar="COLUMN", help="The second measure of a scatter plot.")
@click.option("--where", metavar="COND", help="Only the rows that meet this condition.")
@click.option("--title", metavar="TEXT", help="In place of the figure's own.")
@click.option("--xlabel", metavar="TEXT", help="For the horizontal axis.")
@click.option("--ylabel", metavar="TEXT", help="For the vertical axis.")
@click.option("--size", metavar="WxH", help="In inches, such as 6x4.")
@click.option("--numbers", metavar="FILE", help="Also write the numbers that it shows, as CSV or xlsx.")
def command(
    run: str, kind: str, output: str | None, numbers: str | None, swept: Many, **options: Any
) -> None:
    """Draw one figure of a run.

    KIND is diagram, learning, weight_change, activations, attention, weights, error_surface, boundary,
    recoding, timecourse, slices, meaning, clusters, components, similarity, surprisal, contrast, result,
    regions, lesions, scatter, partial_effects or published.
    """
    from connlang.figures.drawing.style import format_of, save
    from connlang.figures.finish import check_numbers_path, write_numbers

    path = as_path(output or f"{kind}.png")
    format_of(path)
    if numbers:
        check_numbers_path(as_path(numbers))
    for name, value in options.items():
        if isinstance(value, tuple):  # an option that may be repeated
            options[name] = list(value) if value else None
    picture = open_run(run).plot(kind, swept=assignments(swept, "--swept"), **options)
    if numbers:
        write_numbers(picture, refuse_to_replace(as_path(numbers), [as_path(run) / RESULTS]))
    save(picture, path)
    tell(f"Wrote {path} and {numbers}." if numbers else f"Wrote {path}.")
