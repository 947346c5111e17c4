"""Tests the networks of a finished run again, or on the user's own items."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from connlang.base.errors import Diagnostic, Mistake, Source, Span, counted
from connlang.claims.averages import Average, average_of, averages, summary_tallies
from connlang.claims.claim import Query
from connlang.claims.networks import Checkpoint, History, fingerprint_of
from connlang.claims.number_text import estimate_text, number_text
from connlang.claims.tally import Tallied, Tally, tallied
from connlang.corpus.items import Cell, Corpus
from connlang.executors.threads import single_threaded_blas
from connlang.model.data.letter_case import in_case_of
from connlang.model.data.sources import FileCorpus
from connlang.procedures.checking import Test
from connlang.procedures.notices import Notices
from connlang.procedures.registry import PROCEDURES
from connlang.procedures.runner import PreparedTest
from connlang.runs.environment import agree
from connlang.runs.scoring import scores_of
from connlang.runs.spec import keys, table_columns
from connlang.runs.store.manifest import Group
from connlang.runs.store.reader import SavedRun
from connlang.runs.store.stored_corpus import CorpusLost, StoredCorpus
from connlang.semantics.expressions import Parameters
from connlang.semantics.options import bind_options
from connlang.study.simulation import Simulation
from connlang.study.variant import check_extra_test
from connlang.syntax.parser import parse_value
from connlang.syntax.value_nodes import Argument, Name, Unary
from connlang.tables.table import Coded, Rows, Table, joined
from connlang.training.saved_draws import Presentation
from connlang.training.subject import Subject


@dataclass(frozen=True)
class OwnItems:
    """A corpus to score. With `message` None, messages are given if the items have them."""

    corpus: Corpus
    message: bool | None = None
    record: str = "[]"
    per: str = "word"

    def test(self, simulation: Simulation) -> Test:
        span = Span(Source("your items", ""), 1)
        if not self.corpus.items:
            raise Mistake("there are no items to score")
        has_messages = any(item.message for item in self.corpus.items)
        message = has_messages if self.message is None else self.message
        given = {"corpus": "items", "record": self.record}
        given |= {} if simulation.network.is_absent else {"message": str(message).lower()}
        given |= {"per": self.per} if self.per != "word" else {}
        arguments = [Argument(span, name, parse_value(text, name)) for name, text in given.items()]
        corpus = in_case_of(self.corpus, simulation.vocabulary.units.words)
        # `predict` comes first and suits every network, so the last that suits is the most particular.
        *_, kind = (each for each in PROCEDURES.values() if each.suits(simulation.network))
        options = bind_options(kind, arguments, Parameters({}), span)
        options = options.like((test.options for test in simulation.tests.values()), simulation.network)
        return check_extra_test(simulation, "items", options, {"items": FileCorpus("items", span, corpus)})


def run_test(test: Test, subject: Subject) -> tuple[Table, list[Diagnostic]]:
    """Returns a test's table, and its warnings."""
    with single_threaded_blas():
        prepared = PreparedTest(test, subject)
        table = prepared.run()
    notices = (_warning(f"{text} ({counted(rows, 'row')})") for text, rows in prepared.notices.items())
    return table, [*prepared.warnings(), *notices]


def _warning(message: str) -> Diagnostic:
    return Diagnostic(message, severity="warning")


@dataclass(frozen=True)
class Retest:
    """The outcome of testing again: for each test a table for each network, and the means over subjects."""

    tables: dict[str, list[Table]]
    averages: list[Average]
    warnings: list[Diagnostic]

    def stacked(self, tests: Sequence[str]) -> Table:
        """Returns the rows of those tests in one table, which names the test if there are several."""
        tables = [
            _constant({"test": test} if len(tests) > 1 else {}, table) | table
            for test in tests
            for table in self.tables.get(test, ())
        ]
        names = dict.fromkeys(name for table in tables for name in table)
        return joined([_constant(names, table) | table for table in tables]) if tables else {}


class _Tested(NamedTuple):
    """One network's table, and the `keys` that say which network it is."""

    group: Group
    test: Test
    keys: list[Cell]
    table: Table


def _with_keys(tested: Sequence[_Tested]) -> list[Table]:
    """Returns the tables with their keys in front, and with the same name for a column in them all."""
    columns = table_columns([(each.group, each.test.columns.values()) for each in tested], has_epochs=False)
    return [
        _constant({column.name: key for column, key in zip(columns.values(), keys, strict=False)}, table)
        | {columns[column.identity].name: table[name] for name, column in test.columns.items()}
        for _, test, keys, table in tested
    ]


def _pairs_tally(test: Test, table: Table) -> Tally | None:
    """Returns how to judge the items as minimal pairs, if they are such."""
    column, measure = table.get("acceptable"), test.measured.get("surprisal")
    if not measure or not isinstance(column, Coded) or set(map(type, column.levels)) != {bool}:
        return None
    good, surprisal = (Name(test.options.place, name) for name in ("acceptable", measure))
    return Tally(test.name, surprisal, statistic="lower", others=(good, Unary(good.span, "not", good)))


def _pairs_note(tally: Tally, histories: Mapping[int, History]) -> str:
    share, _, sample = average_of(Query(tally, "", bounds=(0, 1)), histories)
    pairs = counted(sample.filled // len(histories), "pair")
    return f"the acceptable sentence is the likelier in a share {estimate_text(share)} of {pairs}"


def _constant(row: Mapping[str, Cell], like: Table) -> Table:
    zeros = np.zeros(len(next(iter(like.values()))), np.int64)
    return {name: Coded([cell], zeros) for name, cell in row.items()}


def retest(
    run: SavedRun, groups: list[Group], only: int | None, update: int | None, items: OwnItems | None
) -> Retest:
    """Tests the groups' networks on their own tests, or on the user's `items`.

    Subjects that diverged are left out, unless one is asked for.
    """
    shown: dict[str, list[_Tested]] = defaultdict(list)
    found: list[Average] = []
    notices, warnings, scores = Notices(), dict[Diagnostic, None](), dict[str, bytes]()
    failed = {(failure.group, failure.subject) for failure in run.outcome.failures}
    for group in groups:
        index, by_model = run.manifest.groups.index(group), dict[int, Mapping[str, Test]]()
        finished = [number for number in range(1, group.subjects + 1) if (index, number) not in failed]
        histories, pairs = dict[int, History](), None
        for number in finished if only is None else [only]:
            subject = run.subject(group, number, update)
            at = run.last_update(group, number) if update is None else update
            if (model := group.model_of(number)) not in by_model:
                simulation = run.simulation(group, number)
                by_model[model] = {"items": items.test(simulation)} if items else simulation.tests
            if items:
                scores = scores_of(by_model[model], subject, scores)
                subject.kept_scores = scores.get
            own: dict[str, Tallied] = {}
            histories.setdefault(number, History()).add(at, None, Checkpoint(own, fingerprint_of(subject)))
            for name, test in by_model[model].items():
                with single_threaded_blas():
                    prepared = _prepared(test, subject, warnings)
                    table, row_keys = prepared.run_with_keys()
                notices.add(name, group.label, number, at, prepared.notices)
                if items:
                    warnings |= dict.fromkeys(replace(each, span=None) for each in prepared.warnings())
                shown[name].append(_Tested(group, test, keys(group, number, at), table))
                rows, pairs = Rows.of(table, row_keys), _pairs_tally(test, table) if items else None
                own |= {
                    each.key: tallied(rows, each) for each in (*summary_tallies(test).values(), pairs) if each
                }
        for test in next(iter(by_model.values()), {}).values():
            found += averages(index, test, histories)
        if pairs:
            whose = f" ({group.label})" if len(groups) > 1 else ""
            warnings[Diagnostic(_pairs_note(pairs, histories) + whose, severity="note")] = None
    if items is None and only is None and update is None:
        warnings |= dict.fromkeys(_disagreements(run, found))
    tables = {name: _with_keys(each) for name, each in shown.items()}
    return Retest(tables, found, [*warnings, *notices.warnings()])


def _prepared(test: Test, subject: Subject, warnings: dict[Diagnostic, None]) -> PreparedTest:
    """Returns the prepared test.

    The user's own items can be scored without the training corpus, which only tells which were seen.
    """
    try:
        return PreparedTest(test, subject)
    except CorpusLost as lost:
        if isinstance(test.corpus, StoredCorpus):
            raise
        warnings[_warning(f"the `seen_` columns are empty, since {lost.diagnostics[0].message}")] = None
    empty: list[Any] = [None] * len(subject.sample(test.corpus).items)
    unknown = Presentation({"seen_sentence": empty, "seen_message": empty}, None)
    return PreparedTest(test, subject, unknown)


def _disagreements(run: SavedRun, averages: Sequence[Average]) -> Iterator[Diagnostic]:
    """Yields a warning for each test whose means are not those that were saved for the same checkpoint."""
    saved = {(each.group, each.test, each.measure): each.estimate.mean for each in run.outcome.averages}
    told = set[str]()
    for each in averages:
        group, now = run.manifest.groups[each.group], each.estimate.mean
        before = saved.get((each.group, each.test, each.measure), now)
        test = run.simulation(group).tests[each.test]
        is_comparable = all(test.runs_at(last, True) for last in run.outcome.last_updates[each.group])
        if is_comparable and not agree(before, now) and each.test not in told:
            told.add(each.test)
            yield _warning(
                f"`{each.test}.{each.measure}` of {group.label} is now {number_text(now)}, but was "
                f"{number_text(before)} when connlang {run.manifest.versions['connlang']} saved this run"
            )
