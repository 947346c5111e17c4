"""Matches the groups of a design with those of the finished run that it extends."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from connlang.base.errors import Mistake, counted, listing
from connlang.model.settings import same_setting
from connlang.model.stages import Stage
from connlang.runs.changes import Comparison, ModelChange
from connlang.runs.earlier import EarlierGroup
from connlang.runs.spec import RunSpec
from connlang.runs.store.checkpoints import Checkpoints
from connlang.runs.store.items_file import training_digest
from connlang.runs.store.manifest import Group, KeptCheckpoint, Manifest
from connlang.runs.store.reader import SavedRun
from connlang.runs.store.start_file import read_start
from connlang.semantics.options import as_written
from connlang.study.simulation import Simulation
from connlang.training.position import Moment
from connlang.training.subject import code_seeds

_HINT = "undo the change, make it a `variant`, or train into another folder"
_OTHER_VECTORS = "its file has changed, or symbols that drew one vector are now drawn apart: train afresh"


class Extension(NamedTuple):
    """The new manifest, with the checkpoints that it keeps; and what each of its groups goes on from."""

    manifest: Manifest
    earlier: dict[str, EarlierGroup]


def plan_extension(spec: RunSpec, run: SavedRun) -> Extension:
    """Matches each saved group with one of the design's, and raises a mistake if one has no match."""
    for name in ("seed", "backend", "dtype"):
        if (before := getattr(run.manifest, name)) != (now := getattr(spec.manifest, name)):
            message = f"cannot extend: the run had the {name} `{before}`, and now has `{now}`"
            raise Mistake(message, hint="leave that out, or train into another folder")
    pairs: dict[str, _GroupPair] = {}
    for old in run.manifest.groups:
        changes = []
        for new in _candidates(old, spec, run.manifest.plain):
            pair = _GroupPair(run, old, spec, new)
            if change := next(pair.changes(), None):
                changes.append(change)
            else:
                pairs[new.folder] = pair
        if not any(pair.old is old for pair in pairs.values()):
            raise _refusal(old, changes, len(run.manifest.groups) > 1)
    kept = {folder: pair.kept() for folder, pair in pairs.items()}
    groups = []
    for group in spec.manifest.groups:
        if group.folder not in kept:  # a new group gets the checkpoints of the one that is most like it
            model = min(pairs.values(), key=lambda pair: pair.new.variant != group.variant)
            kept[group.folder] = tuple(each for each in kept[model.new.folder] if not each.subjects)
        groups.append(replace(group, kept=kept[group.folder]))
    earlier = {folder: pair.earlier() for folder, pair in pairs.items()}
    return Extension(replace(spec.manifest, groups=tuple(groups)), earlier)


def _candidates(old: Group, spec: RunSpec, plain: str) -> list[Group]:
    """Returns the new groups that may go on from the old one, whose run called its plain model `plain`.

    There are several if a parameter is newly swept, and then any that has its old value comes first.
    """
    variant = spec.manifest.plain if old.variant == plain else old.variant

    def has(new: Group, name: str, value: str) -> bool:
        return same_setting(value, new.swept.get(name) or new.parameters.get(name, ""))

    groups = [
        new
        for new in spec.manifest.groups
        if new.variant == variant and all(has(new, name, value) for name, value in old.swept.items())
    ]
    return sorted(groups, key=lambda new: not all(has(new, n, old.parameters.get(n, "")) for n in new.swept))


class _GroupPair:
    """A saved group, and a group of the design that may go on from it."""

    def __init__(self, run: SavedRun, old: Group, spec: RunSpec, new: Group) -> None:
        self.run, self.old, self.spec, self.new = run, old, spec, new
        self._number, self._subjects = run.manifest.groups.index(old), range(1, old.subjects + 1)
        self._failed = {each.subject for each in run.outcome.failures if each.group == self._number}
        self._comparison = cache(self._compare)

    def _compare(self, subject: int) -> Comparison:
        before, now = self.run.simulation(self.old, subject), self.spec.simulation(self.new, subject)

        def has_same_items(corpus: str) -> bool:
            if subject > 1:  # their items are compared as they are drawn for training
                return True
            self.spec.focus(self.new, subject)
            items = now.corpora[corpus].sample(self.spec.manifest.seed, subject).items
            return self.run.contents.digest(self.old, corpus, subject) == training_digest(
                items, now.learned_columns
            )

        last = max(self.run.outcome.last_updates[self._number])
        if self._failed:
            last = max(last, sum(stage.updates or 0 for stage in before.stages))
        return Comparison(before, now, last, has_same_items)

    def changes(self) -> Iterator[ModelChange]:
        if self.new.subjects < self.old.subjects:
            text = (
                f"the run has {counted(self.old.subjects, 'subject')}, and cannot have {self.new.subjects:,}"
            )
            yield ModelChange(text, hint=f"ask for {self.old.subjects} or more")
        for subject in self._subjects:
            if subject == 1 or self.old.drawn or self.new.drawn:
                yield from self._comparison(subject).changes()
            yield from self._changed_vectors(subject)

    def _changed_vectors(self, subject: int) -> Iterator[ModelChange]:
        before, now = self.run.simulation(self.old, subject), self.spec.simulation(self.new, subject)
        has_start = before.origin and before.vocabulary.codes
        start = read_start(self.run.checkpoints(self.old, subject)) if has_start else None
        seeds = code_seeds(self.spec.manifest.seed, subject, start)
        for name, code in now.vocabulary.codes.items():
            if (was := before.vocabulary.codes.get(name)) is None:
                continue
            symbols = (code.apart if was.apart is None else was.apart) or ()
            is_same = np.array_equal(was.vectors(symbols, seeds, False), code.vectors(symbols, seeds, False))
            if not is_same or (was.file and was.file.data) != (code.file and code.file.data):
                yield ModelChange(f"the code `{name}` had other vectors", code.options.span, _OTHER_VECTORS)

    def earlier(self) -> EarlierGroup:
        start = as_written(origin.options) if (origin := self._comparison(1).old.origin) else None
        redoes_end = any(self._comparison(subject).redoes_end for subject in self._subjects)
        old, manifest = self.old, self.run.manifest
        return EarlierGroup(old.folder, manifest.format, old.subjects, redoes_end, start, manifest.setup)

    def kept(self) -> tuple[KeptCheckpoint, ...]:
        """Returns the old checkpoints that the new model may lack. New subjects get those that all had."""
        owners = defaultdict(list)
        for subject in self._subjects:
            for checkpoint in self._kept_by(subject).items():
                owners[checkpoint].append(subject)
        finished = set(self._subjects) - self._failed
        return tuple(
            KeptCheckpoint(at, tests, () if finished.issubset(subjects) else tuple(subjects))
            for (at, tests), subjects in sorted(owners.items())
        )

    def _kept_by(self, subject: int) -> dict[Moment, tuple[str, ...]]:
        """Returns that subject's checkpoints to keep, each with the tests that ran since it was the end."""
        comparison, checkpoints = self._comparison(subject), self.run.checkpoints(self.old, subject)
        old, new = comparison.old, comparison.new
        kept, updates = self.old.kept_for(subject), checkpoints.updates()
        if subject in self._failed:  # its last weights are those from before it diverged, and no checkpoint
            updates = updates[:-1]
        elif comparison.goes_on:
            end = _end_of(comparison.done, checkpoints)
            kept[end] = tuple(name for name, test in old.tests.items() if "end" in test.times)
        dropped = old.checkpoints - new.checkpoints
        is_respaced = _spacing(old) != _spacing(new)[: len(old.stages)]
        moments: list[Moment] = [
            ("update", n) for n in updates[1:] if is_respaced or ("update", n) in dropped
        ]
        if any(unit == "epoch" for unit, _ in dropped):
            moments += dropped & {("epoch", checkpoints.record(n).position.epoch) for n in updates[1:]}
        return dict.fromkeys(moments, ()) | kept


def _end_of(stages: Sequence[Stage], checkpoints: Checkpoints) -> Moment:
    """Returns where training ended: at an epoch if its length was given in those, and else at an update."""
    update = checkpoints.updates()[-1]
    if checkpoints.is_finished and stages and stages[-1].epochs:
        epoch = checkpoints.record(update).position.epoch
        if epoch is not None and (isinstance(epoch, int) or not stages[-1].stop):
            return "epoch", epoch
    return "update", update


def _spacing(simulation: Simulation) -> list[tuple[int | None, float | None]]:
    return [(stage.test_every, stage.test_epochs) for stage in simulation.stages]


def _refusal(old: Group, changes: list[ModelChange], has_others: bool) -> Mistake:
    if not changes:
        message = f"cannot extend: the run has {old.label}, which would be lost"
        return Mistake(
            message, hint="keep all of its variants and swept values, or train into another folder"
        )
    text, span, hint = changes[0]
    return Mistake(
        f"cannot extend: {text}" + (f" (in {old.label})" if has_others else ""), span, hint or _HINT
    )


def notes_of(extension: Extension, run: SavedRun) -> Iterator[str]:
    """Yields what the user should know as an extension begins."""
    if not run.checkpoints(run.manifest.groups[0], 1).is_finished:
        yield "note: this run has no records to go on from, so it is trained once more"
    had = {each.at for group in run.manifest.groups for each in group.kept if each.tests}
    kept = [each for group in extension.manifest.groups for each in group.kept if each.at not in had]
    if tests := sorted({name for each in kept for name in each.tests}):
        yield f"note: {listing(tests)} will have rows at the old end too; the column `update` tells which"
