"""The items behind a test's rows, as a saved run has them, and whether a subject was trained on each."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from connlang.base.errors import Mistake
from connlang.corpus.items import Item
from connlang.corpus.notation import format_event, format_message, format_sentence
from connlang.figures.report.samples.cell_text import cell_text
from connlang.figures.report.samples.layout import input_needs
from connlang.figures.report.training_items import Standing, TrainingItems
from connlang.model.data.codes import Seeds
from connlang.model.data.corpus_language import CorpusLanguage
from connlang.model.data.sources import CorpusSample
from connlang.procedures.checking import Test
from connlang.runs.store.manifest import Group
from connlang.runs.store.reader import SavedRun
from connlang.semantics.expressions import as_number
from connlang.study.simulation import simulation_of
from connlang.training.subject import Subject


class Found(NamedTuple):
    """An item, and the language in which it is judged."""

    item: Item
    language: CorpusLanguage | None


class SavedItems:
    """The items of one group's subjects. A corpus that can no longer be drawn counts as having none."""

    def __init__(self, run: SavedRun, group: Group) -> None:
        self.run, self.group = run, group
        self.needs = input_needs(run.simulation(group))
        self.sample, self._training = cache(self._sample), lru_cache(maxsize=1)(self._training_of)
        self._subject = lru_cache(maxsize=1)(self._loaded)

    def _loaded(self, subject: int, update: int) -> Subject:
        return self.run.subject(self.group, subject, update, "numpy")

    def seeds(self, subject: int, update: int) -> Seeds:
        """Returns what settles a subject's random codes."""
        return self._subject(subject, update).encoder.seeds

    def _sample(self, corpus: str, subject: int) -> CorpusSample | None:
        try:
            source = self.run.simulation(self.group, subject).corpora[corpus]
            return source.sample(self.run.manifest.seed, subject)
        except Mistake:
            return None

    def presented(self, test: Test, subject: int, number: int, cells: Mapping[str, str]) -> Found | None:
        """Returns the item of a subject's trial of that number, from 0. `cells` are those of its row."""
        if (sample := self.sample(test.corpus.name, subject)) is None:
            return None
        places = range(len(sample.items)) if test.priming else [number % len(sample.items)]
        fitting = [n for n in places if _fits(sample.items[n], n, test, cells)]
        if not fitting or any(sample.items[n].columns != sample.items[fitting[0]].columns for n in fitting):
            return None
        return Found(sample.items[fitting[0]], sample.languages[fitting[0]])

    def named(self, test: Test, subject: int, name: str) -> Item | None:
        """Returns the item that has that name, if just one has."""
        sample = self.sample(test.corpus.name, subject)
        found = [each for n, each in enumerate(sample.items if sample else ()) if _name(each, n) == name]
        return found[0] if len(found) == 1 else None

    def standing(self, item: Item, subject: int, update: int) -> Standing | None:
        """Returns how far a subject's training has come with an item's input; None if the run cannot tell."""
        network = self._subject(subject, update)
        try:
            found = self._training(subject, update).standing(item, network)
        except Mistake:
            return None
        return found if found == "used" or simulation_of(network).origin is None else None

    def may_hold_back(self, subject: int, update: int) -> bool:
        return self._training(subject, update).may_hold_back

    def _training_of(self, subject: int, update: int) -> TrainingItems:
        return TrainingItems(self._subject(subject, update))


def _name(item: Item, place: int) -> str:
    return cell_text(item.columns.get("item", place + 1))


def _fits(item: Item, place: int, test: Test, cells: Mapping[str, str]) -> bool:
    """Returns whether an item has what a row shows of it."""
    own = {
        "item": _name(item, place),
        "sentence": format_sentence(item.words),
        "message": format_message(item.message),
        "event": format_event(item.message),
    }
    shown = {test.measured.get(name, ""): text for name, text in own.items()}
    if test.priming:  # the row's number does not tell the item, so its conditions must
        shown |= {test.carried.get(name, ""): cell_text(cell) for name, cell in item.columns.items()}
    return all(
        cells.get(name, text) == text or _is_same_number(cells[name], text) for name, text in shown.items()
    )


def _is_same_number(first: str, second: str) -> bool:
    return (number := as_number(first)) is not None and number == as_number(second)
