"""`meaning`: what the network takes a sentence to mean, word by word, with a panel for each role."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from connlang.base.errors import Mistake, counted
from connlang.figures.drawing.layout import name_ticks, panels
from connlang.figures.drawing.style import PALE, Picture, look, short
from connlang.figures.selection import DoesNotApply, Selection
from connlang.ir.arrays import Indices, Reals
from connlang.procedures.comprehend import Comprehend, MeaningReader, fillers_of
from connlang.procedures.test_network import TestNetwork

_MOST_NAMED, _MOST_LINES, _MOST_PANELS = 3, 100, 9


def meaning(chosen: Selection) -> Picture:
    network = chosen.simulation(chosen.group).network
    targets = [each for each in network.graph.targets.values() if isinstance(each.options, Comprehend.scores)]
    if not (targets and network.hears_words) or (
        network.graph.probe and "role" not in network.graph.probe.by
    ):
        raise DoesNotApply("this figure is for a network that `comprehend` can test")
    subject = chosen.subject(chosen.group)
    item, *others = chosen.items(subject, 1, "comprehend")
    if others:
        raise Mistake("this figure shows one sentence at a time")
    reader, meant = MeaningReader(subject, targets[0], [item]), fillers_of(item)
    seen = TestNetwork(subject).observe(
        subject.encoder.encode([item]), np.zeros(1, np.int64), tuple(reader.names)
    )
    roles = reader.roles[:_MOST_PANELS]
    drawn, cosines, lowest = _nearest_lines(reader, seen.activations)
    note = f"A line is a concept. The {_MOST_NAMED} that come nearest are named."
    if len(reader.concepts) > _MOST_LINES:
        note += f" Only the nearest {_MOST_LINES} are drawn."
    if len(reader.roles) > len(roles):
        note += f" Left out: {counted(len(reader.roles) - len(roles), 'more role')}."
    note += f" From {chosen.whose(chosen.group, subject.number)}."
    width = max(3.0, 0.9 + 0.4 * len(item.words))
    title = f"{chosen.name}: the meaning of “{' '.join(item.words)}”"
    picture, all_axes = panels(len(roles), title, note, (width, 2.6), max(1, int(11 // width)))
    for number, (axes, role) in enumerate(zip(all_axes, roles, strict=True)):
        lines, ranked = cosines[:, number], drawn[number]
        axes.plot(lines[:, _MOST_NAMED:], color=PALE, linewidth=0.7)
        named = [axes.plot(line, markersize=4, **look(n))[0] for n, line in enumerate(lines.T[:_MOST_NAMED])]
        key = axes.legend(named, ["x"] * len(named), loc="best", fontsize=7)
        for text, concept in zip(key.get_texts(), ranked, strict=False):
            text.set_text(short(reader.concepts[concept]))
        name_ticks(axes, item.words, are_steps=True)
        heading = f"{role} (meant: {meant[role]})" if role in meant else role
        axes.set(
            title=short(heading, 44),
            ylabel="cosine with the concept",
            ylim=(lowest[number] - 0.03, 1.03),
        )
    return picture


def _nearest_lines(reader: MeaningReader, activations: Mapping[str, Reals]) -> tuple[Indices, Reals, Reals]:
    """Return the concepts to draw [roles, lines], their cosines [ticks, roles, lines] and each axis's bottom.

    Concepts are ranked by their highest cosine plus their last.
    """

    def parts() -> Iterator[Reals]:
        return (np.nan_to_num(reader.cosines(part)) for part in reader.in_parts(activations))

    highest = np.full((len(reader.roles), len(reader.concepts)), -np.inf)
    lowest = np.zeros(len(reader.roles))
    for cosines in parts():
        highest, last = np.maximum(highest, cosines.max(0)), cosines[-1]
        lowest = np.minimum(lowest, cosines.min((0, 2)))
    drawn = np.argsort(-(highest + last), axis=1, kind="stable")[:, :_MOST_LINES]
    return drawn, np.concatenate([np.take_along_axis(each, drawn[None], 2) for each in parts()]), lowest
