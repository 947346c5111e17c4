"""Keeps reports, workbooks, figures and tables from taking the place of a file that matters."""

from __future__ import annotations

import itertools
import os
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from connlang.base.atomic import move_into_place
from connlang.base.errors import Mistake, RunFailure, warn
from connlang.corpus.writing import WORKBOOK_SIGNATURE
from connlang.runs.store.folder import RESULTS, RunFolder, as_recorded, digest_of, refuse_link
from connlang.runs.store.ownership import Ownership

REPORT, WORKBOOK = "report.html", "results.xlsx"
FIGURES, PICTURE_FORMATS = "figures", ("png", "svg", "pdf")
PICTURE_SIGNATURE = "connlang"
_BEFORE, _AFTER = b"<!-- connlang ", b" -->\n"
_SIGNED = (".html", ".htm", ".xlsx", ".png", ".svg", ".pdf")
_DEEPEST = 4  # folders between a run folder and its files, and one more


def figure_path(name: str, form: str) -> str:
    return f"{FIGURES}/{name}.{form}"


def outputs_of(folder: RunFolder) -> list[str]:
    """Returns the paths of what is made from a run's results: its report, workbook and declared figures."""
    names: Iterable[str] = ()
    with suppress(Mistake):  # a damaged run can still be overwritten
        names = () if os.path.islink(folder.path / FIGURES) else folder.manifest().figures  # noqa: PTH114
    return [REPORT, WORKBOOK, *(figure_path(name, form) for name in names for form in PICTURE_FORMATS)]


def signed(data: bytes) -> bytes:
    """Returns a page or an SVG picture with its digest at the end, which any later edit spoils."""
    return data + _BEFORE + digest_of(data).encode() + _AFTER


def is_signed(file: Path) -> bool:
    """Whether connlang wrote the file. Other programs drop or spoil the signature as they save."""
    with suppress(OSError, zipfile.BadZipFile):
        if (suffix := file.suffix.lower()) == ".xlsx":
            with zipfile.ZipFile(file) as archive:
                return archive.comment == WORKBOOK_SIGNATURE
        data = file.read_bytes()
        if suffix == ".png":
            return f"Software\0{PICTURE_SIGNATURE}".encode() in data[:200]
        if suffix == ".pdf":  # an annotation is appended, with an end of its own
            return f"/Producer ({PICTURE_SIGNATURE})".encode() in data and data.count(b"%%EOF") == 1
        data, _, rest = data.rpartition(_BEFORE)
        digest, _, after = rest.decode(errors="replace").partition(" -->")
        return not after.strip() and as_recorded(data, digest) is not None
    return False


def make_way(output: Path) -> Path:
    """Frees the name of a page, workbook or picture: one that connlang did not write is renamed.

    A plain table has no place for a signature, and is replaced.
    """
    refuse_to_replace(output)
    if output.suffix.lower() in _SIGNED and os.path.isfile(output) and not is_signed(output):  # noqa: PTH113
        keep_aside(output)
    return output


def keep_aside(file: Path) -> None:
    names = (file.with_stem(f"{file.stem}-kept{(f'-{n}' if n > 1 else '')}") for n in itertools.count(1))
    kept = next(name for name in names if not os.path.lexists(name))
    try:
        move_into_place(file, kept)
    except OSError as error:
        raise RunFailure(f"cannot rename `{file}`: {error.strerror}") from None
    message = f"warning: `{file}` may be your own work, so it is kept as `{kept.name}`"
    warn([message])


def refuse_to_replace(output: Path, inputs: Iterable[Path] = ()) -> Path:
    """Raises a mistake if the file that the user named is one that is being read, or part of a run.

    So it does if the name leads through a link in a run folder, which may have come from someone else.
    """
    hint = "choose another name"
    way = output.absolute(), *output.absolute().parents
    for depth, parent in enumerate(way[1:], 1):
        if RunFolder(parent).holds_run():
            for step in way[:depth]:
                refuse_link(step)
            break
    if not os.path.isfile(output):  # noqa: PTH113 (false for any impossible name)
        return output
    if any(each.exists() and output.samefile(each) for each in inputs):
        raise Mistake(f"`{output}` is read by this command, and would be lost", hint=hint)
    target = output.resolve()
    for folder in filter(RunFolder.holds_run, map(RunFolder, target.parents[:_DEEPEST])):
        try:
            path = target.relative_to(folder.path).as_posix()
            is_part = path != RESULTS and Ownership(folder).wrote(path)
        except Mistake:  # another program's `run.json`
            continue
        if is_part:
            raise Mistake(f"`{output}` is part of the run in `{folder.path}`, and would be lost", hint=hint)
    return output
