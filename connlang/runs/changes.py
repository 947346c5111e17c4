"""Finds the changes to a model that would alter training which is already done, and names them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from connlang.base.errors import Span, counted, listing
from connlang.model.check import Simulation
from connlang.model.network.graph import LayerGraph
from connlang.model.network.layer_kinds import Computing
from connlang.model.option_types import Rate, RateSchedule, rates_at
from connlang.model.protocol.stages import Stage
from connlang.runs.store.model_file import stage_data
from connlang.runs.store.values_json import as_written
from connlang.semantics.options import Options, to_arguments

_UPDATES_AT_A_TIME = 1_000_000
_COMPARED_APART = ("updates", "epochs", "test_every", "test_epochs", "test_at", "rates", "stop")
_OPTION_OF = {"corpus": "on", "continuous": "restart", "memory": "restart"}


class Change(NamedTuple):
    """A difference between a saved model and a new one. `span` is its place in the new file."""

    text: str
    span: Span | None = None
    hint: str | None = None


@dataclass(frozen=True)
class Comparison:
    """A saved model against a new one.

    `last_update` is the most updates that any subject made. `has_same_items` says whether the corpus of that
    name gives the first subject what it gave before; the others' are compared when their turn comes.
    """

    old: Simulation
    new: Simulation
    last_update: int
    has_same_items: Callable[[str], bool]

    @property
    def done(self) -> tuple[Stage, ...]:
        """The saved stages, up to the last that had anything to do."""
        stages = self.old.stages
        return stages[: max((n for n, stage in enumerate(stages, 1) if _length(stage)), default=0)]

    @property
    def is_lengthened(self) -> bool:
        return any(_length(old) != _length(new) for old, new in zip(self.done, self.new.stages, strict=False))

    def changes(self) -> Iterator[Change]:
        """The likeliest cause comes first."""
        old, new = self.old, self.new
        if len(new.stages) < len(self.done):
            yield Change(
                f"the run has {counted(len(self.done), 'stage')} of training, and the model has fewer"
            )
            return
        for number, stages in enumerate(zip(self.done, new.stages, strict=False), 1):
            name = f"stage {number}" if len(new.stages) > 1 else "training"
            yield from (Change(f"{name} {text}", stages[1].span) for text in self._of_stage(number, *stages))
        yield from self._of_network()
        if old.same_weights != new.same_weights:
            yield Change(f"the subjects had `same_weights={as_written(old.same_weights)}`")
        if old.origin and not new.origin:
            yield Change(f"the run had `{as_written(old.origin.options)}`")
        if new.origin and not old.origin:
            yield Change("the run had no `start`", new.origin.options.span)
        for stage, monitor in new.monitors.items():
            if stage < len(self.done):
                before, now = old.tests[monitor.test].options, new.tests[monitor.test].options
                what = f"the test `{monitor.test}`, which early stopping watched,"
                yield from _of_options(what, before, now, free=("at", "record"))
        for name in new.corpora_trained_on(len(self.done)):
            if not self.has_same_items(name):
                yield from self._of_corpus(name)

    def _of_stage(self, number: int, old: Stage, new: Stage) -> Iterator[str]:
        unit = "updates" if old.epochs is None else "epochs"
        length, now = _length(old), getattr(new, unit)
        if now is None:
            yield f"was measured in `{unit}`"
        elif now < length:
            yield f"had `{unit}={length}`, and cannot become shorter"
        elif now > length and number < len(self.done):
            yield f"had `{unit}={length}`, and only the last stage can become longer"
        before, after = stage_data(old), stage_data(new)
        for name in before:
            if name not in _COMPARED_APART and before[name] != after[name]:
                if name in ("continuous", "memory"):
                    yield "had another `restart`"
                else:
                    was, is_now = (
                        f"`{_OPTION_OF.get(name, name)}={as_written(getattr(stage, name, data[name]))}`"
                        for stage, data in ((old, before), (new, after))
                    )
                    yield f"had {was}, and now has {is_now}"
        if before["stop"] != after["stop"]:
            yield "had another `stop`" if old.stop else "had no `stop`"
        elif old.stop and (old.test_every, old.test_epochs) != (new.test_every, new.test_epochs):
            yield "had another `test_every`, on which early stopping depends"
        if self.old.network.ir == self.new.network.ir:
            made = min(old.updates or self.last_update, self.last_update)
            rates = [dict(zip(each.rule.learning, each.rates, strict=True)) for each in (old, new)]
            yield from _of_rates(rates[0], rates[1], made, self.last_update)

    def _of_network(self) -> Iterator[Change]:
        old, new = self.old.network, self.new.network
        yield from _of_units(old.graph, new.graph)
        if (old.ir, old.starts, old.noise_specs) != (new.ir, new.starts, new.noise_specs):
            yield from _of_parts(_parts(old.graph), _parts(new.graph))
            yield Change("the network's layers or links stood in another order, or it read other columns")
        before, now = self.old.vocabulary, self.new.vocabulary
        if old.codings != new.codings:
            yield from _of_parts(_parts(old.graph), _parts(new.graph))
        if old.graph.settle and new.graph.settle:
            yield from _of_options("`settle`", old.graph.settle, new.graph.settle)
        for name in before.codes.keys() & now.codes.keys():
            was, code = before.codes[name], now.codes[name]
            yield from _of_options(f"the code `{name}`", was.options, code.options, free=("file",))
            if (was.file and was.file.data) != (code.file and code.file.data):
                yield Change(f"the code `{name}` had other vectors", code.options.span)
        if old.word_codes and before.units.words != now.units.words:
            yield Change("the corpora had other words, each of which has a row in a code")
        if (before.ends, before.unknown) != (now.ends, now.unknown):
            yield Change("the end markers or the unknown word were others")

    def _of_corpus(self, name: str) -> Iterator[Change]:
        if self.old.vocabulary.columns != self.new.vocabulary.columns:
            yield from _of_parts(_parts(self.old.network.graph), _parts(self.new.network.graph))
        if name in self.old.definitions:
            yield from _of_options(
                f"the corpus `{name}`", self.old.definitions[name], self.new.definitions[name]
            )
        hint = "its grammar or file has changed, or this version of NumPy or connlang draws other items"
        yield Change(f"the corpus `{name}` had other items", self.new.corpora[name].span, hint)


def _length(stage: Stage) -> int:
    return stage.updates or stage.epochs or 0


def _of_rates(old: Mapping[str, Rate], new: Mapping[str, Rate], in_stage: int, in_all: int) -> Iterator[str]:
    """As far as the updates that were made, in the stage or in all of training."""
    if switched := sorted(old.keys() ^ new.keys()):
        yield f"had {listing(switched, most=3)} {'learning' if switched[0] in old else 'frozen'}"
        return
    for (before, now), link in {(old[link], new[link]): link for link in old}.items():
        if isinstance(before, RateSchedule) != isinstance(now, RateSchedule):
            yield "had a `rate` that was counted `from` elsewhere"
            return
        made = in_all if isinstance(before, RateSchedule) else in_stage
        for start in range(0, made if before != now else 0, _UPDATES_AT_A_TIME):
            updates = np.arange(start, min(made, start + _UPDATES_AT_A_TIME))
            was, is_now = (rates_at(each, updates, 0) for each in (before, now))
            if len(differing := np.flatnonzero(was != is_now)):
                first, whose = (
                    differing[0],
                    (f" for `{link}`" if len({*old.values(), *new.values()}) > 2 else ""),
                )
                is_flat = all(isinstance(each, tuple) and len(each) == 1 for each in (before, now))
                when = "" if is_flat else f" at update {updates[first]:,} of its schedule"
                yield f"had `rate={was[first]:.12g}`{whose}{when}, and now has `rate={is_now[first]:.12g}`"
                return


def _of_units(old: LayerGraph, new: LayerGraph) -> Iterator[Change]:
    """Changes to the words, concepts, roles or columns that units stand for."""
    for name, layer in new.layers.items():
        if name in old.layers and old.layers[name].kind == layer.kind and not layer.sources:
            before, now = old.labels(name), new.labels(name)
            is_numbered = isinstance(layer.options, Computing) and isinstance(layer.options.size, int)
            if before != now and not is_numbered:
                gained, lost = sorted({*now} - {*before}), sorted({*before} - {*now})
                text = (
                    f"had no unit for {listing(gained, 'or', most=3)}"
                    if gained
                    else f"had a unit for {listing(lost, most=3)}"
                    if lost
                    else "had its units in another order"
                )
                hint = "to train on with other units, make a new run that has `start (from=...)`"
                yield Change(f"the layer `{name}` {text}", layer.span, hint)


def _parts(graph: LayerGraph) -> dict[str, Options]:
    return {
        **{f"the layer `{name}`": layer.options for name, layer in graph.layers.items()},
        **{f"the {link.options.kind} `{link.source} -> {link.target}`": link.options for link in graph.links},
        **{f"the target of `{name}`": target.options for name, target in graph.targets.items()},
        "`defaults`": graph.defaults,
    }


def _of_parts(old: Mapping[str, Options], new: Mapping[str, Options]) -> Iterator[Change]:
    for what, options in new.items():
        if what in old:
            yield from _of_options(what, old[what], options, free=("rate",))
        else:
            yield Change(f"{what} was not in the network", options.span)
    yield from (Change(f"{what} was in the network") for what in old if what not in new)


def _of_options(what: str, before: Options, after: Options, free: tuple[str, ...] = ()) -> Iterator[Change]:
    old, new = to_arguments(before), to_arguments(after)
    if old.kind != new.kind:
        yield Change(f"{what} was `{old.kind}`, and is now `{new.kind}`", new.span)
        return
    for name in new:
        if name not in free and _plain(old[name]) != _plain(new[name]):
            was, now = (f"`{name}={as_written(each[name])[:60]}`" for each in (old, new))
            yield Change(
                f"{what} had {was}, and now has {now}" if was != now else f"{what} had other `{name}`",
                new.at(name),
            )


def _plain(value: Any) -> Any:
    """A value, whether its options were given or left at their defaults."""
    if isinstance(value, Options):
        return value.kind, {name: _plain(each) for name, each in to_arguments(value).items()}
    return [_plain(each) for each in value] if isinstance(value, tuple | list) else as_written(value)
