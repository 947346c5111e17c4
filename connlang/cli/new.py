"""`connlang new`: a copy of a model or a grammar, to edit."""

from __future__ import annotations

from pathlib import Path

import click

from connlang.api.common import as_path
from connlang.api.grammar import Grammar
from connlang.api.model import Model
from connlang.base.errors import Mistake
from connlang.base.files import File, Files
from connlang.base.shell import quoted
from connlang.cli.names import names_grammar
from connlang.runs.store.storage import FolderStore


@click.command("new")
@click.argument("name")
@click.option("--from", "origin", metavar="MODEL", default="dualpath", help="The model or grammar to copy.")
def command(name: str, origin: str) -> None:
    """Copy a model to NAME.conn, with its grammar. No file of yours is overwritten."""
    suffix, files = ".lang" if names_grammar(origin) else ".conn", Files()
    file = files.open(origin, suffix)
    (Grammar if suffix == ".lang" else Model)(file, files, {})
    path = as_path(name if name.endswith(suffix) else name + suffix)
    companions = _companions(files, file, path.parent)
    if path.exists() or path in companions:
        reason = "already exists" if path.exists() else f"is the name of a file that `{origin}` needs"
        raise Mistake(f"`{path}` {reason}", hint="choose another name")
    for place, data in ({path: file.data} | companions).items():
        if not place.exists():
            FolderStore(place.parent).write(place.name, data)
            print(f"Wrote {place}")
        elif place.read_bytes() != data:
            print(f"Kept your own {place}, which the copy will use")
    print(f"Edit it, then: connlang {'train' if suffix == '.conn' else 'generate'} {quoted(str(path))}")


def _companions(files: Files, file: File, folder: Path) -> dict[Path, bytes]:
    """Returns the files that a file names, at any depth, by the paths at which its copy will look."""
    found: dict[Path, bytes] = {}
    folders = {file.key: folder}
    for by, name, key in files.snapshot().mentions:
        if by in folders and not Path(name).is_absolute():
            folders[key] = (folders[by] / name).parent
            found[folders[by] / name] = files[key].data
    return found
