"""Draws a figure by its name, from the options that its kind takes."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from connlang.base.errors import Mistake, listing, suggest, warn
from connlang.base.whole_numbers import whole_number
from connlang.claims.statistic import ITEMS, SUBJECTS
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
from connlang.study.figure_kinds import FIGURE_KINDS, OPTION_NAMES


def _diagram(chosen: Selection) -> Picture:
    place = f": {chosen.label(chosen.group)}" if len(chosen.run.manifest.groups) > 1 else ""
    return diagram(chosen.simulation(chosen.group).network, chosen.name + place)


# What draws each of the `FIGURE_KINDS`.
KINDS: Mapping[str, Callable[[Selection], Picture]] = {
    "diagram": _diagram,
    "learning": curves.learning,
    "weight_change": curves.weight_change,
    "activations": activations.activations,
    "attention": attention.attention,
    "timecourse": timecourse.timecourse,
    "slices": competitors.slices,
    "meaning": meaning.meaning,
    "weights": weights.weights,
    "error_surface": surface.error_surface,
    "boundary": patterns.boundary,
    "recoding": patterns.recoding,
    "clusters": states.clusters,
    "components": states.components,
    "similarity": similarity.similarity,
    "surprisal": surprisal.surprisal,
    "contrast": contrast.contrast,
    "result": results.results,
    "regions": regions.regions,
    "scatter": scatter.scatter,
    "lesions": lesions.lesions,
    "partial_effects": partial_effects.partial_effects,
    "published": published.published,
}
_OF_ROWS = (
    "contrast",
    "result",
    "regions",
    "scatter",
    "partial_effects",
    "published",
)  # these need no network


def plot(run: SavedRun, name: str, **options: object) -> Picture:
    """Draws a kind of figure, or one that the model declares. The options replace those that it has there."""
    declared = run.manifest.figures.get(name) if isinstance(name, str) else None
    if not isinstance(name, str) or (kind := declared.kind if declared else name) not in KINDS:
        hint = suggest(str(name), [*run.manifest.figures, *KINDS])
        raise Mistake(f"there is no figure `{name}`", hint=hint)
    given = {option: value for option, value in options.items() if value is not None}
    taken = [each.name for each in FIGURE_KINDS[kind].signature.options]
    for option in given:
        if option not in taken:
            hint = f"it takes {listing(taken)}" if option in OPTION_NAMES else suggest(option, taken)
            raise Mistake(f"`{kind}` has no option `{option}`", hint=hint)
    if declared:
        given = _with_declared(declared.options, given)
    finish = Finish.of({name: given.pop(name) for name in FINISHING if name in given})
    chosen = Selection(run, checked_options(given))
    if kind not in _OF_ROWS and chosen.simulation(chosen.groups[0]).network.is_absent:
        raise DoesNotApply(f"`{kind}` shows a network, and this run has none", hint=suggest("", _OF_ROWS))
    with styled(), single_threaded_blas():
        picture = finish.applied(KINDS[kind](chosen))
    if unused := chosen.wording.unused():
        if not declared:
            raise unused
        # It may be a variant that was not run, and the figure is still worth having.
        warn([replace(each, severity="warning") for each in unused.diagnostics])
    return picture


def _with_declared(declared: Mapping[str, object], given: Mapping[str, object]) -> dict[str, object]:
    """Returns a declared figure's options with others in their place. Labels and swept values are added."""
    options = dict(declared)
    for name, value in given.items():
        own = options.get(name)
        options[name] = {**own, **value} if isinstance(own, Mapping) and isinstance(value, Mapping) else value
    return options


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
    if option == "labels":
        if not isinstance(value, Mapping) or not all(isinstance(each, str) for each in value.values()):
            raise Mistake('`labels` gives text for each name, such as {"orc": "Object relative"}')
        return {_normal(name): unicodedata.normalize("NFC", each) for name, each in value.items()}
    parts: list[Any] = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if option == "cycle":
        parts = [str(part) if isinstance(part, int) else part for part in parts]
    elif option == "order":
        parts = value.split(",") if isinstance(value, str) else list(map(_normal, parts))
    elif option == "by":
        parts = [f"[{', '.join(map(str, p))}]" if isinstance(p, list | tuple) else p for p in parts]
    if not parts or not all(isinstance(part, str) and part.strip() for part in parts):
        raise Mistake(f"`{option}` needs text, not {value!r}")
    texts = list(map(_normal, parts))
    if option in ("sentence", "message", "order"):
        return tuple(texts)
    joined = ", ".join(texts)
    names = tuple(name.strip() for name in joined.split(","))
    if option == "over" and not {*names} <= {SUBJECTS, ITEMS}:
        raise Mistake(f"`over` is `{SUBJECTS}`, `{ITEMS}` or both, not `{joined}`")
    return names if option in ("variant", "over") else joined


def _normal(text: object) -> str:
    return unicodedata.normalize("NFC", str(text).strip())
