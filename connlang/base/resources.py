"""Where the bundled grammars, models and corpora are: in the wheel, or else in the checkout."""

from pathlib import Path
from typing import Literal

Folder = Literal["grammar", "models", "corpora"]


def _root() -> Path:
    package = Path(__file__).resolve().parents[1]
    return package / "_bundled" if (package / "_bundled").is_dir() else package.parent


def bundled(folder: Folder) -> dict[str, Path]:
    """The files of a bundled folder and of its subfolders, by file name."""
    return {path.name: path for path in sorted((_root() / folder).rglob("*")) if path.is_file()}
