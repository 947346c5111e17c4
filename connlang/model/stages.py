"""Checks `train` statements."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from connlang.base import limits
from connlang.base.errors import Mistake, Span, counted, listing, suggest
from connlang.corpus.items import LABELS, column_key
from connlang.ir import ops
from connlang.ir.autodiff import reached_by_error
from connlang.ir.graph import ALL_TICKS, Graph
from connlang.ir.optimisers import UpdateRule
from connlang.model.data.lexicons import item_scope
from connlang.model.data.sources import CorpusSource
from connlang.model.network.graph import LayerGraph
from connlang.model.network.lowering import Clamps, LoweredNetwork
from connlang.model.option_types import Rate, Schedule
from connlang.model.scope import Scope
from connlang.model.training_options import Epochs, Every, Time, Train
from connlang.semantics.expressions import references
from connlang.syntax.value_nodes import Dotted, Expression, LinkName, Name

_RATE = {
    "descent": 0.1,
    "adagrad": 0.1,
    "adadelta": 1.0,
    "rmsprop": 0.001,
    "adam": 0.001,
    "delta_bar_delta": 0.001,
}
_WINDOW = "to limit its memory, give it a `window`"
_BETA2 = {"adadelta": 0.95, "rmsprop": 0.9}
_ONLY_FOR = {
    "momentum": ("descent", "delta_bar_delta"),
    "increase": ("delta_bar_delta",),
    "decrease": ("delta_bar_delta",),
    "momentum_of": ("descent",),
    "beta1": ("adam",),
    "beta2": ("adadelta", "rmsprop", "adam"),
    "epsilon": ("adagrad", "adadelta", "rmsprop", "adam"),
}


@dataclass(frozen=True)
class EarlyStop:
    """The measure that ends a stage, after `patience` checkpoints without a gain."""

    measure: Dotted
    patience: int


@dataclass(frozen=True)
class Stage:
    """A stage of training, checked.

    `rates` has a schedule for each of `rule.learning`. `memory` is the range of words between restarts.
    Checkpoints are `test_every` updates or `test_epochs` epochs apart, and at `test_at`.
    `weight`, `repeat` and `chance` are formulas of an item's columns, and `first` is a schedule by epoch.
    """

    corpus: str
    updates: int | None
    epochs: int | float | None
    batch: int | Literal["all", "word"]
    order: Literal["shuffled", "fixed", "sampled"]
    rule: UpdateRule
    rates: tuple[Rate, ...]
    continuous: bool
    memory: tuple[int, int] | None
    no_message: float
    producing: float
    test_every: int | None
    test_epochs: int | float | None
    stop: EarlyStop | None
    span: Span
    clamp: Clamps = ()
    weight: Expression | None = None
    repeat: Expression | None = None
    chance: Expression | None = None
    first: Schedule | None = None
    test_at: tuple[Time, ...] = ()

    @property
    def columns(self) -> list[str]:
        """The items' columns that its formulas read."""
        formulas = filter(None, (self.weight, self.repeat, self.chance))
        return [str(name) for formula in formulas for name in references(formula)]

    @property
    def counts_epochs(self) -> bool:
        is_listed = any(isinstance(each, Epochs) for each in self.test_at)
        return self.epochs is not None or self.test_epochs is not None or is_listed


def check_options(options: Train) -> None:
    """Refuses the mistakes of a `train` statement that show without the network."""
    if (options.updates is None) == (options.epochs is None):
        raise Mistake("say how long to train, with either `updates` or `epochs`", options.span_of("epochs"))
    for option, methods in _ONLY_FOR.items():
        is_set = option in options.given and getattr(options, option) not in (0, "step")
        if is_set and options.method not in methods:
            raise Mistake(f"`{options.method}` has no use for `{option}`", options.span_of(option))
    if options.stop and not options.test_every:
        raise Mistake("early stopping needs checkpoints", options.span_of("stop"), "add `test_every=...`")
    if options.chance and "order" in options.given and options.order != "sampled":
        raise Mistake("with `chance`, the order is `sampled`", options.span_of("order"))
    if options.chance and (options.repeat or options.first or options.batch == "all"):
        hint = "use it without `repeat`, `first` and `batch=all`"
        raise Mistake("`chance` draws from all the items at random", options.span_of("chance"), hint)
    if options.first:
        _check_growth(options, options.first)
    every, every_epochs = _spacing(options.test_every)
    if every_epochs == 0:
        raise Mistake("checkpoints must be more than 0 epochs apart", options.span_of("test_every"))
    spacing = every_epochs if options.epochs and every_epochs else every
    check_length(options.updates or options.epochs or 0, spacing, options.span_of("test_every"))


def _check_growth(options: Train, first: Schedule) -> None:
    span = options.span_of("first")
    if options.batch == "word":
        raise Mistake("`first` needs updates by whole items, and not `batch=word`", span)
    if (options.epochs or options.updates or 0) > limits.GROWING_EPOCHS:
        raise Mistake(f"with `first`, the limit is {limits.GROWING_EPOCHS:,} epochs or updates", span)
    if min(count for _, count in first) < 1:
        raise Mistake("an epoch needs at least one item", span)


def _spacing(test_every: int | Epochs | None) -> tuple[int | None, float | None]:
    """Returns the updates and the epochs between checkpoints, of which at most one is given."""
    return (None, test_every.count) if isinstance(test_every, Epochs) else (test_every, None)


def check_length(updates: float, test_every: float | None, span: Span | None) -> None:
    """Refuses a stage past the limits. An epoch counts as one update until its corpus is drawn."""
    if updates > limits.UPDATES:
        raise Mistake(f"this makes more than {limits.UPDATES:,} updates, which is the limit", span)
    if test_every and updates > limits.CHECKPOINTS * test_every:
        raise Mistake(f"this makes more than {limits.CHECKPOINTS:,} checkpoints, which is the limit", span)


def check_stage(scope: Scope, options: Train, network: LoweredNetwork, corpus: CorpusSource) -> Stage:
    method = options.method
    if network.graph.wired:
        message = f"`{next(iter(network.graph.wired))}` is hand-wired, so this network is not trained"
        raise Mistake(message, options.span, "delete `train`: its tests run without it")
    if options.producing and network.output is None:
        raise Mistake("this network has no words of its own to hear", options.span_of("producing"), NO_OUTPUT)
    if not network.losses:
        hint = "add a `target`, such as `target output = next_word()`"
        raise Mistake("nothing can be learned, since no layer has a target", options.span, hint)
    _check_targets(network, corpus, options.on)
    for name in network.graph.transformers:
        _check_attending(options, name)
    if network.graph.transformers and not options.first_given("method", "rate"):
        message = "a transformer learns badly, or diverges, under plain descent at the usual rate"
        scope.diagnostics.warn(message, options.span, "add `method=adam`")
    frozen = {name for link in options.freeze for name in _frozen_by(scope, link, network)}
    settles = network.graph.settle is not None
    if settles and (options.batch == "word" or options.restart != "sentence"):
        raise Mistake("a network that settles learns from whole items, each from rest", options.span)
    is_whole = options.through_time == "all" or (settles and "through_time" not in options.given)
    through_time = ALL_TICKS if is_whole else int(options.through_time)
    clamp = tuple(_clamp(scope, layer, other, network.graph) for layer, other in options.clamp.items())
    frozen |= _cut_off(network, clamp, through_time)
    learning = tuple(each.name for each in network.weights if each.learned and each.name not in frozen)
    columns = item_scope(corpus, scope.parameters, network.vocabulary, scope.is_saved)
    formulas = (each and columns.measure(each) for each in (options.weight, options.repeat, options.chance))
    weight, repeat, chance = formulas
    rule = UpdateRule(
        learning,
        method=options.method,
        momentum=options.momentum,
        momentum_of=options.momentum_of,
        decay=options.decay,
        l1=options.l1,
        bound=options.bound,
        beta1=options.beta1,
        beta2=_BETA2.get(method, 0.999) if options.beta2 is None else options.beta2,
        epsilon=options.epsilon or (1e-6 if method == "adadelta" else 1e-8),
        increase=options.increase,
        decrease=options.decrease,
        through_time=through_time,
        per_word=options.batch == "word",
    )
    if not rule.through_time:
        _warn_of_gates(scope, network, learning, options.span_of("through_time"))
    rate, stop = options.rate or ((0, _RATE[method]),), options.stop
    test_every, test_epochs = _spacing(options.test_every)
    return Stage(
        corpus=options.on.name,
        updates=options.updates,
        epochs=options.epochs,
        batch=options.batch,
        order="sampled" if chance else options.order,
        test_every=test_every,
        test_epochs=test_epochs,
        rule=rule,
        rates=tuple(network.rates.get(name, rate) for name in learning),
        continuous=options.restart == "never",
        memory=_memory(options.restart),
        no_message=options.no_message,
        producing=options.producing,
        stop=EarlyStop(stop.measure, stop.patience) if stop else None,
        span=options.place,
        clamp=clamp,
        weight=weight,
        repeat=repeat,
        chance=chance,
        first=options.first,
        test_at=options.test_at,
    )


def _check_attending(options: Train, layer: str) -> None:
    """Refuses the ways of training that cut an item up, or run on past it."""
    if options.restart != "sentence":
        message = f"the transformer `{layer}` takes one whole item at a time, so it restarts with each"
        hint = "put the sentences of a passage in one item" if options.restart == "never" else _WINDOW
        raise Mistake(message, options.span_of("restart"), hint)
    if options.batch == "word":
        message = f"the transformer `{layer}` learns from all the words of an item at once"
        raise Mistake(message, options.span_of("batch"), "use `batch=1` or more")
    if options.through_time not in (0, "all"):
        message = f"error goes back through all that `{layer}` attends to, so it cannot be cut off"
        raise Mistake(message, options.span_of("through_time"), f"delete this, or write `all`; {_WINDOW}")


def _frozen_by(scope: Scope, link: LinkName, network: LoweredNetwork) -> list[str | None]:
    """Returns a link's weights, or all those within a part of a layer, as for `block1 -> hidden`."""
    owned = [each.name for each in network.weights if each.layer == link.target]
    within: list[str | None] = [name for name in owned if name.startswith(f"{link.source}.")]
    is_link = f"{link.source}->{link.target}" in owned
    return within if within and not is_link else [weights_of(scope, link, network)]


def _check_targets(network: LoweredNetwork, corpus: CorpusSource, use: Name) -> None:
    """Refuses a corpus in which no item has a target, since the stage would learn nothing."""
    columns = list(map(column_key, corpus.columns))
    for target in network.graph.targets.values():
        needs = target.options.needs
        for name in (*needs.forms, *([LABELS] if needs.labels else [])):
            if name not in columns:
                raise Mistake(
                    f"`{use}` has no column `{name}` to learn from", use.span, suggest(name, columns)
                )
    if network.has_message_target and not corpus.inventories.roles:
        raise Mistake(f"`{use}` has no messages to learn from", use.span)


def _clamp(scope: Scope, layer: Name, other: Name, graph: LayerGraph) -> tuple[str, str]:
    held, source = (scope.find(name, "layer", graph.layers) for name in (layer, other))
    if held.size != source.size:
        raise Mistake(
            f"`{layer}` has {counted(held.size, 'unit')}, but `{other}` has {source.size:,}", other.span
        )
    order = list(graph.layers)
    if order.index(source.name) >= order.index(held.name) or source.name in graph.asked:
        message = f"`{other}` has no value yet when `{layer}` needs it"
        raise Mistake(message, other.span, f"define it before `{layer}`, and do not let that feed it")
    return held.name, source.name


def _cut_off(network: LoweredNetwork, clamps: Clamps, through_time: int) -> set[str]:
    """Returns the weights that error reaches only without the clamps."""

    def reached(ir: Graph) -> set[str]:
        used = (ir.nodes[number].op for number in reached_by_error(ir, through_time))
        return {op.weights for op in used if isinstance(op, ops.Param | ops.MatMul)}

    return reached(network.ir) - reached(network.altered(clamps=clamps).ir) if clamps else set()


def _warn_of_gates(
    scope: Scope, network: LoweredNetwork, learning: tuple[str, ...], span: Span | None
) -> None:
    layers = dict.fromkeys(network.ir.weights_named[name].layer for name in learning)
    if gated := [name for name in layers if network.graph.layers[name].options.gates]:
        message = f"no error goes back in time, so {listing(gated)} cannot learn what to remember"
        scope.diagnostics.warn(message, span, "add `through_time=all`")


NO_OUTPUT = "give a layer the target `next_word()`"


def _memory(restart: str | Every) -> tuple[int, int] | None:
    if isinstance(restart, str):
        return None
    least, most = restart.least, restart.most or restart.least
    if most < least:
        raise Mistake("the fewest words come first, as in `every(3, 4)`", restart.span)
    return least, most


def weights_of(scope: Scope, link: LinkName, network: LoweredNetwork) -> str | None:
    """Returns the name of a link's weights, or None if the link was dropped."""
    name, known = f"{link.source}->{link.target}", [each.name for each in network.weights]
    if name in known:
        return name
    if any(each.name == name for each in network.graph.links):
        raise Mistake(f"`{link}` is a bind: each message sets its weights", link.span)
    if scope.statements.dropped & {link.source, link.target, (link.source, link.target)}:
        return None
    hint = suggest(str(link), [each.replace("->", " -> ") for each in known])
    raise Mistake(f"there is no link `{link}`", link.span, hint)
