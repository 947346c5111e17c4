"""`decode`: how well a linear read-out finds one of the items' columns in a layer's states."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from connlang.base import limits
from connlang.base.errors import Mistake, counted
from connlang.base.seeds import Seed
from connlang.corpus.items import LABELS, Cell, Item
from connlang.corpus.tables.numbers import is_missing
from connlang.ir.arrays import Indices, Reals
from connlang.model import option_types as t
from connlang.model.data.codings import labels_of
from connlang.model.data.sources import CorpusSource
from connlang.procedures import common_columns as common
from connlang.procedures.answers import Answers
from connlang.procedures.checking import ItemTestOptions, Test, TestChecker
from connlang.procedures.item_groups import item_groups
from connlang.procedures.linear_decoder import (
    FOLDS,
    Decoded,
    decoded_amounts,
    decoded_labels,
    shuffled_labels,
)
from connlang.procedures.listed_units import UNITS, unit_numbers
from connlang.procedures.procedure import DIVERGED, Procedure
from connlang.procedures.regions import of_region
from connlang.procedures.states import column_named, have_diverged, states_in_parts
from connlang.procedures.test_network import TestNetwork, ticks_of
from connlang.procedures.tick_columns import tick_columns
from connlang.semantics import options as o
from connlang.semantics.expressions import as_number
from connlang.semantics.options import option
from connlang.syntax.value_nodes import Literal, Name
from connlang.tables.column import Column
from connlang.tables.table import Coded, Table, as_compared, coded, distinct, emptied
from connlang.training.subject import Subject

_MOST_CODES = 10  # a column with more different whole numbers holds amounts
_SHUFFLES = 3  # of which the control is the mean

_OF_WORDS = (common.PREVIOUS, common.WORD, common.CLASS, common.CRITICAL)
_OF_CATEGORIES = (
    Column("decoded", "condition", "The value that the read-out gives.", is_cross_validated=True),
    common.CORRECT.but(meaning="Whether the read-out gives the right value.", is_cross_validated=True),
    common.CORRECT.but(
        name="shuffled",
        meaning="The read-out's score when the values are shuffled among the items. It shows what chance is.",
        is_yes_or_no=False,
        prominence=1,
        is_cross_validated=True,
    ),
)
_OF_AMOUNTS = (
    _OF_CATEGORIES[0].but(role="number"),
    Column(
        "explained",
        "measure",
        "Its mean is the share of the variance that the read-out explains, R². Chance is 0, or just below.",
        range=(-np.inf, 1),
        prominence=2,
        is_cross_validated=True,
    ),
    _OF_CATEGORIES[2].but(unit="", range=(-np.inf, 1)),
)
_TOO_FEW = (
    f"a read-out needs {FOLDS} different items and two values, and a category must come in two such items. "
    "These rows lack that, so they are empty and left out of means"
)


class Decode(
    ItemTestOptions,
    name="decode",
    doc="Reads a column of the items from a layer, on held-out items: a row for each word or pattern.",
    positional=1,
):
    catalogue: ClassVar = {
        "a row for each word or pattern": (
            *(common.ITEM, common.SENTENCE, common.POSITION, common.LAST, *_OF_WORDS, common.REGION),
            *_OF_CATEGORIES,
        ),
        "for amounts, in place of `correct`": (_OF_AMOUNTS[1],),
    }

    layer: Name = option(t.RECORDABLE, doc="the layer, or a value inside it such as `L.cell`")
    column: str = option(o.TEXT, doc="the column of the items, or of their regions, to read out")
    as_: str | None = option(
        o.keyword("categories", "amounts"),
        default=None,
        doc=f"by default amounts if it has fractions, or over {_MOST_CODES} different numbers",
    )
    each: str = option(
        o.keyword("position", "critical", "last", "region", "class", "none"),
        default="position",
        doc="each value of this has a read-out of its own; with `none`, one serves all rows",
    )
    units: tuple[Literal, ...] | None = option(
        UNITS, default=None, doc="those that the read-out may use; by default all"
    )
    message: bool | None = option(
        o.BOOLEAN, default=None, doc="whether it is given the message; required if it can take one"
    )

    @property
    def layers(self) -> tuple[Name, ...]:
        return (self.layer,)

    @property
    def stated_message(self) -> bool | None:
        return self.message

    def procedure(self, test: Test, subject: Subject) -> Decoding:
        return Decoding(test, subject)

    def resolved(self, corpus: CorpusSource, checker: TestChecker) -> Decode:
        """Returns these options with the column spelt as the corpus has it, and its kind settled."""
        known = [*corpus.columns, *self.region_columns(corpus, checker)]
        column = column_named(self.column, known, corpus, self.span_of("column"))
        holds_amounts = self.as_ is None and _are_amounts(_written_cells(corpus.written, column))
        return replace(self, column=column, as_="amounts" if holds_amounts else self.as_)

    def answers(self, test: Test) -> Answers:
        return Answers(("decoded",), wanted_of_items=self.column)

    def region_columns(self, corpus: CorpusSource, checker: TestChecker) -> Sequence[str]:
        if checker.network.tick not in ("word", "pattern"):
            return ()
        of_readers = {name for item in corpus.written if item.readings for name in item.readings.columns}
        return [name for name in corpus.region_columns or () if name not in of_readers]

    def columns(self, corpus: CorpusSource, checker: TestChecker) -> Sequence[Column]:
        checker.recordable(self.layer)
        checker.require_stated_message(self)
        if self.units == ():
            raise Mistake("a read-out needs at least one unit", self.span_of("units"))
        unit_numbers(self.units, self.layer.name, checker.network)
        places = [] if checker.network.tick == "item" else [common.POSITION, common.LAST]
        if checker.network.hears_words:
            classes = common.CLASS.but(values=checker.class_names(corpus))
            places = [common.SENTENCE, *places, *(classes if c is common.CLASS else c for c in _OF_WORDS)]
            if corpus.region_columns is not None:
                places.append(common.REGION)
        if self.each not in ("position", "none", *(each.name for each in places)):
            raise Mistake(f"the rows of this test have no `{self.each}`", self.span_of("each"))
        return [common.ITEM, *places, *(_OF_AMOUNTS if self.as_ == "amounts" else _OF_CATEGORIES)]


def _written_cells(items: Sequence[Item], column: str) -> set[Cell]:
    holders = (
        each for item in items for each in (item.columns, *item.ticks, *(r.columns for r in item.regions))
    )
    return {each.get(column) for each in holders}


def _are_amounts(cells: Iterable[Cell]) -> bool:
    """Returns whether the cells that are not missing are numbers, and too fine or too many to be codes."""
    found = {as_number(cell) for cell in cells if cell is not None and not is_missing(str(cell))}
    numbers = [each for each in found if each is not None]
    return None not in found and (len(numbers) > _MOST_CODES or any(each % 1 for each in numbers))


class Decoding(Procedure[tuple[Reals, Seed]]):
    """The procedure of `decode`. A part has the states of some ticks, and the seed of the folds."""

    options: Decode

    def __init__(self, test: Test, subject: Subject) -> None:
        super().__init__(test, subject)
        self._units = list(unit_numbers(self.options.units, self.options.layer.name, self.network))
        self._ticks = tick_columns(self)
        owner = ticks_of(self.dataset, np.arange(len(self.dataset)))[0]
        cells = self._cells_of_ticks(owner)
        self._has_value = ~cells.is_empty
        self._labels = as_compared(cells, self.vocabulary.keeps_case).codes
        self._values = [
            cells.levels[cells.codes[row]] for row in np.unique(self._labels, return_index=True)[1]
        ]
        self._check_values([each for each in self._values if each is not None])
        items, corpus = self.sample.items, test.corpus
        how = self.gives_message, self.options.layer.name
        self._groups = item_groups(subject, corpus.numbering, items, self.dataset, *how)[owner]
        if (count := len(np.unique(self._groups[self._has_value]))) < FOLDS:
            message = (
                f"a read-out is scored on items that it was not fitted on, so it needs {FOLDS} different "
                f"ones with a value, but `{corpus.name}` has {count}"
            )
            hint = "items count as one if they share their `item`, or the network hears the same in them"
            raise Mistake(message, self.options.span_of("corpus"), hint)

    @property
    def _is_of_items(self) -> bool:
        """Whether an item has one value, and not one for each of its words, regions or ticks."""
        column = self.options.column
        return column in self.test.corpus.columns and not (column == LABELS and self.network.hears_words)

    def _cells_of_ticks(self, owner: Indices) -> Coded:
        """Returns the cell that is to be read out at each tick of the corpus."""
        column, items = self.options.column, self.sample.items
        if column not in self.test.corpus.columns:
            return coded(self._ticks[of_region(column)])
        if not self._is_of_items:
            each = (labels_of(item, self.vocabulary.ends, self.options.span) for item in items)
            pairs = zip(items, each, strict=True)
            return Coded.of(own[n] if own else None for item, own in pairs for n in range(len(item.words)))
        return Coded.of(item.columns.get(column) for item in items)[owner]

    def _check_values(self, values: Sequence[Cell]) -> None:
        name, span = self.options.column, self.options.span_of("column")
        if len(values) < 2:
            message = (
                f"`{name}` has {counted(len(values), 'value')} in these items, so there is nothing to read"
            )
            raise Mistake(message, span)
        if self.options.as_ == "amounts":
            if text := next((each for each in values if as_number(each) is None), None):
                hint = "leave the cell empty if it is missing"
                raise Mistake(f'`{name}` is read as amounts, but it holds the text "{text}"', span, hint)
        elif self.options.as_ is None and _are_amounts(values):
            hint = "add `as=amounts` or `as=categories`"
            raise Mistake(f"the numbers in `{name}` could be amounts, or codes for categories", span, hint)
        elif self.options.as_ is None and "NA" in values:
            message = f"`{name}` holds the text `NA`, which could be a category, or R's mark for none"
            raise Mistake(message, span, "empty those cells or, if it is a category, add `as=categories`")
        elif len(values) > limits.DECODED_CATEGORIES:
            most = limits.DECODED_CATEGORIES
            raise Mistake(f"`{name}` has {len(values):,} categories; the limit is {most:,}", span)

    def cells(self, items: Indices) -> int:
        scores = 1 if self.options.as_ == "amounts" else len(self._values)
        return int(self.dataset.lengths(items).sum()) * (len(self.test.columns) + len(self._units) + scores)

    def present(self, test_network: TestNetwork, items: Indices, seed: Seed) -> list[tuple[Reals, Seed]]:
        parts = states_in_parts(
            test_network, self.dataset, items, self.options.layer.name, self.gives_message
        )
        return [(states[:, self._units], seed) for _, states in parts]

    def table(self, parts: Sequence[tuple[Reals, Seed]], items: Indices) -> tuple[Table, Indices]:
        states, seed = np.concatenate([each for each, _ in parts]), parts[0][1]
        owner, position = ticks_of(self.dataset, items)
        ticks = self.dataset.tick_starts[items][owner] + position
        real, control = Decoded.empty(len(ticks)), np.full(len(ticks), np.nan)
        holders = owner if self._is_of_items else ticks
        if have_diverged(states):  # a read-out rests on all its rows, so one that is lost spoils the others
            self.notice(DIVERGED, np.ones(len(ticks), bool))
        else:
            for number, rows in enumerate(self._read_outs(ticks)):
                own, random = ticks[rows], seed.at("read-out", number).stream()
                labels, groups = self._labels[own], self._groups[own]
                real.values[rows], real.scores[rows] = self._decoded(states[rows], labels, groups, random)
                control[rows] = self._control(states[rows], labels, groups, holders[rows], random)
            self.notice(_TOO_FEW, self._has_value[ticks] & np.isnan(real.scores))
        places = {name: column[ticks] for name, column in self._ticks.items()}
        return places | self._scores(real) | {
            "shuffled": np.where(np.isnan(real.scores), np.nan, control)
        }, owner

    def _read_outs(self, ticks: Indices) -> list[Indices]:
        """Returns the rows of each read-out, which are those that have a value."""
        parting = [] if self.options.each == "none" else [coded(self._ticks[self.options.each][ticks])]
        read_out, has_value = distinct(parting, len(ticks))[1], self._has_value[ticks]
        return [np.flatnonzero(has_value & (read_out == each)) for each in np.unique(read_out[has_value])]

    def _decoded(
        self, states: Reals, labels: Indices, groups: Indices, random: np.random.Generator
    ) -> Decoded:
        if self.options.as_ == "amounts":
            amounts = np.array(list(map(as_number, self._values)), np.float64)
            return decoded_amounts(states, amounts[labels], groups, random)
        return decoded_labels(states, labels, groups, random)

    def _control(
        self, states: Reals, labels: Indices, groups: Indices, holders: Indices, random: np.random.Generator
    ) -> Reals:
        """Returns each row's mean score with shuffled labels, over the shuffles in which it has one."""
        shuffles = (shuffled_labels(labels, groups, holders, random) for _ in range(_SHUFFLES))
        scores = np.array([self._decoded(states, each, groups, random).scores for each in shuffles])
        with np.errstate(invalid="ignore"):
            means: Reals = np.nansum(scores, 0) / (~np.isnan(scores)).sum(0)
        return means

    def _scores(self, real: Decoded) -> Table:
        if self.options.as_ == "amounts":
            return {"decoded": real.values, "explained": real.scores}
        is_empty = np.isnan(real.scores)
        return {
            "decoded": emptied(Coded(self._values, np.nan_to_num(real.values).astype(np.int64)), is_empty),
            "correct": emptied(real.scores == 1, is_empty),
        }
