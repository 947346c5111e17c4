"""The numbers behind the report's stepper."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from connlang.corpus.items import Item
from connlang.figures.diagram.pathways import pathways
from connlang.figures.plots.activations import (
    MOST_PATTERNS,
    first_patterns,
    has_ticks,
    message_text,
    steps_of,
    strips,
    title_of,
)
from connlang.figures.selection import Selection
from connlang.ir.arrays import Reals
from connlang.training.subject import Subject

_SENTENCES, _MOST_NAMED, _MOST_NUMBERED = 6, 24, 200


def stepper(chosen: Selection) -> dict[str, Any]:
    """A few sentences, or one round of patterns, through the first network."""
    subject = chosen.subject(chosen.group)
    network, hears = subject.simulation.network, has_ticks(subject.simulation)
    items, more = (
        (chosen.items(subject, _SENTENCES), "") if hears else first_patterns(chosen, subject, MOST_PATTERNS)
    )
    title = f"the first {MOST_PATTERNS} patterns" if more else "patterns"
    return {
        "whose": chosen.whose(chosen.group, subject.number),
        "hears": network.hears_words,
        "predicts": network.predicts_words,
        "step": "Time" if network.graph.settle else "Tick" if hears else "Pattern",
        "rounds": [
            _round(subject, each, title) for each in ([[item] for item in items] if hears else [items])
        ],
    }


def _round(subject: Subject, items: Sequence[Item], title: str) -> dict[str, Any]:
    network = subject.simulation.network
    ways = pathways(network).layers
    layers = [
        {
            "name": strip.layer,
            "size": strip.size,
            "pathway": ways.get(strip.layer, ""),
            "speaks": strip.layer == network.output,
            "labels": strip.labels,
            "limit": strip.limit,
            "values": _rounded(strip.values),
            "targets": None if strip.targets is None else _rounded(strip.targets),
        }
        for strip in strips(subject, items, _MOST_NAMED, _MOST_NUMBERED)
    ]
    return {
        "title": title_of(subject.simulation, items[0]) if has_ticks(subject.simulation) else title,
        "message": message_text(items[0]),
        "steps": steps_of(subject.simulation, items),
        "layers": layers,
    }


def _rounded(values: Reals) -> list[list[float | None]]:
    """JSON has no number that is not finite."""
    return [[round(value, 3) if np.isfinite(value) else None for value in row] for row in values.tolist()]
