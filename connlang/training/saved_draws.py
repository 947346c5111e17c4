"""What was drawn for a subject of a saved run, so that it need not be drawn again."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from connlang.corpus.items import Cell
from connlang.ir.arrays import Indices
from connlang.model.data.sources import CorpusSource
from connlang.training.fingerprints import CorpusSummary

KeptScores = Callable[[str], bytes | None]  # gives what a run keeps of a baseline, by its key


@dataclass(frozen=True, eq=False)
class PrimingPairs:
    """Priming pairs, with a row for each trial: its prime, its item, and the fillers of its longest lag."""

    primes: Indices
    items: Indices
    fillers: Indices


@dataclass(frozen=True, eq=False)
class Presentation:
    """What was settled about a test for one subject, besides its items: which were `seen`, and the pairs."""

    seen: Mapping[str, Sequence[Cell]]
    pairs: PrimingPairs | None


class SavedDraws(Protocol):
    """The source of one subject's saved draws. A method returns None if the run lacks the answer."""

    def summary(self, corpus: CorpusSource) -> CorpusSummary | None:
        """Returns what is known of a training corpus without its items."""
        ...

    def unknown_words(self) -> list[dict[str, float]] | None:
        """Returns, for each stage, the counts of the words for which the unknown word stands."""
        ...

    def presentation(self, name: str, corpus: CorpusSource) -> Presentation | None:
        """Returns how the corpus was presented in the test of that name."""
        ...
