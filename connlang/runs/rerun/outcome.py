"""Compares what `run.json` and `items/digests.json` say with what a rerun found."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

from connlang.base.errors import Mistake
from connlang.claims.averages import Average
from connlang.runs.differences import differences
from connlang.runs.rerun.findings import Finding, both_values, difference, measures_agree, shown
from connlang.runs.store.folder import MANIFEST
from connlang.runs.store.items_file import DIGESTS
from connlang.runs.store.manifest import FORMAT, Failure, Judgement, Result
from connlang.runs.store.reader import SavedRun

_Entry = Average | Result | Judgement | Failure
# Formats 1 and 2 lack these fields, or word them otherwise.
_NEWER = ("left_out", "has_value", "over", "notes", "text")


def compare_items(run: SavedRun, rerun: SavedRun) -> Finding:
    """Returns whether each subject had the same items, by their digests."""
    stored = {group.label: group for group in run.manifest.groups}
    for group in rerun.manifest.groups:
        try:
            had = run.contents.digests(stored[group.label]) if group.label in stored else []
        except Mistake:
            return difference(DIGESTS, "it is missing, or cannot be read", is_edited=True)
        for subject, (was, now) in enumerate(zip(had, rerun.contents.digests(group), strict=False), 1):
            if other := [name for name in now if was.get(name, now[name]) != now[name]]:
                whose = f"subject {subject} of {group.label}"
                return difference(DIGESTS, f"{whose} had other items of the corpus `{other[0]}`")
    return Finding(DIGESTS, "the same items, in training and in tests")


def compare_outcomes(run: SavedRun, rerun: SavedRun, subjects: int | None) -> Iterator[Finding]:
    """Yields a finding for each list in `run.json`. With only some `subjects`, only failures compare."""
    old, new = run.outcome, rerun.outcome
    is_older = run.manifest.format < FORMAT
    failures = [each for each in old.failures if subjects is None or each.subject <= subjects]
    lists: dict[str, tuple[Sequence[_Entry], Sequence[_Entry]]] = {
        "diverged subject": (failures, new.failures)
    }
    if subjects is None:
        had = {(each.test, each.measure) for each in old.averages}
        averages = [each for each in new.averages if not is_older or (each.test, each.measure) in had]
        lists |= {
            "mean": (old.averages, averages),
            "result": (old.results, new.results),
            "verdict": (old.expectations, new.expectations),
        }
    for noun, (stored, fresh) in lists.items():
        part = f"{MANIFEST}, {noun}s"
        free = (*_NEWER, "low", "high") if noun == "mean" else _NEWER
        if found := next(_differences(stored, fresh, free if is_older else (), is_older), None):
            yield difference(part, found)
        elif fresh:
            yield Finding(part, f"agree ({len(fresh):,})")
    for group, was, now in zip(rerun.manifest.groups, old.last_updates, new.last_updates, strict=False):
        for subject, ends in enumerate(zip(was, now, strict=False), 1):
            if ends[0] != ends[1]:
                text = f"subject {subject} of {group.label}: {both_values(*ends)}"
                yield difference(f"{MANIFEST}, last updates", text)
                return


def _differences(
    stored: Sequence[_Entry], fresh: Sequence[_Entry], free: Sequence[str], is_older: bool
) -> Iterator[str]:
    for number, (old, new) in enumerate(zip_longest(stored, fresh), 1):
        if old is None or new is None or _name(old) != _name(new):
            yield f"number {number}: {both_values(old and _name(old), new and _name(new))}"
            continue
        for path, before, after, _ in differences(old, new):
            for field, was, now in _disagreements(path[-1], before, after):
                if field not in free and not (is_older and _is_cut_at_range(field, was, now)):
                    yield f"number {number} ({shown(_name(old))}), `{field}`: {both_values(was, now)}"


def _is_cut_at_range(field: str, stored: Any, fresh: Any) -> bool:
    """Returns whether an interval now ends where its measure does, as at 0. Older ones may run past."""
    if not (isinstance(stored, float) and isinstance(fresh, float) and fresh.is_integer()):
        return False
    return (field == "low" and stored < fresh) or (field == "high" and stored > fresh)


def _disagreements(field: str, stored: Any, fresh: Any) -> Iterator[tuple[str, Any, Any]]:
    """Yields the innermost parts of two values that are neither equal nor measures within the tolerance."""
    if isinstance(stored, tuple) and isinstance(fresh, tuple) and len(stored) == len(fresh):
        for parts in zip(getattr(fresh, "_fields", [field] * len(fresh)), stored, fresh, strict=True):
            yield from _disagreements(*parts)
    elif isinstance(stored, float) and isinstance(fresh, float):
        if not measures_agree(stored, fresh):
            yield field, stored, fresh
    elif stored != fresh:
        yield field, stored, fresh


def _name(entry: _Entry) -> str:
    match entry:
        case Average():
            return f"{entry.test}.{entry.measure}"
        case Result():
            return entry.name
        case Judgement():
            return entry.verdict.claim
        case Failure():
            return f"subject {entry.subject}"
