"""The data of the report's stepper: some items of each test, through some networks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from connlang.base.errors import Mistake
from connlang.figures.plots.activations import MOST_PATTERNS
from connlang.figures.report.stepper.menu import Section, Stock, spread, stocks
from connlang.figures.report.stepper.traces import Parts, Tracer
from connlang.figures.selection import Selection
from connlang.runs.store.manifest import Group
from connlang.training.subject import Subject

_USUAL_BYTES, _MOST_BYTES = 2_000_000, 200_000_000
_USUAL_TRACES = 1000  # each takes some milliseconds


@dataclass(frozen=True)
class StepperExtent:
    """How much the stepper offers: `items` of each test, and so many of the rest.

    What is None has its usual value, which is lowered if the page would be large.
    """

    items: int | None = None
    checkpoints: int | None = None
    subjects: int | None = None
    variants: int | None = None


_USUAL = {"items": 4, "checkpoints": 6, "subjects": 3, "variants": 4}
_LOWERINGS = (  # in this order, each if the page has over so many times the usual size
    *(("subjects", 2, 1), ("checkpoints", 3, 1), ("items", 2, 1), ("subjects", 1, 1), ("checkpoints", 2, 1)),
    *(("variants", 2, 2), ("items", 1, 2), ("variants", 1, 5), ("checkpoints", 1, 5)),
)


def stepper(chosen: Selection, extent: StepperExtent) -> dict[str, Any]:
    """Returns the data of the report's stepper.

    `traces` has, for each of the `networks`, the number among `parts` of its trace of each of the `rounds`.
    """
    groups, sections, counts = _within_size(chosen, extent)
    parts, networks, traces = Parts(), [], []
    for group in groups:
        for number in _subjects(chosen, group)[: counts["subjects"]]:
            updates = _checkpoints(chosen.run.checkpoints(group, number).updates(), counts["checkpoints"])
            tracer = Tracer(_network(chosen, group, number), sections, parts)
            for update in updates:
                networks.append({"variant": chosen.label(group), "subject": number, "update": update})
                diverges = update > 0 and update == updates[-1] and number in chosen.diverged(group)
                traces.append(tracer.traces(_network(chosen, group, number, update), diverges))
    rounds = [
        {
            "test": section.heading,
            "title": entry.title,
            "condition": ", ".join(entry.levels),
        }
        for section in sections
        for entry in section.entries
    ]
    return {"rounds": rounds, "networks": networks, "traces": traces, "parts": parts.stored}


def _within_size(
    chosen: Selection, extent: StepperExtent
) -> tuple[list[Group], list[Section], dict[str, int]]:
    """Returns the groups and the items that the stepper offers, and how many of each thing."""
    asked = {name: count for name, count in vars(extent).items() if count is not None}
    counts = _USUAL | asked
    groups = (
        spread(chosen.groups, counts["variants"])
        if len(chosen.varied) > 1
        else chosen.groups[: counts["variants"]]
    )
    firsts = [(group, _network(chosen, group, _subjects(chosen, group)[0])) for group in groups]
    if "items" not in asked and all(subject.simulation.network.tick == "item" for _, subject in firsts):
        counts["items"] = MOST_PATTERNS
    sizes = [_size_of_trace(subject, stocks(chosen, [(group, subject)], 1)) for group, subject in firsts]
    lowerings, stocked = iter(() if asked else _LOWERINGS), dict[tuple[int, int], list[Stock]]()
    while True:
        shown = firsts[: counts["variants"]]
        if (key := (len(shown), counts["items"])) not in stocked:
            stocked[key] = stocks(chosen, shown, counts["items"])
        sections = [
            each.offer(counts["items"], "items" not in asked or each.section.test is None)
            for each in stocked[key]
        ]
        traces = [
            sum(len(section.entries) for section in sections)
            * min(counts["subjects"], group.subjects)
            * min(counts["checkpoints"], len(chosen.run.checkpoints(group, subject.number).updates()))
            for group, subject in shown
        ]
        size = float(np.dot(traces, sizes[: len(shown)]))
        excess = max(size / _USUAL_BYTES, sum(traces) / _USUAL_TRACES)
        if (lowering := next((each for each in lowerings if excess > each[2]), None)) is None:
            break
        counts[lowering[0]] = min(counts[lowering[0]], lowering[1])
    if size > _MOST_BYTES:
        raise Mistake(f"the page would have about {size / 1e6:,.0f} MB", hint="ask for less")
    return [group for group, _ in shown], sections, counts


def _size_of_trace(subject: Subject, among: Sequence[Stock]) -> float:
    parts, sections = Parts(), [each.offer(1, False) for each in spread(among, 2)]
    Tracer(subject, sections, parts).traces(subject)
    return parts.size / len(sections)


def _checkpoints(updates: Sequence[int], count: int) -> list[int]:
    """Returns the last and the first checkpoints, and others mostly early, when most changes."""
    if count >= len(updates) or count == 1:
        return list(updates[-count:])
    places = np.geomspace(1, len(updates) - 1, count - 1) if count > 2 else np.array([len(updates) - 1])
    return [updates[0], *(updates[n] for n in np.maximum(places.round().astype(int), np.arange(1, count)))]


def _subjects(chosen: Selection, group: Group) -> list[int]:
    return chosen.subjects(group) or [1]


def _network(chosen: Selection, group: Group, number: int, update: int | None = None) -> Subject:
    """Returns a subject at a checkpoint. Only a hand-wired network's many cycles repay compiling."""
    backend = None if chosen.simulation(group).network.graph.wired else "numpy"
    return chosen.run.subject(group, number, update, backend)
