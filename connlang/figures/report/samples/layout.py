"""Which columns of a test the samples read, and for what. All follows from their roles and its `answers`."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from connlang.corpus.items import column_key
from connlang.model.data.fields import Needs
from connlang.procedures import common_columns as common
from connlang.procedures.checking import Test
from connlang.procedures.judgements import PAIR
from connlang.procedures.wired.checks import CYCLE
from connlang.study.simulation import Simulation
from connlang.tables.column import Column, headlines

_MOST_MEASURES, _MOST_CANDIDATES = 4, 12


@dataclass(frozen=True)
class Layout:
    """The names in a test's table of the columns that its samples need.

    `given`, `wanted`, `kind`, `slots` and `is_final` are as in `Answers`. The first of the `verdicts` that
    has cells judges an answer. `items` name a row's item, or the two of a pair, and `texts` show it. `seen`
    says whether it was trained on. `step` numbers the rows of one trial, and `word` has each one's word.
    `units` are the layer and the unit, if each unit has a row. `trials` tell the trials apart where
    each reader has a row for a word. Of the `conditions`, those that the file's claims name come first.
    """

    given: tuple[str, ...]
    wanted: str | None
    kind: str | None
    slots: tuple[tuple[str, str], ...]
    is_final: bool
    verdicts: tuple[str, ...]
    measures: tuple[str, ...]
    items: tuple[str, ...]
    texts: tuple[str, ...]
    seen: tuple[str, ...]
    step: str | None
    word: str | None
    critical: str | None
    units: tuple[str, ...]
    trials: tuple[str, ...]
    conditions: tuple[str, ...]

    @property
    def columns(self) -> list[str]:
        names = (
            *(*self.given, self.wanted, self.kind, *(name for slot in self.slots for name in slot)),
            *(*self.verdicts, *self.measures, *self.items, *self.texts, *self.seen),
            *(self.step, self.word, self.critical, *self.units, *self.trials, *self.conditions),
        )
        return list(dict.fromkeys(filter(None, names)))


def input_needs(simulation: Simulation) -> Needs:
    """Returns the items' columns that the network is shown."""
    needs = Needs()
    for layer in simulation.network.graph.layers.values():
        needs |= layer.options.needs
    return needs


def layout_of(test: Test, simulation: Simulation, claimed: Collection[str]) -> Layout:
    """Returns the layout of a test. `claimed` are the names that the file's claims read of its rows."""
    answers, own = test.options.answers(test), test.measured
    computed = [
        each for each in test.columns.values() if each.source == "computed" and each.name != test.silenced
    ]

    def present(*names: str | None) -> tuple[str, ...]:
        return tuple(own[name] for name in names if name is not None and name in own)

    def first(*names: str | None) -> str | None:
        return next(iter(present(*names)), None)

    step = first(common.POSITION.name, CYCLE.name)
    word = first(common.WORD.name) if step and not answers.is_final else None
    wanted = first(answers.wanted) or _users_column(test, answers.wanted_of_items)
    units = present("layer", "unit") if "unit" in own else ()
    verdicts = sorted(filter(_is_verdict, computed), key=lambda each: -each.prominence)
    measures = headlines(each for each in computed if not (each.is_yes_or_no or units))
    texts = [
        each.name
        for each in computed
        if _shows_item(each, step is not None)
        and each.name not in (wanted, *units)
        and not (word and each.own_name == common.SENTENCE.name)
    ]
    has_readers = word and "reader" in test.of_regions
    of_trials = (common.REPEAT, common.TRIAL, common.LAG, common.ITEM, common.SENTENCE)
    return Layout(
        given=present(*answers.given),
        wanted=wanted,
        kind=first(answers.kind),
        slots=tuple((own[symbols], own[verdict]) for symbols, verdict in answers.slots),
        is_final=answers.is_final,
        verdicts=tuple(each.name for each in verdicts),
        measures=tuple(each.name for each in measures[:_MOST_MEASURES]),
        items=present(common.ITEM.name, *(f"{which}.{common.ITEM.name}" for which in PAIR)),
        texts=tuple(texts),
        seen=present(common.TRAINED.name) or present(common.SEEN_SENTENCE.name, common.SEEN_MESSAGE.name),
        step=step,
        word=word,
        critical=first(common.CRITICAL.name) if word else None,
        units=units,
        trials=(*present(*(each.name for each in of_trials)), *test.carried.values()) if has_readers else (),
        conditions=_conditions(test, simulation, claimed, [wanted, *texts]),
    )


def _is_verdict(column: Column) -> bool:
    return column.is_yes_or_no and column.unit == "share" and column.prominence > 0


def _shows_item(column: Column, has_steps: bool) -> bool:
    """Returns whether a column is text of the whole item, or the sentence of a prime or of one of a pair."""
    if column.own_name.endswith(f".{common.SENTENCE.name}"):
        return True
    return column.role == "text" and column.is_of_items and (column.widest == "sentence" or not has_steps)


def _users_column(test: Test, name: str | None) -> str | None:
    theirs = test.of_regions | test.carried
    return None if name is None else theirs.get(name) or theirs.get(column_key(name))


def _conditions(
    test: Test, simulation: Simulation, claimed: Collection[str], shown: Iterable[str | None]
) -> tuple[str, ...]:
    """Returns the columns that may be conditions. Unless a claim names it, a role's filler is none."""
    needs, roles = simulation.network.graph.needs, simulation.vocabulary.units.roles
    taken = {*shown, test.silenced, *map(test.carried.get, (*needs.forms, *needs.columns))}

    def may_be_one(column: Column) -> bool:
        parts = column.own_name.split(".")
        if column.name in taken or column.source == "region" or not column.is_of_items:
            return False
        if column.identity == common.LAG.identity:
            return True
        is_items_name = column.source == "computed" and parts[-1] == common.ITEM.name
        is_role = not set(roles).isdisjoint(parts)
        return column.role == "condition" and not is_items_name and (column.name in claimed or not is_role)

    names = [each.name for each in test.columns.values() if may_be_one(each)]
    return tuple(sorted(names, key=lambda name: name not in claimed)[:_MOST_CANDIDATES])
