"""`pretrained(NAME)`: a language model from a hub or a folder, which sees the text as it was written."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import msgspec
import numpy as np

from connlang.base.errors import Diagnostic, Mistake, counted
from connlang.base.files import spelt_paths
from connlang.baselines.baseline import Baseline, BaselineOptions, baseline_column
from connlang.baselines.passages import passages_of
from connlang.corpus.items import Item
from connlang.ir.arrays import Reals
from connlang.model import option_types as t
from connlang.pretrained.conventions import Conventions, Passage
from connlang.pretrained.scorer import Scorer
from connlang.semantics import options as o
from connlang.semantics.options import option
from connlang.syntax.value_nodes import Literal
from connlang.training.exposure import Exposure

ScoringProgress = Callable[[str, int, int], None]  # a model's name, and its tokens that are done, of how many

STORIES = "a story has a row for each word (format=words), or is running text (format=prose)"
_PROGRESS: ContextVar[ScoringProgress] = ContextVar("progress", default=lambda model, done, total: None)
_LIKE_A_PATH = re.compile(r"[.~/\\]|[A-Za-z]:|.*\\|.*/.*/")
_ODDITIES = (
    (
        re.compile(r"\b\w+ [.,;:!?](?!\S)"),
        "a space before punctuation",
        "it has met little such text: leave the space out",
    ),
    (
        re.compile(r"\b\w+’\w+"),
        "a curly apostrophe",
        "a straight one, as in `isn't`, can give a very different surprisal",
    ),
)


@contextmanager
def scoring_reported(progress: ScoringProgress) -> Iterator[None]:
    """Tells `progress` how far any pretrained model has come with its text."""
    token = _PROGRESS.set(progress)
    try:
        yield
    finally:
        _PROGRESS.reset(token)


@dataclass(frozen=True)
class Scores:
    """What one model gave under one set of conventions: the bits of each passage, by its digest."""

    model: str
    revision: str
    conventions: Conventions
    versions: dict[str, str] = field(default_factory=dict)
    bits: dict[str, list[float | None]] = field(default_factory=dict)


def digest_of(passage: Passage) -> str:
    """Returns the name under which a run keeps a passage's bits, which is the same in every release."""
    return hashlib.sha256(json.dumps(passage).encode()).hexdigest()[:24]


class Pretrained(
    BaselineOptions,
    name="pretrained",
    doc="The word's surprisal in bits under a pretrained language model. It needs the extra `pretrained`.",
    positional=1,
):
    column = baseline_column("pretrained(NAME)", "The word's surprisal under a pretrained language model.")

    model: Literal = option(
        t.PATH, doc='a name on the Hugging Face hub, such as "openai-community/gpt2", or a folder'
    )
    context: str = option(
        o.keyword("sentence", "item"),
        default="sentence",
        doc="with `item`, it sees a story's earlier sentences",
    )
    start: bool = option(
        o.BOOLEAN, default="true", doc="a start token comes first; if not, the first word is empty"
    )
    corrected: bool = option(
        o.BOOLEAN, default="true", doc="a word pays for its own end, not for the last one's"
    )
    space: bool = option(o.BOOLEAN, default="false", doc="a space comes before the first word")
    revision: str | None = option(o.TEXT, default=None, doc="a branch, tag or commit on the hub")

    @property
    def model_name(self) -> str:
        return str(self.model.value)

    @property
    def conventions(self) -> Conventions:
        return Conventions(self.start, self.corrected, self.space)

    @property
    def key(self) -> str:
        """The name under which a run keeps its scores. The context is in the passages."""
        switches = map(str, (self.start, self.corrected, self.space))
        return digest_of((self.model_name, self.revision or "", *switches))[:16]

    def account(self, revision: str) -> str:
        """Returns the end of a sentence that says how its numbers were made."""
        conventions = [
            "each sentence after its item's earlier ones"
            if self.context == "item"
            else "each sentence alone",
            "after a start token" if self.start else "with no start token",
            "a space before the first word" if self.space else "no space before the first word",
            "corrected for word ends" if self.corrected else "not corrected for word ends",
        ]
        source = f"{self.model_name} (revision {revision.removeprefix('sha256:')[:10]})"
        return f"in bits, from {source}: {', '.join(conventions)}."

    def passages(self, items: Sequence[Item]) -> list[Passage]:
        return [passage for passage, _ in passages_of(items, self.context == "item")]

    def baseline(self, exposure: Exposure) -> Baseline:
        return PretrainedModel(self)

    def kept_baseline(self, data: bytes) -> Baseline:
        try:
            return PretrainedModel(self, msgspec.json.decode(data, type=Scores))
        except msgspec.DecodeError as error:
            raise Mistake(f"the run's numbers of `{self.model_name}` cannot be read ({error})") from None

    def scores(self, passages: Collection[Passage], known: Scores | None) -> Scores:
        """Returns the scores of the passages. The model is loaded only if some are not `known`.

        If it has changed since then, all are scored anew.
        """
        wanted = {digest_of(each): each for each in passages}
        if known and wanted.keys() <= known.bits.keys():
            return known
        try:
            scorer = Scorer(self._location(), self.revision)
            known = known if known and known.revision == scorer.revision else None
            bits = dict(known.bits) if known else {}
            lacking = [digest for digest in wanted if digest not in bits]
            progress = partial(_PROGRESS.get(), self.model_name)
            found = scorer.surprisals([wanted[each] for each in lacking], self.conventions, progress)
        except Mistake as mistake:
            raise mistake.at(self.span) from None
        for digest, own in zip(lacking, found, strict=True):
            bits[digest] = [None if each != each else each for each in own.tolist()]
        return Scores(
            self.model_name, scorer.revision, self.conventions, _versions(), dict(sorted(bits.items()))
        )

    def _location(self) -> str | Path:
        """Returns the folder of that name, beside the file that names it, or else the name on the hub."""
        paths = spelt_paths(Path(self.model.span.source.name).parent, self.model_name)
        if folder := next(filter(os.path.isdir, paths), None):
            return folder
        return paths[0] if _LIKE_A_PATH.match(self.model_name) else self.model_name

    def warnings(self, items: Sequence[Item]) -> Iterator[Diagnostic]:
        passages = self.passages(items)
        for pattern, what, hint in _ODDITIES:
            if odd := [text for text in map("".join, passages) if pattern.search(text)]:
                found = pattern.search(odd[0])
                assert found is not None
                message = f"`{self.model_name}` sees the text as it is written, with {what} in "
                message += f"{counted(len(odd), 'passage')}: `{found[0]}`"
                yield Diagnostic(message, self.span, hint, "warning")
        if self.context == "item":
            yield from self._of_stories(items, len(passages))

    def _of_stories(self, items: Sequence[Item], passages: int) -> Iterator[Diagnostic]:
        """Yields a warning if sentences that may be meant as one story are not read as one."""
        names = Counter(item.columns.get("item") for item in items)
        if passages == len(items) and any(count > 1 for name, count in names.items() if name is not None):
            message = "the sentences that share an `item` here are its conditions, and each is scored alone"
            yield Diagnostic(message, self.span, STORIES, "warning")
        numbers = {item.in_prose for item in items}
        if gaps := sum(number > 1 and number - 1 not in numbers for number in numbers):
            message = (
                f"this running text lacks some sentences, so its context begins anew {counted(gaps, 'time')}"
            )
            yield Diagnostic(message, self.span, "read the whole text, with no `hold_out`", "warning")


@dataclass
class PretrainedModel:
    """A pretrained model as a baseline, with all the `scores` that it is known to give."""

    options: Pretrained
    scores: Scores | None = None

    def surprisals(self, items: Sequence[Item]) -> Reals:
        found, by_item = passages_of(items, self.options.context == "item"), dict[int, Reals]()
        self.scores = scores = self.options.scores([each for each, _ in found], self.scores)
        for passage, members in found:
            ends = np.cumsum([len(items[each].words) for each in members[:-1]], dtype=np.int64)
            bits = np.array(scores.bits[digest_of(passage)], float)
            by_item.update(zip(members, np.split(bits, ends), strict=True))
        return np.concatenate([by_item[each] for each in range(len(items))])


def _versions() -> dict[str, str]:
    from importlib.metadata import version

    return {name: version(name) for name in ("torch", "transformers")}
