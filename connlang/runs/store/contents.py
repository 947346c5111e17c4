"""What a run folder says of itself: each group's model, and the items that each subject was shown."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial

from connlang.base.errors import Mistake
from connlang.base.files import File, Files, Snapshot
from connlang.claims.claim import Claim
from connlang.claims.tally import Tally
from connlang.executors.checks import Checks
from connlang.language import CheckedGrammar, load_grammar
from connlang.model.data.corpora import CorpusCache
from connlang.model.data.sources import CorpusSample, CorpusSource
from connlang.runs.store import items_file
from connlang.runs.store.check_file import Check, unpacked_check
from connlang.runs.store.checked_sources import CheckedSources
from connlang.runs.store.checkpoints import Checkpoints
from connlang.runs.store.folder import CHECK, RunFolder, model_path
from connlang.runs.store.manifest import Group, Manifest
from connlang.runs.store.model_file import Data, ModelReader, StoredModel
from connlang.runs.store.records import ItemsRecord, Record
from connlang.runs.store.storage import damaged, from_json, reading
from connlang.runs.store.stored_corpus import CorpusLost
from connlang.study.claims import check_claims
from connlang.study.simulation import GrammarFile
from connlang.training.fingerprints import CorpusSummary
from connlang.training.saved_draws import Presentation


class Contents:
    """The models and items of a folder in the present format.

    Its sources are read only for a grammar or a training corpus.
    """

    def __init__(self, folder: RunFolder, manifest: Manifest) -> None:
        self.folder, self.manifest = folder, manifest
        self._models: dict[str, StoredModel] = {}
        self._grammars = CorpusCache()

    def checkpoints(self, group: Group, subject: int) -> Checkpoints:
        return Checkpoints(self.folder.store, group.folder, subject)

    @cached_property
    def snapshot(self) -> Snapshot:
        return self.folder.snapshot(self.manifest.sources)

    @cached_property
    def _sources(self) -> CheckedSources:
        return CheckedSources(self.manifest, self.snapshot)

    def model(self, group: Group, subject: int = 1) -> StoredModel:
        if (path := model_path(group.folder, group.model_of(subject))) not in self._models:
            reader = ModelReader(path, self._grammar, partial(self._sample, group), self._file)
            with reading(self.folder.path / path):
                model = reader.read(self._model_data(group, path))
                Checks(model.simulation.network.ir, self.manifest.dtype)
            self._models[path] = model
        return self._models[path]

    def _model_data(self, group: Group, path: str) -> Data:
        data: Data = json.loads(self.folder.store.read(path))
        return data

    def claims(self, group: Group) -> list[Claim]:
        """The `result` and `expect` lines under the group's swept values, read again from the sources."""
        files, groups = (
            Files(self.snapshot),
            (each for each in self.manifest.groups if each.swept == group.swept),
        )
        simulations = {each.variant: self.model(each).simulation for each in groups}
        return check_claims(files[self.manifest.sources.model], files, simulations)

    def records(self, group: Group, subject: int, tallies: Iterable[Tally]) -> Iterable[Record]:
        """Returns a finished subject's records, which have those tallies if the run worked them out."""
        return self.checkpoints(group, subject).records()

    def _file(self, key: str) -> File:
        return Files(self.snapshot)[key]

    def _grammar(self, file: GrammarFile) -> CheckedGrammar:
        files = Files(self.snapshot)
        return self._grammars.get(
            file, lambda: load_grammar(files[file.key], files, file.settings, on_demand=True)
        )

    @cached_property
    def _digests(self) -> dict[str, list[dict[str, str]]]:
        with reading(self.folder.path / items_file.DIGESTS):
            return from_json(self.folder.store.read(items_file.DIGESTS), dict[str, list[dict[str, str]]])

    def digests(self, group: Group) -> list[dict[str, str]]:
        """Returns for each subject of a finished run the digests of its items, by corpus."""
        with reading(self.folder.path / items_file.DIGESTS):
            return self._digests[group.folder]

    def digest(self, group: Group, corpus: str, subject: int) -> str | None:
        """Returns the digest of a subject's items from that corpus, if it was trained or tested on them."""
        if not self.manifest.finished:
            return None
        with reading(self.folder.path / items_file.DIGESTS):
            return self._digests[group.folder][subject - 1].get(corpus)

    def _sample(self, group: Group, corpus: CorpusSource, subject: int) -> CorpusSample:
        if corpus.name not in group.items:
            if not self._has_its_digest(
                sample := self._drawn_again(group, corpus, subject), group, corpus, subject
            ):
                raise lost(corpus)
            return sample
        path = items_file.items_path(group, corpus, subject)
        with reading(self.folder.path / path):
            sample = items_file.unpacked_items(self.folder.store.read(path), corpus)
        if not self._has_its_digest(sample, group, corpus, subject):
            raise damaged(f"`{self.folder.path / path}` has been changed")
        return sample

    def _has_its_digest(self, sample: CorpusSample, group: Group, corpus: CorpusSource, subject: int) -> bool:
        columns = self.model(group).simulation.learned_columns
        return self.digest(group, corpus.name, subject) in (
            None,
            items_file.training_digest(sample.items, columns),
        )

    def _drawn_again(self, group: Group, corpus: CorpusSource, subject: int) -> CorpusSample:
        sources = self._sources
        try:
            sources.focus(group, subject)
            return sources.simulation(group, subject).corpora[corpus.name].sample(self.manifest.seed, subject)
        except Mistake as mistake:
            raise lost(corpus, mistake.diagnostics[0].message) from None

    def check(self, group: Group) -> Check | None:
        if not self.manifest.finished:
            return None
        with reading(self.folder.path / CHECK):
            return unpacked_check(self.folder.store.read(CHECK), group.folder)


@dataclass(frozen=True)
class SubjectContents:
    """The `SavedDraws` of one subject in a run folder."""

    contents: Contents
    group: Group
    subject: int

    @property
    def _items_record(self) -> ItemsRecord | None:
        """What was known before training. A subject has none until it is finished."""
        checkpoints = self.contents.checkpoints(self.group, self.subject)
        return checkpoints.record(0).opening if checkpoints.is_finished else None

    def summary(self, corpus: CorpusSource) -> CorpusSummary | None:
        trained = record.trained_on.get(corpus.name) if (record := self._items_record) else None
        return items_file.read_summary(self.contents.folder.store, trained.summary) if trained else None

    def unknown_words(self) -> list[dict[str, float]] | None:
        return record.unknown_words if (record := self._items_record) else None

    def presentation(self, name: str, corpus: CorpusSource) -> Presentation | None:
        folder = self.contents.folder
        test = self.contents.model(self.group, self.subject).simulation.tests.get(name)
        if not (test and test.corpus is corpus and (test.priming or "seen_sentence" in test.measured)):
            return None
        path = items_file.presentations_path(self.group.folder, self.subject)
        with reading(folder.path / path):
            return items_file.unpacked_presentations(folder.store.read(path))[name]


def lost(
    corpus: CorpusSource, cause: str = "this connlang, NumPy or tokeniser gives other items"
) -> CorpusLost:
    message = f"the run does not hold the corpus `{corpus.name}`, and it cannot be drawn again: {cause}"
    return CorpusLost(message, hint="use the versions that run.json names")
