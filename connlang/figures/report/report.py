"""The report: one web page that needs no other file and no network."""

from __future__ import annotations

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import SequenceMatcher
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pandas as pd

from connlang.base.atomic import replacing
from connlang.base.errors import ConnlangWarning, counted
from connlang.base.files import decode
from connlang.evaluation.results.intervals import interval_text, number_text
from connlang.figures.diagram.diagram import Arrow, arrows_of
from connlang.figures.drawing.style import japanese_font
from connlang.figures.plots.contrast import claimed
from connlang.figures.plots.curves import main_measures
from connlang.figures.plots.regions import has_regions
from connlang.figures.registry import plot
from connlang.figures.report.stepper import stepper
from connlang.figures.rows import tests_of
from connlang.figures.selection import GROUP, DoesNotApply, Options, Selection
from connlang.model.protocol.produce import Produce
from connlang.runs.job import single_threaded_blas
from connlang.runs.outputs import make_way, refuse_to_replace, signed
from connlang.runs.store.folder import table_path
from connlang.runs.store.manifest import place_of
from connlang.runs.store.reader import SavedRun
from connlang.runs.store.start_file import taken_text
from connlang.runs.store.stored_corpus import CorpusLost

_MOST_DIAGRAMS, _MOST_CONTRASTS, _MOST_SAMPLED_GROUPS = 4, 6, 12
_RIGHT_SAMPLES, _WRONG_SAMPLES, _MOST_WORDS = 3, 6, 30
_SAID = ("message", "sentence", "produced", "exact", "meaning", "mistake")


class Shown(NamedTuple):
    """A figure in the report. `command` draws the figure again."""

    kind: str
    title: str
    address: str
    command: str


def write_report(run: SavedRun, path: Path) -> None:
    chosen = Selection(run, Options())
    with replacing(refuse_to_replace(path)) as partial:
        facts = _facts(chosen)
        text = files("connlang.figures.report").joinpath("report.html").read_text(encoding="utf-8")
        environment = jinja2.Environment(
            autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
        environment.filters |= {
            "number": number_text,
            "interval": interval_text,
            "counted": counted,
            "place": lambda variant, swept: place_of(variant, swept, run.manifest.has_variants),
            "taken": taken_text,
        }
        template = environment.from_string(text)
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
        message = f"warning: the {part} is left out, since {lost.diagnostics[0].message}"
        warnings.warn(message, ConnlangWarning, stacklevel=2)


def _facts(chosen: Selection) -> dict[str, Any]:
    run, steps = chosen.run, None
    with single_threaded_blas(), _if_possible("stepper"):
        steps = stepper(chosen)
    model, contents = run.manifest.sources.model, dict(run.contents.snapshot.contents)
    texts = sorted(
        (key for key in contents if key == model or key.endswith((".conn", ".lang"))), key=model.__ne__
    )
    return {
        "manifest": run.manifest,
        "outcome": chosen.outcome,
        "sources": {key: decode(key, contents[key]).text for key in texts},
        "averages": _averages(chosen),
        "diagrams": list(islice(_diagrams(chosen), _MOST_DIAGRAMS)),
        "figures": list(_figures(chosen)),
        "productions": list(_productions(chosen)),
        "stepper": steps,
    }


def _shown(chosen: Selection, kind: str, **options: Any) -> Iterator[Shown]:
    """The figure, if it applies."""
    with _if_possible(f"figure `{kind}`"):
        picture = plot(chosen.run, kind, **options)
        address = "data:image/svg+xml;base64," + base64.b64encode(picture.encoded("svg")).decode()
        flags = [f"--swept {name}={value}" for name, value in options.pop("swept", {}).items()]
        flags += [f"--{name} {value}" for name, value in options.items()]
        yield Shown(kind, str(picture.get_label()), address, " ".join(["connlang plot RUN", kind, *flags]))


def _diagrams(chosen: Selection) -> Iterator[Shown]:
    """One for each different wiring."""
    drawn = set[frozenset[Arrow]]()
    for group in chosen.groups:
        if (wiring := frozenset(arrows_of(chosen.simulation(group).network.graph))) not in drawn:
            yield from _shown(
                chosen, "diagram", **({"variant": group.variant, "swept": group.swept} if drawn else {})
            )
            drawn.add(wiring)


def _figures(chosen: Selection) -> Iterator[Shown]:
    yield from _shown(chosen, "published")
    if set(chosen.varied) - {"variant"}:
        yield from _shown(chosen, "result")
    yield from _shown(chosen, "learning")
    pairs = [(group, test) for group in chosen.groups for test in chosen.simulation(group).tests]
    contrasted = list(dict.fromkeys(test for group, test in pairs if claimed(chosen, group, test)))
    for options in [{"test": test} for test in contrasted[:_MOST_CONTRASTS]] or [{}]:
        yield from _shown(chosen, "contrast", **options)
    yield from _shown(chosen, "scatter")
    for test in list(dict.fromkeys(t.name for _, t in tests_of(chosen) if has_regions(t)))[:_MOST_CONTRASTS]:
        yield from _shown(chosen, "regions", test=test)
    hears = chosen.simulation(chosen.group).network.hears_words
    own = (
        ["meaning", "surprisal", "clusters", "components"]
        if hears
        else ["timecourse", "boundary", "recoding"]
    )
    own += [] if hears or chosen.simulation(chosen.group).network.codings else ["error_surface"]
    for kind in (*own, "activations", "weights", "weight_change"):
        yield from _shown(chosen, kind)


def _averages(chosen: Selection) -> dict[tuple[str, str], dict[int, Any]]:
    """The main measures of each test, by group."""
    found: dict[str, dict[str, dict[int, Any]]] = {}
    for each in chosen.outcome.averages:
        if each.filled:
            found.setdefault(each.test, {}).setdefault(each.measure, {})[each.group] = each
    return {(test, name): own[name] for test, own in found.items() for name in main_measures(own)}


def _productions(chosen: Selection) -> Iterator[dict[str, Any]]:
    for test in chosen.run.tests:
        held = chosen.outcome.tables[table_path(test)]
        tests = [chosen.simulation(group).tests.get(test) for group in chosen.groups]
        if not any(each and isinstance(each.options, Produce) for each in tests):
            continue
        frame = chosen.at_checkpoint(chosen.table(table_path(test), [name for name in _SAID if name in held]))
        for place, rows in islice(frame.groupby(GROUP), _MOST_SAMPLED_GROUPS):
            label = chosen.label(chosen.groups[int(str(place))]) if len(chosen.groups) > 1 else ""
            yield {"test": test, "group": label} | _samples(rows.reindex(columns=["subject", *_SAID]))


def _samples(rows: pd.DataFrame) -> dict[str, Any]:
    """The grammar judges where there is one; else a sentence is right if it is the target's."""
    right = rows["meaning"].astype("boolean").fillna(rows["exact"].astype("boolean"))
    wrong = ~right.fillna(True).astype(bool)
    rows = rows.assign(verdict=rows["mistake"].astype(object).fillna("not the target").where(wrong, "right"))
    rows.loc[right.isna(), "verdict"] = "not judged"
    distinct = rows.assign(wrong=wrong).drop_duplicates(["message", "produced"])
    errors = distinct[distinct["wrong"]]
    # Each kind of mistake is shown once before any is shown twice.
    errors = errors.iloc[errors.groupby("verdict").cumcount().argsort(kind="stable")[:_WRONG_SAMPLES]]
    picked = pd.concat([errors, distinct[~distinct["wrong"]].head(_RIGHT_SAMPLES)])
    samples = picked.astype(object).where(picked.notna(), "").to_dict("records")
    return {
        "count": len(rows),
        "wrong": int(wrong.sum()),
        "mistakes": rows["verdict"][wrong].value_counts().to_dict(),
        "samples": [each | _words(each["produced"], each["sentence"], each["wrong"]) for each in samples],
    }


def _words(produced: str, target: str, is_wrong: bool) -> dict[str, Any]:
    """Each word, and whether it is one by which a wrong sentence departs from its target."""
    said, wanted = produced.split(), target.split()
    blocks = SequenceMatcher(None, said, wanted, autojunk=False).get_matching_blocks()
    shared = {block.a + step for block in blocks for step in range(block.size)}
    words = [(word, is_wrong and n not in shared) for n, word in enumerate(said[:_MOST_WORDS])]
    return {"words": words, "more": len(said) - len(words)}


def _font_for(page: str) -> str | None:
    """The page's Japanese characters as a web font, for a reader whose machine has none."""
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
