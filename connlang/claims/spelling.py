"""Spells a claim out: its parameters, the cells that it picks, its named lists, and its effects."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

from connlang.base import limits
from connlang.base.errors import Mistake, listing, suggest
from connlang.claims.factors import TIMES, Factors
from connlang.claims.statistics.effect import Difference
from connlang.claims.statistics.registry import OF_CLAIMS, OF_ROWS, STATISTICS
from connlang.claims.statistics.rmsd import Rmsd
from connlang.semantics.expressions import FUNCTIONS, Parameters, rewrite
from connlang.semantics.options import bind_options
from connlang.syntax.value_nodes import (
    Argument,
    Binary,
    Call,
    Dotted,
    Expression,
    List,
    Literal,
    Name,
    Settings,
    Unary,
    children,
    walk,
)
from connlang.tables.naming import key_of, parameter_of

_MOST_STEPS = 100_000  # parameters that repeat one another could otherwise fill the memory


class Level(Argument):
    """A condition that is a factor's level. A row in which it is empty does not meet it, even after `not`."""


def _key_in(factor: Expression) -> str:
    return key_of(str(factor).strip('"')) or ""


def _outermost(formula: Expression) -> Iterator[Call]:
    """Yields the statistics of rows, but for those that only seek another's checkpoint."""
    if isinstance(formula, Call) and formula.name in OF_ROWS:
        yield formula
    else:
        for part in children(formula):
            yield from _outermost(part)


@dataclass
class Speller(Factors):
    """The speller of one claim.

    `variants_with` gives the variants that have the test of a measure, and `parameters_of` a variant's
    parameters. `swept` has the values of the cell that is being picked.
    """

    variants_with: Callable[[Expression], Sequence[str]]
    parameters_of: Callable[[Name], Parameters]
    swept: Mapping[str, Expression] = field(default_factory=dict)
    _steps: int = 0

    def filled(self, formula: Expression, within: tuple[str, ...] = ()) -> Expression:
        """Returns the formula with its parameters put in and its cells picked, except among a test's rows.

        Each statistic of rows then has all its factors in a list, `by`. `within` are the parameters that are
        being put in.
        """

        def change(part: Expression) -> Expression | None:
            self._steps += 1
            if self._steps > _MOST_STEPS or len(within) > limits.NESTING:
                raise Mistake("this claim is too large or too deeply nested", formula.span)
            match part:
                case Call(name=name) if name in OF_ROWS:
                    return self._of_rows(part, within)
                case Call(name=name) if name in OF_CLAIMS:
                    return self._of_claim(part, within)
                case Call(name=name) if name in self.parameters.names and name not in FUNCTIONS:
                    return self._picked(part, within)
                case Name(name=name) if name in self.parameters.names:
                    return self._held(part, within)
                case Dotted() if (name := parameter_of(str(part))) in self.parameters.names:
                    return self._held(Name(part.span, name), within)
            return None

        return rewrite(formula, change)

    def filled_for(
        self, formula: Expression, levels: Mapping[str, Expression], within: tuple[str, ...] = ()
    ) -> Expression:
        """Returns the formula filled with the parameters of the variant and swept values in `levels`."""
        own, parameters, swept = self.filled(formula, within), self.parameters, dict(self.swept)
        swept |= {
            name: each for name, each in levels.items() if self.kind_of(Name(each.span, name)) == "swept"
        }
        if variant := str(levels.get("variant", "")).strip('"'):
            parameters = parameters.but(self.parameters_of(Name(levels["variant"].span, variant)).written)
        other = replace(self, parameters=parameters.swept_to(swept), swept=swept)
        if other == self:
            return own
        theirs, self._steps = other.filled(formula, within), other._steps
        factors = self.factors(own)
        for name, factor in factors.items() if variant else ():
            if self._named_list(factor) != other._named_list(factor):
                raise Mistake(
                    f"`{name}` is another list in `{variant}`", formula.span, "give each its own name"
                )
        if variant and "variant" in factors and theirs != own:
            staying = (each for each in _outermost(own) if "variant" not in self.factors(each))
            if not all(self._names_own(each, "variant") for each in staying):
                message = f"a parameter here has another value in `{variant}`, and either could be meant"
                raise Mistake(message, formula.span, "give each statistic `by=variant` or `variant=...`")
        return theirs

    def _held(self, name: Name, within: tuple[str, ...]) -> Expression:
        if name.name in within:
            cycle = within[within.index(name.name) :]
            raise Mistake(
                f"{listing(cycle)} cannot be worked out: the definition goes round in a circle", name.span
            )
        return self.filled(self.parameters.fill(name), (*within, name.name))

    def _of_rows(self, call: Call, within: tuple[str, ...]) -> Call:
        arguments = [
            replace(each, value=self.filled(each.value, within)) if each.name in TIMES else each
            for each in call.arguments
        ]
        arguments = [
            each.with_value(self.parameters.resolve(each.value)) if each.name == "against" else each
            for each in arguments
        ]
        first = OF_ROWS[call.name].measures
        for place in range(first, min(first + OF_ROWS[call.name].factors, len(arguments))):
            if isinstance(held := self.parameters.resolve(arguments[place].value), List):
                arguments[place] = replace(arguments[place], value=held)
        unnamed = [each.value for each in arguments if each.name is None]
        for condition in filter(self._named_list, unnamed[first + OF_ROWS[call.name].factors :]):
            hint = f"for a cell for each of its entries, write `by={condition}`"
            raise Mistake(f"`{condition}` is a named list, and no one condition", condition.span, hint)
        lists = list(filter(self._named_list, unnamed))
        written = self._written_factors(call)
        rest = [each for each in lists if self.factor_name(each) not in map(self.factor_name, written)]
        return self._with_factors(replace(call, arguments=tuple(arguments)), [*rest, *written])

    def _of_claim(self, call: Call, within: tuple[str, ...]) -> Call:
        """Returns the call with its factors handed to the statistics in it. `first` keeps its unit."""
        bind_options(OF_CLAIMS[call.name], call.arguments, self.parameters, call.span)
        factors = self._written_factors(call)
        units = [each for each in factors if call.name == "first" and _key_in(each) in TIMES]
        if len(units) > 1:
            raise Mistake("`first` is sought by `update` or by `epoch`, not both", units[1].span)

        def handed(part: Expression) -> Expression | None:
            if isinstance(part, Call) and part.name in OF_ROWS:
                given = [each for each in factors if each not in units]
                return self._with_factors(part, [*self._written_factors(part), *given])
            return None

        arguments = [
            replace(each, value=rewrite(self.filled(each.value, within), handed))
            for each in call.arguments
            if each.name != "by"
        ]
        arguments += [Argument(each.span, "by", Name(each.span, _key_in(each))) for each in units]
        return replace(call, arguments=tuple(arguments))

    def _picked(self, pick: Call, within: tuple[str, ...]) -> Expression:
        """Returns the formula of the cells that `table(NAME=value, ...)` picks."""
        table: Expression = Name(pick.span, pick.name)
        factors = self.factors(self.filled(table, within))
        unnamed = [each for each in pick.arguments if each.name is None]
        if len(unnamed) > len(factors) or not pick.arguments:
            hint = (
                f"it is by {listing(factors)}" if factors else "give it `by=...`, or leave out the brackets"
            )
            raise Mistake(f"`{pick.name}` has no such cell", pick.span, hint)
        named = [replace(each, name=name) for name, each in zip(factors, unnamed, strict=False)]
        named += [each for each in pick.arguments if each.name is not None]
        for number, each in enumerate(named):
            name = str(each.name)
            if name in (earlier.name for earlier in named[:number]):
                raise Mistake(f"`{name}` is given twice", each.span)
            if name not in factors and not self.kind_of(Name(each.span, name)):
                raise Mistake(f"`{pick.name}` is not by `{name}`", each.span, suggest(name, factors))
        table = self.filled_for(table, {str(each.name): each.value for each in named}, within)
        for each in named:
            name = str(each.name)
            is_free = name not in factors or self.kind_of(factors[name]) == "swept"
            if (fixed := self._fixed(table, name, each.value, is_free)) == table:
                raise Mistake(f"`{pick.name}` has its own `{name}`, so no other can be picked", each.span)
            table = fixed
        return table

    def _fixed(self, formula: Expression, name: str, value: Expression, is_free: bool = False) -> Expression:
        """Returns the formula with one value in place of a factor.

        A factor of networks that `is_free` is also given to each statistic that is not by it and names none.
        A checkpoint is sought in the networks that are then read.
        """

        def change(part: Expression) -> Expression | None:
            if not (isinstance(part, Call) and part.name in OF_ROWS):
                return None
            factors = {self.factor_name(each): each for each in self._written_factors(part)}
            factor = factors.pop(name, None)
            follows = name not in TIMES and (is_free or (name == "variant" and factor is not None))
            inner = (
                replace(a, value=self._fixed(a.value, name, value, follows)) if a.name in TIMES else a
                for a in part.arguments
            )
            part = replace(part, arguments=tuple(inner))
            if factor is not None:
                return self._at_level(self._with_factors(part, list(factors.values())), factor, value)
            if is_free and not self._names_own(part, name):
                return self._at_level(part, Name(value.span, name), value)
            return part

        return rewrite(formula, change)

    def _names_own(self, call: Call, factor: str) -> bool:
        """Returns whether the statistic says which value of a factor of networks it reads."""
        names = set(TIMES) if factor in TIMES else {factor}
        means = _outermost(self.as_means(call))
        return any(not names.isdisjoint(self._network_options(each)) for each in means)

    def _network_options(self, call: Call) -> Iterator[str]:
        for argument in call.arguments:
            held = self.parameters.resolve(argument.value)
            if argument.name == "swept" and isinstance(held, Settings):
                yield from (str(each.name) for each in held.entries)
            elif argument.name in ("variant", *TIMES):
                yield argument.name

    def _at_level(self, call: Call, factor: Expression, value: Expression) -> Call:
        if entries := self._named_list(factor):
            if (entry := entries.get(level := str(value).strip('"'))) is None:
                message = f"`{self.factor_name(factor)}` has no entry `{level}`"
                raise Mistake(message, value.span, suggest(level, entries))
            place = Argument(factor.span, None, factor)
            if place not in call.arguments:
                return replace(call, arguments=(*call.arguments, Level(factor.span, None, entry)))
            given = (replace(each, value=entry) if each == place else each for each in call.arguments)
            return replace(call, arguments=tuple(given))
        if self.kind_of(factor) in TIMES:  # the checkpoints that it lists were the factor's values
            call = replace(
                call, arguments=tuple(each for each in call.arguments if each.name != self.kind_of(factor))
            )
        return self._with_level(call, Binary(value.span, "==", factor, value))

    def _with_level(self, call: Call, level: Expression) -> Call:
        """Returns the statistic for one level of a factor. A level that picks networks becomes an option."""
        arguments = call.arguments
        match level:
            case Binary(operator="==", left=name, right=value) if self.kind_of(name) == "swept":
                given = (self.parameters.resolve(each.value) for each in arguments if each.name == "swept")
                entries = [entry for each in given if isinstance(each, Settings) for entry in each.entries]
                entries.append(Argument(name.span, parameter_of(str(name)), value))
                arguments = tuple(each for each in arguments if each.name != "swept")
                added = Argument(call.span, "swept", Settings(call.span, tuple(entries)))
            case Binary(operator="==", left=name, right=value) if kind := self.kind_of(name):
                added = Argument(level.span, kind, self.filled(value) if kind in TIMES else value)
            case Unary(operand=Binary(operator="==", left=name)) if self.kind_of(name):
                hint = f"as in `[{name} == ..., {name} == ...]`"
                raise Mistake(f"name both values of `{name}` that are to be compared", name.span, hint)
            case _:
                added = Level(level.span, None, level)
        unnamed = [each for each in (*arguments, added) if each.name is None]
        return replace(call, arguments=(*unnamed, *(each for each in (*arguments, added) if each.name)))

    def cells(self, formula: Expression) -> Iterator[dict[str, str]]:
        """Yields each combination of the factors whose values the file gives: named lists and the variant."""
        lists = {
            name: list(entries)
            for name, each in self.factors(formula).items()
            if (entries := self._named_list(each))
        }
        count = 1
        for names in lists.values():
            if (count := count * len(names)) > limits.LISTED_CELLS:
                raise Mistake(
                    f"these lists make more than {limits.LISTED_CELLS:,} cells, which is the limit",
                    formula.span,
                )
        for levels in product(*lists.values()):
            cell = dict(zip(lists, levels, strict=True))
            calls = (part for part in walk(self.in_cell(formula, cell)) if isinstance(part, Call))
            variants = [
                self.variants_with(call.arguments[0].value)
                for call in calls
                if call.name in OF_ROWS
                and any(self.kind_of(f) == "variant" for f in self._written_factors(call))
            ]
            if not variants:
                yield cell
            else:
                yield from (cell | {"variant": v} for v in variants[0] if all(v in each for each in variants))

    def in_cell(self, formula: Expression, cell: Mapping[str, str]) -> Expression:
        """Returns the filled formula for one of its `cells`."""
        for name, level in cell.items():
            if name in self.factors(formula):
                formula = self._fixed(formula, name, Literal(formula.span, level))
        return formula

    def as_means(self, formula: Expression) -> Expression:
        """Returns the filled formula with each `effect`, `interaction` and `rmsd` in terms of means."""

        def change(part: Expression) -> Expression | None:
            if not (isinstance(part, Call) and part.name in OF_ROWS):
                return None
            statistic = OF_ROWS[part.name]
            options = bind_options(STATISTICS[part.name], part.arguments, self.parameters, part.span)
            unnamed = [each for each in part.arguments if each.name is None and not isinstance(each, Level)]
            if unnamed and len(unnamed) < statistic.measures + statistic.factors:
                hint = f"as in `{part.name}({statistic.example})`"
                raise Mistake(f"`{part.name}` needs {statistic.needs}", part.span, hint)
            factors = unnamed[1 : 1 + statistic.factors] if issubclass(statistic, Difference) else []
            for each in unnamed[statistic.measures + statistic.factors :]:
                self._refuse_networks(each.value)
            rest = tuple(
                replace(each, value=self.as_means(each.value)) if each.name in TIMES else each
                for each in part.arguments
                if not any(each is factor for factor in factors)
            )
            if isinstance(options, Rmsd):
                return options.as_means(Call(part.span, part.name, rest))
            return self._difference(Call(part.span, "mean" if factors else part.name, rest), factors)

        return rewrite(formula, change)

    def _refuse_networks(self, condition: Expression) -> None:
        match condition:
            case Binary(operator="==", left=name, right=value) if self.kind_of(name) not in (None, "swept"):
                hint = f"write `{self.kind_of(name)}={value}`"
                raise Mistake(f"`{name}` picks networks, and not rows", name.span, hint)

    def _difference(self, mean: Call, factors: Sequence[Argument]) -> Expression:
        # effect = mean at the first level - mean at the second
        # interaction = effect of the first factor at the second's first level - the same at its second
        if not factors:
            return mean
        levels = levels_of(factors[-1].value, self.parameters)
        first, second = (self._difference(self._with_level(mean, each), factors[:-1]) for each in levels)
        return Binary(mean.span, "-", first, second)


def levels_of(factor: Expression, parameters: Parameters) -> tuple[Expression, ...]:
    """Returns a factor's two conditions: those in its brackets, or the factor itself and its opposite."""
    held = parameters.resolve(factor)
    if not isinstance(held, List):
        return factor, Unary(factor.span, "not", factor)
    if len(held.items) != 2 or any(isinstance(each, Literal) for each in held.items):
        hint = 'as in `[cloze == "low", cloze == "high"]`; the effect is the first less the second'
        raise Mistake("a factor is two conditions in brackets, or one condition", factor.span, hint)
    return held.items
