"""The columns of a test's table, and conditions on them."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from connlang.base.errors import Mistake, nearest, suggest
from connlang.base.lower_case import TURKIC
from connlang.model.data.vocabulary import Vocabulary
from connlang.semantics.expressions import (
    FUNCTIONS,
    Parameters,
    Value,
    equal,
    evaluate,
    holds,
    rehearse,
    rewrite,
)
from connlang.syntax.value_nodes import (
    KEEP_CASE,
    TURKIC_CASE,
    Argument,
    Binary,
    Call,
    Dotted,
    Expression,
    LinkName,
    List,
    Literal,
    Name,
    SetName,
    Settings,
    Unary,
    walk,
)
from connlang.tables.column import Column, Columns
from connlang.tables.lag import parts_of_lag
from connlang.tables.naming import KEYS, ambiguity, meanings, parameter_column, parameter_of, prefixed


@dataclass(frozen=True)
class ColumnScope:
    """The names that a condition on a table may use.

    It turns each mention of a column into its plain `Name`, and each parameter and set into its value.
    `of_networks` are further things that a bare name could mean. A formula that `is_saved` with a run keeps
    the meaning that it had, though a name in it is ambiguous. `left_out` are the columns of regions, if the
    rows may be whole sentences.
    """

    owner: str
    columns: Columns
    parameters: Parameters
    vocabulary: Vocabulary
    of_networks: Collection[Column] = KEYS
    is_saved: bool = False
    left_out: Collection[str] = ()

    def condition(self, expression: Expression) -> Expression:
        resolved = self.value(expression)
        holds(resolved, self._example)
        return resolved

    def measure(self, expression: Expression) -> Expression:
        resolved = self.value(expression)
        if isinstance(evaluate(resolved, self._example), str | tuple):
            hint = f'compare it with something, as in `{expression} == "..."`'
            raise Mistake(f"`{expression}` is not a number, so it has no mean", expression.span, hint)
        return resolved

    def value(self, expression: Expression) -> Expression:
        resolved = rewrite(rewrite(expression, self._resolve), self._with_case_rule)
        rehearse(resolved, self._example)
        return resolved

    def _with_case_rule(self, part: Expression) -> Expression | None:
        """Rewrites a comparison of text for which it is wrong to ignore letter case as English does."""
        if not isinstance(part, Binary) or part.operator not in ("==", "!=", "in", "not in"):
            return None
        sides = (self.columns.get(str(side)) for side in (part.left, part.right))
        spellings = {column.spelling for column in sides if column}
        if "cased" in spellings or self.vocabulary.keeps_case:
            return replace(part, left=Unary(part.left.span, KEEP_CASE, part.left))
        if "units" in spellings:
            return self._with_words_as_units(part)
        is_typed = any(isinstance(side, Literal | List) for side in (part.left, part.right))
        if "written" in spellings and is_typed and self.vocabulary.written_in in TURKIC:
            return replace(part, left=Unary(part.left.span, TURKIC_CASE, part.left))
        return None

    def _with_words_as_units(self, part: Binary) -> Expression:
        """Spells each word as its unit is spelt, so that Turkish `Işık` matches `ışık`."""

        def as_unit(each: Expression) -> Expression | None:
            if not (isinstance(each, Literal) and isinstance(each.value, str)):
                return None
            unit = self.vocabulary.word(each.value)
            return Literal(each.span, unit) if unit and not equal(unit, each.value) else None

        return rewrite(part, as_unit)

    def _example(self, column: Expression) -> Value:
        """Returns a cell of the right type, so that a misuse shows before any training."""
        if isinstance(column, Call):  # lag(...)
            return evaluate(column.arguments[0].value, self._example)
        return {"text": "some text", "condition": None}.get(self.columns[str(column)].role, 1)

    def _resolve(self, part: Expression) -> Expression | None:
        match part:
            case Name(name=name):
                return self._named(name, part, f'a value from the data is quoted: "{name}"')
            case Dotted(parts=(owner, *rest)) if owner == self.owner and not self._find(str(part)):
                return self._column(".".join(rest), part, before=f"{owner}.")
            case Dotted():
                return self._named(str(part), part)
            case SetName():
                return List(
                    part.span, tuple(Literal(part.span, each) for each in self.vocabulary.members(part))
                )
            case Call(name=name, arguments=[_]) if name in FUNCTIONS:
                return None
            case Call(name="lag"):
                lagged, steps = parts_of_lag(part, self.parameters)
                arguments = rewrite(lagged, self._resolve), Literal(part.span, steps)
                return replace(part, arguments=tuple(Argument(part.span, None, each) for each in arguments))
            case Call() | LinkName() | Settings():
                return self._column(str(part), part)
        return None

    def _named(self, name: str, part: Expression, advice: str | None = None) -> Expression:
        """Returns the column or the parameter's value that a name stands for."""
        parameter = parameter_of(name)
        if parameter not in self.parameters.names:
            return self._column(name, part, advice)
        found = meanings(name, self.columns.values())
        if parameter == name:
            self._require_one_meaning(Name(part.span, name))
        if self.is_saved:
            found = [each for each in found if name in (each.name, prefixed(each))]
        if found:
            return Name(part.span, min(found, key=lambda each: each.source != "param").name)
        for used in self._parameters_in(parameter):
            self._require_one_meaning(used)
        bare = Name(part.span, parameter)
        held = self.parameters.resolve(bare)
        return rewrite(self.parameters.fill(bare) if isinstance(held, Name | List) else held, self._resolve)

    def _parameters_in(self, parameter: str) -> list[Name]:
        """Returns the bare names of parameters from which one is worked out, at any remove."""
        found, read = [], [parameter]
        for each in read:  # the list grows
            written = self.parameters.written[each]
            found += [
                part
                for part in walk(written)
                if isinstance(part, Name) and part.name in self.parameters.names
            ]
            used = (parameter_of(str(part)) for part in walk(written) if isinstance(part, Name | Dotted))
            read += [
                name for name in dict.fromkeys(used) if name in self.parameters.names and name not in read
            ]
        return found

    def _require_one_meaning(self, parameter: Name) -> None:
        """Raises a mistake if a parameter's bare name is also that of a column with other values."""
        value = str(self.parameters.held(parameter.name)).strip('"')
        columns = self._with_networks(parameter.name, meanings(parameter.name, self.columns.values()))
        rivals = [each for each in columns if each.source != "param" and each.values != (value,)]
        if rivals and not self.is_saved:
            raise ambiguity(parameter.name, [*rivals, parameter_column(parameter.name)], parameter.span)

    def _with_networks(self, name: str, found: list[Column]) -> list[Column]:
        return list({each.identity: each for each in [*meanings(name, self.of_networks), *found]}.values())

    def _unwrapped(self, name: str) -> str:
        """Returns the name that `column("NAME")` or `column(PARAMETER)` gives, or else the name itself."""
        if quoted := re.fullmatch(r'column\("(.*)"\)', name):
            return quoted[1]
        if (held := re.fullmatch(r"column\((\w+)\)", name)) and held[1] in self.parameters.names:
            return str(self.parameters.held(held[1])).strip('"')
        return name

    def _find(self, name: str) -> list[Column]:
        """Returns the columns that a name may mean. Letter case counts only where it tells them apart."""
        name, columns = re.sub(r', "(.*)"\)$', r", \1)", self._unwrapped(name)), self.columns.values()
        if found := meanings(name, columns):
            return found
        record, _, unit = name.removesuffix(")").partition(", ")  # a word's unit may be spelt otherwise
        if unit and (found := meanings(f"{record}, {self.vocabulary.word(unit) or unit})", columns)):
            return found
        found = meanings(name, columns, any_case=True)
        return [each for each in found if each.own_name == found[0].own_name]

    def _column(self, name: str, part: Expression, advice: str | None = None, before: str = "") -> Name:
        if found := self._find(name):
            rivals = self._with_networks(name, found)
            if len(rivals) > 1 and not self.is_saved:
                raise ambiguity(name, rivals, part.span, before)
            return Name(
                part.span, min(found, key=lambda each: (each.name != name, each.source != "computed")).name
            )
        hint = suggest(name, [*self.columns]) or ""
        recorded = name.partition(",")[0] + ","
        if units := [each[len(recorded) + 1 : -1] for each in self.columns if each.startswith(recorded)]:
            unit = name.partition(",")[2].strip(' ")')
            raise Mistake(f"the layer has no unit `{unit}`", part.span, suggest(unit, units))
        if name != self._unwrapped(name):
            name = self._unwrapped(name)
            hint = suggest(name, self.columns) or ""
        elif name in self.left_out:
            hint = "that belongs to a region, so give the test `per=region`"
        elif "(" in name and not name.startswith("column("):
            asked = name.partition(",")[0].rstrip(")")
            hint = f"if it is something to record, ask the test for it: `record=[{asked})]`"
        elif advice and nearest(name, self.columns) is None:
            hint = f"{advice}; for a column, {hint}"
        raise Mistake(f"`{self.owner}` has no column `{name}`", part.span, hint)
