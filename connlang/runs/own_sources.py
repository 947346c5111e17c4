"""Opens a model that may lie among the sources of a run, where no file is at the path that it had."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from connlang.base.errors import Mistake, Span, warn
from connlang.base.files import File, Files, find_file
from connlang.runs.store.folder import SOURCES, RunFolder, refuse_link
from connlang.runs.store.manifest import Sources


def open_model(name: str) -> tuple[File, Files]:
    """Returns a model's file, and the reader of the files that it names."""
    path, files = find_file(name, ".conn", Path(), ()), Files()
    folder = path.resolve().parent
    if folder.name == SOURCES:
        with suppress(Mistake):  # no run lies around it
            files = _RunFiles(path.parent, RunFolder(folder.parent).manifest().sources)
    return files.open(name, ".conn"), files


class _RunFiles(Files):
    """A reader for which each name that the run had, such as `../data/train.txt`, means the run's copy."""

    def __init__(self, folder: Path, sources: Sources) -> None:
        super().__init__()
        self._folder = folder
        self._copies = {(by, name): key for by, name, key in sources.mentions if key in sources.files}

    def _find(self, name: str, suffix: str, beside: File | None, span: Span | None) -> Path:
        is_own = beside is None or (beside.path is not None and beside.path.parent == self._folder.resolve())
        key = self._copies.get(self._mention(name, suffix, beside))
        if key is None or not is_own or not self._by_key:  # the first to be opened is the model itself
            return super()._find(name, suffix, beside, span)
        refuse_link(copy := self._folder / key)
        with suppress(Mistake, OSError):
            if beside is None and super()._find(name, suffix, None, span).read_bytes() != copy.read_bytes():
                warn([f"note: `{name}` means the run's own copy; for the one here, write `./{name}`"])
        return copy
