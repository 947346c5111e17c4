"""Presents the stepper's items to a subject's networks as their test does, and keeps every layer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from connlang.corpus.items import Corpus, Item
from connlang.figures.plots.activations import main_values, steps_of
from connlang.figures.selection import gives_messages
from connlang.ir.arrays import Reals
from connlang.ir.dataset import Dataset
from connlang.ir.trials import Observation
from connlang.model.data.settling import Settle, ticks_in
from connlang.model.data.sources import CorpusSample
from connlang.procedures.attention import needed_names
from connlang.procedures.checking import Test
from connlang.procedures.produce import Produce
from connlang.procedures.respond import Respond
from connlang.procedures.targets import observed_target, target_names
from connlang.procedures.test_network import TestNetwork
from connlang.runs.retest import OwnItems
from connlang.runs.store.stored_corpus import StoredCorpus
from connlang.study.simulation import simulation_of
from connlang.training.subject import Subject


@dataclass(frozen=True, eq=False)
class Trial:
    """One item's course through one network. `place` is the item's among those that are shown."""

    place: int
    item: Item
    network: Subject
    seen: Observation

    @property
    def activations(self) -> Mapping[str, Reals]:
        return self.seen.activations

    @cached_property
    def targets(self) -> dict[str, Reals]:
        return {
            name: observed_target(self.seen, name) for name in self.network.simulation.network.graph.targets
        }


class Showing:
    """The way in which some `items` are shown to one subject, at any checkpoint.

    With a `test`, they have its time, its messages and the lesions of its first repeat.
    """

    def __init__(self, subject: Subject, test: Test | None, items: Sequence[Item]) -> None:
        self.subject, self.test, self.items = subject, test, items
        self.network = subject.simulation.network
        self.gives_message = (
            test is None or isinstance(test.options, Produce) or gives_messages(simulation_of(subject), test)
        )
        self._dataset: Dataset = replace(subject.encoder, settle=self.settle).encode(items)

    @property
    def settle(self) -> Settle | None:
        settle = self.network.graph.settle
        return self.respond.timing(settle) if settle and self.respond else settle

    @property
    def respond(self) -> Respond | None:
        """The test's options, if it is one that reads a response."""
        return self.test.options if self.test and isinstance(self.test.options, Respond) else None

    @cached_property
    def with_own_items(self) -> list[Item]:
        """The items, and then the subject's own of the test, whose answers settle how an output is read."""
        return [*self.items, *(self.subject.sample(self.test.corpus).items if self.test else ())]

    def responding_test(self, items: Sequence[Item]) -> Test:
        """Returns the test on other items, or else the one that scores a user's own."""
        test = self.test
        if test is None or not self.respond:
            test = OwnItems(Corpus(tuple(self.items))).test(simulation_of(self.subject))
        sample = CorpusSample(items, [None] * len(items))
        return replace(test, corpus=StoredCorpus(test.corpus.name, test.corpus.span, lambda *_: sample))

    def steps(self, item: Item) -> list[str]:
        """Returns each tick's word, time or number."""
        if (settle := self.settle) and not self.network.hears_words:
            ticks = ticks_in(settle.time, settle.step, None)
            return [f"{tick * settle.step:.6g}" for tick in range(1, ticks + 1)]
        return steps_of(self.subject.simulation, [item])

    def copy_of(self, network: Subject) -> TestNetwork:
        """Returns a fresh copy of a checkpoint's network. All such copies draw the same noise."""
        seed = network.seed.at("test", self.test.name, 1) if self.test else None
        copy = TestNetwork(network, self.test.lesions if self.test else (), seed)
        copy.continuous = False
        return copy

    def trials(self, network: Subject, more: Sequence[str]) -> list[Trial]:
        """Returns each item's trial. It has the main values, the targets, and any `more` that are named."""
        graph, places = self.network.graph, np.arange(len(self.items))
        names = (*main_values(self.network), *needed_names(graph.heads), *target_names(graph.targets), *more)
        found = []
        # A hand-wired network may be noisy, so each item is given the noise of a test's first trial.
        for part in places[:, None] if graph.wired else [places]:
            seen = self.copy_of(network).observe(
                self._dataset, part, tuple(dict.fromkeys(names)), message=self.gives_message
            )
            ends = self._dataset.lengths(part).cumsum()
            for place, start, end in zip(part.tolist(), [0, *ends], ends, strict=False):
                own = {name: values[start:end] for name, values in seen.activations.items()}
                ticks = replace(seen, activations=own, losses=seen.losses[start:end])
                found.append(Trial(place, self.items[place], network, ticks))
        return found
