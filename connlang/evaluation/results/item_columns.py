"""The columns that an item brings to each of its rows: its conditions, and whether training holds it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from connlang.corpus.items import Item
from connlang.corpus.notation import format_sentence
from connlang.evaluation.results.table import Coded, Table
from connlang.ir.dataset import Dataset
from connlang.training.fingerprints import (
    CorpusSummary,
    Fingerprints,
    message_fingerprints,
    sentence_fingerprints,
)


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


def overlap(items: Sequence[Item], tested: Dataset, trained: Sequence[CorpusSummary]) -> Table:
    """Messages and sentences are compared apart, since two messages may be said alike.

    Sentences are compared as they were written, since the unknown word would make different ones alike.
    """
    sentences, messages = (
        sentence_fingerprints(item.written_words for item in items),
        message_fingerprints(tested),
    )
    return {
        "seen_sentence": _flags(
            sentences, [each.sentences for each in trained], [bool(i.words) for i in items]
        ),
        "seen_message": _flags(
            messages, [each.messages for each in trained], [i.message is not None for i in items]
        ),
    }


def _flags(sought: Fingerprints, known: Sequence[Fingerprints], present: Sequence[bool]) -> Coded:
    seen = np.zeros(len(sought), bool)
    for each in known:
        seen |= each.searchsorted(sought, "right") > each.searchsorted(sought)
    return Coded([False, True, None], np.where(present, seen, 2))
