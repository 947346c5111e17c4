"""Picks the items that the stepper offers: some of every test, with one of each of its conditions."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import NamedTuple, TypeVar

import numpy as np

from connlang.base.errors import Mistake
from connlang.claims.tally import Tally
from connlang.corpus.items import Item
from connlang.corpus.notation import format_cell
from connlang.figures.plots.activations import title_of
from connlang.figures.selection import DoesNotApply, Selection
from connlang.procedures.checking import Test
from connlang.procedures.item_columns import item_columns
from connlang.procedures.tracing import say_each
from connlang.runs.store.manifest import Group
from connlang.semantics.expressions import references
from connlang.study.simulation import simulation_of
from connlang.syntax.value_nodes import Binary, Expression
from connlang.tables.table import Rows, cells
from connlang.training.subject import Subject

T = TypeVar("T")

MOST_SAID = 25
_FEW_LEVELS, _MOST_CONDITIONS = 12, 24


class Entry(NamedTuple):
    """One item of the menu. `levels` say which of its test's conditions it is in."""

    item: Item
    title: str
    levels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Section:
    """The entries under one heading of the menu. `test` is None for the user's items, and for training's.

    `left_out` counts the levels of the test's factors that no entry has.
    """

    heading: str
    test: str | None
    entries: Sequence[Entry]
    left_out: int = 0

    @property
    def items(self) -> list[Item]:
        return [entry.item for entry in self.entries]


@dataclass(frozen=True)
class Stock:
    """The items that a section can offer. The first `needed` of them cover its conditions."""

    section: Section
    needed: int
    levels: frozenset[str] = frozenset()

    def offer(self, count: int, covers_conditions: bool) -> Section:
        entries = self.section.entries[: max(count, self.needed * covers_conditions)]
        left_out = self.levels.difference(*(entry.levels for entry in entries))
        return replace(self.section, entries=entries, left_out=len(left_out))


def spread(among: Sequence[T], count: int) -> list[T]:
    """Returns the first, the last and some between."""
    return [among[n] for n in np.unique(np.linspace(0, len(among) - 1, count).round().astype(int))]


def stocks(chosen: Selection, subjects: Sequence[tuple[Group, Subject]], most: int) -> list[Stock]:
    """Returns the user's own items and each test's. A later group adds its own only if they are others."""
    found, options = list[Stock](), chosen.options
    if options.sentence or options.message or options.event:
        subject = subjects[0][1]
        typed = [Entry(item, title_of(subject.simulation, item)) for item in chosen.items(subject, most)]
        found.append(Stock(Section("your own", None, typed), len(typed)))
    models = [subject.simulation for _, subject in subjects]
    given = {name for each in models for name in (*each.learned_columns, *each.vocabulary.stimuli)}
    offered: dict[str, list[list[Hashable]]] = {}
    for group, subject in subjects:
        simulation = simulation_of(subject)
        tests: list[Test | None] = [*simulation.tests.values()]
        for test in tests or [None]:
            heading, items = f"test {test.name}" if test else "training", _items_of(subject, test)
            keys = [_key(subject, item) for item in items]
            if not items or keys in offered.setdefault(heading, []):
                continue
            offered[heading].append(keys)
            heading += f" of {chosen.label(group)}" if len(offered[heading]) > 1 else ""
            tallies = chosen.run.contents.model(group).tallies
            conditions = _conditions(test, items, tallies, given) if test else [()] * len(items)
            places, needed = _in_order(keys, conditions, most)
            shown = _with_words(subject, [items[place] for place in places])
            entries = [
                Entry(item, title_of(simulation, item), conditions[place])
                for item, place in zip(shown, places, strict=True)
            ]
            levels = frozenset(chain.from_iterable(conditions))
            found.append(Stock(Section(heading, test.name if test else None, entries), needed, levels))
    if not found:
        raise DoesNotApply("this model has no items to show")
    return found


def _items_of(subject: Subject, test: Test | None) -> list[Item]:
    """Returns the items of a test, or else of training, that the network can be given."""
    simulation, network = subject.simulation, subject.simulation.network
    corpora = [test.corpus] if test else simulation.training_corpora or simulation.corpora.values()
    speaks = network.takes_messages and network.output is not None
    return [
        item
        for corpus in islice(corpora, 1)
        for item in subject.sample(corpus).items
        if item.words or not network.hears_words or (speaks and item.message)
    ]


def _key(subject: Subject, item: Item) -> Hashable:
    if (network := subject.simulation.network).hears_words:
        return item.words, item.message if network.takes_messages or network.has_message_target else None
    return repr((dict(item.columns), item.ticks))


def _with_words(subject: Subject, items: Sequence[Item]) -> list[Item]:
    """Returns the items. A message with no sentence gets the one that the network says."""
    network, found = subject.simulation.network, list(items)
    if silent := [place for place, item in enumerate(items) if network.hears_words and not item.words]:
        said = say_each(subject, [items[place].message for place in silent], MOST_SAID)
        for place, words in zip(silent, said, strict=True):
            found[place] = replace(items[place], words=words or network.vocabulary.units.words[:1])
    return found


def _conditions(
    test: Test, items: Sequence[Item], tallies: Iterable[Tally], given: Collection[str]
) -> list[tuple[str, ...]]:
    """Returns each item's level of each factor.

    The factors are the items' columns that the file's claims part the rows by, and those with few values
    that are not `given` to a network.
    """
    table = item_columns(items, test.carried)
    rows = Rows.of(table)
    formulas = {
        str(part): part
        for tally in tallies
        if tally.test == test.name
        for formula in (*tally.conditions, *tally.placing)
        for part in _conjuncts(formula)
        if (read := set(map(str, references(part)))) and read <= set(test.carried.values())
    }
    claimed = {str(name) for formula in formulas.values() for name in references(formula)}
    factors: dict[str, list[str]] = {}
    for own, name in test.carried.items():
        texts = list(map(format_cell, cells(table[name])))
        # A column in capitals tells of a role's filler, and one that seldom repeats a value names the items.
        is_condition = not own.partition(".")[0].isupper() and own not in given
        most = min(_FEW_LEVELS, len(items) // 2) if is_condition else 0
        most = _MOST_CONDITIONS if name in claimed or own == "condition" else most
        if len(set(texts)) <= most:
            factors[name] = [text and f"{name}: {text}" for text in texts]
    for text, formula in formulas.items():
        if not set(map(str, references(formula))) <= set(factors):
            factors[text] = _levels(rows, formula)
    varied = [levels for levels in factors.values() if 1 < len(set(levels)) <= _MOST_CONDITIONS]
    return [tuple(levels[place] for levels in varied if levels[place]) for place in range(len(items))]


def _conjuncts(formula: Expression) -> Iterator[Expression]:
    if isinstance(formula, Binary) and formula.operator == "and":
        yield from chain(_conjuncts(formula.left), _conjuncts(formula.right))
    else:
        yield formula


def _levels(rows: Rows, formula: Expression) -> list[str]:
    """Returns for each row the condition if it holds, or the formula with its value."""
    try:
        values = cells(rows.values(formula))
    except Mistake:  # its claim has conditions that keep such rows away from it
        return [""] * rows.count
    return [
        str(formula) if value is True else "" if value is False else f"{formula}: {format_cell(value)}"
        for value in values
    ]


def _in_order(
    keys: Sequence[Hashable], conditions: Sequence[tuple[str, ...]], most: int
) -> tuple[list[int], int]:
    """Returns the places of the items to offer, and how many of them are needed to show the conditions.

    Of too many conditions, those come first that bring a new level. Further items are spread over the rest.
    """
    firsts: dict[tuple[str, ...], int] = {}
    for place, condition in enumerate(conditions):
        firsts.setdefault(condition, place)
    needed = list(firsts.values())
    if len(needed) > _MOST_CONDITIONS:
        bringers = {level: place for place in reversed(needed) for level in conditions[place]}
        needed = sorted(set(bringers.values()))[:_MOST_CONDITIONS]
    distinct = {keys[place]: place for place in reversed(range(len(keys)))}
    rest = sorted(set(distinct.values()) - {distinct[keys[place]] for place in needed})
    room = most - len(needed)
    more = rest if len(rest) <= room else spread([0, *rest], room + 1)[1:] if room > 0 else []
    places = needed + more
    return (sorted(places) if len(places) == len(distinct) <= most else places), len(needed)
