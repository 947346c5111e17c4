"""Where a corpus's items come from. A source knows its columns and inventories before any are drawn."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import groupby
from operator import or_

import numpy as np

from connlang.base.errors import Diagnostic, Span
from connlang.base.same_bits import sum_in_order
from connlang.base.seeds import Seed
from connlang.corpus.items import Cell, Corpus, Inventories, Item, column_key, place_of_item
from connlang.corpus.tables.numeric_columns import with_numbers
from connlang.corpus.tokenising import Tokeniser
from connlang.corpus.written_text import with_text_exchanged
from connlang.language import CorpusRequest, draw
from connlang.model.data.corpus_language import CorpusLanguage


@dataclass(frozen=True, eq=False)
class CorpusSample:
    """One subject's items and, for each, the language that judges it."""

    items: Sequence[Item]
    languages: Sequence[CorpusLanguage | None]
    warnings: tuple[Diagnostic, ...] = ()


def subject_seed(seed: int, subject: int) -> Seed:
    return Seed(seed).at("subject", subject)


class CorpusSource:
    """The source of a corpus's items.

    `written` are items that stand in a file, and can be checked at once. `shared` holds for all subjects.

    `meant_to_be_new` says that the model asked for items that training lacks. `region_columns`,
    `tokeniser` and `warnings` are as a `Corpus` has them.
    A run folder stores these facts by their annotations.
    """

    columns: tuple[str, ...] = ()
    inventories: Inventories = Inventories()
    languages: tuple[CorpusLanguage, ...] = ()
    written: Sequence[Item] = ()
    shared: bool = True
    meant_to_be_new: bool = False
    unknown: str | None = None
    region_columns: tuple[str, ...] | None = None
    tokeniser: Tokeniser | None = None
    warnings: Sequence[Diagnostic] = ()

    def __init__(self, name: str, span: Span) -> None:
        self.name, self.span = name, span
        self._latest: tuple[Seed, CorpusSample] | None = None

    def sample(self, seed: int, subject: int) -> CorpusSample:
        """Returns one subject's items. The latest are kept, since a subject's variants run in turn."""
        own = (Seed(seed) if self.shared else subject_seed(seed, subject)).at("corpus", self.name)
        latest = self._latest
        if latest is None or latest[0] != own:
            latest = self._latest = None
            latest = self._latest = own, self._draw(own, seed, subject)
        return latest[1]

    @property
    def numbering(self) -> str:
        """The name under which its items are numbered. Corpora that are read from one file share it."""
        return self.name

    def with_inner(self) -> list[CorpusSource]:
        """Returns itself, and any sources that it is derived from."""
        return [self]

    def held_out(self, name: str, span: Span) -> CorpusSource | None:
        """Returns the items that it keeps apart, if any, as a corpus of that name."""
        return None

    def forget(self) -> None:
        self._latest = None

    def _draw(self, own: Seed, seed: int, subject: int) -> CorpusSample:
        raise NotImplementedError


class Derived(CorpusSource):
    """A source that changes another's items. It starts with all of that one's facts."""

    def __init__(self, inner: CorpusSource) -> None:
        super().__init__(inner.name, inner.span)
        self._inner = inner
        for fact in CorpusSource.__annotations__:
            setattr(self, fact, getattr(inner, fact))

    @property
    def numbering(self) -> str:
        return self._inner.numbering

    def with_inner(self) -> list[CorpusSource]:
        return [self, *self._inner.with_inner()]


def named_language(item: Item) -> str:
    return str(item.columns.get("language") or "").casefold()


class FileCorpus(CorpusSource):
    """Items from a file or typed in place. Their roles become columns, as a generated corpus's do.

    With several `languages`, each item's is named in its column `language`.
    """

    def __init__(
        self, name: str, span: Span, corpus: Corpus, languages: Sequence[CorpusLanguage] = (), file: str = ""
    ) -> None:
        super().__init__(name, span)
        self.warnings, self._file = corpus.warnings, file
        corpus = with_numbers(corpus)
        self.inventories = Inventories.of(corpus.items) | Inventories(tuple(filter(None, [corpus.unknown])))
        taken = {column.casefold() for column in corpus.columns}
        roles = tuple(role for role in self.inventories.roles if role.casefold() not in taken)
        self.columns, self.unknown, self._roles = corpus.columns + roles, corpus.unknown, frozenset(roles)
        self.written, self._corpus, self.languages = corpus.items, corpus, tuple(languages)
        self.region_columns, self.tokeniser = corpus.region_columns, corpus.tokeniser
        self.inventories = reduce(or_, [*(each.language.inventories for each in languages), self.inventories])

    @property
    def numbering(self) -> str:
        return f"file {self._file}" if self._file and not self._corpus.held_out else self.name

    def held_out(self, name: str, span: Span) -> CorpusSource | None:
        rest = replace(self._corpus, items=self._corpus.held_out, held_out=())
        return FileCorpus(name, span, rest, self.languages) if rest.items else None

    def _draw(self, own: Seed, seed: int, subject: int) -> CorpusSample:
        items = [self._with_roles(item) for item in self.written] if self._roles else self.written
        if len(self.languages) < 2:
            return CorpusSample(items, [next(iter(self.languages), None)] * len(items))
        by_name = {each.name.casefold(): each for each in self.languages}
        return CorpusSample(items, [by_name[named_language(item)] for item in items])

    def _with_roles(self, item: Item) -> Item:
        if item.message is None:
            return item
        fillers = {role: concept for role, concept, _ in item.message.bindings[::-1] if role in self._roles}
        return replace(item, columns={**item.columns, **fillers})


class Generated(CorpusSource):
    """Items that are drawn from a grammar."""

    def __init__(
        self,
        name: str,
        languages: tuple[CorpusLanguage, ...],
        request: CorpusRequest,
        columns: tuple[str, ...],
        avoided: Sequence[CorpusSource],
        shared: bool,
    ) -> None:
        assert request.span is not None
        super().__init__(name, request.span)
        self.languages, self.columns, self.shared = languages, columns, shared
        self.inventories = reduce(or_, (each.language.inventories for each in languages))
        self._request, self._avoided, self.meant_to_be_new = request, avoided, bool(avoided)
        self.region_columns = () if languages[0].grammar.regions else None

    def _draw(self, own: Seed, seed: int, subject: int) -> CorpusSample:
        avoided = [item for source in self._avoided for item in source.sample(seed, subject).items]
        corpus = draw(self.languages[0].grammar, self._request, own, avoided)
        if len(self.languages) == 1:
            return CorpusSample(corpus.items, self.languages * len(corpus.items), corpus.warnings)
        by_name: dict[Cell, CorpusLanguage] = {each.name: each for each in self.languages}
        languages = [by_name[item.columns["language"]] for item in corpus.items]
        return CorpusSample(corpus.items, languages, corpus.warnings)


class Paired(Derived):
    """A generated source with one item for each message, which has each language's sentence as a form."""

    def __init__(self, inner: CorpusSource) -> None:
        super().__init__(inner)
        self.region_columns = None  # a form has no regions
        forms = (column_key(each.name) for each in inner.languages)
        self.columns = tuple(dict.fromkeys([*(name for name in inner.columns if name != "language"), *forms]))

    def _draw(self, own: Seed, seed: int, subject: int) -> CorpusSample:
        sample, items = self._inner.sample(seed, subject), []
        for _, group in groupby(sample.items, lambda item: item.columns["item"]):
            sayings, columns = list(group), dict[str, Cell]()
            for saying, each in zip(sayings, self.languages, strict=True):
                columns |= {name: cell for name, cell in saying.columns.items() if columns.get(name) is None}
                words = saying.words[: len(saying.words) - len(each.end)]
                columns[column_key(each.name)] = " ".join(words)
            items.append(replace(sayings[0], columns=columns))
        return CorpusSample(items, self.languages[:1] * len(items), sample.warnings)


class Reworded(Derived):
    """Another source, with some words exchanged."""

    def __init__(self, inner: CorpusSource, words: Mapping[str, str]) -> None:
        super().__init__(inner)
        self._words, self._languages = words, {each: each.replacing(words) for each in inner.languages}
        self.languages = tuple(self._languages.values())
        self.written = [self._reworded(item) for item in inner.written]
        exchanged = dict.fromkeys(words.get(word, word) for word in inner.inventories.words)
        self.inventories = replace(inner.inventories, words=tuple(exchanged))

    def held_out(self, name: str, span: Span) -> CorpusSource | None:
        rest = self._inner.held_out(name, span)
        return Reworded(rest, self._words) if rest else None

    def _reworded(self, item: Item) -> Item:
        before = None if item.before_unknown is None else self._exchanged(item.before_unknown)
        item = with_text_exchanged(item, self._words)
        return replace(item, words=self._exchanged(item.words), before_unknown=before)

    def _exchanged(self, words: Sequence[str]) -> tuple[str, ...]:
        return tuple(self._words.get(word, word) for word in words)

    def _draw(self, own: Seed, seed: int, subject: int) -> CorpusSample:
        sample = self._inner.sample(seed, subject)
        languages = [each and self._languages[each] for each in sample.languages]
        return CorpusSample([self._reworded(item) for item in sample.items], languages, sample.warnings)


class Joined(Derived):
    """A source that was read, with the columns that `join` adds to its items."""

    def __init__(self, name: str, span: Span, inner: CorpusSource, join: Callable[[Corpus], Corpus]) -> None:
        super().__init__(inner)
        self.name, self.span, sample = name, span, inner.sample(1, 1)
        corpus = join(Corpus(tuple(sample.items), inner.columns, region_columns=inner.region_columns))
        self.written, self.warnings = corpus.items, corpus.warnings
        self.columns, self.region_columns = corpus.columns, corpus.region_columns
        self._sample = CorpusSample(corpus.items, sample.languages)

    def with_inner(self) -> list[CorpusSource]:
        return [self]

    def _draw(self, own: Seed, seed: int, subject: int) -> CorpusSample:
        return self._sample


class Cued(Derived):
    """Another source, whose messages also say which of the `cued` languages to speak."""

    def __init__(self, inner: CorpusSource, cued: frozenset[str]) -> None:
        super().__init__(inner)
        self._cued_names = cued
        cues = [each.name.upper() for each in inner.languages if each.name in cued]
        self.inventories = inner.inventories | Inventories(events=tuple(cues))

    def _draw(self, own: Seed, seed: int, subject: int) -> CorpusSample:
        sample = self._inner.sample(seed, subject)
        return replace(sample, items=list(map(self._cued, sample.items, sample.languages)))

    def _cued(self, item: Item, spoken: CorpusLanguage | None) -> Item:
        if spoken is None or item.message is None or spoken.name not in self._cued_names:
            return item
        events = {spoken.name.upper(): 1.0} | dict(item.message.events)
        return replace(item, message=item.message._replace(events=tuple(events.items())))


class Mixed(CorpusSource):
    """Items of several other sources."""

    def __init__(
        self,
        name: str,
        span: Span,
        parts: Sequence[CorpusSource],
        shares: Sequence[float] | None,
        items: int | None,
        order: str,
    ) -> None:
        super().__init__(name, span)
        self._parts, self._shares, self._items, self._order = parts, shares, items, order
        self.columns = tuple(dict.fromkeys(["corpus", *(name for part in parts for name in part.columns)]))
        self.inventories = reduce(or_, (part.inventories for part in parts))
        self.languages = tuple(dict.fromkeys(each for part in parts for each in part.languages))
        self.written = [item for part in parts for item in part.written]
        self.shared = all(part.shared for part in parts)
        self.unknown = next((part.unknown for part in parts if part.unknown), None)
        self.tokeniser = next((part.tokeniser for part in parts if part.tokeniser), None)
        if of_regions := [part.region_columns for part in parts if part.region_columns is not None]:
            self.region_columns = tuple(dict.fromkeys(name for names in of_regions for name in names))

    def _draw(self, own: Seed, seed: int, subject: int) -> CorpusSample:
        random, samples = own.stream(), [part.sample(seed, subject) for part in self._parts]
        counts = self._counts(np.array([len(sample.items) for sample in samples]))
        chosen: list[tuple[int, int, int]] = []  # (turn, part, item)
        for part, (sample, count) in enumerate(zip(samples, counts, strict=True)):
            size = len(sample.items)
            passes, rest = divmod(count, size)
            indices = [*range(size)] * passes + sorted(random.choice(size, rest, replace=False).tolist())
            chosen += [(turn, part, index) for turn, index in enumerate(indices)]
        if self._order == "alternating":
            chosen.sort()
        elif self._order == "shuffled":
            chosen = [chosen[index] for index in random.permutation(len(chosen))]
        items = [self._labelled(samples[part].items[index], part, index) for _, part, index in chosen]
        languages = [samples[part].languages[index] for _, part, index in chosen]
        warnings = [warning for sample in samples for warning in sample.warnings]
        for part, (source, count) in enumerate(zip(self._parts, counts, strict=True)):
            if not count and (self._shares is None or self._shares[part]):
                message = f"`{self.name}` has no item of `{source.name}`, whose share rounds to none"
                warnings.append(Diagnostic(message, self.span, "give the mix more `items`", "warning"))
        return CorpusSample(items, languages, tuple(warnings))

    def _labelled(self, item: Item, part: int, index: int) -> Item:
        """Returns the item with the name of the innermost corpus that it was mixed from."""
        source = self._parts[part]
        place = place_of_item(item, source.numbering, index + 1)
        return replace(item, columns={"corpus": source.name, **item.columns}, place=place)

    def _counts(self, sizes: np.ndarray) -> list[int]:
        if self._shares is None and self._items is None:
            return list(map(int, sizes))
        shares = (
            sizes / sizes.sum()
            if self._shares is None
            else np.array(self._shares) / sum_in_order(self._shares)
        )
        total = self._items or int((sizes[shares > 0] / shares[shares > 0]).min() + 1e-6)
        return list(map(int, np.diff(np.round(np.cumsum([0, *shares]) * total))))


class Varied(Mixed):
    """One request under several settings of its grammar, in their order. `cells` has each one's columns."""

    def __init__(
        self, name: str, span: Span, parts: Sequence[CorpusSource], cells: Sequence[Mapping[str, Cell]]
    ) -> None:
        super().__init__(name, span, parts, None, None, "fixed")
        self.columns = (*dict.fromkeys(name for part in parts for name in part.columns), *cells[0])
        self._cells = cells
        self.meant_to_be_new = parts[0].meant_to_be_new

    def _labelled(self, item: Item, part: int, index: int) -> Item:
        return replace(item, columns={**item.columns, **self._cells[part]})
