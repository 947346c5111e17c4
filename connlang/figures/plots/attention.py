"""`attention`: for one item, how much each head of a transformer attends to each earlier word."""

from __future__ import annotations

from connlang.base.errors import Mistake, suggest
from connlang.figures.drawing.style import Picture, short
from connlang.figures.drawing.tiles import Tile, mosaic
from connlang.figures.plots.activations import cut_short, message_text, steps_of, title_of
from connlang.figures.selection import DoesNotApply, Selection
from connlang.procedures.attention import as_they_come_in, heads_within
from connlang.procedures.tracing import trace

_MOST_HEADS, _MOST_NAMED = 32, 40


def attention(chosen: Selection) -> Picture:
    with_heads = [group for group in chosen.groups if chosen.simulation(group).network.graph.heads]
    if not with_heads:
        raise DoesNotApply("this network has no `transformer`, and so no attention")
    group = chosen.group if chosen.options.variant else with_heads[0]
    subject = chosen.subject(group)
    simulation, network = subject.simulation, subject.simulation.network
    heads = (
        heads_within(network.graph, chosen.layer(simulation)) if chosen.options.layer else network.graph.heads
    )
    if not heads:
        raise Mistake(f"`{chosen.options.layer}` has no heads", hint=suggest("", network.graph.transformers))
    items = chosen.items(subject, 1)
    if len(items) > 1:
        raise Mistake("this figure shows one sentence at a time")
    (item,), tiles = items, []
    ticks = trace(subject, item, warns=False)
    for head in heads[:_MOST_HEADS]:
        shares = ticks.attention(network.graph, head)
        names = as_they_come_in(item.words, network.graph.words_behind(head)) or steps_of(simulation, items)
        shown = names if len(names) <= _MOST_NAMED else [str(n) for n in range(1, len(names) + 1)]
        tiles.append(Tile(short(head, 40), "", shares, shown, shown, 1, starts_row=head.endswith(".head1")))
    note = "A row is the tick at which its word comes in, and has that tick's attention to each word so far."
    if not network.hears_words or len(names) > _MOST_NAMED:
        note = "A row is a tick, and has its attention to each tick so far."
    note += f" Message: {message_text(item)}." if item.message and network.takes_messages else ""
    note += cut_short(chosen, simulation, items)
    if len(heads) > _MOST_HEADS:
        note += f" Only {_MOST_HEADS} of {len(heads):,} heads are shown; `layer` picks a block."
    note += f" From {chosen.whose(group, subject.number)}."
    title = f"{chosen.name}: attention in “{title_of(simulation, item)}”"
    return mosaic(tiles, title, note, ("0", "share of attention", "1"))
