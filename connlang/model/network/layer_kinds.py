"""The kinds of layer: their options, their units, and the operations that they lower to."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import Protocol

from connlang.base import limits
from connlang.base.errors import Mistake, counted, suggest
from connlang.ir.builder import Value, join, where
from connlang.model.data.vocabulary import Vocabulary
from connlang.model.network.activations import ACTIVATIONS
from connlang.model.network.gated import GATES, Gates
from connlang.model.network.wiring import Wiring, coded
from connlang.model.option_types import BELOW_ONE, BIAS, INIT, LAYER, RESET
from connlang.semantics import options as o
from connlang.semantics.options import REQUIRED, Arguments, Option, Signature
from connlang.syntax.value_nodes import Name, SetName


@dataclass(frozen=True)
class UnitLabels:
    """A layer's labels, and the inventory that they are, if any."""

    labels: tuple[str, ...]
    inventory: str | None = None


class Surroundings(Protocol):
    """What a kind may ask of the network around its layer."""

    vocabulary: Vocabulary

    def units_of(self, layer: Name) -> UnitLabels: ...


@dataclass(frozen=True)
class LayerKind:
    """A kind of layer. Links may end only at one that `computes`.

    `sources` are its options that name the layers it is made from, and `same_tick` says that those must run
    first. A kind with `gates` has a link from itself.
    """

    signature: Signature
    units: Callable[[Arguments, Surroundings], UnitLabels]
    lower: Callable[[Arguments, Wiring], Value]
    computes: bool = False
    sources: tuple[str, ...] = ()
    same_tick: bool = False
    gates: Gates | None = None


def reset_value(arguments: Arguments, size: int) -> float:
    reset = arguments.get("reset", 0.0)
    return 1 / size if reset == "uniform" else float(reset)


def check_size(size: int, arguments: Arguments) -> None:
    if size > limits.LAYER_UNITS:
        raise Mistake(f"this layer has {size:,} units; the limit is {limits.LAYER_UNITS:,}", arguments.span)


def _inventory(name: str) -> Callable[[Arguments, Surroundings], UnitLabels]:
    return lambda arguments, around: UnitLabels(around.vocabulary.inventory(name, arguments.span), name)


def _sized(arguments: Arguments, around: Surroundings) -> UnitLabels:
    size = arguments["size"]
    if isinstance(size, SetName):
        return UnitLabels(around.vocabulary.inventory(size.name, size.span), size.name)
    return numbered_units(size)


@lru_cache(maxsize=32)
def numbered_units(size: int) -> UnitLabels:
    """Units labelled from 1. Variants share them, or each would hold a large layer's labels."""
    return UnitLabels(tuple(str(number) for number in range(1, size + 1)))


def _like_source(arguments: Arguments, around: Surroundings) -> UnitLabels:
    return around.units_of(arguments["layer"])


def _banks(arguments: Arguments, around: Surroundings) -> UnitLabels:
    roles, concepts = (around.vocabulary.inventory(name, arguments.span) for name in ("roles", "concepts"))
    check_size(len(roles) * len(concepts), arguments)
    return UnitLabels(tuple(f"{role}={concept}" for role in roles for concept in concepts))


def _with_products(arguments: Arguments, around: Surroundings) -> UnitLabels:
    labels = around.units_of(arguments["layer"]).labels
    check_size(len(labels) * (len(labels) + 1) // 2, arguments)
    return UnitLabels(labels + tuple(f"{first}×{second}" for first, second in combinations(labels, 2)))


def _like_factors(arguments: Arguments, around: Surroundings) -> UnitLabels:
    """Named units keep their names, unless they meet units of other names."""
    names = arguments["first"], arguments["second"]
    factors = [around.units_of(name) for name in names]
    sizes = [len(each.labels) for each in factors]
    if around.vocabulary.complete and sizes[0] != sizes[1] and 1 not in sizes:
        message = f"`{names[0]}` has {counted(sizes[0], 'unit')}, but `{names[1]}` has {sizes[1]:,}"
        raise Mistake(
            message, arguments.span, "a product needs layers of one size, or one with a single unit"
        )
    named = [each for each in factors if each != numbered_units(len(each.labels))]
    if len(named) == 2 and sizes[0] == sizes[1] and named[0].labels != named[1].labels:
        return numbered_units(sizes[0])
    return max([*named, *factors], key=lambda each: len(each.labels))


def _previous_word(arguments: Arguments, wiring: Wiring) -> Value:
    words, start = wiring.vocabulary.units.words, arguments["start"]
    if "start" not in arguments.given and start not in words:
        start = next(iter(wiring.vocabulary.ends), None)
    elif start == "none":
        start = None
    elif (start := wiring.vocabulary.word(start)) is None:
        message = f"the start word `{arguments['start']}` is not in @words"
        raise Mistake(message, arguments.at("start"), suggest(arguments["start"], words))
    word = wiring.builder.previous(wiring.fields.word)
    if start is not None:
        word = where(word < 0, words.index(start), word)
    return coded(word.one_hot(wiring.size), arguments["on"], arguments["off"])


def _heard_word(arguments: Arguments, wiring: Wiring) -> Value:
    word, reset = wiring.builder.previous(wiring.fields.word), reset_value(arguments, wiring.size)
    return where(word < 0, reset, word.one_hot(wiring.size) * (1 - wiring.builder.flag("producing")))


def _event(arguments: Arguments, wiring: Wiring) -> Value:
    return coded(wiring.builder.input(wiring.fields.events), arguments["on"], arguments["off"])


def _slots(arguments: Arguments, wiring: Wiring) -> Value:
    return coded(wiring.builder.input(wiring.fields.bindings), arguments["on"], arguments["off"])


def _columns(arguments: Arguments, wiring: Wiring) -> Value:
    pattern = wiring.builder.input(wiring.fields.pattern)
    return pattern.gather(wiring.vocabulary.column_numbers(arguments["names"]))


def _copy(arguments: Arguments, wiring: Wiring) -> Value:
    # y(t) = (1 - h) L(t-1) + h L(t-2)  (Elman 1990, with h = 0)
    source, h, reset = arguments["layer"].name, arguments["hysteresis"], reset_value(arguments, wiring.size)
    shares = {ticks: share for ticks, share in ((1, 1 - h), (2, h)) if share}
    parts = (
        share * wiring.builder.delay(source, wiring.size, ticks, reset) for ticks, share in shares.items()
    )
    return sum(parts, wiring.builder.const(0))


def _history(arguments: Arguments, wiring: Wiring) -> Value:
    # y(t) = keep y(t-1) + take L(t-1), and y(0) = reset
    own, source = (wiring.builder.delay(name, wiring.size) for name in (wiring.name, arguments["layer"].name))
    y = arguments["keep"] * own + arguments["take"] * source
    reset = reset_value(arguments, wiring.size)
    return where(wiring.builder.flag("first_tick"), reset, y) if reset else y


def _interactions(arguments: Arguments, wiring: Wiring) -> Value:
    # y = x, and then x_i x_j for each i < j
    x = wiring.builder.named(arguments["layer"].name)
    if x.width == 1:
        return x
    firsts, seconds = zip(*combinations(range(x.width), 2), strict=True)
    return join(x, x.gather(firsts) * x.gather(seconds))


def _product(arguments: Arguments, wiring: Wiring) -> Value:
    # y_i = a_i b_i
    return wiring.builder.named(arguments["first"].name) * wiring.builder.named(arguments["second"].name)


def _coding(on: str, off: str) -> tuple[Option, ...]:
    return (
        Option("on", o.NUMBER, on, "the value of a unit that is on"),
        Option("off", o.NUMBER, off, "the value of a unit that is off"),
    )


def _source(doc: str) -> Option:
    return Option("layer", LAYER, REQUIRED, doc)


_INVENTORY = o.node(SetName, "an inventory, such as `@words`")
COMPUTING_OPTIONS = (
    Option("size", _INVENTORY | o.whole_number(1, limits.LAYER_UNITS), REQUIRED, "how many units"),
    Option("bias", BIAS, None, "learned, absent or fixed; by default as `defaults` says"),
    Option("init", INIT, None, "how its biases and incoming links start; by default as `defaults` says"),
    Option("reset", RESET, "0", "what a delayed link or target reads at the first tick; `uniform` is 1/size"),
    Option("winner", o.BOOLEAN, "false", "the largest unit keeps its value, and the rest are 0"),
    Option("dropout", BELOW_ONE, "0", "in training, the share of units silenced a tick; the rest scale up"),
    Option("noise", o.NOT_NEGATIVE, "0", "in training, the deviation of normal noise added to each unit"),
)


def _computing(activation: str, doc: str) -> LayerKind:
    def lower(arguments: Arguments, wiring: Wiring) -> Value:
        return ACTIVATIONS[activation](wiring.net())

    return LayerKind(Signature(activation, doc, COMPUTING_OPTIONS, 1), _sized, lower, computes=True)


def _gated(name: str, doc: str) -> LayerKind:
    forget_bias = Option(
        "forget_bias", o.NUMBER, "0", "added to the starting biases of the gate that keeps the memory"
    )
    signature, gates = Signature(name, doc, (*COMPUTING_OPTIONS, forget_bias), 1), GATES[name]
    return LayerKind(signature, _sized, lambda _, wiring: gates.lower(wiring), computes=True, gates=gates)


COLUMN_NAMES = Option("names", o.list_of(o.TEXT, "names of columns in quotes"), REQUIRED, "the columns")

_KINDS = (
    _computing("logistic", "1 / (1 + exp(-net)), from 0 to 1."),
    _computing("tanh", "tanh(net), from -1 to 1."),
    _computing("linear", "The net input itself."),
    _computing("relu", "max(net, 0)."),
    _computing("softmax", "exp(net) / Σ exp(net): probabilities that sum to 1."),
    _computing("step", "1 where net ≥ 0, and -1 elsewhere: a perceptron."),
    _gated("lstm", "Long short-term memory: each unit has a cell, and gates that write, keep and show it."),
    _gated("gru", "Gated recurrent units: each blends its last value with a new one, as its gates say."),
    LayerKind(
        Signature(
            "previous_word",
            "The last word heard or, while producing, the network's own last word.",
            (
                Option("start", o.keyword("none") | o.TEXT, '"."', "the word before the first"),
                *_coding("1", "0"),
            ),
        ),
        _inventory("words"),
        _previous_word,
    ),
    LayerKind(
        Signature(
            "heard_word",
            "The last word heard, or zeros while producing.",
            (Option("reset", RESET, "0", "the value of every unit at the first tick"),),
        ),
        _inventory("words"),
        _heard_word,
    ),
    LayerKind(
        Signature(
            "event", "Event semantics: a feature of value v gives off + v (on - off).", _coding("1", "0")
        ),
        _inventory("events"),
        _event,
    ),
    LayerKind(
        Signature("slots", "The message by space: a bank of all concepts for each role.", _coding("1", "-1")),
        _banks,
        _slots,
    ),
    LayerKind(
        Signature("columns", "Those columns of a numeric table.", (COLUMN_NAMES,), 1, repeated=True),
        lambda arguments, around: UnitLabels(arguments["names"]),
        _columns,
    ),
    LayerKind(
        Signature(
            "copy",
            "A context layer: (1 - hysteresis) L(t-1) + hysteresis L(t-2).",
            (
                _source("the layer L to copy"),
                Option("reset", RESET, "0.5", "stands for L before the sentence"),
                Option("hysteresis", o.SHARE, "0", "the share taken from two ticks ago"),
            ),
            positional=1,
        ),
        _like_source,
        _copy,
        sources=("layer",),
    ),
    LayerKind(
        Signature(
            "history",
            "A running sum or a leaky average: keep self(t-1) + take L(t-1).",
            (
                _source("the layer L to gather"),
                Option("keep", o.NUMBER, "1", "the factor on its own last value"),
                Option("take", o.NUMBER, "1", "the factor on L's last value"),
                Option("reset", RESET, "0", "its value at the first tick"),
            ),
            positional=1,
        ),
        _like_source,
        _history,
        sources=("layer",),
    ),
    LayerKind(
        Signature("interactions", "L's units, then their pairwise products.", (_source("the layer L"),), 1),
        _with_products,
        _interactions,
        sources=("layer",),
        same_tick=True,
    ),
    LayerKind(
        Signature(
            "product",
            "Two layers multiplied unit by unit, so that one gates the other. One unit can gate many.",
            (Option("first", LAYER, REQUIRED, "a layer"), Option("second", LAYER, REQUIRED, "another")),
            positional=2,
        ),
        _like_factors,
        _product,
        sources=("first", "second"),
        same_tick=True,
    ),
)
LAYER_KINDS: Mapping[str, LayerKind] = {kind.signature.name: kind for kind in _KINDS}
