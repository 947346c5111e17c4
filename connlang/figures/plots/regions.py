"""`regions`: measures along the sentence, with a line for each condition, as reading-time papers have."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from connlang.baselines.baseline import BaselineOptions
from connlang.figures.drawing.design import Design, draw_design
from connlang.figures.drawing.style import Picture
from connlang.figures.plots.contrast import (
    Question,
    averaging_note,
    design_of,
    first_varied,
    in_cells,
    items_column,
    title_of,
)
from connlang.figures.result_tables import level_text
from connlang.figures.rows import NOWHERE, SavedRows, main_measure, parsed, places_of, scope_of, tests_of
from connlang.figures.selection import DoesNotApply, Selection
from connlang.ir.arrays import Flags
from connlang.model.column_scope import ColumnScope
from connlang.procedures.checking import Test
from connlang.procedures.predict import Predict
from connlang.procedures.presenting import Presenting
from connlang.syntax.value_nodes import Expression, List, Name

_MOST_EXAMPLES = 4  # lines of words under a region


def has_regions(test: Test) -> bool:
    """Whether its rows are regions."""
    return isinstance(test.options, Predict) and test.options.per == "region"


def regions(chosen: Selection) -> Picture:
    along = [pair for pair in tests_of(chosen) if {"position", "word"} <= set(pair[1].measured)]
    if not along:
        raise DoesNotApply("this figure needs a test with a row for each region or word")
    group, test = max(along, key=lambda pair: has_regions(pair[1]))
    scope, options = scope_of(chosen, group, test), chosen.options
    position, word = test.measured["position"], test.measured["word"]
    measures = _measures(options.measure, test, scope)
    where = [scope.condition(parsed(options.where, "where", test))] if options.where else []
    by = (scope.value(parsed(options.by, "by", test)),) if options.by else ()
    region = test.measured.get("region", position)
    candidates = (
        [] if by else [test.carried[name] for name in ("condition", "structure") if name in test.carried]
    )
    candidates += [] if by else list(test.carried.values())[:6]
    rows = SavedRows(
        chosen, test, (*measures, *by, *where), [region, position, word, *candidates, *items_column(test)]
    )
    kept = rows.with_values(measures, where)
    rows.require(kept, measures, where)
    is_named = has_regions(test) and not rows.frame[region][kept].isna().any()
    factors = (Name(NOWHERE, region if is_named else position), *(by or first_varied(rows, candidates, kept)))
    # The panels have the same rows, so a row that lacks one measure is left out of them all.
    kept, left_out = rows.meeting(where), ""
    for each in measures:
        kept, note = in_cells(rows, Question(each, factors, tuple(where)), kept)
        left_out += note
    designs = [
        design_of(chosen, test, rows, Question(each, factors, tuple(where)), kept) for each in measures
    ]
    names = map(level_text, designs[0].places)
    labels = ["\n".join(each) for each in zip(names, _examples(rows, word, factors, kept), strict=True)]
    note = f"{rows.note(where)}{left_out} The words are those of each line's first item."
    note += _averaging(chosen, measures, designs)
    design = replace(
        _side_by_side([_source(each, test) for each in measures], designs), places=labels, is_ordered=True
    )
    return draw_design(design, title_of(chosen, measures, factors), note)


def _measures(asked: str | None, test: Test, scope: ColumnScope) -> list[Expression]:
    """Returns the measures that are asked for, or else the network's surprisal and each baseline's."""
    if asked is None and isinstance(test.options, Presenting):
        names = ["surprisal", *test.options.recorded(BaselineOptions)]
        if found := [Name(NOWHERE, test.measured[name]) for name in names if name in test.measured]:
            return list(found)
    if asked is None:
        return [main_measure(test)]
    listed = parsed(asked if asked in test.columns else f"[{asked}]", "measure", test)
    return list(map(scope.measure, listed.items if isinstance(listed, List) else (listed,)))


def _averaging(chosen: Selection, measures: Sequence[Expression], designs: Sequence[Design]) -> str:
    by_note: dict[str, list[str]] = {}
    for measure, design in zip(measures, designs, strict=True):
        by_note.setdefault(averaging_note(chosen, design), []).append(str(measure))
    if len(by_note) == 1:
        return f" {next(iter(by_note))}"
    return "".join(
        f" For {' and '.join(names)}: {note[:1].lower()}{note[1:]}" for note, names in by_note.items()
    )


def _source(measure: Expression, test: Test) -> str:
    """Returns the model whose surprisal a measure is, or else the measure itself."""
    baselines = test.options.recorded(BaselineOptions) if isinstance(test.options, Presenting) else {}
    sources = {"surprisal": "the network"} | {name: each.column_name for name, each in baselines.items()}
    return {test.measured.get(name): source for name, source in sources.items()}.get(
        str(measure), str(measure)
    )


def _side_by_side(titles: Sequence[str], designs: Sequence[Design]) -> Design:
    """Returns one design that has the panels of them all, each under its own title."""
    if len(designs) == 1:
        return designs[0]
    count = len(designs[0].panels)
    means = [each.means.assign(panel=each.means["panel"] + n * count) for n, each in enumerate(designs)]
    panels = [
        replace(panel, title=", ".join(filter(None, [title, panel.title])))
        for title, design in zip(titles, designs, strict=True)
        for panel in design.panels
    ]
    return replace(designs[0], means=pd.concat(means).astype({"subjects": float}), values=None, panels=panels)


def _examples(rows: SavedRows, word: str, by: tuple[Expression, ...], kept: Flags) -> list[str]:
    """Returns for each place the words that each series has there first, unless all have the same."""
    frame = rows.frame[word][kept].fillna("–").to_frame("word").assign(series=np.zeros(kept.sum(), int))
    for column, factor in zip(("place", "series"), by, strict=False):
        frame[column] = places_of(rows.values(factor)[kept], factor, len(frame))[1]
    firsts = frame.groupby(["place", "series"])["word"].first().astype(str)
    by_place = (words.tolist() for _, words in firsts.groupby("place"))
    return ["\n".join(words[: 1 if len(set(words)) == 1 else _MOST_EXAMPLES]) for words in by_place]
