"""A declarative language and corpus toolkit for connectionist psycholinguistics.

The names here are the whole public interface. Every submodule is private, and may change.
"""

from importlib import import_module as _import_module
from importlib.util import find_spec as _find_spec
from typing import TYPE_CHECKING as _TYPE_CHECKING

__all__ = [
    "ConnlangError",
    "ConnlangWarning",
    "Corpus",
    "Grammar",
    "Item",
    "Language",
    "Mistake",
    "Model",
    "Network",
    "Rerun",
    "Run",
    "RunFailure",
    "Score",
    "Trace",
    "Weights",
    "__version__",
    "generate",
    "load",
    "load_grammar",
    "loads",
    "open_run",
    "surprisal",
]


def load_ipython_extension(shell: object) -> None:
    """`%load_ext connlang` calls this, to add the `%%conn` and `%%lang` cells."""
    _import_module("connlang.api.notebook").register(shell)


if _TYPE_CHECKING:
    from connlang.api.grammar import Corpus, Grammar, Item, Language, generate, load_grammar
    from connlang.api.model import Model, load, loads
    from connlang.api.network import Network, Trace, Weights
    from connlang.api.rerun import Rerun
    from connlang.api.run import Run, open_run
    from connlang.api.surprisal import surprisal
    from connlang.base.errors import ConnlangError, ConnlangWarning, Mistake, RunFailure
    from connlang.language import Score
    from connlang.version import __version__
else:
    # Each name is imported when it is first used, so that a command loads only what it needs.
    _HOMES = (
        "base.errors",
        "version",
        "api.grammar",
        "api.model",
        "api.network",
        "api.run",
        "api.rerun",
        "api.surprisal",
        "language",
    )

    def __getattr__(name: str) -> object:
        if name in __all__:
            modules = (_import_module(f"connlang.{home}") for home in _HOMES)
            return next(getattr(module, name) for module in modules if hasattr(module, name))
        if name.isidentifier() and _find_spec(f"connlang.{name}"):  # `from connlang import language`
            raise AttributeError(name)
        raise _import_module("connlang.api.calls").unknown_attribute("connlang", name, __all__)

    def __dir__() -> list[str]:
        return __all__
