"""The columns that an item brings to each of its rows: its conditions, and whether training holds it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from connlang.corpus.items import Item
from connlang.corpus.notation import format_sentence
from connlang.experiments.table import Coded, Table
from connlang.plan.data import Examples, Flags, Indices

Fingerprints = NDArray[np.uint64]


def item_columns(items: Sequence[Item], carried: Mapping[str, str], prefix: str = "") -> Table:
    """`carried` gives the table's name for each of the corpus's columns. Items count from 1 unless named."""
    table: Table = {
        shown: Coded.of(item.columns.get(name) for item in items) for name, shown in carried.items()
    }
    table[f"{prefix}item"] = Coded.of(
        item.columns.get("item", number) for number, item in enumerate(items, 1)
    )
    table[f"{prefix}sentence"] = Coded.of(format_sentence(item.words) or None for item in items)
    return table


def overlap(
    items: Sequence[Item], tested: Examples, trained: Sequence[tuple[Sequence[Item], Examples]]
) -> Table:
    """Messages and sentences are compared apart, since two messages may be said alike.

    Sentences are compared as they were written, since the unknown word would make different ones alike.
    """
    unseen = {item.written_words for item in items}
    for heard, _ in trained:
        unseen.difference_update(item.written_words for item in heard)
    known = np.concatenate([np.zeros(0, np.uint64), *(_messages(examples) for _, examples in trained)])
    return {
        "seen_sentence": _flags(
            [item.written_words not in unseen for item in items], [bool(item.words) for item in items]
        ),
        "seen_message": _flags(
            np.isin(_messages(tested), known), [item.message is not None for item in items]
        ),
    }


def _flags(seen: Sequence[bool] | Flags, present: Sequence[bool]) -> Coded:
    return Coded([False, True, None], np.where(present, seen, 2))


def _scrambled(numbers: Indices) -> Fingerprints:
    """The finaliser of SplitMix64, which makes sums of different sets differ."""
    z: Fingerprints = numbers.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    z ^= z >> np.uint64(31)
    return z


def _summed(first: Indices, second: Indices | int, starts: Indices) -> Fingerprints:
    running = np.concatenate(
        [np.zeros(1, np.uint64), _scrambled((first.astype(np.int64) << 32) + second).cumsum()]
    )
    sums: Fingerprints = np.diff(running[starts])
    return sums


def _messages(examples: Examples) -> Fingerprints:
    """Strengths and the values of features are set aside: they cue an order, but mean the same."""
    bound = _summed(examples.roles, examples.concepts, examples.binding_starts)
    return bound + _summed(examples.events, 2**31, examples.event_starts)
