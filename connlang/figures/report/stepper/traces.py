"""Makes the stepper's traces: all that the page shows of one item in one network."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from connlang.base.errors import Mistake, counted
from connlang.corpus.items import Item
from connlang.figures.plots.activations import message_text
from connlang.figures.report.stepper.answers import Line, Phrase, Reader, readers_of
from connlang.figures.report.stepper.layers import Layout, until_steady
from connlang.figures.report.stepper.menu import MOST_SAID, Section
from connlang.figures.report.stepper.notes import TrainingNotes, notes_on_test
from connlang.figures.report.stepper.trials import Showing, Trial
from connlang.procedures.tracing import say_each
from connlang.study.simulation import simulation_of
from connlang.training.subject import Subject

Trace = dict[str, Any]


class Parts:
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


class Tracer:
    """The maker of one subject's traces, at any of its checkpoints."""

    def __init__(self, subject: Subject, sections: Sequence[Section], parts: Parts) -> None:
        layout, training = Layout(subject.simulation.network), TrainingNotes(subject)
        self._parts = parts
        self._sections = [_SectionTracer(subject, each, layout, training, parts) for each in sections]

    def traces(self, network: Subject, diverges: bool = False) -> list[int]:
        """Returns the number among the parts of each entry's trace. One that `diverges` has no answers."""
        traces = (trace for section in self._sections for trace in section.traces(network, diverges))
        return list(map(self._parts.number, traces))


class _SectionTracer:
    """The maker of one section's traces. A network may refuse items that are another variant's."""

    def __init__(
        self, subject: Subject, section: Section, layout: Layout, training: TrainingNotes, parts: Parts
    ) -> None:
        self._section, self._layout, self._training, self._parts = section, layout, training, parts
        self._refusals = [_refusal(subject, item) for item in section.items]
        if items := [
            item for item, refusal in zip(section.items, self._refusals, strict=True) if not refusal
        ]:
            try:
                self._showing = Showing(subject, simulation_of(subject).tests.get(section.test or ""), items)
                self._readers = readers_of(self._showing)
            except Mistake as mistake:
                self._refusals = [each or mistake.diagnostics[0].message for each in self._refusals]

    def traces(self, network: Subject, diverges: bool) -> list[Trace]:
        taken = self._taken(network, diverges)
        return [{"refusal": refusal} if refusal else next(taken) for refusal in self._refusals]

    def _notes(self) -> Iterator[str]:
        yield from notes_on_test(self._showing)
        if self._section.test and self._showing.test is None:
            yield "This variant does not have the test."
        if self._section.left_out:
            yield f"The menu leaves out {counted(self._section.left_out, 'condition')} of this test."

    def _taken(self, network: Subject, diverges: bool) -> Iterator[Trace]:
        """Yields the traces of the items that the network can take."""
        showing, number, notes = self._showing, self._parts.number, list(self._notes())
        trained, said = self._training.of(showing.items, network), _said(showing, network)
        has_messages = showing.network.takes_messages or showing.network.has_message_target
        for trial in showing.trials(network, [name for reader in self._readers for name in reader.names]):
            steps, lines = showing.steps(trial.item), _lines(trial, self._readers, diverges)
            yield {
                "step": _step_name(showing),
                "predicts": showing.network.predicts_words,
                "steps": number(steps),
                "message": message_text(trial.item) if has_messages else "",
                "said": said.get(trial.place),
                "trained": number(trained[trial.place]),
                "notes": number(notes),
                "lines": [number({"kind": line.kind, "steps": until_steady(line.steps)}) for line in lines],
                "rows": list(map(number, self._layout.rows(trial, steps, lines))),
                "charted": self._layout.charted,
            }


def _refusal(subject: Subject, item: Item) -> str:
    """Returns why a network cannot take an item, or nothing if it can."""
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
def _lines(trial: Trial, readers: Sequence[Reader], diverges: bool) -> list[Line]:
    if not diverges and all(np.isfinite(trial.activations[reader.layer]).all() for reader in readers):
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
