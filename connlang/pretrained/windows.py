"""Runs a model over sequences of tokens, in overlapping windows and in batches of bounded size."""

import inspect
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

LONGEST_WINDOW = 2048  # tokens, whatever the model allows. No more logits than theirs are held at once.
BATCH = 512  # tokens in a batch of short windows, with their padding
_ROWS = 16  # tokens whose logits are summed at once, so that they stay in the processor's cache

Ids = tuple[int, ...]


@dataclass(frozen=True)
class Window:
    """The tokens of a sequence from `start` to `stop`. Those before `first` are only context."""

    sequence: int
    start: int
    first: int
    stop: int

    def __len__(self) -> int:
        return self.stop - self.start


def window_length(model: Any) -> int:
    """Returns how many tokens the model is given at once."""
    config = model.config.get_text_config()
    names = "max_position_embeddings", "max_seq_len", "context_length"
    limits = [limit for name in names if (limit := getattr(config, name, None)) and limit > 0]
    # RoBERTa and its kin count positions from just after their padding token's number.
    positions = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    padding = getattr(positions, "padding_idx", None)
    unused = 0 if padding is None else padding + 1
    return int(min([LONGEST_WINDOW, *(limit - unused for limit in limits)]))


def predict(
    model: Any,
    sequences: Iterable[Ids],
    classes: NDArray[np.bool_],
    progress: Callable[[int, int], None],
) -> dict[Ids, NDArray[np.float64]]:
    """Returns for each sequence the surprisals after each of its tokens, in bits: (tokens, 1 + classes).

    Column 0 is the surprisal of the next token, and means nothing in the last row. The others are those of
    the classes of tokens, given as (vocabulary, classes). Neither order nor repeats change the batches.
    """
    distinct = sorted(set(sequences))
    length = window_length(model)
    windows = [each for number, ids in enumerate(distinct) for each in _windows(number, len(ids), length)]
    tables = [np.empty((len(ids), 1 + classes.shape[1])) for ids in distinct]
    members = torch.tensor(classes, dtype=torch.float32)
    done, total = 0, sum(map(len, distinct))
    progress(done, total)
    for batch in _batches(windows):
        for window, bits in zip(batch, _run(model, batch, distinct, members), strict=True):
            tables[window.sequence][window.first : window.stop] = bits
            done += len(bits)
        progress(done, total)
    return dict(zip(distinct, tables, strict=True))


def _windows(sequence: int, count: int, length: int) -> Iterator[Window]:
    """Covers so many tokens with windows, each half a window on from the last."""
    start = first = 0
    while first < count:
        stop = min(start + length, count)
        yield Window(sequence, start, first, stop)
        start, first = start + max(1, length // 2), stop


def _batches(windows: list[Window]) -> Iterator[list[Window]]:
    """Groups windows of like length, the longest first, so that a lack of memory shows at once."""
    ordered, taken = sorted(windows, key=len, reverse=True), 0
    while taken < len(ordered):
        count = max(1, BATCH // len(ordered[taken]))
        yield ordered[taken : taken + count]
        taken += count


def _run(model: Any, batch: list[Window], sequences: list[Ids], members: Any) -> list[NDArray[np.float64]]:
    """Returns each window's rows of the table. Padding comes last, where a causal model cannot see it."""
    width = len(batch[0])
    rows = [sequences[each.sequence][each.start : each.stop + 1] for each in batch]
    tokens = torch.tensor([row + row[-1:] * (width + 1 - len(row)) for row in rows])
    kept = width - min(each.first - each.start for each in batch)
    options = (
        {"logits_to_keep": kept} if "logits_to_keep" in inspect.signature(model.forward).parameters else {}
    )
    with torch.inference_mode(), torch.autocast("cpu", enabled=False):
        logits = model(input_ids=tokens[:, :-1].contiguous(), use_cache=False, **options).logits[:, -kept:]
        parts = zip(logits.flatten(0, 1).split(_ROWS), tokens[:, -kept:].flatten().split(_ROWS), strict=True)
        bits = torch.cat([_bits(*part, members) for part in parts]).view(len(batch), kept, -1).numpy()
    skipped = width - kept
    return [
        own[each.first - each.start - skipped : len(each) - skipped]
        for each, own in zip(batch, bits, strict=True)
    ]


def _bits(logits: Any, following: Any, members: Any) -> Any:
    """Returns the surprisals of the following tokens and of the classes: (tokens, 1 + classes)."""
    # s(t) = -log2 softmax(z)_t        s(C) = -log2 Σ_{t in C} softmax(z)_t
    shifted = logits - logits.amax(1, keepdim=True)
    own = shifted.gather(1, following[:, None])
    weights = shifted.exp_()
    shared = min(len(members), weights.shape[1])  # An output layer may be padded beyond the vocabulary.
    masses = (weights[:, :shared] @ members[:shared]).clamp_min(torch.finfo(torch.float32).tiny)
    total = weights.sum(1, keepdim=True).double().log()
    return (total - torch.cat([own.double(), masses.double().log()], 1)) / math.log(2)
