"""Reads the cells of one column as the symbols of a hand-wired layer or of a code."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property

from connlang.base.errors import Mistake, Span, did_you_mean, listing, nearest
from connlang.base.same_bits import sum_in_order
from connlang.corpus.graded import graded_symbols, refuse_missing_mark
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
    def _by_capitals(self) -> dict[str, list[str]]:
        """The symbols by their capitals. Several can share one, as σ and ς do, or i and ı."""
        found = defaultdict(list)
        for symbol in sorted(self._symbols):
            found[symbol.upper()].append(symbol)
        return dict(found)

    @cached_property
    def _forgives_case(self) -> bool:
        return len(letter_cases(self._symbols)) == 1 and len(letter_cases(self._cells)) == 1

    def find(self, written: str) -> str | None:
        """Return a symbol as it is listed, or None if it is not."""
        if written in self._symbols or (written := unicodedata.normalize("NFC", written)) in self._symbols:
            return written
        twins = self._by_capitals.get(written.upper(), [])
        return twins[0] if len(twins) == 1 and self._forgives_case else None

    def symbol(self, written: str, span: Span | None, cell: str = "") -> str:
        """Return a symbol as it is listed, or refuse it. It stands in that `cell`, if it is only a part."""
        if (found := self.find(written)) is not None:
            return found
        hint = None
        if twins := self._by_capitals.get(written.upper()):
            hint = f"letter case matters here: write {listing(twins, 'or')}"
        elif len(written) > 1 and cell and set(written) <= self._symbols:
            hint = "some symbols have several characters, so spaces must part them all"
        elif len(written) > 1 and len(self._symbols) < _MOST_SEARCHED:
            hint = did_you_mean(near) if (near := nearest(written, sorted(self._symbols))) else None
        place = f", in `{cell}`" if cell and cell != written else ""
        raise Mistake(f"{self._lacking} `{written}`{place}", span, hint)

    def _cut(self, text: str, span: Span | None) -> list[str]:
        words = unicodedata.normalize("NFC", text).split()
        if self._are_characters and len(words) > 1 and max(map(len, words)) > 1:
            hint = "put a space between all its symbols or between none; a gap needs a symbol of its own"
            raise Mistake(f"a space in `{text.strip()}` could be a gap, or only part two symbols", span, hint)
        return list("".join(words)) if self._are_characters else words

    def sequence(self, cell: str, span: Span | None) -> list[str]:
        """Return the symbols in their order. Spaces part them, unless every symbol is one character."""
        return [self.symbol(each, span, cell) for each in self._cut(cell, span)]

    def listed(self, cell: str, span: Span | None, most: float = 1) -> dict[str, float]:
        """Return the strength of each symbol of a cell that lists some in any order."""
        if cell in self._symbols:
            return {cell: 1.0}
        return {self.symbol(each, span, cell): v for each, v in graded_symbols(cell, span, most).items()}

    def blends(self, cell: str, span: Span | None) -> list[Blend]:
        """Return a sequence in which `[b p]` is half b and half p, and `[b:3 p]` is three parts to one."""
        refuse_missing_mark(cell, span)
        if "[" in self._symbols:
            return [{symbol: 1.0} for symbol in self.sequence(cell, span)]
        found: list[Blend] = []
        for part in _BLEND.split(cell):
            if not _BLEND.fullmatch(part):
                found += [{self.symbol(each, span, cell): 1.0} for each in self._cut(part, span)]
                continue
            shares = self.listed(part[1:-1], span, math.inf)
            if not (total := sum_in_order(list(shares.values()))):
                raise Mistake(
                    f"the blend `{part}` has nothing in it", span, "write it as `[b p]` or `[b:3 p]`"
                )
            found.append({symbol: share / total for symbol, share in shares.items()})
        return found
