"""The items behind a test's rows, as a saved run has them, and whether a subject was trained on each."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from connlang.base.errors import Mistake
from connlang.corpus.items import Cell, Item
from connlang.corpus.notation import format_event, format_message, format_sentence
from connlang.figures.report.samples.cell_text import cell_text
from connlang.figures.report.samples.layout import input_needs
from connlang.model.data.codes import Seeds
from connlang.model.data.corpus_language import CorpusLanguage
from connlang.model.data.sources import CorpusSample
from connlang.procedures.checking import Test
from connlang.runs.store.manifest import Group
from connlang.runs.store.reader import SavedRun
from connlang.training.growth import items_in_use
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
        self.sample, self._inputs = cache(self._sample), cache(self._inputs_of)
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
        fitting = (n for n in places if _fits(sample.items[n], n, test, cells))
        return next((Found(sample.items[n], sample.languages[n]) for n in fitting), None)

    def named(self, test: Test, subject: int, name: str) -> Item | None:
        """Returns the item that has that name, if just one has."""
        sample = self.sample(test.corpus.name, subject)
        found = [each for n, each in enumerate(sample.items if sample else ()) if _name(each, n) == name]
        return found[0] if len(found) == 1 else None

    def was_trained(self, item: Item, subject: int, update: int) -> bool | None:
        """Returns whether training holds an item with the same input; None if the run cannot tell."""
        simulation = self.run.simulation(self.group, subject)
        is_known = simulation.origin is None and not simulation.network.graph.wired
        for corpus in dict.fromkeys(stage.corpus for stage in simulation.stages):
            if (inputs := self._inputs(corpus, subject)) is None:
                is_known = False
            elif (place := inputs.get(self._input(item))) is not None:
                if not any(stage.first for stage in simulation.stages if stage.corpus == corpus):
                    return True
                if place < items_in_use(self._subject(subject, update), corpus):
                    return True
        return False if is_known else None

    def _inputs_of(self, corpus: str, subject: int) -> dict[Hashable, int] | None:
        """Returns the place of the first item that has each input."""
        if (sample := self.sample(corpus, subject)) is None:
            return None
        return {self._input(item): n for n, item in reversed(list(enumerate(sample.items)))}

    def _input(self, item: Item) -> Hashable:
        def of(cells: Mapping[str, Cell]) -> tuple[Cell, ...]:
            forms = (" ".join(cell_text(cells.get(name)).split()) for name in self.needs.forms)
            return *forms, *map(cells.get, self.needs.columns)

        return item.message, of(item.columns), *map(of, item.ticks)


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
    return all(cells.get(test.measured.get(name, ""), text) == text for name, text in own.items())
