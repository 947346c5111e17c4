"""Plans that are written out, for what random ones cannot be relied on to reach."""

import numpy as np

from connlang.executors.native import NativeExecutor
from connlang.executors.numpy import NumpyExecutor
from connlang.plan import primitives as p
from connlang.plan.data import Examples, TrainingChunk, Trials
from connlang.plan.plan import Plan

EXECUTORS = {"native": NativeExecutor, "numpy": NumpyExecutor}


def plan_of(layers, losses, output=None, words=0, roles=0, concepts=0, events=0, columns=0):
    """With all the weights that the layers name."""
    sizes, weights = {layer.name: layer.size for layer in layers}, []
    for layer in layers:
        if isinstance(layer.value, p.Units):
            for term in layer.value.terms:
                rows = (sizes[term.source.layer],) if isinstance(term, p.WeightedInput) else ()
                if not isinstance(term, p.Binding):
                    weights.append(p.Weights(term.weights, layer.name, (*rows, layer.size)))
            if isinstance(layer.value.bias, str):
                weights.append(p.Weights(layer.value.bias, layer.name, (layer.size,)))
    return Plan(tuple(layers), tuple(weights), tuple(losses), output, words, roles, concepts, events, columns)


def units(name, size, activation, *sources, bias=None):
    """A source is a layer's name, a delayed read or a whole term."""
    reads = (p.Read(source) if isinstance(source, str) else source for source in sources)
    terms = tuple(p.WeightedInput(r, f"{r.layer}>{name}") if isinstance(r, p.Read) else r for r in reads)
    return p.Layer(name, size, p.Units(activation, terms, f"bias>{name}" if bias is None else bias))


def srn(words, hidden):
    layers = [
        p.Layer("input", words, p.PreviousWord(0, 1, 0)),
        units("hidden", hidden, "tanh", "input", p.Read("hidden", 1, 0.5)),
        units("output", words, "softmax", "hidden"),
    ]
    return plan_of(layers, [p.Loss("output", "divergence", p.NextWord())], "output", words)


def dual_path():
    """It has every kind of value and of term."""
    layers = [
        p.Layer("previous", 13, p.PreviousWord(0, 1, 0)),
        p.Layer("heard", 13, p.HeardWord(0.5)),
        p.Layer("events", 5, p.Events(0.9, -0.9)),
        p.Layer("slots", 27, p.Slots(1, 0)),
        p.Layer("columns", 2, p.Columns((1, 0))),
        units("cword", 13, "logistic", p.OneToOne(p.Read("heard"), "echo"), p.Read("word", 1, 0.1)),
        units("cwhat", 9, "logistic", "cword", "previous", bias=-1.0),
        units("cwhere", 3, "softmax", p.Binding(p.Read("cwhat"), 2, from_roles=False), bias=0.0),
        p.Layer("cwheres", 3, p.Blend(((0.5, p.Read("cwheres", 1)), (1, p.Read("cwhere", 2))), 0.0)),
        p.Layer("pairs", 6, p.Products(p.Read("cwhere"))),
        units(
            "hidden", 10, "tanh", "pairs", "cwheres", "events", "slots", "columns", p.Read("hidden", 1, 0.5)
        ),
        units("where", 3, "logistic", "hidden"),
        units("what", 9, "logistic", p.Binding(p.Read("where"), 2, from_roles=True), bias=-1.0),
        units("compress", 4, "relu", "hidden"),
        units("word", 13, "softmax", "what", "compress"),
    ]
    losses = [
        p.Loss("word", "divergence", p.NextWord()),
        p.Loss("compress", "squared", p.Columns((0, 1, 1, 0))),
    ]
    return plan_of(layers, losses, "word", words=13, roles=3, concepts=9, events=5, columns=2)


def patterns(rows):
    count, none = len(rows), np.zeros(0, np.int32)
    empty = np.zeros(count + 1, np.int64)
    return Examples(
        *(np.arange(count + 1), np.zeros(count, np.int32)),
        *(empty, none, none, np.zeros(0), empty, none, np.zeros(0)),
        np.array(rows, float),
    )


def all_of(examples):
    return Trials.whole(examples, np.arange(len(examples)), message=True)


def chunk_of(trials, rule, rate, batch=1, measured=True):
    ends = np.append(np.arange(batch, len(trials), batch), len(trials))
    rates = np.full((trials.ticks.sum() if rule.per_word else len(ends), len(rule.learning)), rate)
    return TrainingChunk(trials, ends, rates, np.full(len(trials), measured))


def names_of(plan):
    return tuple(weights.name for weights in plan.weights)
