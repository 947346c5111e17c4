"""Checks that an item's rows are all there and in order, by any column that numbers them.

Rows that are out of order, repeated or missing would make sentences that nobody read.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from connlang.base.errors import Mistake
from connlang.corpus.items import Cell
from connlang.corpus.tables.table import TextTable

BY_READER = 'if there is a row for each reader too, name their column: reader="..."'

# Names are matched without their spaces and punctuation, so `Word Number` is `wordnumber`.
_POSITION = re.compile("position|zone|word(number|position|pos|index)|regionnumber|tick")
_LIKELY_POSITION = re.compile(
    "(word|w|token|tok|tick|step|frame|serial|ia|region)(number|num|no|nr|n|position|pos|index|idx|order)"
    "|iaid|wordidwithintrial|pos"
)
_LIKELY_TICK = re.compile("step|timestep|frame")
_TIME = re.compile("t|time(ms|s)?")
_NUMBERED = re.compile(r"[^\W\d]*_?(\d{1,9})")  # `01`, `w1`, or a full-width `１`
_FEWEST_ROWS, _FEWEST_IN_AN_ITEM, _LEAST_DENSITY = 4, 3, 0.6  # below these, numbers may count up by chance
_LATEST_START = 3  # in a column of an unknown name, a later start is that of an identifier, such as 101

Places = dict[str, Sequence[float | None]]  # each row's number, by column


class _Numbering(NamedTuple):
    """A column that numbers the rows: each row's number or None, and what is asked of those numbers."""

    name: str
    places: Sequence[float | None]
    has_every_row: bool
    checks_start: bool


def check_row_order(
    table: TextTable,
    groups: Sequence[slice],
    cells: Mapping[str, Sequence[Cell]],
    noun: Literal["word", "tick"],
) -> None:
    """Refuse the first row that is out of its place. `groups` are the items, and `cells` the columns.

    A column with a usual name for positions must be right. If there is none, others may number the rows, to
    judge by their names or their numbers, and it is enough that one of them is right.
    """
    keys = {name: _bare(name) for name in cells}
    usual = _numberings([name for name in cells if _POSITION.fullmatch(keys[name])], cells)
    for numbering in usual:
        if mistake := _first_mistake(table, groups, numbering, noun):
            raise mistake
    if usual:
        return
    likely = [name for name in cells if _LIKELY_POSITION.fullmatch(keys[name])]
    if noun == "tick":
        likely += [
            name for name in cells if _LIKELY_TICK.fullmatch(keys[name]) or _TIME.fullmatch(keys[name])
        ]
    guessed = [each for each in _numberings(likely, cells) if _varies(each.places, groups)]
    if noun == "word" and not guessed:  # a sequence's own data are often small whole numbers
        guessed = list(_counting_columns(groups, cells)) or _numbered_regions(groups, cells)
    firsts = [_first_mistake(table, groups, each, noun) for each in guessed]
    if firsts and firsts[0] and all(firsts):
        found = firsts[0].diagnostics[0]
        hint = f"{found.hint}. If `{guessed[0].name}` is no position, number the rows in a column `position`"
        raise Mistake(found.message, found.span, hint)


def possible_numberings(cells: Mapping[str, Sequence[Cell]]) -> tuple[Places, Places]:
    """Returns the columns that may number the words: those whose names say so, and then all the others."""

    def matching(names: re.Pattern[str]) -> Places:
        found = _numberings([name for name in cells if names.fullmatch(_bare(name))], cells)
        return {each.name: each.places for each in found}

    if named := matching(_POSITION):
        return named | matching(_LIKELY_POSITION), {}
    whole = (name for name, own in cells.items() if all(type(cell) is int for cell in own))
    others = _numberings(["region"] * ("region" in cells) + list(whole), cells)
    return {}, matching(_LIKELY_POSITION) | {each.name: each.places for each in others}


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name)


def _numberings(names: Sequence[str], cells: Mapping[str, Sequence[Cell]]) -> list[_Numbering]:
    """Return those of the columns that hold numbers. Times, fractions and regions need only rise."""
    found = []
    for name in names:
        places = list(map(_place, cells[name]))
        numbers = {place for place in places if place is not None}
        is_count = all(number == int(number) for number in numbers)
        may_skip = name.startswith("region") or _TIME.fullmatch(_bare(name))
        has_every_row = is_count and not may_skip
        if numbers:  # with a negative number, the words are counted from the critical one
            found.append(_Numbering(name, places, has_every_row, has_every_row and min(numbers) >= 0))
    return found


def _place(cell: Cell) -> float | None:
    if not isinstance(cell, str):
        return cell
    numbered = _NUMBERED.fullmatch(cell)
    return int(numbered[1]) if numbered else None


def _varies(places: Sequence[float | None], groups: Sequence[slice]) -> bool:
    return any(len(set(places[group])) > 1 for group in groups)


def _counting_columns(groups: Sequence[slice], cells: Mapping[str, Sequence[Cell]]) -> Iterator[_Numbering]:
    """Yield the columns whose whole numbers differ within every item, and lie close together there."""
    sizes = [group.stop - group.start for group in groups]
    if sum(sizes) < _FEWEST_ROWS or max(sizes) < _FEWEST_IN_AN_ITEM:
        return
    for name, column in cells.items():
        if name == "region" or "len" in name:
            continue
        places = [int(place) for place in map(_place, column) if place is not None and place == int(place)]
        items = [set(places[group]) for group in groups]
        if len(places) < len(column) or list(map(len, items)) != sizes:
            continue
        if sum(sizes) >= _LEAST_DENSITY * sum(max(item) - min(item) + 1 for item in items):
            yield _Numbering(name, places, True, all(0 <= min(item) <= _LATEST_START for item in items))


def _numbered_regions(groups: Sequence[slice], cells: Mapping[str, Sequence[Cell]]) -> list[_Numbering]:
    """Return the column `region`, if it gives each row of an item a number of its own, and not a name."""
    if "region" not in cells:
        return []
    return [
        each
        for each in _numberings(["region"], cells)
        if None not in each.places
        and all(len(set(each.places[group])) == group.stop - group.start for group in groups)
    ]


def _first_mistake(table: TextTable, groups: Sequence[slice], by: _Numbering, noun: str) -> Mistake | None:
    """Return what is wrong within the items, or else where they begin. A row may lack its number."""
    name, places, has_every_row, checks_start = by
    missing = f"every {noun} needs its row, even one with no data"
    items = [
        [(row, place) for row in range(group.start, group.stop) if (place := places[row]) is not None]
        for group in groups
    ]
    for item in items:
        is_sorted = all(before < now for (_, before), (_, now) in pairwise(item))
        for (last_row, before), (row, now) in pairwise(item):
            if now <= before or (is_sorted and has_every_row and now - before > row - last_row):
                unsorted = f"sort the rows, or add the column of conditions to `item`; {BY_READER}"
                message = f"within one item, `{name}` goes from {before:.15g} to {now:.15g}"
                return Mistake(message, table.rows[row].span, missing if is_sorted else unsorted)
    if not checks_start:
        return None
    # An item begins at 1, at 0 if any does, or where the item before it left off.
    first, last = 0 if 0 in places else 1, None
    for group, item in zip(groups, items, strict=True):
        if item:
            row, place = item[0]
            if place - (row - group.start) > first and place - 1 != last:
                message = f"this item begins where `{name}` is {place:.15g}, so its first {noun} has no row"
                hint = f"{missing}; if none is missing, count from {first}"
                return Mistake(message, table.rows[row].span, hint)
            last = item[-1][1]
    return None
