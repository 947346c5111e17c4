"""`similarity`: how far apart a layer puts each pair of items (Kriegeskorte, Mur & Bandettini 2008)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from connlang.base import limits
from connlang.base.errors import Diagnostic, Mistake, counted, listing
from connlang.base.seeds import Seed
from connlang.corpus.items import LABELS, Cell, Item, column_key
from connlang.corpus.notation import format_cell, format_sentence
from connlang.corpus.tables.table import read_table
from connlang.ir.arrays import Indices, Reals
from connlang.model import option_types as t
from connlang.model.data.sources import CorpusSource
from connlang.model.network.input_kinds import ThisLabel
from connlang.procedures.checking import Test, TestChecker, TestOptions
from connlang.procedures.distances import DISTANCE, OF_DISTANCE, of_all_pairs
from connlang.procedures.item_groups import item_groups
from connlang.procedures.judgements import LAYOUT, PAIR, JudgedPairs, Judgements, judgements_in
from connlang.procedures.procedure import DIVERGED, Procedure
from connlang.procedures.row_keys import item_keys
from connlang.procedures.states import column_named, have_diverged, states_in_parts
from connlang.procedures.test_network import TestNetwork
from connlang.semantics import options as o
from connlang.semantics.expressions import as_number
from connlang.semantics.options import option
from connlang.syntax.value_nodes import Literal, Name
from connlang.tables.column import NOT_NEGATIVE, Column
from connlang.tables.keys import PairKeys, RowKeys
from connlang.tables.table import Coded, Table, as_compared, cells, emptied
from connlang.training.fingerprints import sentence_fingerprints
from connlang.training.subject import Subject

_DISTANCE = Column(
    "distance", "measure", "How far apart the layer puts the two items.", range=NOT_NEGATIVE, prominence=1
)
_OF_OTHER_LAYER = Column(
    "distance.L", "measure", "How far apart that other layer puts them.", range=NOT_NEGATIVE
)
_OF_EACH = tuple(
    Column(f"{which}.COLUMN", "condition", f"The {which} item's cell in that column.", is_of_items=True)
    for which in PAIR
)
_COMPARED = (
    Column("differs.COLUMN", "number", "Whether the two cells differ.", is_of_items=True, is_yes_or_no=True),
    Column("gap.COLUMN", "number", "How far apart the two cells are, if they are numbers.", is_of_items=True),
)
_JUDGED = Column("judged.COLUMN", "number", "The pair's mean in that column of the table.", is_of_items=True)
_HEARD_ALIKE = (
    "the network has taken in the same of both items, so any network would put them at a distance of 0: "
    "these pairs are empty and left out of means"
)
_NO_DIRECTION = (
    "a state has the same value in all its units, or is all zeros, so its pairs have no distance of this "
    "kind: they are empty and left out of means. Try `by=euclidean`"
)


def _of(column: Column, name: object) -> Column:
    """Returns one of the columns above, for that layer or column of the user's."""
    return column.but(name=f"{column.name.partition('.')[0]}.{name}")


class Similarity(
    TestOptions,
    name="similarity",
    doc="Finds the distances between a layer's states: a row for each pair of different items.",
    positional=1,
):
    has_pairs = True
    catalogue: ClassVar = {
        "a row for each pair": (
            *(_of(each, n) for n in ("item", "sentence") for each in _OF_EACH),
            _DISTANCE,
        ),
        "with `against`": (_OF_OTHER_LAYER,),
        "with `column`": (*_OF_EACH, *_COMPARED),
        "with `judgements`": (_JUDGED,),
    }

    layer: Name = option(t.RECORDABLE, doc="the layer, or a value inside it such as `L.cell`")
    against: tuple[Name, ...] = option(
        o.list_of(t.RECORDABLE, "a layer, or a list of them"), default="[]", doc="other layers to compare"
    )
    column: tuple[str, ...] = option(
        o.list_of(o.TEXT, "a column in quotes, or a list of them"), default="[]", doc="columns to compare"
    )
    # A run stores the table itself, which the checker puts in place of its file's name.
    judgements: Literal | Judgements | None = option(
        t.PATH, default=None, doc="a table whose rows name two items, and rate the pair"
    )
    encoding: str | None = option(o.TEXT, default=None, doc="that of the judgements, if it is not UTF-8")
    sheet: str | None = option(o.TEXT, default=None, doc="the sheet of a workbook that has them")
    word: str = option(
        o.keyword("last", "critical"),
        default="last",
        doc="the state is taken once this word is heard; an end marker is not the last word",
    )
    by: str = option(DISTANCE, default="euclidean", doc=OF_DISTANCE)
    message: bool | None = option(
        o.BOOLEAN, default=None, doc="whether it is given the message; required if it can take one"
    )

    @property
    def layers(self) -> tuple[Name, ...]:
        return self.layer, *self.against

    @property
    def stated_message(self) -> bool | None:
        return self.message

    @property
    def distance_names(self) -> list[str]:
        """The name of the column of each of its `layers`."""
        return [_DISTANCE.name, *(_of(_OF_OTHER_LAYER, each).name for each in self.against)]

    def procedure(self, test: Test, subject: Subject) -> PairDistances:
        return PairDistances(test, subject)

    def resolved(self, corpus: CorpusSource, checker: TestChecker) -> Similarity:
        """Returns these options with the columns spelt as the corpus has them, and the judgements read."""
        names = (column_named(each, corpus.columns, corpus, self.span_of("column")) for each in self.column)
        judgements = self.judgements
        if judgements is None and (stated := self.first_given("encoding", "sheet")):
            raise Mistake(
                f"`{stated}` is for the file of `judgements`, but there is none", self.span_of(stated)
            )
        if isinstance(judgements, Literal):
            table = read_table(checker.scope.open(judgements), encoding=self.encoding, sheet=self.sheet)
            checker.scope.diagnostics.add(*table.warnings)
            judgements = judgements_in(table)
        return replace(self, column=tuple(dict.fromkeys(names)), judgements=judgements)

    def columns(self, corpus: CorpusSource, checker: TestChecker) -> Sequence[Column]:
        for each in self.layers:
            checker.recordable(each)
        checker.require_stated_message(self)
        if self.word == "critical" and not checker.network.hears_words:
            raise Mistake("this network hears no words, so none is critical", self.span_of("word"))
        names = ["item", *(["sentence"] if checker.network.hears_words else [])]
        columns = [_of(each, name) for name in names for each in _OF_EACH]
        columns += [_DISTANCE, *(_of(_OF_OTHER_LAYER, each) for each in self.against)]
        columns += [_of(each, name) for name in self.column for each in (*_OF_EACH, *_COMPARED)]
        if isinstance(self.judgements, tuple):
            columns += [_of(_JUDGED, name) for name in self.judgements[0][2:]]
        return columns


class PairDistances(Procedure[Reals]):
    """The procedure of `similarity`. A part has one layer's states: [items, units].

    Of items that are alike in all that the network and the test use, only the first takes part. Their pairs
    would be at a distance of 0 in any network, and so make all layers and subjects seem to agree.
    """

    options: Similarity

    def __init__(self, test: Test, subject: Subject) -> None:
        super().__init__(test, subject)
        every, corpus = self.sample.items, test.corpus
        heard = list(map(self._heard, every))
        contents = Coded.of(repr((own, self._compared(item))) for own, item in zip(heard, every, strict=True))
        kept = np.unique(contents.codes, return_index=True)[1]
        if not 3 <= len(kept) <= limits.COMPARED_ITEMS:
            message = (
                f"`similarity` takes 3 to {limits.COMPARED_ITEMS:,} different items, "
                f"but `{corpus.name}` has {len(kept):,}"
            )
            raise Mistake(message, self.options.span_of("corpus"))
        self.items = [every[n] for n in kept]
        self._first, self._second = np.triu_indices(len(kept), 1)
        inputs = Coded.of(heard).codes[kept]
        self._are_alike = inputs[self._first] == inputs[self._second]
        self._merged = list(
            {
                format_sentence(item.written_words): None
                for item, code in zip(every, contents.codes.tolist(), strict=True)
                if item.written_words != self.items[code].written_words
            }
        )
        self._behind = {each.name: self.network.graph.words_behind(each.name) for each in self.options.layers}
        self.dataset = subject.encoder.encode(list(map(self._long_enough, every)), corpus.span)
        self._kept, self._ticks = kept, np.array([self._tick(every[n], n) for n in kept])
        groups = item_groups(
            subject, corpus.numbering, every, self.dataset, self.gives_message, self.options.layer.name
        )
        keys = item_keys(corpus.numbering, every, None if corpus.shared else subject.number)
        self._keys = keys[np.unique(groups, return_index=True)[1]][groups[kept]]
        self._contents = sentence_fingerprints([str(each)] for each in contents.levels).view(np.int64)
        self.names = Coded.of(every[n].columns.get("item", n + 1) for n in kept.tolist())
        self._unknown: Sequence[str] = ()
        self._of_pairs = self._of_items() | self._judged(contents.codes)

    def _heard(self, item: Item) -> str:
        """Returns all that the network has taken in of an item when its state is taken."""
        needs, is_told = self.network.graph.needs, self.gives_message and self.network.takes_messages
        used: list[object] = [item.columns.get(column_key(name)) for name in (*needs.columns, *needs.forms)]
        if self.network.hears_words:
            stop, known = self._place(item) + 1, self.vocabulary.numbers["words"]
            used += (word if word in known else self.vocabulary.unknown for word in item.words[:stop])
            if any(isinstance(each.options, ThisLabel) for each in self.network.graph.layers.values()):
                used += format_cell(item.columns.get(LABELS)).split()[:stop]
        return repr((used, item.message if is_told else None, item.ticks))

    def _compared(self, item: Item) -> list[Cell]:
        return [item.columns.get(name) for name in self.options.column]

    def _place(self, item: Item) -> int:
        """Returns the place, from 0, of the word that the test asks for."""
        if self.options.word == "last":
            return max(
                (n for n, word in enumerate(item.words) if word not in self.vocabulary.ends), default=0
            )
        if item.critical is None:
            message, hint = (
                f'"{format_sentence(item.words)}" has no critical word',
                "mark one: `the [owl] hoots`",
            )
            raise Mistake(message, item.span or self.options.span_of("word"), hint)
        return item.critical

    def _long_enough(self, item: Item) -> Item:
        """Returns the item, with more ticks if its word would else never reach a layer."""
        if not self.network.hears_words:
            return item
        more = self._place(item) + max(self._behind.values()) + 1 - len(item.words)
        labels, columns = format_cell(item.columns.get(LABELS)).split(), dict(item.columns)
        if len(labels) == len(item.words):
            columns[LABELS] = " ".join(labels + labels[-1:] * more)
        return replace(item, words=item.words + item.words[-1:] * more, columns=columns) if more > 0 else item

    def _tick(self, item: Item, number: int) -> int:
        if self.network.hears_words:
            return self._place(item)
        return int(self.dataset.lengths(np.array([number]))[0]) - 1

    def _of_items(self) -> Table:
        """Returns the columns that the two items of each pair bring."""
        first, second, table = self._first, self._second, Table()
        own = {name: Coded.of(item.columns.get(name) for item in self.items) for name in self.options.column}
        shown = own | {"item": self.names, "sentence": Coded.of(format_sentence(i.words) for i in self.items)}
        for name, column in shown.items():
            table |= {f"first.{name}": column[first], f"second.{name}": column[second]}
        for name, column in own.items():
            codes, is_empty = as_compared(column, self.vocabulary.keeps_case).codes, column.is_empty
            numbers = np.array(list(map(as_number, cells(column))), np.float64)
            table[f"differs.{name}"] = emptied(
                codes[first] != codes[second], is_empty[first] | is_empty[second]
            )
            table[f"gap.{name}"] = np.abs(numbers[first] - numbers[second])
        return table

    def _judged(self, places: Indices) -> Table:
        if not isinstance(table := self.options.judgements, tuple):
            return {}
        found = JudgedPairs(
            table, self.sample.items, places, self.vocabulary.keeps_case, self.options.span_of("judgements")
        )
        self._unknown = list(found.unknown)
        means = {f"judged.{name}": each[self._first, self._second] for name, each in found.means.items()}
        if all(np.isnan(each).all() for each in means.values()):
            message = (
                f"the columns {listing(table[0][:2])} name no pair of items of `{self.test.corpus.name}`"
            )
            raise Mistake(message, self.options.span_of("judgements"), LAYOUT)
        return dict(means)

    def warnings(self) -> list[Diagnostic]:
        found, corpus = [], self.test.corpus.name
        if self._merged:
            message = (
                f"when the state is taken, the network has heard the same of some sentences of `{corpus}` as "
                f"of an earlier one, so they count as that one: {listing(self._merged, most=3)}"
            )
            found.append(Diagnostic(message, self.options.span_of("corpus"), severity="warning"))
        if self._unknown:
            message = (
                f"`{corpus}` lacks {counted(len(self._unknown), 'item')} of these judgements, "
                f"whose pairs are left out: {listing(self._unknown)}"
            )
            found.append(Diagnostic(message, self.options.span_of("judgements"), severity="warning"))
        return found

    @property
    def row_items(self) -> Sequence[Item]:
        return self.items

    def cells(self, items: Indices) -> int:
        return len(self._first) * len(self.test.columns)

    def own_keys(self, keys: RowKeys) -> RowKeys:
        first, second = (np.resize(each, len(keys.item)) for each in (self._first, self._second))
        contents = np.column_stack([self._contents[first], self._contents[second]])
        own, pairs = self._keys[first], PairKeys(self._keys[second], contents)
        return replace(keys, item=own, sentence=own, earlier=np.full(len(own), -1), pairs=pairs)

    def present(self, test_network: TestNetwork, items: Indices, seed: Seed) -> list[Reals]:
        test_network.continuous = False  # in a stream, neighbours in the list would seem alike
        return [self._states(test_network, layer.name) for layer in self.options.layers]

    def _states(self, test_network: TestNetwork, layer: str) -> Reals:
        found = []
        for part, states in states_in_parts(
            test_network, self.dataset, self._kept, layer, self.gives_message
        ):
            lengths = self.dataset.lengths(part)
            ticks = self._ticks[self._kept.searchsorted(part)] + self._behind[layer]
            found.append(states[np.cumsum(lengths) - lengths + ticks])
        return np.concatenate(found)

    def table(self, parts: Sequence[Reals], items: Indices) -> tuple[Table, Indices]:
        if any(map(have_diverged, parts)):
            self.notice(DIVERGED, np.ones(len(self._first), bool))
            distances = np.full((len(parts), len(self._first)), np.nan)
        else:
            distances = np.array([of_all_pairs(each, self.options.by) for each in parts])
            self.notice(_NO_DIRECTION, np.isnan(distances).any(0))
            self.notice(_HEARD_ALIKE, self._are_alike)
            distances[:, self._are_alike] = np.nan
        return self._of_pairs | dict(zip(self.options.distance_names, distances, strict=True)), self._first
