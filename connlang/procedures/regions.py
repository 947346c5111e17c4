"""Turns a table with a row for each token into one with a row for each region or sentence."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from connlang.corpus.items import Item, whole_region
from connlang.ir.arrays import Indices, Reals, owners_and_positions
from connlang.tables.column import Column, Gathering
from connlang.tables.table import Cells, Coded, Table, cells, emptied

REGION_NUMBER = "region's number"  # a working column: the place of a row's region among all the corpus's


def of_region(name: str) -> str:
    """Returns the key under which a procedure gives one of the user's columns of regions or ticks."""
    return f"{name} of the region"


class Stretches:
    """The regions of a corpus's items or, if `whole`, their sentences. An item with no regions is one.

    `columns` has a row for each, and `sizes` their numbers of tokens.
    """

    def __init__(self, items: Sequence[Item], own_columns: Sequence[str], whole: bool) -> None:
        by_item = [item.regions if item.regions and not whole else [whole_region(item)] for item in items]
        regions = [region for each in by_item for region in each]
        self._counts = np.fromiter(map(len, by_item), np.int64, len(items))
        self._firsts = np.cumsum(self._counts) - self._counts
        position = np.arange(len(regions)) - np.repeat(self._firsts, self._counts)
        stops = np.fromiter((region.stop for region in regions), np.int64, len(regions))
        self.sizes = stops - np.where(position > 0, np.roll(stops, 1), 0)
        self._of_tokens = ("region", REGION_NUMBER, *map(of_region, own_columns))
        self.columns: Table = {
            REGION_NUMBER: np.arange(len(regions)),
            "position": position + 1,
            "word": Coded.of(region.text or None for region in regions),
            "length": np.fromiter((len(region.text) for region in regions), np.int64, len(regions)),
            "tokens": self.sizes,
            "region": Coded.of(region.name for region in regions),
            **{of_region(name): Coded.of(each.columns.get(name) for each in regions) for name in own_columns},
        }

    def of_tokens(self) -> Table:
        """Returns for each token of the corpus the name and the own columns of its region."""
        rows = np.repeat(np.arange(len(self.sizes)), self.sizes)
        return {name: self.columns[name][rows] for name in self._of_tokens}

    def of_items(self, counts: Indices, by_token: bool) -> Indices:
        """Returns for each item the sum of a number that each region has, or that each of its tokens has."""
        sums: Indices = np.add.reduceat(counts * self.sizes if by_token else counts, self._firsts)
        return sums

    def gathered(self, tokens: Table, items: Indices, columns: Iterable[Column]) -> tuple[Table, Indices]:
        """Returns those `columns` for the items that `tokens` has, and each row's place among the items."""
        owner, position = owners_and_positions(self._counts[items])
        rows = self._firsts[items][owner] + position
        ways = {each.own_name: each.gathers for each in columns if each.source == "computed"}
        table = {
            name: _gathered(ways[name], tokens[name], self.sizes[rows]) for name in ways if name in tokens
        }
        return table | {name: column[rows] for name, column in self.columns.items()}, owner


def _gathered(way: Gathering, column: Cells, sizes: Indices) -> Cells:
    """Returns a cell for each stretch of so many tokens. A stretch with an empty cell has an empty sum."""
    if way == "sum":
        return _sums(column, sizes)
    if way == "mean":
        return _sums(column, sizes) / np.where(sizes > 0, sizes, np.nan)
    if way == "any":
        return _sums(column, sizes) > 0
    if way == "all":
        right = _sums(column, sizes)
        return emptied(right == sizes, np.isnan(right) | (sizes == 0))
    if way == "product":
        with np.errstate(divide="ignore"):
            return np.exp(_sums(np.log(np.asarray(column)), sizes))
    return emptied(column[np.minimum(np.cumsum(sizes) - sizes, len(column) - 1)], sizes == 0)


def _sums(column: Cells, sizes: Indices) -> Reals:
    numbers = np.array(cells(column) if isinstance(column, Coded) else column, np.float64)
    return np.bincount(np.repeat(np.arange(len(sizes)), sizes), numbers, len(sizes)).astype(np.float64)
