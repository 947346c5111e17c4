"""Gradients and update rules. G is summed over a batch; m and v are the state's `first` and `second`.

A pass over the weights costs as much as a sentence's arithmetic, so G is stored only where it must be:
plain descent on one trial adds it straight to the weights, and one word's G = xᵀ d is made as it is used.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from connlang.executors.native import maths
from connlang.executors.native.backward import Backward
from connlang.executors.native.code import Ticks
from connlang.executors.native.functions import Row
from connlang.executors.native.matrices import add_gradient
from connlang.executors.native.values import DOUBLE, I1, Index, Operand, Pointer, Rows, Value, VectorSlice
from connlang.plan import primitives as p
from connlang.plan.plan import UpdateRule

Use = tuple[p.Layer, p.WeightedInput | p.OneToOne | None]  # None stands for the layer's bias


class Optimiser:
    def __init__(self, backward: Backward, rule: UpdateRule) -> None:
        self.backward, self.rule = backward, rule
        self.tape, self.code, self.call = backward.tape, backward.code, backward.tape.call
        by_name = {weights.name: weights for weights in self.tape.plan.weights}
        self.learning = [by_name[name] for name in rule.learning]
        extras = rule.momentum or rule.decay or rule.l1
        self._is_plain = rule.method == "descent" and rule.bound == "none" and not extras

    def after_trial(self, trial: Index) -> None:
        code, call = self.code, self.call
        ends, update = call.array("ends"), call["update"]
        is_last = ends[update].equals(trial + 1)
        # An update has one trial if the trial also begins it.
        alone = is_last & (update > 0).where(ends[(update - 1).at_least(0)], 0).equals(trial)
        direct = alone & self._is_plain
        self._add_gradients(direct, lambda layer: Ticks(code, 0, call["ticks"]))
        with code.when(is_last):
            with code.when(~direct):
                self._apply_stored()
            call["update"] += 1

    def after_word(self, t: Index) -> None:
        if self._is_plain or self.rule.bound != "none" or self.rule.through_time:
            self._add_gradients(self.code.cast(self._is_plain, I1), partial(self.backward.reached, origin=t))
            if not self._is_plain:
                self._apply_stored()
        else:
            for weights in self.learning:
                self.code.call(("step", weights.name), partial(self._apply_word, weights), t)
        self.call["update"] += 1

    def _uses(self, weights: p.Weights) -> Iterator[Use]:
        for layer in self.backward.layers:
            if isinstance(layer.value, p.Units):
                if layer.value.bias == weights.name:
                    yield layer, None
                for term in layer.value.terms:
                    if not isinstance(term, p.Binding) and term.weights == weights.name:
                        yield layer, term

    def _rate(self, weights: p.Weights) -> Value:
        place = self.call["update"] * len(self.learning) + self.learning.index(weights)
        return self.code.cast(self.call.array("rates")[place], self.code.real)

    def _unless_omitted(self, weights: p.Weights) -> Callable[[Index | VectorSlice, Value], Value]:
        """(a matrix's row or a vector's span, a value) -> the value, or 0 where nothing is learned."""
        if not weights.omitted:
            return lambda at, value: value
        omitted = set(weights.omitted)
        flags = self.code.table(
            self.code.real, (i in omitted for i in range(weights.shape[0] + self.code.lanes))
        )
        return lambda at, value: flags[at].equals(0).where(value, 0)

    # G = Σ xᵀ d

    def _add_gradients(self, direct: Value, reached: Callable[[p.Layer], Ticks]) -> None:
        """Add G to the stored sums or, if `direct`, -rate G to the weights."""
        into = direct.where(self.call["weights"], self.call["gradients"])
        for weights in self.learning:
            scale = direct.where(-self._rate(weights), 1)
            for index, use in enumerate(self._uses(weights)):
                body = partial(self._add_gradient, weights, use)
                self.code.call(("gradient", weights.name, index), body, into, scale, *reached(use[0]).bounds)

    def _add_gradient(
        self, weights: p.Weights, use: Use, address: Value, scale: Value, *bounds: Value
    ) -> None:
        (layer, term), code, tape, ticks = use, self.code, self.tape, Ticks(self.code, *bounds)
        into = tape.weights(weights.name, self.call.at(address, code.real))
        d, kept = self.backward.errors(layer), self._unless_omitted(weights)
        if not isinstance(term, p.WeightedInput):
            for t in ticks:
                gradient = self._of_tick(use, t, 0)
                for span in code.spans(d.size):
                    into[0][span] = kept(span, gradient(span)).times_plus(scale, into[0][span])
        elif sparse := tape.sparse(term.source):
            for t in ticks:
                sparse.add_gradient(into, lambda row: kept(row, scale), d[t], t)
        else:
            if not self.rule.per_word and (steady := tape.is_steady(term.source)) is not None:
                d, ticks = self._summed_if(steady, d, ticks)
            add_gradient(code, into, lambda row: kept(row, scale), tape.seen(term.source), d, ticks)

    def _summed_if(self, steady: Value, d: Rows, ticks: Ticks) -> tuple[Rows, Ticks]:
        """Where x is the same at all ticks, Σ xᵀ d = xᵀ Σ d: one tick, with the sum as its d."""
        code, summed = self.code, self.tape.field(("summed", d.size), d.size)
        with code.when(steady):
            self.tape.fill(summed[0], d.size, 0)
            for t in ticks:
                self.tape.add(summed[0], d[t], d.size)
        chosen = Pointer(code, code.real, steady.where(summed.first.address, d.first.address).name)
        return Rows(chosen, d.size, d.stride), Ticks(code, 0, steady.where(1, self.call["ticks"]))

    def _of_tick(self, use: Use, t: Index, row: Index) -> Row:
        """One row of one tick's G."""
        layer, term = use
        d = self.backward.errors(layer)[t]
        if term is None:
            return d.__getitem__
        x = self.tape.seen(term.source)[t]
        if isinstance(term, p.OneToOne):
            return lambda span: x[span] * d[span]
        unit = self.code.cast(x[row], self.code.vector)
        return lambda span: unit * d[span]

    # From G to a step

    def _apply_word(self, weights: p.Weights, t: Value) -> None:
        kept, zero = self._unless_omitted(weights), self.code.cast(0, self.code.vector)

        def gradient(row: Index) -> Row:
            parts = [self._of_tick(use, t, row) for use in self._uses(weights)]
            return lambda span: kept(
                row if len(weights.shape) > 1 else span,
                maths.in_pairs([part(span) for part in parts] or [zero]),
            )

        self._apply(weights, gradient)

    def _apply_stored(self) -> None:
        groups: dict[str, list[p.Weights]] = {}
        for weights in self.learning:
            groups.setdefault(weights.layer if self.rule.bound == "layer" else "", []).append(weights)
        for name, group in groups.items():
            self.code.call(("steps", name), partial(self._apply_group, group))

    def _apply_group(self, group: list[p.Weights]) -> None:
        share: Operand = 1
        if self.rule.bound != "none":
            # G = G / max(1, |G|), over each receiving layer or over the network (Doug's momentum)
            length = maths.sqrt(maths.in_pairs([self._squared_length(weights) for weights in group]))
            share = (length > 1).where(1 / length, 1)
        for weights in group:
            self._apply(weights, partial(self._take_stored, weights, self.call.array("gradients"), share))

    def _squared_length(self, weights: p.Weights) -> Value:
        region, stored = self.tape.layout.weights[weights.name], self.call.array("gradients")
        flat = stored + region.offset
        return maths.total(self.code, region.rows * region.stride, lambda span: flat[span] * flat[span])

    def _take_stored(self, weights: p.Weights, gradients: Pointer, share: Operand, row: Index) -> Row:
        stored = self.tape.weights(weights.name, gradients)[row]

        def take(span: VectorSlice) -> Value:
            gradient = stored[span]
            stored[span] = 0
            return gradient * share

        return take

    def _apply(self, weights: p.Weights, gradient: Callable[[Index], Row]) -> None:
        code, rule = self.code, self.rule
        rate = code.cast(self._rate(weights), code.vector)
        corrections = self._count_adam_step(weights) if rule.method == "adam" else []
        arrays = None, self.call.array("first"), self.call.array("second")
        for row in code.range(0, self.tape.layout.weights[weights.name].rows):
            w, m, v = (self.tape.weights(weights.name, array)[row] for array in arrays)
            of_row = gradient(row)
            for span in code.spans(weights.shape[-1]):
                if rule.method == "descent":
                    step = _descent(rule, of_row(span), m, span, rate)
                else:
                    step = _adaptive(rule, of_row(span), m, v, span, corrections) * -rate
                # step -= decay × w + l1 × sign(w)
                if rule.decay:
                    step -= rule.decay * w[span]
                if rule.l1:
                    step -= rule.l1 * maths.sign(w[span])
                if rule.method == "descent" and rule.momentum and rule.momentum_of == "step":
                    m[span] = step
                w[span] += step

    def _count_adam_step(self, weights: p.Weights) -> list[Value]:
        """Adds 1 to the link's own count n, and returns 1 / (1 - β1ⁿ) and 1 / (1 - β2ⁿ)."""
        counters, place = self.call.array("counters"), self.tape.layout.steps[weights.name]
        counters[place] = n = counters[place] + 1
        powers = (maths.whole_power(beta, n, DOUBLE) for beta in (self.rule.beta1, self.rule.beta2))
        return [self.code.cast(1 / (1 - power), self.code.vector) for power in powers]


def _descent(rule: UpdateRule, gradient: Value, m: Pointer, span: VectorSlice, rate: Value) -> Value:
    # step = -rate G + momentum × m, where m is the last step, or else the last G times -rate
    if not rule.momentum:
        return -rate * gradient
    if rule.momentum_of == "step":
        return gradient.times_plus(-rate, rule.momentum * m[span])
    step = -rate * m[span].times_plus(rule.momentum, gradient)
    m[span] = gradient
    return step


def _adaptive(
    rule: UpdateRule, gradient: Value, m: Pointer, v: Pointer, span: VectorSlice, corrections: list[Value]
) -> Value:
    """Δ, where step = -rate Δ."""
    # v = v + G² for Adagrad (Duchi et al. 2011), and v = β2 v + (1 - β2) G² for the others
    keep, take = (1, 1) if rule.method == "adagrad" else (rule.beta2, 1 - rule.beta2)
    v[span] = square = keep * v[span] + take * (gradient * gradient)
    if rule.method == "adadelta":
        # Δ = G √(m + ε) / √(v + ε);  m = β2 m + (1 - β2) Δ²  (Zeiler 2012)
        change = gradient * maths.sqrt((m[span] + rule.epsilon) / (square + rule.epsilon))
        m[span] = keep * m[span] + take * (change * change)
        return change
    if rule.method == "adam":
        # m = β1 m + (1 - β1) G;  Δ = (m / (1 - β1ⁿ)) / (√(v / (1 - β2ⁿ)) + ε)  (Kingma & Ba 2015)
        m[span] = mean = rule.beta1 * m[span] + (1 - rule.beta1) * gradient
        return mean * corrections[0] / (maths.sqrt(square * corrections[1]) + rule.epsilon)
    # Δ = G / (√v + ε)  (Adagrad; RMSprop, Tieleman & Hinton 2012)
    return gradient / (maths.sqrt(square) + rule.epsilon)
