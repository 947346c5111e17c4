"""Random plans, corpora, trials and rules, each made from a seeded generator."""

from dataclasses import replace
from typing import get_args

import numpy as np

from connlang.plan import primitives as p
from connlang.plan.data import Examples, TrainingChunk, Trials
from connlang.plan.plan import ALL_TICKS, Method, Plan, UpdateRule

SIZES = (1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 24, 33, 70)  # on both sides of each vector width
LOSSES = {
    "softmax": ("divergence", "squared"),
    "logistic": ("cross_entropy", "squared"),
    "tanh": ("cross_entropy", "squared"),
    "step": ("perceptron",),
}


def pick(rng, options):
    return options[rng.integers(len(options))]


class _RandomPlan:
    def __init__(self, rng, sizes):
        self.rng, self.weights, self.draws = rng, [], 0
        self.words, self.concepts, self.events = (max(2, pick(rng, sizes)) for _ in range(3))
        self.roles, self.columns = int(rng.integers(1, 6)), 4
        self.sizes = {}
        for name in rng.permutation(["previous", "heard", "events", "slots", "columns"])[:3]:
            self.sizes[str(name)] = {
                "events": self.events,
                "slots": self.roles * self.concepts,
                "columns": 3,
            }.get(name, self.words)
        choices = (pick(rng, sizes), pick(rng, sizes), self.roles, self.concepts, self.words)
        self.sizes |= {f"units{i}": pick(rng, choices) for i in range(rng.integers(1, 5))}
        self.blended = pick(rng, list(self.sizes))
        self.paired = min(self.sizes, key=lambda name: (self.sizes[name], not name.startswith("units")))
        inputs = list(self.sizes)[:3]
        rest = [name for name in self.sizes if name not in inputs]
        rest.insert(rng.integers(len(rest) + 1), "blend")
        self.sizes |= {"blend": self.sizes[self.blended], "output": self.words}
        if self.sizes[self.paired] < 6 and self.chance(0.5):
            rest.insert(rest.index(self.paired) + 1 if self.paired in rest else 0, "products")
            self.sizes["products"] = self.sizes[self.paired] * (self.sizes[self.paired] + 1) // 2
        self.order = [*inputs, *rest, "output"]

    def chance(self, share):
        return bool(self.rng.random() < share)

    def drawn(self, size):
        if not self.chance(0.15):
            return None
        self.draws += size
        return self.draws - size

    def read(self, source, reader):
        is_earlier = self.order.index(source) < self.order.index(reader)
        delay = 0 if is_earlier and self.chance(0.85) else pick(self.rng, (1, 1, 2))
        return p.Read(source, delay, pick(self.rng, (0.0, 0.5)) if delay else 0.0)

    def new_weights(self, name, layer, *shape):
        omitted = (int(self.rng.integers(shape[0])),) if self.chance(0.15) else ()
        self.weights.append(p.Weights(name, layer, shape, omitted=omitted))
        return name

    def term(self, source, name):
        read, sizes = self.read(source, name), (self.sizes[source], self.sizes[name])
        if sorted(sizes) == sorted((self.roles, self.concepts)) and self.chance(0.8):
            return p.Binding(read, 1.5, from_roles=sizes[0] == self.roles)
        if sizes[0] == sizes[1] and self.chance(0.4):
            return p.OneToOne(read, self.new_weights(f"{source}>{name}", name, sizes[0]))
        return p.WeightedInput(read, self.new_weights(f"{source}>{name}", name, *sizes))

    def value(self, name):
        rng, off = self.rng, pick(self.rng, (0.0, 0.0, -0.5))
        match name:
            case "previous":
                return p.PreviousWord(pick(rng, (None, 1)), 0.9, off)
            case "heard":
                return p.HeardWord(pick(rng, (0.0, 0.5)))
            case "events" | "slots":
                return (p.Events if name == "events" else p.Slots)(0.8, off)
            case "columns":
                return p.Columns((2, 0, 3))
            case "products":
                return p.Products(self.read(self.paired, name))
            case "blend":
                other = pick(rng, (p.Read("blend", 1), p.Read(self.blended, 2, 0.5)))
                return p.Blend(((0.6, p.Read(self.blended, 1, 0.25)), (0.4, other)), pick(rng, (None, 0.1)))
        before = self.order[self.order.index(name) - 1]
        sources = dict.fromkeys([before, *(pick(rng, self.order) for _ in range(rng.integers(4)))])
        bias = self.new_weights(f"bias>{name}", name, self.sizes[name]) if self.chance(0.7) else -0.3
        terms = tuple(self.term(source, name) for source in sources)
        return p.Units(pick(rng, get_args(p.Activation)), terms, bias, winner=self.chance(0.15))

    def loss(self, layer):
        rng, size = self.rng, layer.size
        targets = [p.Columns(tuple(int(i) for i in rng.integers(self.columns, size=size)))]
        targets += [p.NextWord(), p.NextWord(0.9, 0.05)] * (size == self.words)
        targets += [
            p.Read(name, int(rng.integers(2)), 0.0) for name in self.order if self.sizes[name] == size
        ][:1]
        function = pick(rng, LOSSES.get(layer.value.activation, ("squared",)))
        radii = pick(rng, ((0.0, 0.0), (0.0, 0.0), (0.11, 0.0), (0.07, 0.03)))
        return p.Loss(
            layer.name, function, pick(rng, targets), pick(rng, (1.0, 0.5)), *radii, self.drawn(size)
        )

    def plan(self):
        layers = tuple(
            p.Layer(
                name, self.sizes[name], self.value(name), *(self.drawn(self.sizes[name]) for _ in range(2))
            )
            for name in self.order
        )
        computing = [layer for layer in layers if isinstance(layer.value, p.Units)]
        losses = tuple(self.loss(layer) for layer in computing if layer.name == "output" or self.chance(0.3))
        inventories = self.words, self.roles, self.concepts, self.events, self.columns
        return Plan(layers, tuple(self.weights), losses, "output", *inventories, self.draws)


def random_plan(rng, sizes=SIZES):
    return _RandomPlan(rng, sizes).plan()


def random_examples(rng, plan, count=6, longest=7):
    def starts(lists):
        return np.cumsum([0, *map(len, lists)], dtype=np.int64)

    def some(size):
        return [rng.permutation(size)[: rng.integers(5)] for _ in range(count)]

    sentences = [rng.integers(max(1, plan.words), size=rng.integers(1, longest + 1)) for _ in range(count)]
    pairs, events = some(plan.roles * plan.concepts), some(plan.events)
    words, bound, features = (np.concatenate(lists).astype(np.int32) for lists in (sentences, pairs, events))
    return Examples(
        *(starts(sentences), words),
        *(starts(pairs), *np.divmod(bound, max(1, plan.concepts)), rng.uniform(0.3, 1, len(bound))),
        *(starts(events), features, rng.uniform(0.3, 1, len(features))),
        rng.uniform(0, 1, (count, plan.columns)),
    )


def with_draws(rng, plan, trials):
    return replace(
        trials, draws=rng.uniform(0.1, 1, (trials.ticks.sum(), plan.draws)) if rng.random() < 0.8 else None
    )


def random_trials(rng, plan, examples, count=7):
    items = rng.integers(len(examples), size=count)
    start = rng.integers(examples.lengths(items)) * (rng.random(count) < 0.3)
    stop = np.where(rng.random(count) < 0.3, start + 1, examples.lengths(items))
    flags = rng.random(count) < 0.7, rng.random(count) < 0.25
    return with_draws(rng, plan, Trials(items, start, stop, *flags, continuous=bool(rng.random() < 0.3)))


def random_rule(rng, plan):
    rule = UpdateRule(
        tuple(weights.name for weights in plan.weights if rng.random() < 0.85),
        through_time=pick(rng, (0, 0, 1, 2, ALL_TICKS)),
        per_word=bool(rng.random() < 0.3),
    )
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
    """The same weights for any executor of the plan."""
    state, rng = executor.new_state(), np.random.default_rng(seed)
    for weights in executor.plan.weights:
        state.view(weights.name)[:] = rng.uniform(-1, 1, weights.shape) / np.sqrt((1, *weights.shape)[-2])
    return state
