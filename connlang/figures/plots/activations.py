"""`activations`: every layer's units, word by word or pattern by pattern."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from connlang.base.errors import Mistake
from connlang.corpus.items import Item
from connlang.corpus.notation import format_cell, format_event, format_message
from connlang.figures.drawing.style import Picture, short
from connlang.figures.drawing.tiles import Tile, mosaic, number, numbered, reach, strongest
from connlang.figures.selection import Selection
from connlang.figures.unit_names import unit_names
from connlang.ir.arrays import Indices, Reals
from connlang.model.data.fields import PATTERN
from connlang.model.data.settling import ticks_in
from connlang.model.network.lowering import LoweredNetwork
from connlang.model.network.wired.pool import Pool
from connlang.model.trainable import Trainable
from connlang.procedures.tracing import trace
from connlang.semantics.expressions import as_number
from connlang.training.subject import Subject

MOST_PATTERNS = 16
_MOST_NAMED, _MOST_OF_ONE_LAYER = 20, 100


@dataclass(frozen=True, eq=False)
class Strip:
    """The `units` of a layer that are shown: `values` and `targets` are [steps, units]."""

    layer: str
    size: int
    units: Indices
    labels: list[str]
    values: Reals
    targets: Reals | None

    @property
    def limit(self) -> float:
        return max(1, reach(self.values), 0 if self.targets is None else reach(self.targets))


def title_of(simulation: Trainable, item: Item) -> str:
    """Returns an item's sentence, or what it shows, or else its name, its first form or its numbers."""
    if simulation.network.hears_words:
        return " ".join(item.words)
    if stimuli := [
        cell for name in simulation.vocabulary.stimuli if (cell := item.columns.get(name)) is not None
    ]:
        return ", ".join(filter(None, (format_cell(cell).strip() for cell in stimuli)))
    named = [name for name in ("item", "name") if name in item.columns]
    if forms := simulation.network.graph.needs.forms:  # a form says more than a number does
        named = [*(name for name in named if as_number(item.columns[name]) is None), *forms]
    names = named[:1]
    shown = [format_cell(item.columns.get(name)) for name in names or simulation.network.input_columns[:12]]
    return " ".join(shown).strip() or "a sequence"


def tick_note(simulation: Trainable) -> str:
    """Returns what a tick is, as the end of a sentence."""
    network = simulation.network
    if network.hears_words:
        return f"the tick at which its word is {'predicted' if network.predicts_words else 'heard'}"
    if network.graph.wired:
        return "a cycle"
    return "a moment in time" if network.graph.settle else "a tick"


def steps_of(simulation: Trainable, items: Sequence[Item]) -> list[str]:
    """Returns each tick's word, time or number, or else each item's input."""
    if simulation.network.hears_words:
        return [word for item in items for word in item.words]
    if settle := simulation.network.graph.settle:
        times = np.arange(1, ticks_in(settle.time, settle.step, None) + 1) * settle.step
        return [f"{time:.4g}" for _ in items for time in times]
    if simulation.network.tick == "pattern":
        return [str(tick) for item in items for tick in range(1, max(1, len(item.ticks)) + 1)]
    if simulation.network.graph.needs.forms:
        return [title_of(simulation, item) for item in items]
    names = simulation.network.input_columns
    if not 0 < len(names) <= 4:
        return [f"item {count}" for count in range(1, len(items) + 1)]
    columns = [simulation.vocabulary.columns.index(name) for name in names]
    patterns = simulation.encoder.encode(items).fields[PATTERN].values[:, columns]
    return [", ".join(f"{value:g}" for value in pattern).replace("-", "−") for pattern in patterns]


def message_text(item: Item) -> str:
    event = format_event(item.message)
    return format_message(item.message) + (f" (event: {event})" if event else "")


def cut_short(chosen: Selection, simulation: Trainable, items: Sequence[Item]) -> str:
    """Returns a note, if the network was to say a typed message and did not come to an end."""
    are_spoken = chosen.options.message and not chosen.options.sentence
    cut = [item for item in items if are_spoken and item.words[-1] not in simulation.vocabulary.ends]
    return f" The network had not finished after {len(cut[0].words)} words, and was stopped." if cut else ""


def first_patterns(chosen: Selection, subject: Subject, most: int) -> tuple[list[Item], str]:
    """Returns the patterns to show, and a note if there are more. Those that were typed are all shown."""
    items = chosen.items(subject, most + 1)
    if len(items) <= most or chosen.options.sentence:
        return items, ""
    return items[:most], f" Only the first {most} patterns are shown."


def strips(
    network: LoweredNetwork,
    activations: Mapping[str, Reals],
    all_targets: Mapping[str, Reals],
    most: int,
    most_numbered: int,
) -> Iterator[Strip]:
    """Yields each layer's values; of a large layer, the units that stray furthest from the rest."""
    graph = network.graph
    for name, values in activations.items():
        layer, labels, targets = graph.recordable[name], graph.labels(name), all_targets.get(name)
        if (pool := layer.units.pool) and np.isfinite(values).all():  # those that rise compete
            strength = _best_copies(values.max(0) - pool.by_unit(pool.rests or 0), pool)
        else:
            strength = _salience(values) + (0 if targets is None else _salience(targets))
        kept = np.arange(min(layer.size, most_numbered)) if numbered(labels) else strongest(strength, most)
        shown = None if targets is None else targets[:, kept]
        names = list(map(str, unit_names(network, name, kept)))
        yield Strip(name, layer.size, kept, names, values[:, kept], shown)


def main_values(network: LoweredNetwork) -> list[str]:
    """Returns the layers and their inner values, but no part of a part, such as a head of a block."""
    return [name for name in network.graph.recordable if name.count(".") < 2]


def _best_copies(peaks: Reals, pool: Pool) -> Reals:
    """Returns the units' peaks, but with no other copy of a name above any name's best slice."""
    if not pool.slices:
        return peaks
    by_name = peaks[pool.grid]
    is_best = np.arange(pool.slices) == by_name.argmax(1)[:, None]
    return np.where(is_best, by_name, by_name - np.ptp(peaks) - 1).ravel()


def _salience(values: Reals) -> Reals:
    known = np.nan_to_num(values.astype(np.float64), posinf=1e100, neginf=-1e100)
    furthest: Reals = np.abs(known - np.median(known, 1, keepdims=True)).max(0)
    return furthest


def activations(chosen: Selection) -> Picture:
    subject = chosen.subject(chosen.group)
    simulation, only = subject.simulation, chosen.options.layer
    hears = simulation.network.tick != "item"
    items, more = (chosen.items(subject, 1), "") if hears else first_patterns(chosen, subject, MOST_PATTERNS)
    if hears and len(items) > 1:
        raise Mistake("this figure shows one sentence at a time")
    if only:
        only = chosen.layer(simulation)
    steps, tiles = steps_of(simulation, items), []
    traces, network = [trace(subject, item, warns=False) for item in items], simulation.network
    names = [only] if only else main_values(network)
    values = {name: np.vstack([each.activations[name] for each in traces]) for name in names}
    targets = {name: np.vstack([each.targets[name] for each in traces]) for name in network.graph.targets}
    for strip in strips(network, values, targets, _MOST_OF_ONE_LAYER if only else _MOST_NAMED, 1000):
        tiles += _tiles(strip, steps, with_numbers=not hears and len(strip.labels) <= 12)
    if hears:
        title = f"{chosen.name}: activations for “{title_of(simulation, items[0])}”"
        note = f"A column is {tick_note(simulation)}."
        note += (
            " What depends on the probe is shown at its first question."
            if simulation.network.graph.probe
            else ""
        )
        note += f" Message: {message_text(items[0])}." if items[0].message else ""
        if simulation.network.takes_messages and not items[0].message:
            note += " No message."
        note += cut_short(chosen, simulation, items)
    else:
        title, note = f"{chosen.name}: activations", f"A column is a pattern.{more}"
    note = f"{note} From {chosen.whose(chosen.group, subject.number)}."
    return mosaic(tiles, title, note, ("−1", "activation", "1"))


def _tiles(strip: Strip, steps: Sequence[str], with_numbers: bool) -> list[Tile]:
    notes = [f"{len(strip.labels)} of {strip.size:,} units"] if len(strip.labels) < strip.size else []
    if strip.limit > 1:
        notes.append(f"scale ±{number(strip.limit)}")
    shared = strip.labels, steps, strip.limit
    cell_text = number if with_numbers else None
    tiles = [Tile(short(strip.layer), ", ".join(notes), strip.values.T, *shared, False, cell_text)]
    if strip.targets is not None and not np.isnan(strip.targets).all():
        tiles.append(Tile("its target", "", strip.targets.T, *shared, True, cell_text))
    return tiles
