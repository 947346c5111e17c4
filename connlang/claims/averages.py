"""The mean of each of a test's measures, which a run reports whether or not the file asks."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from connlang.claims.claim import Query
from connlang.claims.intervals import Estimate
from connlang.claims.networks import History
from connlang.claims.reading import Reading
from connlang.claims.samples import Sample
from connlang.claims.statistic import SUBJECTS
from connlang.claims.tally import Tally
from connlang.procedures.checking import Test
from connlang.syntax.value_nodes import Call, Name


@dataclass(frozen=True)
class Average:
    """A measure at each subject's last checkpoint, with the numbers of filled and of empty cells.

    It is stored in `run.json`. `group` is the number of its subjects' group there.
    """

    group: int
    test: str
    measure: str
    estimate: Estimate
    filled: int
    empty: int
    over: tuple[str, ...] = (SUBJECTS,)


def summary_tallies(test: Test) -> dict[str, Tally]:
    """Returns the tally of each of the test's measures over all its rows, but for those of any turns."""
    return {
        name: Tally(
            test.name,
            Name(test.options.place, name),
            test.when_intact,
            items="weighed" if column.is_of_items else None,
        )
        for name, column in test.columns.items()
        if column.is_averaged
    }


def average_of(query: Query, histories: Mapping[int, History]) -> tuple[Estimate, tuple[str, ...], Sample]:
    """Returns a query's value at the last checkpoint, what its interval runs over, and its sample."""
    call = Call(query.tally.measure.span, query.tally.statistic, ())
    reading = Reading({call: query}, {query.group: histories}, {})
    return *reading.estimate(call), reading.sample(call)


def averages(group: int, test: Test, histories: Mapping[int, History]) -> Iterator[Average]:
    """Yields the average of each of the test's measures, if any subject has run it."""
    for name, tally in summary_tallies(test).items():
        column = test.columns[name]
        query = Query(
            tally, "", is_of_items=column.is_of_items, own_damage=test.draws_lesions, bounds=column.bounds
        )
        estimate, over, sample = average_of(query, histories)
        if any(sample.checkpoints.values()):
            yield Average(group, test.name, name, estimate, sample.filled, sample.empty, over)
