"""Tells whether a name on the command line is a model's or a grammar's."""

from __future__ import annotations

import os

from connlang.base import resources


def names_grammar(name: str) -> bool:
    """A name with no suffix is a model's if there is one."""

    def exists(suffix: str, folder: resources.Folder) -> bool:
        return name + suffix in resources.bundled(folder) or os.path.isfile(name + suffix)  # noqa: PTH113

    return name.lower().endswith(".lang") or (exists(".lang", "corpora") and not exists(".conn", "models"))
