"""`connlang test`: a saved run's tests again, or its scores on the user's own items."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence

import click

from connlang.api.common import as_path
from connlang.api.display import averages_text
from connlang.api.scoring import own_items, retest_variant
from connlang.base.errors import Mistake
from connlang.cli import arguments
from connlang.cli.progress import progress_display
from connlang.cli.terminal import tell
from connlang.corpus.items import Cell
from connlang.corpus.writing import check_destination, write_rows, write_workbook
from connlang.runs.retest import Retest
from connlang.runs.store.outputs import make_way, refuse_to_replace
from connlang.runs.store.reader import SavedRun
from connlang.tables.table import cells


@click.command("test")
@arguments.RUN
@click.argument("corpus", required=False)
@arguments.output("Write the rows: TSV, CSV or xlsx.")
@click.option("--subject", type=int, metavar="K", help="Only this subject.")
@arguments.VARIANT
@arguments.UPDATE
@click.option("--message/--no-message", default=None, help="Give the items' messages; by default, if any.")
@click.option("--record", metavar="COLUMNS", default="", help='More columns: "error(hidden), mass(@food)".')
@click.option("--per", type=click.Choice(["word", "region", "sentence"]), help="What has a row.")
@arguments.READING
def command(
    run: str,
    corpus: str | None,
    output: str | None,
    subject: int | None,
    variant: str | None,
    update: int | None,
    message: bool | None,
    record: str,
    per: str | None,
    **reading: object,
) -> None:
    """Run the tests again, or score your own CORPUS. That gives its words' surprisal, in bits."""
    given = {"record": record, "per": per, **reading}
    flags = [name for name, value in given.items() if value] + ([] if message is None else ["message"])
    if corpus is None and flags:
        raise Mistake(f"--{flags[0].replace('_', '-')} is for a CORPUS of your own")
    suffix = check_destination(as_path(output)) if output else None
    if output:
        refuse_to_replace(as_path(output), [as_path(corpus)] if corpus else [])
    saved = SavedRun(as_path(run))
    items = None if corpus is None else own_items(saved, corpus, message, record, per or "word", reading)
    with progress_display(saved.manifest.name):
        found = retest_variant(saved, items, subject, variant, update)
    if not found.tables:
        raise Mistake("there is nothing to test: the model has no tests, or no subject finished")
    if corpus is None:
        for number, group in enumerate(saved.manifest.groups):
            if averages := [each for each in found.averages if each.group == number]:
                print("\n".join([group.label, *averages_text(saved, averages)]))
    if output and suffix == ".xlsx":
        write_workbook({name: _rows(found, [name]) for name in found.tables}, make_way(as_path(output)))
    elif output or corpus:
        write_rows(*_rows(found, list(found.tables)), as_path(output) if output else sys.stdout)
    if output:
        tell(f"Wrote {output}.")


def _rows(found: Retest, tests: Sequence[str]) -> tuple[list[str], Iterable[Sequence[Cell]]]:
    table = found.stacked(tests)
    return list(table), zip(*map(cells, table.values()), strict=True)
