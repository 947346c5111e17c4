"""What a subject leaves at each checkpoint, from which the run's tables are put together."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from connlang.claims.tally import Tallied
from connlang.corpus.items import Cell
from connlang.runs.store.manifest import CellKind
from connlang.tables.table import Cells, Coded, Sum, Table
from connlang.training.log import LogRow
from connlang.training.position import Position

_KINDS: tuple[CellKind, ...] = ("empty", "boolean", "integer", "number", "text")
_NEEDS_QUOTES = re.compile('[,"\n\r]')


@dataclass(frozen=True)
class TestRecord:
    """One test at one checkpoint.

    `rows` are lines of the test's CSV file. `tallied` has what the summary and the claims need of them,
    by the key of each tally. A run of format 2 has `tallies` in its place.
    """

    rows: str
    kinds: dict[str, CellKind]
    notices: dict[str, int]
    tallied: dict[str, Tallied] = field(default_factory=dict)
    tallies: dict[str, Sum] = field(default_factory=dict)


@dataclass(frozen=True)
class TrainingCorpus:
    """A corpus that a subject trained on. `summary` is the path of the file that has its fingerprints."""

    summary: str


@dataclass(frozen=True)
class ItemsRecord:
    """What is known of a subject before it trains: its corpora and their digests.

    `warnings` are about its items. Those that other subjects may have too, with other figures, share a key.
    """

    digests: dict[str, str]
    trained_on: dict[str, TrainingCorpus]
    items_to_check: list[Any]
    warnings: dict[str, list[str]] = field(default_factory=dict)
    unknown_words: list[dict[str, float]] | None = None  # as `unknown_words_by_stage` counts them


@dataclass(frozen=True)
class Record:
    """One checkpoint, with the log since the one before.

    `setups` are those under which it was computed. `failure` says why training could go no further.
    `fingerprint` tells whether its weights are another subject's too.
    """

    position: Position
    log: tuple[LogRow, ...]
    tests: dict[str, TestRecord]
    setups: tuple[dict[str, str], ...]
    opening: ItemsRecord | None = None
    failure: str | None = None
    fingerprint: tuple[float, ...] = ()


def widest(first: CellKind, second: CellKind) -> CellKind:
    """The kind of a column that holds cells of both kinds."""
    if first != second and "boolean" in (first, second) and "empty" not in (first, second):
        return "text"
    return max(first, second, key=_KINDS.index)


def kind_of(column: Cells) -> CellKind:
    if not isinstance(column, Coded):
        return {"b": "boolean", "f": "number"}.get(column.dtype.kind, "integer")  # type: ignore[return-value]
    kind: CellKind = "empty"
    for type_ in set(map(type, column.levels)) - {type(None)}:
        kind = widest(kind, {bool: "boolean", int: "integer", float: "number"}.get(type_, "text"))  # type: ignore[arg-type]
    return kind


def csv_cell(cell: Cell) -> str:
    """R and pandas both read TRUE and FALSE as truth values."""
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, float):
        return "" if cell != cell else repr(cell)
    text = "" if cell is None else str(cell)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def csv_line(cells: Sequence[Cell]) -> str:
    return ",".join(map(csv_cell, cells)) + "\n"


def csv_rows(keys: Sequence[Cell], table: Table, header: Sequence[str]) -> str:
    """Each row begins with the keys. A column of the header that the table lacks stays empty."""
    count, start = len(next(iter(table.values()))), csv_line(keys)[:-1]
    columns = [_texts(table[name]) if name in table else [""] * count for name in header]
    return "\n".join([*map(",".join, zip([start] * count, *columns, strict=True)), ""])


def _texts(column: Cells) -> list[str]:
    if not isinstance(column, Coded) and column.dtype.kind == "f":  # nine digits hold all that float32 has
        return [f"{number:.9g}" if number == number else "" for number in column.tolist()]
    levels, codes = (
        (column.levels, column.codes) if isinstance(column, Coded) else np.unique(column, return_inverse=True)
    )
    written = np.array(
        list(map(csv_cell, levels.tolist() if isinstance(levels, np.ndarray) else levels)), object
    )
    texts: list[str] = written[codes].tolist()
    return texts
