"""What a test can `record`. Each kind says what its column is, and works out the cells."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np

from connlang.base.errors import Mistake
from connlang.baselines.registry import BASELINES
from connlang.ir.arrays import Indices, Reals
from connlang.model import option_types as t
from connlang.model.data.vocabulary import Vocabulary
from connlang.model.network.graph import LayerGraph
from connlang.procedures.attention import Attention
from connlang.procedures.checking import TestChecker, TestOptions
from connlang.procedures.common_columns import OF_ANY_TEST
from connlang.procedures.distances import DISTANCE, OF_DISTANCE, row_by_row
from connlang.procedures.priming import Prime
from connlang.procedures.switching import Languages
from connlang.semantics import options as o
from connlang.semantics.options import option
from connlang.syntax.value_nodes import Expression, Literal, Name, SetName
from connlang.tables.column import NOT_NEGATIVE, Column
from connlang.tables.naming import EPOCH, KEYS, PREFIXES
from connlang.tables.record import RecordOptions


class LayerRecord(RecordOptions):
    """A record of something about one layer, at each tick.

    It needs the layer's activations or, if it `reads_errors`, the derivatives of the loss by its net input.
    """

    reads_errors: ClassVar[bool] = False
    needs_ticks: ClassVar[bool] = False

    layer: Name = option(t.RECORDABLE, doc="the layer, or a value inside it such as `L.cell` or `L.block1`")

    def columns(self, name: str, graph: LayerGraph) -> list[Column]:
        return [self.column_called(name)]

    def cells(self, values: Reals, position: Indices) -> Sequence[Reals]:
        """Returns each column's cells, from [ticks, units] of what it needs and the ticks' places from 0."""
        raise NotImplementedError


class ReadOut(LayerRecord):
    """A record that, in a hand-wired network, can be of one slot or slice and of one cycle."""

    at: Expression | None = option(
        t.FORMULA,
        default=None,
        doc="hand-wired: the slot or slice",
        last=True,
    )
    cycle: int | None = option(
        t.WORDS, default=None, doc="hand-wired: by default the last, or with `per=cycle` the row's", last=True
    )


class OfUnit(ReadOut):
    """A record that can be of one unit, which may differ from item to item."""

    unit: Expression | None = option(
        t.UNIT,
        default=None,
        doc="hand-wired: the one unit to record",
    )

    @property
    def column_name(self) -> str:
        unit = self.unit.value if isinstance(self.unit, Literal) else self.unit
        return super().column_name if unit is None else f"{self.kind}({self.layer}, {unit})"


class Activation(OfUnit, name="activation", doc="The layer's value: a column for each unit.", positional=2):
    column = Column("activation(L, UNIT)", "number", "The value of that unit.", widest="region")

    def columns(self, name: str, graph: LayerGraph) -> list[Column]:
        """Returns a column for each unit. If the record is named `h`, they are `h.1`, `h.2` and so on."""
        column, labels = self.column_called(name), graph.labels(self.layer.name)
        if self.unit is not None:
            return [column.but(role="measure", prominence=1)]
        if name == self.column_name:
            return [column.but(name=f"{self.kind}({self.layer}, {label})") for label in labels]
        return [column.but(name=f"{name}.{label}") for label in labels]

    def cells(self, values: Reals, position: Indices) -> Sequence[Reals]:
        return list(values.T)


class Error(
    LayerRecord,
    name="error",
    doc="The summed absolute derivative of the loss by the layer's net input.",
    positional=1,
):
    column = Column(
        "error(L)", "loss", "The size of the error that reaches that layer.", gathers="sum", prominence=1
    )
    reads_errors = True

    def cells(self, values: Reals, position: Indices) -> Sequence[Reals]:
        # The N400 and P600 of Fitz & Chang (2019): Σ |dE/dnet| over a layer's units
        return [np.abs(values).sum(1, np.float64)]


class Change(
    LayerRecord, name="change", doc="How far the layer has moved since the last tick.", positional=1
):
    column = Column(
        "change(L)",
        "measure",
        "How far that layer moves from one word to the next.",
        range=NOT_NEGATIVE,
        gathers="sum",
        prominence=1,
    )
    needs_ticks = True

    by: str = option(DISTANCE, default="city_block", doc=OF_DISTANCE)

    def cells(self, values: Reals, position: Indices) -> Sequence[Reals]:
        a = values.astype(np.float64)
        return [np.where(position > 0, row_by_row(a, np.roll(a, 1, 0), self.by), np.nan)]


class SetRecord(RecordOptions):
    """A record of something about a set of words."""

    words: SetName = option(t.SET, doc="the set")


class Mass(SetRecord, name="mass", doc="The summed probability of some words.", positional=1):
    column = Column(
        "mass(@set)",
        "measure",
        "The summed probability of the words of that set.",
        range=(0, 1),
        widest="region",
        prominence=1,
    )

    def cells(self, q: Reals, vocabulary: Vocabulary) -> Reals:
        """Returns the cells, from the network's probabilities [ticks, words]."""
        return np.asarray(q[:, vocabulary.word_numbers(self.words)].sum(1))


class SwitchedAt(
    SetRecord,
    name="switched_at",
    doc="Whether the first word of a set that is said shares no language with the word before it.",
    positional=1,
):
    column = Column(
        "switched_at(@set)",
        "measure",
        "Whether the output changes language at the first word of that set.",
        is_yes_or_no=True,
        prominence=1,
    )

    def cell(self, said: Sequence[str], languages: Languages, vocabulary: Vocabulary) -> bool | None:
        members = {vocabulary.units.words[number] for number in vocabulary.word_numbers(self.words)}
        return languages.switched_at(members, said)


OF_HEARING: tuple[type[RecordOptions], ...] = (Activation, Error, Change, Attention, Mass, *BASELINES)
RECORDS = o.by_kind(*OF_HEARING, SwitchedAt)


def check_records(records: Mapping[Name, RecordOptions], options: TestOptions, checker: TestChecker) -> None:
    """Raises a mistake if a record is of no layer or set, or is given a name that is connlang's own."""
    computed = [each for part in options.catalogue.values() for each in part]
    taken = {each.name.partition(".")[0] for each in (*computed, *OF_ANY_TEST, *KEYS, EPOCH)}
    taken -= options.unused_names(checker.network)
    for name, record in records.items():
        if name.name in taken or name.name in (*PREFIXES.values(), Prime.signature.name):
            raise Mistake(
                f"`{options.kind}` keeps the name `{name}` for its own use", name.span, "choose another"
            )
        if isinstance(record, LayerRecord):
            checker.recordable(record.layer)
            stated = record.first_given("unit", "at", "cycle")
            if stated and not checker.network.graph.wired:
                hint = f"record `{record.kind}({record.layer})`, which has a column for each unit"
                raise Mistake(f"`{stated}` is for a hand-wired network", record.given[stated], hint)
        elif isinstance(record, SetRecord):
            checker.vocabulary.word_numbers(record.words)
