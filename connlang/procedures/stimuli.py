"""A table of stimuli with a baseline's surprisal, for which no model file is needed."""

from __future__ import annotations

import numpy as np

from connlang.base.errors import Mistake
from connlang.baselines.baseline import Baseline, baseline_column
from connlang.corpus.items import Corpus, Item
from connlang.corpus.written_text import in_written_words, text_of
from connlang.procedures.common_columns import CRITICAL
from connlang.procedures.item_columns import item_columns
from connlang.procedures.reader_rows import ReaderRows
from connlang.procedures.regions import REGION_NUMBER, Stretches, of_region
from connlang.tables.column import Column, users_columns
from connlang.tables.naming import named
from connlang.tables.table import Coded, Table, cells

_SURPRISAL = baseline_column("surprisal", "The surprisal under the baseline.")


def surprisal_table(corpus: Corpus, baseline: Baseline, per: str | None) -> Table:
    """Returns a row for each written word, region or sentence; by default for regions, if there are any.

    It has the file's own columns, and then the surprisal.
    """
    per, items = _rows_of(corpus, per)
    theirs = () if per == "sentence" else corpus.region_columns or ()
    critical = np.array([n == item.critical for item in items for n in range(len(item.words))])
    measures: Table = {_SURPRISAL.name: baseline.surprisals(items), CRITICAL.name: critical}
    stretches = Stretches(items, theirs, whole=per == "sentence")
    found, owner = stretches.gathered(measures, np.arange(len(items)), [_SURPRISAL, CRITICAL])
    table = {name: column[owner] for name, column in item_columns(items, {}).items()}
    table["sentence"] = Coded.of(map(text_of, items))[owner]
    placed = {_computed(name): column for name, column in table.items()}
    for column in users_columns(name for name in corpus.columns if name != "item"):
        placed[column] = Coded.of(item.columns.get(column.name) for item in items)[owner]
    if per != "sentence":
        has_names = corpus.region_columns is not None and cells(found["region"]) != cells(found["position"])
        wanted = {
            "position": "position" not in theirs,
            "region": has_names,
            "word": True,
            "critical": critical.any(),
        }
        placed |= {_computed(name): found[name] for name, is_wanted in wanted.items() if is_wanted}
    placed |= {column: found[of_region(column.name)] for column in users_columns(theirs, "region")}
    names = named([*placed, _SURPRISAL])
    table = {names[column.identity].name: held for column, held in placed.items()}
    table[names[_SURPRISAL.identity].name] = found[_SURPRISAL.name]
    if per == "sentence" or not any(item.readings for item in items):
        return table
    readers = ReaderRows(items, {name: names["region", name].name for name in theirs})
    return readers.repeated(table, np.asarray(found[REGION_NUMBER]), owner)[0]


def _computed(name: str) -> Column:
    return Column(name, "text")


def _rows_of(corpus: Corpus, per: str | None) -> tuple[str, tuple[Item, ...]]:
    """Returns what has a row, and the items with a region for each of those rows."""
    if silent := next((item for item in corpus.items if not item.words), None):
        raise Mistake("this item has no sentence", silent.span, "a table holds them in the column `sentence`")
    per = per or ("word" if corpus.region_columns is None else "region")
    if per == "region" and corpus.region_columns is None:
        raise Mistake(
            "these stimuli have no regions", hint='give the mark that parts them, as in --regions "|"'
        )
    if per != "word":
        return per, corpus.items
    items = tuple(map(in_written_words, corpus.items))
    if any(
        old.readings and len(old.regions) != len(new.regions)
        for old, new in zip(corpus.items, items, strict=True)
    ):
        raise Mistake("the readers' rows are for regions, and not for words", hint="leave out `per`")
    return per, items
