"""Learning, observing and producing, as passes over tapes."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from connlang.executors.checks import Checks
from connlang.executors.numpy.backward import Backward, losses
from connlang.executors.numpy.forward import Forward
from connlang.executors.numpy.functions import Array
from connlang.executors.numpy.tape import Tape
from connlang.executors.numpy.updates import Optimiser
from connlang.plan.data import Examples, Observation, Reals, Recording, Speech, TrainingChunk, Trials
from connlang.plan.plan import Plan, UpdateRule
from connlang.plan.primitives import Read
from connlang.plan.state import NO_WORD, State

_TAPE_NUMBERS = 2_000_000  # activations on one tape; a larger batch takes several tapes


class NumpyExecutor:
    def __init__(self, plan: Plan, dtype: str = "float32") -> None:
        self.plan, self.dtype = plan, dtype
        self._checks = Checks(plan, dtype)
        self._tick_numbers = sum(layer.size for layer in plan.layers) + plan.roles * plan.concepts

    def new_state(self) -> State:
        return State(self._checks.layout, self.dtype)

    def _passes(
        self, state: State, examples: Examples, trials: Trials, ends: Iterable[int], singly: bool = False
    ) -> Iterator[tuple[slice, Forward]]:
        """Stretches of trials that can run side by side and cross none of the `ends`, each ready to run."""
        kept: dict[tuple[int, int], Forward] = {}
        ticks = trials.ticks.tolist()
        rows = np.append(0, np.cumsum(ticks, dtype=np.int64))
        for first, last in pairwise([0, *ends]):
            fitting = _TAPE_NUMBERS // (self._tick_numbers * max(ticks[first:last], default=1))
            width = 1 if singly or trials.continuous else max(1, fitting)
            for start in range(first, last, width):
                part = slice(start, min(start + width, last))
                length, count = shape = max(ticks[part]), part.stop - start
                if shape not in kept:
                    if (length * count + sum(map(math.prod, kept))) * self._tick_numbers > _TAPE_NUMBERS:
                        kept.clear()
                    kept[shape] = Forward(Tape(self.plan, state, length, count))
                draws = None if trials.draws is None else trials.draws[rows[start] : rows[part.stop]]
                arrays = trials.item[part], trials.start[part], trials.stop[part]
                flags = trials.message[part], trials.producing[part]
                kept[shape].start(examples, Trials(*arrays, *flags, trials.continuous, draws))
                yield part, kept[shape]

    @np.errstate(all="ignore")
    def learn(self, state: State, examples: Examples, chunk: TrainingChunk, rule: UpdateRule) -> Reals:
        self._checks.learning(state, examples, chunk, rule)
        optimiser, rates = Optimiser(state, rule), iter(chunk.rates.tolist())
        layers = self.plan.backward({each.layer for each in optimiser.learning}, rule.through_time)
        ends = dict.fromkeys([len(chunk.trials)] if rule.per_word else chunk.ends.tolist())
        total = np.zeros(len(self.plan.losses))
        gradients: dict[str, Array] = {}
        for part, forward in self._passes(state, examples, chunk.trials, ends, singly=rule.per_word):
            tape, backward = forward.tape, Backward(forward.tape, layers, rule.through_time)
            if rule.per_word:
                _learn_word_by_word(forward, backward, optimiser, rates)
            else:
                forward.whole_trials()
                backward.from_all_ticks()
                backward.add_gradients(gradients, rule.learning, slice(0, tape.length))
                if part.stop in ends:
                    optimiser.update(gradients, next(rates))
                    gradients = {}
            if chunk.measured[part].any():
                total += losses(tape)[tape.live & chunk.measured[part]].sum(0, dtype=np.float64)
        return total

    @np.errstate(all="ignore")
    def observe(self, state: State, examples: Examples, trials: Trials, recording: Recording) -> Observation:
        self._checks.observing(state, examples, trials, recording)

        def rows(width: int) -> Array:
            return np.zeros((trials.ticks.sum(), width), self.dtype)

        activations = {name: rows(self.plan.layer[name].size) for name in recording.activations}
        errors = {name: rows(self.plan.layer[name].size) for name in recording.errors}
        observation, done = Observation(activations, errors, rows(len(self.plan.losses))), 0
        layers = self.plan.backward(recording.errors, recording.through_time)
        for _, forward in self._passes(state, examples, trials, [len(trials)]):
            tape = forward.tape
            forward.whole_trials()
            backward = Backward(tape, layers, recording.through_time)
            backward.from_all_ticks()
            recorded = [(observation.losses, losses(tape))]
            recorded += [(kept, tape.seen[Read(name)]) for name, kept in activations.items()]
            recorded += [(kept, backward.errors[name]) for name, kept in errors.items() if name in backward.g]
            for kept, array in recorded:
                kept[done : done + tape.lengths.sum()] = array.swapaxes(0, 1)[tape.live.T]
            done += tape.lengths.sum()
        return observation

    @np.errstate(all="ignore")
    def produce(
        self,
        state: State,
        examples: Examples,
        trials: Trials,
        ends: tuple[int, ...],
        choices: Reals | None = None,
    ) -> Speech:
        self._checks.producing(state, examples, trials, ends, choices)
        shape = len(trials), int(trials.stop.max(initial=0))
        speech = Speech(np.full(shape, NO_WORD, np.int32), np.zeros(shape, self.dtype))
        for part, forward in self._passes(state, examples, trials, [len(trials)]):
            tape, t = forward.tape, 0
            speaking, rows = np.ones(tape.count, bool), np.arange(tape.count)
            while speaking.any():
                forward.tick(t, _largest if choices is None else partial(_sample, choices[part, t]))
                words = tape.last_word[t + 1]
                speech.words[part, t] = np.where(speaking, words, NO_WORD)
                speech.strengths[part, t] = np.where(speaking, tape.spoken(t)[rows, words], 0)
                t += 1
                speaking &= ~np.isin(words, ends) & (t < tape.lengths)
            tape.leave_stream(t)
        return speech


def _learn_word_by_word(
    forward: Forward, backward: Backward, optimiser: Optimiser, rates: Iterator[list[float]]
) -> None:
    tape = backward.tape
    for t in range(tape.length):
        forward.tick(t)
        reached = backward.from_tick(t)
        gradients: dict[str, Array] = {}
        backward.add_gradients(gradients, optimiser.rule.learning, reached)
        optimiser.update(gradients, next(rates))
        for errors in backward.errors.values():
            errors[reached] = 0
    tape.leave_stream(tape.length)


def _largest(activations: Array) -> Array:
    words: Array = activations.argmax(-1)
    return words


def _sample(choices: Array, activations: Array) -> Array:
    running = np.maximum(activations, 0).cumsum(-1)
    words: Array = (running > choices[:, None] * running[:, -1:]).argmax(-1)
    return words
