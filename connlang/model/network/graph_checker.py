"""Checks the layers, links, binds and targets, and puts the layers in their order of computation."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from operator import or_

import networkx as nx

from connlang.base import limits
from connlang.base.errors import Mistake, Span, already_reported, counted, listing, suggest
from connlang.model.data.codes import Code
from connlang.model.data.fields import Needs
from connlang.model.data.lexicons import LexiconTable
from connlang.model.data.settling import Settle, check_settle
from connlang.model.data.sources import CorpusSource
from connlang.model.data.vocabulary import Vocabulary
from connlang.model.network.graph import Layer, LayerGraph, Link, Target
from connlang.model.network.layer_kinds import LAYER_KINDS
from connlang.model.network.layer_options import (
    LayerOptions,
    UnitLabels,
    UnitOptions,
    check_size,
    numbered_units,
)
from connlang.model.network.link_options import BindOptions, Defaults, LinkOptions
from connlang.model.network.target_options import TARGETS, ColumnsTarget, CopyTarget, TargetOptions
from connlang.model.network.timing import check_timing
from connlang.model.network.unit_names import find_label
from connlang.model.network.wired.matching import refuse_wiring, wired_link
from connlang.model.scope import Record, Scope
from connlang.semantics.options import bind_options
from connlang.syntax.conn import Connection
from connlang.syntax.value_nodes import Name


class GraphChecker:
    """The checker of a `LayerGraph`.

    The calls are checked first, since the corpora must know which columns the network reads.
    """

    def __init__(self, scope: Scope) -> None:
        self.scope, self.parameters = scope, scope.parameters
        self._lexicons: dict[str, LexiconTable] = {}
        self.layers: dict[str, Layer] = {}
        self._sizing: list[str] = []
        self._units = 0
        self._layer_calls = self._calls("layer", LAYER_KINDS)
        self._target_calls = self._calls("target", TARGETS)
        calls: list[UnitOptions] = [*self._layer_calls.values(), *self._target_calls.values()]
        needs = reduce(or_, (call.needs for call in calls), Needs())
        has_word_units = any(call.has_word_units for call in calls)
        self.needs = needs._replace(codes_all_words=needs.codes_all_words and not has_word_units)

    def _calls(self, keyword: str, kinds: Mapping[str, type[Record]]) -> dict[str, Record]:
        definitions, calls = self.scope.statements.definitions[keyword], {}
        if len(definitions) > limits.LAYERS:
            last = list(definitions.values())[-1]
            raise Mistake(
                f"this model has more than {limits.LAYERS} {keyword}s, which is the limit", last.span
            )
        for name, definition in definitions.items():
            with self.scope.diagnostics.gather():
                if name == "bias":
                    raise Mistake("a layer cannot be called `bias`", definition.span, "that names its biases")
                calls[name] = self.scope.call(definition, kinds)
        return calls

    def check(self, vocabulary: Vocabulary, corpora: Mapping[str, CorpusSource], start: Span) -> LayerGraph:
        self.vocabulary, self._corpora, gather = vocabulary, corpora, self.scope.diagnostics.gather
        declared = self.scope.statements.definitions
        links, targets, failures = [], {}, self.scope.diagnostics.failures
        for name in self._layer_calls:
            with gather():
                self._layer(Name(declared["layer"][name].span, name))
        for connection in self.scope.statements.connections.values():
            with gather():
                links.append(self._link(connection))
        links += self._recurrences(links)
        for name, call in self._target_calls.items():
            with gather():
                targets[name] = self._target(Name(declared["target"][name].span, name), call)
        needs_layers = self.scope.statements.stages or not declared["test"]
        if needs_layers and not declared["layer"] and not self.scope.may_be_lost("layer"):
            hint = "`connlang new NAME --from xor` gives a small model to start from"
            self.scope.diagnostics.error("this model has no layers", start, hint)
        layers = {name: self.layers[name] for name in self._schedule(links)}
        graph = LayerGraph(layers, tuple(links), targets, self.scope.block(Defaults, start), self._settle())
        if self.scope.diagnostics.failures == failures:
            check_timing(graph, vocabulary, self.scope.diagnostics)
        return graph

    def _settle(self) -> Settle | None:
        if settle := self.scope.stated(Settle):
            with self.scope.diagnostics.gather():
                check_settle(settle)
                return settle
        return None

    def defines(self, keyword: str, name: Name) -> bool:
        return name.name in self.scope.statements.definitions[keyword]

    def lexicon(self, corpus: Name) -> LexiconTable:
        if corpus.name not in self._lexicons:
            self._lexicons[corpus.name] = LexiconTable(
                self.scope.find(corpus, "corpus", self._corpora), corpus
            )
        return self._lexicons[corpus.name]

    def code(self, name: Name) -> Code:
        return self.scope.find(name, "code", self.vocabulary.codes)

    def units_like(self, name: Name) -> UnitLabels:
        declared = self.scope.statements.definitions
        if name.name in declared["code"]:
            return UnitLabels(self.code(name).labels)
        if name.name not in declared["layer"] or name.name in self._sizing[-1:]:
            self.scope.parameters.value(name)  # a size is most often a parameter, so its mistake is told
        return self.units_of(name)

    def units_of(self, layer: Name) -> UnitLabels:
        return self._layer(layer).units

    def target_units(self, options: LayerOptions) -> UnitLabels:
        name = self._sizing[-1]
        if name not in self.scope.statements.definitions["target"] and not self.scope.may_be_lost(name):
            hint = f"write how many units it has, as in `{options.kind}(10)`, or give it a `target`"
            raise Mistake(f"`{name}` has no size, and no target to take one from", options.span, hint)
        return self.scope.find(Name(options.place, name), "target", self._target_calls).units(self)

    def _layer(self, name: Name) -> Layer:
        options = self.scope.find(name, "layer", self._layer_calls)
        if name.name in self._sizing:
            circle = listing(self._sizing[self._sizing.index(name.name) :], "or")
            hint = f"sizes cannot go round in a circle: {circle} needs a size of its own"
            raise Mistake(f"`{name}` is made from itself, so it has no size", name.span, hint)
        if len(self._sizing) > limits.NESTING:
            raise Mistake(
                f"more than {limits.NESTING} layers copy one another, which is the limit", name.span
            )
        if name.name not in self.layers:
            if self._units > limits.NETWORK_UNITS:
                raise already_reported()
            self._sizing.append(name.name)
            try:
                units = options.units(self)
            finally:
                self._sizing.pop()
            if not units.labels:
                raise Mistake("this layer has no units", options.span)
            check_size(len(units.labels), options)
            self._units += len(units.labels) + sum(options.inner_sizes(len(units.labels)).values())
            if self._units > limits.NETWORK_UNITS:
                message = f"with this layer the network is past the limit of {limits.NETWORK_UNITS:,} units"
                raise Mistake(message, options.span)
            span = self.scope.statements.definitions["layer"][name.name].span
            self.layers[name.name] = Layer(name.name, options, units, span)
        return self.layers[name.name]

    def _link(self, connection: Connection) -> Link:
        """Check a link or a bind. Its ends and options are checked apart, so that all mistakes are told."""
        diagnostics = self.scope.diagnostics
        failures = diagnostics.failures
        record: type[LinkOptions | BindOptions] = LinkOptions if connection.keyword == "link" else BindOptions
        with diagnostics.gather():
            source = self._layer(connection.source)
        with diagnostics.gather():
            target = self._computing(connection.target, f"a {connection.keyword} cannot end at")
        options = bind_options(record, connection.options, self.scope.parameters, connection.span)
        if diagnostics.failures > failures:
            raise already_reported()
        if target.is_wired:
            link = wired_link(source, target, options, self)
            if not link.is_fixed:
                return link
            options = link.options
        else:
            refuse_wiring(options, target)
        if target.options.gates:
            _refuse_unit_by_unit(options, target)
        if target.options.recurs and source.name == target.name and isinstance(options, LinkOptions):
            options = options.delayed(f"`{target.name}` can read only its own last tick")
        if source.integrates and target.integrates and isinstance(options, LinkOptions):
            options = options.delayed("a link between integrating layers reads the last tick")
        if isinstance(options, BindOptions):
            if {source.units.inventory, target.units.inventory} != {"roles", "concepts"}:
                message = "a bind runs between a layer sized @roles and one sized @concepts"
                raise Mistake(message, connection.span, "a plain `link` has learned weights")
            return Link(source.name, target.name, options)
        idle = options.first_given("init", "rate")
        if idle and options.fixed is not None:
            raise Mistake(f"a fixed link has no use for `{idle}`", options.span_of(idle))
        if options.one_to_one:
            self._same_size(source, target.name, target.size, options.span_of("one_to_one"))
        return Link(source.name, target.name, options, self._omitted(source, options))

    def _recurrences(self, links: list[Link]) -> list[Link]:
        """Return the link to itself that each recurrent kind has, where the file writes none."""
        written, found = {link.source for link in links if link.source == link.target}, []
        for layer in self.layers.values():
            if layer.options.recurs and layer.name not in written:
                plain = bind_options(LinkOptions, (), self.scope.parameters, layer.span)
                found.append(Link(layer.name, layer.name, replace(plain, delay=1)))
        return found

    def _computing(self, name: Name, refusal: str) -> Layer:
        layer = self._layer(name)
        if not layer.options.computes:
            message = f"{refusal} `{name}`: a `{layer.kind}` layer has no weighted input"
            raise Mistake(message, name.span)
        return layer

    def _same_size(self, layer: Layer, other: str, size: int, span: Span | None) -> None:
        if self.vocabulary.complete and layer.size != size:
            raise Mistake(
                f"`{layer.name}` has {counted(layer.size, 'unit')}, but `{other}` has {size:,}", span
            )

    def _omitted(self, source: Layer, options: LinkOptions) -> tuple[int, ...]:
        if not self.vocabulary.complete:
            return ()
        labels = source.units.labels
        omitted = {find_label(unit, labels, source.name, self.vocabulary) for unit in options.omit}
        return tuple(sorted(map(labels.index, omitted)))

    def _target(self, name: Name, options: TargetOptions) -> Target:
        layer = self._computing(name, "a target cannot train")
        if layer.is_wired:
            message = f"`{name}` is hand-wired, so it has nothing to learn from a target"
            raise Mistake(message, name.span, 'to score its answers, write `respond(..., answer="COLUMN")`')
        labels = None
        if isinstance(options, CopyTarget):
            self._same_size(self._layer(options.layer), layer.name, layer.size, options.span_of("layer"))
        elif not options.has_word_units:
            own = options.units(self).labels
            self._same_size(layer, f"{options.kind}(...)", len(own), options.span)
            if layer.units == numbered_units(layer.size) and not isinstance(options, ColumnsTarget):
                labels = own
        elif layer.units.inventory != "words":
            message = f"`{name}` must have a unit for each word to predict the next one"
            raise Mistake(message, name.span, f"write `layer {name} = {layer.kind}(@words)`")
        suited = layer.activation.losses
        loss = options.loss or suited[0]
        if loss not in suited:
            message = f"`{loss}` does not suit a {layer.kind} layer"
            raise Mistake(message, options.span_of("loss"), suggest("", suited))
        is_divergence = loss == "cross_entropy" and layer.activation.is_distribution
        return Target(layer.name, options, "divergence" if is_divergence else loss, labels)

    def _schedule(self, links: list[Link]) -> list[str]:
        """Return the layers in their order of computation, which where it is free is that of the file."""
        graph: nx.DiGraph[str] = nx.DiGraph()
        graph.add_nodes_from(name for name in self._layer_calls if name in self.layers)
        for layer in self.layers.values():
            if layer.options.same_tick:
                graph.add_edges_from(((source, layer.name) for source in layer.sources), span=layer.span)
        for link in links:
            if not link.delay:
                graph.add_edge(link.source, link.target, span=link.options.span)
        while not nx.is_directed_acyclic_graph(graph):
            cycle = nx.find_cycle(graph)
            source, target = max(cycle, key=lambda edge: graph.edges[edge]["span"].line)
            route = " -> ".join([cycle[0][0], *(edge[1] for edge in cycle)])
            self.scope.diagnostics.error(
                f"these links go round in a circle with no delay: {route}",
                graph.edges[source, target]["span"],
                f"read the last tick: `layer context = copy({source})` and `link context -> {target}`",
            )
            graph.remove_edge(source, target)
        place = {name: index for index, name in enumerate(self._layer_calls)}
        return list(nx.lexicographical_topological_sort(graph, key=place.__getitem__))


def _refuse_unit_by_unit(options: LinkOptions | BindOptions, target: Layer) -> None:
    """Raise a mistake if a link into a gated layer has one input for each unit."""
    if isinstance(options, BindOptions) or options.one_to_one:
        what = "a bind" if isinstance(options, BindOptions) else "a one-to-one link"
        gates = len(target.options.gates)
        message = f"{what} cannot end at `{target.name}`, whose units each have {gates} inputs"
        raise Mistake(message, options.span, "end it at a `linear` layer, and link that one onward")
