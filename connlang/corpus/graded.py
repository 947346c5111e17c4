"""Cells that list symbols, each with a strength, as in `8 7:0.2`."""

from __future__ import annotations

import re

from connlang.base.errors import Mistake, Span

_STRENGTH = r"[-+−]?(?:[0-9]+(?:[.,][0-9]+)?|\.[0-9]+)"
_ENTRY = re.compile(rf"([^\s,;]+?)(?:\s*:\s*({_STRENGTH})|(?!\s*:\s*{_STRENGTH}))(?=[\s,;]|$)")


def graded_symbols(cell: str, span: Span | None, most: float = 1) -> dict[str, float]:
    """Return the strength of each symbol that a cell lists, which is 1 unless it is written.

    Spaces, commas or semicolons part the symbols. A colon with no number after it belongs to its symbol, as
    in SAMPA's `a:`.
    """
    found: dict[str, float] = {}
    for symbol, written in _ENTRY.findall(cell):
        strength = float(written.replace(",", ".").replace("−", "-")) if written else 1.0
        if not 0 <= strength <= most:
            limit = "0 or more" if most > 1 else "from 0 to 1"
            raise Mistake(f"`{symbol}` has the strength {written}, and a strength is {limit}", span)
        if symbol in found:
            raise Mistake(f"`{cell}` lists `{symbol}` twice", span)
        found[symbol] = strength
    return found
