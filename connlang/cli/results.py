"""`connlang test`, `say` and `export`: the commands that question a saved run."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from typing import Any

import click

from connlang.api.common import as_path
from connlang.api.display import averages_text
from connlang.api.run import open_run
from connlang.base.errors import Mistake
from connlang.cli import arguments as a
from connlang.cli.arguments import Many, assignments
from connlang.cli.terminal import tell
from connlang.corpus.items import Cell
from connlang.corpus.writing import check_destination, write_rows, write_workbook
from connlang.evaluation.results.table import cells
from connlang.runs.outputs import WORKBOOK, make_way, refuse_to_replace
from connlang.runs.retest import Retest


@click.command()
@a.RUN
@click.argument("corpus", required=False)
@a.output("Write the rows: TSV, CSV or xlsx.")
@click.option("--subject", type=int, metavar="K", help="Only this subject.")
@a.VARIANT
@a.UPDATE
@click.option("--message/--no-message", default=None, help="Give the items' messages; by default, if any.")
@click.option("--record", metavar="COLUMNS", default="", help='More columns: "error(hidden), mass(@food)".')
@click.option("--encoding", metavar="NAME", help="That of CORPUS, if it is not UTF-8.")
def test(
    run: str,
    corpus: str | None,
    output: str | None,
    subject: int | None,
    variant: str | None,
    update: int | None,
    message: bool | None,
    record: str,
    encoding: str | None,
) -> None:
    """Run the tests again, or score your own CORPUS. That gives a row a word, with surprisal in bits."""
    if corpus is None and (record or encoding or message is not None):
        raise Mistake("--message, --record and --encoding are for a CORPUS of your own")
    suffix = output and check_destination(as_path(output))
    if output:
        refuse_to_replace(as_path(output), [as_path(corpus)] if corpus else [])
    opened = open_run(run)
    items = None if corpus is None else opened._own_items(corpus, message, record, encoding)
    found = opened._retest(items, subject, variant, update)
    if not found.tables:
        raise Mistake("there is nothing to test: the model has no tests, or no subject finished")
    if corpus is None:
        for number, group in enumerate(opened._saved.manifest.groups):
            if averages := [each for each in found.averages if each.group == number]:
                print("\n".join([group.label, *averages_text(averages)]))
    if output and suffix == ".xlsx":
        write_workbook({name: _rows(found, [name]) for name in found.tables}, make_way(as_path(output)))
    elif output or corpus:
        write_rows(*_rows(found, list(found.tables)), as_path(output) if output else sys.stdout)
    if output:
        tell(f"Wrote {output}.")


def _rows(found: Retest, tests: Sequence[str]) -> tuple[list[str], Iterable[Sequence[Cell]]]:
    table = found.stacked(tests)
    return list(table), zip(*map(cells, table.values()), strict=True)


@click.command()
@a.RUN
@click.argument("message")
@a.EVENT
@click.option("--subject", type=int, metavar="K", default=1, help="Which subject; by default the first.")
@a.VARIANT
@a.UPDATE
@a.SWEPT
def say(run: str, message: str, event: str | None, subject: int, swept: Many, **which: Any) -> None:
    """Have a trained network say a MESSAGE. One is written "ACTION=EATS AGENT=CAT PATIENT=GIRL"."""
    network = open_run(run).network(subject, swept=assignments(swept, "--swept"), **which)
    print(network.say(message, event))


@click.command()
@a.RUN
@a.output("By default RUN/results.xlsx.")
def export(run: str, output: str | None) -> None:
    """Write a run's tables to one workbook."""
    path = open_run(run).export(output or as_path(run) / WORKBOOK)
    tell(f"Wrote {path}.")
