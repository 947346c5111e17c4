"""Reads a run folder of format 1, which connlang 1.0 wrote. It has no `model/`, `items/` or `records/`.

Its model is checked again from its sources. Its items are drawn again, and are used only if they have the
sentences and messages that its tables show. `weights_file` gives its weights their present names.
"""

from __future__ import annotations

import csv
import json
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from connlang.corpus.notation import format_event, format_message, format_sentence
from connlang.model.data.sources import CorpusSample, CorpusSource
from connlang.procedures.produce import Produce
from connlang.runs.store import items_file
from connlang.runs.store.check_file import Check
from connlang.runs.store.contents import Contents, lost
from connlang.runs.store.folder import table_path
from connlang.runs.store.manifest import Group
from connlang.runs.store.model_file import Data, model_data
from connlang.runs.store.storage import damaged, reading


class Format1Contents(Contents):
    def _model_data(self, group: Group, path: str) -> Data:
        simulation = self._sources.simulation(group)
        if vars(simulation.vocabulary.units) != group.inventories:
            raise damaged("its sources no longer give the units that it was trained with")
        data: Data = json.loads(json.dumps(model_data(simulation, self._sources.tallies(group))))
        return data

    def digest(self, group: Group, corpus: str, subject: int) -> str | None:
        simulation = self.model(group).simulation
        items = self._sample(group, simulation.corpora[corpus], subject).items
        return items_file.training_digest(items, simulation.learned_columns)

    def check(self, group: Group) -> Check | None:
        return None

    def _sample(self, group: Group, corpus: CorpusSource, subject: int) -> CorpusSample:
        """Draws a corpus again, if the tables of the tests show that items are still drawn as they were."""
        if not self._is_as_recorded(group, subject):
            raise lost(corpus)
        drawn = self._drawn_again(group, corpus, subject)
        if not any(corpus.name in test.presented for test in self.model(group).simulation.tests.values()):
            return drawn
        source = self._sources.simulation(group).corpora[corpus.name]
        return items_file.unpacked_items(items_file.packed_items(source, drawn), corpus)

    def _is_as_recorded(self, group: Group, subject: int) -> bool:
        for test in self.model(group).simulation.tests.values():
            items = self._drawn_again(group, test.corpus, subject).items
            drawn = {
                (format_sentence(i.words), format_message(i.message), format_event(i.message)) for i in items
            }
            size = 3 if isinstance(test.options, Produce) else 1  # only `produce` shows the message
            shown = self._shown[test.name, group.variant, str(subject), *group.swept.values()]
            if not {each[:size] for each in shown} <= {each[:size] for each in drawn}:
                return False
        return True

    @cached_property
    def _shown(self) -> dict[tuple[str, ...], set[tuple[str, ...]]]:
        """The sentence, message and event of each row, by test, variant, subject and swept values."""
        shown = defaultdict[tuple[str, ...], set[tuple[str, ...]]](set)
        if self.manifest.outcome is None:
            return shown
        for path, columns in self.manifest.outcome.tables.items():
            if "sentence" not in columns or path != table_path(test := Path(path).stem):
                continue
            keys = ["variant", "subject", *list(columns)[3 : 3 + len(self.manifest.sweep)]]
            with reading(file := self.folder.path / path), file.open(encoding="utf-8", newline="") as stream:
                for row in csv.DictReader(stream):
                    said = row["sentence"], row.get("message", ""), row.get("event", "")
                    shown[test, *(row[key] for key in keys)].add(said)
        return shown
