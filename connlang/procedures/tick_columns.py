"""The columns that say where each tick of a corpus is, and which no weights change."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from connlang.corpus.items import Item
from connlang.model.data.corpus_language import CorpusLanguage
from connlang.procedures.procedure import Procedure
from connlang.procedures.regions import Stretches, of_region
from connlang.procedures.test_network import ticks_of
from connlang.tables.table import Coded, Table


def tick_columns(procedure: Procedure[Any]) -> Table:
    """Returns, for each tick of the test's corpus, its place and any word, class and region that it has."""
    items, dataset, test = procedure.sample.items, procedure.dataset, procedure.test
    owner, position = ticks_of(dataset, np.arange(len(dataset)))
    table: Table = {"position": position + 1, "last": position == dataset.lengths(owner) - 1}
    if not procedure.network.hears_words:
        ticks = [each for item in items for each in item.ticks]
        return table | {
            of_region(name): Coded.of(each.get(name) for each in ticks) for name in test.of_regions
        }
    table |= word_columns(items)
    if "class" in test.measured:
        table["class"] = word_classes(procedure)
    if "region" in test.measured:
        table |= Stretches(items, list(test.of_regions), whole=False).of_tokens()
    return table


def word_columns(items: Sequence[Item]) -> Table:
    """Returns for each word of the items that word, the one before it, and whether it is critical."""
    return {
        "previous": Coded.of(word for item in items for word in (None, *item.words[:-1])),
        "word": Coded.of(word for item in items for word in item.words),
        "critical": np.array([n == item.critical for item in items for n in range(len(item.words))]),
    }


def word_classes(procedure: Procedure[Any]) -> Coded:
    """Returns the class of each word of the test's corpus, by its own grammar or else the model's first."""
    pairs = list(zip(procedure.sample.items, procedure.sample.languages, strict=True))
    corpora = procedure.subject.simulation.corpora.values()
    fallback = next((each for source in corpora for each in source.languages), None)
    classes: dict[tuple[CorpusLanguage | None, str], str | None] = {}
    for item, corpus_language in pairs:
        for word in item.words:
            if (corpus_language, word) not in classes:
                judge = corpus_language or fallback
                classes[corpus_language, word] = judge.class_of(word) if judge else None
    return Coded.of(classes[corpus_language, word] for item, corpus_language in pairs for word in item.words)
