"""Saves a subject's corpora before it trains. An extension draws a training corpus only if it must."""

from __future__ import annotations

from connlang.base.errors import Diagnostic, Mistake
from connlang.model.data.sources import Sample
from connlang.runs.earlier import EarlierSubject
from connlang.runs.reuse_keys import corpus_key
from connlang.runs.spec import RunSpec
from connlang.runs.store import items_file
from connlang.runs.store.check_file import items_to_check
from connlang.runs.store.manifest import Group
from connlang.runs.store.records import Opening, TrainingCorpus
from connlang.runs.store.storage import Store
from connlang.training.subject import Subject


class SubjectCorpora:
    """A subject's training corpora.

    Making it gives the subject the summaries that the earlier run has of unchanged corpora.
    """

    def __init__(
        self,
        spec: RunSpec,
        group: Group,
        subject: Subject,
        store: Store,
        earlier: EarlierSubject | None,
    ) -> None:
        self._group, self._subject, self._store, self._earlier = group, subject, store, earlier
        self._simulation = simulation = subject.simulation
        self._keys = {stage.corpus: corpus_key(spec, simulation, stage.corpus) for stage in simulation.stages}
        before = earlier.opening.trained_on if earlier else {}
        self._unchanged = {name: each for name, each in before.items() if each.key == self._keys.get(name)}
        if earlier:
            summaries = {name: earlier.summary(name) for name in self._unchanged}
            subject.saved_summary = lambda corpus: summaries.get(corpus.name)

    def _sample(self, name: str) -> Sample:
        return self._subject.sample(self._simulation.corpora[name])

    def save(self, lengths: tuple[int, ...]) -> Opening:
        digests = {name: self._digest(name) for name in dict.fromkeys([*self._keys, *self._group.items])}
        self._refuse_other_items(digests)
        for name in self._group.items:
            corpus = self._simulation.corpora[name]
            if not self._store.has(path := items_file.items_path(self._group, corpus, self._subject.number)):
                self._store.write(path, items_file.packed_items(corpus, self._sample(name)))
        first, earlier = next(iter(digests), None), self._earlier
        if earlier and first in self._unchanged and first == next(iter(earlier.opening.digests)):
            checked = earlier.opening.items_to_check
        else:
            checked = items_to_check(self._sample(first).items if first else ())
        return Opening(lengths, digests, {name: self._trained(name) for name in self._keys}, checked)

    def _digest(self, name: str) -> str:
        if self._earlier and name in self._unchanged:
            return self._earlier.opening.digests[name]
        return items_file.training_digest(self._sample(name).items, self._simulation.learned_columns)

    def _trained(self, name: str) -> TrainingCorpus:
        path = items_file.write_summary(self._store, self._subject.summary(self._simulation.corpora[name]))
        return self._unchanged.get(name) or TrainingCorpus(
            self._keys[name], path, bool(self._sample(name).warnings)
        )

    def _refuse_other_items(self, digests: dict[str, str]) -> None:
        if self._earlier:
            for name in self._simulation.corpora_trained_on(self._earlier.stages_begun):
                if self._earlier.opening.digests.get(name) != digests[name]:
                    raise Mistake(
                        f"cannot extend: the corpus `{name}` no longer has the items on which "
                        f"subject {self._subject.number} was trained",
                        self._simulation.corpora[name].span,
                        "its grammar or file has changed, or this version of NumPy or connlang draws others",
                    )

    def warnings(self) -> list[Diagnostic]:
        """Those of the training corpora."""
        names = (
            name for name in self._keys if name not in self._unchanged or self._unchanged[name].has_warnings
        )
        return [warning for name in names for warning in self._sample(name).warnings]
