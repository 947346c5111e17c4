"""The part of `predict` that needs no network: the rows of a text, and the baselines' columns."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from connlang.base.errors import Diagnostic
from connlang.base.seeds import Seed
from connlang.baselines.baseline import BaselineOptions, surprisals_of
from connlang.ir.arrays import Indices, owners_and_positions
from connlang.procedures.procedure import Procedure
from connlang.procedures.reader_rows import ReaderRows
from connlang.procedures.regions import Stretches
from connlang.procedures.test_network import TestNetwork
from connlang.procedures.tick_columns import word_columns
from connlang.tables.table import Table
from connlang.training.exposure import Exposure

if TYPE_CHECKING:
    from connlang.procedures.predict import Predict

_PAST_UNKNOWN = (
    "an older run did not record all that the network was presented with, so a baseline that learns from it "
    "is empty. Train the model, and any that it starts from, again"
)


class TextPrediction(Procedure[Table]):
    """A test with a row for each token, region or sentence. As it stands it has no network."""

    options: Predict

    def present(self, test_network: TestNetwork, items: Indices, seed: Seed) -> list[Table]:
        return []

    def table(self, parts: Sequence[Table], items: Indices) -> tuple[Table, Indices]:
        return self.with_text({}, items, Exposure())

    def cells(self, items: Indices) -> int:
        rows = self._lengths
        if readers := self.reader_rows:
            rows = np.maximum(rows, self._stretches.of_items(readers.counts, self.options.per == "word"))
        return int(rows[items].sum()) * len(self.test.columns)

    def warnings(self) -> list[Diagnostic]:
        baselines = self.options.recorded(BaselineOptions).values()
        return [warning for each in baselines for warning in each.warnings(self.sample.items)]

    @cached_property
    def reader_rows(self) -> ReaderRows | None:
        has_them = self.options.per != "sentence" and any(item.readings for item in self.sample.items)
        return ReaderRows(self.sample.items, self.test.of_regions) if has_them else None

    @cached_property
    def _lengths(self) -> Indices:
        return np.fromiter((len(item.words) for item in self.sample.items), np.int64)

    @cached_property
    def _stretches(self) -> Stretches:
        return Stretches(self.sample.items, list(self.test.of_regions), self.options.per == "sentence")

    @cached_property
    def tokens(self) -> Table:
        """The columns that no weights change, for each token of the corpus."""
        has_regions = self.options.per == "word" and "region" in self.test.measured
        return word_columns(self.sample.items) | (self._stretches.of_tokens() if has_regions else {})

    def with_text(
        self, measures: Table, items: Indices, exposure: Exposure | None, of_tokens: Table | None = None
    ) -> tuple[Table, Indices]:
        """Returns the test's table, from the `measures` of those items' tokens, and each row's item.

        `exposure` is what the baselines may learn from, or None if that is not known. `of_tokens` are further
        columns for all the tokens of the corpus.
        """
        owner, position = owners_and_positions(self._lengths[items])
        token = (np.cumsum(self._lengths) - self._lengths)[items][owner] + position
        table = measures | {name: column[token] for name, column in (self.tokens | (of_tokens or {})).items()}
        for name, each in self.options.recorded(BaselineOptions).items():
            if given := exposure if each.learns else Exposure():
                table[name] = surprisals_of(self.sample, each, given, self.subject.kept_scores)[token]
            else:
                table[name] = np.full(len(token), np.nan)
                self.notice(_PAST_UNKNOWN, np.ones(len(token), bool))
        if self.options.per != "word":
            return self._stretches.gathered(table, items, self.test.columns.values())
        return table | {"position": position + 1}, owner
