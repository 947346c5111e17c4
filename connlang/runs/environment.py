"""The set-up under which a subject is computed: versions and back end."""

from __future__ import annotations

import math
import platform
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.metadata import version

import numpy as np

from connlang.executors import same_bits_warning, usable_backend
from connlang.version import __version__

SAME_BITS, PROMISED = "same_bits", "yes"  # in a set-up; any other value says why they are not promised
_NUMPY_ROUNDS = "the NumPy back end rounds differently on each processor"

_installed = cache(version)


def versions_here(backend: str, libraries: Iterable[str]) -> dict[str, str]:
    """The versions of all that computes a run. `libraries` are those that cut its text."""
    versions = {"connlang": __version__, "python": platform.python_version(), "numpy": np.__version__}
    compiler = ["llvmlite"] if backend == "native" else []
    return versions | {name: _installed(name) for name in (*compiler, *sorted(libraries))}


def setup_here(wanted_backend: str, recorded: Iterable[str]) -> dict[str, str]:
    """Returns this process's back end, whether that gives the same bits, and the `recorded` versions."""
    backend = usable_backend(wanted_backend)
    libraries = set(recorded) - {"connlang", "python", "numpy", "llvmlite"}
    warning = same_bits_warning() if wanted_backend == "native" else _NUMPY_ROUNDS
    return versions_here(backend, libraries) | {"backend": backend, SAME_BITS: warning or PROMISED}


def setup_differences(setup: Mapping[str, str], usual: Mapping[str, str]) -> list[str]:
    """The differences that can change a number, which Python's own version does not."""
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
