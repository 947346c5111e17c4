"""A variant's tests, and the check of the formulas that a claim has on their rows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from connlang.base.errors import Mistake, suggest
from connlang.model.column_scope import ColumnScope
from connlang.model.data.letter_case import merged_by_condition
from connlang.model.data.vocabulary import Vocabulary
from connlang.model.scope import Scope
from connlang.procedures.checking import Test
from connlang.syntax.value_nodes import Binary, Dotted, Expression, List, Literal, Name, walk
from connlang.tables.naming import EPOCH, KEYS, spellings


@dataclass(frozen=True)
class Tested:
    """A variant's tests, as far as they could be checked.

    A variant that is not to run `is_left_out` of the check, and the plain model's tests stand in for its own.
    """

    scope: Scope
    vocabulary: Vocabulary
    tests: Mapping[str, Test]
    counts_epochs: bool = True
    may_stop: bool = False
    is_left_out: bool = False

    @cached_property
    def column_names(self) -> frozenset[str]:
        """Every name by which a formula may mean a column of some test."""
        return frozenset(spellings(each for test in self.tests.values() for each in test.columns.values()))

    def name_in(self, measure: Expression) -> Name | None:
        """Returns the name of the test that a measure is about, which may be misspelt."""
        parts = walk(self.scope.parameters.fill(measure))
        names = [Name(part.span, part.parts[0]) for part in parts if isinstance(part, Dotted)]
        declared = self.scope.statements.definitions["test"]
        return next((name for name in names if name.name in declared), next(iter(names), None))

    def test_of(self, measure: Expression) -> Test:
        """Returns the test that a measure is about."""
        if (name := self.name_in(measure)) is None:
            example = f"{next(iter(self.scope.statements.definitions['test']), 'TEST')}.{measure}"
            raise Mistake(f"a measure names its test, as in `{example}`", measure.span)
        return self.scope.find(name, "test", self.tests)

    def columns(self, test: Test) -> ColumnScope:
        scope, keys = self.scope, (*KEYS, EPOCH) if self.counts_epochs else KEYS
        of_regions = test.corpus.region_columns or ()
        return ColumnScope(
            test.name, test.columns, scope.parameters, self.vocabulary, keys, scope.is_saved, of_regions
        )

    def warn_of_values(self, test: Test, formula: Expression) -> None:
        """Warns of a value that its column never has, since a share of 0 looks like a finding."""
        for part in walk(formula):
            if isinstance(part, Binary) and part.operator in ("==", "!=", "in", "not in"):
                self._check_value(test, str(part.left), part.right)
                self._check_value(test, str(part.right), part.left)

    def _check_value(self, test: Test, column: str, other: Expression) -> None:
        values = test.columns[column].values if column in test.columns else ()
        fold = str if values and test.columns[column].spelling == "cased" else str.casefold
        known = set(map(fold, values))
        for each in other.items if isinstance(other, List) else (other,):
            is_from_set = each is not other and each.span == other.span
            if column == "word_language" and " " in str(each):  # a word of several languages
                continue
            is_text = isinstance(each, Literal) and isinstance(each.value, str) and not is_from_set
            if values and is_text and fold(text := str(each)[1:-1]) not in known:
                self.scope.diagnostics.warn(f"`{column}` is never {each}", each.span, suggest(text, values))
            if column in test.columns and test.columns[column].spelling in ("units", "written"):
                self.scope.diagnostics.add(*merged_by_condition(each, self.vocabulary.units.words))
