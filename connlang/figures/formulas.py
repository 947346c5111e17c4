"""The formulas of a figure's options, with the parameters and sets of each network put in."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from connlang.base.errors import Mistake, Source, Span
from connlang.figures.selection import Selection
from connlang.model.column_scope import ColumnScope
from connlang.procedures.checking import Test
from connlang.runs.store.folder import table_path
from connlang.runs.store.manifest import Group
from connlang.semantics.expressions import references, rewrite
from connlang.syntax.parser import parse_value
from connlang.syntax.value_nodes import Expression, List, Literal, Name, SetName, walk
from connlang.tables.column import by_name
from connlang.tables.naming import KEYS, parameter_column, parameter_of

NOWHERE = Span(Source("figure", ""), 1)
Network = tuple[int, int | None]  # a group's place and, if it draws parameters, a subject
_Resolver = Callable[[ColumnScope, Expression], Expression]


@dataclass(frozen=True)
class Formula:
    """A measure, a factor or a condition, under the `name` that a figure shows.

    If a parameter or a set in it differs between the networks, `by_network` has what it is for each.
    """

    name: str
    resolved: Expression
    by_network: Mapping[Network, Expression] = field(default_factory=dict)

    @classmethod
    def of(cls, resolved: Expression) -> Formula:
        return cls(str(resolved), resolved)

    @classmethod
    def across(cls, first: Expression, others: Sequence[Expression | None]) -> Formula:
        """Returns a claim's formula, given what each group has in its place.

        Where that differs only in its constants, a parameter or a set stood there, and the group's own holds.
        """
        own = [each if each and _shape(each) == _shape(first) else first for each in others]
        if len(versions := list(map(str, dict.fromkeys(own)))) < 2:
            return cls.of(first)
        name = f"{' / '.join(versions[:3])}{' / …' * (len(versions) > 3)} (by network)"
        return cls(name, first, {(place, None): each for place, each in enumerate(own)})

    @classmethod
    def column(cls, name: str) -> Formula:
        return cls(name, Name(NOWHERE, name))

    @property
    def versions(self) -> list[Expression]:
        return list(dict.fromkeys(self.by_network.values())) or [self.resolved]

    def __str__(self) -> str:
        return self.name


def _shape(formula: Expression) -> Expression:
    def blank(part: Expression) -> Expression | None:
        return Literal(NOWHERE, 0) if not references(part) else None

    return rewrite(formula, blank)


def listed(text: str, option: str, columns: Mapping[str, object]) -> tuple[Expression, ...]:
    """Returns the formulas in an option's text, which has commas between them or is a column's name."""
    if text in columns:
        return (Name(NOWHERE, text),)
    found = parse_value(f"[{text}]", option)
    return found.items if isinstance(found, List) else (found,)


def places_in(text: str, columns: Mapping[str, object]) -> list[tuple[Expression, ...]]:
    """Returns the factors that `by` gives to each place. Those in brackets of their own share one."""
    return [each.items if isinstance(each, List) else (each,) for each in listed(text, "by", columns)]


class FormulaReader:
    """The reader of formulas about one test's rows. Their columns are those of the `group`."""

    def __init__(self, chosen: Selection, group: Group, test: Test) -> None:
        self._chosen, self.test = chosen, test
        self._scope = self._scope_of(group, 1)

    def _scope_of(self, group: Group, subject: int) -> ColumnScope:
        chosen, test = self._chosen, self.test
        simulation, path = chosen.run.simulation(group, subject), table_path(test.name)
        swept = list(chosen.keys_of(path).items())[1:]
        of_networks = [
            *KEYS,
            *(parameter_column(own).but(name=name, renamed_from=own) for name, own in swept),
        ]
        if epoch := chosen.epoch_column(path, test):
            of_networks.append(epoch)
        columns = by_name([*of_networks, *test.columns.values()])
        return ColumnScope(test.name, columns, simulation.parameter_values, simulation.vocabulary)

    def measures(self, text: str, option: str = "measure") -> list[Formula]:
        written = dict.fromkeys(listed(text, option, self.test.columns))
        return [self._formula(each, ColumnScope.measure) for each in written]

    def measure(self, text: str, option: str = "measure") -> Formula:
        if len(found := self.measures(text, option)) != 1:
            raise Mistake(f"in this figure, `{option}` is one column or formula")
        return found[0]

    def conditions(self, text: str | None) -> tuple[Formula, ...]:
        written = () if text is None else listed(text, "where", self.test.columns)
        return tuple(self._formula(each, ColumnScope.condition) for each in written)

    def factor(self, written: Expression) -> Formula:
        return self._formula(written, ColumnScope.value)

    def _formula(self, written: Expression, resolve: _Resolver) -> Formula:
        resolved, parameters = resolve(self._scope, written), self._scope.parameters.names
        by_network: dict[Network, Expression] = {}
        if any(isinstance(part, SetName) or parameter_of(str(part)) in parameters for part in walk(written)):
            for place, group in enumerate(self._chosen.groups):
                for subject in group.models if self.test.name in self._chosen.simulation(group).tests else ():
                    with suppress(Mistake):  # its rows then have no value, and are counted as left out
                        own = resolve(self._scope_of(group, subject), written)
                        by_network[place, subject if group.drawn else None] = own
            expected = sum(len(each.models) for each in self._chosen.groups)
            if len(by_network) == expected and set(by_network.values()) == {resolved}:
                by_network = {}
        is_column = isinstance(resolved, Name) and parameter_of(str(written)) not in parameters
        is_key = isinstance(resolved, Name) and resolved.name == parameter_of(str(written))
        return Formula(str(resolved if is_column or is_key else written), resolved, by_network)
