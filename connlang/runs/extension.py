"""Matches the groups of a design with those of the finished run that it extends."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

from connlang.base.errors import Mistake, counted, listing
from connlang.model.settings import same_setting
from connlang.runs.changes import Change, Comparison
from connlang.runs.earlier import EarlierGroup
from connlang.runs.reuse_keys import corpus_key
from connlang.runs.spec import RunSpec
from connlang.runs.store.checkpoints import Checkpoints
from connlang.runs.store.folder import TESTS, RunFolder, table_path
from connlang.runs.store.items_file import training_digest
from connlang.runs.store.manifest import Group
from connlang.runs.store.reader import SavedRun
from connlang.runs.store.values_json import as_written

_HINT = "undo the change, make it a `variant`, or train into another folder"


def extended_groups(spec: RunSpec, run: SavedRun) -> dict[str, EarlierGroup]:
    """By the folder of each new group, the saved one that it goes on from. All saved ones must be kept."""
    for name in ("seed", "backend", "dtype"):
        if (before := getattr(run.manifest, name)) != (now := getattr(spec.manifest, name)):
            message = f"cannot extend: the run had the {name} `{before}`, and now has `{now}`"
            raise Mistake(message, hint="leave that out, or train into another folder")
    found: dict[str, EarlierGroup] = {}
    for old in run.manifest.groups:
        changes = []
        for new in _candidates(old, spec):
            comparison = _comparison(run, old, spec, new, 1)
            others = range(2, min(old.subjects, new.subjects) + 1) if old.drawn or new.drawn else ()
            of_others = (each for k in others for each in _comparison(run, old, spec, new, k).changes())
            if change := next(chain(_changes(old, new, comparison), of_others), None):
                changes.append(change)
            else:
                start = as_written(origin.options) if (origin := comparison.old.origin) else None
                has_records = run.manifest.format > 1
                found[new.folder] = EarlierGroup(
                    old.folder, old.subjects, has_records, comparison.is_lengthened, start
                )
        if not any(each.folder == old.folder for each in found.values()):
            raise _refusal(old, changes, len(run.manifest.groups) > 1)
    return found


def _candidates(old: Group, spec: RunSpec) -> list[Group]:
    """More than one if a parameter is newly swept; first comes any that has its old value."""

    def has(new: Group, name: str, value: str) -> bool:
        return same_setting(value, new.swept.get(name) or new.parameters.get(name, ""))

    groups = [
        new
        for new in spec.manifest.groups
        if new.variant == old.variant and all(has(new, name, value) for name, value in old.swept.items())
    ]
    return sorted(groups, key=lambda new: not all(has(new, n, old.parameters.get(n, "")) for n in new.swept))


def _comparison(run: SavedRun, old: Group, spec: RunSpec, new: Group, subject: int) -> Comparison:
    before, now = run.simulation(old, subject), spec.simulation(new, subject)

    def has_same_items(corpus: str) -> bool:
        if run.manifest.format > 1:
            trained = run.checkpoints(old, subject).opening().trained_on.get(corpus)
            if trained and trained.key == corpus_key(spec, now, corpus):
                return True
        spec.focus(new, subject)
        items = now.corpora[corpus].sample(spec.manifest.seed, subject).items
        digest = run.contents.digest(old, corpus, subject) if corpus in before.corpora else None
        return digest == training_digest(items, now.learned_columns)

    last_update = max(run.outcome.last_updates[run.manifest.groups.index(old)])
    has_failed = any(run.manifest.groups[each.group] == old for each in run.outcome.failures)
    planned = sum(stage.updates or 0 for stage in before.stages)
    return Comparison(before, now, max(last_update, planned * has_failed), has_same_items)


def _changes(old: Group, new: Group, comparison: Comparison) -> Iterator[Change]:
    if new.subjects < old.subjects:
        text = f"the run has {counted(old.subjects, 'subject')}, and cannot have {new.subjects:,}"
        yield Change(text, hint=f"ask for {old.subjects} or more")
    yield from comparison.changes()


def _refusal(old: Group, changes: list[Change], has_others: bool) -> Mistake:
    if not changes:
        message = f"cannot extend: the run has {old.label}, which would be lost"
        return Mistake(
            message, hint="keep all of its variants and swept values, or train into another folder"
        )
    text, span, hint = changes[0]
    return Mistake(
        f"cannot extend: {text}" + (f" (in {old.label})" if has_others else ""), span, hint or _HINT
    )


def notes_before(run: SavedRun) -> Iterator[str]:
    if run.manifest.format == 1:
        yield "note: this run is of format 1, with no records to go on from, so it is trained once more"


def notes_after(
    earlier: SavedRun, spec: RunSpec, place: RunFolder, groups: dict[str, EarlierGroup]
) -> Iterator[str]:
    """What the earlier run had, but a fresh run of the new model has not."""
    if tests := [name for name in earlier.tests if table_path(name) not in spec.columns]:
        yield f"note: the model no longer has the test {listing(tests)}, so its table is gone from `{TESTS}`"
    kept: dict[tuple[str, int], set[int]] = {}
    for new in (group for group in spec.manifest.groups if group.folder in groups):
        for subject in range(1, groups[new.folder].subjects + 1):
            updates = Checkpoints(place.store, new.folder, subject).updates()
            kept.setdefault((groups[new.folder].folder, subject), set()).update(updates)
    by_folder = {group.folder: group for group in earlier.manifest.groups}
    gone = {
        update
        for (folder, subject), updates in kept.items()
        for update in earlier.checkpoints(by_folder[folder], subject).updates()
        if update not in updates
    }
    if gone:
        yield (
            f"note: the model now has no checkpoint at update {listing(sorted(gone), 'or', most=4)}, so "
            "its rows and weights are gone; `test_every` or a test's `at` would bring them back"
        )
