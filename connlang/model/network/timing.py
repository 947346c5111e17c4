"""Checks that each layer's value is there when it is read: in settling, at questions, and of words."""

from __future__ import annotations

from collections.abc import Iterator

import networkx as nx

from connlang.base.errors import Diagnostic, Diagnostics, suggest
from connlang.model.data.vocabulary import Vocabulary
from connlang.model.network.graph import Layer, LayerGraph, Target
from connlang.model.network.input_kinds import HeardWord, Probe, ThisLabel, ThisWord, WordOptions
from connlang.model.network.layer_options import UnitOptions
from connlang.model.network.target_options import AnswerTarget, LabelTarget, NextWordTarget
from connlang.model.network.wired.pulses import Cue
from connlang.model.network.wired.rules import Interactive
from connlang.model.network.wired.stimuli import DisplayLayer, SpeechLayer


def check_timing(graph: LayerGraph, vocabulary: Vocabulary, diagnostics: Diagnostics) -> None:
    for mistake in (
        *(list(_of_attention(graph, vocabulary)) or _of_ticks(graph, vocabulary)),
        *_of_cycles(graph),
        *_of_questions(graph),
        *_of_words(graph),
    ):
        diagnostics.error(mistake.message, mistake.span, mistake.hint)


def _of_ticks(graph: LayerGraph, vocabulary: Vocabulary) -> Iterator[Diagnostic]:
    """Yield the mistakes of time. An item's ticks are its words, its patterns or its steps of settling."""
    integrating = [layer for layer in graph.layers.values() if layer.integrates]
    for layer in integrating:
        if graph.settle is None:
            yield Diagnostic(
                f"`{layer.name}` integrates, but no time passes",
                layer.span,
                "add `settle (time=2, step=0.2)`",
            )
        elif layer.options.gates or layer.activation.is_binary:
            yield Diagnostic(f"a `{layer.kind}` layer cannot integrate", layer.span)
    hearing = _first_of_words(graph)
    if hearing and vocabulary.has_sequences:
        yield Diagnostic("a network hears either words or sequences of patterns, not both", hearing.span)
    if graph.settle and (hearing or vocabulary.has_sequences):
        message = "a network that settles has one input an item, so it cannot take words or sequences"
        yield Diagnostic(message, graph.settle.span, "give it a `form(...)` or `columns(...)`")
    elif graph.settle and not (integrating or graph.wired):
        yield Diagnostic("no layer settles", graph.settle.span, "give some `integrate=input`")


def _first_of_words(graph: LayerGraph) -> UnitOptions | None:
    """Return the first layer or target that makes an item's words its ticks."""
    parts: tuple[Layer | Target, ...] = (*graph.layers.values(), *graph.targets.values())
    of_words = WordOptions | HeardWord | ThisLabel | LabelTarget
    return next((each.options for each in parts if isinstance(each.options, of_words)), None)


def _of_attention(graph: LayerGraph, vocabulary: Vocabulary) -> Iterator[Diagnostic]:
    for name, kind in graph.transformers.items():
        if graph.settle or kind.integrate != "none":
            span = graph.settle.span if graph.settle else kind.span_of("integrate")
            message = f"the transformer `{name}` works out each tick in one pass, so it cannot settle"
            yield Diagnostic(message, span, "delete `settle` and `integrate`, or use a `logistic` layer")
        elif vocabulary.complete and not (_first_of_words(graph) or vocabulary.has_sequences):
            message = f"each item is a single tick here, so `{name}` has no past to attend to"
            yield Diagnostic(message, kind.span, "give it words or a sequence of patterns, or use `relu`")
        elif name in graph.asked:
            message = f"`{name}` would have a past for each question, so a `probe` cannot feed it"
            yield Diagnostic(message, kind.span, "link the probe and the transformer to a layer after it")


def _of_cycles(graph: LayerGraph) -> Iterator[Diagnostic]:
    """Yield the mistakes of a hand-wired network's time, which passes in whole cycles."""
    for name, layer in graph.layers.items():
        if isinstance(layer.options, DisplayLayer | SpeechLayer) and not graph.wired:
            message = f"a `{layer.kind}` is the input to hand-wired layers, and this network has none"
            yield Diagnostic(message, layer.span, "add a `bounded` or `spreading` layer, or use `form(...)`")
        if layer.is_wired and graph.settle is None:
            yield Diagnostic(
                f"`{name}` changes in cycles, but no time passes", layer.span, "add `settle (time=40)`"
            )
            return
        for pulse in layer.options.pulse if isinstance(layer.options, Interactive) else ():
            if isinstance(pulse, Cue) and pulse.via and pulse.via.name not in graph.wired:
                message = f"there is no hand-wired layer `{pulse.via}`"
                yield Diagnostic(message, pulse.via.span, suggest(pulse.via.name, graph.wired))
            if graph.settle and pulse.after >= graph.settle.time:
                message = f"a trial ends with cycle {graph.settle.time:g}, so this pulse never comes"
                yield Diagnostic(message, pulse.span_of("after"), "give `settle` more `time`")
    if graph.wired and graph.settle and graph.settle.step != 1:
        yield Diagnostic(
            "a hand-wired network goes in whole cycles, so its `step` is 1", graph.settle.span_of("step")
        )


def _of_questions(graph: LayerGraph) -> Iterator[Diagnostic]:
    probes = [layer for layer in graph.layers.values() if isinstance(layer.options, Probe)]
    for layer in probes[1:]:
        yield Diagnostic("a network has one `probe` at most", layer.span)
    remembered = [(link.source, link.options.span) for link in graph.links if link.delay]
    for layer in graph.layers.values():
        remembered += [(name, layer.span) for name in layer.sources if not layer.options.same_tick]
        if layer.integrates:
            remembered.append((layer.name, layer.span))
    remembered += [(target.source, target.options.span) for target in graph.targets.values() if target.source]
    for name, span in remembered:
        if name in graph.asked:
            yield Diagnostic(
                f"`{name}` has a value for each question, so it cannot be remembered or copied", span
            )
    for name, target in graph.targets.items():
        options = target.options
        if not isinstance(options, AnswerTarget):
            if name in graph.asked:
                yield Diagnostic(
                    f"`{name}` depends on the probe, so its target is `answer(...)`", options.span
                )
        elif not isinstance(graph.layers[options.probe.name].options, Probe):
            yield Diagnostic(f"`{options.probe}` is not a `probe`", options.probe.span)
        elif name not in graph.asked:
            yield Diagnostic(
                f"no link leads from `{options.probe}` to `{name}`, so it hears no question", options.span
            )


def _of_words(graph: LayerGraph) -> Iterator[Diagnostic]:
    predicting = [
        name for name, target in graph.targets.items() if isinstance(target.options, NextWordTarget)
    ]
    for name, layer in graph.layers.items():
        if isinstance(layer.options, ThisWord | ThisLabel):
            for output in (each for each in predicting if nx.has_path(graph.flow, name, each)):
                message = f"`{name}` shows `{output}` the very word that it is to predict"
                yield Diagnostic(message, layer.span, "use `previous_word()`, or read it through a `copy`")
