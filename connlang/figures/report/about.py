"""What the report says of a run before any result: what the model is, and what was run."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import PurePath

from connlang.base.errors import counted
from connlang.figures.selection import Selection
from connlang.model.data.source_options import Generate, Mix, Read
from connlang.runs.command import portable_settings
from connlang.study.simulation import Simulation
from connlang.syntax.value_nodes import Literal, Name


def opening_comment(text: str) -> list[str]:
    """Returns the paragraphs of a model's first comment, without the commands that it says to try."""
    lines = takewhile(lambda line: line.startswith("#"), map(str.strip, text.strip().splitlines()))
    paragraphs = re.split(r"\n\s*\n", "\n".join(line.lstrip("#") for line in lines))
    described = (re.split(r"^\s*Try:", each, flags=re.MULTILINE)[0] for each in paragraphs)
    return [" ".join(each.split()) for each in described if each.strip()]


def what_ran(chosen: Selection) -> dict[str, str]:
    """Returns the facts of a run by heading. Training and parameters are those of the first group."""
    manifest, simulation = chosen.run.manifest, chosen.simulation(chosen.groups[0])
    counts = sorted({group.subjects for group in manifest.groups})
    each = "" if len(manifest.groups) == 1 else f" in each of {len(manifest.groups):,} settings"
    fewest = f"{counts[0]:,} to " if len(counts) > 1 else ""
    facts = {
        "Subjects": f"{fewest}{counts[-1]:,}{each}, from seed {manifest.seed}",
        "Variants": _listed(group.variant for group in manifest.groups) if manifest.has_variants else "",
        "Swept": "; ".join(f"{name} = {_listed(values)}" for name, values in manifest.sweep.items()),
        "Set for this run": _listed(f"{name}={value}" for name, value in portable_settings(manifest).items()),
        "Drawn for each subject": _listed(simulation.drawn),
        "Training": "; then ".join(_stages(simulation)) or "none",
        "Parameters": _listed(
            _parameters(simulation, {*manifest.sweep, *manifest.parameters, *simulation.drawn})
        ),
    }
    if simulation.network.is_absent:
        facts |= {"Subjects": "", "Training": ""}
    if len(manifest.groups) > 1:
        first = chosen.label(chosen.groups[0])
        facts |= {f"{name} ({first})": facts.pop(name) for name in ("Training", "Parameters")}
    return {heading: text for heading, text in facts.items() if text}


def _listed(names: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(names))


def _parameters(simulation: Simulation, shown: set[str]) -> Iterator[str]:
    """Yields the parameters that hold one plain value."""
    parameters = simulation.parameter_values
    for name in parameters.names:
        if name not in shown and isinstance(value := parameters.held(name), Literal | Name):
            yield f"{name}={value}"


def _stages(simulation: Simulation) -> Iterator[str]:
    for stage in simulation.stages:
        length = (
            counted(stage.epochs, "epoch")
            if stage.epochs is not None
            else counted(stage.updates or 0, "update")
        )
        source = _source(simulation, stage.corpus)
        yield f"{length} on {stage.corpus}" + (f" ({source})" if source else "")


def _source(simulation: Simulation, corpus: str) -> str:
    match simulation.definitions[corpus]:
        case Generate(grammar=grammar, language=languages):
            named = _listed(each.name for each in languages or ()) or "the first language"
            return f"{named} of the grammar {PurePath(str(grammar.value)).stem}"
        case Read(file=file):
            return f"the file {PurePath(str(file.value)).name}"
        case Mix(corpora=parts):
            return " and ".join(
                dict.fromkeys(filter(None, (_source(simulation, each.name) for each in parts)))
            )
    return ""
