"""The files in `pretrained/`: each model's name, revision and conventions, and the bits that it gave."""

from __future__ import annotations

import msgspec

from connlang.baselines.pretrained import Scores
from connlang.runs.store.folder import PRETRAINED
from connlang.runs.store.storage import Store, reading


def scores_path(key: str) -> str:
    return f"{PRETRAINED}/{key}.json"


def scores_paths(store: Store) -> list[str]:
    return [f"{PRETRAINED}/{name}" for name in store.names(PRETRAINED) if name.endswith(".json")]


def kept_scores(store: Store, key: str) -> bytes | None:
    return store.read(scores_path(key)) if store.has(scores_path(key)) else None


def read_scores(store: Store, key: str) -> Scores | None:
    if (data := kept_scores(store, key)) is None:
        return None
    with reading(scores_path(key)):
        return msgspec.json.decode(data, type=Scores)
