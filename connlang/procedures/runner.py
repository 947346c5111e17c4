"""Runs a subject's tests on copies of its network."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from connlang.base import limits
from connlang.base.errors import Diagnostic, Mistake
from connlang.base.seeds import Seed
from connlang.ir.arrays import Indices
from connlang.model.trainable import Monitor
from connlang.procedures.checking import ItemTestOptions, Test
from connlang.procedures.item_columns import item_columns, overlap
from connlang.procedures.language_cues import uncued_warnings
from connlang.procedures.lesions import INTACT, SILENCED, Turn
from connlang.procedures.prime import PrimedTrials
from connlang.procedures.procedure import DIVERGED
from connlang.procedures.regions import REGION_NUMBER, of_region
from connlang.procedures.row_keys import TrialKeys
from connlang.procedures.test_network import TestNetwork
from connlang.procedures.unknown_words import unknown_word_warnings
from connlang.syntax.value_nodes import Name, walk
from connlang.tables.column import Column
from connlang.tables.keys import RowKeys
from connlang.tables.table import Cells, Coded, Rows, Table, cells, joined, summed
from connlang.training.growth import items_in_use
from connlang.training.saved_draws import Presentation
from connlang.training.subject import Subject


class PreparedTest:
    """One test of one subject, ready to be run at any checkpoint.

    After `run`, `notices` counts the rows of that table of which the user must be told something.
    """

    def __init__(self, test: Test, subject: Subject, kept: Presentation | None = None) -> None:
        self.test, self.subject = test, subject
        self.notices: Counter[str] = Counter()
        self.procedure = test.options.procedure(test, subject)
        items, simulation = self.procedure.sample.items, subject.simulation
        self.of_items = item_columns(items, test.carried) if isinstance(test.options, ItemTestOptions) else {}
        if kept is None and subject.saved:
            kept = subject.saved.presentation(test.name, test.corpus)
        self.seen: Table = {}
        if kept is not None:
            self.seen = {name: Coded.of(flags) for name, flags in kept.seen.items()}
        elif "seen_sentence" in test.measured:
            trained = list(map(subject.summary, simulation.training_corpora))
            self.seen = overlap(items, self.procedure.dataset, trained, subject.prior_corpora)
        self.primed = PrimedTrials(test, test.priming, subject, self.of_items, kept) if test.priming else None
        self._presented = (
            np.repeat(self.primed.pairs.items, len(self.primed.lags))
            if self.primed
            else np.arange(len(items))
        )
        size = self.procedure.cells(self._presented) * test.options.repeats * (1 + len(test.turns))
        if size > limits.TEST_CELLS:
            message = f"this test has {size:,} cells at a checkpoint; the limit is {limits.TEST_CELLS:,}"
            fewer = "items, `units` or `repeats`" if test.turns else "items or `repeats`"
            raise Mistake(message, test.options.span, f"use fewer {fewer}, or record less")

    def presentation(self) -> Presentation:
        seen = {name: cells(column) for name, column in self.seen.items()}
        return Presentation(seen, self.primed.pairs if self.primed else None)

    def run(self) -> Table:
        """Returns the test's table for the subject's present weights."""
        return self.run_with_keys()[0]

    def run_intact(self) -> Table:
        """Returns the table without the rows of any turns, which are not run."""
        return self._run(())[0]

    def run_with_keys(self) -> tuple[Table, Callable[[], RowKeys]]:
        """Returns the table, and what works out its rows' keys if they are needed."""
        return self._run(self.test.turns)

    def _run(self, turns: Sequence[Turn]) -> tuple[Table, Callable[[], RowKeys]]:
        self.notices = self.procedure.notices = Counter()
        count = self.test.options.repeats
        step = count if self.procedure.takes_repeats_at_once and not self.test.draws_lesions else 1
        parts = (part for first in range(1, count + 1, step) for part in self._turns(turns, first, step))
        tables, trials = zip(*parts, strict=True)
        table = joined(tables)

        @cache
        def keys() -> RowKeys:
            # A turn counts as a repeat does: it has the same items, and trials of its own.
            repeats = [own for each in trials for own in np.split(each, step)]
            found = self.procedure.own_keys(self._trial_keys.of_rows(repeats, self.procedure.units(table)))
            if not turns:
                return found
            return replace(
                found, turn=np.repeat(np.arange(len(trials)) % (1 + len(turns)), list(map(len, trials)))
            )

        if (readers := self.procedure.reader_rows) is None:
            return table, keys
        regions = np.asarray(table.pop(REGION_NUMBER))
        repeated, whose = readers.repeated(table, regions, keys().trial)
        return repeated, cache(lambda: keys().for_readers(whose))

    @cached_property
    def _trial_keys(self) -> TrialKeys:
        corpus, primings = self.test.corpus, self.primed.kinds() if self.primed else None
        owner = None if corpus.shared else self.subject.number
        if not self.of_items:
            items = self.procedure.row_items
            return TrialKeys("", None, items, np.arange(len(items)), None)
        items, keeps_case = self.procedure.sample.items, self.procedure.vocabulary.keeps_case
        return TrialKeys(corpus.numbering, owner, items, self._presented, primings, keeps_case)

    def _turns(self, turns: Sequence[Turn], first: int, count: int) -> Iterator[tuple[Table, Indices]]:
        """Yields some repeats with no turn's lesion, and then with each. All have the same random draws."""
        seed = self.subject.seed.at("test", self.test.name, first)
        shared = TestNetwork(self.subject, self.test.lesions, seed, self.procedure.is_guided)
        for turn in (None, *turns):
            test_network = shared.in_turn(turn) if turns else shared
            yield self._repeats(test_network, turn.label if turn else INTACT, seed, first, count)

    def _repeats(
        self, test_network: TestNetwork, silenced: str, seed: Seed, first: int, count: int
    ) -> tuple[Table, Indices]:
        """Returns the rows of so many repeats, and each row's place among the trials of its repeat."""
        items, of_trials = np.tile(self._presented, count), {}
        if self.primed:
            of_trials = self.primed.columns()
            trials = enumerate(self.primed.run(test_network))
            lags = len(self.primed.lags)
            records = [
                r
                for n, item in trials
                for r in self.procedure.present(test_network, item, seed.at(n // lags))
            ]
        else:
            records = self.procedure.present(test_network, items, seed)
        table, trial = self.procedure.table(records, items)
        later, trial = np.divmod(trial, len(self._presented)) if count > 1 else (np.zeros_like(trial), trial)
        item = items[trial] if self.of_items else trial
        table |= {name: column[trial] for name, column in of_trials.items()}
        table |= {name: column[item] for name, column in self.seen.items()}
        table |= {name: self.of_items[name][item] for name in ("item", "sentence") if self.of_items}
        table["repeat"] = first + later
        if self.test.turns:
            table[SILENCED.name] = Coded([silenced], np.zeros_like(trial))
        if "trained" in self.test.measured:
            table["trained"] = item < items_in_use(self.subject, self.test.corpus.name)

        def cells_of(column: Column) -> Cells:
            match column.source:
                case "item":
                    return self.of_items[column.name][item]
                case "param":
                    return Coded([self.subject.simulation.drawn[column.own_name]], np.zeros_like(trial))
                case "region":
                    return table[of_region(column.own_name)]
            return table[column.own_name]

        kept = {name: cells_of(column) for name, column in self.test.columns.items()}
        return kept | ({REGION_NUMBER: table[REGION_NUMBER]} if self.procedure.reader_rows else {}), trial

    def warnings(self) -> list[Diagnostic]:
        found = [*self.procedure.sample.warnings, *self.procedure.warnings(), *self._of_presented()]
        found += self.primed.warnings() if self.primed else []
        if self.test.corpus.meant_to_be_new and self.seen:
            kinds = [kind for kind in ("message", "sentence") if f"seen_{kind}" in self.test.measured]
            seen = {kind: cells(self.seen[f"seen_{kind}"]).count(True) for kind in kinds}
            if any(seen.values()):
                shares = " and ".join(f"{count:,} of the {kind}s" for kind, count in seen.items())
                size, name = len(self.procedure.dataset), self.test.corpus.name
                message = f"`{name}` overlaps training: of its {size:,} items, a subject trains on {shares}"
                hint = "the columns `seen_message` and `seen_sentence` say which"
                found.append(Diagnostic(message, self.test.corpus.span, hint, "warning"))
        return found

    def _of_presented(self) -> Iterator[Diagnostic]:
        """Yields warnings of items that the network does not take as they are meant."""
        simulation, priming = self.subject.simulation, self.test.priming
        if simulation.network.is_absent:
            return
        names = (priming.options.corpus, priming.options.fillers) if priming else ()
        corpora = [self.test.corpus, *(simulation.corpora[name.name] for name in names if name)]
        meant = [self.test.corpus] if self.procedure.gives_message else []
        meant += corpora[1:2] if priming and priming.options.produced else []
        for corpus in dict.fromkeys(corpora):
            items, owner = self.subject.sample(corpus).items, f"`{corpus.name}`"
            yield from unknown_word_warnings(items, simulation.vocabulary, owner, corpus.span)
            if corpus in meant and simulation.network.takes_messages:
                yield from uncued_warnings(items, simulation, owner, corpus.span)
                if not any(item.message for item in items):
                    message = f"the network is to be given the messages of {owner}, but it has none"
                    hint = "a table holds them in the column `message`"
                    yield Diagnostic(message, self.test.options.span, hint, "warning")


class TestRunner:
    """A subject's prepared tests.

    Making it draws every test's items, so that a mistake in them shows before any training.
    """

    def __init__(self, subject: Subject, tests: Mapping[str, Test]) -> None:
        self.prepared_tests = {name: PreparedTest(test, subject) for name, test in tests.items()}

    def score(self, monitor: Monitor) -> float | None:
        """Returns a measure of the present weights, with the sign of a loss turned so that more is better.

        Weights that diverge in the test have no score, since the rows that remain could flatter them. The
        score is rounded, so that the last bits of a logarithm, which differ by processor, break no tie.
        """
        prepared = self.prepared_tests[monitor.test]
        mean = summed(Rows.of(prepared.run_intact()), monitor.measure).mean
        if mean is None or prepared.notices[DIVERGED]:
            return None
        read = [part.name for part in walk(monitor.measure) if isinstance(part, Name)]
        is_loss = any(prepared.test.columns[name].role == "loss" for name in read)
        return float(f"{-mean if is_loss else mean:.10g}")
