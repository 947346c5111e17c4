"""The numbers behind the report's stepper: some items of each test, through some networks."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from connlang.base.errors import Mistake
from connlang.corpus.items import Item
from connlang.figures.diagram.pathways import depths, pathways
from connlang.figures.plots.activations import (
    MOST_PATTERNS,
    first_patterns,
    message_text,
    steps_of,
    strips,
    title_of,
)
from connlang.figures.selection import DoesNotApply, Selection, gives_messages
from connlang.ir.arrays import Reals
from connlang.model.trainable import Trainable
from connlang.procedures import tracing
from connlang.procedures.checking import Test
from connlang.procedures.produce import Produce
from connlang.procedures.wired.responses import responding_layer
from connlang.runs.store.manifest import Group
from connlang.study.simulation import simulation_of
from connlang.training.subject import Subject

T = TypeVar("T")

_MOST_NAMED, _MOST_NUMBERED, _MOST_SAID = 24, 200, 25
_USUAL_BYTES, _MOST_BYTES = 2_000_000, 200_000_000
_USUAL_TRACES = 400  # each takes some milliseconds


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
_LOWERINGS = (  # in this order, until the page is small enough
    *(("subjects", 2), ("items", 2), ("checkpoints", 3), ("variants", 2)),
    *(("subjects", 1), ("items", 1), ("checkpoints", 2), ("variants", 1)),
)


class _Round(NamedTuple):
    """One entry of the menu: a sentence, or some patterns. `test` is its heading there."""

    test: str
    title: str
    items: Sequence[Item]
    is_spoken: bool


def stepper(chosen: Selection, extent: StepperExtent) -> dict[str, Any]:
    """Returns the data of the report's stepper.

    `traces` has, for each of the `networks`, an entry for each of the `rounds`.
    """
    counts = _counts(chosen, extent)
    groups = (
        _spread(chosen.groups, counts["variants"])
        if len(chosen.varied) > 1
        else chosen.groups[: counts["variants"]]
    )
    rounds, networks, traces = _rounds(chosen, groups, counts["items"]), [], []
    for group in groups:
        for number in _subjects(chosen, group, counts["subjects"]):
            for update in _checkpoints(
                chosen.run.checkpoints(group, number).updates(), counts["checkpoints"]
            ):
                subject = chosen.run.subject(group, number, update, "numpy")
                networks.append({"variant": chosen.label(group), "subject": number, "update": update})
                traces.append(_traces(subject, rounds))
    network = chosen.simulation(groups[0]).network
    return {
        "hears": network.hears_words,
        "step": {"moment": "Cycle" if network.graph.wired else "Time", "item": "Pattern"}.get(
            network.tick, "Tick"
        ),
        "rounds": [{"test": r.test, "title": r.title, "message": message_text(r.items[0])} for r in rounds],
        "networks": networks,
        "traces": traces,
    }


def _counts(chosen: Selection, extent: StepperExtent) -> dict[str, int]:
    """Returns how many of each thing the stepper offers, by the size of one network's traces."""
    asked = {name: count for name, count in vars(extent).items() if count is not None}
    group, counts = chosen.groups[0], _USUAL | asked
    subject, rounds = _first_network(chosen, group), _rounds(chosen, [group], 1)
    sample = _spread(rounds, 3)
    each = len(json.dumps(_traces(subject, sample), separators=(",", ":"))) / len(sample)
    most = {
        "items": 1 if subject.simulation.network.tick == "item" else 10**6,
        "checkpoints": len(chosen.run.checkpoints(group, subject.number).updates()),
        "subjects": group.subjects,
        "variants": len(chosen.groups),
    }

    def traces() -> int:
        return len(rounds) * int(
            np.prod([min(count, most[name]) for name, count in counts.items()], dtype=float)
        )

    for name, fewer in _LOWERINGS:
        if not asked and (traces() * each > _USUAL_BYTES or traces() > _USUAL_TRACES):
            counts[name] = fewer
    if traces() * each > _MOST_BYTES:
        raise Mistake(f"the page would have about {traces() * each / 1e6:,.0f} MB", hint="ask for less")
    return counts


def _spread(among: Sequence[T], count: int) -> list[T]:
    """Returns the first, the last and some between."""
    return [among[n] for n in np.unique(np.linspace(0, len(among) - 1, count).round().astype(int))]


def _checkpoints(updates: Sequence[int], count: int) -> list[int]:
    """Returns the last and the first checkpoints, and others mostly early, when most changes."""
    if count >= len(updates) or count == 1:
        return list(updates[-count:])
    places = np.geomspace(1, len(updates) - 1, count - 1) if count > 2 else np.array([len(updates) - 1])
    return [updates[0], *(updates[n] for n in np.maximum(places.round().astype(int), np.arange(1, count)))]


def _subjects(chosen: Selection, group: Group, count: int) -> list[int]:
    return (chosen.subjects(group) or [1])[:count]


def _first_network(chosen: Selection, group: Group) -> Subject:
    return chosen.run.subject(group, _subjects(chosen, group, 1)[0], backend="numpy")


def _rounds(chosen: Selection, groups: Sequence[Group], count: int) -> list[_Round]:
    """Returns the user's own items, and those of each test in the first group that has it."""
    rounds: list[_Round] = []
    if chosen.options.sentence or chosen.options.message or chosen.options.event:
        subject = _first_network(chosen, groups[0])
        rounds += _titled("your own", subject.simulation, chosen.items(subject, count), True)
    plain, done = replace(chosen.options, sentence=(), message=(), event=None), set()
    for group in groups:
        subject = _first_network(chosen, group)
        simulation = simulation_of(subject)
        tests: list[Test | None] = [*simulation.tests.values()]
        for test in tests or [None]:
            is_spoken = test is None or isinstance(test.options, Produce) or gives_messages(simulation, test)
            if (key := (test and test.corpus.name, is_spoken)) in done:
                continue
            done.add(key)
            own = Selection(chosen.run, replace(plain, test=test.name if test else None))
            items = (
                own.items(subject, count)
                if simulation.network.tick != "item"
                else first_patterns(own, subject, MOST_PATTERNS)[0]
            )
            keeps = is_spoken or simulation.network.has_message_target
            items = items if keeps else [replace(item, message=None) for item in items]
            rounds += _titled(f"test {test.name}" if test else "training", simulation, items, is_spoken)
    if not rounds:
        raise DoesNotApply("this model has no items to show")
    return rounds


def _titled(test: str, simulation: Trainable, items: Sequence[Item], is_spoken: bool) -> list[_Round]:
    if simulation.network.tick == "item":
        return [
            _Round(test, f"{'the first ' * (len(items) == MOST_PATTERNS)}{len(items)} patterns", items, False)
        ]
    return [_Round(test, title_of(simulation, item), [item], is_spoken) for item in items]


def _traces(subject: Subject, rounds: Sequence[_Round]) -> list[dict[str, Any]]:
    """Returns each round's trace, with what the network `said` for any message when it heard only itself."""
    network, traces = subject.simulation.network, [_trace(subject, each) for each in rounds]
    spoken = [
        (trace, each.items[0])
        for trace, each in zip(traces, rounds, strict=True)
        if each.is_spoken and each.items[0].message and "refusal" not in trace
    ]
    if spoken and network.takes_messages and network.output:
        limit = max(_MOST_SAID, *(len(item.words) for _, item in spoken))
        sentences = tracing.say_each(subject, [item.message for _, item in spoken], limit)
        for (trace, _), words in zip(spoken, sentences, strict=True):
            trace["said"] = _said(words, subject.simulation)
    return traces


def _trace(subject: Subject, shown: _Round) -> dict[str, Any]:
    """Returns one item's course through a network.

    Layers run from the output down, as in the diagram. Values are in hundredths.
    """
    network = subject.simulation.network
    graph, ways, depth = network.graph, pathways(network).layers, depths(network.graph)
    try:
        found = list(strips(subject, shown.items, _MOST_NAMED, _MOST_NUMBERED))
    except Mistake as mistake:  # another variant's item
        return {"refusal": mistake.diagnostics[0].message}
    found.sort(key=lambda strip: -depth[strip.layer.partition(".")[0]])
    binds = (
        each for each in graph.links if each.is_bind and graph.layers[each.source].units.inventory == "roles"
    )
    jobs = next(({each.source: "role", each.target: "concept"} for each in binds), {})
    jobs |= (
        {network.output: "word"}
        if network.output
        else {
            name: "answer" for name, each in graph.targets.items() if not getattr(each.options, "code", None)
        }
    )
    jobs |= {responding_layer(graph): "answer"} if graph.wired else {}
    layers = [
        {
            "name": strip.layer,
            "size": strip.size,
            "pathway": ways.get(strip.layer, ""),
            "job": jobs.get(strip.layer, ""),
            "labels": None
            if strip.labels == [str(n + 1) for n in range(len(strip.labels))]
            else strip.labels,
            "limit": round(strip.limit, 2),
            "values": _hundredths(strip.values),
            "targets": None if strip.targets is None else _hundredths(strip.targets),
        }
        for strip in found
    ]
    return {
        "steps": steps_of(subject.simulation, shown.items),
        "predicts": network.predicts_words,
        "said": None,
        "layers": layers,
    }


def _said(words: Sequence[str] | None, simulation: Trainable) -> str:
    if words is None:
        return "nothing, since it has diverged"
    return " ".join(words) + ("" if words[-1] in simulation.vocabulary.ends else " …")


def _hundredths(values: Reals) -> list[list[int | None]]:
    """Returns whole hundredths, and None for a number that is not finite, which JSON lacks."""
    return [[round(100 * value) if abs(value) < 1e300 else None for value in row] for row in values.tolist()]
