"""The files in `start/`: what each subject took from another run, and an account of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from connlang.corpus.items import Inventories
from connlang.runs.store.checkpoints import Checkpoints
from connlang.runs.store.folder import START
from connlang.runs.store.manifest import Manifest, TakenWeights
from connlang.runs.store.scores_file import kept_scores
from connlang.runs.store.storage import Store, from_json, from_npz, reading, to_json, to_npz
from connlang.study.simulation import Simulation
from connlang.training.fingerprints import CorpusSummary
from connlang.training.head_start import HeadStart, PriorCorpus
from connlang.training.numbered_text import NumberedText
from connlang.training.saved_draws import SavedDraws
from connlang.training.subject import Subject


def taken_path(group: str) -> str:
    return f"{START}/{group}.json"


def read_taken(store: Store, group: str) -> TakenWeights:
    with reading(taken_path(group)):
        return from_json(store.read(taken_path(group)), TakenWeights)


def taken_text(taken: TakenWeights) -> str:
    """Returns an account of the weights that a group took, to follow the group's name."""
    first, last = min(taken.updates), max(taken.updates)
    when = f"update {first:,}" if first == last else f"updates {first:,} to {last:,}"
    got, total = map(sum, zip(*taken.links.values(), strict=True))
    fresh = [f"{of - n:,} of `{name}`" for name, (n, of) in taken.links.items() if n < of]
    unused = [f"{count:,} of `{name}`" for name, count in taken.unused.items()]
    parts = [f"took {got:,} of its {total:,} weights from `{taken.run}` ({taken.group}, {when})"]
    if fresh:
        parts.append(f"new: {', '.join(fresh)}")
    if unused:
        parts.append(f"left behind: {', '.join(unused)}")
    return "; ".join(parts)


@dataclass(frozen=True)
class _Labels:
    """What the arrays of a start mean: each code's symbols, corpus's sizes and units, and text's types."""

    symbols: dict[str, list[str]] = field(default_factory=dict)
    corpora: list[tuple[int, int, Inventories]] = field(default_factory=list)
    types: list[Sequence[tuple[str, str]]] | None = None


def write_start(checkpoints: Checkpoints, start: HeadStart) -> None:
    labels = _Labels(
        {name: list(vectors) for name, vectors in start.vectors.items()},
        [(each.summary.items, each.summary.words, each.units) for each in start.corpora],
        None if start.texts is None else [text.types for text in start.texts],
    )
    arrays: dict[str, Any] = start.weights | {"labels": np.frombuffer(to_json(labels), np.uint8)}
    arrays |= {f"code:{name}": np.array([*vectors.values()], bool) for name, vectors in start.vectors.items()}
    for number, each in enumerate(start.corpora):
        arrays |= {f"sentences:{number}": each.summary.sentences, f"messages:{number}": each.summary.messages}
    for n, (text, counts) in enumerate((start.texts or {}).items()):
        arrays |= {f"tokens:{n}": text.tokens, f"starts:{n}": text.starts, f"counts:{n}": counts}
    checkpoints.store.write(checkpoints.start_path, to_npz(arrays, compressed=True))


def read_start(checkpoints: Checkpoints) -> HeadStart:
    with reading(checkpoints.start_path):
        arrays = dict(from_npz(checkpoints.store.read(checkpoints.start_path)))
        labels = from_json(arrays.pop("labels").tobytes(), _Labels) if "labels" in arrays else _Labels()
        vectors = {
            name: dict(zip(symbols, arrays.pop(f"code:{name}").astype(np.float64), strict=True))
            for name, symbols in labels.symbols.items()
        }
        corpora = [
            PriorCorpus(
                CorpusSummary(items, words, arrays.pop(f"sentences:{n}"), arrays.pop(f"messages:{n}")), units
            )
            for n, (items, words, units) in enumerate(labels.corpora)
        ]
        texts = {}
        for n, types in enumerate(labels.types or ()):
            text = NumberedText(types, arrays.pop(f"tokens:{n}"), arrays.pop(f"starts:{n}"))
            texts[text] = arrays.pop(f"counts:{n}")
    return HeadStart(arrays, vectors, corpora, None if labels.types is None else texts)


def new_subject(
    manifest: Manifest,
    simulation: Simulation,
    checkpoints: Checkpoints,
    backend: str,
    saved: SavedDraws | None = None,
) -> Subject:
    """Returns a subject of the run before training, with whatever it took from another run."""
    start = read_start(checkpoints) if simulation.origin else None
    subject = Subject(simulation, manifest.seed, checkpoints.subject, backend, manifest.dtype, start, saved)
    subject.kept_scores = partial(kept_scores, checkpoints.store)
    return subject
