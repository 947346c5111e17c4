"""Where each row of a test belongs. Statistics group by these keys, and never by a column of the table."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from connlang.ir.arrays import Indices


@dataclass(frozen=True, eq=False)
class ReaderKeys:
    """A number for each row's `reader`, 0 for nobody, and for its `word`, which the readers' rows share.

    `columns` are the table's that differ from reader to reader.
    """

    reader: Indices
    word: Indices
    columns: frozenset[str]

    def own(self, rows: Indices) -> Indices:
        """Returns for each row its reader's row for the word of one of the `rows`, or -1 if there is none."""
        size = int(self.reader.max()) + 1
        keys, sought = self.word * size + self.reader, self.word[rows] * size + self.reader
        order = np.argsort(keys)
        found = order[np.minimum(keys.searchsorted(sought, sorter=order), len(keys) - 1)]
        return np.where((rows >= 0) & (keys[found] == sought), found, -1)


@dataclass(frozen=True, eq=False)
class PairKeys:
    """The key of each row's second item, its `partner`, and digests [rows, 2] of what its two items hold."""

    partner: Indices
    contents: Indices


@dataclass(frozen=True, eq=False)
class RowKeys:
    """A number for each row, which is the same for rows that belong together.

    `item` is shared by the conditions of an item, the two sentences of a pair and the sentences of a story.
    `sentence` is the item again, except that it parts a story's sentences. Both are the same in every table
    that has those items. `trial` is one presentation. `occasion` is a trial's repeat, lag and kind of prime.
    `earlier` is the row before in the same trial or story, or -1. In a test that silences units in turn,
    `turn` is 0 for the intact network, and then counts the lesions.

    Where a word has a row for each of its `readers`, each reader has their own trials and occasions, and
    `earlier` is any reader's row for the word before. Where rows are `pairs` of items, `item` is the first's.
    """

    item: Indices
    sentence: Indices
    trial: Indices
    occasion: Indices
    earlier: Indices
    readers: ReaderKeys | None = None
    turn: Indices | None = None
    pairs: PairKeys | None = None

    def of(self, rows: Indices) -> RowKeys:
        """Returns the keys of some rows, with no `readers`. `earlier` still counts the whole table's rows."""
        keys = (self.item, self.sentence, self.trial, self.occasion, self.earlier)
        item, sentence, trial, occasion, earlier = (each[rows] for each in keys)
        turn = None if self.turn is None else self.turn[rows]
        pairs = self.pairs and PairKeys(self.pairs.partner[rows], self.pairs.contents[rows])
        return RowKeys(item, sentence, trial, occasion, earlier, turn=turn, pairs=pairs)

    def for_readers(self, readers: ReaderKeys) -> RowKeys:
        """Returns the keys of the table in which each of these rows is a word, and comes for each reader."""
        own, size = self.of(readers.word), int(readers.reader.max()) + 1
        first = np.unique(readers.word, return_index=True)[1]
        trial, occasion = own.trial * size + readers.reader, own.occasion * size + readers.reader
        earlier = np.where(own.earlier < 0, -1, first[own.earlier])
        return RowKeys(own.item, own.sentence, trial, occasion, earlier, readers, own.turn)


def earlier_rows(passage: Indices, unit: Indices, sentence: Indices) -> Indices:
    """Returns for each row the one before it that has the same passage and unit, or -1.

    A passage's rows go by their `sentence`, and then by their order.
    """
    order = np.lexsort((sentence, unit, passage))
    follows = (np.diff(passage[order]) == 0) & (np.diff(unit[order]) == 0)
    earlier = np.full(len(order), -1)
    earlier[order[1:][follows]] = order[:-1][follows]
    return earlier
