"""Checks `train` statements."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from connlang.base import limits
from connlang.base.errors import Mistake, Span, listing, suggest
from connlang.ir.graph import ALL_TICKS
from connlang.ir.optimisers import UpdateRule
from connlang.model.network.lowering import LoweredNetwork
from connlang.model.option_types import Schedule
from connlang.model.protocol.training_options import Epochs, Every, Train
from connlang.model.scope import Scope
from connlang.syntax.value_nodes import Dotted, LinkName

_RATE = {"descent": 0.1, "adagrad": 0.1, "adadelta": 1.0, "rmsprop": 0.001, "adam": 0.001}
_BETA2 = {"adadelta": 0.95, "rmsprop": 0.9}
_ONLY_FOR = {
    "momentum": ("descent",),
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
    Checkpoints are `test_every` updates or `test_epochs` epochs apart.
    """

    corpus: str
    updates: int | None
    epochs: int | None
    batch: int | Literal["all", "word"]
    order: Literal["shuffled", "fixed", "sampled"]
    rule: UpdateRule
    rates: tuple[Schedule, ...]
    continuous: bool
    memory: tuple[int, int] | None
    no_message: float
    producing: float
    test_every: int | None
    test_epochs: int | None
    stop: EarlyStop | None
    span: Span

    @property
    def counts_epochs(self) -> bool:
        return self.epochs is not None or self.test_epochs is not None


def check_options(options: Train) -> None:
    """What can be told without the network."""
    if (options.updates is None) == (options.epochs is None):
        raise Mistake("say how long to train, with either `updates` or `epochs`", options.span_of("epochs"))
    for option, methods in _ONLY_FOR.items():
        is_set = option in options.given and getattr(options, option) not in (0, "step")
        if is_set and options.method not in methods:
            raise Mistake(f"`{options.method}` has no use for `{option}`", options.span_of(option))
    if options.stop and not options.test_every:
        raise Mistake("early stopping needs checkpoints", options.span_of("stop"), "add `test_every=...`")
    every, every_epochs = _spacing(options.test_every)
    spacing = every_epochs if options.epochs and every_epochs else every
    check_length(options.updates or options.epochs or 0, spacing, options.span_of("test_every"))


def _spacing(test_every: int | Epochs | None) -> tuple[int | None, int | None]:
    """The updates, or else the epochs, between checkpoints."""
    return (None, test_every.count) if isinstance(test_every, Epochs) else (test_every, None)


def check_length(updates: int, test_every: float | None, span: Span | None) -> None:
    """An epoch counts as one update until its corpus is drawn."""
    if updates > limits.UPDATES:
        raise Mistake(f"this makes more than {limits.UPDATES:,} updates, which is the limit", span)
    if test_every and updates > limits.CHECKPOINTS * test_every:
        raise Mistake(f"this makes more than {limits.CHECKPOINTS:,} checkpoints, which is the limit", span)


def check_stage(scope: Scope, options: Train, network: LoweredNetwork) -> Stage:
    method = options.method
    if options.producing and network.output is None:
        raise Mistake("this network has no words of its own to hear", options.span_of("producing"), NO_OUTPUT)
    if not network.losses:
        hint = "add a `target`, such as `target output = next_word()`"
        raise Mistake("nothing can be learned, since no layer has a target", options.span, hint)
    frozen = {weights_of(scope, link, network) for link in options.freeze}
    learning = tuple(each.name for each in network.weights if each.learned and each.name not in frozen)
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
        through_time=ALL_TICKS if options.through_time == "all" else options.through_time,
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
        order=options.order,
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
    )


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
    """The name of a link's weights, or None if the link was dropped."""
    name, known = f"{link.source}->{link.target}", [each.name for each in network.weights]
    if name in known:
        return name
    if any(each.name == name for each in network.graph.links):
        raise Mistake(f"`{link}` is a bind: each message sets its weights", link.span)
    if scope.statements.dropped & {link.source, link.target, (link.source, link.target)}:
        return None
    hint = suggest(str(link), [each.replace("->", " -> ") for each in known])
    raise Mistake(f"there is no link `{link}`", link.span, hint)
