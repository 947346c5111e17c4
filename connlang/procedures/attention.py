"""What a transformer's heads attend to: the shares at each tick, and the record that sums some of them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from connlang.base.errors import Diagnostic, Mistake, suggest
from connlang.corpus.items import Item
from connlang.ir import attention
from connlang.ir.arrays import Indices, Reals, owners_and_positions
from connlang.ir.ops import Attend
from connlang.model import option_types as t
from connlang.model.column_scope import ColumnScope
from connlang.model.data.sources import CorpusSource
from connlang.model.network.graph import LayerGraph
from connlang.model.network.lowering import LoweredNetwork
from connlang.model.network.transformer import qkv_name
from connlang.procedures.checking import TestChecker
from connlang.procedures.common_columns import CRITICAL, POSITION, REGION, WORD
from connlang.procedures.regions import Stretches
from connlang.procedures.tick_columns import word_columns
from connlang.semantics.expressions import references
from connlang.semantics.options import option
from connlang.syntax.value_nodes import Expression, Name
from connlang.tables.column import Column, by_name, users_columns
from connlang.tables.naming import named
from connlang.tables.record import RecordOptions
from connlang.tables.table import Cells, Coded, Rows, Table, coded

START = "<start>"  # what a network that predicts has as its input before any word

_BACK = Column("back", "number", "How many ticks ago it came in.")


class Shares(NamedTuple):
    """The attention of one tick of some items. `rows` [ticks in view, items] end with that tick's own.

    `values` is [ticks in view, items, heads], and sums to 1 over the ticks.
    """

    rows: Indices
    values: Reals


def heads_within(graph: LayerGraph, name: str) -> list[str]:
    """Returns the heads of a transformer or of a block; for a head, that alone."""
    return [head for head in graph.heads if f"{head}.".startswith(f"{name}.")]


def needed_names(heads: Sequence[str]) -> tuple[str, ...]:
    """Returns the names of the values from which those heads' attention follows."""
    return tuple(dict.fromkeys(qkv_name(head.rpartition(".")[0]) for head in heads))


def shares_of(
    graph: LayerGraph, heads: Sequence[str], activations: Mapping[str, Reals], lengths: Indices
) -> Iterator[Shares]:
    """Yields, tick by tick, the attention of some heads of one layer. The items' rows lie end to end."""
    layer = heads[0].partition(".")[0]
    op, every = graph.transformers[layer].attention, heads_within(graph, layer)
    places = [(needed_names([head])[0], every.index(head) % op.heads) for head in heads]
    for rows in _rows_in_view(op, lengths):
        pasts = {name: activations[name][rows].astype(np.float64) for name in needed_names(heads)}
        blocks = {name: attention.shares(op, past) for name, past in pasts.items()}
        yield Shares(rows, np.stack([blocks[name][..., number] for name, number in places], -1))


def _rows_in_view(op: Attend, lengths: Indices) -> Iterator[Indices]:
    """Yields for each tick the rows [ticks in view, the items that reach it]."""
    starts = lengths.cumsum() - lengths
    for tick in range(int(lengths.max())):
        yield np.add.outer(np.arange(attention.first_in_view(op, tick), tick + 1), starts[lengths > tick])


def as_they_come_in(words: Sequence[str], behind: int, start: str = START) -> list[str]:
    """Returns for each tick of an item the word that comes in at it."""
    return [*[start] * behind, *words][: len(words)]


class Attention(
    RecordOptions,
    name="attention",
    doc="The share of a transformer's attention that goes to some of the words so far.",
    positional=2,
):
    column = Column(
        "attention(H)",
        "measure",
        "The share of attention that goes to those words.",
        range=(0, 1),
        unit="share",
        widest="region",
        prominence=1,
    )

    layer: Name = option(t.RECORDABLE, doc="a head; or a block or a transformer, for the mean of its heads")
    to: Expression = option(
        t.FORMULA, doc="a condition on their `word`, `position`, `back`, `region`, `critical` or item"
    )

    def resolved(self, corpus: CorpusSource, checker: TestChecker) -> Attention:
        """Checks the record, and returns it with each column of its condition named in full."""
        network = checker.network
        if not heads_within(network.graph, checker.recordable(self.layer)):
            hint = suggest(self.layer.name, network.graph.heads) or "only a `transformer` has them"
            raise Mistake(f"`{self.layer}` has no heads of attention", self.layer.span, hint)
        columns = _columns(corpus, network)
        scope = ColumnScope(self.kind, columns, checker.scope.parameters, checker.vocabulary, ())
        return replace(self, to=scope.condition(self.to))


class AttentionRecorder:
    """The maker of one record's cells, for the items of one corpus."""

    def __init__(self, record: Attention, network: LoweredNetwork, corpus: CorpusSource) -> None:
        self._to, self._graph, name = record.to, network.graph, record.layer.name
        self._heads, self._behind = heads_within(self._graph, name), self._graph.words_behind(name)
        self._op = self._graph.transformers[name.partition(".")[0]].attention
        columns = _columns(corpus, network)
        self._columns = {each: columns[each] for each in map(str, references(record.to))}
        self.names = needed_names(self._heads)

    def cells(self, activations: Mapping[str, Reals], items: Sequence[Item], lengths: Indices) -> Reals:
        """Returns a cell for each tick of the items. It is empty where the condition reads an empty cell."""
        found = np.empty(int(lengths.sum()))
        shares = shares_of(self._graph, self._heads, activations, lengths)
        for (rows, values), is_met in zip(shares, self._met(items, lengths), strict=True):
            found[rows[-1]] = (values.mean(-1) * is_met).sum(0)
        return np.minimum(found, 1)

    def warnings(self, items: Sequence[Item], lengths: Indices) -> list[Diagnostic]:
        """Returns a warning if nothing in view ever meets the condition, as when a value is misspelt."""
        if any((each == 1).any() for each in self._met(items, lengths)):
            return []
        message = "nothing that the network can attend to meets this condition, so the share is never above 0"
        return [Diagnostic(message, self._to.span, "check its spelling", "warning")]

    def _met(self, items: Sequence[Item], lengths: Indices) -> Iterator[Reals]:
        """Yields for each tick [ticks in view, items]: 1 where the condition holds, and else 0 or NaN."""
        backs = {name for name, each in self._columns.items() if each.identity == _BACK.identity}
        of_ticks = {n: self._of_ticks(c, items, lengths) for n, c in self._columns.items() if n not in backs}
        for rows in _rows_in_view(self._op, lengths):
            table: Table = {name: column[rows.ravel()] for name, column in of_ticks.items()}
            table |= dict.fromkeys(backs, (rows[-1] - rows).ravel())
            pairs = Rows(table.__getitem__, rows.size)
            yield np.where(np.isnan(pairs.numbers(self._to)), np.nan, pairs.mask(self._to)).reshape(
                rows.shape
            )

    def _of_ticks(self, column: Column, items: Sequence[Item], lengths: Indices) -> Cells:
        """Returns a column's cell for what comes in at each tick."""
        owner, position = owners_and_positions(lengths)
        if column.source == "item":
            return Coded.of(item.columns.get(column.own_name) for item in items)[owner]
        if column.own_name == POSITION.name:
            return np.maximum(position + 1 - self._behind, 0)
        of_words = (
            Stretches(items, (), whole=False).of_tokens()
            if column.own_name == REGION.name
            else word_columns(items)
        )
        words = coded(of_words[column.own_name])
        start = False if column.own_name == CRITICAL.name else START
        codes = np.where(position < self._behind, len(words.levels), np.roll(words.codes, self._behind))
        return Coded([*words.levels, start], codes)


def _columns(corpus: CorpusSource, network: LoweredNetwork) -> dict[str, Column]:
    """Returns the columns that a record's condition may read."""
    own = [POSITION, _BACK]
    if network.hears_words:
        own += [WORD, CRITICAL, *([REGION] if corpus.region_columns is not None else [])]
    return by_name(named([*own, *users_columns(corpus.columns)]).values())
