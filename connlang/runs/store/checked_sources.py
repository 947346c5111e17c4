"""Checks a run's model from the sources that the run keeps."""

from __future__ import annotations

from connlang.base.files import Files, Snapshot
from connlang.claims.tally import Tally
from connlang.corpus.first_rules import FIRST_RULES
from connlang.corpus.reading import PRESENT_RULES, ReadingRules
from connlang.model.data.corpora import CorpusCache
from connlang.model.data.sources import CorpusSource
from connlang.runs.store.manifest import Group, Manifest
from connlang.study.check import Study, check_study
from connlang.study.claims import tallies_of
from connlang.study.simulation import Simulation


class CheckedSources:
    """What the sources of a run mean to this version of connlang. Each study is checked when it is needed."""

    def __init__(self, manifest: Manifest, snapshot: Snapshot) -> None:
        self.manifest, self.snapshot = manifest, snapshot
        self._files, self._corpus_cache = Files(snapshot), CorpusCache(reading_rules(manifest))
        self._studies: dict[tuple[object, ...], Study] = {}
        self._in_focus: Study | None = None

    def study(self, group: Group, subject: int = 1) -> Study:
        number = group.model_of(subject)
        if (key := (*group.swept.values(), number)) not in self._studies:
            file, settings = self._files[self.manifest.sources.model], self.manifest.parameters | group.swept
            variants = {each.variant for each in self.manifest.groups}
            self._studies[key] = check_study(
                file, self._files, settings, self._corpus_cache, self.manifest.seed, number, variants
            )
        return self._studies[key]

    def simulation(self, group: Group, subject: int = 1) -> Simulation:
        return self.study(group, subject).simulation(group.variant)

    def tallies(self, group: Group) -> tuple[Tally, ...]:
        return tallies_of(self.study(group).claims, group.variant)

    def focus(self, group: Group, subject: int) -> None:
        """Lets go of the items that only other swept or drawn values need, or memory would grow."""
        study = self.study(group, subject)
        if self._in_focus is not None and self._in_focus is not study:
            for source in sources_in(self._in_focus) - sources_in(study):
                source.forget()
        self._in_focus = study


def reading_rules(manifest: Manifest) -> ReadingRules:
    return FIRST_RULES if manifest.has_first_rules else PRESENT_RULES


def sources_in(study: Study) -> set[CorpusSource]:
    """Returns the corpora of all variants, with those that they are made from."""
    corpora = (source for simulation in study.simulations.values() for source in simulation.corpora.values())
    return {each for source in corpora for each in source.with_inner()}
