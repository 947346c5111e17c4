"""Names what may have made a rerun differ from its run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from connlang.base.errors import counted, listing
from connlang.runs.environment import setup_differences
from connlang.runs.rerun.findings import Finding
from connlang.runs.store.folder import MANIFEST, SOURCES, TRAINING
from connlang.runs.store.manifest import Manifest
from connlang.runs.store.reader import SavedRun
from connlang.version import __version__

_UNSEEN_EDIT = "the folder was edited after the run. If nobody edited it, this is a fault in connlang"


def likely_causes(run: SavedRun, rerun: SavedRun, findings: Sequence[Finding]) -> list[str]:
    """Returns the causes of the differences among the findings, the likeliest first."""
    edited = [each.part for each in findings if each.is_edited]
    certain = [f"a change to {listing(edited)} after the run"] if edited else []
    if all(each.is_edited for each in findings if each.differs):
        return certain
    programs, rounding = list(_of_programs(run, rerun)), list(_of_rounding(run, rerun))
    libraries = list(_of_libraries(run.manifest, rerun.manifest))
    if any(each.startswith(f"{SOURCES}/") for each in edited):
        return [*certain, *programs, *rounding, *libraries]
    if any(each.part == TRAINING and each.is_identical for each in findings):  # so they rounded alike
        return [*certain, *programs, *libraries, _UNSEEN_EDIT, *rounding]
    return [*certain, *([*programs, *rounding, *libraries] or [_UNSEEN_EDIT])]


def other_release(manifest: Manifest) -> str | None:
    if (release := manifest.versions.get("connlang")) == __version__:
        return None
    return (
        f"another release: connlang {release} made the run, and this is {__version__}. Releases may round "
        "differently, and the changelog lists the results that each corrects"
    )


def _of_programs(run: SavedRun, rerun: SavedRun) -> Iterator[str]:
    old, new = run.manifest, rerun.manifest
    if release := other_release(old):
        yield release
    if old.backend != new.backend:
        yield f"another back end: the run had `{old.backend}`, and the rerun has `{new.backend}`"
    for whose, each in ("run", run), ("rerun", rerun):
        usual = each.manifest.setup
        for other in each.outcome.other_setups:
            yield (
                f"another set-up for {counted(len(other.subjects), 'subject')} of the {whose}, on a cluster "
                f"or before an extension ({'; '.join(setup_differences(other.setup, usual))}); "
                f"`other_setups` in {MANIFEST} says which"
            )


def _of_rounding(run: SavedRun, rerun: SavedRun) -> Iterator[str]:
    if run.manifest.backend == rerun.manifest.backend == "numpy":
        yield "another machine: the NumPy back end rounds differently on each processor and build of NumPy"
    for whose, each in ("run's", run), ("rerun's", rerun):
        if each.manifest.backend == "native":
            for reason in each.outcome.same_bits_warnings:
                yield f"the {whose} machine could not promise the same bits, and said: {reason}"


def _of_libraries(run: Manifest, rerun: Manifest) -> Iterator[str]:
    old, new = run.versions, rerun.versions
    if names := [name for name in old if name != "connlang" and new.get(name, old[name]) != old[name]]:
        had, has = (", ".join(f"{name} {each[name]}" for name in names) for each in (old, new))
        yield f"other versions: the run had {had}, and the rerun has {has}"
