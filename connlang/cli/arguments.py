"""Arguments that several commands take."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Iterable
from functools import reduce

import click

from connlang.base.errors import Mistake

Many = tuple[str, ...]
Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def together(*options: Decorator) -> Decorator:
    """Returns one decorator that adds all the options, in this order."""
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


RUN = click.argument("run")
SETTINGS = click.option("--set", "settings", metavar="NAME=V", multiple=True, help="Change a `param`.")
VARIANT = click.option("--variant", metavar="V", help="Which variant.")
UPDATE = click.option("--update", type=int, metavar="U", help="Which checkpoint; by default the last.")
SWEPT = click.option("--swept", metavar="NAME=V", multiple=True, help="Which value of a sweep.")
SUBJECT = click.option(
    "--subject", type=int, metavar="K", default=1, help="Which subject; by default the first."
)
ONE_NETWORK = together(SUBJECT, VARIANT, UPDATE, SWEPT)
EVENT = click.option(
    "--event", metavar="E", help="Event features; by default each filled role's, and the first language."
)
WORKERS = together(
    click.option("--jobs", type=int, metavar="N", help="Processes; by default one for each core."),
    click.option("--scheduler", "client", metavar="ADDRESS", help="Run on this Dask cluster."),
)


def output(formats: str) -> Decorator:
    return click.option("-o", "--output", metavar="FILE", help=formats)


# The options of `read`, under their own names.
READING = together(
    click.option("--format", metavar="F", help="Such as prose or words, if the file's content misleads."),
    click.option(
        "--item", metavar="COLUMN", multiple=True, help="With --format words: what groups the rows."
    ),
    click.option("--word", metavar="COLUMN", help="With --format words: the column of the words."),
    click.option("--reader", metavar="COLUMN", help="With --format words: the column of the readers."),
    click.option("--sentence", metavar="COLUMN", help="The column of the sentences."),
    click.option(
        "--regions", metavar="MARK", multiple=True, help='A mark such as "|", or each column in turn.'
    ),
    click.option(
        "--pair", metavar="COLUMN", multiple=True, help="The good sentences' column, and again for the bad."
    ),
    click.option("--written-in", metavar="CODE", help="The language of the text, such as de or ja."),
    click.option(
        "--tokens", metavar="T", help="How text is cut: auto, words, spaced, characters or unicode."
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--speakers", metavar="WHO", multiple=True, help="In a CHAT transcript, such as MOT."),
    click.option("--weaken", type=float, metavar="X", help="The factor of a -1 in a Dual-path file."),
    click.option("--encoding", metavar="NAME", help="That of the file, if it is not UTF-8."),
)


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
