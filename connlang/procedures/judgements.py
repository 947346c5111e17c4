"""Reads a table of judgements about pairs of items, and sets them beside a test's pairs."""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from connlang.base.errors import Mistake, Span, listing
from connlang.corpus.items import Item, column_key
from connlang.corpus.notation import format_cell
from connlang.corpus.tables.numbers import is_missing, is_number
from connlang.corpus.tables.table import TextTable
from connlang.ir.arrays import Indices, Reals

# The headings, and then the rows. Each has the names of two items, and then its numbers.
Judgements = tuple[tuple[str | float | None, ...], ...]

PAIR = ("first", "second")
LAYOUT = (
    "it needs a row for each pair: two columns `first` and `second` that name the items, and one of numbers"
)
_END_MARKS = ".!?。"
# The tokeniser may have added an end marker, and may have put spaces in.
_LOOSER: tuple[Callable[[str], str], ...] = (
    lambda key: key.rstrip(f" {_END_MARKS}"),
    lambda key: key.replace(" ", "").rstrip(_END_MARKS),
)


def judgements_in(table: TextTable) -> Judgements:
    """Returns the table's pairs, with each of its columns of numbers."""
    every = range(len(table.columns))
    numeric = [column for column in every if _holds_numbers(table, column)]
    named = [column for column in map(table.find, PAIR) if column is not None]
    of_text = [column for column in every if column not in numeric]
    pair = (named if len(named) == 2 else of_text)[:2]
    numeric = [column for column in numeric if column not in pair]
    if len(pair) < 2 or not numeric:
        raise Mistake("this is no table of judgements about pairs", table.span, LAYOUT)
    rows = (
        (
            *(row.cells[column] for column in pair),
            *(None if is_missing(row.cells[n]) else table.number(row, n) for n in numeric),
        )
        for row in table.rows
    )
    return tuple(column_key(table.columns[column]) for column in (*pair, *numeric)), *rows


def _holds_numbers(table: TextTable, column: int) -> bool:
    """Returns whether most of its cells are numbers, so that a slip in one is reported where it stands."""
    present = [text for row in table.rows if (text := row.cells[column]) and not is_missing(text)]
    return 2 * sum(map(is_number, present)) > len(present)


class JudgedPairs:
    """The judgements of the pairs among some items. A table may name an item by its sentence or its `item`.

    `places` has for each of the `items` its number among those that are compared. `means` has for each
    column of numbers [compared, compared], and `unknown` the names that stand for no item.
    """

    def __init__(
        self, table: Judgements, items: Sequence[Item], places: Indices, keeps_case: bool, span: Span | None
    ) -> None:
        self._keeps_case, self._span, count = keeps_case, span, int(places.max()) + 1
        by_sentence, by_name = defaultdict[str, set[int]](set), defaultdict[str, set[int]](set)
        for number, (item, place) in enumerate(zip(items, places.tolist(), strict=True), 1):
            by_sentence[self._key(" ".join(item.written_words))].add(place)
            by_name[self._key(format_cell(item.columns.get("item", number)))].add(place)
        self._known = {key: own for key, own in (by_name | by_sentence).items() if key}
        self._like = [defaultdict[str, list[str]](list) for _ in _LOOSER]
        for (loosen, like), key in product(zip(_LOOSER, self._like, strict=True), self._known):
            like[loosen(key)].append(key)
        (_, _, *headings), *rows = table
        sums, counts = np.zeros((2, len(headings), count, count))
        self.unknown: dict[str, None] = {}
        for row in rows:
            names, numbers = list(map(str, row[:2])), np.array(row[2:], np.float64)
            found = list(map(self._places, names))
            self.unknown |= {name: None for name, own in zip(names, found, strict=True) if not own}
            for first, second in product(*found):
                sums[:, first, second] += np.nan_to_num(numbers)
                counts[:, first, second] += ~np.isnan(numbers)
        with np.errstate(invalid="ignore"):  # a pair may come in either order, and more than once
            means = (sums + sums.transpose(0, 2, 1)) / (counts + counts.transpose(0, 2, 1))
        self.means: dict[str, Reals] = dict(zip(map(str, headings), means, strict=True))

    def _key(self, name: str) -> str:
        text = unicodedata.normalize("NFC", " ".join(name.split())).replace("’", "'")
        return text if self._keeps_case else text.casefold()

    def _places(self, name: str) -> set[int]:
        """Returns the items that a name stands for: those of its own spelling, or else of the nearest."""
        if (key := self._key(name)) in self._known:
            return self._known[key]
        for loosen, like in zip(_LOOSER, self._like, strict=True):
            if keys := like.get(loosen(key)):
                if any(self._known[each] != self._known[keys[0]] for each in keys):
                    message = f"`{name}` in these judgements could be {listing(keys, 'or')}"
                    raise Mistake(message, self._span, "spell it as one of those, or name it by its `item`")
                return self._known[keys[0]]
        return set()
