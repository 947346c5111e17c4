"""The transformer (Vaswani et al. 2017): causal, and normalised before each part (Xiong et al. 2020).

A block is PyTorch's `TransformerEncoderLayer` with `norm_first=True`, and has its weights, transposed.
"""

from __future__ import annotations

import math
import operator

from connlang.base import limits, same_bits
from connlang.base.errors import Mistake, counted, listing
from connlang.ir import ops
from connlang.ir.builder import Value, join, sin
from connlang.model import option_types as t
from connlang.model.network.activations import ActivationFunction, relu
from connlang.model.network.layer_options import Computing, Surroundings, UnitLabels
from connlang.model.network.normalising import layer_norm
from connlang.model.network.wiring import Initialiser, Wiring
from connlang.semantics import options as o
from connlang.semantics.options import option

_RECENCY = o.list_of(o.NOT_NEGATIVE, "a number that is 0 or more, or a list with one for each head")


class Transformer(
    Computing,
    name="transformer",
    doc="Blocks of attention over the words so far. Its links make the embedding, and it adds positions.",
    positional=1,
):
    activation = ActivationFunction(lambda net: net)
    attends = True

    heads: int = option(
        o.whole_number(1, limits.HEADS), default="1", doc="in each block; they share its units"
    )
    blocks: int = option(o.whole_number(1, limits.BLOCKS), default="1", doc="how many, one after another")
    feedforward: int | None = option(
        o.whole_number(1, limits.LAYER_UNITS),
        default=None,
        doc="the `relu` units inside each block; by default 4 times its size",
    )
    window: int | None = option(
        t.WORDS, default=None, doc="the words that each block sees, the present one included; by default all"
    )
    recency: tuple[float, ...] = option(
        _RECENCY, default="0", doc="taken from a word's score for each word that it lies back"
    )

    def units(self, around: Surroundings) -> UnitLabels:
        units = super().units(around)
        if len(self.recency) not in (1, self.heads):
            message = (
                f"`recency` has {len(self.recency)} numbers, but there are {counted(self.heads, 'head')}"
            )
            raise Mistake(message, self.span_of("recency"), "give one for all, or one for each")
        if around.vocabulary.complete:
            self._check_size(len(units.labels))
        return units

    def _check_size(self, size: int) -> None:
        if size == 1:
            message = (
                "a transformer normalises its units, and 1 unit is its own mean, so nothing would be left"
            )
            raise Mistake(message, self.span_of("size"), "give it more, such as 32")
        if size % self.heads:
            fitting = [count for count in range(1, min(size, 16) + 1) if not size % count]
            message = f"{self.heads} heads cannot share {counted(size, 'unit')} equally"
            hint = (
                f"make the size a multiple of {self.heads}, or make `heads` {listing(fitting, 'or', most=16)}"
            )
            raise Mistake(message, self.span_of("heads"), hint)

    @property
    def block_names(self) -> list[str]:
        return [f"block{number}" for number in range(1, self.blocks + 1)]

    def head_names(self, block: str) -> list[str]:
        return [f"{block}.head{number}" for number in range(1, self.heads + 1)]

    @property
    def attention(self) -> ops.Attend:
        return ops.Attend(self.recency * (self.heads // len(self.recency)), self.window)

    def inner_sizes(self, size: int) -> dict[str, int]:
        sizes = {"embedding": size}
        for block in self.block_names:
            sizes |= dict.fromkeys(self.head_names(block), size // self.heads)
            sizes |= dict.fromkeys((f"{block}.attention", f"{block}.feedforward", block), size)
        return sizes

    def lower(self, wiring: Wiring) -> Value:
        # x = net + position;  y = norm(x)
        # Between those, in each block: x += attention(norm(x)), and then x += feedforward(norm(x))
        x = wiring.inner("embedding", wiring.net() + _positions(wiring))
        for block in self.block_names:
            x += self._attention(x, wiring, block)
            x = wiring.inner(block, x + self._feedforward(x, wiring, block))
        return layer_norm(x, wiring, "final.")

    def _attention(self, x: Value, wiring: Wiring, block: str) -> Value:
        part = f"{block}.attention"
        # The keys' bias adds the same to all of a query's scores, so its slope is 0. Were that left to
        # rounding, Adam would blow the remainder up into steps.
        learns = wiring.builder.table([third != 1 for third in range(3) for _ in range(wiring.size)])
        normalised = layer_norm(x, wiring, f"{part}.norm.")
        qkv = _affine(normalised, wiring, f"{part}.input", 3 * wiring.size, learns)
        qkv = wiring.builder.name(qkv_name(f"{wiring.name}.{block}"), qkv)
        outputs = qkv.apply(self.attention, wiring.size).split(self.heads)
        heads = join(*map(wiring.inner, self.head_names(block), outputs))
        return wiring.inner(part, _affine(heads, wiring, f"{part}.output", wiring.size))

    def _feedforward(self, x: Value, wiring: Wiring, block: str) -> Value:
        part, size = f"{block}.feedforward", self.feedforward or 4 * wiring.size
        inner = relu(_affine(layer_norm(x, wiring, f"{part}.norm."), wiring, f"{part}.input", size))
        return wiring.inner(part, _affine(inner, wiring, f"{part}.output", wiring.size))


def qkv_name(block: str) -> str:
    """Return the name in the IR of a block's queries, keys and values, which lie end to end."""
    return f"{block}.qkv"


def _affine(x: Value, wiring: Wiring, part: str, size: int, learns: Value | None = None) -> Value:
    """Return x W + b. `learns` has a flag for each of the biases, if not all do."""
    # With n units in x, W starts within ±1 / √n and b at 0.
    product = wiring.times_weights(x, f"{part}.weights", Initialiser("uniform", 1 / math.sqrt(x.width)), size)
    bias = wiring.weights(f"{part}.bias", Initialiser("fixed", 0), size)
    return product + (bias if learns is None else bias.with_gradient(bias, operator.mul, learns))


def _positions(wiring: Wiring) -> Value:
    # Unit 2i is sin(t / 10000^(2i / size)), and unit 2i + 1 the cosine, where t counts ticks from 0.
    builder, units = wiring.builder, range(wiring.size)
    rates = [same_bits.power(10_000, -(unit - unit % 2) / wiring.size) for unit in units]
    phases = [unit % 2 * math.pi / 2 for unit in units]
    return sin(builder.position() * builder.table(rates) + builder.table(phases))
