"""The figures that a report holds."""

from __future__ import annotations

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, NamedTuple

from connlang.base.errors import Diagnostic, warn
from connlang.figures.declared import declared_figures
from connlang.figures.diagram.diagram import Arrow, arrows_of
from connlang.figures.drawing.style import Picture
from connlang.figures.plots.contrast import claimed
from connlang.figures.plots.regions import has_regions
from connlang.figures.registry import plot
from connlang.figures.rows import tests_of
from connlang.figures.selection import DoesNotApply, Selection
from connlang.runs.store.stored_corpus import CorpusLost

_MOST_CONTRASTS = 6


class Shown(NamedTuple):
    """A figure in the report. `command` draws it again, and `caption` is one that it does not show itself."""

    kind: str
    title: str
    address: str
    command: str
    pixels: int
    caption: str


@contextmanager
def if_possible(part: str) -> Iterator[None]:
    """Leaves out a part that does not apply to the model or, with a warning, whose items are lost."""
    try:
        yield
    except DoesNotApply:
        pass
    except CorpusLost as lost:
        message = f"the {part} is left out, since {lost.diagnostics[0].message}"
        warn([Diagnostic(message, severity="warning")])


def _shown(chosen: Selection, kind: str, **options: Any) -> Iterator[Shown]:
    """Yields the figure, if it applies."""
    with if_possible(f"figure `{kind}`"):
        picture = plot(chosen.run, kind, **options)
        flags = [f"--swept {name}={value}" for name, value in options.pop("swept", {}).items()]
        flags += [f"--{name} {value}" for name, value in options.items()]
        yield _embedded(kind, picture, " ".join(["connlang plot RUN", kind, *flags]))


def _embedded(name: str, picture: Picture, command: str) -> Shown:
    address = "data:image/svg+xml;base64," + base64.b64encode(picture.outlined()).decode()
    pixels, caption = round(96 * picture.get_figwidth()), "" if picture.shows_caption else picture.caption
    return Shown(name, str(picture.get_label()), address, command, pixels, caption)


def diagrams(chosen: Selection) -> Iterator[Shown]:
    """Yields a diagram for each different wiring."""
    drawn = set[frozenset[Arrow]]()
    for group in chosen.groups:
        if (wiring := frozenset(arrows_of(chosen.simulation(group).network.graph))) not in drawn:
            yield from _shown(
                chosen, "diagram", **({"variant": group.variant, "swept": group.swept} if drawn else {})
            )
            drawn.add(wiring)


def declared(chosen: Selection) -> Iterator[Shown]:
    """Yields the figures that the model declares."""
    for name, picture in declared_figures(chosen.run):
        yield _embedded(name, picture, f"connlang plot RUN {name}")


def figures(chosen: Selection) -> Iterator[Shown]:
    yield from _shown(chosen, "published")
    tabled = list(dict.fromkeys(each.name for each in chosen.outcome.results if each.cell))
    for name in tabled[:_MOST_CONTRASTS]:
        yield from _shown(chosen, "result", result=name)
    if set(chosen.varied) - {"variant"} and not tabled:
        yield from _shown(chosen, "result")
    for name in islice(_differently_fitted(chosen), _MOST_CONTRASTS):
        yield from _shown(chosen, "partial_effects", result=name)
    trains = any(chosen.simulation(group).stages for group in chosen.groups)
    if trains:
        yield from _shown(chosen, "learning")
    pairs = [(group, test) for group in chosen.groups for test in chosen.simulation(group).tests]
    contrasted = list(dict.fromkeys(test for group, test in pairs if claimed(chosen, group, test)))
    for options in [{"test": test} for test in contrasted[:_MOST_CONTRASTS]] or [{}]:
        yield from _shown(chosen, "contrast", **options)
    yield from _shown(chosen, "scatter")
    for test in list(dict.fromkeys(t.name for _, t in tests_of(chosen) if has_regions(t)))[:_MOST_CONTRASTS]:
        yield from _shown(chosen, "regions", test=test)
    for test in list(dict.fromkeys(t.name for _, t in tests_of(chosen) if t.turns))[:_MOST_CONTRASTS]:
        yield from _shown(chosen, "lesions", test=test)
    hears = chosen.simulation(chosen.group).network.hears_words
    own = (
        ["meaning", "surprisal", "clusters", "components"]
        if hears
        else ["timecourse", "slices", "boundary", "recoding"]
    )
    own += [] if hears or chosen.simulation(chosen.group).network.codings else ["error_surface"]
    for kind in own:
        yield from _shown(chosen, kind)
    yield from _memory_cells(chosen)
    for kind in ("attention", "similarity", "activations", "weights"):
        yield from _shown(chosen, kind)
    if trains:
        yield from _shown(chosen, "weight_change")


def _memory_cells(chosen: Selection) -> Iterator[Shown]:
    """Yields the course of the first LSTM's cells along an item."""
    for group in chosen.groups:
        if cells := [
            name for name in chosen.simulation(group).network.graph.recordable if name.endswith(".cell")
        ]:
            which = {"variant": group.variant} if chosen.run.manifest.has_variants else {}
            yield from _shown(chosen, "timecourse", layer=cells[0], **which)
            return


def _differently_fitted(chosen: Selection) -> Iterator[str]:
    """Yields the name of each result that is the first to have some set of predictors."""
    seen = set[frozenset[str]]()
    for name in dict.fromkeys(each.name for each in chosen.outcome.results):
        fits = [
            fit
            for each in chosen.outcome.results
            if each.name == name
            for fit in each.fits
            if fit.role == "full"
        ]
        if own := {frozenset([fit.outcome, *(c.term for c in fit.coefficients)]) for fit in fits} - seen:
            seen |= own
            yield name
