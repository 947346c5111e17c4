"""Learning, observing and producing, as programs that the interpreter runs on batches."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from connlang.executors.checks import Checks
from connlang.executors.numpy.batch import Batch
from connlang.executors.numpy.interpreter import Interpreter
from connlang.executors.numpy.updates import NumpyOptimiser
from connlang.ir.arrays import Array, Reals
from connlang.ir.autodiff import error_name
from connlang.ir.dataset import Dataset
from connlang.ir.graph import Graph
from connlang.ir.optimisers import UpdateRule
from connlang.ir.program import learning_program, observing_program, producing_program
from connlang.ir.state import NO_WORD, State
from connlang.ir.trials import Observation, Recording, Speech, Tap, TrainingChunk, Trials

_BATCH_NUMBERS = 4_000_000  # the values of the trials that run side by side; more trials take several turns


@cache
def _thread_pools() -> Any:
    """Loads SciPy's own BLAS, of which a caller that limited the threads may not have known."""
    import scipy.linalg  # noqa: F401

    return ThreadpoolController()


class NumpyExecutor:
    def __init__(self, graph: Graph, dtype: str = "float32") -> None:
        self.graph, self.dtype = graph, dtype
        self._checks = Checks(graph, dtype)
        self._tick_numbers = sum(node.width for node in graph.nodes)
        self._tick_numbers += sum(math.prod(field.shape) for field in graph.fields if field.kind == "pairs")

    def new_state(self) -> State:
        return State(self._checks.layout, self.dtype)

    def _parts(
        self, trials: Trials, ends: Iterable[int], singly: bool = False
    ) -> tuple[Iterator[tuple[slice, Trials]], int]:
        """Stretches of trials that run side by side and cross none of the `ends`; and their most ticks."""
        ticks, stretches = trials.ticks.tolist(), []
        before = [0, *np.cumsum(ticks, dtype=np.int64).tolist()]
        for first, last in pairwise([0, *ends]):
            fitting = _BATCH_NUMBERS // (self._tick_numbers * max(ticks[first:last], default=1))
            width = 1 if singly or trials.continuous else max(1, fitting)
            stretches += [slice(start, min(start + width, last)) for start in range(first, last, width)]

        def part(at: slice) -> Trials:
            draws = None if trials.draws is None else trials.draws[before[at.start] : before[at.stop]]
            flags = trials.message[at], trials.producing[at]
            return Trials(
                trials.item[at], trials.start[at], trials.stop[at], *flags, trials.continuous, draws
            )

        most = max((before[at.stop] - before[at.start] for at in stretches), default=0)
        return ((at, part(at)) for at in stretches), most

    def learn(self, state: State, dataset: Dataset, chunk: TrainingChunk, rule: UpdateRule) -> Reals:
        self._checks.learning(state, dataset, chunk, rule)
        with np.errstate(all="ignore"), _thread_pools().limit(limits=1):
            return self._learn(state, dataset, chunk, rule)

    def _learn(self, state: State, dataset: Dataset, chunk: TrainingChunk, rule: UpdateRule) -> Reals:
        optimiser, total = NumpyOptimiser(state, rule), np.zeros(len(self.graph.losses))
        rates = (dict(zip(rule.learning, row.tolist(), strict=True)) for row in chunk.rates)
        ends = dict.fromkeys([len(chunk.trials)] if rule.per_word else chunk.ends.tolist())
        parts, capacity = self._parts(chunk.trials, ends, singly=rule.per_word)
        interpreters: dict[bool, Interpreter] = {}
        for at, trials in parts:
            if (message := bool(trials.message.any())) not in interpreters:
                interpreters[message] = Interpreter(
                    learning_program(self.graph, rule, message), state, capacity
                )
            values, measured = interpreters[message], chunk.measured[at]
            values.load(Batch(dataset, trials))
            if rule.per_word:
                _learn_word_by_word(values, optimiser, rates, bool(measured[0]))
            else:
                values.forward()
                values.backward()
                if measured.any():
                    values.run_pass(values.program.measuring)
                values.leave_stream(values.batch.length)
                is_whole = at.stop in ends and (at.start == 0 or at.start in ends)
                _learn_from_trials(values, optimiser, next(rates) if at.stop in ends else None, is_whole)
            if measured.any():
                total += self._losses(values)[measured[values.batch.trial]].sum(0, dtype=np.float64)
        return total

    def _losses(self, values: Interpreter) -> Array:
        return np.hstack([np.zeros((len(values.batch), 0)), *map(values.named, self.graph.losses)])

    @np.errstate(all="ignore")
    def observe(self, state: State, dataset: Dataset, trials: Trials, recording: Recording) -> Observation:
        self._checks.observing(state, dataset, trials, recording)

        def rows(width: int) -> Array:
            return np.zeros((trials.ticks.sum(), width), self.dtype)

        activations = {name: rows(self.graph.width(name)) for name in recording.activations}
        errors = {name: rows(self.graph.width(name)) for name in recording.errors}
        observation, done = Observation(activations, errors, rows(len(self.graph.losses))), 0
        program = observing_program(self.graph, tuple(activations), tuple(errors), recording.through_time)
        parts, capacity = self._parts(trials, [len(trials)])
        values = Interpreter(program, state, capacity)
        for _, part in parts:
            values.load(Batch(dataset, part))
            values.forward()
            values.backward()
            values.run_pass(program.measuring)
            values.leave_stream(values.batch.length)
            places = done + values.batch.unpacked
            observation.losses[places] = self._losses(values)
            for name, kept in activations.items():
                kept[places] = values.named(name)
            for name, kept in errors.items():
                kept[places] = values.named(error_name(name))
            done += len(places)
        return observation

    @np.errstate(all="ignore")
    def tap(self, state: State, dataset: Dataset, trials: Trials, taps: Sequence[Tap]) -> list[Reals]:
        self._checks.tapping(state, dataset, trials, taps)
        found = [tap.zeros(len(trials), self.graph.width(tap.name), self.dtype) for tap in taps]
        program = observing_program(self.graph, tuple(sorted({tap.name for tap in taps})))
        parts, capacity = self._parts(trials, [len(trials)])
        values = Interpreter(program, state, capacity)
        for at, part in parts:
            values.load(batch := Batch(dataset, part))
            values.forward()
            for tap, kept in zip(taps, found, strict=True):
                rows = batch.rows(tap.first, tap.last)
                trial, read = batch.trial[rows], values.named(tap.name)[rows]
                if tap.units is not None:
                    read = np.take_along_axis(read, tap.units[at][trial], 1)
                kept[at][trial, batch.tick[rows] - tap.first] = read
        return found

    @np.errstate(all="ignore")
    def produce(
        self,
        state: State,
        dataset: Dataset,
        trials: Trials,
        ends: tuple[int, ...],
        choices: Reals | None = None,
    ) -> Speech:
        self._checks.producing(state, dataset, trials, ends, choices)
        shape = len(trials), int(trials.stop.max(initial=0))
        speech = Speech(np.full(shape, NO_WORD, np.int32), np.zeros(shape, self.dtype))
        parts, capacity = self._parts(trials, [len(trials)])
        values = Interpreter(producing_program(self.graph), state, capacity)
        for at, part in parts:
            values.load(batch := Batch(dataset, part), hears=False)
            speaking, t = np.ones(len(part), bool), 0
            while speaking.any():
                values.run_tick(values.program.forward, t)
                rows = batch.rows(t, t + 1)
                trial, output = batch.trial[rows], values.named(self.graph.output or "")[rows]
                words = output.argmax(1) if choices is None else _sample(output, choices[at][trial, t])
                values.chosen[rows] = words
                speech.words[at][trial, t] = np.where(speaking[trial], words, NO_WORD)
                strengths = output[np.arange(len(words)), words]
                speech.strengths[at][trial, t] = np.where(speaking[trial], strengths, 0)
                t += 1
                speaking[trial] &= ~np.isin(words, ends) & (t < part.stop[trial])
            values.leave_stream(t)
        return speech


def _learn_from_trials(
    values: Interpreter, optimiser: NumpyOptimiser, rates: Mapping[str, float] | None, is_whole: bool
) -> None:
    """Add the trials' gradient and, given `rates`, update. The update `is_whole` if they also began it."""
    terms, rows = values.graph.gradients, slice(0, len(values.batch))
    if rates is not None and is_whole and optimiser.rule.is_plain:
        for term in terms:
            optimiser.descend(values, term, rows, rates)
        return
    for term in terms:
        optimiser.add_gradient(values, term, rows)
    if rates is not None:
        optimiser.update(rates)


def _learn_word_by_word(
    values: Interpreter, optimiser: NumpyOptimiser, all_rates: Iterator[Mapping[str, float]], measured: bool
) -> None:
    program = values.program
    terms = [(term, program.reaches_back(term)) for term in program.graph.gradients]
    for t in range(values.batch.length):
        values.forward_tick(t)
        earliest, rates = values.backward_tick(t), next(all_rates)
        if measured:
            values.run_tick(program.measuring, t)
        for term, reaches_back in terms:
            rows = slice(earliest if reaches_back else t, t + 1)
            if optimiser.rule.is_plain:
                optimiser.descend(values, term, rows, rates)
            else:
                optimiser.add_gradient(values, term, rows)
        if not optimiser.rule.is_plain:
            optimiser.update(rates)
    values.leave_stream(values.batch.length)


def _sample(activations: Array, choices: Array) -> Array:
    running = np.maximum(activations, 0).cumsum(-1)
    words: Array = (running > choices[:, None] * running[:, -1:]).argmax(-1)
    return words
