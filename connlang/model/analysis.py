"""The checker as an editor needs it: it raises no mistake, draws no corpus and keeps what it worked out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from connlang.base.errors import Diagnostic, Span
from connlang.base.files import File, Files
from connlang.model.check import StudyChecker, VariantChecker
from connlang.model.data.corpora import CorpusCache
from connlang.model.data.sources import CorpusSource
from connlang.model.includes import Statements
from connlang.model.network.graph import LayerGraph
from connlang.model.protocol.stages import Stage
from connlang.model.protocol.tests import Test
from connlang.semantics.expressions import names_outside_rows
from connlang.syntax.value_nodes import Expression


@dataclass(frozen=True)
class VariantAnalysis:
    """The parts of one variant that could be checked. Stages and tests need a sound network.

    `definitions` leads from each use of a layer, corpus, test or parameter to the name in its definition.
    A name is missing if a mistake stopped the checker before it, or if it may be a column's.
    """

    graph: LayerGraph
    corpora: Mapping[str, CorpusSource]
    stages: tuple[Stage, ...]
    tests: Mapping[str, Test]
    definitions: Mapping[Span, Span]


@dataclass(frozen=True)
class Analysis:
    """A model file, as far as it could be checked. Errors come before warnings."""

    variants: Mapping[str, VariantAnalysis]
    diagnostics: tuple[Diagnostic, ...]


def analyse(file: File, files: Files) -> Analysis:
    """Since no items are drawn, an item that has no unit in the network goes unreported."""
    checker = StudyChecker(files, CorpusCache(), may_draw=False)
    with checker.diagnostics.gather():
        checker.check(file, {})
    variants = {name: _of_variant(each) for name, each in checker.variants.items()}
    return Analysis(variants, checker.diagnostics.errors + checker.diagnostics.warnings)


def _of_variant(checker: VariantChecker) -> VariantAnalysis:
    statements = checker.scope.statements
    parameters = statements.definitions["param"]
    names = (name for expression in _expressions(statements) for name in names_outside_rows(expression))
    uses = {name.span: parameters[name.name].span for name in names if name.name in parameters}
    uses |= checker.scope.uses  # a layer may share its name with a parameter
    return VariantAnalysis(checker.graph, checker.corpora, tuple(checker.stages), checker.tests, uses)


def _expressions(statements: Statements) -> Iterator[Expression]:
    definitions = [each for named in statements.definitions.values() for each in named.values()]
    yield from (each.value for each in definitions)
    yield from (each.claim for each in statements.expects)
    blocks = [*statements.blocks.values(), *statements.stages]
    for group in (definitions, statements.connections.values(), blocks, statements.expects):
        yield from (option.value for each in group for option in each.options)
