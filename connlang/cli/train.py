"""`connlang train`: trains and tests a model."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from connlang.api.common import as_path, names
from connlang.base.shell import quoted
from connlang.cli.arguments import Many, assignments
from connlang.cli.launching import (
    TRAINING_OPTIONS,
    default_folder,
    exit_if_failed,
    launch_and_print,
    pop_mode,
)
from connlang.model.settings import split_values
from connlang.runs.launch import completed_order
from connlang.runs.own_sources import open_model
from connlang.runs.spec import RunRequest, RunSpec
from connlang.runs.store.folder import RunFolder


@click.command("train")
@click.argument("model")
@click.option("--out", metavar="DIR", help="The run folder; by default a new one in runs/.")
@click.option("--sweep", metavar="NAME=V,V", multiple=True, help="Run with each value.")
@click.option("--variant", metavar="V,...", multiple=True, help="Only these; `base` is the plain model.")
@TRAINING_OPTIONS
@click.option("--backend", metavar="native|numpy", help="The executor; by default native.")
@click.option("--dtype", metavar="float32|float64", help="The precision; by default float32.")
def command(
    model: str,
    out: str | None,
    sweep: Many,
    variant: Many,
    subjects: int | None,
    seed: int | None,
    settings: Many,
    strict: bool,
    backend: str | None,
    dtype: str | None,
    **launch_options: Any,
) -> None:
    """Train and test a model, print the results, and save a run."""
    file, files = open_model(model)
    swept = {name: split_values(values) for name, values in assignments(sweep, "--sweep").items()}
    request = RunRequest(
        seed, subjects, assignments(settings, "--set"), swept, names(variant), backend, dtype
    )
    mode = pop_mode(launch_options)
    folder = RunFolder(as_path(out) if out else default_folder(Path(file.key).stem, mode))
    spec = RunSpec.ordered(file, files, completed_order(request, mode, folder, file, files))
    resume_command = f"connlang train {quoted(model)} --out {quoted(str(folder.path))} --resume"
    exit_if_failed([launch_and_print(spec, folder, mode, resume_command, **launch_options)], strict)
