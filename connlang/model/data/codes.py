"""Codes: a vector for each word, concept or other symbol."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from connlang.base.errors import Mistake, Span, counted, did_you_mean, listing, nearest
from connlang.base.files import File
from connlang.base.seeds import Seed
from connlang.corpus.formats.dimensions import read_dimensions
from connlang.corpus.formats.vectors import read_vectors
from connlang.ir.arrays import Reals
from connlang.model.data.code_options import (
    CodeOptions,
    Dimensions,
    Features,
    FromFile,
    Marks,
    Random,
    Vectors,
)
from connlang.model.data.random_bits import DistinctBits, capacity
from connlang.syntax.value_nodes import SetName


class Seeds(NamedTuple):
    """The seed that all of a run's subjects have in common, and one subject's own.

    `given` holds vectors, by the name of a random code and then by symbol, that stand in place of the draw.
    """

    common: Seed = Seed(1)
    own: Seed = Seed(1)
    given: Mapping[str, Mapping[str, Reals]] = {}


class Code:
    """A code, checked. `labels` are those of its units, and `symbols` those that it lists, if it does.

    `a+b` has the larger of a's and b's value in each unit. `file` holds its vectors, if one does.
    `groups` has each unit's dimension, if it has dimensions.

    `apart` are the symbols that a random code gives different vectors, in the order in which they are drawn.
    It is None for any code of a run saved by 1.1, whose weights were trained under that release's rules:
    random vectors may coincide, `blank` may miss a symbol in another case, and forms ignore letter case.
    """

    labels: tuple[str, ...]
    symbols: Collection[str] = ()
    file: File | None = None
    groups: tuple[int, ...] = ()

    def __init__(self, name: str, options: CodeOptions, apart: tuple[str, ...] | None) -> None:
        self.name, self.options, self.apart = name, options, apart

    @property
    def is_from_1_1(self) -> bool:
        return self.apart is None

    @property
    def listed(self) -> tuple[str, ...]:
        """Its symbols, and its blanks."""
        return (*self.symbols, *self.options.blank)

    def _vector(self, symbol: str, seeds: Seeds) -> Reals:
        raise NotImplementedError

    @cached_property
    def _by_folded(self) -> dict[str, str | None]:
        """The symbols by their folded form; None where several share it, and none is spelt so."""
        found: dict[str, str | None] = {}
        for symbol in self.listed:
            found[symbol.casefold()] = None if symbol.casefold() in found else symbol
        return found | {folded: folded for folded in found if folded in self.symbols}

    @cached_property
    def _blank_by_folded(self) -> dict[str, str]:
        """The blanks by their folded form: `THE` blanks a listed `the`, unless `THE` is listed too."""
        if self.is_from_1_1:
            return {}
        return {symbol.casefold(): symbol for symbol in self.options.blank if symbol not in self.symbols}

    @cached_property
    def cases(self) -> frozenset[str]:
        """The letter cases that occur in the listed symbols."""
        return letter_cases(self.listed)

    @cached_property
    def has_twins_in_case(self) -> bool:
        """Whether two of its symbols differ only in letter case, as SAMPA's `S` and `s` do."""
        symbols = {*self.symbols, *(self.apart or ()), *self.options.blank}
        return len(set(map(str.casefold, symbols))) < len(symbols)

    def parts(self, symbol: str, any_case: bool = True) -> list[str] | None:
        """Return the listed symbols that a symbol stands for, or None if it has no vector.

        With `any_case`, one that is not listed as it is written may be listed in another letter case. That
        suits words and concepts, whose case a corpus has changed.
        """
        if symbol in self.options.blank:
            return [symbol]
        if any_case and (blank := self._blank_by_folded.get(symbol.casefold())):
            return [blank]
        if symbol in self.symbols:
            return [symbol]
        if any_case and (listed := self._by_folded.get(symbol.casefold())):
            return [listed]
        if "+" not in symbol.strip("+"):
            return self._unlisted(symbol)
        found = [self.parts(each, any_case) for each in symbol.split("+")]
        return None if None in found else [part for each in found for part in each or ()]

    def _unlisted(self, symbol: str) -> list[str] | None:
        return None

    def require(self, symbols: Iterable[str], noun: str, span: Span | None, any_case: bool = True) -> None:
        """Refuse those of the symbols that have no vector."""
        lacking = [symbol for symbol in dict.fromkeys(symbols) if self.parts(symbol, any_case) is None]
        if not lacking:
            return
        hint = f'add it to the code or, for a vector of zeros, give the code `blank=["{lacking[0]}"]`'
        if twins := self.parts(lacking[0]):
            hint = f"letter case matters here: write `{'+'.join(twins)}`, or add `{lacking[0]}` to the code"
        elif len(self.symbols) < 10_000 and (near := nearest(lacking[0], self.symbols)):
            hint = did_you_mean(near)
        named = f"{noun}{'s' if len(lacking) > 1 else ''} {listing(lacking, most=10)}"
        raise Mistake(f"the code `{self.name}` has no vector for the {named}", span, hint)

    def vectors(self, symbols: Sequence[str], seeds: Seeds, any_case: bool = True) -> Reals:
        """Return the symbols' vectors, as [symbols, units]. Each must have one."""
        self.refuse_late_twins(symbols, seeds, any_case)
        vectors = np.zeros((len(symbols), len(self.labels)))
        for row, symbol in zip(vectors, symbols, strict=True):
            parts = [part for part in self.parts(symbol, any_case) or () if part not in self.options.blank]
            if parts:
                row[:] = np.max([self._vector(part, seeds) for part in parts], 0)
        return vectors

    def refuse_late_twins(self, symbols: Iterable[str], seeds: Seeds, any_case: bool) -> None:
        """Refuse two symbols that drew one vector, as they can if no corpus of the model has them."""

    def require_distinct(self, symbols: Sequence[str], patterns: Reals, span: Span | None) -> None:
        """Refuse two symbols that a test must tell apart by their `patterns`, if those are the same."""
        if self.is_from_1_1:
            return
        owners: dict[bytes, str] = {}
        for symbol, pattern in zip(symbols, patterns, strict=True):
            if (owner := owners.setdefault(pattern_key(pattern), symbol)) != symbol:
                message = f"this test cannot tell `{owner}` from `{symbol}` by the code `{self.name}`"
                hint = "give them different vectors (in `features`, `own=true` does so), or use one symbol"
                raise Mistake(message, span, hint)


def letter_cases(texts: Iterable[str]) -> frozenset[str]:
    """Return which of "lower" and "upper" occur in the texts."""
    text = "".join(texts)
    occurs = {"lower": text != text.upper(), "upper": text != text.lower()}
    return frozenset(case for case in occurs if occurs[case])


def pattern_key(pattern: Reals) -> bytes:
    """Return bytes that are the same for equal patterns. Adding 0 turns -0 into 0."""
    return (pattern + 0.0).tobytes()


class RandomCode(Code):
    """A code that draws bits for any symbol.

    The symbols of `apart` are drawn in order, each until its vector is neither empty nor taken. So a vector
    never depends on a later symbol. Any other symbol is drawn as if it came just after them.
    """

    options: Random

    def __init__(self, name: str, options: Random, apart: tuple[str, ...] | None) -> None:
        super().__init__(name, options, apart)
        self.labels = tuple(str(number) for number in range(1, options.size + 1))
        self._latest: tuple[Seeds, DistinctBits] | None = None
        if apart and len(apart) > capacity(options):
            raise self._too_small(len(apart))

    def parts(self, symbol: str, any_case: bool = True) -> list[str] | None:
        if self.is_from_1_1:
            return symbol.split("+") if "+" in symbol.strip("+") else [symbol]
        return super().parts(symbol, any_case)

    def _unlisted(self, symbol: str) -> list[str] | None:
        return [symbol]

    def _too_small(self, symbols: int) -> Mistake:
        room = counted(capacity(self.options), "vector")
        message = f"the code `{self.name}` has room for {room}, but is needed for {symbols:,}"
        hint = f"give it at least {symbols.bit_length()} units, and a `share` between 0 and 1"
        return Mistake(message, self.options.span, hint)

    def _seed(self, seeds: Seeds) -> Seed:
        return (seeds.common if self.options.shared else seeds.own).at("code", self.name)

    def _drawn(self, seeds: Seeds) -> DistinctBits:
        """Return the vectors of `apart` and the given ones. Those of the latest subject are kept."""
        latest = self._latest
        if latest is None or latest[0] is not seeds:
            drawn = DistinctBits(self.options, self._seed(seeds), seeds.given.get(self.name, {}))
            for symbol in self.apart or ():
                self._require_room(drawn, symbol)
                drawn.keep(symbol)
            latest = self._latest = seeds, drawn
        return latest[1]

    def _require_room(self, drawn: DistinctBits, symbol: str) -> None:
        if symbol not in drawn.kept and drawn.is_full:
            raise self._too_small(len(drawn.kept) + 1)

    def _vector(self, symbol: str, seeds: Seeds) -> Reals:
        drawn = self._drawn(seeds)
        if self.is_from_1_1 and symbol not in drawn.kept:
            return next(drawn.attempts(symbol)).astype(np.float64)
        self._require_room(drawn, symbol)
        return drawn.bits(symbol).astype(np.float64)

    def refuse_late_twins(self, symbols: Iterable[str], seeds: Seeds, any_case: bool) -> None:
        if self.is_from_1_1:
            return
        parts = (part for symbol in symbols for part in self.parts(symbol, any_case) or ())
        kept, owners = self._drawn(seeds).kept, dict[bytes, str]()
        for symbol in dict.fromkeys(parts):
            if symbol in kept or symbol in self.options.blank:
                continue
            if (owner := owners.setdefault(pattern_key(self._vector(symbol, seeds)), symbol)) != symbol:
                message = (
                    f"the code `{self.name}` draws one vector for the new symbols `{owner}` and `{symbol}`"
                )
                hint = "put their corpus in the model's file, so that they are drawn apart"
                raise Mistake(message, self.options.span, hint)


class FeatureCode(Code):
    def __init__(self, name: str, options: Features, apart: tuple[str, ...] | None) -> None:
        super().__init__(name, options, apart)
        self.symbols = self._features = {
            symbol.name: [*([symbol.name] if options.own else []), *(each.name for each in features)]
            for symbol, features in options.entries.items()
        }
        self.labels = tuple(dict.fromkeys(label for each in self._features.values() for label in each))
        self._units = {label: unit for unit, label in enumerate(self.labels)}

    def _vector(self, symbol: str, seeds: Seeds) -> Reals:
        vector = np.zeros(len(self.labels))
        vector[[self._units[label] for label in self._features[symbol]]] = 1
        return vector


class VectorCode(Code):
    def __init__(self, name: str, options: Vectors, apart: tuple[str, ...] | None, file: File) -> None:
        super().__init__(name, options, apart)
        self.file, self._table = file, read_vectors(file, options.encoding)
        self.labels, self.symbols = self._table.labels, self._table.lines

    def _vector(self, symbol: str, seeds: Seeds) -> Reals:
        return self._table.vector(symbol, has_thousands=not self.is_from_1_1)

    def parts(self, symbol: str, any_case: bool = True) -> list[str] | None:
        """A faulty entry of the file is a mistake only now, when it is asked for."""
        found, faults = super().parts(symbol, any_case), self._table.faults
        if found and set(found) <= set(self.options.blank):
            return found
        if symbol in faults:
            raise faults[symbol]
        if found is None and any_case and symbol.casefold() in faults:
            raise faults[symbol.casefold()]
        return found


class DimensionCode(Code):
    def __init__(self, name: str, options: Dimensions, apart: tuple[str, ...] | None, file: File) -> None:
        super().__init__(name, options, apart)
        self.file, self._table = file, read_dimensions(file, options.encoding, options.sheet)
        self.symbols, features = self._table.symbols, self._table.features
        self.labels = tuple(f"{dimension}.{level}" for dimension, level in features)
        dimensions = list(dict.fromkeys(dimension for dimension, _ in features))
        self.groups = tuple(dimensions.index(dimension) for dimension, _ in features)

    def _vector(self, symbol: str, seeds: Seeds) -> Reals:
        return np.array([self._table.symbols[symbol].get(each, 0.0) for each in self._table.features])


class MarkCode(Code):
    """A code with a unit for each symbol. A response has at most one unit of each stretch in `rivals`."""

    options: Marks

    def __init__(
        self,
        name: str,
        options: Marks,
        apart: tuple[str, ...] | None,
        members: Callable[[SetName], Sequence[str]],
    ) -> None:
        super().__init__(name, options, apart)
        groups = [
            [symbol for each in group for symbol in (members(each) if isinstance(each, SetName) else [each])]
            for group in options.symbols
        ]
        self.labels = tuple(symbol for group in groups for symbol in group)
        self.symbols = self._units = {symbol: unit for unit, symbol in enumerate(self.labels)}
        self.rivals = [
            slice(*ends) for ends in pairwise(accumulate(map(len, filter(None, groups)), initial=0))
        ]
        if repeated := [symbol for symbol, count in Counter(self.labels).items() if count > 1]:
            raise Mistake(f"`{repeated[0]}` is listed twice", options.span)

    def _vector(self, symbol: str, seeds: Seeds) -> Reals:
        return np.eye(1, len(self.labels), self._units[symbol]).ravel()


def make_code(
    name: str,
    options: CodeOptions,
    members: Callable[[SetName], Sequence[str]],
    open_file: Callable[[FromFile], File],
    apart: tuple[str, ...] | None = None,
) -> Code:
    """Make the code of these options. `members` gives those of a set, and `apart` is as `Code` has it."""
    code: Code
    if isinstance(options, Random):
        code = RandomCode(name, options, apart)
    elif isinstance(options, Features):
        code = FeatureCode(name, options, apart)
    elif isinstance(options, Vectors):
        code = VectorCode(name, options, apart, open_file(options))
    elif isinstance(options, Dimensions):
        code = DimensionCode(name, options, apart, open_file(options))
    else:
        assert isinstance(options, Marks)
        code = MarkCode(name, options, apart, members)
    if not code.labels:
        raise Mistake(f"the code `{name}` has no units", options.span)
    return code
