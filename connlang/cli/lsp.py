"""`connlang lsp`: the language server, which an editor starts."""

from __future__ import annotations

from importlib.util import find_spec

import click

from connlang.base.errors import MissingExtra


@click.command("lsp")
@click.option("--stdio", is_flag=True, help="Changes nothing. Some editors always pass it.")
def command(stdio: bool) -> None:
    """Serve an editor with mistakes, completion, hover and definitions.

    The editor starts this, and talks to it over standard input and output. It needs the extra `editor`.
    """
    if find_spec("pygls") is None:
        raise MissingExtra(
            'the language server needs the extra `editor`: in the connlang folder, pip install ".[editor]"'
        )
    from connlang.editor.server import serve

    serve()
