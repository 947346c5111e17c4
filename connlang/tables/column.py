"""What a column of a test's table is. The checker, summary, figures, editor and manual all ask it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from connlang.syntax.value_nodes import KEEP_CASE, Expression, Unary

Bounds = tuple[float, float]
UNBOUNDED: Bounds = -math.inf, math.inf
NOT_NEGATIVE: Bounds = 0, math.inf

Role = Literal["text", "number", "measure", "loss", "condition"]
Source = Literal["computed", "item", "region", "param"]
Identity = tuple[Source, str]
Gathering = Literal["first", "sum", "mean", "product", "any", "all"]


@dataclass(frozen=True)
class Column:
    """One column of a table: its name there, and all that is known of it before any cell is."""

    name: str
    # The summary averages a measure, and a loss is a measure that should fall. A condition may hold anything.
    role: Role
    meaning: str = ""
    # A procedure computes it, or it is the user's: of an item, of an item's region or tick, or a parameter.
    source: Source = "computed"
    # The name that its source gives it, if the table has another.
    renamed_from: str | None = None
    # It is the user's, and has the same cells as the computed column of its name, which is then no clash.
    is_copy: bool = False
    # No network's weights change it.
    is_of_items: bool = False
    # A row's cell comes from a fit to other items' rows, so the items are not independent.
    is_cross_validated: bool = False
    is_yes_or_no: bool = False
    range: Bounds | None = None
    unit: str = ""
    # All that a column of text can hold; nothing if that is not known.
    values: tuple[str, ...] = ()
    # It holds the network's words, or text as an item has it, or symbols in which letter case counts.
    spelling: Literal["units", "written", "cased"] | None = None
    # How the cells of a region's or a sentence's tokens make one cell, and the widest row that has one.
    gathers: Gathering = "first"
    widest: Literal["word", "region", "sentence"] = "sentence"
    # Above 0 it is a headline, which is shown unasked. The most prominent one is a figure's default.
    prominence: int = 0

    @property
    def own_name(self) -> str:
        """The name that it has where nothing clashes with it."""
        return self.renamed_from or self.name

    @property
    def identity(self) -> Identity:
        """What tells it from all other columns, whatever a table calls it."""
        return self.source, self.own_name

    @property
    def bounds(self) -> Bounds:
        """Its `range`, or else the one that its unit or its role implies."""
        if self.range:
            return self.range
        if self.is_yes_or_no or self.unit == "share":
            return 0, 1
        return NOT_NEGATIVE if self.role == "loss" or self.unit == "cycles" else UNBOUNDED

    @property
    def is_averaged(self) -> bool:
        """Whether the summary has its mean."""
        return self.role in ("measure", "loss")

    @property
    def is_headline(self) -> bool:
        return self.is_averaged and self.prominence > 0

    def but(self, **changes: Any) -> Column:
        """Returns a column that is like this one but for those fields."""
        return replace(self, **changes)


Columns = Mapping[str, Column]


def by_name(columns: Iterable[Column]) -> dict[str, Column]:
    return {column.name: column for column in columns}


def users_columns(names: Iterable[str], source: Source = "item") -> list[Column]:
    """Returns the columns of a corpus's items, or of their regions."""
    meaning = f"One of the {source}s' own conditions."
    return [Column(name, "condition", meaning, source, is_of_items=True) for name in names]


def headlines(columns: Iterable[Column]) -> list[Column]:
    """Returns those that are shown unasked, the most prominent first."""
    return sorted((each for each in columns if each.is_headline), key=lambda each: -each.prominence)


def marked_if_cased(formula: Expression, columns: Columns) -> Expression:
    """Returns a factor's formula, marked if letter case tells its levels apart."""
    is_cased = str(formula) in columns and columns[str(formula)].spelling == "cased"
    return Unary(formula.span, KEEP_CASE, formula) if is_cased else formula


def keeps_case(factor: Expression) -> bool:
    return isinstance(factor, Unary) and factor.operator == KEEP_CASE
