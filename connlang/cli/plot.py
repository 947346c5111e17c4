"""`connlang plot`: one figure of a run."""

from __future__ import annotations

import re
from typing import Any

import click

from connlang.api.common import as_path
from connlang.api.run import open_run
from connlang.base.errors import Mistake
from connlang.cli import arguments
from connlang.cli.arguments import Many, assignments
from connlang.cli.terminal import tell
from connlang.runs.store.folder import RESULTS
from connlang.runs.store.outputs import refuse_to_replace
from connlang.study.figure_kinds import FIGURE_KINDS

_HELP = f"""Draw one figure of a run.

FIGURE is one that the model declares, or a kind: {", ".join(FIGURE_KINDS)}."""
_LABEL = re.compile(r"(.*?[^=<>!])=(?!=)(.*)", re.DOTALL)  # a name may be a formula, such as `a == 1`


@click.command("plot", help=_HELP)
@arguments.RUN
@click.argument("figure")
@arguments.output("PNG, SVG or PDF; by default FIGURE.png.")
@click.option("--test", metavar="NAME", help="Which test, or whose items.")
@click.option("--measure", metavar="M,...", help="Which of the test's measures.")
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
@click.option("--over", metavar="subjects,items", help="What the intervals run over.")
@click.option("--labels", metavar="NAME=TEXT", multiple=True, help="Your words for a level; may be repeated.")
@click.option("--order", metavar="A,B,...", help="The levels that come first.")
@click.option("--caption/--no-caption", default=None, help="With or without the title and the grey note.")
@click.option("--title", metavar="TEXT", help="In place of the figure's own.")
@click.option("--xlabel", metavar="TEXT", help="For the horizontal axis.")
@click.option("--ylabel", metavar="TEXT", help="For the vertical axis.")
@click.option("--ylim", metavar="LOW,HIGH", help="The range of the vertical axis.")
@click.option("--size", metavar="WxH", help="In inches, such as 6x4.")
@click.option("--numbers", metavar="FILE", help="Also write the numbers that it shows, as CSV or xlsx.")
def command(
    run: str, figure: str, output: str | None, numbers: str | None, swept: Many, labels: Many, **options: Any
) -> None:
    from connlang.figures.drawing.style import format_of, save
    from connlang.figures.finish import check_numbers_path, write_numbers

    path = as_path(output or f"{figure}.png")
    format_of(path)
    if numbers:
        check_numbers_path(as_path(numbers))
    for name, value in options.items():
        if isinstance(value, tuple):  # an option that may be repeated
            options[name] = list(value) if value else None
    options |= {"swept": assignments(swept, "--swept"), "labels": _labels(labels) or None}
    picture = open_run(run).plot(figure, **options)
    if numbers:
        write_numbers(picture, refuse_to_replace(as_path(numbers), [as_path(run) / RESULTS]))
    save(picture, path)
    tell(f"Wrote {path} and {numbers}." if numbers else f"Wrote {path}.")
    if picture.caption and not picture.shows_caption:
        tell(f"For its caption: {picture.caption}")


def _labels(given: Many) -> dict[str, str]:
    labels = {}
    for text in given:
        if not (parts := _LABEL.fullmatch(text)):
            raise Mistake(f"cannot read `--labels {text}`", hint='write --labels "orc=Object relative"')
        labels[parts[1].strip()] = parts[2].strip()
    return labels
