"""The kinds of figure, and the options that each takes."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from typing import Any, NamedTuple

from connlang.base.errors import Mistake, listing, suggest
from connlang.base.whole_numbers import whole_number
from connlang.executors.threads import single_threaded_blas
from connlang.figures.diagram.diagram import diagram
from connlang.figures.drawing.style import Picture, styled
from connlang.figures.finish import FINISHING, Finish
from connlang.figures.plots import (
    activations,
    attention,
    competitors,
    contrast,
    curves,
    lesions,
    meaning,
    partial_effects,
    patterns,
    published,
    regions,
    results,
    scatter,
    similarity,
    states,
    surface,
    surprisal,
    timecourse,
    weights,
)
from connlang.figures.selection import DoesNotApply, FigureOptions, Selection
from connlang.model.settings import as_text
from connlang.runs.store.reader import SavedRun


class Kind(NamedTuple):
    """A kind of figure. Every kind also takes `variant`, `swept` and the options of `Finish`."""

    draw: Callable[[Selection], Picture]
    options: str


def _diagram(chosen: Selection) -> Picture:
    place = f": {chosen.label(chosen.group)}" if len(chosen.run.manifest.groups) > 1 else ""
    return diagram(chosen.simulation(chosen.group).network, chosen.name + place)


KINDS: Mapping[str, Kind] = {
    "diagram": Kind(_diagram, ""),
    "learning": Kind(curves.learning, "test measure layer subject"),
    "weight_change": Kind(curves.weight_change, "layer subject"),
    "activations": Kind(activations.activations, "sentence message event test layer subject update"),
    "attention": Kind(attention.attention, "sentence message event test layer subject update"),
    "timecourse": Kind(timecourse.timecourse, "sentence message event test layer subject update"),
    "slices": Kind(competitors.slices, "sentence test layer cycle subject"),
    "meaning": Kind(meaning.meaning, "sentence message test subject update"),
    "weights": Kind(weights.weights, "layer subject update"),
    "error_surface": Kind(surface.error_surface, "weights subject update"),
    "boundary": Kind(patterns.boundary, "test subject update"),
    "recoding": Kind(patterns.recoding, "test layer subject update"),
    "clusters": Kind(states.clusters, "test layer subject update"),
    "components": Kind(states.components, "sentence message event test layer subject update"),
    "similarity": Kind(similarity.similarity, "test subject update"),
    "surprisal": Kind(surprisal.surprisal, "sentence message event test subject update"),
    "contrast": Kind(contrast.contrast, "test measure by where subject update"),
    "result": Kind(results.results, "result by update"),
    "regions": Kind(regions.regions, "test measure by where subject update"),
    "scatter": Kind(scatter.scatter, "test measure against where subject update"),
    "lesions": Kind(lesions.lesions, "test measure where subject update"),
    "partial_effects": Kind(partial_effects.partial_effects, "result"),
    "published": Kind(published.published, ""),
}
_OF_ROWS = (
    "contrast",
    "result",
    "regions",
    "scatter",
    "partial_effects",
    "published",
)  # these need no network


def plot(run: SavedRun, kind: str, **options: object) -> Picture:
    if not isinstance(kind, str) or kind not in KINDS:
        raise Mistake(f"there is no figure `{kind}`", hint=suggest(str(kind), KINDS))
    given = {option: value for option, value in options.items() if value is not None}
    taken = [*KINDS[kind].options.split(), "variant", "swept", *FINISHING]
    for option in given:
        if option not in taken:
            exists = option in (each.name for each in fields(FigureOptions))
            hint = f"it takes {listing(taken)}" if exists else suggest(option, taken)
            raise Mistake(f"`{kind}` has no option `{option}`", hint=hint)
    finish = Finish.of({name: given.pop(name) for name in FINISHING if name in given})
    chosen = Selection(run, checked_options(given))
    if kind not in _OF_ROWS and chosen.simulation(chosen.groups[0]).network.is_absent:
        raise DoesNotApply(f"`{kind}` shows a network, and this run has none", hint=suggest("", _OF_ROWS))
    with styled(), single_threaded_blas():
        return finish.applied(KINDS[kind].draw(chosen))


def checked_options(given: Mapping[str, object]) -> FigureOptions:
    return FigureOptions(
        **{option: _read(option, value) for option, value in given.items() if value is not None}
    )


def _read(option: str, value: object) -> Any:
    """Returns an option's checked value.

    Several values may come as a list or, but for sentences and messages, with commas between them.
    """
    if option in ("subject", "update"):
        return whole_number(value, f"the {option}", int(option == "subject"), 10**12)
    if option == "swept":
        if not isinstance(value, Mapping):
            raise Mistake('`swept` gives a value for each name, such as {"hidden_size": 10}')
        return {str(name): as_text(each) for name, each in value.items()}
    parts = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if option == "cycle":
        parts = [str(part) if isinstance(part, int) else part for part in parts]
    if not parts or not all(isinstance(part, str) and part.strip() for part in parts):
        raise Mistake(f"`{option}` needs text, not {value!r}")
    texts = [unicodedata.normalize("NFC", str(part).strip()) for part in parts]
    if option in ("sentence", "message"):
        return tuple(texts)
    joined = ", ".join(texts)
    return tuple(name.strip() for name in joined.split(",")) if option == "variant" else joined
