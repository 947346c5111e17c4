"""Results and verdicts as text, for the terminal and the notebook."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from connlang.api.text_layout import LINE_WIDTH, aligned, wrapped
from connlang.base.errors import counted
from connlang.claims.number_text import estimate_text, interval_text, mean_text, over_text
from connlang.claims.verdicts import Verdict
from connlang.corpus.items import Cell
from connlang.figures.fit_tables import HEADER, fit_tables
from connlang.figures.result_tables import ResultTable, place_in_table, tables_among
from connlang.runs.store.manifest import Judgement, Result

_MOST_ROWS, _MOST_MET, _MOST_FITS = 60, 12, 4


def _place(variant: str, swept: Mapping[str, str], cell: Mapping[str, Cell], has_variants: bool) -> str:
    return f"({where}) " if (where := place_in_table(variant, swept, cell, has_variants)) else ""


def _texts(result: Result) -> tuple[str, str, str]:
    interval = f"{interval_text(result.estimate, result.is_fitted)} {over_text(result.over)}".strip()
    return (
        mean_text(result.estimate, result.is_fitted),
        interval,
        f"published: {result.published}" if result.published else "",
    )


def result_lines(results: Sequence[Result], has_variants: bool) -> Iterator[str]:
    """Yields a line for each result of one value, and then the tables."""
    single = [each for each in results if not each.cell]
    rows = [
        (_place(each.variant, each.swept, {}, has_variants) + each.name, *_texts(each)) for each in single
    ]
    for result, line in zip(single, aligned(rows, right=(1,)), strict=True):
        yield line
        yield from (wrapped(note, "      ", "      ") for note in result.notes)
    for number, table in enumerate(tables_among(results, has_variants)):
        if single or number:
            yield ""
        yield f"  {f'({table.place}) ' if table.place else ''}{table.cells[0].name}"
        across = _table_lines(table, across=True) if len(table.factors) > 1 else []
        yield from (
            across if across and max(map(len, across)) <= LINE_WIDTH else _table_lines(table, across=False)
        )


def _table_lines(table: ResultTable, across: bool) -> list[str]:
    """Returns the table, with a number after each value that has notes, and then those notes."""
    columns, rows = table.columns(across), table.rows(across)
    heads = table.factors[:-1] if across else table.factors
    notes: dict[str, int] = {}

    def texts(result: Result | None) -> tuple[str, str, str]:
        if result is None:
            return "", "", ""
        mean, interval, published = _texts(result)
        marks = "".join(f"({notes.setdefault(note, len(notes) + 1)})" for note in result.notes)
        return mean, f"{interval} {marks}".strip(), published

    titles = [f"{table.factors[-1]}={column}" if across else "" for column in columns]
    body = [
        [text for column in columns for text in texts(row.get(column))]
        for row in list(rows.values())[:_MOST_ROWS]
    ]
    parts = [
        [title, *aligned([row[3 * n : 3 * n + 3] for row in body], right=(0,), indent="")]
        for n, title in enumerate(titles)
    ]
    lines = aligned(
        [[*levels, *cells] for levels, *cells in zip([heads, *rows], *parts, strict=False)], indent="    "
    )
    if len(rows) > _MOST_ROWS:
        lines.append(f"    results.csv has {counted(len(rows) - _MOST_ROWS, 'more row')}")
    return lines + [wrapped(f"({number}) {note}", "    ", "        ") for note, number in notes.items()]


def fit_lines(results: Sequence[Result], has_variants: bool) -> Iterator[str]:
    """Yields the tables of coefficients, each after an empty line."""
    tables = fit_tables(results, has_variants)
    for table in tables[:_MOST_FITS]:
        yield from ("", wrapped(f"{table.title}: {table.full.formula}", "  ", "      "))
        yield from aligned([HEADER, *table.rows], right=(1, 2, 3), indent="    ")
        yield from (wrapped(each, "    ", "      ") for each in table.facts)
    if len(tables) > _MOST_FITS:
        yield from ("", f"  coefficients.csv has these and {counted(len(tables) - _MOST_FITS, 'more table')}")


def figures_text(verdict: Verdict) -> str:
    return "; ".join(estimate_text(each.estimate, each.over, each.is_fitted) for each in verdict.figures)


def judgement_lines(judgements: Sequence[Judgement], has_variants: bool, is_sweep: bool) -> Iterator[str]:
    """Yields the verdicts. Of a claim with many settings or cells, those that are met are left out."""
    cells = Counter(each.verdict.claim for each in judgements if each.verdict.cell)
    for each in judgements:
        verdict, indent = each.verdict, " " * 15
        is_of_many = cells[verdict.claim] > _MOST_MET or (is_sweep and all(each.swept.values()))
        if is_of_many and verdict.status == "met":
            continue
        place = _place(verdict.variant, each.swept, verdict.cell, has_variants)
        yield wrapped(place + (verdict.label or verdict.claim), f"  {verdict.status:<13}", indent)
        if verdict.label:
            yield wrapped(verdict.claim, indent, indent + "  ")
        if verdict.figures:
            yield f"{indent}found {figures_text(verdict)}"
        if control := verdict.control:
            found = f": {figures_text(control)}" if control.figures else ""
            yield wrapped(f"the control ({control.claim}) {control.as_control}{found}", indent, indent + "  ")
        yield from (wrapped(note, indent, indent + "  ") for note in verdict.notes)
