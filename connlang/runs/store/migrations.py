"""Converts a run folder of format 1 in memory. Such a folder has no `model/`, `items/` or `check.npz`.

Its model is checked again from its sources. Its items are drawn again and compared with the sentences in its
tables; where they differ, the tables' own are used. `manifest.upgraded` converts its `run.json`, and
`weights_file` its weights.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from connlang.corpus.items import Cell, Item
from connlang.corpus.notation import format_event, format_message, format_sentence, parse_message
from connlang.language import Grammar
from connlang.model.check import GrammarFile
from connlang.model.data.source_options import Generate, Mix
from connlang.model.data.sources import CorpusSource, Sample
from connlang.model.protocol.columns import KEYS
from connlang.model.protocol.produce import Produce
from connlang.model.protocol.tests import Test
from connlang.runs.store import items_file
from connlang.runs.store.check_file import Check
from connlang.runs.store.contents import Contents, lost
from connlang.runs.store.folder import RunFolder, model_path, table_path
from connlang.runs.store.manifest import Group, Manifest
from connlang.runs.store.model_file import Data, model_data
from connlang.runs.store.records import csv_cell
from connlang.runs.store.storage import damaged, reading
from connlang.training.subject import Presentation

Row = dict[str, str]
_SEEN = ("seen_sentence", "seen_message")
_OF_ITEMS = ("item", "sentence", "message", "event", "prime.item", "prime.sentence", *_SEEN)


def contents_of(folder: RunFolder, manifest: Manifest) -> Contents:
    return (Format1Contents if manifest.format == 1 else Contents)(folder, manifest)


class Format1Contents(Contents):
    def _model_data(self, group: Group, path: str) -> Data:
        simulation = self._spec.simulation(group)
        if vars(simulation.vocabulary.units) != group.inventories:
            raise damaged("its sources no longer give the units that it was trained with")
        data: Data = json.loads(json.dumps(model_data(simulation, self._spec.tallies(group))))
        return data

    def _grammar(self, file: GrammarFile) -> Grammar:
        return self._loaded_grammars.get(repr(file)) or super()._grammar(file)

    @property
    def _loaded_grammars(self) -> dict[str, Grammar]:
        opened = (
            self._spec.simulation(group)
            for group in self.manifest.groups
            if model_path(group.folder) in self._models
        )
        return {repr(file): grammar for each in opened for grammar, file in each.grammars.items()}

    def digest(self, group: Group, corpus: str, subject: int) -> str | None:
        simulation = self.model(group).simulation
        items = self._drawn_again(group, simulation.corpora[corpus], subject).items
        return items_file.training_digest(items, simulation.vocabulary.columns)

    def check(self, group: Group) -> Check | None:
        return None

    def _sample(self, group: Group, corpus: CorpusSource, subject: int) -> Sample:
        drawn, tests = self._drawn_again(group, corpus, subject), self._tests_of(group, corpus)
        if not tests:  # no table has its items, but the others show whether items are still drawn alike
            others = (test.corpus for test in self.model(group).simulation.tests.values())
            if self._is_drawn(group, corpus) and not all(
                self._is_as_recorded(group, c, subject) for c in others
            ):
                raise lost(corpus)
            return drawn
        if not self._is_as_recorded(group, corpus, subject):
            return self._restored(group, corpus, subject)
        source = self._spec.simulation(group).corpora[corpus.name]
        return items_file.unpacked_items(items_file.packed_items(source, drawn), corpus)

    def presentation(self, group: Group, subject: int, test: Test) -> Presentation | None:
        """The tables say what training held, for each item of a test that has no primes."""
        is_own = self.model(group).simulation.tests.get(test.name) is test
        if not is_own or self._is_as_recorded(group, test.corpus, subject):
            return None
        if test.priming or not (rows := self._tables.items(test, group, subject)):
            return None
        return Presentation({name: [_cell(row[name], "boolean") for row in rows] for name in _SEEN}, None)

    def _tests_of(self, group: Group, corpus: CorpusSource) -> list[Test]:
        return [test for test in self.model(group).simulation.tests.values() if corpus.name in test.presented]

    @cached_property
    def _tables(self) -> _Tables:
        return _Tables(self.folder, self.manifest)

    def _is_drawn(self, group: Group, corpus: CorpusSource) -> bool:
        return isinstance(self.model(group).simulation.definitions[corpus.name], Generate | Mix)

    def _is_as_recorded(self, group: Group, corpus: CorpusSource, subject: int) -> bool:
        if not self._is_drawn(group, corpus):
            return True
        items = self._drawn_again(group, corpus, subject).items
        named = [(csv_cell(item.columns.get("item", n)), item) for n, item in enumerate(items, 1)]
        drawn = {(name, format_sentence(item.words)) for name, item in named}
        drawn |= {
            (name, f"{format_message(item.message)} {format_event(item.message)}") for name, item in named
        }
        return drawn.issuperset(self._recorded(group, corpus, subject))

    def _recorded(self, group: Group, corpus: CorpusSource, subject: int) -> Iterator[tuple[str, str]]:
        """Each item's name with its sentence and, again, with its message."""
        for test in self._tests_of(group, corpus):
            for row in self._tables.items(test, group, subject):
                if test.corpus is corpus:
                    yield csv_cell(row["item"]), row["sentence"]
                    if isinstance(test.options, Produce):
                        yield csv_cell(row["item"]), f"{row['message']} {row['event']}"
                if test.priming and test.priming.options.corpus.name == corpus.name:
                    yield csv_cell(row["prime.item"]), row["prime.sentence"]

    def _restored(self, group: Group, corpus: CorpusSource, subject: int) -> Sample:
        """Only a `produce` table has the messages, and one with primes lacks some items and all fillers."""
        tests = self._tests_of(group, corpus)
        needs_messages = any(test.options.stated_message for test in tests)
        producing = [test for test in tests if isinstance(test.options, Produce)]
        whole = producing or ([] if needs_messages else tests)
        test = next((each for each in whole if self._tables.items(each, group, subject)), None)
        if test is None or any(each.priming for each in tests):
            raise lost(corpus)
        rows = self._tables.items(test, group, subject)
        items = [self._tables.item(test, row) for row in rows]
        by_name = {corpus_language.language.name: corpus_language for corpus_language in corpus.languages}
        first = next(iter(corpus.languages), None)
        return Sample(items, [by_name.get(str(item.columns.get("language")), first) for item in items])


class _Tables:
    """What the tests' tables say of their items."""

    def __init__(self, folder: RunFolder, manifest: Manifest) -> None:
        self._folder, self._manifest = folder, manifest
        self._kinds = manifest.outcome.tables if manifest.outcome else {}
        self._rows: dict[str, dict[tuple[str, ...], list[Row]]] = {}

    def items(self, test: Test, group: Group, subject: int) -> list[Row]:
        """A row for each item, or pair, that the subject was shown."""
        if test.name not in self._rows:
            self._rows[test.name] = self._read(test)
        return self._rows[test.name].get((group.variant, str(subject), *group.swept.values()), [])

    def _read(self, test: Test) -> dict[tuple[str, ...], list[Row]]:
        import pandas as pd

        header = list(self._kinds.get(path := table_path(test.name), ()))
        if "sentence" not in test.columns or not header:
            return {}
        keys = ["variant", "subject", *header[len(KEYS) :][: len(self._manifest.sweep)]]
        own = [name for name in dict.fromkeys([*_OF_ITEMS, *test.carried.values()]) if name in header]
        marks = ["position", "critical"] if "critical" in test.columns else []
        with reading(self._folder.path / path):
            frame = pd.read_csv(
                self._folder.path / path, usecols=keys + own + marks, dtype=str, na_filter=False
            )
        if marks:
            marked = frame["position"].where(frame["critical"] == "TRUE")
            frame["critical"] = marked.groupby([frame[name] for name in (*keys, "item")]).transform("first")
        rows: dict[tuple[str, ...], list[Row]] = {}
        found: list[Any] = frame.drop_duplicates(keys + own).fillna("").to_dict("records")
        for row in found:
            rows.setdefault(tuple(row[name] for name in keys), []).append(row)
        return rows

    def item(self, test: Test, row: Row) -> Item:
        kinds = self._kinds[table_path(test.name)]
        columns = {
            name: _cell(row[shown], kinds[shown]) for name, shown in test.carried.items() if row[shown]
        }
        message = parse_message(row["message"], row["event"]) if isinstance(test.options, Produce) else None
        critical = int(row["critical"]) - 1 if "critical" in test.columns and row["critical"] else None
        return Item(tuple(row["sentence"].split()), message, columns, critical)


def _cell(text: str, kind: str) -> Cell:
    if not text:
        return None
    return {"boolean": "TRUE".__eq__, "integer": int, "number": float}.get(kind, str)(text)  # type: ignore[no-any-return,operator]
