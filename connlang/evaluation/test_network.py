"""A copy of a subject's network, with any lesions, on which a test may do as it likes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

import numpy as np

from connlang.base.seeds import Seed
from connlang.executors import executor_for
from connlang.model.protocol.tests import Lesion
from connlang.plan import primitives as p
from connlang.plan.data import (
    Examples,
    Flags,
    Indices,
    Observation,
    Reals,
    Recording,
    Speech,
    TrainingChunk,
    Trials,
)
from connlang.plan.plan import Plan, UpdateRule
from connlang.training.subject import Subject


class TestNetwork:
    """Tests follow the last stage: its stream, its reach through time and, if they learn, its rule.

    Learning in a test starts with no momentum and has no decay, so that a rate of 0 changes nothing.
    """

    def __init__(self, subject: Subject, lesions: Sequence[Lesion] = (), seed: Seed | None = None) -> None:
        stages, plan = subject.simulation.stages, subject.executor.plan
        learned = tuple(weights.name for weights in plan.weights if weights.learned)
        self.rule = replace(stages[-1].rule, decay=0.0, l1=0.0) if stages else UpdateRule(learned)
        self.continuous = bool(stages) and stages[-1].continuous
        self.ends = tuple(
            map(subject.simulation.vocabulary.units.words.index, subject.simulation.vocabulary.ends)
        )
        self.state = subject.state.copy()
        self.state.clear_optimiser()
        self.state.restart_stream()
        for lesion in lesions:
            plan = plan.with_mask(lesion.place) if lesion.kind == "silence" else plan
        self.executor = executor_for(plan, subject.backend, subject.dtype)
        self._backend, self._dtype = subject.backend, subject.dtype
        self._draws: Reals | None = None
        for lesion in lesions:
            self._damage(lesion, (seed or subject.seed).at(lesion.kind, lesion.place).stream())

    def _damage(self, lesion: Lesion, random: np.random.Generator) -> None:
        plan = self.executor.plan
        if lesion.kind == "cut":
            spared = self.state.view(lesion.place)
        else:
            if self._draws is None:
                self._draws = np.zeros(plan.draws)
                for layer in (layer for layer in plan.layers if layer.mask is not None):
                    self._draws[layer.mask :][: layer.size] = 1
            spared = self._draws[plan.layer[lesion.place].mask :][: plan.layer[lesion.place].size]
        spared.flat[random.permutation(spared.size)[: lesion.count(spared.size)]] = 0

    def silenced(self, name: str) -> Flags:
        """For each unit of a layer, whether a lesion holds it at 0."""
        layer = self.executor.plan.layer[name]
        if self._draws is None or layer.mask is None:
            return np.zeros(layer.size, bool)
        flags: Flags = self._draws[layer.mask :][: layer.size] == 0
        return flags

    def has_diverged(self) -> bool:
        return not np.isfinite(self.state.weights).all()

    def _trials(self, items: Indices, stop: Indices, message: bool, producing: bool) -> Trials:
        count = len(items)
        draws = None if self._draws is None else np.tile(self._draws, (int(stop.sum()), 1))
        flags = np.full(count, message), np.full(count, producing)
        return Trials(items, np.zeros(count, np.int64), stop, *flags, self.continuous, draws)

    def observe(
        self,
        examples: Examples,
        items: Indices,
        activations: tuple[str, ...],
        errors: tuple[str, ...] = (),
        message: bool = True,
        producing: bool = False,
    ) -> Observation:
        trials = self._trials(items, examples.lengths(items), message, producing)
        recording = Recording(activations, errors, self.rule.through_time if errors else 0)
        return self.executor.observe(self.state, examples, trials, recording)

    def net_inputs(
        self, examples: Examples, items: Indices, message: bool, producing: bool
    ) -> Callable[[str], Reals]:
        """A function that gives, in float64, the net inputs of a layer with a target, for the items.

        The items are presented only if it is called, and then from the place where the stream is now.
        """
        carried, counters = self.state.carried.copy(), self.state.counters.copy()

        @cache
        def of_layer(name: str) -> Reals:
            plan = _with_net_input(self.executor.plan, name)
            executor, added = executor_for(plan, self._backend, self._dtype), plan.layers[-1].name
            trials = self._trials(items, examples.lengths(items), message, producing)
            with self.aside():
                self.state.carried[:], self.state.counters[:] = carried, counters
                seen = executor.observe(self.state, examples, trials, Recording((added,)))
            return seen.activations[added].astype(np.float64)

        return of_layer

    def produce(self, examples: Examples, items: Indices, limit: int, choices: Reals | None = None) -> Speech:
        trials = self._trials(items, np.full(len(items), limit), message=True, producing=True)
        return self.executor.produce(self.state, examples, trials, self.ends, choices)

    def learn(
        self, examples: Examples, items: Indices, rate: float, message: bool, producing: bool = False
    ) -> None:
        """An update for each item, or for each of its words if the network was trained so."""
        trials = self._trials(items, examples.lengths(items), message, producing)
        updates = int(trials.stop.sum()) if self.rule.per_word else len(items)
        rates = np.full((updates, len(self.rule.learning)), rate)
        chunk = TrainingChunk(trials, np.arange(1, len(items) + 1), rates, np.zeros(len(items), bool))
        self.executor.learn(self.state, examples, chunk, self.rule)

    @contextmanager
    def aside(self) -> Iterator[None]:
        """What is heard or said in the block does not move a continuous stream on."""
        kept = (self.state.carried.copy(), self.state.counters.copy()) if self.continuous else None
        yield
        if kept:
            self.state.carried[:], self.state.counters[:] = kept


def _with_net_input(plan: Plan, name: str) -> Plan:
    """The same network, and last a linear layer that has the named layer's weights and sources."""
    layer = plan.layer[name]
    assert isinstance(layer.value, p.Units)
    linear = replace(layer.value, activation="linear", winner=False)
    return replace(plan, layers=(*plan.layers, p.Layer(f"net input of {name}", layer.size, linear)))


def in_parts(items: Indices, lengths: Indices, width: int) -> list[Indices]:
    """The items in runs whose records, of `width` numbers a tick, fit in a few megabytes."""
    part = np.cumsum(lengths) * width // 2_000_000
    return np.split(items, np.flatnonzero(np.diff(part)) + 1)


def ticks_of(examples: Examples, items: Indices) -> tuple[Indices, Indices]:
    """For each tick of the items: which of them it belongs to, and its position there, from 0."""
    lengths = examples.lengths(items)
    owner = np.repeat(np.arange(len(items)), lengths)
    return owner, np.arange(len(owner)) - (np.cumsum(lengths) - lengths)[owner]
