"""The files in `start/`: the weights that each subject took from another run, and what was taken."""

from __future__ import annotations

import io

import numpy as np

from connlang.ir.arrays import Reals
from connlang.runs.store.checkpoints import START, Checkpoints
from connlang.runs.store.manifest import Taken
from connlang.runs.store.storage import Store, from_json, reading


def taken_path(group: str) -> str:
    return f"{START}/{group}.json"


def read_taken(store: Store, group: str) -> Taken:
    with reading(taken_path(group)):
        return from_json(store.read(taken_path(group)), Taken)


def taken_text(taken: Taken) -> str:
    """What was taken, to follow the name of the group."""
    first, last = min(taken.updates), max(taken.updates)
    when = f"update {first:,}" if first == last else f"updates {first:,} to {last:,}"
    got, total = map(sum, zip(*taken.links.values(), strict=True))
    fresh = [f"{of - n:,} of `{name}`" for name, (n, of) in taken.links.items() if n < of]
    unused = [f"{count:,} of `{name}`" for name, count in taken.unused.items()]
    parts = [f"took {got:,} of its {total:,} weights from `{taken.run}` ({taken.group}, {when})"]
    parts += [f"new: {', '.join(fresh)}"] * bool(fresh) + [f"left behind: {', '.join(unused)}"] * bool(unused)
    return "; ".join(parts)


def write_start(checkpoints: Checkpoints, arrays: dict[str, Reals]) -> None:
    file = io.BytesIO()
    np.savez(file, **arrays)  # type: ignore[arg-type]
    checkpoints.store.write(checkpoints.start_path, file.getvalue())


def read_start(checkpoints: Checkpoints) -> dict[str, Reals]:
    data = checkpoints.store.read(checkpoints.start_path)
    with reading(checkpoints.start_path), np.load(io.BytesIO(data), allow_pickle=False) as file:
        return dict(file)
