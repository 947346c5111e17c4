"""Codes: a vector for each word, concept or other symbol."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from connlang.base.errors import Mistake, Span, did_you_mean, listing, nearest
from connlang.base.files import File
from connlang.base.seeds import Seed
from connlang.corpus.formats.vectors import read_vectors
from connlang.ir.arrays import Reals
from connlang.model.data.code_options import CodeOptions, Features, Marks, Random, Vectors
from connlang.syntax.value_nodes import SetName


class Seeds(NamedTuple):
    """The seed that all of a run's subjects have in common, and one subject's own."""

    common: Seed = Seed(1)
    own: Seed = Seed(1)


class Code:
    """A code, checked. `labels` are those of its units, and `symbols` those that it lists, if it does.

    A symbol that is not listed as it is written may be listed in another letter case. Failing that,
    `a+b` has the larger of a's and b's value in each unit. `file` holds its vectors, if one does.
    """

    labels: tuple[str, ...]
    symbols: Collection[str] = ()
    file: File | None = None

    def __init__(self, name: str, options: CodeOptions) -> None:
        self.name, self.options = name, options

    def _vector(self, symbol: str, seeds: Seeds) -> Reals:
        raise NotImplementedError

    @cached_property
    def _by_folded(self) -> dict[str, str | None]:
        """None where several symbols differ only in letter case, and none is the folded one."""
        found: dict[str, str | None] = {}
        for symbol in (*self.symbols, *self.options.blank):
            found[symbol.casefold()] = None if symbol.casefold() in found else symbol
        return found | {folded: folded for folded in found if folded in self.symbols}

    def parts(self, symbol: str) -> list[str] | None:
        """The listed symbols that it stands for, or None if it has no vector."""
        if symbol in self.symbols or symbol in self.options.blank:
            return [symbol]
        if listed := self._by_folded.get(symbol.casefold()):
            return [listed]
        found = [self.parts(each) for each in symbol.split("+")] if "+" in symbol.strip("+") else [None]
        return None if None in found else [part for each in found for part in each or ()]

    def require(self, symbols: Iterable[str], noun: str, span: Span | None) -> None:
        if lacking := [symbol for symbol in dict.fromkeys(symbols) if self.parts(symbol) is None]:
            near = nearest(lacking[0], self.symbols) if len(self.symbols) < 10_000 else None
            hint = f'add it to the code or, for a vector of zeros, give the code `blank=["{lacking[0]}"]`'
            named = f"{noun}{'s' if len(lacking) > 1 else ''} {listing(lacking, most=10)}"
            message = f"the code `{self.name}` has no vector for the {named}"
            raise Mistake(message, span, did_you_mean(near) if near else hint)

    def vectors(self, symbols: Sequence[str], seeds: Seeds) -> Reals:
        """[symbols, units]. Each must have a vector."""
        vectors = np.zeros((len(symbols), len(self.labels)))
        for row, symbol in zip(vectors, symbols, strict=True):
            parts = [part for part in self.parts(symbol) or () if part not in self.options.blank]
            if parts:
                row[:] = np.max([self._vector(part, seeds) for part in parts], 0)
        return vectors


class RandomCode(Code):
    """The bits follow from the seed and the symbol alone, whatever other symbols there are."""

    options: Random

    def __init__(self, name: str, options: Random) -> None:
        super().__init__(name, options)
        self.labels = tuple(str(number) for number in range(1, options.size + 1))

    def parts(self, symbol: str) -> list[str] | None:
        return symbol.split("+") if "+" in symbol.strip("+") else [symbol]

    def _vector(self, symbol: str, seeds: Seeds) -> Reals:
        seed = (seeds.common if self.options.shared else seeds.own).at("code", self.name, symbol)
        draws = np.frombuffer(
            hashlib.shake_128(seed.number().to_bytes(16)).digest(4 * len(self.labels)), "<u4"
        )
        return (draws < self.options.share * 2**32).astype(np.float64)


class FeatureCode(Code):
    def __init__(self, name: str, options: Features) -> None:
        super().__init__(name, options)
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
    def __init__(self, name: str, options: Vectors, file: File) -> None:
        super().__init__(name, options)
        self.file, self._table = file, read_vectors(file, options.encoding)
        self.labels, self.symbols = self._table.labels, self._table.lines

    def _vector(self, symbol: str, seeds: Seeds) -> Reals:
        return self._table.vector(symbol)


class MarkCode(Code):
    """`rivals` are the stretches of units of which a response has one at most."""

    options: Marks

    def __init__(self, name: str, options: Marks, members: Callable[[SetName], Sequence[str]]) -> None:
        super().__init__(name, options)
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
    open_file: Callable[[Vectors], File],
) -> Code:
    """`members` gives those of a set."""
    code: Code
    if isinstance(options, Random):
        code = RandomCode(name, options)
    elif isinstance(options, Features):
        code = FeatureCode(name, options)
    elif isinstance(options, Vectors):
        code = VectorCode(name, options, open_file(options))
    else:
        assert isinstance(options, Marks)
        code = MarkCode(name, options, members)
    if not code.labels:
        raise Mistake(f"the code `{name}` has no units", options.span)
    return code
