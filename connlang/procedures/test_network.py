"""A copy of a subject's network, with any lesions, on which a test may do as it likes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from connlang.base.seeds import Seed, normal_draws
from connlang.executors import executor_for
from connlang.ir.arrays import Flags, Indices, Reals, owners_and_positions
from connlang.ir.dataset import Dataset
from connlang.ir.optimisers import UpdateRule
from connlang.ir.trials import Observation, Recording, Speech, Tap, TrainingChunk, Trials
from connlang.model.network.wiring import net_name
from connlang.procedures.lesions import Lesion, Turn
from connlang.training.subject import Subject


class TestNetwork:
    """The copy of a subject's network on which a test runs.

    Tests follow the last stage: its stream, its reach through time and, if they learn, its rule.

    Learning in a test starts with no momentum and has no decay, so that a rate of 0 changes nothing.
    """

    def __init__(
        self, subject: Subject, lesions: Sequence[Lesion] = (), seed: Seed | None = None, guided: bool = False
    ) -> None:
        stages, network = subject.simulation.stages, subject.simulation.network
        learned = tuple(weights.name for weights in network.weights if weights.learned)
        self.rule = replace(stages[-1].rule, decay=0.0, l1=0.0) if stages else UpdateRule(learned)
        self.continuous = bool(stages) and stages[-1].continuous
        self.ends = tuple(
            map(subject.simulation.vocabulary.units.words.index, subject.simulation.vocabulary.ends)
        )
        self.state = subject.state.copy()
        self.state.clear_optimiser()
        self.state.restart_stream()
        masked = {name for each in lesions for name in each.masked}
        self._network = network.altered(masked, subject.clamps, guided=guided)
        self.executor = executor_for(self._network.ir, subject.backend, subject.dtype)
        self.layers = network.graph.layers
        self._draws = self._harmless_draws() if masked else None
        self._noise_seed = (seed or subject.seed).at("intrinsic noise")
        self._noisy = [each for each in self._network.noise_specs if each.kind == "intrinsic"]
        for lesion in lesions:
            self._damage(lesion, (seed or subject.seed).at(lesion.kind, lesion.place).stream())

    def _damage(self, lesion: Lesion, random: np.random.Generator) -> None:
        if lesion.turns:
            return
        spared = self.state.view(lesion.place) if lesion.kind == "cut" else self._mask(lesion.place)
        order = random.permutation(spared.size if lesion.units is None else np.array(lesion.units, np.int64))
        spared.flat[order[: lesion.count(len(order))]] = 0

    def _mask(self, name: str) -> Reals:
        """Returns a view of the factors on a value's units: 1, or 0 for one that is silenced."""
        assert self._draws is not None
        return self._draws[self._network.masks[name]]

    def in_turn(self, turn: Turn | None) -> TestNetwork:
        """Returns a copy of a network that is yet to be used, with the turn's units silenced too.

        All copies share the compiled code, have the same other lesions, and draw the same noise.
        """
        twin = copy(self)
        twin.state, twin._draws = self.state.copy(), copy(self._draws)
        if turn:
            twin._mask(turn.place)[list(turn.units)] = 0
        return twin

    def _harmless_draws(self) -> Reals:
        draws = np.zeros(self._network.ir.draws)
        for kind, place, size, _ in self._network.noise_specs:
            draws[place : place + size] = kind == "dropout"
        for mask in self._network.masks.values():
            draws[mask] = 1
        return draws

    def silenced(self, name: str) -> Flags:
        """Returns for each unit of a layer whether a lesion holds it at 0."""
        if self._draws is None or name not in self._network.masks:
            return np.zeros(self._network.ir.width(name), bool)
        flags: Flags = self._draws[self._network.masks[name]] == 0
        return flags

    def has_diverged(self) -> bool:
        return not np.isfinite(self.state.weights).all()

    def _trials(self, items: Indices, stop: Indices, message: bool, producing: bool) -> Trials:
        count = len(items)
        flags, draws = (np.full(count, message), np.full(count, producing)), self._drawn(int(stop.sum()))
        return Trials(items, np.zeros(count, np.int64), stop, *flags, self.continuous, draws)

    @cached_property
    def _noise(self) -> np.random.Generator:
        return self._noise_seed.stream()

    def _drawn(self, ticks: int) -> Reals | None:
        """Returns the draws of so many more ticks: any lesion's, and fresh noise for layers that have it."""
        if not self._noisy:
            return None if self._draws is None else np.tile(self._draws, (ticks, 1))
        noise = normal_draws(self._noise, (ticks, sum(each.size for each in self._noisy)))
        if noise.shape[1] == self._network.ir.draws:
            return noise
        draws = np.tile(self._harmless_draws() if self._draws is None else self._draws, (ticks, 1))
        draws[:, np.concatenate([each.place + np.arange(each.size) for each in self._noisy])] = noise
        return draws

    def tap(self, dataset: Dataset, items: Indices, taps: Sequence[Tap]) -> list[Reals]:
        trials = self._trials(items, dataset.lengths(items), message=True, producing=False)
        return self.executor.tap(self.state, dataset, trials, taps)

    def observe(
        self,
        dataset: Dataset,
        items: Indices,
        activations: tuple[str, ...],
        errors: tuple[str, ...] = (),
        message: bool = True,
        producing: bool = False,
    ) -> Observation:
        trials = self._trials(items, dataset.lengths(items), message, producing)
        sites = {layer: self._network.error_site(layer) for layer in errors}
        recording = Recording(activations, tuple(sites.values()), self.rule.through_time if errors else 0)
        seen = self.executor.observe(self.state, dataset, trials, recording)
        return replace(seen, errors={layer: seen.errors[site] for layer, site in sites.items()})

    def net_inputs(
        self, dataset: Dataset, items: Indices, message: bool, producing: bool
    ) -> Callable[[str], Reals]:
        """Returns a function that gives, in float64, the net inputs of a layer with a target, for the items.

        The items are presented only if it is called, and then from the place where the stream is now.
        """
        carried, counters = self.state.carried.copy(), self.state.counters.copy()

        @cache
        def of_layer(name: str) -> Reals:
            with self.aside():
                self.state.carried[:], self.state.counters[:] = carried, counters
                seen = self.observe(dataset, items, (net_name(name),), (), message, producing)
            return seen.activations[net_name(name)].astype(np.float64)

        return of_layer

    def produce(
        self,
        dataset: Dataset,
        items: Indices,
        limit: int,
        choices: Reals | None = None,
        guiding: Reals | None = None,
    ) -> Speech:
        """Returns what the network says for the items. `guiding` is for a network that is `guided`."""
        trials = self._trials(items, np.full(len(items), limit), message=True, producing=True)
        if guiding is not None:
            draws = (
                np.tile(self._harmless_draws(), (len(guiding), 1)) if trials.draws is None else trials.draws
            )
            draws[:, : guiding.shape[1]] = guiding
            trials = replace(trials, draws=draws)
        return self.executor.produce(self.state, dataset, trials, self.ends, choices)

    def learn(
        self, dataset: Dataset, items: Indices, rate: float, message: bool, producing: bool = False
    ) -> None:
        """Makes an update for each item, or for each of its words if the network was trained so."""
        trials = self._trials(items, dataset.lengths(items), message, producing)
        updates = int(trials.stop.sum()) if self.rule.per_word else len(items)
        rates = np.full((updates, len(self.rule.learning)), rate)
        chunk = TrainingChunk(trials, np.arange(1, len(items) + 1), rates, np.zeros(len(items), bool))
        self.executor.learn(self.state, dataset, chunk, self.rule)

    def learn_each_afresh(self, dataset: Dataset, items: Indices, rate: float) -> None:
        """Learns from items that are only heard, with no momentum or other trace of the step before each.

        Momentum would repeat a prime's step at every filler, which looks like priming that lasts.
        """
        if self.rule.method == "descent" and not self.rule.momentum:  # it keeps no trace, so one call will do
            self.learn(dataset, items, rate, message=False)
            return
        for item in items[:, None]:
            self.state.clear_optimiser()
            self.learn(dataset, item, rate, message=False)

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Keeps what is heard or said in the block from moving a continuous stream on."""
        kept = (self.state.carried.copy(), self.state.counters.copy()) if self.continuous else None
        yield
        if kept:
            self.state.carried[:], self.state.counters[:] = kept


def in_parts(items: Indices, lengths: Indices, width: int) -> list[Indices]:
    """Returns the items in runs whose records, of `width` numbers a tick, fit in a few megabytes."""
    part = np.cumsum(lengths) * width // 2_000_000
    return np.split(items, np.flatnonzero(np.diff(part)) + 1)


def ticks_of(dataset: Dataset, items: Indices) -> tuple[Indices, Indices]:
    """Returns for each tick of the items which of them it belongs to, and its position there, from 0."""
    return owners_and_positions(dataset.lengths(items))
