"""Tells whether a subject's training holds an item, and whether it has come to it."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from connlang.corpus.items import Item, column_key
from connlang.corpus.notation import format_cell
from connlang.model.network.input_kinds import FormLayer
from connlang.semantics.expressions import as_number
from connlang.training.growth import items_in_use
from connlang.training.item_values import item_values
from connlang.training.subject import Subject

# An item is `idle` if its stages have no length, or give it a `repeat`, `chance` or `weight` of 0.
Standing = Literal["used", "waiting", "idle", "absent"]


class _Place(NamedTuple):
    """Where a corpus has an input, with which targets, and whether any stage learns from it."""

    corpus: str
    number: int
    targets: Hashable
    is_idle: bool


class TrainingItems:
    """The items of one subject's own stages, by their input: a sentence, a form or a pattern."""

    def __init__(self, subject: Subject) -> None:
        self._subject, self._stages = subject, subject.simulation.stages
        self._network = network = subject.simulation.network
        layers = (each.options for each in network.graph.layers.values())
        forms = (column_key(each.column) for each in layers if isinstance(each, FormLayer))
        self._inputs = [*network.input_columns, *forms]
        columns = (*network.vocabulary.columns, *network.graph.needs.forms)
        self._targets = [name for name in columns if name not in self._inputs]

    @property
    def may_hold_back(self) -> bool:
        """Whether training may not come to an item that its corpora hold."""
        return any(
            each.first or each.repeat or each.chance or each.weight or not (each.updates or each.epochs)
            for each in self._stages
        )

    def has_targets(self, item: Item) -> bool:
        return any(pd.notna(tick.get(name)) for tick in (item.columns, *item.ticks) for name in self._targets)

    def standing(self, item: Item, network: Subject, with_targets: bool = False) -> Standing:
        """Returns how far the `network`, which is the subject at a checkpoint, has come with that input."""
        places = self._places.get(self._input(item), [])
        if with_targets:
            places = [each for each in places if each.targets == _cells(item, self._targets)]
        if not (used := [each for each in places if not each.is_idle]):
            return "idle" if places else "absent"
        growing = {stage.corpus for stage in self._stages if stage.first} & {each.corpus for each in used}
        reached = {corpus: items_in_use(network, corpus) for corpus in growing}
        return "used" if any(each.number < reached.get(each.corpus, np.inf) for each in used) else "waiting"

    def _input(self, item: Item) -> Hashable:
        if self._network.hears_words:
            return item.written_words
        return item.message if self._network.takes_messages else None, _cells(item, self._inputs)

    @cached_property
    def _places(self) -> dict[Hashable, list[_Place]]:
        found: dict[Hashable, dict[tuple[str, Hashable, bool], int]] = {}
        for corpus in self._subject.simulation.training_corpora:
            items = self._subject.sample(corpus).items
            is_used = np.zeros(len(items), bool)
            for stage in (s for s in self._stages if s.corpus == corpus.name and (s.updates or s.epochs)):
                formulas = {"repeat": stage.repeat, "chance": stage.chance, "weight": stage.weight}
                counts = [item_values(each, items, name) > 0 for name, each in formulas.items() if each]
                is_used |= np.logical_and.reduce([np.ones(len(items), bool), *counts])
            for number, item in enumerate(items):
                key = corpus.name, _cells(item, self._targets), not is_used[number]
                found.setdefault(self._input(item), {}).setdefault(key, number)
        return {
            key: [_Place(corpus, number, targets, idle) for (corpus, targets, idle), number in own.items()]
            for key, own in found.items()
        }


def _cells(item: Item, columns: Sequence[str]) -> Hashable:
    """Returns an item's cells in some columns, tick by tick. Spacing does not count, and 1 is 1.0."""
    found = (
        tick.get(name, item.columns.get(name)) for tick in item.ticks or [item.columns] for name in columns
    )
    return tuple(
        " ".join(format_cell(cell).split()) if (n := as_number(cell)) is None else n for cell in found
    )
