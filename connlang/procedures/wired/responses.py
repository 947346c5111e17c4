"""A hand-wired network's response: the winners of some layers, and the row of the lexicon that they spell."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from connlang.base.errors import Mistake, Span, counted, listing, suggest
from connlang.corpus.items import Item, column_key
from connlang.ir.arrays import Indices
from connlang.model.data.alphabets import Alphabet
from connlang.model.data.stimulus_codings import column_texts
from connlang.model.network.graph import LayerGraph
from connlang.procedures.wired.read_outs import TIE
from connlang.procedures.wired.recorders import distinct_rows
from connlang.tables.table import Coded

NONWORD = "nonword"  # the class of a response that no row spells

Spelling = tuple[int, ...]  # for each place of a response, the number of a name in that place's layer


def responding_layer(graph: LayerGraph) -> str:
    """Return the layer that responds by default: the last that has a table's rows, or else the last."""
    of_rows = [name for name, pool in graph.wired.items() if pool.origin == "rows"]
    return (of_rows or list(graph.wired))[-1]


class Responses:
    """The responses that some `layers` can give. Each layer, or each of its slots, is one place of them."""

    def __init__(self, graph: LayerGraph, layers: Sequence[str], span: Span | None) -> None:
        self._graph, self._layers, self._span = graph, layers, span
        self.pools = [graph.wired[name] for name in layers for _ in range(graph.wired[name].slots or 1)]

    @cached_property
    def _lexicon(self) -> tuple[str, list[Spelling]] | None:
        """The layer of rows that the response spells, if there is one, and how each row is spelt."""
        for name, pool in self._graph.wired.items():
            parts = [self._spelt(name, layer) for layer in self._layers] if pool.origin == "rows" else [None]
            if None not in parts:
                return name, [sum(own, ()) for own in zip(*filter(None, parts), strict=True)]
        return None

    def _spelt(self, rows: str, layer: str) -> list[Spelling] | None:
        """Return each row's names in one layer, or None unless a link gives it one for each place."""
        count, pool = len(self._graph.wired[rows].names), self._graph.wired[layer]
        if layer == rows:
            return [(row,) for row in range(count)]
        links = (each for each in self._graph.links if {each.source, each.target} == {rows, layer})
        matches = next((each.matches for each in links if each.matches and each.whole == rows), None)
        if matches is None or pool.slices:
            return None
        parts = defaultdict[int, Spelling](tuple)
        for part, whole in zip(matches.parts, matches.wholes, strict=True):
            parts[whole] += (part,)
        is_whole = all(len(parts[row]) == (pool.slots or 1) for row in range(count))
        return [parts[row] for row in range(count)] if is_whole else None

    def _unspelt(self, purpose: str) -> Mistake:
        hint = "each row needs just one unit in each place, so give a gap or a cluster its own symbol"
        return Mistake(f"{listing(self._layers)} must spell each row of a table, {purpose}", self._span, hint)

    def classes(self, column: str) -> dict[Spelling, str]:
        """Return the cell that each row of the lexicon has in that column, by the row's spelling."""
        if self._lexicon is None:
            raise self._unspelt("for a response to have a `class`")
        name, spellings = self._lexicon
        pool = self._graph.wired[name]
        if (cells := pool.cells.get(column_key(column))) is None:
            raise Mistake(f"`{pool.table}` has no column `{column}`", self._span, suggest(column, pool.cells))
        rows: dict[Spelling, int] = {}
        for row, spelling in enumerate(spellings):
            if not cells[row]:
                raise Mistake(f"the row `{pool.names[row]}` has nothing in `{column}`", self._span)
            if cells[first := rows.setdefault(spelling, row)] != cells[row]:
                message = f"`{pool.names[first]}` and `{pool.names[row]}` are said alike, but differ in class"
                raise Mistake(message, self._span, f"respond from `{name}`, or give them one class")
        return {spelling: cells[row] for spelling, row in rows.items()}

    def answers(self, items: Sequence[Item], column: str) -> Indices:
        """Return each item's right answer as [items, places], or -2 in each place if it has none.

        A cell has a row's name, or else a symbol for each place.
        """
        cells = column_texts(items, column)
        lacking = f"this answer cannot be given, since no unit of {listing(self._layers, 'or')} is"
        name, spellings = self._lexicon or ("", [])
        rows = self._graph.wired[name].numbers if name else {}
        of_tables = [pool for pool in self._graph.wired.values() if pool.origin == "rows"]
        of_rows = Alphabet(rows, cells, "")
        symbols = Alphabet({each for pool in self.pools for each in pool.names}, cells, lacking)

        def spelt(cell: str, span: Span | None) -> Spelling:
            if not cell:
                return (-2,) * len(self.pools)
            if (row := of_rows.find(cell)) is not None:
                return spellings[rows[row]]
            if not name and len(self.pools) > 1 and any(cell in pool.numbers for pool in of_tables):
                raise self._unspelt("for a row's name to be an answer")
            own = symbols.sequence(cell, span) if len(self.pools) > 1 else [symbols.symbol(cell, span)]
            if len(own) != len(self.pools) or any(
                a not in b.numbers for a, b in zip(own, self.pools, strict=True)
            ):
                places = counted(len(self.pools), "place")
                raise Mistake(f"`{cell}` cannot be said with the {places} of {listing(self._layers)}", span)
            return tuple(pool.numbers[each] for each, pool in zip(own, self.pools, strict=True))

        found = [spelt(cell, item.span or self._span) for cell, item in zip(cells, items, strict=True)]
        return np.array(found, np.int64).reshape(len(items), len(self.pools))


def classed(winners: Indices, classes: dict[Spelling, str]) -> Coded:
    """Return the class of each row of winners."""
    forms, places = distinct_rows(winners)
    return Coded.of(TIE if -1 in form else classes.get(form, NONWORD) for form in forms)[places]
