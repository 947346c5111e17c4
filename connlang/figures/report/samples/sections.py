"""The samples of a run: a section for each test, with a block for each variant or setting."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from connlang.base.errors import counted
from connlang.figures.report.samples.cases import Cases, are
from connlang.figures.report.samples.counting import Breakdown, breakdowns
from connlang.figures.report.samples.items import SavedItems
from connlang.figures.report.samples.layout import Layout, layout_of
from connlang.figures.report.samples.picking import picked
from connlang.figures.report.samples.showing import Case, Sample
from connlang.figures.rows import tests_of
from connlang.figures.selection import GROUP, Selection
from connlang.procedures.checking import Test
from connlang.procedures.produce import Produce
from connlang.runs.store.folder import table_path
from connlang.runs.store.manifest import Group
from connlang.syntax.value_nodes import Name, walk
from connlang.tables.column import Column, by_name
from connlang.tables.naming import saved_name

_MOST_TESTS, _MOST_GROUPS, _MOST_BLOCKS = 30, 12, 60


class Block(NamedTuple):
    """One group's answers in a test: how many `noun`s there are, how many are wrong, and some samples.

    `verdict` is the column that judges them. `notes` say how the counts follow from the table's rows.
    """

    group: str
    noun: str
    cases: int
    right: int
    wrong: int
    verdict: Column | None
    notes: list[str]
    breakdowns: list[Breakdown]
    samples: list[Sample]


class Section(NamedTuple):
    """A test's blocks, and the number of groups that have none for lack of room."""

    test: str
    procedure: str
    path: str
    blocks: list[Block]
    left_out: int


class Samples(NamedTuple):
    """The sections, and the names of the tests that have none for lack of room."""

    sections: list[Section]
    left_out: list[str]


def samples(chosen: Selection) -> Samples:
    versions = defaultdict[str, list[tuple[Group, Test]]](list)
    for group, test in tests_of(chosen):
        if (header := chosen.outcome.tables.get(table_path(test.name))) and chosen.subjects(group):
            versions[test.name].append((group, _as_saved(test, header)))
    names = list(versions)
    room = min(_MOST_GROUPS, _MOST_BLOCKS // max(1, min(len(names), _MOST_TESTS)))
    items_of = cache(lambda place: SavedItems(chosen.run, chosen.groups[place]))
    sections = []
    for name in names[:_MOST_TESTS]:
        blocks = [
            _block(chosen, test, cases, items_of(place))
            for place, test, cases in sorted(_cases(chosen, versions[name][:room]), key=lambda each: each[0])
        ]
        if blocks:
            kind, more = versions[name][0][1].options.kind, len(versions[name][room:])
            sections.append(Section(name, kind, table_path(name), blocks, more))
    return Samples(sections, names[_MOST_TESTS:])


def _as_saved(test: Test, header: Collection[str]) -> Test:
    """Returns the test with only the columns that its file has, since an older release saved fewer."""
    columns = test.columns.values()
    return replace(test, columns=by_name(each for each in columns if saved_name(each, columns, header)))


def _cases(chosen: Selection, versions: list[tuple[Group, Test]]) -> Iterator[tuple[int, Test, Cases]]:
    """Yields each group's place and cases. The table is read once for all groups that need the same of it."""
    alike = defaultdict[Layout, dict[int, Test]](dict)
    for group, test in versions:
        tallies = (each for each in chosen.run.contents.model(group).tallies if each.test == test.name)
        parts = (part for tally in tallies for each in tally.expressions for part in walk(each))
        claimed = {part.name for part in parts if isinstance(part, Name)}
        alike[layout_of(test, chosen.simulation(group), claimed)][chosen.groups.index(group)] = test
    for layout, tests in alike.items():
        first = next(iter(tests.values()))
        frame = chosen.at_checkpoint(chosen.table(table_path(first.name), layout.columns, first))
        for place, test in tests.items():
            if not (rows := frame[frame[GROUP] == place]).empty:
                yield place, test, Cases(rows, layout)


def _block(chosen: Selection, test: Test, cases: Cases, items: SavedItems) -> Block:
    noun = _noun(test, cases.layout)
    return Block(
        chosen.label(items.group) if len(chosen.groups) > 1 else "",
        noun,
        len(cases.frame),
        int(cases.right.sum()),
        int(cases.wrong.sum()),
        test.columns[cases.verdict] if cases.verdict else None,
        list(_notes(chosen, test, cases, items.group)),
        list(breakdowns(cases)),
        [Case(cases, place, test, items).sample() for place in picked(cases)],
    )


def _noun(test: Test, layout: Layout) -> str:
    """Returns what one case is."""
    if len(layout.items) > 1:
        return "pair"
    if layout.units or (layout.step and not layout.word and not layout.is_final):
        return "pattern"
    if layout.word or (not layout.items and "word" in test.measured):
        return "region" if layout.word and test.columns[layout.word].spelling == "written" else "word"
    return "sentence" if "sentence" in test.measured else "answer"


def _notes(chosen: Selection, test: Test, cases: Cases, group: Group) -> Iterator[str]:
    layout, frame = cases.layout, cases.frame
    if chosen.simulation(group).stages:
        low, high = frame["update"].min(), frame["update"].max()
        when = f"update {low:,}" if low == high else f"updates {low:,} to {high:,}"
        yield f"{counted(frame['subject'].nunique(), 'subject').capitalize()}, at {when}."
    if lost := len(chosen.diverged(group)):
        yield f"It leaves out {counted(lost, 'network')} that diverged."
    if test.options.repeats > 1:
        yield f"Each of the {test.options.repeats:,} repeats counts."
    if test.turns:
        yield "No unit is silenced in turn."
    if layout.word:
        yield f"A sample is about the {_noun(test, layout)} in bold."
    if layout.word and layout.wanted == layout.word:
        yield "Where several words could come next, even a perfect network is often wrong."
    if layout.trials:
        yield "A word counts once, however many read it."
    if layout.is_final and layout.step:
        yield f"Each item counts once, at its last {'cycle' if layout.step.endswith('cycle') else 'word'}."
    if layout.units and cases.verdict and len(cases.rows) > len(frame):
        wrong, right = (int(are(cases.rows[cases.verdict], each).sum()) for each in (False, True))
        yield f"A pattern is right if all its outputs are. Of {wrong + right:,} outputs, {wrong:,} are wrong."
    if isinstance(test.options, Produce) and layout.kind and cases.wrong.any():
        yield "A wrong sentence is set against the nearest that the grammar accepts for its message."
    if cases.verdict and (empty := int((~cases.right & ~cases.wrong).sum())):
        yield f"It leaves out {empty:,} with no verdict."
    if not cases.verdict and cases.measures:
        yield f"The samples run from the lowest {cases.measures[0]} to the highest."
