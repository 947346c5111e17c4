"""Checks one variant, phase by phase: corpora, network, tests and stages."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from connlang.base.errors import Diagnostics, Mistake, Span
from connlang.base.files import Files
from connlang.claims.tested import Tested
from connlang.language import CheckedGrammar
from connlang.model.column_scope import ColumnScope
from connlang.model.data.coded_symbols import refuse_folded_forms
from connlang.model.data.corpora import CorpusCache, check_corpora, grammar_uses
from connlang.model.data.fields import Needs
from connlang.model.data.gathering import gather_vocabulary
from connlang.model.data.source_options import SOURCES
from connlang.model.data.sources import CorpusSource
from connlang.model.data.vocabulary import INVENTORIES, Vocabulary
from connlang.model.includes import IncludeResolver
from connlang.model.network.graph import LayerGraph
from connlang.model.network.graph_checker import GraphChecker
from connlang.model.network.lowering import lower, warn_of_idle_layers
from connlang.model.network.target_range import check_target_ranges
from connlang.model.network.wired.inventory import tells_case_apart
from connlang.model.option_types import CORPUS
from connlang.model.scope import Scope
from connlang.model.stages import Stage, check_options, check_stage
from connlang.model.trainable import Monitor
from connlang.model.training_options import Epochs, Start, Subjects, Train
from connlang.procedures.checking import (
    Test,
    TestChecker,
    TestOptions,
    check_file_name,
    find_recordable,
    require_sentences,
)
from connlang.procedures.registry import PROCEDURES
from connlang.semantics.options import bind_options, read_value
from connlang.study.simulation import GrammarFile, Origin, Simulation
from connlang.syntax.value_nodes import Dotted, Literal, Name


class VariantChecker:
    """The checker of one variant. Each phase goes on as far as the mistakes of the earlier ones allow."""

    def __init__(self, scope: Scope, corpus_cache: CorpusCache, start: Span, may_draw: bool) -> None:
        self.scope, diagnostics = scope, scope.diagnostics
        self._may_draw = may_draw
        self.stages: list[Stage] = []
        self.tests: dict[str, Test] = {}
        self.monitors: dict[int, Monitor] = {}
        self.subjects = scope.block(Subjects, start)
        self.origin = self._origin()
        stage_calls, test_calls = self._stage_calls(), self._test_calls()
        before = diagnostics.failures
        graphs = GraphChecker(scope)
        sound = diagnostics.failures == before
        trained = self._trained()
        self.corpora = check_corpora(scope, corpus_cache, graphs.needs, [name.name for name in trained])
        self.vocabulary = vocabulary = self._vocabulary(trained, graphs.needs, corpus_cache)
        may_stop = any(each.stop for each in stage_calls)
        before = diagnostics.failures
        self.graph = graph = graphs.check(vocabulary, self.corpora, start)
        # Another subject may draw another table or code, and all subjects' rows are read by one rule.
        others = (self.corpora.values(), vocabulary.codes.values()) if scope.drawn else ((), ())
        if any(tells_case_apart(pool, *others) for pool in graph.wired.values()):
            self.vocabulary = vocabulary = replace(vocabulary, keeps_case=True)
        self.tested = Tested(scope, vocabulary, self.tests, self._counts_epochs(stage_calls), may_stop)
        if not (sound and vocabulary.complete and diagnostics.failures == before):
            self._check_names(test_calls, graph)
            return
        with diagnostics.gather():
            self.network = lower(graph, vocabulary)
            self.encoder = self.network.encoder
            self._check_uses(stage_calls, test_calls)

    def _origin(self) -> Origin | None:
        options = self.scope.stated(Start)
        if options is None or not isinstance(options.from_, Literal):
            return None
        file = self.scope.resolver.file_of.get(options.from_.span.source)
        return Origin(options, file.path.parent if file and file.path else Path())

    def _counts_epochs(self, calls: Sequence[Train]) -> bool:
        """Returns whether any stage counts epochs. One that could not be read may do so."""
        return any(call.counts_epochs for call in calls) or len(calls) < len(self.scope.statements.stages)

    def _stage_calls(self) -> list[Train]:
        calls = []
        for block in self.scope.statements.stages:
            with self.scope.diagnostics.gather():
                calls.append(bind_options(Train, block.options, self.scope.parameters, block.span))
                check_options(calls[-1])
        return calls

    def _trained(self) -> list[Name]:
        """Returns the names of the stages' corpora, whatever is wrong with their other options."""
        names = []
        for option in (option for block in self.scope.statements.stages for option in block.options):
            with suppress(Mistake):
                if option.name == "on":
                    names.append(read_value("on", CORPUS, option.value, self.scope.parameters))
        return names

    def _test_calls(self) -> dict[str, TestOptions]:
        calls: dict[str, TestOptions] = {}
        for name, definition in self.scope.statements.definitions["test"].items():
            with self.scope.diagnostics.gather():
                check_file_name(name, calls, definition.span)
                calls[name] = self.scope.call(definition, PROCEDURES)
        return calls

    def _vocabulary(self, trained: Sequence[Name], needs: Needs, corpus_cache: CorpusCache) -> Vocabulary:
        """Gathers the units from the corpora of training, or from all if the model is never trained."""
        statements, training = self.scope.statements, []
        for name in trained:
            with self.scope.diagnostics.gather():
                training.append(self.scope.find(name, "corpus", self.corpora))
        complete = len(training) == len(statements.stages) and not self.scope.may_be_lost("")
        if not statements.stages:
            training = list(self.corpora.values())
            complete &= len(training) == len(statements.definitions["corpus"])
        return gather_vocabulary(self.scope, training, self.corpora.values(), needs, complete, corpus_cache)

    def _check_names(self, test_calls: Mapping[str, TestOptions], graph: LayerGraph) -> None:
        """Looks up the corpora and layers that tests name, in a network that cannot be built."""
        for call in test_calls.values():
            with self.scope.diagnostics.gather():
                self.scope.find(call.corpus, "corpus", self.corpora)
            for layer in call.layers:
                with self.scope.diagnostics.gather():
                    find_recordable(self.scope, layer, graph)

    def _check_uses(self, stage_calls: Sequence[Train], test_calls: Mapping[str, TestOptions]) -> None:
        scope, gather = self.scope, self.scope.diagnostics.gather
        self._check_tests(test_calls, stage_calls)
        for index, train in enumerate(stage_calls):
            with gather():
                require_sentences(self.corpora[train.on.name], self.network, train.on)
                self.stages.append(
                    stage := check_stage(scope, train, self.network, self.corpora[train.on.name])
                )
                if stage.stop:
                    self.monitors[index] = self._monitor(stage.stop.measure)
        for name in self._corpora_in_use():
            with gather():
                self._check_units(self.corpora[name])
        if not scope.diagnostics.failures:
            through_time = max((stage.rule.through_time for stage in self.stages), default=0)
            recorded = {layer.name for call in test_calls.values() for layer in call.layers}
            recorded |= {source for stage in self.stages for _, source in stage.clamp}
            warn_of_idle_layers(self.network, through_time, recorded, scope.diagnostics)

    def _monitor(self, measure: Dotted) -> Monitor:
        test = self.tested.scope.find(Name(measure.span, measure.parts[0]), "test", self.tests)
        columns = ColumnScope(
            test.name, test.columns, self.scope.parameters, self.vocabulary, is_saved=self.scope.is_saved
        )
        return Monitor(test.name, columns.measure(measure))

    def _check_tests(self, calls: Mapping[str, TestOptions], stages: Sequence[Train]) -> None:
        """Checks the tests. One whose lesion went with a dropped layer or link is left out."""
        scope, growing = self.scope, {stage.on.name for stage in stages if stage.first}
        languages = [each for stage in stages for each in self.corpora[stage.on.name].languages]
        is_trained = bool(scope.statements.stages)
        checker = TestChecker(scope, self.network, self.corpora, is_trained, growing, languages)
        standing = dict(scope.statements.definitions["test"])
        for name, call in calls.items():
            with scope.diagnostics.gather():
                if test := checker.check(name, call):
                    self._refuse_uncounted_epochs(test)
                    self.tests[name] = test
                else:
                    del standing[name]
        remaining = replace(scope.statements, definitions={**scope.statements.definitions, "test": standing})
        self.tested = replace(self.tested, scope=replace(scope, statements=remaining))

    def _refuse_uncounted_epochs(self, test: Test) -> None:
        if not self.tested.counts_epochs and any(isinstance(time, Epochs) for time in test.times):
            hint = "train with `epochs=`, or add this time to the stage's `test_at`"
            raise Mistake("no stage counts epochs", test.options.span_of("at"), hint)

    def _corpora_in_use(self) -> list[str]:
        tested = [name for test in self.tests.values() for name in test.presented]
        return list(dict.fromkeys([stage.corpus for stage in self.stages] + tested))

    def _check_units(self, corpus: CorpusSource) -> None:
        """Refuses what has no unit, and targets out of reach. The corpus is drawn only if need be."""
        known = self.encoder.vocabulary.numbers
        fits = all(known[name].keys() >= set(getattr(corpus.inventories, name)) for name in INVENTORIES)
        refuse_folded_forms(corpus, self.graph.needs.code_uses, self.encoder.vocabulary.codes)
        if not self._may_draw:
            return
        encoded = cache(lambda: self.encoder.encode(corpus.sample(1, 1).items, corpus.span))
        if not fits or self.encoder.vocabulary.columns or self.encoder.codings:
            encoded()
        if not self.scope.is_saved:
            is_trained = any(self.corpora[stage.corpus] is corpus for stage in self.stages)
            check_target_ranges(self.network, corpus.name, encoded, is_trained)

    def simulation(self, variant: str) -> Simulation:
        corpora = self.scope.statements.definitions["corpus"]
        calls = {name: self.scope.call(corpora[name], SOURCES) for name in self.corpora}
        grammars: dict[CheckedGrammar, GrammarFile] = {}
        for name, call in calls.items():
            files = [
                GrammarFile(self.scope.open(each.grammar, ".lang").key, each.set)
                for each in grammar_uses(call)
                if each.grammar
            ]
            if files:
                loaded = dict.fromkeys(each.grammar for each in self.corpora[name].languages)
                grammars.update(zip(loaded, files, strict=True))
        return Simulation(
            network=self.network,
            corpora=self.corpora,
            stages=tuple(self.stages),
            monitors=self.monitors,
            same_weights=self.subjects.same_weights,
            drawn=self.scope.drawn,
            variant=variant,
            tests=self.tests,
            subjects=self.subjects.count,
            parameter_values=self.scope.parameters,
            definitions=calls,
            grammars=grammars,
            origin=self.origin,
            statements=self.scope.statements,
        )


def check_extra_test(
    simulation: Simulation, name: str, options: TestOptions, corpora: Mapping[str, CorpusSource]
) -> Test:
    """Checks a test that the model's file does not have. It may name any of `corpora`, and has no lesion."""
    resolver = IncludeResolver(Files(), Diagnostics())
    scope = Scope(
        simulation.statements, resolver, simulation.parameter_values, Diagnostics(), simulation.drawn
    )
    test = TestChecker(scope, simulation.network, corpora, bool(simulation.stages)).check(name, options)
    assert test is not None
    return test
