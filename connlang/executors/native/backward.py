"""The backward pass. g is dE/dy and d is dE/dnet.

A layer sets its g back to 0 as it uses it, so that every pass finds the tape clean.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import partial

from connlang.executors.native.code import Ticks
from connlang.executors.native.functions import Row, loss_error, through_activation
from connlang.executors.native.matrices import add_backward
from connlang.executors.native.survey import only_binds
from connlang.executors.native.tape import Tape
from connlang.executors.native.targets import target
from connlang.executors.native.values import I64, Index, Pointer, Rows, Value, Variable
from connlang.plan import primitives as p
from connlang.plan.plan import ALL_TICKS


class Backward:
    """Sends error to the `wanted` layers. A kernel uses `from_all_ticks` or, if `by_tick`, `from_tick`."""

    def __init__(self, tape: Tape, wanted: Collection[str], through_time: int, by_tick: bool = False) -> None:
        self.tape, self.code, self.wanted, self.by_tick = tape, tape.code, wanted, by_tick
        self.layers = layers = tape.plan.backward(wanted, through_time)
        self.through_time = min(through_time, ALL_TICKS)
        self.names = {layer.name for layer in layers}
        self._fed = {read.layer for layer in layers for read in layer.reads if self._carries(read)}
        self._before, self._loop, self._after = (
            [layer for layer in layers if layer in stage] for stage in tape.stages
        )

    def _carries(self, read: p.Read) -> bool:
        return read.layer in self.names and read.delay <= self.through_time

    def _g(self, name: str) -> Rows:
        return self.tape.field(("g", name), self.tape.plan.layer[name].size)

    def _d(self, layer: p.Layer) -> Rows:
        return self.tape.field(("d", layer.name), layer.size)

    def _is_revisited(self, layer: p.Layer) -> bool:
        """Whether a tick's d is the sum of several passes, each of which goes its own distance back."""
        return 0 < self.through_time < ALL_TICKS and not self.by_tick and layer in self._loop

    def errors(self, layer: p.Layer) -> Rows:
        """The whole d of each tick."""
        return (
            self.tape.field(("errors", layer.name), layer.size)
            if self._is_revisited(layer)
            else self._d(layer)
        )

    def from_all_ticks(self) -> None:
        code, ticks = self.code, self.tape.call["ticks"]
        if not self.through_time:
            self._pass(self.layers, 0, ticks)
            return
        self._pass(self._after, 0, ticks)
        with code.when(ticks <= self.through_time + 1):
            for t in code.backwards(0, ticks):
                self._pass(self._loop, t, t + 1)
        with code.when(ticks > self.through_time + 1):
            for origin in code.range(0, ticks):
                self._around_loop(origin)
        self._pass(self._before, 0, ticks)

    def from_tick(self, origin: Index) -> None:
        if not self.through_time:
            self._pass(self.layers, origin, origin + 1)
            return
        floor = self._floor(origin)
        self._pass(self._after, origin, origin + 1)
        self._around_loop(origin)
        self._pass(self._before, floor, origin + 1, floor, origin)

    def reached(self, layer: p.Layer, origin: Index) -> Ticks:
        """The ticks at which `from_tick` gives the layer error."""
        if not self.through_time or layer in self._after:
            return Ticks(self.code, origin)
        return Ticks(self.code, self._floor(origin), origin + 1)

    def _floor(self, origin: Index) -> Value:
        return self.code.cast(origin - self.through_time, I64).at_least(0)

    def _around_loop(self, origin: Index) -> None:
        floor = self._floor(origin)
        for t in self.code.backwards(floor, origin + 1):
            self._pass(self._loop, t, t + 1, floor, origin)

    def _pass(
        self, layers: Iterable[p.Layer], first: Index, last: Index, floor: Index = 0, origin: Index = 0
    ) -> None:
        """No error goes to a tick before `floor`, and no loss counts before `origin`."""
        for layer in layers:
            self.code.call(("backward", layer.name), partial(self._layer, layer), first, last, floor, origin)

    def _layer(self, layer: p.Layer, first: Value, last: Value, floor: Value, origin: Value) -> None:
        single = layer in self._loop if self.through_time else self.by_tick
        ticks = Ticks(self.code, first, None if single else last)
        for t in ticks:
            self._own_error(layer, t, self.code.cast(t, I64) >= origin)
        for index, read in enumerate(layer.reads):
            if self._carries(read):
                reaching = Ticks(self.code, first.at_least(floor + read.delay), last) if read.delay else ticks
                with self.code.when(self._is_of_use(read.layer)):
                    self._to_source(layer, index, self._g(read.layer).starting(-read.delay), reaching)

    def _is_of_use(self, name: str) -> Value:
        """Whether error sent to this layer would get anywhere in this trial."""
        return ~self.tape.binds_nothing() | (
            name in self.wanted or not only_binds(self.tape.plan.layer[name])
        )

    def _own_error(self, layer: p.Layer, t: Index, counts: Value) -> None:
        code, d = self.code, self._d(layer)[t]
        is_fed = layer.name in self._fed
        if is_fed:
            returned, g = self._returned(layer, t), self._g(layer.name)[t]
            for span in code.spans(layer.size):
                d[span] = returned(span)
                g[span] = 0
        elif self.through_time:
            self.tape.fill(d, layer.size, 0)
        if loss := self.tape.loss_of.get(layer.name):
            assert isinstance(layer.value, p.Units)
            with code.when(counts):
                y, aim = self.tape.output(layer)[t], target(self.tape, loss, t)
                own = loss_error(code, loss, layer.value.activation, y, aim, layer.size)
                for span in code.spans(layer.size):
                    d[span] = own(span).times_plus(loss.scale, d[span]) if is_fed else own(span) * loss.scale
        if self._is_revisited(layer):
            errors = self.errors(layer)[t]
            for span in code.spans(layer.size):
                errors[span] = counts.where(0, errors[span]) + d[span]

    def _returned(self, layer: p.Layer, t: Index) -> Row:
        """The d that comes of what the layer's readers sent back."""
        g = self._g(layer.name)[t]
        mask = None if layer.mask is None else self.tape.drawn(layer.mask, layer.size, t, otherwise=1)
        masked: Row = g.__getitem__ if mask is None else lambda span: g[span] * mask[span]
        if not isinstance(layer.value, p.Units):
            return masked
        return through_activation(
            self.code, layer.value.activation, self.tape.output(layer)[t], masked, layer.size
        )

    def _to_source(self, layer: p.Layer, index: int, g: Rows, ticks: Ticks) -> None:
        d = self._d(layer)
        match layer.value:
            case p.Units(terms=terms):
                self._through(terms[index], g, d, ticks)
            case p.Blend(parts=parts):
                for t in ticks:
                    for span in self.code.spans(g.size):
                        g[t][span] += parts[index][0] * d[t][span]
            case p.Products(source=source):
                for t in ticks:
                    self._through_products(g[t], d[t], self.tape.seen(source)[t], g.size)

    def _through(self, term: p.Term, g: Rows, d: Rows, ticks: Ticks) -> None:
        match term:
            case p.WeightedInput():
                add_backward(self.code, g, d, self.tape.weights(term.weights), ticks)
            case p.OneToOne():
                for t in ticks:
                    for span in self.code.spans(g.size):
                        g[t][span] += d[t][span] * self.tape.weights(term.weights)[0][span]
            case p.Binding():
                for t in ticks:
                    self.tape.through_bindings(g[t], d[t], term.weight, not term.from_roles)

    def _through_products(self, g: Pointer, d: Pointer, x: Pointer, size: int) -> None:
        # g_i = d_i + Σ_j d_ij x_j
        place = Variable(self.code, I64, size)
        for i in self.code.range(0, size):
            g[i] += d[i]
            for j in self.code.range(i + 1, size):
                g[i] += d[place.value] * x[j]
                g[j] += d[place.value] * x[i]
                place.value += 1
