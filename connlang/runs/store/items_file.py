"""The files in `items/`: what tests presented, and digests and summaries of what training did."""

from __future__ import annotations

import csv
import gzip
import hashlib
import io
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from connlang.corpus.items import Binding, Item, Message, Place, Readings, Region
from connlang.corpus.notation import format_cell, format_event, format_message, format_sentence
from connlang.model.data.sources import CorpusSample, CorpusSource
from connlang.runs.store.folder import ITEMS
from connlang.runs.store.manifest import Group
from connlang.runs.store.storage import Store, from_npz, reading, to_npz
from connlang.runs.store.stored_corpus import shapes_of
from connlang.training.fingerprints import CorpusSummary
from connlang.training.saved_draws import Presentation, PrimingPairs

DIGESTS = f"{ITEMS}/digests.json"
_EXACT = "connlang.item"
_ITEMS_AT_A_TIME = 10_000


def items_path(group: Group, corpus: CorpusSource, subject: int) -> str:
    """Returns the path of a subject's items. A shared corpus has one for all, unless a parameter is drawn."""
    whose = "" if corpus.shared and not group.drawn else f"-{subject}"
    return f"{ITEMS}/{group.items[corpus.name]}{whose}.tsv.gz"


def presentations_path(group: str, subject: int) -> str:
    return f"{ITEMS}/{group}/subject-{subject}.json.gz"


def write_summary(store: Store, summary: CorpusSummary) -> str:
    """Returns its path. The name is from its content, so variants and subjects with one corpus share it."""
    data = to_npz(vars(summary))
    path = f"{ITEMS}/training/{hashlib.sha256(data).hexdigest()[:16]}.npz"
    if not store.has(path):
        store.write(path, data)
    return path


def read_summary(store: Store, path: str) -> CorpusSummary:
    with reading(path):
        file = from_npz(store.read(path))
        return CorpusSummary(int(file["items"]), int(file["words"]), file["sentences"], file["messages"])


def training_digest(items: Sequence[Item], columns: Sequence[str]) -> str:
    """Returns a digest of all that a network which reads those columns could learn from the items."""
    digest = hashlib.sha256()
    for start in range(0, len(items), _ITEMS_AT_A_TIME):
        part = [
            (item.words, item.message, [item.columns.get(name) for name in columns], *item.ticks)
            for item in items[start : start + _ITEMS_AT_A_TIME]
        ]
        digest.update(msgspec.json.encode(part))
    return digest.hexdigest()


def item_data(item: Item) -> list[Any]:
    """Returns an item as JSON data, which ends with a list for each region or a mapping for each tick."""
    more = [*item.regions, *map(dict, item.ticks)]
    return [item.words, item.message, dict(item.columns.items()), item.critical, item.before_unknown, *more]


def item_from(data: Sequence[Any], meaning: object = None) -> Item:
    words, message, columns, critical, written, *more = data
    if message is not None:
        message = Message(tuple(Binding(*each) for each in message[0]), tuple(map(tuple, message[1])))
    return Item(
        tuple(words),
        message,
        columns,
        critical,
        meaning=meaning,
        before_unknown=None if written is None else tuple(written),
        regions=tuple(Region(*each) for each in more if not isinstance(each, dict)),
        ticks=tuple(each for each in more if isinstance(each, dict)),
    )


def packed_items(corpus: CorpusSource, sample: CorpusSample) -> bytes:
    """Returns the items as `connlang generate` writes them, with an exact copy in a last column."""
    columns = [name for name in corpus.columns if name not in ("sentence", "message", "event")]
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerow(["sentence", "message", "event", *columns, _EXACT])
    for item, exact in zip(sample.items, _exact_cells(corpus, sample), strict=True):
        said = format_sentence(item.words, item.critical)
        conditions = map(format_cell, map(item.columns.get, columns))
        writer.writerow([said, format_message(item.message), format_event(item.message), *conditions, exact])
    return _zipped(text.getvalue().encode(errors="replace"))


def _exact_cells(corpus: CorpusSource, sample: CorpusSample) -> Iterator[str]:
    for item, corpus_language in zip(sample.items, sample.languages, strict=True):
        number = corpus.languages.index(corpus_language) if corpus_language else None
        meaning = None
        if corpus_language and isinstance(item.meaning, tuple):
            meaning = shapes_of(corpus_language.grammar).stored(item.meaning)
        yield msgspec.json.encode([item_data(item), number, meaning, *_written_data(item)]).decode()


def _written_data(item: Item) -> list[Any]:
    """Returns what a baseline and the readers' rows need of an item that was read, if it has any of it."""
    data = [
        item.text,
        item.in_prose,
        item.place if item.place and item.place.sentence else None,
        item.readings,
    ]
    return data if any(data) else []


def _with_written(item: Item, data: Sequence[Any]) -> Item:
    if not data:
        return item
    text, in_prose, place, readings = data
    return replace(
        item,
        text=text,
        in_prose=in_prose,
        place=place and Place(*place),
        readings=readings and Readings(*readings),
    )


def unpacked_items(data: bytes, corpus: CorpusSource) -> CorpusSample:
    csv.field_size_limit(2**31 - 1)
    rows = csv.reader(io.StringIO(gzip.decompress(data).decode(), newline=""), delimiter="\t")
    exact = [msgspec.json.decode(row[-1]) for row in list(rows)[1:]]
    return CorpusSample(
        [_with_written(item_from(item, meaning), written) for item, _, meaning, *written in exact],
        [None if number is None else corpus.languages[number] for _, number, *_ in exact],
    )


def packed_presentations(by_test: Mapping[str, Presentation]) -> bytes:
    """Items, primes and fillers go by their places in their corpora, from 0."""
    return _zipped(msgspec.json.encode(by_test, enc_hook=np.ndarray.tolist))


def unpacked_presentations(data: bytes) -> dict[str, Presentation]:
    def pairs(stored: Mapping[str, Any]) -> PrimingPairs:
        return PrimingPairs(**{name: np.array(places, np.int64) for name, places in stored.items()})

    return {
        name: Presentation(each["seen"], each["pairs"] and pairs(each["pairs"]))
        for name, each in json.loads(gzip.decompress(data)).items()
    }


def _zipped(data: bytes) -> bytes:
    return gzip.compress(data, 3, mtime=0)
