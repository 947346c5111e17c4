"""The numbers behind the report's stepper."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from connlang.corpus.items import Item
from connlang.figures.activations import MOST_PATTERNS, first_patterns, message_text, steps_of, strips
from connlang.figures.anatomy import pathways
from connlang.figures.selection import Selection
from connlang.plan.data import Reals
from connlang.training.participant import Participant

_SENTENCES, _MOST_NAMED, _MOST_NUMBERED = 6, 24, 200


def stepper(chosen: Selection) -> dict[str, Any]:
    """A few sentences, or one round of patterns, through the first network."""
    participant = chosen.participant(chosen.group)
    hears = participant.simulation.network.hears_words
    items, more = (
        (chosen.items(participant, _SENTENCES), "")
        if hears
        else first_patterns(chosen, participant, MOST_PATTERNS)
    )
    title = f"the first {MOST_PATTERNS} patterns" if more else "patterns"
    return {
        "whose": chosen.whose(chosen.group, participant.number),
        "hears": hears,
        "rounds": [
            _round(participant, each, title) for each in ([[item] for item in items] if hears else [items])
        ],
    }


def _round(participant: Participant, items: Sequence[Item], title: str) -> dict[str, Any]:
    network = participant.simulation.network
    ways = pathways(network).layers
    layers = [
        {
            "name": strip.layer,
            "size": strip.size,
            "pathway": ways.get(strip.layer, ""),
            "speaks": strip.layer == network.plan.output,
            "labels": strip.labels,
            "limit": strip.limit,
            "values": _rounded(strip.values),
            "targets": None if strip.targets is None else _rounded(strip.targets),
        }
        for strip in strips(participant, items, _MOST_NAMED, _MOST_NUMBERED)
    ]
    return {
        "title": " ".join(items[0].words) or title,
        "message": message_text(items[0]),
        "steps": steps_of(participant.simulation, items),
        "layers": layers,
    }


def _rounded(values: Reals) -> list[list[float | None]]:
    """JSON has no number that is not finite."""
    return [[round(value, 3) if np.isfinite(value) else None for value in row] for row in values.tolist()]
