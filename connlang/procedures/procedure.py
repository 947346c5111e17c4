"""The base of the classes that run a test."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import ClassVar, Generic, TypeVar

import numpy as np

from connlang.base.errors import Diagnostic, Mistake, counted
from connlang.base.seeds import Seed
from connlang.corpus.items import Item
from connlang.ir.arrays import Flags, Indices
from connlang.language.messages.unflatten import MOST_READINGS
from connlang.procedures.checking import Test
from connlang.procedures.reader_rows import ReaderRows
from connlang.procedures.test_network import TestNetwork
from connlang.tables.keys import RowKeys
from connlang.tables.table import Rows, Table
from connlang.training.subject import Subject

Part = TypeVar("Part")

NO_WORD = "…"  # stands where no unit passed the threshold
DIVERGED = (
    "the network diverged in a test: its numbers grew without bound, "
    "so these rows are empty and left out of means. Try a lower rate"
)


class Procedure(Generic[Part]):
    """One test of one subject. It lasts through all checkpoints, and so keeps what they have in common.

    `notices` counts, for each thing that the user must be told, the rows that it is about. A subclass
    narrows `options` to its own record. One that `takes_repeats_at_once` carries nothing from one
    trial to the next, so the items of all repeats can be presented together.
    """

    takes_repeats_at_once: ClassVar[bool] = False

    def __init__(self, test: Test, subject: Subject) -> None:
        self.test, self.options, self.subject = test, test.options, subject
        self.network, self.vocabulary = subject.simulation.network, subject.simulation.vocabulary
        self.sample, self.dataset = subject.sample(test.corpus), subject.dataset(test.corpus)
        self.notices: Counter[str] = Counter()

    @property
    def gives_message(self) -> bool:
        return self.options.stated_message is not False

    @property
    def is_guided(self) -> bool:
        """Whether it imposes words or events on the network."""
        return False

    @property
    def row_items(self) -> Sequence[Item]:
        """What the rows belong to, for a procedure whose rows do not each belong to a presented item."""
        raise NotImplementedError

    @property
    def reader_rows(self) -> ReaderRows | None:
        """The rows that readers have for its words, if its table is to have one for each."""
        return None

    def notice(self, text: str, rows: Flags) -> None:
        if count := int(np.count_nonzero(rows)):
            self.notices[text] += count

    def warnings(self) -> list[Diagnostic]:
        """Returns what the user must be told of the test, whatever the weights."""
        return []

    def warnings_of_readings(self) -> list[Diagnostic]:
        """Returns a warning if messages leave so much open that the grammar cannot try every reading."""
        pairs = zip(self.sample.items, self.sample.languages, strict=True)
        if not (
            count := sum(
                bool(own and own.language.has_too_many_readings(own.meant(item))) for item, own in pairs
            )
        ):
            return []
        message = (
            f"so much is left open in {counted(count, 'message')} of `{self.test.corpus.name}` that only the "
            f"first {MOST_READINGS:,} readings are tried, and a right sentence may be taken for a wrong one"
        )
        return [Diagnostic(message, self.options.span, "bind more roles, or give more events", "warning")]

    def cells(self, items: Indices) -> int:
        """Returns how many cells are held once these items are presented; by default with a row for each."""
        return len(items) * len(self.test.columns)

    def units(self, table: Table) -> Indices:
        """Returns a number for each row of its table that parts the rows of one tick."""
        return np.zeros(Rows.of(table).count, np.int64)

    def own_keys(self, keys: RowKeys) -> RowKeys:
        """Returns the keys of its rows, given those that they have if each belongs to one item."""
        return keys

    def present(self, test_network: TestNetwork, items: Indices, seed: Seed) -> list[Part]:
        """Returns what the network makes of these items, in any number of parts."""
        raise NotImplementedError

    def table(self, parts: Sequence[Part], items: Indices) -> tuple[Table, Indices]:
        """Returns the procedure's own columns, and each row's place among `items` or else `row_items`."""
        raise NotImplementedError

    def answer(self, table: Table) -> str:
        """Returns the network's one answer as text, from the table of a single item."""
        hint = "`connlang test RUN FILE` scores each word"
        raise Mistake("this network has no one answer to a sentence", hint=hint)
