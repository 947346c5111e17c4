"""The report: one web page that needs no other file and no network."""

from __future__ import annotations

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pygments
from markupsafe import Markup
from pygments.formatters import HtmlFormatter

from connlang.base.atomic import replacing
from connlang.base.errors import Diagnostic, counted, warn
from connlang.base.files import decode
from connlang.claims.number_text import interval_text, mean_text, over_text
from connlang.executors.threads import single_threaded_blas
from connlang.figures.diagram.diagram import Arrow, arrows_of
from connlang.figures.drawing.style import japanese_font
from connlang.figures.fit_tables import HEADER, fit_tables
from connlang.figures.plots.contrast import claimed
from connlang.figures.plots.regions import has_regions
from connlang.figures.registry import plot
from connlang.figures.report import about, tables
from connlang.figures.report.productions import MISTAKES, productions
from connlang.figures.report.stepper import StepperExtent, stepper
from connlang.figures.result_tables import best_settings, place_in_table
from connlang.figures.rows import tests_of
from connlang.figures.selection import DoesNotApply, FigureOptions, Selection
from connlang.runs.command import command_of
from connlang.runs.store.outputs import make_way, refuse_to_replace, signed
from connlang.runs.store.reader import SavedRun
from connlang.runs.store.start_file import taken_text
from connlang.runs.store.stored_corpus import CorpusLost
from connlang.syntax.highlighting import ConnLexer, LangLexer

_MOST_DIAGRAMS, _MOST_CONTRASTS, _MOST_FITS = 4, 6, 24


class Shown(NamedTuple):
    """A figure in the report. `command` draws the figure again."""

    kind: str
    title: str
    address: str
    command: str
    pixels: int


def write_report(run: SavedRun, path: Path, extent: StepperExtent, for_stepper: FigureOptions) -> None:
    """Writes the page. `for_stepper` may give it items of the user's own."""
    chosen = Selection(run, FigureOptions())
    with replacing(refuse_to_replace(path)) as partial:
        facts = _facts(chosen) | {"stepper": _stepper(Selection(run, for_stepper), extent)}
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("connlang.figures.report", ""),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
        environment.filters |= {
            "mean": mean_text,
            "interval": interval_text,
            "counted": counted,
            "place": lambda variant, swept, cell={}: place_in_table(
                variant, swept, cell, run.manifest.has_variants
            ),
            "over": over_text,
            "left_out": lambda cell: tables.left_out(chosen, cell),
            "taken": taken_text,
        }
        template = environment.get_template("report.html")
        page = template.render(facts, font=_font_for(template.render(facts, font=None)))
        partial.write_bytes(signed(page.encode()))
        make_way(path)


@contextmanager
def _if_possible(part: str) -> Iterator[None]:
    """Leaves out a part that does not apply to the model or, with a warning, whose items are lost."""
    try:
        yield
    except DoesNotApply:
        pass
    except CorpusLost as lost:
        message = f"the {part} is left out, since {lost.diagnostics[0].message}"
        warn([Diagnostic(message, severity="warning")])


def _stepper(chosen: Selection, extent: StepperExtent) -> dict[str, Any] | None:
    if chosen.simulation(chosen.groups[0]).network.is_absent:
        return None
    with single_threaded_blas(), _if_possible("stepper"):
        return stepper(chosen, extent)
    return None


def _facts(chosen: Selection) -> dict[str, Any]:
    run = chosen.run
    model, contents = run.manifest.sources.model, dict(run.contents.snapshot.contents)
    texts = sorted(
        (key for key in contents if key == model or key.endswith((".conn", ".lang"))), key=model.__ne__
    )
    sources = {key: decode(key, contents[key]).text for key in texts}
    grids, listed = tables.results(chosen)
    fits = fit_tables(chosen.outcome.results, run.manifest.has_variants)
    return {
        "manifest": run.manifest,
        "outcome": chosen.outcome,
        "description": about.opening_comment(sources[model]),
        "what_ran": about.what_ran(chosen),
        "command": command_of(run.manifest),
        "sources": {key: _highlighted(key, text) for key, text in sources.items()},
        "source_style": Markup(HtmlFormatter(style="default").get_style_defs(".source")),
        "labels": {each.name: each.label for each in chosen.outcome.results if each.label},
        "result_grids": grids,
        "results": listed,
        "fits": fits[:_MOST_FITS],
        "more_fits": max(0, len(fits) - _MOST_FITS),
        "fit_header": HEADER,
        "best": list(best_settings(chosen.outcome.results, run.manifest.has_variants)),
        "means": list(tables.means(chosen)),
        "meanings": tables.meanings(chosen),
        "mistakes": MISTAKES,
        "diagrams": list(islice(_diagrams(chosen), _MOST_DIAGRAMS)),
        "figures": list(_figures(chosen)),
        "productions": list(productions(chosen)),
    }


def _shown(chosen: Selection, kind: str, **options: Any) -> Iterator[Shown]:
    """Yields the figure, if it applies."""
    with _if_possible(f"figure `{kind}`"):
        picture = plot(chosen.run, kind, **options)
        address = "data:image/svg+xml;base64," + base64.b64encode(picture.encoded("svg")).decode()
        flags = [f"--swept {name}={value}" for name, value in options.pop("swept", {}).items()]
        flags += [f"--{name} {value}" for name, value in options.items()]
        command = " ".join(["connlang plot RUN", kind, *flags])
        yield Shown(kind, str(picture.get_label()), address, command, round(96 * picture.get_figwidth()))


def _diagrams(chosen: Selection) -> Iterator[Shown]:
    """Yields a diagram for each different wiring."""
    drawn = set[frozenset[Arrow]]()
    for group in chosen.groups:
        if (wiring := frozenset(arrows_of(chosen.simulation(group).network.graph))) not in drawn:
            yield from _shown(
                chosen, "diagram", **({"variant": group.variant, "swept": group.swept} if drawn else {})
            )
            drawn.add(wiring)


def _figures(chosen: Selection) -> Iterator[Shown]:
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
    for kind in (*own, "similarity", "activations", "weights"):
        yield from _shown(chosen, kind)
    if trains:
        yield from _shown(chosen, "weight_change")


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


def _highlighted(name: str, text: str) -> Markup:
    lexer = LangLexer() if name.endswith(".lang") else ConnLexer()
    return Markup(pygments.highlight(text, lexer, HtmlFormatter(nowrap=True)))


def _font_for(page: str) -> str | None:
    """Returns the page's Japanese characters as a web font, for a reader whose machine has none."""
    if not (wanted := {code for code in map(ord, set(page)) if code >= 0x2E80}):
        return None
    from fontTools import subset

    options, file = subset.Options(flavor="woff", layout_features=[], hinting=False), io.BytesIO()
    with subset.load_font(japanese_font(), options) as font:
        subsetter = subset.Subsetter(options)
        subsetter.populate(unicodes=wanted)
        subsetter.subset(font)
        subset.save_font(font, file, options)
    return base64.b64encode(file.getvalue()).decode()
