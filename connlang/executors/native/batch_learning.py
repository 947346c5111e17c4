"""Drives the kernel of batch_kernel.py through the rounds of each batch, on one thread or several."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise

from connlang.executors.native.batch_kernel import Phase, batch_program, is_large_product
from connlang.ir.arrays import Flags, Indices
from connlang.ir.graph import Graph
from connlang.ir.optimisers import UpdateRule

# Work is counted in multiplications of the large products, on the forward and backward pass.
_TICK_WORK = 25_000  # for the batch kernel to be the faster at all
_WEIGHTS_READ = 1_500_000  # by an update that takes its trials one by one, for packing them to repay
_SHARED_WORK = 20_000_000  # a round, to repay handing it to other threads
# A round's tape stays near the processor, unless that would leave too few ticks to repay packing the weights.
_CACHED_NUMBERS, _NUMBERS_A_WORK, _MOST_NUMBERS = 500_000, 8, 25_000_000
_FEWEST_TICKS, _MOST_TICKS = 64, 1024

Settings = Mapping[str, int]  # numbers of a kernel's call
Caller = Callable[[Settings, int], None]  # calls the kernel, with its tape so many records on


@dataclass(frozen=True)
class BatchPlan:
    """The work of a tick, its part within the loops over ticks, and the most ticks in a round.

    All set the order of sums, so they follow from the graph alone, and not from the processor or threads.
    """

    work: int
    looped_work: int
    round_ticks: int

    @staticmethod
    def of(graph: Graph, rule: UpdateRule) -> BatchPlan:
        program = batch_program(graph, rule)
        nodes = program.graph.nodes
        products = {
            number: node.width * nodes[node.inputs[0]].width
            for number, node in enumerate(nodes)
            if is_large_product(program.graph, number)
        }
        work = sum(products.values())
        looped = sum(products.get(step[0], 0) for step in (*program.forward.loop, *program.backward.loop))
        record = 1 + sum(nodes[number].width for number in program.stored - program.overwritten.keys())
        numbers = min(_MOST_NUMBERS, max(_CACHED_NUMBERS, _NUMBERS_A_WORK * work))
        return BatchPlan(work, looped, min(_MOST_TICKS, max(_FEWEST_TICKS, numbers // record)))

    @property
    def is_large(self) -> bool:
        return self.work >= _TICK_WORK

    def gains(self, trials: Indices, ticks: Indices) -> Flags:
        """Return whether each update, of so many trials and ticks, repays packing a large network."""
        read = trials * (self.work - self.looped_work) + ticks * self.looped_work
        return (trials > 1) & (read >= _WEIGHTS_READ)


class BatchLearner:
    """The driver of the batch kernel, which learns from an update's trials in rounds of several at once.

    It has a caller for each thread. `rows` has the ticks before each trial.
    """

    def __init__(self, callers: Sequence[Caller], plan: BatchPlan, rows: Sequence[int]) -> None:
        self._callers, self._plan, self._rows = callers, plan, rows

    def learn(self, ends: Sequence[int]) -> None:
        with ThreadPoolExecutor(max(1, len(self._callers) - 1)) as pool:
            for update, (start, end) in enumerate(pairwise([0, *ends])):
                for first, last in self._rounds(start, end):
                    self._round(pool, first, last, update)
                self._callers[0]({"phases": Phase.UPDATE, "update": update}, 0)

    def _rounds(self, first: int, end: int) -> Iterator[tuple[int, int]]:
        """Part the trials into as few rounds as will do, all about equally long."""
        while first < end:
            left = self._rows[end] - self._rows[first]
            even = left / -(-left // self._plan.round_ticks)
            last = bisect_left(self._rows, self._rows[first] + even, first, end)
            yield first, last
            first = last

    def _round(self, pool: ThreadPoolExecutor, first: int, last: int, update: int) -> None:
        rows, threads = self._rows, len(self._callers)
        ticks, whole = rows[last] - rows[first], self._of_trials(first, last) | {"update": update}
        if threads == 1 or ticks * self._plan.work < _SHARED_WORK:
            self._callers[0](whole | {"phases": Phase.ERRORS | Phase.GRADIENTS, "part": 0, "parts": 1}, 0)
            return
        cuts = {self._nearest(rows[first] + ticks * n / threads, first, last) for n in range(threads + 1)}
        errors = [
            (self._of_trials(start, end) | {"phases": Phase.ERRORS}, rows[start] - rows[first])
            for start, end in pairwise(sorted(cuts))
        ]
        self._side_by_side(pool, errors)
        gradients = whole | {"phases": Phase.GRADIENTS, "parts": threads}
        self._side_by_side(pool, [(gradients | {"part": part}, 0) for part in range(threads)])

    def _nearest(self, row: float, first: int, last: int) -> int:
        """Return the trial from `first` to `last` that starts nearest to a row."""
        return min(range(first, last + 1), key=lambda trial: abs(self._rows[trial] - row))

    def _of_trials(self, first: int, last: int) -> dict[str, int]:
        return {"first_trial": first, "last_trial": last, "first_row": self._rows[first]}

    def _side_by_side(self, pool: ThreadPoolExecutor, calls: Sequence[tuple[Settings, int]]) -> None:
        others = [
            pool.submit(caller, *each) for caller, each in zip(self._callers[1:], calls[1:], strict=False)
        ]
        self._callers[0](*calls[0])
        for each in others:
            each.result()
