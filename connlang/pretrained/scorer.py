"""Gives the surprisal of each piece of a passage under a pretrained causal language model.

torch and transformers take seconds to import, so the modules that need them are imported on first use.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from connlang.base.errors import MissingExtra
from connlang.pretrained.conventions import Conventions, Passage

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Scorer:
    """A causal language model, from a name on the hub (a `str`) or from a folder (a `Path`).

    `revision` is the commit that was loaded, or for a folder `sha256:` and a hash of its files.
    """

    def __init__(self, model: str | Path, revision: str | None = None) -> None:
        if not all(map(find_spec, ("torch", "transformers"))):
            raise MissingExtra(
                "a pretrained model needs the extra `pretrained`: "
                'in the connlang folder, pip install ".[pretrained]"'
            )
        from connlang.pretrained.checkpoint import find_checkpoint
        from connlang.pretrained.language_model import LanguageModel
        from connlang.pretrained.quiet import quietly

        with quietly():
            checkpoint = find_checkpoint(model, revision)
            self._model = LanguageModel(checkpoint)
        self.revision: str = checkpoint.revision

    def surprisals(
        self,
        passages: Sequence[Passage],
        conventions: Conventions,
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> list[NDArray[np.float64]]:
        """Returns for each passage the bits of each of its pieces. `progress` counts tokens.

        A token counts with the piece in which its first character other than a space lies, so a piece in
        which no token begins gets 0.
        """
        from connlang.pretrained.quiet import quietly

        with quietly():
            return self._model.surprisals(passages, conventions, progress)
