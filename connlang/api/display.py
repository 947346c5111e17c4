"""Models, grammars and results as text, for the terminal and the notebook."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path, PurePosixPath
from typing import Any

from connlang.api.results_text import fit_lines, judgement_lines, result_lines
from connlang.api.text_layout import aligned, wrapped
from connlang.base.errors import counted
from connlang.claims.averages import Average
from connlang.claims.number_text import interval_text, mean_text, over_text
from connlang.figures.result_tables import best_settings, sweep_columns, sweep_rows
from connlang.model.includes import BASE
from connlang.model.network.graph import Link
from connlang.model.stages import Stage
from connlang.runs.command import INSIDE, command_of
from connlang.runs.store.reader import SavedRun
from connlang.runs.store.start_file import taken_text
from connlang.study.check import Study
from connlang.study.simulation import Simulation


def network_facts(simulation: Simulation) -> dict[str, Any]:
    """What `connlang compile --json` prints for each variant."""
    network, graph = simulation.network, simulation.network.graph
    shapes = {weights.name: weights.shape for weights in network.weights}
    return {
        "layers": [
            {"name": name, "kind": layer.kind, "size": layer.size, "source": layer.source}
            for name, layer in graph.layers.items()
        ],
        "order": list(graph.layers),
        "links": [
            {"source": link.source, "target": link.target, "kind": link.options.kind, "delay": link.delay}
            for link in graph.links
        ],
        "weights": {
            name: {"shape": shape, "learned": network.learned_weights(name)} for name, shape in shapes.items()
        },
        "learned_weights": sum(map(network.learned_weights, shapes)),
        "targets": [
            {"layer": name, "kind": target.options.kind, "source": target.source, "loss": target.loss}
            for name, target in graph.targets.items()
        ],
        "inventories": vars(simulation.vocabulary.units),
        "parameters": _parameters(simulation),
        "subjects": simulation.subjects,
        "tests": {name: list(test.columns) for name, test in simulation.tests.items()},
    }


def model_text(study: Study, variant: str) -> str:
    simulation = study.simulation(variant)
    network, graph = simulation.network, simulation.network.graph
    rows: list[tuple[object, ...]] = [("", "layer", "kind", "units", "weights", "from")]
    for number, (name, layer) in enumerate(graph.layers.items(), 1):
        count = sum(network.learned_weights(each.name) for each in network.weights if each.layer == name)
        links = [link for link in graph.links if link.target == name]
        sources = [_source_text(link) for link in links]
        origin = ", ".join(sources or layer.sources)
        rows.append((number, name, layer.kind, f"{layer.size:,}", f"{count:,}" if count else "", origin))
    total = network_facts(simulation)["learned_weights"]
    facts = [
        ("target", f"{name} = {target.options.kind}({target.source or ''}), {target.loss} loss")
        for name, target in graph.targets.items()
    ]
    facts += [("train", _stage_text(stage)) for stage in simulation.stages]
    facts += [("subjects", str(simulation.subjects))]
    listed: dict[str, Collection[str]] = {
        "tests": simulation.tests,
        "variants": study.simulations if list(study.simulations) != [BASE] else (),
        "sweep": [f"{name}=[{', '.join(values)}]" for name, values in study.sweep.items()],
    }
    listed["parameters"] = [
        f"{name}={value}" for name, value in _parameters(simulation).items() if len(value) < 30
    ]
    facts += [(what, ", ".join(found)) for what, found in listed.items() if found]
    if network.is_absent:
        return "\n".join([f"{study.name}, which has no network", "", *aligned(facts[1:])])
    title = f"{study.name}: {counted(len(graph.layers), 'layer')} and {counted(total, 'learned weight')}"
    order = "in the order of computation"
    if graph.wired:
        title, order = f"{study.name}: {counted(len(graph.layers), 'layer')}", "wired by hand"
    return "\n".join([f"{title}, {order}", "", *aligned(rows, (0, 3, 4)), "", *aligned(facts)])


def _parameters(simulation: Simulation) -> dict[str, str]:
    """Returns the values of the `param` statements, without the results."""
    defined = simulation.statements.definitions["param"]
    return {name: text for name, text in simulation.parameters.items() if not defined[name].is_result}


def _source_text(link: Link) -> str:
    if link.strengths:
        return f"{link.source} ({', '.join(f'{name} {value:.3g}' for name, value in link.strengths.items())})"
    bind = " (bind)" if link.is_bind else ""
    delay = " (last tick)" if link.delay else ""
    return f"{link.source}{bind}{delay}"


def _stage_text(stage: Stage) -> str:
    length = (
        counted(stage.updates, "update") if stage.updates is not None else counted(stage.epochs or 0, "epoch")
    )
    return f"{length} on {stage.corpus}, batch={stage.batch}, by {stage.rule.method}"


def grammar_text(grammar: dict[str, Any]) -> str:
    """From what `Grammar.describe` gives."""
    count = "no messages" if grammar["messages"] is None else counted(grammar["messages"], "message")
    kinds = [
        (name, f"{n:,}", "only on request" if name in grammar["on_request"] else "")
        for name, n in grammar["kinds"].items()
    ]
    sections = {
        "classes": _word_lists({f"@{name}": words for name, words in grammar["classes"].items()}),
        "features": _word_lists(grammar["features"]),
        "messages": aligned(kinds, right=(1,)),
    }
    for name, language in grammar["languages"].items():
        shares = [
            (f"{share:.1%}", each or "(no structure)") for each, share in language["structures"].items()
        ]
        shares = shares if any(language["structures"]) else []
        samples = [(item["sentence"], item["message"]) for item in language["samples"]]
        sections[f"language {name}, {counted(language['words'], 'word')}"] = aligned(shares, (0,)) + aligned(
            samples
        )
    blocks = ["\n".join([title, *lines]) for title, lines in sections.items() if lines]
    return "\n\n".join([f"{grammar['name']}: {count}", *blocks])


def _word_lists(lists: dict[str, Sequence[str]], most: int = 12) -> list[str]:
    def shortened(words: Sequence[str]) -> str:
        more = f" and {len(words) - most:,} more" if len(words) > most else ""
        return " ".join(words[:most]) + more

    return aligned([(name, shortened(words)) for name, words in lists.items()])


def run_text(run: SavedRun) -> str:
    manifest, outcome = run.manifest, run.outcome
    has_network = not all(run.simulation(group).network.is_absent for group in manifest.groups)
    of_networks = f", seed {manifest.seed}: means over subjects at the last checkpoint"
    lines = [manifest.name + (of_networks if has_network else ", which has no network")]
    is_sweep = any(len(values) > 1 for values in manifest.sweep.values())
    if is_sweep:
        lines += _sweep_lines(run)
    for number, group in enumerate(manifest.groups):
        failures = [failure for failure in outcome.failures if failure.group == number]
        if is_sweep and not (failures or group.folder in outcome.starts):
            continue
        missing = f", of whom {len(failures):,} diverged and are missing from the means" if failures else ""
        if has_network:
            lines += ["", f"{group.label} ({counted(group.subjects, 'subject')}{missing})"]
        else:
            lines += [group.label] * (len(manifest.groups) > 1)
        if taken := outcome.starts.get(group.folder):
            lines.append(wrapped(taken_text(taken), "  ", "    "))
        lines += (
            []
            if is_sweep
            else averages_text(run, [each for each in outcome.averages if each.group == number])
        )
        if failures:
            lines.append(f"  missing: {', '.join(f'subject {failure.subject}' for failure in failures)}")
            lines.append(wrapped(f"subject {failures[0].subject}: {failures[0].message}", "  ", "    "))
    if listed := [
        each for each in outcome.results if each.cell or not (is_sweep and all(each.swept.values()))
    ]:
        lines += ["", "results", *result_lines(listed, manifest.has_variants)]
    if fits := list(fit_lines(outcome.results, manifest.has_variants)):
        lines += ["", "coefficients", *fits[1:]]
    if outcome.pretrained:
        lines += ["", *(wrapped(str(each), "", "  ") for each in outcome.pretrained)]
    if best := list(best_settings(outcome.results, manifest.has_variants)):
        lines += ["", *(wrapped(line, "", "  ") for line in best)]
    if outcome.expectations:
        statuses = [each.verdict.status for each in outcome.expectations]
        unchecked = statuses.count("not checked")
        tally = f"{statuses.count('met')} of {len(statuses) - unchecked} met"
        if unchecked:
            tally += f", {unchecked} not checked"
        lines += ["", f"expectations: {tally}"]
        lines += judgement_lines(outcome.expectations, manifest.has_variants, is_sweep)
    return "\n".join([*lines, "", _command_text(run)])


def _command_text(run: SavedRun) -> str:
    """Returns the run's command, for the working folder if the run lies in that."""
    folder = INSIDE
    with suppress(ValueError, OSError):
        folder = PurePosixPath(run.path.resolve().relative_to(Path.cwd().resolve()).as_posix())
    where = ", typed in its folder" if folder == INSIDE else ""
    return f"The command that makes this run{where}:\n  {command_of(run.manifest, folder)}"


def _sweep_lines(run: SavedRun) -> list[str]:
    manifest, outcome = run.manifest, run.outcome
    columns = sweep_columns(manifest, outcome, run.is_headline)
    rows, left_out = sweep_rows(manifest, columns)
    counts = {group.subjects for group in manifest.groups}
    each = f", each with {counted(min(counts), 'subject')}" if len(counts) == 1 else ""
    lines = ["", counted(len(manifest.groups), "setting") + each, *(aligned(rows) if columns else [])]
    noted = Counter(each.name for each in outcome.results if each.notes and each.name in columns)
    notes = [
        f"`{name}` has a note in results.csv for {counted(count, 'setting')}."
        for name, count in noted.items()
    ]
    empty = dict.fromkeys(f"{each.test}.{each.measure}" for each in outcome.averages if each.empty)
    notes += [f"Empty cells are left out of `{name}`." for name in empty if name in columns]
    return lines + [wrapped(note, "  ", "  ") for note in (*notes, left_out) if note]


def averages_text(run: SavedRun, averages: Sequence[Average]) -> list[str]:
    """The main measures; the run's summary has them all."""
    rows: list[tuple[str, ...]] = [("test", "measure", "mean", "95% interval", "")]
    for test, grouped in groupby(averages, lambda average: average.test):
        measures = {average.measure: average for average in grouped}
        for index, average in enumerate(filter(run.is_headline, measures.values())):
            notes = [*filter(None, [over_text(average.over)]), *([] if index else _overlap(measures))]
            notes += ["no unit silenced in turn"] if not index and run.has_turns(average) else []
            notes += (
                [f"{average.empty:,} of {average.empty + average.filled:,} cells empty"]
                if average.empty
                else []
            )
            figures = mean_text(average.estimate), interval_text(average.estimate)
            rows.append(("" if index else test, average.measure, *figures, "; ".join(notes)))
    return aligned(rows, right=(2,)) if len(rows) > 1 else []


def _overlap(measures: dict[str, Average]) -> list[str]:
    shares = [(kind, measures.get(f"seen_{kind}")) for kind in ("message", "sentence")]
    seen = [f"{found.estimate.mean:.0%} of {kind}s" for kind, found in shares if found and found.filled]
    return [f"in training: {', '.join(seen)}"] if seen and "exact" in measures else []
