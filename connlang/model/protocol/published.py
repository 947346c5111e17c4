"""The value that a paper gives for a `result`."""

from __future__ import annotations

from typing import NamedTuple

from connlang.semantics import options as o
from connlang.semantics.expressions import Parameters
from connlang.semantics.options import REQUIRED, Arguments, Option, Signature, Type
from connlang.syntax.value_nodes import Expression

_MEANINGS = {
    "about": "A published value that was read off a figure.",
    "over": "A published lower bound.",
    "under": "A published upper bound.",
    "unconfirmed": "A published value that could not be checked against the paper.",
}
QUALIFIERS = tuple(
    Signature(name, doc, (Option("value", o.NUMBER, REQUIRED, "the value"),), 1)
    for name, doc in _MEANINGS.items()
)


class Published(NamedTuple):
    """`text` is how it is shown. A finding in words has no `value`."""

    value: float | None
    text: str


def _read(expression: Expression, parameters: Parameters) -> Published:
    found = (o.call_of(*QUALIFIERS) | o.TEXT | o.NUMBER).read(expression, parameters)
    if isinstance(found, str):
        return Published(None, found)
    if not isinstance(found, Arguments):
        return Published(found, f"{found:,.10g}")
    shown = f"{found['value']:,.10g}"
    return Published(
        found["value"], f"{shown} (unconfirmed)" if found.kind == "unconfirmed" else f"{found.kind} {shown}"
    )


PUBLISHED = Type(
    "a number, text in quotes, `about(...)`, `over(...)`, `under(...)` or `unconfirmed(...)`",
    _read,
    tuple(_MEANINGS),
)
