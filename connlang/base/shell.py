"""Commands for the user to type."""

from __future__ import annotations

import os
import shlex


def quoted(argument: str) -> str:
    """Returns an argument as it must be typed in this system's shell."""
    if os.name != "nt":
        return shlex.quote(argument)
    from subprocess import list2cmdline

    return list2cmdline([argument])
