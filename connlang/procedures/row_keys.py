"""Works out the keys of a test's rows from the items that it presented."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

import numpy as np

from connlang.corpus.items import Item, Place, place_of_item
from connlang.ir.arrays import Indices
from connlang.tables.keys import RowKeys, earlier_rows


class TrialKeys:
    """The keys of a test's trials, which are the same at every checkpoint.

    `presented` has each trial's place among the `items`, and `primings` the number of its lag and kind of
    prime, if it is primed. `owner` is the subject, if each has its own items.
    """

    def __init__(
        self,
        corpus: str,
        owner: int | None,
        items: Sequence[Item],
        presented: Indices,
        primings: Indices | None,
        keeps_case: bool = False,
    ) -> None:
        places = [place_of_item(item, corpus, number) for number, item in enumerate(items, 1)]
        self._items = _digests(owner, places, keeps_case)[presented]
        sentences, stories = np.array([each[2:] for each in places], np.int64).reshape(-1, 2)[presented].T
        self._sentences, self._in_story = self._items + sentences, sentences
        self._primings = np.zeros(len(presented), np.int64) if primings is None else primings
        self._passages: Indices = np.arange(len(presented))
        if primings is None and sentences.any():
            self._passages = _passages(self._items, stories, sentences)

    def of_rows(self, trials: Sequence[Indices], units: Indices) -> RowKeys:
        """Returns the keys of rows whose `trials` are given for each repeat. `units` part a tick's rows."""
        trial = np.concatenate(trials)
        offset = np.repeat(np.arange(len(trials)), list(map(len, trials))) * len(self._items)
        return RowKeys(
            item=self._items[trial],
            sentence=self._sentences[trial],
            trial=offset + trial,
            occasion=offset + self._primings[trial],
            earlier=earlier_rows(offset + self._passages[trial], units, self._in_story[trial]),
        )


def item_keys(corpus: str, items: Sequence[Item], owner: int | None = None) -> Indices:
    """Returns a number for each item, which its versions share, and so do the sentences of a story."""
    return _digests(owner, (place_of_item(item, corpus, number) for number, item in enumerate(items, 1)))


def version_keys(corpus: str, items: Sequence[Item]) -> Indices:
    """Returns a number for each item, which the versions of one item share, as active and passive do."""
    places = [place_of_item(item, corpus, number) for number, item in enumerate(items, 1)]
    return _digests(None, places) + np.array([each[2] for each in places], np.int64)


def _passages(items: Indices, stories: Indices, sentences: Indices) -> Indices:
    """Returns a number for each trial, which the sentences of a story share, in whatever order they come."""
    tellings = defaultdict[tuple[int, ...], Iterator[int]](count)  # a mix can hold a story several times
    telling = np.array([next(tellings[each]) for each in zip(items, stories, sentences, strict=True)])
    order = np.lexsort((sentences, telling, stories, items))
    is_same_story = ~np.diff([items[order], stories[order], telling[order]]).any(0)
    goes_on = is_same_story & (np.diff(sentences[order]) == 1) & (sentences[order][1:] > 1)
    passages = np.empty_like(order)
    passages[order] = np.cumsum([0, *~goes_on])
    return passages


def _digests(owner: int | None, places: Iterable[Place], keeps_case: bool = False) -> Indices:
    """Returns a number for each place.

    As in a condition, `1` and `1.0` are one item, and so are `a` and `A` unless the network `keeps_case`.
    """
    fold = str if keeps_case else str.casefold
    names = (
        f"{owner} {corpus} {float(number) if isinstance(number, int) else fold(str(number))}"
        for corpus, number, *_ in places
    )
    digests = (hashlib.blake2b(name.encode(errors="replace"), digest_size=7).digest() for name in names)
    return np.fromiter(map(int.from_bytes, digests), np.int64)
