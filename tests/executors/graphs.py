"""Random graphs, datasets, trials and rules, each made from a seeded generator."""

import math
from dataclasses import replace
from typing import get_args

import numpy as np

from connlang.ir.builder import Builder, join, where
from connlang.ir.dataset import Dataset, Field, FieldData
from connlang.ir.graph import ALL_TICKS, Weights
from connlang.ir.optimisers import Method, UpdateRule
from connlang.ir.trials import TrainingChunk, Trials
from connlang.model.network.activations import winner
from connlang.model.network.losses import Loss, loss_value
from tests.executors.networks import ACTIVATIONS, word_field

SIZES = (1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 24, 33, 70)  # on both sides of each vector width
LOSSES = {
    "softmax": ("divergence", "squared"),
    "logistic": ("cross_entropy", "squared"),
    "tanh": ("cross_entropy", "squared"),
    "step": ("perceptron",),
}


def pick(rng, options):
    return options[rng.integers(len(options))]


class _RandomGraph:
    """Layers that read one another, some with a delay, with inputs and targets of every kind."""

    def __init__(self, rng):
        self.rng, self.builder, self.word = rng, Builder(), word_field(max(2, pick(rng, SIZES)))
        self.pairs = Field("pairs", "pairs", (int(rng.integers(1, 6)), pick(rng, SIZES)), "item", True)
        choices = (pick(rng, SIZES), pick(rng, SIZES), *self.pairs.shape, *self.word.shape)
        self.sizes = {f"input{i}": pick(rng, choices) for i in range(2)} | {"heard": self.word.shape[0]}
        self.sizes |= {f"units{i}": pick(rng, choices) for i in range(rng.integers(1, 5))}
        self.sizes["output"] = self.word.shape[0]

    def chance(self, share):
        return bool(self.rng.random() < share)

    def given(self, name, size):
        kind, per = pick(self.rng, ("index", "dense", "sparse")), "item" if "input" in name else "tick"
        x = self.builder.input(Field(name, kind, (size,), per, kind == "sparse" and self.chance(0.7)))
        return x.one_hot(size) if kind == "index" else x

    def heard(self):
        b, size = self.builder, self.word.shape[0]
        last = b.previous(self.word)
        silent = where(last < 0, 0.5, last.one_hot(size) * (1 - b.flag("producing")))
        return pick(self.rng, (last.one_hot(size), last.one_hot(size) * 0.9 - 0.5, silent))

    def weights(self, name, layer, *shape):
        omitted = (int(self.rng.integers(shape[0])),) if self.chance(0.15) else ()
        return Weights(name, layer, shape, omitted=omitted)

    def term(self, source, name):
        b, rng, size = self.builder, self.rng, self.sizes[name]
        if source in b.names and self.chance(0.85):
            x = b.named(source)
        else:
            x = b.delay(source, self.sizes[source], pick(rng, (1, 1, 2, 3)), pick(rng, (0.0, 0.5)))
            x = where(b.flag("first_tick"), 0.1, x) if self.chance(0.2) else x
        if sorted((x.width, size)) == sorted(self.pairs.shape) and self.chance(0.8):
            return b.bind(x, self.pairs, 1.5, transposed=x.width != self.pairs.shape[0])
        if x.width == size and self.chance(0.4):
            return x * b.param(self.weights(f"{source}>{name}", name, size))
        if self.chance(0.2):
            x = join(
                x, x.gather(rng.integers(x.width, size=3).tolist()), x.gather(range(x.width // 2, x.width))
            )
        return b.matmul(x, self.weights(f"{source}>{name}", name, x.width, size))

    def units(self, name, before):
        b, rng, size = self.builder, self.rng, self.sizes[name]
        sources = dict.fromkeys([before, *(pick(rng, list(self.sizes)) for _ in range(rng.integers(4)))])
        bias = b.param(self.weights(f"bias>{name}", name, size)) if self.chance(0.7) else -0.3
        net = b.name(f"{name}.net", sum((self.term(source, name) for source in sources), bias))
        activation = pick(rng, list(ACTIVATIONS))
        y = ACTIVATIONS[activation].apply(net)
        if name == "output" or self.chance(0.3):
            t = b.input(self.word).one_hot(size) if name == "output" else self.given(f"{name} target", size)
            t = t + b.draws(size, 0.0) / 10 if self.chance(0.15) else t
            radii = pick(rng, ((0.0, 0.0), (0.0, 0.0), (0.11, 0.0), (0.07, 0.03)))
            loss = Loss(name, pick(rng, LOSSES.get(activation, ("squared",))), pick(rng, (1, 0.5)), *radii)
            b.loss(f"{name}.loss", loss_value(loss, ACTIVATIONS[activation], net, y, t))
        y = y * b.draws(size, 1.0) if self.chance(0.15) else y
        return winner(y) if self.chance(0.15) else y

    def graph(self):
        before = None
        for name, size in self.sizes.items():
            if name.startswith("input"):
                value = self.given(name, size)
            else:
                value = self.heard() if name == "heard" else self.units(name, before)
            self.builder.name(before := name, value)
        self.builder.feed_back(self.word, "output")
        return self.builder.graph()


def random_graph(rng):
    return _RandomGraph(rng).graph()


def _random_data(rng, field, rows):
    if field.kind == "index":
        return FieldData(rng.integers(field.shape[0], size=rows).astype(np.int32))
    if field.kind == "dense":
        return FieldData(values=rng.uniform(0, 1, (rows, *field.shape)))
    lists = [rng.permutation(math.prod(field.shape))[: rng.integers(5)] for _ in range(rows)]
    places = np.concatenate(lists).astype(np.int32)
    if field.kind == "pairs":
        places = np.column_stack(np.divmod(places, field.shape[1]))
    return FieldData(
        places, rng.uniform(0.3, 1, len(places)), np.cumsum([0, *map(len, lists)], dtype=np.int64)
    )


def random_dataset(rng, graph, count=6, longest=7):
    starts = np.cumsum([0, *rng.integers(1, longest + 1, count)], dtype=np.int64)
    rows = {"item": count, "tick": starts[-1]}
    return Dataset(starts, {field.name: _random_data(rng, field, rows[field.per]) for field in graph.fields})


def with_draws(rng, graph, trials):
    return replace(
        trials, draws=rng.uniform(0.1, 1, (trials.ticks.sum(), graph.draws)) if rng.random() < 0.8 else None
    )


def random_trials(rng, graph, dataset, count=7):
    items = rng.integers(len(dataset), size=count)
    start = rng.integers(dataset.lengths(items)) * (rng.random(count) < 0.3)
    stop = np.where(rng.random(count) < 0.3, start + 1, dataset.lengths(items))
    flags = rng.random(count) < 0.7, rng.random(count) < 0.25
    is_stream = bool(rng.random() < 0.3) and not graph.attends
    return with_draws(rng, graph, Trials(items, start, stop, *flags, continuous=is_stream))


def random_rule(rng, graph):
    rule = UpdateRule(
        tuple(weights.name for weights in graph.weights if rng.random() < 0.85),
        through_time=pick(rng, (0, 0, 1, 2, ALL_TICKS)),
        per_word=bool(rng.random() < 0.3),
    )
    if graph.attends:
        rule = replace(rule, through_time=ALL_TICKS if rule.through_time else 0, per_word=False)
    if rng.random() < 0.3:
        return rule
    return replace(
        rule,
        method=pick(rng, ("descent",) * 3 + get_args(Method)),
        momentum=pick(rng, (0.0, 0.9, 0.9)),
        momentum_of=pick(rng, ("step", "gradient")),
        decay=pick(rng, (0.0, 0.01)),
        l1=pick(rng, (0.0, 0.0, 0.001)),
        bound=pick(rng, ("none", "none", "layer", "network")),
        epsilon=1e-3,
    )


def random_chunk(rng, trials, rule):
    ends = np.flatnonzero(np.append(rng.random(len(trials) - 1) < 0.6, True)) + 1
    updates = trials.ticks.sum() if rule.per_word else len(ends)
    rates = rng.uniform(0.002, 0.02, (updates, len(rule.learning)))
    return TrainingChunk(trials, ends, rates, rng.random(len(trials)) < 0.6)


def random_state(executor, seed):
    """The same weights for any executor of the graph."""
    state, rng = executor.new_state(), np.random.default_rng(seed)
    for weights in executor.graph.weights:
        state.view(weights.name)[:] = rng.uniform(-1, 1, weights.shape) / np.sqrt((1, *weights.shape)[-2])
    return state
