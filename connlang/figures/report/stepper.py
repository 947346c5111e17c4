"""The data of the report's stepper: some items of each test, through some networks."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from connlang.base.errors import Mistake, counted
from connlang.corpus.items import Item
from connlang.figures.plots.activations import MOST_PATTERNS, message_text
from connlang.figures.report.stepper_answers import Line, Phrase, Reader, readers_of
from connlang.figures.report.stepper_layers import Layout, until_steady
from connlang.figures.report.stepper_menu import MOST_SAID, Section, Stock, spread, stocks
from connlang.figures.report.stepper_notes import TrainingNotes, notes_on_test
from connlang.figures.report.stepper_trials import Showing, Trial
from connlang.figures.selection import Selection
from connlang.procedures.tracing import say_each
from connlang.runs.store.manifest import Group
from connlang.study.simulation import simulation_of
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


class _Parts:
    """The different rows, lines and traces, each stored once and referred to by its number."""

    def __init__(self) -> None:
        self.stored: list[Any] = []
        self._numbers: dict[str, int] = {}

    def number(self, part: Any) -> int:
        text = json.dumps(part, separators=(",", ":"), ensure_ascii=False)
        if text not in self._numbers:
            self._numbers[text] = len(self.stored)
            self.stored.append(part)
        return self._numbers[text]

    @property
    def size(self) -> int:
        return sum(map(len, self._numbers))


def stepper(chosen: Selection, extent: StepperExtent) -> dict[str, Any]:
    """Returns the data of the report's stepper.

    `traces` has, for each of the `networks`, the number among `parts` of its trace of each of the `rounds`.
    """
    groups, sections, counts = _within_size(chosen, extent)
    parts, networks, traces = _Parts(), [], []
    for group in groups:
        for number in _subjects(chosen, group)[: counts["subjects"]]:
            updates = _checkpoints(chosen.run.checkpoints(group, number).updates(), counts["checkpoints"])
            tracer = _Tracer(_network(chosen, group, number), sections, parts)
            for update in updates:
                networks.append({"variant": chosen.label(group), "subject": number, "update": update})
                traces.append(tracer.traces(_network(chosen, group, number, update)))
    rounds = [
        {
            "test": section.heading,
            "title": entry.title,
            "condition": entry.condition,
            "message": message_text(entry.item),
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
    firsts = [
        (group, _network(chosen, group, _subjects(chosen, group)[0])) for group in groups
    ]
    if "items" not in asked and all(subject.simulation.network.tick == "item" for _, subject in firsts):
        counts["items"] = MOST_PATTERNS
    sizes = [_size_of_trace(subject, stocks(chosen, [(group, subject)], 1)) for group, subject in firsts]
    lowerings = iter(() if asked else _LOWERINGS)
    while True:
        shown = firsts[: counts["variants"]]
        sections = [
            each.offer(counts["items"], "items" not in asked or each.section.test is None)
            for each in stocks(chosen, shown, counts["items"])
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
    parts, sections = _Parts(), [each.offer(1, False) for each in spread(among, 2)]
    _Tracer(subject, sections, parts).traces(subject)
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


class _Tracer:
    """The maker of one subject's traces, at any of its checkpoints."""

    def __init__(self, subject: Subject, sections: Sequence[Section], parts: _Parts) -> None:
        self._subject, self._sections, self._parts = subject, sections, parts
        self._layout, self._training = Layout(subject.simulation.network), TrainingNotes(subject)
        self._refusals = [[_refusal(subject, entry.item) for entry in each.entries] for each in sections]
        self._showings: list[tuple[Showing, list[Reader]] | None] = []
        for section, refusals in zip(sections, self._refusals, strict=True):
            items = [item for item, refusal in zip(section.items, refusals, strict=True) if not refusal]
            test = simulation_of(subject).tests.get(section.test or "")
            showing = Showing(subject, test, items) if items else None
            self._showings.append(showing and (showing, readers_of(showing)))

    def traces(self, network: Subject) -> list[int]:
        found = []
        for section, refusals, shown in zip(self._sections, self._refusals, self._showings, strict=True):
            taken = self._taken(network, section, *shown) if shown else iter(())
            found += [{"refusal": refusal} if refusal else next(taken) for refusal in refusals]
        return list(map(self._parts.number, found))

    def _taken(
        self, network: Subject, section: Section, showing: Showing, readers: Sequence[Reader]
    ) -> Iterator[dict[str, Any]]:
        """Yields the traces of the items that the network can take."""
        number, notes = self._parts.number, list(notes_on_test(showing))
        if section.test and showing.test is None:
            notes.append("This variant does not have the test.")
        if section.left_out:
            notes.append(f"The menu leaves out {counted(section.left_out, 'condition')} of this test.")
        trials = showing.trials(network, [name for reader in readers for name in reader.names])
        trained, said = self._training.of(showing.items, network), _said(showing, network)
        for trial in trials:
            steps, lines = showing.steps(trial.item), _lines(trial, readers)
            yield {
                "step": _step_name(showing),
                "predicts": showing.network.predicts_words,
                "steps": number(steps),
                "said": said.get(trial.place),
                "trained": number(trained[trial.place]),
                "notes": number(notes),
                "lines": [number({"kind": line.kind, "steps": until_steady(line.steps)}) for line in lines],
                "rows": list(map(number, self._layout.rows(trial, steps, lines))),
                "charted": self._layout.charted,
            }


def _refusal(subject: Subject, item: Item) -> str:
    """Returns why a network cannot take an item, as it may not if that is another variant's."""
    try:
        subject.encoder.encode([item])
    except Mistake as mistake:
        return mistake.diagnostics[0].message
    return ""


def _step_name(showing: Showing) -> str:
    if showing.network.graph.wired:
        return "Cycle"
    return {"word": "Word", "moment": "Time", "pattern": "Tick", "item": "Item"}[showing.network.tick]


@np.errstate(all="ignore")
def _lines(trial: Trial, readers: Sequence[Reader]) -> list[Line]:
    if all(np.isfinite(trial.activations[reader.layer]).all() for reader in readers):
        return [line for reader in readers for line in reader.lines(trial)]
    return [Line("diverged", [[Phrase("The network's numbers grew without bound, so it has no answer.")]])]


def _said(showing: Showing, network: Subject) -> dict[int, str]:
    """Returns, by each item's place, what the network says for its message when it hears only itself."""
    spoken = {place: item for place, item in enumerate(showing.items) if item.message}
    if not (spoken and showing.gives_message and showing.network.takes_messages and showing.network.output):
        return {}
    limit, ends = (
        max(MOST_SAID, *(len(item.words) for item in spoken.values())),
        network.simulation.vocabulary.ends,
    )
    sentences = say_each(network, [item.message for item in spoken.values()], limit, showing.copy_of(network))
    return {
        place: " ".join(words) + ("" if words[-1] in ends else " …")
        if words
        else "nothing, since it has diverged"
        for place, words in zip(spoken, sentences, strict=True)
    }
