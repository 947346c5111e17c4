"""Graphs that are written out, for what random ones cannot be relied on to reach."""

import numpy as np

from connlang.executors.native import NativeExecutor
from connlang.executors.numpy import NumpyExecutor
from connlang.ir import ops
from connlang.ir.builder import Builder, exp, expm1, join, log, sign, sin, sqrt, tanh, where
from connlang.ir.connections import Connections, Side
from connlang.ir.dataset import Dataset, Field, FieldData
from connlang.ir.graph import Weights
from connlang.ir.trials import TrainingChunk, Trials
from connlang.model.network.activations import softmax
from connlang.model.network.layer_kinds import LAYER_KINDS
from connlang.model.network.losses import Loss, loss_value

ACTIVATIONS = {
    name: LAYER_KINDS[name].activation for name in ("linear", "logistic", "tanh", "relu", "softmax", "step")
}

EXECUTORS = {"native": NativeExecutor, "numpy": NumpyExecutor}


def word_field(words):
    return Field("word", "index", (words,), "tick")


def pattern_field(columns):
    return Field("pattern", "dense", (columns,), "item")


def link(x, name, size):
    return x.builder.matmul(x, Weights(name, name.partition(">")[2], (x.width, size)))


def vector(builder, name, size):
    return builder.param(Weights(name, name.partition(">")[2], (size,)))


def scored(name, net, activation, function, target, **options):
    """Names the layer's net input and output, and gives it a loss."""
    net = net.builder.name(f"{name}.net", net)
    y = net.builder.name(name, ACTIVATIONS[activation].apply(net))
    net.builder.loss(
        f"{name}.loss", loss_value(Loss(name, function, **options), ACTIVATIONS[activation], net, y, target)
    )
    return y


def predicting(net):
    word = word_field(net.width)
    scored("output", net, "softmax", "divergence", net.builder.input(word).one_hot(net.width))
    net.builder.feed_back(word, "output")


def srn(words, hidden):
    b = Builder()
    last = b.previous(word_field(words))
    net = link(where(last < 0, 0, last).one_hot(words), "input>hidden", hidden)
    net += link(b.delay("hidden", hidden, 1, 0.5), "hidden>hidden", hidden) + vector(b, "bias>hidden", hidden)
    y = b.name("hidden", tanh(net))
    predicting(link(y, "hidden>output", words) + vector(b, "bias>output", words))
    return b.graph()


def every_operation():
    """All that is learned has a true slope, and error passes every operation but those of `attending`."""
    b, word = Builder(), word_field(13)
    pairs = Field("pairs", "pairs", (3, 9), "item", in_message=True)
    given = [
        b.previous(word).one_hot(13) * (1 - b.flag("producing")),
        b.input(Field("features", "sparse", (14,), "item", in_message=True)),
        b.input(pairs),
        b.previous(word).one_hot(13),
        b.input(pattern_field(2)) + b.flag("first_tick") + b.draws(2, 0.25),
    ]
    net = sum(link(x, f"input{n}>hidden", 12) for n, x in enumerate(given))
    net += link(b.delay("hidden", 12, 1, 0.5), "hidden>hidden", 12) + b.delay("hidden", 12, 3) * 0.3
    # Kept from saturating, where rounding would decide the comparisons below.
    hidden = b.name("hidden", tanh((net + vector(b, "bias>hidden", 12)) / 8))
    p, q, r, s = hidden.split(4)
    roles = softmax(sqrt(exp(p) + abs(q)) - log(r * r + 1) / (2 + expm1(s)) + sign(s) * (q < r))
    concepts = b.name("concepts", ACTIVATIONS["logistic"].apply(b.bind(roles, pairs, 2.0) - 1))
    back = b.bind(concepts, pairs, 0.5, transposed=True) * vector(b, "each>back", 3)
    mixed = join(back, where(p > 0, -q, r).at_least(-0.1), hidden.max(), (p * hidden.sum()).sum().widened(2))
    moved = hidden.gather([5, 0, 5, 7]).apply(ops.ScatterAdd((1, 8, 1, 0)), 9) + hidden.gather(range(2, 11))
    moved *= b.add(ops.Table(tuple(range(9))), [], 9) / 4 + hidden.argmax().one_hot(9)
    moved += hidden.spread(
        Connections(Side(3, 4), Side(3, 3), [0, 2, 2], [1, 0, 1], [0.5, -1, 2], [1, -2, 0])
    )
    tied = Weights("tied>output", "output", (13, 9))
    net = b.matmul(b.name("mixed", mixed + moved), tied, transposed=True) + link(
        concepts, "concepts>output", 13
    )
    predicting(net)
    echo = b.matmul(b.named("output"), tied)
    scored("echo", echo, "tanh", "squared", b.const(0.1, 9), scale=0.5)
    return b.graph()


def attending(heads=3, units=5):
    """Attention before the loop over ticks, within it and after it."""
    b, width = Builder(), heads * units
    x = link(b.previous(word_field(13)).one_hot(13), "input>hidden", width)
    x += link(b.input(Field("features", "sparse", (14,), "item", in_message=True)), "features>hidden", width)
    x += sin(b.position() * vector(b, "bias>hidden", width) * 9)

    def attended(x, name, window):
        op = ops.Attend(tuple(head / 4 for head in range(heads)), window)
        return x + b.name(name, link(x, f"{name}>hidden", 3 * width).apply(op, width))

    x = attended(x, "before", None) + link(b.delay("hidden", width), "hidden>hidden", width)
    x = b.name("hidden", tanh(attended(x, "within", 3)))
    predicting(link(attended(attended(x, "after", 2), "alone", 1), "hidden>output", 13))
    return b.graph()


def patterns(rows):
    return Dataset(np.arange(len(rows) + 1), {"pattern": FieldData(values=np.array(rows, float))})


def sentence(words):
    return Dataset(np.array([0, len(words)]), {"word": FieldData(np.array(words, np.int32))})


def all_of(dataset):
    return Trials.whole(dataset, np.arange(len(dataset)), message=True)


def chunk_of(trials, rule, rate, batch=1, measured=True):
    ends = np.append(np.arange(batch, len(trials), batch), len(trials))
    rates = np.full((trials.ticks.sum() if rule.per_word else len(ends), len(rule.learning)), rate)
    return TrainingChunk(trials, ends, rates, np.full(len(trials), measured))


def names_of(graph):
    return tuple(weights.name for weights in graph.weights)
