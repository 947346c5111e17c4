"""Checked options and expressions as plain JSON data, and back again."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from connlang.base.errors import Span
from connlang.model.option_types import Normal, RateSchedule, Uniform
from connlang.model.protocol.lesions import Cut, Silence
from connlang.model.protocol.priming import Prime
from connlang.model.protocol.records import Activation, Change, Error, Mass, Ngram, SwitchedAt
from connlang.semantics import options as o
from connlang.semantics.options import Arguments, Options
from connlang.syntax import value_nodes as v

_Record = TypeVar("_Record", bound=Options)
_INNER_KINDS = o.by_kind(
    Uniform, Normal, RateSchedule, Prime, Activation, Error, Change, Mass, Ngram, SwitchedAt, Cut, Silence
)


def encoded(value: Any) -> Any:
    """An expression becomes a tree, since a column's name need not be one that the parser could read."""
    match value:
        case Options():
            options = {name: encoded(each) for name, each in o.to_arguments(value).items()}
            return {"kind": value.kind, "options": options, "given": sorted(value.given)}
        case tuple() | list():
            return [encoded(each) for each in value]
        case Mapping():
            return {"by_name": {name.name: encoded(each) for name, each in value.items()}}
        case v.Literal():
            return {"literal": value.value}
        case v.Name():
            return {"name": value.name}
        case v.Dotted():
            return {"dotted": list(value.parts)}
        case v.SetName():
            return {"set": value.name}
        case v.LinkName():
            return {"link": [value.source, value.target]}
        case v.List():
            return {"list": encoded(value.items)}
        case v.Settings():
            return {"settings": [[each.name, encoded(each.value)] for each in value.entries]}
        case v.Call():
            return {
                "call": value.name,
                "with": [[each.name, encoded(each.value)] for each in value.arguments],
            }
        case v.Unary():
            return {"operator": value.operator, "of": [encoded(value.operand)]}
        case v.Binary():
            return {"operator": value.operator, "of": [encoded(value.left), encoded(value.right)]}
    return value


@dataclass(frozen=True)
class Decoder:
    """The inverse of `encoded`, which checks nothing. All that it makes stands at `span`."""

    span: Span

    def options(self, data: Mapping[str, Any], kinds: Mapping[str, type[_Record]]) -> _Record:
        """An option that is younger than the data takes its default."""
        record, stored = kinds[data["kind"]], data["options"]
        held = {
            option.name: self.value(stored[option.name])
            if option.name in stored
            else o.default_of(option, self.span)
            for option in record.signature.options
        }
        given = dict.fromkeys(data["given"], self.span)
        return o.from_arguments(record, Arguments(data["kind"], held, self.span, given))

    def value(self, data: Any) -> Any:
        span = self.span
        match data:
            case list():
                return tuple(map(self.value, data))
            case {"kind": _}:
                return self.options(data, _INNER_KINDS)
            case {"by_name": entries}:
                return {v.Name(span, name): self.value(each) for name, each in entries.items()}
            case {"literal": literal}:
                return v.Literal(span, literal)
            case {"name": name}:
                return v.Name(span, name)
            case {"dotted": parts}:
                return v.Dotted(span, tuple(parts))
            case {"set": name}:
                return v.SetName(span, name)
            case {"link": [source, target]}:
                return v.LinkName(span, source, target)
            case {"list": items}:
                return v.List(span, self.value(items))
            case {"settings": entries}:
                return v.Settings(span, self._named(entries))
            case {"call": name, "with": arguments}:
                return v.Call(span, name, self._named(arguments))
            case {"operator": operator, "of": [operand]}:
                return v.Unary(span, operator, self.value(operand))
            case {"operator": operator, "of": [left, right]}:
                return v.Binary(span, operator, self.value(left), self.value(right))
            case dict():
                raise ValueError(f"{data} is no value")
        return data

    def _named(self, entries: list[Any]) -> tuple[v.Argument, ...]:
        return tuple(v.Argument(self.span, name, self.value(each)) for name, each in entries)


def as_written(value: Any) -> str:
    """A checked option's value, much as a file would have it."""
    match value:
        case Options():
            held = o.to_arguments(value)
            given = (f"{name}={as_written(held[name])}" for name in held if name in value.given)
            return f"{value.kind}({', '.join(given)})"
        case tuple() | list():
            return f"[{', '.join(map(as_written, value))}]"
        case Mapping():
            return f"[{', '.join(f'{name}={as_written(each)}' for name, each in value.items())}]"
        case bool() | None:
            return str(value).lower()
        case float():
            return repr(value).removesuffix(".0")
    return str(value)
