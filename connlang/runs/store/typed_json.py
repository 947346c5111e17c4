"""Checked records as plain JSON data, and back again, by the annotations of their fields.

No field is named here, so a field that a record gains is stored at once. Data that lacks it gives it its
default. msgspec converts and validates all that it can describe. It cannot describe options and expressions,
whose unions of classes carry no tags, so `values_json` has those.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from pathlib import Path
from types import NoneType
from typing import Any, NamedTuple, get_args, get_origin

import msgspec

from connlang.base.errors import Span
from connlang.runs.store.values_json import classes_in, decoded, encoded, hints_of
from connlang.semantics.options import Options
from connlang.syntax.value_nodes import Node


def is_record(kind: Any) -> bool:
    """Whether that class is stored field by field."""
    return isinstance(kind, type) and is_dataclass(kind) and not issubclass(kind, Options | Node)


def stored_fields(record: type) -> dict[str, Any]:
    """The annotation of each field that is stored: all but places, and those marked `compare=False`."""
    hints = hints_of(record)
    names = (each.name for each in fields(record) if each.compare)
    return {name: hints[name] for name in names if hints[name] not in (Span, Path)}


@cache
def _is_plain(hint: Any) -> bool:
    """Whether msgspec can convert all of it."""
    return all(
        len(own := stored_fields(kind)) == len(fields(kind)) and all(map(_is_plain, own.values()))
        if is_record(kind)
        else kind.__module__ == "builtins" or issubclass(kind, tuple)
        for kind in classes_in(hint)
    )


def to_data(value: Any, stand_in: Callable[[Any], Any]) -> Any:
    """The value as JSON data. `stand_in` replaces each live object by a record that can be stored."""
    value = stand_in(value)
    if is_record(kind := type(value)):
        value = {name: getattr(value, name) for name in stored_fields(kind)}
    if isinstance(value, Mapping):
        return {str(key): to_data(each, stand_in) for key, each in value.items()}
    if isinstance(value, tuple | list):
        return [each if isinstance(each, str) else to_data(each, stand_in) for each in value]
    return encoded(value)


class Revival(NamedTuple):
    """How a live object is read: the annotation of its stand-in, and what makes the object from that."""

    stand_in: Any
    make: Callable[[Any], Any]


@dataclass(frozen=True)
class DataReader:
    """The inverse of `to_data`. All that it makes stands at `span`."""

    span: Span
    revivals: Mapping[type, Revival]

    def read(self, data: Any, hint: Any) -> Any:
        """The value of that annotation which the data stands for."""
        if hint in self.revivals:
            return self.revivals[hint].make(self.read(data, self.revivals[hint].stand_in))
        if _is_plain(hint):
            return msgspec.convert(data, hint)
        origin, inner = get_origin(hint), get_args(hint)
        if len(inner) == 2 and inner[1] is NoneType:
            return None if data is None else self.read(data, inner[0])
        if origin is Mapping:
            return {inner[0](key): self.read(each, inner[1]) for key, each in data.items()}
        if origin is tuple and inner[-1] is ...:
            return tuple(self.read(each, inner[0]) for each in data)
        if not is_record(hint):
            return decoded(data, hint, self.span)
        stored, places = stored_fields(hint), {Span: self.span, Path: Path()}
        values = {name: places[each] for name, each in hints_of(hint).items() if each in places}
        return hint(**values, **{name: self.read(data[name], stored[name]) for name in data})
