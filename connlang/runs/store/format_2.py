"""Reads a run folder of format 2, which connlang 1.1 wrote. Its model files have another layout."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace

from connlang.base.errors import Source, Span
from connlang.claims.tally import Tallied, TalliedCell, Tally
from connlang.corpus.first_rules import first_tokeniser
from connlang.ir.graph import ALL_TICKS
from connlang.procedures.common_columns import LOSS, OF_ANY_TEST
from connlang.procedures.records import RECORDS
from connlang.procedures.registry import PROCEDURES
from connlang.runs.store.contents import Contents
from connlang.runs.store.manifest import Group
from connlang.runs.store.model_file import Data
from connlang.runs.store.records import Record, TestRecord
from connlang.runs.store.values_json import decoded
from connlang.tables.column import Column, users_columns
from connlang.tables.naming import parameter_column
from connlang.tables.record import RecordOptions

_OPTIONS = "kind options given"
_RULE = "method momentum momentum_of decay l1 bound beta1 beta2 epsilon increase decrease"


class Format2Contents(Contents):
    def _model_data(self, group: Group, path: str) -> Data:
        return _converted(super()._model_data(group, path))

    def records(self, group: Group, subject: int, tallies: Iterable[Tally]) -> Iterator[Record]:
        for record in super().records(group, subject, tallies):
            tests = {name: _with_tallied(test, tallies) for name, test in record.tests.items()}
            yield replace(record, tests=tests)


def _with_tallied(test: TestRecord, tallies: Iterable[Tally]) -> TestRecord:
    """Returns the record with its sums, which it holds under other keys, as the values of those tallies."""
    tallied = {}
    for tally in tallies:
        formulas = ", ".join(map(str, (tally.measure, *reversed(tally.levels), *tally.conditions)))
        kind = "" if tally.statistic in ("mean", "count") else f"{tally.statistic} "
        others = "".join(f"[{each}] " for each in tally.others)
        if found := test.tallies.get(f"{kind}{others}{tally.test}: {formulas}"):
            value = found.filled if tally.statistic == "count" else found.mean
            tallied[tally.key] = Tallied({"": TalliedCell(value, found.filled, found.empty)})
    return replace(test, tallied=tallied)


def _converted(old: Data) -> Data:
    corpora, stages = old["corpora"], [dict(stage) for stage in old["stages"]]
    monitors = {number: stage.pop("monitor") for number, stage in enumerate(stages)}
    codes = {name: _with_options(code) | {"apart": None} for name, code in old.get("codes", {}).items()}
    graph = {
        "layers": {name: _layer(name, each, old["vocabulary"]) for name, each in old["layers"].items()},
        "links": list(map(_with_options, old["links"])),
        "targets": {name: _with_options(each) | {"layer": name} for name, each in old["targets"].items()},
        "defaults": old["defaults"],
        "settle": old.get("settle"),
    }
    simulation = old["subjects"] | {
        "variant": old["variant"],
        "network": {"graph": graph, "vocabulary": old["vocabulary"] | {"codes": codes}},
        "corpora": {name: name for name in corpora},
        "stages": list(map(_stage, stages)),
        "monitors": {number: _taken(each, "test measure") for number, each in monitors.items() if each},
        "tests": {name: _test(name, each) for name, each in old["tests"].items()},
        "parameter_values": old["parameters"],
        "definitions": {name: _taken(corpus, _OPTIONS) for name, corpus in corpora.items()},
        "origin": old["start"] and {"options": old["start"]},
        "drawn": old.get("drawn", {}),
    }
    simulation["subjects"] = simulation.pop("count")
    for corpus in corpora.values():
        corpus["languages"] = list(map(_language, corpus.pop("speakers")))
        corpus["tokeniser"] = corpus.get("tokeniser") and vars(first_tokeniser(**corpus["tokeniser"]))
    return {"model": {"simulation": simulation, "tallies": old["tallies"]}, "corpora": corpora}


def _taken(old: Data, names: str) -> Data:
    """Removes those entries from the data, and returns them."""
    return {name: old.pop(name) for name in names.split() if name in old}


def _with_options(old: Data) -> Data:
    return {"options": _taken(old, _OPTIONS)} | old


def _layer(name: str, old: Data, vocabulary: Data) -> Data:
    labels = vocabulary["units"][old["inventory"]] if old["inventory"] else old["labels"]
    units = {"labels": labels or [str(n + 1) for n in range(old["size"])], "inventory": old["inventory"]}
    return {"name": name, "options": _taken(old, _OPTIONS), "units": units}


def _stage(old: Data) -> Data:
    rates, through_time = old.pop("rates"), old.pop("through_time")
    rule = _taken(old, _RULE) | {"learning": list(rates), "per_word": old["batch"] == "word"}
    rule["through_time"] = ALL_TICKS if through_time == "all" else through_time
    return old | {"rule": rule, "rates": list(rates.values())}


def _test(name: str, old: Data) -> Data:
    given = old["options"]
    test: Data = _with_options(old) | {"name": name, "corpus": given["corpus"]["name"]}
    _taken(test, "masses against")
    if "record" in given:
        given["record"] = {"by_name": {_column_name(each): each for each in given["record"]}}
    test["priming"] = test["priming"] and test["priming"] | {"options": given["after"]}
    test["columns"] = {each.name: asdict(each) for each in _columns(test)}
    return test


def _column_name(record: Data) -> str:
    """Returns the name of a record's column, such as `error(hidden)`."""
    return str(decoded(record, RecordOptions, Span(Source("", ""), 1)).column_name)


def _columns(test: Data) -> list[Column]:
    """Returns a test's columns, of which format 2 has only names and roles. Their lists leave the data."""
    carried, of_regions, drawn = (test.pop(key, {}) for key in ("carried", "of_regions", "drawn"))
    cased = test.pop("cased", ())
    known = {carried[each.name]: each for each in users_columns(carried)}
    known |= {of_regions[each.name]: each for each in users_columns(of_regions, "region")}
    known |= {name: parameter_column(own) for name, own in drawn.items()}
    columns = []
    for name, role in test["columns"].items():
        column = known.get(name) or _computed(test["options"]["kind"], name.removeprefix("computed."))
        column = column.but(name=name, role=role, renamed_from=column.name)
        if column.spelling == "units" and test["options"]["options"].get("per") == "region":
            column = column.but(spelling="written")
        columns.append(column.but(spelling="cased") if name in cased else column)
    if "surprisal" in test["columns"]:
        return columns
    return [each.but(prominence=LOSS.prominence) if each.name == "loss" else each for each in columns]


def _computed(procedure: str, name: str) -> Column:
    """Returns the procedure's column of that name, or of that form, as `error(L)` is for `error(hidden)`."""
    listed = [each for part in PROCEDURES[procedure].catalogue.values() for each in part]
    listed += [*OF_ANY_TEST, *(each.column for each in RECORDS.values())]
    form = re.split(r"(?<=[(.])", name)[0]
    alike = (each for each in listed if re.split(r"(?<=[(.])", each.name)[0] == form)
    return next(alike, Column(name, "condition", is_of_items=True)).but(name=name)


def _language(old: Data) -> Data:
    return {"settings": old.pop("set")["by_name"], "reorderings": []} | old
