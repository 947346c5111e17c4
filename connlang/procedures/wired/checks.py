"""Checks the options of `respond` for a hand-wired network, and finds its columns."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from connlang.base.errors import Mistake, nearest, suggest
from connlang.corpus.items import column_key
from connlang.corpus.notation import format_cell
from connlang.model.column_scope import ColumnScope
from connlang.model.data.lexicons import item_scope
from connlang.model.data.sources import CorpusSource
from connlang.procedures.checking import TestChecker
from connlang.procedures.common_columns import CORRECT, ITEM, RESPONSE
from connlang.procedures.records import OfUnit, ReadOut, check_records
from connlang.procedures.wired.plan import Plan, columns_of
from connlang.procedures.wired.read_outs import TIE, LuceChoice, Peak, TimeTo
from connlang.procedures.wired.responses import NONWORD
from connlang.tables.column import Column
from connlang.tables.record import RecordOptions

if TYPE_CHECKING:
    from connlang.procedures.respond import Respond

CYCLE = Column("cycle", "number", "With `per=cycle`, the cycles that have passed.", is_of_items=True)
RESPONSE_CLASS = Column("class", "text", f"With `class`, that cell of the response's row, or `{NONWORD}`.")

_Record = TypeVar("_Record", bound=RecordOptions)


def resolved(options: Respond, corpus: CorpusSource, checker: TestChecker) -> Respond:
    """Return the options with each read-out's formulas in terms of the items' columns alone."""
    scope = item_scope(corpus, checker.scope.parameters, checker.vocabulary, checker.scope.is_saved)
    return replace(
        options, record={name: _with_columns(each, scope) for name, each in options.record.items()}
    )


def _with_columns(record: _Record, scope: ColumnScope) -> _Record:
    if isinstance(record, TimeTo | Peak):
        return replace(record, of=_with_columns(record.of, scope))
    if isinstance(record, LuceChoice):
        foil = record.foil and scope.value(record.foil)
        record = replace(record, foil=foil, among=tuple(map(scope.value, record.among)))
    if isinstance(record, OfUnit):
        record = replace(record, unit=record.unit and scope.value(record.unit))
    return replace(record, at=record.at and scope.value(record.at)) if isinstance(record, ReadOut) else record


def wired_columns(options: Respond, corpus: CorpusSource, checker: TestChecker) -> list[Column]:
    """Check the options of `respond` for a hand-wired network, and return its columns."""
    graph = checker.network.graph
    reasons = {
        "settled": "record a `time_to(...)`",
        "step": "it goes in whole cycles",
        "rate": "it does not learn",
        "after": "it does not learn; show a prime with `display`",
    }
    if stated := options.first_given(*reasons):
        message = f"a hand-wired network has no use for `{stated}`"
        raise Mistake(message, options.span_of(stated), reasons[stated])
    if options.answer and column_key(options.answer) not in corpus.columns:
        message = f"`{corpus.name}` has no column `{options.answer}`"
        raise Mistake(message, options.span_of("answer"), suggest(options.answer, corpus.columns))
    check_records(options.record, options, checker)
    _warn_of_unseen_stimuli(corpus, checker)
    plan = Plan(options, graph, corpus.sample(1, 1).items if corpus.written else ())
    columns = [ITEM, *([CYCLE] if plan.cycles.each else []), RESPONSE]
    if options.class_:
        # A variant, or another subject, may be wired from another of the model's tables.
        key, tables = column_key(options.class_), checker.corpora.values()
        known = (
            format_cell(row.columns.get(key))
            for each in tables
            if key in each.columns
            for row in each.written
        )
        columns.append(RESPONSE_CLASS.but(values=tuple(dict.fromkeys([*filter(None, known), NONWORD, TIE]))))
    columns += [CORRECT] if options.answer else []
    for name, record in options.record.items():
        columns += columns_of(name.name, record, graph)
    return columns


def _warn_of_unseen_stimuli(corpus: CorpusSource, checker: TestChecker) -> None:
    """Warn where a column that the network would show is likely misnamed. A corpus may simply lack it."""
    stimuli = checker.vocabulary.stimuli
    others = [each for each in corpus.columns if each not in stimuli]
    for name in (name for name in stimuli if name not in corpus.columns and len(stimuli) > 1):
        if near := nearest(name, others) or next((each for each in others if name in each), None):
            message = f"`{corpus.name}` has no column `{name}`, so none is shown"
            checker.scope.diagnostics.warn(message, corpus.span, f"if `{near}` is meant, rename it")
