"""`regions`: measures along the sentence, with a line for each condition, as reading-time papers have."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from connlang.corpus.items import Cell
from connlang.figures.arrangement import Means, arranged, check_places, crossed
from connlang.figures.drawing.design import are_numbers, draw_design
from connlang.figures.drawing.style import Picture, short
from connlang.figures.formulas import Formula, FormulaReader
from connlang.figures.item_means import item_columns
from connlang.figures.plots.contrast import first_varied, title_of
from connlang.figures.row_means import Question, RowMeans, all_surprisals, places_of
from connlang.figures.rows import SavedRows, main_measure, tests_of
from connlang.figures.selection import DoesNotApply, Selection
from connlang.ir.arrays import Flags, Indices
from connlang.procedures.checking import Test
from connlang.procedures.predict import Predict

_MOST_EXAMPLES = 4  # lines of words under a region
_MOST_WORDED = 40  # places that can have words under them


def has_regions(test: Test) -> bool:
    """Whether its rows are regions."""
    return isinstance(test.options, Predict) and test.options.per == "region"


def regions(chosen: Selection) -> Picture:
    along = [pair for pair in tests_of(chosen) if {"position", "word"} <= set(pair[1].measured)]
    if not along:
        raise DoesNotApply("this figure needs a test with a row for each region or word")
    group, test = max(along, key=lambda pair: has_regions(pair[1]))
    reader, options = FormulaReader(chosen, group, test), chosen.options
    measures = reader.measures(options.measure) if options.measure else all_surprisals(test)
    measures = measures or [main_measure(test)]
    by = places_of(options.by, reader, len(measures) > 1) if options.by else []
    question = Question(measures, by, reader.conditions(options.where))
    position, word = test.measured["position"], test.measured["word"]
    region = test.measured.get("region", position) if has_regions(test) else position
    named = [test.carried[name] for name in ("condition", "structure") if name in test.carried]
    candidates = [*named, *list(test.carried.values())[:6]]
    rows = SavedRows(
        chosen, test, question.formulas, [region, position, word, *candidates, *item_columns(test)]
    )
    picked = rows.meeting(question.where)
    if by and list(map(str, by[0])) in ([region], [position]):
        axis, *by = by
    else:
        axis = (Formula.column(region if rows.frame[region][picked].notna().any() else position),)
    check_places(by, 1)
    if not by:
        by = first_varied(rows, candidates, rows.filled(picked, measures, (), question.where)[0])
    question = replace(question, by=[axis, *by])
    check_places(question.by)
    kept, left_out = rows.filled(picked, measures, question.factors, question.where)
    return _drawn(chosen, test, rows, question, kept, rows.note(question.where, picked) + left_out)


def _drawn(
    chosen: Selection, test: Test, rows: SavedRows, question: Question, kept: Flags, note: str
) -> Picture:
    found, name = RowMeans(chosen, test, rows, question, kept), str(question.by[0][0])
    factors, codes = found.factors, found.codes
    means, levels = found.means, factors[name].levels
    if not are_numbers(levels):
        sequences = _sequences(rows.frame[test.measured["position"]].to_numpy(), kept, codes[name].to_numpy())
        order = _merged(sequences)
        if any(list(each) != sorted(each, key=order.index) for each in sequences):
            note += " Regions stand side by side by name, though some sentences have them in another order."
        means = _in_order(means, name, order)
        codes, levels = codes.assign(**{name: np.argsort(order)[codes[name]]}), means.factors[name].levels
    design = replace(arranged(means, question.names, chosen.wording), is_ordered=True)
    if not chosen.wording.labels(name, levels, may_repeat=True) and len(design.ticks) <= _MOST_WORDED:
        conditions = [factors[each.name] for each in question.factors[1:]]
        places = crossed([means.factors[name]], codes, chosen.wording)[1]
        words = rows.frame[test.measured["word"]].to_numpy()[kept]
        examples = _examples(words, places, crossed(conditions, codes, chosen.wording)[1])
        ticks = ["\n".join(each) for each in zip(design.ticks, examples, strict=True)]
        design = replace(design, ticks=ticks, is_named=True)
        note += " The words are those of each condition's first item."
    return draw_design(design, title_of(chosen, question), f"{note} {found.note}")


def _sequences(positions: Indices, kept: Flags, regions: Indices) -> list[tuple[int, ...]]:
    """Returns the different orders in which sentences have the `regions` of the kept rows."""
    sentences = np.cumsum(np.diff(positions, prepend=positions[0] + 1) < 0)[kept]
    parts = np.split(regions, np.flatnonzero(np.diff(sentences)) + 1)
    different = dict.fromkeys(part.tobytes() for part in parts)
    return [tuple(dict.fromkeys(np.frombuffer(each, regions.dtype).tolist())) for each in different]


def _merged(sequences: Sequence[Sequence[int]]) -> list[int]:
    """Returns all regions, in the order of the sentence that has most. Others go before what they precede."""
    order: list[int] = []
    for sequence in sorted(sequences, key=len, reverse=True):
        for place, region in enumerate(sequence):
            if region not in order:
                after = [order.index(each) for each in sequence[place:] if each in order]
                order.insert(min(after, default=len(order)), region)
    return order


def _in_order(means: Means, name: str, order: Sequence[int]) -> Means:
    factor = means.factors[name]
    levels: list[Cell] = [factor.levels[each] for each in order]
    codes = means.codes.assign(**{name: np.argsort(order)[means.codes[name]]})
    return replace(means, factors={**means.factors, name: replace(factor, levels=levels)}, codes=codes)


def _examples(words: Indices, places: Indices, conditions: Indices) -> list[str]:
    """Returns for each place the words that each condition has there first, unless all have the same."""
    firsts = pd.Series(words).fillna("–").astype(str).groupby([places, conditions]).first()
    by_place = (list(map(short, own)) for _, own in firsts.groupby(level=0))
    return ["\n".join(own[: 1 if len(set(own)) == 1 else _MOST_EXAMPLES]) for own in by_place]
