"""`meaning`: what the network takes a sentence to mean, word by word, with a panel for each role."""

from __future__ import annotations

import numpy as np

from connlang.base.errors import Mistake, counted
from connlang.evaluation.procedures.comprehend import MeaningReader, fillers_of
from connlang.evaluation.test_network import TestNetwork
from connlang.figures.drawing.style import PALE, Picture, look, name_ticks, panels, short
from connlang.figures.selection import DoesNotApply, Selection
from connlang.model.protocol.procedures import Comprehend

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
    cosines, roles = reader.cosines(seen.activations), reader.roles[:_MOST_PANELS]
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
        lines = np.nan_to_num(cosines[:, number])
        ranked = np.argsort(-(lines.max(0) + lines[-1]), kind="stable")[:_MOST_LINES]
        axes.plot(lines[:, ranked[_MOST_NAMED:]], color=PALE, linewidth=0.7)
        named = [
            axes.plot(lines[:, each], markersize=4, **look(n))[0]
            for n, each in enumerate(ranked[:_MOST_NAMED])
        ]
        key = axes.legend(named, ["x"] * len(named), loc="best", fontsize=7)
        for text, concept in zip(key.get_texts(), ranked, strict=False):
            text.set_text(short(reader.concepts[concept]))
        name_ticks(axes, item.words, width - 0.7)
        heading = f"{role} (meant: {meant[role]})" if role in meant else role
        axes.set(
            title=short(heading, 44),
            ylabel="cosine with the concept",
            ylim=(min(0, lines.min()) - 0.03, 1.03),
        )
    return picture
