"""What a stage presents, and in which order.

It is drawn in blocks of a fixed size, each from its own stream, so that where training pauses for a test
or is resumed changes nothing.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from connlang.base import limits
from connlang.base.errors import Mistake
from connlang.base.seeds import Seed, normal_draws
from connlang.executors import executor_for
from connlang.ir.arrays import Flags, Indices, Reals
from connlang.ir.dataset import Dataset, FieldData
from connlang.ir.executor import Executor
from connlang.ir.trials import TrainingChunk, Trials
from connlang.model.data.fields import ITEM_WEIGHT
from connlang.model.option_types import rates_at
from connlang.model.stages import Stage, check_length
from connlang.model.training_options import exact_epochs
from connlang.training.item_values import item_values, repeated_items
from connlang.training.subject import Subject

_BLOCK_SENTENCES = 4096
_BLOCK_DRAWS = 2_000_000
_LOG_ROWS = 100  # in a short stage
_LOG_WORDS, _LOG_SENTENCES, _LOG_PATTERNS, _LOG_BATCHES = 5000, 1000, 50_000, 10  # to a row, in a long stage
_LONG_STAGE = 30  # of those rows


@dataclass(frozen=True, eq=False)
class Block:
    """Some trials of a stage, in steps at which training can pause: updates or, with `batch=word`, trials.

    Before step i, `trial_at[i]` of the trials and `made[i]` of the stage's updates are done.
    """

    stage: Stage
    trials: Trials
    measured: Flags
    trial_at: Indices
    made: Indices

    def chunk(self, first: int, last: int, before: int) -> TrainingChunk:
        """Returns the steps from `first` to before `last`. The earlier stages made `before` updates."""
        start, stop = self.trial_at[first], self.trial_at[last]
        updates = np.arange(self.made[first], self.made[last])
        by_schedule = {each: rates_at(each, updates, before) for each in set(self.stage.rates)}
        rates = np.empty((len(updates), len(self.stage.rates)))
        for column, schedule in enumerate(self.stage.rates):
            rates[:, column] = by_schedule[schedule]
        ends = self.trial_at[first + 1 : last + 1] - start
        return TrainingChunk(self.trials.part(int(start), int(stop)), ends, rates, self.measured[start:stop])


class BatchSchedule:
    """The order of one stage's items, in batches.

    `length` is the stage's number of updates. Its corpus is drawn only once it is needed. An epoch goes
    through the `_pool` of items that `repeat` makes, or else through the corpus.
    """

    def __init__(self, stage: Stage, subject: Subject, seed: Seed) -> None:
        self.stage, self.seed, self._subject = stage, seed, subject
        self.network = network = subject.simulation.network
        self._corpus = subject.simulation.corpora[stage.corpus]
        summary = subject.summary(self._corpus)
        size, words, self._pool = summary.items, summary.words, None
        if stage.repeat:
            self._pool = repeated_items(stage.repeat, subject.sample(self._corpus).items)
            size, words = len(self._pool), int(self.dataset.lengths(self._pool).sum())
        self._size = size
        self.batch = size if stage.batch == "all" else 1 if stage.batch == "word" else stage.batch
        fitting = min(_BLOCK_SENTENCES, _BLOCK_DRAWS * size // max(1, network.ir.draws * words))
        self._block_batches = max(1, fitting // self.batch)
        self.updates_an_epoch: float = words if stage.rule.per_word else size / self.batch
        if stage.epochs is not None:
            self.updates_an_epoch = math.ceil(self.updates_an_epoch)
        self.length = self.updates_by(exact_epochs(stage.epochs)) if stage.epochs else stage.updates or 0
        spacing = stage.test_epochs * self.updates_an_epoch if stage.test_epochs else stage.test_every
        check_length(self.length, spacing, stage.span)
        if self.batch * words // size * network.ir.draws > limits.BATCH_DRAWS:
            message = (
                f"the dropout and noise of one batch are past the limit of {limits.BATCH_DRAWS:,} numbers"
            )
            raise Mistake(message, stage.span, "use a smaller `batch`")
        to_a_row = _LOG_SENTENCES if network.hears_words else _LOG_PATTERNS
        self._log_step = _LOG_WORDS if stage.rule.per_word else max(_LOG_BATCHES, -(-to_a_row // self.batch))
        self._shuffle: tuple[int, Indices] | None = None
        self._latest_block = 0, 0  # its number, and the updates before it

    @cached_property
    def dataset(self) -> Dataset:
        dataset = self._subject.dataset(self._corpus)
        if self.stage.weight is None:
            return dataset
        weights = item_values(self.stage.weight, self._subject.sample(self._corpus).items, "weight")
        return Dataset(
            dataset.tick_starts, {**dataset.fields, ITEM_WEIGHT.name: FieldData(values=weights[:, None])}
        )

    @cached_property
    def executor(self) -> Executor:
        network = self.network.altered(clamps=self.stage.clamp, weighted=self.stage.weight is not None)
        return executor_for(network.ir, self._subject.backend, self._subject.dtype)

    @cached_property
    def _bounds(self) -> Reals:
        """The items' cumulative chances: a random number between bounds i - 1 and i draws item i."""
        assert self.stage.chance is not None
        running = item_values(self.stage.chance, self._subject.sample(self._corpus).items, "chance").cumsum()
        bounds: Reals = running / running[-1]
        return bounds

    def items_in_use(self, updates: int) -> int:
        """Returns how many of the corpus's first items are in the epoch of the last of those updates."""
        return self._subject.summary(self._corpus).items

    @property
    def is_long(self) -> bool:
        return self.length > _LONG_STAGE * self._log_step

    def logged(self) -> Iterator[int]:
        """Yields the numbers of updates after which the log gets a row.

        In a long stage they do not depend on its length, so that a longer one can go on from them.
        """
        if self.is_long:
            return itertools.chain(range(self._log_step, self.length, self._log_step), [self.length])
        return (-(-self.length * row // _LOG_ROWS) for row in range(1, _LOG_ROWS + 1))

    def tested(self, before: int) -> Iterator[int]:
        """Yields the updates at which `test_every` asks for a checkpoint. Earlier stages made `before`."""
        if every := self.stage.test_every:
            return iter(range(every - before % every, self.length, every))
        return (made for made in map(self.updates_by, self.tested_epochs()) if made < self.length)

    def tested_epochs(self) -> Iterator[Fraction]:
        """Yields the epochs of this stage at which `test_every=epochs(...)` asks for a checkpoint."""
        if self.stage.test_epochs:
            step = exact_epochs(self.stage.test_epochs)
            yield from itertools.takewhile(self.reaches, (n * step for n in itertools.count(1)))

    def reaches(self, epochs: Fraction) -> bool:
        """Returns whether the stage lasts for so many epochs."""
        if self.stage.epochs is not None:
            return epochs <= exact_epochs(self.stage.epochs)
        return self.updates_by(epochs) <= self.length

    def updates_by(self, epochs: Fraction) -> int:
        """Returns the updates in so many epochs. A share of an epoch's updates is rounded up."""
        whole, share = divmod(epochs, 1)
        return self.end_of(whole) + math.ceil(share * (self.end_of(whole + 1) - self.end_of(whole)))

    def end_of(self, epoch: int) -> int:
        """The number of updates by the end of that epoch."""
        if self.stage.epochs is not None or self.stage.rule.per_word:
            return epoch * int(self.updates_an_epoch)
        return -(-epoch * self._size // self.batch)

    def epochs_after(self, updates: int) -> float:
        """Returns the epochs in so many updates: a whole number if the last update ends one."""
        whole = math.floor(updates / self.updates_an_epoch + 1e-9)
        return whole if self.end_of(whole) == updates else updates / self.updates_an_epoch

    def blocks(self, after: int = 0) -> Iterator[Block]:
        """Yields the blocks that hold updates beyond the first `after`, with their dropout and noise."""
        for number, block in self._numbered_blocks(after):
            draws = self._draws(block.trials, self.seed.at("draws", number))
            yield replace(block, trials=replace(block.trials, draws=draws))

    def trials_between(self, after: int, until: int) -> Iterator[Trials]:
        """Yields, block by block, what training presents between its pauses at those two updates."""
        if after < until:
            for _, block in self._numbered_blocks(after):
                steps = block.made.searchsorted([after, min(until, block.made[-1])])
                yield block.trials.part(*map(int, block.trial_at[steps]))
                if block.made[-1] >= until:
                    return

    def _numbered_blocks(self, after: int) -> Iterator[tuple[int, Block]]:
        number = after // self._block_batches
        made = number * self._block_batches
        if self.stage.rule.per_word:  # blocks then differ in their updates, so only a known one can be sought
            number, made = self._latest_block if self._latest_block[1] <= after else (0, 0)
        while made < self.length:
            self._latest_block = number, made
            block = self._block(number, made)
            if block.made[-1] > after:
                yield number, block
            number, made = number + 1, int(block.made[-1])

    def _block(self, number: int, made: int) -> Block:
        stage, seed = self.stage, self.seed.at("block", number)
        starts = self._batch_starts(np.arange(self._block_batches + 1) + number * self._block_batches)
        places = self._items(starts, seed.at("items"))
        items = places if self._pool is None else self._pool[places]
        chances = seed.at("modes").stream().random((3, len(items)))
        sentence, start, stop = self._stretches(items, seed.at("memory"))
        if stage.rule.per_word:
            updates = made + np.concatenate([[0], np.cumsum(stop - start)])
            steps = min(len(sentence), int(np.searchsorted(updates, self.length)))
            stop[steps - 1] -= max(0, updates[steps] - self.length)
            trial_at, updates = np.arange(steps + 1), np.minimum(updates[: steps + 1], self.length)
        else:
            steps = min(self._block_batches, self.length - made)
            trial_at = np.searchsorted(sentence, starts[: steps + 1] - starts[0])
            updates = made + np.arange(steps + 1)
        message, producing, measured = chances.take(sentence, axis=1)
        flags = message >= stage.no_message, producing < stage.producing
        trials = Trials(items[sentence], start, stop, *flags, stage.continuous).part(0, int(trial_at[-1]))
        return Block(stage, trials, measured < _measured_share(starts[0] + sentence), trial_at, updates)

    def _batch_starts(self, batches: Indices) -> Indices:
        """Returns how many items come before each batch. Only with `epochs` does a pass end its last one."""
        if self.stage.epochs is None or self.stage.rule.per_word:
            return batches * self.batch
        epoch, batch = np.divmod(batches, int(self.updates_an_epoch))
        starts: Indices = epoch * self._size + batch * self.batch
        return starts

    def _items(self, starts: Indices, seed: Seed) -> Indices:
        size, first, last = self._size, int(starts[0]), int(starts[-1])
        if self.stage.order == "fixed" or (self.stage.batch == "all" and not self.stage.continuous):
            return np.arange(first, last) % size
        if self.stage.order == "sampled":
            random = seed.stream()
            if self.stage.chance:
                return self._bounds.searchsorted(random.random(last - first), "right")
            if self.batch == 1 or self.batch > size:
                return random.integers(size, size=last - first)
            return np.concatenate([random.choice(size, count, replace=False) for count in np.diff(starts)])
        run = max(1, _BLOCK_SENTENCES // size) * size
        shuffled = [self._shuffled(number, run) for number in range(first // run, (last - 1) // run + 1)]
        parts = [
            each[max(0, first - at) : last - at]
            for each, at in zip(shuffled, range(first // run * run, last, run), strict=True)
        ]
        return np.concatenate(parts)

    def _shuffled(self, number: int, run: int) -> Indices:
        """Returns a run of whole passes through the items, each in its own order."""
        if self._shuffle is None or self._shuffle[0] != number:
            passes = (np.arange(run) % self._size).reshape(-1, self._size)
            self._shuffle = number, self.seed.at("order", number).stream().permuted(passes, axis=1).ravel()
        return self._shuffle[1]

    def _stretches(self, items: Indices, seed: Seed) -> tuple[Indices, Indices, Indices]:
        """Returns each trial's place among the items, its first tick, and the tick after its last."""
        lengths = self.dataset.lengths(items)
        if self.stage.memory is None:
            return np.arange(len(items)), np.zeros(len(items), np.int64), lengths
        least, most = self.stage.memory
        spans = seed.stream().integers(least, most + 1, (len(items), int(lengths.max()) // least + 1))
        stops = spans.cumsum(1)
        sentence, stretch = np.nonzero(stops - spans < lengths[:, None])
        stop = stops[sentence, stretch]
        return sentence, stop - spans[sentence, stretch], np.minimum(stop, lengths[sentence])

    def _draws(self, trials: Trials, seed: Seed) -> Reals | None:
        if not self.network.noise_specs:
            return None
        draws = np.empty((int(trials.ticks.sum()), self.network.ir.draws))
        for kind, place, size, amount in self.network.noise_specs:
            own, shape = seed.at(place), (len(draws), size)
            if kind == "noise":
                values = normal_draws(own.stream(), shape) * amount
            else:
                # A unit that survives dropout is scaled by 1 / (1 - share), so tests need no correction
                # (Srivastava et al. 2014).
                values = (own.stream().random(shape) >= amount) / (1 - amount)
            draws[:, place : place + size] = values
        return draws


def _measured_share(sentences_before: Indices) -> Reals:
    """Returns the chance that a sentence counts in the log's loss, which takes time to work out."""
    # 1 for the first 30,000 sentences of a stage; then 10,000 / n for the nth, but at least 1 in 20
    sampled = np.maximum(0.05, 10_000 / (sentences_before + 1))
    return np.where(sentences_before < 30_000, 1.0, sampled)
