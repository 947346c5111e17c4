"""The forward pass. Each layer is a function of its own, over the ticks from `first` to before `last`."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from connlang.executors.native import maths
from connlang.executors.native.code import Ticks
from connlang.executors.native.functions import activate
from connlang.executors.native.matrices import add_forward
from connlang.executors.native.tape import Tape
from connlang.executors.native.values import I64, Index, Operand, Pointer, Rows, Value, Variable, VectorSlice
from connlang.plan import primitives as p
from connlang.plan.state import NO_WORD


class Forward:
    """`by_tick`: no layer is ever given several ticks at once. `per_word`: the weights change at each."""

    def __init__(self, tape: Tape, by_tick: bool = False, per_word: bool = False) -> None:
        self.tape, self.code, self.call = tape, tape.code, tape.call
        self.by_tick, self.per_word = by_tick or per_word, per_word
        self._listed: set[p.Read] = set()

    def whole_trial(self) -> None:
        tape, code, stages = self.tape, self.code, self.tape.stages
        ticks = self.call["ticks"]
        with code.when(self.call.lacks("is_producing")):
            for t in code.range(0, ticks):
                tape.last_word(t + 1)[0] = tape.word(t)
            self._layers(stages.before, 0, ticks)
            for t in code.range(0, ticks):
                self._layers(stages.loop, t, t + 1)
            self._layers(stages.after, 0, ticks)
        with code.when(self.call.has("is_producing")):
            for t in code.range(0, ticks):
                self.tick(t)
                self.pass_word_on(t)

    def tick(self, t: Index) -> None:
        self._layers((layer for stage in self.tape.stages for layer in stage), t, t + 1)

    def pass_word_on(self, t: Index) -> None:
        tape = self.tape
        tape.last_word(t + 1)[0] = tape.word(t)
        if tape.plan.output is not None:
            with self.code.when(self.call.has("is_producing")):
                spoken = tape.seen(p.Read(tape.plan.output))
                tape.last_word(t + 1)[0] = maths.winning_unit(self.code, spoken[t], spoken.size)

    def _layers(self, layers: Iterable[p.Layer], first: Index, last: Index) -> None:
        for layer in layers:
            if self.by_tick or layer in self.tape.stages.loop:
                self.code.call(("forward", layer.name), partial(self._layer, layer), first)
            else:
                self.code.call(("forward", layer.name), partial(self._layer, layer), first, last)

    def _layer(self, layer: p.Layer, first: Value, last: Value | None = None) -> None:
        tape, ticks = self.tape, Ticks(self.code, first, last)
        if isinstance(layer.value, p.Units):
            self._net_input(layer, layer.value, ticks)
        for t in ticks:
            self._value(layer, tape.output(layer)[t], t)
            if layer.is_altered:
                self._alter(layer, t)
            for read in tape.plan.delayed_reads:
                if read.layer == layer.name:
                    tape.copy(tape.seen(read)[t + read.delay], tape.seen(p.Read(layer.name))[t], layer.size)

    def _value(self, layer: p.Layer, y: Pointer, t: Index) -> None:
        tape = self.tape
        match value := layer.value:
            case p.Units():
                activate(self.code, value.activation, y, tape.net(layer)[t], layer.size)
            case p.PreviousWord(start=start, on=on, off=off):
                word = tape.last_word(t)[0]
                word = word if start is None else word.equals(NO_WORD).where(start, word)
                self._one_hot(y, layer.size, word, on, off)
            case p.HeardWord(reset=reset):
                word = tape.last_word(t)[0]
                heard = self.call.has("is_producing").where(0, 1)
                self._one_hot(y, layer.size, word, heard, word.equals(NO_WORD).where(reset, 0))
            case p.Events(on=on, off=off):
                tape.fill(y, layer.size, off)
                for event, strength in tape.events():
                    y[event] = off + strength * (on - off)
            case p.Slots(on=on, off=off):
                tape.fill(y, layer.size, off)
                for role, concept, strength in tape.pairs():
                    y[role * tape.plan.concepts + concept] = off + strength * (on - off)
            case p.Columns():
                tape.gather(y, value)
            case p.Blend():
                self._blend(value, y, layer.size, t)
            case p.Products(source=source):
                self._products(y, tape.seen(source), t)

    def _one_hot(self, y: Pointer, size: int, word: Value, on: Operand, off: Operand) -> None:
        unit = self.code.cast(word, self.code.vector)
        for span in self.code.spans(size):
            y[span] = span.units.equals(unit).where(on, off)

    def _blend(self, blend: p.Blend, y: Pointer, size: int, t: Index) -> None:
        parts = [(share, self.tape.seen(read)[t]) for share, read in blend.parts]
        for span in self.code.spans(size):
            y[span] = maths.in_pairs([share * x[span] for share, x in parts])
        if blend.first is not None:
            with self.code.when(self.call.has("fresh") & self.code.cast(t, I64).equals(0)):
                self.tape.fill(y, size, blend.first)

    def _products(self, y: Pointer, source: Rows, t: Index) -> None:
        x, place = source[t], Variable(self.code, I64, source.size)
        for i in self.code.range(0, source.size):
            y[i] = x[i]
            for j in self.code.range(i + 1, source.size):
                y[place.value] = x[i] * x[j]
                place.value += 1

    def _alter(self, layer: p.Layer, t: Index) -> None:
        tape, code, size = self.tape, self.code, layer.size
        y, seen = tape.output(layer)[t], tape.seen(p.Read(layer.name))[t]
        if layer.noise is not None:
            noise = tape.drawn(layer.noise, size, t, otherwise=0)
            for span in code.spans(size):
                seen[span] = y[span] + noise[span]
            y = seen
        if layer.mask is not None:
            mask = tape.drawn(layer.mask, size, t, otherwise=1)
            for span in code.spans(size):
                seen[span] = y[span] * mask[span]
            y = seen
        if layer.has_winner:
            unit = maths.winner(code, y, size)
            for span in code.spans(size):
                seen[span] = span.units.equals(unit).where(y[span], 0)

    def _net_input(self, layer: p.Layer, units: p.Units, ticks: Ticks) -> None:
        tape, net = self.tape, self.tape.net(layer)

        def start(span: VectorSlice, t: Index) -> Value:
            # bias + Σ x ∘ w
            bias = tape.weights(units.bias)[0][span] if isinstance(units.bias, str) else units.bias
            total = self.code.cast(bias, self.code.vector)
            for term in units.terms:
                if isinstance(term, p.OneToOne):
                    total = tape.seen(term.source)[t][span].times_plus(
                        tape.weights(term.weights)[0][span], total
                    )
            return total

        for t in ticks:
            for span in self.code.spans(layer.size):
                net[t][span] = start(span, t)
        for term in units.terms:
            if isinstance(term, p.WeightedInput):
                self._weighted_input(term, net, ticks)
        for term in units.terms:
            if isinstance(term, p.Binding):
                for t in ticks:
                    tape.through_bindings(net[t], tape.seen(term.source)[t], term.weight, term.from_roles)

    def _dense_input(self, term: p.WeightedInput, net: Rows, ticks: Ticks) -> None:
        tape, code = self.tape, self.code
        x, w, steady = tape.seen(term.source), tape.weights(term.weights), tape.is_steady(term.source)
        if steady is None or self.per_word:
            add_forward(code, net, x, w, ticks)
            return
        with code.when(~steady):
            add_forward(code, net, x, w, ticks)
        with code.when(steady):
            product = tape.field(("product", term), net.size)
            with code.when(code.cast(ticks.first, I64).equals(0)):
                tape.fill(product[0], net.size, 0)
                add_forward(code, product, x, w, Ticks(code, 0))
            for t in ticks:
                tape.add(net[t], product[0], net.size)

    def _weighted_input(self, term: p.WeightedInput, net: Rows, ticks: Ticks) -> None:
        w, sparse = self.tape.weights(term.weights), self.tape.sparse(term.source)
        if sparse is None:
            self._dense_input(term, net, ticks)
            return
        for t in ticks:
            # Layers are written in the order in which they run, so the first reader lists for all.
            if term.source not in self._listed:
                sparse.list_active(t)
            sparse.add_forward(net[t], w, t)
        self._listed.add(term.source)
