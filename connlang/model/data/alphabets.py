"""Reads the cells of one column as the symbols of a hand-wired layer or of a code."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import cached_property

from connlang.base.errors import Mistake, Span, did_you_mean, nearest
from connlang.base.same_bits import sum_in_order
from connlang.corpus.graded import graded_symbols
from connlang.model.data.codes import letter_cases

Blend = dict[str, float]  # the share of each symbol

_BLEND = re.compile(r"(\[[^\[\]]*\])")
_MOST_SEARCHED = 10_000


class Alphabet:
    """The reader of one column's `cells`, in which only the `symbols` may stand.

    `lacking` begins the message for any other, as in "the code `font` has no features for". Letter case
    matters, unless all the symbols are in one case and the whole column is in the other.
    """

    def __init__(self, symbols: Collection[str], cells: Iterable[str], lacking: str) -> None:
        self._symbols, self._cells, self._lacking = set(symbols), cells, lacking

    @cached_property
    def _are_characters(self) -> bool:
        return all(len(symbol) == 1 for symbol in self._symbols)

    @cached_property
    def _by_folded(self) -> dict[str, str]:
        return {symbol.casefold(): symbol for symbol in sorted(self._symbols)}

    @cached_property
    def _forgives_case(self) -> bool:
        return len(letter_cases(self._symbols)) == 1 and len(letter_cases(self._cells)) == 1

    def find(self, written: str) -> str | None:
        """Return a symbol as it is listed, or None if it is not."""
        if written in self._symbols or (written := unicodedata.normalize("NFC", written)) in self._symbols:
            return written
        return self._by_folded.get(written.casefold()) if self._forgives_case else None

    def symbol(self, written: str, span: Span | None, cell: str = "") -> str:
        """Return a symbol as it is listed, or refuse it. It stands in that `cell`, if it is only a part."""
        if (found := self.find(written)) is not None:
            return found
        hint = None
        if twin := self._by_folded.get(written.casefold()):
            hint = f"letter case matters here: write `{twin}`"
        elif len(written) > 1 and cell and set(written) <= self._symbols:
            hint = "some symbols have several characters, so spaces must part them all"
        elif len(written) > 1 and len(self._symbols) < _MOST_SEARCHED:
            hint = did_you_mean(near) if (near := nearest(written, sorted(self._symbols))) else None
        place = f", in `{cell}`" if cell and cell != written else ""
        raise Mistake(f"{self._lacking} `{written}`{place}", span, hint)

    def _cut(self, text: str) -> list[str]:
        words = unicodedata.normalize("NFC", text).split()
        return list("".join(words)) if self._are_characters else words

    def sequence(self, cell: str, span: Span | None) -> list[str]:
        """Return the symbols in their order. Spaces part them, unless every symbol is one character."""
        return [self.symbol(each, span, cell) for each in self._cut(cell)]

    def listed(self, cell: str, span: Span | None, most: float = 1) -> dict[str, float]:
        """Return the strength of each symbol of a cell that lists some in any order."""
        if cell in self._symbols:
            return {cell: 1.0}
        return {self.symbol(each, span, cell): v for each, v in graded_symbols(cell, span, most).items()}

    def blends(self, cell: str, span: Span | None) -> list[Blend]:
        """Return a sequence in which `[b p]` is half b and half p, and `[b:3 p]` is three parts to one."""
        if "[" in self._symbols:
            return [{symbol: 1.0} for symbol in self.sequence(cell, span)]
        found: list[Blend] = []
        for part in _BLEND.split(cell):
            if not _BLEND.fullmatch(part):
                found += [{self.symbol(each, span, cell): 1.0} for each in self._cut(part)]
                continue
            shares = self.listed(part[1:-1], span, math.inf)
            if not (total := sum_in_order(list(shares.values()))):
                raise Mistake(
                    f"the blend `{part}` has nothing in it", span, "write it as `[b p]` or `[b:3 p]`"
                )
            found.append({symbol: share / total for symbol, share in shares.items()})
        return found
