"""`connlang surprisal`: a pretrained model's surprisal for a file of stimuli."""

from __future__ import annotations

import sys

import click

from connlang.api.common import as_path
from connlang.api.surprisal import PER, USUAL_MODEL, scored
from connlang.cli import arguments
from connlang.cli.progress import progress_display
from connlang.cli.terminal import tell
from connlang.corpus.writing import check_destination, write_rows
from connlang.runs.store.outputs import make_way, refuse_to_replace
from connlang.tables.table import cells

_OF_MODEL = ("model", "context", "start", "corrected", "space", "revision")


@click.command("surprisal")
@click.argument("stimuli")
@arguments.output("Write the rows: TSV, CSV or xlsx.")
@click.option(
    "--model", metavar="NAME", default=USUAL_MODEL, help=f"On the hub, or a folder; by default {USUAL_MODEL}."
)
@click.option("--per", type=click.Choice(PER), help="What has a row; by default a region, or else a word.")
@click.option("--context", type=click.Choice(["sentence", "item"]), help="With item, it sees a whole story.")
@click.option("--start/--no-start", default=True, help="Begin with a start token; by default, yes.")
@click.option("--corrected/--no-corrected", default=True, help="Correct for word ends; by default, yes.")
@click.option("--space/--no-space", default=False, help="Put a space before the first word; by default, no.")
@click.option("--revision", metavar="R", help="A branch, tag or commit on the hub.")
@arguments.READING
def command(stimuli: str, output: str | None, per: str | None, **options: object) -> None:
    """Give a pretrained model's surprisal, in bits, for each word of STIMULI."""
    if output:
        check_destination(as_path(output))
        refuse_to_replace(as_path(output), [as_path(stimuli)])
    of_model = {name: options.pop(name) for name in _OF_MODEL}
    with progress_display(as_path(stimuli).name):
        table, conventions = scored(stimuli, of_model, per, options)
    rows = zip(*map(cells, table.values()), strict=True)
    write_rows(list(table), rows, make_way(as_path(output)) if output else sys.stdout)
    tell(conventions)
    if output:
        tell(f"Wrote {output}.")
