"""The set-up under which a subject is computed: versions and back end."""

from __future__ import annotations

import math
import platform
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version

import numpy as np

from connlang.executors import usable_backend
from connlang.version import __version__


@cache
def _llvmlite_version() -> str:
    return version("llvmlite")


def versions_here(backend: str) -> dict[str, str]:
    versions = {"connlang": __version__, "python": platform.python_version(), "numpy": np.__version__}
    return versions | ({"llvmlite": _llvmlite_version()} if backend == "native" else {})


def setup_here(wanted_backend: str) -> dict[str, str]:
    """That of this process, which may have had to fall back on NumPy."""
    backend = usable_backend(wanted_backend)
    return versions_here(backend) | {"backend": backend}


def differences(setup: Mapping[str, str], usual: Mapping[str, str]) -> list[str]:
    """Those that can change a number, which Python's own version does not."""
    return [
        f"{name} {value}, not {usual[name]}"
        for name, value in setup.items()
        if name != "python" and usual.get(name, value) != value
    ]


def agree(first: float | None, second: float | None) -> bool:
    """Whether two means differ by no more than another processor or back end would make them."""
    if first is None or second is None:
        return first is second
    return math.isclose(first, second, rel_tol=1e-3, abs_tol=1e-5)
