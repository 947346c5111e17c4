"""Tests the networks of a finished run again, or on the user's own items."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from connlang.corpus.items import Cell, Corpus
from connlang.errors import Mistake, Source, Span, counted
from connlang.experiments.examiner import Examination, measures
from connlang.experiments.intervals import number_text
from connlang.experiments.notices import Notices
from connlang.experiments.table import Coded, Rows, Sum, Table, joined
from connlang.expressions import Parameters
from connlang.model.letter_case import in_case_of
from connlang.model.procedures import Test
from connlang.model.signatures import PROCEDURES
from connlang.model.sources import Written
from connlang.model.study import Simulation
from connlang.options import bind
from connlang.runs.assembly import averages_of
from connlang.runs.design import key_names, keys
from connlang.runs.environment import agree
from connlang.runs.manifest import Average, Group
from connlang.runs.saved import SavedRun
from connlang.runs.stored_corpus import CorpusLost, StoredCorpus
from connlang.runs.subject import working
from connlang.syntax.parser import parse_value
from connlang.syntax.values import Argument
from connlang.training.participant import Participant, Presentation


@dataclass(frozen=True)
class OwnItems:
    """A corpus to score word by word. With `message` None, messages are given if the items have them."""

    corpus: Corpus
    message: bool | None = None
    record: str = "[]"

    def test(self, simulation: Simulation) -> Test:
        span = Span(Source("your items", ""), 1)
        if not self.corpus.items:
            raise Mistake("there are no items to score")
        has_messages = any(item.message for item in self.corpus.items)
        message = has_messages if self.message is None else self.message
        given = {"corpus": "items", "message": str(message).lower(), "record": self.record}
        arguments = [Argument(span, name, parse_value(text, name)) for name, text in given.items()]
        corpus = in_case_of(self.corpus, simulation.vocabulary.units.words)
        checker = replace(simulation.test_checker, corpora={"items": Written("items", span, corpus, None)})
        test = checker.check("items", bind(PROCEDURES["predict"], arguments, Parameters({}), span))
        assert test is not None
        return test


def examined(test: Test, participant: Participant) -> tuple[Table, list[str]]:
    """A test's table, and its warnings."""
    with working():
        examination = Examination(test, participant)
        table = examination.run()
    notices = (f"warning: {text} ({counted(rows, 'row')})" for text, rows in examination.notices.items())
    return table, [*map(str, examination.warnings()), *notices]


@dataclass(frozen=True)
class Retest:
    """For each test, a table for each network; and the means over subjects."""

    tables: dict[str, list[Table]]
    averages: list[Average]
    warnings: list[str]

    def stacked(self, tests: Sequence[str]) -> Table:
        """The rows of those tests in one table, which names the test if there are several."""
        tables = [
            _constant({"test": test} if len(tests) > 1 else {}, table) | table
            for test in tests
            for table in self.tables.get(test, ())
        ]
        names = dict.fromkeys(name for table in tables for name in table)
        return joined([_constant(names, table) | table for table in tables]) if tables else {}


def _constant(cells: Mapping[str, Cell], like: Table) -> Table:
    zeros = np.zeros(len(next(iter(like.values()))), np.int64)
    return {name: Coded([cell], zeros) for name, cell in cells.items()}


def retest(
    run: SavedRun, groups: list[Group], subject: int | None, update: int | None, items: OwnItems | None
) -> Retest:
    """Subjects that diverged are left out, unless one is asked for."""
    tables: dict[str, list[Table]] = defaultdict(list)
    sums: dict[tuple[int, str, str], list[Sum]] = defaultdict(list)
    notices, warnings = Notices(), dict[str, None]()
    failed = {(failure.group, failure.subject) for failure in run.outcome.failures}
    for group in groups:
        index, simulation = run.manifest.groups.index(group), run.simulation(group)
        tests = {"items": items.test(simulation)} if items else simulation.tests
        finished = [number for number in range(1, group.subjects + 1) if (index, number) not in failed]
        for number in finished if subject is None else [subject]:
            participant = run.participant(group, number, update)
            at = run.last_update(group, number) if update is None else update
            for name, test in tests.items():
                with working():
                    examination = _examination(test, participant, warnings)
                    table = examination.run()
                notices.add(name, group.label, number, at, examination.notices)
                if items:
                    warnings |= dict.fromkeys(
                        str(replace(each, span=None)) for each in examination.warnings()
                    )
                leading = dict(zip(key_names(group.swept, table), keys(group, number, at), strict=True))
                tables[name].append(_constant(leading, table) | table)
                for measure, total in measures(test, Rows.of(table)).items():
                    sums[index, name, measure].append(total)
    averages = list(averages_of(sums))
    if items is None and subject is None and update is None:
        warnings |= dict.fromkeys(_disagreements(run, averages))
    return Retest(dict(tables), averages, [*warnings, *notices.warnings()])


def _examination(test: Test, participant: Participant, warnings: dict[str, None]) -> Examination:
    """The user's own items can be scored without the training corpus, which only tells which were seen."""
    try:
        return Examination(test, participant)
    except CorpusLost as lost:
        if isinstance(test.corpus, StoredCorpus):
            raise
        warnings[f"warning: the `seen_` columns are empty, since {lost.diagnostics[0].message}"] = None
    empty: list[Any] = [None] * len(participant.sample(test.corpus).items)
    unknown = Presentation({"seen_sentence": empty, "seen_message": empty}, None)
    participant.saved_presentation = lambda test: unknown
    return Examination(test, participant)


def _disagreements(run: SavedRun, averages: Sequence[Average]) -> Iterator[str]:
    """A warning for each test whose means are not those that were saved for the same checkpoint."""
    saved = {(each.group, each.test, each.measure): each.estimate.mean for each in run.outcome.averages}
    told = set[str]()
    for each in averages:
        group, now = run.manifest.groups[each.group], each.estimate.mean
        before = saved.get((each.group, each.test, each.measure), now)
        test = run.simulation(group).tests[each.test]
        is_comparable = all(test.runs_at(last, True) for last in run.outcome.last_updates[each.group])
        if is_comparable and not agree(before, now) and each.test not in told:
            told.add(each.test)
            yield (
                f"warning: `{each.test}.{each.measure}` of {group.label} is now {number_text(now)}, but was "
                f"{number_text(before)} when connlang {run.manifest.versions['connlang']} saved this run"
            )
