"""The report: one web page that needs no other file and no network."""

from __future__ import annotations

import base64
import io
from itertools import islice
from pathlib import Path
from typing import Any

import jinja2
import pygments
from markupsafe import Markup
from pygments.formatters import HtmlFormatter

from connlang.base.atomic import replacing
from connlang.base.errors import counted
from connlang.base.files import decode
from connlang.claims.number_text import interval_text, mean_text, over_text
from connlang.executors.threads import single_threaded_blas
from connlang.figures.drawing.style import japanese_font
from connlang.figures.fit_tables import fit_tables
from connlang.figures.report import about, gallery, tables
from connlang.figures.report.samples.sections import samples
from connlang.figures.report.stepper.stepper import StepperExtent, stepper
from connlang.figures.result_tables import best_settings, place_in_table
from connlang.figures.selection import FigureOptions, Selection
from connlang.runs.command import command_of
from connlang.runs.store.outputs import make_way, refuse_to_replace, signed
from connlang.runs.store.reader import SavedRun
from connlang.runs.store.start_file import taken_text
from connlang.syntax.highlighting import ConnLexer, LangLexer

_MOST_DIAGRAMS, _MOST_FITS = 4, 24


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


def _stepper(chosen: Selection, extent: StepperExtent) -> dict[str, Any] | None:
    if chosen.simulation(chosen.groups[0]).network.is_absent:
        return None
    with single_threaded_blas(), gallery.if_possible("stepper"):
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
        "best": list(best_settings(chosen.outcome.results, run.manifest.has_variants)),
        "means": list(tables.means(chosen)),
        "meanings": tables.meanings(chosen),
        "diagrams": list(islice(gallery.diagrams(chosen), _MOST_DIAGRAMS)),
        "own_figures": list(gallery.declared(chosen)),
        "figures": list(gallery.figures(chosen)),
        "samples": samples(chosen),
    }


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
