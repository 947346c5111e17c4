"""A `result` or an `expect`, checked."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from connlang.claims.published import PublishedValues
from connlang.claims.statistic import ITEMS, SUBJECTS
from connlang.claims.statistics.registry import OF_ROWS
from connlang.claims.tally import Tally
from connlang.syntax.value_nodes import Call, Expression, walk
from connlang.tables.bounds import UNBOUNDED, Bounds


@dataclass(frozen=True)
class Query:
    """A tally, and the networks of which it is asked.

    Those are one variant's, at the checkpoint that `update` or `epoch` names, if either does. `swept` are
    values that it reads in place of those under which the claim stands, and `swept_as` has them as written,
    since a sweep may list a value by the name of a parameter. `of_subjects` are those of its
    conditions that read only drawn parameters, and so pick subjects.
    `by` names the factors of the tally's `by`, of which `drawn` pick subjects too. With `by_time`, each
    checkpoint has a cell. `over` is what the file says that the interval runs over. `is_of_items` says that
    no network changes the measure, and `may_stop` that training can stop early. With `own_damage`, each
    subject draws its own lesion, and so is no copy of another. If it `is_cross_validated`, its items depend
    on one another, and no interval runs over them.
    """

    tally: Tally
    variant: str
    update: Expression | None = None
    epoch: Expression | None = None
    swept: tuple[tuple[str, str], ...] = ()
    of_subjects: tuple[Expression, ...] = ()
    by: tuple[str, ...] = ()
    drawn: tuple[str, ...] = ()
    by_time: str | None = None
    over: tuple[str, ...] | None = None
    is_of_items: bool = False
    may_stop: bool = False
    own_damage: bool = False
    bounds: Bounds = UNBOUNDED
    swept_as: tuple[tuple[str, str], ...] = ()
    is_cross_validated: bool = False

    @property
    def usually_over(self) -> tuple[str, ...]:
        """What its interval runs over, unless the file says otherwise."""
        if self.is_cross_validated:
            return (SUBJECTS,)
        return (SUBJECTS, ITEMS) if self.is_of_items else OF_ROWS[self.tally.statistic].runs_over

    @property
    def group(self) -> str:
        """The name of the subjects that it is about."""
        return ", ".join([self.variant, *(f"{name}={value}" for name, value in self.swept)])


@dataclass(frozen=True, eq=False)
class Claim:
    """An `expect` or a `result`, or the part of one that is about one variant or one entry of a named list.

    `formula` has its parameters filled in, and `queries` explains each statistic of rows in it. `control` is
    the same claim with other queries, and its `text` says which. `names` has the formula's parts as they were
    written. `by` are all the factors of its table, and `cell` has the values of those that it fixes.
    """

    text: str
    variant: str
    formula: Expression
    queries: Mapping[Expression, Query]
    is_result: bool
    control: Claim | None = None
    label: str | None = None
    published: PublishedValues | None = None
    best: str | None = None
    names: Mapping[Expression, str] = field(default_factory=dict)
    by: tuple[str, ...] = ()
    cell: Mapping[str, str] = field(default_factory=dict)

    @property
    def as_read(self) -> tuple[str, ...]:
        """All that its value depends on, as text."""
        queries = (f"{each.tally.key} {each.group} {each.update} {each.epoch}" for each in self.all_queries)
        return str(self.formula), *self.cell.values(), *queries

    @property
    def all_queries(self) -> list[Query]:
        return [*self.queries.values(), *(self.control.queries.values() if self.control else ())]

    @property
    def names_variant(self) -> bool:
        calls = (part for part in walk(self.formula) if isinstance(part, Call))
        return any(argument.name == "variant" for call in calls for argument in call.arguments)

    @property
    def shown_under(self) -> str:
        """The variant that a result belongs to: the only one that it reads, or else its own."""
        read = {each.variant for each in self.queries.values()}
        return read.pop() if self.is_result and len(read) == 1 else self.variant
