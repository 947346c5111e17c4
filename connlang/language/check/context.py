"""What every step of checking a `.lang` file needs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from connlang.base.errors import Diagnostics, Mistake, Span, already_reported, suggest
from connlang.semantics.expressions import Parameters, as_number
from connlang.semantics.options import Options, bind_options
from connlang.syntax.value_nodes import Argument, Expression

_Record = TypeVar("_Record", bound=Options)


@dataclass(frozen=True)
class Context:
    """The diagnostics and parameters of the file that is being checked.

    `unreadable` are the names that a statement with a syntax error may have defined.
    """

    diagnostics: Diagnostics
    parameters: Parameters
    unreadable: frozenset[str] = frozenset()

    def options(self, record: type[_Record], given: Sequence[Argument], span: Span) -> _Record:
        """The checked options or, once their mistakes are noted, the defaults."""
        with self.diagnostics.gather():
            return bind_options(record, given, self.parameters, span)
        return bind_options(record, (), self.parameters, span)

    def weight(self, expression: Expression | None) -> float:
        if expression is not None:
            with self.diagnostics.gather():
                return checked_weight(self.parameters.value(expression), expression.span)
        return 1.0

    def unknown(
        self, what: str, name: str, span: Span, choices: Iterable[str], hint: str | None = None
    ) -> Mistake:
        """The mistake of a name that is none of the choices. With no `hint`, it suggests among them."""
        if name.removeprefix("@") in self.unreadable:
            return already_reported()
        return Mistake(f"there is no {what} `{name}`", span, hint or suggest(name, choices))


def checked_weight(value: object, span: Span) -> float:
    number = as_number(value)  # type: ignore[arg-type]
    if number is None or not 0 <= number <= 1e30:
        shown = "it has no value" if value is None else f"this is `{value}`"
        raise Mistake(f"a frequency is a number, 0 or more, but {shown}", span)
    return float(number)
