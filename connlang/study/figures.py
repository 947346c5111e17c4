"""Checks a file's `figure` statements, so that a slip in one shows before any training."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from connlang.base.errors import Diagnostics, Mistake, suggest
from connlang.claims.claim import Claim
from connlang.claims.factors import TIMES
from connlang.claims.tested import Tested
from connlang.model.includes import BASE
from connlang.model.scope import Scope
from connlang.procedures.checking import check_file_name
from connlang.semantics.expressions import references, rewrite
from connlang.semantics.options import Options, to_arguments
from connlang.study.figure_kinds import FIGURE_KINDS, MEASURE, MODEL, RESULT, SOURCE
from connlang.study.variant import VariantChecker
from connlang.syntax.conn import Definition
from connlang.syntax.value_nodes import Expression, List, Literal, Name, Settings
from connlang.tables.column import by_name
from connlang.tables.naming import EPOCH, KEYS, parameter_of

_FORMULAS = ("measure", "against", "by", "where")
_MOST_PLACES = 3
_OWN_AXES = {"regions": ("region", "position"), "learning": TIMES, "scatter": ()}  # `by` may begin with one


@dataclass(frozen=True)
class DeclaredFigure:
    """A `figure` statement, with its options as `Run.plot` takes them."""

    kind: str
    options: dict[str, str | int | bool | tuple[str, ...] | dict[str, str]]


@dataclass(frozen=True)
class FigureChecker:
    """The checker of the plain model's figures.

    `tested` has every variant's name, and `variants` those that were checked.
    """

    scope: Scope
    tested: Mapping[str, Tested | None]
    variants: Mapping[str, VariantChecker]
    claims: Sequence[Claim]

    def check(self, diagnostics: Diagnostics) -> dict[str, DeclaredFigure]:
        figures: dict[str, DeclaredFigure] = {}
        for name, definition in self.scope.statements.definitions["figure"].items():
            with diagnostics.gather():
                _check_name(definition, figures)
                options = self.scope.call(definition, FIGURE_KINDS)
                given = {key: each for key, each in to_arguments(options).items() if each is not None}
                _check_shape(options, given)
                self._check_names(options, given)
                self._check_formulas(options, given)
                figures[name] = DeclaredFigure(options.kind, {k: _plain(k, v) for k, v in given.items()})
        return figures

    @property
    def _is_whole(self) -> bool:
        """Whether every variant was checked. If not, a name may belong to one that was left out."""
        return len(self.variants) == len(self.tested)

    def _check_names(self, options: Options, given: Mapping[str, Any]) -> None:
        self._require("variant", given.get("variant", ()), [*self.tested, BASE])
        self._require("parameter", given.get("swept", ()), self.scope.parameters.names)
        if not self._is_whole:
            return
        checked = self.variants.values()
        known = {
            "test": [name for each in checked for name in each.tests],
            "layer": [name for each in checked if each.graph for name in each.graph.recordable],
        }
        for what, names in known.items():
            self._require(what, [given[what]] if what in given else [], names)
        self._require("result", given.get("result", ()), [c.text for c in self.claims if c.is_result])

    def _require(self, what: str, names: Iterable[Name], known: Collection[str]) -> None:
        for name in names:
            if name.name not in known:
                raise Mistake(f"there is no {what} `{name}`", name.span, suggest(name.name, known))

    def _check_formulas(self, options: Options, given: Mapping[str, Any]) -> None:
        for key in _FORMULAS:
            for formula in _flattened(given.get(key, ())):
                if isinstance(formula, Literal):
                    raise Mistake(f"`{key}` takes columns and formulas, with no quotes", formula.span)
                if not self._is_whole:
                    continue
                if options.signature.options[0].name == "result":
                    if key != "measure":  # the predictors of a regression
                        self._check_factors(key, formula, given.get("result", ()))
                elif key == "by" and str(formula).removeprefix("computed.") in (MODEL, MEASURE):
                    continue
                elif (key, str(formula)) != ("measure", "all") or not _is_of_summary(options, given):
                    self._check_columns(key, formula, given.get("test"))

    def _check_factors(self, key: str, formula: Expression, results: Sequence[Name]) -> None:
        """Raises a mistake unless the formula reads only factors of those results, or of the networks.

        A factor of `by` must be one of them all.
        """
        names, parameters = {each.name for each in results}, self.scope.parameters
        claims = [each for each in self.claims if each.is_result and (each.text in names or not names)]
        own = [factor for each in claims for factor in each.by]
        if key == "by" and names:
            own = [factor for factor in own if all(factor in each.by for each in claims)]
        known = [*own, "variant", *TIMES, MODEL, RESULT, SOURCE]
        rest = rewrite(formula, lambda part: Literal(part.span, 0) if factor_among(part, known) else None)
        for part in references(rest):
            name = parameter_of(str(part))  # any plain parameter may be swept from outside the file
            is_setting = name in parameters.names and not isinstance(parameters.held(name), Settings)
            if not is_setting:
                whose = (
                    "not all these results have the"
                    if key == "by" and len(names) > 1
                    else "these results have no"
                )
                raise Mistake(f"{whose} factor `{part}`", part.span, suggest(str(part), known))

    def _check_columns(self, key: str, formula: Expression, test: Name | None) -> None:
        """Raises a mistake unless the formula suits that test, or else some test, of some variant."""
        mistakes = []
        for tested in filter(None, self.tested.values()):
            for each in tested.tests.values():
                if test is None or each.name == test.name:
                    columns = by_name([*KEYS, EPOCH, *each.columns.values()])
                    scope = replace(tested.columns(each), columns=columns)
                    try:
                        {"where": scope.condition, "by": scope.value}.get(key, scope.measure)(formula)
                    except Mistake as mistake:
                        mistakes.append(mistake)
                    else:
                        return
        raise mistakes[0] if mistakes else Mistake("this model has no test with rows to show", formula.span)


def factor_among(written: Expression, factors: Iterable[str]) -> str | None:
    """Returns the factor of a table of results that is written so, if there is one."""
    text = str(written).replace(" ", "")
    text = text[len('column("') : -2] if text.startswith('column("') else text
    by_text = {each.replace(" ", ""): each for each in factors}
    return by_text.get(text) or by_text.get(parameter_of(text)) or by_text.get(text.removeprefix("computed."))


def _check_name(definition: Definition, earlier: Iterable[str]) -> None:
    if definition.name in FIGURE_KINDS:
        hint = f"choose another name, such as `my_{definition.name}`"
        raise Mistake(f"`{definition.name}` is the name of a kind of figure", definition.span, hint)
    check_file_name(definition.name, earlier, definition.span, "figure", ".pdf")


def _check_shape(options: Options, given: Mapping[str, Any]) -> None:
    """Raises a mistake for an empty list, too many factors, or a measure that the kind cannot show."""
    if empty := next((key for key, value in given.items() if value == ()), None):
        raise Mistake(f"`{empty}` is empty", options.span_of(empty), "leave it out")
    by = [str(each).removeprefix("computed.") for each in given.get("by", ())]
    axes = _OWN_AXES.get(options.kind)
    if len(by) + (axes is not None and not (by and by[0] in axes)) > _MOST_PLACES:
        hint = "factors in brackets of their own share a place, as in `by=[a, [b, c]]`"
        places = "an axis, series and panels" if axes is None else "series and panels, beside its own axis"
        raise Mistake(f"this figure has only {places}", options.span_of("by"), hint)
    for each in given.get("measure", ()) if _is_of_summary(options, given) else ():
        if references(each) != [each]:
            hint = "name a measure of the test, or part its rows with `by` or `where`"
            raise Mistake("a plain learning curve shows no formula", each.span, hint)


def _is_of_summary(options: Options, given: Mapping[str, Any]) -> bool:
    """Returns whether the figure shows the tests' means from the summary, and reads no rows."""
    return options.kind == "learning" and not given.keys() & {"by", "where"}


def _flattened(formulas: Iterable[Expression]) -> Iterator[Expression]:
    for each in formulas:
        yield from _flattened(each.items) if isinstance(each, List) else (each,)


def _plain(key: str, value: Any) -> Any:
    """Returns an option's value as text, a number, or a list or table of texts."""
    if isinstance(value, Mapping):
        return {str(name): each for name, each in value.items()}
    if key == "size":
        return "x".join(f"{each:g}" for each in value)
    if isinstance(value, tuple):
        return tuple(map(str, value))
    return str(value) if isinstance(value, Name) else value
