"""`connlang list` and `connlang new`."""

from __future__ import annotations

from pathlib import Path

import click

from connlang.api.common import as_path
from connlang.api.display import aligned
from connlang.api.grammar import Grammar
from connlang.api.model import Model
from connlang.base import resources
from connlang.base.errors import Mistake
from connlang.base.files import File, Files
from connlang.cli.checking import names_grammar
from connlang.cli.training import quoted
from connlang.runs.store.storage import FolderStore


@click.command("list")
def list_bundled() -> None:
    """Show the bundled models and grammars."""
    models = list(resources.bundled("models").values())
    sections = {
        "Models": [path for path in models if path.parent.name == "models"],
        "Studies": [path for path in models if path.parent.name == "studies"],
        "Parts, for `include`": [path for path in models if path.parent.name == "parts"],
        "Grammars": [path for path in resources.bundled("corpora").values() if path.suffix == ".lang"],
    }
    for title, paths in sections.items():
        rows = [(path.stem, _first_comment(path)) for path in paths if path.suffix in (".conn", ".lang")]
        print("\n".join([title, *aligned(rows), ""]))
    print("Train one with `connlang train NAME`, or copy it with `connlang new MINE --from NAME`.")


def _first_comment(path: Path) -> str:
    return path.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")


@click.command()
@click.argument("name")
@click.option("--from", "origin", metavar="MODEL", default="dualpath", help="The model or grammar to copy.")
def new(name: str, origin: str) -> None:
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
    """What the file names, and what those name, at the places where the copy will look for them."""
    found: dict[Path, bytes] = {}
    folders = {file.key: folder}
    for by, name, key in files.snapshot().mentions:
        if by in folders and not Path(name).is_absolute():
            folders[key] = (folders[by] / name).parent
            found[folders[by] / name] = files[key].data
    return found
