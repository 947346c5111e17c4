"""`respond`: the network's one response to each form or pattern, and how long it takes to settle."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, count, pairwise, takewhile
from typing import ClassVar

import numpy as np

from connlang.base.errors import Mistake
from connlang.corpus.items import Item, column_key
from connlang.corpus.notation import format_cell
from connlang.ir.arrays import Indices, Reals
from connlang.ir.trials import Observation
from connlang.model import option_types as t
from connlang.model.data.codes import MarkCode, RandomCode
from connlang.model.data.fields import PATTERN
from connlang.model.data.forms import Form, FormReader, form_text
from connlang.model.data.settling import TIME_STEP, Settle, ticks_in
from connlang.model.data.sources import CorpusSource
from connlang.model.network.lowering import LoweredNetwork
from connlang.model.network.target_options import (
    ColumnsTarget,
    FormTarget,
)
from connlang.procedures.answers import Answers
from connlang.procedures.checking import Test, TestChecker, TestOptions
from connlang.procedures.common_columns import (
    CORRECT,
    ITEM,
    LOSS,
    RESPONSE,
)
from connlang.procedures.presenting import HAS_DIVERGED, Prediction, Presenting
from connlang.procedures.read_back import symbols_in
from connlang.procedures.records import OF_HEARING
from connlang.procedures.saturation import Output
from connlang.procedures.targets import observed_target, target_names
from connlang.procedures.test_network import TestNetwork
from connlang.procedures.wired.checks import CYCLE, RESPONSE_CLASS, resolved, wired_columns
from connlang.procedures.wired.read_outs import OF_CYCLES, OMITTED
from connlang.procedures.wired.responding import WiredResponding
from connlang.semantics import options as o
from connlang.semantics.options import option
from connlang.syntax.value_nodes import Literal, Name
from connlang.tables.column import Column
from connlang.tables.record import RecordOptions, records_of
from connlang.tables.table import Coded, Table, cells, joined
from connlang.training.subject import Subject

_STILL_MOVING = (
    "the layer is still moving when the test ends, so `rt` is empty and left out of means, "
    "which are therefore too low. Give the test more `time`"
)

_OF_WIRED = ("per", "omit", "answer", "class")
_FORMS = (
    Column("target", "text", "The right answers.", is_of_items=True),
    RESPONSE,
)
_SLOT = Column("response.N", "text", "The answer in that slot of a form.")
_SLOT_CORRECT = Column("correct.N", "number", "Whether that slot is right.", is_yes_or_no=True)
_RT = Column("rt", "loss", "The time that the network takes to settle.", prominence=2)


class Respond(
    Presenting, name="respond", doc="The network is shown each form or pattern: a row for each.", positional=1
):
    scores = (FormTarget, ColumnsTarget)
    catalogue: ClassVar = {
        "a row for each form or pattern": (ITEM, *_FORMS, CORRECT, LOSS, _SLOT, _SLOT_CORRECT),
        "if the network settles": (_RT,),
        "in a hand-wired network, beside `item`, `response` and `correct`": (CYCLE, RESPONSE_CLASS),
    }

    record: Mapping[Name, RecordOptions] = option(
        records_of(*OF_HEARING, *OF_CYCLES), default="[]", doc="more columns; `NAME=` names one"
    )
    layer: Name | tuple[Name, ...] | None = option(
        t.LAYER | o.list_of(t.LAYER, "a list of hand-wired layers"),
        default=None,
        doc="where the response is read; by default the first with a target, or the last of `rows`",
    )
    time: float | None = option(
        o.POSITIVE, default=None, doc="how long it may settle; by default as `settle` says"
    )
    step: float | None = option(TIME_STEP, default=None, doc="a finer step gives finer reaction times")
    settled: float = option(
        o.POSITIVE,
        default="0.1",
        doc="it has settled once no unit changes by more than this in a unit of time",
    )

    per: str = option(o.keyword("item", "cycle"), default="item", doc="hand-wired: what has a row")
    omit: tuple[Literal, ...] = option(
        OMITTED, default="[]", doc="hand-wired: units that are never the response"
    )
    answer: str | None = option(o.TEXT, default=None, doc="hand-wired: the items' column of right answers")
    class_: str | None = option(
        o.TEXT, default=None, doc="hand-wired: the lexicon's column that says what kind of response a row is"
    )

    def timing(self, settle: Settle) -> Settle:
        """Returns the test's time and step, given those of training."""
        return replace(settle, time=self.time or settle.time, step=self.step or settle.step)

    @classmethod
    def suits(cls, network: LoweredNetwork) -> bool:
        has_forms = any(isinstance(each.options, FormTarget) for each in network.graph.targets.values())
        return network.tick == "moment" or (network.tick == "item" and has_forms)

    def like(self, others: Iterable[TestOptions], network: LoweredNetwork) -> Respond:
        if not network.graph.wired:
            return self
        first = next((each for each in others if isinstance(each, Respond)), self)
        return replace(self, layer=first.layer, omit=first.omit, class_=first.class_)

    def unused_names(self, network: LoweredNetwork) -> set[str]:
        unused = (*_FORMS[:1], LOSS, _RT) if network.graph.wired else (CYCLE, RESPONSE_CLASS)
        return {each.name for each in unused}

    def resolved(self, corpus: CorpusSource, checker: TestChecker) -> Respond:
        checked = super().resolved(corpus, checker)
        return resolved(checked, corpus, checker) if checker.network.graph.wired else checked

    def procedure(self, test: Test, subject: Subject) -> Responding | WiredResponding:
        return (WiredResponding if subject.simulation.network.graph.wired else Responding)(test, subject)

    def columns(self, corpus: CorpusSource, checker: TestChecker) -> Sequence[Column]:
        network = checker.network
        if network.graph.wired:
            return wired_columns(self, corpus, checker)
        stated = {name: self.given[name] for name in _OF_WIRED if name in self.given}
        stated |= {each.kind: each.place for each in self.record.values() if isinstance(each, OF_CYCLES)}
        if stated:
            raise Mistake(f"`{next(iter(stated))}` is for a hand-wired network", next(iter(stated.values())))
        target = self.checked_target(checker, "give a layer the target `form(...)` or `columns(...)`")
        if network.tick in ("word", "pattern"):
            raise Mistake(
                "this network has an output at each tick, and no one response", self.span, "use `predict`"
            )
        slots, spelling = range(0), None
        if isinstance(form := target.options, FormTarget):
            slots = range(1, len(form.codes) + 1)
            spelling = "cased" if column_key(form.column) in checker.cased_forms() else None
        columns = [ITEM, *(each.but(spelling=spelling) for each in _FORMS), CORRECT, LOSS]
        columns += [_SLOT.but(name=f"response.{slot}", spelling=spelling) for slot in slots]
        columns += [_SLOT_CORRECT.but(name=f"correct.{slot}") for slot in slots]
        if settle := network.graph.settle:
            self._check_timing(settle)
            columns.append(_RT)
        elif timed := [name for name in self.given if name in ("time", "step", "settled")]:
            raise Mistake(f"`{timed[0]}` is for a network that has `settle`", self.span_of(timed[0]))
        return columns + self.recorded_columns(checker, has_ticks=False)

    def answers(self, test: Test) -> Answers:
        numbers = takewhile(lambda slot: f"correct.{slot}" in test.measured, count(1))
        slots = tuple((f"response.{slot}", f"correct.{slot}") for slot in numbers)
        wanted = None if self.answer else "target"
        return Answers((RESPONSE.name,), wanted, self.answer, RESPONSE_CLASS.name, slots, is_final=True)

    def _check_timing(self, settle: Settle) -> None:
        own = self.timing(settle)
        if own.time < settle.time:
            message = f"the response is read at time {settle.time:g}, so the test cannot end sooner"
            raise Mistake(message, self.span_of("time"))
        if self.rate is not None and own != settle:
            raise Mistake("a test that learns keeps the `time` and `step` of training", self.span_of("rate"))
        for time in (own.time, settle.time):
            ticks_in(time, own.step, self.span_of("step"))


class Responding(Prediction):
    """The procedure of `respond`. An item has `_ticks` ticks, and is read at that numbered `_read`."""

    options: Respond

    def __init__(self, test: Test, subject: Subject) -> None:
        super().__init__(test, subject)
        target = self.options.scored(self.network)
        assert target is not None
        self._target, self._loss = target, list(self.network.graph.targets).index(target.layer)
        self._layer, self.watched = self.network.graph.layers[target.layer], (target.layer,)
        self._ticks, self._read, self._step = 1, 0, 1.0
        if settle := self.network.graph.settle:
            own = self.options.timing(settle)
            self.dataset = replace(subject.encoder, settle=own).encode(self.sample.items, test.corpus.span)
            self._ticks, self._step = ticks_in(own.time, own.step, None), own.step
            self._read = ticks_in(settle.time, own.step, None) - 1
        codes = target.options.codes if isinstance(target.options, FormTarget) else ()
        self._codes = [self.vocabulary.codes[code.name] for code in codes]
        if self._codes:
            self._answers = self._targets_of(self.sample.items)
            self._used = self._symbols_used()
            self._require_distinct_symbols()
        else:
            self.watched += target_names([target.layer])

    def _record(self, test_network: TestNetwork, items: Indices) -> Table:
        """Returns a row for each item: that of the tick at which its response is read."""
        record = super()._record(test_network, items)
        record[HAS_DIVERGED] = np.repeat(
            np.asarray(record[HAS_DIVERGED]).reshape(-1, self._ticks).any(1), self._ticks
        )
        return {name: column[self._read :: self._ticks] for name, column in record.items()}

    def _measures(self, seen: Observation, items: Indices, outputs: Callable[[str], Output]) -> Table:
        course = seen.activations[self._layer.name].astype(np.float64).reshape(len(items), self._ticks, -1)
        losses: Reals = seen.losses[:, self._loss].astype(np.float64)
        measures = self.responses(seen, items, np.arange(self._read, len(losses), self._ticks))
        total = losses.reshape(len(items), -1)[:, : self._read + 1].sum(1)
        measures["loss"] = np.where([cell is None for cell in cells(measures["correct"])], np.nan, total)
        if self.network.graph.settle:
            measures["rt"] = self.reaction_times(course)
        return {
            name: column[np.repeat(np.arange(len(items)), self._ticks)] for name, column in measures.items()
        }

    def responses(self, seen: Observation, items: Indices, ticks: Indices) -> Table:
        """Returns the scored response at some `ticks` of an observation. `items` has each tick's item."""
        y = seen.activations[self._layer.name][ticks].astype(np.float64)
        if self._codes:
            return self._scored(self._forms_in(y), [self._answers[item] for item in items])
        wanted = observed_target(seen, self._layer.name)[ticks]
        return self._scored(self._units_on(y), [[form] for form in self._units_on(wanted)])

    def reaction_times(self, course: Reals) -> Reals:
        """Returns when each item settles, from the layer as [items, ticks, units]; NaN if it never does."""
        # rt = the first k h from which max |a(k) - a(k-1)| / h stays at or below `settled`
        at_rest = self._layer.options.reset_value(self._layer.size)
        is_moving = (
            np.abs(np.diff(course, axis=1, prepend=at_rest)).max(2) / self._step > self.options.settled
        )
        last_move = (is_moving * np.arange(1, self._ticks + 1)).max(1)
        return np.where(last_move < self._ticks, np.round((last_move + 1) * self._step, 12), np.nan)

    def _scored(self, responses: Sequence[Form], answers: Sequence[Sequence[Form]]) -> Table:
        agreeing = [
            max(
                ([set(a) == set(b) for a, b in zip(response, form, strict=True)] for form in forms),
                key=sum,
                default=[],
            )
            for response, forms in zip(responses, answers, strict=True)
        ]
        table: Table = {
            "target": Coded.of(" / ".join(map(form_text, forms)) or None for forms in answers),
            "response": Coded.of(form_text(response) or None for response in responses),
            "correct": Coded.of(all(slots) if slots else None for slots in agreeing),
        }
        for slot in range(len(self._codes)):
            table[f"response.{slot + 1}"] = Coded.of(" ".join(each[slot]) or None for each in responses)
            table[f"correct.{slot + 1}"] = Coded.of(slots[slot] if slots else None for slots in agreeing)
        return table

    def _targets_of(self, items: Sequence[Item]) -> list[list[Form]]:
        """Return the right answers to each item of a corpus."""
        assert isinstance(self._target.options, FormTarget)
        written = [item.columns.get(column_key(self._target.options.column)) for item in items]
        reader = FormReader(self._codes, written)
        return [reader.forms(cell, item.span) for item, cell in zip(items, written, strict=True)]

    def _symbols_used(self) -> list[list[str]]:
        """Return each slot's symbols in the test's answers and, if a code lists none, in training's too."""
        answers = list(self._answers)
        if any(isinstance(code, RandomCode) for code in self._codes):
            for corpus in self.subject.simulation.training_corpora:
                answers += self._targets_of(self.subject.sample(corpus).items)
        forms = [form for each in answers for form in each]
        return [sorted({each for form in forms for each in form[slot]}) for slot in range(len(self._codes))]

    def _require_distinct_symbols(self) -> None:
        for code, used in zip(self._codes, self._used, strict=True):
            if not isinstance(code, MarkCode):
                vectors = code.vectors(used, self.subject.encoder.seeds, any_case=False)
                code.require_distinct(used, vectors, self.test.options.span)

    def _forms_in(self, y: Reals) -> list[Form]:
        ends = pairwise(accumulate((len(code.labels) for code in self._codes), initial=0))
        slots = (
            symbols_in(y[:, start:stop], code, used, self.subject.encoder.seeds)
            for (start, stop), code, used in zip(ends, self._codes, self._used, strict=True)
        )
        return list(zip(*slots, strict=True))

    def _units_on(self, values: Reals) -> list[Form]:
        """Return the units that are above the layer's threshold or, at a softmax, the largest."""
        activation, options = self._layer.activation, self._target.options
        if activation.is_distribution:
            is_on = values == values.max(1, keepdims=True)
        else:
            assert isinstance(options, ColumnsTarget)
            numbers = self.dataset.fields[PATTERN].values[:, self.vocabulary.column_numbers(options.names)]
            is_on = values > activation.threshold(numbers.min(), numbers.max())
        labels = np.array(self.network.graph.labels(self._layer.name), object)
        return [(tuple(labels[row]),) for row in is_on]

    def table(self, parts: Sequence[Table], items: Indices) -> tuple[Table, Indices]:
        whole = joined(parts)
        if "rt" in whole:
            self.notice(_STILL_MOVING, np.isnan(np.asarray(whole["rt"])) & ~np.asarray(whole[HAS_DIVERGED]))
        return self.sound(parts) | {"target": whole["target"]}, np.arange(len(items))

    def answer(self, table: Table) -> str:
        time = format_cell(cells(table["rt"])[0]) if "rt" in table else ""
        response = format_cell(cells(table["response"])[0]) or "(nothing)"
        return f"{response} (settled at {time})" if time else response
