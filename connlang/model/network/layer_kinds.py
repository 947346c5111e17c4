"""The kinds of layer: their options, their units, and the primitives that they lower to."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import Protocol, cast

from connlang.base import limits
from connlang.base.errors import Mistake, suggest
from connlang.model.data.vocabulary import Vocabulary
from connlang.model.option_types import BELOW_ONE, BIAS, INIT, LAYER, RESET
from connlang.plan import primitives as p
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
class Wiring:
    """The layer that is being lowered, with what its links and binds add to its net input."""

    name: str
    size: int
    vocabulary: Vocabulary
    terms: tuple[p.Term, ...]
    bias: str | float


@dataclass(frozen=True)
class LayerKind:
    """Links may end only at a kind that `computes`. `same_tick` says that its `layer` must run first."""

    signature: Signature
    units: Callable[[Arguments, Surroundings], UnitLabels]
    lower: Callable[[Arguments, Wiring], p.Value]
    computes: bool = False
    same_tick: bool = False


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


def _previous_word(arguments: Arguments, wiring: Wiring) -> p.Value:
    words, start = wiring.vocabulary.units.words, arguments["start"]
    if "start" not in arguments.given and start not in words:
        start = next(iter(wiring.vocabulary.ends), None)
    elif start == "none":
        start = None
    elif (start := wiring.vocabulary.word(start)) is None:
        message = f"the start word `{arguments['start']}` is not in @words"
        raise Mistake(message, arguments.at("start"), suggest(arguments["start"], words))
    return p.PreviousWord(None if start is None else words.index(start), arguments["on"], arguments["off"])


def _copy(arguments: Arguments, wiring: Wiring) -> p.Value:
    # y(t) = (1 - h) L(t-1) + h L(t-2)  (Elman 1990, with h = 0)
    source, h, reset = arguments["layer"].name, arguments["hysteresis"], reset_value(arguments, wiring.size)
    parts = (1 - h, p.Read(source, 1, reset)), (h, p.Read(source, 2, reset))
    return p.Blend(tuple(part for part in parts if part[0]))


def _history(arguments: Arguments, wiring: Wiring) -> p.Value:
    # y(t) = keep y(t-1) + take L(t-1)
    own, source = p.Read(wiring.name, 1), p.Read(arguments["layer"].name, 1)
    return p.Blend(
        ((arguments["keep"], own), (arguments["take"], source)), reset_value(arguments, wiring.size)
    )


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
    def lower(arguments: Arguments, wiring: Wiring) -> p.Value:
        return p.Units(cast(p.Activation, activation), wiring.terms, wiring.bias, arguments["winner"])

    return LayerKind(Signature(activation, doc, COMPUTING_OPTIONS, 1), _sized, lower, computes=True)


COLUMN_NAMES = Option("names", o.list_of(o.TEXT, "names of columns in quotes"), REQUIRED, "the columns")

_KINDS = (
    _computing("logistic", "1 / (1 + exp(-net)), from 0 to 1."),
    _computing("tanh", "tanh(net), from -1 to 1."),
    _computing("linear", "The net input itself."),
    _computing("relu", "max(net, 0)."),
    _computing("softmax", "exp(net) / Σ exp(net): probabilities that sum to 1."),
    _computing("step", "1 where net ≥ 0, and -1 elsewhere: a perceptron."),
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
        lambda arguments, wiring: p.HeardWord(reset_value(arguments, wiring.size)),
    ),
    LayerKind(
        Signature(
            "event", "Event semantics: a feature of value v gives off + v (on - off).", _coding("1", "0")
        ),
        _inventory("events"),
        lambda arguments, wiring: p.Events(arguments["on"], arguments["off"]),
    ),
    LayerKind(
        Signature("slots", "The message by space: a bank of all concepts for each role.", _coding("1", "-1")),
        _banks,
        lambda arguments, wiring: p.Slots(arguments["on"], arguments["off"]),
    ),
    LayerKind(
        Signature("columns", "Those columns of a numeric table.", (COLUMN_NAMES,), 1, repeated=True),
        lambda arguments, around: UnitLabels(arguments["names"]),
        lambda arguments, wiring: p.Columns(wiring.vocabulary.column_numbers(arguments["names"])),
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
    ),
    LayerKind(
        Signature("interactions", "L's units, then their pairwise products.", (_source("the layer L"),), 1),
        _with_products,
        lambda arguments, wiring: p.Products(p.Read(arguments["layer"].name)),
        same_tick=True,
    ),
)
LAYER_KINDS: Mapping[str, LayerKind] = {kind.signature.name: kind for kind in _KINDS}
