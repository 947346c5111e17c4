"""What a baseline must supply, and the cache through which tests ask it."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from typing import ClassVar, Protocol
from weakref import WeakKeyDictionary

from connlang.base.errors import Diagnostic
from connlang.corpus.items import Item
from connlang.ir.arrays import Reals
from connlang.model.data.sources import CorpusSample
from connlang.tables.column import Column
from connlang.tables.record import RecordOptions
from connlang.training.exposure import Exposure
from connlang.training.saved_draws import KeptScores

_KEPT_NUMBERS, _KEPT_COLUMNS = 2_000_000, 8  # for each corpus; the more generous of the two holds
_KEPT: WeakKeyDictionary[CorpusSample, dict[tuple[RecordOptions, bytes], Reals]] = WeakKeyDictionary()


class Baseline(Protocol):
    """A model of a language that is set beside the network."""

    def surprisals(self, items: Sequence[Item]) -> Reals:
        """Returns the bits of each of the items' words, end to end, with NaN for an empty cell.

        An item has its `written_words` from before any became the unknown word, and `pieces_of` gives
        its text as it stood in the file.
        """
        ...


class BaselineOptions(RecordOptions):
    """A baseline as `record` names it. Its `column` comes from `baseline_column`.

    If it `learns`, it rests on what the network has been presented with, and so differs by checkpoint.
    """

    learns: ClassVar[bool] = False

    def baseline(self, exposure: Exposure) -> Baseline:
        """Returns the model. The exposure is empty unless the baseline `learns`."""
        raise NotImplementedError

    @property
    def key(self) -> str | None:
        """The name under which a run keeps its numbers, if they are too costly to work out again."""
        return None

    def kept_baseline(self, data: bytes) -> Baseline:
        """Returns the model from what a run keeps under its `key`."""
        raise NotImplementedError

    def warnings(self, items: Sequence[Item]) -> Iterable[Diagnostic]:
        """Returns what the user must be told of how it takes these items."""
        return ()


def baseline_column(name: str, meaning: str) -> Column:
    """Returns the description of a baseline's column: bits, which are summed over a region."""
    return Column(name, "loss", meaning, is_of_items=True, unit="bits", gathers="sum", prominence=1)


def surprisals_of(
    sample: CorpusSample, options: BaselineOptions, exposure: Exposure, scores: KeptScores
) -> Reals:
    """Returns a baseline's surprisals, worked out once for all subjects with this sample and exposure."""
    data = scores(options.key) if options.key else None
    kept, key = (
        _KEPT.setdefault(sample, {}),
        (options, hashlib.sha256(data).digest() if data else exposure.digest),
    )
    if (bits := kept.pop(key, None)) is None:
        bits = (options.kept_baseline(data) if data else options.baseline(exposure)).surprisals(sample.items)
    kept[key] = bits
    if len(kept) > _KEPT_COLUMNS and len(kept) * len(bits) > _KEPT_NUMBERS:
        del kept[next(iter(kept))]  # the one that has gone unused the longest
    return bits
