"""Arguments that several commands take."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Iterable

import click

from connlang.base.errors import Mistake

Many = tuple[str, ...]

RUN = click.argument("run")
SETTINGS = click.option("--set", "settings", metavar="NAME=V", multiple=True, help="Change a `param`.")
VARIANT = click.option("--variant", metavar="V", help="Which variant.")
UPDATE = click.option("--update", type=int, metavar="U", help="Which checkpoint; by default the last.")
SWEPT = click.option("--swept", metavar="NAME=V", multiple=True, help="Which value of a sweep.")
EVENT = click.option(
    "--event", metavar="E", help="Event features; by default each filled role's, and the first language."
)


def output(formats: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option("-o", "--output", metavar="FILE", help=formats)


def assignments(given: Iterable[str], flag: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in given:
        name, equals, value = (part.strip() for part in unicodedata.normalize("NFC", text).partition("="))
        if not (name and equals and value):
            raise Mistake(
                f"cannot read `{flag} {text}`", hint=f"write {flag} NAME=VALUE, with no space around the ="
            )
        if found.setdefault(name, value) != value:
            raise Mistake(f"`{flag}` gives `{name}` twice")
    return found
