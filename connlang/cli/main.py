"""Gathers the commands, and turns every way in which one can end into a message and a status."""

from __future__ import annotations

import gc
import io
import os
import re
import sys
import warnings
from collections.abc import Iterable
from pkgutil import resolve_name
from typing import Any

import click

from connlang.base.errors import ConnlangError, ConnlangWarning, Mistake, did_you_mean, suggest
from connlang.base.gc_tuning import collect_seldom
from connlang.cli.terminal import tell
from connlang.version import __version__

FAILED, MISTAKEN, INTERRUPTED = 1, 2, 130
_MEANT = {"run": "train", "check": "compile", "help": "--help", "version": "--version"}
_SPACES = (
    '\n  a value with spaces needs "quotes", and a setting has none: --set rate=0.1 --sweep rate=0.1,0.2'
)
# Each is the `command` of the module of its name. The help lists them in this order.
_COMMANDS = (
    "train",
    "compile",
    "generate",
    "corpus",
    "test",
    "surprisal",
    "say",
    "ask",
    "plot",
    "report",
    "export",
    "rerun",
    "replicate",
    "list",
    "new",
    "lsp",
)


class _Commands(click.Group):
    """The group of all commands, which imports only the one that is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return resolve_name(f"connlang.cli.{cmd_name}:command") if cmd_name in _COMMANDS else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            raise Mistake(f"there is no command `{args[0]}`", hint=_command_hint(args[0], _COMMANDS))
        for word in args[1:]:
            if re.fullmatch(r"[–—−]-?[a-z]+(=.*)?", word):
                message = f"`{word}` begins with a typographic dash, as from a slide or a word processor"
                raise Mistake(message, hint="type plain hyphens, as in `--out` and `-o`")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> None:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("always", ConnlangWarning)
                warnings.showwarning = _show_warning
                super().invoke(ctx)
            sys.stdout.flush()
        except Mistake as mistake:
            tell(str(mistake))
            sys.exit(MISTAKEN)
        except click.UsageError as error:
            if "unexpected extra argument" in error.message:
                raise click.UsageError(error.message + _SPACES, error.ctx) from None
            raise
        except BrokenPipeError:  # the reader, such as `head`, has all that it wants
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except (ConnlangError, OSError, MemoryError) as failure:
            tell(f"error: {'there is not enough memory' if isinstance(failure, MemoryError) else failure}")
            sys.exit(FAILED)
        except KeyboardInterrupt:
            sys.exit(INTERRUPTED)


def _command_hint(word: str, commands: Iterable[str]) -> str | None:
    if word.endswith((".conn", ".lang")):
        return f"a command comes first, as in `connlang compile {word}`"
    return did_you_mean(_MEANT[word]) if word in _MEANT else suggest(word, commands)


def _show_warning(message: Warning | str, *details: Any, **named: Any) -> None:
    """Prints a warning. Connlang's own say what they are, and a library's do not."""
    tell(str(message) if isinstance(message, ConnlangWarning) else f"warning: {message}")


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="connlang %(version)s")
def application() -> None:
    """Connectionist models of language, from readable files.

    MODEL is a .conn file and GRAMMAR a .lang file, or either a name from `connlang list`. RUN is a folder
    that `train` saved. Begin with: connlang train dualpath
    """


def main() -> None:
    # BLAS is always held to one thread, and reads these only as NumPy loads. Apple's Accelerate ignores
    # threadpoolctl, and OpenBLAS would start a thread for each core, each of which spins for a while.
    os.environ.update(VECLIB_MAXIMUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    collect_seldom()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        application(prog_name="connlang", max_content_width=110, windows_expand_args=False)
    finally:
        gc.freeze()  # there is no need of a last look for cycles as Python ends
