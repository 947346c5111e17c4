"""The figures that a model declares, and their files in the run's folder."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from connlang.base.errors import ConnlangError, Diagnostic, Mistake, RunFailure, warn
from connlang.figures.drawing.style import Picture, save
from connlang.figures.registry import plot
from connlang.runs.store.outputs import PICTURE_FORMATS, figure_path, refuse_to_replace
from connlang.runs.store.reader import SavedRun
from connlang.runs.store.storage import make_folder


def declared_figures(run: SavedRun) -> Iterator[tuple[str, Picture]]:
    """Yields each declared figure with its name. One that cannot be drawn gets only a warning."""
    for name in run.manifest.figures:
        try:
            yield name, plot(run, name)
        except Mistake as mistake:
            _warn_of(name, mistake)


def write_declared(run: SavedRun) -> list[str]:
    """Writes each declared figure in every format, and returns the names of those that were written."""
    written = []
    for name, picture in declared_figures(run):
        try:
            for form in PICTURE_FORMATS:
                make_folder(refuse_to_replace(path := run.path / figure_path(name, form)).parent)
                save(picture, path)
        except (Mistake, RunFailure) as error:
            _warn_of(name, error)
        else:
            written.append(name)
    return written


def _warn_of(name: str, error: ConnlangError) -> None:
    cause = error.diagnostics[0] if isinstance(error, Mistake) else Diagnostic(str(error))
    message = f"the figure `{name}` is left out: {cause.message}"
    warn([replace(cause, message=message, span=None, severity="warning")])
