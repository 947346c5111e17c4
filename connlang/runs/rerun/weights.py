"""Compares the weights of a run with those of its rerun, one checkpoint at a time."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from connlang.base.errors import Mistake, counted
from connlang.runs.rerun.findings import TOLERANCE, Finding, both_values, difference
from connlang.runs.store.checkpoints import Checkpoints
from connlang.runs.store.folder import WEIGHTS
from connlang.runs.store.reader import SavedRun
from connlang.runs.store.storage import reading
from connlang.runs.store.weights_file import weights_in

Arrays = Mapping[str, Any]


def compare_weights(run: SavedRun, rerun: SavedRun) -> Finding:
    """Returns the first difference beyond the tolerance, or else how closely all checkpoints agree."""
    count, largest, is_identical = 0, 0.0, True
    for stored, fresh in _subjects(run, rerun):
        old, new = stored.updates(), fresh.updates()
        for update in sorted({*old, *new}):
            path = stored.weights_path(update)
            if update not in old or update not in new:
                return difference(
                    path, "the rerun has no such checkpoint" if update in old else "it is missing"
                )
            try:
                was = _weights(stored, update)
            except Mistake:
                return difference(path, "it cannot be read", is_edited=True)
            now = _weights(fresh, update)
            if found := _first_difference(was, now):
                return difference(path, found)
            count += 1
            for name in (name for name in now if was[name].tobytes() != now[name].tobytes()):
                largest, is_identical = max(largest, float(np.abs(was[name] - now[name]).max())), False
    closeness = (
        "identical to the bit" if is_identical else f"within {largest:.1g}, but not identical to the bit"
    )
    return Finding(f"{WEIGHTS}/", f"{closeness}, at {counted(count, 'checkpoint')}")


def _subjects(run: SavedRun, rerun: SavedRun) -> Iterator[tuple[Checkpoints, Checkpoints]]:
    stored = {group.label: group for group in run.manifest.groups}
    for group in rerun.manifest.groups:
        for subject in range(1, group.subjects + 1):
            folder = stored.get(group.label, group).folder
            yield Checkpoints(run.folder.store, folder, subject), rerun.checkpoints(group, subject)


def _weights(checkpoints: Checkpoints, update: int) -> Arrays:
    with reading(path := checkpoints.weights_path(update)):
        return weights_in(checkpoints.store.read(path))


def _first_difference(stored: Arrays, fresh: Arrays) -> str | None:
    for name in {**fresh, **stored}:
        kinds = [
            f"{each[name].dtype} {each[name].shape}" if name in each else None for each in (stored, fresh)
        ]
        if kinds[0] != kinds[1]:
            return f"`{name}`: {both_values(*kinds)}"
        was, now = stored[name], fresh[name]
        if not (is_near := np.abs(was - now) <= TOLERANCE * np.maximum(1, np.abs(now))).all():
            place = np.unravel_index(is_near.argmin(), now.shape)
            units = " to unit ".join(str(each + 1) for each in place)
            return f"`{name}`, unit {units}: {both_values(was[place], now[place])}"
    return None
