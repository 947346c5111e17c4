"""Shows a pattern: what an item gives the network, and the outputs beside their targets."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import accumulate, pairwise

import numpy as np
import pandas as pd

from connlang.corpus.items import Cell
from connlang.figures.report.samples.cases import are
from connlang.figures.report.samples.cell_text import cell_text, short_text
from connlang.figures.report.samples.marking import Piece, plain
from connlang.ir.arrays import Reals
from connlang.model.data.codes import Code, Seeds
from connlang.model.data.fields import Needs
from connlang.model.data.forms import Form
from connlang.procedures.read_back import symbols_in

_MOST_UNITS = 6


def inputs(cells: Mapping[str, Cell], needs: Needs) -> list[tuple[str, list[Piece]]]:
    """Returns each form that the network is shown under its column's name, and then the numbers.

    Of many numbers, it gives the first that are not 0.
    """
    lines = [(name, plain(text)) for name in needs.forms if (text := cell_text(cells.get(name)))]
    names = [name for name in needs.columns if name in cells]
    shown = names if len(names) <= _MOST_UNITS else [name for name in names if cells[name]][:_MOST_UNITS]
    pieces = [Piece(f"{name}={short_text(cells[name])}") for name in shown]
    return [*lines, ("", pieces + _more(len(names) - len(shown)))] if names else lines


def units(rows: pd.DataFrame, label: str, output: str, target: str, verdict: str) -> list[list[Piece]]:
    """Returns the targets and the outputs of one layer. Of many, the worst misses come first."""
    is_wrong, y, t = are(rows[verdict], False), rows[output].to_numpy(float), rows[target].to_numpy(float)
    order = np.arange(len(rows))
    if len(rows) > _MOST_UNITS:
        order = np.lexsort((-np.where(is_wrong, np.abs(y - t), t), ~is_wrong))[:_MOST_UNITS]
    names, more = list(map(cell_text, rows[label])), _more(len(rows) - len(order))
    return [
        [*(Piece(f"{names[n]}={short_text(t[n]) or '-'}") for n in order), *more],
        [
            *(Piece(f"{names[n]}={short_text(y[n])}", "wrong" if is_wrong[n] else "plain") for n in order),
            *more,
        ],
    ]


def form_in(values: Reals, codes: list[Code], used: list[list[str]], seeds: Seeds) -> Form:
    """Returns the symbols that a layer's values are nearest to. `used` are those of the items, by slot."""
    ends = pairwise(accumulate((len(code.labels) for code in codes), initial=0))
    return tuple(
        symbols_in(values[None, start:stop], code, own, seeds)[0]
        for (start, stop), code, own in zip(ends, codes, used, strict=True)
    )


def slots(symbols: list[str], is_wrong: list[bool]) -> list[Piece]:
    """Returns a form with its wrong slots marked. `|` parts the slots, unless each has one symbol."""
    has_bars = any(len(each.split()) != 1 for each in symbols)
    pieces = []
    for number, (text, wrong) in enumerate(zip(symbols, is_wrong, strict=True)):
        if has_bars and number:
            pieces.append(Piece("|"))
        if text:
            pieces.append(Piece(text, "wrong" if wrong else "plain"))
        elif wrong:
            pieces.append(Piece("nothing", "missing"))
    return pieces


def _more(count: int) -> list[Piece]:
    return [Piece(f"({count:,} more)", "note")] if count else []
