"""Means over items, with the intervals that a `result` of the same formula has."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress

import numpy as np
import pandas as pd

from connlang.claims.intervals import Shifts, Variance, one_way
from connlang.claims.samples import over_items_too
from connlang.claims.statistic import SUBJECTS
from connlang.corpus.items import place_of_item
from connlang.figures.arrangement import ESTIMATE
from connlang.figures.formulas import Formula
from connlang.figures.rows import SavedRows, levels_of
from connlang.figures.selection import GROUP, Selection
from connlang.ir.arrays import Flags, Indices
from connlang.procedures.checking import Test
from connlang.runs.store.stored_corpus import CorpusLost
from connlang.tables.bounds import Bounds

_PART = "corpus"  # the column that says which part of a `mix` an item is from


def item_columns(test: Test) -> list[str]:
    """Returns the columns that tell a test's items apart."""
    names = test.carried | test.measured
    return [names[name] for name in ("item", "sentence", _PART) if name in names]


def items_of(chosen: Selection, test: Test, rows: SavedRows, kept: Flags) -> Indices:
    """Returns a number for each kept row, which those of one item share.

    As in a result, each sentence of a story is an item unless the option `over` is given.
    """
    names, places = test.carried | test.measured, []
    with suppress(CorpusLost):
        items = test.corpus.sample(chosen.run.manifest.seed, 1).items
        places = [place_of_item(item, test.corpus.numbering, number) for number, item in enumerate(items, 1)]
    telling = {
        "item": True,
        "sentence": not chosen.options.over and any(each[2] for each in places),
        _PART: len({each[0] for each in places}) > 1,
    }
    columns = [test.columns[names[name]] for name, tells in telling.items() if tells and name in names]
    keys = [levels_of(rows.values(Formula.column(c.name))[kept], c.spelling == "cased")[1] for c in columns]
    if telling["sentence"] and test.options.repeats == 1 and not (test.priming or test.turns):
        # A story may have a sentence twice, so its sentences are counted too.
        texts, frame = rows.values(Formula.column(names["sentence"])).codes, rows.frame
        story = [frame[name] for name in (GROUP, "subject", "update", names["item"])]
        is_new = pd.Series(texts, frame.index).groupby(story).diff().ne(0)
        keys.append(np.asarray(is_new.groupby(story).cumsum(), np.int64)[kept])
    if not test.corpus.shared:
        keys.append(rows.frame["subject"].to_numpy()[kept])
    return pd.Series(keys[0]).groupby(keys).ngroup().to_numpy()


def item_estimates(rows: pd.DataFrame, bounds: Bounds, over: Collection[str]) -> tuple[pd.DataFrame, bool]:
    """Returns the estimate of each `cell`, and whether any interval runs over subjects as well as items.

    The `rows` also have a `subject`, an `item` and a `value`. If `over` is stated, items count equally.
    """
    if over:
        rows = rows.groupby(["cell", "subject", "item"], as_index=False)[["value"]].mean()
    if over and SUBJECTS not in over:
        rows = rows.groupby(["cell", "item"], as_index=False)[["value"]].mean().assign(subject=0)
    items = rows.groupby(["cell", "subject", "item"])["value"].agg(["sum", "size"]).reset_index()
    of_subject = items.groupby(["cell", "subject"])
    total, count = of_subject["sum"].transform("sum"), of_subject["size"].transform("sum")
    n = of_subject["sum"].transform("size")
    # By the jackknife, an item's shift = (mean - mean without it) (n - 1) / n
    without = (total - items["sum"]) / (count - items["size"])
    items = items.assign(mean=total / count, shift=((total / count - without) * (1 - 1 / n)).where(n > 1, 0))
    found, has_subjects = {}, False
    for cell, own in items.groupby("cell"):
        means = own.groupby("subject")["mean"].first()
        shifts = Shifts(own["item"].to_numpy(), own["shift"].to_numpy() / len(means))
        by_subject = Variance(float(means.var()) / len(means), len(means) - 1) if len(means) > 1 else None
        variance, units = over_items_too(
            by_subject, one_way([shifts]), own["subject"].to_numpy(), shifts, not over
        )
        mean, reach = means.mean(), variance.reach() if variance else np.nan
        ends = np.array([mean - reach, mean + reach])
        is_bounded = bounds[0] <= mean <= bounds[1]
        found[cell] = mean, *(ends.clip(*bounds) if is_bounded else ends), np.nan
        has_subjects |= len(units) > 1
    return pd.DataFrame(list(found.values()), list(found), ESTIMATE), has_subjects
