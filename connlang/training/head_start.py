"""What a subject takes from the run that it starts from."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from connlang.corpus.items import Inventories
from connlang.ir.arrays import Reals
from connlang.training.fingerprints import CorpusSummary


@dataclass(frozen=True, eq=False)
class PriorCorpus:
    """A corpus on which the weights were trained before this run.

    A message's fingerprint is made from the numbers of its units, so `units` are those that it was made with.
    """

    summary: CorpusSummary
    units: Inventories


@dataclass(frozen=True, eq=False)
class HeadStart:
    """The `weights` of `Transfer.weights`, and all that gives them their meaning.

    `vectors` are those of the random codes that they were trained with, by code and then by symbol.
    """

    weights: dict[str, Reals]
    vectors: Mapping[str, Mapping[str, Reals]]
    corpora: Sequence[PriorCorpus]
