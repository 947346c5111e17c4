"""What the rules that say a message add to it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from connlang.language.check.lexicon import Constant
from connlang.language.messages.case_split import Path

Events = tuple[tuple[str, float], ...]


class Note(NamedTuple):
    """What a rule adds to its item. `cue` is for the clause at `path`, or else for the main clause."""

    conditions: tuple[tuple[str, Constant], ...]
    cue: Events
    path: Path | None

    def for_caller(self, paths: Sequence[Path]) -> Note:
        """The same note as the rule's caller sees it. `paths` lead from its arguments to the rule's."""
        if not self.path:
            return self
        return Note(self.conditions, self.cue, paths[self.path[0]] + self.path[1:])
